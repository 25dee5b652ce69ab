/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_depth.h"

#include "mygpu_framebuffer.h"

/* Fewer tiles would leave most SMs idle, unless the work is splats. */
#define MIN_DEPTH_TILES 16

/* As many blocks of the depth kernel as an SM holds. */
#define BLOCKS_PER_SM 4

/* A block is not worth starting for fewer splats. */
#define BLOCK_SPLATS     128
#define FEW_BLOCK_SPLATS 8

/* In a round. Any more small triangles take slots. */
#define MAX_SPLATS (1u << 20)

static const struct pipe_surface *
depth_surface(const struct mygpu_batch *batch)
{
   return &mygpu_framebuffer_at(batch, 0)->state.zsbuf;
}

static struct mygpu_storage *
depth_storage(const struct mygpu_batch *batch)
{
   return mygpu_resource(depth_surface(batch)->texture)->storage;
}

static bool
has_splats(const struct mygpu_batch *batch)
{
   return !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_SPLAT);
}

bool
mygpu_pass_only_keeps_depth(const struct mygpu_batch *batch)
{
   const struct mygpu_recording *recording = batch->pass;

   if (recording->used != BITFIELD_BIT(MYGPU_ZS_ATTACHMENT) ||
       recording->shape.samples > 1)
      return false;

   const struct pipe_surface *zs = depth_surface(batch);
   const unsigned stretch_size =
      MYGPU_DEPTH_STRETCH *
      mygpu_zs_size(mygpu_shape_zs_format(&recording->shape));
   const unsigned tiles = (recording->shape.width >> MYGPU_DEPTH_TILE_SHIFT) *
                          (recording->shape.height >> MYGPU_DEPTH_TILE_SHIFT);

   if (mygpu_resource(zs->texture)->layout.levels[zs->level].stride %
       stretch_size)
      return false;

   /* A clear alone then writes only the states. */
   if (!recording->effects)
      return mygpu_wants_tiles(depth_storage(batch));

   return (recording->effects == MYGPU_KEEPS_LEAST_DEPTH ||
           recording->effects == MYGPU_KEEPS_GREATEST_DEPTH) &&
          (tiles >= MIN_DEPTH_TILES ||
           (has_splats(batch) && !recording->has_points_or_lines));
}

static bool
keeps_depth_bits(const struct mygpu_clear *clear)
{
   return clear->keep[0] & 1;
}

/* Whether the pass can go on from what is known of the texture's contents. If
 * not, it counts as any other write.
 */
static bool
can_go_on(const struct mygpu_batch *batch, const struct mygpu_tiled *tiled,
          const struct mygpu_depth_contents *contents)
{
   const struct mygpu_framebuffer *fb = mygpu_framebuffer_at(batch, 0);
   const uint32_t access =
      mygpu_uses_access(&batch->pass->uses, depth_storage(batch));

   if (mygpu_framebuffer_count(batch) > 1 || !contents->clear_is_known ||
       fb->state.width != tiled->width || fb->state.height != tiled->height ||
       mygpu_shape_zs_format(&batch->pass->shape) != tiled->format ||
       (access & ~(MYGPU_TILE_READ | MYGPU_WRITE | MYGPU_DEPTH_PASS)))
      return false;

   if (batch->pass->cleared)
      return !keeps_depth_bits(&fb->clears[MYGPU_ZS_ATTACHMENT]);

   return !contents->tiled || !(batch->pass->effects == MYGPU_KEEPS_LEAST_DEPTH
                                   ? contents->has_greatest
                                   : contents->has_least);
}

/* The stencil is known, so a clear of depth becomes a full one, which reads no
 * memory. A pass with no clear is told the last, for tiles that still wait.
 */
static void
go_on(struct mygpu_batch *batch, struct mygpu_pass *pass,
      const struct mygpu_depth_contents *contents)
{
   struct mygpu_framebuffer *fb = mygpu_framebuffer_at(batch, 0);
   struct mygpu_clear *clear = &fb->clears[MYGPU_ZS_ATTACHMENT];
   struct mygpu_storage *storage = depth_storage(batch);
   const bool cleared = batch->pass->cleared;
   const bool tiled = cleared ? mygpu_wants_tiles(storage) : contents->tiled;

   for (unsigned i = 0; i < ARRAY_SIZE(clear->value); i++) {
      clear->value[i] =
         cleared ? clear->value[i] | (contents->clear[i] & clear->keep[i])
                 : contents->clear[i];
      clear->keep[i] = 0;
   }

   if (cleared)
      mygpu_storage_define(storage, 0);

   /* The pass's own mask still says whether tiles start from it. */
   fb->cleared = BITFIELD_BIT(MYGPU_ZS_ATTACHMENT);

   /* Old states must not outlive the pass, even if no more are wanted. */
   if (tiled || contents->tiled)
      pass->depth.states = storage->va + storage->tiled->states_offset;
   mygpu_batch_use_storage(batch, storage, MYGPU_DEPTH_PASS);
}

static uint32_t
known_stencil(const struct mygpu_batch *batch)
{
   const struct mygpu_framebuffer *fb = mygpu_framebuffer_at(batch, 0);
   const struct mygpu_clear *clear = &fb->clears[MYGPU_ZS_ATTACHMENT];
   const uint32_t bits = 0xff000000;

   return mygpu_framebuffer_count(batch) == 1 && fb->cleared &&
                !(clear->keep[0] & bits)
             ? clear->value[0] & bits
             : MYGPU_UNKNOWN_STENCIL;
}

void
mygpu_plan_depth_pass(struct mygpu_batch *batch, struct mygpu_pass *pass)
{
   struct mygpu_tiled *tiled = depth_storage(batch)->tiled;
   struct mygpu_depth_pass *depth = &pass->depth;

   if (tiled) {
      const struct mygpu_depth_contents contents = mygpu_tiled_get(tiled);

      if (can_go_on(batch, tiled, &contents))
         go_on(batch, pass, &contents);
   }

   depth->columns = mygpu_depth_tiles_across(pass->width);
   depth->rows = mygpu_depth_tiles_across(pass->height);
   depth->strip_width = depth->states ? MYGPU_STRIP_TILES : 1;
   depth->strips_in_row = DIV_ROUND_UP(depth->columns, depth->strip_width);
   depth->stencil = known_stencil(batch);
   depth->work = mygpu_batch_upload_padded(batch, NULL, 0,
                                           sizeof(struct mygpu_depth_work));
   depth->splatted = mygpu_batch_upload_padded(
      batch, NULL, 0, (size_t)depth->columns * depth->rows * pass->layers);
}

static uint64_t
likely_splats(const struct mygpu_recording *pass, bool is_culled)
{
   const uint64_t whole = pass->whole.chunks * MYGPU_CHUNK_SLOTS;
   const uint64_t culled = pass->culled.chunks * MYGPU_CHUNK_SLOTS;
   const uint64_t seen = pass->seen->splats;

   if (pass->has_unknown_sizes)
      return MAX_SPLATS;
   if (!is_culled)
      return whole + culled;

   /* Until more have been seen, half of the triangles face away. The slack
    * keeps a scene that grows slowly from overflowing each frame.
    */
   return whole +
          (seen > culled / 2 ? MIN2(seen + seen / 8, culled) : culled / 2);
}

struct mygpu_storage *
mygpu_borrow_splats(struct mygpu_batch *batch, struct mygpu_pass *pass,
                    bool is_culled)
{
   struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const uint32_t capacity =
      MIN3(likely_splats(batch->pass, is_culled), MAX_SPLATS,
           shared->arena_limit / 4 / sizeof(struct mygpu_splat));

   if (!pass->depth.work || !capacity || !has_splats(batch))
      return NULL;

   const uint64_t shares =
      pass->depth.states
         ? (uint64_t)pass->depth.columns * pass->depth.rows * MYGPU_TILE_SHARES
         : 0;
   const uint64_t size = capacity * sizeof(struct mygpu_splat) +
                         shares * sizeof(struct mygpu_tile_share);
   struct mygpu_storage *storage = mygpu_scratch_borrow(
      &shared->scratch, batch->timeline->queue, size, size + size / 16);

   if (storage) {
      pass->depth.splats = mygpu_batch_use_storage(batch, storage, MYGPU_WRITE);
      pass->depth.splat_capacity = capacity;
   }

   return storage;
}

void
mygpu_size_depth_launch(const struct mygpu_batch *batch,
                        struct mygpu_pass *pass, struct mygpu_launch *launch)
{
   struct mygpu_depth_pass *depth = &pass->depth;
   const unsigned resident =
      BLOCKS_PER_SM *
      mygpu_device_info(mygpu_batch_shared(batch)->dev)->sm_count;
   const unsigned strips = depth->strips_in_row * depth->rows * pass->layers;

   /* Keeping planes is quick, so a block takes several strips of a large map.
    */
   depth->tile_blocks = depth->states && strips > resident
                           ? DIV_ROUND_UP(strips, MYGPU_BLOCK_STRIPS)
                           : strips;

   /* Where planes are kept, a block may also get the shares of a splat's tiles.
    */
   const unsigned splat_blocks = DIV_ROUND_UP(
      depth->splat_capacity, depth->states ? FEW_BLOCK_SPLATS : BLOCK_SPLATS);

   launch->grid[0] = depth->tile_blocks + MIN2(splat_blocks, resident);
}

void
mygpu_note_depth_pass(const struct mygpu_batch *batch,
                      const struct mygpu_depth_pass *depth)
{
   if (!depth->work ||
       !(mygpu_uses_access(&batch->pass->uses, depth_storage(batch)) &
         MYGPU_DEPTH_PASS))
      return;

   struct mygpu_tiled *tiled = depth_storage(batch)->tiled;
   const struct mygpu_clear *clear =
      &mygpu_framebuffer_at(batch, 0)->clears[MYGPU_ZS_ATTACHMENT];
   struct mygpu_depth_contents contents = {
      .tiled = depth->states,
      .has_least = batch->pass->effects == MYGPU_KEEPS_LEAST_DEPTH,
      .has_greatest = batch->pass->effects == MYGPU_KEEPS_GREATEST_DEPTH,
      .clear_is_known = true,
   };

   memcpy(contents.clear, clear->value, sizeof(contents.clear));
   mygpu_tiled_set(tiled, &contents);
}
