# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# Ordinary GL programs, which know nothing of the driver.
mygpu_app_deps = [dep_mygpu_gl, dependency('libpng'), dep_dl, dep_m]

idep_mygpu_app = declare_dependency(
  link_with : static_library(
    'mygpu_app',
    ['app.c', 'frames.c', 'objects.c'],
    c_args : mygpu_c_args,
    dependencies : mygpu_app_deps,
    build_by_default : false,
  ),
  link_args : '-Wl,--export-dynamic-symbol=ioctl',
  include_directories : include_directories('.'),
  dependencies : mygpu_app_deps,
)

prog_compare_images = executable(
  'compare-images',
  'compare_images.c',
  c_args : mygpu_c_args,
  dependencies : idep_mygpu_app,
  build_by_default : false,
)
