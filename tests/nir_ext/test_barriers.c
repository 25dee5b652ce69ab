/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "unit.h"

#define ALL_MODES (NIR_EXT_GLOBAL_MODES | nir_var_image | nir_var_mem_shared)

/* Any intrinsic can stand for a call. */
#define CALL nir_intrinsic_printf_abort

static void
lower_for(nir_builder *b, nir_variable_mode caller_modes)
{
   const struct nir_ext_barrier_options options = {
      .subgroup_size = 32,
      .caller_modes = caller_modes,
      .call = CALL,
   };

   nir_ext_lower_barriers(b->shader, &options);
   CHECK(!nir_ext_lower_barriers(b->shader, &options));
}

static void
lower(nir_builder *b)
{
   lower_for(b, 0);
}

static void
fence(nir_builder *b, mesa_scope scope, nir_memory_semantics semantics)
{
   nir_barrier(b, SCOPE_NONE, scope, semantics, ALL_MODES);
}

static void
memory_barrier(nir_builder *b)
{
   fence(b, SCOPE_DEVICE, NIR_MEMORY_ACQ_REL);
}

static void
control_barrier(nir_builder *b)
{
   nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
}

static void
load(nir_builder *b, enum gl_access_qualifier access)
{
   nir_load_global(b, 1, 32, unit_input(b, 0, 64), .access = access);
}

static void
store(nir_builder *b)
{
   nir_store_global(b, unit_input(b, 1, 32), unit_input(b, 0, 64));
}

static void
atomic(nir_builder *b)
{
   nir_global_atomic(b, 32, unit_input(b, 2, 64), unit_input(b, 1, 32),
                     .atomic_op = nir_atomic_op_iadd);
}

static void
store_shared(nir_builder *b)
{
   nir_store_shared(b, unit_input(b, 1, 32), unit_input(b, 3, 32));
}

static void
message_passing_needs_the_device(nir_builder *b)
{
   load(b, 0);
   atomic(b);
   memory_barrier(b);
   load(b, 0);
   load(b, ACCESS_CAN_REORDER);

   EXPECT(b, "load_global 1x32; global_atomic add; barrier(none, device, gis); "
             "load_global 1x32; load_global 1x32;");
   lower(b);
   EXPECT(b, "load_global 1x32; global_atomic add; barrier(none, device, g); "
             "load_global 1x32 coherent; load_global 1x32;");
}

static void
cached_accesses_need_the_workgroup(nir_builder *b)
{
   store(b);
   memory_barrier(b);
   load(b, 0);

   EXPECT(b,
          "store_global 1x32; barrier(none, device, gis); load_global 1x32;");
   lower(b);
   EXPECT(b,
          "store_global 1x32; barrier(none, workgroup, g); load_global 1x32;");
}

static void
shared_memory_needs_the_workgroup(nir_builder *b)
{
   atomic(b);
   nir_barrier(b, SCOPE_NONE, SCOPE_DEVICE, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
   store_shared(b);

   EXPECT(b, "global_atomic add; barrier(none, device, s); store_shared 1x32;");
   lower(b);
   EXPECT(b,
          "global_atomic add; barrier(none, workgroup, s); store_shared 1x32;");
}

static void
images_are_global_memory(nir_builder *b)
{
   store(b);
   nir_barrier(b, SCOPE_NONE, SCOPE_QUEUE_FAMILY, NIR_MEMORY_RELEASE,
               nir_var_image);
   atomic(b);

   EXPECT(b, "store_global 1x32; barrier(none, queue, i); global_atomic add;");
   lower(b);
   EXPECT(b, "store_global 1x32; barrier(none, device, g); global_atomic add;");
}

static void
one_subgroup_needs_no_workgroup(nir_builder *b)
{
   b->shader->info.workgroup_size[0] = 32;
   store_shared(b);
   control_barrier(b);
   store_shared(b);

   EXPECT(b, "store_shared 1x32; barrier(workgroup, workgroup, s); "
             "store_shared 1x32;");
   lower(b);
   EXPECT(b, "store_shared 1x32; barrier(subgroup, subgroup, s); "
             "store_shared 1x32;");
}

static void
unwritten_memory_needs_nothing(nir_builder *b)
{
   load(b, 0);
   memory_barrier(b);
   load(b, ACCESS_CAN_REORDER);
   load(b, 0);

   lower(b);
   EXPECT(b, "load_global 1x32; load_global 1x32; load_global 1x32;");
}

static void
one_invocation_needs_nothing(nir_builder *b)
{
   store(b);
   fence(b, SCOPE_INVOCATION, NIR_MEMORY_ACQ_REL);
   store(b);

   lower(b);
   EXPECT(b, "store_global 1x32; store_global 1x32;");
}

static void
the_ends_need_nothing(nir_builder *b)
{
   control_barrier(b);
   store_shared(b);
   memory_barrier(b);

   EXPECT(b, "barrier(workgroup, workgroup, s); store_shared 1x32; "
             "barrier(none, device, gis);");
   lower(b);
   EXPECT(b, "store_shared 1x32;");
}

static void
a_caller_has_accesses_at_the_ends(nir_builder *b)
{
   control_barrier(b);
   lower_for(b, nir_var_mem_shared);
   EXPECT(b, "barrier(workgroup, workgroup, s);");
}

static void
a_loop_has_no_ends(nir_builder *b)
{
   nir_push_loop(b);
   load(b, 0);
   atomic(b);
   nir_break_if(b, unit_input(b, 4, 1));
   memory_barrier(b);
   nir_pop_loop(b, NULL);

   lower(b);
   EXPECT(b, "loop { load_global 1x32 coherent; global_atomic add; if { } "
             "barrier(none, device, g); }");
}

static void
neighbours_merge(nir_builder *b)
{
   store_shared(b);
   memory_barrier(b);
   load(b, ACCESS_CAN_REORDER);
   control_barrier(b);
   atomic(b);
   control_barrier(b);
   store_shared(b);

   lower(b);
   EXPECT(b, "store_shared 1x32; barrier(workgroup, device, gs); "
             "load_global 1x32; global_atomic add; "
             "barrier(workgroup, workgroup, s); store_shared 1x32;");
}

static void
visibility_becomes_coherence(nir_builder *b)
{
   load(b, 0);
   store(b);
   fence(b, SCOPE_DEVICE, NIR_MEMORY_MAKE_AVAILABLE);
   fence(b, SCOPE_DEVICE, NIR_MEMORY_MAKE_VISIBLE);
   load(b, 0);
   store(b);

   EXPECT(b, "load_global 1x32; store_global 1x32; "
             "barrier(none, device, gis, available); "
             "barrier(none, device, gis, visible); "
             "load_global 1x32; store_global 1x32;");
   lower(b);
   EXPECT(b, "load_global 1x32; store_global 1x32 coherent; "
             "load_global 1x32 coherent; store_global 1x32;");
}

static void
a_call_needs_an_invalidation(nir_builder *b)
{
   store(b);
   memory_barrier(b);
   nir_printf_abort(b);
   memory_barrier(b);
   store(b);

   lower(b);
   EXPECT(b, "store_global 1x32; barrier(none, device, gs, visible); "
             "printf_abort; barrier(none, device, gs); store_global 1x32;");
}

static void
loads_after_an_invalidation_stay_cached(nir_builder *b)
{
   store(b);
   memory_barrier(b);
   load(b, 0);
   nir_printf_abort(b);
   memory_barrier(b);
   load(b, 0);

   lower(b);
   EXPECT(b, "store_global 1x32; barrier(none, device, gs, visible); "
             "load_global 1x32; printf_abort; barrier(none, device, gs); "
             "load_global 1x32 coherent;");
}

static void
accesses_do_not_merge_across(nir_builder *b)
{
   nir_def *address = unit_input(b, 0, 64);

   nir_store_global(b, unit_input(b, 1, 32), address, .align_mul = 8);
   nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_global);
   nir_store_global(b, unit_input(b, 1, 32), nir_iadd_imm(b, address, 4));

   lower(b);
   nir_ext_merge_accesses(b->shader, nir_var_mem_global);
   EXPECT(b, "store_global 1x32 align 8+0; barrier(workgroup, workgroup, g); "
             "store_global 1x32 align 8+4;");
}

int
main(void)
{
   static const struct unit_test tests[] = {
      UNIT_TEST(message_passing_needs_the_device, COMPUTE),
      UNIT_TEST(cached_accesses_need_the_workgroup, COMPUTE),
      UNIT_TEST(shared_memory_needs_the_workgroup, COMPUTE),
      UNIT_TEST(images_are_global_memory, COMPUTE),
      UNIT_TEST(one_subgroup_needs_no_workgroup, COMPUTE),
      UNIT_TEST(unwritten_memory_needs_nothing, COMPUTE),
      UNIT_TEST(one_invocation_needs_nothing, COMPUTE),
      UNIT_TEST(the_ends_need_nothing, COMPUTE),
      UNIT_TEST(a_caller_has_accesses_at_the_ends, COMPUTE),
      UNIT_TEST(a_loop_has_no_ends, COMPUTE),
      UNIT_TEST(neighbours_merge, COMPUTE),
      UNIT_TEST(visibility_becomes_coherence, COMPUTE),
      UNIT_TEST(a_call_needs_an_invalidation, COMPUTE),
      UNIT_TEST(loads_after_an_invalidation_stay_cached, COMPUTE),
      UNIT_TEST(accesses_do_not_merge_across, COMPUTE),
   };

   return unit_run(tests, ARRAY_SIZE(tests));
}
