/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers and textures as global memory, always in bounds. Uniforms at constant
 * offsets need no check: the driver binds zeros in place of a missing buffer,
 * and picks a variant that checks every word for a short one.
 */

#include "mygpu_nir_bindings.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_lower_images.h"
#include "shader/mygpu_nir_lower_textures.h"

/* Reads a 32- or 64-bit field of the stage's mygpu_bindings. */
static nir_def *
load_binding(nir_builder *b, unsigned offset, unsigned bit_size)
{
   nir_def *record;

   switch (b->shader->info.stage) {
   case MESA_SHADER_VERTEX:
      record = mygpu_draw_address(b);
      offset += offsetof(struct mygpu_draw, state.vertex_bindings);
      break;
   case MESA_SHADER_TESS_CTRL:
      record = mygpu_draw_field(b, state.tess);
      offset += offsetof(struct mygpu_tess_state, control);
      break;
   case MESA_SHADER_TESS_EVAL:
      record = mygpu_draw_field(b, state.tess);
      offset += offsetof(struct mygpu_tess_state, evaluation);
      break;
   case MESA_SHADER_GEOMETRY:
      record = mygpu_draw_field(b, state.gs);
      offset += offsetof(struct mygpu_gs_state, bindings);
      break;
   case MESA_SHADER_FRAGMENT:
      record = mygpu_draw_address(b);
      offset += offsetof(struct mygpu_draw, state.fragment_bindings);
      break;
   default:
      offset += offsetof(struct mygpu_compute_params, bindings);
      return mygpu_load_param(b, offset, 1, bit_size);
   }

   return mygpu_load_record(b, record, offset, 1, bit_size);
}

#define BINDING(b, field)                                                      \
   load_binding(b, offsetof(struct mygpu_bindings, field),                     \
                MYGPU_FIELD_BITS(struct mygpu_bindings, field))

static nir_def *
texture_table(nir_builder *b)
{
   return BINDING(b, textures);
}

static nir_def *
image_table(nir_builder *b)
{
   return BINDING(b, images);
}

struct range {
   nir_def *address, *size;
};

static struct range
load_range(nir_builder *b, nir_def *table, nir_def *index, unsigned count)
{
   nir_def *range =
      mygpu_element(b, table, nir_umin_imm(b, index, MAX2(count, 1) - 1),
                    nir_imm_int(b, sizeof(struct mygpu_range)));

   return (struct range){
      mygpu_load_field(b, range, struct mygpu_range, address),
      mygpu_load_field(b, range, struct mygpu_range, size),
   };
}

/* Sizes are below 2^31. The limit is shared by the accesses of one size. */
static nir_def *
is_inside(nir_builder *b, struct range range, nir_def *offset, unsigned bytes)
{
   if (nir_def_is_const(offset)) {
      return nir_uge(
         b, range.size,
         nir_iadd_imm(b, nir_umin_imm(b, offset, INT32_MAX), bytes));
   }

   nir_def *limit =
      nir_imax_imm(b, nir_iadd_imm(b, range.size, 1 - (int)bytes), 0);
   return nir_ult(b, offset, limit);
}

static unsigned
def_bytes(const nir_def *def)
{
   return def->num_components * def->bit_size / 8;
}

/* The last offset at which an aligned load stays in a uniform block. Every
 * block has MYGPU_MIN_UBO_SIZE bytes behind it, whatever its size.
 */
static nir_def *
last_offset(nir_builder *b, struct range range, unsigned bytes,
            unsigned alignment)
{
   assert(bytes <= MYGPU_MIN_UBO_SIZE);

   return nir_iand_imm(
      b, nir_imax_imm(b, nir_iadd_imm(b, range.size, -(int)bytes), 0),
      -(int)alignment);
}

/* Outside the block, reads its end. If it is exact, just those components that
 * are outside then become zero.
 */
static nir_def *
load_checked(nir_builder *b, const nir_intrinsic_instr *intr,
             struct range range, bool exact)
{
   const unsigned size = intr->def.bit_size / 8;
   const unsigned step = exact ? 1 : MYGPU_MIN_UBO_SIZE / size;
   const unsigned alignment =
      exact ? size : MIN2(nir_intrinsic_align(intr), NIR_EXT_MAX_ACCESS_SIZE);
   nir_def *components[NIR_MAX_VEC_COMPONENTS];

   for (unsigned first = 0; first < intr->def.num_components; first += step) {
      const unsigned count = MIN2(intr->def.num_components - first, step);
      nir_def *offset = nir_iadd_imm(b, intr->src[1].ssa, first * size);
      nir_def *safe =
         nir_umin(b, offset, last_offset(b, range, count * size, alignment));
      nir_def *piece = nir_load_global_constant(
         b, count, intr->def.bit_size,
         nir_iadd(b, range.address, nir_u2u64(b, safe)),
         .align_mul = alignment);

      if (exact) {
         piece = nir_bcsel(b, is_inside(b, range, offset, size), piece,
                           nir_imm_zero(b, 1, size * 8));
      }

      for (unsigned i = 0; i < count; i++)
         components[first + i] = nir_channel(b, piece, i);
   }

   return nir_vec(b, components, intr->def.num_components);
}

/* Blocks start on 16 bytes. A load is cut wherever it crosses a multiple of
 * that, so that each piece can then be merged with its neighbours.
 */
static nir_def *
load_unchecked(nir_builder *b, const nir_intrinsic_instr *intr,
               nir_def *address)
{
   const unsigned size = intr->def.bit_size / 8;
   const unsigned total = intr->def.num_components;
   nir_def *components[NIR_MAX_VEC_COMPONENTS];

   for (unsigned first = 0, count; first < total; first += count) {
      const unsigned offset = nir_src_as_uint(intr->src[1]) + first * size;

      count = MIN2(total - first, DIV_ROUND_UP(16 - offset % 16, size));

      nir_def *piece =
         mygpu_load_record(b, address, offset, count, intr->def.bit_size);
      for (unsigned i = 0; i < count; i++)
         components[first + i] = nir_channel(b, piece, i);
   }

   return nir_vec(b, components, total);
}

struct ubo_state {
   bool some_are_short;
   struct mygpu_ubo_extents *extents;
};

/* The end of what a load may read, or 0 if that is not known. */
static unsigned
ubo_reach(const nir_intrinsic_instr *intr)
{
   const uint64_t end =
      nir_src_is_const(intr->src[1])
         ? nir_src_as_uint(intr->src[1]) + def_bytes(&intr->def)
         : (uint64_t)nir_intrinsic_range_base(intr) + nir_intrinsic_range(intr);

   return end <= MYGPU_MAX_UBO_SIZE ? end : 0;
}

static nir_def *
load_ubo(nir_builder *b, nir_intrinsic_instr *intr,
         const struct ubo_state *state)
{
   const bool known_block = nir_src_is_const(intr->src[0]);
   const unsigned block =
      known_block ? MIN2(nir_src_as_uint(intr->src[0]), MYGPU_MAX_UBOS - 1) : 0;

   const struct range range =
      known_block && block == 0
         ? (struct range){BINDING(b, uniforms.address),
                          BINDING(b, uniforms.size)}
         : load_range(b, BINDING(b, ubos), intr->src[0].ssa,
                      b->shader->info.num_ubos);

   /* The default block is the driver's own copy, which it pads. */
   const bool is_buffer = !known_block || block > 0;
   const bool known_offset = nir_src_is_const(intr->src[1]);
   const unsigned reach = ubo_reach(intr);
   uint32_t *extents = state->extents->bytes;

   if (known_block && (is_buffer || known_offset))
      extents[block] = MAX2(extents[block], reach);

   if (!known_block || !reach)
      state->extents->unbounded |= known_block ? BITFIELD_BIT(block) : ~0u;

   const bool exact = is_buffer && state->some_are_short;
   if (exact || !known_block || !known_offset || !reach)
      return load_checked(b, intr, range, exact);

   return load_unchecked(b, intr, range.address);
}

/* The components of an access that one instruction makes. */
struct part {
   unsigned first, count;
};

static const nir_def *
access_data(const nir_intrinsic_instr *intr)
{
   return intr->intrinsic == nir_intrinsic_store_ssbo ? intr->src[0].ssa
                                                      : &intr->def;
}

/* Returns the access's result, if it has one. */
static nir_def *
access_global(nir_builder *b, nir_intrinsic_instr *intr, nir_def *address,
              struct part part)
{
   if (intr->intrinsic == nir_intrinsic_ssbo_atomic) {
      return nir_global_atomic(b, intr->def.bit_size, address, intr->src[2].ssa,
                               .atomic_op = nir_intrinsic_atomic_op(intr));
   }

   if (intr->intrinsic == nir_intrinsic_ssbo_atomic_swap) {
      return nir_global_atomic_swap(b, intr->def.bit_size, address,
                                    intr->src[2].ssa, intr->src[3].ssa,
                                    .atomic_op = nir_intrinsic_atomic_op(intr));
   }

   const unsigned skipped = part.first * access_data(intr)->bit_size / 8;
   const unsigned mul =
      MIN2(nir_intrinsic_align_mul(intr), NIR_EXT_MAX_ACCESS_SIZE);
   const unsigned offset = (nir_intrinsic_align_offset(intr) + skipped) % mul;

   address = nir_iadd_imm(b, address, skipped);

   if (intr->intrinsic == nir_intrinsic_load_ssbo) {
      return nir_load_global(b, part.count, intr->def.bit_size, address,
                             .access = nir_intrinsic_access(intr),
                             .align_mul = mul, .align_offset = offset);
   }

   const unsigned channels = BITFIELD_RANGE(part.first, part.count);
   const unsigned mask =
      (nir_intrinsic_write_mask(intr) & channels) >> part.first;
   if (mask) {
      nir_store_global(b, nir_channels(b, intr->src[0].ssa, channels), address,
                       .write_mask = mask, .access = nir_intrinsic_access(intr),
                       .align_mul = mul, .align_offset = offset);
   }
   return NULL;
}

static struct range
ssbo_range(nir_builder *b, nir_def *index)
{
   return load_range(b, BINDING(b, ssbos), index, b->shader->info.num_ssbos);
}

/* Opens an `if` for when the part is inside the buffer, and accesses it. */
static nir_def *
begin_access(nir_builder *b, nir_intrinsic_instr *intr, struct range range,
             struct part part)
{
   const unsigned end =
      (part.first + part.count) * access_data(intr)->bit_size / 8;
   nir_def *offset = nir_get_io_offset_src(intr)->ssa;

   nir_push_if(b, is_inside(b, range, offset, end));
   return access_global(b, intr,
                        nir_iadd(b, range.address, nir_u2u64(b, offset)), part);
}

static nir_def *
end_access(nir_builder *b, nir_def *inside, nir_def *outside)
{
   nir_pop_if(b, NULL);
   return inside ? nir_if_phi(b, inside, outside) : NULL;
}

/* Outside the buffer, nothing is written and zero is read. A vector may have
 * been merged from separate accesses, so if its end is outside, the other
 * components are tried one by one.
 */
static nir_def *
access_ssbo(nir_builder *b, nir_intrinsic_instr *intr)
{
   const unsigned count = access_data(intr)->num_components;
   const struct range range = ssbo_range(b, nir_get_io_index_src(intr)->ssa);
   nir_def *zero = nir_imm_zero(b, 1, access_data(intr)->bit_size);
   nir_def *whole = begin_access(b, intr, range, (struct part){0, count});
   nir_def *components[NIR_MAX_VEC_COMPONENTS];

   nir_push_else(b, NULL);
   for (unsigned i = 0; i < count - 1; i++) {
      nir_def *component = begin_access(b, intr, range, (struct part){i, 1});
      components[i] = end_access(b, component, zero);
   }
   components[count - 1] = zero;

   return end_access(b, whole, whole ? nir_vec(b, components, count) : NULL);
}

/* Before buffers are lowered, a fragment shader's global loads come from the
 * library, and read records that cannot change during the call. OpenCL C has no
 * way to say so, and without it no two of them would be shared or merged.
 */
static bool
note_constant_record(nir_builder *b, nir_intrinsic_instr *load, void *data)
{
   if (load->intrinsic != nir_intrinsic_load_global ||
       (nir_intrinsic_access(load) & (ACCESS_COHERENT | ACCESS_VOLATILE)))
      return false;

   nir_intrinsic_set_access(load, nir_intrinsic_access(load) |
                                     ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE);
   return true;
}

static bool
lower_buffer(nir_builder *b, nir_intrinsic_instr *intr, void *ubo_state)
{
   nir_def *result;

   b->cursor = nir_before_instr(&intr->instr);

   switch (intr->intrinsic) {
   case nir_intrinsic_load_ubo:
      result = load_ubo(b, intr, ubo_state);
      break;
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_ssbo_atomic:
   case nir_intrinsic_ssbo_atomic_swap:
      result = access_ssbo(b, intr);
      break;
   case nir_intrinsic_get_ssbo_size:
      result = ssbo_range(b, intr->src[0].ssa).size;
      break;
   default:
      return false;
   }

   if (result)
      nir_def_rewrite_uses(&intr->def, result);
   nir_instr_remove(&intr->instr);
   return true;
}

void
mygpu_nir_lower_bindings(nir_shader *nir, const struct mygpu_key *key,
                         struct mygpu_ubo_extents *extents)
{
   struct ubo_state ubo_state = {key->short_ubos, extents};

   if (nir->info.stage == MESA_SHADER_FRAGMENT) {
      NIR_PASS(_, nir, nir_shader_intrinsics_pass, note_constant_record,
               nir_metadata_control_flow, NULL);
   }

   NIR_PASS(_, nir, mygpu_nir_bind_textures, key->textures, texture_table);
   NIR_PASS(_, nir, mygpu_nir_lower_images, key->images, image_table,
            texture_table);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_buffer, nir_metadata_none,
            &ubo_state);
}
