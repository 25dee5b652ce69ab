# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libmygpu_sim_drm = shared_library(
  'mygpu_sim',
  files(
    'shim_channel.c',
    'shim_exec.c',
    'shim_ioctl.c',
    'shim_memory.c',
    'shim_preload.c',
    'shim_qmd.c',
  ),
  c_args : mygpu_c_args,
  include_directories : [inc_mygpu, inc_nvidia_classes],
  dependencies : [
    idep_mygpu_sim_host,
    dep_dl,
    dep_libdrm.partial_dependency(compile_args : true, includes : true),
  ],
  link_args : ld_args_gc_sections,
  gnu_symbol_visibility : 'hidden',
  install : true,
)
