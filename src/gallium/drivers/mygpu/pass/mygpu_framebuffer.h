/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a pass draws to. Small framebuffers of one shape share a pass as its
 * layers, so that many cameras cost no more launches than one.
 */

#pragma once

#include "layout/mygpu_format.h"
#include "pass/mygpu_batch.h"

/* Its texture is NULL if nothing is attached there. */
static inline const struct pipe_surface *
mygpu_attachment(const struct pipe_framebuffer_state *fb, unsigned i)
{
   return i == MYGPU_ZS_ATTACHMENT ? &fb->zsbuf : &fb->cbufs[i];
}

static inline unsigned
mygpu_surface_layers(const struct pipe_surface *surface)
{
   return surface->last_layer - surface->first_layer + 1;
}

static inline enum mygpu_zs_format
mygpu_shape_zs_format(const struct mygpu_shape *shape)
{
   return mygpu_zs_format(shape->formats[MYGPU_ZS_ATTACHMENT]);
}

static inline unsigned
mygpu_framebuffer_count(const struct mygpu_batch *batch)
{
   return util_dynarray_num_elements(&batch->pass->framebuffers,
                                     struct mygpu_framebuffer);
}

static inline struct mygpu_framebuffer *
mygpu_framebuffer_at(const struct mygpu_batch *batch, unsigned index)
{
   assert(index < mygpu_framebuffer_count(batch));
   return util_dynarray_element(&batch->pass->framebuffers,
                                struct mygpu_framebuffer, index);
}

/* Its layers are those that every attachment has. */
struct mygpu_shape mygpu_shape_of(const struct pipe_framebuffer_state *state);

/* Makes a framebuffer the pass's current one. Returns false, having done
 * nothing, if the pass must end first or memory runs out.
 */
bool mygpu_select_framebuffer(struct mygpu_batch *batch,
                              const struct pipe_framebuffer_state *state);

/* Whether the pass has used any of a mask of the current attachments as
 * something else. One tile's store could then overtake another's sampling.
 */
bool mygpu_attachments_are_read(const struct mygpu_batch *batch, uint32_t mask);

/* Notes that the pass reads and writes these masks of attachments. */
void mygpu_use_attachments(struct mygpu_batch *batch, uint32_t used,
                           uint32_t written);
