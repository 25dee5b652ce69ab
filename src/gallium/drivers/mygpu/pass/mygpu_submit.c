/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * One round is nearly always enough, so the host does not stay to see. The last
 * pass is left unfinished, holding its memory, until something is about to
 * follow it or to look at its results.
 */

#include "mygpu_submit.h"

#include "util/log.h"
#include "util/u_memory.h"

#include "queue/mygpu_work.h"
#include "mygpu_depth.h"
#include "mygpu_late_code.h"
#include "mygpu_launches.h"
#include "mygpu_waiting.h"

/* Passes that hold more than this part of the arena's limit take in no other.
 */
#define JOINED_PART 8

const char mygpu_idle_gpu[] = "an idle GPU";

struct mygpu_launcher {
   /* The passes that are ready to start together. */
   unsigned count;
   struct mygpu_rounds joined[MYGPU_JOINED_PASSES];

   /* The unfinished pass, and what it has taken over from the batch. */
   struct mygpu_rounds *unfinished;
   struct mygpu_uses uses;
   struct util_dynarray blocks;
};

static struct mygpu_launcher *
get_launcher(struct mygpu_batch *batch)
{
   if (!batch->launcher) {
      batch->launcher = CALLOC_STRUCT(mygpu_launcher);
      if (batch->launcher && !mygpu_uses_init(&batch->launcher->uses))
         mygpu_launcher_destroy(batch);
   }

   return batch->launcher;
}

void
mygpu_launcher_destroy(struct mygpu_batch *batch)
{
   if (!batch->launcher)
      return;

   mygpu_timeline_settle(batch->timeline);
   mygpu_uses_finish(&batch->launcher->uses);
   util_dynarray_fini(&batch->launcher->blocks);
   FREE(batch->launcher);
   batch->launcher = NULL;
}

static void
finish_last(void *data)
{
   struct mygpu_launcher *l = data;

   mygpu_rounds_finish(l->unfinished);
   mygpu_uses_clear(&l->uses);
   mygpu_release_uploads(&l->blocks);
}

static void
leave_unfinished(struct mygpu_launcher *l, struct mygpu_rounds *rounds)
{
   struct mygpu_batch *batch = rounds->batch;

   SWAP(*rounds->uses, l->uses);
   SWAP(batch->blocks, l->blocks);
   rounds->uses = &l->uses;
   rounds->blocks = &l->blocks;
   l->unfinished = rounds;
   mygpu_timeline_defer(batch->timeline, finish_last, l);
}

static void
submit_joined(struct mygpu_launcher *l, bool ends_batch)
{
   if (l->count)
      mygpu_rounds_start(l->joined, l->count);

   for (unsigned i = 0; i < l->count; i++) {
      struct mygpu_rounds *rounds = &l->joined[i];

      mygpu_rounds_draw(rounds);
      if (ends_batch && i == l->count - 1 && mygpu_rounds_can_be_left(rounds))
         leave_unfinished(l, rounds);
      else
         mygpu_rounds_finish(rounds);
   }

   l->count = 0;
}

static bool
holds_much(const struct mygpu_launcher *l, const struct mygpu_batch *batch)
{
   uint64_t size = 0;

   for (unsigned i = 0; i < l->count; i++)
      size += l->joined[i].arena.size;
   return size > mygpu_batch_shared(batch)->arena_limit / JOINED_PART;
}

static bool
must_expand(const struct mygpu_uses *uses)
{
   util_dynarray_foreach(&uses->list, struct mygpu_use, use) {
      if (mygpu_tiled_must_expand(use))
         return true;
   }

   return false;
}

/* Returns false if the pass must come after those that are ready, or if memory
 * runs out.
 */
static bool
try_to_join(struct mygpu_launcher *l, struct mygpu_batch *batch,
            const struct mygpu_recording *previous)
{
   struct mygpu_rounds *rounds = &l->joined[l->count];
   const struct mygpu_uses *uses = &batch->pass->uses;

   /* A pass may have waited, and then got code that needs thread stacks. */
   if ((l->count && (!mygpu_pass_can_join(batch->pass) ||
                     !mygpu_pass_can_join(previous) || holds_much(l, batch))) ||
       !mygpu_list_launches(rounds, batch))
      return false;

   /* Of all that prepares for a pass, only this needs the others' results. */
   if (l->count && must_expand(uses)) {
      mygpu_rounds_abandon(rounds);
      return false;
   }

   mygpu_work_prepare(batch->timeline, uses->list.data, mygpu_uses_count(uses));
   mygpu_note_depth_pass(batch, &rounds->depth);
   l->count++;
   return true;
}

/* Returns false if memory runs out. */
static bool
submit_passes(struct mygpu_batch *batch, unsigned count)
{
   struct mygpu_launcher *l = get_launcher(batch);

   if (!l)
      return false;

   for (unsigned i = 0; i < count; i++) {
      if (!mygpu_place_late_code(batch, batch->passes[i]))
         return false;
   }

   mygpu_timeline_settle(batch->timeline);
   for (unsigned i = 0; i < count;) {
      batch->pass = batch->passes[i];
      batch->pass->seen = &batch->seen[i][mygpu_pass_only_keeps_depth(batch)];
      if (try_to_join(l, batch, i ? batch->passes[i - 1] : NULL))
         i++;
      else if (l->count)
         submit_joined(l, false);
      else
         return false;
   }

   submit_joined(l, true);
   return true;
}

static void
say_why(const struct mygpu_batch *batch, const char *reason)
{
   if ((mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_FLUSH) &&
       mygpu_pass_has_work(batch->pass)) {
      mesa_logi("mygpu: a pass of %u draws ends for %s",
                mygpu_batch_draw_count(batch), reason);
   }
}

static void
submit(struct mygpu_batch *batch, const char *reason)
{
   struct mygpu_timeline *tl = batch->timeline;
   const unsigned count = batch->waiting + mygpu_pass_has_work(batch->pass);

   if (count && !mygpu_is_lost(&tl->failure)) {
      mygpu_batch_leave_pass(batch, false);
      if (!submit_passes(batch, count))
         mygpu_out_of_memory(&tl->failure, "a render pass");
      tl->is_mid_frame |= reason != mygpu_idle_gpu;
   }

   mygpu_batch_reset(batch);
}

void
mygpu_submit_batch(struct mygpu_batch *batch, const char *reason)
{
   say_why(batch, reason);
   submit(batch, reason);
}

void
mygpu_end_pass(struct mygpu_batch *batch, const char *reason,
               const struct pipe_framebuffer_state *next)
{
   say_why(batch, reason);
   if (!mygpu_leave_waiting(batch, next))
      submit(batch, reason);
}
