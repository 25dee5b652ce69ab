# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

foreach name : ['alignment', 'atomic_counters', 'barriers', 'tess_io']
  test(
    'nir_ext/' + name,
    executable(
      'test_' + name,
      ['test_' + name + '.c', 'unit.c'],
      c_args : mygpu_c_args,
      include_directories : [inc_include, inc_src],
      dependencies : [idep_nir_ext, idep_mesautil],
      build_by_default : false,
    ),
    protocol : 'tap',
    suite : 'mygpu',
  )
endforeach

test(
  'nir_ext/programs',
  prog_env,
  args : [mygpu_run, '--device', 'sim', prog_python.full_path(),
          files('test_programs.py')],
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 300,
)
