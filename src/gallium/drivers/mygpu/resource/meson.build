# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files = get_variable('mygpu_files', []) + files(
  'mygpu_blit.c',
  'mygpu_blit_kernel.c',
  'mygpu_bptc_tables.c',
  'mygpu_copy.c',
  'mygpu_decode.c',
  'mygpu_display.c',
  'mygpu_resource.c',
  'mygpu_transfer.c',
)
