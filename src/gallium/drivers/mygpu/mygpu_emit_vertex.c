/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Vertex attributes, and the variant of the vertex shader that fetches them. */

#include "util/format/u_format.h"

#include "mygpu_emit.h"

static struct mygpu_attrib
describe_attrib(struct mygpu_context *ctx,
                const struct pipe_vertex_element *element)
{
   const struct pipe_vertex_buffer *vb =
      &ctx->vertex_buffers[element->vertex_buffer_index];
   const struct pipe_resource *buffer = vb->buffer.resource;
   const uint64_t offset = (uint64_t)vb->buffer_offset + element->src_offset;
   const uint64_t end = offset + util_format_get_blocksize(element->src_format);
   struct mygpu_attrib attrib = {
      .address = ctx->screen->zeros->va,
      .divisor = element->instance_divisor,
   };

   if (buffer && end <= buffer->width0) {
      attrib.address = mygpu_read_buffer(ctx, vb->buffer.resource, offset);
      attrib.stride = element->src_stride;
      attrib.last = attrib.stride ? (buffer->width0 - end) / attrib.stride : 0;
   }

   return attrib;
}

static void
emit_attribs(struct mygpu_context *ctx, struct mygpu_vertex_key *key)
{
   const struct mygpu_vertex_elements *elements = ctx->vertex_elements;
   struct mygpu_attrib attribs[MYGPU_MAX_ATTRIBS];

   for (unsigned i = 0; i < elements->count; i++) {
      attribs[i] = describe_attrib(ctx, &elements->elements[i]);

      /* Telling wider alignments apart would only multiply the variants. */
      const unsigned low_bits = attribs[i].address | attribs[i].stride | 4;

      key->attribs[i].format = elements->elements[i].src_format;
      key->attribs[i].alignment = low_bits & -low_bits;
      key->attribs[i].instanced = attribs[i].divisor != 0;
   }

   ctx->emitted.state.attribs = mygpu_batch_upload(
      &ctx->batch, attribs, elements->count * sizeof(attribs[0]));
}

bool
mygpu_emit_vertex(struct mygpu_context *ctx)
{
   struct mygpu_stage *stage = &ctx->stages[MESA_SHADER_VERTEX];
   struct mygpu_bindings *bindings = &ctx->emitted.state.vertex_bindings;

   if (!mygpu_stage_needs_variant(stage) && !mygpu_geometry_changed(ctx) &&
       !(ctx->dirty & (MYGPU_DIRTY_ATTRIBS | MYGPU_DIRTY_RASTERIZER))) {
      mygpu_emit_buffers(ctx, MESA_SHADER_VERTEX, bindings);
      return true;
   }

   struct mygpu_key key;
   memset(&key, 0, offsetof(struct mygpu_key, textures));

   emit_attribs(ctx, &key.vertex);
   return mygpu_emit_stage(ctx, MESA_SHADER_VERTEX, &key, bindings);
}
