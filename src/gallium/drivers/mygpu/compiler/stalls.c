/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The hardware does not check fixed latencies: each instruction says how long
 * the next must wait. Time is followed through the code in its order in memory.
 * That covers the other paths too, as a jump waits until anything could follow.
 */

#include "stalls.h"

#include "isa/sm90_issue.h"
#include "reuse.h"
#include "spacing.h"

/* Those that need no scoreboard. */
#define FIXED_PIPES SM90_PIPE_XU

struct access {
   uint32_t cycle;
   uint8_t pipe;
};

struct timeline {
   const struct mgc_spacings *spacings;
   /* A mask of the shader's pipes, and the longest spacing to any of them. */
   unsigned pipes;
   uint8_t worst[MGC_HAZARD_COUNT][SM90_FILE_COUNT][SM90_PIPE_COUNT];

   /* When the instruction before this one was issued. */
   uint32_t cycle;
   struct access write[MGC_UNIT_COUNT];
   uint32_t read_at[MGC_UNIT_COUNT][FIXED_PIPES];
   uint32_t scoreboard_set_at[SM90_SCOREBOARD_COUNT];
   uint32_t unit_free_at[SM90_UNIT_COUNT];

   /* When any instruction could follow, and when every result has landed. */
   uint32_t quiet_at;
   uint32_t settled_at;

   /* For the statistics: lateness from scoreboards, and their expected ends. */
   uint32_t delay;
   uint32_t scoreboard_done_at[SM90_SCOREBOARD_COUNT];
};

static unsigned
worst_spacing(struct timeline *t, enum mgc_hazard hazard, enum sm90_file file,
              enum sm90_pipe first)
{
   uint8_t *cycles = &t->worst[hazard][file][first];

   if (!*cycles) {
      u_foreach_bit(next, t->pipes)
         *cycles =
            MAX2(*cycles, t->spacings->cycles[hazard][file][first][next]);
   }
   return *cycles;
}

static uint32_t
after_writers(const struct timeline *t, enum mgc_hazard hazard,
              const mgc_operand *o, enum sm90_pipe pipe)
{
   uint32_t cycle = 0;

   mgc_foreach_unit(o, unit) {
      const struct access w = t->write[unit];
      cycle = MAX2(
         cycle, w.cycle + t->spacings->cycles[hazard][o->file][w.pipe][pipe]);
   }
   return cycle;
}

static uint32_t
ready_to_write(const struct timeline *t, const mgc_operand *o,
               enum sm90_pipe pipe)
{
   uint32_t cycle = after_writers(t, MGC_HAZARD_WAW, o, pipe);

   mgc_foreach_unit(o, unit) {
      for (unsigned reader = 0; reader < FIXED_PIPES; reader++) {
         cycle =
            MAX2(cycle,
                 t->read_at[unit][reader] +
                    t->spacings->cycles[MGC_HAZARD_WAR][o->file][reader][pipe]);
      }
   }
   return cycle;
}

static uint32_t
earliest_issue(const struct timeline *t, const struct mgc_instr *I)
{
   const enum sm90_pipe pipe = sm90_op_infos[I->op].pipe;
   uint32_t cycle = after_writers(t, MGC_HAZARD_GUARD, &I->guard, pipe);
   const uint32_t unit_free_at = t->unit_free_at[sm90_unit_of(I->op)];

   cycle = MAX2(cycle, unit_free_at);
   if (sm90_needs_settled_results(I->op) || I->op == SM90_OP_WARPSYNC)
      cycle = MAX2(cycle, t->settled_at);
   mgc_foreach_src(I, src) {
      const uint32_t ready = after_writers(t, MGC_HAZARD_RAW, src, pipe);
      cycle = MAX2(cycle, ready);
   }
   mgc_foreach_dst(I, dst) {
      const uint32_t ready = ready_to_write(t, dst, pipe);
      cycle = MAX2(cycle, ready);
   }
   u_foreach_bit(i, I->control.wait)
      cycle = MAX2(cycle, t->scoreboard_set_at[i] + SM90_SCOREBOARD_DELAY);
   return cycle;
}

static void
model_scoreboards(struct timeline *t, const struct mgc_instr *I)
{
   u_foreach_bit(i, I->control.wait) {
      if (t->scoreboard_done_at[i] > t->cycle + t->delay)
         t->delay = t->scoreboard_done_at[i] - t->cycle;
   }
   u_foreach_bit(i, I->control.write) {
      t->scoreboard_done_at[i] =
         MAX2(t->scoreboard_done_at[i],
              t->cycle + t->delay + sm90_typical_latency(I->op));
   }
}

/* Something could have to wait for the instruction at hand. */
static void
note_hazard(struct timeline *t, enum mgc_hazard hazard, const mgc_operand *o,
            enum sm90_pipe pipe)
{
   const uint32_t over = t->cycle + worst_spacing(t, hazard, o->file, pipe);

   t->quiet_at = MAX2(t->quiet_at, over);
   if (hazard == MGC_HAZARD_SETTLE)
      t->settled_at = MAX2(t->settled_at, over);
}

static void
record_read(struct timeline *t, const mgc_operand *o, enum sm90_pipe pipe)
{
   if (pipe >= FIXED_PIPES || !mgc_num_units(o))
      return;

   mgc_foreach_unit(o, unit)
      t->read_at[unit][pipe] = t->cycle;
   note_hazard(t, MGC_HAZARD_WAR, o, pipe);
}

static void
record_write(struct timeline *t, const mgc_operand *o, enum sm90_pipe pipe)
{
   if (!mgc_num_units(o))
      return;

   mgc_foreach_unit(o, unit)
      t->write[unit] = (struct access){t->cycle, pipe};

   note_hazard(t, o->file == SM90_FILE_PRED ? MGC_HAZARD_GUARD : MGC_HAZARD_RAW,
               o, pipe);
   note_hazard(t, MGC_HAZARD_WAW, o, pipe);
   note_hazard(t, MGC_HAZARD_SETTLE, o, pipe);
}

static void
record_issue(struct timeline *t, enum sm90_unit unit)
{
   const uint8_t *spacings = t->spacings->issue[unit];

   for (unsigned next = 0; next < SM90_UNIT_COUNT; next++) {
      t->unit_free_at[next] =
         MAX2(t->unit_free_at[next], t->cycle + spacings[next]);
   }
   t->quiet_at = MAX3(t->quiet_at, t->unit_free_at[unit],
                      t->cycle + SM90_SCOREBOARD_DELAY);
}

static void
record(struct timeline *t, const struct mgc_instr *I)
{
   const enum sm90_pipe pipe = sm90_op_infos[I->op].pipe;

   record_issue(t, sm90_unit_of(I->op));
   u_foreach_bit(i, I->control.read | I->control.write)
      t->scoreboard_set_at[i] = t->cycle;

   record_read(t, &I->guard, pipe);
   mgc_foreach_src(I, src)
      record_read(t, src, pipe);
   mgc_foreach_dst(I, dst)
      record_write(t, dst, pipe);

   model_scoreboards(t, I);
}

static void
stall_until(const struct timeline *t, struct mgc_instr *I, uint32_t cycle)
{
   if (cycle > t->cycle + I->control.stall)
      I->control.stall = cycle - t->cycle;
   I->control.keep = sm90_should_keep(I->op, I->control.stall);
}

/* When the instruction after this one can issue, wherever that is. */
static uint32_t
ready_to_leave(const struct timeline *t, const struct mgc_instr *I)
{
   /* The code on the other side may have any pipe. */
   if (I->op == SM90_OP_CALL || I->op == SM90_OP_RET)
      return t->cycle + SM90_MAX_STALL;
   return I->op == SM90_OP_BRA ? t->quiet_at : 0;
}

static unsigned
pipes_of(const struct mgc_shader *s)
{
   unsigned pipes = 0;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I)
         pipes |= BITFIELD_BIT(sm90_op_infos[I->op].pipe);
   }
   return pipes;
}

void
mgc_insert_stalls(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_SCOREBOARDS);

   const uint32_t start = SM90_MAX_STALL;
   struct timeline t = {
      .spacings = mgc_spacings(), .pipes = pipes_of(s), .cycle = start};
   struct mgc_instr *previous = NULL;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr(block, I) {
         if (previous) {
            stall_until(&t, previous, earliest_issue(&t, I));
            if (I->ip != block->start_ip &&
                !(s->debug & MYGPU_COMPILER_DEBUG_NOREUSE))
               mgc_flag_reuse(previous, I);
            t.cycle += previous->control.stall;
         }

         I->control.stall = s->debug & MYGPU_COMPILER_DEBUG_STALL
                               ? SM90_MAX_STALL
                               : sm90_op_infos[I->op].min_stall;
         record(&t, I);
         stall_until(&t, I, ready_to_leave(&t, I));
         previous = I;
      }
   }

   s->info.stats.cycles = t.cycle + previous->control.stall + t.delay - start;

   s->phase = MGC_PHASE_FINISHED;
}
