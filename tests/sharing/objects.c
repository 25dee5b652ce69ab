/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the host does to an object: create, write, map and read it. */

#include <string.h>

#include "sharing.h"

#define COUNT_OF(array) ((uint32_t)APP_LENGTH(array))
#define MAX_STRIDE      8192

#define WORD_FORMAT GL_RED_INTEGER, GL_UNSIGNED_INT

#define PERSISTENT                                                             \
   (GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT |               \
    GL_MAP_COHERENT_BIT)

static struct span
first_row(struct object *object)
{
   return (struct span){object, 0, 0, WORDS};
}

static GLsizeiptr
object_size(const struct object *object)
{
   return (GLsizeiptr)object->rows * object->stride;
}

static const uint32_t *
randomize(struct thread *thread, struct span span)
{
   for (unsigned i = 0; i < span.count; i++)
      span_model(span)[i] = below(thread, UINT32_MAX);
   return span_model(span);
}

/* Gives the model new contents, and returns them as the object lays them out.
 */
static const void *
randomize_all(struct thread *thread, struct object *object)
{
   static _Thread_local uint8_t bytes[ROWS * MAX_STRIDE];

   for (struct span span = first_row(object); span.row < object->rows;
        span.row++)
      memcpy(bytes + span_offset(span), randomize(thread, span), ROW_SIZE);
   return bytes;
}

static void
upload_texture(const struct object *object, const void *data)
{
   glTextureSubImage2D(object->name, 0, 0, 0, WORDS, (GLsizei)object->rows,
                       WORD_FORMAT, data);
}

void
create_object(struct thread *thread, struct object *object)
{
   static const unsigned strides[] = {ROW_SIZE, ROW_SIZE, 256, 512, MAX_STRIDE};
   static const GLenum usages[] = {GL_STATIC_DRAW,  GL_DYNAMIC_DRAW,
                                   GL_DYNAMIC_DRAW, GL_STREAM_DRAW,
                                   GL_DYNAMIC_READ, GL_NONE};

   if (object->is_texture) {
      object->stride = ROW_SIZE;
      glCreateTextures(GL_TEXTURE_2D, 1, &object->name);
      glTextureStorage2D(object->name, 1, GL_R32UI, WORDS,
                         (GLsizei)object->rows);
      glTextureParameteri(object->name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
      glTextureParameteri(object->name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
      upload_texture(object, randomize_all(thread, object));
      trace(thread, "create a texture", first_row(object));
      return;
   }

   object->stride = strides[below(thread, COUNT_OF(strides))];
   object->usage = usages[below(thread, COUNT_OF(usages))];
   object->map = NULL;

   /* A driver may place a buffer by its first target. */
   const GLenum target = below(thread, 2) ? GL_ARRAY_BUFFER : GL_UNIFORM_BUFFER;
   const void *data = randomize_all(thread, object);
   glGenBuffers(1, &object->name);
   glBindBuffer(target, object->name);

   if (object->usage) {
      glBufferData(target, object_size(object), data, object->usage);
   } else {
      glBufferStorage(target, object_size(object), data,
                      PERSISTENT | GL_DYNAMIC_STORAGE_BIT);
      object->map =
         glMapBufferRange(target, 0, object_size(object), PERSISTENT);
   }
   trace(thread, "create a buffer", first_row(object));
}

void
delete_object(struct object *object)
{
   (object->is_texture ? glDeleteTextures : glDeleteBuffers)(1, &object->name);
}

static void *
map(const struct object *object, GLintptr offset, GLsizeiptr size,
    GLbitfield access)
{
   void *pointer = glMapNamedBufferRange(object->name, offset, size, access);

   if (!pointer)
      app_fail("seed %u: a buffer cannot be mapped", world.seed);
   return pointer;
}

static void
write_mapped(const struct object *object, GLintptr offset, GLsizeiptr size,
             GLbitfield access, const void *data)
{
   memcpy(map(object, offset, size, GL_MAP_WRITE_BIT | access), data, size);
   if (access & GL_MAP_FLUSH_EXPLICIT_BIT)
      glFlushMappedNamedBufferRange(object->name, 0, size);
   glUnmapNamedBuffer(object->name);
}

void
rewrite_object(struct thread *thread, struct object *object)
{
   const void *data = randomize_all(thread, object);
   const GLsizeiptr size = object_size(object);
   const unsigned way = object->map ? 0 : below(thread, 5);
   const char *what = "write all";

   if (object->is_texture) {
      upload_texture(object, data);
   } else if (way == 1) {
      what = "orphan with data";
      glNamedBufferData(object->name, size, data, object->usage);
   } else if (way == 2) {
      what = "map and invalidate all";
      write_mapped(object, 0, size, GL_MAP_INVALIDATE_BUFFER_BIT, data);
   } else if (way == 3) {
      what = "orphan, and map without waiting";
      glNamedBufferData(object->name, size, NULL, object->usage);
      write_mapped(object, 0, size, GL_MAP_UNSYNCHRONIZED_BIT, data);
   } else if (way == 4) {
      what = "invalidate, and write by halves";
      glInvalidateBufferData(object->name);
      for (GLintptr at = 0; at < size; at += size / 2)
         glNamedBufferSubData(object->name, at, size / 2, (char *)data + at);
   } else {
      glNamedBufferSubData(object->name, 0, size, data);
   }
   trace(thread, what, first_row(object));
}

/* Whether a buffer is mapped is shared state too. */
static bool
may_map(const struct thread *thread, const struct object *object)
{
   return !object->is_texture && !object->map && object->user == thread->index;
}

/* Waits until the host may use the buffer's pointer, if it can. */
static bool
settle(const struct object *object)
{
   if (!object->map || !world.is_settled)
      return false;

   glFinish();
   return true;
}

static const uint32_t *
repeat_word(struct thread *thread, struct span span)
{
   const uint32_t word = below(thread, UINT32_MAX);

   for (unsigned i = 0; i < span.count; i++)
      span_model(span)[i] = word;
   return span_model(span);
}

static const char *
write_texture(struct thread *thread, struct span span)
{
   const GLint x = (GLint)span.first, y = (GLint)span.row;
   const GLsizei width = (GLsizei)span.count;

   switch (below(thread, 4)) {
   case 0:
      glClearTexSubImage(span.object->name, 0, x, y, 0, width, 1, 1,
                         WORD_FORMAT, repeat_word(thread, span));
      return "clear the texture";
   case 1:
      draw_to(thread, span.object);
      glEnable(GL_SCISSOR_TEST);
      glScissor(x, y, width, 1);
      glClearBufferuiv(GL_COLOR, 0, (GLuint[4]){*repeat_word(thread, span)});
      glDisable(GL_SCISSOR_TEST);
      return "clear the framebuffer";
   default:
      glTextureSubImage2D(span.object->name, 0, x, y, width, 1, WORD_FORMAT,
                          randomize(thread, span));
      return "upload";
   }
}

static const char *
write_buffer(struct thread *thread, struct span span)
{
   static const GLbitfield accesses[] = {0, GL_MAP_INVALIDATE_RANGE_BIT,
                                         GL_MAP_INVALIDATE_RANGE_BIT |
                                            GL_MAP_FLUSH_EXPLICIT_BIT};
   const struct object *object = span.object;
   const unsigned way = below(thread, 6);

   if (way == 0) {
      glClearNamedBufferSubData(object->name, GL_R32UI, span_offset(span),
                                span_size(span), WORD_FORMAT,
                                repeat_word(thread, span));
      return "clear";
   }

   const uint32_t *data = randomize(thread, span);
   if (way < 3 && may_map(thread, object)) {
      write_mapped(object, span_offset(span), span_size(span),
                   accesses[below(thread, COUNT_OF(accesses))], data);
      return "map and write";
   }
   if (way < 3 && settle(object)) {
      memcpy(object->map + span_offset(span), data, span_size(span));
      return "write through the pointer";
   }

   glNamedBufferSubData(object->name, span_offset(span), span_size(span), data);
   return "write";
}

void
write_span(struct thread *thread, struct span span)
{
   trace(thread,
         (span.object->is_texture ? write_texture : write_buffer)(thread, span),
         span);
}

static void
compare(const struct thread *thread, struct span span, const void *actual)
{
   for (unsigned i = 0; i < span.count; i++) {
      const uint32_t word = ((const uint32_t *)actual)[i];

      if (word != span_model(span)[i]) {
         app_fail("seed %u, thread %u: word %u of row %u of %s %u is %08x, not "
                  "%08x",
                  world.seed, thread->index, span.first + i, span.row,
                  span.object->is_texture ? "texture" : "buffer",
                  span.object->name, word, span_model(span)[i]);
      }
   }
}

void
check_span(struct thread *thread, struct span span)
{
   const struct object *object = span.object;
   const bool maps = below(thread, 2);
   uint32_t words[WORDS];

   trace(thread, "read", span);
   if (object->is_texture) {
      glGetTextureSubImage(object->name, 0, (GLint)span.first, (GLint)span.row,
                           0, (GLsizei)span.count, 1, 1, WORD_FORMAT,
                           sizeof(words), words);
      compare(thread, span, words);
   } else if (maps && may_map(thread, object)) {
      compare(thread, span,
              map(object, span_offset(span), span_size(span), GL_MAP_READ_BIT));
      glUnmapNamedBuffer(object->name);
   } else if (maps && settle(object)) {
      compare(thread, span, object->map + span_offset(span));
   } else {
      glGetNamedBufferSubData(object->name, span_offset(span), span_size(span),
                              words);
      compare(thread, span, words);
   }
}

void
check_object(struct thread *thread, struct object *object)
{
   static _Thread_local uint32_t words[ROWS * MAX_STRIDE / 4];

   if (object->is_texture)
      glGetTextureImage(object->name, 0, WORD_FORMAT, sizeof(words), words);
   else
      glGetNamedBufferSubData(object->name, 0, object_size(object), words);

   for (struct span span = first_row(object); span.row < object->rows;
        span.row++)
      compare(thread, span, &words[span_offset(span) / 4]);
}
