/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* ETC2 and EAC. A block is a big-endian 64-bit word, split here in two. */

#pragma once

#include "kernels/intrinsics.h"

struct etc_block {
   uint high, low;
};

static inline uint
swap_bytes(uint word)
{
   return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

static inline struct etc_block
etc_load(global const uint *words)
{
   return (struct etc_block){swap_bytes(words[0]), swap_bytes(words[1])};
}

static inline int
etc_field(uint word, uint first, uint count)
{
   return word >> first & BITFIELD_MASK(count);
}

static inline int3
etc_fields(uint word, uint3 first, uint count)
{
   return as_int3((uint3)word >> first & BITFIELD_MASK(count));
}

static inline int3
etc_widen(int3 color, int3 bits)
{
   return color << (8 - bits) | color >> (2 * bits - 8);
}

static inline uint
etc_pack_opaque(int3 color)
{
   color = min(max(color, 0), 255);
   return color.x | color.y << 8 | color.z << 16 | 0xff000000;
}

static inline int
etc_distance(uint index)
{
   return 0x40292017100b0603ul >> (8 * index) & 0xff;
}

static inline int3
etc_t_mode(uint high, uint index)
{
   int3 first = etc_fields(high, (uint3)(24, 20, 16), 4);
   int3 second = etc_fields(high, (uint3)(12, 8, 4), 4);
   int distance = etc_distance(etc_field(high, 2, 2) << 1 | (high & 1));

   first.x = etc_field(high, 27, 2) << 2 | (first.x & 3);
   return index == 0 ? first * 17 : second * 17 + (2 - (int)index) * distance;
}

static inline int3
etc_h_mode(uint high, uint index)
{
   int3 first = (int3)(etc_field(high, 27, 4),
                       etc_field(high, 24, 3) << 1 | etc_field(high, 20, 1),
                       etc_field(high, 19, 1) << 3 | etc_field(high, 15, 3));
   int3 second = etc_fields(high, (uint3)(11, 7, 3), 4);
   bool ordered =
      (first.x << 8 | first.y << 4 | first.z) >= etc_field(high, 3, 12);
   int distance = etc_distance((high & 4) | (high & 1) << 1 | ordered);

   return (index < 2 ? first : second) * 17 +
          (index & 1 ? -distance : distance);
}

static inline int3
etc_planar_mode(struct etc_block block, int x, int y)
{
   uint high = block.high, low = block.low;
   int3 bits = (int3)(6, 7, 6);
   int3 origin = (int3)(etc_field(high, 25, 6),
                        etc_field(high, 24, 1) << 6 | etc_field(high, 17, 6),
                        etc_field(high, 16, 1) << 5 |
                           etc_field(high, 11, 2) << 3 | etc_field(high, 7, 3));
   int3 right = (int3)(etc_field(high, 2, 5) << 1 | (high & 1),
                       etc_field(low, 25, 7), etc_field(low, 19, 6));
   int3 below =
      (int3)(etc_field(low, 13, 6), etc_field(low, 6, 7), etc_field(low, 0, 6));

   return (x * etc_widen(right, bits) + y * etc_widen(below, bits) +
           (4 - x - y) * etc_widen(origin, bits) + 2) >>
          2;
}

static inline int
etc_modifier(uint table, uint index, bool opaque)
{
   ulong sizes = index & 1 ? 0xb76a503c2a1d1108ul
                 : opaque  ? 0x2f2118120d090502ul
                           : 0;
   int size = sizes >> (8 * table) & 0xff;

   return index & 2 ? -size : size;
}

/* Returns RGBA8. A differential colour out of range selects another mode. */
static inline uint
etc_decode_color(struct etc_block block, uint x, uint y, bool punch_through)
{
   uint high = block.high, texel = 4 * x + y;
   uint index =
      etc_field(block.low, 16 + texel, 1) << 1 | etc_field(block.low, texel, 1);
   bool opaque = !punch_through || (high & 2);
   bool second = (high & 1 ? y : x) >= 2;
   int modifier =
      etc_modifier(etc_field(high, second ? 2 : 5, 3), index, opaque);

   int3 base = etc_fields(high, (uint3)(27, 19, 11), 5);
   int3 other = base + (etc_fields(high, (uint3)(24, 16, 8), 3) ^ 4) - 4;
   int3 color;

   if (!punch_through && !(high & 2)) {
      uint3 first = (uint3)(24, 16, 8) + (second ? 0u : 4u);
      color = etc_fields(high, first, 4) * 17 + modifier;
   } else if (other.x & 32) {
      color = etc_t_mode(high, index);
   } else if (other.y & 32) {
      color = etc_h_mode(high, index);
   } else if (other.z & 32) {
      color = etc_planar_mode(block, x, y);
      opaque = true;
   } else {
      color = etc_widen(second ? other : base, 5) + modifier;
   }

   return !opaque && index == 2 ? 0 : etc_pack_opaque(color);
}

/* Each table's four negative steps, one a nibble. The others are ~step. */
static constant ushort eac_steps[16] = {
   0xf963, 0xda73, 0xd852, 0xd642, 0xc863, 0xb973, 0xb874, 0xb853,
   0xa862, 0xa852, 0xa842, 0xa752, 0xa743, 0xa321, 0x9864, 0x9753,
};

static inline int
eac_step(struct etc_block block, uint x, uint y)
{
   uint index = upsample(block.high, block.low) >> (45 - 3 * (4 * x + y)) & 7;
   int step =
      -etc_field(eac_steps[etc_field(block.high, 16, 4)], index % 4 * 4, 4);

   return index < 4 ? step : ~step;
}

static inline uint
eac_decode_alpha(struct etc_block block, uint x, uint y)
{
   int value = etc_field(block.high, 24, 8) +
               eac_step(block, x, y) * etc_field(block.high, 20, 4);

   return min(max(value, 0), 255);
}

/* Returns 11 bits widened to 16. */
static inline uint
eac_decode_channel(struct etc_block block, uint x, uint y, bool is_signed)
{
   int offset =
      eac_step(block, x, y) * max(etc_field(block.high, 20, 4) * 8, 1);

   if (!is_signed) {
      int value = etc_field(block.high, 24, 8) * 8 + 4 + offset;
      value = min(max(value, 0), 2047);
      return value << 5 | value >> 6;
   }

   int value = max((int)block.high >> 24, -127) * 8 + offset;
   int size = min(max(value, -value), 1023);

   size = size << 5 | size >> 5;
   return (value < 0 ? -size : size) & 0xffff;
}
