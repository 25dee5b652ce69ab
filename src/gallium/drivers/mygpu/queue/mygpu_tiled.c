/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_tiled.h"

#include "layout/mygpu_format.h"
#include "mygpu_kernels.h"

struct mygpu_tiled *
mygpu_tiled_create(const struct pipe_resource *templ,
                   const struct mygpu_layout *layout)
{
   struct mygpu_tiled *tiled = malloc(sizeof(*tiled));

   assert(layout->tile_states && templ->last_level == 0);
   if (!tiled)
      return NULL;

   /* A new texture reads as zeros. */
   *tiled = (struct mygpu_tiled){
      .width = templ->width0,
      .height = templ->height0,
      .stride = layout->levels[0].stride,
      .states_offset = layout->tile_states,
      .format = mygpu_zs_format(templ->format),
      .contents.clear_is_known = true,
   };
   simple_mtx_init(&tiled->lock, mtx_plain);
   return tiled;
}

struct mygpu_depth_contents
mygpu_tiled_get(struct mygpu_tiled *tiled)
{
   simple_mtx_lock(&tiled->lock);
   const struct mygpu_depth_contents contents = tiled->contents;
   simple_mtx_unlock(&tiled->lock);

   return contents;
}

void
mygpu_tiled_set(struct mygpu_tiled *tiled,
                const struct mygpu_depth_contents *contents)
{
   assert(contents->clear_is_known || !contents->tiled);

   simple_mtx_lock(&tiled->lock);
   tiled->contents = *contents;
   simple_mtx_unlock(&tiled->lock);
}

static void
expand(struct mygpu_timeline *tl, struct mygpu_storage *storage)
{
   const struct mygpu_tiled *tiled = storage->tiled;
   const uint32_t *clear = tiled->contents.clear;
   const struct mygpu_use use = {storage, MYGPU_WRITE, MYGPU_ALL_LEVELS};
   const struct mygpu_loaded *kernel = mygpu_kernel(
      &tl->shared->programs, MYGPU_EXPAND_DEPTH(tiled->format - 1));

   if (!kernel) {
      mygpu_out_of_memory(&tl->failure, "expanding a depth texture");
      return;
   }

   const struct mygpu_expand_depth_args args = {
      .texels = storage->va,
      .states = storage->va + tiled->states_offset,
      .width = tiled->width,
      .height = tiled->height,
      .stride = tiled->stride,
      .stencil = tiled->format == MYGPU_ZS_Z24_S8 ? clear[0] >> 24 : clear[1],
   };
   const struct mygpu_launch launch = mygpu_launch_of(
      kernel, mygpu_depth_tiles_across(tiled->width),
      mygpu_depth_tiles_across(tiled->height), 1, &args, sizeof(args));

   mygpu_timeline_begin(tl, &use, 1);
   mygpu_timeline_launch(tl, &launch);
   mygpu_timeline_end(tl, &use, 1);
   storage->tiled->contents.tiled = false;
}

static bool
understands_tiles(const struct mygpu_use *use)
{
   return use->access == MYGPU_TILED_READ || (use->access & MYGPU_DEPTH_PASS);
}

bool
mygpu_tiled_must_expand(const struct mygpu_use *use)
{
   return use->storage->tiled && !understands_tiles(use) &&
          mygpu_tiled_get(use->storage->tiled).tiled;
}

void
mygpu_tiled_prepare(struct mygpu_timeline *tl, const struct mygpu_use *use)
{
   struct mygpu_tiled *tiled = use->storage->tiled;

   if (understands_tiles(use))
      return;

   p_atomic_set(&tiled->refused, true);

   /* Another context's use then either expands it too, or waits for this. */
   simple_mtx_lock(&tiled->lock);
   if (tiled->contents.tiled)
      expand(tl, use->storage);
   if ((use->access & MYGPU_ANY_WRITE) && !tiled->contents.tiled)
      tiled->contents.clear_is_known = false;
   simple_mtx_unlock(&tiled->lock);
}
