/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the files of this directory share. */

#pragma once

#include "mygpu_context.h"
#include "mygpu_resource.h"

/* Returns memory to hold the resource, or NULL. */
struct mygpu_mem *mygpu_resource_allocate(const struct mygpu_resource *rsc,
                                          bool zeroed);

bool mygpu_box_covers_resource(const struct pipe_resource *resource,
                               const struct pipe_box *box);

/* Call before the GPU overwrites a box. Returns the kind of access that is. */
enum mygpu_access mygpu_resource_begin_write(struct mygpu_resource *rsc,
                                             const struct pipe_box *box);

/* Queues the zeroing of new device memory. The size is a multiple of 16. */
bool mygpu_zero_device_memory(struct mygpu_screen *screen,
                              struct mygpu_mem *mem, uint32_t size);

/* Returns false, having done nothing, if it takes a draw to do the blit. */
bool mygpu_blit_with_kernel(struct mygpu_context *ctx,
                            const struct pipe_blit_info *info);

void mygpu_init_blit_functions(struct pipe_context *pctx);
void mygpu_init_copy_functions(struct pipe_context *pctx);
void mygpu_init_transfer_functions(struct pipe_context *pctx);
void mygpu_init_display_functions(struct pipe_screen *pscreen);
