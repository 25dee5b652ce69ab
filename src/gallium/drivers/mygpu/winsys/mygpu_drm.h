/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The DRM back end: nouveau's uAPI, with Hopper's compute and copy classes. */

#pragma once

#include "util/vma.h"

#include "mygpu_winsys.h"

#define MYGPU_QMD_SIZE     384
#define MYGPU_SMS_PER_TPC  2
#define MYGPU_WARPS_PER_SM 64

#define MYGPU_STACK_SIZE_PER_TPC                                               \
   ((uint64_t)MYGPU_STACK_SIZE * MYGPU_WARP_SIZE * MYGPU_WARPS_PER_SM *        \
    MYGPU_SMS_PER_TPC)

struct mygpu_drm {
   int fd;
   int channel;
   /* A timeline whose values are the queue's points. */
   uint32_t syncobj;

   simple_mtx_t va_lock;
   struct util_vma_heap va;

   /* The stacks of all threads that can be resident. */
   struct mygpu_bo stacks;

   /* Commands not yet sent, and what state they leave the channel in. */
   uint32_t push[4096];
   unsigned push_size;
   bool has_engines;
   bool has_work;
};

extern const struct mygpu_backend mygpu_drm_backend;

/* Adds the nodes of a kind, which is DRM or SIM. */
void mygpu_drm_find(enum mygpu_target_kind kind, struct mygpu_targets *targets);

/* Returns 0 or a negative error number. */
int mygpu_nvif_create_engine(int fd, int channel, uint32_t class);

void mygpu_drm_launch(struct mygpu_device *dev,
                      const struct mygpu_launch *launch, bool new_code);
void mygpu_drm_copy(struct mygpu_device *dev, uint64_t dst, uint64_t src,
                    uint64_t size);
void mygpu_drm_submit(struct mygpu_device *dev, uint64_t point);
bool mygpu_drm_wait(struct mygpu_device *dev, uint64_t point,
                    uint64_t timeout_ns);

void mygpu_qmd_fill(uint32_t qmd[MYGPU_QMD_SIZE / 4],
                    const struct mygpu_launch *launch, uint64_t cbuf,
                    uint32_t cbuf_size);
