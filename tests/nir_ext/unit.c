/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "unit.h"

#include "util/string_buffer.h"

#define PRINT _mesa_string_buffer_printf

static bool failed;

void
unit_check(bool ok, const char *what, int line)
{
   if (!ok)
      printf("# line %d: %s\n", line, what);
   failed |= !ok;
}

static void
describe_barrier(struct _mesa_string_buffer *out, nir_intrinsic_instr *intr)
{
   static const char *const scopes[] = {
      [SCOPE_NONE] = "none",         [SCOPE_INVOCATION] = "invocation",
      [SCOPE_SUBGROUP] = "subgroup", [SCOPE_WORKGROUP] = "workgroup",
      [SCOPE_DEVICE] = "device",     [SCOPE_QUEUE_FAMILY] = "queue",
   };
   const nir_variable_mode modes = nir_intrinsic_memory_modes(intr);
   const nir_memory_semantics semantics = nir_intrinsic_memory_semantics(intr);

   PRINT(out, "(%s, %s, %s%s%s%s%s%s%s)",
         scopes[nir_intrinsic_execution_scope(intr)],
         scopes[nir_intrinsic_memory_scope(intr)], modes ? "" : "-",
         modes & NIR_EXT_GLOBAL_MODES ? "g" : "",
         modes & nir_var_image ? "i" : "",
         modes & nir_var_shader_out ? "o" : "",
         modes & nir_var_mem_shared ? "s" : "",
         semantics & NIR_MEMORY_MAKE_AVAILABLE ? ", available" : "",
         semantics & NIR_MEMORY_MAKE_VISIBLE ? ", visible" : "");
}

static void
describe_access(struct _mesa_string_buffer *out, nir_intrinsic_instr *intr)
{
   const nir_src *buffer = nir_get_io_index_src(intr);
   const nir_src offset = *nir_get_io_offset_src(intr);
   const bool store = !nir_intrinsic_infos[intr->intrinsic].has_dest;
   const nir_def *data = store ? intr->src[0].ssa : &intr->def;

   if (nir_intrinsic_has_atomic_op(intr)) {
      static const char *const ops[] = {
         [nir_atomic_op_iadd] = "add",  [nir_atomic_op_umin] = "umin",
         [nir_atomic_op_umax] = "umax", [nir_atomic_op_iand] = "and",
         [nir_atomic_op_ior] = "or",    [nir_atomic_op_ixor] = "xor",
         [nir_atomic_op_xchg] = "xchg", [nir_atomic_op_cmpxchg] = "cmpxchg",
      };
      PRINT(out, " %s", ops[nir_intrinsic_atomic_op(intr)]);
   } else {
      PRINT(out, " %ux%u", data->num_components, data->bit_size);
   }

   if (buffer && nir_src_is_const(*buffer))
      PRINT(out, " #%" PRIu64, nir_src_as_uint(*buffer));

   if (nir_src_is_const(offset) && !nir_intrinsic_has_io_semantics(intr))
      PRINT(out, " @%" PRIu64, nir_src_as_uint(offset));

   /* The default alignment goes without saying. */
   if (nir_intrinsic_has_align_mul(intr) &&
       nir_intrinsic_align_mul(intr) != data->bit_size / 8) {
      PRINT(out, " align %u+%u", nir_intrinsic_align_mul(intr),
            nir_intrinsic_align_offset(intr));
   }

   if (store &&
       nir_intrinsic_write_mask(intr) != BITFIELD_MASK(data->num_components))
      PRINT(out, " mask %x", nir_intrinsic_write_mask(intr));

   if (nir_intrinsic_has_access(intr) &&
       (nir_intrinsic_access(intr) & ACCESS_COHERENT))
      PRINT(out, " coherent");
}

static void
describe_block(struct _mesa_string_buffer *out, nir_block *block)
{
   nir_foreach_instr(instr, block) {
      if (instr->type != nir_instr_type_intrinsic)
         continue;

      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
      const nir_intrinsic_info *info = &nir_intrinsic_infos[intr->intrinsic];
      const bool access = nir_get_io_offset_src(intr);

      if (intr->intrinsic == nir_intrinsic_use ||
          (!access && (info->flags & NIR_INTRINSIC_CAN_ELIMINATE)))
         continue;

      PRINT(out, " %s", info->name);
      if (intr->intrinsic == nir_intrinsic_barrier)
         describe_barrier(out, intr);
      else if (access)
         describe_access(out, intr);
      PRINT(out, ";");
   }
}

static void
describe_list(struct _mesa_string_buffer *out, struct exec_list *list)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
         describe_block(out, nir_cf_node_as_block(node));
         continue;
      }

      if (node->type == nir_cf_node_if) {
         PRINT(out, " if {");
         describe_list(out, &nir_cf_node_as_if(node)->then_list);
         describe_list(out, &nir_cf_node_as_if(node)->else_list);
      } else {
         PRINT(out, " loop {");
         describe_list(out, &nir_cf_node_as_loop(node)->body);
      }
      PRINT(out, " }");
   }
}

void
unit_expect(nir_builder *b, const char *expected, int line)
{
   nir_shader *nir = b->shader;
   struct _mesa_string_buffer *out = _mesa_string_buffer_create(nir, 256);

   nir_validate_shader(nir, "in a test");
   for (bool progress = true; progress;) {
      progress = nir_opt_constant_folding(nir);
      progress |= nir_opt_copy_prop(nir);
      progress |= nir_opt_cse(nir);
   }
   describe_list(out, &b->impl->body);

   const char *found = out->buf + (out->length > 0);
   if (strcmp(found, expected) != 0) {
      printf("# line %d\n# expected: %s\n# found:    %s\n", line, expected,
             found);
      failed = true;
   }
}

nir_def *
unit_input(nir_builder *b, unsigned number, unsigned bit_size)
{
   return nir_load_preamble(b, 1, bit_size, .base = number);
}

struct assignment {
   unsigned number;
   uint64_t value;
};

static bool
assign(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct assignment *a = data;

   if (intr->intrinsic != nir_intrinsic_load_preamble ||
       nir_intrinsic_base(intr) != a->number)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(&intr->def, nir_imm_intN_t(b, a->value, intr->def.bit_size));
   return true;
}

void
unit_set_input(nir_builder *b, unsigned number, uint64_t value)
{
   nir_shader_intrinsics_pass(b->shader, assign, nir_metadata_control_flow,
                              &(struct assignment){number, value});
}

int
unit_run(const struct unit_test *tests, unsigned count)
{
   static const nir_shader_compiler_options options = {0};

   glsl_type_singleton_init_or_ref();
   printf("1..%u\n", count);

   for (unsigned i = 0; i < count; i++) {
      nir_builder b = nir_builder_init_simple_shader(tests[i].stage, &options,
                                                     "%s", tests[i].name);

      b.shader->info.workgroup_size[0] = 64;
      b.shader->info.workgroup_size[1] = b.shader->info.workgroup_size[2] = 1;

      failed = false;
      tests[i].run(&b);
      printf("%s %u %s\n", failed ? "not ok" : "ok", i + 1, tests[i].name);
      ralloc_free(b.shader);
   }

   glsl_type_singleton_decref();
   return 0;
}
