/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Choosing among free registers, so as to need few copies and waits later. */

#include "ra_hints.h"

#include "ra.h"

enum {
   PENALTY_SPLITS_PAIR = 1,
   PENALTY_BANK = 2,
   PENALTY_BUSY = 3,
   PENALTY_WANTED = 6,
   PENALTY_EXTRA_REG = 6,
   PENALTY_CALLER_REG = 2,
   PENALTY_LOST_IN_CALL = 16,
};

/* The search for a register ends after this many that have no penalty. */
#define MAX_CANDIDATES 4

/* In instructions. */
#define LONG_LIFE 24

struct ra_value *
ra_web(const struct ra *ra, uint32_t value)
{
   struct ra_value *values = ra->values;

   while (values[value].web != value) {
      values[value].web = values[values[value].web].web;
      value = values[value].web;
   }
   return &values[value];
}

static void
hint_from_sources(struct ra *ra, const struct mgc_instr *I)
{
   const bool is_transfer = I->op == MGC_OP_CALL || I->op == MGC_OP_RETURN;

   const bool is_triple = I->op < SM90_OP_COUNT &&
                          sm90_op_infos[I->op].ports[2] && I->src[0].value[0] &&
                          I->src[1].value[0] && I->src[2].value[0];

   mgc_foreach_src_value(I, src, i) {
      struct ra_value *web = ra_web(ra, src->value[i]);
      const unsigned position = src - I->src;

      if (is_triple && !ra->values[src->value[i]].triple)
         ra->values[src->value[i]].triple = I;

      if (is_transfer && position > 0) {
         web->hint = MGC_REG_ARGS + position - 1;
      } else if (I->op == MGC_OP_CALL) {
         web->hint = MGC_REG_CALLEE + i;
      } else if (src->size > 1 && !web->vector) {
         web->vector = src;
         web->vector_place = i;
         web->vector_ip = I->ip;
      }
   }
}

static void
find_call_crossings(struct ra *ra, const struct mgc_block *block)
{
   uint32_t last_call = 0;

   mgc_foreach_instr(block, I) {
      mgc_foreach_src_value(I, src, i) {
         const struct mgc_value *value = mgc_value(ra->shader, src->value[i]);
         if (last_call && (value->block != block || value->def->ip < last_call))
            ra_web(ra, src->value[i])->crosses_call = true;
      }
      if (I->op == MGC_OP_CALL)
         last_call = I->ip;
   }

   for (unsigned i = 0; last_call && i < 2 && block->succ[i]; i++) {
      mgc_foreach_live_in(block->succ[i], index) {
         const struct mgc_value *value = mgc_value(ra->shader, *index);
         if (value->block != block || value->def->ip < last_call)
            ra_web(ra, *index)->crosses_call = true;
      }
   }
}

void
ra_gather_hints(struct ra *ra)
{
   const struct mgc_shader *s = ra->shader;

   for (uint32_t value = 0; value < mgc_num_values(s); value++) {
      ra->values[value].unit = ra->values[value].hint = RA_NOWHERE;
      ra->values[value].last_unit = RA_NOWHERE;
      ra->values[value].web = value;
   }

   mgc_foreach_block(s, block) {
      mgc_foreach_phi(block, phi) {
         mgc_foreach_src_value(phi, src, i) {
            ra->values[src->value[i]].feeds_phi = true;
            ra_web(ra, src->value[i])->web =
               ra_web(ra, phi->dst[0].value[0])->web;
         }
      }
   }

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I)
         hint_from_sources(ra, I);
      if (s->has_calls)
         find_call_crossings(ra, block);
   }
}

static unsigned
call_penalty(const struct ra *ra, uint32_t value, unsigned unit)
{
   if (!ra->shader->has_calls || unit >= MGC_UNIT_PRED)
      return 0;
   if (ra_web(ra, value)->crosses_call)
      return unit < MYGPU_CALLER_REGS ? 0 : PENALTY_LOST_IN_CALL;
   return unit < MYGPU_CALLER_REGS ? PENALTY_CALLER_REG : 0;
}

unsigned
ra_penalty(const struct ra *ra, uint32_t value, unsigned unit)
{
   const bool is_argument = ra->last_call_ip > ra->ip && unit >= MGC_REG_ARGS &&
                            unit < MGC_REG_CALLEE + 2;

   return call_penalty(ra, value, unit) +
          (unit >= ra->soft_end && unit < MGC_UNIT_PRED ? PENALTY_EXTRA_REG
                                                        : 0) +
          (ra->busy_until[unit] > ra->ip ? PENALTY_BUSY : 0) +
          (ra->wanted_until[unit] > ra->ip || is_argument ? PENALTY_WANTED : 0);
}

void
ra_update_hint(struct ra *ra, uint32_t value)
{
   struct ra_value *web = ra_web(ra, value);

   if (web->hint_until < ra->ip || !ra_is_sensible(ra, value, web->hint))
      web->hint = ra->values[value].unit;

   /* Where it dies on one side of an if, that side's result will want it. */
   if (ra->values[value].feeds_phi && web->hint != RA_NOWHERE) {
      ra->wanted_until[web->hint] =
         MAX2(ra->wanted_until[web->hint], mgc_last_use(ra->shader, value));
   }
}

bool
ra_is_sensible(const struct ra *ra, uint32_t value, unsigned unit)
{
   return unit != RA_NOWHERE &&
          call_penalty(ra, value, unit) < PENALTY_LOST_IN_CALL;
}

unsigned
ra_preferred(const struct ra *ra, uint32_t value)
{
   const struct ra_value *web = ra_web(ra, value);
   const uint32_t kept = mgc_kept_value(mgc_value(ra->shader, value)->def);

   if (ra_is_sensible(ra, value, web->hint))
      return web->hint;
   if (kept && !web->vector)
      return ra->values[kept].last_unit;
   if (!web->vector)
      return RA_NOWHERE;

   /* Beside the rest of its vector, if that has begun to take shape. */
   mgc_foreach_value(web->vector, i) {
      const unsigned unit = ra->values[web->vector->value[i]].unit;
      if (unit != RA_NOWHERE && unit % web->vector->size == i &&
          ra_is_sensible(ra, value, unit))
         return unit - i + web->vector_place;
   }
   return RA_NOWHERE;
}

/* Finds room for a whole vector, and asks others to keep out of it. */
static unsigned
start_vector(struct ra *ra, uint32_t value, struct ra_range range)
{
   const struct ra_value *web = ra_web(ra, value);
   const unsigned size = web->vector->size;
   unsigned best = RA_NOWHERE, least = UINT16_MAX;

   for (unsigned base = align(range.first, size);
        least && base + size <= range.end; base += size) {
      unsigned cost = ra_is_free(ra, base + web->vector_place) ? 0 : UINT16_MAX;

      for (unsigned i = 0; i < size && cost < least; i++) {
         cost += ra_penalty(ra, value, base + i) +
                 (ra_is_free(ra, base + i) ? 0 : 2 * PENALTY_WANTED);
      }

      if (cost < least) {
         least = cost;
         best = base;
      }
   }

   if (best == RA_NOWHERE)
      return RA_NOWHERE;

   for (unsigned i = 0; i < size; i++) {
      if (i != web->vector_place)
         ra->wanted_until[best + i] =
            MAX2(ra->wanted_until[best + i], web->vector_ip);
   }
   return best + web->vector_place;
}

/* Scalars go beside values that outlive them, so that whole pairs and quads
 * come free for vectors.
 */
static unsigned
fragmentation(const struct ra *ra, uint32_t end, unsigned unit)
{
   if (unit >= MGC_UNIT_PRED)
      return 0;

   uint32_t quad_end = ra->ip;
   for (unsigned i = 1; i < 4; i++) {
      const uint32_t held = ra->occupant[unit ^ i];
      const uint32_t held_until = ra->held_until[unit ^ i];

      /* A value that is live after its last use is going round a loop. */
      quad_end =
         held && held_until < ra->ip ? UINT32_MAX : MAX2(quad_end, held_until);
   }

   return (ra->occupant[unit ^ 1] ? 0 : PENALTY_SPLITS_PAIR) +
          (end > quad_end ? 1 + util_logbase2(end - quad_end) / 2 : 0);
}

/* Three sources from one bank cost an instruction a cycle. Returns the bank
 * that would make it so, or SM90_BANK_COUNT.
 */
static unsigned
crowded_bank(const struct ra *ra, uint32_t value)
{
   const struct mgc_instr *I = ra->values[value].triple;
   unsigned in_bank[SM90_BANK_COUNT] = {0};

   for (unsigned i = 0; I && i < SM90_PORT_COUNT; i++) {
      const unsigned unit = ra->values[I->src[i].value[0]].unit;

      if (unit != RA_NOWHERE && ++in_bank[unit % SM90_BANK_COUNT] == 2)
         return unit % SM90_BANK_COUNT;
   }
   return SM90_BANK_COUNT;
}

/* The first from `unit` on, or else `end` or more. */
static unsigned
next_free(const struct ra *ra, unsigned unit, unsigned end)
{
   while (unit < end) {
      const unsigned word = BITSET_BITWORD(unit);
      const BITSET_WORD free =
         ~(ra->occupied[word] | ra->reserved[word]) >> unit % BITSET_WORDBITS;

      if (free)
         return unit + __builtin_ctz(free);
      unit = (word + 1) * BITSET_WORDBITS;
   }
   return unit;
}

/* Going round the range leaves the later scheduler fewer false dependencies.
 * Values that last are packed at its start, out of the way of vectors.
 */
static unsigned
pick_scalar(struct ra *ra, uint32_t value, struct ra_range range)
{
   unsigned *next =
      range.first >= MGC_UNIT_PRED ? &ra->next_pred : &ra->next_gpr;
   const uint32_t end = mgc_last_use(ra->shader, value);
   const bool lasts = end > ra->ip + LONG_LIFE;
   const unsigned start =
      lasts ? range.first : CLAMP(*next, range.first, range.end);
   const struct ra_range laps[] = {{start, range.end}, {range.first, start}};
   const unsigned bank = crowded_bank(ra, value);
   unsigned best = RA_NOWHERE, least = UINT16_MAX,
            left = lasts ? RA_NUM_UNITS : MAX_CANDIDATES;

   for (unsigned lap = 0; lap < ARRAY_SIZE(laps); lap++) {
      for (unsigned unit = laps[lap].first;
           least && left &&
           (unit = next_free(ra, unit, laps[lap].end)) < laps[lap].end;
           unit++) {
         unsigned cost = ra_penalty(ra, value, unit) +
                         (unit % SM90_BANK_COUNT == bank ? PENALTY_BANK : 0);

         left -= cost == 0;
         if (cost < least && (cost += fragmentation(ra, end, unit)) < least) {
            least = cost;
            best = unit;
         }
      }
   }

   if (best != RA_NOWHERE && !lasts)
      *next = best + 1;
   return best;
}

unsigned
ra_pick(struct ra *ra, uint32_t value, struct ra_range range)
{
   const struct ra_value *web = ra_web(ra, value);
   unsigned unit = ra_preferred(ra, value);

   if (unit >= range.first && unit < range.end && ra_is_free(ra, unit))
      return unit;

   if (web->vector && web->vector_ip > ra->ip &&
       (unit = start_vector(ra, value, range)) != RA_NOWHERE)
      return unit;

   return pick_scalar(ra, value, range);
}
