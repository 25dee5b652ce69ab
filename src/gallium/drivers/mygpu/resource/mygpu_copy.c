/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Copies and clears, which move bytes without looking at them. */

#include "util/format/u_format.h"
#include "util/u_blitter.h"
#include "util/u_pack_color.h"

#include "abi/copy.h"
#include "texture/mygpu_format.h"
#include "mygpu_kernels.h"
#include "mygpu_resource_private.h"

struct extent {
   uint32_t bytes, rows, layers;
};

static unsigned
pixel_size(const struct pipe_resource *resource)
{
   return util_format_get_blocksize(resource->format) *
          MAX2(resource->nr_samples, 1);
}

static struct mygpu_rows
rows_at(const struct mygpu_resource *rsc, unsigned level,
        const struct pipe_box *box)
{
   const struct mygpu_level *layout = &rsc->levels[level];

   return (struct mygpu_rows){
      .address = rsc->mem->va + mygpu_box_offset(layout, rsc->base.format,
                                                 rsc->base.nr_samples, box),
      .stride = layout->stride,
      .layer_stride = layout->layer_stride,
   };
}

static unsigned
blocks_left(unsigned size, unsigned start, unsigned block)
{
   return start < size ? DIV_ROUND_UP((uint64_t)size - start, block) : 0;
}

/* Everything from a box's corner to the ends of the level. */
static struct extent
room_at(const struct pipe_resource *resource, unsigned level,
        const struct pipe_box *box)
{
   const struct util_format_block *block =
      &util_format_description(resource->format)->block;

   return (struct extent){
      blocks_left(u_minify(resource->width0, level), box->x, block->width) *
         pixel_size(resource),
      blocks_left(u_minify(resource->height0, level), box->y, block->height),
      blocks_left(util_num_layers(resource, level), box->z, 1),
   };
}

static struct extent
extent_of(const struct pipe_resource *resource, const struct pipe_box *box)
{
   return (struct extent){
      util_format_get_nblocksx(resource->format, box->width) *
         pixel_size(resource),
      util_format_get_nblocksy(resource->format, box->height),
      box->depth,
   };
}

/* Returns whether anything is left. */
static bool
clip_extent(struct extent *extent, struct extent room)
{
   extent->bytes = MIN2(extent->bytes, room.bytes);
   extent->rows = MIN2(extent->rows, room.rows);
   extent->layers = MIN2(extent->layers, room.layers);
   return extent->bytes && extent->rows && extent->layers;
}

/* Whether only padding follows each row of a box in a texture. */
static bool
spans_rows(const struct pipe_resource *resource, unsigned level,
           const struct pipe_box *box, struct extent extent)
{
   return resource->target != PIPE_BUFFER && box->x == 0 &&
          extent.bytes == room_at(resource, level, box).bytes;
}

static bool
is_contiguous(const struct mygpu_rows *rows, struct extent extent)
{
   return (extent.rows == 1 || rows->stride == extent.bytes) &&
          (extent.layers == 1 ||
           rows->layer_stride == extent.bytes * extent.rows);
}

/* The unit is the widest that divides the row and all the addresses. */
static struct mygpu_copy_shape
choose_shape(struct extent extent, uint64_t addresses)
{
   const uint64_t bits = addresses | extent.bytes;
   const unsigned unit = bits % 16 == 0 ? 16 : bits % 4 == 0 ? 4 : 1;
   const unsigned width = extent.bytes / unit;

   return (struct mygpu_copy_shape){
      .unit = unit,
      .width = width,
      .height = extent.rows,
      .log2_block_width = util_logbase2_ceil(MIN2(width, MYGPU_COPY_BLOCK)),
   };
}

static struct mygpu_launch
launch_of_shape(const struct mygpu_loaded *kernel,
                const struct mygpu_copy_shape *shape, unsigned layers,
                const void *args, size_t args_size)
{
   const unsigned block_width = 1u << shape->log2_block_width;

   return mygpu_launch_of(
      kernel, DIV_ROUND_UP((uint64_t)shape->width, block_width),
      DIV_ROUND_UP(shape->height, MYGPU_COPY_BLOCK / block_width), layers, args,
      args_size);
}

static void
copy_rows(struct mygpu_context *ctx, const struct mygpu_use uses[2],
          struct mygpu_rows dst, struct mygpu_rows src, struct extent extent)
{
   if (is_contiguous(&dst, extent) && is_contiguous(&src, extent)) {
      mygpu_submit_copy(ctx, uses[0], dst.address - uses[0].mem->va,
                        uses[1].mem, src.address - uses[1].mem->va,
                        (uint64_t)extent.bytes * extent.rows * extent.layers);
      return;
   }

   const struct mygpu_loaded *kernel =
      mygpu_kernel(ctx->screen, MYGPU_COPY_BOX);
   if (!kernel) {
      mygpu_out_of_memory(ctx, "a copy");
      return;
   }

   const struct mygpu_copy_box_args args = {
      dst, src, choose_shape(extent, dst.address | src.address)};
   const struct mygpu_launch launch =
      launch_of_shape(kernel, &args.shape, extent.layers, &args, sizeof(args));
   mygpu_submit_launch(ctx, &launch, uses, 2);
}

static void
resource_copy_region(struct pipe_context *pctx, struct pipe_resource *pdst,
                     unsigned dst_level, unsigned x, unsigned y, unsigned z,
                     struct pipe_resource *psrc, unsigned src_level,
                     const struct pipe_box *src_box)
{
   struct mygpu_resource *dst = mygpu_resource(pdst);
   struct mygpu_resource *src = mygpu_resource(psrc);
   struct extent extent = extent_of(psrc, src_box);
   struct pipe_box dst_box;

   u_box_3d(x, y, z, src_box->width, src_box->height, src_box->depth, &dst_box);

   if (pixel_size(pdst) != pixel_size(psrc) ||
       !clip_extent(&extent, room_at(psrc, src_level, src_box)) ||
       !clip_extent(&extent, room_at(pdst, dst_level, &dst_box)))
      return;

   /* The formats' blocks may differ. */
   dst_box.width = (int)(extent.bytes / pixel_size(pdst) *
                         util_format_get_blockwidth(pdst->format));
   dst_box.height =
      (int)(extent.rows * util_format_get_blockheight(pdst->format));
   dst_box.depth = (int16_t)extent.layers;

   if (spans_rows(psrc, src_level, src_box, extent) &&
       spans_rows(pdst, dst_level, &dst_box, extent))
      extent.bytes = align(extent.bytes, MYGPU_ROW_ALIGNMENT);

   mygpu_resource_initialize(src, BITFIELD_BIT(src_level));
   const struct mygpu_use uses[2] = {
      {dst->mem, mygpu_resource_begin_write(dst, dst_level, &dst_box)},
      {src->mem, MYGPU_READ},
   };
   copy_rows(mygpu_context(pctx), uses, rows_at(dst, dst_level, &dst_box),
             rows_at(src, src_level, src_box), extent);

   if (dst->decoded_copies)
      mygpu_decode_box(mygpu_context(pctx), dst, dst_level, &dst_box);
}

bool
mygpu_zero_device_memory(struct mygpu_screen *screen, struct mygpu_mem *mem,
                         uint32_t offset, uint32_t size)
{
   const struct mygpu_loaded *kernel = mygpu_kernel(screen, MYGPU_FILL_BOX);
   if (!kernel)
      return false;

   const struct mygpu_fill_box_args args = {
      .dst.address = mem->va + offset,
      .shape = choose_shape((struct extent){size, 1, 1}, mem->va),
   };
   const struct mygpu_launch launch =
      launch_of_shape(kernel, &args.shape, 1, &args, sizeof(args));

   if (!mygpu_screen_init_zeros(screen))
      return false;

   simple_mtx_lock(&screen->queue_lock);
   mygpu_queue_launch(screen->queue, &launch);
   mygpu_mem_stamp(mem, MYGPU_WRITE, mygpu_queue_submit(screen->queue));
   simple_mtx_unlock(&screen->queue_lock);
   return true;
}

static void
repeat_bytes(uint32_t words[4], const void *data, unsigned size)
{
   for (unsigned i = 0; i < 16; i++)
      ((uint8_t *)words)[i] = ((const uint8_t *)data)[i % size];
}

/* The bits to keep are as long as the value, or NULL. */
static void
fill(struct mygpu_context *ctx, struct pipe_resource *resource, unsigned level,
     const struct pipe_box *box, const void *value, const void *keep,
     unsigned size)
{
   const struct mygpu_loaded *kernel =
      mygpu_kernel(ctx->screen, MYGPU_FILL_BOX);
   struct mygpu_resource *rsc = mygpu_resource(resource);
   struct extent extent = extent_of(resource, box);

   if (!kernel)
      mygpu_out_of_memory(ctx, "a fill");
   if (!kernel || !clip_extent(&extent, room_at(resource, level, box)))
      return;

   if (spans_rows(resource, level, box, extent))
      extent.bytes = align(extent.bytes, MYGPU_ROW_ALIGNMENT);

   struct mygpu_fill_box_args args = {
      .dst = rows_at(rsc, level, box),
      .pattern.period = size == 12 ? 3 : 4,
   };
   const bool by_words = keep || size == 12;

   args.shape = choose_shape(extent, args.dst.address | (by_words ? 4 : 0));
   repeat_bytes(args.pattern.value, value, size);
   if (keep) {
      repeat_bytes(args.pattern.keep, keep, size);
      mygpu_resource_initialize(rsc, BITFIELD_BIT(level));
   }

   const struct mygpu_use use = {rsc->mem,
                                 mygpu_resource_begin_write(rsc, level, box)};
   const struct mygpu_launch launch =
      launch_of_shape(kernel, &args.shape, extent.layers, &args, sizeof(args));
   mygpu_submit_launch(ctx, &launch, &use, 1);
}

static void
clear_buffer(struct pipe_context *pctx, struct pipe_resource *buffer,
             unsigned offset, unsigned size, const void *value, int value_size)
{
   struct pipe_box box;

   u_box_1d(offset, size, &box);
   fill(mygpu_context(pctx), buffer, 0, &box, value, NULL, value_size);
}

static void
clear_texture(struct pipe_context *pctx, struct pipe_resource *texture,
              unsigned level, const struct pipe_box *box, const void *texel)
{
   fill(mygpu_context(pctx), texture, level, box, texel, NULL,
        util_format_get_blocksize(texture->format));
}

static struct pipe_box
surface_box(const struct pipe_surface *surface, unsigned x, unsigned y,
            unsigned width, unsigned height)
{
   struct pipe_box box;

   u_box_3d(x, y, surface->first_layer, width, height,
            surface->last_layer - surface->first_layer + 1, &box);
   return box;
}

static void
clear_render_target(struct pipe_context *pctx, struct pipe_surface *dst,
                    const union pipe_color_union *color, unsigned x, unsigned y,
                    unsigned width, unsigned height, bool conditional)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   const struct pipe_box box = surface_box(dst, x, y, width, height);
   union util_color texel;

   if (conditional && ctx->condition.query) {
      mygpu_blitter_save(ctx, true);
      util_blitter_save_fragment_constant_buffer_slot(
         ctx->blitter, ctx->stages[MESA_SHADER_FRAGMENT].ubos);
      util_blitter_clear_render_target(ctx->blitter, dst, color, x, y, width,
                                       height);
      return;
   }

   util_pack_color_union(dst->format, &texel, color);
   clear_texture(pctx, dst->texture, dst->level, &box, &texel);
}

static void
clear_depth_stencil(struct pipe_context *pctx, struct pipe_surface *dst,
                    unsigned flags, double depth, unsigned stencil, unsigned x,
                    unsigned y, unsigned width, unsigned height,
                    bool conditional)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   const struct pipe_box box = surface_box(dst, x, y, width, height);
   const unsigned mask = ((flags & PIPE_CLEAR_DEPTH) ? PIPE_MASK_Z : 0) |
                         ((flags & PIPE_CLEAR_STENCIL) ? PIPE_MASK_S : 0);

   if (conditional && ctx->condition.query) {
      mygpu_blitter_save(ctx, true);
      util_blitter_clear_depth_stencil(ctx->blitter, dst, flags, depth, stencil,
                                       x, y, width, height);
      return;
   }

   if (!(mask & util_format_get_mask(dst->format)))
      return;

   uint32_t bits[4];
   const bool partial = mygpu_format_write_mask(dst->format, mask, bits);
   const uint32_t keep[2] = {~bits[0], ~bits[1]};
   const uint64_t texel = util_pack64_z_stencil(dst->format, depth, stencil);

   fill(ctx, dst->texture, dst->level, &box, &texel, partial ? keep : NULL,
        util_format_get_blocksize(dst->format));
}

void
mygpu_init_copy_functions(struct pipe_context *pctx)
{
   pctx->resource_copy_region = resource_copy_region;
   pctx->clear_buffer = clear_buffer;
   pctx->clear_texture = clear_texture;
   pctx->clear_render_target = clear_render_target;
   pctx->clear_depth_stencil = clear_depth_stencil;
}
