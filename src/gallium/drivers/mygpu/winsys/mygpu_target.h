/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds a GPU without starting it, so that the process can still fork. */

#pragma once

#include "mygpu_device.h"

enum mygpu_target_kind {
   MYGPU_TARGET_AUTO,
   MYGPU_TARGET_CUDA,
   MYGPU_TARGET_DRM,
   MYGPU_TARGET_SIM,
};

struct mygpu_target {
   enum mygpu_target_kind kind;
   /* The render node, and "" for CUDA. */
   char path[64];
   struct mygpu_device_info info;

   /* After a failure: why, and whether a GPU of the wrong kind was seen. */
   char error[256];
   bool wrong_gpu;
};

bool mygpu_target_parse_kind(const char *name, enum mygpu_target_kind *kind);
const char *mygpu_target_kind_name(enum mygpu_target_kind kind);

/* AUTO takes a GPU under CUDA, else one under nouveau, else a simulated one. */
bool mygpu_target_find(enum mygpu_target_kind kind,
                       struct mygpu_target *target);

bool mygpu_target_from_node(const char *path, struct mygpu_target *target);

/* Sets the error and returns false. */
bool mygpu_target_fail(struct mygpu_target *target, const char *format, ...)
   PRINTFLIKE(2, 3);
