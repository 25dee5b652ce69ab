/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The calls that reach a render node. They go to libc and libdrm, where a
 * preloaded simulator finds them. A running program cannot preload it, so
 * there they go straight to the simulator's versions.
 */

#pragma once

#include <xf86drm.h>

/* Puts the simulated node in place of the machine's, if it is not yet. */
void mygpu_drm_load_simulator(void);

int mygpu_drm_list(drmDevicePtr *devices, int max);

/* Returns -1 and sets errno if it fails. */
int mygpu_drm_open(const char *path);
void mygpu_drm_close(int fd);

/* Returns 0 or a negative error number. */
int mygpu_drm_ioctl(int fd, unsigned long request, void *args);
