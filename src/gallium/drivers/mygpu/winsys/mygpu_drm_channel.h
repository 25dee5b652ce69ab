/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The channels of the DRM back end. */

#pragma once

#include "mygpu_backend.h"

struct mygpu_drm_channel {
   int id;
   /* A timeline that counts the channel's submissions. */
   uint32_t syncobj;
   /* The channels that it has waited for since it was last seen idle. */
   uint64_t upstream;
};

bool mygpu_drm_channel_create(struct mygpu_device *dev,
                              struct mygpu_channel *channel);
void mygpu_drm_channel_destroy(struct mygpu_device *dev,
                               struct mygpu_channel *channel);
void mygpu_drm_submit(struct mygpu_device *dev,
                      struct mygpu_submission *submission);
bool mygpu_drm_wait(struct mygpu_device *dev, mygpu_point point,
                    uint64_t timeout_ns);
