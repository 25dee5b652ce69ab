/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Laying out, allocating and destroying resources. */

#include "util/format/u_format.h"
#include "frontend/sw_winsys.h"
#include "util/u_memory.h"

#include "abi/texture_decode.h"
#include "texture/mygpu_format.h"
#include "mygpu_resource_private.h"

/* Shaders address a resource with 32-bit offsets. */
#define MAX_RESOURCE_SIZE (UINT32_MAX - MYGPU_ROW_ALIGNMENT)

/* Every SM may read all of it across the bus. */
#define MAX_HOST_UNIFORM_BUFFER 4096

/* Places the levels from an offset on, and returns where they end. */
static uint64_t
place_levels(const struct pipe_resource *templ, enum pipe_format format,
             uint64_t offset, struct mygpu_level *levels)
{
   const unsigned samples = MAX2(templ->nr_samples, 1);

   for (unsigned l = 0; l <= templ->last_level; l++) {
      const uint64_t row =
         util_format_get_stride(format, u_minify(templ->width0, l));
      const uint64_t stride = align64(row * samples, MYGPU_ROW_ALIGNMENT);
      const uint64_t layer_stride =
         stride * util_format_get_nblocksy(format, u_minify(templ->height0, l));

      levels[l] = (struct mygpu_level){offset, stride, layer_stride};
      offset += layer_stride * MAX2(util_num_layers(templ, l), 1);
   }

   return offset;
}

/* Returns false if the resource is empty or too large. */
static bool
lay_out(struct mygpu_resource *rsc)
{
   struct pipe_resource *base = &rsc->base;

   if (base->target == PIPE_BUFFER)
      base->format = PIPE_FORMAT_R8_UNORM;
   else if (MAX2(base->width0, base->height0) > MYGPU_MAX_SIZE)
      return false;

   if (base->last_level >= MYGPU_MAX_TEXTURE_LEVELS)
      return false;

   const struct mygpu_decoding *decoding = mygpu_format_decoding(base->format);
   uint64_t size = place_levels(base, base->format, 0, rsc->levels);

   if (decoding && base->usage != PIPE_USAGE_STAGING) {
      rsc->decoded_copies = decoding->codec >= MYGPU_CODEC_EAC_R ? 2 : 1;
      for (unsigned i = 0; i < rsc->decoded_copies; i++)
         size = place_levels(base, decoding->decoded, size, rsc->decoded[i]);
   }

   rsc->size = size;
   return size > 0 && size <= MAX_RESOURCE_SIZE;
}

uint64_t
mygpu_box_offset(const struct mygpu_level *level, enum pipe_format format,
                 unsigned samples, const struct pipe_box *box)
{
   return level->offset + (uint64_t)box->z * level->layer_stride +
          (uint64_t)util_format_get_nblocksy(format, box->y) * level->stride +
          (uint64_t)util_format_get_stride(format, box->x) * MAX2(samples, 1);
}

static enum mygpu_heap
choose_heap(const struct pipe_resource *templ)
{
   const unsigned mapped =
      PIPE_RESOURCE_FLAG_MAP_PERSISTENT | PIPE_RESOURCE_FLAG_MAP_COHERENT;

   if (templ->usage == PIPE_USAGE_STAGING && templ->nr_samples <= 1)
      return MYGPU_HEAP_HOST;

   if (templ->target == PIPE_BUFFER &&
       (templ->usage == PIPE_USAGE_STREAM || (templ->flags & mapped)))
      return MYGPU_HEAP_HOST;

   /* These change between draws, and the host can rename its own memory alone.
    */
   if (templ->bind == PIPE_BIND_CONSTANT_BUFFER &&
       templ->usage == PIPE_USAGE_DYNAMIC &&
       templ->width0 <= MAX_HOST_UNIFORM_BUFFER)
      return MYGPU_HEAP_HOST;

   return MYGPU_HEAP_DEVICE;
}

static bool
zero_memory(struct mygpu_screen *screen, struct mygpu_mem *mem, uint32_t offset,
            uint32_t size)
{
   if (mem->heap == MYGPU_HEAP_DEVICE)
      return mygpu_zero_device_memory(screen, mem, offset, size);

   memset((uint8_t *)mem->map + offset, 0, size);
   return true;
}

struct mygpu_mem *
mygpu_resource_allocate(const struct mygpu_resource *rsc, bool zeroed)
{
   struct mygpu_screen *screen = mygpu_screen(rsc->base.screen);
   struct mygpu_mem *mem =
      mygpu_mem_create(screen->dev, choose_heap(&rsc->base), rsc->size);

   if (mem && zeroed && !zero_memory(screen, mem, 0, rsc->size))
      mygpu_mem_reference(&mem, NULL);

   return mem;
}

/* Returns those of the levels that were stale. Contexts can race to do this. */
static uint32_t
take_stale_levels(struct mygpu_resource *rsc, uint32_t levels)
{
   uint32_t stale;

   do {
      stale = p_atomic_read(&rsc->stale_levels);
   } while ((stale & levels) && p_atomic_cmpxchg(&rsc->stale_levels, stale,
                                                 stale & ~levels) != stale);

   return stale & levels;
}

void
mygpu_resource_initialize(struct mygpu_resource *rsc, uint32_t levels)
{
   unsigned stale = take_stale_levels(rsc, levels);

   while (stale) {
      int first, count;
      u_bit_scan_consecutive_range(&stale, &first, &count);

      const uint32_t start = rsc->levels[first].offset;
      const uint32_t end = first + count > rsc->base.last_level
                              ? rsc->size
                              : rsc->levels[first + count].offset;
      zero_memory(mygpu_screen(rsc->base.screen), rsc->mem, start, end - start);
   }
}

static bool
covers_level(const struct pipe_resource *texture, unsigned level,
             const struct pipe_box *box)
{
   return box->x == 0 && box->y == 0 && box->z == 0 &&
          box->width >= u_minify(texture->width0, level) &&
          box->height >= u_minify(texture->height0, level) &&
          box->depth >= util_num_layers(texture, level);
}

enum mygpu_access
mygpu_resource_begin_write(struct mygpu_resource *rsc, unsigned level,
                           const struct pipe_box *box)
{
   if (rsc->base.target == PIPE_BUFFER) {
      const unsigned end = mygpu_buffer_box_end(box);
      const bool in_use = util_ranges_intersect(&rsc->valid, box->x, end);

      mygpu_buffer_mark_valid(rsc, box->x, end);
      return in_use ? MYGPU_WRITE : MYGPU_WRITE_UNUSED;
   }

   if (covers_level(&rsc->base, level, box))
      take_stale_levels(rsc, BITFIELD_BIT(level));
   else
      mygpu_resource_initialize(rsc, BITFIELD_BIT(level));

   return MYGPU_WRITE;
}

static bool
can_create_resource(struct pipe_screen *pscreen,
                    const struct pipe_resource *templ)
{
   struct mygpu_resource rsc = {.base = *templ};

   return lay_out(&rsc) &&
          rsc.size <=
             mygpu_device_info(mygpu_screen(pscreen)->dev)->memory_size;
}

static struct pipe_resource *
resource_create(struct pipe_screen *pscreen, const struct pipe_resource *templ)
{
   struct mygpu_resource *rsc = CALLOC_STRUCT_CL(mygpu_resource);
   if (!rsc)
      return NULL;

   rsc->base = *templ;
   rsc->base.screen = pscreen;

   if (lay_out(rsc)) {
      if (templ->target != PIPE_BUFFER && !rsc->decoded_copies)
         rsc->stale_levels = BITFIELD_MASK(templ->last_level + 1);
      rsc->mem = mygpu_resource_allocate(rsc, !rsc->stale_levels);
   }

   if (!rsc->mem) {
      FREE_CL(rsc);
      return NULL;
   }

   pipe_reference_init(&rsc->base.reference, 1);
   util_range_init(&rsc->valid);
   return &rsc->base;
}

static void
resource_destroy(struct pipe_screen *pscreen, struct pipe_resource *resource)
{
   struct sw_winsys *ws = mygpu_screen(pscreen)->sw_winsys;
   struct mygpu_resource *rsc = mygpu_resource(resource);

   if (rsc->display_target)
      ws->displaytarget_destroy(ws, rsc->display_target);

   util_range_destroy(&rsc->valid);
   mygpu_mem_reference(&rsc->mem, NULL);
   FREE_CL(rsc);
}

void
mygpu_init_screen_resource_functions(struct pipe_screen *pscreen)
{
   pscreen->can_create_resource = can_create_resource;
   pscreen->resource_create = resource_create;
   pscreen->resource_destroy = resource_destroy;
   mygpu_init_display_functions(pscreen);
}

void
mygpu_init_resource_functions(struct pipe_context *pctx)
{
   mygpu_init_blit_functions(pctx);
   mygpu_init_copy_functions(pctx);
   mygpu_init_transfer_functions(pctx);
}
