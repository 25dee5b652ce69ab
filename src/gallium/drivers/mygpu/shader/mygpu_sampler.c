/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_sampler.h"

#include "layout/mygpu_texel.h"

nir_def *
mygpu_sampler_load(const struct mygpu_sampler *s, unsigned offset,
                   unsigned components, unsigned bit_size)
{
   nir_builder *b = s->b;

   if (!s->desc) {
      return nir_load_push_constant(b, components, bit_size,
                                    nir_imm_int(b, (int)offset),
                                    .range = sizeof(struct mygpu_texture_desc));
   }

   return nir_load_global_constant(
      b, components, bit_size, nir_iadd_imm(b, s->desc, offset),
      .align_mul = 16, .align_offset = offset % 16);
}

void
mygpu_sampler_begin(struct mygpu_sampler *s)
{
   uint32_t words[ARRAY_SIZE(s->key_words)];

   assert(s->dims >= 1 && s->dims + (s->is_array || s->is_cube) <= 3);
   s->b->fp_math_ctrl = nir_fp_no_fast_math;
   s->b->constant_fold_alu = true;

   memcpy(words, &s->key, sizeof(words));
   for (unsigned i = 0; i < ARRAY_SIZE(words); i++) {
      s->key_words[i] = s->key.general ? mygpu_sampler_field(s, key[i])
                                       : nir_imm_int(s->b, (int)words[i]);
   }

   s->address = mygpu_sampler_load(
      s, offsetof(struct mygpu_texture_desc, address), 1, 64);
   for (unsigned i = 0; i < ARRAY_SIZE(s->size); i++)
      s->size[i] = mygpu_sampler_field(s, size[i]);
}

nir_def *
mygpu_sampler_key_bits(const struct mygpu_sampler *s,
                       struct mygpu_texture_key mask)
{
   uint32_t words[ARRAY_SIZE(s->key_words)];

   memcpy(words, &mask, sizeof(words));
   assert(!words[0] != !words[1]);

   const unsigned i = !words[0];
   return nir_ushr_imm(s->b, nir_iand_imm(s->b, s->key_words[i], words[i]),
                       ffs((int)words[i]) - 1);
}

nir_def *
mygpu_sampler_format_is(const struct mygpu_sampler *s, unsigned traits)
{
   if (s->key.general)
      return nir_test_mask(s->b, mygpu_sampler_field(s, texel.traits), traits);

   return nir_imm_bool(s->b, mygpu_texel_traits(s->key.format) & traits);
}

nir_variable *
mygpu_carry(nir_builder *b, nir_def *value)
{
   nir_variable *var = nir_local_variable_create(
      b->impl, glsl_uvec_type(value->num_components), NULL);

   assert(value->bit_size == 32);
   mygpu_update(b, var, value);
   return var;
}
