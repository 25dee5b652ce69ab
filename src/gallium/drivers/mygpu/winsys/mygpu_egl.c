/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_egl.h"

#include <stdio.h>
#include <string.h>

#include "c11/threads.h"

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

static const struct mygpu_target *
gpu_at(const struct mygpu_targets *targets, int index)
{
   for (unsigned i = 0; i < targets->count; i++) {
      if (targets->gpus[i].number == index)
         return &targets->gpus[i];
   }
   return &targets->gpus[index < targets->count ? index : 0];
}

/* Some clients use a number from CUDA_VISIBLE_DEVICES as an index here, so
 * that index is its GPU. The other indices follow CUDA's order.
 */
PUBLIC unsigned
mygpu_egl_list_devices(struct mygpu_egl_device devices[MYGPU_MAX_EGL_DEVICES])
{
   STATIC_ASSERT(MYGPU_MAX_GPUS <= MYGPU_MAX_EGL_DEVICES);

   struct mygpu_targets targets;
   if (!mygpu_targets_find_default(&targets))
      return 0;

   int count = (int)targets.count;
   for (unsigned i = 0; i < targets.count; i++)
      count = MAX2(count, targets.gpus[i].number + 1);

   for (int i = 0; i < count; i++) {
      describe(gpu_at(&targets, i), &devices[i]);
      devices[i].is_default = gpu_at(&targets, i) == &targets.gpus[0];
   }
   return count;
}
