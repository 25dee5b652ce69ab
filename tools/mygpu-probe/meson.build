# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

executable(
  'mygpu-probe',
  files(
    'assemble.c',
    'check.c',
    'control_flow.c',
    'coverage.c',
    'forms.c',
    'gpu.c',
    'latencies.c',
    'launches.c',
    'main.c',
    'measure_memory.c',
    'measure_sm.c',
    'probe.c',
    'programs.c',
    'queues.c',
    'record.c',
    'stopwatch.c',
  ),
  c_args : mygpu_c_args,
  include_directories : [inc_mygpu, include_directories('../../tests/compiler')],
  dependencies : [compiler_test_deps, idep_mygpu_winsys],
  link_with : libcompiler_test,
  link_args : mygpu_program_link_args,
  install : true,
)
