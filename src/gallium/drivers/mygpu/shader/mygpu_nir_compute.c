/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where the GPU sizes a dispatch, or scratch memory limits it, a fixed number
 * of blocks work through the groups.
 */

#include "mygpu_nir_compute.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_watchdog.h"

struct groups {
   nir_def *id, *count;
};

static nir_def *
group_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const struct groups *groups = data;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_workgroup_id:
      return groups->id;
   case nir_intrinsic_load_num_workgroups:
      return groups->count;
   default:
      return NULL;
   }
}

/* Steps along x, carrying into y and z. */
static nir_def *
advance(nir_builder *b, nir_def *id, nir_def *steps, nir_def *count)
{
   nir_def *result[3];

   for (unsigned i = 0; i < 3; i++) {
      result[i] = nir_iadd(b, nir_channel(b, id, i), steps);
      if (i < 2) {
         steps = nir_udiv(b, result[i], nir_channel(b, count, i));
         result[i] = nir_umod(b, result[i], nir_channel(b, count, i));
      }
   }

   return nir_vec(b, result, 3);
}

static bool
loop_over_groups(nir_shader *nir)
{
   nir_cf_list body;
   nir_builder builder = mygpu_nir_take_body(nir, &body), *b = &builder;
   nir_def *grid =
      mygpu_load_param(b, offsetof(struct mygpu_compute_params, grid), 1, 64);
   struct groups groups = {.count = mygpu_load_record(b, grid, 0, 3, 32)};
   nir_variable *id =
      nir_local_variable_create(b->impl, glsl_uvec_type(3), "group");

   nir_loop *loop = nir_push_loop(b);
   groups.id = nir_load_var(b, id);
   nir_break_if(b, nir_uge(b, nir_channel(b, groups.id, 2),
                           nir_channel(b, groups.count, 2)));
   b->cursor = nir_cf_reinsert(&body, b->cursor);
   nir_pop_loop(b, loop);

   /* What is added from here on means the launch's own grid. */
   nir_progress(true, b->impl, nir_metadata_none);
   mygpu_nir_replace_values(nir, group_value, &groups);

   b->cursor = nir_before_cf_node(&loop->cf_node);
   nir_store_var(b, id,
                 advance(b, nir_imm_zero(b, 3, 32),
                         nir_channel(b, nir_load_workgroup_id(b), 0),
                         groups.count),
                 0x7);

   b->cursor = nir_after_cf_list(&loop->body);
   nir_store_var(b, id,
                 advance(b, groups.id,
                         nir_channel(b, nir_load_num_workgroups(b), 0),
                         groups.count),
                 0x7);

   /* The next group takes over the shared memory and the barrier. */
   nir_barrier(b, .execution_scope = SCOPE_WORKGROUP,
               .memory_scope = SCOPE_WORKGROUP,
               .memory_semantics = NIR_MEMORY_ACQ_REL,
               .memory_modes = nir_var_mem_shared);

   return nir_progress(true, b->impl, nir_metadata_none);
}

void
mygpu_nir_lower_compute(nir_shader *nir, bool looped)
{
   NIR_PASS(_, nir, nir_lower_system_values);
   NIR_PASS(_, nir, nir_lower_compute_system_values, NULL);

   if (looped)
      NIR_PASS(_, nir, loop_over_groups);

   mygpu_nir_guard_loops(nir);
}
