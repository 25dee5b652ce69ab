/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The memory for a pass's vertices and primitives. A draw of known size
 * reserves the most that it could need, so no kernel can run out. If any draw's
 * size is up to the GPU, or the arena cannot hold them all, the pass is
 * *planned*: the GPU shares the arena out, in as many rounds as it takes.
 */

#pragma once

#include "pass/mygpu_batch.h"

/* The arena's bytes for each chunk, beyond what its draw reserves. */
#define MYGPU_CHUNK_SIZE                                                       \
   (MYGPU_CHUNK_SLOTS *                                                        \
       (sizeof(struct mygpu_prim) + sizeof(struct mygpu_box)) +                \
    sizeof(struct mygpu_box) + sizeof(uint32_t[2][MYGPU_MAX_BANDS]))

/* What the arena must know of a draw. */
struct mygpu_demand {
   /* Of a primitive, and of a patch if it has any. */
   struct mygpu_cost cost, patch_cost;
   /* Whether the host knows its size, and if so the bytes that it may need. */
   bool known;
   uint64_t needed;
};

struct mygpu_arena {
   struct mygpu_storage *storage;
   struct mygpu_budget budgets[MYGPU_LEVELS];
};

/* What a draw of known size would take of the arena, or more than there is. */
uint64_t mygpu_arena_needed(const struct mygpu_batch *batch,
                            const struct mygpu_draw *draw,
                            struct mygpu_cost cost);

/* Whether the pass had better end before a draw that needs so much. */
static inline bool
mygpu_arena_is_full(const struct mygpu_batch *batch, uint64_t needed)
{
   const uint32_t limit = mygpu_batch_shared(batch)->arena_limit;

   return needed <= limit && batch->pass.known_size &&
          batch->pass.known_size + needed > limit;
}

/* Gives the draw its shares, unless the pass is planned. */
void mygpu_arena_reserve(struct mygpu_batch *batch, struct mygpu_draw *draw,
                         const struct mygpu_demand *demand);

/* Borrows the memory, and points the pass at its parts. If there is too little,
 * the pass becomes planned. Returns false if there is too little even for that.
 */
bool mygpu_arena_borrow(struct mygpu_arena *arena, struct mygpu_batch *batch,
                        struct mygpu_pass *pass, unsigned bands);

/* Call once the pass is submitted, with the rounds that it took. */
void mygpu_arena_return(struct mygpu_arena *arena, struct mygpu_batch *batch,
                        uint64_t rounds);

static inline unsigned
mygpu_arena_groups(const struct mygpu_arena *arena)
{
   return DIV_ROUND_UP(arena->budgets[MYGPU_BACK].chunks, MYGPU_GROUP_CHUNKS);
}
