/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_nir_lower_textures.h"

#include "nir_control_flow.h"

#include "compiler/mygpu_compiler.h"
#include "mygpu_lookup.h"
#include "mygpu_nir_handles.h"
#include "mygpu_nir_slopes.h"
#include "mygpu_table.h"

/* Beyond this many, all are dropped. Each takes some tens of KiB. */
#define MAX_ROUTINES 128

/* Where a bound instruction has its key, as two constant words. */
#define SRC_KEY nir_tex_src_backend1

/* What a routine may take. It reads source i with a load_preamble of base i. */
static const nir_tex_src_type sources[] = {
   nir_tex_src_texture_handle,
   nir_tex_src_coord,
   nir_tex_src_comparator,
   nir_tex_src_offset,
   nir_tex_src_bias,
   nir_tex_src_lod,
   nir_tex_src_min_lod,
   nir_tex_src_ms_index,
   nir_tex_src_ddx,
   nir_tex_src_ddy,
   MYGPU_TEX_SRC_SLOPE,
};

/* Everything that a routine's code depends on. It is hashed as bytes. */
struct routine_key {
   struct mygpu_lookup_options options;
   nir_texop op;
   enum glsl_sampler_dim dim;
   nir_alu_type dest_type;
   uint8_t is_array, component, dest_components, dest_bit_size;
   uint8_t components[ARRAY_SIZE(sources)];
   /* A mask of the coordinates that are zero, as a table's row often is. */
   uint8_t zero_axes;
};

DERIVE_HASH_TABLE(routine_key);

static nir_def *
bind_to_entry(nir_builder *b, nir_instr *instr, const void *key, nir_def *desc)
{
   nir_tex_instr *tex = nir_instr_as_tex(nir_instr_clone(b->shader, instr));
   int words[2];

   memcpy(words, key, sizeof(words));
   nir_def *key_words = nir_imm_ivec2(b, words[0], words[1]);

   nir_builder_instr_insert(b, &tex->instr);
   nir_tex_instr_add_src(tex, nir_tex_src_texture_handle, desc);
   nir_tex_instr_add_src(tex, SRC_KEY, key_words);
   return &tex->def;
}

static nir_def *
bind_to_handle(nir_builder *b, nir_tex_instr *tex,
               const struct mygpu_table *table, nir_def *handle)
{
   const struct mygpu_texture_key key = {.general = true};

   /* GL has one handle for both. */
   nir_steal_tex_src(tex, nir_tex_src_sampler_handle);
   return bind_to_entry(b, &tex->instr, &key,
                        mygpu_handle_descriptor(b, table->address(b), handle,
                                                MYGPU_TEXTURE_HANDLE));
}

static nir_def *
bind_to_unit(nir_builder *b, nir_tex_instr *tex,
             const struct mygpu_table *table)
{
   nir_def *index = nir_steal_tex_src(tex, nir_tex_src_texture_offset);
   const unsigned first = tex->texture_index;
   unsigned last = first;

   assert(first < MYGPU_MAX_TEXTURES);
   nir_steal_tex_src(tex, nir_tex_src_sampler_offset);

   /* All of an indexed array counts as used, so it ends by the next gap. */
   if (index) {
      index = nir_iadd_imm(b, index, first);
      while (last + 1 < MYGPU_MAX_TEXTURES &&
             BITSET_TEST(b->shader->info.textures_used, last + 1))
         last++;
   }

   return mygpu_table_lower(b, table, &tex->instr, index, first, last);
}

static bool
bind_texture(nir_builder *b, nir_tex_instr *tex, void *table)
{
   if (nir_get_tex_src(tex, SRC_KEY))
      return false;

   nir_def *handle = nir_steal_tex_src(tex, nir_tex_src_texture_handle);

   b->cursor = nir_before_instr(&tex->instr);
   nir_def_replace(&tex->def, handle ? bind_to_handle(b, tex, table, handle)
                                     : bind_to_unit(b, tex, table));
   return true;
}

bool
mygpu_nir_bind_textures(nir_shader *nir, const struct mygpu_texture_key *keys,
                        nir_def *(*table_address)(nir_builder *))
{
   const nir_lower_tex_options options = {
      .lower_txp = ~0u,
      .lower_tg4_offsets = true,
   };
   struct mygpu_table table = {keys, sizeof(*keys),
                               sizeof(struct mygpu_texture_desc), table_address,
                               bind_to_entry};

   nir_lower_tex(nir, &options);
   return nir_shader_tex_pass(nir, bind_texture, nir_metadata_none, &table);
}

static nir_shader *
build_routine(const struct routine_key *key)
{
   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT,
                                                  &mygpu_nir_options, "lookup");

   /* This only describes the lookup, and is never inserted. */
   nir_tex_instr *tex = nir_tex_instr_create(b.shader, ARRAY_SIZE(sources));
   tex->op = key->op;
   tex->sampler_dim = key->dim;
   tex->dest_type = key->dest_type;
   tex->is_array = key->is_array;
   tex->component = key->component;
   nir_def_init(&tex->instr, &tex->def, key->dest_components,
                key->dest_bit_size);

   tex->num_srcs = 0;
   for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
      const unsigned bits = sources[i] == nir_tex_src_texture_handle ? 64 : 32;

      if (!key->components[i])
         continue;

      nir_def *value =
         nir_load_preamble(&b, key->components[i], bits, .base = i);
      u_foreach_bit(axis, sources[i] == nir_tex_src_coord ? key->zero_axes : 0)
         value = nir_vector_insert_imm(&b, value, nir_imm_int(&b, 0), axis);
      tex->src[tex->num_srcs++] = nir_tex_src_for_ssa(sources[i], value);
   }

   nir_def *desc = nir_get_tex_src(tex, nir_tex_src_texture_handle);
   nir_bindgen_return(&b, mygpu_build_lookup(&b, tex, key->options, desc));

   mygpu_lower_nir(b.shader, MYGPU_ENTRY_FUNCTION);
   NIR_PASS(_, b.shader, nir_opt_copy_prop);
   NIR_PASS(_, b.shader, nir_opt_cse);
   NIR_PASS(_, b.shader, nir_opt_dce);

   /* A copy has none of the garbage. */
   nir_shader *routine = nir_shader_clone(NULL, b.shader);
   ralloc_free(b.shader);
   return routine;
}

void
mygpu_routines_init(struct mygpu_routines *routines)
{
   simple_mtx_init(&routines->lock, mtx_plain);
   routines->table = NULL;
}

void
mygpu_routines_finish(struct mygpu_routines *routines)
{
   ralloc_free(routines->table);
   simple_mtx_destroy(&routines->lock);
}

/* A copy of the routine's body that belongs to a shader. */
static nir_function_impl *
copy_routine(struct mygpu_routines *routines, const struct routine_key *key,
             nir_shader *nir)
{
   simple_mtx_lock(&routines->lock);

   struct hash_entry *entry =
      routines->table ? _mesa_hash_table_search(routines->table, key) : NULL;
   nir_shader *routine = entry ? entry->data : build_routine(key);
   nir_function_impl *copy =
      nir_function_impl_clone(nir, nir_shader_get_entrypoint(routine));

   if (!entry) {
      if (!routines->table || routines->table->entries == MAX_ROUTINES) {
         ralloc_free(routines->table);
         routines->table = routine_key_table_create(NULL);
      }

      /* Without memory to keep it, it is built again next time. */
      const void *kept = ralloc_memdup(routine, key, sizeof(*key));
      if (kept && routines->table &&
          _mesa_hash_table_insert(routines->table, kept, routine))
         ralloc_steal(routines->table, routine);
      else
         ralloc_free(routine);
   }

   simple_mtx_unlock(&routines->lock);
   return copy;
}

static struct mygpu_texture_key
key_of(nir_tex_instr *tex)
{
   struct mygpu_texture_key key;
   uint32_t words[2];

   for (unsigned i = 0; i < ARRAY_SIZE(words); i++)
      words[i] = nir_scalar_as_uint(
         nir_scalar_resolved(nir_get_tex_src(tex, SRC_KEY), i));
   memcpy(&key, words, sizeof(key));
   return key;
}

static bool
is_zero(nir_def *def, unsigned component)
{
   const nir_scalar s = nir_scalar_resolved(def, component);

   return nir_scalar_is_const(s) && nir_scalar_as_uint(s) == 0;
}

/* A level of detail that is zero is left out, which gives shorter code. */
static unsigned
source_components(nir_tex_instr *tex, nir_tex_src_type type)
{
   nir_def *def = nir_get_tex_src(tex, type);

   return !def || (type == nir_tex_src_lod && is_zero(def, 0))
             ? 0
             : def->num_components;
}

struct inliner {
   struct mygpu_routines *routines;
   bool has_quads;
};

/* Puts the routine before the instruction, ending in its bindgen_return. */
static void
insert_routine(const struct inliner *in, nir_shader *nir, nir_tex_instr *tex)
{
   struct routine_key key;

   memset(&key, 0, sizeof(key));
   key.options.key = key_of(tex);
   key.options.has_quads = in->has_quads;
   key.options.flat_axes = tex->backend_flags;
   key.op = tex->op;
   key.dim = tex->sampler_dim;
   key.dest_type = tex->dest_type;
   key.is_array = tex->is_array;
   key.component = tex->component;
   key.dest_components = tex->def.num_components;
   key.dest_bit_size = tex->def.bit_size;
   for (unsigned i = 0; i < ARRAY_SIZE(sources); i++)
      key.components[i] = source_components(tex, sources[i]);
   for (unsigned i = 0; i < source_components(tex, nir_tex_src_coord); i++)
      key.zero_axes |= is_zero(nir_get_tex_src(tex, nir_tex_src_coord), i) << i;

   nir_function_impl *copy = copy_routine(in->routines, &key, nir);
   assert(exec_list_is_empty(&copy->locals));

   nir_foreach_block(block, copy) {
      nir_foreach_instr_safe(instr, block) {
         nir_intrinsic_instr *load = instr->type == nir_instr_type_intrinsic
                                        ? nir_instr_as_intrinsic(instr)
                                        : NULL;

         if (load && load->intrinsic == nir_intrinsic_load_preamble)
            nir_def_replace(
               &load->def,
               nir_get_tex_src(tex, sources[nir_intrinsic_base(load)]));
      }
   }

   nir_cf_list body;
   nir_cf_list_extract(&body, &copy->body);
   nir_cf_reinsert(&body, nir_before_instr(&tex->instr));
}

static bool
list_lookup(nir_builder *b, nir_tex_instr *tex, void *lookups)
{
   util_dynarray_append((struct util_dynarray *)lookups, tex);
   return false;
}

bool
mygpu_nir_inline_textures(nir_shader *nir, struct mygpu_routines *routines,
                          bool has_quads)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct util_dynarray lookups = UTIL_DYNARRAY_INIT;
   bool has_constants = false;

   nir_shader_tex_pass(nir, list_lookup, nir_metadata_all, &lookups);
   if (!lookups.size)
      return nir_no_progress(impl);
   if (has_quads)
      mygpu_nir_find_slopes(nir);

   util_dynarray_foreach(&lookups, nir_tex_instr *, tex) {
      for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
         for (unsigned c = 0; c < source_components(*tex, sources[i]); c++) {
            has_constants |= nir_scalar_is_const(
               nir_scalar_resolved(nir_get_tex_src(*tex, sources[i]), c));
         }
      }
   }

   const struct inliner in = {routines, has_quads};
   util_dynarray_foreach(&lookups, nir_tex_instr *, tex)
      insert_routine(&in, nir, *tex);
   nir_index_ssa_defs(impl);
   nir_progress(true, impl, nir_metadata_none);

   /* Before the results are connected. A result that is constant for one key
    * must not be folded into the shader, which could round it differently.
    */
   if (has_constants) {
      nir_opt_copy_prop(nir);
      nir_opt_constant_folding(nir);
   }

   util_dynarray_foreach(&lookups, nir_tex_instr *, tex) {
      nir_instr *end = nir_instr_prev(&(*tex)->instr);

      /* Folding may have given the instruction a new constant. */
      while (end->type == nir_instr_type_load_const)
         end = nir_instr_prev(end);
      assert(nir_instr_as_intrinsic(end)->intrinsic ==
             nir_intrinsic_bindgen_return);
      nir_def_replace(&(*tex)->def, nir_instr_as_intrinsic(end)->src[0].ssa);
      nir_instr_remove(end);
   }

   util_dynarray_fini(&lookups);
   return nir_progress(true, impl, nir_metadata_none);
}
