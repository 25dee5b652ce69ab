# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_files += files(
  'mygpu_attribs.c',
  'mygpu_bindings.c',
  'mygpu_bound.c',
  'mygpu_call.c',
  'mygpu_counting.c',
  'mygpu_derive.c',
  'mygpu_descriptors.c',
  'mygpu_dispatch.c',
  'mygpu_draw.c',
  'mygpu_guess.c',
  'mygpu_handles.c',
  'mygpu_hazards.c',
  'mygpu_pipeline.c',
  'mygpu_pipeline_amplify.c',
  'mygpu_pipeline_fragment.c',
  'mygpu_pipeline_setup.c',
  'mygpu_query.c',
  'mygpu_record.c',
  'mygpu_repeat.c',
  'mygpu_residents.c',
  'mygpu_sieve.c',
  'mygpu_variants.c',
)
