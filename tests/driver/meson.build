# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

driver_test_groups = [
  'assembly',
  'capacity',
  'compute',
  'culling',
  'effects',
  'failure',
  'hostile',
  'interpolation',
  'invariance',
  'joining',
  'lenience',
  'limits',
  'lines',
  'memory',
  'offsets',
  'passes',
  'points',
  'raster',
  'robustness',
  'rounds',
  'shadows',
  'state',
  'tessellation',
  'tiles',
  'twins',
  'updates',
]

driver_test_files = ['harness.c', 'hostile_programs.c', 'hostile_state.c',
                     'main.c', 'paths.c', 'profile.c']
foreach group : driver_test_groups
  driver_test_files += group + '.c'
endforeach

test_driver = executable(
  'test_driver',
  driver_test_files,
  c_args : mygpu_c_args,
  dependencies : idep_mygpu_app,
  build_by_default : false,
)

# Shuffled, so that a missing barrier shows, and with an arena that fills.
foreach group : driver_test_groups
  test(
    'driver-' + group,
    prog_env,
    args : [mygpu_run, '--device', 'sim', test_driver, group],
    env : {'MYGPU_SIM_SEED' : '1', 'MYGPU_ARENA_MIB' : '32'},
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 900,
  )
endforeach
