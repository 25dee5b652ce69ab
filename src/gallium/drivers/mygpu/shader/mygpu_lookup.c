/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Each texture operation, in terms of the sampler's code builders. */

#include "mygpu_lookup.h"

#include "mygpu_sample.h"
#include "mygpu_sample_cube.h"
#include "mygpu_sample_texel.h"

static nir_def *
key_swizzle(const struct mygpu_sampler *s, unsigned component)
{
   return nir_iand_imm(
      s->b, nir_ushr_imm(s->b, mygpu_sampler_state(s, swizzle), 3 * component),
      7);
}

static nir_def *
one(nir_builder *b, const nir_tex_instr *tex)
{
   return nir_alu_type_get_base_type(tex->dest_type) == nir_type_float
             ? nir_imm_float(b, 1.0f)
             : nir_imm_int(b, 1);
}

static nir_def *
apply_swizzle(const struct mygpu_sampler *s, const nir_tex_instr *tex,
              nir_def *texel)
{
   nir_builder *b = s->b;
   nir_def *sources[PIPE_SWIZZLE_NONE + 1], *rgba[4];

   for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
      sources[i] = i <= PIPE_SWIZZLE_W   ? nir_channel(b, texel, i)
                   : i == PIPE_SWIZZLE_1 ? one(b, tex)
                                         : nir_imm_int(b, 0);
   }

   for (unsigned i = 0; i < 4; i++)
      rgba[i] =
         mygpu_pick_at(b, sources, ARRAY_SIZE(sources), key_swizzle(s, i));
   return nir_vec(b, rgba, tex->def.num_components);
}

static nir_def *
build_size(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_def *level = nir_get_tex_src(tex, nir_tex_src_lod);
   nir_def *size[3];

   assert(tex->def.num_components <= ARRAY_SIZE(size));
   for (unsigned i = 0; i < tex->def.num_components; i++)
      size[i] = i < s->dims ? mygpu_sampler_size(s, i, level) : s->size[2];

   return nir_vec(s->b, size, tex->def.num_components);
}

static nir_def *
build_fetch(const struct mygpu_sampler *s, nir_tex_instr *tex)
{
   nir_builder *b = s->b;
   nir_def *coord = nir_get_tex_src(tex, nir_tex_src_coord);
   nir_def *offset = nir_get_tex_src(tex, nir_tex_src_offset);

   if (offset) {
      offset = nir_pad_vector_imm_int(b, offset, 0, coord->num_components);
      coord = nir_iadd(b, coord, offset);
   }

   return apply_swizzle(
      s, tex,
      mygpu_sampler_fetch(s, coord, nir_get_tex_src(tex, nir_tex_src_lod),
                          nir_get_tex_src(tex, nir_tex_src_ms_index)));
}

static nir_def *
array_layer(const struct mygpu_sampler *s, nir_def *coord)
{
   nir_builder *b = s->b;
   nir_def *layer = nir_channel(b, coord, coord->num_components - 1);

   layer = nir_fmax(b, nir_fadd_imm(b, layer, 0.5), nir_imm_float(b, 0));
   layer = nir_umin(b, nir_f2u32(b, layer), nir_iadd_imm(b, s->size[2], -1));
   return nir_imul_imm(b, layer, s->is_cube ? 6 : 1);
}

/* Also finds the coordinates' derivatives, if the instruction has any. */
static struct mygpu_sample_point
find_point(const struct mygpu_sampler *s, nir_tex_instr *tex, bool implicit,
           nir_def *derivatives[2])
{
   nir_builder *b = s->b;
   nir_def *coord = nir_get_tex_src(tex, nir_tex_src_coord);
   nir_def *offset = nir_get_tex_src(tex, nir_tex_src_offset);
   struct mygpu_sample_point point = {
      .reference = nir_get_tex_src(tex, nir_tex_src_comparator),
   };

   /* A level-of-detail query has no layer. */
   if (s->is_array && tex->op != nir_texop_lod)
      point.layer = array_layer(s, coord);

   coord = nir_trim_vector(b, coord, s->is_cube ? 3 : s->dims);
   derivatives[0] =
      implicit ? nir_ddx(b, coord) : nir_get_tex_src(tex, nir_tex_src_ddx);
   derivatives[1] =
      implicit ? nir_ddy(b, coord) : nir_get_tex_src(tex, nir_tex_src_ddy);

   if (s->is_cube) {
      mygpu_cube_project(b, coord, &point, derivatives);
      return point;
   }

   for (unsigned i = 0; i < s->dims; i++) {
      point.coord[i] = nir_mov_scalar(b, nir_scalar_resolved(coord, i));
      point.offset[i] = offset ? nir_channel(b, offset, i) : NULL;
   }

   return point;
}

/* A pixel's extent in the texture. */
struct extent {
   /* The square of its length in widths, or NULL if there are no derivatives.
    */
   nir_def *squared;
   /* If it may be anisotropic: how many samples to take, and along what. */
   nir_def *probes;
   nir_def *axis;
};

/* Those of the axes that are not in a mask are zero. */
static nir_def *
squared_length(const struct mygpu_sampler *s, nir_def *derivative,
               unsigned axes)
{
   nir_builder *b = s->b;
   nir_def *sum = NULL;

   assert(axes & BITFIELD_MASK(s->dims));
   u_foreach_bit(i, axes & BITFIELD_MASK(s->dims)) {
      nir_def *d = nir_channel(b, derivative, i);

      if (i > 0) {
         d = mygpu_pick(b, mygpu_sampler_has(s, unnormalized), d,
                        nir_fmul(b, d, mygpu_sampler_field(s, aspect[i - 1])));
      }
      sum = sum ? nir_ffma(b, d, d, sum) : nir_fmul(b, d, d);
   }
   return sum;
}

/* Each lane measures one side of its quad, going round, and gets the other side
 * at its corner from a neighbour. That is about half the work of two
 * derivatives in each lane, and gives the same result.
 */
static nir_def *
longer_side_of_quad(const struct mygpu_sampler *s, nir_def *coord,
                    unsigned axes)
{
   nir_builder *b = s->b;

   if (!(axes & BITFIELD_MASK(s->dims)))
      return nir_imm_float(b, 0);

   nir_def *lane = nir_load_subgroup_invocation(b);
   nir_def *vertical =
      nir_iand_imm(b, nir_ixor(b, lane, nir_ushr_imm(b, lane, 1)), 1);
   nir_def *next = nir_shuffle_xor(b, coord, nir_iadd_imm(b, vertical, 1));
   nir_def *side = squared_length(s, nir_fsub(b, next, coord), axes);

   return nir_fmax(b, side,
                   nir_shuffle_xor(b, side, nir_isub_imm(b, 2, vertical)));
}

/* `slope` is what implicit derivatives are taken of, along a mask of axes. */
static struct extent
find_extent(const struct mygpu_sampler *s, nir_def *slope, unsigned axes,
            nir_def *derivatives[2])
{
   nir_builder *b = s->b;
   nir_def *anisotropic = mygpu_sampler_has(s, anisotropic);

   if (!derivatives[0])
      return (struct extent){0};

   nir_def *x = squared_length(s, derivatives[0], ~0u);
   nir_def *y = squared_length(s, derivatives[1], ~0u);
   nir_def *major = nir_fmax(b, x, y);
   nir_def *isotropic =
      slope && !s->is_cube ? longer_side_of_quad(s, slope, axes) : major;

   if (!mygpu_may_hold(anisotropic))
      return (struct extent){isotropic};

   /* Probes less than a texel apart would only blur, and rounding errors
    * should not cost one.
    */
   nir_def *single = nir_imm_float(b, 1);
   nir_def *squared_texel =
      nir_fexp2(b, nir_fmul_imm(b, mygpu_sampler_field(s, log2_width), -2));
   nir_def *minor = nir_fmax(b, nir_fmin(b, x, y), squared_texel);
   nir_def *ratio = nir_fsqrt(b, nir_fdiv(b, major, minor));
   nir_def *probes = nir_fclamp(b, nir_fceil(b, nir_fadd_imm(b, ratio, -0.01)),
                                single, mygpu_sampler_field(s, max_anisotropy));

   return (struct extent){
      .squared =
         mygpu_pick(b, anisotropic,
                    nir_fdiv(b, major, nir_fmul(b, probes, probes)), isotropic),
      .probes = mygpu_pick(b, anisotropic, probes, single),
      .axis = nir_bcsel(b, nir_flt(b, x, y), derivatives[1], derivatives[0]),
   };
}

static nir_def *
biased_lod(const struct mygpu_sampler *s, nir_tex_instr *tex,
           const struct extent *extent)
{
   nir_builder *b = s->b;
   nir_def *lod = nir_get_tex_src(tex, nir_tex_src_lod);
   nir_def *shader_bias = nir_get_tex_src(tex, nir_tex_src_bias);
   nir_def *bias = mygpu_sampler_field(s, lod_bias);

   if (shader_bias) {
      bias = nir_fclamp(b, nir_fadd(b, bias, shader_bias),
                        nir_imm_float(b, -MYGPU_MAX_LOD_BIAS),
                        nir_imm_float(b, MYGPU_MAX_LOD_BIAS));
   }

   if (extent->squared) {
      lod = nir_ffma_imm1(b, nir_flog2(b, extent->squared), 0.5,
                          mygpu_sampler_field(s, log2_width));
   }
   return lod ? nir_fadd(b, lod, bias) : bias;
}

/* Probe i of n lies at (i + 1/2) / n - 1/2 of the axis from the centre. */
static struct mygpu_sample_point
probe_point(const struct mygpu_sampler *s, struct mygpu_sample_point point,
            const struct extent *extent, nir_def *probe)
{
   nir_builder *b = s->b;
   nir_def *along = nir_ffma_imm2(b, nir_fadd_imm(b, nir_u2f32(b, probe), 0.5),
                                  nir_frcp(b, extent->probes), -0.5);

   for (unsigned i = 0; i < s->dims; i++) {
      nir_def *moved =
         nir_ffma(b, nir_channel(b, extent->axis, i), along, point.coord[i]);

      point.coord[i] =
         mygpu_pick(b, mygpu_sampler_has(s, anisotropic),
                    s->is_cube ? nir_fsat(b, moved) : moved, point.coord[i]);
   }

   return point;
}

static nir_def *
average_probes(const struct mygpu_sampler *s,
               const struct mygpu_sample_point *centre,
               const struct extent *extent, const struct mygpu_lod *lod)
{
   nir_builder *b = s->b;
   nir_def *anisotropic = mygpu_sampler_has(s, anisotropic);
   nir_def *count =
      nir_umin_imm(b, nir_f2u32(b, extent->probes), MYGPU_MAX_ANISOTROPY);
   nir_variable *sum = mygpu_carry(b, nir_imm_zero(b, 4, 32));
   nir_variable *taken = mygpu_carry(b, nir_imm_int(b, 0));

   nir_push_loop(b);
   nir_def *probe = nir_load_var(b, taken);
   const struct mygpu_sample_point point =
      probe_point(s, *centre, extent, probe);
   nir_def *texel = mygpu_sampler_sample(s, &point, lod);

   mygpu_update(b, sum,
                mygpu_pick(b, anisotropic,
                           nir_fadd(b, nir_load_var(b, sum), texel), texel));
   mygpu_update(b, taken, nir_iadd_imm(b, probe, 1));
   nir_break_if(b, nir_uge(b, nir_load_var(b, taken), count));
   nir_pop_loop(b, NULL);

   nir_def *total = nir_load_var(b, sum);
   return mygpu_pick(b, anisotropic, nir_fdiv(b, total, extent->probes), total);
}

/* The descriptor's range lies within the levels, and NaN becomes its start. */
static struct mygpu_lod
clamp_lod(const struct mygpu_sampler *s, nir_tex_instr *tex,
          const struct extent *extent, nir_def *lod)
{
   nir_builder *b = s->b;
   nir_def *shader_min = nir_get_tex_src(tex, nir_tex_src_min_lod);

   if (shader_min)
      lod = nir_fmax(b, lod, shader_min);
   lod = nir_fclamp(b, lod, mygpu_sampler_field(s, min_lod),
                    mygpu_sampler_field(s, max_lod));

   nir_def *minifies = nir_fgt_imm(b, lod, 0);

   if (!extent->squared || shader_min ||
       nir_get_tex_src(tex, nir_tex_src_bias)) {
      nir_def *base = mygpu_pick(b, mygpu_sampler_has(s, mip_linear),
                                 nir_imm_float(b, mygpu_mip_position(true)),
                                 nir_imm_float(b, mygpu_mip_position(false)));

      return (struct mygpu_lod){nir_fadd(b, lod, base), minifies};
   }

   /* With only the sampler's state to apply, a saturation does for the clamp.
    */
   nir_def *part = nir_fsat(b, nir_ffma(b, nir_flog2(b, extent->squared),
                                        mygpu_sampler_field(s, lod_scale),
                                        mygpu_sampler_field(s, lod_offset)));

   return (struct mygpu_lod){nir_ffma(b, part,
                                      mygpu_sampler_field(s, mip_range),
                                      mygpu_sampler_field(s, mip_start)),
                             minifies};
}

static nir_def *
build_gather(const struct mygpu_sampler *s, const nir_tex_instr *tex,
             const struct mygpu_sample_point *point)
{
   nir_builder *b = s->b;
   nir_def *swizzle = mygpu_pick(b, mygpu_sampler_compares(s, point),
                                 nir_imm_int(b, PIPE_SWIZZLE_X),
                                 key_swizzle(s, tex->component));
   nir_def *constant = mygpu_pick(b, nir_ieq_imm(b, swizzle, PIPE_SWIZZLE_1),
                                  one(b, tex), nir_imm_int(b, 0));

   return mygpu_pick(
      b, nir_ule_imm(b, swizzle, PIPE_SWIZZLE_W),
      mygpu_sampler_gather(s, point, nir_iand_imm(b, swizzle, 3)),
      nir_replicate(b, constant, 4));
}

static nir_def *
build_sample(const struct mygpu_sampler *s, nir_tex_instr *tex,
             struct mygpu_lookup_options options)
{
   nir_builder *b = s->b;
   const bool implicit =
      options.has_quads && nir_tex_instr_has_implicit_derivative(tex);
   nir_def *derivatives[2];
   const struct mygpu_sample_point point =
      find_point(s, tex, implicit, derivatives);

   if (tex->op == nir_texop_tg4)
      return build_gather(s, tex, &point);

   nir_def *slope = nir_get_tex_src(tex, MYGPU_TEX_SRC_SLOPE);
   if (implicit && !slope)
      slope = nir_vec(b, (nir_def **)point.coord, s->dims);

   const struct extent extent =
      find_extent(s, slope, ~options.flat_axes, derivatives);
   nir_def *unclamped = biased_lod(s, tex, &extent);
   const struct mygpu_lod lod = clamp_lod(s, tex, &extent, unclamped);

   if (tex->op == nir_texop_lod) {
      const struct mygpu_mip mip = mygpu_sampler_mip(s, lod.position);

      return nir_vec2(b,
                      nir_ffma_imm1(b, nir_u2f32(b, mip.fraction),
                                    1.0 / (1 << MYGPU_MIP_POSITION_BITS),
                                    nir_u2f32(b, mip.level)),
                      unclamped);
   }

   return apply_swizzle(s, tex,
                        extent.probes ? average_probes(s, &point, &extent, &lod)
                                      : mygpu_sampler_sample(s, &point, &lod));
}

static nir_def *
build_bound(const struct mygpu_sampler *s, nir_tex_instr *tex,
            struct mygpu_lookup_options options)
{
   nir_builder *b = s->b;

   switch (tex->op) {
   case nir_texop_txs:
      return build_size(s, tex);
   case nir_texop_query_levels:
      return nir_iadd_imm(b, mygpu_sampler_field(s, last_level), 1);
   case nir_texop_texture_samples:
      return nir_ishl(b, nir_imm_int(b, 1),
                      mygpu_sampler_state(s, log2_samples));
   case nir_texop_txf:
   case nir_texop_txf_ms:
      return build_fetch(s, tex);
   default:
      return build_sample(s, tex, options);
   }
}

static nir_def *
build_unbound(nir_builder *b, const nir_tex_instr *tex)
{
   nir_def *zeros = nir_imm_zero(b, tex->def.num_components, tex->def.bit_size);

   if (zeros->num_components < 4 || tex->op == nir_texop_tg4)
      return zeros;

   return nir_vector_insert_imm(b, zeros, one(b, tex), 3);
}

/* Any other mismatch between shader and view still stays in bounds. */
static nir_def *
can_read(const struct mygpu_sampler *s)
{
   const uint32_t cubes =
      BITFIELD_BIT(PIPE_TEXTURE_CUBE) | BITFIELD_BIT(PIPE_TEXTURE_CUBE_ARRAY);
   const uint32_t volumes = BITFIELD_BIT(PIPE_TEXTURE_3D);
   const uint32_t buffers =
      s->dims + s->is_array > 1 ? BITFIELD_BIT(PIPE_BUFFER) : 0;
   const uint32_t targets = s->is_cube     ? cubes
                            : s->dims == 3 ? volumes
                                           : ~(cubes | volumes | buffers);

   return nir_iand(
      s->b, mygpu_sampler_has(s, format),
      mygpu_is_one_of(s->b, mygpu_sampler_state(s, target), targets));
}

nir_def *
mygpu_build_lookup(nir_builder *b, nir_tex_instr *tex,
                   struct mygpu_lookup_options options, nir_def *desc)
{
   const bool is_cube = tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE;
   struct mygpu_sampler s = {
      .b = b,
      .key = options.key,
      .desc = desc,
      .dims =
         glsl_get_sampler_dim_coordinate_components(tex->sampler_dim) - is_cube,
      .is_array = tex->is_array,
      .is_cube = is_cube,
   };

   mygpu_sampler_begin(&s);

   nir_def *readable = can_read(&s), *unbound = build_unbound(b, tex);
   if (!mygpu_may_hold(readable) || tex->op == nir_texop_samples_identical)
      return unbound;
   if (nir_def_is_const(readable))
      return build_bound(&s, tex, options);

   nir_push_if(b, readable);
   nir_def *result = build_bound(&s, tex, options);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, result, unbound);
}
