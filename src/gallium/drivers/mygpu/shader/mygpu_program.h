/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Getting machine code onto the device. All is thread-safe. */

#pragma once

#include "util/simple_mtx.h"

#include "compiler/mygpu_compiler.h"
#include "shader/mygpu_nir_lower_textures.h"
#include "shader/mygpu_workers.h"
#include "winsys/mygpu_device.h"

/* Machine code on the device. */
struct mygpu_loaded {
   const char *name;
   uint64_t code;
   struct mygpu_shader_info info;
   uint32_t block[3];
};

/* A screen's code. Each kernel is loaded on first use. */
struct mygpu_programs {
   struct mygpu_device *dev;
   /* May be NULL. Mesa makes one even if it is turned off. */
   struct disk_cache *disk_cache;
   bool caches_code;
   uint64_t last_serial;
   /* Whether any draw has been culled, which makes it likely for others. */
   bool has_culled;
   struct mygpu_routines routines;
   struct mygpu_workers workers;

   /* See mygpu_live_shaders.h. */
   simple_mtx_t shaders_lock;
   struct hash_table *shaders;

   simple_mtx_t lock;
   struct mygpu_loaded *kernels;
   struct hash_table *built;
};

/* Takes over the cache. Call finish even if this fails. */
bool mygpu_programs_init(struct mygpu_programs *programs,
                         struct mygpu_device *dev, struct disk_cache *cache);
void mygpu_programs_finish(struct mygpu_programs *programs);

/* Also frees the binary's code. Returns false if memory runs out. */
bool mygpu_program_upload(struct mygpu_programs *programs,
                          struct mygpu_binary *binary, const shader_info *info,
                          struct mygpu_loaded *out);

/* One of the kernels compiled from kernels/, or NULL if memory runs out. */
const struct mygpu_loaded *mygpu_kernel(struct mygpu_programs *programs,
                                        unsigned index);

typedef nir_shader *(*mygpu_kernel_builder)(const void *key);

/* The same for the kernel that a builder makes of a key. */
const struct mygpu_loaded *mygpu_built_kernel(struct mygpu_programs *programs,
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
