# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

texture_test_args = {
  'c_args' : mygpu_c_args,
  'include_directories' : [inc_mygpu, inc_mesa],
  'dependencies' : [
    idep_mygpu_app,
    idep_nir,
    idep_mesautil,
    dep_m,
  ],
  'link_with' : [libmygpu, libgallium, libglapi, libmesa],
  'build_by_default' : false,
}

on_simulator = [mygpu_run, '--device', 'sim']

foreach name, spec : {
  'anisotropy' : {'prefix' : on_simulator},
  'bindless' : {'prefix' : on_simulator},
  'compressed' : {'prefix' : on_simulator},
  'formats' : {'helpers' : ['evaluate.c']},
  'general' : {
    'prefix' : on_simulator,
    'helpers' : ['../compiler/count_compiles.c'],
  },
  'levels' : {'prefix' : on_simulator},
  'resources' : {'prefix' : on_simulator},
  'sampler' : {'helpers' : ['evaluate.c', 'reference_sampler.c']},
}
  program = executable(
    'test_' + name,
    ['test_' + name + '.c', 'random.c', spec.get('helpers', [])],
    kwargs : texture_test_args,
  )

  test(
    'texture/' + name,
    prog_env,
    args : [spec.get('prefix', []), program],
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 120,
  )
endforeach
