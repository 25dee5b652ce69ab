/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "unit.h"

#define VAR(n)   (VARYING_SLOT_VAR0 + (n))
#define PATCH(n) (VARYING_SLOT_PATCH0 + (n))

/* Patch slots are at 1032 to 1079, and vertices of 48 bytes start at 1080. */
static const struct nir_ext_patch_layout layout = {
   .vertex_slots = VARYING_BIT_POS | BITFIELD64_RANGE(VAR(2), 2),
   .patch_slots = 0x1a,
   .vertices = 3,
};

static nir_def *
constant_address(nir_builder *b)
{
   return nir_imm_int64(b, 1000);
}

static nir_def *
unknown_address(nir_builder *b)
{
   return unit_input(b, 9, 64);
}

struct io {
   unsigned location, slots, first, count, mask;
   /* NULL for a constant 0, and for a patch's own variables. */
   nir_def *index, *vertex;
};

static nir_io_semantics
semantics(struct io io)
{
   return (nir_io_semantics){.location = io.location,
                             .num_slots = MAX2(io.slots, 1)};
}

static nir_intrinsic_instr *
store(nir_builder *b, struct io io)
{
   const unsigned count = MAX2(io.count, 1);
   nir_def *value = nir_replicate(b, unit_input(b, 8, 32), count);
   nir_def *index = io.index ? io.index : nir_imm_int(b, 0);
   nir_intrinsic_instr *intr =
      io.vertex ? nir_store_per_vertex_output(b, value, io.vertex, index)
                : nir_store_output(b, value, index);

   nir_intrinsic_set_io_semantics(intr, semantics(io));
   nir_intrinsic_set_component(intr, io.first);
   nir_intrinsic_set_write_mask(intr, io.mask ? io.mask : BITFIELD_MASK(count));
   return intr;
}

static void
lower_tcs(nir_builder *b)
{
   CHECK(nir_ext_lower_tcs_outputs(b->shader, layout, constant_address));
}

static void
stores_keep_their_masks(nir_builder *b)
{
   store(b, (struct io){PATCH(3), .first = 1, .count = 3, .mask = 0x5});
   EXPECT(b, "store_output 3x32 mask 5;");
   lower_tcs(b);
   EXPECT(b, "store_global 3x32 @1052 align 16+4 mask 5;");
   nir_ext_split_accesses(b->shader, nir_var_mem_global);
   EXPECT(b, "store_global 1x32 @1052 align 16+4; "
             "store_global 1x32 @1060 align 16+12;");
}

static void
store_components(nir_builder *b, unsigned mask)
{
   u_foreach_bit(i, mask)
      store(b, (struct io){VAR(2), .first = i, .vertex = unit_input(b, 0, 32)});

   nir_ext_lower_tcs_outputs(b->shader, layout, unknown_address);
   while (nir_opt_copy_prop(b->shader) || nir_opt_cse(b->shader))
      continue;
   nir_ext_merge_accesses(b->shader, nir_var_mem_global);
   nir_ext_split_accesses(b->shader, nir_var_mem_global);
}

static void
neighbours_merge(nir_builder *b)
{
   store_components(b, 0xf);
   EXPECT(b, "store_global 4x32 align 16+0;");
}

static void
gaps_stay_unwritten(nir_builder *b)
{
   store_components(b, 0xd);
   EXPECT(b, "store_global 1x32 align 16+0; store_global 2x32 align 16+8;");
}

static void
store_to_array(nir_builder *b, uint32_t vertex, uint32_t index)
{
   store(b, (struct io){VAR(2), .slots = 2, .first = 2,
                        .index = unit_input(b, 0, 32),
                        .vertex = unit_input(b, 1, 32)});
   EXPECT(b, "store_per_vertex_output 1x32;");
   lower_tcs(b);
   unit_set_input(b, 0, index);
   unit_set_input(b, 1, vertex);
}

static void
dynamic_indices(nir_builder *b)
{
   store_to_array(b, 1, 1);
   EXPECT(b, "store_global 1x32 @1168 align 16+8;");
}

static void
wild_indices_stay_inside(nir_builder *b)
{
   store_to_array(b, -1, 1 << 28);
   EXPECT(b, "store_global 1x32 @1216 align 16+8;");
   CHECK(nir_ext_patch_size(layout) == 224);
}

static void
levels_spare_the_reserved_bytes(nir_builder *b)
{
   store(b, (struct io){VARYING_SLOT_TESS_LEVEL_OUTER, .first = 3});
   store(b, (struct io){VARYING_SLOT_TESS_LEVEL_INNER, .count = 4});
   store(b, (struct io){VARYING_SLOT_TESS_LEVEL_INNER, .first = 2});
   lower_tcs(b);
   EXPECT(b, "store_global 1x32 @1012 align 16+12; "
             "store_global 4x32 @1016 align 16+0 mask 3;");
}

static void
missing_slots_are_not_written(nir_builder *b)
{
   store(b, (struct io){PATCH(2)});
   store(b, (struct io){VARYING_SLOT_BOUNDING_BOX0});
   store(b, (struct io){PATCH(1), .slots = 3, .index = unit_input(b, 0, 32)});
   lower_tcs(b);
   EXPECT(b, "if { store_global 1x32 align 16+0; }");
   unit_set_input(b, 0, 1);
   nir_opt_constant_folding(b->shader);
   nir_opt_dead_cf(b->shader);
   EXPECT(b, "");
}

static void
barrier_orders_the_subgroup(nir_builder *b)
{
   store(b, (struct io){PATCH(1)});
   nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_shader_out);
   nir_load_output(b, 2, 32, nir_imm_int(b, 0), .component = 2,
                   .io_semantics = semantics((struct io){PATCH(1)}));

   EXPECT(b, "store_output 1x32; barrier(workgroup, workgroup, o); "
             "load_output 2x32;");
   lower_tcs(b);
   EXPECT(b, "store_global 1x32 @1032 align 16+0; "
             "barrier(subgroup, subgroup, g); "
             "load_global 2x32 @1040 align 16+8;");
}

static void
layout_holds_what_is_reachable(nir_builder *b)
{
   nir_def *id = unit_input(b, 0, 32);

   b->shader->info.tess.tcs_vertices_out = 3;
   store(b, (struct io){VARYING_SLOT_POS, .vertex = id});
   store(b, (struct io){VAR(2), .slots = 2, .index = id, .vertex = id});
   store(b, (struct io){PATCH(0), .slots = 2, .index = nir_imm_int(b, 1)});
   store(b, (struct io){PATCH(3), .slots = 2, .index = id});
   store(b, (struct io){VARYING_SLOT_TESS_LEVEL_OUTER});

   const struct nir_ext_patch_layout found = nir_ext_tcs_layout(b->shader);
   CHECK(memcmp(&found, &layout, sizeof(layout)) == 0);
}

static void
offsets_in_a_record(nir_builder *b)
{
   const struct io cases[] = {
      {VAR(3), .first = 1},
      {VAR(9), .first = 2},
      {VAR(1), .slots = 9, .index = unit_input(b, 0, 32)},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      nir_intrinsic_instr *intr = store(b, cases[i]);
      nir_load_shared(b, 1, 32,
                      nir_ext_io_offset(b, intr, layout.vertex_slots));
      nir_instr_remove(&intr->instr);
   }

   unit_set_input(b, 0, 8);
   EXPECT(b,
          "load_shared 1x32 @36; load_shared 1x32 @8; load_shared 1x32 @32;");
}

static void
evaluation_inputs(nir_builder *b)
{
   nir_load_tess_level_inner(b);
   nir_load_per_vertex_input(b, 4, 32, nir_imm_int(b, 2), nir_imm_int(b, 0),
                             .io_semantics = semantics((struct io){VAR(2)}));
   nir_load_input(b, 1, 32, nir_imm_int(b, 0),
                  .io_semantics = semantics((struct io){PATCH(0)}));

   /* The layout has the first, third and fourth of these elements. */
   nir_load_input(b, 1, 32, unit_input(b, 0, 32),
                  .io_semantics = semantics((struct io){PATCH(1), 4}));

   EXPECT(b,
          "load_per_vertex_input 4x32 #2; load_input 1x32; load_input 1x32;");
   CHECK(nir_ext_lower_tes_inputs(b->shader, layout, constant_address));
   unit_set_input(b, 0, 2);
   EXPECT(b, "load_global 2x32 @1016 align 16+0; "
             "load_global 4x32 @1192 align 16+0; "
             "load_global 1x32 @1048 align 16+0;");
}

int
main(void)
{
   static const struct unit_test tests[] = {
      UNIT_TEST(stores_keep_their_masks, TESS_CTRL),
      UNIT_TEST(neighbours_merge, TESS_CTRL),
      UNIT_TEST(gaps_stay_unwritten, TESS_CTRL),
      UNIT_TEST(dynamic_indices, TESS_CTRL),
      UNIT_TEST(wild_indices_stay_inside, TESS_CTRL),
      UNIT_TEST(levels_spare_the_reserved_bytes, TESS_CTRL),
      UNIT_TEST(missing_slots_are_not_written, TESS_CTRL),
      UNIT_TEST(barrier_orders_the_subgroup, TESS_CTRL),
      UNIT_TEST(layout_holds_what_is_reachable, TESS_CTRL),
      UNIT_TEST(offsets_in_a_record, TESS_CTRL),
      UNIT_TEST(evaluation_inputs, TESS_EVAL),
   };

   return unit_run(tests, ARRAY_SIZE(tests));
}
