/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Records draws. Each reserves the most of the arena that it could need, so no
 * kernel can run out, and one that does not fit goes on in the next pass.
 */

#include "util/u_prim.h"

#include "mygpu_emit.h"
#include "mygpu_feedback.h"
#include "resource/mygpu_resource.h"

/* The runs of a draw with restart must leave room for its primitives. */
#define MAX_RUNS_SIZE (1u << 30)

struct draw_call {
   const struct pipe_draw_info *info;
   struct pipe_draw_start_count_bias range;
   struct mygpu_feedback_target *counted_from;
};

static bool
emit_state(struct mygpu_context *ctx)
{
   struct mygpu_stage *vertex = &ctx->stages[MESA_SHADER_VERTEX];
   struct mygpu_stage *fragment = &ctx->stages[MESA_SHADER_FRAGMENT];

   if (!(ctx->dirty | vertex->dirty | fragment->dirty))
      return true;

   if (!mygpu_emit_vertex(ctx) || !mygpu_emit_fragment(ctx))
      return false;

   mygpu_emit_setup(ctx);
   mygpu_emit_counting(ctx);
   ctx->dirty = vertex->dirty = fragment->dirty = 0;
   return true;
}

static void
emit_indices(struct mygpu_context *ctx, const struct draw_call *call,
             struct mygpu_draw *draw)
{
   const struct pipe_draw_info *info = call->info;

   draw->index_size = info->index_size;
   draw->bias = call->range.index_bias;
   draw->restart_index = info->restart_index;

   if (info->has_user_indices) {
      draw->indices =
         mygpu_batch_upload(&ctx->batch,
                            (const uint8_t *)info->index.user +
                               (size_t)draw->start * info->index_size,
                            (size_t)draw->count * info->index_size);
      draw->index_limit = draw->count;
      draw->start = 0;
   } else {
      struct mygpu_mem *mem = mygpu_resource(info->index.resource)->mem;

      mygpu_batch_use(&ctx->batch, mem, MYGPU_READ);
      draw->indices = mem->va;
      draw->index_limit = info->index.resource->width0 / info->index_size;
   }
}

/* Fills in all of a record but its share of the draw. */
static bool
emit_draw(struct mygpu_context *ctx, const struct draw_call *call,
          struct mygpu_draw *draw)
{
   if (!emit_state(ctx))
      return false;

   *draw = (struct mygpu_draw){
      .state = ctx->emitted.state,
      .mode = call->info->mode,
      .start = call->range.start,
      .count = call->range.count,
      .base_instance = call->info->start_instance,
   };

   if (call->info->index_size)
      emit_indices(ctx, call, draw);

   if (call->counted_from) {
      mygpu_batch_use(&ctx->batch, call->counted_from->filled, MYGPU_READ);
      draw->filled = call->counted_from->filled->va;
      draw->filled_stride = call->counted_from->stride;
   }

   return true;
}

static bool
has_restart(const struct draw_call *call)
{
   return call->info->index_size && call->info->primitive_restart;
}

/* Each run has a primitive, and all but the last end in a restart. */
static uint64_t
runs_size(const struct draw_call *call)
{
   const uint64_t shortest = mygpu_prim_corners(call->info->mode) + 1;

   return has_restart(call)
             ? (call->range.count / shortest + 1) * sizeof(struct mygpu_run)
             : 0;
}

static uint32_t
chunk_vertex_size(const struct mygpu_context *ctx, unsigned mode)
{
   return MYGPU_CHUNK_SLOTS * mygpu_prim_corners(mode) *
          ctx->emitted.setup.vertex_size;
}

/* How many more primitives of this draw the pass can take. */
static uint32_t
room_for_prims(const struct mygpu_context *ctx, unsigned mode)
{
   const struct mygpu_pass_summary *pass = &ctx->batch.pass;
   const struct mygpu_setup_state *setup = &ctx->emitted.setup;
   const uint64_t used =
      pass->arena_used + (uint64_t)pass->chunks * MYGPU_CHUNK_SIZE;
   const uint32_t chunk_size = MYGPU_CHUNK_SIZE + chunk_vertex_size(ctx, mode) +
                               MYGPU_CHUNK_SLOTS * setup->extra_size;

   if (used >= MYGPU_MAX_ARENA_SIZE)
      return 0;

   return (uint32_t)(MYGPU_MAX_ARENA_SIZE - used) / chunk_size *
          MYGPU_CHUNK_SLOTS / setup->slots_per_prim;
}

static uint32_t
reserve(struct mygpu_pass_summary *pass, uint32_t size)
{
   pass->arena_used += size;
   return pass->arena_used - size;
}

static void
add_record(struct mygpu_context *ctx, const struct draw_call *call,
           struct mygpu_draw *draw)
{
   struct mygpu_batch *batch = &ctx->batch;
   struct mygpu_pass_summary *pass = &batch->pass;
   const struct mygpu_setup_state *setup = &ctx->emitted.setup;
   const uint32_t index = mygpu_batch_draw_count(batch);
   const uint32_t chunks =
      DIV_ROUND_UP(draw->prims * setup->slots_per_prim, MYGPU_CHUNK_SLOTS);

   draw->first_chunk = pass->chunks;
   draw->vertices = reserve(pass, chunks * chunk_vertex_size(ctx, draw->mode));
   draw->extras = reserve(pass, chunks * MYGPU_CHUNK_SLOTS * setup->extra_size);
   draw->runs = reserve(pass, runs_size(call));
   mygpu_batch_append(batch, MYGPU_LIST_DRAWS, draw, sizeof(*draw));

   pass->chunks += chunks;
   for (uint32_t chunk = ALIGN_POT(draw->first_chunk, MYGPU_GROUP_CHUNKS);
        chunk < pass->chunks; chunk += MYGPU_GROUP_CHUNKS)
      mygpu_batch_append(batch, MYGPU_LIST_GROUP_DRAWS, &index, sizeof(index));

   if (has_restart(call))
      mygpu_batch_append(batch, MYGPU_LIST_RESTARTED, &index, sizeof(index));
   if (draw->filled || draw->state.counting)
      mygpu_batch_append(batch, MYGPU_LIST_COUNTED, &index, sizeof(index));

   if (!(setup->flags & MYGPU_SETUP_DISCARD)) {
      if (setup->flags & MYGPU_SETUP_LINE_STIPPLE)
         mygpu_batch_append(batch, MYGPU_LIST_STIPPLED, &index, sizeof(index));

      pass->rasterizes = true;
      mygpu_pass_use_attachments(ctx, ctx->emitted.used, ctx->emitted.written);
   }
}

static void
record_draw(struct mygpu_context *ctx, const struct draw_call *call)
{
   const struct pipe_draw_info *info = call->info;
   const uint32_t prims = mygpu_prim_count(info->mode, call->range.count);
   uint32_t instance = 0, prim = 0;

   while (prims && instance < info->instance_count) {
      const bool first = !mygpu_batch_has_work(&ctx->batch);
      struct mygpu_draw draw;

      ctx->batch.hazard = false;
      if (!emit_draw(ctx, call, &draw)) {
         mesa_loge("mygpu: out of memory, so a draw is lost");
         return;
      }

      if (!ctx->emitted.rasterizes && !draw.state.counting)
         return;

      const uint32_t room = room_for_prims(ctx, info->mode);
      if (!first && (ctx->batch.hazard || !room)) {
         mygpu_flush(ctx, room ? "a dependency" : "a full arena");
         continue;
      }

      draw.first_instance = instance;
      draw.first_prim = prim;
      draw.prims_per_instance = prims;

      if (prim == 0 && prims <= room) {
         draw.instances = MIN2(info->instance_count - instance, room / prims);
         draw.prims = draw.instances * prims;
         instance += draw.instances;
      } else {
         draw.instances = 1;
         draw.prims = MIN2(prims - prim, room);
         prim = (prim + draw.prims) % prims;
         instance += prim == 0;
      }

      add_record(ctx, call, &draw);
   }
}

/* Returns false if nothing was ever captured. */
static bool
count_from_feedback(struct draw_call *call,
                    struct pipe_stream_output_target *base)
{
   struct mygpu_feedback_target *target = mygpu_feedback_target(base);

   if (!target->filled || !target->stride)
      return false;

   call->counted_from = target;
   call->range = (struct pipe_draw_start_count_bias){
      .count = base->buffer_size / target->stride,
   };
   return true;
}

static void
draw_vbo(struct pipe_context *pipe, const struct pipe_draw_info *info,
         unsigned drawid_offset, const struct pipe_draw_indirect_info *indirect,
         const struct pipe_draw_start_count_bias *draws, unsigned draw_count)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   const enum mesa_prim reduced = u_reduced_prim(info->mode);

   if (!ctx->stages[MESA_SHADER_VERTEX].shader)
      return;

   if (reduced != ctx->reduced_prim) {
      ctx->reduced_prim = reduced;
      ctx->dirty |= MYGPU_DIRTY_PRIM;
   }

   for (unsigned i = 0; i < draw_count; i++) {
      struct draw_call call = {info, draws[i], NULL};

      if (indirect && indirect->count_from_stream_output &&
          !count_from_feedback(&call, indirect->count_from_stream_output))
         return;

      if (runs_size(&call) > MAX_RUNS_SIZE)
         mesa_loge("mygpu: a draw with primitive restart has too many indices");
      else
         record_draw(ctx, &call);
   }
}

void
mygpu_init_draw_functions(struct pipe_context *pipe)
{
   pipe->draw_vbo = draw_vbo;
}
