/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Puts a set of simultaneous copies in an order that has the same effect. */

#include "ra_copies.h"

#include "ra.h"

#define NONE UINT32_MAX

struct link {
   /* The copy that overwrites this one's source. */
   uint32_t overwriter;
   /* How many copies have yet to read this one's destination. */
   uint32_t readers;
   bool done;
};

static void
emit(struct mgc_builder *b, mgc_operand dst, mgc_operand src)
{
   MGC_EMIT(b, MGC_OP_COPY, {src})->dst[0] = dst;
}

static void
emit_copy(const struct ra *ra, struct mgc_builder *b, mgc_operand dst,
          mgc_operand src)
{
   if (dst.file == MGC_FILE_SLOT && src.file != SM90_FILE_GPR) {
      emit(b, ra_register(ra->gprs.end), src);
      src = ra_register(ra->gprs.end);
   }
   emit(b, dst, src);
}

static void
emit_swap(struct mgc_builder *b, mgc_operand x, mgc_operand y)
{
   struct mgc_instr *I = MGC_EMIT(b, MGC_OP_SWAP, {y, x});

   I->dst[0] = x;
   I->dst[1] = y;
}

static void
emit_cycle(const struct ra *ra, struct mgc_builder *b,
           const struct ra_copy *copies, struct link *links, uint32_t start)
{
   const unsigned spare = ra->gprs.end + 1;
   const bool swap = !ra->spilling || copies[start].dst.file == SM90_FILE_PRED;
   uint32_t i = start;

   if (!swap)
      emit_copy(ra, b, ra_register(spare), copies[start].dst);

   for (; links[i].overwriter != start; i = links[i].overwriter) {
      if (swap)
         emit_swap(b, copies[i].dst, copies[i].src);
      else
         emit_copy(ra, b, copies[i].dst, copies[i].src);
      links[i].done = true;
   }

   if (!swap)
      emit_copy(ra, b, copies[i].dst, ra_register(spare));
   links[i].done = true;
}

void
ra_emit_copies(struct ra *ra, struct mgc_builder *b)
{
   const unsigned count =
      util_dynarray_num_elements(&ra->copies, struct ra_copy);
   const struct ra_copy *copies = ra->copies.data;
   struct link *links = calloc(count + 1, sizeof(*links));

   for (unsigned i = 0; i < count; i++) {
      links[i].overwriter = NONE;
      for (unsigned j = 0; j < count; j++) {
         if (copies[i].src.file == copies[j].dst.file &&
             copies[i].src.index == copies[j].dst.index) {
            links[i].overwriter = j;
            links[j].readers++;
         }
      }
   }

   for (unsigned start = 0; start < count; start++) {
      for (uint32_t i = start; i != NONE && !links[i].done && !links[i].readers;
           i = links[i].overwriter) {
         emit_copy(ra, b, copies[i].dst, copies[i].src);
         links[i].done = true;
         if (links[i].overwriter != NONE)
            links[links[i].overwriter].readers--;
      }
   }

   for (unsigned i = 0; i < count; i++) {
      if (!links[i].done)
         emit_cycle(ra, b, copies, links, i);
   }

   free(links);
   util_dynarray_clear(&ra->copies);
}
