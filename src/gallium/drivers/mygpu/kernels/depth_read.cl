/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Reads a depth texture that is tiled: for samplers, and to expand it. */

#include "kernels/depth_keep.h"

static_assert(MYGPU_TILE_PLANES == 0xf, "any four bits count planes in bounds");

struct tiled_texture {
   const global uchar *texels, *states;
   uint stride, columns, tiles;
   uint format;
};

/* Improves the keys of two columns by two rows of the plane's tile. The
 * greatest wins, and the flip reverses their order.
 */
static inline int4
keep_plane(int4 keys, const global int4 *plane, int2 x, int2 y, int flip)
{
   const int4 edges[] = {plane[0], plane[1], plane[2]};
   const float3 depth = as_float4(plane[3]).xyz;
   const float2 px = as_float(edges[0].w) + (convert_float2(x) + 0.5f);
   const float2 py = as_float(edges[1].w) + (convert_float2(y) + 0.5f);
   int4 outside = 0, depths;

   for (uint i = 0; i < ARRAY_SIZE(edges); i++) {
      const uint4 e = as_uint4(edges[i]);

      outside |=
         as_int4((e.x * as_uint2(x) + e.z).xyxy + e.y * as_uint2(y).xxyy);
   }

   if (edges[2].w) {
      const int4 box = (int4)(edges[2].w) >> (int4)(0, 8, 16, 24) & (SIDE - 1);

      outside |=
         ((x - box.x) | (box.z - x)).xyxy | ((y - box.y) | (box.w - y)).xxyy;
   }

   for (uint i = 0; i < 4; i++) {
      depths[i] = as_int(mygpu_saturate(
         depth_in_row(depth_of_row(depth, py[i / 2]), depth.y, px[i % 2])));
   }

   return max(keys, (depths ^ flip) | (outside & (int)SIGN));
}

/* A job is a tile, over the first half of its state. */
#define JOB_SHIFT 16

/* Improves those of the depths whose job is the given one. */
static inline void
keep_planes(struct tiled_texture t, uint job, uint2 x, uint2 y, uint jobs[4],
            uint depths[4])
{
   const uint size = sizeof(struct mygpu_tile_plane);
   const int flip = job & 0x100 ? INT_MAX : 0;
   uint at = mygpu_tile_planes_offset(t.tiles, job >> JOB_SHIFT);
   const uint end = at + (job & MYGPU_TILE_PLANES) * size;
   int4 keys = flip & ~as_int(1.0f);

   do {
      keys = keep_plane(keys, (const global int4 *)(t.states + at),
                        as_int2(x % SIDE), as_int2(y % SIDE), flip);
      at += size;
   } while (at != end);

   for (uint i = 0; i < 4; i++) {
      const uint depth = scale_depth(as_float(keys[i] ^ flip), t.format);

      if (jobs[i] == job) {
         depths[i] = max(depths[i] ^ flip, depth ^ flip) ^ flip;
         jobs[i] = 0;
      }
   }
}

/* The stored depths of two columns by two rows, which may be in any tiles. */
static inline uint4
read_tiled(struct tiled_texture t, uint2 x, uint2 y)
{
   uint jobs[4], depths[4];

   for (uint i = 0; i < 4; i++) {
      const uint tile = y[i / 2] / SIDE * t.columns + x[i % 2] / SIDE;
      const uint2 state =
         *(const global uint2 *)(t.states +
                                 tile * (uint)sizeof(struct mygpu_tile_state));
      const uint texel =
         y[i / 2] * t.stride + x[i % 2] * mygpu_zs_size(t.format);

      jobs[i] = state.x & MYGPU_TILE_PLANES
                   ? tile << JOB_SHIFT | (state.x & 0xffff)
                   : 0;
      depths[i] = state.y;
      if (state.x <= 0xffff)
         depths[i] = load_zs(t.texels + texel, t.format, 1).depth[0];
   }

   for (uint job; (job = max(max(jobs[0], jobs[1]), max(jobs[2], jobs[3])));)
      keep_planes(t, job, x, y, jobs, depths);

   return vload4(0, depths);
}

static inline struct tiled_texture
tiled_texture(const global uchar *texels, const global uchar *states,
              uint2 size, uint stride, uint format)
{
   const uint columns = mygpu_depth_tiles_across(size.x);

   return (struct tiled_texture){
      texels,
      states,
      stride,
      columns,
      columns * mygpu_depth_tiles_across(size.y),
      format,
   };
}

/* For shaders. The coordinates are in range. */
uint4
mygpu_read_tiled_depths(const global uchar *texels, const global uchar *states,
                        uint2 size, uint stride, uint2 x, uint2 y, uint format)
{
   return read_tiled(tiled_texture(texels, states, size, stride, format), x, y);
}

/* A block writes a tile's texels to memory and zeroes its state. A thread has
 * two rows of a stretch. All the texture's stencil values are the same.
 */
KERNEL((SIDE / STRETCH) * (SIDE / 2))
mygpu_expand_depth(global uchar *texels, global uchar *states, uint width,
                   uint height, uint stride, uint stencil, uint format__4)
{
   const uint format = format__4 + 1, thread = get_local_id(0);
   const struct tiled_texture t =
      tiled_texture(texels, states, (uint2)(width, height), stride, format);
   const uint x = get_group_id(0) * SIDE + thread % (SIDE / STRETCH) * STRETCH;
   const uint first = get_group_id(1) * SIDE + thread / (SIDE / STRETCH) * 2;

   if (x < width && first < height) {
      const uint2 y = (uint2)(first, min(first + 1, height - 1));
      const uint4 left = read_tiled(t, (uint2)(x, x + 1), y);
      const uint4 right = read_tiled(t, (uint2)(x + 2, x + 3), y);

      for (uint i = 0; i < 2; i++) {
         struct zs_pixel zs = {.stencil = {stencil, stencil, stencil, stencil}};

         vstore4(i ? (uint4)(left.hi, right.hi) : (uint4)(left.lo, right.lo), 0,
                 zs.depth);
         store_zs(texels + (y[i] * stride + x * mygpu_zs_size(format)), &zs,
                  format, STRETCH);
      }
   }

   mygpu_block_barrier();
   if (thread == 0)
      ((global uint2 *)states)[get_group_id(1) * t.columns + get_group_id(0)] =
         0;
}
