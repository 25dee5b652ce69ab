# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libosmesa = shared_library(
  'OSMesa.so',
  files('buffer.c', 'osmesa.c'),
  name_suffix : '8',
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : [dependency('gl'), dep_dl, dep_thread, idep_mygpu_egl_headers],
  gnu_symbol_visibility : 'hidden',
  install : true,
)

shared_library(
  'OSMesa',
  files('alias.c'),
  link_with : libosmesa,
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  install : true,
)
