/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Scenes that feed the driver new data between their draws. */

#include "scene.h"

static const char tinted_fragment[] = GLSL(
   in vec4 tint;
   out vec4 result;

   void main()
   { result = tint;
   }
);

static int count;

/* A place, then a colour. */
static void
describe_object(int i, float values[8])
{
   const float object[] = {
      i * 37 % 191 / 100.0f - 0.95f,
      i * 59 % 181 / 100.0f - 0.9f,
      i % 97 / 100.0f - 0.5f,
      1,
      i % 3 / 2.0f,
      i % 5 / 4.0f,
      i % 7 / 6.0f,
      1,
   };

   for (size_t j = 0; j < APP_LENGTH(object); j++)
      values[j] = object[j];
}

static void
set_up_blocks(void)
{
   static const char vertex[] = GLSL(
      layout(std140) uniform Object { vec4 place, color; mat4 unused[4]; };
      in vec2 position;
      out vec4 tint;

      void main()
      {
         tint = color;
         gl_Position = place + vec4(0.05 * position, 0.0, 0.0);
      }
   );

   USE_SHADERS(.vertex = vertex, .fragment = tinted_fragment);
   count = app_bind_grid(4, 4);
   app_bind_buffer(GL_UNIFORM_BUFFER, NULL, sizeof(float));
   glBufferData(GL_UNIFORM_BUFFER, sizeof(float[18][4]), NULL, GL_DYNAMIC_DRAW);
   glEnable(GL_DEPTH_TEST);
}

/* 1,000 objects at 640x480, which share a uniform buffer. */
static void
draw_blocks(void)
{
   for (int i = scaled(6750); i > 0; i--) {
      float values[8];

      describe_object(i, values);
      glBufferSubData(GL_UNIFORM_BUFFER, 0, sizeof(values), values);
      glDrawElements(GL_TRIANGLES, count, GL_UNSIGNED_INT, NULL);
   }
}

static void
set_up_streaming(void)
{
   static const char vertex[] = GLSL(
      in vec4 position, color;
      out vec4 tint;

      void main()
      {
         tint = color;
         gl_Position = position + vec4(gl_VertexID & 1, gl_VertexID >> 1 & 1, 0.0, 0.0) * 0.05;
      }
   );

   USE_SHADERS(.vertex = vertex, .fragment = tinted_fragment);
   app_bind_buffer(GL_ARRAY_BUFFER, NULL, sizeof(float));

   for (size_t i = 0; i < 2; i++) {
      glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, sizeof(float[8]),
                            (void *)(i * sizeof(float[4])));
      glEnableVertexAttribArray(i);
   }
}

/* Each draw's vertices go to the next place in a buffer that each frame renews.
 */
static void
draw_streaming(void)
{
   const int draws = scaled(6750);

   glBufferData(GL_ARRAY_BUFFER, draws * sizeof(float[4][8]), NULL,
                GL_DYNAMIC_DRAW);

   for (int i = 0; i < draws; i++) {
      float vertices[4][8];

      for (int j = 0; j < 4; j++)
         describe_object(i, vertices[j]);

      glBufferSubData(GL_ARRAY_BUFFER, i * sizeof(vertices), sizeof(vertices),
                      vertices);
      glDrawArrays(GL_TRIANGLE_STRIP, i * 4, 4);
   }
}

static void
set_up_immediate(void)
{
   glEnable(GL_DEPTH_TEST);
}

static void
draw_immediate(void)
{
   for (int i = scaled(6750); i > 0; i--) {
      float values[8];

      describe_object(i, values);
      glLoadIdentity();
      glTranslatef(values[0], values[1], values[2]);
      glColor4fv(&values[4]);
      glBegin(GL_QUAD_STRIP);
      for (int j = 0; j < 16; j++)
         glVertex2f((j >> 1) * 0.01f, (j & 1) * 0.05f);
      glEnd();
   }
}

const struct scene update_scenes[] = {
   {"uniform-blocks", 31, true, set_up_blocks, draw_blocks},
   {"streaming", 31, true, set_up_streaming, draw_streaming},
   {"immediate", 31, true, set_up_immediate, draw_immediate},
   {0},
};
