/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "print.h"

static const char *const comparisons[] = {
   "F",   "LT",  "EQ",  "LE",  "GT",  "NE",  "GE", "NUM", "NAN",
   "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T",  NULL,
};
static const char *const combinations[] = {"AND", "OR", "XOR", NULL};
static const char *const roundings[] = {"RN", "RM", "RP", "RZ", NULL};
static const char *const sizes[] = {"U8", "S8", "U16", "S16",
                                    "32", "64", "128", NULL};

#define MODIFIER(name, values)                                                 \
   {                                                                           \
#name, offsetof(struct sm90_mods, name), values                          \
   }

const struct mgc_modifier_syntax mgc_modifier_syntax[] = {
   MODIFIER(cmp, comparisons),
   MODIFIER(bool_op, combinations),
   MODIFIER(rnd, roundings),
   MODIFIER(size, sizes),
   MODIFIER(is_signed, NULL),
   MODIFIER(lut, NULL),
   MODIFIER(mode, NULL),
   MODIFIER(right, NULL),
   MODIFIER(hi, NULL),
   MODIFIER(wrap, NULL),
   MODIFIER(shift, NULL),
   MODIFIER(sh, NULL),
   MODIFIER(sat, NULL),
   MODIFIER(ntz, NULL),
   MODIFIER(order, NULL),
   MODIFIER(atom, NULL),
   MODIFIER(type, NULL),
   MODIFIER(sr, NULL),
   {0},
};

const char *
mgc_op_name(unsigned op)
{
   static const char *const pseudo[MGC_OP_COUNT - SM90_OP_COUNT] = {
      "phi",      "input",         "call",       "return", "branch", "fence",
      "boundary", "constant_data", "spill_base", "copy",   "swap",
   };

   assert(op < MGC_OP_COUNT);
   return op < SM90_OP_COUNT ? sm90_op_infos[op].name
                             : pseudo[op - SM90_OP_COUNT];
}

static void
print_location(const mgc_operand *o, FILE *file)
{
   static const char *const formats[] = {
      [SM90_FILE_NONE] = "_",       [SM90_FILE_GPR] = "R%u",
      [SM90_FILE_UGPR] = "UR%u",    [SM90_FILE_PRED] = "P%u",
      [SM90_FILE_UPRED] = "UP%u",   [SM90_FILE_BAR] = "B%u",
      [SM90_FILE_IMM] = "0x%x",     [SM90_FILE_CBUF] = "c[0x%x]",
      [MGC_FILE_SLOT] = "slot[%u]",
   };

   if (o->file == SM90_FILE_GPR && !o->size)
      fputs("RZ", file);
   else if (o->file == SM90_FILE_PRED && !o->size)
      fputs("PT", file);
   else
      fprintf(file, formats[o->file], o->index);

   if (o->size > 1)
      fprintf(file, ".%u", 32 * o->size);
}

static void
print_operand(const struct mgc_shader *s, const mgc_operand *o, FILE *file)
{
   const bool is_pred = o->file == SM90_FILE_PRED;

   if (o->neg)
      fputc(is_pred ? '!' : '-', file);
   fputs(o->abs ? "|" : "", file);

   if (!o->value[0] || s->phase >= MGC_PHASE_ALLOCATED)
      print_location(o, file);

   if (s->phase <= MGC_PHASE_ALLOCATED) {
      mgc_foreach_value(o, i) {
         const bool last =
            (s->known & MGC_KNOWN_LIVENESS) && (o->last & BITFIELD_BIT(i));

         fprintf(file, "%%%s%u%s", is_pred ? "p" : "", o->value[i],
                 last ? "*" : "");
      }
   }
   fputs(o->abs ? "|" : "", file);
}

/* Leaves out the absent ones at the end, and returns whether any is left. */
static bool
print_operands(const struct mgc_shader *s, const mgc_operand *operands,
               unsigned count, FILE *file)
{
   while (count && operands[count - 1].file == SM90_FILE_NONE)
      count--;

   for (unsigned i = 0; i < count; i++) {
      fputs(i ? ", " : " ", file);
      print_operand(s, &operands[i], file);
   }
   return count;
}

static void
print_number(const char *name, int value, FILE *file)
{
   if (value)
      fprintf(file, value > 9 ? " %s=0x%x" : " %s=%d", name, value);
}

static void
print_modifiers(const struct mgc_instr *I, FILE *file)
{
   for (const struct mgc_modifier_syntax *m = mgc_modifier_syntax; m->name;
        m++) {
      const uint8_t value = ((const uint8_t *)&I->mod)[m->offset];

      if (value && m->values)
         fprintf(file, " %s=%s", m->name, m->values[value]);
      else
         print_number(m->name, value, file);
   }

   print_number("offset", I->offset, file);
   print_number("reorderable", I->reorderable, file);
   print_number("uniform", I->uniform, file);
   if (I->op == SM90_OP_BRA)
      fprintf(file, " target=%u", I->target->index);

   print_number("wait", I->control.wait, file);
   print_number("write", I->control.write, file);
   print_number("read", I->control.read, file);
   print_number("stall", I->control.stall, file);
   print_number("reuse", I->control.reuse, file);
}

static void
print_instr(const struct mgc_shader *s, const struct mgc_instr *I, FILE *file)
{
   fputs("  ", file);
   if (I->guard.file != SM90_FILE_NONE) {
      fputs(" @", file);
      print_operand(s, &I->guard, file);
   }

   if (print_operands(s, I->dst, MGC_MAX_DSTS, file))
      fputs(" =", file);
   fprintf(file, " %s", mgc_op_name(I->op));
   print_operands(s, I->src, I->num_srcs, file);
   print_modifiers(I, file);
   fputc('\n', file);
}

void
mgc_print_shader(const struct mgc_shader *s, FILE *file)
{
   mgc_foreach_block(s, block) {
      fprintf(file, "block %u%s", block->index,
              block->level->converged ? "" : " divergent");
      for (unsigned i = 0; i < 2 && block->succ[i]; i++)
         fprintf(file, "%s %u", i ? "" : " ->", block->succ[i]->index);
      fputc('\n', file);

      mgc_foreach_instr(block, I)
         print_instr(s, I, file);
   }
}

void
mgc_fail(const struct mgc_shader *s, const struct mgc_instr *I,
         const char *message)
{
   mgc_print_shader(s, stderr);
   fprintf(stderr, "mygpu: compiler bug: %s:\n", message);
   print_instr(s, I, stderr);
   abort();
}

void
mgc_unsupported(const nir_instr *instr)
{
   fputs("mygpu: the compiler cannot translate: ", stderr);
   nir_print_instr(instr, stderr);
   fputc('\n', stderr);
   abort();
}
