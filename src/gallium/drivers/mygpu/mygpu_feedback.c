/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Transform feedback, and the rest of what the count kernel does for a draw. */

#include "mygpu_feedback.h"

#include "mygpu_emit.h"
#include "mygpu_query.h"
#include "resource/mygpu_resource.h"

static struct mygpu_feedback_buffer
describe_target(struct mygpu_context *ctx, struct mygpu_feedback_target *target,
                uint32_t stride, uint32_t stream)
{
   const struct pipe_stream_output_target *base = &target->base;
   struct mygpu_resource *rsc = mygpu_resource(base->buffer);
   const unsigned offset = MIN2(base->buffer_offset, rsc->base.width0);
   const unsigned size = MIN2(base->buffer_size, rsc->base.width0 - offset);

   /* Draws that append to the same targets are in order already. */
   if (ctx->dirty & MYGPU_DIRTY_FEEDBACK)
      mygpu_batch_use(&ctx->batch, rsc->mem, MYGPU_WRITE);
   else
      mygpu_batch_keep(&ctx->batch, rsc->mem, MYGPU_WRITE);

   mygpu_batch_keep(&ctx->batch, target->filled, MYGPU_WRITE);
   mygpu_buffer_mark_valid(rsc, offset, offset + size);
   target->stride = stride;

   return (struct mygpu_feedback_buffer){
      rsc->mem->va + offset, target->filled->va, size, stride, stream};
}

static void
describe_feedback(struct mygpu_context *ctx, struct mygpu_counting *counting)
{
   const struct mygpu_shader *shader = mygpu_last_shader(ctx);
   const struct util_dynarray *words = &shader->feedback_words;

   for (unsigned i = 0; i < PIPE_MAX_SO_BUFFERS; i++) {
      struct mygpu_feedback_target *target =
         mygpu_feedback_target(ctx->feedback[i]);

      if (!shader->feedback_strides[i])
         continue;

      /* A missing buffer has room for nothing. */
      if (!target || !target->filled) {
         memset(counting->buffers, 0, sizeof(counting->buffers));
         return;
      }

      counting->buffers[i] = describe_target(
         ctx, target, shader->feedback_strides[i], shader->feedback_streams[i]);
   }

   counting->words = mygpu_batch_upload(&ctx->batch, words->data, words->size);
   counting->word_count =
      util_dynarray_num_elements(words, struct mygpu_feedback_word);
}

uint64_t
mygpu_upload_counting(struct mygpu_context *ctx, bool feedback)
{
   struct mygpu_counting counting = {0};

   if (ctx->condition.query) {
      counting.condition.value = mygpu_query_result(ctx, ctx->condition.query);
      counting.condition.skip_if = ctx->condition.inverted;
   }

   if (feedback)
      describe_feedback(ctx, &counting);

   bool needed = counting.condition.value || counting.word_count;

   /* The tile kernel has its own pointers to what it counts. */
   for (unsigned i = 0; i < MYGPU_COUNTERS; i++) {
      if (i != MYGPU_COUNT_SAMPLES && i != MYGPU_COUNT_FS) {
         counting.counters[i] = mygpu_running_counter(ctx, i);
         needed |= counting.counters[i] != 0;
      }
   }

   return needed ? mygpu_batch_upload(&ctx->batch, &counting, sizeof(counting))
                 : 0;
}

void
mygpu_emit_counting(struct mygpu_context *ctx)
{
   if ((ctx->feedback_count && mygpu_geometry_changed(ctx)) ||
       (ctx->dirty & (MYGPU_DIRTY_QUERIES | MYGPU_DIRTY_FEEDBACK)))
      ctx->emitted.state.counting =
         mygpu_upload_counting(ctx, ctx->feedback_count);
}

static struct pipe_stream_output_target *
create_target(struct pipe_context *pipe, struct pipe_resource *buffer,
              unsigned offset, unsigned size)
{
   struct mygpu_feedback_target *target = CALLOC_STRUCT(mygpu_feedback_target);

   if (!target) {
      mygpu_out_of_memory(mygpu_context(pipe), "a feedback buffer");
      return NULL;
   }

   pipe_reference_init(&target->base.reference, 1);
   pipe_resource_reference(&target->base.buffer, buffer);
   target->base.context = pipe;
   target->base.buffer_offset = offset;
   target->base.buffer_size = size;
   return &target->base;
}

static void
destroy_target(struct pipe_context *pipe,
               struct pipe_stream_output_target *target)
{
   pipe_resource_reference(&target->buffer, NULL);
   mygpu_mem_reference(&mygpu_feedback_target(target)->filled, NULL);
   FREE(target);
}

static void
set_targets(struct pipe_context *pipe, unsigned count,
            struct pipe_stream_output_target **targets, const unsigned *offsets,
            enum mesa_prim output_prim)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   for (unsigned i = 0; i < PIPE_MAX_SO_BUFFERS; i++) {
      struct mygpu_feedback_target *target =
         i < count ? mygpu_feedback_target(targets[i]) : NULL;

      pipe_so_target_reference(&ctx->feedback[i],
                               target ? &target->base : NULL);
      if (!target)
         continue;

      const bool append = offsets[i] == UINT_MAX;
      if ((!append || !target->filled) &&
          !mygpu_counter_reset(ctx, &target->filled, append ? 0 : offsets[i]))
         ctx->batch.out_of_memory = true;
   }

   ctx->feedback_count = count;
   ctx->dirty |= MYGPU_DIRTY_FEEDBACK;
}

void
mygpu_init_feedback_functions(struct pipe_context *pipe)
{
   pipe->create_stream_output_target = create_target;
   pipe->stream_output_target_destroy = destroy_target;
   pipe->set_stream_output_targets = set_targets;
}
