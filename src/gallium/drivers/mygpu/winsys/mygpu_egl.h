/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What Mesa's EGL needs from the driver to list one device for each GPU. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MYGPU_MAX_EGL_DEVICES 64

struct mygpu_egl_device {
   char renderer[160];
   uint8_t uuid[16];
   /* -1 unless the GPU is under CUDA. */
   int cuda_ordinal;
   /* Empty unless it is under nouveau. */
   char render_node[64];
   /* Whether displays that name no device get it. */
   bool is_default;
};

/* A GPU may be listed more than once. Returns the count. */
unsigned
mygpu_egl_list_devices(struct mygpu_egl_device devices[MYGPU_MAX_EGL_DEVICES]);

/* Differs from one build to the next. */
void mygpu_egl_driver_uuid(uint8_t uuid[16]);

/* Chooses the GPU for the screens that this thread creates, or with NULL the
 * default. Mesa's software loader has no argument that could carry it.
 */
void mygpu_egl_select_device(const struct mygpu_egl_device *device);

/* The UUID that EGL has selected for this thread, or NULL. */
const uint8_t *mygpu_selected_uuid(void);
