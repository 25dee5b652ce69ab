/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_copy.h"

#include "util/format/u_format.h"

#include "abi/copy.h"
#include "mygpu_ahead.h"
#include "mygpu_decode.h"
#include "mygpu_kernels.h"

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
rows_at(const struct mygpu_resource *rsc, const struct mygpu_use *use,
        unsigned level, const struct pipe_box *box)
{
   const struct mygpu_level *layout = &rsc->layout.levels[level];

   return (struct mygpu_rows){
      .address = use->storage->va + mygpu_box_offset(layout, rsc->base.format,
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
copy_rows(struct mygpu_timeline *tl, const struct mygpu_use uses[2],
          struct mygpu_rows dst, struct mygpu_rows src, struct extent extent)
{
   if (is_contiguous(&dst, extent) && is_contiguous(&src, extent)) {
      mygpu_submit_copy(tl, uses[0], dst.address - uses[0].storage->va, uses[1],
                        src.address - uses[1].storage->va,
                        (uint64_t)extent.bytes * extent.rows * extent.layers);
      return;
   }

   const struct mygpu_loaded *kernel =
      mygpu_kernel(&tl->shared->programs, MYGPU_COPY_BOX);
   if (!kernel) {
      mygpu_out_of_memory(&tl->failure, "a copy");
      return;
   }

   const struct mygpu_copy_box_args args = {
      dst, src, choose_shape(extent, dst.address | src.address)};
   const struct mygpu_launch launch =
      launch_of_shape(kernel, &args.shape, extent.layers, &args, sizeof(args));
   mygpu_submit_launch(tl, &launch, uses, 2);
}

void
mygpu_copy_region(struct mygpu_batch *batch, struct pipe_resource *pdst,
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

   struct mygpu_use uses[2];

   uses[1] = mygpu_hold_box(batch, src, MYGPU_READ, src_level, src_box);
   uses[0] = mygpu_hold_box(batch, dst, MYGPU_WRITE, dst_level, &dst_box);
   copy_rows(batch->timeline, uses, rows_at(dst, &uses[0], dst_level, &dst_box),
             rows_at(src, &uses[1], src_level, src_box), extent);
   mygpu_use_release(&uses[0]);
   mygpu_use_release(&uses[1]);

   if (dst->layout.decoded_copies)
      mygpu_decode_box(batch->timeline, dst, dst_level, &dst_box);
}

static void
repeat_bytes(uint32_t words[4], const void *data, unsigned size)
{
   for (unsigned i = 0; i < 16; i++)
      ((uint8_t *)words)[i] = ((const uint8_t *)data)[i % size];
}

void
mygpu_fill(struct mygpu_batch *batch, struct pipe_resource *resource,
           unsigned level, const struct pipe_box *box, const void *value,
           const void *keep, unsigned size)
{
   struct mygpu_timeline *tl = batch->timeline;
   const struct mygpu_loaded *kernel =
      mygpu_kernel(&tl->shared->programs, MYGPU_FILL_BOX);
   struct mygpu_resource *rsc = mygpu_resource(resource);
   struct extent extent = extent_of(resource, box);

   if (!kernel)
      mygpu_out_of_memory(&tl->failure, "a fill");
   if (!kernel || !clip_extent(&extent, room_at(resource, level, box)))
      return;

   if (spans_rows(resource, level, box, extent))
      extent.bytes = align(extent.bytes, MYGPU_ROW_ALIGNMENT);

   struct mygpu_use use = mygpu_hold_box(
      batch, rsc, MYGPU_WRITE | (keep ? MYGPU_READ : 0), level, box);
   struct mygpu_fill_box_args args = {
      .dst = rows_at(rsc, &use, level, box),
      .pattern.period = size == 12 ? 3 : 4,
   };
   const bool by_words = keep || size == 12;

   args.shape = choose_shape(extent, args.dst.address | (by_words ? 4 : 0));
   repeat_bytes(args.pattern.value, value, size);
   if (keep)
      repeat_bytes(args.pattern.keep, keep, size);

   const struct mygpu_launch launch =
      launch_of_shape(kernel, &args.shape, extent.layers, &args, sizeof(args));
   mygpu_submit_launch(tl, &launch, &use, 1);
   mygpu_use_release(&use);
}
