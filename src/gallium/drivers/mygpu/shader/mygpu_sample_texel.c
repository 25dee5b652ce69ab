/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_sample_texel.h"

#include "util/format/u_format.h"

#include "layout/mygpu_format.h"
#include "mygpu_format_compressed.h"
#include "mygpu_format_convert.h"
#include "mygpu_format_general.h"
#include "mygpu_library.h"

/* Of the side of a compressed block. */
#define BLOCK_SHIFT 2

nir_def *
mygpu_sampler_size(const struct mygpu_sampler *s, unsigned axis, nir_def *level)
{
   return level ? nir_umax_imm(s->b, nir_ushr(s->b, s->size[axis], level), 1)
                : s->size[axis];
}

static struct mygpu_sample_level
load_level(const struct mygpu_sampler *s, nir_def *index, unsigned further)
{
   nir_builder *b = s->b;
   const unsigned first = offsetof(struct mygpu_texture_desc, levels[further]);
   const int size = sizeof(struct mygpu_texture_level);
   nir_def *entry;

   if (index) {
      nir_def *place =
         nir_iadd(b, s->desc, nir_umul_2x32_64(b, index, nir_imm_int(b, size)));

      entry = nir_load_global_constant(b, 4, 32, nir_iadd_imm(b, place, first),
                                       .align_mul = size);
      index = nir_iadd_imm(b, index, further);
   } else {
      entry = mygpu_sampler_load(s, first, 4, 32);
   }

   struct mygpu_sample_level level = {nir_channel(b, entry, 0),
                                      nir_channel(b, entry, 1)};

   for (unsigned i = 0; i < s->dims; i++) {
      level.size[i] =
         i < 2 ? nir_channel(b, entry, 2 + i) : mygpu_sampler_size(s, i, index);
   }
   return level;
}

struct mygpu_sample_level
mygpu_sampler_level(const struct mygpu_sampler *s, nir_def *index)
{
   return load_level(s, index, 0);
}

struct mygpu_sample_level
mygpu_sampler_next_level(const struct mygpu_sampler *s, nir_def *index)
{
   return load_level(s, index, 1);
}

/* The block that a coordinate is in. An uncompressed block is one texel. */
static nir_def *
block_at(const struct mygpu_sampler *s, nir_def *coord)
{
   return mygpu_pick(s->b, mygpu_sampler_format_is(s, MYGPU_TEXEL_IN_BLOCKS),
                     nir_ushr_imm(s->b, coord, BLOCK_SHIFT), coord);
}

static nir_def *
count_blocks(const struct mygpu_sampler *s, nir_def *texels)
{
   nir_builder *b = s->b;
   nir_def *padded = nir_iadd_imm(b, texels, BITFIELD_MASK(BLOCK_SHIFT));

   return mygpu_pick(b, mygpu_sampler_format_is(s, MYGPU_TEXEL_IN_BLOCKS),
                     nir_ushr_imm(b, padded, BLOCK_SHIFT), texels);
}

static nir_def *
block_size(const struct mygpu_sampler *s)
{
   return s->key.general
             ? mygpu_sampler_field(s, texel.block_size)
             : nir_imm_int(s->b, (int)util_format_get_blocksize(s->key.format));
}

/* From one block to the next, past all of its samples. */
static nir_def *
block_stride(const struct mygpu_sampler *s)
{
   return nir_ishl(s->b, block_size(s), mygpu_sampler_state(s, log2_samples));
}

static nir_def *
load_words_at(const struct mygpu_sampler *s, nir_def *offset)
{
   nir_def *address = nir_iadd(s->b, s->address, nir_u2u64(s->b, offset));

   if (s->key.general)
      return mygpu_general_load_words(s, address);

   const unsigned bytes = util_format_get_blocksize(s->key.format);
   return mygpu_format_load_words(s->b, address, s->key.format, bytes & -bytes);
}

void
mygpu_sampler_load_tiled(const struct mygpu_sampler *s,
                         const struct mygpu_sample_level *level, nir_def *x,
                         nir_def *y, nir_def *words[4])
{
   assert(s->key.tiling && s->dims == 2 && !s->is_array && !s->is_cube);

   nir_builder *b = s->b;
   const enum mygpu_zs_format format = mygpu_zs_format(s->key.format);
   nir_def *states = mygpu_sampler_field(s, tile_states_offset);
   nir_def *depths = mygpu_read_tiled_depths(
      b, nir_iadd(b, s->address, nir_u2u64(b, level->offset)),
      nir_iadd(b, s->address, nir_u2u64(b, states)),
      nir_vec2(b, level->size[0], level->size[1]), level->pitch, x, y,
      nir_imm_int(b, format));

   for (unsigned i = 0; i < 4; i++) {
      words[i] = nir_pad_vector_imm_int(b, nir_channel(b, depths, i), 0,
                                        DIV_ROUND_UP(mygpu_zs_size(format), 4));
   }
}

nir_def *
mygpu_sampler_load_words(const struct mygpu_sampler *s,
                         const struct mygpu_sample_level *level,
                         nir_def *const coord[3], nir_def *sample)
{
   nir_builder *b = s->b;
   nir_def *offset = level->offset;

   if (s->key.tiling) {
      nir_def *words[4];

      mygpu_sampler_load_tiled(s, level, nir_replicate(b, coord[0], 2),
                               nir_replicate(b, coord[1], 2), words);
      return words[0];
   }

   if (coord[1]) {
      nir_def *row = s->dims > 1 ? block_at(s, coord[1]) : coord[1];

      if (coord[2])
         row = nir_iadd(
            b, nir_imul(b, coord[2], count_blocks(s, level->size[1])), row);
      offset = nir_iadd(b, nir_imul(b, row, level->pitch), offset);
   }

   offset =
      nir_iadd(b, nir_imul(b, block_at(s, coord[0]), block_stride(s)), offset);
   if (sample)
      offset = nir_iadd(b, nir_imul(b, sample, block_size(s)), offset);

   return load_words_at(s, offset);
}

/* Each step to a neighbour becomes one guarded add, in place of its index. */
void
mygpu_sampler_load_repeating(const struct mygpu_sampler *s,
                             const struct mygpu_sample_level *level, nir_def *x,
                             nir_def *y, nir_def *last_x, nir_def *last_y,
                             nir_def *words[4])
{
   assert(!s->key.general && !util_format_is_compressed(s->key.format));

   nir_builder *b = s->b;
   nir_def *pitch = level->pitch, *stride = block_stride(s);
   nir_def *rows[2] = {nir_iadd(b, nir_imul(b, y, pitch), level->offset)};

   rows[1] = nir_bcsel(b, last_y, level->offset, nir_iadd(b, rows[0], pitch));

   for (size_t i = 0; i < 2; i++) {
      nir_def *left = nir_iadd(b, nir_imul(b, x, stride), rows[i]);
      nir_def *right = nir_bcsel(b, last_x, rows[i], nir_iadd(b, left, stride));

      words[2 * i] = load_words_at(s, left);
      words[2 * i + 1] = load_words_at(s, right);
   }
}

nir_def *
mygpu_sampler_decode(const struct mygpu_sampler *s, nir_def *words,
                     nir_def *const coord[2], nir_def *unscaled)
{
   nir_builder *b = s->b;
   nir_def *x = nir_iand_imm(b, coord[0], BITFIELD_MASK(BLOCK_SHIFT));
   nir_def *y = s->dims > 1
                   ? nir_iand_imm(b, coord[1], BITFIELD_MASK(BLOCK_SHIFT))
                   : nir_imm_int(b, 0);

   if (s->key.general)
      return mygpu_general_unpack(s, words, x, y, unscaled);
   if (util_format_is_compressed(s->key.format))
      return mygpu_format_decode_block(b, words, x, y, s->key.format);
   if (mygpu_may_hold(unscaled))
      return nir_u2f32(b, mygpu_format_unpack_raw(b, words, s->key.format));
   return mygpu_format_unpack(b, words, s->key.format);
}

/* Brings an index below a count, and notes whether it was there already. */
static nir_def *
confine(nir_builder *b, nir_def *index, nir_def *count, nir_def **inside)
{
   *inside = nir_iand(b, *inside, nir_ult(b, index, count));
   return nir_umin(b, index, nir_iadd_imm(b, count, -1));
}

nir_def *
mygpu_sampler_fetch_words(const struct mygpu_sampler *s, nir_def *coord,
                          nir_def *level_index, nir_def *sample)
{
   nir_builder *b = s->b;
   nir_def *inside = nir_imm_true(b);
   nir_def *safe[3] = {0};

   if (level_index) {
      nir_def *levels = nir_iadd_imm(b, mygpu_sampler_field(s, last_level), 1);
      level_index = confine(b, level_index, levels, &inside);
   }

   if (sample) {
      nir_def *samples =
         nir_ishl(b, nir_imm_int(b, 1), mygpu_sampler_state(s, log2_samples));
      sample = confine(b, sample, samples, &inside);
   }

   const struct mygpu_sample_level level = mygpu_sampler_level(s, level_index);
   for (unsigned i = 0; i < s->dims + s->is_array; i++) {
      safe[i] = confine(b, nir_channel(b, coord, i),
                        i < s->dims ? level.size[i] : s->size[2], &inside);
   }

   return nir_bcsel(b, inside,
                    mygpu_sampler_load_words(s, &level, safe, sample),
                    nir_imm_int(b, 0));
}

nir_def *
mygpu_sampler_fetch(const struct mygpu_sampler *s, nir_def *coord,
                    nir_def *level, nir_def *sample)
{
   nir_builder *b = s->b;
   nir_def *xy[2] = {nir_channel(b, coord, 0),
                     s->dims > 1 ? nir_channel(b, coord, 1) : NULL};

   return mygpu_sampler_decode(
      s, mygpu_sampler_fetch_words(s, coord, level, sample), xy,
      nir_imm_false(b));
}
