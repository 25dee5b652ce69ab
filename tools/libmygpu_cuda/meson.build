# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libmygpu_cuda = shared_library(
  'mygpu_cuda',
  files('mygpu_cuda.c'),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : dependency('egl'),
  soversion : '1',
  install : true,
)
