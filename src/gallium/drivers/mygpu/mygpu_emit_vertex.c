/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Vertex attributes, and the variant of the vertex shader that fetches them. */

#include "util/format/u_format.h"

#include "mygpu_emit.h"

static inline void
describe_attrib(struct mygpu_context *ctx, const struct pipe_vertex_buffer *vb,
                const struct pipe_vertex_element *element,
                struct mygpu_attrib *attribs, unsigned index)
{
   const struct pipe_resource *buffer = vb->buffer.resource;
   const uint64_t offset = (uint64_t)vb->buffer_offset + element->src_offset;
   const uint64_t end = offset + util_format_get_blocksize(element->src_format);
   const bool fits = buffer && end <= buffer->width0;
   const uint64_t address =
      fits ? mygpu_read_buffer(ctx, vb->buffer.resource, offset)
           : ctx->screen->zeros->va;
   const uint32_t stride = fits ? element->src_stride : 0;

   /* Telling wider alignments apart would only multiply the variants. */
   const unsigned low_bits = address | stride | 4;

   attribs[index] = (struct mygpu_attrib){
      .address = address,
      .stride = stride,
      .last = stride ? (uint32_t)(buffer->width0 - end) / stride : 0,
      .divisor = element->instance_divisor,
   };

   const struct mygpu_attrib_key key = {
      .format = element->src_format,
      .alignment = low_bits & -low_bits,
      .instanced = element->instance_divisor != 0,
   };
   struct mygpu_attrib_key *kept = &ctx->emitted.vertex_key.attribs[index];

   /* A store would stall the wide loads that compare the whole key next. */
   if (memcmp(kept, &key, sizeof(key)) != 0)
      *kept = key;
}

/* Both return how many there are. */
static unsigned
emit_bound_attribs(struct mygpu_context *ctx)
{
   const struct mygpu_vertex_elements *elements = ctx->vertex_elements;
   struct mygpu_attrib *attribs =
      mygpu_batch_alloc(&ctx->batch, elements->count * sizeof(*attribs),
                        &ctx->emitted.state.attribs);

   for (unsigned i = 0; attribs && i < elements->count; i++) {
      const struct pipe_vertex_element *element = &elements->elements[i];

      describe_attrib(ctx, &ctx->vertex_buffers[element->vertex_buffer_index],
                      element, attribs, i);
   }

   return elements->count;
}

/* The shader reads only some of a display list's attributes. */
static unsigned
emit_listed_attribs(struct mygpu_context *ctx,
                    const struct pipe_vertex_state *state)
{
   const uint32_t read = ctx->emitted.vertices_mask;
   const struct pipe_vertex_element *element = state->input.elements;
   struct mygpu_attrib *attribs = mygpu_batch_alloc(
      &ctx->batch, state->input.num_elements * sizeof(*attribs),
      &ctx->emitted.state.attribs);
   unsigned count = 0;

   u_foreach_bit(i, attribs ? state->input.full_velem_mask : 0) {
      if (read & BITFIELD_BIT(i))
         describe_attrib(ctx, &state->input.vbuffer, element, attribs, count++);
      element++;
   }

   return count;
}

/* Returns whether the stage's variant still fetches them. */
static bool
emit_attribs(struct mygpu_context *ctx,
             const struct mygpu_vertex_state *vertices)
{
   const struct mygpu_variant *variant =
      ctx->stages[MESA_SHADER_VERTEX].variant;
   struct mygpu_emitted *emitted = &ctx->emitted;
   const unsigned count = vertices ? emit_listed_attribs(ctx, &vertices->base)
                                   : emit_bound_attribs(ctx);

   for (unsigned i = count; i < emitted->attrib_count; i++)
      emitted->vertex_key.attribs[i] = (struct mygpu_attrib_key){0};
   emitted->attrib_count = count;

   return variant && !memcmp(&variant->key.vertex, &emitted->vertex_key,
                             sizeof(emitted->vertex_key));
}

bool
mygpu_emit_vertex(struct mygpu_context *ctx,
                  const struct mygpu_vertex_state *vertices)
{
   struct mygpu_bindings *bindings = &ctx->emitted.state.vertex_bindings;
   const bool fits =
      !(ctx->dirty & MYGPU_DIRTY_ATTRIBS) || emit_attribs(ctx, vertices);

   if (ctx->batch.out_of_memory)
      return false;
   if (fits && !mygpu_geometry_changed(ctx) &&
       !(ctx->dirty & MYGPU_DIRTY_RASTERIZER))
      return mygpu_emit_bindings(ctx, MESA_SHADER_VERTEX, bindings);

   struct mygpu_key key;

   memset(&key, 0, MYGPU_KEY_STATE_SIZE);
   key.vertex = ctx->emitted.vertex_key;
   return mygpu_emit_stage(ctx, MESA_SHADER_VERTEX, &key, bindings);
}
