# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

foreach test : [
  ['enable', 'sim'], ['frames', 'sim'], ['frames', 'cuda'], ['learning', 'sim'],
  ['mujoco', 'sim'], ['mujoco', 'cuda'], ['osmesa', 'sim'], ['wheel', 'sim'],
]
  test(
    'python-@0@-on-@1@'.format(test[0], test[1]),
    prog_python,
    args : [files('start.py'), test],
    suite : 'mygpu',
    timeout : 300,
  )
endforeach
