# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libmygpu_cuda = shared_library(
  'mygpu_cuda',
  files(
    'blit.c',
    'dlpack.c',
    'driver.c',
    'frames.c',
    'mygpu_cuda.c',
    'python.c',
  ),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : [dep_dl, dep_thread, idep_mygpu_egl_headers],
  gnu_symbol_visibility : 'hidden',
  soversion : '1',
  install : true,
)
