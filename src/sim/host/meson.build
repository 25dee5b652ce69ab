# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

idep_mygpu_sim_host = declare_dependency(
  sources : files('sim_host.c', 'sim_queue.c'),
  dependencies : [idep_mygpu_sim, idep_mesautil, dep_thread],
)
