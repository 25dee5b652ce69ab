# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

idep_nir_ext = declare_dependency(
  link_with : static_library(
    'nir_ext',
    files(
      'nir_ext_access_size.c',
      'nir_ext_alignment.c',
      'nir_ext_atomic_counters.c',
      'nir_ext_barriers.c',
      'nir_ext_tess_io.c',
    ),
    c_args : mygpu_c_args,
    include_directories : [inc_include, inc_src],
    dependencies : [idep_nir_headers, idep_mesautil],
    gnu_symbol_visibility : 'hidden',
    build_by_default : false,
  ),
  dependencies : idep_nir,
)
