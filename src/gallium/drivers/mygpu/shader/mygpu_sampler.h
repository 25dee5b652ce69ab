/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the code that reads a texture is built from. Each part of the key is a
 * NIR value: a constant if the code is for one key, and a load from the
 * descriptor if it is general. One source thus gives both, and as all its
 * arithmetic is exact, both give the same bits.
 */

#pragma once

#include "nir_builder.h"

#include "layout/mygpu_texture.h"

/* Adding this to a smaller float that is not negative leaves it in the low
 * bits, rounded to a filter's fraction. That is quicker than a conversion.
 */
#define MYGPU_FIXED_POINT_BIAS (1 << (23 - MYGPU_FRACTION_BITS))

struct mygpu_sampler {
   nir_builder *b;
   struct mygpu_texture_key key;
   /* The descriptor's address, or NULL if the parameters start with it. */
   nir_def *desc;
   /* Axes that are filtered: 2 for a cube. A layer may follow them. */
   unsigned dims;
   bool is_array;
   bool is_cube;

   /* mygpu_sampler_begin loads these, so that no loop does. */
   nir_def *key_words[2];
   nir_def *address;
   nir_def *size[3];
};

/* A place in the texture. What does not apply is NULL. */
struct mygpu_sample_point {
   nir_def *coord[3];
   nir_def *offset[3];
   /* From mygpu_reduce_point: a coordinate's signed fraction, out of 2^32. */
   nir_def *turns[3];
   /* An integer that is in range. For cubes, six times the cube's index. */
   nir_def *layer;
   nir_def *face;
   nir_def *reference;
};

/* One texel of a filter's footprint. */
struct mygpu_tap {
   nir_def *coord[3];
   nir_def *face;
   /* An integer. */
   nir_def *weight;
   nir_def *is_border;
   /* NULL unless the whole footprint was loaded at once. */
   nir_def *words;
};

/* Call this first. From then on the builder is exact, and folds constants. */
void mygpu_sampler_begin(struct mygpu_sampler *s);

nir_def *mygpu_sampler_load(const struct mygpu_sampler *s, unsigned offset,
                            unsigned components, unsigned bit_size);

/* A scalar member of the descriptor, as 32 bits. */
#define mygpu_sampler_field(s, field)                                          \
   nir_u2uN(                                                                   \
      (s)->b,                                                                  \
      mygpu_sampler_load(s, offsetof(struct mygpu_texture_desc, field), 1,     \
                         8 * sizeof(((struct mygpu_texture_desc *)0)->field)), \
      32)

/* The member of the key whose bits are set in the mask. */
nir_def *mygpu_sampler_key_bits(const struct mygpu_sampler *s,
                                struct mygpu_texture_key mask);

#define mygpu_sampler_state(s, member)                                         \
   ({                                                                          \
      struct mygpu_texture_key mask = {0};                                     \
      mask.member--;                                                           \
      mygpu_sampler_key_bits(s, mask);                                         \
   })

#define mygpu_sampler_has(s, member)                                           \
   nir_ine_imm((s)->b, mygpu_sampler_state(s, member), 0)

/* Whether the format has any of these mygpu_texel_traits. */
nir_def *mygpu_sampler_format_is(const struct mygpu_sampler *s,
                                 unsigned traits);

/* Whether a value is among those whose bits are set in a mask. */
static inline nir_def *
mygpu_is_one_of(nir_builder *b, nir_def *value, uint32_t mask)
{
   return nir_test_mask(b, nir_ushr(b, nir_imm_int(b, (int)mask), value), 1);
}

/* False only if the key rules a condition out. Its code need not be built. */
static inline bool
mygpu_may_hold(nir_def *condition)
{
   const nir_scalar s = nir_get_scalar(condition, 0);

   return !nir_scalar_is_const(s) || nir_scalar_as_bool(s);
}

/* nir_bcsel, which leaves a constant a constant if the key decides. */
static inline nir_def *
mygpu_pick(nir_builder *b, nir_def *condition, nir_def *x, nir_def *y)
{
   if (!nir_def_is_const(condition))
      return nir_bcsel(b, condition, x, y);
   return mygpu_may_hold(condition) ? x : y;
}

/* The same for one of several values. */
static inline nir_def *
mygpu_pick_at(nir_builder *b, nir_def **values, unsigned count, nir_def *index)
{
   if (!nir_def_is_const(index))
      return nir_select_from_ssa_def_array(b, values, count, index);

   const uint64_t i = nir_scalar_as_uint(nir_get_scalar(index, 0));
   assert(i < count);
   return values[i];
}

/* A variable for a loop to carry, set to a 32-bit value at the cursor. */
nir_variable *mygpu_carry(nir_builder *b, nir_def *value);

static inline void
mygpu_update(nir_builder *b, nir_variable *carried, nir_def *value)
{
   nir_store_var(b, carried, value, nir_component_mask(value->num_components));
}
