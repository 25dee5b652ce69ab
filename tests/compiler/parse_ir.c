/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "parse_ir.h"

#include "util/memstream.h"
#include "compiler/builder.h"
#include "compiler/print.h"

#define MAX_BLOCKS   16
#define MAX_OPERANDS 12

struct parser {
   const char *at;
   struct mgc_builder b;
   struct mgc_block *blocks[MAX_BLOCKS];
   /* The latest BSSY of each barrier. */
   struct mgc_instr *open[SM90_BARRIER_COUNT];
};

static NORETURN void
fail(const struct parser *p, const char *expected)
{
   fprintf(stderr, "expected %s at: %.40s\n", expected, p->at);
   abort();
}

static bool
accept(struct parser *p, const char *text)
{
   const bool found = !strncmp(p->at, text, strlen(text));

   p->at += found ? strlen(text) : 0;
   return found;
}

static void
expect(struct parser *p, const char *text)
{
   if (!accept(p, text))
      fail(p, text);
}

/* Takes a name only if it is the whole word. */
static bool
accept_word(struct parser *p, const char *word)
{
   return strcspn(p->at, " =\n") == strlen(word) && accept(p, word);
}

static uint32_t
number(struct parser *p)
{
   char *end;
   const long long value = strtoll(p->at, &end, 0);

   if (end == p->at)
      fail(p, "a number");
   p->at = end;
   return (uint32_t)value;
}

static struct mgc_block *
block_named(struct parser *p)
{
   const uint32_t index = number(p);

   if (index >= MAX_BLOCKS)
      fail(p, "a smaller block number");
   if (!p->blocks[index])
      p->blocks[index] = mgc_create_block(p->b.shader);
   return p->blocks[index];
}

static mgc_operand
parse_location(struct parser *p)
{
   static const struct {
      const char *prefix;
      unsigned file;
   } files[] = {
      {"R", SM90_FILE_GPR}, {"UR", SM90_FILE_UGPR}, {"P", SM90_FILE_PRED},
      {"B", SM90_FILE_BAR}, {"c[", SM90_FILE_CBUF}, {"slot[", MGC_FILE_SLOT},
      {"", SM90_FILE_IMM},
   };

   if (*p->at == '%' || accept(p, "_"))
      return (mgc_operand){0};
   if (accept(p, "RZ"))
      return mgc_rz();
   if (accept(p, "PT"))
      return mgc_bool(true);

   unsigned i = 0;
   while (!accept(p, files[i].prefix))
      i++;

   mgc_operand o = mgc_reg(files[i].file, number(p));
   accept(p, "]");
   if (accept(p, "."))
      o.size = number(p) / 32;
   return o;
}

static mgc_operand
parse_operand(struct parser *p)
{
   struct mgc_shader *s = p->b.shader;
   const bool neg = accept(p, "-") || accept(p, "!"), abs = accept(p, "|");
   mgc_operand o = parse_location(p);

   for (unsigned i = 0; i < MGC_MAX_VECTOR && accept(p, "%"); i++) {
      o.file = accept(p, "p") ? SM90_FILE_PRED : SM90_FILE_GPR;
      o.size = i + 1;
      o.value[i] = number(p);

      while (mgc_num_values(s) <= o.value[i])
         util_dynarray_append(&s->values, (struct mgc_value){0});
      mgc_value(s, o.value[i])->file = o.file;
   }

   if (abs)
      expect(p, "|");
   o.neg = neg;
   o.abs = abs;
   return o;
}

static unsigned
parse_operands(struct parser *p, mgc_operand *operands, unsigned room)
{
   unsigned count = 0;

   do {
      if (count == room)
         fail(p, "fewer operands");
      operands[count++] = parse_operand(p);
   } while (accept(p, ", "));
   return count;
}

static unsigned
parse_op(struct parser *p)
{
   for (unsigned op = 0; op < MGC_OP_COUNT; op++) {
      if (accept_word(p, mgc_op_name(op)))
         return op;
   }
   fail(p, "an operation");
}

static uint8_t
parse_modifier_value(struct parser *p, const struct mgc_modifier_syntax *m)
{
   expect(p, "=");
   if (!m->values)
      return number(p);

   for (unsigned i = 0; m->values[i]; i++) {
      if (accept_word(p, m->values[i]))
         return i;
   }
   fail(p, "a modifier's value");
}

static void
parse_modifier(struct parser *p, struct mgc_instr *I)
{
   for (const struct mgc_modifier_syntax *m = mgc_modifier_syntax; m->name;
        m++) {
      if (accept_word(p, m->name)) {
         ((uint8_t *)&I->mod)[m->offset] = parse_modifier_value(p, m);
         return;
      }
   }

   if (accept(p, "offset="))
      I->offset = (int32_t)number(p);
   else if (accept(p, "reorderable="))
      I->reorderable = number(p);
   else if (accept(p, "uniform="))
      I->uniform = number(p);
   else if (accept(p, "target="))
      I->target = block_named(p);
   else
      fail(p, "a modifier");
}

/* Records what instruction selection would have. */
static void
note_instr(struct parser *p, struct mgc_instr *I)
{
   struct mgc_shader *s = p->b.shader;

   mgc_foreach_dst_value(I, dst, i) {
      mgc_value(s, dst->value[i])->def = I;
      mgc_value(s, dst->value[i])->block = p->b.block;
   }

   s->has_calls |= I->op == MGC_OP_CALL;
   s->has_fences |= I->op == MGC_OP_FENCE;
   s->has_reductions |= I->op == SM90_OP_REDUX;

   if (I->op == SM90_OP_BSSY)
      p->open[I->dst[0].index] = I;
   if (I->op == SM90_OP_BSYNC) {
      I->partner = p->open[I->src[0].index];
      I->partner->partner = I;

      struct mgc_instr *next =
         list_entry(I->partner->link.next, struct mgc_instr, link);
      mgc_foreach_block(s, block) {
         if (block->succ[1] && mgc_last_instr(block) == next)
            next->partner = I;
      }
   }
}

static void
parse_instr(struct parser *p)
{
   mgc_operand guard = {0}, dst[MGC_MAX_DSTS] = {0}, src[MAX_OPERANDS];
   const char *equals = strstr(p->at, " = ");
   unsigned num_srcs = 0;

   if (accept(p, "@")) {
      guard = parse_operand(p);
      expect(p, " ");
   }
   if (equals && equals < strchr(p->at, '\n')) {
      parse_operands(p, dst, MGC_MAX_DSTS);
      expect(p, " = ");
   }

   /* The sources come before the first word that has an equals sign. */
   const unsigned op = parse_op(p);
   if (*p->at == ' ' && p->at[1 + strcspn(p->at + 1, " =\n")] != '=') {
      expect(p, " ");
      num_srcs = parse_operands(p, src, MAX_OPERANDS);
   }

   struct mgc_instr *I = mgc_insert(&p->b, op, num_srcs);
   I->guard = guard;
   memcpy(I->dst, dst, sizeof(dst));
   memcpy(I->src, src, num_srcs * sizeof(src[0]));

   while (accept(p, " "))
      parse_modifier(p, I);
   note_instr(p, I);
}

static void
parse_heading(struct parser *p)
{
   struct mgc_shader *s = p->b.shader;
   struct mgc_block *block = block_named(p);
   struct mgc_level *level = mgc_alloc(&s->arena, sizeof(*level));

   mgc_append_block(s, block);
   if (p->blocks[block->index] != block)
      fail(p, "blocks in order");

   p->b = mgc_at_end(s, block);
   block->level = level;
   level->converged = !accept(p, " divergent");

   if (accept(p, " ->")) {
      while (accept(p, " "))
         mgc_link_blocks(block, block_named(p));
   }
}

/* Loops and divergent ifs are not nested in tests, so this can be simple. */
static void
find_structure(struct parser *p)
{
   struct mgc_shader *s = p->b.shader;
   struct mgc_block *anchor = NULL;

   mgc_foreach_block(s, latch) {
      struct mgc_block *header = latch->succ[0];

      if (header && header->index <= latch->index) {
         struct mgc_loop *loop = mgc_alloc(&s->arena, sizeof(*loop));

         loop->header = header;
         for (unsigned i = header->index; i <= latch->index; i++)
            p->blocks[i]->loop = loop;
      }
   }

   mgc_foreach_block(s, block) {
      struct mgc_level *level = (struct mgc_level *)block->level;

      if (block->loop || !level->converged) {
         level->anchor = anchor;
         level->last_block = block->index;
      } else {
         anchor = block;
         level->last_block = s->num_blocks - 1;
      }
   }
}

/* Each arrives in the register of its number, less one. */
static void
define_inputs(struct parser *p)
{
   struct mgc_shader *s = p->b.shader;

   p->b = mgc_at_end(s, p->blocks[0]);
   p->b.cursor = p->blocks[0]->instrs.next;

   for (uint32_t v = 1; v < mgc_num_values(s); v++) {
      const struct mgc_value *value = mgc_value(s, v);

      if (!value->def && value->file) {
         struct mgc_instr *I = mgc_insert(&p->b, MGC_OP_INPUT, 0);

         I->dst[0] = mgc_ssa(value->file, v);
         I->dst[0].index = v - 1;
         note_instr(p, I);
      }
   }
}

struct mgc_shader *
parse_ir(const char *text, enum mygpu_entry entry, enum mgc_phase phase)
{
   struct parser p = {.at = "0", .b.shader = mgc_create_shader(entry, 0)};

   p.b.shader->phase = phase;
   if (*text == ' ')
      parse_heading(&p);

   for (p.at = text; *p.at; expect(&p, "\n")) {
      if (accept(&p, "block ")) {
         parse_heading(&p);
      } else {
         expect(&p, "   ");
         parse_instr(&p);
      }
   }

   find_structure(&p);
   define_inputs(&p);
   return p.b.shader;
}

bool
ir_is(struct mgc_shader *s, const char *expected)
{
   struct u_memstream stream;
   size_t size;
   char *text;

   mgc_foreach_block(s, block) {
      mgc_foreach_instr_safe(block, I) {
         if (I->op == MGC_OP_INPUT)
            list_del(&I->link);
      }
   }

   if (!u_memstream_open(&stream, &text, &size))
      abort();
   mgc_print_shader(s, u_memstream_get(&stream));
   u_memstream_close(&stream);

   const char *found =
      list_is_singular(&s->blocks) ? strchr(text, '\n') + 1 : text;
   const bool same = !strcmp(found, expected);

   if (!same)
      fprintf(stderr, "Expected:\n%sFound:\n%s\n", expected, found);
   free(text);
   return same;
}
