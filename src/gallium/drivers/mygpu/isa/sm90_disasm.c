/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Instructions as text, from the syntax strings of the table. */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sm90_private.h"

struct printer {
   char *text;
   size_t length;
   const struct sm90_instr *instr;
   uint64_t pc;
};

static void __attribute__((format(printf, 2, 3)))
print(struct printer *p, const char *format, ...)
{
   va_list args;
   va_start(args, format);
   vsnprintf(p->text + p->length, SM90_TEXT_SIZE - p->length, format, args);
   va_end(args);
   p->length += strlen(p->text + p->length);
}

static void
print_number(struct printer *p, enum sm90_style style, uint32_t value)
{
   static const char *const swizzles[] = {"PP", "PN", "NP", "ZP"};
   union {
      uint32_t u;
      float f;
   } single = {value};
   union {
      uint64_t u;
      double f;
   } twice = {(uint64_t)value << 32};

   switch (style) {
   case SM90_STYLE_F32:
      print(p, "%.9g", single.f);
      break;
   case SM90_STYLE_F64:
      print(p, "%.17g", twice.f);
      break;
   case SM90_STYLE_TARGET:
      print(p, "0x%" PRIx64, p->pc + SM90_INSTR_SIZE + (int32_t)value);
      break;
   case SM90_STYLE_SWIZZLE:
      for (int shift = 6; shift >= 0; shift -= 2)
         print(p, "%s", swizzles[value >> shift & 3]);
      break;
   case SM90_STYLE_INT:
   case SM90_STYLE_NOT:
      if ((int32_t)value < 0)
         print(p, "-0x%x", -value);
      else
         print(p, "0x%x", value);
      break;
   default:
      print(p, "0x%x", value);
   }
}

static const struct {
   const char *prefix;
   /* The register that is spelt with a letter, and the letter. */
   int constant;
   char letter;
} files[SM90_FILE_COUNT] = {
   [SM90_FILE_GPR] = {"R", SM90_RZ, 'Z'},
   [SM90_FILE_UGPR] = {"UR", SM90_URZ, 'Z'},
   [SM90_FILE_PRED] = {"P", SM90_PT, 'T'},
   [SM90_FILE_UPRED] = {"UP", SM90_PT, 'T'},
   [SM90_FILE_BAR] = {"B", -1, 0},
};

static bool
is_constant_register(struct sm90_operand operand)
{
   return files[operand.file].prefix &&
          files[operand.file].constant == (int)operand.value;
}

static void
print_operand(struct printer *p, enum sm90_style style,
              struct sm90_operand operand)
{
   bool is_pred =
      operand.file == SM90_FILE_PRED || operand.file == SM90_FILE_UPRED;
   const char *bar = operand.abs ? "|" : "";

   if (operand.neg)
      print(p, "%c", is_pred ? '!' : style == SM90_STYLE_NOT ? '~' : '-');

   print(p, "%s", bar);
   if (operand.file == SM90_FILE_IMM || style == SM90_STYLE_BARE)
      print_number(p, style, operand.value);
   else if (operand.file == SM90_FILE_CBUF)
      print(p, "c[0x0][0x%x]", operand.value);
   else if (is_constant_register(operand))
      print(p, "%s%c", files[operand.file].prefix, files[operand.file].letter);
   else
      print(p, "%s%u", files[operand.file].prefix, operand.value);
   print(p, "%s", bar);
}

/* Returns whether the field has the value that a <group> leaves out. */
static bool
print_field(struct printer *p, const struct sm90_field *field)
{
   if (field->kind == SM90_FIELD_OFFSET) {
      print_number(p, field->style, p->instr->offset);
      return !p->instr->offset;
   }

   if (field->kind == SM90_FIELD_MOD) {
      unsigned value = *sm90_mod(p->instr, field);
      if (field->name_count)
         print(p, "%s", sm90_names[field->first_name + value]);
      else
         print_number(p, field->style, value);
      return false;
   }

   struct sm90_operand operand = *sm90_slot(p->instr, field->slot);
   const unsigned src = field->slot - SM90_SLOT_SRC;

   print_operand(p, field->style, operand);
   if (src < SM90_PORT_COUNT &&
       (p->instr->control.reuse & sm90_op_infos[p->instr->op].ports[src]))
      print(p, ".reuse");
   return is_constant_register(operand) && !operand.neg;
}

static void
print_syntax(struct printer *p, const struct sm90_form *form, const char *c)
{
   size_t group = 0;
   bool drop = false;

   for (; *c; c++) {
      if (*c == '$') {
         drop = print_field(p, &sm90_fields[form->first_field + *++c - 'a']);
      } else if (*c == '<') {
         group = p->length;
      } else if (*c != '>') {
         print(p, "%c", *c);
      } else if (drop) {
         p->length = group;
         p->text[group] = '\0';
      }
   }
}

static void
print_instr(struct printer *p, const uint64_t words[2])
{
   const struct sm90_form *form = sm90_find_form(words);

   print_syntax(p, form, "<@$a >");
   print_syntax(p, form, form->syntax);
}

void
sm90_format(const struct sm90_instr *instr, uint64_t pc,
            char text[SM90_TEXT_SIZE])
{
   struct sm90_instr complete;
   struct printer p = {text, 0, &complete, pc};
   uint64_t words[2];

   /* The round trip fills in the operands that were left out. */
   if (sm90_encode(instr, words) && sm90_decode(words, &complete))
      print_instr(&p, words);
   else
      print(&p, "illegal %s", sm90_op_infos[instr->op].name);
}

static void
print_scoreboards(struct printer *p, const char *label, unsigned mask,
                  size_t width)
{
   size_t end = p->length + width;

   if (mask)
      print(p, "%s", label);
   for (unsigned i = 0; i < SM90_SCOREBOARD_COUNT; i++) {
      if (mask & 1 << i)
         print(p, "%u", i);
   }
   print(p, "%*s", (int)(end - p->length), "");
}

void
sm90_format_line(const uint64_t words[2], uint64_t pc,
                 char text[SM90_TEXT_SIZE])
{
   struct sm90_instr instr;
   struct printer p = {text, 0, &instr, pc};

   print(&p, "%05" PRIx64 ": ", pc);
   if (!sm90_decode(words, &instr)) {
      print(&p, ".word 0x%016" PRIx64 "%016" PRIx64, words[1], words[0]);
      return;
   }

   print_scoreboards(&p, "wait", instr.control.wait, 11);
   print_scoreboards(&p, "w", instr.control.write, 3);
   print_scoreboards(&p, "r", instr.control.read, 3);
   print(&p, "%2u%c ", instr.control.stall, instr.control.keep ? 'k' : ' ');
   print_instr(&p, words);
}

char *
sm90_disassemble(const void *code, size_t size)
{
   char *listing = malloc(size / SM90_INSTR_SIZE * SM90_TEXT_SIZE + 1);
   char *end = listing;

   if (!listing)
      return NULL;

   for (size_t pc = 0; pc + SM90_INSTR_SIZE <= size; pc += SM90_INSTR_SIZE) {
      uint64_t words[2];
      memcpy(words, (const char *)code + pc, sizeof(words));
      sm90_format_line(words, pc, end);
      end += strlen(end);
      *end++ = '\n';
   }
   *end = '\0';
   return listing;
}
