/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Compiles every kernel of an OpenCL C library to sm_90 code at build time,
 * and writes a C table of them and a header with their argument structs.
 */

#include "mygpu_clc.h"

#include <errno.h>

#include "compiler/mygpu_compiler.h"
#include "util/os_file.h"
#include "nir_serialize.h"

void
clc_fail(const char *subject, const char *problem)
{
   fprintf(stderr, "mygpu_clc: %s: %s\n", subject, problem);
   exit(EXIT_FAILURE);
}

static FILE *
create_file(const char *path)
{
   FILE *file = fopen(path, "w");

   if (!file)
      clc_fail(path, strerror(errno));
   return file;
}

static void
close_file(FILE *file, const char *path)
{
   if (ferror(file) || fclose(file))
      clc_fail(path, "cannot be written");
}

static void
print_header(FILE *out, const nir_shader *library, const char *prefix,
             char **includes)
{
   fprintf(out,
           "#include <stdalign.h>\n#include \"compiler/mygpu_kernel.h\"\n");
   for (; *includes; includes++)
      fprintf(out, "#include \"%s\"\n", *includes);
   fprintf(out, "\n");

   nir_foreach_entrypoint(kernel, library)
      clc_print_args_struct(out, kernel);

   nir_precomp_print_program_enum(out, library, prefix);
   fprintf(out, "extern const struct mygpu_kernel %s_kernels[", prefix);
   nir_print_uppercase(out, prefix);
   fprintf(out, "_NUM_PROGRAMS];\n");
}

/* Returns its size. */
static size_t
print_nir(FILE *out, const nir_shader *nir, const char *name, unsigned variant)
{
   struct blob blob;

   blob_init(&blob);
   nir_serialize(&blob, nir, true);
   if (blob.out_of_memory)
      clc_fail(name, "out of memory");

   const size_t size = blob.size;
   nir_precomp_print_blob(out, name, "nir", variant, (void *)blob.data, size,
                          true);
   blob_finish(&blob);
   return size;
}

/* Prints the code, and adds the variant's row to the table. */
static void
print_variant(FILE *out, char **table, const nir_shader *library,
              const nir_function *kernel, unsigned variant)
{
   nir_shader *nir = clc_build_variant(library, kernel, variant);
   struct mygpu_binary binary;

   /* Launches add shared memory, and the kernels keep within it. */
   nir->info.cs.has_variable_shared_mem = true;

   mygpu_preprocess_nir(nir, true);

   const size_t nir_size = print_nir(out, nir, kernel->name, variant);

   /* Flags in the build's environment must not reach the product. */
   mygpu_compile_nir_with_flags(nir, MYGPU_ENTRY_KERNEL,
                                MYGPU_COMPILER_DEBUG_VALIDATE, &binary);
   ralloc_free(nir);

   const struct mygpu_shader_info *info = &binary.info;

   nir_precomp_print_blob(out, kernel->name, "code", variant, binary.code,
                          info->code_size, true);
   free(binary.code);

   ralloc_asprintf_append(
      table,
      "   {.name = \"%s\", .workgroup_size = {%u, %u, %u}, .params_size = %u, "
      ".code = %s_%u_code,\n"
      "    .nir = %s_%u_nir, .nir_size = %zu,\n"
      "    .info = {.registers = %u, .shared_size = %u, .scratch_size = %u, "
      ".code_size = %u,\n"
      "             .stats = {.instructions = %u, .cycles = %u, .spills = %u, "
      ".fills = %u, .loops = %u, .exceptions = %u}}},\n",
      kernel->name, kernel->workgroup_size[0], kernel->workgroup_size[1],
      kernel->workgroup_size[2], clc_derive_layout(kernel).size, kernel->name,
      variant, kernel->name, variant, nir_size, info->registers,
      info->shared_size, info->scratch_size, info->code_size,
      info->stats.instructions, info->stats.cycles, info->stats.spills,
      info->stats.fills, info->stats.loops, info->stats.exceptions);
}

static void
print_source(FILE *out, const nir_shader *library, const char *prefix)
{
   char *table = ralloc_strdup(NULL, "");

   nir_foreach_entrypoint(kernel, library) {
      if (!kernel->workgroup_size[0])
         clc_fail(kernel->name, "declare it with KERNEL(workgroup size)");

      for (unsigned i = 0; i < nir_precomp_nr_variants(kernel); i++)
         print_variant(out, &table, library, kernel, i);
   }

   fprintf(out, "\nconst struct mygpu_kernel %s_kernels[] = {\n%s};\n", prefix,
           table);
   ralloc_free(table);
}

int
main(int argc, char **argv)
{
   if (argc < 5) {
      fprintf(stderr, "usage: mygpu_clc PREFIX IN.spv OUT.h OUT.c "
                      "[HEADER_TO_INCLUDE...]\n");
      return EXIT_FAILURE;
   }

   const char *prefix = argv[1], *input = argv[2];
   const char *header_path = argv[3], *source_path = argv[4];

   size_t size;
   void *spirv = os_read_file(input, &size);
   if (!spirv)
      clc_fail(input, strerror(errno));

   glsl_type_singleton_init_or_ref();

   nir_shader *library = clc_load_library(spirv, size / 4);
   FILE *header = create_file(header_path);
   FILE *source = create_file(source_path);

   nir_precomp_print_header(source, header, "The mygpu authors",
                            basename(header_path));
   print_header(header, library, prefix, &argv[5]);
   print_source(source, library, prefix);

   close_file(header, header_path);
   close_file(source, source_path);
   ralloc_free(library);
   glsl_type_singleton_decref();
   free(spirv);
   return EXIT_SUCCESS;
}
