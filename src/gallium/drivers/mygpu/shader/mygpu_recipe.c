/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_recipe.h"

#define XXH_INLINE_ALL
#include "util/xxhash.h"
#include "nir_builder.h"

struct finding {
   struct mygpu_recipe recipe;
   XXH64_state_t state;
   /* Constants have no numbers, since offsets are among them. */
   unsigned values, *numbers;
};

static void
add_word(struct finding *f, uint64_t word)
{
   XXH64_update(&f->state, &word, sizeof(word));
}

static void
add_source(struct finding *f, nir_scalar source)
{
   const bool is_const = nir_scalar_is_const(source);

   add_word(f, is_const ? UINT64_MAX : f->numbers[source.def->index]);
   add_word(f, is_const ? nir_scalar_as_uint(source) : source.comp);
}

static unsigned
exact_control(const nir_alu_instr *alu)
{
   return alu->fp_math_ctrl | nir_op_valid_fp_math_ctrl(alu->op, nir_fp_exact);
}

static void
add_alu(struct finding *f, const nir_alu_instr *alu)
{
   add_word(f, alu->op);
   add_word(f, exact_control(alu));
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      for (unsigned c = 0; c < nir_ssa_alu_instr_src_components(alu, i); c++)
         add_source(
            f, nir_get_scalar(alu->src[i].src.ssa, alu->src[i].swizzle[c]));
   }
}

/* Both return false for what is no ingredient. */
static bool
add_uniform(struct finding *f, const nir_intrinsic_instr *load)
{
   struct mygpu_recipe *recipe = &f->recipe;

   if (!nir_src_is_const(load->src[0]) || nir_src_as_uint(load->src[0]) ||
       !nir_src_is_const(load->src[1]) ||
       nir_src_as_uint(load->src[1]) >= MYGPU_MAX_UBO_SIZE)
      return false;

   const unsigned offset = nir_src_as_uint(load->src[1]);
   const unsigned size = load->def.num_components * load->def.bit_size / 8;
   const unsigned last = recipe->range_count - 1;

   if (recipe->range_count &&
       recipe->ranges[last].offset + recipe->ranges[last].size == offset) {
      recipe->ranges[last].size += size;
      return true;
   }

   if (recipe->range_count == MYGPU_RECIPE_RANGES)
      return false;

   recipe->ranges[recipe->range_count].offset = offset;
   recipe->ranges[recipe->range_count++].size = size;
   return true;
}

static bool
add_intrinsic(struct finding *f, const nir_intrinsic_instr *intr)
{
   add_word(f, intr->intrinsic);

   switch (intr->intrinsic) {
   case nir_intrinsic_load_ubo:
      return add_uniform(f, intr);

   case nir_intrinsic_load_input: {
      const unsigned i =
         nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]);

      if (i >= MYGPU_MAX_ATTRIBS)
         return false;

      f->recipe.attribs |= BITFIELD_BIT(i);
      add_word(f, i);
      add_word(f, nir_intrinsic_component(intr));
      return true;
   }

   case nir_intrinsic_store_output:
      add_word(f, nir_intrinsic_component(intr));
      add_word(f, nir_intrinsic_write_mask(intr));
      u_foreach_bit(c, nir_intrinsic_write_mask(intr))
         add_source(f, nir_get_scalar(intr->src[0].ssa, c));
      return true;

   default:
      return intr->intrinsic == nir_intrinsic_load_vertex_id ||
             intr->intrinsic == nir_intrinsic_load_instance_id;
   }
}

static bool
stores_position(const nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic &&
          nir_instr_as_intrinsic(instr)->intrinsic ==
             nir_intrinsic_store_output &&
          nir_intrinsic_io_semantics(nir_instr_as_intrinsic(instr)).location ==
             VARYING_SLOT_POS;
}

static bool
mark_source(nir_src *src, void *needed)
{
   BITSET_SET((BITSET_WORD *)needed, src->ssa->index);
   return true;
}

/* Lists the instructions that the position takes, from the last to the first.
 * Returns false if any is under control flow. It only reads the shader.
 */
static bool
list_steps(nir_function_impl *impl, struct util_dynarray *steps)
{
   BITSET_WORD *needed = BITSET_CALLOC(impl->ssa_alloc);
   bool is_straight = true;

   nir_foreach_block_reverse(block, impl) {
      nir_foreach_instr_reverse(instr, block)
      {
         const nir_def *def = nir_instr_def(instr);

         if (instr->type == nir_instr_type_jump)
            is_straight &= nir_instr_as_jump(instr)->type == nir_jump_break ||
                           nir_instr_as_jump(instr)->type == nir_jump_continue;
         if (!(def ? BITSET_TEST(needed, def->index) : stores_position(instr)))
            continue;

         is_straight &= block->cf_node.parent == &impl->cf_node;
         nir_foreach_src(instr, mark_source, needed);
         util_dynarray_append(steps, instr);
      }
   }

   free(needed);
   return is_straight && steps->size;
}

static bool
add_step(struct finding *f, nir_instr *instr)
{
   const nir_def *def = nir_instr_def(instr);

   if (instr->type == nir_instr_type_load_const)
      return true;

   if (def) {
      f->numbers[def->index] = f->values++;
      add_word(f, def->num_components << 8 | def->bit_size);
   }

   if (instr->type == nir_instr_type_alu) {
      add_alu(f, nir_instr_as_alu(instr));
      return true;
   }

   return instr->type == nir_instr_type_intrinsic &&
          add_intrinsic(f, nir_instr_as_intrinsic(instr));
}

struct mygpu_recipe
mygpu_fix_recipe(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct util_dynarray steps = UTIL_DYNARRAY_INIT;
   struct finding f = {.numbers = malloc(impl->ssa_alloc * sizeof(*f.numbers))};
   bool is_plain = list_steps(impl, &steps);

   assert(nir->info.stage == MESA_SHADER_VERTEX);
   XXH64_reset(&f.state, 0);
   util_dynarray_foreach_reverse(&steps, nir_instr *, step)
      is_plain = is_plain && add_step(&f, *step);

   util_dynarray_foreach(&steps, nir_instr *, step) {
      if (is_plain && (*step)->type == nir_instr_type_alu)
         nir_instr_as_alu(*step)->fp_math_ctrl =
            exact_control(nir_instr_as_alu(*step));
   }

   util_dynarray_fini(&steps);
   free(f.numbers);
   f.recipe.hash = XXH64_digest(&f.state) | 1;
   return is_plain ? f.recipe : (struct mygpu_recipe){0};
}

nir_shader *
mygpu_position_nir(nir_shader *nir)
{
   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_VERTEX,
                                                  nir->options, "position");
   struct hash_table *copies = _mesa_pointer_hash_table_create(NULL);
   struct util_dynarray steps = UTIL_DYNARRAY_INIT;
   ASSERTED const bool is_straight =
      list_steps(nir_shader_get_entrypoint(nir), &steps);

   assert(is_straight);
   util_dynarray_foreach_reverse(&steps, nir_instr *, step)
      nir_builder_instr_insert(&b,
                               nir_instr_clone_deep(b.shader, *step, copies));

   util_dynarray_fini(&steps);
   ralloc_free(copies);

   b.shader->info.io_lowered = true;
   b.shader->info.num_ubos = 1;
   b.shader->info.outputs_written = VARYING_BIT_POS;
   b.shader->info.float_controls_execution_mode =
      nir->info.float_controls_execution_mode;
   return b.shader;
}

struct mygpu_recipe
mygpu_keyed_recipe(const struct mygpu_recipe *recipe,
                   const struct mygpu_vertex_key *key)
{
   struct mygpu_recipe keyed = *recipe;

   u_foreach_bit(i, recipe->attribs) {
      if (!key->attribs[i].format)
         return (struct mygpu_recipe){0};

      keyed.hash =
         XXH64(&key->attribs[i], sizeof(key->attribs[i]), keyed.hash) | 1;
   }

   return keyed;
}
