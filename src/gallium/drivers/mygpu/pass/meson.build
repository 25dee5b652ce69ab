# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files += files(
  'mygpu_arena.c',
  'mygpu_batch.c',
  'mygpu_clear.c',
  'mygpu_culling.c',
  'mygpu_depth.c',
  'mygpu_framebuffer.c',
  'mygpu_late_code.c',
  'mygpu_launches.c',
  'mygpu_resolve.c',
  'mygpu_rounds.c',
  'mygpu_stacks.c',
  'mygpu_submit.c',
  'mygpu_tiles.c',
  'mygpu_twins.c',
  'mygpu_waiting.c',
)
