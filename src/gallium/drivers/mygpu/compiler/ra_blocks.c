/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What each block starts with, and the copies that make that true. */

#include "ra_blocks.h"

#include "liveness.h"
#include "ra.h"
#include "ra_copies.h"
#include "ra_hints.h"

/* Its body may release the register. */
#define foreach_occupied(ra, unit)                                             \
   for (unsigned word = 0; word < ARRAY_SIZE((ra)->occupied); word++)          \
      for (unsigned rest = (ra)->occupied[word], unit;                         \
           rest && (unit = word * BITSET_WORDBITS + u_bit_scan(&rest), true);)

static void
save(struct ra *ra, struct util_dynarray *bindings)
{
   util_dynarray_init(bindings, ra);

   struct ra_binding *next = util_dynarray_grow(bindings, struct ra_binding,
                                                BITSET_COUNT(ra->occupied));
   foreach_occupied(ra, unit) *next++ =
      (struct ra_binding){ra->occupant[unit], unit};
}

static void
release_all(struct ra *ra)
{
   foreach_occupied(ra, unit) ra_release(ra, ra->occupant[unit]);
}

static void
restore_exit(struct ra *ra, const struct mgc_block *block)
{
   util_dynarray_foreach(&ra->blocks[block->index].exit, struct ra_binding, b)
      ra_bind(ra, b->value, b->unit);
}

/* Keeps the live values that all the predecessors so far have in registers. */
static void
inherit(struct ra *ra)
{
   const struct mgc_block *block = ra->block;
   uint32_t votes[RA_NUM_UNITS] = {0};
   unsigned voters = 1;

   restore_exit(ra, mgc_pred(block, 0));

   mgc_foreach_live_in(block, value) {
      if (ra->values[*value].unit != RA_NOWHERE)
         votes[ra->values[*value].unit]++;
   }

   for (unsigned i = 1; ra->spilling && i < mgc_num_preds(block); i++) {
      const struct mgc_block *pred = mgc_pred(block, i);
      if (pred->index >= block->index)
         continue;

      voters++;
      util_dynarray_foreach(&ra->blocks[pred->index].exit, struct ra_binding,
                            b) {
         if (ra->values[b->value].unit != RA_NOWHERE)
            votes[ra->values[b->value].unit]++;
      }
   }

   foreach_occupied(ra, unit)
   {
      if (votes[unit] < voters)
         ra_release(ra, ra->occupant[unit]);
   }
}

/* Makes the changes that the loop would otherwise make on every pass. */
static void
prepare_loop(struct ra *ra, const struct mgc_loop *loop)
{
   const struct mgc_shader *s = ra->shader;
   const int first = (int)ra->gprs.first;
   int excess = (int)loop->demand.gprs - ((int)ra->gprs.end - first);

   if (loop->demand.gprs_across_call) {
      excess = MAX2(excess, (int)loop->demand.gprs_across_call -
                               (MYGPU_CALLER_REGS - first));
   }

   mgc_foreach_live_in(ra->block, value)
      excess -= ra->values[*value].unit == RA_NOWHERE;

   while (excess > 0) {
      uint32_t victim = 0, furthest = 0;

      for (unsigned unit = ra->gprs.first; unit < ra->gprs.end; unit++) {
         const uint32_t value = ra->occupant[unit];
         const uint32_t distance =
            value ? mgc_next_use(s, value, loop, ra->ip) : 0;
         if (distance > furthest) {
            furthest = distance;
            victim = value;
         }
      }

      if (!victim)
         break;
      ra_evict(ra, victim);
      excess--;
   }

   mgc_foreach_live_in(ra->block, value) {
      if (excess < 0 && ra->values[*value].unit == RA_NOWHERE &&
          mgc_is_used_in(s, *value, loop)) {
         ra_bind(ra, *value, ra_make_room(ra, *value, ra->gprs));
         excess++;
      }
   }
}

static void
shelter_from_calls(struct ra *ra)
{
   const struct ra_range kept = {ra->gprs.first, MYGPU_CALLER_REGS};

   for (unsigned unit = kept.end; unit < ra->gprs.end; unit++) {
      const uint32_t value = ra->occupant[unit];
      const unsigned shelter = value ? ra_pick(ra, value, kept) : RA_NOWHERE;

      if (shelter != RA_NOWHERE) {
         ra_release(ra, value);
         ra_bind(ra, value, shelter);
      }
   }
}

static void
follow_a_source(struct ra *ra, const struct mgc_instr *phi)
{
   const uint32_t value = phi->dst[0].value[0];

   mgc_foreach_src_value(phi, src, i) {
      const unsigned unit = ra->values[src->value[i]].last_unit;

      if (ra->values[value].unit == RA_NOWHERE &&
          ra_is_sensible(ra, value, unit) && ra_is_free(ra, unit))
         ra_bind(ra, value, unit);
   }
}

static void
place_phis(struct ra *ra)
{
   const struct mgc_loop *loop = ra->block->loop;

   /* First those that can have the register of their web, then of a source. */
   mgc_foreach_phi(ra->block, phi) {
      const uint32_t value = phi->dst[0].value[0];
      const struct ra_range range = ra_range_of(ra, value);
      const unsigned unit = ra_preferred(ra, value);

      if (unit >= range.first && unit < range.end && ra_is_free(ra, unit))
         ra_bind(ra, value, unit);
   }

   mgc_foreach_phi(ra->block, phi)
      follow_a_source(ra, phi);

   mgc_foreach_phi(ra->block, phi) {
      const uint32_t value = phi->dst[0].value[0];
      if (ra->values[value].unit == RA_NOWHERE)
         ra_bind(ra, value, ra_make_room(ra, value, ra_range_of(ra, value)));
   }

   /* One that lost its register to a later one starts in memory. */
   mgc_foreach_phi(ra->block, phi) {
      const uint32_t value = phi->dst[0].value[0];
      const unsigned unit = ra->values[value].unit;
      const mgc_operand location = ra_location(ra, value, unit);

      phi->dst[0].file = location.file;
      phi->dst[0].index = location.index;
      ra_update_hint(ra, value);

      if (loop && loop->header == ra->block && unit != RA_NOWHERE) {
         struct ra_value *web = ra_web(ra, value);
         web->hint_until = MAX2(web->hint_until, loop->end_ip);
         ra->wanted_until[unit] = MAX2(ra->wanted_until[unit], loop->end_ip);
      }
   }
}

void
ra_enter_block(struct ra *ra)
{
   const struct mgc_block *block = ra->block;
   const struct mgc_loop *loop = block->loop;
   struct util_dynarray *entry = &ra->blocks[block->index].entry;

   ra->ip = block->start_ip;
   ra->last_call_ip = 0;
   if (ra->shader->has_calls) {
      mgc_foreach_instr(block, I) {
         if (I->op == MGC_OP_CALL)
            ra->last_call_ip = I->ip;
      }
   }

   if (mgc_num_preds(block) > 0)
      inherit(ra);
   if (mgc_num_preds(block) < 2)
      return;

   if (loop && loop->header == block) {
      if (ra->spilling)
         prepare_loop(ra, loop);
      if (loop->demand.gprs_across_call)
         shelter_from_calls(ra);
   }
   place_phis(ra);

   util_dynarray_init(entry, ra);
   mgc_foreach_live_in(block, value) {
      const struct ra_binding binding = {*value, ra->values[*value].unit};
      if (binding.unit != RA_NOWHERE)
         util_dynarray_append(entry, binding);
   }
}

void
ra_leave_block(struct ra *ra)
{
   save(ra, &ra->blocks[ra->block->index].exit);
   release_all(ra);
}

static mgc_operand
present_location(const struct ra *ra, uint32_t value)
{
   return ra_location(ra, value, ra->values[value].unit);
}

static void
resolve_edge(struct ra *ra, struct mgc_block *pred,
             const struct mgc_block *block)
{
   struct mgc_builder b = mgc_at_end(ra->shader, pred);

   restore_exit(ra, pred);

   util_dynarray_foreach(&ra->blocks[block->index].entry, struct ra_binding, in)
      ra_add_copy(ra, ra_register(in->unit), present_location(ra, in->value));

   mgc_foreach_phi(block, phi) {
      const mgc_operand src = phi->src[pred->pred_index];

      if (src.file != SM90_FILE_NONE) {
         ra_add_copy(ra, mgc_reg(phi->dst[0].file, phi->dst[0].index),
                     src.value[0] ? present_location(ra, src.value[0]) : src);
      }
   }

   ra_emit_copies(ra, &b);
   release_all(ra);
}

void
ra_resolve_edges(struct ra *ra)
{
   mgc_foreach_block(ra->shader, block) {
      if (mgc_num_preds(block) > 1) {
         mgc_foreach_pred(block, pred)
            resolve_edge(ra, *pred, block);
      }
   }
}
