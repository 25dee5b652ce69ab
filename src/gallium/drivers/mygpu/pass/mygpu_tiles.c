/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_tiles.h"

#include "util/format/u_format.h"

#include "mygpu_depth.h"
#include "mygpu_framebuffer.h"

/* Wider tiles cost less for each pixel, if they leave enough of them and enough
 * shared memory to fill the GPU.
 */
#define MIN_TILES_PER_SM       8
#define MIN_SPLIT_TILES_PER_SM 4
#define MAX_WIDE_TILE_BYTES    (32 * 1024)

/* Tiles this wide give a large primitive a full step in each row. */
#define FULL_STEP_SHIFT 4

/* Most blocks for the parts of tiles end at once, but each takes some time. */
#define MAX_PARTS_PER_SM 20
#define POINTS_PER_PART  48

/* What is left of shared memory beside the kernel's own and the padding. */
#define MAX_TILE_BYTES (176 * 1024)

static unsigned
pixel_size(const struct mygpu_batch *batch, unsigned i)
{
   const struct mygpu_shape *shape = &batch->pass->shape;

   assert(shape->formats[i] != PIPE_FORMAT_NONE);
   return shape->samples * util_format_get_blocksize(shape->formats[i]);
}

static uint64_t
tile_count(const struct mygpu_pass *pass, unsigned shift)
{
   return (uint64_t)DIV_ROUND_UP(pass->width, 1u << shift) *
          DIV_ROUND_UP(pass->height, MYGPU_TILE_HEIGHT) * pass->layers;
}

/* How many blocks the launch may have, if tiles are to split. */
static uint64_t
most_parts(const struct mygpu_batch *batch, const struct mygpu_pass *pass)
{
   const struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const uint64_t slots =
      mygpu_known_room(batch->pass).chunks * MYGPU_CHUNK_SLOTS;

   /* With fewer primitives than this, the search for crowds would not pay. */
   if ((shared->debug & MYGPU_DEBUG_NO_SPLIT) ||
       (!batch->pass->has_unknown_sizes && slots < tile_count(pass, 0)))
      return 0;

   /* Any number of points or lines can hit the same few samples. */
   return MAX2(MAX_PARTS_PER_SM * mygpu_device_info(shared->dev)->sm_count,
               batch->pass->has_points_or_lines ? slots / POINTS_PER_PART : 0);
}

static void
choose_tiles(const struct mygpu_batch *batch, const struct mygpu_pass *pass,
             struct mygpu_tiling *tiling)
{
   const uint64_t sms =
      mygpu_device_info(mygpu_batch_shared(batch)->dev)->sm_count;
   const unsigned widest =
      util_logbase2(MYGPU_MAX_TILE_STEPS / batch->pass->shape.samples);

   /* A row is at least a quad, and 16 bytes of each attachment. */
   unsigned narrowest = 1;
   unsigned column_bytes = 0;

   u_foreach_bit(i, batch->pass->used) {
      narrowest =
         MAX2(narrowest, util_logbase2(DIV_ROUND_UP(16, pixel_size(batch, i))));
      column_bytes += MYGPU_TILE_HEIGHT * pixel_size(batch, i);
   }

   const uint64_t parts = most_parts(batch, pass);
   const uint64_t min_tiles =
      (parts ? MIN_SPLIT_TILES_PER_SM : MIN_TILES_PER_SM) * sms;
   unsigned shift = narrowest;

   while (
      shift < widest &&
      (shift < FULL_STEP_SHIFT || tile_count(pass, shift + 1) >= min_tiles) &&
      column_bytes << (shift + 1) <=
         (shift < FULL_STEP_SHIFT ? MAX_TILE_BYTES : MAX_WIDE_TILE_BYTES))
      shift++;

   tiling->shift = shift;
   while (tiling->splits < MYGPU_MAX_TILE_SPLITS && shift > narrowest &&
          tile_count(pass, --shift) <= parts)
      tiling->splits++;
}

static enum mygpu_effect
choose_hiding(const struct mygpu_batch *batch)
{
   const uint32_t orders = batch->pass->depth_orders;

   return (orders == MYGPU_KEEPS_LEAST_DEPTH ||
           orders == MYGPU_KEEPS_GREATEST_DEPTH) &&
                !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_HIDE)
             ? orders
             : 0;
}

/* Returns the number of the band after its last. */
static unsigned
cut_axis(struct mygpu_bands *bands, unsigned first, unsigned pixels,
         unsigned tile_shift)
{
   bands->first = first;
   bands->shift = MAX2(
      tile_shift, util_logbase2_ceil(DIV_ROUND_UP(pixels, MYGPU_MAX_BANDS)));
   return first + DIV_ROUND_UP(pixels, 1u << bands->shift);
}

unsigned
mygpu_cut_target(struct mygpu_batch *batch, struct mygpu_pass *pass,
                 struct mygpu_tiling *tiling)
{
   unsigned height_shift = util_logbase2(MYGPU_TILE_HEIGHT);

   if (mygpu_pass_only_keeps_depth(batch)) {
      tiling->shift = height_shift = MYGPU_DEPTH_TILE_SHIFT;
      mygpu_plan_depth_pass(batch, pass);
   } else {
      choose_tiles(batch, pass, tiling);
      tiling->hiding = choose_hiding(batch);
      tiling->has_contests =
         batch->pass->opaque_series &&
         !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_CONTEST);
      tiling->is_all_opaque =
         tiling->has_contests && !batch->pass->has_other_draws;
   }

   const unsigned columns =
      cut_axis(&pass->bands[0], 0, pass->width, tiling->shift - tiling->splits);

   pass->bands[2].first =
      cut_axis(&pass->bands[1], columns, pass->height, height_shift);
   return pass->bands[2].first +
          (pass->layers > 1 ? MIN2(pass->layers, MYGPU_LAYER_BANDS) : 0);
}

static struct mygpu_attachment
describe_attachment(const struct mygpu_batch *batch,
                    const struct mygpu_framebuffer *fb, unsigned i,
                    const struct mygpu_tiling *tiling)
{
   const struct pipe_surface *surface = mygpu_attachment(&fb->state, i);
   const struct mygpu_resource *rsc = mygpu_resource(surface->texture);
   const struct mygpu_level *level = &rsc->layout.levels[surface->level];
   const struct mygpu_clear *clear = &fb->clears[i];
   const unsigned size = pixel_size(batch, i);

   assert(mygpu_uses_access(&batch->pass->uses, rsc->storage));
   return (struct mygpu_attachment){
      .clear = *clear,
      .address =
         rsc->storage->va +
         mygpu_layer_offset(&rsc->layout, surface->level, surface->first_layer),
      .stride = level->stride,
      .layer_stride =
         mygpu_framebuffer_count(batch) > 1 ? 0 : level->layer_stride,
      .height = u_minify(rsc->base.height0, surface->level),
      .pixel_shift = util_logbase2(size),
      .cleared = !(fb->cleared & BITFIELD_BIT(i))   ? MYGPU_NOT_CLEARED
                 : clear->keep[0] || clear->keep[1] ? MYGPU_PARTLY_CLEARED
                                                    : MYGPU_FULLY_CLEARED,
      .tile = tiling->tiles[i],
   };
}

static void
upload_attachments(struct mygpu_batch *batch, struct mygpu_pass *pass,
                   const struct mygpu_tiling *tiling)
{
   const unsigned count = mygpu_framebuffer_count(batch);
   struct mygpu_attachment *next =
      mygpu_batch_alloc(batch, count * tiling->attachment_count * sizeof(*next),
                        &pass->attachments);

   pass->attachments_per_layer = count > 1 ? tiling->attachment_count : 0;
   for (unsigned f = 0; next && f < count; f++) {
      u_foreach_bit(i, batch->pass->used)
         *next++ = describe_attachment(batch, mygpu_framebuffer_at(batch, f), i,
                                       tiling);
   }
}

void
mygpu_lay_out_tiles(struct mygpu_batch *batch, struct mygpu_pass *pass,
                    struct mygpu_tiling *tiling, struct mygpu_launch *launch)
{
   const struct mygpu_recording *recording = batch->pass;
   unsigned shared_size = launch->shared_size;

   u_foreach_bit(i, recording->used) {
      const unsigned size = pixel_size(batch, i);

      /* The padding puts the two rows of a quad in different banks. */
      tiling->tiles[i] = (struct mygpu_tile_layout){
         .offset = ALIGN_POT(shared_size, 16),
         .pitch = ALIGN_POT((size << tiling->shift) + 64, 128) - 64,
      };
      shared_size =
         tiling->tiles[i].offset + tiling->tiles[i].pitch * MYGPU_TILE_HEIGHT;

      if (recording->cleared & BITFIELD_BIT(i))
         pass->cleared |= BITFIELD_BIT(tiling->attachment_count);
      if (recording->written & BITFIELD_BIT(i))
         tiling->written |= BITFIELD_BIT(tiling->attachment_count);
      if (i == recording->resolve.attachment) {
         tiling->resolve = recording->resolve;
         tiling->resolve.attachment = tiling->attachment_count;
      }
      tiling->attachment_count++;
   }

   upload_attachments(batch, pass, tiling);

   if (pass->depth.work) {
      mygpu_size_depth_launch(batch, pass, launch);
      return;
   }

   launch->grid[0] =
      DIV_ROUND_UP(pass->width, 1 << (tiling->shift - tiling->splits));
   launch->grid[1] = DIV_ROUND_UP(pass->height, MYGPU_TILE_HEIGHT);
   launch->grid[2] = pass->layers;
   launch->shared_size = shared_size;
}
