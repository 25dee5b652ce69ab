# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# The tarball's programs start with no search path set. Unlike a RUNPATH, an
# RPATH also finds what their libraries need.
mygpu_program_link_args = [
  ld_args_gc_sections, '-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib',
]

subdir('app')
subdir('demo')
subdir('mygpu-cc')
subdir('mygpu-run')
subdir('libmygpu_cuda')
