/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * sm90_latency.c has what the hardware is believed to need. The compiler leaves
 * more between some rare pairs, which neither ptxas nor a measurement has shown
 * that close. tests/compiler/evidence checks every entry.
 */

#include "spacing.h"

#include "util/bitscan.h"
#include "util/macros.h"
#include "c11/threads.h"

#define PIPE(name) BITFIELD_BIT(SM90_PIPE_##name)
#define ANY        BITFIELD_MASK(SM90_PIPE_COUNT)
#define COMMON     (PIPE(ALU) | PIPE(FMA) | PIPE(WIDE))
#define RARE       (PIPE(FP64) | PIPE(VOTE) | PIPE(DISPATCH))
#define FIXED      BITFIELD_MASK(SM90_PIPE_XU)

/* What the probes on hardware left after instructions of every kind. */
#define FULL SM90_MAX_STALL

#define AT_LEAST(cycles, hazard, file, first, second)                          \
   {                                                                           \
      cycles, MGC_HAZARD_##hazard, SM90_FILE_##file, first, second             \
   }

static const struct {
   uint8_t cycles;
   enum mgc_hazard hazard;
   enum sm90_file file;
   /* Masks of pipes. */
   uint16_t first, second;
} floors[] = {
   AT_LEAST(7, RAW, GPR, FIXED, PIPE(CONTROL)),
   AT_LEAST(11, RAW, GPR, PIPE(FP64) | PIPE(DISPATCH), PIPE(CONTROL)),
   AT_LEAST(11, SETTLE, GPR, PIPE(DISPATCH), ANY),
   AT_LEAST(3, WAW, GPR, PIPE(FMA), PIPE(WIDE)),
   AT_LEAST(5, WAW, GPR, PIPE(WIDE), COMMON),
   AT_LEAST(7, WAW, GPR, COMMON | RARE, RARE),
   AT_LEAST(6, WAW, GPR, RARE, COMMON),
   AT_LEAST(10, WAW, GPR, PIPE(FP64), ANY),
   AT_LEAST(FULL, WAR, GPR, PIPE(CONTROL), ANY),

   AT_LEAST(FULL, SETTLE, PRED, PIPE(FP64), ANY),
   AT_LEAST(4, WAW, PRED, FIXED, ANY),
   AT_LEAST(13, WAW, PRED, FIXED, RARE),
   AT_LEAST(FULL, WAW, PRED, PIPE(FP64), ANY),
   AT_LEAST(FULL, WAR, PRED, PIPE(CONTROL), PIPE(FP64)),
   AT_LEAST(FULL, WAR, PRED, PIPE(WIDE), RARE),

   AT_LEAST(FULL, RAW, UGPR, PIPE(UMOV), PIPE(ALU) | PIPE(WIDE)),
   AT_LEAST(FULL, RAW, UGPR, PIPE(R2UR), PIPE(WIDE)),
   AT_LEAST(FULL, SETTLE, UGPR, PIPE(R2UR), ANY),
   AT_LEAST(FULL, WAW, UGPR, FIXED, ANY),
   AT_LEAST(4, WAR, UGPR, PIPE(WIDE), PIPE(XU)),
   AT_LEAST(FULL, WAR, UGPR, PIPE(UNIFORM), PIPE(R2UR) | PIPE(XU)),
};

static struct mgc_spacings table;

static void
copy_latencies(enum sm90_file file, enum sm90_pipe first, enum sm90_pipe second)
{
   const unsigned cycles[MGC_HAZARD_COUNT] = {
      [MGC_HAZARD_RAW] = sm90_raw_latency(file, first, second, false),
      [MGC_HAZARD_GUARD] = sm90_raw_latency(file, first, second, true),
      [MGC_HAZARD_WAW] = sm90_waw_latency(file, first, second),
      [MGC_HAZARD_WAR] = sm90_war_latency(file, first, second),
      [MGC_HAZARD_SETTLE] = sm90_settle_latency(file, first),
   };

   for (unsigned hazard = 0; hazard < MGC_HAZARD_COUNT; hazard++)
      table.cycles[hazard][file][first][second] = cycles[hazard];
}

static void
fill_table(void)
{
   for (unsigned file = 0; file < SM90_FILE_COUNT; file++) {
      u_foreach_bit(first, ANY) {
         u_foreach_bit(second, ANY)
            copy_latencies(file, first, second);
      }
   }

   for (unsigned first = 0; first < SM90_UNIT_COUNT; first++) {
      for (unsigned second = 0; second < SM90_UNIT_COUNT; second++)
         table.issue[first][second] = sm90_issue_spacing(first, second);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(floors); i++) {
      u_foreach_bit(first, floors[i].first) {
         uint8_t *row = table.cycles[floors[i].hazard][floors[i].file][first];

         u_foreach_bit(second, floors[i].second)
            row[second] = MAX2(row[second], floors[i].cycles);
      }
   }
}

const struct mgc_spacings *
mgc_spacings(void)
{
   static once_flag once = ONCE_FLAG_INIT;

   call_once(&once, fill_table);
   return &table;
}
