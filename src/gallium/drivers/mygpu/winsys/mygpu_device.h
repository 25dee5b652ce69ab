/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A GPU as the pipe driver sees it, whichever back end is behind it: memory,
 * code and queues. This header includes the others that the driver needs.
 * Every function is thread-safe unless its header says otherwise.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mygpu_code.h"
#include "mygpu_mem.h"
#include "mygpu_point.h"
#include "mygpu_queue.h"

struct mygpu_device;

struct mygpu_device_info {
   /* For GL_RENDERER: the GPU's name, and whether it is simulated. */
   char name[128];
   uint8_t uuid[16];
   uint32_t sm_count;
   uint64_t memory_size;
   /* After how long the kernel kills a submission and the device, or 0. */
   uint32_t job_limit_ms;
};

/* Both return NULL, with the reason logged, if there is no usable device. */
struct mygpu_device *mygpu_device_open_default(void);
struct mygpu_device *mygpu_device_open_drm(int fd);
void mygpu_device_close(struct mygpu_device *dev);

/* Opens the same device again. */
struct mygpu_device *mygpu_device_share(struct mygpu_device *dev);

/* -1 unless the device is under CUDA. */
int mygpu_device_cuda_ordinal(struct mygpu_device *dev);

const struct mygpu_device_info *mygpu_device_info(struct mygpu_device *dev);

/* The bytes of device memory that no process is using, or 0 if it is lost. */
uint64_t mygpu_device_free_memory(struct mygpu_device *dev);

/* Gives cached memory back to the system. It waits for no work. */
void mygpu_device_trim(struct mygpu_device *dev);

/* Waits, for a moment at most, until memory that is given back is gone. */
void mygpu_device_let_frees_end(struct mygpu_device *dev);

/* Starts the back end on first use. Returns whether it is running. */
bool mygpu_device_start(struct mygpu_device *dev);

/* A lost device takes no more work, and stays lost. */
void mygpu_device_lose(struct mygpu_device *dev, const char *what,
                       const char *why);
bool mygpu_device_is_lost(struct mygpu_device *dev);
