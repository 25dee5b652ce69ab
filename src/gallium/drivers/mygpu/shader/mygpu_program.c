/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_program.h"

#include "util/disk_cache.h"
#include "util/disk_cache_os.h"
#include "util/hash_table.h"

#include "mygpu_kernels.h"

struct built_kernel {
   mygpu_kernel_builder build;
   const void *key;
   size_t key_size;
   struct mygpu_loaded program;
};

static uint32_t
hash_built_kernel(const void *data)
{
   const struct built_kernel *kernel = data;

   return _mesa_hash_data(kernel->key, kernel->key_size);
}

static bool
built_kernels_equal(const void *data_a, const void *data_b)
{
   const struct built_kernel *a = data_a, *b = data_b;

   return a->build == b->build && a->key_size == b->key_size &&
          !memcmp(a->key, b->key, a->key_size);
}

bool
mygpu_programs_init(struct mygpu_programs *programs, struct mygpu_device *dev,
                    struct disk_cache *cache)
{
   *programs = (struct mygpu_programs){.dev = dev, .disk_cache = cache};
   programs->caches_code = cache && disk_cache_enabled();
   simple_mtx_init(&programs->lock, mtx_plain);
   simple_mtx_init(&programs->shaders_lock, mtx_plain);
   mygpu_routines_init(&programs->routines);
   mygpu_workers_init(&programs->workers);
   programs->built =
      _mesa_hash_table_create(NULL, hash_built_kernel, built_kernels_equal);
   programs->kernels =
      rzalloc_array(programs->built, struct mygpu_loaded, MYGPU_NUM_PROGRAMS);
   return programs->built && programs->kernels;
}

void
mygpu_programs_finish(struct mygpu_programs *programs)
{
   mygpu_workers_finish(&programs->workers);
   ralloc_free(programs->built);
   ralloc_free(programs->shaders);
   simple_mtx_destroy(&programs->shaders_lock);
   mygpu_routines_finish(&programs->routines);
   disk_cache_destroy(programs->disk_cache);
   simple_mtx_destroy(&programs->lock);
}

bool
mygpu_program_upload(struct mygpu_programs *programs,
                     struct mygpu_binary *binary, const shader_info *info,
                     struct mygpu_loaded *out)
{
   *out = (struct mygpu_loaded){
      .name = _mesa_shader_stage_to_abbrev(info->stage),
      .code =
         mygpu_code_upload(programs->dev, binary->code, binary->info.code_size),
      .info = binary->info,
   };

   for (unsigned i = 0; i < 3; i++)
      out->block[i] = info->workgroup_size[i];

   free(binary->code);
   binary->code = NULL;
   return out->code;
}

static void
load_kernel(struct mygpu_device *dev, const struct mygpu_kernel *kernel,
            struct mygpu_loaded *program)
{
   struct mygpu_binary binary;

   if (!mygpu_kernel_binary(kernel, &binary))
      return;

   program->name = kernel->name;
   program->info = binary.info;
   for (unsigned i = 0; i < 3; i++)
      program->block[i] = kernel->workgroup_size[i];

   /* Last, since other threads take it to mean that the rest is there. */
   p_atomic_set(&program->code,
                mygpu_code_upload(dev, binary.code, binary.info.code_size));
   free(binary.code);
}

const struct mygpu_loaded *
mygpu_kernel(struct mygpu_programs *programs, unsigned index)
{
   assert(index < MYGPU_NUM_PROGRAMS);
   struct mygpu_loaded *program = &programs->kernels[index];

   if (!p_atomic_read(&program->code)) {
      simple_mtx_lock(&programs->lock);
      if (!program->code)
         load_kernel(programs->dev, &mygpu_kernels[index], program);
      simple_mtx_unlock(&programs->lock);
   }

   return p_atomic_read(&program->code) ? program : NULL;
}

static struct mygpu_loaded *
build_kernel(struct mygpu_programs *programs, const char *name,
             struct built_kernel wanted)
{
   nir_shader *nir = wanted.build(wanted.key);
   struct mygpu_binary binary;

   mygpu_compile_nir(nir, MYGPU_ENTRY_KERNEL, &binary);
   const bool uploaded =
      mygpu_program_upload(programs, &binary, &nir->info, &wanted.program);
   ralloc_free(nir);
   if (!uploaded)
      return NULL;

   wanted.program.name = name;
   wanted.key = ralloc_memdup(programs->built, wanted.key, wanted.key_size);

   struct built_kernel *kernel =
      ralloc_memdup(programs->built, &wanted, sizeof(wanted));
   if (!kernel || !kernel->key)
      return NULL;

   _mesa_hash_table_insert(programs->built, kernel, &kernel->program);
   return &kernel->program;
}

const struct mygpu_loaded *
mygpu_built_kernel(struct mygpu_programs *programs, const char *name,
                   mygpu_kernel_builder build, const void *key, size_t key_size)
{
   const struct built_kernel wanted = {build, key, key_size, {0}};

   simple_mtx_lock(&programs->lock);
   struct hash_entry *entry = _mesa_hash_table_search(programs->built, &wanted);
   const struct mygpu_loaded *program =
      entry ? entry->data : build_kernel(programs, name, wanted);
   simple_mtx_unlock(&programs->lock);

   return program;
}
