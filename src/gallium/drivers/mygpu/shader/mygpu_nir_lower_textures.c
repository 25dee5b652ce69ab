/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns each texture instruction into calls of the sampler's code builders. */

#include "util/format/u_format.h"

#include "mygpu_nir_lower_textures.h"

#include "mygpu_sample.h"
#include "mygpu_table.h"

static unsigned
key_swizzle(const struct mygpu_sampler *s, unsigned component)
{
   return (s->key.swizzle >> (3 * component)) & 7;
}

static nir_def *
swizzle_constant(nir_builder *b, const nir_tex_instr *tex, unsigned swizzle)
{
   if (nir_alu_type_get_base_type(tex->dest_type) == nir_type_float)
      return nir_imm_float(b, swizzle == PIPE_SWIZZLE_1);

   return nir_imm_int(b, swizzle == PIPE_SWIZZLE_1);
}

static nir_def *
apply_swizzle(const struct mygpu_sampler *s, const nir_tex_instr *tex,
              nir_def *texel)
{
   nir_def *rgba[4];

   for (unsigned i = 0; i < 4; i++) {
      const unsigned swizzle = key_swizzle(s, i);
      rgba[i] = swizzle <= PIPE_SWIZZLE_W
                   ? nir_channel(s->b, texel, swizzle)
                   : swizzle_constant(s->b, tex, swizzle);
   }

   return nir_vec(s->b, rgba, tex->def.num_components);
}

/* The instruction's level, or NULL if that is known to be the first. */
static nir_def *
integer_level(nir_tex_instr *tex)
{
   const int index = nir_tex_instr_src_index(tex, nir_tex_src_lod);
   if (index < 0)
      return NULL;

   const nir_src src = tex->src[index].src;
   return nir_src_is_const(src) && nir_src_as_uint(src) == 0 ? NULL : src.ssa;
}

static nir_def *
lower_size(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_def *size[3];

   for (unsigned i = 0; i < tex->def.num_components; i++) {
      size[i] = i < s->dims ? mygpu_sampler_size(s, i, integer_level(tex))
                            : mygpu_sampler_size(s, 2, NULL);
   }

   return nir_vec(s->b, size, tex->def.num_components);
}

static nir_def *
lower_fetch(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_builder *b = s->b;
   nir_def *coord = nir_get_tex_src(tex, nir_tex_src_coord);
   nir_def *offset = nir_get_tex_src(tex, nir_tex_src_offset);
   nir_def *sample = nir_get_tex_src(tex, nir_tex_src_ms_index);

   if (offset) {
      offset = nir_pad_vector_imm_int(b, offset, 0, coord->num_components);
      coord = nir_iadd(b, coord, offset);
   }

   return apply_swizzle(
      s, tex, mygpu_sampler_fetch(s, coord, integer_level(tex), sample));
}

static nir_def *
array_layer(const struct mygpu_sampler *s, nir_def *coord)
{
   nir_builder *b = s->b;
   nir_def *layer = nir_channel(b, coord, coord->num_components - 1);

   layer = nir_fmax(b, nir_fadd_imm(b, layer, 0.5), nir_imm_float(b, 0));
   layer = nir_umin(b, nir_f2u32(b, layer),
                    nir_iadd_imm(b, mygpu_sampler_field(s, size[2]), -1));
   return nir_imul_imm(b, layer, s->is_cube ? 6 : 1);
}

static nir_def *
shadow_reference(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_def *reference = nir_get_tex_src(tex, nir_tex_src_comparator);

   if (!reference || !s->key.compare)
      return NULL;

   return util_format_description(s->key.format)->channel[0].normalized
             ? nir_fsat(s->b, reference)
             : reference;
}

/* Also finds the coordinates' derivatives, if the instruction has any. */
static struct mygpu_sample_point
find_point(const struct mygpu_sampler *s, nir_tex_instr *tex,
           nir_def *derivatives[2])
{
   nir_builder *b = s->b;
   nir_def *coord = nir_get_tex_src(tex, nir_tex_src_coord);
   nir_def *offset = nir_get_tex_src(tex, nir_tex_src_offset);
   struct mygpu_sample_point point = {.reference = shadow_reference(s, tex)};

   /* A level-of-detail query has no layer. */
   if (s->is_array && tex->op != nir_texop_lod)
      point.layer = array_layer(s, coord);

   coord = nir_trim_vector(b, coord, s->is_cube ? 3 : s->dims);
   derivatives[0] = nir_get_tex_src(tex, nir_tex_src_ddx);
   derivatives[1] = nir_get_tex_src(tex, nir_tex_src_ddy);

   if (nir_tex_instr_has_implicit_derivative(tex) &&
       b->shader->info.stage == MESA_SHADER_FRAGMENT) {
      derivatives[0] = nir_ddx(b, coord);
      derivatives[1] = nir_ddy(b, coord);
   }

   if (s->is_cube) {
      mygpu_cube_project(b, coord, &point, derivatives);
      return point;
   }

   for (unsigned i = 0; i < s->dims; i++) {
      point.coord[i] = nir_channel(b, coord, i);
      point.offset[i] = offset ? nir_channel(b, offset, i) : NULL;
   }

   return point;
}

/* A pixel's extent in the texture. */
struct footprint {
   /* NULL if there are no derivatives. */
   nir_def *lod;
   /* If anisotropic: how many samples to take, and the line they lie on. */
   nir_def *probes;
   nir_def *axis;
};

static nir_def *
squared_texels(const struct mygpu_sampler *s, nir_def *derivative)
{
   nir_def *texels = nir_trim_vector(s->b, derivative, s->dims);

   if (!s->key.unnormalized) {
      nir_def *size = mygpu_sampler_load(
         s, offsetof(struct mygpu_texture_desc, float_size), s->dims, 32);
      texels = nir_fmul(s->b, texels, size);
   }

   return nir_fdot(s->b, texels, texels);
}

static struct footprint
find_footprint(const struct mygpu_sampler *s, nir_def *derivatives[2])
{
   nir_builder *b = s->b;

   if (!derivatives[0])
      return (struct footprint){0};

   nir_def *x = squared_texels(s, derivatives[0]);
   nir_def *y = squared_texels(s, derivatives[1]);
   nir_def *major = nir_fmax(b, x, y);
   nir_def *lod = nir_fmul_imm(b, nir_flog2(b, major), 0.5);

   if (!s->key.anisotropic)
      return (struct footprint){lod};

   /* Probes less than a texel apart would only blur, and rounding errors
    * should not cost one.
    */
   nir_def *one = nir_imm_float(b, 1);
   nir_def *minor = nir_fmax(b, nir_fmin(b, x, y), one);
   nir_def *ratio = nir_fsqrt(b, nir_fdiv(b, major, minor));
   nir_def *probes = nir_fclamp(b, nir_fceil(b, nir_fadd_imm(b, ratio, -0.01)),
                                one, mygpu_sampler_field(s, max_anisotropy));

   return (struct footprint){
      .lod = nir_fsub(b, lod, nir_flog2(b, probes)),
      .probes = probes,
      .axis = nir_bcsel(b, nir_flt(b, x, y), derivatives[1], derivatives[0]),
   };
}

static nir_def *
biased_lod(const struct mygpu_sampler *s, nir_tex_instr *tex,
           const struct footprint *footprint)
{
   nir_builder *b = s->b;
   nir_def *lod =
      footprint->lod ? footprint->lod : nir_get_tex_src(tex, nir_tex_src_lod);
   nir_def *shader_bias = nir_get_tex_src(tex, nir_tex_src_bias);
   nir_def *bias = mygpu_sampler_field(s, lod_bias);

   if (shader_bias) {
      bias = nir_fclamp(b, nir_fadd(b, bias, shader_bias),
                        nir_imm_float(b, -MYGPU_MAX_LOD_BIAS),
                        nir_imm_float(b, MYGPU_MAX_LOD_BIAS));
   }

   return lod ? nir_fadd(b, lod, bias) : bias;
}

/* Probe i of n lies at (i + 1/2) / n - 1/2 of the axis from the centre. */
static struct mygpu_sample_point
probe_point(const struct mygpu_sampler *s, struct mygpu_sample_point point,
            const struct footprint *footprint, nir_def *probe)
{
   nir_builder *b = s->b;
   nir_def *along = nir_fadd_imm(
      b,
      nir_fdiv(b, nir_fadd_imm(b, nir_u2f32(b, probe), 0.5), footprint->probes),
      -0.5);

   for (unsigned i = 0; i < s->dims; i++) {
      point.coord[i] =
         nir_ffma(b, nir_channel(b, footprint->axis, i), along, point.coord[i]);
      if (s->is_cube)
         point.coord[i] = nir_fsat(b, point.coord[i]);
   }

   return point;
}

static nir_def *
average_probes(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *centre,
               const struct footprint *footprint, nir_def *lod)
{
   nir_builder *b = s->b;
   nir_variable *sum =
      nir_local_variable_create(b->impl, glsl_vec4_type(), "sum");
   nir_variable *taken =
      nir_local_variable_create(b->impl, glsl_uint_type(), "taken");
   nir_def *count =
      nir_umin_imm(b, nir_f2u32(b, footprint->probes), MYGPU_MAX_ANISOTROPY);

   nir_store_var(b, sum, nir_imm_zero(b, 4, 32), 0xf);
   nir_store_var(b, taken, nir_imm_int(b, 0), 0x1);
   nir_push_loop(b);

   nir_def *probe = nir_load_var(b, taken);
   nir_break_if(b, nir_uge(b, probe, count));

   const struct mygpu_sample_point point =
      probe_point(s, *centre, footprint, probe);
   nir_def *texel = mygpu_sampler_sample(s, &point, lod);
   nir_store_var(b, sum, nir_fadd(b, nir_load_var(b, sum), texel), 0xf);
   nir_store_var(b, taken, nir_iadd_imm(b, probe, 1), 0x1);

   nir_pop_loop(b, NULL);
   return nir_fdiv(b, nir_load_var(b, sum), footprint->probes);
}

static nir_def *
clamp_lod(const struct mygpu_sampler *s, nir_tex_instr *tex, nir_def *lod)
{
   nir_def *shader_min = nir_get_tex_src(tex, nir_tex_src_min_lod);

   if (shader_min)
      lod = nir_fmax(s->b, lod, shader_min);

   return nir_fclamp(s->b, lod, mygpu_sampler_field(s, min_lod),
                     mygpu_sampler_field(s, max_lod));
}

static nir_def *
lower_gather(const struct mygpu_sampler *s, const nir_tex_instr *tex,
             const struct mygpu_sample_point *point)
{
   const unsigned swizzle =
      point->reference ? PIPE_SWIZZLE_X : key_swizzle(s, tex->component);

   if (swizzle > PIPE_SWIZZLE_W)
      return nir_replicate(s->b, swizzle_constant(s->b, tex, swizzle), 4);

   return mygpu_sampler_gather(s, point, swizzle);
}

static nir_def *
lower_sample(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_builder *b = s->b;
   nir_def *derivatives[2];
   const struct mygpu_sample_point point = find_point(s, tex, derivatives);

   if (tex->op == nir_texop_tg4)
      return lower_gather(s, tex, &point);

   const struct footprint footprint = find_footprint(s, derivatives);
   nir_def *unclamped = biased_lod(s, tex, &footprint);
   nir_def *lod = clamp_lod(s, tex, unclamped);

   if (tex->op == nir_texop_lod) {
      nir_def *level = nir_u2f32(b, mygpu_sampler_level(s, lod));
      return nir_vec2(b, nir_fmul_imm(b, level, 1.0 / 256), unclamped);
   }

   return apply_swizzle(s, tex,
                        footprint.probes
                           ? average_probes(s, &point, &footprint, lod)
                           : mygpu_sampler_sample(s, &point, lod));
}

static nir_def *
lower_unbound(nir_builder *b, const nir_tex_instr *tex)
{
   nir_def *zeros = nir_imm_zero(b, tex->def.num_components, 32);

   if (zeros->num_components < 4 || tex->op == nir_texop_tg4)
      return zeros;

   return nir_vector_insert_imm(b, zeros,
                                swizzle_constant(b, tex, PIPE_SWIZZLE_1), 3);
}

/* Any other mismatch between shader and view still stays in bounds. */
static bool
can_read(const struct mygpu_sampler *s)
{
   const enum pipe_texture_target target = s->key.target;

   return s->key.format != PIPE_FORMAT_NONE &&
          s->is_cube == (target == PIPE_TEXTURE_CUBE ||
                         target == PIPE_TEXTURE_CUBE_ARRAY) &&
          (s->dims == 3) == (target == PIPE_TEXTURE_3D) &&
          (target != PIPE_BUFFER || s->dims + s->is_array == 1);
}

static nir_def *
lower_for_texture(nir_builder *b, nir_instr *instr, const void *key,
                  nir_def *desc)
{
   nir_tex_instr *tex = nir_instr_as_tex(instr);
   const bool is_cube = tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE;
   const struct mygpu_sampler s = {
      .b = b,
      .key = *(const struct mygpu_texture_key *)key,
      .desc = desc,
      .dims =
         glsl_get_sampler_dim_coordinate_components(tex->sampler_dim) - is_cube,
      .is_array = tex->is_array,
      .is_cube = is_cube,
   };

   if (!can_read(&s))
      return lower_unbound(b, tex);

   switch (tex->op) {
   case nir_texop_txs:
      return lower_size(&s, tex);
   case nir_texop_query_levels:
      return nir_iadd_imm(b, mygpu_sampler_field(&s, last_level), 1);
   case nir_texop_texture_samples:
      return nir_imm_int(b, 1 << s.key.log2_samples);
   case nir_texop_samples_identical:
      return nir_imm_false(b);
   case nir_texop_txf:
   case nir_texop_txf_ms:
      return lower_fetch(&s, tex);
   default:
      return lower_sample(&s, tex);
   }
}

static bool
is_tex(const nir_instr *instr, const void *data)
{
   return instr->type == nir_instr_type_tex;
}

static nir_def *
lower_tex(nir_builder *b, nir_instr *instr, void *table)
{
   nir_tex_instr *tex = nir_instr_as_tex(instr);
   nir_def *index = nir_get_tex_src(tex, nir_tex_src_texture_offset);
   const unsigned first = tex->texture_index;
   unsigned last = first;

   assert(first < MYGPU_MAX_TEXTURES);

   /* All of an indexed array counts as used, so it ends by the next gap. */
   if (index) {
      index = nir_iadd_imm(b, index, first);
      while (last + 1 < MYGPU_MAX_TEXTURES &&
             BITSET_TEST(b->shader->info.textures_used, last + 1))
         last++;
   }

   return mygpu_table_lower(b, table, instr, index, first, last);
}

bool
mygpu_nir_lower_textures(nir_shader *nir, const struct mygpu_texture_key *keys,
                         nir_def *(*table_address)(nir_builder *))
{
   const nir_lower_tex_options options = {
      .lower_txp = ~0u,
      .lower_tg4_offsets = true,
   };
   struct mygpu_table table = {keys, sizeof(*keys),
                               sizeof(struct mygpu_texture_desc), table_address,
                               lower_for_texture};

   nir_lower_tex(nir, &options);
   if (!nir_shader_lower_instructions(nir, is_tex, lower_tex, &table))
      return false;

   nir_lower_vars_to_ssa(nir);
   nir_opt_dce(nir);
   nir_remove_dead_variables(nir, nir_var_function_temp, NULL);
   return true;
}
