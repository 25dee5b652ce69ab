/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The engine of the simulated device: an address space, and launches of sm_90
 * machine code in it. The DRM shim and the libcuda double are built on this.
 *
 * Every function is thread-safe, and does its work before it returns. Those
 * that return bool return false on a fault, which sim_fault() describes.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SIM_PAGE_SIZE 4096
#define SIM_VA_BITS   48
#define SIM_SM_COUNT  132

/* What fresh registers and memory hold: a NaN, and no valid address. */
#define SIM_POISON 0xffdead77u

struct sim_device;
struct sim_dialect;

struct sim_options {
   /* Host threads that run CTAs. 0 means one for each processor. */
   unsigned threads;
   /* If not 0, shuffles warps and CTAs, and keeps stale L1 lines. */
   uint64_t seed;
   /* If not 0, queues run in a random interleaving. */
   uint64_t order_seed;
   /* Where the profile goes when the device is destroyed or the process ends:
    * "1" for a table on stderr, else the name of a file for JSON.
    */
   const char *profile;
   /* How many of the hottest instructions to list with the table. */
   unsigned hot;
   /* Whether to model how long work would take. That is many times slower. */
   bool timing;
   /* Launches are modelled only once the host has waited so often. */
   unsigned timing_after;
   /* For tests: the widest host vectors to use. 0 means any. */
   unsigned vector_bits;
};

/* From MYGPU_SIM_THREADS, _SEED, _ORDER, _PROFILE, _HOT, _TIMING and
 * _TIMING_AFTER. */
struct sim_options sim_options_from_env(void);

struct sim_device *sim_device_create(const struct sim_options *options);
void sim_device_destroy(struct sim_device *dev);

/* The last fault, and "" if there was none. Faults are not sticky here. */
const char *sim_fault(struct sim_device *dev);

/*
 * Makes host memory, which the caller owns, visible at a GPU address. The
 * address is page-aligned. The size need not be: accesses past it fault. Fails
 * if the range overlaps another mapping.
 */
bool sim_map(struct sim_device *dev, uint64_t va, void *host, uint64_t size);

/* Tells the profile that the mapping at an address is the host's memory. */
void sim_mark_remote(struct sim_device *dev, uint64_t va);

/* Removes the mapped parts of a range that starts on a page. */
void sim_unmap(struct sim_device *dev, uint64_t va, uint64_t size);

/* The host address of a range, or NULL unless one mapping holds all of it. */
void *sim_translate(struct sim_device *dev, uint64_t va, uint64_t size);

/* Fills fresh memory, which starts on a word, with poison. */
void sim_poison(void *host, size_t size);

/* Work of the copy engine. All three count in the profile. */
bool sim_copy(struct sim_device *dev, uint64_t dst, uint64_t src,
              uint64_t size);
bool sim_write(struct sim_device *dev, uint64_t dst, const void *src,
               uint64_t size);
bool sim_read(struct sim_device *dev, void *dst, uint64_t src, uint64_t size);

/*
 * The engine remembers the bytes that the instruction cache may hold, and
 * faults when code is run after they have changed, whoever wrote them. So
 * writes need no notice, and only this makes the cache forget.
 */
void sim_invalidate_instructions(struct sim_device *dev);

/* Describes code from another compiler. It is all zero for the driver's. */
struct sim_foreign_code {
   const struct sim_dialect *dialect;
   /* Offsets that only jumps through a register reach. */
   const uint32_t *entries;
   uint32_t entry_count;
};

struct sim_launch {
   /* For profiles and faults. If NULL, the name of the code, or of the code
    * that it calls first thing.
    */
   const char *name;
   uint64_t code;
   /* As declared, so with the two reserved registers. */
   uint32_t registers;
   /* All of the CTA's window from address 0, so with any reserved part. */
   uint32_t shared_size;
   /* Bytes at the bottom of shared memory that fault when touched. */
   uint32_t shared_reserved;
   /* For each thread. Addresses [local_base, local_base + local_size) work. */
   uint32_t local_base;
   uint32_t local_size;
   uint32_t grid[3];
   uint32_t block[3];
   /* Constant bank 0. Reads past its size fault. */
   const void *cbuf;
   uint32_t cbuf_size;
   struct sim_foreign_code foreign;
};

bool sim_launch(struct sim_device *dev, const struct sim_launch *launch);

/* Names the kernel or function at an address, for launches that cannot. */
void sim_name_code(struct sim_device *dev, uint64_t code, const char *name);

/* Which thread of the host made a call, and when. */
struct sim_origin {
   unsigned thread;
   /* That thread's CPU time, and a sim_timestamp(). */
   uint64_t host_ns;
   uint64_t clock_ns;
};

struct sim_note {
   enum {
      /* The job has run. It is all the work since the last note. */
      SIM_NOTE_SUBMISSION,
      /* The job only waited for one of another queue. */
      SIM_NOTE_DEPENDENCY,
      /* The host has waited for the job. */
      SIM_NOTE_WAIT,
   } kind;
   struct sim_origin origin;
   /* Each queue's jobs count from 1. */
   unsigned queue;
   uint64_t job;
   unsigned after_queue;
   uint64_t after_job;
};

/* Tells the profile what the queues and the host have done. */
void sim_note(struct sim_device *dev, const struct sim_note *note);
bool sim_is_profiled(const struct sim_device *dev);

/* The device's global timer, in nanoseconds. */
uint64_t sim_timestamp(void);

/* What work from different queues competes for. */
enum sim_resource {
   /* Registers, shared memory and warps, which a CTA holds while it runs. */
   SIM_RESOURCE_ROOM,
   SIM_RESOURCE_ISSUE,
   SIM_RESOURCE_ALU,
   SIM_RESOURCE_MULTIPLIER,
   SIM_RESOURCE_FP64,
   SIM_RESOURCE_XU,
   SIM_RESOURCE_ADU,
   SIM_RESOURCE_L1,
   SIM_RESOURCE_L2,
   SIM_RESOURCE_ATOMICS,
   SIM_RESOURCE_DRAM,
   SIM_RESOURCE_BUS,
   SIM_RESOURCE_COUNT,
};

/* Modelled, and all zero without sim_options::timing. */
struct sim_cost {
   /* How long work takes alone, with the gaps between its commands. */
   double cycles;
   /* For how many cycles it would keep all of each resource busy. */
   double load[SIM_RESOURCE_COUNT];
};

struct sim_totals {
   uint64_t launches;
   uint64_t copies;
   uint64_t copy_bytes;
   uint64_t waits;
   /* Warp instructions. */
   uint64_t instructions;
   uint64_t peak_mapped_bytes;
   struct sim_cost cost;
};

struct sim_totals sim_totals(struct sim_device *dev);

void sim_profile_print(struct sim_device *dev, FILE *file);
void sim_profile_write_json(struct sim_device *dev, FILE *file);
