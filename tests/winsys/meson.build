# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

winsys_tests = {}
foreach name : ['device', 'queues', 'node', 'cuda']
  winsys_tests += {
    name : executable(
      'test_winsys_' + name,
      files('test_' + name + '.c', 'harness.c', 'kernels.c'),
      c_args : mygpu_c_args,
      include_directories : [inc_mygpu, inc_nvidia_classes],
      dependencies : [idep_mygpu_winsys, idep_mygpu_isa],
      link_with : name == 'cuda' ? libmygpu_cuda_double : [],
      build_by_default : false,
    ),
  }
endforeach

winsys_runners = {
  'sim' : [mygpu_run, '--device', 'sim'],
  'cuda' : [
    '-u', 'CUDA_VISIBLE_DEVICES', 'LD_LIBRARY_PATH=' + mygpu_cuda_double_dir,
    mygpu_run, '--device', 'cuda',
  ],
}

foreach run : [
  ['device', 'sim'], ['device', 'cuda'], ['queues', 'sim'], ['queues', 'cuda'],
  ['node', 'sim'], ['cuda', 'cuda'],
]
  test(
    'winsys-@0@-on-@1@'.format(run[0], run[1]),
    prog_env,
    args : [winsys_runners[run[1]], winsys_tests[run[0]]],
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 120,
  )
endforeach

winsys_clients = {}
foreach name : ['platforms', 'sharing', 'growth', 'egl_devices', 'interop']
  winsys_clients += {
    name : executable(
      'test_winsys_' + name,
      files('test_' + name + '.c', 'client.c', 'harness.c'),
      name == 'growth' ? files('heap.c') : [],
      c_args : mygpu_c_args,
      include_directories : inc_mygpu,
      dependencies : [
        dep_mygpu_gl, dep_thread, dep_dl,
        name == 'platforms' ? [dependency('glx'), dep_x11, dep_gbm] : [],
      ],
      link_with : name == 'interop' ? [libmygpu_cuda, libmygpu_cuda_double] : [],
      build_by_default : false,
    ),
  }
endforeach

xvfb_run = [
  'xvfb-run', '--auto-servernum', '--server-args=-screen 0 64x64x24 -noreset',
  'env',
]

foreach run : [
  ['platforms', 'sim'], ['platforms', 'cuda'], ['sharing', 'sim'],
  ['sharing', 'cuda'], ['growth', 'sim'], ['growth', 'cuda'],
  ['egl_devices', 'cuda'], ['interop', 'cuda'],
]
  test(
    'winsys-@0@-on-@1@'.format(run[0], run[1]),
    prog_env,
    args : [
      run[0] == 'platforms' ? xvfb_run : [],
      winsys_runners[run[1]],
      winsys_clients[run[0]],
    ],
    is_parallel : run[0] != 'platforms',
    protocol : 'tap',
    suite : 'mygpu',
    timeout : 300,
  )
endforeach

fail_allocation = executable(
  'fail_allocation',
  files('fail_allocation.c', 'client.c', 'harness.c', 'heap.c'),
  c_args : mygpu_c_args,
  dependencies : dep_mygpu_gl,
  build_by_default : false,
)

foreach device, runner : winsys_runners
  test(
    'winsys-allocations-' + device,
    prog_env,
    args : [runner, prog_python.full_path(), files('test_allocations.py'),
            fail_allocation, libgallium_dri],
    suite : 'mygpu',
    timeout : 300,
  )
endforeach

test(
  'winsys-run',
  prog_python,
  args : [files('test_run.py'), get_option('prefix')],
  suite : 'mygpu',
)

test(
  'winsys-nvidia',
  prog_python,
  args : [
    files('test_nvidia.py'),
    mygpu_conda,
    executable(
      'write_cubin',
      'write_cubin.c',
      c_args : mygpu_c_args,
      include_directories : inc_mygpu,
      dependencies : idep_mygpu_winsys,
      build_by_default : false,
    ),
  ],
  suite : 'mygpu',
  timeout : 120,
)
