/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "evaluate.h"

struct evaluation {
   const struct memory_range *ranges;
   unsigned range_count;
   uint32_t *result;
   bool done;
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
   const uint64_t address = nir_src_as_uint(load->src[0]);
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

static bool
run_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct evaluation *state = data;

   /* A load in a branch waits until the branch is known to be taken. */
   if (!nir_src_is_const(intr->src[0]) ||
       intr->instr.block->cf_node.parent->type != nir_cf_node_function)
      return false;

   if (intr->intrinsic == nir_intrinsic_store_shared) {
      for (unsigned i = 0; i < intr->num_components; i++)
         state->result[i] = nir_src_comp_as_uint(intr->src[0], i);
      state->done = true;
      return false;
   }

   const uint8_t *bytes = checked_pointer(state, intr);
   const size_t size = intr->def.bit_size / 8;
   nir_const_value values[NIR_MAX_VEC_COMPONENTS] = {0};

   for (unsigned i = 0; i < intr->def.num_components; i++)
      memcpy(&values[i], bytes + i * size, size);

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(&intr->def, nir_build_imm(b, intr->def.num_components,
                                             intr->def.bit_size, values));
   return true;
}

void
evaluate_end(nir_shader *nir, const struct memory_range *ranges,
             unsigned range_count, void *result)
{
   struct evaluation state = {ranges, range_count, result};

   nir_validate_shader(nir, "before evaluation");
   nir_lower_undef_to_zero(nir);

   while (!state.done) {
      bool progress = nir_opt_constant_folding(nir);
      progress |= nir_opt_dead_cf(nir);
      progress |= nir_shader_intrinsics_pass(nir, run_intrinsic,
                                             nir_metadata_control_flow, &state);
      if (!progress && !state.done) {
         nir_print_shader(nir, stderr);
         abort();
      }
   }

   ralloc_free(nir);
}
