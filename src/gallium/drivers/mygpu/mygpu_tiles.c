/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A pass's attachments, and how its tiles hold them in shared memory. */

#include "util/format/u_format.h"

#include "mygpu_pass.h"
#include "resource/mygpu_resource.h"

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

enum mygpu_zs_format
mygpu_zs_format(const struct pipe_surface *surface)
{
   switch (surface->texture ? surface->format : PIPE_FORMAT_NONE) {
   case PIPE_FORMAT_Z16_UNORM:
      return MYGPU_ZS_Z16;
   case PIPE_FORMAT_Z24X8_UNORM:
   case PIPE_FORMAT_Z24_UNORM_S8_UINT:
      return MYGPU_ZS_Z24_S8;
   case PIPE_FORMAT_Z32_FLOAT:
      return MYGPU_ZS_Z32F;
   case PIPE_FORMAT_Z32_FLOAT_S8X24_UINT:
      return MYGPU_ZS_Z32F_S8;
   default:
      return MYGPU_ZS_NONE;
   }
}

unsigned
mygpu_framebuffer_layers(const struct mygpu_context *ctx)
{
   unsigned layers = UINT_MAX;

   for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
      const struct pipe_surface *surface =
         mygpu_attachment(&ctx->framebuffer, i);

      if (surface->texture)
         layers = MIN2(layers, mygpu_surface_layers(surface));
   }

   return layers == UINT_MAX ? MAX2(ctx->framebuffer.layers, 1) : layers;
}

bool
mygpu_pass_has_read(const struct mygpu_context *ctx, uint32_t attachments)
{
   u_foreach_bit(i, attachments & ~ctx->batch.pass.written) {
      struct pipe_resource *texture =
         mygpu_attachment(&ctx->framebuffer, i)->texture;

      if (mygpu_batch_conflicts(&ctx->batch, mygpu_resource(texture)->mem,
                                MYGPU_WRITE))
         return true;
   }

   return false;
}

void
mygpu_pass_use_attachments(struct mygpu_context *ctx, uint32_t used,
                           uint32_t written)
{
   struct mygpu_pass_summary *pass = &ctx->batch.pass;

   u_foreach_bit(i, (used & ~pass->used) | (written & ~pass->written)) {
      struct pipe_resource *texture =
         mygpu_attachment(&ctx->framebuffer, i)->texture;

      mygpu_batch_keep(&ctx->batch, mygpu_resource(texture)->mem,
                       written & BITFIELD_BIT(i) ? MYGPU_WRITE : MYGPU_READ);
   }

   pass->used |= used | written;
   pass->written |= written;
}

static unsigned
pixel_size(const struct mygpu_context *ctx, unsigned i)
{
   return mygpu_framebuffer_samples(ctx) *
          util_format_get_blocksize(
             mygpu_attachment(&ctx->framebuffer, i)->format);
}

bool
mygpu_pass_only_keeps_depth(const struct mygpu_context *ctx)
{
   const struct mygpu_pass_summary *summary = &ctx->batch.pass;
   const struct pipe_surface *zs = &ctx->framebuffer.zsbuf;
   const unsigned tiles = (ctx->framebuffer.width >> MYGPU_DEPTH_TILE_SHIFT) *
                          (ctx->framebuffer.height >> MYGPU_DEPTH_TILE_SHIFT);

   /* Its tiles are large, so a small target would leave most SMs idle. */
   if (summary->used != BITFIELD_BIT(MYGPU_ZS_ATTACHMENT) ||
       tiles < MIN_DEPTH_TILES)
      return false;

   return (summary->effects == MYGPU_KEEPS_LEAST_DEPTH ||
           summary->effects == MYGPU_KEEPS_GREATEST_DEPTH) &&
          mygpu_resource_stride(mygpu_resource(zs->texture), zs->level) %
                (MYGPU_DEPTH_RUN * pixel_size(ctx, MYGPU_ZS_ATTACHMENT)) ==
             0;
}

static unsigned
choose_tile_shift(const struct mygpu_context *ctx,
                  const struct mygpu_pass *pass)
{
   const unsigned min_tiles =
      MIN_TILES_PER_SM * mygpu_device_info(ctx->screen->dev)->sm_count;
   const uint64_t columns = (uint64_t)pass->width *
                            DIV_ROUND_UP(pass->height, MYGPU_TILE_HEIGHT) *
                            pass->layers;
   const unsigned widest =
      util_logbase2(MYGPU_MAX_TILE_STEPS / mygpu_framebuffer_samples(ctx));

   /* A row is at least a quad, and 16 bytes of each attachment. */
   unsigned shift = 1;
   unsigned column_bytes = 0;

   u_foreach_bit(i, ctx->batch.pass.used) {
      shift = MAX2(shift, util_logbase2(DIV_ROUND_UP(16, pixel_size(ctx, i))));
      column_bytes += MYGPU_TILE_HEIGHT * pixel_size(ctx, i);
   }

   /* Narrow tiles spread crowded places over more warps, if there are any. */
   const bool sparse = !ctx->batch.pass.planned &&
                       ctx->batch.pass.chunks * MYGPU_CHUNK_SLOTS < columns;

   while (shift < widest &&
          (columns >> (shift + 1) >= min_tiles ||
           (sparse && shift < FULL_STEP_SHIFT)) &&
          column_bytes << (shift + 1) <=
             (shift < FULL_STEP_SHIFT ? MAX_TILE_BYTES : MAX_WIDE_TILE_BYTES))
      shift++;

   return shift;
}

static unsigned
tile_height(const struct mygpu_context *ctx)
{
   return mygpu_pass_only_keeps_depth(ctx) ? 1 << MYGPU_DEPTH_TILE_SHIFT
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
mygpu_cut_target(const struct mygpu_context *ctx, struct mygpu_pass *pass)
{
   pass->tile_shift = mygpu_pass_only_keeps_depth(ctx)
                         ? MYGPU_DEPTH_TILE_SHIFT
                         : choose_tile_shift(ctx, pass);

   const unsigned columns =
      cut_axis(&pass->bands[0], 0, pass->width, pass->tile_shift);

   pass->bands[2].first = cut_axis(&pass->bands[1], columns, pass->height,
                                   util_logbase2(tile_height(ctx)));
   return pass->bands[2].first +
          (pass->layers > 1 ? MIN2(pass->layers, MYGPU_LAYER_BANDS) : 0);
}

void
mygpu_lay_out_tiles(struct mygpu_context *ctx, struct mygpu_pass *pass,
                    struct mygpu_launch *launch)
{
   const struct mygpu_pass_summary *summary = &ctx->batch.pass;
   struct mygpu_attachment attachments[MYGPU_ATTACHMENTS];

   const unsigned height = tile_height(ctx);
   unsigned shared_size = launch->shared_size;

   launch->grid[0] = DIV_ROUND_UP(pass->width, 1 << pass->tile_shift);
   launch->grid[1] = DIV_ROUND_UP(pass->height, height);
   launch->grid[2] = pass->layers;

   u_foreach_bit(i, summary->used) {
      const struct pipe_surface *surface =
         mygpu_attachment(&ctx->framebuffer, i);
      const struct mygpu_resource *rsc = mygpu_resource(surface->texture);
      const unsigned size = pixel_size(ctx, i);
      struct mygpu_attachment *a = &attachments[pass->attachment_count];

      /* The padding puts the two rows of a quad in different banks. */
      pass->tiles[i] = (struct mygpu_tile_layout){
         .offset = ALIGN_POT(shared_size, 16),
         .pitch = ALIGN_POT((size << pass->tile_shift) + 64, 128) - 64,
      };
      shared_size = pass->tiles[i].offset + pass->tiles[i].pitch * height;

      *a = (struct mygpu_attachment){
         .clear = summary->clears[i],
         .address =
            mygpu_resource_address(rsc, surface->level, surface->first_layer),
         .stride = mygpu_resource_stride(rsc, surface->level),
         .height = u_minify(rsc->base.height0, surface->level),
         .pixel_shift = util_logbase2(size),
         .cleared = summary->clears[i].keep[0] || summary->clears[i].keep[1]
                       ? MYGPU_PARTLY_CLEARED
                       : MYGPU_FULLY_CLEARED,
         .layer_stride = rsc->levels[surface->level].layer_stride,
         .tile = pass->tiles[i],
      };

      if (summary->cleared & BITFIELD_BIT(i))
         pass->cleared |= BITFIELD_BIT(pass->attachment_count);
      if (summary->written & BITFIELD_BIT(i))
         pass->written |= BITFIELD_BIT(pass->attachment_count);
      pass->attachment_count++;
   }

   pass->attachments =
      mygpu_batch_upload(&ctx->batch, attachments,
                         pass->attachment_count * sizeof(attachments[0]));

   /* The depth kernel keeps its tile in registers. */
   if (!mygpu_pass_only_keeps_depth(ctx))
      launch->shared_size = shared_size;
}
