/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_variant.h"

#include "util/set.h"

#include "shader/mygpu_live_shaders.h"

/* After this many sets of texture keys, a shader gets no code for new ones. */
#define MAX_TEXTURE_SETS 16

static uint32_t
hash_variant(const void *data)
{
   const struct mygpu_variant *variant = data;

   return _mesa_hash_data(&variant->key, variant->shader->key_size);
}

static bool
variants_equal(const void *data_a, const void *data_b)
{
   const struct mygpu_variant *a = data_a, *b = data_b;

   return !memcmp(&a->key, &b->key, a->shader->key_size);
}

static void
compile(struct mygpu_task *task)
{
   struct mygpu_variant *variant =
      container_of(task, struct mygpu_variant, task);
   struct mygpu_compiled compiled;

   mygpu_compile_cached(variant->shader, &variant->key, &compiled);
   variant->binary = compiled.binary;
   variant->reads_neighbours = compiled.reads_neighbours;

   /* Otherwise draws may be reading them already. */
   if (!variant->shader->has_fixed_extent)
      variant->extents = compiled.extents;
   assert(compiled.extents.bytes[0] <= variant->extents.bytes[0]);
}

static void
start(struct mygpu_variant *variant, bool is_guess)
{
   if (!variant->task.run && !variant->is_ready)
      mygpu_task_start(&variant->shader->programs->workers, &variant->task,
                       compile, is_guess);
}

/* Only code that is wanted gets uploaded, since the device keeps it for good.
 */
static bool
finish(struct mygpu_variant *variant)
{
   struct mygpu_programs *programs = variant->shader->programs;

   simple_mtx_assert_locked(&variant->shader->lock);
   if (variant->is_ready)
      return true;

   if (!mygpu_task_settle(&programs->workers, &variant->task))
      compile(&variant->task);

   if (!mygpu_program_upload(programs, &variant->binary,
                             &variant->shader->nir->info, &variant->program))
      return false;

   p_atomic_set(&variant->is_ready, true);
   return true;
}

/* Returns whether a draw can go on while a thread has the variant. */
static bool
try_to_leave(struct mygpu_variant *variant)
{
   if (!variant->shader->has_fixed_extent ||
       variant->shader->nir->info.stage == MESA_SHADER_COMPUTE)
      return false;

   start(variant, false);
   return mygpu_task_is_pending(&variant->task);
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

   set_foreach(shader->variants, entry) {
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

/* Gives NULL if memory runs out. */
static struct mygpu_variant *
create_variant(struct mygpu_shader *shader, const struct mygpu_key *key)
{
   struct mygpu_variant *variant = rzalloc(shader, struct mygpu_variant);

   if (variant) {
      variant->shader = shader;
      memcpy(&variant->key, key, shader->key_size);
      variant->extents.bytes[0] = shader->extent;
      variant->recipe = mygpu_keyed_recipe(&shader->recipe, &key->vertex);
   }
   return variant;
}

static struct mygpu_variant *
add_variant(struct mygpu_shader *shader, const struct mygpu_variant *wanted)
{
   const bool guessed = shader->guess && variants_equal(shader->guess, wanted);
   struct mygpu_variant *variant =
      guessed ? shader->guess : create_variant(shader, &wanted->key);

   return variant && _mesa_set_add(shader->variants, variant) ? variant : NULL;
}

/* It may have no code yet. */
static struct mygpu_variant *
find_or_add(struct mygpu_shader *shader, const struct mygpu_key *key)
{
   struct mygpu_variant wanted = {.shader = shader};

   simple_mtx_assert_locked(&shader->lock);
   memcpy(&wanted.key, key, shader->key_size);

   if (!shader->variants)
      shader->variants = _mesa_set_create(shader, hash_variant, variants_equal);
   if (!shader->variants)
      return NULL;

   struct set_entry *entry = _mesa_set_search(shader->variants, &wanted);
   if (!entry) {
      limit_texture_sets(shader, &wanted.key);
      entry = _mesa_set_search(shader->variants, &wanted);
   }

   return entry ? (void *)entry->key : add_variant(shader, &wanted);
}

const struct mygpu_variant *
mygpu_shader_variant(struct mygpu_shader *shader, const struct mygpu_key *key)
{
   simple_mtx_lock(&shader->lock);
   struct mygpu_variant *variant = find_or_add(shader, key);
   if (variant && !try_to_leave(variant) && !finish(variant))
      variant = NULL;
   simple_mtx_unlock(&shader->lock);

   return variant;
}

bool
mygpu_wait_for_variant(const struct mygpu_variant *late)
{
   struct mygpu_variant *variant = (struct mygpu_variant *)late;
   struct mygpu_shader *shader = variant->shader;

   if (mygpu_variant_is_ready(variant))
      return true;

   simple_mtx_lock(&shader->lock);
   mygpu_task_wait(&shader->programs->workers, &variant->task);
   const bool is_ready = finish(variant);
   simple_mtx_unlock(&shader->lock);

   return is_ready;
}

void
mygpu_start_variant(struct mygpu_shader *shader, const struct mygpu_key *key)
{
   simple_mtx_lock(&shader->lock);
   struct mygpu_variant *variant = find_or_add(shader, key);
   if (variant)
      start(variant, false);
   simple_mtx_unlock(&shader->lock);
}

void
mygpu_guess_variant(struct mygpu_shader *shader, const struct mygpu_key *key)
{
   simple_mtx_lock(&shader->lock);
   if (!shader->guess && !shader->variants &&
       (shader->guess = create_variant(shader, key)))
      start(shader->guess, true);
   simple_mtx_unlock(&shader->lock);
}

bool
mygpu_guess_is_pending(struct mygpu_shader *shader)
{
   simple_mtx_lock(&shader->lock);
   const bool pending =
      shader->guess && mygpu_task_is_pending(&shader->guess->task);
   simple_mtx_unlock(&shader->lock);

   return pending;
}

static void
drop(struct mygpu_variant *variant)
{
   mygpu_task_settle(&variant->shader->programs->workers, &variant->task);
   free(variant->binary.code);
   variant->binary.code = NULL;
}

void
mygpu_drop_variants(struct mygpu_shader *shader)
{
   if (shader->guess)
      drop(shader->guess);
   if (shader->variants) {
      set_foreach(shader->variants, entry)
         drop((void *)entry->key);
   }

   shader->guess = NULL;
   shader->variants = NULL;
}

/* Turns a key that shades into one that culls, and gives the shader that it is
 * for. Most of a program's shaders make their positions alike, and so share it.
 */
static struct mygpu_shader *
choose_culler(struct mygpu_shader *shader, struct mygpu_key *key)
{
   assert(shader->nir->info.stage == MESA_SHADER_VERTEX && !key->culls);
   key->culls = true;
   key->clamp_vertex_color = false;

   if (!shader->recipe.hash)
      return shader;

   key->short_ubos = false;
   u_foreach_bit(i, ~shader->recipe.attribs)
      key->vertex.attribs[i] = (struct mygpu_attrib_key){0};
   return mygpu_position_shader(shader);
}

void
mygpu_start_culling_variant(struct mygpu_shader *shader,
                            const struct mygpu_key *shading)
{
   struct mygpu_key key;

   memcpy(&key, shading, shader->key_size);
   if ((shader = choose_culler(shader, &key)))
      mygpu_start_variant(shader, &key);
}

const struct mygpu_variant *
mygpu_culling_variant(const struct mygpu_variant *shading)
{
   const struct mygpu_variant *variant = p_atomic_read(&shading->culling);

   if (variant)
      return variant;

   struct mygpu_key key = shading->key;
   struct mygpu_shader *shader = choose_culler(shading->shader, &key);

   p_atomic_set(&shading->shader->programs->has_culled, true);
   variant = shader ? mygpu_shader_variant(shader, &key) : NULL;
   p_atomic_set(&((struct mygpu_variant *)shading)->culling, variant);
   return variant;
}
