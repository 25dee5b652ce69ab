/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw's last step: uploading the state that the pass does not have yet. */

#pragma once

#include "draw/mygpu_derive.h"

struct mygpu_recorded {
   /* What the next draw starts from. */
   struct mygpu_draw_state state;
   /* Of the tessellation and geometry stages. */
   struct mygpu_bindings bindings[MESA_SHADER_FRAGMENT];
   /* The attributes whose buffers are read by span. */
   uint32_t by_span;

   /* These tell whether the addresses still hold. */
   uint64_t batch_serial;
   uint32_t renames;

   /* They count the changes of the values that go with pipelines' records. */
   uint64_t setup_epoch, fragment_epoch;
};

/* Counts as changed all that a new pass or a rename has outdated. */
static inline void
mygpu_check_recorded(struct mygpu_recorded *recorded,
                     struct mygpu_derived *derived,
                     const struct mygpu_batch *batch)
{
   const uint32_t renames = mygpu_timeline_renames(batch->timeline);

   if (recorded->batch_serial != batch->serial) {
      derived->changed = UINT64_MAX;
   } else if (recorded->renames != renames) {
      derived->changed |=
         MYGPU_DIRTY_ATTRIBS |
         (recorded->state.counting ? MYGPU_DIRTY_FEEDBACK : 0) |
         MYGPU_STAGES_DIRTY(MYGPU_STAGE_DIRTY_UBOS |
                            MYGPU_STAGE_DIRTY_TEXTURES |
                            MYGPU_STAGE_DIRTY_SSBOS);
   }

   recorded->batch_serial = batch->serial;
   recorded->renames = renames;
}

/* Takes a draw that follows the pass's last, and whether it has that one's
 * state for fragments.
 */
static inline void
mygpu_note_alike(const struct mygpu_batch *batch, struct mygpu_draw *draw,
                 bool is_alike)
{
   is_alike &= !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_ALIKE);

   /* The count may wrap, which only starts anew. */
   draw->alike_before = is_alike ? draw[-1].alike_before + 1 : 0;
}

/* Records all that has changed and that the current pipeline needs. */
void mygpu_record_state(struct mygpu_recorded *recorded,
                        struct mygpu_derived *derived,
                        const struct mygpu_bound *bound,
                        struct mygpu_batch *batch);
