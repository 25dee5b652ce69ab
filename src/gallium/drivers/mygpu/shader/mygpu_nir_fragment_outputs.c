/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The end of a fragment shader: coverage, late tests and blending, on the tile
 * in shared memory. Lanes that share a sample take turns in API order.
 */

#include "mygpu_nir_fragment_outputs.h"

#include "util/format/u_format.h"
#include "nir_lower_blend.h"

#include "mygpu_library.h"
#include "shader/mygpu_format_convert.h"
#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_outputs.h"

struct fragment {
   const struct mygpu_fragment_key *key;
   nir_def *coverage;
   /* These may be NULL. */
   nir_def *colors[MYGPU_COLOR_ATTACHMENTS], *second_color;
   nir_def *depth, *stencil;
   /* Where each colour goes, and its words if the old ones play no part. */
   nir_def *pixels[MYGPU_COLOR_ATTACHMENTS], *words[MYGPU_COLOR_ATTACHMENTS];
};

static nir_def *
pixel_in_tile(nir_builder *b, unsigned attachment, unsigned pixel_size)
{
   nir_def *layout =
      mygpu_load_param(b,
                       MYGPU_TILING_OFFSET(tiles) +
                          attachment * sizeof(struct mygpu_tile_layout),
                       2, 32);
   nir_def *corner_bits =
      nir_vec2(b,
               nir_ishl(b, nir_imm_int(b, -1),
                        mygpu_load_param(b, MYGPU_TILING_OFFSET(shift), 1, 32)),
               nir_imm_int(b, -MYGPU_TILE_HEIGHT));
   nir_def *xy = nir_iand(b, mygpu_pixel(b), nir_inot(b, corner_bits));

   return nir_iadd(
      b,
      nir_iadd(b, nir_imul_imm(b, nir_channel(b, xy, 0), pixel_size),
               nir_imul(b, nir_channel(b, xy, 1), nir_channel(b, layout, 1))),
      nir_channel(b, layout, 0));
}

/* The operation is a truth table, indexed by twice the source plus the old. */
static nir_def *
logic_op(nir_builder *b, enum pipe_logicop op, nir_def *src, nir_def *old)
{
   nir_def *result = nir_imm_zero(b, src->num_components, 32);

   u_foreach_bit(row, op) {
      result = nir_ior(b, result,
                       nir_iand(b, row & 2 ? src : nir_inot(b, src),
                                row & 1 ? old : nir_inot(b, old)));
   }

   return result;
}

/* Mesa's blending ignores swizzles, so it gets RGBA with the same range. */
static enum pipe_format
blend_format(enum pipe_format format)
{
   if (util_format_is_pure_integer(format))
      return format;

   return util_format_is_unorm(format)   ? PIPE_FORMAT_R8G8B8A8_UNORM
          : util_format_is_snorm(format) ? PIPE_FORMAT_R8G8B8A8_SNORM
                                         : PIPE_FORMAT_R32G32B32A32_FLOAT;
}

/* The words of a sample after blending, before the write mask. */
static nir_def *
blend_sample(nir_builder *b, const struct fragment *f, unsigned i, nir_def *old)
{
   const struct pipe_rt_blend_state *state = &f->key->blends[i];
   const enum pipe_format format = f->key->formats[i];
   nir_def *color = f->colors[i];

   if (f->words[i])
      return f->words[i];

   if (f->key->has_logic_op) {
      if (!util_format_is_float(format) && !util_format_is_srgb(format)) {
         return logic_op(b, f->key->logic_op,
                         mygpu_format_pack(b, color, format), old);
      }
   } else if (state->blend_enable) {
      const nir_lower_blend_rt rt = {
         .format = blend_format(format),
         .rgb = {state->rgb_func, state->rgb_src_factor, state->rgb_dst_factor},
         .alpha = {state->alpha_func, state->alpha_src_factor,
                   state->alpha_dst_factor},
      };

      color = nir_color_blend(b, color, f->second_color,
                              mygpu_format_unpack(b, old, format), &rt, false);
   }

   return mygpu_format_pack(b, color, format);
}

static nir_def *
apply_write_mask(nir_builder *b, const struct mygpu_fragment_key *key,
                 unsigned i, nir_def *words, nir_def *old)
{
   uint32_t bits[4];

   if (!mygpu_format_write_mask(key->formats[i], key->blends[i].colormask,
                                bits))
      return words;

   nir_def *mask =
      nir_trim_vector(b, nir_imm_ivec4(b, bits[0], bits[1], bits[2], bits[3]),
                      words->num_components);
   return nir_ior(b, nir_iand(b, words, mask),
                  nir_iand(b, old, nir_inot(b, mask)));
}

static nir_def *
load_sample(nir_builder *b, nir_def *address, unsigned size, unsigned align_mul,
            unsigned align_offset)
{
   return nir_u2u32(
      b, nir_load_shared(b, DIV_ROUND_UP(size, 4), MIN2(size * 8, 32), address,
                         .align_mul = align_mul, .align_offset = align_offset));
}

static nir_def *
fetched_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct mygpu_fragment_key *key = data;

   if (intr->intrinsic != nir_intrinsic_load_output ||
       !nir_intrinsic_io_semantics(intr).fb_fetch_output)
      return NULL;

   const unsigned i =
      MAX2(mygpu_io_slot(intr), FRAG_RESULT_DATA0) - FRAG_RESULT_DATA0;
   if (i >= MYGPU_COLOR_ATTACHMENTS || !key->formats[i])
      return mygpu_io_components(b, intr, mygpu_unwritten_slot(b));

   const unsigned size = util_format_get_blocksize(key->formats[i]);
   nir_def *address = nir_iadd(b, pixel_in_tile(b, i, size * key->samples),
                               nir_imul_imm(b, nir_load_sample_id(b), size));

   return mygpu_io_components(
      b, intr,
      mygpu_format_unpack(b, load_sample(b, address, size, size, 0),
                          key->formats[i]));
}

/* Only covered samples are stored, so lanes with other samples of the pixel
 * need not wait.
 */
static void
write_color(nir_builder *b, const struct fragment *f, unsigned i)
{
   const unsigned size = util_format_get_blocksize(f->key->formats[i]);
   const unsigned samples = f->key->samples;
   const unsigned alignment = MIN2(size * samples, 16);
   nir_def *pixel = f->pixels[i];
   nir_def *results[MYGPU_MAX_SAMPLES];

   for (unsigned s = 0; s < samples; s++) {
      nir_def *old = load_sample(b, nir_iadd_imm(b, pixel, s * size), size,
                                 alignment, s * size % alignment);

      results[s] =
         apply_write_mask(b, f->key, i, blend_sample(b, f, i, old), old);
   }

   for (unsigned s = 0; s < samples; s++) {
      nir_push_if(b, samples > 1
                        ? nir_test_mask(b, f->coverage, BITFIELD_BIT(s))
                        : nir_imm_true(b));
      nir_store_shared(b, nir_u2uN(b, results[s], MIN2(size * 8, 32)),
                       nir_iadd_imm(b, pixel, s * size), .align_mul = alignment,
                       .align_offset = s * size % alignment);
      nir_pop_if(b, NULL);
   }
}

static nir_def *
test_late(nir_builder *b, const struct fragment *f)
{
   const struct mygpu_fragment_key *key = f->key;
   nir_def *pixel = pixel_in_tile(b, MYGPU_ZS_ATTACHMENT,
                                  key->samples * mygpu_zs_size(key->zs_format));

   return (key->samples == 1   ? mygpu_test_late_1
           : key->samples == 4 ? mygpu_test_late_4
                               : mygpu_test_late_8)(
      b, mygpu_draw_address(b), mygpu_prim_address(b), nir_u2u64(b, pixel),
      mygpu_pixel_corner(b), f->coverage, nir_imm_int(b, f->depth != NULL),
      f->depth ? f->depth : nir_imm_float(b, 0.0f),
      f->stencil ? nir_iand_imm(b, f->stencil, 0xff) : nir_imm_int(b, -1),
      nir_imm_int(b, key->zs_format));
}

/* Returns the samples that were written. */
static nir_def *
write_pixel(nir_builder *b, struct fragment f)
{
   if (f.key->zs_format != MYGPU_ZS_NONE)
      f.coverage = test_late(b, &f);

   nir_push_if(b, f.key->zs_format != MYGPU_ZS_NONE
                     ? nir_ine_imm(b, f.coverage, 0)
                     : nir_imm_true(b));
   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      if (f.key->blends[i].colormask)
         write_color(b, &f, i);
   }
   nir_pop_if(b, NULL);

   return f.coverage;
}

/* What is left for a lane's turn is then often too little to branch around. */
static void
prepare_colors(nir_builder *b, struct fragment *f)
{
   const struct mygpu_fragment_key *key = f->key;

   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      if (!key->blends[i].colormask)
         continue;

      f->pixels[i] = pixel_in_tile(
         b, i, util_format_get_blocksize(key->formats[i]) * key->samples);
      if (!key->has_logic_op && !key->blends[i].blend_enable)
         f->words[i] = mygpu_format_pack(b, f->colors[i], key->formats[i]);
   }
}

static nir_def *
write_in_turns(nir_builder *b, const struct fragment *f)
{
   nir_variable *wait =
      nir_local_variable_create(b->impl, glsl_int_type(), "wait");
   nir_variable *written =
      nir_local_variable_create(b->impl, glsl_uint_type(), "written");

   nir_store_var(b, written, nir_imm_int(b, 0), 1);
   nir_store_var(b, wait, mygpu_argument(b, MYGPU_FS_ARG_TURN), 1);

   nir_def *covered = nir_ine_imm(b, f->coverage, 0);

   nir_push_loop(b);
   {
      nir_def *turns = nir_load_var(b, wait);

      nir_push_if(b, nir_iand(b, covered, nir_ieq_imm(b, turns, 0)));
      nir_store_var(b, written, write_pixel(b, *f), 1);
      nir_pop_if(b, NULL);

      nir_def *waits = nir_iand(b, covered, nir_igt_imm(b, turns, 0));

      nir_break_if(b, nir_inot(b, nir_vote_any(b, 1, waits)));
      nir_store_var(b, wait, nir_iadd_imm(b, turns, -1), 1);
      mygpu_warp_barrier(b, nir_var_mem_shared);
   }
   nir_pop_loop(b, NULL);

   return nir_load_var(b, written);
}

static void
limit_coverage(nir_builder *b, struct fragment *f, nir_def *keep)
{
   f->coverage = nir_bcsel(b, keep, f->coverage, nir_imm_int(b, 0));
}

static nir_def *
alpha_to_coverage(nir_builder *b, nir_def *alpha, unsigned samples)
{
   nir_def *count =
      nir_f2u32(b, nir_ffma_imm12(b, nir_fsat(b, alpha), samples, 0.5));

   return nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), count), -1);
}

/* The steps between the shader and the tests that depend on alpha. */
static void
apply_alpha(nir_builder *b, struct fragment *f)
{
   const struct mygpu_fragment_key *key = f->key;
   nir_def *smooth = NULL;

   if (key->smooth) {
      smooth =
         mygpu_smooth_coverage(b, mygpu_prim_address(b), mygpu_pixel_centre(b));
      limit_coverage(b, f, nir_fgt_imm(b, smooth, 0.0));
   }

   if (key->alpha_to_coverage) {
      f->coverage = nir_iand(
         b, f->coverage,
         alpha_to_coverage(b, nir_channel(b, f->colors[0], 3), key->samples));
   }

   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      if (!key->formats[i] || util_format_is_pure_integer(key->formats[i]))
         continue;

      if (key->clamp_color)
         f->colors[i] = nir_fsat(b, f->colors[i]);

      nir_def *alpha = nir_channel(b, f->colors[i], 3);
      if (smooth)
         alpha = nir_fmul(b, alpha, smooth);
      if (key->alpha_to_one)
         alpha = nir_imm_float(b, 1.0f);
      f->colors[i] = nir_vector_insert_imm(b, f->colors[i], alpha, 3);
   }

   if (f->second_color && key->alpha_to_one) {
      f->second_color =
         nir_vector_insert_imm(b, f->second_color, nir_imm_float(b, 1.0f), 3);
   }
}

static nir_def *
load_output(nir_builder *b, nir_variable *var, unsigned components)
{
   return var ? nir_trim_vector(b, nir_load_var(b, var), components) : NULL;
}

static bool
add_epilogue(nir_shader *nir, const struct mygpu_fragment_key *key,
             const struct mygpu_outputs *outputs, nir_variable *discarded,
             nir_variable *passed)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder builder = nir_builder_at(nir_after_impl(impl)), *b = &builder;
   nir_variable *second = outputs->second_color
                             ? outputs->second_color
                             : outputs->slots[FRAG_RESULT_DUAL_SRC_BLEND];
   struct fragment f = {
      .key = key,
      .coverage = mygpu_argument(b, MYGPU_FS_ARG_COVERAGE),
      .second_color = load_output(b, second, 4),
      .depth = load_output(b, outputs->slots[FRAG_RESULT_DEPTH], 1),
      .stencil = load_output(b, outputs->slots[FRAG_RESULT_STENCIL], 1),
   };

   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      nir_variable *var = outputs->slots[FRAG_RESULT_COLOR]
                             ? outputs->slots[FRAG_RESULT_COLOR]
                             : outputs->slots[FRAG_RESULT_DATA0 + i];

      f.colors[i] = var ? nir_load_var(b, var) : mygpu_unwritten_slot(b);
   }

   if (discarded)
      limit_coverage(b, &f, nir_inot(b, nir_load_var(b, discarded)));
   apply_alpha(b, &f);
   if (key->multisample && outputs->slots[FRAG_RESULT_SAMPLE_MASK])
      f.coverage =
         nir_iand(b, f.coverage,
                  load_output(b, outputs->slots[FRAG_RESULT_SAMPLE_MASK], 1));

   prepare_colors(b, &f);

   nir_def *written = write_in_turns(b, &f);
   if (key->count_samples)
      nir_store_var(
         b, passed,
         nir_iadd(b, nir_load_var(b, passed), nir_bit_count(b, written)), 1);

   return nir_progress(true, impl, nir_metadata_none);
}

void
mygpu_nir_lower_fragment_outputs(nir_shader *nir,
                                 const struct mygpu_fragment_key *key,
                                 nir_variable *discarded, nir_variable *passed)
{
   struct mygpu_outputs outputs;

   mygpu_nir_replace_values(nir, fetched_value, key);
   mygpu_nir_capture_outputs(nir, &outputs);
   NIR_PASS(_, nir, add_epilogue, key, &outputs, discarded, passed);
}
