/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_compile.h"

#include "util/blob.h"
#include "util/disk_cache.h"

#include "shader/mygpu_nir_compute.h"
#include "shader/mygpu_nir_fragment.h"
#include "shader/mygpu_nir_geometry.h"
#include "shader/mygpu_nir_tess.h"
#include "shader/mygpu_nir_vertex.h"
#include "shader/mygpu_nir_watchdog.h"

/* Storage accesses are merged before they get their bounds checks. A position
 * with no recipe becomes exact in lowering, and until then the variant that
 * culls must take the same steps as the one that shades.
 */
static bool
needs_early_optimization(const struct mygpu_shader *shader)
{
   return shader->nir->info.num_ssbos ||
          (shader->nir->info.stage != MESA_SHADER_FRAGMENT &&
           !shader->recipe.hash);
}

/* Culling reads all the ingredients, even those that shading does without. */
static unsigned
recipe_extent(const struct mygpu_recipe *recipe)
{
   unsigned end = 0;

   for (unsigned i = 0; i < recipe->range_count; i++)
      end = MAX2(end, recipe->ranges[i].offset + recipe->ranges[i].size);
   return end;
}

void
mygpu_compile_shader(const struct mygpu_shader *shader,
                     const struct mygpu_key *key, struct mygpu_compiled *out)
{
   nir_shader *nir = nir_shader_clone(NULL, shader->nir);
   const enum mygpu_entry entry = nir->info.stage == MESA_SHADER_COMPUTE
                                     ? MYGPU_ENTRY_KERNEL
                                     : MYGPU_ENTRY_FUNCTION;

   /* The kernels write transform feedback, from the vertices in memory. */
   nir->xfb_info = NULL;
   mygpu_preprocess_nir(nir, needs_early_optimization(shader));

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

   out->extents = (struct mygpu_ubo_extents){
      .bytes[0] = recipe_extent(&shader->recipe),
   };
   mygpu_nir_lower_bindings(nir, key, &out->extents);
   NIR_PASS(_, nir, nir_lower_vars_to_ssa);

   mygpu_lower_nir(nir, entry);
   NIR_PASS(_, nir, mygpu_nir_inline_textures, &shader->programs->routines,
            shader->nir->info.stage == MESA_SHADER_FRAGMENT);
   out->reads_neighbours = shader->nir->info.stage == MESA_SHADER_FRAGMENT &&
                           mygpu_nir_reads_neighbours(nir, &shader->nir->info);
   mygpu_compile_lowered_nir(nir, entry, &out->binary);
   ralloc_free(nir);
}

/* What the disk cache holds of a variant, before its code. */
struct cached_variant {
   struct mygpu_shader_info info;
   struct mygpu_ubo_extents extents;
   uint32_t reads_neighbours;
};

static bool
load_cached(struct disk_cache *cache, const cache_key id,
            struct mygpu_compiled *out)
{
   size_t size;
   struct cached_variant *cached = disk_cache_get(cache, id, &size);

   if (!cached)
      return false;

   out->extents = cached->extents;
   out->reads_neighbours = cached->reads_neighbours;
   out->binary.info = cached->info;
   out->binary.code = memmove(cached, cached + 1, size - sizeof(*cached));
   return true;
}

static void
store_cached(struct disk_cache *cache, const cache_key id,
             const struct mygpu_compiled *compiled)
{
   const struct mygpu_binary *binary = &compiled->binary;
   const struct cached_variant header = {binary->info, compiled->extents,
                                         compiled->reads_neighbours};
   struct blob blob;

   blob_init(&blob);
   blob_write_bytes(&blob, &header, sizeof(header));
   blob_write_bytes(&blob, binary->code, binary->info.code_size);
   if (!blob.out_of_memory)
      disk_cache_put(cache, id, blob.data, blob.size, NULL);
   blob_finish(&blob);
}

void
mygpu_compile_cached(const struct mygpu_shader *shader,
                     const struct mygpu_key *key, struct mygpu_compiled *out)
{
   struct disk_cache *cache = shader->programs->disk_cache;
   struct {
      blake3_hash shader;
      struct mygpu_key key;
   } identity;
   cache_key id;

   if (!shader->programs->caches_code) {
      mygpu_compile_shader(shader, key, out);
      return;
   }

   memcpy(identity.shader, shader->hash, sizeof(identity.shader));
   memcpy(&identity.key, key, shader->key_size);
   disk_cache_compute_key(cache, &identity,
                          sizeof(identity.shader) + shader->key_size, id);

   if (!load_cached(cache, id, out)) {
      mygpu_compile_shader(shader, key, out);
      store_cached(cache, id, out);
   }
}
