# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

prog_mygpu_clc = executable(
  'mygpu_clc',
  files('mygpu_clc.c', 'mygpu_clc_args.c', 'mygpu_clc_nir.c'),
  include_directories : inc_mygpu,
  c_args : mygpu_c_args,
  dependencies : [idep_mygpu_compiler, idep_vtn, idep_nir, idep_mesautil],
)

# The command for a custom_target that links OpenCL C files into SPIR-V.
mygpu_cl_command = [
  prog_mesa_clc, '-o', '@OUTPUT@', '--depfile', '@DEPFILE@', '@INPUT@', '--',
  cl_args, '-DNDEBUG', '-Wall', '-Werror', '-Wno-unused-function',
  '-Wno-unused-local-typedef',
]
foreach dir : ['include', 'src', 'src/compiler/libcl', 'src/gallium/include',
               'src/gallium/drivers/mygpu']
  mygpu_cl_command += '-I' + meson.project_source_root() / dir
endforeach
