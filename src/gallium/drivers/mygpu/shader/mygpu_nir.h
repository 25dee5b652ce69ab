/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The mygpu_nir_* passes turn a GL shader and its key into compute work: every
 * input, output and binding becomes a memory access, and fixed function becomes
 * code. They build that with these.
 */

#pragma once

#include "nir_builder.h"

#include "shader/mygpu_key.h"

/* A scalar variable, set to a value at the cursor. */
static inline nir_variable *
mygpu_variable(nir_builder *b, nir_def *value)
{
   nir_variable *var = nir_local_variable_create(
      b->impl, value->bit_size == 1 ? glsl_bool_type() : glsl_uint_type(),
      NULL);

   nir_store_var(b, var, value, 1);
   return var;
}

/* Orders the lanes' accesses to some kinds of memory. The tile's is shared. */
static inline void
mygpu_warp_barrier(nir_builder *b, nir_variable_mode modes)
{
   nir_barrier(b, .execution_scope = SCOPE_SUBGROUP,
               .memory_scope = SCOPE_SUBGROUP,
               .memory_semantics = NIR_MEMORY_ACQ_REL, .memory_modes = modes);
}

/* Reads words that the launch wrote before the call, so not as constants. */
static inline nir_def *
mygpu_load_fresh(nir_builder *b, nir_def *address, unsigned components)
{
   return nir_load_global(b, components, 32, address);
}

/* The slot of an I/O intrinsic, whose offset is constant. */
static inline unsigned
mygpu_io_slot(nir_intrinsic_instr *intr)
{
   return nir_intrinsic_io_semantics(intr).location +
          nir_src_as_uint(*nir_get_io_offset_src(intr));
}

static inline nir_def *
mygpu_unwritten_slot(nir_builder *b)
{
   return nir_imm_vec4(b, 0.0f, 0.0f, 0.0f, 1.0f);
}

/* The components of a slot that an input intrinsic reads. */
static inline nir_def *
mygpu_io_components(nir_builder *b, nir_intrinsic_instr *intr, nir_def *slot)
{
   return nir_channels(
      b, slot,
      BITFIELD_RANGE(nir_intrinsic_component(intr), intr->def.num_components));
}

static inline nir_def *
mygpu_argument(nir_builder *b, unsigned index)
{
   return nir_load_argument_mygpu(b, .base = index);
}

static inline nir_def *
mygpu_address_argument(nir_builder *b, unsigned index)
{
   return nir_pack_64_2x32_split(b, mygpu_argument(b, index),
                                 mygpu_argument(b, index + 1));
}

static inline nir_def *
mygpu_draw_address(nir_builder *b)
{
   return mygpu_address_argument(b, 0);
}

/* Reads from a 16-byte aligned record that the launch does not write. */
static inline nir_def *
mygpu_load_record(nir_builder *b, nir_def *record, unsigned offset,
                  unsigned components, unsigned bit_size)
{
   return nir_load_global_constant(
      b, components, bit_size, nir_iadd_imm(b, record, offset), .align_mul = 16,
      .align_offset = offset % 16);
}

static inline nir_def *
mygpu_load_param(nir_builder *b, unsigned offset, unsigned components,
                 unsigned bit_size)
{
   return nir_load_push_constant(b, components, bit_size,
                                 nir_imm_int(b, offset),
                                 .range = MYGPU_MAX_PARAM_SIZE, .align_mul = 16,
                                 .align_offset = offset % 16);
}

#define MYGPU_FIELD_BITS(type, field) (8 * sizeof(((type *)0)->field))

#define mygpu_load_field(b, record, type, field)                               \
   mygpu_load_record(b, record, offsetof(type, field), 1,                      \
                     MYGPU_FIELD_BITS(type, field))

#define mygpu_draw_field(b, field)                                             \
   mygpu_load_field(b, mygpu_draw_address(b), struct mygpu_draw, field)

#define mygpu_pass_field(b, field)                                             \
   mygpu_load_param(b, offsetof(struct mygpu_pass, field), 1,                  \
                    MYGPU_FIELD_BITS(struct mygpu_pass, field))

#define MYGPU_TILING_OFFSET(field)                                             \
   (sizeof(struct mygpu_pass) + offsetof(struct mygpu_tiling, field))

/* base + index * size, where the product may not fit 32 bits. */
static inline nir_def *
mygpu_element(nir_builder *b, nir_def *base, nir_def *index, nir_def *size)
{
   return nir_iadd(b, base, nir_umul_2x32_64(b, index, size));
}

/* A vertex shader may be called for any of several passes in a launch. */
static inline nir_def *
mygpu_in_arena(nir_builder *b, nir_def *offset)
{
   nir_def *arena = b->shader->info.stage == MESA_SHADER_VERTEX
                       ? mygpu_address_argument(b, MYGPU_ARG_ARENA)
                       : mygpu_pass_field(b, arena);

   return nir_iadd(b, arena, nir_u2u64(b, offset));
}

static inline nir_def *
mygpu_prim_address(nir_builder *b)
{
   return mygpu_element(b, mygpu_pass_field(b, prims),
                        mygpu_argument(b, MYGPU_FS_ARG_SLOT),
                        nir_imm_int(b, sizeof(struct mygpu_prim)));
}

#define mygpu_prim_field(b, field)                                             \
   mygpu_load_field(b, mygpu_prim_address(b), struct mygpu_prim, field)

static inline nir_def *
mygpu_pixel(nir_builder *b)
{
   return nir_vec2(b, mygpu_argument(b, MYGPU_FS_ARG_X),
                   mygpu_argument(b, MYGPU_FS_ARG_Y));
}

static inline nir_def *
mygpu_pixel_corner(nir_builder *b)
{
   return nir_u2f32(b, mygpu_pixel(b));
}

static inline nir_def *
mygpu_pixel_centre(nir_builder *b)
{
   return nir_fadd_imm(b, mygpu_pixel_corner(b), 0.5);
}
