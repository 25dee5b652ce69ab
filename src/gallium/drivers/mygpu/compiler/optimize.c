/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Folds an instruction into its only user, where the machine has one that does
 * the work of both. Both must be in one block, so that no work enters a loop.
 */

#include "optimize.h"

#include "builder.h"

/* In instructions. */
#define NEARBY 16

struct optimizer {
   struct mgc_shader *shader;
   struct mgc_block *block;
};

static const uint8_t input_luts[3] = {MGC_LUT_A, MGC_LUT_B, MGC_LUT_C};

static struct mgc_instr *
foldable_def(const struct optimizer *opt, mgc_operand src, unsigned op)
{
   if (!src.value[0])
      return NULL;

   const struct mgc_value *value = mgc_value(opt->shader, src.value[0]);
   return value->num_uses == 1 && value->block == opt->block &&
                value->def->op == op &&
                value->def->dst[1].file == SM90_FILE_NONE
             ? value->def
             : NULL;
}

static bool
is_absent(mgc_operand o)
{
   return o.file == SM90_FILE_NONE || mgc_is_imm(o, 0);
}

static unsigned
count_constants(const mgc_operand *srcs, unsigned count)
{
   unsigned constants = 0;

   for (unsigned i = 0; i < count; i++)
      constants +=
         srcs[i].size && mgc_is_constant(srcs[i]) && !is_absent(srcs[i]);
   return constants;
}

/* Removes `folded`, unless it is NULL. An instruction has room for one
 * constant.
 */
static bool
rewrite(struct mgc_instr *I, struct mgc_instr *folded,
        const struct mgc_template *t)
{
   if (count_constants(t->src, 3) > 1)
      return false;

   if (folded)
      list_del(&folded->link);

   I->op = t->op;
   I->mod = t->mod;
   I->num_srcs = 3;
   memcpy(I->src, t->src, 3 * sizeof(I->src[0]));
   return true;
}

#define REWRITE(I, folded, ...)                                                \
   rewrite(I, folded, &(struct mgc_template){.op = __VA_ARGS__})

/* a * b + c * d + e is two multiply-adds, if the inner one waits for e. */
static bool
fold_into_products(const struct optimizer *opt, struct mgc_instr *I,
                   struct mgc_instr *outer, mgc_operand other)
{
   struct mgc_instr *inner = foldable_def(opt, outer->src[2], SM90_OP_IMAD);

   if (!inner || outer->src[2].neg || !is_absent(inner->src[2]) ||
       !REWRITE(inner, NULL, SM90_OP_IMAD,
                {inner->src[0], inner->src[1], other}, .mod = inner->mod))
      return false;

   list_del(&outer->link);
   list_del(&inner->link);
   list_addtail(&inner->link, &I->link);

   I->op = SM90_OP_IMAD;
   I->mod = outer->mod;
   I->num_srcs = 3;
   memcpy(I->src, outer->src, 3 * sizeof(I->src[0]));
   return true;
}

static bool
fold_into_add(const struct optimizer *opt, struct mgc_instr *I,
              mgc_operand term, mgc_operand other)
{
   struct mgc_instr *def;

   if ((def = foldable_def(opt, term, SM90_OP_IADD3)) &&
       is_absent(def->src[2])) {
      const mgc_operand x = term.neg ? mgc_negate(def->src[0]) : def->src[0];
      const mgc_operand y = term.neg ? mgc_negate(def->src[1]) : def->src[1];

      return x.neg + y.neg + other.neg <= 2 &&
             REWRITE(I, def, SM90_OP_IADD3, {x, y, other});
   }

   if (term.neg)
      return false;

   if ((def = foldable_def(opt, term, SM90_OP_IMAD))) {
      if (!is_absent(def->src[2]))
         return fold_into_products(opt, I, def, other);
      return REWRITE(I, def, SM90_OP_IMAD, {def->src[0], def->src[1], other},
                     .mod = def->mod);
   }

   /* A shift costs an add nothing, so it is worth folding into each of several.
    * It is left to die if no other use remains.
    */
   const struct mgc_value *value = mgc_value(opt->shader, term.value[0]);
   def = value->block == opt->block ? value->def : NULL;
   if (!def || def->op != SM90_OP_SHF || other.neg ||
       def->mod.mode != SM90_SHF_U32 || def->mod.right != def->mod.hi ||
       def->src[1].file != SM90_FILE_IMM || def->src[1].index == 0)
      return false;

   /* Rotations have been left out, as they take the other word. */
   const unsigned shift = def->src[1].index;
   struct mgc_instr *dead = value->num_uses == 1 ? def : NULL;

   /* Its source gains a use, and must not now be folded away. */
   if (!dead)
      mgc_value(opt->shader, def->src[def->mod.right ? 2 : 0].value[0])
         ->num_uses++;

   return def->mod.right
             ? REWRITE(I, dead, SM90_OP_LEA_HI, {def->src[2], other},
                       .mod.shift = 32 - shift)
             : REWRITE(I, dead, SM90_OP_LEA, {def->src[0], other},
                       .mod.shift = shift);
}

static void
fold_into_min_or_max(const struct optimizer *opt, struct mgc_instr *I)
{
   for (unsigned i = 0; i < 2; i++) {
      struct mgc_instr *def = foldable_def(opt, I->src[i], SM90_OP_IADD3);

      if (!def || !is_absent(def->src[2]) || def->src[0].neg ||
          def->src[1].neg || !def->src[0].value[0] ||
          def->src[1].file == SM90_FILE_CBUF || count_constants(&I->src[!i], 1))
         continue;

      struct mgc_builder b = mgc_before(opt->shader, opt->block, I);
      struct mgc_instr *both = MGC_EMIT(
         &b, SM90_OP_VIADDMNMX,
         {def->src[0], def->src[1], I->src[!i], I->src[2]}, .mod = I->mod);

      both->dst[0] = I->dst[0];
      mgc_value(opt->shader, I->dst[0].value[0])->def = both;
      list_del(&def->link);
      list_del(&I->link);
      return;
   }
}

/* The distinct sources of a logic operation that is being put together. */
struct logic_inputs {
   mgc_operand src[3];
   unsigned count;
   bool overflow;
};

/* Returns the operand's truth table. */
static uint8_t
add_input(struct logic_inputs *inputs, mgc_operand o, bool is_pred)
{
   const uint8_t invert = o.neg ? 0xff : 0;

   if (is_absent(o) || o.size == 0)
      return (is_pred ? 0xff : 0) ^ invert;

   o.neg = false;
   for (unsigned i = 0; i < inputs->count; i++) {
      if (inputs->src[i].file == o.file && inputs->src[i].index == o.index &&
          inputs->src[i].value[0] == o.value[0])
         return input_luts[i] ^ invert;
   }

   if (inputs->count == 3) {
      inputs->overflow = true;
      return 0;
   }

   inputs->src[inputs->count] = o;
   return input_luts[inputs->count++] ^ invert;
}

static bool
fold_into_logic(const struct optimizer *opt, struct mgc_instr *I,
                unsigned index)
{
   struct mgc_instr *def = foldable_def(opt, I->src[index], I->op);
   const bool is_pred = I->op == SM90_OP_PLOP3;
   struct logic_inputs inputs = {0};
   uint8_t inner[3], outer[3];

   if (!def)
      return false;

   for (unsigned i = 0; i < 3; i++)
      inner[i] = add_input(&inputs, def->src[i], is_pred);

   for (unsigned i = 0; i < 3; i++) {
      outer[i] = i != index ? add_input(&inputs, I->src[i], is_pred)
                            : mgc_apply_lut(def->mod.lut, inner) ^
                                 (I->src[i].neg ? 0xff : 0);
   }

   return !inputs.overflow &&
          REWRITE(I, def, I->op, {inputs.src[0], inputs.src[1], inputs.src[2]},
                  .mod.lut = mgc_apply_lut(I->mod.lut, outer));
}

static enum sm90_cmp
opposite(const struct mgc_instr *compare)
{
   /* The codes are masks of less, equal, greater and unordered. */
   return compare->mod.cmp ^ (compare->op == SM90_OP_FSETP ? 15 : 7);
}

/* A comparison can combine its result with another predicate. */
static bool
fold_comparison(const struct optimizer *opt, struct mgc_instr *I,
                unsigned index)
{
   static const uint8_t tables[] = {
      [SM90_BOOL_AND] = MGC_LUT_A & MGC_LUT_B,
      [SM90_BOOL_OR] = MGC_LUT_A | MGC_LUT_B,
      [SM90_BOOL_XOR] = MGC_LUT_A ^ MGC_LUT_B,
   };
   const mgc_operand src = I->src[index];
   struct mgc_instr *def = foldable_def(opt, src, SM90_OP_ISETP);

   if (!def)
      def = foldable_def(opt, src, SM90_OP_FSETP);
   if (!def || def->num_srcs != 2 || I->num_srcs != 2)
      return false;

   for (unsigned op = 0; op < ARRAY_SIZE(tables); op++) {
      if (I->mod.lut == tables[op]) {
         struct sm90_mods mod = def->mod;
         mod.cmp = src.neg ? opposite(def) : mod.cmp;
         mod.bool_op = op;
         return REWRITE(I, def, def->op,
                        {def->src[0], def->src[1], I->src[!index]}, .mod = mod);
      }
   }
   return false;
}

static bool
is_just_before(const struct mgc_block *block, const struct mgc_instr *first,
               const struct mgc_instr *second)
{
   const struct list_head *link = second->link.prev;

   for (unsigned i = 0; i < NEARBY && link != &block->instrs; i++) {
      if (link == &first->link)
         return true;
      link = link->prev;
   }
   return false;
}

/* LOP3 can say whether its result is nonzero, with or without keeping it. */
static void
fold_bit_test(const struct optimizer *opt, struct mgc_instr *I)
{
   if (I->num_srcs != 2 || I->mod.cmp != SM90_CMP_NE ||
       !mgc_is_imm(I->src[1], 0) || !I->src[0].value[0])
      return;

   struct mgc_instr *def = foldable_def(opt, I->src[0], SM90_OP_LOP3);
   if (def) {
      if (REWRITE(I, def, SM90_OP_LOP3, {def->src[0], def->src[1], def->src[2]},
                  .mod = def->mod)) {
         I->dst[1] = I->dst[0];
         I->dst[0] = (mgc_operand){0};
      }
      return;
   }

   /* From further off, it would keep a predicate busy. */
   def = mgc_value(opt->shader, I->src[0].value[0])->def;
   if (def->op == SM90_OP_LOP3 && def->dst[1].file == SM90_FILE_NONE &&
       is_just_before(opt->block, def, I)) {
      def->dst[1] = I->dst[0];
      mgc_value(opt->shader, I->dst[0].value[0])->def = def;
      list_del(&I->link);
   }
}

static void
combine(const struct optimizer *opt, struct mgc_instr *I)
{
   switch (I->op) {
   case SM90_OP_IADD3:
      if (is_absent(I->src[2]) && I->dst[1].file == SM90_FILE_NONE &&
          !fold_into_add(opt, I, I->src[0], I->src[1]))
         fold_into_add(opt, I, I->src[1], I->src[0]);
      break;

   case SM90_OP_VIMNMX:
      fold_into_min_or_max(opt, I);
      break;

   case SM90_OP_PLOP3:
      if (fold_comparison(opt, I, 1) || fold_comparison(opt, I, 0))
         break;
      FALLTHROUGH;
   case SM90_OP_LOP3:
      for (unsigned i = 3; i-- > 0;)
         fold_into_logic(opt, I, i);
      break;

   default:
      break;
   }
}

void
mgc_optimize(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_SELECTED);
   assert(s->known & MGC_KNOWN_USES);

   mgc_foreach_block(s, block) {
      const struct optimizer opt = {s, block};

      mgc_foreach_instr_safe(block, I)
         combine(&opt, I);

      /* Last, as it would hide comparisons from the rules above. */
      mgc_foreach_instr_safe(block, I) {
         if (I->op == SM90_OP_ISETP)
            fold_bit_test(&opt, I);
      }
   }

   s->known = 0;
}
