/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The state of the device, of a launch, and of the threads that run it. */

#pragma once

#include <pthread.h>
#include <setjmp.h>

#include "sim/timing/timing.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"
#include "program.h"

#define SIM_MAX_WORKERS    64
#define SIM_MAX_WARPS      32
#define SIM_MAX_CBUF_SIZE  0x10000
#define SIM_SHARED_GRANULE 4096

struct sim_mapping {
   uint64_t va, size;
   uint8_t *host;
   /* A real GPU would reach it across the bus. */
   bool remote;
};

/* Sums over warps, but for the slowest. */
struct sim_counts {
   uint64_t instructions;
   uint64_t slowest_instructions;
   uint64_t bytes_read, bytes_written, remote_bytes_written;
};

struct sim_kernel_profile {
   char name[64];
   uint64_t launches, ctas;
   /* The slowest warp's figures are summed over launches here. */
   struct sim_counts counts;
   struct sim_cost cost;
   uint64_t host_ns;
};

/* With the totals when the device has dealt with it. */
struct sim_event {
   struct sim_note note;
   struct sim_totals totals;
};

/* One launch or copy. */
struct sim_command {
   /* An index in the device's kernels, or -1 for a copy. */
   int kernel;
   /* Warp instructions, or bytes. */
   uint64_t work;
   /* The instructions of a launch's slowest warp. */
   uint64_t path;
   struct sim_cost cost;
};

struct sim_device {
   /* Workers hold it for reading, and let go of it when a writer waits. So a
    * launch that never ends stops nothing else.
    */
   pthread_rwlock_t lock;
   unsigned writers;
   unsigned running_launches;
   /* Held for a whole launch, if that is seeded or profiled. */
   pthread_mutex_t turn;

   struct sim_options options;
   const struct sim_target *target;
   struct sim_error error;
   uint64_t random[2];

   /* Of sim_mapping, by address. */
   struct util_dynarray mappings;

   /* Workers take this to look up code, or add a worker, during a launch. */
   pthread_mutex_t code_lock;
   /* Of sim_program *, including dead ones until an invalidation. */
   struct util_dynarray programs;
   /* Addresses to the blocks of entry points and return points. */
   struct hash_table_u64 *entries;
   struct hash_table_u64 *names;
   uint64_t cache_epoch;

   /* Of sim_worker *, that no launch is using. */
   struct util_dynarray idle_workers;

   /* NULL unless the options ask for it. */
   struct sim_timing *timing;

   struct sim_totals totals;
   /* Of sim_kernel_profile. */
   struct util_dynarray kernels;
   /* Of sim_event and sim_command, if there is to be a profile. */
   struct util_dynarray events;
   struct util_dynarray commands;
};

/* A launch in progress. */
struct sim_job {
   struct sim_device *dev;
   const struct sim_launch *launch;
   /* Among the device's launches, from 1. */
   uint64_t number;
   const struct sim_block *entry;
   /* For its name: the entry, or what that calls at once. */
   const struct sim_program *kernel;
   /* NULL if it is not modelled. */
   struct sim_timing *timing;
   const uint32_t *cbuf;
   unsigned threads_per_cta, warps_per_cta;

   uint64_t cta_count;
   /* The nth CTA to run is (n * cta_stride + cta_offset) % cta_count. */
   uint64_t cta_stride, cta_offset;
   uint64_t next_cta;
   bool failed;

   struct sim_worker *workers[SIM_MAX_WORKERS];
   unsigned worker_count;
   bool asked_for_help;
};

enum sim_wait {
   SIM_READY,
   SIM_WAIT_SYNC,
   SIM_WAIT_WARPSYNC,
   SIM_WAIT_BARRIER,
};

/* Lanes that are at one place while others of their warp run. */
struct sim_split {
   /* The block to run, or if waiting, the one whose end they wait at. */
   const struct sim_block *block;
   uint32_t mask;
   enum sim_wait wait;
};

struct sim_warp {
   _Alignas(64) uint32_t pred[SIM_PRED_COUNT];
   uint32_t active, alive;
   const uint32_t *cbuf;
   struct sim_worker *worker;
   const struct sim_block *block;

   uint64_t instructions;
   struct sim_trace trace;
   bool at_barrier;
   unsigned index;

   /* Registers and local words are poisoned just before their first use. */
   struct sim_registers ready;
   uint32_t local_ready[2];
   /* A row for each word. */
   uint32_t (*local)[SIM_LANES];
   uint32_t local_capacity;

   unsigned split_count;
   struct sim_split splits[SIM_LANES];

   _Alignas(64) uint32_t rows[SIM_ROW_COUNT][SIM_LANES];
};

#define SIM_MAPPING_CACHE_SIZE 256
#define SIM_JUMP_CACHE_SIZE    64

/* A host thread, which runs one CTA at a time. */
struct sim_worker {
   struct sim_job *job;
   unsigned index;
   pthread_t thread;
   jmp_buf on_fault;
   struct sim_counts counts;

   uint32_t cta[3];
   struct sim_warp *warps[SIM_MAX_WARPS];

   uint8_t *shared;
   /* Valid addresses are [shared_start, shared_end). */
   uint32_t shared_start, shared_end;
   /* A bit for each SIM_SHARED_GRANULE that is known to hold poison. */
   uint64_t shared_clean;

   /* NULL unless the device is seeded. */
   struct sim_l1 *l1;

   /* The mapping that each instruction last used, by a hash of its uop. */
   struct sim_mapping mappings[SIM_MAPPING_CACHE_SIZE];
   struct {
      uint64_t va;
      const struct sim_block *block;
   } jumps[SIM_JUMP_CACHE_SIZE];
};

static inline uint32_t *
sim_row(struct sim_warp *w, unsigned offset)
{
   return __builtin_assume_aligned((char *)w->rows + offset, 64);
}

/* device.c */
void sim_lock(struct sim_device *dev);
void sim_unlock(struct sim_device *dev);
const struct sim_mapping *sim_find_mapping(const struct sim_device *dev,
                                           uint64_t va);
uint64_t sim_random(struct sim_device *dev, uint64_t limit);

/* code_cache.c. Returns NULL if the launch may not run the code at `va`. */
const struct sim_block *sim_find_code(struct sim_job *job, uint64_t va,
                                      struct sim_error *error);

/* launch.c. Ends the launch. */
NORETURN void sim_warp_fault(struct sim_warp *w, uint32_t instr, int lane,
                             const char *format, ...) PRINTFLIKE(4, 5);

/* warp.c */
void sim_warp_start(struct sim_warp *w, uint32_t lanes);
/* Runs until the warp ends, reaches a barrier or has run so many blocks. */
void sim_warp_run(struct sim_warp *w, unsigned blocks);
void sim_warp_pass_barrier(struct sim_warp *w);

/* l1.c */
struct sim_l1 *sim_l1_create(void);
void sim_l1_start_launch(struct sim_l1 *l1);
void sim_l1_start_cta(struct sim_l1 *l1, struct sim_device *dev);
void sim_l1_invalidate(struct sim_l1 *l1);
/* Returns where to read what is at `host`, which may be stale. */
const void *sim_l1_read(struct sim_l1 *l1, const struct sim_mapping *mapping,
                        const uint8_t *host, bool constant);
void sim_l1_note_write(struct sim_l1 *l1, const struct sim_mapping *mapping,
                       const uint8_t *host);

/* profile.c */
void sim_profile_add_launch(const struct sim_job *job, uint64_t host_ns);
void sim_profile_add_copy(struct sim_device *dev, uint64_t size,
                          bool is_remote);
/* Writes the profile where the options ask for it. */
void sim_profile_report(struct sim_device *dev);
