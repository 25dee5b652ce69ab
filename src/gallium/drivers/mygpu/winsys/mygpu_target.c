/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_target.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/os_misc.h"

#include "util/log.h"

#include "mygpu_cuda_find.h"
#include "mygpu_drm_file.h"
#include "mygpu_drm_node.h"

static const char *const kind_names[] = {
   [MYGPU_TARGET_AUTO] = "auto",
   [MYGPU_TARGET_CUDA] = "cuda",
   [MYGPU_TARGET_DRM] = "drm",
   [MYGPU_TARGET_SIM] = "sim",
};

bool
mygpu_target_parse_kind(const char *name, enum mygpu_target_kind *kind)
{
   for (unsigned i = 0; i < ARRAY_SIZE(kind_names); i++) {
      if (strcmp(name, kind_names[i]) == 0) {
         *kind = i;
         return true;
      }
   }
   return false;
}

const char *
mygpu_target_kind_name(enum mygpu_target_kind kind)
{
   return kind_names[kind];
}

bool
mygpu_targets_fail(struct mygpu_targets *targets, enum mygpu_problem problem,
                   const char *format, ...)
{
   if (targets->error[0] && problem <= targets->problem)
      return false;

   va_list args;
   va_start(args, format);
   vsnprintf(targets->error, sizeof(targets->error), format, args);
   va_end(args);

   targets->problem = problem;
   return false;
}

bool
mygpu_targets_find(enum mygpu_target_kind kind, struct mygpu_targets *targets)
{
   const bool any = kind == MYGPU_TARGET_AUTO;

   targets->count = 0;
   targets->error[0] = '\0';
   if (any)
      mygpu_targets_fail(targets, MYGPU_NO_GPU, "no Hopper GPU found");

   if (kind == MYGPU_TARGET_SIM)
      mygpu_drm_load_simulator();

   if (any || kind == MYGPU_TARGET_CUDA)
      mygpu_cuda_find(targets);
   if (!targets->count && (any || kind == MYGPU_TARGET_DRM))
      mygpu_drm_find(MYGPU_TARGET_DRM, targets);
   if (!targets->count && (any || kind == MYGPU_TARGET_SIM))
      mygpu_drm_find(MYGPU_TARGET_SIM, targets);
   return targets->count;
}

bool
mygpu_targets_find_default(struct mygpu_targets *targets)
{
   const char *name = os_get_option("MYGPU_DEVICE");
   enum mygpu_target_kind kind = MYGPU_TARGET_AUTO;

   if (!name || !name[0] || mygpu_target_parse_kind(name, &kind))
      return mygpu_targets_find(kind, targets);

   targets->count = 0;
   targets->error[0] = '\0';
   return mygpu_targets_fail(targets, MYGPU_NO_GPU,
                             "MYGPU_DEVICE is '%s', not auto, cuda, drm or sim",
                             name);
}

const struct mygpu_target *
mygpu_targets_pick(const struct mygpu_targets *targets, const uint8_t *uuid)
{
   for (unsigned i = 0; uuid && i < targets->count; i++) {
      const struct mygpu_target *gpu = &targets->gpus[i];
      if (memcmp(gpu->info.uuid, uuid, sizeof(gpu->info.uuid)) == 0)
         return gpu;
   }

   if (uuid && !mygpu_cuda_visibility_changed()) {
      mesa_loge("mygpu: the GPU that was chosen is no longer there");
      return NULL;
   }
   if (uuid) {
      mesa_logw(
         "mygpu: CUDA_VISIBLE_DEVICES now hides the GPU that was chosen, "
         "so using %s",
         targets->gpus[0].info.name);
   }
   return &targets->gpus[0];
}
