/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_holes.h"

#include <stdlib.h>

#include "util/u_math.h"

#include "mygpu_mem.h"

#define STEP_BITS 3

static unsigned
bin_of(uint64_t size)
{
   assert(size && size % MYGPU_MEM_ALIGN == 0);

   const uint64_t units = size / MYGPU_MEM_ALIGN;
   const unsigned shift = MAX2(util_logbase2_64(units), STEP_BITS) - STEP_BITS;
   const unsigned bin = (shift << STEP_BITS) + (units >> shift);

   assert(bin + 1 < MYGPU_HOLE_BINS);
   return bin;
}

void
mygpu_holes_init(struct mygpu_holes *holes)
{
   BITSET_ZERO(holes->filled);
   for (unsigned i = 0; i < MYGPU_HOLE_BINS; i++)
      list_inithead(&holes->bins[i]);
}

static void
add(struct mygpu_holes *holes, struct mygpu_piece *hole)
{
   assert(!hole->before || !hole->before->is_hole);
   assert(!hole->after || !hole->after->is_hole);

   hole->is_hole = true;
   list_add(&hole->link, &holes->bins[bin_of(hole->size)]);
   BITSET_SET(holes->filled, bin_of(hole->size));
}

static void
remove_from_bin(struct mygpu_holes *holes, struct mygpu_piece *hole)
{
   const unsigned bin = bin_of(hole->size);

   assert(hole->is_hole);
   list_del(&hole->link);
   if (list_is_empty(&holes->bins[bin]))
      BITSET_CLEAR(holes->filled, bin);
}

static void
join(struct mygpu_piece *before, struct mygpu_piece *after)
{
   assert(!before || !after || before->offset + before->size == after->offset);

   if (before)
      before->after = after;
   if (after)
      after->before = before;
}

static struct mygpu_piece *
first_in_bin(struct mygpu_holes *holes, unsigned bin)
{
   assert(!list_is_empty(&holes->bins[bin]));
   holes->visits++;
   return list_first_entry(&holes->bins[bin], struct mygpu_piece, link);
}

/* A hole in the size's own bin may fit, and any in a later bin does. */
static struct mygpu_piece *
find(struct mygpu_holes *holes, uint64_t size)
{
   const unsigned own = bin_of(size);

   if (BITSET_TEST(holes->filled, own)) {
      struct mygpu_piece *hole = first_in_bin(holes, own);
      if (hole->size >= size)
         return hole;
   }

   BITSET_DECLARE(later, MYGPU_HOLE_BINS);
   BITSET_COPY(later, holes->filled);
   BITSET_CLEAR_RANGE(later, 0, own);

   const unsigned bin = BITSET_FFS(later);
   return bin ? first_in_bin(holes, bin - 1) : NULL;
}

bool
mygpu_holes_take(struct mygpu_holes *holes, struct mygpu_piece *piece)
{
   struct mygpu_piece *hole = find(holes, piece->size);
   if (!hole)
      return false;

   assert(!piece->is_hole && hole->size >= piece->size);
   remove_from_bin(holes, hole);
   piece->chunk = hole->chunk;
   piece->offset = hole->offset;
   join(hole->before, piece);

   hole->offset += piece->size;
   hole->size -= piece->size;
   if (hole->size) {
      join(piece, hole);
      add(holes, hole);
   } else {
      join(piece, hole->after);
      free(hole);
   }
   return true;
}

static void
absorb(struct mygpu_holes *holes, struct mygpu_piece *piece,
       struct mygpu_piece *hole)
{
   if (!hole || !hole->is_hole)
      return;

   assert(hole->chunk == piece->chunk);
   holes->visits++;
   remove_from_bin(holes, hole);
   piece->size += hole->size;

   if (hole == piece->before) {
      piece->offset = hole->offset;
      join(hole->before, piece);
   } else {
      join(piece, hole->after);
   }
   free(hole);
}

bool
mygpu_holes_give(struct mygpu_holes *holes, struct mygpu_piece *piece)
{
   assert(!piece->is_hole);
   absorb(holes, piece, piece->before);
   absorb(holes, piece, piece->after);

   if (!piece->before && !piece->after)
      return true;

   add(holes, piece);
   return false;
}
