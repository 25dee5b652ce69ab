/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A mesh that is drawn again is culled once, unless it may land elsewhere. */

#include "paths.h"

#define SIDE 48

enum change {
   NOTHING,
   /* The same position, with its uniforms in other places. */
   LAYOUT,
   LAST_HARMLESS = LAYOUT,
   ARITHMETIC,
   UNIFORM,
   VIEWPORT,
   SCISSOR,
   FACE,
   SAMPLES,
   RANGE,
   BASE_VERTEX,
   ATTRIBUTE,
   CONTENTS,
   CHANGES,
};

static void
use_program(enum change change, float shift)
{
   static const char vertex[] = GLSL(
      BEFORE;
      uniform vec4 scale, shift;
      in vec4 position;
      out vec4 value;

      void main()
      {
         value = tint;
         gl_Position = position * scale OPERATOR shift;
      }
   );
   static const char fragment[] = GLSL(
      in vec4 value;
      out vec4 result;

      void main()
      { result = value;
      }
   );

   USE_SHADERS(
         .common =
            change == LAYOUT
               ? "#define BEFORE uniform vec4 tint\n#define OPERATOR +\n"
            : change == ARITHMETIC
               ? "#define BEFORE const vec4 tint = vec4(0.2)\n#define OPERATOR -\n"
               : "#define BEFORE const vec4 tint = vec4(0.1)\n#define OPERATOR +\n",
         .vertex = vertex, .fragment = fragment);
   glUniform4f(app_uniform("scale"), 0.9f, 0.8f, 1, 1);
   glUniform4f(app_uniform("shift"), shift, 0.01f, 0, 0);
   if (change == LAYOUT)
      glUniform4f(app_uniform("tint"), 0.3f, 0.2f, 0.1f, 1);
}

static void
draw_twice(int change)
{
   const int triangles = 3000;
   const struct vec4 corners[] = {{-1, -1, 0, 1}, {1, -1, 0, 1}, {0, 1, 0, 1}};
   uint32_t *indices = NEW_ARRAY(uint32_t, 3 * triangles);

   for (int i = 0; i < 3 * triangles; i++)
      indices[i] = i;

   bind_counting_target(SIDE, SIDE, 4);
   use_program(NOTHING, 0.03f);
   draw_triangles(GL_POINTS, triangles + 1, 1, 0.01f);
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices,
                   3 * sizeof(*indices) * triangles);
   glEnable(GL_CULL_FACE);
   glEnable(GL_SCISSOR_TEST);
   glScissor(0, 0, SIDE / 2, SIDE);
   if (change == SAMPLES)
      glDisable(GL_MULTISAMPLE);
   glDrawElements(GL_TRIANGLES, 3 * (triangles - 1), GL_UNSIGNED_INT, NULL);

   use_program(change, change == UNIFORM ? 0.04f : 0.03f);
   glViewport(0, 0, SIDE - (change == VIEWPORT), SIDE);
   glScissor(0, 0, change == SCISSOR ? SIDE : SIDE / 2, SIDE);
   glCullFace(change == FACE ? GL_FRONT : GL_BACK);
   glEnable(GL_MULTISAMPLE);
   if (change == ATTRIBUTE)
      glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0,
                            (void *)sizeof(corners));
   if (change == CONTENTS)
      glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof(corners), corners);

   glDrawElementsBaseVertex(GL_TRIANGLES, 3 * (triangles - 1), GL_UNSIGNED_INT,
                            change == RANGE ? (void *)(3 * sizeof(*indices))
                                            : NULL,
                            change == BASE_VERTEX ? 3 : 0);
   glDisable(GL_SCISSOR_TEST);
   see(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4), (size_t)4 * SIDE * SIDE);
}

static void
only_true_twins_share_survivors(void)
{
   for (int change = 0; change < CHANGES; change++) {
      const struct outcome twins =
         try_drawing("mygpu_cull", "cull", draw_twice, change);
      const struct outcome plain =
         try_drawing("mygpu_cull", "cull,notwins", draw_twice, change);

      EXPECT(twins.digest == plain.digest, "change %d shows", change);
      EXPECT((4 * twins.counts.instructions < 3 * plain.counts.instructions) ==
                (change <= LAST_HARMLESS),
             "change %d takes %ld instructions, against %ld", change,
             twins.counts.instructions, plain.counts.instructions);
   }
}

const struct test twins_tests[] = {
   {"only_true_twins_share_survivors", only_true_twins_share_survivors, 0},
   {0},
};
