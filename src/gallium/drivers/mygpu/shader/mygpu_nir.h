/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns a GL shader and its key into compute work: every input, output and
 * binding becomes a memory access, and fixed function becomes code.
 */

#pragma once

#include "nir_builder.h"
#include "nir_control_flow.h"

#include "shader/mygpu_key.h"

/* How many bytes of each uniform block a shader may read, as far as is known.
 */
struct mygpu_ubo_extents {
   uint32_t bytes[MYGPU_MAX_UBOS];
   /* A bit for each block that it may also read elsewhere. */
   uint32_t unbounded;
};

void mygpu_nir_lower_bindings(nir_shader *nir, const struct mygpu_key *key,
                              struct mygpu_ubo_extents *extents);

/* Mesa compiles with these options, which leave divisions to the next function.
 * That gives the shader the compiler's own.
 */
const nir_shader_compiler_options *mygpu_frontend_nir_options(void);
void mygpu_nir_lower_division(nir_shader *nir);

/* Makes loops end when they are over the time limit. */
void mygpu_nir_guard_loops(nir_shader *nir);

/* The slots are those of the vertices that the stage makes. */
void mygpu_nir_lower_vertex(nir_shader *nir, const struct mygpu_vertex_key *key,
                            uint64_t slots);
void mygpu_nir_lower_culling(nir_shader *nir,
                             const struct mygpu_vertex_key *key);
void mygpu_nir_lower_tess_ctrl(nir_shader *nir,
                               const struct nir_ext_patch_layout *inputs,
                               struct nir_ext_patch_layout outputs);
void mygpu_nir_lower_tess_eval(nir_shader *nir,
                               const struct nir_ext_patch_layout *inputs,
                               uint64_t slots);
void mygpu_nir_lower_geometry(nir_shader *nir, uint64_t input_slots,
                              uint64_t slots);
void mygpu_nir_lower_fragment(nir_shader *nir,
                              const struct mygpu_fragment_key *key);
void mygpu_nir_lower_compute(nir_shader *nir, bool looped);

/* The rest is for those passes. */

/* Adds the number of samples written to a variable, if the key counts them. */
void mygpu_nir_lower_fragment_outputs(nir_shader *nir,
                                      const struct mygpu_fragment_key *key,
                                      nir_variable *discarded,
                                      nir_variable *passed);
void mygpu_nir_lower_fragment_inputs(nir_shader *nir,
                                     const struct mygpu_fragment_key *key);

/* Gives what replaces an intrinsic, or NULL to keep it. */
typedef nir_def *(*mygpu_value_cb)(nir_builder *b, nir_intrinsic_instr *intr,
                                   const void *data);

void mygpu_nir_replace_values(nir_shader *nir, mygpu_value_cb value,
                              const void *data);

/* Empties the entry point, so that its body can be put inside something. */
nir_builder mygpu_nir_take_body(nir_shader *nir, nir_cf_list *body);

void mygpu_nir_skip_idle_lanes(nir_shader *nir);

/* Reads an input from the vertex at a place in the arena. */
nir_def *mygpu_load_vertex_input(nir_builder *b, nir_intrinsic_instr *intr,
                                 nir_def *vertex, uint64_t slots);

/* Output slots as variables, which hold (0, 0, 0, 1) until written. */
struct mygpu_outputs {
   nir_variable *slots[64];
   nir_variable *second_color;
};

/* Replaces the shader's output intrinsics with those variables. */
void mygpu_nir_capture_outputs(nir_shader *nir, struct mygpu_outputs *outputs);

void mygpu_store_vertex(nir_builder *b, const struct mygpu_outputs *outputs,
                        uint64_t slots, nir_def *address);
void mygpu_nir_keep_position_exact(nir_shader *nir,
                                   const struct mygpu_outputs *outputs);

/* All of those, for a stage whose invocations each make one vertex. */
void mygpu_nir_lower_vertex_outputs(nir_shader *nir, uint64_t slots);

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
mygpu_draw_address(nir_builder *b)
{
   return nir_pack_64_2x32_split(b, mygpu_argument(b, 0), mygpu_argument(b, 1));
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

/* base + index * size, where the product may not fit 32 bits. */
static inline nir_def *
mygpu_element(nir_builder *b, nir_def *base, nir_def *index, nir_def *size)
{
   return nir_iadd(b, base, nir_umul_2x32_64(b, index, size));
}

static inline nir_def *
mygpu_in_arena(nir_builder *b, nir_def *offset)
{
   return nir_iadd(b, mygpu_pass_field(b, arena), nir_u2u64(b, offset));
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
