# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

compiler_test_deps = [idep_mygpu_compiler, idep_mygpu_sim]

libcompiler_test = static_library(
  'compiler_test',
  files('generate_program.c', 'generate_value.c', 'machine.c', 'parse_ir.c',
        'reference.c'),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : compiler_test_deps,
  build_by_default : false,
)

compiler_test_args = {
  'cases' : [],
  'passes' : files('passes/allocation.txt', 'passes/machine.txt',
                   'passes/scheduling.txt', 'passes/ssa.txt'),
  'random' : [],
  'selection' : [],
}

compiler_tests = {}
foreach name, args : compiler_test_args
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
  test('compiler-' + name, compiler_tests[name], args : args, suite : 'mygpu',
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

test(
  'compiler-evidence',
  prog_python,
  args : [
    '-B', files('evidence/test_evidence.py'), mygpu_conda / 'bin/ptxas',
    files('../sim/vectors.txt'),
    executable(
      'describe_compiler',
      'evidence/describe_compiler.c',
      c_args : mygpu_c_args,
      include_directories : inc_mygpu,
      dependencies : [idep_mygpu_compiler, idep_mygpu_winsys],
      build_by_default : false,
    ),
    compiler_tests['random'],
  ],
  env : mygpu_forms_path,
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 600,
)

# GLSL that runs out of convergence barriers or leaves them, and constant tables.
compiler_programs = []
foreach name : ['break-then-barrier', 'constant-tables', 'deep-break', 'nested-ifs']
  compiler_programs += meson.current_source_dir() / 'programs' / name
endforeach

test(
  'compiler-programs',
  prog_env,
  args : [mygpu_run, '--device', 'sim', prog_python.full_path(),
          files('../nir_ext/test_programs.py'), compiler_programs],
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 300,
)

test(
  'compiler-background',
  prog_env,
  args : [
    mygpu_run, '--device', 'sim',
    executable(
      'test_compiler_background',
      ['test_background.c', 'count_compiles.c'],
      c_args : mygpu_c_args,
      dependencies : idep_mygpu_app,
      build_by_default : false,
    ),
  ],
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 120,
)
