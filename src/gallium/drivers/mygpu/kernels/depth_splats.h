/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Draws splats with atomics. A warp spreads its triangles' rows over its lanes,
 * finds each row's exact span, and then spreads those spans' pixels. A sliver
 * thus costs what it covers, and not what its box does.
 */

#pragma once

#include "kernels/block.h"
#include "kernels/depth_keep.h"
#include "kernels/splat.h"
#include "kernels/spread.h"

/* If no span is longer, each lane just draws its own. */
#define SHORT_SPAN 3

/* A warp takes at least this many splats at a time. */
#define MIN_SPLATS 16

/* Pixels count from the middle of its box. */
struct splat_setup {
   /* For each edge: its step for a row, its value at the middle, and minus the
    * reciprocal of its step for a column. The last words are the column before
    * the box, its last column, and the middle's y from the depth's origin.
    */
   float4 edges[3];
   /* The plane, then the middle's x from its origin. */
   float4 depth;
   global uchar *middle;
   /* Added to an item of the spread, gives its row. */
   int to_row;
} MYGPU_ALIGNED;

/* Pixels of a row, from the first. */
struct span {
   global uchar *texel;
   /* The row's depth at the origin's x, and its gradient. */
   float2 depth;
   float x;
   /* A long span is drawn as two halves at once. The second starts here. */
   float second_x;
   global uchar *second_texel;
} MYGPU_ALIGNED;

struct splat_shared {
   struct splat_setup setups[MYGPU_WARP_SIZE];
   struct span spans[MYGPU_WARP_SIZE];
};

/*
 * A pixel is inside where x * i + v >= 0, and so where x * i + v + 1/2 > 0.
 * That crosses zero at least 1 / (2 |x|) from any whole i. Within a splat's
 * extent the reciprocal and the product err by less, and the rest is exact in
 * floats.
 */
static inline float3
splat_edge(int2 from, int2 to, int2 middle, uint flags)
{
   const float3 e = convert_float3(make_small_edge(from, to, middle, flags, 1));

   /* A level edge crosses far to one side or the other. */
   return (float3)(e.y, e.z + 0.5f, -1.0f / (e.x == 0 ? 0x1p-20f : e.x));
}

/* Returns the first row and the number of rows. */
static inline int2
set_up_splat(constant struct mygpu_pass *pass, uint index, uint format,
             struct splat_setup *s)
{
   const global int4 *words = (const global int4 *)&pass->depth.splats[index];
   const int4 corners = words[0], rest = words[1];
   const int4 sides = corners.zzww << (int4)(16, 0, 16, 0) >> 16;
   const int2 a = corners.xy, b = a + sides.lo, c = a + sides.hi;
   const uint layer = rest.w & 0xffff, flags = rest.w >> 16 & 0xff;
   const uint shift = rest.w >> 24 & 3, piece = (uint)rest.w >> 26;

   const int4 box = splat_box(a, b, c);
   const int2 middle = (box.xy + box.zw) >> 1;
   const float2 centre =
      convert_float2(middle * PIXEL + PIXEL / 2 - a) * (1.0f / PIXEL);
   const struct mygpu_attachment attachment = *depth_attachment(pass, layer);

   *s = (struct splat_setup){
      .edges = {(float4)(splat_edge(a, b, middle, flags), box.x - 1 - middle.x),
                (float4)(splat_edge(b, c, middle, flags), box.z - middle.x),
                (float4)(splat_edge(c, a, middle, flags), centre.y)},
      .depth = (float4)(as_float3(rest.xyz), centre.x),
      .middle = texel_address(&attachment, middle, layer, format),
   };

   const int rows = box.w - box.y + 1, first = rows * piece >> shift;

   return (int2)(box.y - middle.y + first,
                 (rows * (piece + 1) >> shift) - first);
}

/* Returns the span's length. */
static inline uint
find_span(const struct splat_setup *s, int row, int stride, uint format,
          struct span *span)
{
   float before = s->edges[0].w, last = s->edges[1].w;

   for (uint i = 0; i < 3; i++) {
      const float4 e = s->edges[i];
      const float crossing = fma(e.x, (float)row, e.y) * e.z;

      before = e.z < 0 ? fmax(before, crossing) : before;
      last = e.z < 0 ? last : fmin(last, crossing);
   }

   const int first = convert_int(floor(fmin(before, last))) + 1;

   *span = (struct span){
      .texel = s->middle + (row * stride + first * (int)mygpu_zs_size(format)),
      .depth =
         (float2)(depth_of_row(s->depth.xyz, s->edges[2].w + row), s->depth.y),
      .x = s->depth.w + first,
   };
   return convert_int(floor(last)) + 1 - first;
}

/* How texels are kept. All but the stencil are constants. */
struct keeping {
   uint format, stencil;
   bool greatest;
};

static inline void
draw_texel(const struct span *span, global uchar *texel, float x,
           struct keeping k)
{
   const float z = depth_in_row(span->depth.x, span->depth.y, x);

   keep_in_memory(texel, mygpu_saturate(z), k.stencil, k.format, k.greatest);
}

/* Drawing a texel twice is harmless. The halves of an odd span overlap, and
 * spare lanes repeat the last.
 */
static inline void
draw_long_spans(struct span span, uint length, local struct span *spans,
                struct keeping k)
{
   const uint size = mygpu_zs_size(k.format);
   struct spread pairs = begin_spread(DIV_ROUND_UP(length, 2));
   const uint place = mygpu_rank(mygpu_ballot(length));

   /* A warp's spans have so few pixels that this is exact. */
   span.x -= pairs.start;
   span.texel += -(int)(pairs.start * size);
   span.second_x = span.x + length / 2;
   span.second_texel = span.texel + length / 2 * size;

   mygpu_warp_barrier();
   if (length)
      spans[place] = span;
   mygpu_warp_barrier();

   uint first = 0;
   do {
      const struct span theirs =
         spans[step_spread(&pairs, jobs_starting(&pairs, first))];
      const uint item = min(first + mygpu_lane(), pairs.total - 1);
      const ulong offset = (ulong)item * size;

      draw_texel(&theirs, theirs.texel + offset, theirs.x + item, k);
      draw_texel(&theirs, theirs.second_texel + offset, theirs.second_x + item,
                 k);
      first += MYGPU_WARP_SIZE;
   } while (first < pairs.total);
}

static inline void
draw_spans(struct span span, uint length, local struct span *spans,
           struct keeping k)
{
   if (mygpu_any(length > SHORT_SPAN)) {
      draw_long_spans(span, length, spans, k);
   } else {
      for (uint i = 0; i < SHORT_SPAN; i++) {
         if (i < length)
            draw_texel(&span, span.texel + i * mygpu_zs_size(k.format),
                       span.x + i, k);
      }
   }
}

/* Draws a splat for each live lane. Those are the first lanes. */
static inline void
draw_some_splats(constant struct mygpu_pass *pass, uint index, bool live,
                 local struct splat_shared *shared, uint format, bool greatest)
{
   const int stride = pass->attachments->stride;
   const uint stencil = pass->depth.stencil;
   struct splat_setup mine;
   const int2 my_rows = set_up_splat(pass, index, format, &mine);
   struct spread rows = begin_spread(live ? my_rows.y : 0);

   mine.to_row = my_rows.x - rows.start;
   mygpu_warp_barrier();
   shared->setups[mygpu_lane()] = mine;
   mygpu_warp_barrier();

   for (uint first = 0; first < rows.total; first += MYGPU_WARP_SIZE) {
      const struct splat_setup theirs =
         shared->setups[step_spread(&rows, jobs_starting(&rows, first))];
      const uint item = first + mygpu_lane();
      struct span span;
      const uint found =
         find_span(&theirs, item + theirs.to_row, stride, format, &span);
      const uint length = item < rows.total ? found : 0;

      /* Two copies keep the question out of the loops. */
      if (format != MYGPU_ZS_Z24_S8 || stencil != MYGPU_UNKNOWN_STENCIL) {
         draw_spans(span, length, shared->spans,
                    (struct keeping){format, stencil & 0xff000000, greatest});
      } else {
         draw_spans(span, length, shared->spans,
                    (struct keeping){format, MYGPU_UNKNOWN_STENCIL, greatest});
      }
   }
}

/* Draws one warp's splats. Neighbours in the list tend to be alike in size, so
 * a warp's splats come from all over it.
 */
static inline void
draw_splats(constant struct mygpu_pass *pass, uint count, uint warp, uint warps,
            local struct splat_shared *shared, uint format, bool greatest)
{
   const uint steps = DIV_ROUND_UP(count, warps * MYGPU_WARP_SIZE);
   const uint sets = min(steps * warps, DIV_ROUND_UP(count, MIN_SPLATS));

   for (uint set = warp; set < sets; set += warps) {
      const uint index = set + mygpu_lane() * sets;

      draw_some_splats(pass, index < count ? index : set, index < count, shared,
                       format, greatest);
   }
}
