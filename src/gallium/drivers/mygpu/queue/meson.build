# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files += files(
  'mygpu_failure.c',
  'mygpu_options.c',
  'mygpu_resource.c',
  'mygpu_scratch.c',
  'mygpu_shared.c',
  'mygpu_spans.c',
  'mygpu_storage.c',
  'mygpu_tiled.c',
  'mygpu_timeline.c',
  'mygpu_timer.c',
  'mygpu_uses.c',
  'mygpu_work.c',
  'mygpu_writes.c',
  'mygpu_zero.c',
)
