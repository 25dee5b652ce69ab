/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Buffers that change between draws: each draw sees its own moment, cheaply. */

#include "harness.h"
#include "profile.h"

#define DRAWS 200

/* Draw i writes one word of a buffer to pixel i. */
enum reader {
   BY_ATTRIBUTE,
   BY_INDEX,
   BY_BLOCK,
   READERS,
};

static struct {
   GLuint buffer;
   GLenum usage;
   uint32_t size;
   uint8_t *bytes;

   GLuint programs[READERS];
   uint32_t expected[DRAWS];
   int draws;
} model;

static const void *
new_bytes(uint32_t offset, uint32_t size)
{
   for (uint32_t i = 0; i < size; i++)
      model.bytes[offset + i] = random_below(128);
   return model.bytes + offset;
}

static void
start(uint32_t size, GLenum usage)
{
   static const char *const values[] = {
      [BY_ATTRIBUTE] = "in uint position; uint get() { return position; }",
      [BY_INDEX] = "uint get() { return uint(gl_VertexID); }",
      [BY_BLOCK] = "layout(std140, binding = 0) uniform B { uint word; };"
                   "uint get() { return word; }",
   };
   static const char vertex[] = GLSL(
      layout(location = 0) uniform float x;
      flat out uint value;

      void main() { value = get(); gl_Position = vec4(x, 0, 0, 1); }
   );
   char source[512];

   for (int i = 0; i < READERS && !model.programs[i]; i++) {
      stpcpy(stpcpy(source, values[i]), vertex);
      model.programs[i] = USE_SHADERS(
            .version = 450, .vertex = source,
            .fragment =
               "flat in uint value; out uint o; void main() { o = value; }");
   }

   bind_target(DRAWS, 1, 0, GL_R32UI);
   model.size = size;
   model.usage = usage;
   model.bytes = allocate(size);
   model.draws = 0;

   glGenBuffers(1, &model.buffer);
   glBindBuffer(GL_ARRAY_BUFFER, model.buffer);
   glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, model.buffer);
   glBufferData(GL_ARRAY_BUFFER, size, new_bytes(0, size), usage);
   glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 0, NULL);
   glEnableVertexAttribArray(0);
}

/* Reads the word at an offset, which is a multiple of 16. */
static void
draw(enum reader reader, uint32_t offset)
{
   glUseProgram(model.programs[reader]);
   glUniform1f(0, ((float)model.draws + 0.5f) * 2 / DRAWS - 1);
   memcpy(&model.expected[model.draws++], model.bytes + offset,
          sizeof(uint32_t));

   if (reader == BY_BLOCK)
      glBindBufferRange(GL_UNIFORM_BUFFER, 0, model.buffer, offset, 16);

   if (reader == BY_INDEX)
      glDrawElements(GL_POINTS, 1, GL_UNSIGNED_INT, (void *)(uintptr_t)offset);
   else
      glDrawArrays(GL_POINTS, (GLint)offset / 4, 1);
}

static void
check_frame(void)
{
   expect_words(read_target(GL_RED_INTEGER, GL_UNSIGNED_INT, 4), model.expected,
                model.draws);
}

static void
write_bytes(uint32_t offset, uint32_t size)
{
   glBufferSubData(GL_ARRAY_BUFFER, offset, size, new_bytes(offset, size));
}

/* Unless the map invalidates, it leaves its second half as it was. */
static void
map_bytes(uint32_t offset, uint32_t size, GLbitfield flags)
{
   const uint32_t written =
      flags & GL_MAP_INVALIDATE_RANGE_BIT ? size : size / 2;

   memcpy(
      glMapBufferRange(GL_ARRAY_BUFFER, offset, size, GL_MAP_WRITE_BIT | flags),
      new_bytes(offset, written), written);
   glUnmapBuffer(GL_ARRAY_BUFFER);
}

static void
check_bytes(uint32_t offset, uint32_t size)
{
   const void *bytes =
      glMapBufferRange(GL_ARRAY_BUFFER, offset, size, GL_MAP_READ_BIT);

   EXPECT(!memcmp(bytes, model.bytes + offset, size), "%u bytes at %u differ",
          size, offset);
   glUnmapBuffer(GL_ARRAY_BUFFER);
}

static void
update_at_random(uint32_t offset, uint32_t size)
{
   const uint8_t byte = random_below(128);

   switch (random_below(random_below(3) ? 3 : 10)) {
   case 0:
      map_bytes(offset, size,
                random_below(2) ? GL_MAP_INVALIDATE_RANGE_BIT : 0);
      break;
   case 3:
      glBufferData(GL_ARRAY_BUFFER, model.size, new_bytes(0, model.size),
                   model.usage);
      break;
   case 4:
      memset(model.bytes + offset, byte, size);
      glClearBufferSubData(GL_ARRAY_BUFFER, GL_R8UI, offset, size,
                           GL_RED_INTEGER, GL_UNSIGNED_BYTE, &byte);
      break;
   case 5:
      app_bind_buffer(GL_COPY_READ_BUFFER, new_bytes(offset, size), size);
      glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, offset,
                          size);
      break;
   case 6:
      check_bytes(offset, size);
      break;
   case 7:
      glFlush();
      break;
   default:
      write_bytes(offset, size);
      break;
   }
}

/* Most accesses are near one place, so that they overlap in every way. */
static void
random_updates(void)
{
   static const uint32_t sizes[] = {64, 4096, 40000, 65536, 100000};
   static const GLenum usages[] = {GL_STATIC_DRAW, GL_DYNAMIC_DRAW,
                                   GL_STREAM_DRAW};

   for (unsigned run = 0; run < APP_LENGTH(sizes) * APP_LENGTH(usages); run++) {
      const uint32_t size = sizes[run / APP_LENGTH(usages)];
      const uint32_t near = size < 512 ? size : 512;
      const uint32_t base = random_below(size - near + 1) & ~15u;

      start(size, usages[run % APP_LENGTH(usages)]);
      while (model.draws < DRAWS) {
         const uint32_t offset =
            random_below(20) ? base + random_below(near) : 0;
         const uint32_t most = size - offset;

         if (random_below(2))
            draw(random_below(READERS), base + (random_below(near) & ~15u));
         else
            update_at_random(
               offset,
               1 + random_below(most < 40 || !random_below(10) ? most : 40));
      }

      check_frame();
      check_bytes(0, size);
   }
}

/* Each of these is a pattern that programs have, with the argument as reader.
 */

static void
fill_slots(int reader)
{
   start(1 << 20, GL_DYNAMIC_DRAW);

   for (uint32_t i = 0; i < DRAWS; i++) {
      const uint32_t slot = i * 37 % DRAWS * 256;

      write_bytes(slot, 16);
      draw(reader, slot);
   }
   check_frame();
}

static void
rewrite_small_buffer(int reader)
{
   start(65536, GL_DYNAMIC_DRAW);
   for (int i = 0; i < DRAWS; i++) {
      write_bytes(0, 48);
      draw(reader, 32);
   }
   check_frame();
}

static void
map_unsynchronized(int usage)
{
   start(1 << 20, usage);

   for (uint32_t i = 0; i < DRAWS; i++) {
      map_bytes(i * 64, 64, GL_MAP_UNSYNCHRONIZED_BIT);
      draw(BY_ATTRIBUTE, i * 64 + i % 2 * 48);
   }
   check_frame();
}

static void
writes_share_a_pass(void)
{
   for (int reader = 0; reader < READERS; reader++) {
      EXPECT(count("mygpu_tile", "", fill_slots, reader).launches <= 2,
             "writes to slots end passes");

      const struct counts small = count("", "", rewrite_small_buffer, reader);
      EXPECT(small.launches <= 8 && small.copies <= 12,
             "%ld launches and %ld copies", small.launches, small.copies);
   }
}

static void
maps_do_not_wait(void)
{
   EXPECT_EQUAL(count("", "", map_unsynchronized, GL_DYNAMIC_DRAW).waits, 1);
   EXPECT(count("", "", map_unsynchronized, GL_STATIC_DRAW).waits <= 3,
          "a static buffer's maps go on waiting");
}

/* Every other one is filled in part, so must be zeroed. */
static void
create_buffers(int number)
{
   for (int i = 0; i < number; i++) {
      model.size = 200;
      model.bytes = allocate(model.size);
      glGenBuffers(1, &model.buffer);
      glBindBuffer(GL_ARRAY_BUFFER, model.buffer);
      glBufferData(GL_ARRAY_BUFFER, model.size, NULL, GL_STATIC_DRAW);
      write_bytes(0, i % 2 ? 50 : model.size);
   }
   check_bytes(0, model.size);
}

static void
new_buffers_share_launches(void)
{
   EXPECT(count("", "", create_buffers, 5000).launches <= 20,
          "too many launches");
}

/* Each draw reads one element, far into an array in the program's memory. */
static void
draw_from_client_array(int stride)
{
   start(DRAWS * stride, GL_STATIC_DRAW);
   glBindBuffer(GL_ARRAY_BUFFER, 0);
   glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 0, model.bytes);

   for (int i = 0; i < DRAWS; i++)
      draw(BY_ATTRIBUTE, i * stride);
   check_frame();
}

static void
client_arrays_upload_what_is_read(void)
{
   const long near = count("", "", draw_from_client_array, 16).peak_bytes;
   const long far = count("", "", draw_from_client_array, 32768).peak_bytes;

   /* The model's own buffer is most of the difference. */
   EXPECT(far - near < 16 << 20, "%ld bytes more", far - near);
}

/* Each stage has its own block between two that both have. */
static void
shader_writes_reach_maps(void)
{
   static const char common[] = GLSL(
      layout(std430, binding = 1) readonly buffer Both { uint input_value; };
   );
   static const char vertex[] = GLSL(
      layout(std430, binding = 2) buffer First { uint first; };
      layout(std430, binding = 0) readonly buffer Also { uint zero; };

      void main() { first = input_value + zero; gl_Position = vec4(0, 0, 0, 1); }
   );
   static const char fragment[] = GLSL(
      layout(std430, binding = 3) buffer Second { uint second; };
      layout(std430, binding = 0) readonly buffer Also { uint zero; };

      void main() { second = input_value + zero; }
   );
   const uint32_t value = 77;
   GLuint buffers[4];

   USE_SHADERS(.version = 450, .common = common, .vertex = vertex,
               .fragment = fragment);
   bind_target(1, 1, 0, GL_RGBA8);
   glCreateBuffers(APP_LENGTH(buffers), buffers);

   for (unsigned i = 0; i < APP_LENGTH(buffers); i++) {
      glNamedBufferData(buffers[i], sizeof(value), i == 1 ? &value : NULL,
                        GL_DYNAMIC_DRAW);
      glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, buffers[i]);
   }

   glDrawArrays(GL_POINTS, 0, 1);
   glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
   for (unsigned i = 2; i < APP_LENGTH(buffers); i++)
      EXPECT_EQUAL(*(uint32_t *)glMapNamedBuffer(buffers[i], GL_READ_ONLY),
                   value);
}

const struct test updates_tests[] = {
   {"random_updates", random_updates, 45},
   {"shader_writes_reach_maps", shader_writes_reach_maps, 45},
   {"writes_share_a_pass", writes_share_a_pass, 0},
   {"maps_do_not_wait", maps_do_not_wait, 0},
   {"new_buffers_share_launches", new_buffers_share_launches, 0},
   {"client_arrays_upload_what_is_read", client_arrays_upload_what_is_read, 0},
   {0},
};
