/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A depth pass can leave a texture *tiled*: each tile has a state, and only
 * some have their texels in memory (see abi/depth.h). Depth passes and some
 * samplers understand that. Before any other use, the texture is expanded.
 *
 * Expanding also resets the states, so a sampler that reads them is never
 * wrong.
 */

#pragma once

#include "util/simple_mtx.h"

#include "abi/pipeline.h"
#include "layout/mygpu_layout.h"
#include "queue/mygpu_timeline.h"

/* For zeroing, the states are a level after the texture's only one. */
#define MYGPU_STATES_LEVEL 1

/* What the submitted work leaves in a texture. */
struct mygpu_depth_contents {
   /* Whether any tile's state may be other than zeros. */
   bool tiled;
   /* Whether any tile may have planes, of the least or of the greatest depth.
    */
   bool has_least, has_greatest;

   /* While only depth passes have written it, all samples have the stencil of
    * this clear. It is the last one, and tiles that are clear wait for it.
    */
   bool clear_is_known;
   uint32_t clear[4];
};

/* Belongs to the storage of a texture that has room for states. */
struct mygpu_tiled {
   uint32_t width, height, stride, states_offset;
   enum mygpu_zs_format format;

   /* Set for good by the first use that does not understand states, as the same
    * is likely to come in every frame. It only guides choices.
    */
   uint32_t refused;

   simple_mtx_t lock;
   struct mygpu_depth_contents contents;
};

/* Free it with free(). Returns NULL if memory runs out. */
struct mygpu_tiled *mygpu_tiled_create(const struct pipe_resource *templ,
                                       const struct mygpu_layout *layout);

/* Whether depth passes should leave it tiled, and samplers expect that. */
static inline bool
mygpu_wants_tiles(const struct mygpu_storage *storage)
{
   return storage->tiled && !p_atomic_read(&storage->tiled->refused);
}

struct mygpu_depth_contents mygpu_tiled_get(struct mygpu_tiled *tiled);

/* Call as a depth pass is submitted. */
void mygpu_tiled_set(struct mygpu_tiled *tiled,
                     const struct mygpu_depth_contents *contents);

/* Whether an expansion must come before a use of any storage. */
bool mygpu_tiled_must_expand(const struct mygpu_use *use);

/* Submits that, if there is one. */
void mygpu_tiled_prepare(struct mygpu_timeline *tl,
                         const struct mygpu_use *use);
