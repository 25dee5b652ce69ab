# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

subdir('app')
subdir('demo')
subdir('mygpu-cc')
subdir('mygpu-run')
subdir('libmygpu_cuda')
