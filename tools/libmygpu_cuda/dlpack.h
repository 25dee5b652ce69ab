/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* DLPack 1.0's records, declared here so that no header is needed to build. */

#pragma once

#include <stdint.h>

enum {
   DL_CPU = 1,
   DL_CUDA = 2
};
enum {
   DL_INT,
   DL_UINT,
   DL_FLOAT
};

#define DL_FLAG_IS_COPIED 2

struct dl_tensor {
   void *data;
   int32_t device_type, device_id;
   int32_t ndim;
   uint8_t type_code, type_bits;
   uint16_t type_lanes;
   int64_t *shape, *strides;
   uint64_t byte_offset;
};

struct dl_managed_tensor {
   struct dl_tensor tensor;
   void *manager;
   void (*deleter)(struct dl_managed_tensor *self);
};

struct dl_managed_tensor_versioned {
   uint32_t major, minor;
   void *manager;
   void (*deleter)(struct dl_managed_tensor_versioned *self);
   uint64_t flags;
   struct dl_tensor tensor;
};
