/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Times hand-written kernels. Short ones read the SM's clock, and those that
 * fill the GPU are timed by the host.
 */

#pragma once

#include "assemble.h"
#include "gpu.h"

#define MIB(n) ((uint64_t)(n) << 20)

/* The sizes of the two buffers. The first is many times the L2 cache. */
#define DRAM_SIZE MIB(1024)
#define BUS_SIZE  MIB(64)

#define LINE_SIZE  128
#define FULL_BLOCK 1024

/* Where a kernel finds the address of its buffer. */
#define DATA_ADDRESS PARAMETER(function)

/* For a timed loop. The clocks take R20 to R27. */
#define R_COUNTER R(1)

extern struct stopwatch {
   struct mygpu_device *dev;
   struct mygpu_queue *queue;
   /* The clocks' readings go to the start of `host`. */
   struct mygpu_mem *buffer, *host;
   unsigned divisor;
} gpu;

void open_stopwatch(void);

/* The simulator does a small part of the work, as its times mean nothing. */
unsigned scaled(unsigned count);

struct kernel {
   struct mygpu_launch launch;
   struct parameters parameters;
};

struct kernel upload_kernel(struct code *code, unsigned blocks,
                            unsigned threads, const struct mygpu_mem *mem);

/* Nanoseconds for so many launches and a wait. */
double best_time(struct kernel *kernel, unsigned count, unsigned tries);

struct elapsed {
   double cycles, ns;
};

/* The second ends the code, and runs it as one block. */
void start_clocks(struct code *code);
struct elapsed read_clocks(struct code *code, unsigned threads,
                           const struct mygpu_mem *mem);

/* Of a loop that one warp runs, without the counting and the clocks. */
double cycles_per_round(struct elapsed elapsed, unsigned rounds);
