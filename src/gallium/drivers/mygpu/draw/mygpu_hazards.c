/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_hazards.h"

#include "pass/mygpu_framebuffer.h"
#include "mygpu_bindings.h"
#include "mygpu_counting.h"

#define IN_MEMORY                                                              \
   (MYGPU_STAGE_DIRTY_UBOS | MYGPU_STAGE_DIRTY_TEXTURES |                      \
    MYGPU_STAGE_DIRTY_SSBOS)

static bool
call_hazard(const struct mygpu_batch *batch, const struct mygpu_call *call)
{
   const struct pipe_draw_indirect_info *indirect = call->indirect;

   if (call->info->index_size && !call->info->has_user_indices &&
       mygpu_batch_hazard(batch, call->info->index.resource, MYGPU_READ))
      return true;
   if (!indirect)
      return false;

   const struct mygpu_feedback_target *target =
      mygpu_feedback_target(indirect->count_from_stream_output);

   return mygpu_batch_hazard(batch, indirect->buffer, MYGPU_READ) ||
          mygpu_batch_hazard(batch, indirect->indirect_draw_count,
                             MYGPU_READ) ||
          (target &&
           mygpu_uses_hazard(&batch->pass->uses, target->filled, MYGPU_READ));
}

static bool
attribs_hazard(const struct mygpu_batch *batch,
               const struct mygpu_attribs *attribs)
{
   for (unsigned i = 0; i < attribs->count; i++) {
      struct mygpu_resource *buffer = attribs->sources[i]->buffer;

      if (buffer && mygpu_batch_hazard(batch, &buffer->base, MYGPU_READ))
         return true;
   }

   return false;
}

bool
mygpu_has_hazard(const struct mygpu_batch *batch,
                 const struct mygpu_bound *bound,
                 const struct mygpu_derived *derived,
                 const struct mygpu_call *call)
{
   const struct mygpu_pipeline *pipeline = &derived->current->pipeline;
   const uint32_t newly_written = pipeline->written & ~batch->pass->written;
   const uint64_t changed = derived->changed;

   u_foreach_bit(i, changed & MYGPU_STAGES_DIRTY(IN_MEMORY) ? pipeline->stages
                                                            : 0) {
      const unsigned what = changed >> MYGPU_STAGE_SHIFT(i) & IN_MEMORY;

      if (what && mygpu_bindings_hazard(batch, bound, i, what))
         return true;
   }

   /* Draws that append to the same feedback targets are in order already. */
   return call_hazard(batch, call) ||
          ((changed & MYGPU_DIRTY_ATTRIBS) &&
           attribs_hazard(batch, &derived->attribs)) ||
          ((changed & MYGPU_DIRTY_QUERIES) &&
           mygpu_condition_hazard(batch, bound)) ||
          ((changed & MYGPU_DIRTY_FEEDBACK) &&
           mygpu_feedback_hazard(batch, bound)) ||
          (newly_written && pipeline->rasterizes &&
           mygpu_attachments_are_read(batch, newly_written));
}
