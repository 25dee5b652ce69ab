/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "buffer.h"

static bool
choose(struct buffer *buffer, GLenum format, GLenum type)
{
   buffer->format = format;
   buffer->type = type;
   return true;
}

bool
buffer_choose_format(struct buffer *buffer, GLenum format, GLenum type)
{
   const bool by_channel =
      type == GL_UNSIGNED_BYTE || type == GL_UNSIGNED_SHORT || type == GL_FLOAT;

   switch (format) {
   case OSMESA_RGBA:
   case OSMESA_RGB:
      return by_channel && choose(buffer, format, type);
   case OSMESA_BGRA:
      return by_channel && choose(buffer, GL_BGRA, type);
   case OSMESA_BGR:
      return by_channel && choose(buffer, GL_BGR, type);
   case OSMESA_ARGB:
      return type == GL_UNSIGNED_BYTE &&
             choose(buffer, GL_BGRA, GL_UNSIGNED_INT_8_8_8_8);
   case OSMESA_RGB_565:
      return type == GL_UNSIGNED_SHORT_5_6_5 && choose(buffer, GL_RGB, type);
   default:
      return false;
   }
}

static GLint
get(GLenum name)
{
   GLint value = 0;

   glGetIntegerv(name, &value);
   return value;
}

void
buffer_read(const struct buffer *buffer)
{
   struct {
      GLenum name;
      GLint value, old;
   } packing[] = {
      {GL_PACK_ALIGNMENT, 1},
      {GL_PACK_ROW_LENGTH, buffer->row_length},
      {GL_PACK_INVERT_MESA, buffer->top_first},
      {GL_PACK_SKIP_PIXELS, 0},
      {GL_PACK_SKIP_ROWS, 0},
      {GL_PACK_SWAP_BYTES, false},
   };
   const GLuint framebuffer = get(GL_READ_FRAMEBUFFER_BINDING);
   const GLuint pack_buffer = get(GL_PIXEL_PACK_BUFFER_BINDING);

   for (unsigned i = 0; i < ARRAY_SIZE(packing); i++) {
      packing[i].old = get(packing[i].name);
      glPixelStorei(packing[i].name, packing[i].value);
   }
   glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
   glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);

   const GLenum read_buffer = get(GL_READ_BUFFER);
   glReadBuffer(GL_FRONT);
   glReadPixels(0, 0, buffer->width, buffer->height, buffer->format,
                buffer->type, buffer->pixels);
   glReadBuffer(read_buffer);

   glBindBuffer(GL_PIXEL_PACK_BUFFER, pack_buffer);
   glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
   for (unsigned i = 0; i < ARRAY_SIZE(packing); i++)
      glPixelStorei(packing[i].name, packing[i].old);
}
