# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files += files(
  'mygpu_ahead.c',
  'mygpu_blit.c',
  'mygpu_bptc_tables.c',
  'mygpu_buffer.c',
  'mygpu_copy.c',
  'mygpu_decode.c',
  'mygpu_mirror.c',
  'mygpu_texture_map.c',
)
