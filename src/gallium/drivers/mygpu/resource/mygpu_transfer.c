/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Mapping. Host memory is mapped as it is, and device memory through pinned
 * staging memory. The host waits only when it must see what the GPU wrote, or
 * overwrite in place what the GPU still reads.
 */

#include "util/format/u_format.h"
#include "util/u_transfer.h"

#include "mygpu_resource_private.h"

/* A map keeps its offset's alignment up to this, as GL asks. */
#define MAP_ALIGNMENT 64

/* Up to this size, copying a buffer costs less than ending a pass. */
#define MAX_COPIED_RENAME 65536

/* The driver itself overwrites all of the mapped range. */
#define MAP_OVERWRITE PIPE_MAP_DRV_PRV

static bool
is_host_memory(const struct mygpu_resource *rsc)
{
   return rsc->mem->heap == MYGPU_HEAP_HOST;
}

/* The queue orders a copy to device memory after everything submitted. */
static bool
write_conflicts(struct mygpu_context *ctx, struct mygpu_resource *rsc)
{
   return is_host_memory(rsc)
             ? mygpu_mem_is_busy(ctx, rsc->mem, MYGPU_WRITE)
             : mygpu_pass_conflicts(ctx, rsc->mem, MYGPU_WRITE);
}

static bool
can_rename(const struct mygpu_resource *rsc)
{
   return p_atomic_read(&rsc->persistent_maps) == 0;
}

/* Takes over the caller's reference. */
static void
replace_memory(struct mygpu_context *ctx, struct mygpu_resource *rsc,
               struct mygpu_mem *mem)
{
   struct mygpu_mem *old = rsc->mem;

   rsc->mem = mem;
   mygpu_mem_reference(&old, NULL);
   mygpu_context_rebind_buffers(ctx);
}

static void
discard_buffer(struct mygpu_context *ctx, struct mygpu_resource *rsc,
               bool will_overwrite)
{
   if (!can_rename(rsc))
      return;

   if (write_conflicts(ctx, rsc)) {
      struct mygpu_mem *mem = mygpu_resource_allocate(rsc, !will_overwrite);

      /* Either way, an unsynchronised map may follow. */
      if (mem)
         replace_memory(ctx, rsc, mem);
      else
         mygpu_wait_for_mem(ctx, rsc->mem, MYGPU_WRITE);
   }

   util_range_set_empty(&rsc->valid);
}

/* Moves a small buffer that the GPU only reads out of a write's way. */
static void
rename_with_contents(struct mygpu_context *ctx, struct mygpu_resource *rsc)
{
   if (!can_rename(rsc) || rsc->size > MAX_COPIED_RENAME ||
       !write_conflicts(ctx, rsc))
      return;

   if (is_host_memory(rsc) ? mygpu_mem_is_busy(ctx, rsc->mem, MYGPU_READ)
                           : mygpu_pass_conflicts(ctx, rsc->mem, MYGPU_READ))
      return;

   struct mygpu_mem *mem = mygpu_resource_allocate(rsc, false);
   if (!mem)
      return;

   if (is_host_memory(rsc)) {
      memcpy(mem->map, rsc->mem->map, rsc->size);
   } else {
      mygpu_submit_copy(ctx, (struct mygpu_use){mem, MYGPU_WRITE}, 0, rsc->mem,
                        0, rsc->size);
   }

   replace_memory(ctx, rsc, mem);
}

/* Renames where that helps, and returns the usage with all that is implied. */
static unsigned
prepare_buffer_write(struct mygpu_context *ctx, struct mygpu_resource *rsc,
                     unsigned usage, const struct pipe_box *box)
{
   const bool may_rename =
      !(usage & (PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_DIRECTLY));

   if (usage & PIPE_MAP_DISCARD_WHOLE_RESOURCE) {
      usage |= PIPE_MAP_DISCARD_RANGE;
      if (may_rename)
         discard_buffer(ctx, rsc, usage & MAP_OVERWRITE);
   }

   if (!(usage & PIPE_MAP_READ) &&
       !util_ranges_intersect(&rsc->valid, box->x, mygpu_buffer_box_end(box)))
      return usage | PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_DISCARD_RANGE;

   if (may_rename)
      rename_with_contents(ctx, rsc);

   return usage;
}

static void *
map_in_place(struct mygpu_context *ctx, struct mygpu_resource *rsc,
             unsigned usage)
{
   const enum mygpu_access access =
      (usage & PIPE_MAP_WRITE) ? MYGPU_WRITE : MYGPU_READ;

   if (!(usage & PIPE_MAP_UNSYNCHRONIZED)) {
      if ((usage & PIPE_MAP_DONTBLOCK) &&
          mygpu_mem_is_busy(ctx, rsc->mem, access))
         return NULL;

      mygpu_wait_for_mem(ctx, rsc->mem, access);
   }

   return rsc->mem->map;
}

static void *
map_buffer_staging(struct mygpu_context *ctx, struct mygpu_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->base.resource);
   const struct pipe_box *box = &transfer->base.box;
   const unsigned usage = transfer->base.usage;
   const unsigned offset = (unsigned)box->x % MAP_ALIGNMENT;
   const size_t size = (unsigned)box->width;

   struct mygpu_mem *staging = mygpu_mem_create(
      ctx->screen->dev, MYGPU_HEAP_HOST, MAX2(offset + size, 1));
   if (!staging)
      return NULL;

   uint8_t *map = (uint8_t *)staging->map + offset;
   transfer->staging_memory = staging;
   transfer->base.offset = offset;

   /* Even a write-only map keeps the bytes that it does not write. With all of
    * them here, one copy at the unmap does for any number of flushes.
    */
   if (!(usage & PIPE_MAP_DISCARD_RANGE) && size) {
      transfer->base.usage &= ~PIPE_MAP_FLUSH_EXPLICIT;
      mygpu_submit_copy(ctx, (struct mygpu_use){staging, MYGPU_WRITE}, offset,
                        rsc->mem, (unsigned)box->x, size);
      mygpu_wait_for_mem(ctx, staging, MYGPU_READ);
   } else if (!(usage & MAP_OVERWRITE)) {
      memset(map, 0, size);
   }

   return map;
}

static struct mygpu_transfer *
create_transfer(struct mygpu_context *ctx, struct pipe_resource *resource,
                unsigned level, unsigned usage, const struct pipe_box *box)
{
   struct mygpu_transfer *transfer = slab_zalloc(&ctx->transfer_pool);

   if (transfer) {
      pipe_resource_reference(&transfer->base.resource, resource);
      transfer->base.level = level;
      transfer->base.usage = usage;
      transfer->base.box = *box;
      if (usage & PIPE_MAP_PERSISTENT)
         p_atomic_inc(&mygpu_resource(resource)->persistent_maps);
   } else {
      mygpu_out_of_memory(ctx, "a transfer");
   }

   return transfer;
}

static void
destroy_transfer(struct mygpu_context *ctx, struct mygpu_transfer *transfer)
{
   if (transfer->base.usage & PIPE_MAP_PERSISTENT)
      p_atomic_dec(&mygpu_resource(transfer->base.resource)->persistent_maps);

   mygpu_mem_reference(&transfer->staging_memory, NULL);
   pipe_resource_reference(&transfer->staging_texture, NULL);
   pipe_resource_reference(&transfer->base.resource, NULL);
   slab_free(&ctx->transfer_pool, transfer);
}

static void *
finish_map(struct mygpu_context *ctx, struct mygpu_transfer *transfer,
           void *map, struct pipe_transfer **out)
{
   *out = map ? &transfer->base : NULL;
   if (!map && !(transfer->base.usage & PIPE_MAP_DONTBLOCK))
      mygpu_out_of_memory(ctx, "a transfer");
   if (!map)
      destroy_transfer(ctx, transfer);
   return map;
}

static bool
buffer_needs_staging(struct mygpu_context *ctx, struct mygpu_resource *rsc,
                     unsigned usage)
{
   if (!is_host_memory(rsc))
      return true;

   return (usage & PIPE_MAP_DISCARD_RANGE) &&
          !(usage & (PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_PERSISTENT)) &&
          write_conflicts(ctx, rsc);
}

static void *
buffer_map(struct pipe_context *pctx, struct pipe_resource *resource,
           unsigned level, unsigned usage, const struct pipe_box *box,
           struct pipe_transfer **out)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   struct mygpu_resource *rsc = mygpu_resource(resource);

   if (usage & PIPE_MAP_WRITE)
      usage = prepare_buffer_write(ctx, rsc, usage, box);

   struct mygpu_transfer *transfer =
      create_transfer(ctx, resource, level, usage, box);
   if (!transfer)
      return NULL;

   if (buffer_needs_staging(ctx, rsc, usage))
      return finish_map(ctx, transfer, map_buffer_staging(ctx, transfer), out);

   if (usage & PIPE_MAP_WRITE)
      mygpu_buffer_mark_valid(rsc, box->x, mygpu_buffer_box_end(box));

   uint8_t *map = map_in_place(ctx, rsc, usage);
   return finish_map(ctx, transfer, map ? map + (unsigned)box->x : NULL, out);
}

/* The host waits for its own memory, so writes to that cannot be put off. */
static bool
is_small_write(const struct mygpu_resource *rsc, size_t size)
{
   return size <= MYGPU_MAX_SMALL_WRITE && !is_host_memory(rsc);
}

/* Call before the GPU overwrites a range for a transfer. */
static struct mygpu_use
begin_upload(struct mygpu_resource *rsc, unsigned usage,
             const struct pipe_box *range)
{
   const enum mygpu_access access = mygpu_resource_begin_write(rsc, 0, range);

   return (struct mygpu_use){
      rsc->mem, usage & PIPE_MAP_UNSYNCHRONIZED ? MYGPU_WRITE_UNUSED : access};
}

/* The box is relative to the mapped range. */
static void
write_back_buffer(struct pipe_context *pctx, struct pipe_transfer *base,
                  const struct pipe_box *box)
{
   struct mygpu_transfer *transfer = (struct mygpu_transfer *)base;
   struct mygpu_resource *rsc = mygpu_resource(base->resource);
   struct pipe_box range;

   if (!transfer->staging_memory || !box->width)
      return;

   u_box_1d((unsigned)base->box.x + box->x, box->width, &range);

   struct mygpu_context *ctx = mygpu_context(pctx);
   const struct mygpu_use dst = begin_upload(rsc, base->usage, &range);
   const size_t from = (size_t)base->offset + (unsigned)box->x;
   const size_t size = (unsigned)box->width;

   if (is_small_write(rsc, size) &&
       mygpu_write_small(ctx, dst, (unsigned)range.x,
                         (uint8_t *)transfer->staging_memory->map + from, size))
      return;

   mygpu_submit_copy(ctx, dst, (unsigned)range.x, transfer->staging_memory,
                     from, size);
}

static void
transfer_flush_region(struct pipe_context *pctx, struct pipe_transfer *base,
                      const struct pipe_box *box)
{
   if (base->usage & PIPE_MAP_FLUSH_EXPLICIT)
      write_back_buffer(pctx, base, box);
}

static void
buffer_unmap(struct pipe_context *pctx, struct pipe_transfer *base)
{
   if ((base->usage & PIPE_MAP_WRITE) &&
       !(base->usage & PIPE_MAP_FLUSH_EXPLICIT)) {
      struct pipe_box whole;

      u_box_1d(0, base->box.width, &whole);
      write_back_buffer(pctx, base, &whole);
   }

   destroy_transfer(mygpu_context(pctx), (struct mygpu_transfer *)base);
}

static void
buffer_subdata(struct pipe_context *pctx, struct pipe_resource *resource,
               unsigned usage, unsigned offset, unsigned size, const void *data)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   struct mygpu_resource *rsc = mygpu_resource(resource);
   struct pipe_transfer *transfer;
   struct pipe_box box;

   usage &= PIPE_MAP_UNSYNCHRONIZED | PIPE_MAP_DIRECTLY;
   usage |= PIPE_MAP_WRITE | MAP_OVERWRITE |
            (size == resource->width0 ? PIPE_MAP_DISCARD_WHOLE_RESOURCE
                                      : PIPE_MAP_DISCARD_RANGE);
   u_box_1d(offset, size, &box);

   if (is_small_write(rsc, size)) {
      usage = prepare_buffer_write(ctx, rsc, usage, &box);
      if (!mygpu_write_small(ctx, begin_upload(rsc, usage, &box), offset, data,
                             size))
         mygpu_out_of_memory(ctx, "an upload");
      return;
   }

   void *map = buffer_map(pctx, resource, 0, usage, &box, &transfer);
   if (map) {
      memcpy(map, data, size);
      buffer_unmap(pctx, transfer);
   }
}

/* Multisampled pixels are resolved on the way out, and replicated back. */
static void
copy_staging_texture(struct mygpu_context *ctx,
                     const struct mygpu_transfer *transfer, bool to_staging)
{
   const struct pipe_transfer *base = &transfer->base;
   const enum pipe_format format = base->resource->format;
   struct pipe_blit_info info = {
      .dst = {base->resource, base->level, base->box, format},
      .src = {.resource = transfer->staging_texture, .format = format},
      .mask = util_format_get_mask(format),
   };

   u_box_3d(0, 0, 0, base->box.width, base->box.height, base->box.depth,
            &info.src.box);
   if (to_staging)
      SWAP(info.dst, info.src);

   if (base->resource->nr_samples > 1) {
      mygpu_blit_with_kernel(ctx, &info);
   } else {
      ctx->base.resource_copy_region(
         &ctx->base, info.dst.resource, info.dst.level, info.dst.box.x,
         info.dst.box.y, info.dst.box.z, info.src.resource, info.src.level,
         &info.src.box);
   }
}

static void *
map_texture_staging(struct mygpu_context *ctx, struct mygpu_transfer *transfer)
{
   struct pipe_screen *screen = ctx->base.screen;
   const struct pipe_box *box = &transfer->base.box;
   const struct pipe_resource templ = {
      .target = PIPE_TEXTURE_2D_ARRAY,
      .format = transfer->base.resource->format,
      .usage = PIPE_USAGE_STAGING,
      .width0 = box->width,
      .height0 = box->height,
      .depth0 = 1,
      .array_size = box->depth,
   };

   transfer->staging_texture = screen->resource_create(screen, &templ);
   if (!transfer->staging_texture)
      return NULL;

   struct mygpu_resource *staging = mygpu_resource(transfer->staging_texture);
   transfer->base.stride = staging->levels[0].stride;
   transfer->base.layer_stride = staging->levels[0].layer_stride;

   if (transfer->base.usage & PIPE_MAP_READ)
      copy_staging_texture(ctx, transfer, true);
   else if (transfer->base.usage &
            (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE))
      staging->stale_levels = 0;

   mygpu_resource_initialize(staging, MYGPU_ALL_LEVELS);
   return map_in_place(ctx, staging, PIPE_MAP_READ);
}

static void *
map_texture_in_place(struct mygpu_context *ctx, struct pipe_transfer *transfer)
{
   struct mygpu_resource *rsc = mygpu_resource(transfer->resource);
   const struct mygpu_level *level = &rsc->levels[transfer->level];
   const struct pipe_box *box = &transfer->box;

   if (!(transfer->usage & PIPE_MAP_READ))
      mygpu_resource_begin_write(rsc, transfer->level, box);
   mygpu_resource_initialize(rsc, BITFIELD_BIT(transfer->level));

   uint8_t *map = map_in_place(ctx, rsc, transfer->usage);
   if (!map)
      return NULL;

   transfer->stride = level->stride;
   transfer->layer_stride = level->layer_stride;
   return map + mygpu_box_offset(level, rsc->base.format, 1, box);
}

static void *
texture_map(struct pipe_context *pctx, struct pipe_resource *resource,
            unsigned level, unsigned usage, const struct pipe_box *box,
            struct pipe_transfer **out)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   struct mygpu_transfer *transfer =
      create_transfer(ctx, resource, level, usage, box);
   if (!transfer)
      return NULL;

   void *map = is_host_memory(mygpu_resource(resource))
                  ? map_texture_in_place(ctx, &transfer->base)
                  : map_texture_staging(ctx, transfer);
   return finish_map(ctx, transfer, map, out);
}

static void
texture_unmap(struct pipe_context *pctx, struct pipe_transfer *base)
{
   struct mygpu_context *ctx = mygpu_context(pctx);
   struct mygpu_transfer *transfer = (struct mygpu_transfer *)base;

   if (transfer->staging_texture && (base->usage & PIPE_MAP_WRITE))
      copy_staging_texture(ctx, transfer, false);

   destroy_transfer(ctx, transfer);
}

static void
invalidate_resource(struct pipe_context *pctx, struct pipe_resource *resource)
{
   if (resource->target == PIPE_BUFFER)
      discard_buffer(mygpu_context(pctx), mygpu_resource(resource), false);
}

void
mygpu_init_transfer_functions(struct pipe_context *pctx)
{
   pctx->buffer_map = buffer_map;
   pctx->buffer_unmap = buffer_unmap;
   pctx->buffer_subdata = buffer_subdata;
   pctx->texture_map = texture_map;
   pctx->texture_unmap = texture_unmap;
   pctx->texture_subdata = u_default_texture_subdata;
   pctx->transfer_flush_region = transfer_flush_region;
   pctx->invalidate_resource = invalidate_resource;
}
