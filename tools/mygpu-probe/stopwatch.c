/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "stopwatch.h"

#include "util/os_time.h"

#include "check.h"

#define SHARED_SIZE (FULL_BLOCK * LINE_SIZE)

#define R_START R(24)

struct stopwatch gpu;

void
open_stopwatch(void)
{
   gpu.dev = open_gpu();
   gpu.queue = create_queue(gpu.dev);
   gpu.buffer = allocate(gpu.dev, MYGPU_HEAP_DEVICE, DRAM_SIZE);
   gpu.host = allocate(gpu.dev, MYGPU_HEAP_HOST, BUS_SIZE);
   gpu.divisor =
      strstr(mygpu_device_info(gpu.dev)->name, "simulated") ? 256 : 1;

   if (gpu.divisor > 1)
      printf("this GPU is simulated, so its times mean nothing\n");
}

unsigned
scaled(unsigned count)
{
   return DIV_ROUND_UP(count, gpu.divisor);
}

void
print_measure(const char *name, double value, const char *unit)
{
   printf("measure: %s: %.4g %s\n", name, value, unit);
}

struct kernel
upload_kernel(struct code *code, unsigned blocks, unsigned threads,
              const struct mygpu_mem *mem)
{
   const struct mygpu_binary binary = end_code(code, FEW_REGISTERS);
   const struct kernel kernel = {
      .launch =
         {
            .code =
               mygpu_code_upload(gpu.dev, binary.code, binary.info.code_size),
            .registers = FEW_REGISTERS,
            .grid = {blocks, 1, 1},
            .block = {threads, 1, 1},
            .params_size = sizeof(struct parameters),
         },
      .parameters = {.memory = gpu.host->va, .function = mem->va},
   };

   if (!kernel.launch.code)
      die("there is no room for code");
   free(binary.code);
   return kernel;
}

static double
time_launches(struct kernel *kernel, unsigned count)
{
   const int64_t start = os_time_get_nano();

   kernel->launch.params = &kernel->parameters;
   for (unsigned i = 0; i < count; i++)
      mygpu_queue_launch(gpu.queue, &kernel->launch);
   finish_work(gpu.dev, gpu.queue);
   return (double)(os_time_get_nano() - start);
}

double
best_time(struct kernel *kernel, unsigned count, unsigned tries)
{
   double best = time_launches(kernel, count);

   for (unsigned i = 1; i < tries; i++)
      best = fmin(best, time_launches(kernel, count));
   return best;
}

void
start_clocks(struct code *code)
{
   EMIT(BAR);
   EMIT(CS2R, .dst = {R(R_START.value + 2)}, .mod.sr = SM90_SR_GLOBALTIMERLO);
   EMIT(CS2R, .dst = {R_START}, .mod.sr = SM90_SR_CLOCKLO);
}

struct elapsed
read_clocks(struct code *code, unsigned threads, const struct mygpu_mem *mem)
{
   EMIT(BAR);
   EMIT(CS2R, .dst = {R(20)}, .mod.sr = SM90_SR_CLOCKLO);
   EMIT(CS2R, .dst = {R(22)}, .mod.sr = SM90_SR_GLOBALTIMERLO);
   MAD(R(20), R_START, IMM(-1), R(20));
   MAD(R(21), R(R_START.value + 2), IMM(-1), R(22));
   STORE(STG, 64, R_CELL, 0, R(20));

   struct kernel kernel = upload_kernel(code, 1, threads, mem);
   const uint32_t *times = gpu.host->map;

   kernel.launch.shared_size = SHARED_SIZE;
   time_launches(&kernel, 1);
   return (struct elapsed){times[0], times[1]};
}

double
cycles_per_round(struct elapsed elapsed, unsigned rounds)
{
   return (elapsed.cycles - (3.0 * rounds + 2) * SM90_MAX_STALL) / rounds;
}
