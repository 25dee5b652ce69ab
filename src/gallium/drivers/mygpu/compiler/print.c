/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "ir.h"

static const char *
op_name(unsigned op)
{
   static const char *const pseudo[MGC_OP_COUNT - SM90_OP_COUNT] = {
      "phi",      "input",         "call",       "return", "branch", "fence",
      "boundary", "constant_data", "spill_base", "copy",   "swap",
   };

   return op < SM90_OP_COUNT ? sm90_op_infos[op].name
                             : pseudo[op - SM90_OP_COUNT];
}

static void
print_operand(const mgc_operand *o, FILE *file)
{
   static const char *const formats[] = {
      [SM90_FILE_NONE] = "_",       [SM90_FILE_GPR] = "R%u",
      [SM90_FILE_UGPR] = "UR%u",    [SM90_FILE_PRED] = "P%u",
      [SM90_FILE_UPRED] = "UP%u",   [SM90_FILE_BAR] = "B%u",
      [SM90_FILE_IMM] = "0x%x",     [SM90_FILE_CBUF] = "c[0x%x]",
      [MGC_FILE_SLOT] = "slot[%u]",
   };

   fprintf(file, " %s%s", o->neg ? "-" : "", o->abs ? "|" : "");
   fprintf(file, formats[o->file], o->index);
   mgc_foreach_value(o, i)
      fprintf(file, "%%%u%s", o->value[i],
              o->last & BITFIELD_BIT(i) ? "*" : "");
   fputs(o->abs ? "|" : "", file);
}

static void
print_modifiers(const struct mgc_instr *I, FILE *file)
{
   const struct {
      const char *name;
      int value;
   } shown[] = {
      {"cmp", I->mod.cmp},   {"bool", I->mod.bool_op},
      {"lut", I->mod.lut},   {"signed", I->mod.is_signed},
      {"mode", I->mod.mode}, {"right", I->mod.right},
      {"hi", I->mod.hi},     {"shift", I->mod.shift},
      {"sat", I->mod.sat},   {"rnd", I->mod.rnd},
      {"size", I->mod.size}, {"atom", I->mod.atom},
      {"sr", I->mod.sr},     {"offset", I->offset},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(shown); i++) {
      if (shown[i].value)
         fprintf(file, " %s=%d", shown[i].name, shown[i].value);
   }
}

void
mgc_print_instr(const struct mgc_instr *I, FILE *file)
{
   fputs("  ", file);
   mgc_foreach_dst(I, dst) {
      if (dst->file != SM90_FILE_NONE)
         print_operand(dst, file);
   }

   fprintf(file, " = %s", op_name(I->op));
   mgc_foreach_src(I, src)
      print_operand(src, file);
   print_modifiers(I, file);

   if (I->guard.file != SM90_FILE_NONE) {
      fputs(" if", file);
      print_operand(&I->guard, file);
   }
   fputc('\n', file);
}

void
mgc_print_shader(const struct mgc_shader *s, FILE *file)
{
   mgc_foreach_block(s, block) {
      fprintf(file, "block %u, from", block->index);
      mgc_foreach_pred(block, pred)
         fprintf(file, " %u", (*pred)->index);

      fputs(", to", file);
      for (unsigned i = 0; i < 2 && block->succ[i]; i++)
         fprintf(file, " %u", block->succ[i]->index);
      fputc('\n', file);

      mgc_foreach_instr(block, I)
         mgc_print_instr(I, file);
   }
}

void
mgc_fail(const struct mgc_shader *s, const struct mgc_instr *I,
         const char *message)
{
   mgc_print_shader(s, stderr);
   fprintf(stderr, "mygpu: compiler bug: %s:\n", message);
   mgc_print_instr(I, stderr);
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
