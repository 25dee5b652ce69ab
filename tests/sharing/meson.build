# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

test_sharing = executable(
  'test_sharing',
  files('main.c', 'objects.c', 'transfers.c'),
  c_args : mygpu_c_args,
  dependencies : [idep_mygpu_app, dep_thread],
  build_by_default : false,
)

test_stopped = executable(
  'test_stopped',
  files('stopped.c', '../winsys/client.c', '../winsys/harness.c'),
  c_args : mygpu_c_args,
  dependencies : dep_mygpu_gl,
  build_by_default : false,
)

# On one device queues run as late as they can, and on the other at random.
foreach device, run : {'sim' : ['0', '1', '500'], 'cuda' : ['1', '501', '200']}
  test(
    'sharing-on-' + device,
    prog_env,
    args : [winsys_runners[device], test_sharing, run[1], run[2]],
    env : {'MYGPU_SIM_ORDER' : run[0], 'NIR_DEBUG' : 'novalidate'},
    suite : 'mygpu',
    timeout : 300,
  )

  test(
    'sharing-stopped-on-' + device,
    prog_env,
    args : [winsys_runners[device], test_stopped],
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 300,
  )
endforeach
