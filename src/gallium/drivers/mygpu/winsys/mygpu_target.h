/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds GPUs without starting them, so that the process can still fork. */

#pragma once

#include "mygpu_device.h"

#define MYGPU_MAX_GPUS 64

enum mygpu_target_kind {
   MYGPU_TARGET_AUTO,
   MYGPU_TARGET_CUDA,
   MYGPU_TARGET_DRM,
   MYGPU_TARGET_SIM,
};

struct mygpu_target {
   enum mygpu_target_kind kind;
   struct mygpu_device_info info;

   /* Under nouveau, the render node. */
   char path[64];

   /* Under CUDA, its ordinal, and the number in CUDA_VISIBLE_DEVICES or -1. */
   int ordinal;
   int number;
};

enum mygpu_problem {
   MYGPU_NO_DRIVER,
   MYGPU_NO_GPU,
   /* With the rest there is a GPU, and it cannot be used. */
   MYGPU_BROKEN_DRIVER,
   MYGPU_NO_PERMISSION,
   MYGPU_WRONG_GPU,
};

struct mygpu_targets {
   /* The default is first. */
   struct mygpu_target gpus[MYGPU_MAX_GPUS];
   unsigned count;

   /* Why there are none. */
   enum mygpu_problem problem;
   char error[256];
};

bool mygpu_target_parse_kind(const char *name, enum mygpu_target_kind *kind);
const char *mygpu_target_kind_name(enum mygpu_target_kind kind);

/* Lists usable GPUs of one kind, and returns whether there are any. AUTO is
 * CUDA, else nouveau, else the simulator if that is loaded.
 */
bool mygpu_targets_find(enum mygpu_target_kind kind,
                        struct mygpu_targets *targets);

/* The same for the kind that MYGPU_DEVICE names. */
bool mygpu_targets_find_default(struct mygpu_targets *targets);

/* The GPU with this UUID, or with none the first. A GPU that is missing gives
 * NULL, unless the program itself has chosen others since. Both are logged.
 */
const struct mygpu_target *
mygpu_targets_pick(const struct mygpu_targets *targets, const uint8_t *uuid);

/* Keeps the first of the most telling problems, and returns false. */
bool mygpu_targets_fail(struct mygpu_targets *targets,
                        enum mygpu_problem problem, const char *format, ...)
   PRINTFLIKE(3, 4);
