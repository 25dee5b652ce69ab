/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Gathers pictures from any of a device's contexts into one block of memory. */

#pragma once

#include "queue/mygpu_resource.h"
#include "mygpu_interop.h"

/* A screen's tensors share these, and keep them and the device alive. Returns
 * NULL if memory runs out, which release accepts. It does not start the device.
 */
struct mygpu_tensor_queues *
mygpu_tensor_queues_create(struct mygpu_device *dev);
void mygpu_tensor_queues_release(struct mygpu_tensor_queues *queues);

/* All work on the resource must be submitted. */
enum mygpu_cuda_status
mygpu_tensor_add(struct mygpu_interop_tensor **base,
                 struct mygpu_shared *shared,
                 struct mygpu_tensor_queues *queues, struct mygpu_resource *rsc,
                 const struct mygpu_interop_picture *picture);
