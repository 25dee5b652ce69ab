/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The channels of the CUDA back end, each of which is a non-blocking stream. */

#pragma once

#include "mygpu_backend.h"
#include "mygpu_cuda_api.h"

bool mygpu_cuda_channel_create(struct mygpu_device *dev,
                               struct mygpu_channel *channel);
void mygpu_cuda_channel_destroy(struct mygpu_device *dev,
                                struct mygpu_channel *channel);
void mygpu_cuda_submit(struct mygpu_device *dev,
                       struct mygpu_submission *submission);
bool mygpu_cuda_wait(struct mygpu_device *dev, mygpu_point point,
                     uint64_t timeout_ns);

/* These two need the context to be current. */
bool mygpu_cuda_launch(struct mygpu_device *dev, CUstream stream,
                       const struct mygpu_launch *launch);
void mygpu_cuda_drain(struct mygpu_device *dev);
