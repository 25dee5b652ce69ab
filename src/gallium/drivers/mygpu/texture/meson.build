# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libmygpu_texture = static_library(
  'mygpu_texture',
  files(
    'mygpu_format.c',
    'mygpu_format_compressed.c',
    'mygpu_format_convert.c',
    'mygpu_image.c',
    'mygpu_nir_lower_textures.c',
    'mygpu_sample.c',
    'mygpu_sample_cube.c',
    'mygpu_sample_wrap.c',
    'mygpu_sampler_objects.c',
    'mygpu_table.c',
    'mygpu_texture.c',
  ),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : [idep_nir_headers, idep_mesautil],
  gnu_symbol_visibility : 'hidden',
)

idep_mygpu_texture = declare_dependency(link_with : libmygpu_texture)
