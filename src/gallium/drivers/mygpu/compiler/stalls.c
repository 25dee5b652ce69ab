/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The hardware does not check fixed latencies: each instruction says how long
 * the next must wait. A block's results are all ready before it is left, which
 * a jump's own stall mostly pays for.
 */

#include "ir.h"

struct access {
   uint32_t cycle;
   uint8_t pipe;
};

struct timeline {
   /* When the instruction before this one was issued. */
   uint32_t cycle;
   struct access write[MGC_UNIT_COUNT];
   uint32_t read_at[MGC_UNIT_COUNT];
   uint32_t scoreboard_set_at[SM90_SCOREBOARD_COUNT];

   /* When any instruction could follow, and when any result is old. */
   uint32_t quiet_at;
   uint32_t last_write_at;

   /* For the statistics: lateness from scoreboards, and their expected ends. */
   uint32_t delay;
   uint32_t scoreboard_done_at[SM90_SCOREBOARD_COUNT];
};

/* The longest that anything may have to wait, by file and writer. */
struct worst_latencies {
   uint8_t cycles[SM90_FILE_COUNT][SM90_PIPE_COUNT];
   bool has_r2ur;
};

static unsigned
worst_latency(struct worst_latencies *worst, enum sm90_file file,
              enum sm90_pipe pipe)
{
   uint8_t *cycles = &worst->cycles[file][pipe];

   if (*cycles)
      return *cycles;

   *cycles = sm90_settle_latency(file, pipe);
   for (unsigned next = 0; next < SM90_PIPE_COUNT; next++) {
      /* It waits longer than any other for a general register. */
      if (next == SM90_PIPE_R2UR && !worst->has_r2ur)
         continue;

      *cycles = MAX3(*cycles, sm90_raw_latency(file, pipe, next, true),
                     sm90_waw_latency(file, pipe, next));
   }
   return *cycles;
}

static uint32_t
ready_to_read(const struct timeline *t, const mgc_operand *o,
              enum sm90_pipe pipe, bool is_guard)
{
   uint32_t cycle = 0;

   mgc_foreach_unit(o, unit) {
      const struct access w = t->write[unit];
      cycle = MAX2(cycle,
                   w.cycle + sm90_raw_latency(o->file, w.pipe, pipe, is_guard));
   }
   return cycle;
}

static uint32_t
ready_to_write(const struct timeline *t, const mgc_operand *o,
               enum sm90_pipe pipe)
{
   const enum sm90_pipe slowest_reader =
      o->file == SM90_FILE_UGPR ? SM90_PIPE_UNIFORM : SM90_PIPE_ALU;
   uint32_t cycle = 0;

   mgc_foreach_unit(o, unit) {
      const struct access w = t->write[unit];
      cycle = MAX3(cycle, w.cycle + sm90_waw_latency(o->file, w.pipe, pipe),
                   t->read_at[unit] +
                      sm90_war_latency(o->file, slowest_reader, pipe));
   }
   return cycle;
}

static uint32_t
earliest_issue(const struct timeline *t, const struct mgc_instr *I)
{
   const enum sm90_pipe pipe = sm90_op_infos[I->op].pipe;
   uint32_t cycle = ready_to_read(t, &I->guard, pipe, true);

   if (sm90_needs_settled_results(I->op))
      cycle = MAX2(cycle, t->quiet_at);
   mgc_foreach_src(I, src) {
      const uint32_t ready = ready_to_read(t, src, pipe, false);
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

static void
record(struct timeline *t, struct worst_latencies *worst,
       const struct mgc_instr *I)
{
   const enum sm90_pipe pipe = sm90_op_infos[I->op].pipe;

   t->quiet_at = MAX2(t->quiet_at, t->cycle + SM90_SCOREBOARD_DELAY);
   u_foreach_bit(i, I->control.read | I->control.write)
      t->scoreboard_set_at[i] = t->cycle;

   mgc_foreach_src(I, src) {
      mgc_foreach_unit(src, unit)
         t->read_at[unit] = t->cycle;
   }

   mgc_foreach_dst(I, dst) {
      mgc_foreach_unit(dst, unit) {
         const uint32_t ready =
            t->cycle + worst_latency(worst, dst->file, pipe);

         t->write[unit] = (struct access){t->cycle, pipe};
         t->quiet_at = MAX2(t->quiet_at, ready);
         t->last_write_at = t->cycle;
      }
   }

   model_scoreboards(t, I);
}

static void
stall_until(const struct timeline *t, struct mgc_instr *I, uint32_t cycle)
{
   if (cycle > t->cycle + I->control.stall)
      I->control.stall = cycle - t->cycle;
   I->control.keep = sm90_should_keep(I->op, I->control.stall);
}

void
mgc_insert_stalls(struct mgc_shader *s)
{
   const uint32_t start = SM90_MAX_LATENCY;
   struct worst_latencies worst = {.has_r2ur = s->has_r2ur};
   struct timeline t = {.cycle = start};

   mgc_foreach_block(s, block) {
      struct mgc_instr *previous = NULL;

      mgc_foreach_instr(block, I) {
         if (previous) {
            stall_until(&t, previous, earliest_issue(&t, I));
            if (!(s->debug & MYGPU_COMPILER_DEBUG_NOREUSE))
               mgc_flag_reuse(previous, I);
            t.cycle += previous->control.stall;
         }

         I->control.stall = s->debug & MYGPU_COMPILER_DEBUG_STALL
                               ? SM90_MAX_STALL
                               : sm90_op_infos[I->op].min_stall;
         record(&t, &worst, I);

         if (I->op == SM90_OP_BRA)
            stall_until(&t, I, t.quiet_at);
         else if (I->op == SM90_OP_CALL || I->op == SM90_OP_RET)
            stall_until(&t, I, t.last_write_at + SM90_MAX_LATENCY);
         previous = I;
      }

      if (previous) {
         stall_until(&t, previous, t.quiet_at);
         t.cycle += previous->control.stall;
      }
   }

   s->info.stats.cycles = t.cycle + t.delay - start;
}
