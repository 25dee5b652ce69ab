/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Runs the kernels in cases.cl, as mygpu_clc built them. */

#include <stdio.h>

#include "nir_builder.h"
#include "util/os_time.h"
#include "winsys/mygpu_device.h"

#include "isa/sm90.h"
#include "case_kernels.h"
#include "abi/launch.h"

#define THREADS 64

static struct mygpu_device *device;
static struct mygpu_queue *queue;
static struct mygpu_mem *out;
static unsigned checks, failures;

/* Makes room for a kernel and the shader that it calls. */
static struct mygpu_shader_info callee;

static bool
is_fully_stalled(const struct mygpu_binary *binary)
{
   const uint64_t *words = binary->code;
   struct sm90_instr instr;

   for (unsigned i = 0; i < binary->info.stats.instructions; i++, words += 2) {
      if (!sm90_decode(words, &instr) || instr.control.stall != SM90_MAX_STALL)
         return false;
   }
   return true;
}

static void
check(enum case_program program, const void *args, const uint32_t *expected)
{
   const struct mygpu_kernel *kernel = &case_kernels[program];
   struct mygpu_binary binary;

   if (!mygpu_kernel_binary(kernel, &binary))
      exit(EXIT_FAILURE);

   const bool follows_flags =
      is_fully_stalled(&binary) ==
      !!(mygpu_compiler_cache_flags() & MYGPU_COMPILER_DEBUG_STALL);
   const struct mygpu_launch launch = {
      .name = kernel->name,
      .code = mygpu_code_upload(device, binary.code, binary.info.code_size),
      .registers = MAX2(binary.info.registers, callee.registers),
      .shared_size = binary.info.shared_size,
      .grid = {1, 1, 1},
      .block = {kernel->workgroup_size[0], 1, 1},
      .params = args,
      .params_size = kernel->params_size,
   };
   const uint32_t *actual = out->map;

   free(binary.code);
   memset(out->map, 0xee, out->size);
   mygpu_queue_launch(queue, &launch);
   mygpu_point_wait(device, mygpu_queue_submit(queue), OS_TIMEOUT_INFINITE);

   unsigned i = 0;
   while (i < THREADS && actual[i] == expected[i])
      i++;

   const bool ok = i == THREADS && follows_flags;
   printf("%s %u - %s (program %u)\n", ok ? "ok" : "not ok", ++checks,
          kernel->name, program);
   if (i < THREADS)
      printf("# word %u is %#x, not %#x\n", i, actual[i], expected[i]);
   if (!follows_flags)
      printf("# its stalls do not follow MYGPU_COMPILER_DEBUG\n");
   failures += !ok;
}

/* `value` is what thread `i` must write. */
#define CHECK(program, args, value)                                            \
   do {                                                                        \
      uint32_t expected[THREADS];                                              \
      for (uint32_t i = 0; i < THREADS; i++)                                   \
         expected[i] = (value);                                                \
      check(program, &(args), expected);                                       \
   } while (0)

static void
check_arguments(void)
{
   const struct case_scalars_args scalars = {200, out->va, 2.5f, {1, 1000}};

   for (unsigned times = 0; times < 3; times++)
      CHECK(CASE_SCALARS(times), scalars, i * 5 / 2 + 200 + 1000 * times);

   const struct case_struct_args in_place = {
      .bias = 5000,
      .params = {9, out->va, {3, 1, 4, 1, 5, 9, 2, 6}, 100.0f},
   };

   CHECK(CASE_STRUCT, in_place, in_place.params.table[i % 8] + 5109);
}

static void
check_memory(void)
{
   static const uint32_t primes[] = {2,  3,  5,  7,  11, 13,
                                     17, 19, 23, 29, 31, 37};

   CHECK(CASE_SHARED, out->va, 63 - i + 100 * (i ^ 32));
   CHECK(CASE_TABLES, out->va,
         primes[i % 12] + i * (i % 3) + (i % 3 == i % 5 ? 1000 : 0));
   CHECK(CASE_ATOMICS, out->va, (i < 32 ? 2 * i + 1 : 0) + 63 * 64 / 2);
}

static uint32_t
sum_of_range(uint32_t first, uint32_t count)
{
   return first * count + count * (count - 1) / 2;
}

static uint32_t
warp_result(unsigned op, uint32_t i)
{
   const uint32_t lane = i % 32, warp = i / 32, first = 32 * warp;
   const uint32_t results[] = {
      lane + 100 * warp,
      warp ? 0x92492492 : 0x49249249,
      warp ? 1 : 2,
      0xfu << (lane & ~3),
      sum_of_range(first, 32),
      -(first + 31),
      0xfu << (4 * warp),
      sum_of_range(first, lane),
      first + 31 - lane,
      i ^ 1,
      first,
      first + 5,
      lane + 100 * (ffs(i + 1) - 1),
   };

   return results[op];
}

static void
check_call(void)
{
   nir_builder builder = nir_builder_init_simple_shader(
      MESA_SHADER_COMPUTE, &mygpu_nir_options, "callee");
   nir_builder *b = &builder;
   nir_def *address = nir_load_argument_mygpu(b, .base = 2);
   struct mygpu_binary binary;

   nir_store_shared(b, nir_imul_imm(b, nir_load_shared(b, 1, 32, address), 2),
                    address);
   nir_return_mygpu(b, nir_load_argument_mygpu(b, .base = 0));
   mygpu_preprocess_nir(b->shader, true);
   mygpu_compile_nir(b->shader, MYGPU_ENTRY_FUNCTION, &binary);
   ralloc_free(b->shader);

   const struct case_call_args args = {
      .out = out->va,
      .shader = mygpu_code_upload(device, binary.code, binary.info.code_size),
   };

   free(binary.code);
   callee = binary.info;
   CHECK(CASE_CALL, args, 7 + 2 * i);
}

int
main(void)
{
   device = mygpu_device_open_default();
   queue = device ? mygpu_queue_create(device) : NULL;
   if (!queue)
      return EXIT_FAILURE;

   glsl_type_singleton_init_or_ref();
   out = mygpu_mem_create(device, MYGPU_HEAP_HOST, THREADS * sizeof(uint32_t));

   check_arguments();
   check_memory();
   for (unsigned op = 0; op <= CASE_WARP_12 - CASE_WARP_0; op++)
      CHECK(CASE_WARP(op), out->va, warp_result(op, i));
   check_call();
   printf("1..%u\n", checks);

   mygpu_mem_reference(&out, NULL);
   mygpu_queue_destroy(queue);
   mygpu_device_close(device);
   glsl_type_singleton_decref();
   return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
