/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The memory for a pass's vertices and primitives: see docs/geometry.md.
 *
 * In a small pass each draw reserves the most that it could need, so no kernel
 * can run out. A pass is *planned* if its draws' sizes are up to the GPU or too
 * much for the arena, or if it is culled. The GPU then shares the arena out.
 */

#pragma once

#include "pass/mygpu_batch.h"

/* What the arena must know of a draw. */
struct mygpu_demand {
   /* Of a primitive, and of a patch if it has any. */
   struct mygpu_cost cost, patch_cost;
   /* Whether the host knows its size, and if so the most that it can need. */
   bool known;
   struct mygpu_room most;
   /* Whether it is in the list of culled draws. */
   bool culled;
};

struct mygpu_arena {
   struct mygpu_storage *storage;
   /* As much of that as was asked for. */
   uint64_t size;
   struct mygpu_budget budgets[MYGPU_LEVELS];
   /* Whether the GPU shares it out, and whether that may take rounds. */
   bool planned, may_overflow;
   /* Where the cull kernel's bytes are. */
   uint64_t for_culling;
};

/* For a draw of known size. A huge one gets only more than any arena has. */
struct mygpu_room mygpu_most_room(const struct mygpu_draw *draw,
                                  struct mygpu_cost cost);

/* Whether the pass had better end before a draw. */
bool mygpu_arena_is_full(const struct mygpu_batch *batch,
                         const struct mygpu_demand *demand);

/* Counts a draw in, and gives it the shares that it has if nothing is planned.
 */
void mygpu_arena_reserve(struct mygpu_batch *batch, struct mygpu_draw *draw,
                         const struct mygpu_demand *demand);

/* So many primitives cannot fill the arena, if draws round up to whole chunks.
 */
uint32_t mygpu_arena_spare_prims(const struct mygpu_batch *batch,
                                 struct mygpu_cost cost);

/* Reserves for a draw of known size, without restart, at the last one's cost.
 */
void mygpu_arena_reserve_again(struct mygpu_batch *batch,
                               struct mygpu_draw *draw, struct mygpu_cost cost,
                               bool culled);

/* Borrows the memory, and points the pass at its parts. A full GPU gives a
 * smaller arena. The last size is 0 if the pass is not culled. Returns false if
 * there is too little even for that.
 */
bool mygpu_arena_borrow(struct mygpu_arena *arena, struct mygpu_batch *batch,
                        struct mygpu_pass *pass, unsigned bands,
                        uint32_t culling_size);

/* Makes later arenas larger, once a round has left work over. It was in the
 * pass's last of so many rounds of the front level.
 */
void mygpu_arena_note_overflow(const struct mygpu_arena *arena,
                               const struct mygpu_shared *shared,
                               struct mygpu_seen *seen,
                               const struct mygpu_report *report,
                               unsigned fronts);

static inline unsigned
mygpu_arena_groups(const struct mygpu_arena *arena)
{
   return DIV_ROUND_UP(arena->budgets[MYGPU_BACK].chunks, MYGPU_GROUP_CHUNKS);
}
