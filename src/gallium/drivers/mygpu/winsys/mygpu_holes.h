/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds room in the chunks that small ranges share, in constant time. Holes are
 * binned by size, eight bins to a power of two, as in TLSF (Masmano et al.,
 * 2004). util_vma_heap would walk every hole.
 */

#pragma once

#include <stdint.h>

#include "util/bitset.h"
#include "util/list.h"

#define MYGPU_HOLE_BINS 128

/* A piece of a chunk. It starts a malloc'd block, which is freed once the piece
 * is a hole and has been used up or merged.
 */
struct mygpu_piece {
   struct mygpu_chunk *chunk;
   uint64_t offset;
   uint64_t size;
   /* Its neighbours in the chunk, or NULL. No two holes are neighbours. */
   struct mygpu_piece *before;
   struct mygpu_piece *after;

   bool is_hole;
   /* For a hole, its bin. Otherwise the owner's to use. */
   struct list_head link;
};

struct mygpu_holes {
   BITSET_DECLARE(filled, MYGPU_HOLE_BINS);
   struct list_head bins[MYGPU_HOLE_BINS];
   /* How many holes have been looked at, which is what the work costs. */
   uint64_t visits;
};

void mygpu_holes_init(struct mygpu_holes *holes);

/* Places a piece whose size is set, and returns whether there was room. */
bool mygpu_holes_take(struct mygpu_holes *holes, struct mygpu_piece *piece);

/* Makes a hole of the piece. If that leaves its chunk empty, the piece now
 * covers all of it, is still the caller's, and the result is true.
 */
bool mygpu_holes_give(struct mygpu_holes *holes, struct mygpu_piece *piece);
