# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

sm90_opcodes = custom_target(
  'sm90_opcodes',
  input : 'sm90_gen.py',
  output : ['sm90_opcodes.h', 'sm90_opcodes.c'],
  command : [prog_python, '-B', '@INPUT@', '@OUTPUT@'],
  depend_files : files('sm90_model.py', 'sm90_table.py'),
)

libmygpu_isa = static_library(
  'mygpu_isa',
  files('sm90_disasm.c', 'sm90_encode.c', 'sm90_latency.c'),
  sm90_opcodes,
  c_args : mygpu_c_args,
  gnu_symbol_visibility : 'hidden',
)

idep_mygpu_isa = declare_dependency(
  link_with : libmygpu_isa,
  sources : sm90_opcodes[0],
  include_directories : include_directories('.'),
)
