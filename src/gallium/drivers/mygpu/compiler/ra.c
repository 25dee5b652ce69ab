/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Allocation for one instruction at a time. */

#include "ra.h"

#include "liveness.h"
#include "ra_blocks.h"
#include "ra_copies.h"
#include "ra_hints.h"
#include "ra_spills.h"

/* Instructions for which a scoreboard probably still guards a register. */
#define BUSY_SOURCE 12
#define BUSY_RESULT 48

#define MOVE_COST 16

/* A function shares its kernel's count, so a few registers more cost nothing.
 */
#define FUNCTION_SLACK 8

void
ra_bind(struct ra *ra, uint32_t value, unsigned unit)
{
   assert(!ra->occupant[unit]);
   ra->occupant[unit] = value;
   ra->held_until[unit] = mgc_last_use(ra->shader, value);
   BITSET_SET(ra->occupied, unit);
   ra->values[value].unit = ra->values[value].last_unit = unit;
}

void
ra_release(struct ra *ra, uint32_t value)
{
   const unsigned unit = ra->values[value].unit;

   if (unit != RA_NOWHERE) {
      ra->occupant[unit] = ra->held_until[unit] = 0;
      BITSET_CLEAR(ra->occupied, unit);
   }
   ra->values[value].unit = RA_NOWHERE;
}

void
ra_evict(struct ra *ra, uint32_t value)
{
   assert(ra->spilling && mgc_value(ra->shader, value)->file == SM90_FILE_GPR);
   ra->values[value].spilled = true;
   ra_release(ra, value);
}

mgc_operand
ra_location(const struct ra *ra, uint32_t value, unsigned unit)
{
   if (unit != RA_NOWHERE)
      return ra_register(unit);

   const mgc_operand constant = mgc_constant_of(ra->shader, value);
   return constant.file != SM90_FILE_NONE ? constant
                                          : mgc_reg(MGC_FILE_SLOT, value);
}

void
ra_add_copy(struct ra *ra, mgc_operand dst, mgc_operand src)
{
   const struct ra_copy copy = {dst, src};

   if (dst.file != src.file || dst.index != src.index)
      util_dynarray_append(&ra->copies, copy);
}

unsigned
ra_make_room(struct ra *ra, uint32_t value, struct ra_range range)
{
   unsigned best = ra_pick(ra, value, range);
   uint64_t furthest = 0;

   if (best != RA_NOWHERE)
      return best;

   for (unsigned unit = range.first; unit < range.end; unit++) {
      const uint32_t held = ra->occupant[unit];
      if (BITSET_TEST(ra->reserved, unit) || ra->values[held].read_at == ra->ip)
         continue;

      /* What needs no store is cheaper to lose. */
      uint64_t distance =
         mgc_next_use(ra->shader, held, ra->block->loop, ra->ip);
      if (mgc_constant_of(ra->shader, held).file != SM90_FILE_NONE)
         distance *= 8;
      else if (ra->values[held].spilled)
         distance *= 2;

      if (distance >= furthest) {
         furthest = distance;
         best = unit;
      }
   }

   assert(best != RA_NOWHERE);
   ra_evict(ra, ra->occupant[best]);
   return best;
}

/* Takes a value out of its register, to be put in another by a copy. */
static void
pick_up(struct ra *ra, uint32_t value)
{
   struct ra_value *v = &ra->values[value];

   if (v->moved_at != ra->ip) {
      v->moved_at = ra->ip;
      v->origin = v->unit;
      util_dynarray_append(&ra->moved, value);
   }
   ra_release(ra, value);
}

static void
copy_moved_values(struct ra *ra)
{
   util_dynarray_foreach(&ra->moved, uint32_t, value) {
      const struct ra_value *v = &ra->values[*value];

      if (v->unit != RA_NOWHERE)
         ra_add_copy(ra, ra_register(v->unit),
                     ra_location(ra, *value, v->origin));
   }
   util_dynarray_clear(&ra->moved);
}

static bool
is_dying(const struct ra *ra, uint32_t value)
{
   return ra->values[value].dies_at == ra->ip;
}

static unsigned
source_cost(const struct ra *ra, uint32_t value, unsigned unit)
{
   if (ra->occupant[unit] == value)
      return 0;
   if (BITSET_TEST(ra->pinned, unit))
      return UINT16_MAX;

   return MOVE_COST * (1 + (ra->occupant[unit] != 0)) +
          ra_penalty(ra, value, unit);
}

static unsigned
result_cost(const struct ra *ra, uint32_t value, unsigned unit)
{
   const uint32_t held = ra->occupant[unit];
   const bool displaces = held && !is_dying(ra, held);
   const unsigned preferred = ra_preferred(ra, value);

   if (displaces && BITSET_TEST(ra->pinned, unit))
      return UINT16_MAX;
   if (unit == preferred)
      return MOVE_COST * displaces;

   return MOVE_COST * (displaces + (preferred != RA_NOWHERE)) +
          ra_penalty(ra, value, unit);
}

static inline unsigned
cheapest_window(const struct ra *ra, const mgc_operand *vector,
                unsigned (*cost_of)(const struct ra *, uint32_t, unsigned))
{
   unsigned best = RA_NOWHERE, least = UINT16_MAX;

   for (unsigned base = align(ra->gprs.first, vector->size);
        least && base + vector->size <= ra->gprs.end; base += vector->size) {
      unsigned cost = 0;
      for (unsigned i = 0; i < vector->size && cost < least; i++)
         cost += cost_of(ra, vector->value[i], base + i);

      if (cost < least) {
         least = cost;
         best = base;
      }
   }

   assert(best != RA_NOWHERE);
   return best;
}

static bool
is_in_place(const struct ra *ra, const mgc_operand *vector)
{
   const unsigned base = ra->values[vector->value[0]].unit;

   mgc_foreach_value(vector, i) {
      if (ra->values[vector->value[i]].unit != base + i)
         return false;
   }
   return base % vector->size == 0;
}

static void
gather_vector(struct ra *ra, const mgc_operand *vector)
{
   if (!is_in_place(ra, vector)) {
      const unsigned base = cheapest_window(ra, vector, source_cost);

      mgc_foreach_value(vector, i) {
         pick_up(ra, vector->value[i]);
         if (ra->occupant[base + i])
            pick_up(ra, ra->occupant[base + i]);
         ra_bind(ra, vector->value[i], base + i);
      }
   }

   mgc_foreach_value(vector, i)
      BITSET_SET(ra->pinned, ra->values[vector->value[i]].unit);
}

static void
reserve_vector(struct ra *ra, mgc_operand *dst)
{
   dst->index = cheapest_window(ra, dst, result_cost);

   mgc_foreach_unit(dst, unit) {
      BITSET_SET(ra->reserved, unit);
      if (ra->occupant[unit] && !is_dying(ra, ra->occupant[unit]))
         pick_up(ra, ra->occupant[unit]);
   }
}

static void
put_down_all(struct ra *ra, struct ra_range range)
{
   const unsigned count = util_dynarray_num_elements(&ra->moved, uint32_t);

   for (unsigned i = 0; i < count; i++) {
      const uint32_t value = *util_dynarray_element(&ra->moved, uint32_t, i);
      if (ra->values[value].unit == RA_NOWHERE &&
          (ra->values[value].read_at == ra->ip || !ra->values[value].spilled ||
           ra_pick(ra, value, range) != RA_NOWHERE))
         ra_bind(ra, value, ra_make_room(ra, value, range));
   }
}

static void
note_sources(struct ra *ra, const struct mgc_instr *I)
{
   mgc_foreach_src_value(I, src, i) {
      ra->values[src->value[i]].read_at = ra->ip;
      if (src->last & BITFIELD_BIT(i))
         ra->values[src->value[i]].dies_at = ra->ip;
   }
}

static void
release_dying(struct ra *ra, const struct mgc_instr *I)
{
   mgc_foreach_src_value(I, src, i) {
      if (is_dying(ra, src->value[i]))
         ra_release(ra, src->value[i]);
      ra->values[src->value[i]].read_at = 0;
   }
}

static void
place_sources(struct ra *ra, struct mgc_instr *I)
{
   note_sources(ra, I);

   mgc_foreach_src(I, src) {
      if (src->value[1])
         gather_vector(ra, src);
   }
   if (I->dst[0].value[1])
      reserve_vector(ra, &I->dst[0]);

   mgc_foreach_src_value(I, src, i) {
      if (ra->values[src->value[i]].unit == RA_NOWHERE)
         pick_up(ra, src->value[i]);
   }
   if (ra->moved.size) {
      put_down_all(ra, ra->gprs);
      copy_moved_values(ra);
   }

   mgc_foreach_src(I, src) {
      if (src->value[0])
         src->index = ra_register(ra->values[src->value[0]].unit).index;
   }
   release_dying(ra, I);
}

static void
pass_in(struct ra *ra, mgc_operand *src, unsigned unit)
{
   if (mgc_is_constant(*src)) {
      ra_add_copy(ra, ra_register(unit), *src);
      *src = ra_register(unit);
      return;
   }

   mgc_foreach_value(src, i) {
      const uint32_t value = src->value[i];
      ra_add_copy(ra, ra_register(unit + i),
                  ra_location(ra, value, ra->values[value].unit));
   }
   src->index = unit;
}

/* Calls and returns take their sources in fixed registers. */
static void
place_transfer(struct ra *ra, struct mgc_instr *I)
{
   const struct ra_range kept = {ra->gprs.first, MYGPU_CALLER_REGS};

   pass_in(ra, &I->src[0],
           I->op == MGC_OP_CALL ? MGC_REG_CALLEE : MGC_REG_RETURN);
   for (unsigned i = 1; i < I->num_srcs; i++)
      pass_in(ra, &I->src[i], MGC_REG_ARGS + i - 1);

   note_sources(ra, I);
   release_dying(ra, I);

   for (unsigned unit = kept.end; unit < ra->gprs.end; unit++) {
      if (ra->occupant[unit])
         pick_up(ra, ra->occupant[unit]);
   }

   util_dynarray_foreach(&ra->moved, uint32_t, value) {
      if (!ra->values[*value].spilled ||
          ra_pick(ra, *value, kept) != RA_NOWHERE)
         ra_bind(ra, *value, ra_make_room(ra, *value, kept));
   }
   copy_moved_values(ra);

   I->dst[0].index = I->dst[0].size ? MGC_REG_ARGS : 0;
}

static void
place_results(struct ra *ra, struct mgc_instr *I, bool is_fixed)
{
   mgc_foreach_dst(I, dst) {
      if (dst->value[0] && dst->size == 1 && !is_fixed) {
         const uint32_t value = dst->value[0];
         dst->index =
            ra_register(ra_make_room(ra, value, ra_range_of(ra, value))).index;
      }

      mgc_foreach_value(dst, i) {
         const unsigned unit = mgc_first_unit(dst) + i;

         ra_bind(ra, dst->value[i], unit);
         BITSET_SET(ra->reserved, unit);
         ra_update_hint(ra, dst->value[i]);
      }
   }

   mgc_foreach_dst_value(I, dst, i) {
      if (dst->last & BITFIELD_BIT(i)) {
         ra->busy_until[ra->values[dst->value[i]].unit] = ra->ip + BUSY_RESULT;
         ra_release(ra, dst->value[i]);
      }
   }
}

static void
mark_busy_sources(struct ra *ra, const struct mgc_instr *I)
{
   if (I->op >= SM90_OP_COUNT || !sm90_needs_scoreboard(I->op))
      return;

   mgc_foreach_src_value(I, src, i)
      ra->busy_until[mgc_first_unit(src) + i] = ra->ip + BUSY_SOURCE;
}

static void
allocate_instr(struct ra *ra, struct mgc_instr *I)
{
   const bool is_transfer = I->op == MGC_OP_CALL || I->op == MGC_OP_RETURN;

   ra->ip = I->ip;
   if (is_transfer)
      place_transfer(ra, I);
   else if (I->op != MGC_OP_INPUT)
      place_sources(ra, I);

   if (ra->copies.size) {
      struct mgc_builder b = mgc_before(ra->shader, ra->block, I);
      ra_emit_copies(ra, &b);
   }

   place_results(ra, I, is_transfer || I->op == MGC_OP_INPUT);
   mark_busy_sources(ra, I);
   BITSET_ZERO(ra->pinned);
   BITSET_ZERO(ra->reserved);
}

/* Sets aside the address of the slots, where calls preserve it, and the two
 * registers for copies.
 */
static void
prepare_to_spill(struct ra *ra)
{
   struct mgc_shader *s = ra->shader;
   mgc_operand base = {
      .file = SM90_FILE_GPR,
      .size = s->frame.spills_in_scratch ? 2 : 1,
   };

   if (s->entry == MYGPU_ENTRY_KERNEL) {
      base.index = ra->gprs.first;
      ra->gprs.first += base.size;
   } else {
      ra->gprs.end = ROUND_DOWN_TO(ra->gprs.end - base.size, base.size);
      base.index = ra->gprs.end;
   }

   ra->gprs.end -= 2;
   ra->spilling = true;
   s->spill_base = base;
}

void
mgc_allocate_registers(struct mgc_shader *s, unsigned first, unsigned end)
{
   assert(s->phase == MGC_PHASE_LEGAL);
   assert(s->known & MGC_KNOWN_LIVENESS);
   assert(!s->demand.preds_across_call);
   assert(first < end && end <= SM90_RZ);

   struct ra *ra = rzalloc(NULL, struct ra);

   ra->shader = s;
   ra->gprs = (struct ra_range){first, end};
   ra->soft_end = s->has_calls ? end : first + s->demand.gprs;
   if (s->entry == MYGPU_ENTRY_FUNCTION)
      ra->soft_end += FUNCTION_SLACK;
   ra->values = rzalloc_array(ra, struct ra_value, mgc_num_values(s));
   ra->blocks = rzalloc_array(ra, struct ra_block, s->num_blocks);
   util_dynarray_init(&ra->moved, ra);
   util_dynarray_init(&ra->copies, ra);

   if (s->demand.gprs > end - first || s->frame.spills_in_scratch ||
       s->demand.gprs_across_call > MYGPU_CALLER_REGS)
      prepare_to_spill(ra);
   ra_gather_hints(ra);

   mgc_foreach_block(s, block) {
      ra->block = block;
      ra_enter_block(ra);
      mgc_foreach_instr(block, I) {
         if (I->op != MGC_OP_PHI)
            allocate_instr(ra, I);
      }
      ra_leave_block(ra);
   }

   ra_resolve_edges(ra);
   if (ra->spilling)
      ra_finish_spills(ra);
   ralloc_free(ra);

   s->phase = MGC_PHASE_ALLOCATED;
   s->known = 0;
}
