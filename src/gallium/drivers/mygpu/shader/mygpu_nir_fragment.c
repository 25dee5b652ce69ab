/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A fragment shader as a whole: which lanes count, and how often it runs. Every
 * lane stays active to the end, and a helper is one with no coverage.
 */

#include "mygpu_nir_fragment.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_fragment_inputs.h"
#include "shader/mygpu_nir_fragment_outputs.h"

static nir_def *
helper_value(nir_builder *b, nir_intrinsic_instr *intr, const void *discarded)
{
   if (intr->intrinsic != nir_intrinsic_is_helper_invocation &&
       intr->intrinsic != nir_intrinsic_load_helper_invocation)
      return NULL;

   return nir_ior(b,
                  nir_ieq_imm(b, mygpu_argument(b, MYGPU_FS_ARG_COVERAGE), 0),
                  nir_load_var(b, (nir_variable *)discarded));
}

/* A helper's swap seems to succeed, so that a loop which retries it ends. */
static nir_def *
skipped_result(nir_builder *b, nir_intrinsic_instr *atomic)
{
   switch (atomic->intrinsic) {
   case nir_intrinsic_ssbo_atomic_swap:
      return atomic->src[2].ssa;
   case nir_intrinsic_image_atomic_swap:
   case nir_intrinsic_bindless_image_atomic_swap:
      return atomic->src[3].ssa;
   default:
      return nir_imm_zero(b, atomic->def.num_components, atomic->def.bit_size);
   }
}

/* Mesa's nir_lower_helper_writes does not know storage buffers. */
static bool
skip_write_in_helpers(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (!nir_intrinsic_writes_external_memory(intr) ||
       (nir_intrinsic_has_access(intr) &&
        (nir_intrinsic_access(intr) & ACCESS_INCLUDE_HELPERS)))
      return false;

   b->cursor = nir_before_instr(&intr->instr);

   nir_def *skipped = nir_intrinsic_infos[intr->intrinsic].has_dest
                         ? skipped_result(b, intr)
                         : NULL;
   nir_instr *write = nir_instr_clone(b->shader, &intr->instr);

   nir_push_if(b, nir_inot(b, nir_is_helper_invocation(b, 1)));
   nir_builder_instr_insert(b, write);
   nir_pop_if(b, NULL);

   if (skipped)
      nir_def_rewrite_uses(&intr->def,
                           nir_if_phi(b, nir_instr_def(write), skipped));
   nir_instr_remove(&intr->instr);
   return true;
}

static bool
lower_discard(nir_builder *b, nir_intrinsic_instr *intr, void *discarded)
{
   nir_def *condition;

   b->cursor = nir_before_instr(&intr->instr);

   switch (intr->intrinsic) {
   case nir_intrinsic_demote:
   case nir_intrinsic_terminate:
      condition = nir_imm_true(b);
      break;
   case nir_intrinsic_demote_if:
   case nir_intrinsic_terminate_if:
      condition = intr->src[0].ssa;
      break;
   default:
      return false;
   }

   nir_store_var(b, discarded,
                 nir_ior(b, nir_load_var(b, discarded), condition), 1);
   nir_instr_remove(&intr->instr);
   return true;
}

/* Discarding may be a loop's only way out. A lane stays while the rest of its
 * quad may need it for derivatives.
 */
static void
leave_loops_once_discarded(struct exec_list *cf_list, nir_variable *discarded)
{
   foreach_list_typed(nir_cf_node, node, node, cf_list) {
      if (node->type == nir_cf_node_if) {
         leave_loops_once_discarded(&nir_cf_node_as_if(node)->then_list,
                                    discarded);
         leave_loops_once_discarded(&nir_cf_node_as_if(node)->else_list,
                                    discarded);
      } else if (node->type == nir_cf_node_loop) {
         nir_loop *loop = nir_cf_node_as_loop(node);

         leave_loops_once_discarded(&loop->body, discarded);
         nir_lower_phis_to_regs_block(nir_cf_node_cf_tree_next(node), false);

         nir_builder b =
            nir_builder_at(nir_after_phis(nir_loop_first_block(loop)));
         nir_def *running =
            nir_ballot(&b, 1, 32, nir_inot(&b, nir_load_var(&b, discarded)));
         nir_def *quad = nir_iand_imm(&b, nir_load_subgroup_invocation(&b), ~3);

         nir_break_if(
            &b, nir_ieq_imm(
                   &b, nir_iand_imm(&b, nir_ushr(&b, running, quad), 0xf), 0));
      }
   }
}

/* Returns a variable that says whether the lane has discarded, if it can. */
static nir_variable *
lower_discards(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_at(nir_before_impl(impl));
   nir_variable *discarded = mygpu_variable(&b, nir_imm_false(&b));

   nir_progress(true, impl, nir_metadata_control_flow);
   mygpu_nir_replace_values(nir, helper_value, discarded);

   if (!nir_shader_intrinsics_pass(nir, lower_discard,
                                   nir_metadata_control_flow, discarded))
      return NULL;

   mygpu_nir_hoist_constants(impl);
   nir_convert_to_lcssa(nir, false, false);
   leave_loops_once_discarded(&impl->body, discarded);
   nir_progress(true, impl, nir_metadata_none);
   nir_lower_reg_intrinsics_to_ssa(nir);
   return discarded;
}

/* One of several runs of the shader over the same quads. */
struct run {
   nir_def *sample, *coverage, *turn;
};

static nir_def *
run_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct run *run = data;

   if (intr->intrinsic == nir_intrinsic_load_sample_id)
      return run->sample;
   if (intr->intrinsic != nir_intrinsic_load_argument_mygpu)
      return NULL;

   return nir_intrinsic_base(intr) == MYGPU_FS_ARG_COVERAGE ? run->coverage
          : nir_intrinsic_base(intr) == MYGPU_FS_ARG_TURN   ? run->turn
                                                            : NULL;
}

/*
 * Runs the shader for each sample. If it must see what the lanes before it at
 * its pixel wrote to some kinds of memory, it runs for each turn too.
 */
static void
repeat_shader(nir_shader *nir, unsigned samples, nir_variable_mode ordered)
{
   const bool by_turns = ordered != 0;
   nir_cf_list body;
   nir_builder builder = mygpu_nir_take_body(nir, &body), *b = &builder;
   nir_variable *counter = mygpu_variable(b, nir_imm_int(b, 0));

   /* These stand in until the body's own arguments have been replaced. */
   nir_def *coverage = nir_undef(b, 1, 32), *turn = nir_undef(b, 1, 32);

   nir_loop *loop = nir_push_loop(b);
   nir_def *i = nir_load_var(b, counter);
   nir_def *round = nir_udiv_imm(b, i, samples);
   struct run run = {nir_umod_imm(b, i, samples), coverage, turn};

   nir_store_var(b, counter, nir_iadd_imm(b, i, 1), 1);
   nir_break_if(b, by_turns ? nir_vote_all(b, 1, nir_ult(b, turn, round))
                            : nir_ine_imm(b, round, 0));

   if (samples > 1)
      run.coverage =
         nir_iand(b, coverage, nir_ishl(b, nir_imm_int(b, 1), run.sample));
   if (by_turns) {
      run.turn = nir_imm_int(b, 0);
      run.coverage =
         nir_bcsel(b, nir_ieq(b, turn, round), run.coverage, run.turn);
      mygpu_warp_barrier(b, ordered);
   }

   nir_if *covered =
      nir_push_if(b, nir_vote_any(b, 1, nir_ine_imm(b, run.coverage, 0)));
   nir_cf_reinsert(&body, b->cursor);
   nir_pop_if(b, covered);
   nir_pop_loop(b, loop);

   nir_progress(true, b->impl, nir_metadata_none);
   mygpu_nir_replace_values(nir, run_value, &run);

   b->cursor = nir_before_impl(b->impl);
   nir_def_replace(coverage, mygpu_argument(b, MYGPU_FS_ARG_COVERAGE));
   nir_def_replace(turn, mygpu_argument(b, MYGPU_FS_ARG_TURN));
}

/* One warp shades all of a pixel's fragments, in order. With turns among its
 * lanes too, the whole shader is a critical section and needs no lock.
 */
static bool
remove_interlock(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic != nir_intrinsic_begin_invocation_interlock &&
       intr->intrinsic != nir_intrinsic_end_invocation_interlock)
      return false;

   nir_instr_remove(&intr->instr);
   return true;
}

static void
count_invocations(nir_shader *nir)
{
   nir_builder builder =
      nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir)));
   nir_builder *b = &builder;
   nir_def *lanes = nir_ballot(
      b, 1, 32, nir_ine_imm(b, mygpu_argument(b, MYGPU_FS_ARG_COVERAGE), 0));

   nir_push_if(b, nir_ieq_imm(b, nir_load_subgroup_invocation(b), 0));
   nir_global_atomic(b, 64,
                     mygpu_load_field(b, mygpu_draw_field(b, state.fragment),
                                      struct mygpu_fragment_state, invocations),
                     nir_u2u64(b, nir_bit_count(b, lanes)),
                     .atomic_op = nir_atomic_op_iadd);
   nir_pop_if(b, NULL);
   nir_progress(true, b->impl, nir_metadata_none);
}

void
mygpu_nir_lower_fragment(nir_shader *nir, const struct mygpu_fragment_key *key)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_variable *passed =
      nir_local_variable_create(impl, glsl_uint_type(), "passed");
   nir_variable_mode ordered =
      nir->info.fs.uses_fbfetch_output ? nir_var_mem_shared : 0;

   if (nir_shader_intrinsics_pass(nir, remove_interlock,
                                  nir_metadata_control_flow, NULL))
      ordered |= nir_var_mem_shared | nir_var_mem_global;

   NIR_PASS(_, nir, nir_shader_intrinsics_pass, skip_write_in_helpers,
            nir_metadata_none, NULL);
   mygpu_nir_lower_fragment_outputs(nir, key, lower_discards(nir), passed);
   mygpu_nir_lower_fragment_inputs(nir, key);

   if (key->count_invocations)
      count_invocations(nir);

   if (key->per_sample || ordered)
      repeat_shader(nir, key->per_sample ? key->samples : 1, ordered);

   nir_builder b = nir_builder_at(nir_before_impl(impl));
   nir_store_var(&b, passed, nir_imm_int(&b, 0), 1);

   if (!key->per_sample)
      mygpu_nir_replace_values(nir, run_value,
                               &(struct run){.sample = nir_imm_int(&b, 0)});

   b.cursor = nir_after_impl(impl);
   nir_return_mygpu(&b, nir_load_var(&b, passed));
   nir_progress(true, impl, nir_metadata_none);
}

bool
mygpu_nir_reads_neighbours(nir_shader *nir, const shader_info *first)
{
   if (first->fs.needs_full_quad_helper_invocations ||
       first->uses_wide_subgroup_intrinsics)
      return true;
   if (!first->fs.needs_coarse_quad_helper_invocations)
      return false;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         /* Votes are the driver's own, and need no helpers. */
         const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

         if (nir_intrinsic_has_semantic(intr, NIR_INTRINSIC_QUADGROUP) ||
             (nir_intrinsic_has_semantic(intr, NIR_INTRINSIC_SUBGROUP) &&
              nir_intrinsic_infos[intr->intrinsic].num_srcs &&
              nir_src_bit_size(intr->src[0]) > 1))
            return true;
      }
   }

   return false;
}
