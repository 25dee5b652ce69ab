/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_call.h"

#include "mygpu_counting.h"

/* An indirect command has at most this many bytes. */
#define COMMAND_SIZE 20

static struct mygpu_feedback_target *
target_of(const struct mygpu_call *call)
{
   return call->indirect
             ? mygpu_feedback_target(call->indirect->count_from_stream_output)
             : NULL;
}

void
mygpu_describe_call(const struct mygpu_call *call, struct mygpu_draw *draw)
{
   const struct pipe_draw_info *info = call->info;
   const struct mygpu_feedback_target *target = target_of(call);

   memset(&draw->state + 1, 0, sizeof(*draw) - sizeof(draw->state));
   draw->mode = info->mode;
   draw->start = target ? 0 : call->range.start;
   draw->count =
      target ? target->base.buffer_size / target->stride : call->range.count;
   draw->instances = info->instance_count;
   draw->base_instance = info->start_instance;
   draw->draw_id = call->draw_id;

   if (info->index_size) {
      draw->index_size = info->index_size;
      draw->bias = call->range.index_bias;
      draw->restarts =
         info->primitive_restart && info->mode != MESA_PRIM_PATCHES;
      draw->restart_index = info->restart_index;
      draw->index_limit = info->has_user_indices
                             ? draw->count
                             : info->index.resource->width0 / info->index_size;
   }

   /* The search for restarts must end soon, whatever the count. */
   if (draw->restarts)
      draw->count = MIN2(draw->count, draw->index_limit);

   draw->prims = mygpu_prim_count(draw->mode, draw->count);
}

static uint64_t
read_bytes(struct mygpu_batch *batch, struct pipe_resource *buffer,
           uint64_t start, uint64_t size)
{
   const struct mygpu_span span = {MIN2(start, UINT32_MAX),
                                   MIN2(start + size, UINT32_MAX)};

   return mygpu_batch_read(batch, mygpu_resource(buffer), span);
}

static void
record_indices(struct mygpu_batch *batch, const struct mygpu_call *call,
               struct mygpu_draw *draw)
{
   const struct pipe_draw_info *info = call->info;
   const uint64_t start = (uint64_t)draw->start * info->index_size;
   const uint64_t size = (uint64_t)draw->count * info->index_size;

   if (info->has_user_indices) {
      draw->indices = mygpu_batch_upload(
         batch, (const uint8_t *)info->index.user + start, size);
      draw->start = 0;
   } else if (call->indirect) {
      draw->indices = read_bytes(batch, info->index.resource, 0, UINT32_MAX);
   } else {
      draw->indices = read_bytes(batch, info->index.resource, start, size);
   }
}

static void
record_indirect(struct mygpu_batch *batch, const struct mygpu_call *call,
                struct mygpu_draw *draw)
{
   const struct pipe_draw_indirect_info *from = call->indirect;
   const struct mygpu_feedback_target *target = target_of(call);
   struct mygpu_indirect indirect = {.index = call->index};

   if (target) {
      indirect.command =
         mygpu_batch_use_storage(batch, target->filled, MYGPU_READ);
      indirect.feedback_stride = target->stride;
   } else {
      const uint64_t at = from->offset + (uint64_t)call->index * from->stride;

      indirect.command = read_bytes(batch, from->buffer, at, COMMAND_SIZE) + at;
   }

   if (from->indirect_draw_count) {
      const uint64_t at = from->indirect_draw_count_offset;

      assert(call->index < from->draw_count);
      indirect.later_draws = from->draw_count - 1 - call->index;
      indirect.draw_count =
         read_bytes(batch, from->indirect_draw_count, at, sizeof(uint32_t)) +
         at;
   }

   draw->indirect = mygpu_batch_upload(batch, &indirect, sizeof(indirect));
}

static void
record_vertices(struct mygpu_batch *batch, const struct mygpu_call *call,
                const struct mygpu_attribs *attribs, uint32_t by_span)
{
   const struct pipe_draw_info *info = call->info;
   int64_t first = call->range.start;
   int64_t last = first + call->range.count - 1;

   if (info->index_size) {
      first = (int64_t)info->min_index + call->range.index_bias;
      last = (int64_t)info->max_index + call->range.index_bias;
   }

   /* Numbers that wrap could be any. */
   if (call->indirect || (info->index_size && !info->index_bounds_valid) ||
       first < 0 || last < first || last > UINT32_MAX) {
      first = 0;
      last = UINT32_MAX;
   }

   mygpu_record_vertex_spans(batch, attribs, by_span, first, last);
}

void
mygpu_record_call(struct mygpu_batch *batch, const struct mygpu_call *call,
                  const struct mygpu_attribs *attribs, uint32_t by_span,
                  struct mygpu_draw *draw)
{
   if (call->info->index_size)
      record_indices(batch, call, draw);
   if (call->indirect)
      record_indirect(batch, call, draw);
   if (by_span)
      record_vertices(batch, call, attribs, by_span);
}
