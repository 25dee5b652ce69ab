/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "paths.h"

#include <sys/mman.h>

static uint64_t *digest;

void
see(const void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
}

struct outcome
try_drawing(const char *kernels, const char *debug, void (*draw)(int),
            int argument)
{
   digest = mmap(NULL, sizeof(*digest), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   EXPECT(digest != MAP_FAILED, "out of memory");

   const struct counts counts = count(kernels, debug, draw, argument);

   return (struct outcome){counts, *digest};
}

void
draw_from_depth(GLenum mode, int triangles, float reach, float size,
                float nearest)
{
   struct vec4 *vertices = NEW_ARRAY(struct vec4, 3 * triangles);

   for (int i = 0; i < 3 * triangles; i += 3) {
      const float x = random_between(-reach, reach),
                  y = random_between(-reach, reach);

      for (int j = 0; j < 3; j++) {
         const float w = random_between(0.5f, 3);

         vertices[i + j] = (struct vec4){w * (x + random_between(-size, size)),
                                         w * (y + random_between(-size, size)),
                                         w * random_between(nearest, 1), w};
      }
   }

   bind_attribute(0, vertices, 3 * (size_t)triangles);
   glDrawArrays(mode, 0, 3 * triangles);
}

void
draw_triangles(GLenum mode, int triangles, float reach, float size)
{
   draw_from_depth(mode, triangles, reach, size, -1.1f);
}

const char colorful_shader[] = GLSL(
   out vec4 result;

   void main()
   { result = vec4(fract(gl_FragCoord.zzz * vec3(1, 7, 53)), 0.6);
   }
);
