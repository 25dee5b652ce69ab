# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# Tests of our patches to Mesa, and of the options and hooks that we use.

inc_winsys_tests = include_directories('../winsys')

test(
  'mesa-libraries',
  executable(
    'test_mesa_libraries',
    files('test_libraries.c', '../winsys/harness.c'),
    c_args : mygpu_c_args,
    include_directories : [inc_mygpu, inc_winsys_tests],
    dependencies : [idep_nir, idep_mesautil, idep_xmlconfig, dep_libdrm],
    link_with : libloader,
    build_by_default : false,
  ),
  protocol : 'tap',
  suite : 'mygpu',
)

foreach name, devices : {
  'egl' : ['cuda', 'sim'],
  'exit' : ['sim'],
  'fixed_function' : ['sim'],
  'glsl' : ['sim'],
  'immediate' : ['sim'],
  'memory' : ['cuda', 'sim'],
  'time_limit' : ['sim'],
}
  program = executable(
    'test_mesa_' + name,
    files('test_' + name + '.c', '../winsys/client.c', '../winsys/harness.c'),
    c_args : mygpu_c_args,
    include_directories : inc_winsys_tests,
    dependencies : [idep_mygpu_app, dep_thread, name == 'egl' ? dep_gbm : []],
    link_args : '-Wl,--export-dynamic-symbol=clock_gettime',
    build_by_default : false,
  )

  foreach device : devices
    test(
      'mesa-@0@-on-@1@'.format(name, device),
      prog_env,
      args : [winsys_runners[device], program],
      protocol : 'tap',
      suite : 'mygpu',
      timeout : 300,
    )
  endforeach
endforeach

test(
  'mesa-random-glsl',
  prog_env,
  args : [mygpu_run, '--device', 'sim', prog_python.full_path(),
          files('test_random_glsl.py')],
  env : {'NIR_DEBUG' : 'novalidate'},
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 300,
)
