/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A launch cannot be cancelled, and a trap would take the application's CUDA
 * work with it. So loops look at the time now and then, and leave normally once
 * their time is spent.
 *
 * Nested loops spend one allowance, so that nesting does not delay that.
 * The lanes decide together, which keeps uniform loops uniform. Warps may leave
 * at different barriers, but a barrier does not wait for a warp that has ended.
 */

#include "mygpu_nir_watchdog.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"

/* The iterations between two looks. A loop known to make fewer needs none. */
#define ALLOWANCE 1024

/* Helper invocations can be the only ones in a loop. */
#define SHARED_ACCESS (ACCESS_COHERENT | ACCESS_INCLUDE_HELPERS)

static nir_def *
watchdog_address(nir_builder *b)
{
   if (b->shader->info.stage != MESA_SHADER_COMPUTE)
      return mygpu_pass_field(b, watchdog);

   return mygpu_load_param(b, offsetof(struct mygpu_compute_params, watchdog),
                           1, 64);
}

static nir_def *
flag_address(nir_builder *b, nir_def *watchdog)
{
   return mygpu_load_field(b, watchdog, struct mygpu_watchdog, stopped);
}

/* Returns the ticks spent. Warps that race here store nearly the same. */
static nir_def *
look_at_stopwatch(nir_builder *b, nir_def *watchdog)
{
   STATIC_ASSERT(offsetof(struct mygpu_watchdog, limit) == 4 * 4);

   nir_def *clock =
      nir_pack_64_2x32(b, nir_shader_clock(b, .memory_scope = SCOPE_DEVICE));
   nir_def *now = nir_u2u32(b, nir_ushr_imm(b, clock, MYGPU_TICK_SHIFT));
   nir_def *old = nir_load_global(b, 4, 32, watchdog, .align_mul = 16,
                                  .access = SHARED_ACCESS);
   nir_def *gap = nir_isub(b, now, nir_channel(b, old, 0));
   nir_def *old_spent = nir_channel(b, old, 1);
   nir_def *longest_gap = nir_channel(b, old, 2);

   nir_push_if(
      b, nir_ior(b, nir_igt_imm(b, gap, 0), nir_ieq_imm(b, longest_gap, 0)));

   /* Work queued behind a stopped shader gets no time. */
   nir_def *stopped = nir_load_global(b, 1, 32, flag_address(b, watchdog),
                                      .access = SHARED_ACCESS);
   nir_def *counted = nir_umin(b, gap, longest_gap);
   nir_def *spent =
      nir_bcsel(b, nir_ine_imm(b, stopped, 0), nir_imm_int(b, INT32_MAX),
                nir_iadd(b, old_spent, counted));
   nir_def *slack = nir_channel(b, old, 3);

   nir_store_global(b,
                    nir_vec4(b, now, spent,
                             nir_iadd(b, nir_imul_imm(b, counted, 2), slack),
                             slack),
                    watchdog, .align_mul = 16, .access = SHARED_ACCESS);
   nir_pop_if(b, NULL);

   return nir_if_phi(b, spent, old_spent);
}

struct guard {
   nir_loop *loop;
   /* The most iterations in one of its own, counting unguarded inner loops. */
   unsigned cost;
   /* It is in no loop and has no guarded one inside, so its lanes agree. */
   bool alone;
};

static void
guard_loop(struct guard guard, nir_variable *allowance)
{
   nir_builder builder =
      nir_builder_at(nir_before_cf_node(&guard.loop->cf_node));
   nir_builder *b = &builder;

   if (guard.alone)
      nir_store_var(b, allowance, nir_imm_int(b, ALLOWANCE), 1);

   b->cursor = nir_after_phis(nir_loop_first_block(guard.loop));
   nir_def *left =
      nir_iadd_imm(b, nir_load_var(b, allowance), -(int64_t)guard.cost);
   nir_def *spent = nir_ilt_imm(b, left, 0);

   nir_store_var(b, allowance, left, 1);
   nir_push_if(b, guard.alone ? spent : nir_vote_any(b, 1, spent));

   nir_def *watchdog = watchdog_address(b);
   nir_def *limit = mygpu_load_field(b, watchdog, struct mygpu_watchdog, limit);
   nir_def *late = nir_ult(b, limit, look_at_stopwatch(b, watchdog));

   /* With nothing left, the loops around this one look at once. */
   nir_push_if(b, nir_vote_any(b, 1, late));
   nir_store_global(b, nir_imm_int(b, 1), flag_address(b, watchdog),
                    .access = SHARED_ACCESS);
   nir_store_var(b, allowance, nir_imm_int(b, 0), 1);
   nir_jump(b, nir_jump_break);
   nir_block *exit = nir_cursor_current_block(b->cursor);
   nir_insert_phi_undef(exit->successors[0], exit);
   nir_pop_if(b, NULL);

   nir_store_var(b, allowance, nir_imm_int(b, ALLOWANCE), 1);
   nir_pop_if(b, NULL);
}

/* Lists the loops to guard, and returns the most iterations of the others. */
static unsigned
find_loops(struct exec_list *list, bool in_loop, struct util_dynarray *guards)
{
   unsigned total = 0;

   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_if) {
         total +=
            find_loops(&nir_cf_node_as_if(node)->then_list, in_loop, guards);
         total +=
            find_loops(&nir_cf_node_as_if(node)->else_list, in_loop, guards);
      } else if (node->type == nir_cf_node_loop) {
         nir_loop *loop = nir_cf_node_as_loop(node);
         const size_t listed = guards->size;
         const unsigned cost = 1 + find_loops(&loop->body, true, guards);
         const struct guard guard = {loop, cost,
                                     !in_loop && guards->size == listed};
         const uint64_t bound = (uint64_t)loop->info->max_trip_count * cost;

         if (bound && bound < ALLOWANCE)
            total += bound;
         else
            util_dynarray_append(guards, guard);
      }
   }

   return total;
}

static bool
guard_loops(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct util_dynarray guards;

   nir_metadata_require(impl, nir_metadata_loop_analysis, (nir_variable_mode)0,
                        false);
   util_dynarray_init(&guards, nir);
   find_loops(&impl->body, false, &guards);

   if (!guards.size)
      return nir_no_progress(impl);

   mygpu_nir_hoist_constants(impl);

   nir_builder b = nir_builder_at(nir_before_impl(impl));
   nir_variable *allowance = mygpu_variable(&b, nir_imm_int(&b, ALLOWANCE));

   util_dynarray_foreach(&guards, struct guard, guard)
      guard_loop(*guard, allowance);
   util_dynarray_fini(&guards);

   nir_progress(true, impl, nir_metadata_none);

   /* The new exits need phis, and a deref must not go through one. */
   nir_rematerialize_derefs_in_use_blocks_impl(impl);
   nir_repair_ssa(nir);
   return true;
}

void
mygpu_nir_guard_loops(nir_shader *nir)
{
   NIR_PASS(_, nir, guard_loops);
}
