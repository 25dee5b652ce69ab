/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "driver.h"

/* Resolves a region into a new renderbuffer, which the caller deletes: RGBA8,
 * R32I, R32UI or depth alone. The work is submitted.
 */
enum mygpu_cuda_status blit_region(const struct driver *driver,
                                   const struct mygpu_frames_source *source,
                                   enum mygpu_frames_kind kind, int64_t width,
                                   int64_t height, GLuint *renderbuffer);
