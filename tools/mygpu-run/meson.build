# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

executable(
  'mygpu-run',
  files('check.c', 'mygpu_run.c'),
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : idep_mygpu_winsys,
  link_args : mygpu_program_link_args,
  install : true,
)
