/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What each kernel cost: counted instructions and bytes, and modelled time. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

static void
add_sums(struct sim_counts *to, const struct sim_counts *from)
{
   to->instructions += from->instructions;
   to->bytes_read += from->bytes_read;
   to->bytes_written += from->bytes_written;
   to->remote_bytes_written += from->remote_bytes_written;
}

static struct sim_kernel_profile *
find_kernel(struct sim_device *dev, const char *name)
{
   struct sim_kernel_profile fresh = {0};

   snprintf(fresh.name, sizeof(fresh.name), "%s", name);
   util_dynarray_foreach(&dev->kernels, struct sim_kernel_profile, kernel) {
      if (!strcmp(kernel->name, fresh.name))
         return kernel;
   }

   util_dynarray_append(&dev->kernels, fresh);
   return util_dynarray_top_ptr(&dev->kernels, struct sim_kernel_profile);
}

static void
add_command(struct sim_device *dev, const struct sim_command *command)
{
   sim_cost_add(&dev->totals.cost, &command->cost);
   if (dev->options.profile)
      util_dynarray_append(&dev->commands, *command);
}

void
sim_profile_add_launch(const struct sim_job *job, uint64_t host_ns)
{
   struct sim_device *dev = job->dev;
   struct sim_counts counts = {0};

   for (unsigned i = 0; i < job->worker_count; i++) {
      const struct sim_counts *part = &job->workers[i]->counts;

      add_sums(&counts, part);
      counts.slowest_instructions =
         MAX2(counts.slowest_instructions, part->slowest_instructions);
   }
   dev->totals.instructions += counts.instructions;

   struct sim_kernel_profile *kernel =
      find_kernel(dev, job->launch->name ?: job->kernel->name);
   add_sums(&kernel->counts, &counts);
   kernel->counts.slowest_instructions += counts.slowest_instructions;
   kernel->launches++;
   kernel->ctas += job->cta_count;
   kernel->host_ns += host_ns;

   struct sim_command command = {
      .kernel = (int)(kernel - (struct sim_kernel_profile *)dev->kernels.data),
      .work = counts.instructions,
      .path = counts.slowest_instructions,
   };
   if (job->timing)
      command.cost = sim_timing_end(job->timing);

   sim_cost_add(&kernel->cost, &command.cost);
   add_command(dev, &command);
}

void
sim_profile_add_copy(struct sim_device *dev, uint64_t size, bool is_remote)
{
   struct sim_command command = {.kernel = -1, .work = size};

   dev->totals.copies++;
   dev->totals.copy_bytes += size;
   if (dev->timing)
      command.cost = sim_timing_copy(size, is_remote);
   add_command(dev, &command);
}

bool
sim_is_profiled(const struct sim_device *dev)
{
   return dev->options.profile;
}

void
sim_note(struct sim_device *dev, const struct sim_note *note)
{
   sim_lock(dev);
   dev->totals.waits += note->kind == SIM_NOTE_WAIT;

   if (dev->options.profile) {
      const struct sim_event event = {*note, dev->totals};
      util_dynarray_append(&dev->events, event);
   }
   sim_unlock(dev);
}

struct sim_totals
sim_totals(struct sim_device *dev)
{
   sim_lock(dev);
   struct sim_totals totals = dev->totals;
   sim_unlock(dev);
   return totals;
}

/* A block or a whole program, with what all workers ran of it. */
struct hot_spot {
   const struct sim_block *block;
   uint64_t runs, instructions, lane_instructions;
};

static struct hot_spot
measure_block(const struct sim_device *dev, const struct sim_block *block)
{
   const struct sim_program *program = block->program;
   struct hot_spot spot = {.block = block};

   for (size_t i = 0; program->counts && i < dev->options.threads; i++) {
      const struct sim_block_count *count =
         &program->counts[i * program->block_count + (block - program->blocks)];

      spot.runs += count->runs;
      spot.instructions += count->runs * block->count;
      spot.lane_instructions += count->lanes * block->count;
   }
   return spot;
}

static int
hottest_first(const void *a, const void *b)
{
   uint64_t x = ((const struct hot_spot *)a)->instructions;
   uint64_t y = ((const struct hot_spot *)b)->instructions;
   return (x < y) - (x > y);
}

static struct util_dynarray
find_hot_spots(const struct sim_device *dev, bool whole_programs)
{
   struct util_dynarray spots = {0};

   util_dynarray_foreach(&dev->programs, struct sim_program *, program) {
      struct hot_spot whole = measure_block(dev, (*program)->blocks);

      whole.instructions = whole.lane_instructions = 0;
      for (uint32_t i = 0; i < (*program)->block_count; i++) {
         struct hot_spot spot = measure_block(dev, &(*program)->blocks[i]);

         whole.instructions += spot.instructions;
         whole.lane_instructions += spot.lane_instructions;
         if (!whole_programs && spot.runs)
            util_dynarray_append(&spots, spot);
      }
      if (whole_programs && whole.runs)
         util_dynarray_append(&spots, whole);
   }

   if (spots.size) {
      qsort(spots.data, util_dynarray_num_elements(&spots, struct hot_spot),
            sizeof(struct hot_spot), hottest_first);
   }
   return spots;
}

static double
average_lanes(const struct hot_spot *spot)
{
   return (double)spot->lane_instructions / (double)spot->instructions;
}

static void
print_kernels(const struct sim_device *dev, FILE *file)
{
   fprintf(file, "%-28s %8s %9s %13s %10s %9s %9s %9s %9s %9s  %s\n", "kernel",
           "launches", "CTAs", "instructions", "slowest", "read MB", "write MB",
           "host ms", "model us", "share us", "of");

   util_dynarray_foreach(&dev->kernels, struct sim_kernel_profile, k) {
      const enum sim_resource bottleneck = sim_cost_bottleneck(&k->cost);

      fprintf(file,
              "%-28s %8" PRIu64 " %9" PRIu64 " %13" PRIu64 " %10" PRIu64
              " %9.2f %9.2f %9.1f",
              k->name, k->launches, k->ctas, k->counts.instructions,
              k->counts.slowest_instructions,
              (double)k->counts.bytes_read / 1e6,
              (double)k->counts.bytes_written / 1e6, (double)k->host_ns / 1e6);
      if (dev->timing) {
         fprintf(file, " %9.1f %9.1f  %s", sim_cycles_to_us(k->cost.cycles),
                 sim_cycles_to_us(k->cost.load[bottleneck]),
                 sim_resource_name(bottleneck));
      }
      fputc('\n', file);
   }
}

static void
print_programs(const struct sim_device *dev, FILE *file)
{
   struct util_dynarray spots = find_hot_spots(dev, true);

   if (spots.size) {
      fprintf(file, "\n%-28s %8s %9s %13s %10s %9s\n", "code", "size",
              "registers", "instructions", "entries", "lanes");
   }
   util_dynarray_foreach(&spots, struct hot_spot, spot) {
      const struct sim_program *program = spot->block->program;

      fprintf(file, "%-28s %8u %9u %13" PRIu64 " %10" PRIu64 " %9.1f\n",
              program->name, program->instr_count, program->registers.gprs,
              spot->instructions, spot->runs, average_lanes(spot));
   }
   util_dynarray_fini(&spots);
}

static void
print_hot_blocks(const struct sim_device *dev, FILE *file)
{
   struct util_dynarray spots = find_hot_spots(dev, false);
   unsigned printed = 0;

   util_dynarray_foreach(&spots, struct hot_spot, spot) {
      const struct sim_block *block = spot->block;

      if (printed >= dev->options.hot)
         break;
      printed += block->count;

      fprintf(
         file, "\n%s: %.1f%% of instructions, %" PRIu64 " runs, %.1f lanes\n",
         block->program->name,
         100.0 * (double)spot->instructions / (double)dev->totals.instructions,
         spot->runs, average_lanes(spot));
      for (size_t i = block->first; i < block->first + block->count; i++) {
         char text[SM90_TEXT_SIZE];
         uint64_t words[2];

         memcpy(words, block->program->fetched + i * sizeof(words),
                sizeof(words));
         sm90_format_line(words, i * sizeof(words), text);
         fprintf(file, "  %s\n", text);
      }
   }
   util_dynarray_fini(&spots);
}

void
sim_profile_print(struct sim_device *dev, FILE *file)
{
   const struct sim_totals *totals = &dev->totals;

   sim_lock(dev);
   fprintf(file,
           "mygpu simulator: %" PRIu64 " launches, %" PRIu64
           " copies of %" PRIu64 " bytes, %" PRIu64 " host waits, %" PRIu64
           " warp instructions\n",
           totals->launches, totals->copies, totals->copy_bytes, totals->waits,
           totals->instructions);
   print_kernels(dev, file);
   print_programs(dev, file);
   print_hot_blocks(dev, file);
   sim_unlock(dev);
}

static void
write_json_cost(const struct sim_cost *cost, FILE *file)
{
   /* Whole numbers, as the application's locale may write others its own way.
    */
   fprintf(file,
           ", \"modelled_cycles\": %.0f, \"modelled_ns\": %.0f, \"load_ns\": {",
           cost->cycles, 1000 * sim_cycles_to_us(cost->cycles));
   for (unsigned i = 0; i < SIM_RESOURCE_COUNT; i++) {
      fprintf(file, "%s\"%s\": %.0f", i ? ", " : "", sim_resource_name(i),
              1000 * sim_cycles_to_us(cost->load[i]));
   }
   fputc('}', file);
}

static void
write_json_kernel(const struct sim_kernel_profile *k, FILE *file)
{
   const struct {
      const char *key;
      uint64_t value;
   } members[] = {
      {"launches", k->launches},
      {"ctas", k->ctas},
      {"instructions", k->counts.instructions},
      {"slowest_warp_instructions", k->counts.slowest_instructions},
      {"bytes_read", k->counts.bytes_read},
      {"bytes_written", k->counts.bytes_written},
      {"host_bytes_written", k->counts.remote_bytes_written},
      {"host_ns", k->host_ns},
   };

   fputs("\n  {\"name\": \"", file);
   for (const char *c = k->name; *c; c++) {
      bool plain = *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\';
      fprintf(file, plain ? "%c" : "\\u%04x", (unsigned char)*c);
   }
   fputc('"', file);
   for (unsigned i = 0; i < ARRAY_SIZE(members); i++)
      fprintf(file, ", \"%s\": %" PRIu64, members[i].key, members[i].value);
   write_json_cost(&k->cost, file);
   fputc('}', file);
}

static void
write_json_event(const struct sim_event *event, FILE *file)
{
   const struct sim_note *note = &event->note;

   fprintf(file,
           "\n  {\"thread\": %u, \"host_ns\": %" PRIu64 ", \"is_wait\": %s"
           ", \"queue\": %u, \"job\": %" PRIu64,
           note->origin.thread, note->origin.host_ns,
           note->kind == SIM_NOTE_WAIT ? "true" : "false", note->queue,
           note->job);
   fprintf(file, ", \"clock_ns\": %" PRIu64, note->origin.clock_ns);
   if (note->kind == SIM_NOTE_DEPENDENCY) {
      fprintf(file, ", \"after\": [%u, %" PRIu64 "]", note->after_queue,
              note->after_job);
   }
   fprintf(file, ", \"commands\": %" PRIu64 ", \"copy_bytes\": %" PRIu64,
           event->totals.launches + event->totals.copies,
           event->totals.copy_bytes);
   write_json_cost(&event->totals.cost, file);
   fputc('}', file);
}

void
sim_profile_write_json(struct sim_device *dev, FILE *file)
{
   const struct sim_totals *totals = &dev->totals;

   sim_lock(dev);
   fprintf(file,
           "{\"launches\": %" PRIu64 ", \"copies\": %" PRIu64
           ", \"copy_bytes\": %" PRIu64 ", \"waits\": %" PRIu64
           ", \"instructions\": %" PRIu64 ", \"peak_mapped_bytes\": %" PRIu64
           ", \"kernels\": [",
           totals->launches, totals->copies, totals->copy_bytes, totals->waits,
           totals->instructions, totals->peak_mapped_bytes);
   util_dynarray_foreach(&dev->kernels, struct sim_kernel_profile, kernel) {
      if (kernel != dev->kernels.data)
         fputc(',', file);
      write_json_kernel(kernel, file);
   }

   fputs("], \"commands\": [", file);
   util_dynarray_foreach(&dev->commands, struct sim_command, command) {
      fprintf(file,
              "%s\n  {\"kernel\": %d, \"work\": %" PRIu64
              ", \"path\": %" PRIu64,
              command == dev->commands.data ? "" : ",", command->kernel,
              command->work, command->path);
      write_json_cost(&command->cost, file);
      fputc('}', file);
   }

   fputs("], \"events\": [", file);
   util_dynarray_foreach(&dev->events, struct sim_event, event) {
      if (event != dev->events.data)
         fputc(',', file);
      write_json_event(event, file);
   }
   fputs("]}\n", file);
   sim_unlock(dev);
}

void
sim_profile_report(struct sim_device *dev)
{
   const char *path = dev->options.profile;

   /* A device that was only probed must not replace another's file. */
   if (!dev->totals.launches && !dev->totals.copies)
      return;

   if (!strcmp(path, "1")) {
      sim_profile_print(dev, stderr);
      return;
   }

   FILE *file = fopen(path, "w");
   if (file)
      sim_profile_write_json(dev, file);
   if (!file || fclose(file))
      fprintf(stderr, "mygpu: cannot write %s: %s\n", path, strerror(errno));
}
