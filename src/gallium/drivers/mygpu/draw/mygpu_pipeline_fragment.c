/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipeline_fragment.h"

#include "util/format/u_format.h"

#include "pass/mygpu_framebuffer.h"

static struct mygpu_compare
compare_range(enum pipe_compare_func func)
{
   const uint32_t negative = 0x80000000;

   switch (func) {
   case PIPE_FUNC_NEVER:
      return (struct mygpu_compare){0, 0};
   case PIPE_FUNC_LESS:
      return (struct mygpu_compare){negative, negative};
   case PIPE_FUNC_EQUAL:
      return (struct mygpu_compare){0, 1};
   case PIPE_FUNC_LEQUAL:
      return (struct mygpu_compare){negative, negative + 1};
   case PIPE_FUNC_GREATER:
      return (struct mygpu_compare){1, negative - 1};
   case PIPE_FUNC_NOTEQUAL:
      return (struct mygpu_compare){1, UINT32_MAX};
   case PIPE_FUNC_GEQUAL:
      return (struct mygpu_compare){0, negative};
   default:
      /* This leaves out only a difference that depths up to 1 cannot have. */
      return (struct mygpu_compare){negative, UINT32_MAX};
   }
}

static bool
counts_samples(const struct mygpu_bound *bound)
{
   return mygpu_is_counting(bound, MYGPU_COUNT_SAMPLES);
}

static bool
tests_depth(const struct mygpu_bound *bound)
{
   return mygpu_shape_zs_format(&bound->shape) &&
          bound->depth_stencil->depth_enabled;
}

static bool
tests_stencil(const struct mygpu_bound *bound)
{
   return mygpu_shape_zs_format(&bound->shape) &&
          bound->depth_stencil->stencil[0].enabled &&
          util_format_has_stencil(util_format_description(
             bound->shape.formats[MYGPU_ZS_ATTACHMENT]));
}

static bool
writes_depth_or_stencil(const struct mygpu_bound *bound)
{
   const struct pipe_depth_stencil_alpha_state *zs = bound->depth_stencil;

   return (tests_depth(bound) && zs->depth_writemask) ||
          (tests_stencil(bound) && (util_writes_stencil(&zs->stencil[0]) ||
                                    util_writes_stencil(&zs->stencil[1])));
}

/* Returns the colour attachments that are written, and adds those read. */
static uint32_t
key_colors(const struct mygpu_bound *bound, const shader_info *info,
           uint32_t *read, struct mygpu_fragment_key *key)
{
   const struct pipe_blend_state *blend = bound->blend;
   uint32_t written = 0;

   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      const enum pipe_format format = bound->shape.formats[i];
      const struct pipe_rt_blend_state *rt =
         &blend->rt[blend->independent_blend_enable ? i : 0];

      const uint64_t outputs = BITFIELD64_BIT(FRAG_RESULT_COLOR) |
                               BITFIELD64_BIT(FRAG_RESULT_DATA0 + i);

      if (format == PIPE_FORMAT_NONE)
         continue;

      if (info->fs.uses_fbfetch_output && (info->outputs_read & outputs)) {
         *read |= BITFIELD_BIT(i);
         key->formats[i] = format;
      }

      if (!rt->colormask || !(info->outputs_written & outputs))
         continue;

      written |= BITFIELD_BIT(i);
      key->formats[i] = format;
      if (rt->blend_enable)
         key->blends[i] = *rt;
      key->blends[i].colormask = rt->colormask;
   }

   key->has_logic_op = blend->logicop_enable;
   key->logic_op = blend->logicop_enable ? blend->logicop_func : 0;
   key->clamp_color = bound->rasterizer->clamp_fragment_color;

   if (mygpu_is_multisampled(bound) &&
       !util_format_is_pure_integer(bound->shape.formats[0])) {
      key->alpha_to_coverage = blend->alpha_to_coverage;
      key->alpha_to_one = blend->alpha_to_one;
   }

   return written;
}

/* Whether the shader can take samples from its fragment. */
static bool
kills(const shader_info *info, const struct mygpu_fragment_key *key)
{
   return info->fs.uses_discard || key->alpha_to_coverage || key->smooth ||
          (info->outputs_written & BITFIELD64_BIT(FRAG_RESULT_SAMPLE_MASK));
}

static bool
exports(const shader_info *info)
{
   return info->outputs_written & (BITFIELD64_BIT(FRAG_RESULT_DEPTH) |
                                   BITFIELD64_BIT(FRAG_RESULT_STENCIL));
}

/* Tests are late only where the shader can change what they do. */
static void
key_tests(const struct mygpu_bound *bound, const shader_info *info,
          struct mygpu_fragment_key *key)
{
   const bool tests = tests_depth(bound) || tests_stencil(bound);

   /* Early tests would hide fragments, or samples, from these. */
   const bool observes =
      info->writes_memory ||
      BITSET_TEST(info->system_values_read, SYSTEM_VALUE_SAMPLE_MASK_IN);

   key->late = !info->fs.early_fragment_tests &&
               (((exports(info) || observes) && tests) ||
                (kills(info, key) &&
                 (writes_depth_or_stencil(bound) || counts_samples(bound))));

   if (key->late) {
      key->zs_format =
         tests ? mygpu_shape_zs_format(&bound->shape) : MYGPU_ZS_NONE;
      key->count_samples = counts_samples(bound);
   }
}

static void
key_inputs(const struct mygpu_bound *bound, const shader_info *info,
           struct mygpu_fragment_key *key)
{
   /* Mesa may have made system values of these inputs. */
   uint64_t inputs = info->inputs_read;
   if (BITSET_TEST(info->system_values_read, SYSTEM_VALUE_PRIMITIVE_ID))
      inputs |= VARYING_BIT_PRIMITIVE_ID;
   if (BITSET_TEST(info->system_values_read, SYSTEM_VALUE_LAYER_ID))
      inputs |= VARYING_BIT_LAYER;

   key->vertex_slots = mygpu_last_shader(bound)->slots &
                       BITFIELD64_MASK(util_last_bit64(inputs));
   key->samples = bound->shape.samples;
   key->multisample = mygpu_is_multisampled(bound);
   key->per_sample = (key->samples > 1 && info->fs.uses_fbfetch_output) ||
                     (key->multisample &&
                      (info->fs.uses_sample_shading || bound->min_samples > 1));
   key->smooth = mygpu_smooths_points(bound) || mygpu_smooths_lines(bound);
   key->count_invocations = mygpu_is_counting(bound, MYGPU_COUNT_FS);

   if (mygpu_draws(bound, PIPE_POLYGON_MODE_POINT))
      key->sprite_coords =
         bound->rasterizer->sprite_coord_enable & (inputs >> VARYING_SLOT_TEX0);
}

static enum mygpu_effect
depth_order(const struct mygpu_bound *bound)
{
   const enum pipe_compare_func func = bound->depth_stencil->depth_func;

   return func == PIPE_FUNC_LESS || func == PIPE_FUNC_LEQUAL
             ? MYGPU_KEEPS_LEAST_DEPTH
          : func == PIPE_FUNC_GREATER || func == PIPE_FUNC_GEQUAL
             ? MYGPU_KEEPS_GREATEST_DEPTH
             : MYGPU_NEEDS_ORDER;
}

static enum mygpu_effect
fragment_effect(const struct mygpu_bound *bound, bool shades)
{
   if (shades || !writes_depth_or_stencil(bound) || tests_stencil(bound) ||
       counts_samples(bound) || bound->rasterizer->depth_clamp ||
       bound->shape.samples > 1)
      return MYGPU_NEEDS_ORDER;

   return depth_order(bound);
}

/* Whether a shader's result depends on which other samples have passed. */
static bool
sees_coverage(const shader_info *info, bool multisample)
{
   const BITSET_WORD *read = info->system_values_read;

   return BITSET_TEST(read, SYSTEM_VALUE_HELPER_INVOCATION) ||
          BITSET_TEST(read, SYSTEM_VALUE_SAMPLE_MASK_IN) ||
          (multisample &&
           (BITSET_TEST(read, SYSTEM_VALUE_BARYCENTRIC_PERSP_CENTROID) ||
            BITSET_TEST(read, SYSTEM_VALUE_BARYCENTRIC_LINEAR_CENTROID)));
}

/* Whether a fragment that passes the tests sets its samples, whatever they
 * held, and does nothing else.
 */
static bool
only_replaces(const struct mygpu_bound *bound,
              const struct mygpu_fragment_key *key)
{
   const struct mygpu_shader *shader =
      bound->stages[MESA_SHADER_FRAGMENT].shader;
   const shader_info *info = shader ? &shader->nir->info : NULL;

   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++) {
      if (key->blends[i].blend_enable)
         return false;
   }

   return !key->has_logic_op && !key->count_invocations && !key->late &&
          !counts_samples(bound) &&
          !(info &&
            (info->writes_memory || info->fs.uses_fbfetch_output ||
             kills(info, key) || sees_coverage(info, key->multisample)));
}

static uint64_t
opacity(const struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct mygpu_fragment_state *state = &pipeline->fragment;
   const bool keeps_best_depth =
      pipeline->can_be_hidden && (state->flags & MYGPU_TEST_DEPTH_WRITE) &&
      !(tests_stencil(bound) && bound->depth_stencil->stencil[1].enabled);

   if ((!keeps_best_depth && (tests_depth(bound) || tests_stencil(bound))) ||
       !only_replaces(bound, &pipeline->fragment_key))
      return 0;

   uint64_t value =
      keeps_best_depth ? bound->depth_stencil->depth_func : PIPE_FUNC_ALWAYS;

   assert(value);
   for (unsigned i = 0; i < MYGPU_COLOR_ATTACHMENTS; i++)
      value = value << 4 | pipeline->fragment_key.blends[i].colormask;
   return value;
}

static void
describe_hiding(struct mygpu_pipeline *pipeline,
                const struct mygpu_bound *bound)
{
   const struct mygpu_fragment_state *state = &pipeline->fragment;

   pipeline->can_be_hidden =
      tests_depth(bound) && depth_order(bound) != MYGPU_NEEDS_ORDER &&
      (state->flags & (MYGPU_TEST_EARLY | MYGPU_TEST_DEPTH_CLAMP)) ==
         MYGPU_TEST_EARLY &&
      !state->stencil[0].ops && !state->stencil[1].ops;
   pipeline->opacity = opacity(pipeline, bound);
   pipeline->depth_order =
      pipeline->can_be_hidden || (state->flags & MYGPU_TEST_DEPTH_WRITE)
         ? depth_order(bound)
         : 0;
}

/* Also works out what the draw's fragments do. */
static void
make_key(struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct mygpu_shader *shader =
      bound->stages[MESA_SHADER_FRAGMENT].shader;
   const uint32_t zs = BITFIELD_BIT(MYGPU_ZS_ATTACHMENT);
   struct mygpu_fragment_key *key = &pipeline->fragment_key;
   uint32_t colors = 0, read = 0;
   bool must_run = false;

   if (shader) {
      const shader_info *info = &shader->nir->info;

      key_inputs(bound, info, key);
      colors = key_colors(bound, info, &read, key);
      key_tests(bound, info, key);
      must_run = info->writes_memory || key->count_invocations;
   }

   pipeline->used =
      colors | read | (tests_depth(bound) || tests_stencil(bound) ? zs : 0);
   pipeline->written = colors | (writes_depth_or_stencil(bound) ? zs : 0);
   pipeline->rasterizes =
      !bound->rasterizer->rasterizer_discard &&
      (pipeline->written || must_run || counts_samples(bound));

   const bool shades =
      pipeline->rasterizes && (colors || must_run || key->late);

   pipeline->stages |= shades << MESA_SHADER_FRAGMENT;
   pipeline->effect = fragment_effect(bound, shades);
}

/* Leaves out those that nothing can reach. */
static uint32_t
stencil_ops(const struct mygpu_bound *bound,
            const struct pipe_stencil_state *face)
{
   if (!face->writemask)
      return 0;

   return face->zpass_op | (tests_depth(bound) ? face->zfail_op << 8 : 0) |
          (face->func != PIPE_FUNC_ALWAYS ? face->fail_op << 16 : 0);
}

static struct mygpu_stencil_face
stencil_face(const struct mygpu_bound *bound, bool back)
{
   const unsigned i = back && bound->depth_stencil->stencil[1].enabled;
   const struct pipe_stencil_state *face = &bound->depth_stencil->stencil[i];

   return (struct mygpu_stencil_face){
      .compare = compare_range(face->func),
      .value_mask = face->valuemask,
      .write_mask = face->writemask,
      .ops = stencil_ops(bound, face),
   };
}

/* For a draw with late tests: whether a fragment that fails on depth before it
 * is shaded is sure to fail later, and then to have done nothing.
 */
static bool
can_fail_early(const struct mygpu_pipeline *pipeline,
               const struct mygpu_bound *bound)
{
   const struct mygpu_fragment_state *state = &pipeline->fragment;
   const shader_info *info =
      &bound->stages[MESA_SHADER_FRAGMENT].shader->nir->info;

   return tests_depth(bound) && depth_order(bound) != MYGPU_NEEDS_ORDER &&
          !state->stencil[0].ops && !state->stencil[1].ops && !exports(info) &&
          !info->writes_memory &&
          !sees_coverage(info, pipeline->fragment_key.multisample);
}

static void
describe_tests(struct mygpu_pipeline *pipeline, const struct mygpu_bound *bound)
{
   const struct pipe_depth_stencil_alpha_state *zs = bound->depth_stencil;
   struct mygpu_fragment_state *state = &pipeline->fragment;

   state->depth_compare =
      compare_range(tests_depth(bound) ? zs->depth_func : PIPE_FUNC_ALWAYS);
   if (tests_depth(bound) && zs->depth_writemask)
      state->flags |= MYGPU_TEST_DEPTH_WRITE;
   if (mygpu_is_multisampled(bound))
      state->flags |= MYGPU_PRIM_MULTISAMPLE;

   if (bound->rasterizer->depth_clamp)
      state->flags |= MYGPU_TEST_DEPTH_CLAMP;

   if (tests_stencil(bound)) {
      state->flags |= MYGPU_TEST_STENCIL;
      state->stencil[0] = stencil_face(bound, true);
      state->stencil[1] = stencil_face(bound, false);
   }

   if (counts_samples(bound))
      state->flags |= MYGPU_TEST_COUNT;

   if (mygpu_runs_stage(pipeline, MESA_SHADER_FRAGMENT)) {
      const shader_info *info =
         &bound->stages[MESA_SHADER_FRAGMENT].shader->nir->info;

      state->flags |=
         MYGPU_TEST_SHADE | (pipeline->fragment_key.late ? MYGPU_TEST_LATE : 0);
      if (info->writes_memory || info->fs.uses_fbfetch_output)
         state->flags |= MYGPU_TEST_WHOLE_PIXELS;
   }

   if (state->flags & MYGPU_TEST_LATE
          ? can_fail_early(pipeline, bound)
          : tests_depth(bound) || tests_stencil(bound))
      state->flags |= MYGPU_TEST_EARLY;
}

void
mygpu_derive_fragment(struct mygpu_pipeline *pipeline,
                      const struct mygpu_bound *bound)
{
   make_key(pipeline, bound);
   describe_tests(pipeline, bound);
   describe_hiding(pipeline, bound);
   pipeline->fragment.line_pattern = bound->rasterizer->line_stipple_pattern;
   pipeline->fragment.line_repeat = bound->rasterizer->line_stipple_factor + 1;
}

bool
mygpu_masks_samples(const struct mygpu_bound *bound)
{
   return (~bound->sample_mask & BITFIELD_MASK(bound->shape.samples)) &&
          mygpu_is_multisampled(bound);
}

void
mygpu_add_fragment_values(struct mygpu_fragment_state *state,
                          const struct mygpu_bound *bound)
{
   const unsigned samples = BITFIELD_MASK(bound->shape.samples);

   state->flags |=
      (mygpu_is_multisampled(bound) ? bound->sample_mask & samples : samples)
      << MYGPU_TEST_SAMPLE_MASK_SHIFT;

   state->stencil[0].reference =
      bound->stencil_ref.ref_value[bound->depth_stencil->stencil[1].enabled];
   state->stencil[1].reference = bound->stencil_ref.ref_value[0];
   memcpy(state->blend_color, bound->blend_color.color,
          sizeof(state->blend_color));
}
