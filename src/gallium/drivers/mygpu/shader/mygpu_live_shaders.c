/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_live_shaders.h"

#include "util/blob.h"
#include "nir_serialize.h"

#include "shader/mygpu_variant.h"

static uint32_t
first_word(const void *hash)
{
   uint32_t word;

   memcpy(&word, hash, sizeof(word));
   return word;
}

static bool
hashes_equal(const void *a, const void *b)
{
   return !memcmp(a, b, sizeof(blake3_hash));
}

static bool
hash_shader(struct mygpu_shader *shader)
{
   struct blob blob;

   blob_init(&blob);
   nir_serialize(&blob, shader->nir, true);
   /* The NIR has these after the counters' buffers have joined them. */
   blob_write_uint32(&blob, shader->ssbo_count);
   _mesa_blake3_compute(blob.data, blob.size, shader->hash);
   blob_finish(&blob);
   return !blob.out_of_memory;
}

/* Gives a reference to the listed shader with this one's hash. */
static struct mygpu_shader *
find_or_list(struct mygpu_programs *programs, struct mygpu_shader *shader)
{
   simple_mtx_assert_locked(&programs->shaders_lock);
   if (!programs->shaders)
      programs->shaders =
         _mesa_hash_table_create(NULL, first_word, hashes_equal);
   if (!programs->shaders)
      return NULL;

   struct hash_entry *entry =
      _mesa_hash_table_search(programs->shaders, shader->hash);

   if (!entry) {
      entry = _mesa_hash_table_insert(programs->shaders, shader->hash, shader);
      shader->is_listed = true;
   }
   if (!entry)
      return NULL;

   shader = entry->data;
   shader->references++;
   return shader;
}

static struct mygpu_shader *
get_shared(struct mygpu_programs *programs, nir_shader *nir)
{
   struct mygpu_shader *fresh = mygpu_shader_create(programs, nir);
   struct mygpu_shader *shader = NULL;

   if (fresh && hash_shader(fresh)) {
      simple_mtx_lock(&programs->shaders_lock);
      shader = find_or_list(programs, fresh);
      simple_mtx_unlock(&programs->shaders_lock);
   }

   if (fresh && fresh != shader)
      mygpu_shader_destroy(fresh);
   return shader;
}

struct mygpu_shader *
mygpu_get_shader(struct mygpu_programs *programs, nir_shader *nir)
{
   if (programs->caches_code)
      return get_shared(programs, nir);

   struct mygpu_shader *shader = mygpu_shader_create(programs, nir);

   if (shader)
      shader->references = 1;
   return shader;
}

void
mygpu_hold_shader(struct mygpu_shader *shader)
{
   simple_mtx_lock(&shader->programs->shaders_lock);
   assert(shader->references);
   shader->references++;
   simple_mtx_unlock(&shader->programs->shaders_lock);
}

void
mygpu_release_shader(struct mygpu_shader *shader)
{
   struct mygpu_programs *programs = shader->programs;

   simple_mtx_lock(&programs->shaders_lock);
   assert(shader->references);
   const bool is_last = !--shader->references;
   if (is_last && shader->is_listed)
      _mesa_hash_table_remove_key(programs->shaders, shader->hash);
   simple_mtx_unlock(&programs->shaders_lock);

   if (!is_last)
      return;

   if (shader->position && shader->position != shader)
      mygpu_release_shader(shader->position);
   mygpu_drop_variants(shader);
   mygpu_shader_destroy(shader);
}

struct mygpu_shader *
mygpu_position_shader(struct mygpu_shader *shader)
{
   assert(shader->recipe.hash);

   simple_mtx_lock(&shader->lock);
   if (!shader->position) {
      shader->position =
         get_shared(shader->programs, mygpu_position_nir(shader->nir));

      /* A reference to itself would keep it for good. */
      if (shader->position == shader)
         mygpu_release_shader(shader);
   }

   struct mygpu_shader *position = shader->position;
   simple_mtx_unlock(&shader->lock);

   return position;
}
