/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Getting machine code onto the device. All give NULL if memory runs out. */

#pragma once

#include "mygpu_screen.h"

bool mygpu_programs_init(struct mygpu_screen *screen);
void mygpu_programs_finish(struct mygpu_screen *screen);

/* Also frees the binary's code. */
bool mygpu_program_upload(struct mygpu_screen *screen,
                          struct mygpu_binary *binary, const shader_info *info,
                          struct mygpu_loaded *out);

/* One of the kernels compiled from kernels/ at build time. */
const struct mygpu_loaded *mygpu_kernel(struct mygpu_screen *screen,
                                        unsigned index);

typedef nir_shader *(*mygpu_kernel_builder)(const void *key);

/* The kernel that a builder makes of a key, built once for each screen. */
const struct mygpu_loaded *mygpu_built_kernel(struct mygpu_screen *screen,
                                              const char *name,
                                              mygpu_kernel_builder build,
                                              const void *key, size_t key_size);

static inline struct mygpu_launch
mygpu_launch_of(const struct mygpu_loaded *program, unsigned x, unsigned y,
                unsigned z, const void *params, size_t params_size)
{
   return (struct mygpu_launch){
      .name = program->name,
      .code = program->code,
      .registers = program->info.registers,
      .shared_size = program->info.shared_size,
      .grid = {x, y, z},
      .block = {program->block[0], program->block[1], program->block[2]},
      .params = params,
      .params_size = params_size,
   };
}
