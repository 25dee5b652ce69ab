/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "util/u_screen.h"

#include "mygpu_context.h"

static void
init_shader_caps(struct pipe_screen *screen, mesa_shader_stage stage)
{
   struct pipe_shader_caps *caps =
      (struct pipe_shader_caps *)&screen->shader_caps[stage];

   screen->nir_options[stage] = &mygpu_nir_options;

   *caps = (struct pipe_shader_caps){
      .max_instructions = 1 << 20,
      .max_alu_instructions = 1 << 20,
      .max_tex_instructions = 1 << 20,
      .max_tex_indirections = 1 << 20,
      .max_control_flow_depth = 1024,
      .max_inputs = stage == MESA_SHADER_VERTEX ? MYGPU_MAX_ATTRIBS - 1 : 32,
      .max_outputs =
         stage == MESA_SHADER_FRAGMENT ? MYGPU_COLOR_ATTACHMENTS : 32,
      .max_const_buffer0_size = MYGPU_MAX_UBO_SIZE,
      .max_const_buffers = MYGPU_MAX_UBOS,
      .max_temps = 4096,
      .max_texture_samplers = MYGPU_MAX_TEXTURES,
      .max_sampler_views = MYGPU_MAX_TEXTURES,
      .supported_irs = BITFIELD_BIT(PIPE_SHADER_IR_NIR),
      .cont_supported = true,
      .indirect_temp_addr = true,
      .indirect_const_addr = true,
      .integers = true,
   };
}

static void
init_texture_caps(struct pipe_caps *caps)
{
   caps->max_texture_2d_size = MYGPU_MAX_SIZE;
   caps->max_texture_cube_levels = MYGPU_MAX_TEXTURE_LEVELS;
   caps->max_texture_3d_levels = 12;
   caps->max_texture_array_layers = 2048;
   caps->max_texel_buffer_elements = 1 << 27;
   caps->texture_buffer_offset_alignment = 16;
   caps->max_texture_lod_bias = 16.0f;

   caps->npot_textures = true;
   caps->texture_swizzle = true;
   caps->texture_mirror_clamp = true;
   caps->texture_mirror_clamp_to_edge = true;
   caps->seamless_cube_map = true;
   caps->seamless_cube_map_per_texture = true;
   caps->texture_buffer_objects = true;
   caps->texture_multisample = true;
   caps->texture_float_linear = true;
   caps->texture_half_float_linear = true;
   caps->texture_barrier = true;
   caps->sampler_view_target = true;
   caps->fragment_shader_texture_lod = true;
   caps->copy_between_compressed_and_plain_formats = true;
}

static void
init_geometry_caps(struct pipe_caps *caps)
{
   caps->supported_prim_modes = BITFIELD_MASK(MESA_PRIM_POLYGON + 1);
   caps->supported_prim_modes_with_restart = caps->supported_prim_modes;
   caps->primitive_restart = true;
   caps->primitive_restart_fixed_index = true;
   caps->vs_instanceid = true;
   caps->vertex_element_instance_divisor = true;
   caps->start_instance = true;
   caps->vertex_color_clamped = true;
   caps->vertex_color_unclamped = true;
   caps->max_varyings = 32;

   caps->max_stream_output_buffers = MYGPU_FEEDBACK_BUFFERS;
   caps->max_stream_output_separate_components = 64;
   caps->max_stream_output_interleaved_components = 128;
   caps->stream_output_pause_resume = true;

   caps->clip_halfz = true;
   caps->depth_clip_disable = true;
   caps->depth_clip_disable_separate = true;
   caps->depth_clamp_enable = true;
   caps->polygon_offset_clamp = true;
   caps->rasterizer_subpixel_bits = MYGPU_SUBPIXEL_BITS;

   caps->min_line_width = caps->min_line_width_aa = 1.0f;
   caps->min_point_size = caps->min_point_size_aa = 1.0f;
   caps->max_line_width = caps->max_line_width_aa = MYGPU_MAX_WIDTH;
   caps->max_point_size = caps->max_point_size_aa = MYGPU_MAX_WIDTH;
   caps->line_width_granularity = caps->point_size_granularity = 0.1f;
}

static void
init_fragment_caps(struct pipe_caps *caps)
{
   caps->fs_coord_origin_upper_left = true;
   caps->fs_coord_pixel_center_half_integer = true;
   caps->fs_position_is_sysval = true;
   caps->fs_face_is_integer_sysval = true;
   caps->fragment_shader_derivatives = true;
   caps->fragment_color_clamped = true;
   caps->shader_stencil_export = true;

   caps->max_render_targets = MYGPU_COLOR_ATTACHMENTS;
   caps->max_dual_source_render_targets = 1;
   caps->mixed_framebuffer_sizes = true;
   caps->mixed_color_depth_bits = true;
   caps->blend_equation_separate = true;
   caps->indep_blend_enable = true;
   caps->indep_blend_func = true;
   caps->dithering = false;

   caps->occlusion_query = true;
   caps->conditional_render = true;
   caps->conditional_render_inverted = true;
}

void
mygpu_init_caps(struct mygpu_screen *screen)
{
   struct pipe_caps *caps = (struct pipe_caps *)&screen->base.caps;

   init_shader_caps(&screen->base, MESA_SHADER_VERTEX);
   init_shader_caps(&screen->base, MESA_SHADER_FRAGMENT);
   screen->base.nir_options[MESA_SHADER_COMPUTE] = &mygpu_nir_options;

   u_init_pipe_screen_caps(&screen->base, 1);
   init_texture_caps(caps);
   init_geometry_caps(caps);
   init_fragment_caps(caps);

   caps->glsl_feature_level = caps->glsl_feature_level_compatibility = 140;
   caps->essl_feature_level = 300;
   caps->vendor_id = 0x10de;
   caps->video_memory = mygpu_device_info(screen->dev)->memory_size >> 20;
   caps->dmabuf = 0;
   caps->constant_buffer_offset_alignment = 16;
   caps->packed_uniforms = true;
   caps->tgsi_texcoord = true;
   caps->invalidate_buffer = true;
   caps->shader_pack_half_float = true;

   /* Mesa lowers these into shaders. */
   caps->flatshade = false;
   caps->alpha_test = false;
   caps->two_sided_color = false;
   caps->clip_planes = 0;

   /* This way of selecting needs geometry shaders. */
   caps->hardware_gl_select = false;
}
