/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Brings the constant terms of an address to the top of its sum, where
 * instruction selection takes them as the access's offset.
 */

#include "nir_opt_addresses.h"

#include "nir_builder.h"

/* Going deeper would repeat sums that have other uses. */
#define MAX_DEPTH 3

/* Returns the sum without its constants, or NULL if nothing else is left. */
static nir_def *
without_constants(nir_builder *b, nir_def *sum, unsigned depth,
                  uint64_t *offset)
{
   const nir_scalar s = nir_scalar_resolved(sum, 0);

   if (nir_scalar_is_const(s)) {
      *offset += nir_scalar_as_uint(s);
      return NULL;
   }

   if (depth == MAX_DEPTH || !nir_scalar_is_alu(s) ||
       nir_scalar_alu_op(s) != nir_op_iadd)
      return sum;

   nir_def *terms[2];
   const uint64_t before = *offset;

   for (unsigned i = 0; i < 2; i++) {
      terms[i] =
         without_constants(b, nir_mov_scalar(b, nir_scalar_chase_alu_src(s, i)),
                           depth + 1, offset);
   }

   if (!terms[0] || !terms[1])
      return terms[0] ? terms[0] : terms[1];
   return *offset == before ? sum : nir_iadd(b, terms[0], terms[1]);
}

static bool
raise_constants(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_global:
   case nir_intrinsic_store_global:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
      break;
   default:
      return false;
   }

   nir_src *address = nir_get_io_offset_src(intr);
   uint64_t offset = 0;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def *base = without_constants(b, address->ssa, 0, &offset);

   if (base)
      nir_src_rewrite(address, nir_iadd_imm(b, base, offset));
   return true;
}

bool
mgc_nir_opt_addresses(nir_shader *nir)
{
   return nir_shader_intrinsics_pass(nir, raise_constants,
                                     nir_metadata_control_flow, NULL);
}
