/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A geometry shader's invocation has room in the arena for every vertex that it
 * may emit, and tags each one with the primitive that it completes.
 */

#include "mygpu_nir_geometry.h"

#include "shader/mygpu_nir.h"
#include "shader/mygpu_nir_common.h"
#include "shader/mygpu_nir_outputs.h"

struct emitter {
   struct mygpu_outputs outputs;
   uint64_t slots;
   nir_variable *vertices, *in_strip, *prims[MYGPU_STREAMS];
};

static nir_def *
input_value(nir_builder *b, nir_intrinsic_instr *intr, const void *data)
{
   const uint64_t *slots = data;
   nir_def *input = mygpu_argument(b, MYGPU_ARG_INPUT);

   switch (intr->intrinsic) {
   case nir_intrinsic_load_per_vertex_input: {
      nir_def *index =
         nir_umin_imm(b, intr->src[0].ssa, b->shader->info.gs.vertices_in - 1);
      nir_def *entry =
         nir_iadd(b, input, nir_imul_imm(b, index, sizeof(uint32_t)));

      return mygpu_load_vertex_input(
         b, intr, mygpu_load_fresh(b, mygpu_in_arena(b, entry), 1), *slots);
   }
   case nir_intrinsic_load_invocation_id:
      return mygpu_argument(b, MYGPU_ARG_ID);
   case nir_intrinsic_load_primitive_id:
      return mygpu_load_fresh(
         b,
         nir_iadd_imm(b, mygpu_in_arena(b, input),
                      offsetof(struct mygpu_gs_input, primitive_id)),
         1);
   default:
      return NULL;
   }
}

static nir_def *
in_output(nir_builder *b, unsigned offset, nir_def *index, unsigned size)
{
   nir_def *element = nir_iadd(b, mygpu_argument(b, MYGPU_ARG_OUTPUT),
                               nir_imul_imm(b, index, size));

   return nir_iadd_imm(b, mygpu_in_arena(b, element), offset);
}

static nir_def *
increment(nir_builder *b, nir_variable *var, nir_def *amount)
{
   nir_def *old = nir_load_var(b, var);

   nir_store_var(b, var, nir_iadd(b, old, amount), 1);
   return old;
}

static void
emit_vertex(nir_builder *b, const struct emitter *e, unsigned stream)
{
   const shader_info *info = &b->shader->info;
   const int corners = mygpu_prim_corners(info->gs.output_primitive);
   nir_def *one = nir_imm_int(b, 1);

   nir_push_if(
      b, nir_ult_imm(b, nir_load_var(b, e->vertices), info->gs.vertices_out));

   nir_def *index = increment(b, e->vertices, one);
   mygpu_store_vertex(b, &e->outputs, e->slots,
                      in_output(b, mygpu_gs_vertices_offset(info), index,
                                mygpu_vertex_size(e->slots)));

   nir_def *in_strip = nir_imax_imm(
      b, nir_iadd_imm(b, increment(b, e->in_strip, one), 2 - corners), 0);
   nir_def *prim = increment(b, e->prims[stream], nir_umin(b, in_strip, one));
   nir_def *in_stream =
      nir_iadd_imm(b, nir_imul_imm(b, prim, MYGPU_STREAMS), stream);

   nir_store_global(b, nir_ior(b, in_strip, nir_ishl_imm(b, in_stream, 16)),
                    in_output(b, sizeof(struct mygpu_gs_output), index,
                              sizeof(struct mygpu_gs_tag)));
   nir_pop_if(b, NULL);
}

static bool
lower_emit(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct emitter *e = data;

   b->cursor = nir_before_instr(&intr->instr);

   if (intr->intrinsic == nir_intrinsic_emit_vertex)
      emit_vertex(b, e, nir_intrinsic_stream_id(intr));
   else if (intr->intrinsic == nir_intrinsic_end_primitive)
      nir_store_var(b, e->in_strip, nir_imm_int(b, 0), 1);
   else
      return false;

   nir_instr_remove(&intr->instr);
   return true;
}

static bool
lower_emits(nir_shader *nir, struct emitter *e)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_at(nir_before_impl(impl));
   nir_def *prims[MYGPU_STREAMS];

   e->vertices = mygpu_variable(&b, nir_imm_int(&b, 0));
   e->in_strip = mygpu_variable(&b, nir_imm_int(&b, 0));
   for (unsigned i = 0; i < MYGPU_STREAMS; i++)
      e->prims[i] = mygpu_variable(&b, nir_imm_int(&b, 0));

   nir_shader_intrinsics_pass(nir, lower_emit, nir_metadata_none, e);

   b.cursor = nir_after_impl(impl);
   for (unsigned i = 0; i < MYGPU_STREAMS; i++)
      prims[i] = nir_load_var(&b, e->prims[i]);

   nir_def *output = mygpu_in_arena(&b, mygpu_argument(&b, MYGPU_ARG_OUTPUT));
   nir_store_global(&b, nir_vec(&b, prims, MYGPU_STREAMS), output,
                    .align_mul = 16);
   nir_store_global(
      &b, nir_load_var(&b, e->vertices),
      nir_iadd_imm(&b, output, offsetof(struct mygpu_gs_output, vertex_count)));

   return nir_progress(true, impl, nir_metadata_none);
}

void
mygpu_nir_lower_geometry(nir_shader *nir, uint64_t input_slots, uint64_t slots)
{
   struct emitter emitter = {.slots = slots};

   mygpu_nir_replace_values(nir, input_value, &input_slots);
   mygpu_nir_capture_outputs(nir, &emitter.outputs);
   NIR_PASS(_, nir, lower_emits, &emitter);
   mygpu_nir_keep_position_exact(nir, &emitter.outputs);
   mygpu_nir_skip_idle_lanes(nir);
}
