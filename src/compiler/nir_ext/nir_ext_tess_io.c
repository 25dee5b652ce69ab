/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Vertices and patches as records in memory. The invocations of a patch share
 * its outputs and may each write a different component of one vector, so a
 * store touches the bytes in its write mask and no others.
 */

#include "nir_ext.h"

/* Constants stay apart from the rest so that they can be added last, where
 * they show that two accesses are neighbours.
 */
struct place {
   /* NULL, or a multiple of the slot size. */
   nir_def *dynamic;
   unsigned constant;
   /* NULL, or whether the record has the slot that a dynamic index chose. */
   nir_def *present;
   /* The access's components that the record has room for. */
   nir_component_mask_t components;
};

struct lowering {
   struct nir_ext_patch_layout layout;
   nir_ext_patch_address_cb patch_address;
};

static uint64_t
slot_range(uint64_t first, unsigned count)
{
   return first < 64 ? BITFIELD64_MASK(count) << first : 0;
}

/* The slots that an access may reach, with `origin` as bit 0. */
static uint64_t
reachable_slots(nir_intrinsic_instr *intr, gl_varying_slot origin)
{
   const nir_io_semantics io = nir_intrinsic_io_semantics(intr);
   const nir_src index = *nir_get_io_offset_src(intr);

   if (io.location < origin)
      return 0;

   return nir_src_is_const(index)
             ? slot_range(io.location - origin + nir_src_as_uint(index), 1)
             : slot_range(io.location - origin, io.num_slots);
}

static void
index_array(nir_builder *b, struct place *place, nir_def *index,
            uint64_t reachable, uint64_t slots)
{
   const uint64_t kept = reachable & slots;

   if (kept == reachable) {
      index = nir_umin_imm(b, index, util_bitcount64(kept) - 1);
   } else {
      /* Only some elements were written, and those are packed. No array is
       * longer than 32 slots.
       */
      nir_def *elements = nir_imm_int(b, kept >> (ffsll(reachable) - 1));
      nir_def *bit = nir_ishl(b, nir_imm_int(b, 1), index);
      nir_def *earlier = nir_iand(b, elements, nir_iadd_imm(b, bit, -1));

      place->present = nir_ine_imm(b, nir_iand(b, elements, bit), 0);
      index =
         nir_umin_imm(b, nir_bit_count(b, earlier), util_bitcount64(kept) - 1);
   }

   place->dynamic = nir_imul_imm(b, index, NIR_EXT_SLOT_SIZE);
}

static struct place
place_in_record(nir_builder *b, nir_intrinsic_instr *intr, uint64_t slots,
                gl_varying_slot origin)
{
   const uint64_t reachable = reachable_slots(intr, origin);
   const nir_src index = *nir_get_io_offset_src(intr);
   struct place place = {.constant = 4 * nir_intrinsic_component(intr)};

   if (!(reachable & slots))
      return place;

   const uint64_t earlier = slots & BITFIELD64_MASK(ffsll(reachable) - 1);
   place.constant += NIR_EXT_SLOT_SIZE * util_bitcount64(earlier);
   place.components = nir_component_mask(intr->num_components);

   if (!nir_src_is_const(index))
      index_array(b, &place, index.ssa, reachable, slots);
   return place;
}

nir_def *
nir_ext_io_offset(nir_builder *b, nir_intrinsic_instr *intr, uint64_t slots)
{
   const struct place place = place_in_record(b, intr, slots, 0);

   return place.dynamic ? nir_iadd_imm(b, place.dynamic, place.constant)
                        : nir_imm_int(b, place.constant);
}

static unsigned
vertex_size(struct nir_ext_patch_layout layout)
{
   return NIR_EXT_SLOT_SIZE * util_bitcount64(layout.vertex_slots);
}

static unsigned
first_vertex_offset(struct nir_ext_patch_layout layout)
{
   return NIR_EXT_PATCH_SLOTS +
          NIR_EXT_SLOT_SIZE * util_bitcount(layout.patch_slots);
}

unsigned
nir_ext_patch_size(struct nir_ext_patch_layout layout)
{
   return first_vertex_offset(layout) + layout.vertices * vertex_size(layout);
}

static struct place
place_of_levels(const nir_intrinsic_instr *intr, bool outer, unsigned first)
{
   return (struct place){
      .constant = 4 * first + (outer ? NIR_EXT_PATCH_OUTER_LEVELS
                                     : NIR_EXT_PATCH_INNER_LEVELS),
      .components =
         (BITFIELD_MASK(outer ? 4 : 2) >> first) &
         nir_component_mask(intr->num_components ? intr->num_components
                                                 : intr->def.num_components),
   };
}

static struct place
place_in_vertex(nir_builder *b, nir_intrinsic_instr *intr,
                struct nir_ext_patch_layout layout)
{
   const nir_src vertex = *nir_get_io_arrayed_index_src(intr);
   const unsigned last = MAX2(layout.vertices, 1) - 1;
   struct place place = place_in_record(b, intr, layout.vertex_slots, 0);

   place.constant += first_vertex_offset(layout);

   if (nir_src_is_const(vertex)) {
      place.constant +=
         MIN2(nir_src_as_uint(vertex), last) * vertex_size(layout);
   } else {
      nir_def *start = nir_imul_imm(b, nir_umin_imm(b, vertex.ssa, last),
                                    vertex_size(layout));
      place.dynamic = place.dynamic ? nir_iadd(b, start, place.dynamic) : start;
   }
   return place;
}

static struct place
place_in_patch(nir_builder *b, nir_intrinsic_instr *intr,
               struct nir_ext_patch_layout layout)
{
   if (!nir_intrinsic_has_io_semantics(intr)) {
      return place_of_levels(
         intr, intr->intrinsic == nir_intrinsic_load_tess_level_outer, 0);
   }

   if (nir_get_io_arrayed_index_src(intr))
      return place_in_vertex(b, intr, layout);

   const gl_varying_slot location = nir_intrinsic_io_semantics(intr).location;
   if (location == VARYING_SLOT_TESS_LEVEL_OUTER ||
       location == VARYING_SLOT_TESS_LEVEL_INNER) {
      assert(nir_src_is_const(*nir_get_io_offset_src(intr)));
      return place_of_levels(intr, location == VARYING_SLOT_TESS_LEVEL_OUTER,
                             nir_intrinsic_component(intr));
   }

   struct place place =
      place_in_record(b, intr, layout.patch_slots, VARYING_SLOT_PATCH0);
   place.constant += NIR_EXT_PATCH_SLOTS;
   return place;
}

static nir_def *
address_of(nir_builder *b, struct place place, const struct lowering *lowering)
{
   nir_def *address = lowering->patch_address(b);

   if (place.dynamic)
      address = nir_iadd(b, address, nir_u2u64(b, place.dynamic));
   return nir_iadd_imm(b, address, place.constant);
}

static void
lower_store(nir_builder *b, nir_intrinsic_instr *intr,
            const struct lowering *lowering)
{
   const struct place place = place_in_patch(b, intr, lowering->layout);
   const unsigned mask = nir_intrinsic_write_mask(intr) & place.components;

   assert(intr->src[0].ssa->bit_size == 32);

   if (mask) {
      nir_if *guard = place.present ? nir_push_if(b, place.present) : NULL;
      nir_store_global(b, intr->src[0].ssa, address_of(b, place, lowering),
                       .write_mask = mask, .align_mul = NIR_EXT_SLOT_SIZE,
                       .align_offset = place.constant % NIR_EXT_SLOT_SIZE);
      if (guard)
         nir_pop_if(b, guard);
   }

   nir_instr_remove(&intr->instr);
}

static void
lower_load(nir_builder *b, nir_intrinsic_instr *intr,
           const struct lowering *lowering, enum gl_access_qualifier access)
{
   const struct place place = place_in_patch(b, intr, lowering->layout);
   nir_def *zero = nir_imm_zero(b, intr->def.num_components, 32);
   nir_def *value = zero;

   assert(intr->def.bit_size == 32);

   if (place.components) {
      value = nir_load_global(
         b, intr->def.num_components, 32, address_of(b, place, lowering),
         .access = access, .align_mul = NIR_EXT_SLOT_SIZE,
         .align_offset = place.constant % NIR_EXT_SLOT_SIZE);
   }

   if (place.present)
      value = nir_bcsel(b, place.present, value, zero);
   nir_def_replace(&intr->def, value);
}

/* The patch is the workgroup, and it fits in a subgroup. */
static void
lower_barrier(nir_intrinsic_instr *intr)
{
   const nir_variable_mode modes = nir_intrinsic_memory_modes(intr);

   nir_intrinsic_set_execution_scope(
      intr, MIN2(nir_intrinsic_execution_scope(intr), SCOPE_SUBGROUP));

   if (modes == nir_var_shader_out ||
       nir_intrinsic_memory_scope(intr) == SCOPE_WORKGROUP)
      nir_intrinsic_set_memory_scope(intr, SCOPE_SUBGROUP);

   if (modes & nir_var_shader_out) {
      nir_intrinsic_set_memory_modes(intr, (modes & ~nir_var_shader_out) |
                                              NIR_EXT_GLOBAL_MODES);
   }
}

static bool
lower_tcs_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *lowering)
{
   b->cursor = nir_before_instr(&intr->instr);

   switch (intr->intrinsic) {
   case nir_intrinsic_store_output:
   case nir_intrinsic_store_per_vertex_output:
      lower_store(b, intr, lowering);
      return true;
   case nir_intrinsic_load_output:
   case nir_intrinsic_load_per_vertex_output:
      lower_load(b, intr, lowering, 0);
      return true;
   case nir_intrinsic_barrier:
      lower_barrier(intr);
      return true;
   default:
      return false;
   }
}

bool
nir_ext_lower_tcs_outputs(nir_shader *tcs, struct nir_ext_patch_layout layout,
                          nir_ext_patch_address_cb patch_address)
{
   struct lowering lowering = {layout, patch_address};

   return nir_shader_intrinsics_pass(tcs, lower_tcs_intrinsic,
                                     nir_metadata_none, &lowering);
}

static bool
lower_tes_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *lowering)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_input:
   case nir_intrinsic_load_per_vertex_input:
   case nir_intrinsic_load_tess_level_outer:
   case nir_intrinsic_load_tess_level_inner:
      b->cursor = nir_before_instr(&intr->instr);
      lower_load(b, intr, lowering, ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE);
      return true;
   default:
      return false;
   }
}

bool
nir_ext_lower_tes_inputs(nir_shader *tes, struct nir_ext_patch_layout layout,
                         nir_ext_patch_address_cb patch_address)
{
   struct lowering lowering = {layout, patch_address};

   return nir_shader_intrinsics_pass(tes, lower_tes_intrinsic,
                                     nir_metadata_control_flow, &lowering);
}

static void
add_to_layout(struct nir_ext_patch_layout *layout, nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_store_per_vertex_output:
   case nir_intrinsic_load_per_vertex_output:
      layout->vertex_slots |= reachable_slots(intr, 0);
      break;
   case nir_intrinsic_store_output:
   case nir_intrinsic_load_output:
      layout->patch_slots |= reachable_slots(intr, VARYING_SLOT_PATCH0);
      break;
   default:
      break;
   }
}

struct nir_ext_patch_layout
nir_ext_tcs_layout(const nir_shader *tcs)
{
   struct nir_ext_patch_layout layout = {
      .vertices = tcs->info.tess.tcs_vertices_out,
   };

   nir_foreach_block(block, nir_shader_get_entrypoint(tcs)) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_intrinsic)
            add_to_layout(&layout, nir_instr_as_intrinsic(instr));
      }
   }
   return layout;
}
