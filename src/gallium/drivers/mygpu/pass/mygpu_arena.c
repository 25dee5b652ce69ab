/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_arena.h"

/* The least room for a draw's runs. With more, it takes fewer rounds. */
#define MIN_RUNS_SIZE 4096

/* A context's first arena for planned passes. It grows when one overflows. */
#define MIN_PLANNED_SIZE (16u << 20)

/* Keeps the number of primitives from a round's patches within 32 bits. */
#define MAX_FRONT_CHUNKS 16000

/* On a nearly full GPU, a planned pass makes do with as little as this. */
#define LEAST_SIZE (64u << 10)

static uint64_t
runs_size(const struct mygpu_draw *draw)
{
   return draw->restarts ? mygpu_runs_size(draw->mode, draw->count) : 0;
}

uint64_t
mygpu_arena_needed(const struct mygpu_batch *batch,
                   const struct mygpu_draw *draw, struct mygpu_cost cost)
{
   const uint64_t prims = MIN2((uint64_t)draw->prims * draw->instances,
                               mygpu_batch_shared(batch)->arena_limit);

   return runs_size(draw) + prims * cost.bytes +
          DIV_ROUND_UP(prims * cost.slots, MYGPU_CHUNK_SLOTS) *
             MYGPU_CHUNK_SIZE;
}

static void
note_cost(struct mygpu_cost *largest, struct mygpu_cost cost)
{
   largest->bytes = MAX2(largest->bytes, cost.bytes);
   largest->slots = MAX2(largest->slots, cost.slots);
}

void
mygpu_arena_reserve(struct mygpu_batch *batch, struct mygpu_draw *draw,
                    const struct mygpu_demand *demand)
{
   struct mygpu_pass_summary *pass = &batch->pass;
   const struct mygpu_cost cost = demand->cost;

   note_cost(&pass->largest[MYGPU_BACK], cost);
   note_cost(&pass->largest[MYGPU_FRONT],
             draw->restarts ? (struct mygpu_cost){MIN_RUNS_SIZE, 0}
                            : demand->patch_cost);

   pass->known_size += demand->needed;
   pass->planned |=
      !demand->known || demand->needed > mygpu_batch_shared(batch)->arena_limit;
   if (pass->planned)
      return;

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
plan_budgets(struct mygpu_budget budgets[MYGPU_LEVELS],
             const struct mygpu_pass_summary *summary, uint32_t size)
{
   const struct mygpu_cost front = summary->largest[MYGPU_FRONT];
   const struct mygpu_cost back = summary->largest[MYGPU_BACK];
   const uint32_t front_size = front.bytes ? ROUND_DOWN_TO(size / 8, 16) : 0;

   /* The back's two parts are sized for the costliest primitives. */
   const uint64_t slot_bytes =
      (uint64_t)back.slots * MYGPU_CHUNK_SIZE / MYGPU_CHUNK_SLOTS;
   const uint32_t for_slots = MAX2(
      (size - front_size) * slot_bytes / (slot_bytes + back.bytes), size / 8);
   const uint32_t for_bytes = ROUND_DOWN_TO(size - front_size - for_slots, 16);

   /* Each level has room for at least one item of any draw. */
   budgets[MYGPU_FRONT] =
      (struct mygpu_budget){0, MAX2(front_size, front.bytes), MAX_FRONT_CHUNKS};
   budgets[MYGPU_BACK] = (struct mygpu_budget){
      .memory = budgets[MYGPU_FRONT].bytes,
      .bytes = MAX2(for_bytes, back.bytes),
      .chunks = MAX2(for_slots / MYGPU_CHUNK_SIZE, mygpu_chunk_count(back, 1)),
   };
}

static bool
lay_out(struct mygpu_arena *arena, struct mygpu_batch *batch,
        struct mygpu_pass *pass, unsigned bands)
{
   struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const struct mygpu_budget *back = &arena->budgets[MYGPU_BACK];
   const unsigned groups = mygpu_arena_groups(arena);
   const size_t slots = (size_t)groups * MYGPU_GROUP_SLOTS;
   const size_t prims = ALIGN_POT(back->memory + back->bytes, 128);
   const size_t slot_boxes = prims + slots * sizeof(struct mygpu_prim);
   const size_t band_masks = slot_boxes + slots * sizeof(struct mygpu_box);
   const size_t group_boxes =
      band_masks + slots / MYGPU_CHUNK_SLOTS * bands * sizeof(uint32_t);

   assert(slots <= 1u << MYGPU_SLOT_BITS);

   arena->storage = mygpu_scratch_borrow(
      &shared->scratch, batch->timeline->queue,
      group_boxes + ALIGN_POT(groups, 4) * sizeof(struct mygpu_group_box),
      shared->arena_limit);
   if (!arena->storage)
      return false;

   pass->arena = mygpu_batch_use_storage(batch, arena->storage, MYGPU_WRITE);
   pass->prims = pass->arena + prims;
   pass->slot_boxes = pass->arena + slot_boxes;
   pass->band_masks = pass->arena + band_masks;
   pass->band_stride = slots / MYGPU_CHUNK_SLOTS;
   pass->group_boxes = pass->arena + group_boxes;
   return true;
}

bool
mygpu_arena_borrow(struct mygpu_arena *arena, struct mygpu_batch *batch,
                   struct mygpu_pass *pass, unsigned bands)
{
   struct mygpu_pass_summary *summary = &batch->pass;
   uint32_t size =
      MIN2(MAX3(batch->planned_size, summary->known_size, MIN_PLANNED_SIZE),
           mygpu_batch_shared(batch)->arena_limit);

   if (!summary->planned) {
      arena->budgets[MYGPU_BACK] =
         (struct mygpu_budget){0, summary->bytes, summary->chunks};
      pass->room_for_runs = summary->bytes;
      if (lay_out(arena, batch, pass, bands))
         return true;

      summary->planned = true;
      size = MAX2(summary->known_size / 2, LEAST_SIZE);
   }

   for (; size >= LEAST_SIZE; size /= 2) {
      plan_budgets(arena->budgets, summary, size);
      pass->room_for_runs = arena->budgets[MYGPU_FRONT].bytes;
      if (lay_out(arena, batch, pass, bands))
         return true;
   }

   return false;
}

void
mygpu_arena_return(struct mygpu_arena *arena, struct mygpu_batch *batch,
                   uint64_t rounds)
{
   struct mygpu_shared *shared = mygpu_batch_shared(batch);

   mygpu_scratch_return(&shared->scratch, arena->storage);
   if (rounds > 1) {
      batch->planned_size =
         MIN2(MAX2(batch->planned_size, MIN_PLANNED_SIZE) * rounds,
              shared->arena_limit);
   }
}
