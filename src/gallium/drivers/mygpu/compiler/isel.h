/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instruction selection. Each word of a NIR value becomes an operand, so moves,
 * vectors and constants cost nothing. Patterns look back through NIR and leave
 * what they bypass to dead code elimination.
 */

#pragma once

#include "builder.h"

struct isel {
   struct mgc_builder b;
   nir_shader *nir;

   /* By NIR index. */
   mgc_operand **words;
   struct mgc_block **blocks;

   mgc_operand arguments[MYGPU_CALL_ARGS];
   mgc_operand return_address;
   mgc_operand result;
   mgc_operand scratch_base;

   /* The enclosing constructs that reconverge, innermost first. */
   struct isel_scope *scope;
   /* Whether there has been a BREAK since the warp was last whole. */
   bool left_a_barrier;
   struct mgc_loop *loop;
   struct mgc_level *level;
   /* For memory accesses, within a flattened if. */
   mgc_operand guard;
   /* By value, for isel_bytes.c. */
   struct util_dynarray byte_maps;
};

/* A scalar of up to 64 bits. */
struct isel_pair {
   mgc_operand lo, hi;
};

static inline unsigned
isel_words_per_component(const nir_def *def)
{
   return def->bit_size == 64 ? 2 : 1;
}

static inline unsigned
isel_num_words(const nir_def *def)
{
   return def->num_components * isel_words_per_component(def);
}

static inline mgc_operand *
isel_words(const struct isel *ctx, nir_scalar s)
{
   return &ctx->words[s.def->index][s.comp * isel_words_per_component(s.def)];
}

static inline mgc_operand
isel_word(const struct isel *ctx, nir_scalar s)
{
   return isel_words(ctx, s)[0];
}

static inline mgc_operand
isel_src(const struct isel *ctx, nir_src src)
{
   return ctx->words[src.ssa->index][0];
}

static inline struct isel_pair
isel_pair(const struct isel *ctx, nir_scalar s)
{
   return (struct isel_pair){isel_words(ctx, s)[0], isel_words(ctx, s)[1]};
}

static inline struct isel_pair
isel_split(mgc_operand vector)
{
   return (struct isel_pair){mgc_component(vector, 0),
                             mgc_component(vector, 1)};
}

static inline nir_scalar
isel_alu_src(const nir_alu_instr *alu, unsigned i)
{
   return nir_scalar_resolved(alu->src[i].src.ssa, alu->src[i].swizzle[0]);
}

/* The instruction that makes a scalar, if it is this operation. */
static inline nir_alu_instr *
isel_match(nir_scalar s, nir_op op)
{
   return nir_scalar_is_alu(s) && nir_scalar_alu_op(s) == op
             ? nir_def_as_alu(s.def)
             : NULL;
}

void isel_instr(struct isel *ctx, nir_instr *instr);
mgc_operand *isel_define(struct isel *ctx, const nir_def *def);
void isel_define_vector(struct isel *ctx, const nir_def *def,
                        mgc_operand vector);
/* A 64-bit source of one instruction. */
mgc_operand isel_join(struct isel *ctx, struct isel_pair pair);

/* Fills an empty shader from NIR that mgc_nir_finish has prepared. */
void mgc_select_instructions(struct mgc_shader *s, nir_shader *nir);
