# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

compiler_test_deps = [idep_mygpu_compiler, idep_mygpu_sim]

libcompiler_test = static_library(
  'compiler_test',
  files('generate_program.c', 'generate_value.c', 'machine.c', 'reference.c'),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : compiler_test_deps,
  build_by_default : false,
)

compiler_tests = {}
foreach name : ['cases', 'random']
  compiler_tests += {
    name : executable(
      'test_compiler_' + name,
      'test_' + name + '.c',
      c_args : mygpu_c_args,
      include_directories : inc_mygpu,
      link_with : libcompiler_test,
      dependencies : compiler_test_deps,
      build_by_default : false,
    ),
  }
  test('compiler-' + name, compiler_tests[name], suite : 'mygpu',
       protocol : 'tap', timeout : 300)
endforeach

test(
  'compiler-nvdisasm',
  prog_python,
  args : [compare_nvdisasm, compiler_tests['random'],
          mygpu_conda / 'bin/nvdisasm'],
  suite : 'mygpu',
  timeout : 120,
)
