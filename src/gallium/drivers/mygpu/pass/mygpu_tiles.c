/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_tiles.h"

#include "util/format/u_format.h"

#include "mygpu_framebuffer.h"

/* Wider tiles cost less for each pixel, if they leave enough of them and enough
 * shared memory to fill the GPU.
 */
#define MIN_TILES_PER_SM    8
#define MAX_WIDE_TILE_BYTES (32 * 1024)

/* Tiles this wide give a large primitive a full step in each row. */
#define FULL_STEP_SHIFT 4

#define MIN_DEPTH_TILES 16

/* What is left of shared memory beside the kernel's own and the padding. */
#define MAX_TILE_BYTES (176 * 1024)

static unsigned
pixel_size(const struct mygpu_batch *batch, unsigned i)
{
   const struct mygpu_shape *shape = &batch->pass.shape;

   assert(shape->formats[i] != PIPE_FORMAT_NONE);
   return shape->samples * util_format_get_blocksize(shape->formats[i]);
}

bool
mygpu_pass_only_keeps_depth(const struct mygpu_batch *batch)
{
   const struct mygpu_pass_summary *summary = &batch->pass;
   const unsigned tiles = (summary->shape.width >> MYGPU_DEPTH_TILE_SHIFT) *
                          (summary->shape.height >> MYGPU_DEPTH_TILE_SHIFT);

   /* Its tiles are large, so a small target would leave most SMs idle. */
   if (summary->used != BITFIELD_BIT(MYGPU_ZS_ATTACHMENT) ||
       tiles < MIN_DEPTH_TILES || mygpu_framebuffer_count(batch) > 1)
      return false;

   const struct pipe_surface *zs = &mygpu_framebuffer_at(batch, 0)->state.zsbuf;

   return (summary->effects == MYGPU_KEEPS_LEAST_DEPTH ||
           summary->effects == MYGPU_KEEPS_GREATEST_DEPTH) &&
          mygpu_resource(zs->texture)->layout.levels[zs->level].stride %
                (MYGPU_DEPTH_RUN * pixel_size(batch, MYGPU_ZS_ATTACHMENT)) ==
             0;
}

static unsigned
choose_tile_shift(const struct mygpu_batch *batch,
                  const struct mygpu_pass *pass)
{
   const unsigned min_tiles =
      MIN_TILES_PER_SM *
      mygpu_device_info(mygpu_batch_shared(batch)->dev)->sm_count;
   const uint64_t columns = (uint64_t)pass->width *
                            DIV_ROUND_UP(pass->height, MYGPU_TILE_HEIGHT) *
                            pass->layers;
   const unsigned widest =
      util_logbase2(MYGPU_MAX_TILE_STEPS / batch->pass.shape.samples);

   /* A row is at least a quad, and 16 bytes of each attachment. */
   unsigned shift = 1;
   unsigned column_bytes = 0;

   u_foreach_bit(i, batch->pass.used) {
      shift =
         MAX2(shift, util_logbase2(DIV_ROUND_UP(16, pixel_size(batch, i))));
      column_bytes += MYGPU_TILE_HEIGHT * pixel_size(batch, i);
   }

   /* Narrow tiles spread crowded places over more warps, if there are any. */
   const bool sparse =
      !batch->pass.planned && batch->pass.chunks * MYGPU_CHUNK_SLOTS < columns;

   while (shift < widest &&
          (columns >> (shift + 1) >= min_tiles ||
           (sparse && shift < FULL_STEP_SHIFT)) &&
          column_bytes << (shift + 1) <=
             (shift < FULL_STEP_SHIFT ? MAX_TILE_BYTES : MAX_WIDE_TILE_BYTES))
      shift++;

   return shift;
}

static unsigned
tile_height(const struct mygpu_batch *batch)
{
   return mygpu_pass_only_keeps_depth(batch) ? 1 << MYGPU_DEPTH_TILE_SHIFT
                                             : MYGPU_TILE_HEIGHT;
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
mygpu_cut_target(const struct mygpu_batch *batch, struct mygpu_pass *pass)
{
   pass->tile_shift = mygpu_pass_only_keeps_depth(batch)
                         ? MYGPU_DEPTH_TILE_SHIFT
                         : choose_tile_shift(batch, pass);

   const unsigned columns =
      cut_axis(&pass->bands[0], 0, pass->width, pass->tile_shift);

   pass->bands[2].first = cut_axis(&pass->bands[1], columns, pass->height,
                                   util_logbase2(tile_height(batch)));
   return pass->bands[2].first +
          (pass->layers > 1 ? MIN2(pass->layers, MYGPU_LAYER_BANDS) : 0);
}

static struct mygpu_attachment
describe_attachment(const struct mygpu_batch *batch,
                    const struct mygpu_framebuffer *fb, unsigned i,
                    const struct mygpu_pass *pass)
{
   const struct pipe_surface *surface = mygpu_attachment(&fb->state, i);
   const struct mygpu_resource *rsc = mygpu_resource(surface->texture);
   const struct mygpu_level *level = &rsc->layout.levels[surface->level];
   const struct mygpu_clear *clear = &fb->clears[i];
   const unsigned size = pixel_size(batch, i);

   assert(mygpu_uses_access(&batch->uses, rsc->storage));
   return (struct mygpu_attachment){
      .clear = *clear,
      .address =
         rsc->storage->va +
         mygpu_layer_offset(&rsc->layout, surface->level, surface->first_layer),
      .stride = level->stride,
      .layer_stride = pass->attachments_per_layer ? 0 : level->layer_stride,
      .height = u_minify(rsc->base.height0, surface->level),
      .pixel_shift = util_logbase2(size),
      .cleared = !(fb->cleared & BITFIELD_BIT(i))   ? MYGPU_NOT_CLEARED
                 : clear->keep[0] || clear->keep[1] ? MYGPU_PARTLY_CLEARED
                                                    : MYGPU_FULLY_CLEARED,
      .tile = pass->tiles[i],
   };
}

static void
upload_attachments(struct mygpu_batch *batch, struct mygpu_pass *pass)
{
   const unsigned count = mygpu_framebuffer_count(batch);
   struct mygpu_attachment *next =
      mygpu_batch_alloc(batch, count * pass->attachment_count * sizeof(*next),
                        &pass->attachments);

   pass->attachments_per_layer = count > 1 ? pass->attachment_count : 0;
   for (unsigned f = 0; next && f < count; f++) {
      u_foreach_bit(i, batch->pass.used)
         *next++ =
            describe_attachment(batch, mygpu_framebuffer_at(batch, f), i, pass);
   }
}

void
mygpu_lay_out_tiles(struct mygpu_batch *batch, struct mygpu_pass *pass,
                    struct mygpu_launch *launch)
{
   const struct mygpu_pass_summary *summary = &batch->pass;
   const unsigned height = tile_height(batch);
   unsigned shared_size = launch->shared_size;

   launch->grid[0] = DIV_ROUND_UP(pass->width, 1 << pass->tile_shift);
   launch->grid[1] = DIV_ROUND_UP(pass->height, height);
   launch->grid[2] = pass->layers;

   u_foreach_bit(i, summary->used) {
      const unsigned size = pixel_size(batch, i);

      /* The padding puts the two rows of a quad in different banks. */
      pass->tiles[i] = (struct mygpu_tile_layout){
         .offset = ALIGN_POT(shared_size, 16),
         .pitch = ALIGN_POT((size << pass->tile_shift) + 64, 128) - 64,
      };
      shared_size = pass->tiles[i].offset + pass->tiles[i].pitch * height;

      if (summary->cleared & BITFIELD_BIT(i))
         pass->cleared |= BITFIELD_BIT(pass->attachment_count);
      if (summary->written & BITFIELD_BIT(i))
         pass->written |= BITFIELD_BIT(pass->attachment_count);
      pass->attachment_count++;
   }

   upload_attachments(batch, pass);

   /* The depth kernel keeps its tile in registers. */
   if (!mygpu_pass_only_keeps_depth(batch))
      launch->shared_size = shared_size;
}
