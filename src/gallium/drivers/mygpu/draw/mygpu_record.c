/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_record.h"

#include "pass/mygpu_late_code.h"
#include "mygpu_bindings.h"
#include "mygpu_counting.h"
#include "mygpu_pipeline_fragment.h"
#include "mygpu_pipeline_setup.h"
#include "mygpu_query.h"

static const struct mygpu_variant *
variant_of(const struct mygpu_derived *derived, mesa_shader_stage type)
{
   return mygpu_runs_stage(&derived->current->pipeline, type)
             ? derived->variants[type]
             : NULL;
}

/* For the uploaded word at an address. It is 0 until the variant is ready. */
static uint64_t
code_for(struct mygpu_batch *batch, const struct mygpu_variant *variant,
         uint64_t address)
{
   if (!variant)
      return 0;
   if (likely(mygpu_variant_is_ready(variant)))
      return variant->program.code;

   mygpu_want_code(batch, variant, MYGPU_CODE_IN_WORD, address);
   return 0;
}

static void
note_callee(struct mygpu_batch *batch, mesa_shader_stage type,
            const struct mygpu_variant *variant)
{
   if (likely(mygpu_variant_is_ready(variant))) {
      mygpu_note_callee(batch->pass,
                        type == MESA_SHADER_FRAGMENT ? MYGPU_CALLER_TILE
                                                     : MYGPU_CALLER_GEOMETRY,
                        variant);
   } else {
      mygpu_want_code(batch, variant, MYGPU_CODE_NOWHERE, 0);
   }
}

static struct mygpu_bindings *
bindings_of(struct mygpu_recorded *recorded, mesa_shader_stage type)
{
   return type == MESA_SHADER_VERTEX     ? &recorded->state.vertex_bindings
          : type == MESA_SHADER_FRAGMENT ? &recorded->state.fragment_bindings
                                         : &recorded->bindings[type];
}

static uint64_t
record_tess(const struct mygpu_recorded *recorded,
            const struct mygpu_derived *derived, struct mygpu_batch *batch)
{
   uint64_t address;
   struct mygpu_tess_state *tess =
      mygpu_batch_alloc(batch, sizeof(*tess), &address);

   if (!tess)
      return 0;

   *tess = derived->current->pipeline.tess;
   tess->control = recorded->bindings[MESA_SHADER_TESS_CTRL];
   tess->evaluation = recorded->bindings[MESA_SHADER_TESS_EVAL];
   tess->vertex_shader =
      code_for(batch, variant_of(derived, MESA_SHADER_VERTEX),
               address + offsetof(struct mygpu_tess_state, vertex_shader));
   tess->control_shader =
      code_for(batch, variant_of(derived, MESA_SHADER_TESS_CTRL),
               address + offsetof(struct mygpu_tess_state, control_shader));
   return address;
}

static uint64_t
record_gs(const struct mygpu_recorded *recorded,
          const struct mygpu_derived *derived, struct mygpu_batch *batch)
{
   uint64_t address;
   struct mygpu_gs_state *gs = mygpu_batch_alloc(batch, sizeof(*gs), &address);

   if (!gs)
      return 0;

   *gs = derived->current->pipeline.gs;
   gs->bindings = recorded->bindings[MESA_SHADER_GEOMETRY];
   gs->shader = code_for(batch, variant_of(derived, MESA_SHADER_GEOMETRY),
                         address + offsetof(struct mygpu_gs_state, shader));
   return address;
}

/* Returns whether the record must be uploaded again, and expects that it is. */
static bool
renew(struct mygpu_uploaded *uploaded, const struct mygpu_variant *variant,
      uint64_t epoch)
{
   const bool outdated =
      uploaded->variant != variant || uploaded->epoch != epoch;

   assert(epoch);
   uploaded->variant = variant;
   uploaded->epoch = epoch;
   return outdated;
}

static uint64_t
record_setup(const struct mygpu_recorded *recorded,
             struct mygpu_derived *derived, const struct mygpu_bound *bound,
             struct mygpu_batch *batch)
{
   const struct mygpu_setup_state *from = &derived->current->pipeline.setup;
   struct mygpu_uploaded *uploaded = &derived->current->setup;

   if (renew(uploaded, variant_of(derived, mygpu_input_stage(bound)),
             recorded->setup_epoch)) {
      struct mygpu_setup_state *setup =
         mygpu_batch_alloc(batch,
                           offsetof(struct mygpu_setup_state,
                                    viewports[mygpu_viewport_count(from)]),
                           &uploaded->address);

      if (setup) {
         memcpy(setup, from, offsetof(struct mygpu_setup_state, viewports));
         if (likely(mygpu_variant_is_ready(uploaded->variant)))
            mygpu_set_input_code(setup, uploaded->variant);
         else
            mygpu_want_code(batch, uploaded->variant, MYGPU_CODE_IN_SETUP_STATE,
                            uploaded->address);
         setup->first_layer = batch->pass->current;
         mygpu_add_viewports(setup, bound);
      }
   }

   return uploaded->address;
}

static uint64_t
record_fragment(const struct mygpu_recorded *recorded,
                struct mygpu_derived *derived, const struct mygpu_bound *bound,
                struct mygpu_batch *batch)
{
   struct mygpu_uploaded *uploaded = &derived->current->fragment;

   if (renew(uploaded, variant_of(derived, MESA_SHADER_FRAGMENT),
             recorded->fragment_epoch)) {
      struct mygpu_fragment_state state = derived->current->pipeline.fragment;
      const struct mygpu_variant *variant = uploaded->variant;
      const bool is_late = variant && !mygpu_variant_is_ready(variant);

      mygpu_add_fragment_values(&state, bound);
      if (variant && !is_late)
         mygpu_set_fragment_code(batch, &state, variant);
      state.samples_passed =
         mygpu_running_counter(batch, bound, MYGPU_COUNT_SAMPLES);
      state.invocations = mygpu_running_counter(batch, bound, MYGPU_COUNT_FS);
      if (bound->rasterizer->poly_stipple_enable)
         state.polygon_pattern =
            mygpu_batch_upload(batch, &bound->stipple, sizeof(bound->stipple));

      uploaded->address = mygpu_batch_upload(batch, &state, sizeof(state));
      if (is_late)
         mygpu_want_code(batch, variant, MYGPU_CODE_IN_FRAGMENT_STATE,
                         uploaded->address);
   }

   return uploaded->address;
}

void
mygpu_record_state(struct mygpu_recorded *recorded,
                   struct mygpu_derived *derived,
                   const struct mygpu_bound *bound, struct mygpu_batch *batch)
{
   const struct mygpu_pipeline *pipeline = &derived->current->pipeline;
   struct mygpu_draw_state *state = &recorded->state;
   const uint64_t changed = derived->changed;

   assert(!bound->dirty && recorded->batch_serial == batch->serial);

   /* A stage that does not run keeps its flags until it does. */
   derived->changed &= MYGPU_STAGES_DIRTY(MYGPU_STAGE_DIRTY_ALL);
   u_foreach_bit(i, pipeline->stages) {
      const unsigned what =
         changed >> MYGPU_STAGE_SHIFT(i) & MYGPU_STAGE_DIRTY_ALL;

      if (what & MYGPU_STAGE_DIRTY_VARIANT)
         note_callee(batch, i, derived->variants[i]);
      if (what)
         mygpu_record_bindings(batch, bound, i, what, derived->variants[i],
                               bindings_of(recorded, i));
      derived->changed &= ~MYGPU_STAGE_DIRTY(i, MYGPU_STAGE_DIRTY_ALL);
   }

   if (changed == derived->changed)
      return;

   if (changed & MYGPU_DIRTY_ATTRIBS)
      recorded->by_span =
         mygpu_record_attribs(batch, &derived->attribs, &state->attribs);

   state->tess = mygpu_runs_stage(pipeline, MESA_SHADER_TESS_EVAL)
                    ? record_tess(recorded, derived, batch)
                    : 0;
   state->gs = mygpu_runs_stage(pipeline, MESA_SHADER_GEOMETRY)
                  ? record_gs(recorded, derived, batch)
                  : 0;

   recorded->setup_epoch +=
      !!(changed & (MYGPU_DIRTY_VIEWPORT | MYGPU_DIRTY_FRAMEBUFFER));
   recorded->fragment_epoch +=
      !!(changed & (MYGPU_DIRTY_FRAGMENT_VALUES | MYGPU_DIRTY_QUERIES));
   state->setup = record_setup(recorded, derived, bound, batch);
   state->fragment = record_fragment(recorded, derived, bound, batch);

   if ((changed & (MYGPU_DIRTY_QUERIES | MYGPU_DIRTY_FEEDBACK)) ||
       (bound->feedback_count && (changed & MYGPU_DIRTY_PIPELINE)))
      state->counting =
         mygpu_record_counting(batch, bound, bound->feedback_count);
}
