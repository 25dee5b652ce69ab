/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_waiting.h"

#include "util/u_framebuffer.h"

/* With more of either, the GPU had better start while the host goes on. Draws
 * count again each time that their pass is taken up.
 */
#define MAX_WAITING_DRAWS   1024
#define MAX_WAITING_SAMPLES (1u << 21)

bool
mygpu_pass_can_join(const struct mygpu_recording *pass)
{
   for (unsigned i = 0; i < MYGPU_LISTS; i++) {
      if (i != MYGPU_LIST_CULLED && i != MYGPU_LIST_TWINS &&
          pass->lists[i].size)
         return false;
   }

   for (unsigned i = 0; i < MYGPU_CALLERS; i++) {
      if (pass->needs[i].scratch_size)
         return false;
   }

   return !(pass->geometry & MYGPU_GEOMETRY_AMPLIFIED) &&
          !pass->has_unknown_sizes && !pass->uses_storage &&
          !pass->has_vertex_textures;
}

static bool
should_wait(const struct mygpu_batch *batch)
{
   const struct mygpu_recording *pass = batch->pass;
   const struct mygpu_shape *shape = &pass->shape;

   /* Most of a large shadow map costs nothing. */
   const uint64_t samples = pass->used == BITFIELD_BIT(MYGPU_ZS_ATTACHMENT)
                               ? 0
                               : (uint64_t)shape->width * shape->height *
                                    shape->layers * shape->samples;

   return mygpu_pass_can_join(pass) && samples <= MAX_WAITING_SAMPLES &&
          batch->earlier_draws + pass->draws.count <= MAX_WAITING_DRAWS &&
          !batch->out_of_memory &&
          !(mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_JOIN);
}

static bool
passes_conflict(const struct mygpu_recording *a,
                const struct mygpu_recording *b)
{
   util_dynarray_foreach(&a->uses.list, struct mygpu_use, use) {
      if (mygpu_uses_conflict(&b->uses, use->storage, use->access, MYGPU_WHOLE))
         return true;
   }

   return false;
}

static bool
has_drawn_to(const struct mygpu_recording *pass,
             const struct pipe_framebuffer_state *state)
{
   const struct mygpu_framebuffer *fb = util_dynarray_element(
      &pass->framebuffers, struct mygpu_framebuffer, pass->current);

   return pass->framebuffers.size &&
          util_framebuffer_state_equal(&fb->state, state);
}

/* Of so many passes, finds the last that has drawn to the framebuffer, if the
 * rest can go ahead of it. Otherwise returns their number.
 */
static unsigned
find_to_take_up(const struct mygpu_batch *batch, unsigned count,
                const struct pipe_framebuffer_state *state)
{
   unsigned found = count;

   for (unsigned i = 0; i < count; i++)
      found = has_drawn_to(batch->passes[i], state) ? i : found;

   for (unsigned i = found + 1; i < count; i++) {
      if (passes_conflict(batch->passes[found], batch->passes[i]))
         return count;
   }

   return found;
}

bool
mygpu_leave_waiting(struct mygpu_batch *batch,
                    const struct pipe_framebuffer_state *next)
{
   assert(batch->pass == batch->passes[batch->waiting]);
   if (!should_wait(batch))
      return false;

   const bool has_work = mygpu_pass_has_work(batch->pass);
   const unsigned count = batch->waiting + has_work;
   const unsigned chosen = next ? find_to_take_up(batch, count, next) : count;

   if (chosen == MYGPU_JOINED_PASSES)
      return false;

   const struct mygpu_draw_records room = mygpu_batch_leave_pass(batch, true);

   if (!has_work)
      mygpu_recording_reset(batch->pass);

   batch->waiting = chosen < count ? count - 1 : count;
   for (unsigned i = chosen; i < batch->waiting; i++)
      SWAP(batch->passes[i], batch->passes[i + 1]);

   mygpu_batch_enter_pass(batch, batch->passes[batch->waiting], room);
   return true;
}

bool
mygpu_waiting_passes_use(const struct mygpu_batch *batch,
                         const struct mygpu_storage *storage)
{
   for (unsigned i = 0; i < batch->waiting; i++) {
      if (mygpu_uses_access(&batch->passes[i]->uses, storage))
         return true;
   }

   return false;
}
