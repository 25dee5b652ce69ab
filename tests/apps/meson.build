# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

mygpu_app_programs = [prog_mygpu_demo, prog_compare_images]

if fs.exists(mygpu_conda / 'lib/libmujoco.so')
  mygpu_app_programs += executable(
    'humanoid',
    'humanoid.c',
    c_args : [mygpu_c_args, '-idirafter', mygpu_conda / 'include'],
    link_args : mygpu_conda / 'lib/libmujoco.so',
    build_rpath : mygpu_conda / 'lib',
    dependencies : [idep_mygpu_app, dep_thread],
    build_by_default : false,
  )
endif

mygpu_bench_programs = [prog_mygpu_scenes, mygpu_app_programs]
alias_target('bench-programs', mygpu_bench_programs)

foreach name : ['demo', 'glmark2', 'glxgears', 'humanoid', 'humanoid_costs',
                'libraries', 'piglit']
  test(
    'apps-' + name,
    prog_python,
    args : [files('test_apps.py'), name, get_option('prefix'),
            meson.project_build_root(), mygpu_conda],
    depends : mygpu_app_programs,
    suite : 'mygpu',
    timeout : 900,
  )
endforeach

foreach name : ['apitrace', 'moderngl', 'mujoco', 'osmesa', 'pyrender', 'vtk']
  test(
    'clients-' + name,
    prog_python,
    args : [files('test_clients.py'), name, get_option('prefix'),
            meson.project_build_root(), mygpu_conda],
    depends : prog_compare_images,
    suite : 'mygpu',
    timeout : 300,
  )
endforeach
