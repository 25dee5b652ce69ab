/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_default_key.h"

#include "shader/mygpu_nir_handles.h"

static enum pipe_format
color_format(nir_alu_type type)
{
   switch (nir_alu_type_get_base_type(type)) {
   case nir_type_int:
      return PIPE_FORMAT_R32G32B32A32_SINT;
   case nir_type_uint:
      return PIPE_FORMAT_R32G32B32A32_UINT;
   default:
      return PIPE_FORMAT_R8G8B8A8_UNORM;
   }
}

static enum pipe_texture_target
texture_target(const nir_tex_instr *tex)
{
   switch (tex->sampler_dim) {
   case GLSL_SAMPLER_DIM_BUF:
      return PIPE_BUFFER;
   case GLSL_SAMPLER_DIM_1D:
      return tex->is_array ? PIPE_TEXTURE_1D_ARRAY : PIPE_TEXTURE_1D;
   case GLSL_SAMPLER_DIM_3D:
      return PIPE_TEXTURE_3D;
   case GLSL_SAMPLER_DIM_CUBE:
      return tex->is_array ? PIPE_TEXTURE_CUBE_ARRAY : PIPE_TEXTURE_CUBE;
   case GLSL_SAMPLER_DIM_RECT:
      return PIPE_TEXTURE_RECT;
   default:
      return tex->is_array ? PIPE_TEXTURE_2D_ARRAY : PIPE_TEXTURE_2D;
   }
}

static struct mygpu_texture_key
default_texture(const nir_tex_instr *tex)
{
   const bool query = nir_tex_instr_is_query(tex);
   struct mygpu_texture_key key = {
      .format = tex->is_shadow
                   ? PIPE_FORMAT_Z24X8_UNORM
                   : color_format(query ? nir_type_float : tex->dest_type),
      .target = texture_target(tex),
      .swizzle = PIPE_SWIZZLE_X | PIPE_SWIZZLE_Y << 3 | PIPE_SWIZZLE_Z << 6 |
                 PIPE_SWIZZLE_W << 9,
      .log2_samples = tex->sampler_dim == GLSL_SAMPLER_DIM_MS ? 2 : 0,
   };

   if (key.target == PIPE_BUFFER || key.log2_samples)
      return key;

   key.min_linear = key.mag_linear = !util_format_is_pure_integer(key.format);
   key.compare = tex->is_shadow;
   key.compare_func = tex->is_shadow ? PIPE_FUNC_LEQUAL : 0;
   key.unnormalized = key.target == PIPE_TEXTURE_RECT;
   key.mipmap = !key.unnormalized && !key.compare;
   key.mip_linear = key.mipmap && key.min_linear;

   if (key.unnormalized || tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE)
      key.wrap = 011 * PIPE_TEX_WRAP_CLAMP_TO_EDGE;
   return key;
}

/* Slots after a dynamic index may belong to its array, unless used directly. */
static void
key_texture(struct mygpu_key *key, const nir_tex_instr *tex)
{
   const bool dynamic =
      nir_tex_instr_src_index(tex, nir_tex_src_texture_offset) >= 0;

   if (nir_tex_instr_src_index(tex, nir_tex_src_texture_handle) >= 0)
      return;

   for (unsigned i = tex->texture_index; i < MYGPU_MAX_TEXTURES; i++) {
      if (!key->textures[i].format ||
          (i == tex->texture_index && !nir_tex_instr_is_query(tex)))
         key->textures[i] = default_texture(tex);
      if (!dynamic)
         break;
   }
}

static void
key_image(struct mygpu_key *key, const nir_intrinsic_instr *intr)
{
   const bool direct = nir_src_is_const(intr->src[0]);
   const unsigned first = direct ? nir_src_as_uint(intr->src[0]) : 0;
   const enum pipe_format format = nir_intrinsic_format(intr);

   for (unsigned i = first; i < MYGPU_MAX_IMAGES; i++) {
      if (direct || !key->images[i].format) {
         key->images[i].format = format ? format : color_format(nir_type_float);
         key->images[i].log2_samples =
            nir_intrinsic_image_dim(intr) == GLSL_SAMPLER_DIM_MS ? 2 : 0;
      }
      if (direct)
         break;
   }
}

static void
key_fragment_output(struct mygpu_fragment_key *key,
                    const nir_intrinsic_instr *store)
{
   const unsigned location = nir_intrinsic_io_semantics(store).location;
   const unsigned i =
      location == FRAG_RESULT_COLOR ? 0 : location - FRAG_RESULT_DATA0;

   if (i < MYGPU_COLOR_ATTACHMENTS) {
      key->formats[i] = color_format(nir_intrinsic_src_type(store));
      key->blends[i].colormask = PIPE_MASK_RGBA;
   } else if (location == FRAG_RESULT_DEPTH ||
              location == FRAG_RESULT_STENCIL) {
      key->late = true;
   }
}

static bool
key_instruction(nir_builder *b, nir_instr *instr, void *data)
{
   struct mygpu_key *key = data;

   if (instr->type == nir_instr_type_tex) {
      key_texture(key, nir_instr_as_tex(instr));
   } else if (instr->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

      if (nir_intrinsic_has_image_dim(intr) && !mygpu_is_image_handle(intr))
         key_image(key, intr);
      else if (intr->intrinsic == nir_intrinsic_store_output &&
               b->shader->info.stage == MESA_SHADER_FRAGMENT)
         key_fragment_output(&key->fragment, intr);
   }

   return false;
}

void
mygpu_default_key(nir_shader *nir, struct mygpu_key *key)
{
   const shader_info *info = &nir->info;
   const uint64_t slots = info->inputs_read | VARYING_BIT_POS;

   memset(key, 0, sizeof(*key));
   nir_shader_instructions_pass(nir, key_instruction, nir_metadata_all, key);

   switch (info->stage) {
   case MESA_SHADER_VERTEX:
      for (unsigned i = 0; i < MYGPU_MAX_ATTRIBS; i++) {
         key->vertex.attribs[i].format = PIPE_FORMAT_R32G32B32A32_FLOAT;
         key->vertex.attribs[i].alignment = 4;
      }
      break;
   case MESA_SHADER_FRAGMENT:
      key->fragment.vertex_slots = slots;
      key->fragment.samples = 1;
      key->fragment.late |= info->fs.uses_discard || info->writes_memory;
      key->fragment.late &= !info->fs.early_fragment_tests;
      key->fragment.zs_format = key->fragment.late ? MYGPU_ZS_Z24_S8 : 0;
      break;
   case MESA_SHADER_COMPUTE:
      break;
   default:
      key->inputs =
         (struct nir_ext_patch_layout){slots, info->patch_inputs_read, 4};
      break;
   }
}
