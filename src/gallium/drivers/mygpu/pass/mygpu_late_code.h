/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A draw may be recorded while its shaders are still compiling. The pass notes
 * where their code is wanted, and waits for it only when it is submitted.
 */

#pragma once

#include "pass/mygpu_batch.h"
#include "shader/mygpu_variant.h"

enum mygpu_code_place {
   /* Only its registers and scratch size count. */
   MYGPU_CODE_NOWHERE,
   /* An uploaded word, by its address. */
   MYGPU_CODE_IN_WORD,
   /* An uploaded mygpu_setup_state or mygpu_fragment_state, likewise. */
   MYGPU_CODE_IN_SETUP_STATE,
   MYGPU_CODE_IN_FRAGMENT_STATE,
   /* An entry of MYGPU_LIST_CULLED, by its index. */
   MYGPU_CODE_IN_CULLED_DRAW,
};

/* For a variant that is not ready. If memory runs out, that is noted in the
 * batch.
 */
void mygpu_want_code(struct mygpu_batch *batch,
                     const struct mygpu_variant *variant,
                     enum mygpu_code_place place, uint64_t where);

/* Waits for the code that a pass wants, and puts it in its places. Returns
 * false if memory runs out.
 */
bool mygpu_place_late_code(struct mygpu_batch *batch,
                           struct mygpu_recording *pass);

/* Lets go of the shaders whose code the pass wanted. */
void mygpu_forget_late_code(struct mygpu_recording *pass);

/* These take a variant that is ready. */

/* Makes the kernel that calls it large enough. */
static inline void
mygpu_note_callee(struct mygpu_recording *pass, enum mygpu_caller caller,
                  const struct mygpu_variant *variant)
{
   const struct mygpu_shader_info *info = &variant->program.info;
   struct mygpu_callee_needs *needs = &pass->needs[caller];

   needs->registers = MAX2(needs->registers, info->registers);
   needs->scratch_size = MAX2(needs->scratch_size, info->scratch_size);
}

static inline void
mygpu_set_input_code(struct mygpu_setup_state *state,
                     const struct mygpu_variant *variant)
{
   const unsigned max_short_shader = 96;

   state->input_shader = variant->program.code;
   if (variant->program.info.stats.instructions <= max_short_shader)
      state->flags |= MYGPU_SETUP_SHORT_SHADER;
}

static inline void
mygpu_set_fragment_code(const struct mygpu_batch *batch,
                        struct mygpu_fragment_state *state,
                        const struct mygpu_variant *variant)
{
   state->shader = variant->program.code;
   if (variant->reads_neighbours ||
       (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_QUADS))
      state->flags |= MYGPU_TEST_QUADS;
}
