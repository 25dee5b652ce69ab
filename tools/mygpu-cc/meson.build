# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

executable(
  'mygpu-cc',
  files('gl.c', 'main.c', 'tgsi.c'),
  c_args : mygpu_c_args,
  include_directories : [inc_mygpu, inc_gallium_winsys],
  dependencies : [dep_mygpu_gl, driver_mygpu, idep_nir, idep_mesautil],
  link_with : [libgallium, libws_null],
  link_args : mygpu_program_link_args,
  install : true,
)
