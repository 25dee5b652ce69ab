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

/* From the start of the memory to a box's corner. */
uint64_t mygpu_box_offset(const struct mygpu_level *level,
                          enum pipe_format format, unsigned samples,
                          const struct pipe_box *box);

/* Call before the GPU overwrites a box. Returns the kind of access that is. */
enum mygpu_access mygpu_resource_begin_write(struct mygpu_resource *rsc,
                                             unsigned level,
                                             const struct pipe_box *box);

/* Queues the zeroing of a range, in multiples of 16, that no work has used. */
bool mygpu_zero_device_memory(struct mygpu_screen *screen,
                              struct mygpu_mem *mem, uint32_t offset,
                              uint32_t size);

/* Call after writing a box of whole blocks, if there are decoded copies. */
void mygpu_decode_box(struct mygpu_context *ctx, struct mygpu_resource *rsc,
                      unsigned level, const struct pipe_box *box);

struct mygpu_bptc_tables;
void mygpu_fill_bptc_tables(struct mygpu_bptc_tables *tables);

/* Returns false, having done nothing, if it takes a draw to do the blit. */
bool mygpu_blit_with_kernel(struct mygpu_context *ctx,
                            const struct pipe_blit_info *info);

void mygpu_init_blit_functions(struct pipe_context *pctx);
void mygpu_init_copy_functions(struct pipe_context *pctx);
void mygpu_init_transfer_functions(struct pipe_context *pctx);
void mygpu_init_display_functions(struct pipe_screen *pscreen);
