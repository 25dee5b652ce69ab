/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_variant.h"

#include "util/blob.h"
#include "util/disk_cache.h"
#include "util/set.h"

#include "shader/mygpu_nir_compute.h"
#include "shader/mygpu_nir_fragment.h"
#include "shader/mygpu_nir_geometry.h"
#include "shader/mygpu_nir_tess.h"
#include "shader/mygpu_nir_vertex.h"
#include "shader/mygpu_nir_watchdog.h"

/* After this many sets of texture keys, a shader gets no code for new ones. */
#define MAX_TEXTURE_SETS 16

static uint32_t
hash_variant(const void *data)
{
   const struct mygpu_variant *variant = data;

   return _mesa_hash_data(&variant->key, variant->key_size);
}

static bool
variants_equal(const void *data_a, const void *data_b)
{
   const struct mygpu_variant *a = data_a, *b = data_b;

   return !memcmp(&a->key, &b->key, a->key_size);
}

void
mygpu_compile_variant(const struct mygpu_shader *shader,
                      struct mygpu_variant *variant,
                      struct mygpu_binary *binary)
{
   nir_shader *nir = nir_shader_clone(NULL, shader->nir);
   const struct mygpu_key *key = &variant->key;
   const enum mygpu_entry entry = nir->info.stage == MESA_SHADER_COMPUTE
                                     ? MYGPU_ENTRY_KERNEL
                                     : MYGPU_ENTRY_FUNCTION;

   /* The kernels write transform feedback, from the vertices in memory. */
   nir->xfb_info = NULL;
   mygpu_preprocess_nir(nir);

   /* Before each access gets its own bounds check. */
   if (shader->ssbo_count)
      NIR_PASS(_, nir, nir_ext_merge_accesses, nir_var_mem_ssbo);

   /* The loops that graphics stages add are short. */
   if (nir->info.stage != MESA_SHADER_COMPUTE)
      mygpu_nir_guard_loops(nir);

   if (key->clamp_vertex_color)
      NIR_PASS(_, nir, nir_lower_clamp_color_outputs);

   switch (nir->info.stage) {
   case MESA_SHADER_VERTEX:
      if (key->culls)
         mygpu_nir_lower_culling(nir, &key->vertex);
      else
         mygpu_nir_lower_vertex(nir, &key->vertex, shader->slots);
      break;
   case MESA_SHADER_TESS_CTRL:
      mygpu_nir_lower_tess_ctrl(nir, &key->inputs, shader->patch);
      break;
   case MESA_SHADER_TESS_EVAL:
      mygpu_nir_lower_tess_eval(nir, &key->inputs, shader->slots);
      break;
   case MESA_SHADER_GEOMETRY:
      mygpu_nir_lower_geometry(nir, key->inputs.vertex_slots, shader->slots);
      break;
   case MESA_SHADER_FRAGMENT:
      mygpu_nir_lower_fragment(nir, &key->fragment);
      break;
   default:
      mygpu_nir_lower_compute(nir, key->looped);
      break;
   }
   nir_validate_shader(nir, "after lowering the stage");

   mygpu_nir_lower_bindings(nir, key, &variant->extents);
   NIR_PASS(_, nir, nir_lower_vars_to_ssa);

   mygpu_lower_nir(nir, entry);
   NIR_PASS(_, nir, mygpu_nir_inline_textures, shader->routines,
            shader->nir->info.stage == MESA_SHADER_FRAGMENT);
   mygpu_compile_lowered_nir(nir, entry, binary);
   ralloc_free(nir);
}

/* What the disk cache holds of a variant, before its code. */
struct cached_variant {
   struct mygpu_shader_info info;
   struct mygpu_ubo_extents extents;
};

static bool
load_cached(struct disk_cache *cache, const cache_key id,
            struct mygpu_variant *variant, struct mygpu_binary *binary)
{
   size_t size;
   struct cached_variant *cached = disk_cache_get(cache, id, &size);

   if (!cached)
      return false;

   variant->extents = cached->extents;
   binary->info = cached->info;
   binary->code = memmove(cached, cached + 1, size - sizeof(*cached));
   return true;
}

static void
store_cached(struct disk_cache *cache, const cache_key id,
             const struct mygpu_variant *variant,
             const struct mygpu_binary *binary)
{
   const struct cached_variant header = {binary->info, variant->extents};
   struct blob blob;

   blob_init(&blob);
   blob_write_bytes(&blob, &header, sizeof(header));
   blob_write_bytes(&blob, binary->code, binary->info.code_size);
   if (!blob.out_of_memory)
      disk_cache_put(cache, id, blob.data, blob.size, NULL);
   blob_finish(&blob);
}

static void
compile_cached(struct disk_cache *cache, const struct mygpu_shader *shader,
               struct mygpu_variant *variant, struct mygpu_binary *binary)
{
   struct {
      blake3_hash shader;
      struct mygpu_key key;
   } identity;
   cache_key id;

   memcpy(identity.shader, shader->hash, sizeof(identity.shader));
   memcpy(&identity.key, &variant->key, variant->key_size);
   disk_cache_compute_key(cache, &identity,
                          sizeof(identity.shader) + variant->key_size, id);

   if (!load_cached(cache, id, variant, binary)) {
      mygpu_compile_variant(shader, variant, binary);
      store_cached(cache, id, variant, binary);
   }
}

static struct mygpu_variant *
create_variant(struct mygpu_programs *programs, struct mygpu_shader *shader,
               const struct mygpu_variant *wanted)
{
   struct mygpu_variant *variant =
      ralloc_memdup(shader, wanted, sizeof(*wanted));
   struct mygpu_binary binary;

   if (!variant)
      return NULL;

   if (programs->disk_cache)
      compile_cached(programs->disk_cache, shader, variant, &binary);
   else
      mygpu_compile_variant(shader, variant, &binary);

   if (!mygpu_program_upload(programs, &binary, &shader->nir->info,
                             &variant->program)) {
      ralloc_free(variant);
      return NULL;
   }

   _mesa_set_add(shader->variants, variant);
   return variant;
}

/* A mask of the textures in which two keys differ. */
static uint32_t
different_textures(const struct mygpu_shader *shader, const struct mygpu_key *a,
                   const struct mygpu_key *b)
{
   uint32_t mask = 0;

   for (unsigned i = 0; i < shader->texture_count; i++) {
      if (memcmp(&a->textures[i], &b->textures[i], sizeof(a->textures[i])))
         mask |= BITFIELD_BIT(i);
   }
   return mask;
}

/*
 * For a key that has no variant. Textures that keep changing become general
 * once the shader has had its share of variants, and those that never have stay
 * as they are. The mask only grows, so the compiling comes to an end.
 */
static void
limit_texture_sets(struct mygpu_shader *shader, struct mygpu_key *key)
{
   const bool is_full = shader->texture_sets == MAX_TEXTURE_SETS;

   set_foreach(shader->variants, entry)
   {
      const struct mygpu_variant *old = entry->key;
      const uint32_t different = different_textures(shader, key, &old->key);

      if (!different && !is_full)
         return;

      /* All variants agree outside the mask, so then any one will do. */
      shader->changing_textures |= different;
      if (is_full)
         break;
   }

   if (!is_full) {
      shader->texture_sets++;
      return;
   }

   /* General code cannot read the states of tiles. */
   u_foreach_bit(i, shader->changing_textures) {
      if (!key->textures[i].tiling)
         key->textures[i] = (struct mygpu_texture_key){.general = true};
   }
}

const struct mygpu_variant *
mygpu_shader_variant(struct mygpu_programs *programs,
                     struct mygpu_shader *shader, const struct mygpu_key *key)
{
   struct mygpu_variant wanted = {.key_size = shader->key_size};
   const struct mygpu_variant *variant = NULL;

   memcpy(&wanted.key, key, shader->key_size);

   simple_mtx_lock(&shader->lock);
   if (!shader->variants)
      shader->variants = _mesa_set_create(shader, hash_variant, variants_equal);

   if (shader->variants) {
      struct set_entry *entry = _mesa_set_search(shader->variants, &wanted);

      if (!entry) {
         limit_texture_sets(shader, &wanted.key);
         entry = _mesa_set_search(shader->variants, &wanted);
      }
      variant = entry ? entry->key : create_variant(programs, shader, &wanted);
   }
   simple_mtx_unlock(&shader->lock);

   return variant;
}

const struct mygpu_variant *
mygpu_culling_variant(struct mygpu_programs *programs,
                      struct mygpu_shader *shader,
                      const struct mygpu_variant *shading)
{
   const struct mygpu_variant *variant = p_atomic_read(&shading->culling);

   assert(shader->nir->info.stage == MESA_SHADER_VERTEX && !shading->key.culls);
   if (variant)
      return variant;

   struct mygpu_key key = shading->key;

   key.culls = true;
   key.clamp_vertex_color = false;
   variant = mygpu_shader_variant(programs, shader, &key);
   p_atomic_set(&((struct mygpu_variant *)shading)->culling, variant);
   return variant;
}
