/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_egl.h"

#include <stdio.h>
#include <string.h>

#include "c11/threads.h"
#include "util/bitscan.h"

#include "mygpu_build_id.h"
#include "mygpu_target.h"

static thread_local const struct mygpu_egl_device *selected;

PUBLIC void
mygpu_egl_select_device(const struct mygpu_egl_device *device)
{
   selected = device;
}

const uint8_t *
mygpu_selected_uuid(void)
{
   return selected ? selected->uuid : NULL;
}

PUBLIC void
mygpu_egl_driver_uuid(uint8_t uuid[16])
{
   blake3_hash hash;

   mygpu_build_id(hash);
   memcpy(uuid, hash, 16);
}

static void
describe(const struct mygpu_target *gpu, struct mygpu_egl_device *device)
{
   snprintf(device->renderer, sizeof(device->renderer), "mygpu (%s)",
            gpu->info.name);
   memcpy(device->uuid, gpu->info.uuid, sizeof(device->uuid));
   device->cuda_ordinal = gpu->kind == MYGPU_TARGET_CUDA ? gpu->ordinal : -1;
   snprintf(device->render_node, sizeof(device->render_node), "%s", gpu->path);
}

/* robosuite uses a number from CUDA_VISIBLE_DEVICES as an index. Those that are
 * past the GPUs' own indices get the GPUs that no other such number reaches:
 * the one that they name if possible. Returns how long the list must be.
 */
static unsigned
give_numbers_gpus(const struct mygpu_targets *targets, uint8_t *gpu_at)
{
   const int count = (int)targets->count;
   uint64_t left = BITFIELD64_MASK(count), waiting = 0;
   int length = count;

   for (int i = 0; i < count; i++) {
      const int number = targets->gpus[i].number;

      if (number >= 0 && number < count)
         left &= ~BITFIELD64_BIT(number);
      length = MAX2(length, number + 1);
   }

   for (int i = 0; i < count; i++) {
      const int number = targets->gpus[i].number;

      if (number >= count && (left & BITFIELD64_BIT(i))) {
         gpu_at[number] = i;
         left &= ~BITFIELD64_BIT(i);
      } else if (number >= count) {
         waiting |= BITFIELD64_BIT(number);
      }
   }

   u_foreach_bit64(number, waiting) {
      assert(left);
      gpu_at[number] = u_bit_scan64(&left);
   }
   return length;
}

PUBLIC unsigned
mygpu_egl_list_devices(struct mygpu_egl_device devices[MYGPU_MAX_EGL_DEVICES])
{
   STATIC_ASSERT(MYGPU_MAX_GPUS <= MYGPU_MAX_EGL_DEVICES);

   struct mygpu_targets targets;
   if (!mygpu_targets_find_default(&targets))
      return 0;

   /* A job's ranks count from 0, so the first indices follow CUDA's order. */
   uint8_t gpu_at[MYGPU_MAX_GPUS] = {0};
   for (unsigned i = 0; i < targets.count; i++)
      gpu_at[i] = i;

   const unsigned length = give_numbers_gpus(&targets, gpu_at);
   for (unsigned i = 0; i < length; i++) {
      describe(&targets.gpus[gpu_at[i]], &devices[i]);
      devices[i].is_default = gpu_at[i] == 0;
   }
   return length;
}
