# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

libmygpu_winsys = static_library(
  'mygpu_winsys',
  files(
    'mygpu_build_id.c',
    'mygpu_channel.c',
    'mygpu_code.c',
    'mygpu_cubin.c',
    'mygpu_cuda.c',
    'mygpu_cuda_child.c',
    'mygpu_cuda_find.c',
    'mygpu_cuda_stream.c',
    'mygpu_device.c',
    'mygpu_drm.c',
    'mygpu_drm_file.c',
    'mygpu_drm_node.c',
    'mygpu_drm_channel.c',
    'mygpu_egl.c',
    'mygpu_holes.c',
    'mygpu_mem.c',
    'mygpu_point.c',
    'mygpu_pool.c',
    'mygpu_push.c',
    'mygpu_qmd.c',
    'mygpu_queue.c',
    'mygpu_reaper.c',
    'mygpu_target.c',
  ),
  c_args : mygpu_c_args,
  include_directories : [inc_mygpu, inc_nvidia_classes],
  dependencies : [idep_mesautil, idep_mygpu_isa, dep_libdrm, dep_dl],
  gnu_symbol_visibility : 'hidden',
)

idep_mygpu_winsys = declare_dependency(
  link_with : libmygpu_winsys,
  dependencies : [idep_mesautil, dep_libdrm, dep_dl],
)
