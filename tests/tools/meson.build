# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

foreach name : ['Compiler', 'Packages']
  test(
    'tools-' + name.to_lower(),
    prog_python,
    args : [files('test_tools.py'), get_option('prefix'),
            meson.project_build_root(), name],
    depends : prog_mygpu_scenes,
    suite : 'mygpu',
    timeout : 300,
  )
endforeach

foreach name : ['Capture', 'Frames', 'Measurements', 'Scenes', 'Threads']
  test(
    'bench-' + name.to_lower(),
    prog_python,
    args : ['-B', files('test_bench.py'), name],
    depends : [mygpu_bench_programs, mygpu_model_programs],
    suite : 'mygpu',
    timeout : 600,
  )
endforeach

test('tools-cts', prog_python, args : ['-B', files('test_cts.py')], suite : 'mygpu', timeout : 120)
test('tools-layers', prog_python, args : ['-B', files('test_layers.py')], suite : 'mygpu')
