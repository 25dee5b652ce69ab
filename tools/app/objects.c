/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Programs, buffers and framebuffers in one call each. */

#include <stdio.h>
#include <stdlib.h>

#include "app.h"

static void
attach_shader(GLuint program, const struct app_shaders *shaders, GLenum stage,
              const char *source)
{
   if (!source)
      return;

   char version[32], log[2048];
   const char *parts[] = {version, shaders->common ? shaders->common : "",
                          source};
   const GLuint shader = glCreateShader(stage);
   GLint compiled;

   snprintf(version, sizeof(version), "#version %d\n",
            shaders->version ? shaders->version : 140);
   glShaderSource(shader, APP_LENGTH(parts), parts, NULL);
   glCompileShader(shader);

   glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
   if (!compiled) {
      glGetShaderInfoLog(shader, sizeof(log), NULL, log);
      app_fail("%s%s", source, log);
   }

   glAttachShader(program, shader);
   glDeleteShader(shader);
}

GLuint
app_use_shaders(const struct app_shaders *shaders)
{
   const GLuint program = glCreateProgram();
   char log[2048];
   GLint linked;

   attach_shader(program, shaders, GL_VERTEX_SHADER, shaders->vertex);
   attach_shader(program, shaders, GL_TESS_CONTROL_SHADER, shaders->control);
   attach_shader(program, shaders, GL_TESS_EVALUATION_SHADER,
                 shaders->evaluation);
   attach_shader(program, shaders, GL_GEOMETRY_SHADER, shaders->geometry);
   attach_shader(program, shaders, GL_FRAGMENT_SHADER, shaders->fragment);
   attach_shader(program, shaders, GL_COMPUTE_SHADER, shaders->compute);

   glBindAttribLocation(program, 0, "position");
   glBindAttribLocation(program, 1, "color");
   if (shaders->captured) {
      glTransformFeedbackVaryings(program, 1, &shaders->captured,
                                  GL_INTERLEAVED_ATTRIBS);
   }

   glLinkProgram(program);
   glGetProgramiv(program, GL_LINK_STATUS, &linked);
   if (!linked) {
      glGetProgramInfoLog(program, sizeof(log), NULL, log);
      app_fail("%s", log);
   }

   glUseProgram(program);
   return program;
}

GLint
app_uniform(const char *name)
{
   GLint program;

   glGetIntegerv(GL_CURRENT_PROGRAM, &program);
   return glGetUniformLocation(program, name);
}

GLuint
app_bind_buffer(GLenum target, const void *data, size_t size)
{
   void *zeros = data ? NULL : calloc(1, size);
   GLuint buffer;

   glGenBuffers(1, &buffer);
   glBindBuffer(target, buffer);
   glBufferData(target, size, data ? data : zeros, GL_STATIC_DRAW);
   free(zeros);

   if (target == GL_TRANSFORM_FEEDBACK_BUFFER || target == GL_UNIFORM_BUFFER ||
       target == GL_SHADER_STORAGE_BUFFER || target == GL_ATOMIC_COUNTER_BUFFER)
      glBindBufferBase(target, 0, buffer);

   return buffer;
}

GLsizei
app_bind_grid(int columns, int rows)
{
   const size_t stride = columns + 1, vertices = stride * (rows + 1);
   const size_t corners[] = {0, 1, stride, stride, 1, stride + 1};
   const GLsizei count = 6 * columns * rows;

   float(*points)[2] = malloc(vertices * sizeof(*points));
   uint32_t *indices = malloc(count * sizeof(*indices));

   if (!points || !indices)
      app_fail("out of memory");

   for (size_t i = 0; i < vertices; i++) {
      const size_t row = i / stride;

      points[i][0] = (float)(i % stride) / columns;
      points[i][1] = (float)row / rows;
   }
   for (int i = 0; i < count; i++)
      indices[i] = i / 6 + i / 6 / columns + corners[i % 6];

   app_bind_buffer(GL_ARRAY_BUFFER, points, vertices * sizeof(*points));
   app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, count * sizeof(*indices));
   glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
   glEnableVertexAttribArray(0);
   free(points);
   free(indices);
   return count;
}

GLuint
app_bind_framebuffer(int width, int height, int samples, GLenum format)
{
   const GLenum formats[] = {format, GL_DEPTH24_STENCIL8};
   const GLenum points[] = {GL_COLOR_ATTACHMENT0, GL_DEPTH_STENCIL_ATTACHMENT};
   GLuint framebuffer, renderbuffers[2];

   glGenFramebuffers(1, &framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   glGenRenderbuffers(2, renderbuffers);

   for (int i = 0; i < 2; i++) {
      glBindRenderbuffer(GL_RENDERBUFFER, renderbuffers[i]);
      glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, formats[i],
                                       width, height);
      glFramebufferRenderbuffer(GL_FRAMEBUFFER, points[i], GL_RENDERBUFFER,
                                renderbuffers[i]);
   }

   if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
      app_fail("cannot draw to format 0x%x with %d samples", format, samples);

   glViewport(0, 0, width, height);
   return framebuffer;
}
