/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_variants.h"

#include "queue/mygpu_tiled.h"

static bool
has_short_ubo(const struct mygpu_stage *stage,
              const struct mygpu_variant *variant)
{
   for (unsigned i = 1; i < stage->shader->nir->info.num_ubos; i++) {
      const struct pipe_constant_buffer *ubo = &stage->ubos[i];
      const unsigned held =
         mygpu_bytes_held(ubo->buffer, ubo->buffer_offset, ubo->buffer_size);

      if (held && held < variant->extents.bytes[i])
         return true;
   }

   return false;
}

static struct mygpu_texture_key
texture_key(const struct mygpu_stage *stage, unsigned i)
{
   const struct mygpu_sampler_view *view = mygpu_used_view(stage, i);
   struct mygpu_texture_key key = mygpu_texture_key(view, stage->samplers[i]);

   /* Each lookup through a tile's state is long, in code and in time. */
   if (view && !view->desc.last_level && view->desc.tile_states_offset) {
      key.tiling =
         !key.anisotropic &&
         !(stage->shader->busy_textures & BITFIELD_BIT(i)) &&
         mygpu_wants_tiles(mygpu_resource(view->base.texture)->storage);
   }

   return key;
}

bool
mygpu_variant_fits(const struct mygpu_variant *variant,
                   const struct mygpu_stage *stage)
{
   for (unsigned i = 0; i < stage->shader->texture_count; i++) {
      const struct mygpu_texture_key key = texture_key(stage, i);

      if (memcmp(&key, &variant->key.textures[i], sizeof(key)) != 0)
         return false;
   }

   for (unsigned i = 0; i < stage->shader->image_count; i++) {
      const struct mygpu_image_key key = mygpu_image_key(&stage->images[i]);

      if (memcmp(&key, &variant->key.images[i], sizeof(key)) != 0)
         return false;
   }

   return has_short_ubo(stage, variant) == variant->key.short_ubos;
}

void
mygpu_state_key(const struct mygpu_pipeline *pipeline,
                const struct mygpu_vertex_key *attribs, mesa_shader_stage type,
                struct mygpu_key *key)
{
   /* Keys are compared as bytes, padding and all. */
   memset(key, 0, MYGPU_KEY_STATE_SIZE);
   key->clamp_vertex_color = pipeline->clamps_color & BITFIELD_BIT(type);

   if (type == MESA_SHADER_VERTEX)
      key->vertex = *attribs;
   else if (type == MESA_SHADER_FRAGMENT)
      memcpy(&key->fragment, &pipeline->fragment_key, sizeof(key->fragment));
   else
      memcpy(&key->inputs, &pipeline->inputs[type], sizeof(key->inputs));
}

static void
complete_key(const struct mygpu_stage *stage, struct mygpu_key *key)
{
   const struct mygpu_shader *shader = stage->shader;

   assert(!key->short_ubos);
   if (shader->image_count)
      memset(key->textures, 0, sizeof(key->textures));
   for (unsigned i = 0; i < shader->texture_count; i++)
      key->textures[i] = texture_key(stage, i);
   for (unsigned i = 0; i < shader->image_count; i++)
      key->images[i] = mygpu_image_key(&stage->images[i]);
}

void
mygpu_expect_variant(const struct mygpu_stage *stage, struct mygpu_key *key)
{
   complete_key(stage, key);
   mygpu_start_variant(stage->shader, key);
}

void
mygpu_expect_culling(const struct mygpu_stage *stage, struct mygpu_key *key)
{
   complete_key(stage, key);
   mygpu_start_culling_variant(stage->shader, key);
}

const struct mygpu_variant *
mygpu_find_variant(const struct mygpu_stage *stage, struct mygpu_key *key)
{
   complete_key(stage, key);

   /* Only a variant tells how much of each block the shader reads. */
   const struct mygpu_variant *variant =
      mygpu_shader_variant(stage->shader, key);

   key->short_ubos = variant && has_short_ubo(stage, variant);
   return key->short_ubos ? mygpu_shader_variant(stage->shader, key) : variant;
}
