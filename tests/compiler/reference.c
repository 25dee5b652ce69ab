/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An interpreter for the NIR that the tests build: variables rather than phis,
 * and lanes in step under a mask. Arithmetic is NIR's own constant folding, so
 * it shares nothing with the compiler or the simulator.
 */

#include "machine.h"
#include "nir_constant_expressions.h"

#define LANES       MYGPU_WARP_SIZE
#define COMPONENTS  MYGPU_CALL_ARGS
#define SHARED_SIZE (32 * 1024)

typedef nir_const_value lane_values[LANES][COMPONENTS];

struct warp {
   const struct program *program;
   uint8_t *memory;
   uint8_t *shared;
   unsigned block, first_thread;
};

struct frame {
   const struct warp *warp;
   lane_values *values;
   /* From each variable to its elements, LANES values each. */
   struct hash_table *variables;
   lane_values *arguments;
   nir_const_value result[LANES];
   uint32_t active;
};

static void run_shader(struct frame *f, nir_shader *nir);

static nir_const_value *
src_of(const struct frame *f, nir_src src, unsigned lane)
{
   return f->values[src.ssa->index][lane];
}

static uint64_t
uint_of(const struct frame *f, nir_src src, unsigned lane)
{
   return nir_const_value_as_uint(*src_of(f, src, lane), src.ssa->bit_size);
}

static void
run_alu(struct frame *f, const nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   unsigned bits =
      nir_alu_type_get_type_size(info->output_type) ? 0 : alu->def.bit_size;

   for (unsigned i = 0; !bits && i < info->num_inputs; i++) {
      if (!nir_alu_type_get_type_size(info->input_types[i]))
         bits = alu->src[i].src.ssa->bit_size;
   }

   u_foreach_bit(lane, f->active) {
      nir_const_value storage[COMPONENTS][COMPONENTS], *srcs[COMPONENTS];

      for (unsigned i = 0; i < info->num_inputs; i++) {
         srcs[i] = storage[i];
         for (unsigned c = 0; c < nir_ssa_alu_instr_src_components(alu, i); c++)
            srcs[i][c] =
               src_of(f, alu->src[i].src, lane)[alu->src[i].swizzle[c]];
      }

      nir_eval_const_opcode(alu->op, f->values[alu->def.index][lane], NULL,
                            alu->def.num_components, bits ? bits : 32, srcs, 0);
   }
}

static nir_const_value
combine(nir_op op, unsigned bits, nir_const_value x, nir_const_value y)
{
   nir_const_value result = {0};

   nir_eval_const_opcode(op, &result, NULL, 1, bits,
                         (nir_const_value *[]){&x, &y}, 0);
   return result;
}

static nir_const_value *
element(struct frame *f, nir_src src, unsigned lane)
{
   nir_deref_instr *deref = nir_src_as_deref(src);
   const nir_variable *var = nir_deref_instr_get_variable(deref);
   nir_const_value *elements = _mesa_hash_table_search(f->variables, var)->data;
   const uint64_t index = deref->deref_type == nir_deref_type_array
                             ? uint_of(f, deref->arr.index, lane)
                             : 0;

   return &elements[index * LANES + lane];
}

static uint8_t *
address(const struct frame *f, nir_intrinsic_instr *intr, unsigned lane)
{
   const uint64_t offset = uint_of(f, *nir_get_io_offset_src(intr), lane);

   return nir_is_shared_access(intr) ? f->warp->shared + offset
                                     : f->warp->memory + (offset - MEMORY_VA);
}

static void
load(nir_const_value *values, const nir_def *def, const uint8_t *bytes)
{
   const size_t size = def->bit_size / 8;

   for (unsigned c = 0; c < def->num_components; c++) {
      values[c].u64 = 0;
      memcpy(&values[c], bytes + c * size, size);
   }
}

static void
store(const nir_const_value *values, const nir_def *def, unsigned mask,
      uint8_t *bytes)
{
   const size_t size = def->bit_size / 8;

   u_foreach_bit(c, mask)
      memcpy(bytes + c * size, &values[c], size);
}

static void
run_atomic(struct frame *f, nir_intrinsic_instr *intr, unsigned lane)
{
   nir_const_value *old = f->values[intr->def.index][lane];
   nir_const_value value = *src_of(f, intr->src[1], lane);
   const nir_atomic_op op = nir_intrinsic_atomic_op(intr);

   load(old, &intr->def, address(f, intr, lane));

   if (op == nir_atomic_op_cmpxchg) {
      value = old->u64 == uint_of(f, intr->src[1], lane)
                 ? *src_of(f, intr->src[2], lane)
                 : *old;
   } else if (op != nir_atomic_op_xchg) {
      value =
         combine(nir_atomic_op_to_alu(op), intr->def.bit_size, *old, value);
   }

   store(&value, &intr->def, 1, address(f, intr, lane));
}

static bool
run_memory(struct frame *f, nir_intrinsic_instr *intr, unsigned lane)
{
   struct parameters parameters = {.memory = MEMORY_VA};

   switch (intr->intrinsic) {
   case nir_intrinsic_load_deref:
      f->values[intr->def.index][lane][0] = *element(f, intr->src[0], lane);
      return true;
   case nir_intrinsic_store_deref:
      *element(f, intr->src[0], lane) = *src_of(f, intr->src[1], lane);
      return true;

   case nir_intrinsic_load_push_constant:
      memcpy(parameters.words, f->warp->program->words,
             sizeof(parameters.words));
      load(f->values[intr->def.index][lane], &intr->def,
           (uint8_t *)&parameters + uint_of(f, intr->src[0], lane));
      return true;
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_load_shared:
      load(f->values[intr->def.index][lane], &intr->def,
           address(f, intr, lane));
      return true;
   case nir_intrinsic_store_global:
   case nir_intrinsic_store_shared:
      store(src_of(f, intr->src[0], lane), intr->src[0].ssa,
            nir_intrinsic_write_mask(intr), address(f, intr, lane));
      return true;

   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      run_atomic(f, intr, lane);
      return true;

   case nir_intrinsic_return_mygpu:
      f->result[lane] = *src_of(f, intr->src[0], lane);
      return true;
   default:
      return intr->intrinsic == nir_intrinsic_barrier;
   }
}

static uint32_t
lanes_equal_to(const struct frame *f, nir_src src, uint64_t value)
{
   uint32_t mask = 0;

   u_foreach_bit(lane, f->active)
      mask |= (uint32_t)(uint_of(f, src, lane) == value) << lane;
   return mask;
}

static uint64_t
reduce(const struct frame *f, const nir_intrinsic_instr *intr, uint32_t lanes)
{
   const nir_op op = nir_intrinsic_reduction_op(intr);
   const unsigned bits = intr->def.bit_size;
   nir_const_value total = nir_alu_binop_identity(op, bits);

   u_foreach_bit(lane, lanes & f->active)
      total = combine(op, bits, total, *src_of(f, intr->src[0], lane));
   return nir_const_value_as_uint(total, bits);
}

static uint64_t
difference(const struct frame *f, nir_src src, unsigned lane, unsigned bit)
{
   return fui(src_of(f, src, lane | bit)->f32 -
              src_of(f, src, lane & ~bit)->f32);
}

static uint64_t
evaluate(const struct frame *f, const nir_intrinsic_instr *intr, unsigned lane)
{
   const nir_src *src = intr->src;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_local_invocation_index:
      return f->warp->first_thread + lane;
   case nir_intrinsic_load_subgroup_invocation:
      return lane;
   case nir_intrinsic_load_subgroup_id:
      return f->warp->first_thread / LANES;
   case nir_intrinsic_load_workgroup_id:
      return f->warp->block;
   case nir_intrinsic_load_argument_mygpu:
      return (*f->arguments)[lane][nir_intrinsic_base(intr)].u32;

   case nir_intrinsic_ballot:
      return lanes_equal_to(f, src[0], true);
   case nir_intrinsic_vote_any:
      return lanes_equal_to(f, src[0], true) != 0;
   case nir_intrinsic_vote_all:
      return lanes_equal_to(f, src[0], false) == 0;
   case nir_intrinsic_match_any_mygpu:
      return lanes_equal_to(f, src[0], uint_of(f, src[0], lane));
   case nir_intrinsic_reduce:
      return reduce(f, intr, ~0u);
   case nir_intrinsic_inclusive_scan:
      return reduce(f, intr, BITFIELD_MASK(lane + 1));
   case nir_intrinsic_exclusive_scan:
      return reduce(f, intr, BITFIELD_MASK(lane));

   case nir_intrinsic_read_first_invocation:
      return uint_of(f, src[0], ffs((int)f->active) - 1);
   case nir_intrinsic_shuffle:
      return uint_of(f, src[0], uint_of(f, src[1], lane));
   case nir_intrinsic_shuffle_xor:
      return uint_of(f, src[0], lane ^ uint_of(f, src[1], lane));
   case nir_intrinsic_quad_broadcast:
      return uint_of(f, src[0], (lane & ~3u) + uint_of(f, src[1], lane));
   case nir_intrinsic_quad_swap_diagonal:
      return uint_of(f, src[0], lane ^ 3);

   case nir_intrinsic_ddx_fine:
      return difference(f, src[0], lane, 1);
   case nir_intrinsic_ddy_fine:
      return difference(f, src[0], lane, 2);
   case nir_intrinsic_ddx_coarse:
      return difference(f, src[0], lane & ~3u, 1);
   case nir_intrinsic_ddy_coarse:
      return difference(f, src[0], lane & ~3u, 2);

   default:
      nir_print_instr(&intr->instr, stderr);
      abort();
   }
}

static void
run_intrinsic(struct frame *f, nir_intrinsic_instr *intr)
{
   if (intr->intrinsic == nir_intrinsic_call_mygpu) {
      struct frame callee = {
         .warp = f->warp,
         .arguments = &f->values[intr->src[1].ssa->index],
      };

      run_shader(&callee, f->warp->program->function);
      for (unsigned lane = 0; lane < LANES; lane++)
         f->values[intr->def.index][lane][0] = callee.result[lane];
      return;
   }

   u_foreach_bit(lane, f->active) {
      if (!run_memory(f, intr, lane)) {
         f->values[intr->def.index][lane][0] = nir_const_value_for_raw_uint(
            evaluate(f, intr, lane), intr->def.bit_size);
      }
   }
}

static void
run_instr(struct frame *f, nir_instr *instr, uint32_t *broken)
{
   if (instr->type == nir_instr_type_alu) {
      run_alu(f, nir_instr_as_alu(instr));
   } else if (instr->type == nir_instr_type_intrinsic) {
      run_intrinsic(f, nir_instr_as_intrinsic(instr));
   } else if (instr->type == nir_instr_type_jump) {
      *broken |= f->active;
      f->active = 0;
   } else if (instr->type == nir_instr_type_load_const) {
      const nir_load_const_instr *constant = nir_instr_as_load_const(instr);
      u_foreach_bit(lane, f->active) {
         memcpy(f->values[constant->def.index][lane], constant->value,
                constant->def.num_components * sizeof(nir_const_value));
      }
   }
}

static void
run_list(struct frame *f, struct exec_list *list, uint32_t *broken)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      const uint32_t entering = f->active;
      if (!entering)
         return;

      if (node->type == nir_cf_node_block) {
         nir_foreach_instr(instr, nir_cf_node_as_block(node))
            run_instr(f, instr, broken);
      } else if (node->type == nir_cf_node_if) {
         nir_if *nif = nir_cf_node_as_if(node);
         const uint32_t taken = lanes_equal_to(f, nif->condition, true);

         f->active = taken;
         run_list(f, &nif->then_list, broken);
         f->active = entering & ~taken;
         run_list(f, &nif->else_list, broken);
         f->active = entering & ~*broken;
      } else {
         uint32_t left = 0;
         while (f->active)
            run_list(f, &nir_cf_node_as_loop(node)->body, &left);
         f->active = entering;
      }
   }
}

static void
run_shader(struct frame *f, nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   uint32_t broken = 0;

   f->variables = _mesa_pointer_hash_table_create(NULL);
   f->values = ralloc_array(f->variables, lane_values, impl->ssa_alloc);
   f->active = ~0u;

   nir_foreach_function_temp_variable(var, impl) {
      const unsigned length = MAX2(glsl_get_aoa_size(var->type), 1);
      _mesa_hash_table_insert(
         f->variables, var,
         rzalloc_array(f->variables, nir_const_value, length * LANES));
   }

   run_list(f, &impl->body, &broken);
   ralloc_free(f->variables);
}

void
run_reference(const struct program *program, void *memory)
{
   const unsigned threads = program->kernel->info.workgroup_size[0];
   struct warp warp = {
      .program = program, .memory = memory, .shared = calloc(1, SHARED_SIZE)};

   for (warp.block = 0; warp.block < program->blocks; warp.block++) {
      for (warp.first_thread = 0; warp.first_thread < threads;
           warp.first_thread += LANES)
         run_shader(&(struct frame){.warp = &warp}, program->kernel);
   }

   free(warp.shared);
}
