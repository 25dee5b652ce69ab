/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "harness.h"

#include <inttypes.h>

const char plain_vertex_shader[] =
   GLSL(
   in vec4 position;

   void main()
   { gl_Position = position;
   }
);

const char clipping_vertex_shader[] = GLSL(
   uniform vec4 plane;
   in vec4 position;

   void main()
   {
      gl_Position = position;
      gl_ClipDistance[0] = dot(plane, position);
   }
);

/* Divisible by the sample count, so that a resolve loses nothing. */
#define COUNT_STEP 64

const char counting_fragment_shader[] =
   GLSL(
   out vec4 result;

   void main()
   { result = vec4(64.0 / 255.0);
   }
);

static struct {
   int width, height, samples;
   GLenum format;
   GLuint framebuffer;
} target;

static struct {
   GLuint query;
   size_t size;
} capture;

void
expect_equal(const char *what, int64_t actual, int64_t expected)
{
   EXPECT(actual == expected, "%s is %" PRId64 ", not %" PRId64, what, actual,
          expected);
}

void
expect_words(const uint32_t *actual, const uint32_t *expected, size_t count)
{
   for (size_t i = 0; i < count; i++) {
      EXPECT(actual[i] == expected[i], "word %zu is %#x, not %#x", i, actual[i],
             expected[i]);
   }
}

uint32_t
random_below(uint32_t limit)
{
   static bool seeded;

   if (!seeded) {
      const char *seed = getenv("TEST_SEED");

      srand48(seed ? atol(seed) : 1);
      seeded = true;
   }

   return drand48() * limit;
}

float
random_between(float low, float high)
{
   return low + (high - low) * random_below(1 << 24) / (1 << 24);
}

void *
allocate(size_t size)
{
   void *memory = calloc(1, size + 1);

   EXPECT(memory, "out of memory");
   return memory;
}

const void *
read_buffer(GLenum binding, size_t size)
{
   void *data = allocate(size);

   if (binding != GL_TRANSFORM_FEEDBACK_BUFFER)
      glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
   glGetBufferSubData(binding, 0, size, data);
   app_check_gl();
   return data;
}

void
bind_attribute(GLuint index, const struct vec4 *data, size_t count)
{
   app_bind_buffer(GL_ARRAY_BUFFER, data, count * sizeof(*data));
   glVertexAttribPointer(index, 4, GL_FLOAT, GL_FALSE, 0, NULL);
   glEnableVertexAttribArray(index);
}

void
draw_cover(void)
{
   static const struct vec4 corners[] = {
      {-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};

   bind_attribute(0, corners, APP_LENGTH(corners));
   glDrawArrays(GL_TRIANGLES, 0, APP_LENGTH(corners));
}

GLuint
begin_query(GLenum kind)
{
   GLuint query;

   glGenQueries(1, &query);
   glBeginQuery(kind, query);
   return query;
}

GLuint
end_query(GLenum kind, GLuint query)
{
   GLuint result = 0;

   glEndQuery(kind);
   glGetQueryObjectuiv(query, GL_QUERY_RESULT, &result);
   return result;
}

void
begin_capture(GLenum mode, size_t size)
{
   app_bind_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, NULL, size);
   capture.size = size;
   capture.query = begin_query(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
   glBeginTransformFeedback(mode);
}

const void *
end_capture(GLuint *primitives)
{
   glEndTransformFeedback();
   *primitives =
      end_query(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, capture.query);
   return read_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, capture.size);
}

void
bind_target(int width, int height, int samples, GLenum format)
{
   target.width = width;
   target.height = height;
   target.samples = samples;
   target.format = format;
   target.framebuffer = app_bind_framebuffer(width, height, samples, format);
   glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

const void *
read_target(GLenum format, GLenum type, size_t pixel_size)
{
   const int width = target.width, height = target.height;
   void *pixels = allocate(pixel_size * width * height);

   if (target.samples) {
      const GLuint resolved =
         app_bind_framebuffer(width, height, 0, target.format);

      glBindFramebuffer(GL_READ_FRAMEBUFFER, target.framebuffer);
      glBlitFramebuffer(0, 0, width, height, 0, 0, width, height,
                        format == GL_DEPTH_COMPONENT ? GL_DEPTH_BUFFER_BIT
                                                     : GL_COLOR_BUFFER_BIT,
                        GL_NEAREST);
      glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved);
   }

   glPixelStorei(GL_PACK_ALIGNMENT, 1);
   glReadPixels(0, 0, width, height, format, type, pixels);
   glBindFramebuffer(GL_FRAMEBUFFER, target.framebuffer);
   app_check_gl();
   return pixels;
}

void
bind_counting_target(int width, int height, int samples)
{
   bind_target(width, height, samples, GL_RGBA8);
   glEnable(GL_BLEND);
   glBlendFunc(GL_ONE, GL_ONE);
}

void
expect_coverage(unsigned count)
{
   const uint8_t *pixels = read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);

   for (int i = 0; i < target.width * target.height; i++) {
      EXPECT(pixels[4 * i] == count * COUNT_STEP,
             "with %d samples, pixel (%d, %d) is covered %g times, not %u",
             target.samples, i % target.width, i / target.width,
             (double)pixels[4 * i] / COUNT_STEP, count);
   }
}
