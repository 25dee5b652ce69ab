/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Replays vectors.txt, which an H100 wrote, on every set of handlers. Each
 * instruction word there is followed by a line for each lane, in hex:
 * "R4:5 R6:7 R8:9 P0 = R10:11 P1".
 */

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/u_math.h"
#include "harness.h"

#define LANES 32

/* The file has zeros for control bits, which would name scoreboard 0. */
#define NO_SCOREBOARDS (0x3full << (110 - 64))

/* Rows of `data`. */
enum {
   IN_REGS = 0,
   IN_PRED = 6,
   OUT_REGS,
   OUT_PRED = OUT_REGS + 2
};

struct vector {
   char text[SM90_TEXT_SIZE];
   struct sm90_instr instr;
   struct {
      uint64_t in[3], pred, out, out_pred;
   } lanes[LANES];
};

static uint64_t
next_number(char **text)
{
   *text += strspn(*text, " =");
   return strtoull(*text, text, 16);
}

static bool
read_vector(FILE *file, struct vector *v)
{
   char line[SM90_TEXT_SIZE];

   if (!fgets(line, sizeof(line), file))
      return false;

   line[strcspn(line, "\n")] = '\0';
   snprintf(v->text, sizeof(v->text), "%s", line + 33);

   uint64_t words[2] = {strtoull(line + 16, NULL, 16)};
   line[16] = '\0';
   words[1] = strtoull(line, NULL, 16) | NO_SCOREBOARDS;
   if (!sm90_decode(words, &v->instr)) {
      printf("Bail out! cannot decode %s\n", v->text);
      exit(1);
   }

   for (unsigned i = 0; i < LANES; i++) {
      char *at = fgets(line, sizeof(line), file);
      if (!at)
         abort();

      for (unsigned j = 0; j < 3; j++)
         v->lanes[i].in[j] = next_number(&at);
      v->lanes[i].pred = next_number(&at);
      v->lanes[i].out = next_number(&at);
      v->lanes[i].out_pred = next_number(&at);
   }
   return true;
}

/* The bounds are those that the PTX manual gives for the .approx forms. */
static bool
mufu_is_close(enum sm90_mufu mode, uint32_t ours, uint32_t theirs)
{
   bool high_word = mode == SM90_MUFU_RCP64H || mode == SM90_MUFU_RSQ64H;
   uint32_t exponent = high_word ? 0x7ff00000 : 0x7f800000;
   uint32_t ulps = ours > theirs ? ours - theirs : theirs - ours;
   float error = fabsf(uif(ours) - uif(theirs));

   /* Zeros, infinities and NaNs are exact. */
   if ((theirs & exponent) == 0 || (theirs & exponent) == exponent)
      return false;
   if (mode == SM90_MUFU_SIN || mode == SM90_MUFU_COS)
      return error <= exp2f(-20.9f);
   if (mode == SM90_MUFU_LG2)
      return error <= exp2f(-22) * MAX2(1, fabsf(uif(theirs)));
   return ulps <= (high_word || mode == SM90_MUFU_RCP ? 1 : 2);
}

static bool
lane_matches(const struct rig *rig, const struct vector *v, unsigned lane)
{
   const uint32_t *column = &rig->data[lane];
   uint64_t out = (uint64_t)column[(OUT_REGS + 1) * (size_t)LANES] << 32 |
                  column[OUT_REGS * (size_t)LANES];
   uint32_t out_pred = column[OUT_PRED * (size_t)LANES];

   if (out_pred == v->lanes[lane].out_pred &&
       (out == v->lanes[lane].out ||
        (v->instr.op == SM90_OP_MUFU &&
         mufu_is_close(v->instr.mod.mode, out, v->lanes[lane].out))))
      return true;

   printf("# %s: %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " gave %" PRIx64
          " %x, not %" PRIx64 " %" PRIx64 "\n",
          v->text, v->lanes[lane].in[0], v->lanes[lane].in[1],
          v->lanes[lane].in[2], v->lanes[lane].pred, out, out_pred,
          v->lanes[lane].out, v->lanes[lane].out_pred);
   return false;
}

static void
assemble(struct rig *rig, const struct sm90_instr *instr)
{
   prologue(rig);
   for (unsigned i = 0; i < 6; i++)
      load(rig, 4 + i, (IN_REGS + i) * LANES);
   load(rig, 1, IN_PRED * LANES);
   compare(rig, 0, R(1), SM90_CMP_NE, 0);
   compare(rig, 1, RZ, SM90_CMP_NE, 0);
   move(rig, 10, 0);
   move(rig, 11, 0);

   emit(rig, *instr);

   EMIT(SEL, .dst = {R(12)}, .src = {RZ, IMM(1), NOT_P(1)});
   for (unsigned i = 0; i < 3; i++)
      store(rig, 10 + i, (OUT_REGS + i) * LANES);
}

static bool
replay(const struct vector *v, unsigned vector_bits)
{
   struct rig *rig =
      rig_create((struct sim_options){.vector_bits = vector_bits});

   for (unsigned lane = 0; lane < LANES; lane++) {
      for (unsigned i = 0; i < 6; i++)
         rig->data[(IN_REGS + i) * LANES + lane] =
            v->lanes[lane].in[i / 2] >> i % 2 * 32;
      rig->data[IN_PRED * LANES + lane] = v->lanes[lane].pred;
   }

   assemble(rig, &v->instr);
   bool ok = run(rig);
   for (unsigned lane = 0; lane < LANES; lane++)
      ok &= lane_matches(rig, v, lane);

   rig_destroy(rig);
   return ok;
}

int
main(int argc, char **argv)
{
   FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
   struct vector v;

   if (!file) {
      puts("Bail out! give the path of vectors.txt");
      return 1;
   }

   while (read_vector(file, &v))
      report(replay(&v, 128) && replay(&v, 256) && replay(&v, 512), "%s",
             v.text);

   fclose(file);
   return finish();
}
