# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# The prefix's programs start with no search path set. Unlike a RUNPATH, an
# RPATH also finds what their libraries need.
mygpu_program_link_args = [
  ld_args_gc_sections, '-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib',
]

# For libraries that use whichever libEGL the program has.
idep_mygpu_egl_headers = dependency('egl').partial_dependency(
  compile_args : true,
  includes : true,
)

subdir('app')
subdir('demo')
subdir('mygpu-cc')
subdir('mygpu-run')
subdir('libmygpu_cuda')
subdir('libosmesa')
