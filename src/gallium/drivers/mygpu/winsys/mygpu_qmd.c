/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_qmd.h"

#include <string.h>

#include "util/u_math.h"

#include "clcbc0qmd.h"
#include "drf.h"
#include "mygpu_push.h"

#define SET(field, ...) NVVAL_MW_SET(qmd, NVCBC0, QMDV04_00, field, __VA_ARGS__)

#define REGISTERS_PER_SM 65536
#define CTAS_PER_SM      32

/* The smallest split of an SM's L1 with this much shared memory, encoded. */
static uint32_t
shared_config(uint32_t size)
{
   static const uint32_t kib[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};

   unsigned i = 0;
   while (i < ARRAY_SIZE(kib) - 1 && kib[i] * 1024 < size)
      i++;
   return kib[i] / 4 + 1;
}

static uint32_t
resident_ctas(const struct mygpu_launch *launch, uint32_t registers)
{
   const uint32_t threads =
      launch->block[0] * launch->block[1] * launch->block[2];
   const uint32_t warps =
      MIN2(REGISTERS_PER_SM / (align(registers, 8) * MYGPU_WARP_SIZE),
           MYGPU_WARPS_PER_SM);
   const uint32_t ctas = warps / DIV_ROUND_UP(threads, MYGPU_WARP_SIZE);

   return CLAMP(ctas, 1, CTAS_PER_SM);
}

static void
set_resources(uint32_t *qmd, const struct mygpu_launch *launch)
{
   const uint32_t registers = MAX2(launch->registers, 4);
   const uint32_t shared = align(MYGPU_SHARED_BASE + launch->shared_size, 256);
   const uint32_t min = shared_config(shared);
   const uint32_t target =
      shared_config(shared * resident_ctas(launch, registers));
   const uint32_t max = shared_config(UINT32_MAX);

   SET(REGISTER_COUNT, registers);
   SET(BARRIER_COUNT, 1);
   SET(SHADER_LOCAL_MEMORY_LOW_SIZE, MYGPU_STACK_SIZE);
   SET(SHARED_MEMORY_SIZE, shared);
   SET(MIN_SM_CONFIG_SHARED_MEM_SIZE, min);
   SET(TARGET_SM_CONFIG_SHARED_MEM_SIZE, target);
   SET(MAX_SM_CONFIG_SHARED_MEM_SIZE, max);
}

static void
set_shape(uint32_t *qmd, const struct mygpu_launch *launch)
{
   SET(GRID_WIDTH, launch->grid[0]);
   SET(GRID_HEIGHT, launch->grid[1]);
   SET(GRID_DEPTH, launch->grid[2]);
   SET(CTA_THREAD_DIMENSION0, launch->block[0]);
   SET(CTA_THREAD_DIMENSION1, launch->block[1]);
   SET(CTA_THREAD_DIMENSION2, launch->block[2]);
}

void
mygpu_qmd_fill(uint32_t qmd[MYGPU_QMD_SIZE / 4],
               const struct mygpu_launch *launch, uint64_t cbuf,
               uint32_t cbuf_size)
{
   assert(cbuf % 64 == 0 && cbuf_size % 16 == 0);
   memset(qmd, 0, MYGPU_QMD_SIZE);

   SET(QMD_MAJOR_VERSION, 4);
   /* Left at 0, the type would be QUEUE. NAK sets none in version 4.0, for a
    * chip that NVK refuses, and this one in 5.0, which has the same values.
    */
   SET(QMD_TYPE, NVCBC0_QMDV04_00_QMD_TYPE_GRID_CTA);
   SET(API_VISIBLE_CALL_LIMIT,
       NVCBC0_QMDV04_00_API_VISIBLE_CALL_LIMIT_NO_CHECK);
   SET(PROGRAM_ADDRESS_LOWER, launch->code);
   SET(PROGRAM_ADDRESS_UPPER, launch->code >> 32);

   SET(CONSTANT_BUFFER_VALID, 0, 1);
   SET(CONSTANT_BUFFER_ADDR_LOWER_SHIFTED6, 0, cbuf >> 6);
   SET(CONSTANT_BUFFER_ADDR_UPPER_SHIFTED6, 0, cbuf >> 38);
   SET(CONSTANT_BUFFER_SIZE_SHIFTED4, 0, cbuf_size >> 4);

   set_shape(qmd, launch);
   set_resources(qmd, launch);
}
