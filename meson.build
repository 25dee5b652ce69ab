# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# mygpu builds as a part of Mesa. ci/fetch links our directories into Mesa's
# tree, where this file is mygpu/meson.build and is read before src/.

# Mesa reads these last, after src/compiler/nir_ext and the driver. mygpu-probe
# takes its random programs from the tests.
mygpu_subdirs = ['src/sim', 'tools', 'bench', 'tests', 'tools/mygpu-probe']

# Another compiler's new warning should not stop a user's release build.
mygpu_c_args = with_mesa_ndebug ? [] : ['-Werror']
mygpu_c_args += [
  '-Wextra',
  '-Wno-missing-field-initializers',
  '-Wno-override-init',
  '-Wno-sign-compare',
  '-Wno-type-limits',
  '-Wno-unused-parameter',
]

# ci/sanitize links with a sanitizer, and only our code is compiled for it.
mygpu_sanitized = false
foreach arg : get_option('c_link_args')
  if arg.startswith('-fsanitize=')
    mygpu_sanitized = true
    mygpu_c_args += [arg, '-O1', '-fno-omit-frame-pointer', '-Wno-error']
  endif
endforeach

install_headers(
  'include/mygpu_cuda.h',
  'include/mygpu_frames.h',
  'include/mygpu_version.h',
)

inc_mygpu = include_directories(
  'include',
  '../include',
  '../src',
  '../src/gallium/auxiliary',
  '../src/gallium/drivers',
  '../src/gallium/drivers/mygpu',
  '../src/gallium/include',
)

inc_nvidia_classes = include_directories(
  '../src/nouveau/headers',
  '../src/nouveau/headers/nvidia/classes',
)

idep_nir_ext = declare_dependency()
idep_mygpu_isa = declare_dependency()
idep_mygpu_compiler = declare_dependency()
idep_mygpu_kernels = declare_dependency()
idep_mygpu_winsys = declare_dependency()
idep_mygpu_sim = declare_dependency()

dep_mygpu_gl = [dependency('egl'), dependency('opengl')]

# Tests that draw go through the installed driver, as applications do.
mygpu_run = get_option('prefix') / get_option('bindir') / 'mygpu-run'
prog_env = find_program('env')

# ci/packages installs conda-forge's packages here when it can.
mygpu_conda = meson.project_build_root() / '..' / 'conda'

# NVIDIA's compiler, whose code the compiler and the simulator are checked by.
mygpu_nvcc = mygpu_conda / 'bin/nvcc'
