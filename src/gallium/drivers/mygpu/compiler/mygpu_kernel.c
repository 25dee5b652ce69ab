/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Makes the kernels that were compiled at build time follow today's flags. */

#include "mygpu_kernel.h"

#include "util/u_memory.h"
#include "nir_serialize.h"

static void
compile_again(const struct mygpu_kernel *kernel, struct mygpu_binary *out)
{
   struct blob_reader reader;

   blob_reader_init(&reader, kernel->nir, kernel->nir_size);

   nir_shader *nir = nir_deserialize(NULL, &mygpu_nir_options, &reader);
   nir->info.name = kernel->name;
   mygpu_compile_nir(nir, MYGPU_ENTRY_KERNEL, out);
   ralloc_free(nir);
}

bool
mygpu_kernel_binary(const struct mygpu_kernel *kernel, struct mygpu_binary *out)
{
   if (mygpu_compiler_cache_flags()) {
      compile_again(kernel, out);
   } else {
      out->info = kernel->info;
      out->code = mem_dup(kernel->code, kernel->info.code_size);
   }
   return out->code;
}
