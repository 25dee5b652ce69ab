/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_recipe.h"

#define XXH_INLINE_ALL
#include "util/xxhash.h"

struct finding {
   struct mygpu_recipe recipe;
   const struct mygpu_vertex_key *key;
   XXH64_state_t state;
   /* Constants have no numbers, since offsets are among them. */
   unsigned values;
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

   add_word(f, is_const ? UINT64_MAX : source.def->index);
   add_word(f, is_const ? nir_scalar_as_uint(source) : source.comp);
}

static void
add_alu(struct finding *f, const nir_alu_instr *alu)
{
   add_word(f, alu->op);
   add_word(f, alu->fp_math_ctrl);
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

      if (i >= MYGPU_MAX_ATTRIBS || !f->key->attribs[i].format)
         return false;

      f->recipe.attribs |= BITFIELD_BIT(i);
      add_word(f, i);
      add_word(f, nir_intrinsic_component(intr));
      XXH64_update(&f->state, &f->key->attribs[i], sizeof(f->key->attribs[i]));
      return true;
   }

   case nir_intrinsic_store_output:
      add_word(f, nir_intrinsic_io_semantics(intr).location);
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

struct mygpu_recipe
mygpu_find_recipe(nir_shader *nir, const struct mygpu_vertex_key *key)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct finding f = {.key = key};
   bool is_plain = exec_list_is_singular(&impl->body);

   XXH64_reset(&f.state, 0);
   nir_foreach_instr(instr, nir_start_block(impl)) {
      nir_def *def = nir_instr_def(instr);

      if (instr->type == nir_instr_type_load_const)
         continue;

      if (instr->type == nir_instr_type_alu)
         add_alu(&f, nir_instr_as_alu(instr));
      else
         is_plain &= instr->type == nir_instr_type_intrinsic &&
                     add_intrinsic(&f, nir_instr_as_intrinsic(instr));

      if (def) {
         def->index = f.values++;
         add_word(&f, def->num_components << 8 | def->bit_size);
      }
   }

   nir_index_ssa_defs(impl);
   f.recipe.hash = XXH64_digest(&f.state) | 1;
   return is_plain ? f.recipe : (struct mygpu_recipe){0};
}
