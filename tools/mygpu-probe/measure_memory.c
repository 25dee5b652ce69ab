/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Microbenchmarks of the caches, DRAM and the bus, for the timing model. */

#include "util/os_time.h"

#include "check.h"
#include "stopwatch.h"

/* Each is well within its cache. */
#define L2_SIZE MIB(8)
#define L1_SIZE 8192

#define STREAM_UNROLL 4

#define R_POINTER R(4)

/* Each load gives the step to the next line. Only the last pass is timed. */
static void
measure_chase(const char *name, const struct mygpu_mem *mem, uint64_t size,
              unsigned passes, enum sm90_order order)
{
   const unsigned unroll = 32, rounds = scaled(size / LINE_SIZE / unroll);
   const unsigned step_cycles =
      sm90_raw_latency(SM90_FILE_GPR, SM90_PIPE_WIDE, SM90_PIPE_MEMORY, false);
   struct code chase = begin_code(), *code = &chase;

   LOAD_DESCRIPTOR(UR(4));
   MOVE(R(8), IMM(passes));
   const unsigned pass = here(code);
   LOAD(LDC, 64, R_POINTER, DATA_ADDRESS, 0);
   MOVE(R_COUNTER, IMM(rounds));
   start_clocks(code);

   const unsigned loop = here(code);
   for (unsigned i = 0; i < unroll; i++) {
      EMIT(LDG, .dst = {R(6)},
           .src = {R_POINTER, [SM90_SRC_DESCRIPTOR] = order ? UR(4) : NONE},
           .mod = {.size = SM90_SIZE_32, .order = order},
           .control = {.stall = SM90_SCOREBOARD_DELAY, .write = 1});
      EMIT(IMAD_WIDE, .dst = {R_POINTER}, .src = {R(6), IMM(1), R_POINTER},
           .control = {.stall = step_cycles, .wait = 1});
   }
   repeat(code, loop, R_COUNTER);
   repeat(code, pass, R(8));

   print_measure(name,
                 cycles_per_round(read_clocks(code, 1, mem), rounds) / unroll -
                    step_cycles,
                 "cycles");
}

static struct code
begin_grid(void)
{
   struct code grid = begin_code(), *code = &grid;

   EMIT(S2R, .dst = {R(1)}, .mod.sr = SM90_SR_CTAID_X);
   MAD(R(1), R(1), IMM(FULL_BLOCK * STREAM_UNROLL), R_THREAD);
   LOAD(LDC, 64, R_POINTER, DATA_ADDRESS, 0);
   LOAD_DESCRIPTOR(UR(4));
   return grid;
}

/* Moves `total` bytes, going round and round the first `size` of the memory.
 * Each word that it writes is LINE_SIZE, which a chase needs.
 */
static void
measure_stream(const char *name, const struct mygpu_mem *mem, uint64_t size,
               uint64_t total, bool writes)
{
   const int stride = FULL_BLOCK * CELL_SIZE;
   const unsigned blocks = scaled(total / stride / STREAM_UNROLL),
                  launches = scaled(4);
   struct code stream = begin_grid(), *code = &stream;

   AND(R(1), R(1), IMM(size / CELL_SIZE - 1));
   EMIT(IMAD_WIDE, .dst = {R_POINTER},
        .src = {R(1), IMM(CELL_SIZE), R_POINTER});
   for (unsigned i = 0; writes && i < 4; i++)
      MOVE(R(8 + i), IMM(LINE_SIZE));

   for (int i = 0; i < STREAM_UNROLL; i++) {
      struct sm90_instr access =
         writes ? INSTR(STG, .src = {R_POINTER, NONE, R(8)}, .control.read = 1)
                : INSTR(LDG, .dst = {R(8 + 4 * i)},
                        .src = {R_POINTER, [SM90_SRC_DESCRIPTOR] = UR(4)},
                        .mod.order = SM90_ORDER_GPU, .control.write = 1);

      access.offset = i * stride;
      access.mod.size = SM90_SIZE_128;
      access.control.stall = 4;
      emit(code, access);
   }

   struct kernel kernel = upload_kernel(code, blocks, FULL_BLOCK, mem);
   const double bytes = (double)launches * blocks * stride * STREAM_UNROLL;
   print_measure(name, bytes / best_time(&kernel, launches, 3), "GB/s");
}

static void
measure_copy(const char *name, const struct mygpu_mem *to,
             const struct mygpu_mem *from)
{
   const unsigned size = scaled(BUS_SIZE);
   double best = INFINITY;

   for (unsigned i = 0; i < 5; i++) {
      const int64_t start = os_time_get_nano();

      mygpu_queue_copy(gpu.queue, to->va, from->va, size);
      finish_work(gpu.dev, gpu.queue);
      best = fmin(best, (double)(os_time_get_nano() - start));
   }
   print_measure(name, size / best, "GB/s");
}

/* The whole GPU adds to a word, or each thread to one of many. */
static void
measure_atomics(const char *name, uint32_t words)
{
   const unsigned blocks = scaled(1024), rounds = 8;
   struct code adds = begin_grid(), *code = &adds;

   AND(R(1), R(1), IMM(words - 1));
   EMIT(IMAD_WIDE, .dst = {R_POINTER}, .src = {R(1), IMM(4), R_POINTER});
   for (unsigned i = 0; i < rounds; i++) {
      EMIT(ATOMG, .dst = {R(8 + i)},
           .src = {R_POINTER, NONE, R_THREAD, NONE, UR(4)},
           .mod.order = SM90_ORDER_GPU, .control = {.stall = 4, .write = 1});
   }

   struct kernel kernel = upload_kernel(code, blocks, FULL_BLOCK, gpu.buffer);
   print_measure(name, best_time(&kernel, 1, 3) / blocks / FULL_BLOCK / rounds,
                 "ns per lane");
}

void
measure_memory(void)
{
   /* This fills the buffer, and leaves its start in no cache. */
   measure_stream("DRAM writes", gpu.buffer, DRAM_SIZE, DRAM_SIZE, true);
   measure_chase("latency, DRAM", gpu.buffer, MIB(1), 1, SM90_ORDER_GPU);
   measure_chase("latency, L2", gpu.buffer, MIB(1), 2, SM90_ORDER_GPU);
   measure_chase("latency, L1", gpu.buffer, L1_SIZE, 2, SM90_ORDER_WEAK);

   measure_stream("DRAM reads", gpu.buffer, DRAM_SIZE, DRAM_SIZE, false);
   measure_stream("L2 reads", gpu.buffer, L2_SIZE, DRAM_SIZE, false);
   measure_stream("L2 writes", gpu.buffer, L2_SIZE, DRAM_SIZE, true);

   measure_atomics("ATOMG on one word", 1);
   measure_atomics("ATOMG on words of their own", L2_SIZE / 4);

   measure_stream("bus, a kernel's reads", gpu.host, BUS_SIZE, BUS_SIZE, false);
   measure_stream("bus, a kernel's writes", gpu.host, BUS_SIZE, BUS_SIZE, true);
   measure_chase("latency, host memory", gpu.host, MIB(1), 1, SM90_ORDER_GPU);
   measure_copy("bus, a copy to the host", gpu.host, gpu.buffer);
   measure_copy("bus, a copy to the device", gpu.buffer, gpu.host);
}
