/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Loads, stores and atomics. */

#include "isel_memory.h"

#include "isel.h"
#include "isel_bytes.h"
#include "isel_intrinsic.h"
#include "print.h"

#define OFFSET_BITS 24

#define HEADER(member)                                                         \
   (MYGPU_CBUF_HEADER + offsetof(struct mygpu_launch_header, member))

struct address {
   enum mgc_memory memory;
   mgc_operand base;
   int32_t offset;
};

/* Moves constant terms into the offset, leaving room for a frame's size. */
static nir_scalar
strip_constants(nir_scalar s, int32_t *offset)
{
   const int64_t limit = INT64_C(1) << (OFFSET_BITS - 2);

   for (const nir_alu_instr *add; (add = isel_match(s, nir_op_iadd));) {
      const unsigned i = nir_scalar_is_const(isel_alu_src(add, 1));
      if (!nir_scalar_is_const(isel_alu_src(add, i)))
         break;

      const int64_t term = nir_scalar_as_int(isel_alu_src(add, i));
      if (term <= -limit || term >= limit || llabs(*offset + term) >= limit)
         break;

      *offset += (int32_t)term;
      s = isel_alu_src(add, !i);
   }
   return s;
}

static struct address
global_address(struct isel *ctx, nir_src src)
{
   struct address a = {.memory = MGC_MEMORY_GLOBAL};
   const nir_scalar base =
      strip_constants(nir_scalar_resolved(src.ssa, 0), &a.offset);

   a.base = mgc_vector(&ctx->b, isel_words(ctx, base), 2);
   return a;
}

/* An address of 32 bits, whose base is RZ if it is constant. */
static struct address
window_address(struct isel *ctx, nir_src src, int32_t offset)
{
   struct address a = {.offset = offset};

   a.base = isel_word(
      ctx, strip_constants(nir_scalar_resolved(src.ssa, 0), &a.offset));

   if (a.base.file == SM90_FILE_IMM &&
       a.base.index + a.offset < 1u << (OFFSET_BITS - 2)) {
      a.offset += (int32_t)a.base.index;
      a.base = mgc_rz();
   }

   a.base = mgc_in_register(&ctx->b, a.base);
   return a;
}

static struct address
shared_address(struct isel *ctx, const nir_intrinsic_instr *intr, nir_src src)
{
   struct address a =
      window_address(ctx, src, MYGPU_SHARED_BASE + nir_intrinsic_base(intr));

   a.memory = MGC_MEMORY_SHARED;
   return a;
}

static struct address
private_address(struct isel *ctx, nir_src src)
{
   struct mgc_builder *b = &ctx->b;
   const struct mgc_frame *frame = &b->shader->frame;
   const mgc_operand stack = mgc_cbuf(MYGPU_CBUF_STACK_POINTER);
   const mgc_operand index = isel_src(ctx, src);
   const bool is_constant = index.file == SM90_FILE_IMM;
   struct address a = {
      .memory = frame->arrays_in_scratch ? MGC_MEMORY_GLOBAL : MGC_MEMORY_LOCAL,
      .offset = mgc_frame_offset(b->shader, frame->arrays_in_scratch, 0,
                                 frame->arrays_size) +
                (is_constant ? (int32_t)index.index : 0),
   };

   if (frame->arrays_in_scratch) {
      a.base = is_constant ? ctx->scratch_base
                           : MGC_PAIR(b, SM90_OP_IMAD_WIDE,
                                      {index, mgc_imm(1), ctx->scratch_base});
   } else {
      a.base = is_constant ? mgc_in_register(b, stack)
                           : MGC_GPR(b, SM90_OP_IADD3, {index, stack});
   }
   return a;
}

/* Functions grow up from the thread's part of the buffer, and kernels down
 * from the next thread's.
 */
void
isel_scratch_base(struct isel *ctx)
{
   struct mgc_builder *b = &ctx->b;
   const unsigned threads =
      align(nir_static_workgroup_size(ctx->nir), MYGPU_WARP_SIZE);

   mgc_operand block = isel_special_register(ctx, SM90_SR_CTAID_Z);
   block = MGC_GPR(b, SM90_OP_IMAD,
                   {block, mgc_cbuf(HEADER(grid[1])),
                    isel_special_register(ctx, SM90_SR_CTAID_Y)});
   block = MGC_GPR(b, SM90_OP_IMAD,
                   {block, mgc_cbuf(HEADER(grid[0])),
                    isel_special_register(ctx, SM90_SR_CTAID_X)});

   mgc_operand thread = MGC_GPR(
      b, SM90_OP_IMAD, {block, mgc_imm(threads), isel_local_index(ctx)});
   if (b->shader->entry == MYGPU_ENTRY_KERNEL)
      thread = MGC_GPR(b, SM90_OP_IADD3, {thread, mgc_imm(1)});

   mgc_operand buffer = mgc_cbuf(HEADER(scratch));
   buffer.size = 2;
   ctx->scratch_base = MGC_PAIR(
      b, SM90_OP_IMAD_WIDE, {thread, mgc_cbuf(HEADER(scratch_size)), buffer});
}

static struct mgc_template
access_template(const nir_intrinsic_instr *intr, const nir_def *data,
                struct address a, bool is_store)
{
   static const enum sm90_size sizes[] = {
      SM90_SIZE_U8, SM90_SIZE_U16, SM90_SIZE_32, SM90_SIZE_64, SM90_SIZE_128};
   static const enum sm90_op ops[][2] = {
      [MGC_MEMORY_GLOBAL] = {SM90_OP_LDG, SM90_OP_STG},
      [MGC_MEMORY_SHARED] = {SM90_OP_LDS, SM90_OP_STS},
      [MGC_MEMORY_LOCAL] = {SM90_OP_LDL, SM90_OP_STL},
   };
   const bool coherent = a.memory == MGC_MEMORY_GLOBAL &&
                         nir_intrinsic_has_access(intr) &&
                         (nir_intrinsic_access(intr) &
                          (ACCESS_COHERENT | ACCESS_VOLATILE | ACCESS_ATOMIC));

   return (struct mgc_template){
      .op = ops[a.memory][is_store],
      .src = {a.base},
      .offset = a.offset,
      .mod.size =
         sizes[util_logbase2(data->num_components * data->bit_size / 8)],
      .mod.order = coherent ? SM90_ORDER_GPU : SM90_ORDER_WEAK,
   };
}

static struct mgc_instr *
emit_access(struct isel *ctx, struct mgc_template t)
{
   t.src[MGC_GUARD_SRC] = ctx->guard;
   return mgc_emit(&ctx->b, &t);
}

static void
select_load(struct isel *ctx, nir_intrinsic_instr *intr, struct address a)
{
   const struct mgc_template t = access_template(intr, &intr->def, a, false);
   struct mgc_instr *I = emit_access(ctx, t);

   /* NIR may have dropped the last word of four. */
   const unsigned words = util_next_power_of_two(isel_num_words(&intr->def));
   if (words == 4)
      I->mod.size = SM90_SIZE_128;

   I->reorderable = nir_intrinsic_can_reorder(intr);
   isel_define_vector(ctx, &intr->def,
                      mgc_define(&ctx->b, I, 0, SM90_FILE_GPR, words));
   if (intr->def.bit_size < 32)
      isel_note_small_load(ctx, I->dst[0], intr->def.bit_size / 8);
}

static mgc_operand
data_src(struct isel *ctx, nir_src src)
{
   const mgc_operand *words = ctx->words[src.ssa->index];
   const unsigned count = isel_num_words(src.ssa);

   for (unsigned i = 0; i < count; i++) {
      if (!mgc_is_imm(words[i], 0))
         return mgc_vector(&ctx->b, words, count);
   }
   return mgc_rz();
}

static void
select_store(struct isel *ctx, nir_intrinsic_instr *intr, struct address a)
{
   struct mgc_template t = access_template(intr, intr->src[0].ssa, a, true);

   t.src[2] = data_src(ctx, intr->src[0]);
   emit_access(ctx, t);
}

static enum sm90_atom
atomic_mode(const nir_intrinsic_instr *intr)
{
   switch (nir_intrinsic_atomic_op(intr)) {
   case nir_atomic_op_iadd:
      return SM90_ATOM_ADD;
   case nir_atomic_op_imin:
   case nir_atomic_op_umin:
      return SM90_ATOM_MIN;
   case nir_atomic_op_imax:
   case nir_atomic_op_umax:
      return SM90_ATOM_MAX;
   case nir_atomic_op_iand:
      return SM90_ATOM_AND;
   case nir_atomic_op_ior:
      return SM90_ATOM_OR;
   case nir_atomic_op_ixor:
      return SM90_ATOM_XOR;
   case nir_atomic_op_xchg:
      return SM90_ATOM_EXCH;
   case nir_atomic_op_inc_wrap:
      return SM90_ATOM_INC;
   case nir_atomic_op_dec_wrap:
      return SM90_ATOM_DEC;
   default:
      mgc_unsupported(&intr->instr);
   }
}

static void
select_atomic(struct isel *ctx, nir_intrinsic_instr *intr, struct address a)
{
   const nir_atomic_op op = nir_intrinsic_atomic_op(intr);
   const bool global = a.memory == MGC_MEMORY_GLOBAL;
   const bool is_signed = op == nir_atomic_op_imin || op == nir_atomic_op_imax;
   const unsigned words = isel_num_words(&intr->def);
   struct mgc_template t = {
      .src = {a.base},
      .offset = a.offset,
      .mod.type = (words == 2 ? SM90_TYPE_U64 : SM90_TYPE_U32) + is_signed,
      .mod.order = global ? SM90_ORDER_GPU : SM90_ORDER_WEAK,
   };

   if (op == nir_atomic_op_cmpxchg) {
      /* As ptxas does, keep the two values in adjacent registers. */
      mgc_operand both[MGC_MAX_VECTOR];
      for (unsigned i = 0; i < 2 * words; i++)
         both[i] = ctx->words[intr->src[1 + i / words].ssa->index][i % words];

      t.op = global ? SM90_OP_ATOMG_CAS : SM90_OP_ATOMS_CAS;
      t.src[2] = mgc_vector(&ctx->b, both, 2 * words);
   } else {
      t.op = global ? SM90_OP_ATOMG : SM90_OP_ATOMS;
      t.mod.atom = atomic_mode(intr);
      t.src[2] = data_src(ctx, intr->src[1]);
   }

   if (t.op == SM90_OP_ATOMG && t.mod.atom != SM90_ATOM_EXCH &&
       nir_def_is_unused(&intr->def)) {
      t.op = SM90_OP_REDG;
      emit_access(ctx, t);
   } else {
      isel_define_vector(
         ctx, &intr->def,
         mgc_define(&ctx->b, emit_access(ctx, t), 0, SM90_FILE_GPR, words));
   }
}

static void
select_parameter(struct isel *ctx, nir_intrinsic_instr *intr)
{
   int32_t base = MYGPU_CBUF_PARAMS + nir_intrinsic_base(intr);
   const mgc_operand index = isel_word(
      ctx, strip_constants(nir_scalar_resolved(intr->src[0].ssa, 0), &base));

   assert(intr->def.bit_size == 32 && intr->def.num_components == 1);
   assert(base >= 0 && base <= INT16_MAX);

   isel_define_vector(
      ctx, &intr->def,
      index.file == SM90_FILE_IMM
         ? mgc_cbuf(base + index.index)
         : MGC_GPR(&ctx->b, SM90_OP_LDC,
                   {mgc_cbuf(base), mgc_in_register(&ctx->b, index)},
                   .mod.size = SM90_SIZE_32));
}

bool
isel_memory(struct isel *ctx, nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_global:
      select_load(ctx, intr, global_address(ctx, intr->src[0]));
      return true;
   case nir_intrinsic_load_shared:
      select_load(ctx, intr, shared_address(ctx, intr, intr->src[0]));
      return true;
   case nir_intrinsic_load_scratch:
      select_load(ctx, intr, private_address(ctx, intr->src[0]));
      return true;

   case nir_intrinsic_store_global:
      select_store(ctx, intr, global_address(ctx, intr->src[1]));
      return true;
   case nir_intrinsic_store_shared:
      select_store(ctx, intr, shared_address(ctx, intr, intr->src[1]));
      return true;
   case nir_intrinsic_store_scratch:
      select_store(ctx, intr, private_address(ctx, intr->src[1]));
      return true;

   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
      select_atomic(ctx, intr, global_address(ctx, intr->src[0]));
      return true;
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      select_atomic(ctx, intr, shared_address(ctx, intr, intr->src[0]));
      return true;

   case nir_intrinsic_load_kernel_input:
      select_parameter(ctx, intr);
      return true;
   case nir_intrinsic_load_constant_base_ptr:
      isel_define_vector(ctx, &intr->def,
                         MGC_PAIR(&ctx->b, MGC_OP_CONSTANT_DATA));
      return true;
   case nir_intrinsic_load_num_workgroups: {
      mgc_operand *words = isel_define(ctx, &intr->def);
      for (unsigned i = 0; i < intr->def.num_components; i++)
         words[i] = mgc_cbuf(HEADER(grid) + 4 * i);
      return true;
   }

   default:
      return false;
   }
}
