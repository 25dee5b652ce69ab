/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reuses a recent result within a block. NIR has done the rest: these repeats
 * come from flattened ifs and from instruction selection itself.
 */

#include "cse.h"

#define CACHE_SIZE 256

/* An entry lasts until the next block or boundary. */
struct cache {
   uint32_t region;
   struct entry {
      const struct mgc_instr *instr;
      uint32_t region;
   } entries[CACHE_SIZE];
};

static bool
is_pure(const struct mgc_instr *I)
{
   const struct mgc_effects effects = mgc_effects(I);

   /* Moves of constants are cheaper to repeat than to keep. */
   return I->op != SM90_OP_MOV && I->dst[0].value[0] && !effects.reads &&
          !effects.writes && !effects.is_boundary;
}

static unsigned
hash(const struct mgc_instr *I)
{
   uint32_t sum = I->op + I->offset;

   mgc_foreach_src(I, src)
      sum = sum * 31 + src->value[0] + src->index;
   return (sum * 0x9e3779b1u >> 16) % CACHE_SIZE;
}

static bool
same_operand(const mgc_operand *x, const mgc_operand *y)
{
   return x->file == y->file && x->size == y->size && x->neg == y->neg &&
          x->abs == y->abs && x->index == y->index &&
          !memcmp(x->value, y->value, sizeof(x->value));
}

static bool
same_result(const struct mgc_instr *x, const struct mgc_instr *y)
{
   if (x->op != y->op || x->num_srcs != y->num_srcs || x->offset != y->offset ||
       x->dst[1].file != y->dst[1].file ||
       memcmp(&x->mod, &y->mod, sizeof(x->mod)))
      return false;

   for (unsigned i = 0; i < x->num_srcs; i++) {
      if (!same_operand(&x->src[i], &y->src[i]))
         return false;
   }
   return true;
}

static void
rename_sources(struct mgc_instr *I, const uint32_t *replacement)
{
   mgc_foreach_src_value(I, src, i) {
      if (replacement[src->value[i]])
         src->value[i] = replacement[src->value[i]];
   }
}

static void
visit_block(struct mgc_block *block, struct cache *cache, uint32_t *replacement)
{
   cache->region++;

   mgc_foreach_instr(block, I) {
      rename_sources(I, replacement);

      if (mgc_effects(I).is_boundary)
         cache->region++;
      if (!is_pure(I))
         continue;

      struct entry *entry = &cache->entries[hash(I)];
      if (entry->region != cache->region || !same_result(entry->instr, I)) {
         *entry = (struct entry){I, cache->region};
         continue;
      }

      mgc_foreach_dst_value(I, dst, i)
         replacement[dst->value[i]] = entry->instr->dst[dst - I->dst].value[i];
   }
}

void
mgc_eliminate_repeats(struct mgc_shader *s)
{
   assert(s->phase == MGC_PHASE_SELECTED);

   uint32_t *replacement = calloc(mgc_num_values(s), sizeof(*replacement));
   struct cache cache = {0};

   mgc_foreach_block(s, block)
      visit_block(block, &cache, replacement);

   mgc_foreach_block(s, block) {
      mgc_foreach_phi(block, phi)
         rename_sources(phi, replacement);
   }

   free(replacement);

   s->known = 0;
}
