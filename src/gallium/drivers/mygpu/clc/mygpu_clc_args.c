/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Kernel arguments become push constants. So does the struct behind an argument
 * of type `constant struct T *`: Clang refuses a struct passed by value if it
 * holds pointers. We pass an opaque pointer (load_kernel_input), and lower the
 * loads through it once optimisation has exposed their deref chains.
 */

#include "mygpu_clc.h"

#include "abi/launch.h"

static nir_intrinsic_instr *
as_intrinsic(nir_def *def, nir_intrinsic_op op)
{
   nir_intrinsic_instr *intr = nir_def_as_intrinsic_or_null(def);

   return intr && intr->intrinsic == op ? intr : NULL;
}

/* The instruction that gave the pointer at the root of a deref chain. */
static nir_intrinsic_instr *
chain_root(nir_deref_instr *deref, nir_intrinsic_op op)
{
   while (nir_deref_instr_parent(deref))
      deref = nir_deref_instr_parent(deref);

   return deref->deref_type == nir_deref_type_cast
             ? as_intrinsic(deref->parent.ssa, op)
             : NULL;
}

static const struct glsl_type *
argument_type(const nir_function *kernel, unsigned index)
{
   nir_foreach_block(block, kernel->impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_deref)
            continue;

         nir_deref_instr *deref = nir_instr_as_deref(instr);
         nir_intrinsic_instr *param =
            chain_root(deref, nir_intrinsic_load_param);

         if (!param || nir_intrinsic_param_idx(param) != index)
            continue;

         if (nir_deref_mode_is(deref, nir_var_function_temp))
            clc_fail(kernel->name, "pass a struct as `constant struct T *`");

         if (nir_deref_mode_is(deref, nir_var_mem_constant) &&
             glsl_type_is_struct(deref->type))
            return deref->type;
      }
   }

   return kernel->params[index].type;
}

/* Optimisation loses the casts that tell which arguments are structs. */
void
clc_find_struct_args(nir_function *kernel)
{
   nir_precomp_foreach_arg(kernel, i)
      kernel->params[i].type = argument_type(kernel, i);
}

struct clc_layout
clc_derive_layout(const nir_function *kernel)
{
   struct clc_layout layout = {0};
   unsigned alignment = 1;

   nir_precomp_foreach_arg(kernel, i) {
      const struct glsl_type *type = kernel->params[i].type;

      layout.type[i] = type;
      layout.offset[i] = align(layout.size, glsl_get_cl_alignment(type));
      layout.size = layout.offset[i] + glsl_get_cl_size(type);
      alignment = MAX2(alignment, glsl_get_cl_alignment(type));
   }

   layout.size = align(layout.size, alignment);
   if (layout.size > MYGPU_MAX_PARAM_SIZE)
      clc_fail(kernel->name, "its arguments exceed MYGPU_MAX_PARAM_SIZE");

   return layout;
}

static void
print_member(FILE *out, const struct glsl_type *type, const char *name)
{
   if (glsl_type_is_struct(type)) {
      /* Clang names it "struct.TAG", or "struct.TAG.N". */
      const char *tag = strchr(glsl_get_type_name(type), '.') + 1;

      fprintf(out, "   struct %.*s %s;\n", (int)strcspn(tag, "."), tag, name);
      return;
   }

   const unsigned bits = glsl_get_bit_size(type);
   const unsigned size = glsl_get_cl_size(type);

   fprintf(out, "   alignas(%u) ", size);
   if (glsl_get_base_type(type) == GLSL_TYPE_FLOAT)
      fprintf(out, "float %s", name);
   else
      fprintf(out, "uint%u_t %s", bits, name);

   if (glsl_type_is_vector(type))
      fprintf(out, "[%u]", size * 8 / bits);
   fprintf(out, ";\n");
}

void
clc_print_args_struct(FILE *out, const nir_function *kernel)
{
   const struct clc_layout layout = clc_derive_layout(kernel);

   fprintf(out, "struct %s_args {\n", kernel->name);
   nir_precomp_foreach_arg(kernel, i)
      print_member(out, layout.type[i], kernel->params[i].name);
   fprintf(out, "};\n");

   nir_precomp_foreach_arg(kernel, i) {
      fprintf(out, "static_assert(offsetof(struct %s_args, %s) == %u, \"\");\n",
              kernel->name, kernel->params[i].name, layout.offset[i]);
   }
   fprintf(out, "static_assert(sizeof(struct %s_args) == %u, \"\");\n\n",
           kernel->name, layout.size);
}

static nir_def *
load_parameters(nir_builder *b, const nir_def *like, nir_def *offset,
                unsigned align_mul, unsigned align_offset)
{
   return nir_load_push_constant(b, like->num_components, like->bit_size,
                                 offset, .range = MYGPU_MAX_PARAM_SIZE,
                                 .align_mul = align_mul,
                                 .align_offset = align_offset);
}

struct binding {
   const nir_function *kernel;
   struct clc_layout layout;
   unsigned variant;
};

static bool
bind_arg(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_param)
      return false;

   const struct binding *binding = data;
   const unsigned index = nir_intrinsic_param_idx(intr);
   const struct glsl_type *type = binding->layout.type[index];
   const unsigned offset = binding->layout.offset[index];
   nir_def *value;

   b->cursor = nir_before_instr(&intr->instr);
   if (!type) {
      value = nir_imm_intN_t(b,
                             nir_precomp_decode_variant_index(
                                binding->kernel, binding->variant, index),
                             intr->def.bit_size);
   } else if (glsl_type_is_struct(type)) {
      value =
         nir_load_kernel_input(b, 1, 64, nir_imm_int(b, 0), .base = offset);
   } else {
      value = load_parameters(b, &intr->def, nir_imm_int(b, offset),
                              glsl_get_cl_alignment(type), 0);
   }

   nir_def_replace(&intr->def, value);
   return true;
}

/* Leaves the kernel without parameters. */
void
clc_bind_args(nir_function *kernel, unsigned variant)
{
   struct binding binding = {kernel, clc_derive_layout(kernel), variant};

   nir_function_intrinsics_pass(kernel->impl, bind_arg,
                                nir_metadata_control_flow, &binding);
   kernel->num_params = 0;
}

static nir_def *
chain_offset(nir_builder *b, nir_deref_instr *deref)
{
   nir_deref_instr *parent = nir_deref_instr_parent(deref);

   if (!parent) {
      return nir_imm_int64(
         b, nir_intrinsic_base(nir_src_as_intrinsic(deref->parent)));
   }

   return nir_explicit_io_address_from_deref(
      b, deref, chain_offset(b, parent),
      nir_address_format_32bit_offset_as_64bit);
}

static bool
lower_struct_load(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_deref)
      return false;

   nir_deref_instr *deref = nir_src_as_deref(intr->src[0]);
   if (!chain_root(deref, nir_intrinsic_load_kernel_input))
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(&intr->def,
                   load_parameters(b, &intr->def,
                                   nir_u2u32(b, chain_offset(b, deref)),
                                   intr->def.bit_size / 8, 0));
   return true;
}

static bool
reject_struct_pointer(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   if (intr->intrinsic == nir_intrinsic_load_kernel_input) {
      clc_fail(b->shader->info.name,
               "a pointer into a struct argument is stored or chosen at run "
               "time");
   }

   return false;
}

void
clc_lower_struct_args(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_struct_load,
            nir_metadata_control_flow, NULL);
   NIR_PASS(_, nir, nir_opt_dce);
   nir_shader_intrinsics_pass(nir, reject_struct_pointer, nir_metadata_all,
                              NULL);
}
