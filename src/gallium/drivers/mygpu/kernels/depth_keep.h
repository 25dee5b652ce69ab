/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeping the least or the greatest depth. Order cannot matter, and rounding to
 * the format keeps it, so depths stay floats for as long as that is handy.
 */

#pragma once

#include "kernels/depth_stencil.h"

#define SIDE    (1 << MYGPU_DEPTH_TILE_SHIFT)
#define STRETCH MYGPU_DEPTH_STRETCH

#define SIGN 0x80000000u

/* Keys are the bits of depths from 0 to 1. One with its sign set never wins. */
static inline uint
keep(uint a, uint b, bool greatest)
{
   return greatest ? (uint)max((int)a, (int)b) : min(a, b);
}

static inline uint
losing_key(bool greatest)
{
   return as_uint(greatest ? 0.0f : 1.0f);
}

static inline struct zs_pixel
repeat_sample(const uint *words, uint format)
{
   const uint scale = mygpu_depth_scale(format);
   const uint depth = scale ? words[0] & scale : words[0];
   const uint stencil = format == MYGPU_ZS_Z24_S8 ? words[0] >> 24 : words[1];

   return (struct zs_pixel){{depth, depth, depth, depth},
                            {stencil, stencil, stencil, stencil}};
}

/* A stretch of the attachment's samples, as its clear leaves them. */
static inline struct zs_pixel
load_cleared(const struct mygpu_attachment *a, const global uchar *at,
             uint format)
{
   const struct zs_pixel keep = repeat_sample(a->clear.keep, format);
   struct zs_pixel zs = repeat_sample(a->clear.value, format);

   if (a->cleared == MYGPU_PARTLY_CLEARED) {
      const struct zs_pixel old = load_zs(at, format, STRETCH);

      for (uint i = 0; i < STRETCH; i++) {
         zs.depth[i] |= old.depth[i] & keep.depth[0];
         zs.stencil[i] |= old.stencil[i] & keep.stencil[0];
      }
   }

   return zs;
}

static inline const global struct mygpu_attachment *
depth_attachment(constant struct mygpu_pass *pass, uint layer)
{
   return &pass->attachments[layer * pass->attachments_per_layer];
}

static inline global uchar *
texel_address(const struct mygpu_attachment *a, int2 pixel, uint layer,
              uint format)
{
   return a->address + (layer * a->layer_stride + pixel.y * a->stride +
                        pixel.x * mygpu_zs_size(format));
}

/* There are no atomics on halves. A swap fails only if another has succeeded,
 * and each of those improves a texel.
 */
static inline void
keep_half(global uchar *texel, uint depth, bool greatest)
{
   global uint *word = (global uint *)((size_t)texel & ~3ul);
   const uint shift = 8 * ((size_t)texel & 2);

   for (uint seen = *(volatile global uint *)word, old = ~seen; seen != old;) {
      const uint best = keep(seen >> shift & 0xffff, depth, greatest);
      const uint new = (seen & ~(0xffffu << shift)) | best << shift;

      old = seen;
      if (new != old)
         seen = atomic_cmpxchg(word, old, new);
   }
}

/* For a texel that other blocks clear or draw to, so no access is cached. */
static inline void
keep_in_memory(global uchar *texel, float z, uint stencil, uint format,
               bool greatest)
{
   global uint *word = (global uint *)texel;
   uint value = scale_depth(z, format);

   if (format == MYGPU_ZS_Z24_S8) {
      value |= stencil & MYGPU_UNKNOWN_STENCIL
                  ? *(volatile global uint *)word & 0xff000000
                  : stencil;
   }

   if (format == MYGPU_ZS_Z16)
      keep_half(texel, value, greatest);
   else if (greatest)
      atomic_max((global int *)word, (int)value);
   else
      atomic_min(word, value);
}
