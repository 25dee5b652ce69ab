# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

subdir('isa')
subdir('compiler')
subdir('clc')
subdir('kernels')
subdir('winsys')

# Lowest first. ci/layers.py has the whole order.
mygpu_files = []
foreach layer : ['layout', 'shader', 'queue', 'pass', 'transfer', 'draw']
  subdir(layer)
endforeach

mygpu_files += files(
  'mygpu_caps.c',
  'mygpu_context.c',
  'mygpu_display.c',
  'mygpu_fence.c',
  'mygpu_interop.c',
  'mygpu_pipe_blit.c',
  'mygpu_pipe_draw.c',
  'mygpu_pipe_handles.c',
  'mygpu_pipe_query.c',
  'mygpu_pipe_resource.c',
  'mygpu_pipe_shader.c',
  'mygpu_pipe_state.c',
  'mygpu_screen.c',
  'mygpu_tensor.c',
)

# x86's string instructions take longer to start than a draw's record to write.
mygpu_record_args = cc.get_supported_arguments(
  '-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign',
)

libmygpu = static_library(
  'mygpu',
  mygpu_files,
  c_args : [mygpu_c_args, mygpu_record_args],
  include_directories : inc_mygpu,
  dependencies : [
    idep_mesautil, idep_nir, idep_nir_ext, idep_mygpu_compiler,
    idep_mygpu_kernels, idep_mygpu_winsys,
  ],
  gnu_symbol_visibility : 'hidden',
)

driver_mygpu = declare_dependency(
  compile_args : '-DGALLIUM_MYGPU',
  link_with : libmygpu,
)
