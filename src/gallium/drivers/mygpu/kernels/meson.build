# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# The linker gives structs of one layout the first's name, so kernels that take
# a struct as an argument come before files with private ones.
mygpu_cl_files = files(
  'copy.cl',
  'amplify.cl',
  'count.cl',
  'cull.cl',
  'fragment.cl',
  'gather.cl',
  'geometry.cl',
  'texture_decode.cl',
  'plan.cl',
  'restart.cl',
  'stipple.cl',
  'depth_read.cl',
  'depth_tile.cl',
  'tile.cl',
)

# These define the structs that kernels take as arguments.
mygpu_kernel_headers = [
  'abi/copy.h', 'abi/cull.h', 'abi/fetch.h', 'abi/gather.h',
  'abi/pipeline.h', 'abi/texture_decode.h',
]

mygpu_spv = custom_target(
  input : mygpu_cl_files,
  output : 'mygpu.spv',
  depfile : 'mygpu.spv.d',
  # Mesa's static_assert is a typedef in OpenCL C.
  command : [mygpu_cl_command, '-Wno-unused-local-typedef'],
)

# Functions, as nir_builder functions.
mygpu_library = custom_target(
  input : mygpu_spv,
  output : ['mygpu_library.cpp', 'mygpu_library.h'],
  command : [prog_vtn_bindgen2, '@INPUT@', '@OUTPUT@'],
)

# Kernels, as sm_90 code.
mygpu_kernels = custom_target(
  input : mygpu_spv,
  output : ['mygpu_kernels.h', 'mygpu_kernels.c'],
  command : [prog_mygpu_clc, 'mygpu', '@INPUT@', '@OUTPUT@',
             mygpu_kernel_headers],
)

libmygpu_kernels = static_library(
  'mygpu_kernels',
  [mygpu_library, mygpu_kernels],
  include_directories : inc_mygpu,
  dependencies : [idep_nir, idep_mesautil],
  gnu_symbol_visibility : 'hidden',
)

idep_mygpu_kernels = declare_dependency(
  sources : [mygpu_library[1], mygpu_kernels[0]],
  include_directories : include_directories('.'),
  link_with : libmygpu_kernels,
)
