/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_attribs.h"

#include "util/format/u_format.h"

static struct mygpu_source
describe(const struct pipe_vertex_buffer *vb,
         const struct pipe_vertex_element *element)
{
   struct pipe_resource *buffer = vb->buffer.resource;
   const uint32_t width = buffer ? buffer->width0 : 0;
   const uint32_t stride = element->src_stride;

   /* When Mesa uploads just the part of a client array that a draw reads, the
    * offset is that of element 0, and so may be before the buffer's start.
    */
   int64_t offset = element->src_offset + (vb->buffer_offset < width
                                              ? (int64_t)vb->buffer_offset
                                              : (int32_t)vb->buffer_offset);
   const uint32_t first =
      offset < 0 && stride ? DIV_ROUND_UP(-offset, stride) : 0;

   offset += (int64_t)first * stride;

   const int64_t end = offset + util_format_get_blocksize(element->src_format);
   struct mygpu_source source = {
      .attrib.divisor = element->instance_divisor,
      .key = {.format = element->src_format,
              .alignment = 4,
              .instanced = element->instance_divisor != 0},
   };

   if (offset < 0 || end > width)
      return source;

   /* Telling wider alignments apart would only multiply the variants. */
   const unsigned low_bits = offset | stride | 4;

   source.buffer = mygpu_resource(buffer);
   source.attrib.address = offset;
   source.attrib.stride = stride;
   source.attrib.first = first;
   source.attrib.last = stride ? (uint32_t)(width - end) / stride : 0;
   source.key.alignment = low_bits & -low_bits;
   source.key.windowed = first != 0;
   return source;
}

void
mygpu_vertex_state_init(struct mygpu_vertex_state *state, uint64_t serial)
{
   const struct pipe_vertex_element *element = state->base.input.elements;

   state->serial = serial;
   u_foreach_bit(i, state->base.input.full_velem_mask)
      state->sources[i] = describe(&state->base.input.vbuffer, element++);
}

void
mygpu_derive_attribs(struct mygpu_attribs *attribs,
                     const struct mygpu_bound *bound,
                     const struct mygpu_vertex_state *vertices)
{
   unsigned count = 0;

   if (vertices) {
      u_foreach_bit(i, attribs->mask & vertices->base.input.full_velem_mask)
         attribs->sources[count++] = &vertices->sources[i];
   } else {
      for (; count < bound->vertex_elements->count; count++) {
         const struct pipe_vertex_element *element =
            &bound->vertex_elements->elements[count];

         attribs->bound[count] = describe(
            &bound->vertex_buffers[element->vertex_buffer_index], element);
         attribs->sources[count] = &attribs->bound[count];
      }
   }

   for (unsigned i = 0; i < MAX2(count, attribs->count); i++) {
      const struct mygpu_attrib_key key =
         i < count ? attribs->sources[i]->key : (struct mygpu_attrib_key){0};

      /* A store would stall the wide loads that compare the whole key next. */
      if (memcmp(&attribs->key.attribs[i], &key, sizeof(key)) != 0)
         attribs->key.attribs[i] = key;
   }

   attribs->count = count;
}

uint32_t
mygpu_record_attribs(struct mygpu_batch *batch,
                     const struct mygpu_attribs *attribs, uint64_t *address)
{
   struct mygpu_attrib *table =
      mygpu_batch_alloc(batch, attribs->count * sizeof(*table), address);
   uint32_t by_span = 0;

   for (unsigned i = 0; table && i < attribs->count; i++) {
      const struct mygpu_source *source = attribs->sources[i];
      struct mygpu_resource *buffer = source->buffer;

      table[i] = source->attrib;
      table[i].address =
         source->attrib.address +
         (buffer ? mygpu_batch_read(batch, buffer, (struct mygpu_span){0})
                 : mygpu_batch_shared(batch)->zeros->va);
      if (buffer && p_atomic_read(&buffer->read_by_span))
         by_span |= BITFIELD_BIT(i);
   }

   return by_span;
}

/* Where an element is, once it is clamped as the shader does it. */
static uint32_t
element_offset(const struct mygpu_attrib *attrib, uint32_t index)
{
   return attrib->address + MIN2(index, attrib->last) * attrib->stride;
}

void
mygpu_record_vertex_spans(struct mygpu_batch *batch,
                          const struct mygpu_attribs *attribs, uint32_t mask,
                          uint32_t first, uint32_t last)
{
   assert(first <= last);

   u_foreach_bit(i, mask) {
      const struct mygpu_source *source = attribs->sources[i];
      const bool known = !source->key.instanced && !source->key.windowed;
      const struct mygpu_span span = {
         element_offset(&source->attrib, known ? first : 0),
         element_offset(&source->attrib, known ? last : UINT32_MAX) +
            util_format_get_blocksize(source->key.format),
      };

      mygpu_batch_read(batch, source->buffer, span);
   }
}
