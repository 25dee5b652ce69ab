/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* For declaring records that C and OpenCL C share. */

#pragma once

#include "compiler/libcl/libcl.h"

#define MYGPU_ALIGNED __attribute__((aligned(16)))

/* Both compilers check it, so the host and the kernels agree. Mesa's
 * static_assert cannot be on the same line of two headers in OpenCL C.
 */
#define MYGPU_ASSERT_SIZE(name, size)                                          \
   _Static_assert(sizeof(struct name) == (size), #name " has changed size")
