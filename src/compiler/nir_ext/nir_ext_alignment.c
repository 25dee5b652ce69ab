/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the low bits of addresses, from two sources. Arithmetic gives facts
 * that hold everywhere; loops start from the best case and iterate until
 * nothing changes. An access's own alignment is a promise about the terms of
 * its address, which holds in the blocks that the access's block dominates.
 */

#include "nir_ext.h"

/* More than any access needs, to leave room for shifts to the right. */
#define MAX_BITS 16

/* How many additions deep a promise is looked for. */
#define MAX_DEPTH 4

/* A number that is `value` modulo 2^bits. */
struct residue {
   uint32_t bits, value;
};

struct def_info {
   bool visited;
   struct residue computed, promised;
   nir_block *promised_in;
};

static const struct residue unknown = {0, 0};

static struct residue
residue(unsigned bits, uint64_t value)
{
   bits = MIN2(bits, MAX_BITS);
   return (struct residue){bits, value & BITFIELD_MASK(bits)};
}

/* How many low bits are known to be zero. */
static unsigned
zeros(struct residue r)
{
   return ffs(r.value | BITFIELD_BIT(r.bits)) - 1;
}

static struct residue
sum(struct residue a, struct residue b)
{
   return residue(MIN2(a.bits, b.bits), a.value + b.value);
}

static struct residue
negation(struct residue a)
{
   return residue(a.bits, -a.value);
}

static struct residue
product(struct residue a, struct residue b)
{
   return residue(MIN2(a.bits + zeros(b), b.bits + zeros(a)),
                  a.value * b.value);
}

/* What is known of a number that may be either. */
static struct residue
either(struct residue a, struct residue b)
{
   return residue(zeros(sum(a, negation(b))), a.value);
}

static struct residue
better(struct residue a, struct residue b)
{
   return a.bits >= b.bits ? a : b;
}

/* A bit of the result is known if it is in both, or if either has a 0 there. */
static struct residue
conjunction(struct residue a, struct residue b)
{
   const uint32_t known_a = BITFIELD_MASK(a.bits),
                  known_b = BITFIELD_MASK(b.bits);
   const uint32_t known =
      (known_a & known_b) | (known_a & ~a.value) | (known_b & ~b.value);

   return residue(ffs(~known) - 1, a.value & b.value);
}

static struct def_info *
info_of(struct def_info *defs, nir_scalar s)
{
   return s.def->num_components == 1 ? &defs[s.def->index] : NULL;
}

static nir_scalar
operand(nir_scalar s, unsigned i)
{
   return nir_scalar_chase_movs(nir_scalar_chase_alu_src(s, i));
}

static struct residue
computed(struct def_info *defs, nir_scalar s)
{
   if (nir_scalar_is_const(s))
      return residue(s.def->bit_size, nir_scalar_as_uint(s));

   return info_of(defs, s) ? info_of(defs, s)->computed : unknown;
}

static struct residue
compute_shift(nir_op op, struct residue a, nir_scalar count, unsigned bit_size)
{
   if (!nir_scalar_is_const(count))
      return op == nir_op_ishl ? residue(zeros(a), 0) : unknown;

   const unsigned n = nir_scalar_as_uint(count) & (bit_size - 1);
   if (op == nir_op_ishl)
      return residue(a.bits + n, (uint64_t)a.value << n);

   return a.bits > n ? residue(a.bits - n, a.value >> n) : unknown;
}

static struct residue
compute_alu(struct def_info *defs, nir_scalar s)
{
   const nir_op op = nir_scalar_alu_op(s);
   struct residue in[3];

   if (nir_op_infos[op].num_inputs > ARRAY_SIZE(in) ||
       nir_op_infos[op].output_size || nir_op_infos[op].input_sizes[0])
      return unknown;

   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; i++)
      in[i] = computed(defs, operand(s, i));

   switch (op) {
   case nir_op_mov:
   case nir_op_u2u32:
   case nir_op_u2u64:
   case nir_op_i2i32:
   case nir_op_i2i64:
   case nir_op_pack_64_2x32_split:
   case nir_op_unpack_64_2x32_split_x:
      return in[0];
   case nir_op_ineg:
      return negation(in[0]);
   case nir_op_iadd:
      return sum(in[0], in[1]);
   case nir_op_isub:
      return sum(in[0], negation(in[1]));
   case nir_op_imul:
   case nir_op_amul:
   case nir_op_imul_2x32_64:
   case nir_op_umul_2x32_64:
      return product(in[0], in[1]);
   case nir_op_ishl:
   case nir_op_ishr:
   case nir_op_ushr:
      return compute_shift(op, in[0], operand(s, 1), s.def->bit_size);
   case nir_op_iand:
      return conjunction(in[0], in[1]);
   case nir_op_ior:
      return residue(MIN2(in[0].bits, in[1].bits), in[0].value | in[1].value);
   case nir_op_imin:
   case nir_op_imax:
   case nir_op_umin:
   case nir_op_umax:
      return either(in[0], in[1]);
   case nir_op_bcsel:
      return either(in[1], in[2]);
   default:
      return unknown;
   }
}

/* A back edge that has not been visited yet is assumed to agree. */
static struct residue
compute_phi(struct def_info *defs, nir_phi_instr *phi)
{
   struct residue result = unknown;
   bool first = true;

   nir_foreach_phi_src(src, phi) {
      const nir_scalar s = nir_get_scalar(src->src.ssa, 0);

      if (defs[s.def->index].visited) {
         result = first ? computed(defs, s) : either(result, computed(defs, s));
         first = false;
      }
   }
   return result;
}

/* Returns whether a phi that was, or that may have been, assumed has changed.
 */
static bool
compute_instr(struct def_info *defs, nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);
   if (!def || def->num_components != 1)
      return false;

   struct def_info *info = &defs[def->index];
   struct residue result = unknown;

   if (instr->type == nir_instr_type_phi)
      result = compute_phi(defs, nir_instr_as_phi(instr));
   else if (instr->type == nir_instr_type_alu)
      result = compute_alu(defs, nir_get_scalar(def, 0));

   /* Knowledge only shrinks, so the iteration ends. */
   if (info->visited)
      result = either(result, info->computed);

   const bool changed = info->visited ? result.bits != info->computed.bits
                                      : instr->type == nir_instr_type_phi;

   info->computed = residue(MIN2(result.bits, def->bit_size), result.value);
   info->visited = true;
   return changed;
}

static bool
is_addition(nir_scalar s)
{
   return nir_scalar_is_alu(s) && nir_scalar_alu_op(s) == nir_op_iadd;
}

/* Records that `s` is `r`, and what follows for the terms of a sum. */
static void
promise(struct def_info *defs, nir_scalar s, struct residue r, nir_block *block,
        unsigned depth)
{
   if (r.bits <= computed(defs, s).bits)
      return;

   struct def_info *info = info_of(defs, s);
   if (info && (r.bits > info->promised.bits ||
                !nir_block_dominates(info->promised_in, block))) {
      info->promised = r;
      info->promised_in = block;
   }

   for (unsigned i = 0; i < 2 && depth && is_addition(s); i++) {
      const struct residue other = computed(defs, operand(s, !i));
      promise(defs, operand(s, i), sum(r, negation(other)), block, depth - 1);
   }
}

static struct residue
known_in(struct def_info *defs, nir_scalar s, nir_block *block, unsigned depth)
{
   const struct def_info *info = info_of(defs, s);
   struct residue r = computed(defs, s);

   if (info && info->promised_in &&
       nir_block_dominates(info->promised_in, block))
      r = better(r, info->promised);

   if (depth && is_addition(s)) {
      r = better(r, sum(known_in(defs, operand(s, 0), block, depth - 1),
                        known_in(defs, operand(s, 1), block, depth - 1)));
   }
   return r;
}

static nir_intrinsic_instr *
as_access(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return NULL;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

   /* These include atomic counters, whose buffers may start on any word. */
   if (nir_intrinsic_has_access(intr) &&
       (nir_intrinsic_access(intr) & ACCESS_VOLATILE))
      return NULL;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_store_global:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_load_scratch:
   case nir_intrinsic_store_scratch:
      return intr;
   default:
      return NULL;
   }
}

static nir_scalar
address_of(nir_intrinsic_instr *intr)
{
   return nir_scalar_resolved(nir_get_io_offset_src(intr)->ssa, 0);
}

static struct residue
base_of(const nir_intrinsic_instr *intr)
{
   return residue(MAX_BITS,
                  nir_intrinsic_has_base(intr) ? nir_intrinsic_base(intr) : 0);
}

static bool
improve_block(struct def_info *defs, nir_block *block)
{
   bool progress = false;

   nir_foreach_instr(instr, block) {
      nir_intrinsic_instr *intr = as_access(instr);
      if (!intr)
         continue;

      const struct residue declared =
         residue(util_logbase2(nir_intrinsic_align_mul(intr)),
                 nir_intrinsic_align_offset(intr));
      promise(defs, address_of(intr), sum(declared, negation(base_of(intr))),
              block, MAX_DEPTH);
   }

   nir_foreach_instr(instr, block) {
      nir_intrinsic_instr *intr = as_access(instr);
      if (!intr)
         continue;

      const struct residue r =
         sum(known_in(defs, address_of(intr), block, MAX_DEPTH), base_of(intr));
      const unsigned mul = MIN2(1u << r.bits, NIR_EXT_MAX_ACCESS_SIZE);

      if (mul > nir_intrinsic_align_mul(intr)) {
         nir_intrinsic_set_align(intr, mul, r.value % mul);
         progress = true;
      }
   }
   return progress;
}

bool
nir_ext_opt_alignment(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct def_info *defs = calloc(impl->ssa_alloc, sizeof(*defs));
   bool progress = false;

   if (!defs)
      return nir_no_progress(impl);

   nir_metadata_require(impl,
                        nir_metadata_block_index | nir_metadata_dominance);

   for (bool changed = true; changed;) {
      changed = false;
      nir_foreach_block(block, impl) {
         nir_foreach_instr(instr, block)
            changed |= compute_instr(defs, instr);
      }
   }

   nir_foreach_block(block, impl)
      progress |= improve_block(defs, block);

   free(defs);
   return nir_progress(progress, impl, nir_metadata_control_flow);
}
