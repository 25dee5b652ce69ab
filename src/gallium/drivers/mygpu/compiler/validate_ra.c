/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Checks an allocation by following what each register and slot holds, and
 * comparing that with the value that each source names.
 */

#include "validate_ra.h"

#include "print.h"

/* A value, a constant with its file in the high word, or 0 if unknown. */
typedef uint64_t content;

struct checker {
   const struct mgc_shader *shader;
   unsigned num_places;
   /* For each block, what it starts with; NULL until it is reached. */
   content **entry;
   content *now;
   content *scratch;
};

static unsigned
place_of(const mgc_operand *o)
{
   return o->file == MGC_FILE_SLOT ? MGC_UNIT_COUNT + o->index
                                   : mgc_first_unit(o);
}

static content
constant_content(mgc_operand o)
{
   return (content)o.file << 33 | (content)o.neg << 32 | o.index;
}

static content
value_content(const struct checker *c, uint32_t value)
{
   const mgc_operand constant = mgc_constant_of(c->shader, value);
   return constant.file != SM90_FILE_NONE ? constant_content(constant) : value;
}

static void
expect(const struct checker *c, const struct mgc_instr *I, unsigned place,
       content expected)
{
   if (c->now[place] != expected)
      mgc_fail(c->shader, I, "a register does not hold its value");
}

static void
execute(struct checker *c, const struct mgc_instr *I)
{
   if (I->op == MGC_OP_COPY) {
      c->now[place_of(&I->dst[0])] = mgc_is_constant(I->src[0])
                                        ? constant_content(I->src[0])
                                        : c->now[place_of(&I->src[0])];
      return;
   }

   if (I->op == MGC_OP_SWAP) {
      SWAP(c->now[place_of(&I->dst[0])], c->now[place_of(&I->dst[1])]);
      return;
   }

   mgc_foreach_src_value(I, src, i)
      expect(c, I, place_of(src) + i, value_content(c, src->value[i]));

   if (I->op == MGC_OP_CALL) {
      for (unsigned unit = MYGPU_CALLER_REGS; unit < MGC_UNIT_COUNT; unit++)
         c->now[unit] = 0;
   }

   mgc_foreach_dst_value(I, dst, i)
      c->now[place_of(dst) + i] = value_content(c, dst->value[i]);
}

static bool
flow_into(struct checker *c, const struct mgc_block *pred,
          const struct mgc_block *block)
{
   const size_t size = c->num_places * sizeof(content);
   content **entry = &c->entry[block->index];
   bool changed = false;

   memcpy(c->scratch, c->now, size);
   mgc_foreach_phi(block, phi) {
      const mgc_operand src = phi->src[pred->pred_index];

      if (src.file != SM90_FILE_NONE) {
         expect(c, phi, place_of(&phi->dst[0]),
                src.value[0] ? value_content(c, src.value[0])
                             : constant_content(src));
      }
      c->scratch[place_of(&phi->dst[0])] = phi->dst[0].value[0];
   }

   if (!*entry) {
      *entry = ralloc_memdup(c->entry, c->scratch, size);
      return true;
   }

   for (unsigned place = 0; place < c->num_places; place++) {
      if ((*entry)[place] && (*entry)[place] != c->scratch[place]) {
         (*entry)[place] = 0;
         changed = true;
      }
   }
   return changed;
}

static bool
run(struct checker *c)
{
   bool changed = false;

   mgc_foreach_block(c->shader, block) {
      memcpy(c->now, c->entry[block->index], c->num_places * sizeof(content));

      mgc_foreach_instr(block, I) {
         if (I->op != MGC_OP_PHI)
            execute(c, I);
      }

      for (unsigned i = 0; i < 2 && block->succ[i]; i++) {
         changed |= flow_into(c, block, block->succ[i]) &&
                    block->succ[i]->index <= block->index;
      }
   }
   return changed;
}

void
mgc_validate_allocation(const struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_ALLOCATED);

   /* Contents only ever become unknown, so any mismatch is final. */
   struct checker c = {
      .shader = s,
      .num_places = MGC_UNIT_COUNT + s->frame.spills_size / MGC_SLOT_SIZE,
      .entry = rzalloc_array(NULL, content *, s->num_blocks),
   };

   c.now = ralloc_array(c.entry, content, c.num_places);
   c.scratch = ralloc_array(c.entry, content, c.num_places);
   c.entry[0] = rzalloc_array(c.entry, content, c.num_places);

   while (run(&c))
      ;

   ralloc_free(c.entry);
}
