# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

foreach name, sources : {
  'formats' : files('test_formats.c'),
  'sampler' : files('reference_sampler.c', 'test_sampler.c'),
}
  test(
    'texture/' + name,
    executable(
      'test_' + name,
      [files('evaluate.c'), sources],
      c_args : mygpu_c_args,
      include_directories : inc_mygpu,
      dependencies : [idep_mygpu_texture, idep_nir, idep_mesautil, dep_m],
      link_with : libgallium,
      build_by_default : false,
    ),
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 120,
  )
endforeach

test(
  'texture/resources',
  prog_env,
  args : [
    mygpu_run,
    '--device',
    'sim',
    executable(
      'test_resources',
      'test_resources.c',
      c_args : mygpu_c_args,
      dependencies : idep_mygpu_app,
      build_by_default : false,
    ),
  ],
  protocol : 'tap',
  suite : 'mygpu',
  timeout : 120,
)
