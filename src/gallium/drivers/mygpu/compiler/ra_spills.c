/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Stores the values that are reloaded, and lets those that are never live
 * together share a slot. Until here a slot's number is that of its value.
 */

#include "ra_spills.h"

#include "ra.h"

struct lifetime {
   uint32_t value;
   uint32_t start, end;
};

static void
extend_to_preds(struct lifetime *life, const struct mgc_block *block)
{
   mgc_foreach_pred(block, pred) {
      life->start = MIN2(life->start, (*pred)->end_ip);
      life->end = MAX2(life->end, (*pred)->end_ip);
   }
}

/* Leaves `value` zero for those that need no slot. */
static struct lifetime *
find_lifetimes(struct ra *ra)
{
   const struct mgc_shader *s = ra->shader;
   struct lifetime *lives =
      rzalloc_array(ra, struct lifetime, mgc_num_values(s));

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         if (I->op == MGC_OP_COPY && I->src[0].file == MGC_FILE_SLOT)
            lives[I->src[0].index].value = I->src[0].index;
         if (I->op == MGC_OP_PHI && I->dst[0].file == MGC_FILE_SLOT)
            lives[I->dst[0].index].value = I->dst[0].index;
      }
   }

   for (uint32_t v = 1; v < mgc_num_values(s); v++) {
      const struct mgc_value *value = mgc_value(s, v);
      if (!lives[v].value)
         continue;

      lives[v].start = value->def->ip;
      lives[v].end = mgc_last_use(s, v);
      if (value->def->dst[0].file == MGC_FILE_SLOT)
         extend_to_preds(&lives[v], value->block);
   }

   mgc_foreach_block(s, block) {
      mgc_foreach_live_in(block, value) {
         if (lives[*value].value)
            extend_to_preds(&lives[*value], block);
      }
   }
   return lives;
}

static void
insert_store(struct mgc_shader *s, uint32_t index)
{
   const struct mgc_value *value = mgc_value(s, index);
   struct mgc_builder b = mgc_after(s, value->block, value->def);

   mgc_foreach_dst_value(value->def, dst, i) {
      if (dst->value[i] == index && dst->file == SM90_FILE_GPR) {
         MGC_EMIT(&b, MGC_OP_COPY, {ra_register(dst->index + i)})->dst[0] =
            mgc_reg(MGC_FILE_SLOT, index);
      }
   }
}

static int
by_start(const void *x, const void *y)
{
   const struct lifetime *a = x, *b = y;

   if (a->start != b->start)
      return a->start < b->start ? -1 : 1;
   return a->value < b->value ? -1 : a->value > b->value;
}

void
ra_finish_spills(struct ra *ra)
{
   struct mgc_shader *s = ra->shader;
   const unsigned num_values = mgc_num_values(s);
   struct lifetime *lives = find_lifetimes(ra);
   uint32_t *slot_of = rzalloc_array(ra, uint32_t, num_values);
   uint32_t *taken_until = rzalloc_array(ra, uint32_t, num_values);
   unsigned count = 0, num_slots = 0;

   for (uint32_t value = 1; value < num_values; value++) {
      if (lives[value].value)
         lives[count++] = lives[value];
   }
   qsort(lives, count, sizeof(*lives), by_start);

   for (unsigned i = 0; i < count; i++) {
      unsigned slot = 0;
      while (slot < num_slots && taken_until[slot] >= lives[i].start)
         slot++;

      num_slots = MAX2(num_slots, slot + 1);
      taken_until[slot] = lives[i].end;
      slot_of[lives[i].value] = slot;
      insert_store(s, lives[i].value);
   }

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         if (I->dst[0].file == MGC_FILE_SLOT)
            I->dst[0].index = slot_of[I->dst[0].index];
         if (I->src[0].file == MGC_FILE_SLOT)
            I->src[0].index = slot_of[I->src[0].index];
      }
   }

   s->frame.spills_size = align(num_slots * MGC_SLOT_SIZE, 16);
}
