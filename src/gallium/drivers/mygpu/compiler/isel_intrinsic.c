/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* System values, operations across lanes, barriers and calls. */

#include "isel_intrinsic.h"

#include "isel.h"
#include "isel_int.h"
#include "isel_memory.h"
#include "print.h"

/* SHFL's last source, for the whole warp and for a quad. */
#define SHUFFLE_WARP 0x1f
#define SHUFFLE_QUAD 0x1c03

/* FSWZADD's tables: right minus left, and bottom minus top. */
#define SWIZZLE_DDX 0x99
#define SWIZZLE_DDY 0xa5

mgc_operand
isel_special_register(struct isel *ctx, enum sm90_sr sr)
{
   return MGC_GPR(&ctx->b, SM90_OP_S2R, .mod.sr = sr);
}

static mgc_operand
local_id(struct isel *ctx, unsigned axis)
{
   return ctx->nir->info.workgroup_size[axis] == 1
             ? mgc_imm(0)
             : isel_special_register(ctx, SM90_SR_TID_X + axis);
}

mgc_operand
isel_local_index(struct isel *ctx)
{
   const uint16_t *size = ctx->nir->info.workgroup_size;
   mgc_operand index = local_id(ctx, 0);
   unsigned stride = size[0];

   for (unsigned axis = 1; axis < 3; stride *= size[axis++]) {
      if (size[axis] > 1) {
         index = MGC_GPR(&ctx->b, SM90_OP_IMAD,
                         {local_id(ctx, axis), mgc_imm(stride), index});
      }
   }
   return index;
}

static void
select_ids(struct isel *ctx, nir_intrinsic_instr *intr)
{
   mgc_operand *words = isel_define(ctx, &intr->def);

   assert(intr->def.bit_size == 32);
   for (unsigned i = 0; i < intr->def.num_components; i++) {
      words[i] = intr->intrinsic == nir_intrinsic_load_workgroup_id
                    ? isel_special_register(ctx, SM90_SR_CTAID_X + i)
                    : local_id(ctx, i);
   }
}

static mgc_operand
shuffle(struct isel *ctx, enum sm90_shfl mode, mgc_operand x, mgc_operand lane,
        unsigned range)
{
   struct mgc_builder *b = &ctx->b;

   if (mgc_is_constant(x))
      return x;

   if (lane.file == SM90_FILE_IMM)
      lane.index %= MYGPU_WARP_SIZE;

   if (x.file == SM90_FILE_PRED) {
      const mgc_operand word = isel_select(ctx, x, mgc_imm(1), mgc_imm(0));
      return MGC_PRED(b, SM90_OP_ISETP,
                      {shuffle(ctx, mode, word, lane, range), mgc_imm(0)},
                      .mod.cmp = SM90_CMP_NE);
   }

   if (lane.file != SM90_FILE_IMM)
      lane = mgc_in_register(b, lane);
   return MGC_GPR(b, SM90_OP_SHFL, {x, lane, mgc_imm(range)}, .mod.mode = mode);
}

static void
select_shuffle(struct isel *ctx, nir_intrinsic_instr *intr, enum sm90_shfl mode,
               mgc_operand lane, unsigned range)
{
   const mgc_operand *src = ctx->words[intr->src[0].ssa->index];
   const unsigned count = isel_num_words(&intr->def);
   mgc_operand *words = isel_define(ctx, &intr->def);

   for (unsigned i = 0; i < count; i++)
      words[i] = shuffle(ctx, mode, src[i], lane, range);
}

static void
select_derivative(struct isel *ctx, nir_intrinsic_instr *intr, unsigned lane,
                  uint8_t table)
{
   mgc_operand *words = isel_define(ctx, &intr->def);

   if (intr->def.bit_size != 32)
      mgc_unsupported(&intr->instr);

   for (unsigned i = 0; i < intr->def.num_components; i++) {
      const mgc_operand own =
         mgc_in_register(&ctx->b, ctx->words[intr->src[0].ssa->index][i]);
      const mgc_operand other =
         shuffle(ctx, SM90_SHFL_BFLY, own, mgc_imm(lane), SHUFFLE_QUAD);

      words[i] =
         MGC_GPR(&ctx->b, SM90_OP_FSWZADD, {own, other}, .mod.lut = table);
   }
}

static bool
select_exchange(struct isel *ctx, nir_intrinsic_instr *intr)
{
   const mgc_operand lane = nir_intrinsic_infos[intr->intrinsic].num_srcs == 2
                               ? isel_src(ctx, intr->src[1])
                               : mgc_imm(0);

   switch (intr->intrinsic) {
   case nir_intrinsic_shuffle:
   case nir_intrinsic_read_invocation:
      select_shuffle(ctx, intr, SM90_SHFL_IDX, lane, SHUFFLE_WARP);
      return true;
   case nir_intrinsic_shuffle_xor:
      select_shuffle(ctx, intr, SM90_SHFL_BFLY, lane, SHUFFLE_WARP);
      return true;
   case nir_intrinsic_shuffle_down:
      select_shuffle(ctx, intr, SM90_SHFL_DOWN, lane, SHUFFLE_WARP);
      return true;
   case nir_intrinsic_shuffle_up:
      select_shuffle(ctx, intr, SM90_SHFL_UP, lane, 0);
      return true;

   case nir_intrinsic_quad_broadcast:
      select_shuffle(ctx, intr, SM90_SHFL_IDX, lane, SHUFFLE_QUAD);
      return true;
   case nir_intrinsic_quad_swap_horizontal:
      select_shuffle(ctx, intr, SM90_SHFL_BFLY, mgc_imm(1), SHUFFLE_QUAD);
      return true;
   case nir_intrinsic_quad_swap_vertical:
      select_shuffle(ctx, intr, SM90_SHFL_BFLY, mgc_imm(2), SHUFFLE_QUAD);
      return true;
   case nir_intrinsic_quad_swap_diagonal:
      select_shuffle(ctx, intr, SM90_SHFL_BFLY, mgc_imm(3), SHUFFLE_QUAD);
      return true;

   case nir_intrinsic_ddx:
   case nir_intrinsic_ddx_fine:
      select_derivative(ctx, intr, 1, SWIZZLE_DDX);
      return true;
   case nir_intrinsic_ddy:
   case nir_intrinsic_ddy_fine:
      select_derivative(ctx, intr, 2, SWIZZLE_DDY);
      return true;

   default:
      return false;
   }
}

static enum sm90_redux
reduction_mode(nir_op op)
{
   switch (op) {
   case nir_op_iand:
      return SM90_REDUX_AND;
   case nir_op_ior:
      return SM90_REDUX_OR;
   case nir_op_ixor:
      return SM90_REDUX_XOR;
   case nir_op_imin:
   case nir_op_umin:
      return SM90_REDUX_MIN;
   case nir_op_imax:
   case nir_op_umax:
      return SM90_REDUX_MAX;
   default:
      assert(op == nir_op_iadd);
      return SM90_REDUX_SUM;
   }
}

static void
select_reduction(struct isel *ctx, nir_intrinsic_instr *intr)
{
   struct mgc_builder *b = &ctx->b;
   const nir_op op = nir_intrinsic_reduction_op(intr);
   mgc_operand *words = isel_define(ctx, &intr->def);

   for (unsigned i = 0; i < intr->def.num_components; i++) {
      const mgc_operand x = ctx->words[intr->src[0].ssa->index][i];

      words[i] =
         MGC_GPR(b, SM90_OP_REDUX, {mgc_in_register(b, x)},
                 .mod.mode = reduction_mode(op),
                 .mod.is_signed = op == nir_op_imin || op == nir_op_imax);
   }
   b->shader->has_reductions = true;
}

static mgc_operand
vote(struct isel *ctx, nir_src src, enum sm90_vote mode)
{
   struct mgc_instr *I =
      MGC_EMIT(&ctx->b, SM90_OP_VOTE, {isel_src(ctx, src)}, .mod.mode = mode);

   return mgc_define(&ctx->b, I, 1, SM90_FILE_PRED, 1);
}

static void
select_barrier(struct isel *ctx, const nir_intrinsic_instr *intr)
{
   struct mgc_builder *b = &ctx->b;
   const bool whole_block =
      nir_intrinsic_execution_scope(intr) >= SCOPE_WORKGROUP;
   const mesa_scope scope = nir_intrinsic_memory_scope(intr);

   if (scope == SCOPE_DEVICE) {
      MGC_EMIT(b, SM90_OP_MEMBAR, .mod.mode = SM90_SCOPE_GPU);
      MGC_EMIT(b, SM90_OP_ERRBAR);
      MGC_EMIT(b, SM90_OP_CGAERRBAR);
      if (nir_intrinsic_memory_semantics(intr) & NIR_MEMORY_MAKE_VISIBLE)
         MGC_EMIT(b, SM90_OP_CCTL_IVALL);
   } else if (scope == SCOPE_WORKGROUP && !whole_block) {
      MGC_EMIT(b, SM90_OP_MEMBAR, .mod.mode = SM90_SCOPE_CTA);
   }

   /* A BREAK may have come before, in this turn of a loop or in the last. */
   if (whole_block && !ctx->level->converged)
      MGC_EMIT(b, SM90_OP_WARPSYNC_ALL);

   /* A converged warp's accesses happen in order. */
   MGC_EMIT(b, whole_block ? SM90_OP_BAR : MGC_OP_FENCE);
   b->shader->has_fences |= !whole_block;
}

static mgc_operand
select_call(struct isel *ctx, const nir_intrinsic_instr *intr)
{
   struct mgc_builder *b = &ctx->b;
   const nir_def *arguments = intr->src[1].ssa;
   const mgc_operand address =
      mgc_vector(b, ctx->words[intr->src[0].ssa->index], 2);
   struct mgc_instr *I =
      mgc_insert(b, MGC_OP_CALL, 1 + arguments->num_components);

   assert(arguments->num_components <= MYGPU_CALL_ARGS);
   I->src[0] = address;
   memcpy(&I->src[1], ctx->words[arguments->index],
          arguments->num_components * sizeof(I->src[0]));

   mgc_forget_constants(b);
   return mgc_define(b, I, 0, SM90_FILE_GPR, 1);
}

static mgc_operand
select_value(struct isel *ctx, const nir_intrinsic_instr *intr)
{
   struct mgc_builder *b = &ctx->b;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_subgroup_invocation:
      return isel_special_register(ctx, SM90_SR_LANEID);
   case nir_intrinsic_load_local_invocation_index:
      return isel_local_index(ctx);
   case nir_intrinsic_load_subgroup_id:
      return MGC_GPR(b, SM90_OP_SHF,
                     {mgc_imm(0), mgc_imm(util_logbase2(MYGPU_WARP_SIZE)),
                      isel_local_index(ctx)},
                     .mod = {.mode = SM90_SHF_U32, .right = true, .hi = true});

   case nir_intrinsic_shader_clock:
      return MGC_PAIR(b, SM90_OP_CS2R,
                      .mod.sr =
                         nir_intrinsic_memory_scope(intr) > SCOPE_SUBGROUP
                            ? SM90_SR_GLOBALTIMERLO
                            : SM90_SR_CLOCKLO);

   case nir_intrinsic_ballot:
      return MGC_GPR(b, SM90_OP_VOTE, {isel_src(ctx, intr->src[0])},
                     .mod.mode = SM90_VOTE_ANY);
   case nir_intrinsic_vote_any:
      return vote(ctx, intr->src[0], SM90_VOTE_ANY);
   case nir_intrinsic_vote_all:
      return vote(ctx, intr->src[0], SM90_VOTE_ALL);
   case nir_intrinsic_match_any_mygpu:
      return MGC_GPR(b, SM90_OP_MATCH,
                     {mgc_in_register(b, isel_src(ctx, intr->src[0]))});

   case nir_intrinsic_load_argument_mygpu:
      return ctx->arguments[nir_intrinsic_base(intr)];
   case nir_intrinsic_call_mygpu:
      return select_call(ctx, intr);

   default:
      mgc_unsupported(&intr->instr);
   }
}

void
isel_intrinsic(struct isel *ctx, nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_workgroup_id:
   case nir_intrinsic_load_local_invocation_id:
      select_ids(ctx, intr);
      break;
   case nir_intrinsic_reduce:
      select_reduction(ctx, intr);
      break;
   case nir_intrinsic_barrier:
      select_barrier(ctx, intr);
      break;
   case nir_intrinsic_return_mygpu:
      ctx->result = isel_src(ctx, intr->src[0]);
      break;
   default:
      if (!isel_memory(ctx, intr) && !select_exchange(ctx, intr))
         isel_define_vector(ctx, &intr->def, select_value(ctx, intr));
   }
}
