/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_target.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mygpu_cuda.h"
#include "mygpu_drm.h"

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
mygpu_target_fail(struct mygpu_target *target, const char *format, ...)
{
   va_list args;
   va_start(args, format);
   vsnprintf(target->error, sizeof(target->error), format, args);
   va_end(args);
   return false;
}

static bool
find_one(enum mygpu_target_kind kind, struct mygpu_target *target)
{
   *target = (struct mygpu_target){.kind = kind};
   return kind == MYGPU_TARGET_CUDA ? mygpu_cuda_find(target)
                                    : mygpu_drm_find(target);
}

bool
mygpu_target_find(enum mygpu_target_kind kind, struct mygpu_target *target)
{
   if (kind != MYGPU_TARGET_AUTO)
      return find_one(kind, target);

   struct mygpu_target wrong = {0};
   for (kind = MYGPU_TARGET_CUDA; kind <= MYGPU_TARGET_SIM; kind++) {
      if (find_one(kind, target))
         return true;
      if (target->wrong_gpu && !wrong.wrong_gpu)
         wrong = *target;
   }

   *target = wrong;
   return wrong.wrong_gpu ? false
                          : mygpu_target_fail(target, "no Hopper GPU found");
}
