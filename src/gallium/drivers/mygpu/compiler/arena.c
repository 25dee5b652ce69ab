/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Memory that lasts as long as the shader. Passes go through the instructions
 * nearly in the order of their addresses, so it comes in few, large pieces.
 */

#include <sys/mman.h>

#include "ir.h"

#define FIRST_PIECE_SIZE (32u << 10)
#define HUGE_PAGE_SIZE   (2u << 20)

/* Each piece starts with a link to the one before. */
#define LINK_SIZE sizeof(void *)

void
mgc_arena_grow(struct mgc_arena *arena, size_t size)
{
   arena->piece_size =
      CLAMP(2 * arena->piece_size, FIRST_PIECE_SIZE, HUGE_PAGE_SIZE);
   size = align_uintptr(size + LINK_SIZE, arena->piece_size);

   /* A huge shader would otherwise spend a third of its time on page tables. */
   const bool huge = arena->piece_size == HUGE_PAGE_SIZE;
   void **piece = huge ? aligned_alloc(HUGE_PAGE_SIZE, size) : malloc(size);

   if (huge)
      madvise(piece, size, MADV_HUGEPAGE);

   *piece = arena->piece;
   arena->piece = piece;
   arena->next = (char *)piece + LINK_SIZE;
   arena->room = size - LINK_SIZE;
}

void
mgc_arena_free(struct mgc_arena *arena)
{
   while (arena->piece) {
      void **piece = arena->piece;

      arena->piece = *piece;
      free(piece);
   }
}
