/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Simplifies operations across lanes where it is known that the whole warp is
 * there, or that the lanes agree. Scans then lose their slow path, and the
 * first active lane is lane 0.
 */

#include "nir_opt_lanes.h"

#include "abi/launch.h"
#include "nir_builder.h"

bool
mgc_nir_is_converged(const nir_block *block)
{
   for (nir_cf_node *node = block->cf_node.parent; node; node = node->parent) {
      if (node->type == nir_cf_node_if &&
          nir_src_is_divergent(&nir_cf_node_as_if(node)->condition))
         return false;
      if (node->type == nir_cf_node_loop &&
          nir_loop_is_divergent(nir_cf_node_as_loop(node)))
         return false;
   }
   return true;
}

static bool
simplify(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_ballot:
      if (!nir_src_is_const(intr->src[0]) ||
          !mgc_nir_is_converged(intr->instr.block) ||
          nir_static_workgroup_size(b->shader) % MYGPU_WARP_SIZE)
         return false;

      b->cursor = nir_before_instr(&intr->instr);
      nir_def *mask = nir_imm_int(b, nir_src_as_bool(intr->src[0]) ? ~0 : 0);
      mask->divergent = false;
      nir_def_replace(&intr->def, mask);
      return true;

   case nir_intrinsic_read_invocation:
   case nir_intrinsic_vote_any:
   case nir_intrinsic_vote_all:
      if (nir_src_is_divergent(&intr->src[0]))
         return false;

      nir_def_replace(&intr->def, intr->src[0].ssa);
      return true;

   default:
      return false;
   }
}

bool
mgc_nir_opt_lanes(nir_shader *nir)
{
   nir_divergence_analysis(nir);
   return nir_shader_intrinsics_pass(nir, simplify, nir_metadata_control_flow,
                                     NULL);
}
