# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

test_isa = executable(
  'test_isa',
  'test_isa.c',
  c_args : mygpu_c_args,
  include_directories : inc_mygpu,
  dependencies : [idep_mygpu_isa, idep_mesautil],
  build_by_default : false,
)

test('isa', test_isa, suite : 'mygpu', protocol : 'tap')

compare_nvdisasm = files('compare_nvdisasm.py')

test(
  'isa-nvdisasm',
  prog_python,
  args : [compare_nvdisasm, test_isa, mygpu_conda / 'bin/nvdisasm'],
  suite : 'mygpu',
)
