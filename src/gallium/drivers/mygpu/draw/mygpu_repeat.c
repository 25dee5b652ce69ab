/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_repeat.h"

#include "pass/mygpu_arena.h"
#include "pass/mygpu_culling.h"
#include "mygpu_bindings.h"
#include "mygpu_draw.h"
#include "mygpu_sieve.h"

#define UNIFORMS_DIRTY(stage)                                                  \
   MYGPU_STAGE_DIRTY(stage, MYGPU_STAGE_DIRTY_UNIFORMS)

/* Such a draw is in none of the pass's lists of special cases. */
static bool
is_plain(const struct mygpu_pipeline *pipeline, const struct mygpu_draw *draw)
{
   return pipeline->rasterizes && pipeline->setup.cost.slots &&
          !(pipeline->setup.flags & MYGPU_SETUP_LINE_STIPPLE) &&
          !draw->state.counting && !draw->state.tess && !draw->state.gs &&
          !draw->indirect && !draw->restarts && !draw->sieve;
}

static inline const struct mygpu_storage *
indices_of(const struct pipe_draw_info *info)
{
   assert(!info->index_size || !info->has_user_indices);
   return info->index_size
             ? mygpu_resource_peek(mygpu_resource(info->index.resource))
             : NULL;
}

/* Points and lines repeat only in their own mode. */
static uint32_t
like_modes(enum mesa_prim mode)
{
   return mygpu_prim_corners(mode) == 3
             ? BITFIELD_RANGE(MESA_PRIM_TRIANGLES,
                              MESA_PRIM_POLYGON - MESA_PRIM_TRIANGLES + 1)
             : BITFIELD_BIT(mode);
}

void
mygpu_allow_repeats(struct mygpu_drawer *drawer, const struct mygpu_call *call,
                    unsigned until)
{
   const struct mygpu_batch *batch = &drawer->batch;
   const struct mygpu_pipeline *pipeline = &drawer->derived.current->pipeline;
   const struct mygpu_draw *last =
      &batch->pass->draws.records[batch->pass->draws.count - 1];

   assert(batch->pass->draws.count && !drawer->repeat.until);
   if (!is_plain(pipeline, last) || drawer->recorded.by_span ||
       (call->info->index_size && call->info->has_user_indices))
      return;

   /* Other ranges must need nothing noted, so all the indices count as read. */
   const struct mygpu_storage *indices = indices_of(call->info);

   if (indices && (indices->va != last->indices ||
                   batch->pass->uses.read[mygpu_uses_slot(indices)] != indices))
      return;

   drawer->repeat = (struct mygpu_repeat){
      .until = MIN2(until, batch->pass->draws.capacity),
      .batch_serial = batch->serial,
      .indices = indices,
      .modes = like_modes(last->mode),
      .spare_prims = mygpu_arena_spare_prims(batch, pipeline->setup.cost),
   };
}

static inline bool
has_same_state(const struct mygpu_drawer *drawer)
{
   const struct mygpu_batch *batch = &drawer->batch;

   return batch->pass->draws.count < drawer->repeat.until &&
          batch->serial == drawer->repeat.batch_serial &&
          !(drawer->bound.dirty & ~(UNIFORMS_DIRTY(MESA_SHADER_VERTEX) |
                                    UNIFORMS_DIRTY(MESA_SHADER_FRAGMENT))) &&
          drawer->recorded.renames == mygpu_timeline_renames(batch->timeline);
}

static inline bool
has_same_indices(const struct mygpu_drawer *drawer,
                 const struct pipe_draw_info *info,
                 const struct mygpu_draw *last)
{
   const struct mygpu_storage *indices = drawer->repeat.indices;

   if (info->index_size != last->index_size)
      return false;

   return !indices ||
          (!info->has_user_indices && !info->primitive_restart &&
           indices_of(info) == indices &&
           !mygpu_uses_hazard(&drawer->batch.pass->uses, indices, MYGPU_READ));
}

static ALWAYS_INLINE void
record_uniforms(struct mygpu_drawer *drawer, mesa_shader_stage type,
                struct mygpu_bindings *recorded)
{
   /* A stage that does not run keeps its flag until it does. */
   if ((drawer->bound.dirty & UNIFORMS_DIRTY(type)) &&
       mygpu_runs_stage(&drawer->derived.current->pipeline, type)) {
      drawer->bound.dirty &= ~UNIFORMS_DIRTY(type);
      mygpu_record_uniforms(&drawer->batch, &drawer->bound.stages[type],
                            drawer->derived.variants[type], recorded);
   }
}

bool
mygpu_try_repeat(struct mygpu_drawer *drawer, const struct pipe_draw_info *info,
                 const struct pipe_draw_start_count_bias *range,
                 unsigned draw_id)
{
   struct mygpu_batch *batch = &drawer->batch;

   if (!has_same_state(drawer))
      return false;

   struct mygpu_draw *draw =
      &batch->pass->draws.records[batch->pass->draws.count];
   const struct mygpu_pipeline *pipeline = &drawer->derived.current->pipeline;
   const uint32_t prims = mygpu_prim_count(info->mode, range->count);
   const uint64_t total = (uint64_t)prims * info->instance_count;

   if (!has_same_indices(drawer, info, draw - 1) || !total ||
       !(drawer->repeat.modes >> info->mode & 1) ||
       total >
          (info->mode == MESA_PRIM_POINTS ? MYGPU_MIN_SIEVED - 1 : INT32_MAX))
      return false;

   /* A draw's last chunk may be all but empty. */
   drawer->repeat.spare_prims -= total + MYGPU_CHUNK_SLOTS;
   if (drawer->repeat.spare_prims < 0)
      return false;

   memcpy(&draw->state + 1, &draw[-1].state + 1,
          sizeof(*draw) - sizeof(draw->state));
   draw->mode = info->mode;
   draw->start = range->start;
   draw->count = range->count;
   draw->bias = info->index_size ? range->index_bias : 0;
   draw->instances = info->instance_count;
   draw->base_instance = info->start_instance;
   draw->draw_id = draw_id;
   draw->prims = prims;

   struct mygpu_draw_state *state = &drawer->recorded.state;
   const struct mygpu_range before = state->fragment_bindings.uniforms;
   bool culled = false;

   record_uniforms(drawer, MESA_SHADER_VERTEX, &state->vertex_bindings);
   record_uniforms(drawer, MESA_SHADER_FRAGMENT, &state->fragment_bindings);
   draw->state = *state;
   mygpu_note_alike(
      batch, draw,
      !memcmp(&before, &state->fragment_bindings.uniforms, sizeof(before)));

   if (pipeline->can_cull) {
      const struct mygpu_variant *variant =
         p_atomic_read(&drawer->derived.variants[MESA_SHADER_VERTEX]->culling);

      if (variant)
         culled = mygpu_cull_if_worthwhile(batch, draw, variant);
      else if (mygpu_should_cull(batch, draw))
         return false;
   }

   mygpu_arena_reserve_again(batch, draw, pipeline->setup.cost, culled);
   batch->pass->draws.count++;
   return true;
}
