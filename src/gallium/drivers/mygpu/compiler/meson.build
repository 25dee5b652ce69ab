# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# Where the generator, and the test of forms.py, find their modules.
mygpu_forms_path = environment({
  'PYTHONPATH' : [meson.current_source_dir(), meson.current_source_dir() / '../isa'],
})

mgc_forms = custom_target(
  input : 'forms_gen.py',
  output : 'mgc_forms.c',
  command : [prog_python, '-B', '@INPUT@', '@OUTPUT@'],
  env : mygpu_forms_path,
  depend_files : files('forms.py'),
  # Which is made again when the ISA's table changes.
  depends : sm90_opcodes,
)

libmygpu_compiler = static_library(
  'mygpu_compiler',
  files(
    'arena.c',
    'balance_pipes.c',
    'branches.c',
    'builder.c',
    'compile.c',
    'cse.c',
    'dag.c',
    'dce.c',
    'demote_predicates.c',
    'encode.c',
    'exceptions.c',
    'flags.c',
    'forms.c',
    'ir.c',
    'isel.c',
    'isel_bytes.c',
    'isel_flatten.c',
    'isel_float.c',
    'isel_int.c',
    'isel_int64.c',
    'isel_intrinsic.c',
    'isel_memory.c',
    'legalize.c',
    'liveness.c',
    'lower_pseudo.c',
    'mygpu_kernel.c',
    'nir_census.c',
    'nir_counters.c',
    'nir_deep_breaks.c',
    'nir_lower.c',
    'nir_lower_memory.c',
    'nir_opt_addresses.c',
    'nir_opt_lanes.c',
    'nir_optimize.c',
    'nir_sink.c',
    'nir_unroll.c',
    'optimize.c',
    'predicate_selects.c',
    'print.c',
    'ra.c',
    'ra_blocks.c',
    'ra_copies.c',
    'ra_hints.c',
    'ra_spills.c',
    'reuse.c',
    'schedule_latency.c',
    'schedule_pressure.c',
    'scoreboards.c',
    'spacing.c',
    'stalls.c',
    'uniform.c',
    'uniform_addresses.c',
    'uniform_registers.c',
    'validate.c',
    'validate_ra.c',
  ),
  mgc_forms,
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : [idep_mesautil, idep_nir_headers, idep_mygpu_isa],
  gnu_symbol_visibility : 'hidden',
  build_by_default : false,
)

idep_mygpu_compiler = declare_dependency(
  link_with : libmygpu_compiler,
  dependencies : [idep_mesautil, idep_nir, idep_nir_ext, idep_mygpu_isa],
)
