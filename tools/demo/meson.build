# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

prog_mygpu_demo = executable(
  'mygpu-demo',
  'demo.c',
  c_args : mygpu_c_args,
  dependencies : idep_mygpu_app,
  build_by_default : false,
)
