/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_layout.h"

#include "util/format/u_format.h"
#include "util/u_inlines.h"

#include "abi/texture_decode.h"
#include "mygpu_format.h"

/* Shaders address a resource with 32-bit offsets. */
#define MAX_RESOURCE_SIZE (UINT32_MAX - MYGPU_ROW_ALIGNMENT)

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

/* What a shadow map is. A tiny one has nothing to gain. */
static bool
can_be_tiled(const struct pipe_resource *templ,
             const struct mygpu_layout *layout)
{
   const enum mygpu_zs_format format = mygpu_zs_format(templ->format);

   return format != MYGPU_ZS_NONE && (templ->bind & PIPE_BIND_SAMPLER_VIEW) &&
          (templ->target == PIPE_TEXTURE_2D ||
           templ->target == PIPE_TEXTURE_RECT) &&
          templ->last_level == 0 && templ->nr_samples <= 1 &&
          templ->usage != PIPE_USAGE_STAGING &&
          MIN2(templ->width0, templ->height0) > 1 << MYGPU_DEPTH_TILE_SHIFT &&
          layout->levels[0].stride %
                (MYGPU_DEPTH_STRETCH * mygpu_zs_size(format)) ==
             0;
}

bool
mygpu_layout_init(struct mygpu_layout *layout,
                  const struct pipe_resource *templ)
{
   const bool is_buffer = templ->target == PIPE_BUFFER;
   const enum pipe_format format =
      is_buffer ? PIPE_FORMAT_R8_UNORM : templ->format;

   if (templ->last_level >= MYGPU_MAX_TEXTURE_LEVELS ||
       (!is_buffer && MAX2(templ->width0, templ->height0) > MYGPU_MAX_SIZE))
      return false;

   const struct mygpu_decoding *decoding = mygpu_format_decoding(format);
   uint64_t size = place_levels(templ, format, 0, layout->levels);

   layout->decoded_copies = 0;
   if (decoding && templ->usage != PIPE_USAGE_STAGING) {
      layout->decoded_copies = decoding->codec >= MYGPU_CODEC_EAC_R ? 2 : 1;
      for (unsigned i = 0; i < layout->decoded_copies; i++)
         size =
            place_levels(templ, decoding->decoded, size, layout->decoded[i]);
   }

   layout->tile_states = 0;
   if (can_be_tiled(templ, layout)) {
      const uint32_t tiles = mygpu_depth_tiles_across(templ->width0) *
                             mygpu_depth_tiles_across(templ->height0);

      size = layout->tile_states =
         align64(size, sizeof(struct mygpu_tile_plane));
      size += mygpu_tile_planes_offset(tiles, tiles);
   }

   layout->size = size;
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
