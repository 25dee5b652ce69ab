/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_caps.h"

#include "util/u_screen.h"

#include "shader/mygpu_key.h"
#include "shader/mygpu_nir_division.h"

#define MAX_ATOMIC_COUNTERS 4096

static void
init_shader_caps(struct pipe_screen *screen, mesa_shader_stage stage)
{
   struct pipe_shader_caps *caps =
      (struct pipe_shader_caps *)&screen->shader_caps[stage];

   screen->nir_options[stage] = mygpu_frontend_nir_options();

   *caps = (struct pipe_shader_caps){
      .max_instructions = 1 << 20,
      .max_alu_instructions = 1 << 20,
      .max_tex_instructions = 1 << 20,
      .max_tex_indirections = 1 << 20,
      .max_control_flow_depth = 1024,
      .max_inputs = 32,
      .max_outputs =
         stage == MESA_SHADER_FRAGMENT ? MYGPU_COLOR_ATTACHMENTS : 32,
      .max_const_buffer0_size = MYGPU_MAX_UBO_SIZE,
      .max_const_buffers = MYGPU_MAX_UBOS,
      .max_temps = 4096,
      .max_texture_samplers = MYGPU_MAX_TEXTURES,
      .max_sampler_views = MYGPU_MAX_TEXTURES,
      .max_shader_buffers = MYGPU_MAX_SSBOS,
      .max_shader_images = MYGPU_MAX_IMAGES,
      .max_hw_atomic_counters = MAX_ATOMIC_COUNTERS,
      .max_hw_atomic_counter_buffers = MYGPU_MAX_COUNTER_BUFFERS,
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
   caps->max_texture_3d_levels = MYGPU_MAX_TEXTURE_LEVELS;
   caps->max_texture_array_layers = 2048;
   caps->max_texel_buffer_elements = 1 << 27;
   caps->texture_buffer_offset_alignment = 16;
   caps->max_texture_lod_bias = MYGPU_MAX_LOD_BIAS;

   caps->max_texture_anisotropy = MYGPU_MAX_ANISOTROPY;
   caps->max_texture_gather_components = 4;
   caps->min_texture_gather_offset = -32;
   caps->max_texture_gather_offset = 31;

   caps->anisotropic_filter = true;
   caps->bindless_texture = true;
   caps->cube_map_array = true;
   caps->texture_gather_sm5 = true;
   caps->texture_gather_offsets = true;
   caps->texture_query_lod = true;
   caps->texture_query_samples = true;
   caps->texture_shadow_lod = true;
   caps->image_load_formatted = true;
   caps->image_store_formatted = true;
   caps->image_atomic_float_add = true;
   caps->nir_images_as_deref = false;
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
   caps->supported_prim_modes = BITFIELD_MASK(MESA_PRIM_COUNT);
   caps->supported_prim_modes_with_restart = caps->supported_prim_modes;
   caps->primitive_restart = true;
   caps->primitive_restart_fixed_index = true;
   caps->vs_instanceid = true;
   caps->vertex_element_instance_divisor = true;
   caps->start_instance = true;
   caps->vertex_color_clamped = true;
   caps->vertex_color_unclamped = true;
   caps->draw_indirect = true;
   caps->multi_draw_indirect = true;
   caps->multi_draw_indirect_params = true;
   caps->draw_parameters = true;
   caps->draw_vertex_state = true;
   caps->signed_vertex_buffer_offset = true;

   caps->max_varyings = 32;
   caps->max_shader_patch_varyings = 30;
   caps->max_geometry_output_vertices = 256;
   caps->max_geometry_total_output_components = 1024;
   caps->max_vertex_streams = MYGPU_STREAMS;
   caps->max_viewports = MYGPU_VIEWPORTS;
   caps->viewport_subpixel_bits = MYGPU_SUBPIXEL_BITS;
   caps->vs_layer_viewport = true;
   caps->tes_layer_viewport = true;
   caps->cull_distance = true;

   caps->max_stream_output_buffers = MYGPU_FEEDBACK_BUFFERS;
   caps->max_stream_output_separate_components = 64;
   caps->max_stream_output_interleaved_components = 128;
   caps->stream_output_pause_resume = true;
   caps->stream_output_interleave_buffers = true;

   caps->clip_halfz = true;
   caps->depth_clip_disable = true;
   caps->depth_clip_disable_separate = true;
   caps->depth_clamp_enable = true;
   caps->polygon_offset_clamp = true;
   caps->rasterizer_subpixel_bits = MYGPU_SUBPIXEL_BITS;

   caps->min_line_width = caps->min_line_width_aa = 1.0f;
   caps->min_point_size = caps->min_point_size_aa = 1.0f;
   caps->max_line_width = caps->max_line_width_aa = MYGPU_MAX_WIDTH;
   caps->max_point_size = caps->max_point_size_aa = MYGPU_MAX_POINT_SIZE;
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
   caps->fs_fine_derivative = true;
   caps->sample_shading = true;
   caps->demote_to_helper_invocation = true;
   caps->fbfetch_coherent = true;
   caps->fragment_shader_interlock = true;
   caps->framebuffer_no_attachment = true;
   caps->fbfetch = MYGPU_COLOR_ATTACHMENTS;

   caps->max_render_targets = MYGPU_COLOR_ATTACHMENTS;
   caps->max_dual_source_render_targets = 1;
   caps->mixed_framebuffer_sizes = true;
   caps->mixed_color_depth_bits = true;
   caps->blend_equation_separate = true;
   caps->indep_blend_enable = true;
   caps->indep_blend_func = true;
   caps->dithering = false;
}

static void
init_query_caps(struct pipe_caps *caps)
{
   caps->query_time_elapsed = true;
   caps->query_timestamp = true;
   caps->query_pipeline_statistics_single = true;
   caps->query_so_overflow = true;
   caps->query_buffer_object = true;
   caps->occlusion_query = true;
   caps->timer_resolution = 32;
   caps->conditional_render = true;
   caps->conditional_render_inverted = true;
}

static void
init_language_caps(struct pipe_caps *caps)
{
   caps->glsl_feature_level = caps->glsl_feature_level_compatibility = 460;
   caps->essl_feature_level = 320;
   caps->glsl_tess_levels_as_inputs = true;
   caps->compute = true;
   caps->doubles = true;
   caps->int64 = true;
   caps->gl_spirv = true;
   caps->shader_array_components = true;
   caps->shader_ballot = true;
   caps->shader_clock = true;
   caps->shader_group_vote = true;
   caps->shader_pack_half_float = true;

   caps->shader_subgroup_size = MYGPU_WARP_SIZE;
   caps->shader_subgroup_supported_stages =
      BITFIELD_MASK(MESA_SHADER_COMPUTE + 1);
   caps->shader_subgroup_supported_features = PIPE_SHADER_SUBGROUP_FEATURE_MASK;
   caps->shader_subgroup_quad_all_stages = true;

   caps->shader_buffer_offset_alignment = 16;
   caps->max_shader_buffer_size = 1 << 30;
   caps->max_combined_hw_atomic_counters = MAX_ATOMIC_COUNTERS;
   caps->max_combined_hw_atomic_counter_buffers =
      MYGPU_MAX_COUNTER_BUFFERS * (MESA_SHADER_COMPUTE + 1);
}

static void
init_compute_caps(struct pipe_screen *screen)
{
   *(struct pipe_compute_caps *)&screen->compute_caps =
      (struct pipe_compute_caps){
         .address_bits = 64,
         .grid_dimension = 3,
         .max_grid_size = {INT32_MAX, 65535, 65535},
         .max_block_size = {1024, 1024, 64},
         .max_threads_per_block = 1024,
         .max_local_size = 48 * 1024,
         .subgroup_sizes = MYGPU_WARP_SIZE,
      };
}

void
mygpu_init_caps(struct mygpu_screen *screen)
{
   struct pipe_caps *caps = (struct pipe_caps *)&screen->base.caps;

   for (unsigned i = 0; i <= MESA_SHADER_COMPUTE; i++)
      init_shader_caps(&screen->base, i);
   init_compute_caps(&screen->base);

   u_init_pipe_screen_caps(&screen->base, 1);
   init_texture_caps(caps);
   init_geometry_caps(caps);
   init_fragment_caps(caps);
   init_query_caps(caps);
   init_language_caps(caps);

   caps->robust_buffer_access_behavior = true;
   caps->device_reset_status_query = true;
   caps->vendor_id = 0x10de;
   caps->video_memory =
      mygpu_device_info(screen->shared.dev)->memory_size >> 20;
   caps->dmabuf = 0;
   caps->query_memory_info = true;
   caps->constant_buffer_offset_alignment = 16;
   caps->packed_uniforms = true;
   caps->load_constbuf = true;
   caps->tgsi_texcoord = true;
   caps->invalidate_buffer = true;

   /* Mesa lowers these into shaders. */
   caps->flatshade = false;
   caps->alpha_test = false;
   caps->two_sided_color = false;
   caps->clip_planes = 0;
}
