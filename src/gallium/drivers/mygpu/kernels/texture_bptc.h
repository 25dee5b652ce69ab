/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* BPTC: each texel lies between the two ends of the subset that it is in. */

#pragma once

#include "kernels/intrinsics.h"
#include "abi/texture_decode.h"

struct bptc_texel {
   global const struct mygpu_bptc_tables *tables;
   global const uint *block;
   uint number;

   uint subset;
   uint anchors;
};

static inline uint
bptc_bits(const struct bptc_texel *texel, uint first, uint count)
{
   ulong pair = upsample(texel->block[(first / 32 + 1) % 4],
                         texel->block[first / 32 % 4]);

   return (uint)(pair >> first % 32) & ((1u << count) - 1);
}

static inline uint
bptc_take(const struct bptc_texel *texel, uint *position, uint count)
{
   *position += count;
   return bptc_bits(texel, *position - count, count);
}

static inline void
bptc_find_subset(struct bptc_texel *texel, uint subsets, uint partition)
{
   texel->subset = 0;
   texel->anchors = 1;

   if (subsets > 1) {
      uint map = texel->tables->subset_of[subsets - 2][partition];
      texel->subset = map >> (2 * texel->number) & 3;
      texel->anchors = texel->tables->anchors[subsets - 2][partition];
   }
}

/* Reads the texel's index from a list, and gives its weight in 64ths. */
static inline int
bptc_weight(const struct bptc_texel *texel, uint list, uint bits)
{
   uint earlier = mygpu_bit_count(texel->anchors & ((1u << texel->number) - 1));
   uint index = bptc_bits(texel, list + texel->number * bits - earlier,
                          bits - (texel->anchors >> texel->number & 1));
   uint step = bits == 2 ? 5461 : bits == 3 ? 2341 : 1092;

   return (index * step + 128) >> 8;
}

static inline int
bptc_mix(int from, int to, int weight)
{
   return (from * (64 - weight) + to * weight + 32) >> 6;
}

/* Components are listed for all ends of all subsets, then the low bits are. */
static inline int
bptc_unorm_end(const struct bptc_texel *texel,
               global const struct mygpu_bptc_unorm_mode *mode, uint start,
               uint component, uint side)
{
   uint ends = 2 * mode->subsets, end = 2 * texel->subset + side;
   uint bits = component < 3 ? mode->color_bits : mode->alpha_bits;
   if (bits == 0)
      return 255;

   uint value = bptc_bits(
      texel, start + component * ends * mode->color_bits + end * bits, bits);

   if (mode->p_bits) {
      uint list = start + ends * (3 * mode->color_bits + mode->alpha_bits);
      value = value << 1 | bptc_bits(texel, list + end * mode->p_bits / 2, 1);
      bits++;
   }

   return value << (8 - bits) | value >> (2 * bits - 8);
}

/* Returns RGBA8. */
static inline uint
bptc_decode_unorm(struct bptc_texel *texel)
{
   uint position = mygpu_find_lsb(texel->block[0] | 0x100) + 1;
   if (position > MYGPU_BPTC_UNORM_MODES)
      return 0;

   global const struct mygpu_bptc_unorm_mode *mode =
      &texel->tables->unorm_modes[position - 1];
   uint partition = bptc_take(texel, &position, mode->partition_bits);
   uint rotation = bptc_take(texel, &position, mode->rotation_bits);
   bool swapped = bptc_take(texel, &position, mode->selector_bits);
   bptc_find_subset(texel, mode->subsets, partition);

   uint list = position + mode->subsets * (6 * mode->color_bits +
                                           2 * mode->alpha_bits + mode->p_bits);
   int first = bptc_weight(texel, list, mode->index_bits), second = first;
   if (mode->second_index_bits) {
      second = bptc_weight(texel, list + 16 * mode->index_bits - 1,
                           mode->second_index_bits);
   }

   uint rgba = 0;
   for (uint c = 0; c < 4; c++) {
      uint value = bptc_mix(bptc_unorm_end(texel, mode, position, c, 0),
                            bptc_unorm_end(texel, mode, position, c, 1),
                            (c == 3) != swapped ? second : first);

      /* Rotation trades alpha's place for a colour's. */
      uint traded = (rotation + 3) % 4;
      rgba |= value << 8 * (c == 3 ? traded : c == traded ? 3 : c);
   }

   return rgba;
}

static inline int
bptc_sign_extend(uint value, uint bits)
{
   return (int)(value << (32 - bits)) >> (32 - bits);
}

static inline uint
bptc_gather(const struct bptc_texel *texel, global const uchar *positions)
{
   uint value = 0;

   for (uint bit = 0; bit < 16 && positions[bit]; bit++)
      value |= bptc_bits(texel, positions[bit], 1) << bit;

   return value;
}

/* Spreads a magnitude over 16 bits, or 15 beside a sign. */
static inline int
bptc_unquantize(int size, uint bits, bool is_signed)
{
   if (bits == 16 || size == 0)
      return size;

   if (size >= (1 << (bits - is_signed)) - 1)
      return 0xffff >> is_signed;

   return (size << 15 | 0x4000) >> (bits - 1);
}

static inline int
bptc_float_end(const struct bptc_texel *texel,
               global const struct mygpu_bptc_float_mode *mode, uint component,
               uint side, bool is_signed)
{
   uint end = 2 * texel->subset + side, bits = mode->end_bits;
   int value = bptc_gather(texel, mode->positions[end][component]);

   if (mode->has_deltas && end > 0) {
      value = bptc_sign_extend(value, mode->delta_bits[component]) +
              bptc_gather(texel, mode->positions[0][component]);
   }

   value =
      is_signed ? bptc_sign_extend(value, bits) : value & ((1 << bits) - 1);

   int size = bptc_unquantize(max(value, -value), bits, is_signed);
   return value < 0 ? -size : size;
}

#define BPTC_HALF_ONE 0x3c00ul

/* Returns RGBA16F. */
static inline ulong
bptc_decode_float(struct bptc_texel *texel, bool is_signed)
{
   uint head = texel->block[0];
   global const struct mygpu_bptc_float_mode *mode =
      &texel->tables
          ->float_modes[(head & 1) + (head & 2 ? 2 + (head >> 1 & 14) : 0)];
   ulong rgba = BPTC_HALF_ONE << 48;

   if (mode->subsets == 0)
      return rgba;

   /* The indices fill the end of the block, after any partition number. */
   uint index_bits = mode->subsets == 2 ? 3 : 4;
   uint list = 128 - 16 * index_bits + mode->subsets;
   bptc_find_subset(texel, mode->subsets, bptc_bits(texel, list - 5, 5));
   int weight = bptc_weight(texel, list, index_bits);

   for (uint c = 0; c < 3; c++) {
      int value =
         bptc_mix(bptc_float_end(texel, mode, c, 0, is_signed),
                  bptc_float_end(texel, mode, c, 1, is_signed), weight);
      uint size = max(value, -value) * 31 >> (is_signed ? 5 : 6);

      rgba |= (ulong)(value < 0 ? size | 0x8000 : size) << (16 * c);
   }

   return rgba;
}
