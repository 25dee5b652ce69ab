/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_framebuffer.h"

#include "util/u_framebuffer.h"

/* A larger framebuffer fills the GPU alone, which then starts on it sooner. */
#define MAX_MERGED_SAMPLES (512 * 512)

/* Each new one is compared with all the others. */
#define MAX_FRAMEBUFFERS 256

struct mygpu_shape
mygpu_shape_of(const struct pipe_framebuffer_state *state)
{
   /* u_blitter leaves the samples to be found from the attachments. */
   const unsigned samples = util_framebuffer_get_num_samples(state);
   struct mygpu_shape shape = {
      .width = state->width,
      .height = state->height,
      .layers = UINT32_MAX,
      .samples = samples > 1 ? samples : MAX2(state->samples, 1),
   };

   for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
      const struct pipe_surface *surface = mygpu_attachment(state, i);

      if (surface->texture) {
         shape.layers = MIN2(shape.layers, mygpu_surface_layers(surface));
         shape.formats[i] = surface->format;
      }
   }

   if (shape.layers == UINT32_MAX)
      shape.layers = MAX2(state->layers, 1);
   return shape;
}

static void
use_surfaces(struct mygpu_batch *batch,
             const struct pipe_framebuffer_state *state, uint32_t mask,
             enum mygpu_access access)
{
   u_foreach_bit(i, mask) {
      const struct pipe_surface *surface = mygpu_attachment(state, i);

      if (surface->texture)
         mygpu_batch_use(batch, mygpu_resource(surface->texture), access,
                         BITFIELD_BIT(surface->level));
   }
}

static uint32_t
access_to(const struct mygpu_batch *batch, const struct pipe_surface *surface)
{
   return mygpu_uses_access(&batch->pass->uses,
                            mygpu_resource(surface->texture)->storage);
}

static bool
is_read(const struct mygpu_batch *batch, const struct pipe_surface *surface)
{
   return access_to(batch, surface) & ~(MYGPU_TILE_READ | MYGPU_WRITE);
}

/* Whether a framebuffer of the pass has the surface. All have one layer. */
static bool
is_attached(const struct mygpu_batch *batch, const struct pipe_surface *surface)
{
   util_dynarray_foreach(&batch->pass->framebuffers, struct mygpu_framebuffer,
                         fb) {
      for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
         const struct pipe_surface *other = mygpu_attachment(&fb->state, i);

         if (other->texture == surface->texture &&
             other->level == surface->level &&
             other->first_layer == surface->first_layer)
            return true;
      }
   }

   return false;
}

static bool
can_be_layer(const struct mygpu_batch *batch,
             const struct pipe_framebuffer_state *state, bool is_new)
{
   for (unsigned i = 0; i < MYGPU_ATTACHMENTS; i++) {
      const struct pipe_surface *surface = mygpu_attachment(state, i);

      if (surface->texture &&
          (pipe_surface_width(surface) != state->width ||
           pipe_surface_height(surface) != state->height ||
           mygpu_surface_layers(surface) > 1 || is_read(batch, surface) ||
           (is_new && access_to(batch, surface) &&
            is_attached(batch, surface))))
         return false;
   }

   return true;
}

/* Tiles load and store the same attachments in every layer, so from the second
 * framebuffer on, all of them count as written.
 */
static bool
make_room(struct mygpu_batch *batch, const struct pipe_framebuffer_state *state,
          const struct mygpu_shape *shape)
{
   const uint32_t all = BITFIELD_MASK(MYGPU_ATTACHMENTS);
   const unsigned count = mygpu_framebuffer_count(batch);

   if (memcmp(shape, &batch->pass->shape, sizeof(*shape)) != 0 ||
       shape->layers > 1 || count == MAX_FRAMEBUFFERS ||
       (uint64_t)shape->width * shape->height * shape->samples >
          MAX_MERGED_SAMPLES ||
       (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_MERGE))
      return false;

   if (count == 1) {
      const struct pipe_framebuffer_state *first =
         &mygpu_framebuffer_at(batch, 0)->state;

      if (!can_be_layer(batch, first, false))
         return false;
      use_surfaces(batch, first, all, MYGPU_WRITE);
   }

   if (!can_be_layer(batch, state, true))
      return false;

   use_surfaces(batch, state, all, MYGPU_WRITE);
   return true;
}

bool
mygpu_select_framebuffer(struct mygpu_batch *batch,
                         const struct pipe_framebuffer_state *state)
{
   const unsigned count = mygpu_framebuffer_count(batch);
   const struct mygpu_shape shape = mygpu_shape_of(state);

   /* Programs count on a change of framebuffer to order their shaders' writes.
    */
   const bool may_change = !batch->pass->uses_storage;

   for (unsigned i = 0; i < count; i++) {
      const struct pipe_framebuffer_state *other =
         &mygpu_framebuffer_at(batch, i)->state;

      if (other->cbufs[0].texture == state->cbufs[0].texture &&
          util_framebuffer_state_equal(other, state)) {
         if (i != batch->pass->current && !may_change)
            return false;

         batch->pass->current = i;
         return true;
      }
   }

   if (count && (!may_change || !make_room(batch, state, &shape)))
      return false;

   struct mygpu_framebuffer *fb = util_dynarray_grow(
      &batch->pass->framebuffers, struct mygpu_framebuffer, 1);
   if (!fb)
      return false;

   *fb = (struct mygpu_framebuffer){0};
   util_copy_framebuffer_state(&fb->state, state);
   batch->pass->shape = shape;
   batch->pass->current = count;
   return true;
}

bool
mygpu_attachments_are_read(const struct mygpu_batch *batch, uint32_t mask)
{
   const struct mygpu_framebuffer *fb =
      mygpu_framebuffer_at(batch, batch->pass->current);

   u_foreach_bit(i, mask) {
      if (is_read(batch, mygpu_attachment(&fb->state, i)))
         return true;
   }

   return false;
}

void
mygpu_use_attachments(struct mygpu_batch *batch, uint32_t used,
                      uint32_t written)
{
   struct mygpu_recording *pass = batch->pass;
   const struct pipe_framebuffer_state *state =
      &mygpu_framebuffer_at(batch, pass->current)->state;

   use_surfaces(batch, state, used & ~pass->used, MYGPU_TILE_READ);
   use_surfaces(batch, state, written & ~pass->written, MYGPU_WRITE);
   pass->used |= used | written;
   pass->written |= written;
}
