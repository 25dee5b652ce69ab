# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files += files(
  'mygpu_format.c',
  'mygpu_image.c',
  'mygpu_layout.c',
  'mygpu_texel.c',
  'mygpu_texture.c',
)
