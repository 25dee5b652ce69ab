/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Records draws. One of known size reserves the most of the arena that it could
 * need, so no kernel can run out. If any draw's size is up to the GPU, or too
 * much for the arena, the GPU shares the arena out for the whole pass.
 */

#include "util/u_prim.h"

#include "mygpu_draw.h"
#include "mygpu_emit.h"
#include "mygpu_feedback.h"
#include "resource/mygpu_resource.h"

/* The least room for a draw's runs. With more, it takes fewer rounds. */
#define MIN_RUNS_SIZE 4096

/* These bound the memory that a pass holds on to. */
#define MAX_DRAWS          (1u << 18)
#define MAX_STREAMED_BYTES (256u << 20)

/* An idle GPU starts on a pass once it has this much, and a primitive for so
 * many samples, since the rest of it will load the tiles once more.
 */
#define EARLY_DRAWS   512
#define EARLY_CHUNKS  2048
#define EARLY_SAMPLES 16

/* How many draws go by between looks at the GPU. */
#define EARLY_INTERVAL 128

struct draw_call {
   const struct pipe_draw_info *info;
   const struct pipe_draw_indirect_info *indirect;
   /* In place of the bound vertex buffers, if not NULL. */
   const struct mygpu_vertex_state *vertices;
   struct pipe_draw_start_count_bias range;
   unsigned draw_id, index;
};

static bool
emit_state(struct mygpu_context *ctx, const struct mygpu_vertex_state *vertices)
{
   uint32_t dirty = ctx->dirty;

   for (unsigned i = 0; i <= MESA_SHADER_FRAGMENT; i++)
      dirty |= ctx->stages[i].dirty;
   if (!dirty)
      return true;

   /* Mesa binds a state object even if there was no memory to make it. */
   if (!ctx->blend || !ctx->rasterizer || !ctx->depth_stencil ||
       !(vertices || ctx->vertex_elements))
      return false;

   mygpu_recent_restore(ctx);
   if (!mygpu_emit_vertex(ctx, vertices) || !mygpu_emit_amplify(ctx) ||
       !mygpu_emit_fragment(ctx))
      return false;

   mygpu_emit_setup(ctx);
   mygpu_emit_counting(ctx);
   mygpu_recent_save(ctx);

   ctx->dirty = 0;
   for (unsigned i = 0; i <= MESA_SHADER_FRAGMENT; i++)
      ctx->stages[i].dirty = 0;
   return true;
}

static void
emit_indices(struct mygpu_context *ctx, const struct draw_call *call,
             struct mygpu_draw *draw)
{
   const struct pipe_draw_info *info = call->info;

   draw->index_size = info->index_size;
   draw->bias = call->range.index_bias;
   draw->restarts = info->primitive_restart && info->mode != MESA_PRIM_PATCHES;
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
      draw->indices = mygpu_read_buffer(ctx, info->index.resource, 0);
      draw->index_limit = info->index.resource->width0 / info->index_size;
   }

   /* The search for restarts must end soon, whatever the count. */
   if (draw->restarts)
      draw->count = MIN2(draw->count, draw->index_limit);
}

/* Leaves in the draw the most vertices that it can have, where that matters. */
static void
emit_indirect(struct mygpu_context *ctx, const struct draw_call *call,
              struct mygpu_draw *draw)
{
   const struct pipe_draw_indirect_info *from = call->indirect;
   struct mygpu_feedback_target *target =
      mygpu_feedback_target(from->count_from_stream_output);
   struct mygpu_indirect indirect = {.index = call->index};

   if (target) {
      mygpu_batch_use(&ctx->batch, target->filled, MYGPU_READ);
      indirect.command = target->filled->va;
      indirect.feedback_stride = target->stride;
      draw->start = 0;
      draw->count = target->base.buffer_size / target->stride;
   } else {
      indirect.command =
         mygpu_read_buffer(ctx, from->buffer,
                           from->offset + (uint64_t)call->index * from->stride);
   }

   if (from->indirect_draw_count) {
      indirect.draw_count = mygpu_read_buffer(ctx, from->indirect_draw_count,
                                              from->indirect_draw_count_offset);
   }

   draw->indirect =
      mygpu_batch_upload(&ctx->batch, &indirect, sizeof(indirect));
}

/* Fills in all of a record but its shares of the arena. */
static bool
emit_draw(struct mygpu_context *ctx, const struct draw_call *call,
          struct mygpu_draw *draw)
{
   if (!emit_state(ctx, call->vertices))
      return false;

   *draw = (struct mygpu_draw){
      .state = ctx->emitted.state,
      .mode = call->info->mode,
      .start = call->range.start,
      .count = call->range.count,
      .instances = call->info->instance_count,
      .base_instance = call->info->start_instance,
      .draw_id = call->draw_id,
   };

   if (call->info->index_size)
      emit_indices(ctx, call, draw);
   if (call->indirect)
      emit_indirect(ctx, call, draw);

   draw->prims = mygpu_prim_count(draw->mode, draw->count);
   return true;
}

static uint64_t
runs_size(const struct mygpu_draw *draw)
{
   return draw->restarts ? mygpu_runs_size(draw->mode, draw->count) : 0;
}

/* What a draw of known size would take of the arena, or more than there is. */
static uint64_t
arena_needed(const struct mygpu_context *ctx, const struct mygpu_draw *draw)
{
   const struct mygpu_cost cost = ctx->emitted.pipeline.cost;
   const uint64_t prims =
      MIN2((uint64_t)draw->prims * draw->instances, ctx->screen->arena_limit);

   return runs_size(draw) + prims * cost.bytes +
          DIV_ROUND_UP(prims * cost.slots, MYGPU_CHUNK_SLOTS) *
             MYGPU_CHUNK_SIZE;
}

static void
reserve(struct mygpu_context *ctx, struct mygpu_draw *draw)
{
   struct mygpu_pass_summary *pass = &ctx->batch.pass;
   const struct mygpu_cost cost = ctx->emitted.pipeline.cost;
   const uint32_t prims = draw->prims * draw->instances;

   draw->shares[MYGPU_FRONT].memory = pass->bytes;
   pass->bytes += runs_size(draw);

   draw->shares[MYGPU_BACK] = (struct mygpu_share){
      .count = prims,
      .first_chunk = pass->chunks,
      .memory = pass->bytes,
   };
   pass->bytes += prims * cost.bytes;
   pass->chunks += mygpu_chunk_count(cost, prims);
}

static void
note_cost(struct mygpu_cost *largest, struct mygpu_cost cost)
{
   largest->bytes = MAX2(largest->bytes, cost.bytes);
   largest->slots = MAX2(largest->slots, cost.slots);
}

static inline void
list_draw(struct mygpu_batch *batch, enum mygpu_list list, bool wanted)
{
   const uint32_t index = mygpu_batch_draw_count(batch);

   if (wanted)
      mygpu_batch_append(batch, list, &index, sizeof(index));
}

static void
add_record(struct mygpu_context *ctx, const struct mygpu_draw *draw)
{
   struct mygpu_batch *batch = &ctx->batch;
   struct mygpu_pass_summary *pass = &batch->pass;
   const struct mygpu_pipeline *pipeline = &ctx->emitted.pipeline;

   note_cost(&pass->largest[MYGPU_BACK], pipeline->cost);
   note_cost(&pass->largest[MYGPU_FRONT],
             draw->state.tess
                ? ctx->emitted.tess.cost
                : (struct mygpu_cost){draw->restarts ? MIN_RUNS_SIZE : 0, 0});
   pass->has_gs |= draw->state.gs != 0;

   list_draw(batch, MYGPU_LIST_UNRESOLVED,
             draw->indirect || draw->state.counting);
   list_draw(batch, MYGPU_LIST_RESTARTED, draw->restarts);
   list_draw(batch, MYGPU_LIST_TESSELLATED, draw->state.tess);
   list_draw(batch, MYGPU_LIST_COUNTED, draw->state.counting);
   list_draw(batch, MYGPU_LIST_STIPPLED,
             pipeline->rasterizes &&
                (pipeline->setup_flags & MYGPU_SETUP_LINE_STIPPLE));
   batch->lists[MYGPU_LIST_DRAWS].size += sizeof(*draw);

   if (pipeline->rasterizes) {
      pass->rasterizes = true;
      pass->effects |= pipeline->effect;
      mygpu_pass_use_attachments(ctx, pipeline->used, pipeline->written);
   }
}

static bool
has_effect(const struct mygpu_context *ctx, const struct mygpu_draw *draw)
{
   bool effect = ctx->emitted.pipeline.rasterizes || draw->state.counting;

   for (unsigned i = 0; i < MESA_SHADER_FRAGMENT && !effect; i++)
      effect = ctx->stages[i].shader &&
               ctx->stages[i].shader->nir->info.writes_memory;
   return effect;
}

static bool
should_start_early(const struct mygpu_context *ctx)
{
   const struct mygpu_batch *batch = &ctx->batch;
   const unsigned count = mygpu_batch_draw_count(batch);

   if (count % EARLY_INTERVAL || count < EARLY_DRAWS)
      return false;

   const uint64_t samples =
      (uint64_t)ctx->framebuffer.width * ctx->framebuffer.height *
      mygpu_framebuffer_layers(ctx) * mygpu_framebuffer_samples(ctx);

   return batch->pass.chunks >=
             MAX2(EARLY_CHUNKS, samples / EARLY_SAMPLES / MYGPU_CHUNK_SLOTS) &&
          mygpu_point_wait(batch->dev, batch->last_point, 0);
}

/* Returns why the pass must end first, or NULL once the draw is dealt with. */
static const char *
try_draw(struct mygpu_context *ctx, const struct draw_call *call)
{
   struct mygpu_batch *batch = &ctx->batch;
   const bool first = !mygpu_batch_has_work(batch);
   struct util_dynarray *draws = &batch->lists[MYGPU_LIST_DRAWS];

   if (should_start_early(ctx))
      return "an idle GPU";

   /* The record is made in its place, and counts once it is added. */
   struct mygpu_draw *draw =
      util_dynarray_ensure_cap(draws, draws->size + sizeof(*draw));

   batch->hazard = false;
   if (!draw || !emit_draw(ctx, call, draw)) {
      mygpu_out_of_memory(ctx, "a draw");
      return NULL;
   }

   if (!first && (batch->hazard ||
                  mygpu_pass_has_read(ctx, ctx->emitted.pipeline.written)))
      return "a dependency";

   const bool known =
      !draw->state.tess && !(call->indirect && call->indirect->buffer);
   const uint64_t needed = known ? arena_needed(ctx, draw) : 0;

   if (!has_effect(ctx, draw) || (known && !(draw->prims && draw->instances)))
      return NULL;

   if (mygpu_batch_draw_count(batch) >= MAX_DRAWS ||
       (!first && batch->pass.streamed_bytes > MAX_STREAMED_BYTES))
      return "its size";

   if (needed <= ctx->screen->arena_limit && batch->pass.known_size &&
       batch->pass.known_size + needed > ctx->screen->arena_limit)
      return "a full arena";

   batch->pass.known_size += needed;
   batch->pass.planned |= !known || needed > ctx->screen->arena_limit;
   if (!batch->pass.planned)
      reserve(ctx, draw);

   add_record(ctx, draw);
   return NULL;
}

/* The corners of the primitives that are rasterised. */
static unsigned
output_corners(const struct mygpu_context *ctx, enum mesa_prim mode)
{
   const struct mygpu_shader *gs = ctx->stages[MESA_SHADER_GEOMETRY].shader;
   const struct mygpu_shader *tes = ctx->stages[MESA_SHADER_TESS_EVAL].shader;

   if (gs)
      return mygpu_prim_corners(gs->nir->info.gs.output_primitive);
   if (tes && tes->nir->info.tess.point_mode)
      return 1;

   return mygpu_prim_corners(
      tes ? u_tess_prim_from_shader(tes->nir->info.tess._primitive_mode)
          : mode);
}

void
mygpu_record_draws(struct mygpu_context *ctx, const struct pipe_draw_info *info,
                   unsigned first_id,
                   const struct pipe_draw_indirect_info *indirect,
                   const struct pipe_draw_start_count_bias *draws,
                   unsigned draw_count,
                   const struct mygpu_vertex_state *vertices, uint32_t mask)
{
   const uint64_t serial = vertices ? vertices->serial : 0;
   const unsigned corners = output_corners(ctx, info->mode);
   const bool commands = indirect && indirect->buffer;
   const struct mygpu_feedback_target *target =
      indirect ? mygpu_feedback_target(indirect->count_from_stream_output)
               : NULL;

   if (!ctx->stages[MESA_SHADER_VERTEX].shader || (target && !target->stride))
      return;

   if (corners != ctx->corners) {
      ctx->corners = corners;
      ctx->dirty |= MYGPU_DIRTY_PRIM;
   }

   if (serial != ctx->emitted.vertices_serial ||
       mask != ctx->emitted.vertices_mask) {
      ctx->emitted.vertices_serial = serial;
      ctx->emitted.vertices_mask = mask;
      ctx->dirty |= MYGPU_DIRTY_ATTRIBS;
   }

   for (unsigned i = 0; i < (commands ? indirect->draw_count : draw_count);
        i++) {
      const struct draw_call call = {
         .info = info,
         .indirect = commands || target ? indirect : NULL,
         .vertices = vertices,
         .range = draws[commands ? 0 : i],
         .draw_id = first_id + (commands || info->increment_draw_id ? i : 0),
         .index = i,
      };

      for (const char *reason; (reason = try_draw(ctx, &call));)
         mygpu_flush(ctx, reason);
   }
}

static void
draw_vbo(struct pipe_context *pipe, const struct pipe_draw_info *info,
         unsigned first_id, const struct pipe_draw_indirect_info *indirect,
         const struct pipe_draw_start_count_bias *draws, unsigned draw_count)
{
   mygpu_record_draws(mygpu_context(pipe), info, first_id, indirect, draws,
                      draw_count, NULL, 0);
}

void
mygpu_init_draw_functions(struct pipe_context *pipe)
{
   pipe->draw_vbo = draw_vbo;
   pipe->draw_vertex_state = mygpu_draw_vertex_state;
}
