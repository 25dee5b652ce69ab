/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_bindings.h"

#include "mygpu_descriptors.h"
#include "mygpu_residents.h"

/* A shader's atomic counter buffers follow its storage buffers. */
static const struct pipe_shader_buffer *
ssbo_at(const struct mygpu_bound *bound, const struct mygpu_stage *stage,
        unsigned i, enum mygpu_access *access)
{
   const bool counters = i >= stage->shader->ssbo_count;

   *access = stage->shader->written_ssbos & BITFIELD_BIT(i) ? MYGPU_SHADER_WRITE
                                                            : MYGPU_SHADER_READ;
   return counters ? &bound->counter_buffers[i - stage->shader->ssbo_count]
                   : &stage->ssbos[i];
}

static enum mygpu_access
image_access(const struct pipe_image_view *view)
{
   return view->shader_access & PIPE_IMAGE_ACCESS_WRITE ? MYGPU_SHADER_WRITE
                                                        : MYGPU_SHADER_READ;
}

static bool
textures_hazard(const struct mygpu_batch *batch,
                const struct mygpu_bound *bound,
                const struct mygpu_stage *stage)
{
   if (mygpu_has_handles(stage->shader) &&
       mygpu_residents_hazard(bound->residents, batch))
      return true;

   for (unsigned i = 0; i < stage->shader->texture_count; i++) {
      const struct mygpu_sampler_view *view = mygpu_used_view(stage, i);

      if (view && mygpu_batch_hazard(batch, view->base.texture, MYGPU_READ))
         return true;
   }

   for (unsigned i = 0; i < stage->shader->image_count; i++) {
      if (mygpu_batch_hazard(batch, stage->images[i].resource,
                             image_access(&stage->images[i])))
         return true;
   }

   return false;
}

bool
mygpu_bindings_hazard(const struct mygpu_batch *batch,
                      const struct mygpu_bound *bound, mesa_shader_stage type,
                      unsigned changed)
{
   const struct mygpu_stage *stage = &bound->stages[type];
   const shader_info *info = &stage->shader->nir->info;

   for (unsigned i = 1;
        (changed & MYGPU_STAGE_DIRTY_UBOS) && i < info->num_ubos; i++) {
      if (mygpu_batch_hazard(batch, stage->ubos[i].buffer, MYGPU_READ))
         return true;
   }

   for (unsigned i = 0;
        (changed & MYGPU_STAGE_DIRTY_SSBOS) && i < info->num_ssbos; i++) {
      enum mygpu_access access;
      struct pipe_resource *buffer = ssbo_at(bound, stage, i, &access)->buffer;

      if (mygpu_batch_hazard(batch, buffer, access))
         return true;
   }

   return (changed & MYGPU_STAGE_DIRTY_TEXTURES) &&
          textures_hazard(batch, bound, stage);
}

static struct mygpu_range
no_ubo(const struct mygpu_batch *batch)
{
   return (struct mygpu_range){mygpu_batch_shared(batch)->zeros->va, 0};
}

static ATTRIBUTE_NOINLINE struct mygpu_range
ubo_range(struct mygpu_batch *batch, const struct pipe_constant_buffer *ubo,
          const struct mygpu_variant *variant, unsigned i)
{
   const unsigned extent = variant->extents.bytes[i];
   const unsigned needed = MAX2(extent, MYGPU_MIN_UBO_SIZE);

   if (ubo->user_buffer) {
      return (struct mygpu_range){
         mygpu_batch_upload_padded(batch, ubo->user_buffer, ubo->buffer_size,
                                   needed),
         ubo->buffer_size,
      };
   }

   const unsigned offset = ubo->buffer_offset;
   const unsigned size =
      mygpu_bytes_held(ubo->buffer, offset, ubo->buffer_size);

   /* Memory is padded to 16 bytes, so any that is left holds a whole read. */
   if (!size || offset % MYGPU_MIN_UBO_SIZE ||
       (size < extent && !(i > 0 && variant->key.short_ubos)))
      return no_ubo(batch);

   const bool bounded =
      i > 0 && !(variant->extents.unbounded & BITFIELD_BIT(i));
   const struct mygpu_span span = {
      offset, offset + (bounded ? MIN2(size, needed) : size)};

   return (struct mygpu_range){
      mygpu_batch_read(batch, mygpu_resource(ubo->buffer), span) + offset,
      size};
}

static struct mygpu_range
storage_range(struct mygpu_batch *batch, struct pipe_resource *buffer,
              unsigned offset, unsigned size, enum mygpu_access access)
{
   size = mygpu_bytes_held(buffer, offset, size);
   if (!size)
      return (struct mygpu_range){0};

   const uint64_t address =
      mygpu_batch_use_span(batch, mygpu_resource(buffer), access,
                           (struct mygpu_span){offset, offset + size});

   return (struct mygpu_range){address + offset, size};
}

static void
record_ubos(struct mygpu_batch *batch, const struct mygpu_stage *stage,
            const struct mygpu_variant *variant, uint64_t *address)
{
   const unsigned count = stage->shader->nir->info.num_ubos;
   struct mygpu_range *table =
      mygpu_batch_alloc(batch, count * sizeof(*table), address);

   assert(count <= MYGPU_MAX_UBOS);

   /* Only an index that is out of range reaches the first. */
   for (unsigned i = 0; table && i < count; i++)
      table[i] =
         i ? ubo_range(batch, &stage->ubos[i], variant, i) : no_ubo(batch);
}

static void
record_ssbos(struct mygpu_batch *batch, const struct mygpu_bound *bound,
             const struct mygpu_stage *stage, uint64_t *address)
{
   const unsigned count = stage->shader->nir->info.num_ssbos;
   struct mygpu_range *table =
      mygpu_batch_alloc(batch, count * sizeof(*table), address);

   assert(count <= stage->shader->ssbo_count + MYGPU_MAX_COUNTER_BUFFERS);
   for (unsigned i = 0; table && i < count; i++) {
      enum mygpu_access access;
      const struct pipe_shader_buffer *ssbo = ssbo_at(bound, stage, i, &access);

      table[i] = storage_range(batch, ssbo->buffer, ssbo->buffer_offset,
                               ssbo->buffer_size, access);
   }
}

/* The way to the resident handles goes before the table. */
static void
record_textures(struct mygpu_batch *batch, const struct mygpu_bound *bound,
                const struct mygpu_stage *stage,
                const struct mygpu_variant *variant, uint64_t *address)
{
   const unsigned count = stage->shader->texture_count;
   struct mygpu_range *handles = mygpu_batch_alloc(
      batch, sizeof(*handles) + count * sizeof(struct mygpu_texture_desc),
      address);

   if (!handles)
      return;

   struct mygpu_texture_desc *table = (void *)(handles + 1);

   *address += sizeof(*handles);
   if (mygpu_has_handles(stage->shader))
      *handles = mygpu_record_residents(bound->residents, batch);

   for (unsigned i = 0; i < count; i++) {
      mygpu_record_texture(batch, mygpu_used_view(stage, i), stage->samplers[i],
                           variant->key.textures[i], &table[i]);
   }
}

static void
record_images(struct mygpu_batch *batch, const struct mygpu_stage *stage,
              uint64_t *address)
{
   const unsigned count = stage->shader->image_count;
   struct mygpu_image_desc *table =
      mygpu_batch_alloc(batch, count * sizeof(*table), address);

   for (unsigned i = 0; table && i < count; i++)
      table[i] = mygpu_record_image(batch, &stage->images[i],
                                    image_access(&stage->images[i]));
}

void
mygpu_record_uniforms(struct mygpu_batch *batch,
                      const struct mygpu_stage *stage,
                      const struct mygpu_variant *variant,
                      struct mygpu_bindings *bindings)
{
   const struct pipe_constant_buffer *ubo = &stage->ubos[0];
   const size_t size = ubo->buffer_size;

   if (!stage->shader->nir->info.num_ubos)
      return;

   /* As a rule they need no padding, and no other block. */
   if (likely(ubo->user_buffer && size >= variant->extents.bytes[0] &&
              size >= MYGPU_MIN_UBO_SIZE &&
              ALIGN_POT(size, 16) <= batch->room.size)) {
      void *to = mygpu_batch_alloc(batch, size, &bindings->uniforms.address);

      bindings->uniforms.size = size;
      memcpy(to, ubo->user_buffer, size);
   } else {
      bindings->uniforms = ubo_range(batch, ubo, variant, 0);
   }
}

void
mygpu_record_bindings(struct mygpu_batch *batch,
                      const struct mygpu_bound *bound, mesa_shader_stage type,
                      unsigned changed, const struct mygpu_variant *variant,
                      struct mygpu_bindings *bindings)
{
   const struct mygpu_stage *stage = &bound->stages[type];
   const struct mygpu_shader *shader = stage->shader;
   const shader_info *info = &shader->nir->info;

   /* A variant has its own extents. */
   if (changed & MYGPU_STAGE_DIRTY_VARIANT)
      changed |= MYGPU_STAGE_DIRTY_UNIFORMS | MYGPU_STAGE_DIRTY_UBOS;

   if (changed & MYGPU_STAGE_DIRTY_UNIFORMS)
      mygpu_record_uniforms(batch, stage, variant, bindings);
   if ((changed & MYGPU_STAGE_DIRTY_UBOS) && info->num_ubos > 1)
      record_ubos(batch, stage, variant, &bindings->ubos);
   if ((changed & MYGPU_STAGE_DIRTY_SSBOS) && info->num_ssbos)
      record_ssbos(batch, bound, stage, &bindings->ssbos);
   if ((changed & MYGPU_STAGE_DIRTY_TEXTURES) &&
       (shader->texture_count || mygpu_has_handles(shader)))
      record_textures(batch, bound, stage, variant, &bindings->textures);
   if ((changed & MYGPU_STAGE_DIRTY_TEXTURES) && shader->image_count)
      record_images(batch, stage, &bindings->images);
}
