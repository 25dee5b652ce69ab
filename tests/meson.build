# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

subdir('isa')
subdir('sim')
if fs.exists(mygpu_nvcc)
  subdir('ptxas')
endif
subdir('winsys')
subdir('compiler')
subdir('texture')
subdir('nir_ext')
subdir('clc')
subdir('driver')
subdir('frames')
subdir('sharing')
subdir('mesa')
subdir('apps')
subdir('python')
subdir('check-gpu')
subdir('tools')
