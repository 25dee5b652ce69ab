# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

prog_mygpu_scenes = executable(
  'scenes',
  files(
    'geometry.c',
    'main.c',
    'recorded_geometry.c',
    'recorded_shading.c',
    'transfers.c',
    'updates.c',
  ),
  c_args : mygpu_c_args,
  dependencies : idep_mygpu_app,
  build_by_default : false,
)

mygpu_model_programs = []
mygpu_model_programs += shared_library(
  'capture',
  'capture.c',
  c_args : mygpu_c_args,
  dependencies : [dep_mygpu_gl, dep_dl],
  build_by_default : false,
)

executable(
  'compile_time',
  'compile_time.c',
  c_args : mygpu_c_args,
  dependencies : idep_mygpu_app,
  build_by_default : false,
)

if fs.exists(mygpu_nvcc)
  subdir('sketch')
  mygpu_model_programs += prog_mygpu_sketch
endif

alias_target('model-programs', mygpu_model_programs)
