/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the program for an address, and plays the instruction cache: bytes that
 * were fetched since the last invalidation must not have changed when they run.
 */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

/* What NVIDIA asks drivers to leave after code, as NVK records. */
#define PREFETCH_SIZE 2048

static uint64_t
code_size(const struct sim_program *program)
{
   return (uint64_t)program->instr_count * SM90_INSTR_SIZE;
}

static bool
find_bytes(struct sim_device *dev, uint64_t va, struct sim_code *code,
           struct sim_error *error)
{
   const struct sim_mapping *mapping = sim_find_mapping(dev, va);

   if (!mapping || va % SM90_INSTR_SIZE) {
      sim_fail(error, "%s code address 0x%" PRIx64,
               mapping ? "misaligned" : "unmapped", va);
      return false;
   }

   *code = (struct sim_code){
      .va = va,
      .bytes = mapping->host + (va - mapping->va),
      .size = mapping->size - (va - mapping->va),
   };
   return true;
}

static bool
is_unchanged(const struct sim_program *program, struct sim_code code)
{
   return code_size(program) <= code.size &&
          !memcmp(program->fetched, code.bytes, code_size(program));
}

static bool
fail_stale(struct sim_error *error, uint64_t va, const struct sim_program *by)
{
   return sim_fail(error,
                   "code at 0x%" PRIx64 " changed without an instruction cache "
                   "flush since %s was fetched from 0x%" PRIx64,
                   va, by->name, by->va);
}

static bool
check_against_cache(struct sim_device *dev, const struct sim_program *program,
                    struct sim_code code, struct sim_error *error)
{
   util_dynarray_foreach(&dev->programs, struct sim_program *, entry) {
      const struct sim_program *other = *entry;
      uint64_t start = MAX2(program->va, other->va);
      uint64_t end = MIN2(program->va + code_size(program),
                          other->va + other->fetched_size);

      if (other->cache_epoch == dev->cache_epoch && start < end &&
          memcmp(code.bytes + (start - program->va),
                 other->fetched + (start - other->va), end - start) != 0)
         return fail_stale(error, start, other);
   }
   return true;
}

static bool
check_padding(struct sim_device *dev, const struct sim_program *program,
              const char *name, struct sim_error *error)
{
   uint64_t last = program->va + code_size(program) + PREFETCH_SIZE - 1;

   return sim_find_mapping(dev, last) ||
          sim_fail(
             error,
             "%s: instruction prefetch reaches unmapped address 0x%" PRIx64,
             name, last);
}

static void
fetch(struct sim_device *dev, struct sim_program *program, struct sim_code code)
{
   free(program->fetched);
   program->fetched_size = MIN2(code.size, code_size(program) + PREFETCH_SIZE);
   program->fetched = sim_alloc(program->fetched_size, 1);
   memcpy(program->fetched, code.bytes, program->fetched_size);
   program->cache_epoch = dev->cache_epoch;
}

static uint64_t
block_address(const struct sim_block *block)
{
   return block->program->va + (uint64_t)block->first * SM90_INSTR_SIZE;
}

static void
set_entries(struct sim_device *dev, struct sim_program *program, bool present)
{
   for (uint32_t i = 0; i < program->block_count; i++) {
      struct sim_block *block = &program->blocks[i];
      uint64_t va = block_address(block);

      if (!program->instrs[block->first].is_entry)
         continue;
      if (present)
         _mesa_hash_table_u64_insert(dev->entries, va, block);
      else if (_mesa_hash_table_u64_search(dev->entries, va) == block)
         _mesa_hash_table_u64_remove(dev->entries, va);
   }
}

static void
format_name(const struct sim_job *job, uint64_t va, char *out, size_t size)
{
   const char *name = _mesa_hash_table_u64_search(job->dev->names, va);

   if (!name && va == job->launch->code)
      name = job->launch->name;
   if (name)
      snprintf(out, size, "%s", name);
   else
      snprintf(out, size, "code_%" PRIx64, va);
}

static const struct sim_block *
load(struct sim_job *job, uint64_t va, struct sim_error *error)
{
   struct sim_device *dev = job->dev;
   struct sim_error why = {0};
   char name[sizeof(((struct sim_program *)0)->name)];
   struct sim_code code;

   if (!find_bytes(dev, va, &code, error))
      return NULL;

   format_name(job, va, name, sizeof(name));
   if (va == job->launch->code)
      code.foreign = job->launch->foreign;

   struct sim_program *program =
      sim_program_create(dev->target, &code, dev->timing != NULL, &why);
   if (!program) {
      sim_fail(error, "%s: %s", name, why.text);
      return NULL;
   }
   if (!check_padding(dev, program, name, error) ||
       !check_against_cache(dev, program, code, error)) {
      sim_program_destroy(program);
      return NULL;
   }

   memcpy(program->name, name, sizeof(name));
   if (dev->options.profile) {
      program->counts =
         sim_alloc((size_t)program->block_count * dev->options.threads,
                   sizeof(*program->counts));
   }
   fetch(dev, program, code);
   set_entries(dev, program, true);
   util_dynarray_append(&dev->programs, program);
   return &program->blocks[0];
}

/* Returns the block if its code is still there, or else what replaced it. */
static const struct sim_block *
revalidate(struct sim_job *job, const struct sim_block *block,
           struct sim_error *error)
{
   struct sim_device *dev = job->dev;
   struct sim_program *program = block->program;
   struct sim_code code;

   if (!find_bytes(dev, program->va, &code, error))
      return NULL;

   bool unchanged = is_unchanged(program, code);
   if (program->cache_epoch == dev->cache_epoch)
      return unchanged || fail_stale(error, program->va, program) ? block
                                                                  : NULL;

   if (!unchanged) {
      set_entries(dev, program, false);
      return load(job, block_address(block), error);
   }
   if (!check_against_cache(dev, program, code, error))
      return NULL;

   fetch(dev, program, code);
   return block;
}

static bool
fits_launch(const struct sim_program *program, const struct sim_launch *launch,
            struct sim_error *error)
{
   unsigned gprs = program->registers.gprs;

   if (gprs + SM90_RESERVED_REGS > launch->registers) {
      return sim_fail(error,
                      "%s: uses R%u, past the declared count of %u registers, "
                      "of which %u are reserved",
                      program->name, gprs - 1, launch->registers,
                      SM90_RESERVED_REGS);
   }
   return true;
}

static const struct sim_block *
find_code(struct sim_job *job, uint64_t va, struct sim_error *error)
{
   struct sim_device *dev = job->dev;
   const struct sim_block *block =
      _mesa_hash_table_u64_search(dev->entries, va);

   if (block && block->program->checked_launch == job->number)
      return block;

   block = block ? revalidate(job, block, error) : load(job, va, error);
   if (!block || !fits_launch(block->program, job->launch, error))
      return NULL;

   block->program->checked_launch = job->number;
   return block;
}

const struct sim_block *
sim_find_code(struct sim_job *job, uint64_t va, struct sim_error *error)
{
   pthread_mutex_lock(&job->dev->code_lock);
   const struct sim_block *block = find_code(job, va, error);
   pthread_mutex_unlock(&job->dev->code_lock);
   return block;
}

static void
forget_dead_programs(struct sim_device *dev)
{
   struct sim_program **kept = util_dynarray_begin(&dev->programs);

   util_dynarray_foreach(&dev->programs, struct sim_program *, program) {
      if (sim_find_mapping(dev, (*program)->va) &&
          _mesa_hash_table_u64_search(dev->entries, (*program)->va) ==
             (*program)->blocks) {
         *kept++ = *program;
      } else {
         set_entries(dev, *program, false);
         sim_program_destroy(*program);
      }
   }
   dev->programs.size = (char *)kept - (char *)dev->programs.data;
}

void
sim_invalidate_instructions(struct sim_device *dev)
{
   sim_lock(dev);
   dev->cache_epoch++;

   /* A profile is made from every program that ran. */
   if (!dev->options.profile && !dev->running_launches)
      forget_dead_programs(dev);
   sim_unlock(dev);
}

void
sim_name_code(struct sim_device *dev, uint64_t code, const char *name)
{
   sim_lock(dev);
   free(_mesa_hash_table_u64_search(dev->names, code));
   _mesa_hash_table_u64_insert(dev->names, code, strdup(name));
   sim_unlock(dev);
}
