/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_draw.h"

#include "util/u_prim.h"

#include "pass/mygpu_arena.h"
#include "pass/mygpu_culling.h"
#include "pass/mygpu_framebuffer.h"
#include "pass/mygpu_submit.h"
#include "mygpu_counting.h"
#include "mygpu_hazards.h"
#include "mygpu_pipeline_fragment.h"
#include "mygpu_sieve.h"

/* These bound the memory that a pass holds on to. */
#define MAX_DRAWS          (1u << 18)
#define MAX_STREAMED_BYTES (256u << 20)

/* An idle GPU starts on a pass once it has this much, and a primitive for so
 * many samples, since the rest of it will load the tiles once more.
 */
#define EARLY_DRAWS   512
#define EARLY_CHUNKS  2048
#define EARLY_SAMPLES 16

/* Another pass costs the GPU as long as the host takes to record a thousand
 * draws. Only at the start of a frame is the GPU sure to have that to spare.
 */
#define MID_FRAME_DRAWS 4096

/* A draw from feedback reserves for a full buffer only up to this many. */
#define MAX_RESERVED_PRIMS 4096

/* How many draws go by between looks at the GPU, and at most between looks at
 * the size of the pass.
 */
#define EARLY_INTERVAL 128
static_assert(MAX_DRAWS % EARLY_INTERVAL == 0, "repeats stop at the limit");

static const char dependency[] = "a dependency";

bool
mygpu_draw_to_framebuffer(struct mygpu_drawer *drawer, bool to_clear)
{
   const struct pipe_framebuffer_state *state = &drawer->bound.framebuffer;

   if (mygpu_select_framebuffer(&drawer->batch, state))
      return true;

   /* A clear costs nothing at the start of a new pass. */
   mygpu_end_pass(&drawer->batch, "another framebuffer",
                  to_clear ? NULL : state);
   return mygpu_select_framebuffer(&drawer->batch, state);
}

static bool
should_start_early(const struct mygpu_batch *batch)
{
   const struct mygpu_shape *shape = &batch->pass->shape;
   const unsigned count = mygpu_batch_draw_count(batch);

   if (count % EARLY_INTERVAL ||
       count < (batch->timeline->is_mid_frame ? MID_FRAME_DRAWS : EARLY_DRAWS))
      return false;

   const uint64_t samples =
      (uint64_t)shape->width * shape->height * shape->layers * shape->samples;

   return (batch->waiting || mygpu_known_room(batch->pass).chunks >=
                                MAX2(EARLY_CHUNKS, samples / EARLY_SAMPLES /
                                                      MYGPU_CHUNK_SLOTS)) &&
          mygpu_point_wait(mygpu_batch_shared(batch)->dev,
                           batch->timeline->last_point, 0);
}

/* Returns NULL if the draw can join the pass. */
static const char *
reason_to_end_pass(const struct mygpu_drawer *drawer,
                   const struct mygpu_call *call,
                   const struct mygpu_demand *demand)
{
   const struct mygpu_batch *batch = &drawer->batch;

   if (!mygpu_pass_has_work(batch->pass))
      return NULL;
   if (mygpu_has_hazard(batch, &drawer->bound, &drawer->derived, call))
      return dependency;
   if (mygpu_arena_is_full(batch, demand))
      return "a full arena";
   if (mygpu_batch_draw_count(batch) >= MAX_DRAWS ||
       batch->pass->uploaded_bytes + batch->pass->uses.streamed_bytes >
          MAX_STREAMED_BYTES)
      return "its size";

   return should_start_early(batch) ? mygpu_idle_gpu : NULL;
}

static inline void
list_draw(struct mygpu_batch *batch, enum mygpu_list list, bool wanted)
{
   const uint32_t index = mygpu_batch_draw_count(batch);

   if (wanted)
      mygpu_batch_append(batch, list, &index, sizeof(index));
}

static uint32_t
opaque_series(struct mygpu_recording *pass, const struct mygpu_bound *bound,
              const struct mygpu_pipeline *pipeline, uint64_t fragment_state)
{
   const uint64_t opacity = mygpu_masks_samples(bound) ? 0 : pipeline->opacity;
   const uint64_t state =
      pipeline->fragment.flags & MYGPU_TEST_STENCIL ? fragment_state : 0;

   pass->opaque_series +=
      opacity && (opacity != pass->opacity || state != pass->opaque_state);
   pass->has_other_draws |= !opacity;
   pass->opacity = opacity;
   pass->opaque_state = state;
   return opacity ? pass->opaque_series : 0;
}

static void
add_to_pass(struct mygpu_batch *batch, const struct mygpu_pipeline *pipeline,
            const struct mygpu_draw *draw)
{
   if (draw->restarts) {
      batch->pass->longest_restarted =
         MAX2(batch->pass->longest_restarted,
              draw->indirect ? draw->index_limit : draw->count);
   }

   list_draw(batch, MYGPU_LIST_UNRESOLVED,
             draw->indirect || draw->state.counting);
   list_draw(batch, MYGPU_LIST_RESTARTED, draw->restarts);
   list_draw(batch, MYGPU_LIST_TESSELLATED, draw->state.tess);
   list_draw(batch, MYGPU_LIST_COUNTED, draw->state.counting);
   list_draw(batch, MYGPU_LIST_STIPPLED,
             pipeline->rasterizes &&
                (pipeline->setup.flags & MYGPU_SETUP_LINE_STIPPLE));
   batch->pass->draws.count++;
}

/* What follows from the state alone. */
static void
add_state_to_pass(struct mygpu_batch *batch,
                  const struct mygpu_pipeline *pipeline,
                  const struct mygpu_draw_state *state)
{
   struct mygpu_recording *pass = batch->pass;

   pass->geometry |=
      pipeline->geometry | (state->counting ? MYGPU_GEOMETRY_GENERAL : 0);
   pass->has_gs |= state->gs != 0;
   pass->uses_storage |= pipeline->uses_storage;
   pass->has_vertex_textures |= pipeline->has_vertex_textures;

   if (!pipeline->rasterizes)
      return;

   pass->rasterizes = true;
   pass->effects |= pipeline->effect;
   pass->depth_orders |= pipeline->depth_order;
   pass->has_points_or_lines |=
      pipeline->setup.corners < 3 || pipeline->setup.edges > 1;
   mygpu_framebuffer_at(batch, pass->current)->drawn = true;
   if ((pipeline->used & ~pass->used) | (pipeline->written & ~pass->written))
      mygpu_use_attachments(batch, pipeline->used, pipeline->written);
}

/* Brings the drawer up to date with its pass. Returns false if memory runs out.
 */
static bool
enter_pass(struct mygpu_drawer *drawer)
{
   if ((drawer->recorded.batch_serial != drawer->batch.serial ||
        (drawer->derived.changed & MYGPU_DIRTY_FRAMEBUFFER)) &&
       !mygpu_draw_to_framebuffer(drawer, false))
      return false;

   mygpu_check_recorded(&drawer->recorded, &drawer->derived, &drawer->batch);
   return true;
}

/* Returns whether the draw is listed. Without memory for that, it goes whole.
 */
static bool
try_culling(struct mygpu_drawer *drawer, const struct mygpu_draw *draw)
{
   struct mygpu_batch *batch = &drawer->batch;

   if (draw->state.counting || !mygpu_should_cull(batch, draw))
      return false;

   const struct mygpu_variant *variant =
      mygpu_culling_variant(drawer->derived.variants[MESA_SHADER_VERTEX]);

   if (variant)
      mygpu_list_culled(batch, draw, variant);
   return variant;
}

static bool
are_alike(const struct mygpu_draw *a, const struct mygpu_draw *b)
{
   return a->state.fragment == b->state.fragment &&
          a->state.setup == b->state.setup &&
          a->opaque_series == b->opaque_series &&
          !memcmp(&a->state.fragment_bindings, &b->state.fragment_bindings,
                  sizeof(a->state.fragment_bindings));
}

/* Returns false if memory runs out. */
static bool
draw_once(struct mygpu_drawer *drawer, const struct mygpu_call *call)
{
   struct mygpu_batch *batch = &drawer->batch;
   struct mygpu_derived *derived = &drawer->derived;

   drawer->repeat.until = 0;
   if ((drawer->bound.dirty &&
        !mygpu_derive(derived, &drawer->bound, call->vertices)) ||
       !enter_pass(drawer))
      return false;

   struct mygpu_draw *draw = mygpu_batch_next_draw(batch);
   if (!draw)
      return false;

   const struct mygpu_pipeline *pipeline = &derived->current->pipeline;
   struct mygpu_demand demand = {
      .cost = pipeline->setup.cost,
      .patch_cost = pipeline->tess.cost,
      .known = !mygpu_runs_stage(pipeline, MESA_SHADER_TESS_EVAL) &&
               !(call->indirect && call->indirect->buffer),
   };

   mygpu_describe_call(call, draw);
   if (!(pipeline->rasterizes || pipeline->has_side_effects ||
         drawer->bound.feedback_count) ||
       (demand.known && !(draw->prims && draw->instances)))
      return true;

   if (call->indirect &&
       (uint64_t)draw->prims * draw->instances > MAX_RESERVED_PRIMS)
      demand.known = false;
   if (demand.known)
      demand.most = mygpu_most_room(draw, demand.cost);

   /* A guess, until the draw is recorded. */
   demand.culled = pipeline->can_cull && batch->pass->short_lots;

   const char *reason = reason_to_end_pass(drawer, call, &demand);
   if (reason) {
      if (reason == dependency)
         mygpu_end_pass(batch, reason, NULL);
      else
         mygpu_submit_batch(batch, reason);

      if (!enter_pass(drawer) || !(draw = mygpu_batch_next_draw(batch)))
         return false;

      mygpu_describe_call(call, draw);
   }

   mygpu_record_state(&drawer->recorded, derived, &drawer->bound, batch);
   add_state_to_pass(batch, pipeline, &drawer->recorded.state);
   draw->state = drawer->recorded.state;
   mygpu_record_call(batch, call, &derived->attribs, drawer->recorded.by_span,
                     draw);
   demand.culled = pipeline->can_cull && try_culling(drawer, draw);
   draw->opaque_series = opaque_series(batch->pass, &drawer->bound, pipeline,
                                       draw->state.fragment);
   draw->can_be_hidden = pipeline->can_be_hidden;
   mygpu_note_alike(batch, draw,
                    mygpu_batch_draw_count(batch) && are_alike(draw - 1, draw));
   if (pipeline->setup.corners == 1)
      mygpu_add_sieve(batch, pipeline, draw);
   mygpu_arena_reserve(batch, draw, &demand);
   add_to_pass(batch, pipeline, draw);
   mygpu_allow_repeats(drawer, call,
                       ALIGN_POT(batch->pass->draws.count, EARLY_INTERVAL));
   return true;
}

/* The corners of the primitives that are rasterised. */
static unsigned
output_corners(const struct mygpu_bound *bound, enum mesa_prim mode)
{
   const struct mygpu_shader *gs = bound->stages[MESA_SHADER_GEOMETRY].shader;
   const struct mygpu_shader *tes = bound->stages[MESA_SHADER_TESS_EVAL].shader;

   if (gs)
      return mygpu_prim_corners(gs->nir->info.gs.output_primitive);
   if (tes && tes->nir->info.tess.point_mode)
      return 1;

   return mygpu_prim_corners(
      tes ? u_tess_prim_from_shader(tes->nir->info.tess._primitive_mode)
          : mode);
}

void
mygpu_record_draws(struct mygpu_drawer *drawer,
                   const struct pipe_draw_info *info, unsigned first_id,
                   const struct pipe_draw_indirect_info *indirect,
                   const struct pipe_draw_start_count_bias *draws,
                   unsigned draw_count,
                   const struct mygpu_vertex_state *vertices, uint32_t mask)
{
   struct mygpu_bound *bound = &drawer->bound;
   struct mygpu_attribs *attribs = &drawer->derived.attribs;
   const unsigned corners = output_corners(bound, info->mode);
   const bool commands = indirect && indirect->buffer;
   const struct mygpu_feedback_target *target =
      indirect ? mygpu_feedback_target(indirect->count_from_stream_output)
               : NULL;

   if (!bound->stages[MESA_SHADER_VERTEX].shader || (target && !target->stride))
      return;

   if (corners != bound->corners) {
      bound->corners = corners;
      bound->dirty |= MYGPU_DIRTY_PRIM;
   }

   if (!mygpu_has_vertices(drawer, vertices, mask)) {
      attribs->serial = vertices ? vertices->serial : 0;
      attribs->mask = mask;
      bound->dirty |= MYGPU_DIRTY_ATTRIBS;
   }

   for (unsigned i = 0; i < (commands ? indirect->draw_count : draw_count);
        i++) {
      const struct mygpu_call call = {
         .info = info,
         .indirect = commands || target ? indirect : NULL,
         .vertices = vertices,
         .range = draws[commands ? 0 : i],
         .draw_id = first_id + (commands || info->increment_draw_id ? i : 0),
         .index = i,
      };

      if (!indirect &&
          mygpu_try_repeat(drawer, info, &call.range, call.draw_id))
         continue;

      if (!draw_once(drawer, &call))
         mygpu_out_of_memory(&drawer->batch.timeline->failure, "a draw");
   }
}
