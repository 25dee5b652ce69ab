/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_shader.h"

#include "nir_xfb_info.h"

#include "shader/mygpu_nir_division.h"
#include "shader/mygpu_nir_handles.h"

static uint64_t
vertex_slots(const nir_shader *nir)
{
   uint64_t slots = nir->info.outputs_written | VARYING_BIT_POS;

   /* Clipping indexes the distances as one array. */
   if (slots & VARYING_BIT_CLIP_DIST1)
      slots |= VARYING_BIT_CLIP_DIST0;
   return slots;
}

/* Only the stores follow the linker when it moves components about. */
static bool
list_feedback_words(struct mygpu_shader *shader)
{
   nir_gather_xfb_info_from_intrinsics(shader->nir);
   const nir_xfb_info *xfb = shader->nir->xfb_info;

   u_foreach_bit(i, xfb->buffers_written) {
      shader->feedback_strides[i] = xfb->buffers[i].stride;
      shader->feedback_streams[i] = xfb->buffer_to_stream[i];
   }

   for (unsigned i = 0; i < xfb->output_count; i++) {
      const nir_xfb_output_info *out = &xfb->outputs[i];

      if (!(shader->slots & BITFIELD64_BIT(out->location)))
         continue;

      u_foreach_bit(c, out->component_mask) {
         const struct mygpu_feedback_word word = {
            .source = mygpu_slot_offset(shader->slots, out->location) + 4 * c,
            .buffer = out->buffer,
            .offset = out->offset + 4 * (c - out->component_offset),
         };
         void *place =
            util_dynarray_grow_bytes(&shader->feedback_words, 1, sizeof(word));

         if (!place)
            return false;
         memcpy(place, &word, sizeof(word));
      }
   }
   return true;
}

static bool
note_ssbo_write(nir_builder *b, nir_intrinsic_instr *intr, void *written)
{
   if (intr->intrinsic == nir_intrinsic_store_ssbo ||
       intr->intrinsic == nir_intrinsic_ssbo_atomic ||
       intr->intrinsic == nir_intrinsic_ssbo_atomic_swap) {
      const nir_src *index = nir_get_io_index_src(intr);

      *(uint32_t *)written |=
         nir_src_is_const(*index) &&
               nir_src_as_uint(*index) < b->shader->info.num_ssbos
            ? BITFIELD_BIT(nir_src_as_uint(*index))
            : UINT32_MAX;
   }

   return false;
}

static bool
note_extent(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct mygpu_shader *shader = data;

   if (intr->intrinsic != nir_intrinsic_load_ubo)
      return false;

   const uint64_t end =
      nir_src_is_const(intr->src[1])
         ? nir_src_as_uint(intr->src[1]) +
              intr->def.num_components * intr->def.bit_size / 8
         : UINT64_MAX;

   if (end <= MYGPU_MAX_UBO_SIZE)
      shader->extent = MAX2(shader->extent, end);
   else
      shader->has_fixed_extent = false;
   return false;
}

static bool
note_handle(nir_builder *b, nir_instr *instr, void *data)
{
   struct mygpu_shader *shader = data;

   if (instr->type == nir_instr_type_tex) {
      shader->has_texture_handles |=
         nir_get_tex_src(nir_instr_as_tex(instr), nir_tex_src_texture_handle) !=
         NULL;
   } else if (instr->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

      shader->has_image_handles |= mygpu_is_image_handle(intr);
   }

   return false;
}

static bool
holds_state(nir_variable *var, void *data)
{
   return var->num_state_slots;
}

static bool
is_in_loop(const nir_block *block)
{
   const nir_cf_node *node = &block->cf_node;

   while (node && node->type != nir_cf_node_loop)
      node = node->parent;
   return node;
}

static uint32_t
busy_textures(nir_shader *nir)
{
   const unsigned few = 4;
   unsigned lookups[MYGPU_MAX_TEXTURES] = {0};
   uint32_t busy = 0;

   if (nir->info.stage != MESA_SHADER_FRAGMENT)
      return UINT32_MAX;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_tex)
            continue;

         const nir_tex_instr *tex = nir_instr_as_tex(instr);
         const unsigned i = tex->texture_index;

         if (i >= MYGPU_MAX_TEXTURES || nir_tex_instr_is_query(tex) ||
             nir_tex_instr_src_index(tex, nir_tex_src_texture_handle) >= 0)
            continue;
         if (nir_tex_instr_src_index(tex, nir_tex_src_texture_offset) >= 0)
            busy |= UINT32_MAX << i;
         else if (++lookups[i] > few || is_in_loop(block))
            busy |= BITFIELD_BIT(i);
      }
   }

   return busy;
}

struct mygpu_shader *
mygpu_shader_create(struct mygpu_programs *programs, nir_shader *nir)
{
   struct mygpu_shader *shader = rzalloc(NULL, struct mygpu_shader);

   assert(nir->info.io_lowered || nir->info.stage == MESA_SHADER_COMPUTE);
   if (!shader) {
      ralloc_free(nir);
      return NULL;
   }

   mygpu_nir_lower_division(nir);
   shader->ssbo_count = nir->info.num_ssbos;
   NIR_PASS(_, nir, nir_ext_lower_atomic_counters, shader->ssbo_count);

   /* The offsets of uniforms are still sums and products. */
   NIR_PASS(_, nir, nir_opt_constant_folding);
   NIR_PASS(_, nir, nir_opt_dce);

   /* Fixed-function shaders may differ only in these, as for two lights. */
   const nir_remove_dead_variables_options state = {holds_state};

   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_uniform, &state);
   if (nir->info.stage == MESA_SHADER_VERTEX)
      shader->recipe = mygpu_fix_recipe(nir);

   shader->has_fixed_extent = nir->info.num_ubos <= 1;
   nir_shader_intrinsics_pass(nir, note_extent, nir_metadata_all, shader);
   nir_shader_intrinsics_pass(nir, note_ssbo_write, nir_metadata_all,
                              &shader->written_ssbos);

   nir_shader_instructions_pass(nir, note_handle, nir_metadata_all, shader);

   ralloc_steal(shader, nir);
   shader->nir = nir;
   shader->programs = programs;

   shader->serial = p_atomic_inc_return(&programs->last_serial);
   shader->texture_count =
      MIN2(BITSET_LAST_BIT(nir->info.textures_used), MYGPU_MAX_TEXTURES);
   shader->image_count =
      MIN2(BITSET_LAST_BIT(nir->info.images_used), MYGPU_MAX_IMAGES);
   shader->key_size =
      shader->image_count
         ? offsetof(struct mygpu_key, images[shader->image_count])
         : offsetof(struct mygpu_key, textures[shader->texture_count]);
   shader->busy_textures = busy_textures(nir);
   shader->slots = vertex_slots(nir);
   if (nir->info.stage == MESA_SHADER_TESS_CTRL)
      shader->patch = nir_ext_tcs_layout(nir);

   util_dynarray_init(&shader->feedback_words, shader);
   simple_mtx_init(&shader->lock, mtx_plain);

   if (nir->xfb_info && !list_feedback_words(shader)) {
      mygpu_shader_destroy(shader);
      return NULL;
   }

   return shader;
}

void
mygpu_shader_destroy(struct mygpu_shader *shader)
{
   assert(!shader->variants && !shader->guess);
   simple_mtx_destroy(&shader->lock);
   ralloc_free(shader);
}
