/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Loads cubins that hold one kernel with one parameter. */

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "double.h"

#define SHT_CUDA_INFO  0x70000000
#define STO_CUDA_ENTRY 0x10

#define FORMAT_SIZED        4
#define ATTR_PARAM_CBANK    0x0a
#define ATTR_MIN_STACK_SIZE 0x12
#define ATTR_REGCOUNT       0x2f

#define DEFAULT_SHARED_SIZE (48 * 1024)
#define MAX_SHARED_SIZE     (227 * 1024)

/* More would make CUDA grow the application's stacks for good. */
#define MAX_STACK_SIZE 1024

/* NVIDIA's driver keeps the instruction cache's prefetch inside a module. */
#define CODE_PADDING (64 * 1024)

struct CUmod_st {
   struct CUfunc_st function;
};

static void
read_attributes(const uint8_t *image, const Elf64_Shdr *section,
                struct CUfunc_st *function)
{
   const uint32_t *words = (const void *)(image + section->sh_offset);
   const uint32_t *end = words + section->sh_size / 4;

   while (words < end) {
      const bool is_sized = (words[0] & 0xff) == FORMAT_SIZED;
      const unsigned attribute = (words[0] >> 8) & 0xff;
      const unsigned count = is_sized ? (words[0] >> 16) / 4 : 0;

      if (count == 2 && attribute == ATTR_REGCOUNT)
         function->registers = words[2];
      if (count == 2 && attribute == ATTR_MIN_STACK_SIZE)
         function->stack_size = words[2];
      if (count == 2 && attribute == ATTR_PARAM_CBANK &&
          (words[2] & 0xffff) == DOUBLE_PARAMS_OFFSET)
         function->params_size = words[2] >> 16;
      words += 1 + count;
   }
}

/* Names the function, and returns the section with its code. */
static const Elf64_Shdr *
read_symbols(const uint8_t *image, const Elf64_Shdr *sections,
             const Elf64_Shdr *table, struct CUfunc_st *function)
{
   const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
   const char *strings =
      (const char *)image + sections[table->sh_link].sh_offset;

   for (unsigned i = 0; i < table->sh_size / sizeof(*symbols); i++) {
      if (symbols[i].st_other == STO_CUDA_ENTRY) {
         snprintf(function->name, sizeof(function->name), "%s",
                  strings + symbols[i].st_name);
         return &sections[symbols[i].st_shndx];
      }
   }
   return NULL;
}

static CUresult
load(CUcontext context, const uint8_t *image, struct CUfunc_st *function)
{
   const Elf64_Ehdr *header = (const void *)image;
   if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
       header->e_machine != EM_CUDA)
      return CUDA_ERROR_INVALID_IMAGE;
   if ((header->e_flags & 0xff) != context->gpu.capability)
      return CUDA_ERROR_NO_BINARY_FOR_GPU;

   const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
   const Elf64_Shdr *text = NULL;
   for (unsigned i = 0; i < header->e_shnum; i++) {
      if (sections[i].sh_type == SHT_CUDA_INFO)
         read_attributes(image, &sections[i], function);
      if (sections[i].sh_type == SHT_SYMTAB)
         text = read_symbols(image, sections, &sections[i], function);
      if (sections[i].sh_type == SHT_NOBITS && sections[i].sh_info)
         function->static_shared_size = sections[i].sh_size;
   }

   if (!text || text->sh_offset % 128 || !function->registers ||
       function->params_size > DOUBLE_MAX_PARAMS ||
       function->stack_size > MAX_STACK_SIZE)
      return CUDA_ERROR_INVALID_IMAGE;

   void *code;
   const CUresult result = double_alloc(context, text->sh_size + CODE_PADDING,
                                        &function->code, &code);
   if (!result)
      memcpy(code, image + text->sh_offset, text->sh_size);
   return result;
}

CUresult
cuModuleLoadData(CUmodule *out, const void *image)
{
   DOUBLE_ENTER(context, DOUBLE_UNSAFE);

   CUmodule module = calloc(1, sizeof(*module));
   if (!module)
      return CUDA_ERROR_OUT_OF_MEMORY;

   const CUresult result = load(context, image, &module->function);
   if (result) {
      free(module);
      return result;
   }

   /* The real one does both too. */
   sim_scheduler_drain(&context->scheduler);
   sim_invalidate_instructions(context->dev);

   module->function.context = context;
   module->function.max_shared_size = DEFAULT_SHARED_SIZE;
   *out = module;
   return CUDA_SUCCESS;
}

CUresult
cuModuleUnload(CUmodule module)
{
   DOUBLE_ENTER(context, DOUBLE_CLEANUP);
   if (!module || module->function.context != context)
      return CUDA_ERROR_INVALID_HANDLE;

   const CUresult result = double_free(context, module->function.code, false);
   free(module);
   return result;
}

CUresult
cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (!module || module->function.context != context)
      return CUDA_ERROR_INVALID_HANDLE;
   if (strcmp(name, module->function.name) != 0)
      return CUDA_ERROR_NOT_FOUND;

   *function = &module->function;
   return CUDA_SUCCESS;
}

CUresult
cuFuncSetAttribute(CUfunction function, int attribute, int value)
{
   DOUBLE_ENTER(context, DOUBLE_SAFE);
   if (!function || function->context != context)
      return CUDA_ERROR_INVALID_HANDLE;
   if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
       value < 0 ||
       function->static_shared_size + value >
          DOUBLE_RESERVED_SHARED_SIZE + MAX_SHARED_SIZE)
      return CUDA_ERROR_INVALID_VALUE;

   function->max_shared_size = value;
   return CUDA_SUCCESS;
}
