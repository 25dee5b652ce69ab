/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_counting.h"

#include "mygpu_query.h"

static struct mygpu_storage *
condition_counter(const struct mygpu_bound *bound)
{
   return bound->condition.query ? bound->condition.query->counter : NULL;
}

bool
mygpu_condition_hazard(const struct mygpu_batch *batch,
                       const struct mygpu_bound *bound)
{
   return condition_counter(bound) &&
          mygpu_uses_hazard(&batch->pass->uses, condition_counter(bound),
                            MYGPU_READ);
}

bool
mygpu_feedback_hazard(const struct mygpu_batch *batch,
                      const struct mygpu_bound *bound)
{
   for (unsigned i = 0; i < bound->feedback_count; i++) {
      if (bound->feedback[i] &&
          mygpu_batch_hazard(batch, bound->feedback[i]->buffer, MYGPU_WRITE))
         return true;
   }

   return false;
}

static struct mygpu_feedback_buffer
describe_target(struct mygpu_batch *batch, struct mygpu_feedback_target *target,
                uint32_t stride, uint32_t stream)
{
   const struct pipe_stream_output_target *base = &target->base;
   struct mygpu_resource *rsc = mygpu_resource(base->buffer);
   const unsigned offset = MIN2(base->buffer_offset, rsc->base.width0);
   const unsigned size = MIN2(base->buffer_size, rsc->base.width0 - offset);

   const struct mygpu_span span = {offset, offset + size};

   target->stride = stride;
   return (struct mygpu_feedback_buffer){
      .address = mygpu_batch_use_span(batch, rsc, MYGPU_WRITE, span) + offset,
      .filled = mygpu_batch_use_storage(batch, target->filled, MYGPU_WRITE),
      .size = size,
      .stride = stride,
      .stream = stream,
   };
}

static void
describe_feedback(struct mygpu_batch *batch, const struct mygpu_bound *bound,
                  struct mygpu_counting *counting)
{
   const struct mygpu_shader *shader = mygpu_last_shader(bound);
   const struct util_dynarray *words = &shader->feedback_words;

   for (unsigned i = 0; i < PIPE_MAX_SO_BUFFERS; i++) {
      struct mygpu_feedback_target *target =
         mygpu_feedback_target(bound->feedback[i]);

      if (!shader->feedback_strides[i])
         continue;

      /* A missing buffer has room for nothing. */
      if (!target || !target->filled) {
         memset(counting->buffers, 0, sizeof(counting->buffers));
         return;
      }

      counting->buffers[i] =
         describe_target(batch, target, shader->feedback_strides[i],
                         shader->feedback_streams[i]);
   }

   counting->words = mygpu_batch_upload(batch, words->data, words->size);
   counting->word_count =
      util_dynarray_num_elements(words, struct mygpu_feedback_word);
}

uint64_t
mygpu_record_counting(struct mygpu_batch *batch,
                      const struct mygpu_bound *bound, bool feedback)
{
   struct mygpu_counting counting = {0};

   if (condition_counter(bound)) {
      counting.condition.value =
         mygpu_batch_use_storage(batch, condition_counter(bound), MYGPU_READ);
      counting.condition.skip_if = bound->condition.inverted;
   }

   if (feedback)
      describe_feedback(batch, bound, &counting);

   bool needed = counting.condition.value || counting.word_count;

   /* The tile kernel has its own pointers to what it counts. */
   for (unsigned i = 0; i < MYGPU_COUNTERS; i++) {
      if (i != MYGPU_COUNT_SAMPLES && i != MYGPU_COUNT_FS) {
         counting.counters[i] = mygpu_running_counter(batch, bound, i);
         needed |= counting.counters[i] != 0;
      }
   }

   return needed ? mygpu_batch_upload(batch, &counting, sizeof(counting)) : 0;
}
