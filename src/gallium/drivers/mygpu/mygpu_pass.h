/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The shape of a render pass: its attachments and its memory. */

#pragma once

#include "mygpu_context.h"

/* The arena's bytes for each chunk, beyond what its draw reserves. */
#define MYGPU_CHUNK_SIZE                                                       \
   (MYGPU_CHUNK_SLOTS *                                                        \
       (sizeof(struct mygpu_prim) + sizeof(struct mygpu_box)) +                \
    sizeof(struct mygpu_box) + sizeof(uint32_t[2][MYGPU_MAX_BANDS]))

/* Its texture is NULL if nothing is attached there. */
static inline const struct pipe_surface *
mygpu_attachment(const struct pipe_framebuffer_state *fb, unsigned i)
{
   return i == MYGPU_ZS_ATTACHMENT ? &fb->zsbuf : &fb->cbufs[i];
}

static inline unsigned
mygpu_framebuffer_samples(const struct mygpu_context *ctx)
{
   return MAX2(ctx->framebuffer.samples, 1);
}

static inline unsigned
mygpu_surface_layers(const struct pipe_surface *surface)
{
   return surface->last_layer - surface->first_layer + 1;
}

/* The layers that every attachment has. */
unsigned mygpu_framebuffer_layers(const struct mygpu_context *ctx);

/* Whether the depth kernel takes the place of the tile kernel. */
bool mygpu_pass_only_keeps_depth(const struct mygpu_context *ctx);

/* Chooses the sizes of tiles and bands. Returns the number of bands. */
unsigned mygpu_cut_target(const struct mygpu_context *ctx,
                          struct mygpu_pass *pass);

/* Sizes the launch, with the tiles after the kernel's own shared memory. */
void mygpu_lay_out_tiles(struct mygpu_context *ctx, struct mygpu_pass *pass,
                         struct mygpu_launch *launch);

enum mygpu_zs_format mygpu_zs_format(const struct pipe_surface *surface);

/* Whether the pass has read, and not written, any of a set of attachments. A
 * tile's store could then overtake another tile's sampling.
 */
bool mygpu_pass_has_read(const struct mygpu_context *ctx, uint32_t attachments);

/* Notes that the pass reads and writes these sets of attachments. */
void mygpu_pass_use_attachments(struct mygpu_context *ctx, uint32_t used,
                                uint32_t written);
