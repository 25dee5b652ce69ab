/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The tests on fragments, and the variant of the shader that writes them. */

#include "util/format/u_format.h"

#include "mygpu_emit.h"
#include "mygpu_query.h"

#define KEY_STATE                                                              \
   (MYGPU_DIRTY_FRAMEBUFFER | MYGPU_DIRTY_RASTERIZER | MYGPU_DIRTY_BLEND |     \
    MYGPU_DIRTY_DEPTH_STENCIL | MYGPU_DIRTY_PRIM | MYGPU_DIRTY_QUERIES |       \
    MYGPU_DIRTY_MIN_SAMPLES)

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
counts_samples(const struct mygpu_context *ctx)
{
   return mygpu_is_counting(ctx, MYGPU_COUNT_SAMPLES);
}

static bool
tests_depth(const struct mygpu_context *ctx)
{
   return ctx->framebuffer.zsbuf.texture && ctx->depth_stencil->depth_enabled;
}

static bool
tests_stencil(const struct mygpu_context *ctx)
{
   return ctx->framebuffer.zsbuf.texture &&
          ctx->depth_stencil->stencil[0].enabled &&
          util_format_has_stencil(
             util_format_description(ctx->framebuffer.zsbuf.format));
}

static bool
writes_depth_or_stencil(const struct mygpu_context *ctx)
{
   const struct pipe_depth_stencil_alpha_state *zs = ctx->depth_stencil;

   return (tests_depth(ctx) && zs->depth_writemask) ||
          (tests_stencil(ctx) && (util_writes_stencil(&zs->stencil[0]) ||
                                  util_writes_stencil(&zs->stencil[1])));
}

/* Returns the colour attachments that are written, and adds those read. */
static uint32_t
key_colors(const struct mygpu_context *ctx, const shader_info *info,
           uint32_t *read, struct mygpu_fragment_key *key)
{
   const struct pipe_blend_state *blend = ctx->blend;
   uint32_t written = 0;

   for (unsigned i = 0; i < ctx->framebuffer.nr_cbufs; i++) {
      const struct pipe_surface *surface = &ctx->framebuffer.cbufs[i];
      const struct pipe_rt_blend_state *rt =
         &blend->rt[blend->independent_blend_enable ? i : 0];

      const uint64_t outputs = BITFIELD64_BIT(FRAG_RESULT_COLOR) |
                               BITFIELD64_BIT(FRAG_RESULT_DATA0 + i);

      if (!surface->texture)
         continue;

      if (info->fs.uses_fbfetch_output && (info->outputs_read & outputs)) {
         *read |= BITFIELD_BIT(i);
         key->formats[i] = surface->format;
      }

      if (!rt->colormask || !(info->outputs_written & outputs))
         continue;

      written |= BITFIELD_BIT(i);
      key->formats[i] = surface->format;
      if (rt->blend_enable)
         key->blends[i] = *rt;
      key->blends[i].colormask = rt->colormask;
   }

   key->has_logic_op = blend->logicop_enable;
   key->logic_op = blend->logicop_enable ? blend->logicop_func : 0;
   key->clamp_color = ctx->rasterizer->clamp_fragment_color;

   if (mygpu_is_multisampled(ctx) &&
       !util_format_is_pure_integer(ctx->framebuffer.cbufs[0].format)) {
      key->alpha_to_coverage = blend->alpha_to_coverage;
      key->alpha_to_one = blend->alpha_to_one;
   }

   return written;
}

/* Tests are late only where the shader can change what they do. */
static void
key_tests(const struct mygpu_context *ctx, const shader_info *info,
          struct mygpu_fragment_key *key)
{
   const bool tests = tests_depth(ctx) || tests_stencil(ctx);
   const bool kills =
      info->fs.uses_discard || key->alpha_to_coverage || key->smooth ||
      (info->outputs_written & BITFIELD64_BIT(FRAG_RESULT_SAMPLE_MASK));
   const bool exports =
      info->outputs_written &
      (BITFIELD64_BIT(FRAG_RESULT_DEPTH) | BITFIELD64_BIT(FRAG_RESULT_STENCIL));

   /* Early tests would hide fragments, or samples, from these. */
   const bool observes =
      info->writes_memory ||
      BITSET_TEST(info->system_values_read, SYSTEM_VALUE_SAMPLE_MASK_IN);

   key->late =
      !info->fs.early_fragment_tests &&
      (((exports || observes) && tests) ||
       (kills && (writes_depth_or_stencil(ctx) || counts_samples(ctx))));

   if (key->late) {
      key->zs_format =
         tests ? mygpu_zs_format(&ctx->framebuffer.zsbuf) : MYGPU_ZS_NONE;
      key->count_samples = counts_samples(ctx);
   }
}

static void
key_inputs(const struct mygpu_context *ctx, const shader_info *info,
           struct mygpu_fragment_key *key)
{
   /* Mesa may have made system values of these inputs. */
   uint64_t inputs = info->inputs_read;
   if (BITSET_TEST(info->system_values_read, SYSTEM_VALUE_PRIMITIVE_ID))
      inputs |= VARYING_BIT_PRIMITIVE_ID;
   if (BITSET_TEST(info->system_values_read, SYSTEM_VALUE_LAYER_ID))
      inputs |= VARYING_BIT_LAYER;

   key->vertex_slots =
      mygpu_last_shader(ctx)->slots & BITFIELD64_MASK(util_last_bit64(inputs));
   key->samples = mygpu_framebuffer_samples(ctx);
   key->multisample = mygpu_is_multisampled(ctx);
   key->per_sample = (key->samples > 1 && info->fs.uses_fbfetch_output) ||
                     (key->multisample &&
                      (info->fs.uses_sample_shading || ctx->min_samples > 1));
   key->smooth = mygpu_smooths_points(ctx) || mygpu_smooths_lines(ctx);
   key->count_invocations = mygpu_is_counting(ctx, MYGPU_COUNT_FS);

   if (mygpu_draws(ctx, PIPE_POLYGON_MODE_POINT))
      key->sprite_coords =
         ctx->rasterizer->sprite_coord_enable & (inputs >> VARYING_SLOT_TEX0);
}

static enum mygpu_effect
fragment_effect(const struct mygpu_context *ctx)
{
   const enum pipe_compare_func func = ctx->depth_stencil->depth_func;

   if (ctx->emitted.pipeline.shades || !writes_depth_or_stencil(ctx) ||
       tests_stencil(ctx) || counts_samples(ctx) ||
       ctx->rasterizer->depth_clamp || mygpu_framebuffer_samples(ctx) > 1)
      return MYGPU_NEEDS_ORDER;

   return func == PIPE_FUNC_LESS || func == PIPE_FUNC_LEQUAL
             ? MYGPU_KEEPS_LEAST_DEPTH
          : func == PIPE_FUNC_GREATER || func == PIPE_FUNC_GEQUAL
             ? MYGPU_KEEPS_GREATEST_DEPTH
             : MYGPU_NEEDS_ORDER;
}

/* Also works out what the draw's fragments do. */
static void
make_key(struct mygpu_context *ctx, struct mygpu_fragment_key *key)
{
   const struct mygpu_shader *shader = ctx->stages[MESA_SHADER_FRAGMENT].shader;
   const uint32_t zs = BITFIELD_BIT(MYGPU_ZS_ATTACHMENT);
   struct mygpu_pipeline *pipeline = &ctx->emitted.pipeline;
   uint32_t colors = 0, read = 0;
   bool must_run = false;

   if (shader) {
      const shader_info *info = &shader->nir->info;

      key_inputs(ctx, info, key);
      colors = key_colors(ctx, info, &read, key);
      key_tests(ctx, info, key);
      must_run = info->writes_memory || key->count_invocations;
   }

   const bool rasterized = pipeline->rasterizes;

   pipeline->used =
      colors | read | (tests_depth(ctx) || tests_stencil(ctx) ? zs : 0);
   pipeline->written = colors | (writes_depth_or_stencil(ctx) ? zs : 0);
   pipeline->rasterizes =
      !ctx->rasterizer->rasterizer_discard &&
      (pipeline->written || must_run || counts_samples(ctx));
   pipeline->shades = pipeline->rasterizes && (colors || must_run || key->late);

   pipeline->effect = fragment_effect(ctx);

   if (pipeline->rasterizes != rasterized)
      ctx->dirty |= MYGPU_DIRTY_PRIM;
}

/* Leaves out those that nothing can reach. */
static uint32_t
stencil_ops(const struct mygpu_context *ctx,
            const struct pipe_stencil_state *face)
{
   if (!face->writemask)
      return 0;

   return face->zpass_op | (tests_depth(ctx) ? face->zfail_op << 8 : 0) |
          (face->func != PIPE_FUNC_ALWAYS ? face->fail_op << 16 : 0);
}

static struct mygpu_stencil_face
stencil_face(const struct mygpu_context *ctx, bool back)
{
   const unsigned i = back && ctx->depth_stencil->stencil[1].enabled;
   const struct pipe_stencil_state *face = &ctx->depth_stencil->stencil[i];

   return (struct mygpu_stencil_face){
      .compare = compare_range(face->func),
      .reference = ctx->stencil_ref.ref_value[i],
      .value_mask = face->valuemask,
      .write_mask = face->writemask,
      .ops = stencil_ops(ctx, face),
   };
}

static void
describe_tests(struct mygpu_context *ctx, struct mygpu_fragment_state *state)
{
   const struct pipe_depth_stencil_alpha_state *zs = ctx->depth_stencil;
   const unsigned samples = BITFIELD_MASK(mygpu_framebuffer_samples(ctx));

   state->flags |=
      (mygpu_is_multisampled(ctx) ? ctx->sample_mask & samples : samples)
      << MYGPU_TEST_SAMPLE_MASK_SHIFT;

   state->depth_compare =
      compare_range(tests_depth(ctx) ? zs->depth_func : PIPE_FUNC_ALWAYS);
   if (tests_depth(ctx) && zs->depth_writemask)
      state->flags |= MYGPU_TEST_DEPTH_WRITE;
   if (mygpu_is_multisampled(ctx))
      state->flags |= MYGPU_PRIM_MULTISAMPLE;

   if (ctx->rasterizer->depth_clamp)
      state->flags |= MYGPU_TEST_DEPTH_CLAMP;

   if (tests_stencil(ctx)) {
      state->flags |= MYGPU_TEST_STENCIL;
      state->stencil[0] = stencil_face(ctx, true);
      state->stencil[1] = stencil_face(ctx, false);
   }

   state->samples_passed = mygpu_running_counter(ctx, MYGPU_COUNT_SAMPLES);
   state->invocations = mygpu_running_counter(ctx, MYGPU_COUNT_FS);
   if (state->samples_passed)
      state->flags |= MYGPU_TEST_COUNT;
}

static void
emit_state(struct mygpu_context *ctx)
{
   const struct mygpu_variant *variant =
      ctx->stages[MESA_SHADER_FRAGMENT].variant;
   const struct pipe_rasterizer_state *rast = ctx->rasterizer;
   struct mygpu_fragment_state state = {
      .line_pattern = rast->line_stipple_pattern,
      .line_repeat = rast->line_stipple_factor + 1,
   };

   describe_tests(ctx, &state);
   memcpy(state.blend_color, ctx->blend_color.color, sizeof(state.blend_color));

   if (ctx->emitted.pipeline.shades) {
      state.shader = variant->program.code;
      state.flags |=
         MYGPU_TEST_SHADE | (variant->key.fragment.late ? MYGPU_TEST_LATE : 0);
   }

   if (!(state.flags & MYGPU_TEST_LATE) &&
       (tests_depth(ctx) || tests_stencil(ctx)))
      state.flags |= MYGPU_TEST_EARLY;

   if (rast->poly_stipple_enable) {
      state.polygon_pattern =
         mygpu_batch_upload(&ctx->batch, &ctx->stipple, sizeof(ctx->stipple));
   }

   ctx->emitted.state.fragment =
      mygpu_batch_upload(&ctx->batch, &state, sizeof(state));
}

bool
mygpu_emit_fragment(struct mygpu_context *ctx)
{
   struct mygpu_stage *stage = &ctx->stages[MESA_SHADER_FRAGMENT];
   struct mygpu_bindings *bindings = &ctx->emitted.state.fragment_bindings;

   if ((stage->dirty & MYGPU_STAGE_DIRTY_SHADER) || (ctx->dirty & KEY_STATE) ||
       mygpu_geometry_changed(ctx)) {
      const bool shaded = ctx->emitted.pipeline.shades;
      struct mygpu_key key;

      memset(&key, 0, MYGPU_KEY_STATE_SIZE);
      make_key(ctx, &key.fragment);

      /* Bindings are not recorded while the shader has no work. */
      if (ctx->emitted.pipeline.shades != shaded)
         stage->dirty = ~0u;

      if (ctx->emitted.pipeline.shades &&
          !mygpu_emit_stage(ctx, MESA_SHADER_FRAGMENT, &key, bindings))
         return false;
   } else if (ctx->emitted.pipeline.shades &&
              !mygpu_emit_bindings(ctx, MESA_SHADER_FRAGMENT, bindings)) {
      return false;
   }

   if ((stage->dirty & MYGPU_STAGE_DIRTY_SHADER) ||
       (ctx->dirty & (KEY_STATE | MYGPU_DIRTY_FRAGMENT_VALUES)))
      emit_state(ctx);

   return true;
}
