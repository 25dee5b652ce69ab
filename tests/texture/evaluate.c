/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "evaluate.h"

#include "nir_constant_expressions.h"

struct evaluation {
   const struct memory_range *ranges;
   unsigned range_count;
   uint32_t *result;

   /* By index, and the block that ran last. */
   nir_const_value (*values)[NIR_MAX_VEC_COMPONENTS];
   nir_block *previous;
};

nir_builder
evaluate_begin(void)
{
   static const nir_shader_compiler_options options;

   return nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, &options, "test");
}

void
evaluate_set_result(nir_builder *b, nir_def *value)
{
   nir_store_shared(b, value, nir_imm_int(b, 0));
}

static const uint8_t *
checked_pointer(const struct evaluation *state, nir_intrinsic_instr *load)
{
   const uint64_t address = state->values[load->src[0].ssa->index][0].u64;
   const size_t size =
      (size_t)load->def.num_components * load->def.bit_size / 8;

   for (unsigned i = 0; i < state->range_count; i++) {
      const struct memory_range *range = &state->ranges[i];
      const uint64_t offset = address - (uintptr_t)range->start;

      if (offset < range->size && size <= range->size - offset &&
          address % nir_intrinsic_align_mul(load) ==
             nir_intrinsic_align_offset(load))
         return (const uint8_t *)range->start + offset;
   }

   fprintf(stderr, "bad load of %zu bytes at 0x%" PRIx64 "\n", size, address);
   abort();
}

static void
run_intrinsic(struct evaluation *state, nir_intrinsic_instr *intr)
{
   if (intr->intrinsic == nir_intrinsic_store_shared) {
      for (unsigned i = 0; i < intr->num_components; i++)
         state->result[i] = state->values[intr->src[0].ssa->index][i].u32;
      return;
   }

   /* Another lane may always want what this one does not. */
   if (intr->intrinsic == nir_intrinsic_vote_any) {
      state->values[intr->def.index][0].b = true;
      return;
   }

   const uint8_t *bytes = checked_pointer(state, intr);
   const size_t size = intr->def.bit_size / 8;

   for (unsigned i = 0; i < intr->def.num_components; i++)
      memcpy(&state->values[intr->def.index][i], bytes + i * size, size);
}

static void
run_alu(struct evaluation *state, nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   nir_const_value inputs[NIR_ALU_MAX_INPUTS][NIR_MAX_VEC_COMPONENTS];
   nir_const_value *pointers[NIR_ALU_MAX_INPUTS];
   unsigned bits = alu->def.bit_size;

   for (unsigned i = 0; i < info->num_inputs; i++) {
      const nir_alu_src *src = &alu->src[i];

      if (!nir_alu_type_get_type_size(info->input_types[i]))
         bits = src->src.ssa->bit_size;
      for (unsigned c = 0; c < nir_ssa_alu_instr_src_components(alu, i); c++)
         inputs[i][c] = state->values[src->src.ssa->index][src->swizzle[c]];
      pointers[i] = inputs[i];
   }

   nir_eval_const_opcode(alu->op, state->values[alu->def.index], NULL,
                         alu->def.num_components, bits, pointers, 0);
}

/* All of a block's phis read before any writes. */
static void
run_phis(struct evaluation *state, nir_instr *instr)
{
   if (!instr || instr->type != nir_instr_type_phi)
      return;

   nir_phi_instr *phi = nir_instr_as_phi(instr);
   const nir_def *from =
      nir_phi_get_src_from_block(phi, state->previous)->src.ssa;
   nir_const_value value[NIR_MAX_VEC_COMPONENTS];

   memcpy(value, state->values[from->index], sizeof(value));
   run_phis(state, nir_instr_next(instr));
   memcpy(state->values[phi->def.index], value, sizeof(value));
}

/* Returns the block to run next. Undefined values stay zero. */
static nir_block *
run_block(struct evaluation *state, nir_block *block)
{
   run_phis(state, nir_block_first_instr(block));

   nir_foreach_instr(instr, block) {
      if (instr->type == nir_instr_type_alu) {
         run_alu(state, nir_instr_as_alu(instr));
      } else if (instr->type == nir_instr_type_intrinsic) {
         run_intrinsic(state, nir_instr_as_intrinsic(instr));
      } else if (instr->type == nir_instr_type_load_const) {
         const nir_load_const_instr *load = nir_instr_as_load_const(instr);

         memcpy(state->values[load->def.index], load->value,
                load->def.num_components * sizeof(nir_const_value));
      }
   }

   const nir_if *nif = nir_block_get_following_if(block);

   state->previous = block;
   return block->successors[block->successors[1] &&
                            !state->values[nif->condition.ssa->index][0].b];
}

void
evaluate_end(nir_shader *nir, const struct memory_range *ranges,
             unsigned range_count, void *result)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct evaluation state = {ranges, range_count, result};

   if (!exec_list_is_empty(&impl->locals))
      nir_lower_vars_to_ssa(nir);
   nir_opt_dce(nir);
   nir_index_ssa_defs(impl);
   state.values =
      rzalloc_array_size(nir, sizeof(*state.values), impl->ssa_alloc);

   for (nir_block *block = nir_start_block(impl); block != impl->end_block;)
      block = run_block(&state, block);

   ralloc_free(nir);
}
