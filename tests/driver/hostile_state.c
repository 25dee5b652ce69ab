/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Random changes to state and objects. GL may refuse some, which is harmless.
 */

#include <float.h>
#include <math.h>

#include "hostile.h"

#define BUFFERS         6
#define MAX_BUFFER_SIZE 2048
#define TEXTURES        3
#define MAX_SIZE        40
#define MAX_LAYERS      6

static const GLenum targets[] = {
   GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP,
   GL_TEXTURE_3D, GL_TEXTURE_BUFFER,   GL_TEXTURE_2D_MULTISAMPLE,
};

static GLuint buffers[BUFFERS], textures[APP_LENGTH(targets)][TEXTURES];
static GLuint framebuffers[2];
static GLsizeiptr sizes[BUFFERS];

int32_t
hostile_int(void)
{
   if (!ONE_IN(4))
      return random_below(8);

   return PICK(int32_t, -1, -33, 31, 64, 4096, 1 << 16, 1 << 27, 1 << 28,
               1 << 30, INT32_MAX, INT32_MIN, random_below(UINT32_MAX));
}

float
hostile_float(void)
{
   if (!ONE_IN(8))
      return random_between(-1.5f, 1.5f);

   return PICK(float, NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-40f, 0, 1,
               -1e10f, 1e10f, 3e4f, 300);
}

/* Serves as vertices, indices or texels. */
static const void *
junk(void)
{
   static union {
      float f;
      int32_t i;
   } words[MAX_BUFFER_SIZE / 4];
   const bool floats = !ONE_IN(3);

   for (size_t i = 0; i < APP_LENGTH(words); i++) {
      if (floats)
         words[i].f = i % 4 == 3 && !ONE_IN(8) ? 1 : hostile_float();
      else
         words[i].i = hostile_int();
   }
   return words;
}

static GLuint
any_buffer(void)
{
   return buffers[random_below(BUFFERS)];
}

GLsizeiptr
hostile_bind_buffer(GLenum target)
{
   const unsigned i = random_below(BUFFERS);

   glBindBuffer(target, buffers[i]);
   return sizes[i];
}

/* Whatever it is bound to keeps its old offset and size. */
static void
resize_buffer(void)
{
   const unsigned i = random_below(BUFFERS);

   sizes[i] = random_below(ONE_IN(3) ? 24 : MAX_BUFFER_SIZE);
   glNamedBufferData(
      buffers[i], sizes[i], ONE_IN(8) ? NULL : junk(),
      PICK(GLenum, GL_STATIC_DRAW, GL_STREAM_DRAW, GL_STREAM_READ));
}

static void
write_buffer(void)
{
   const unsigned offset = random_below(256), size = random_below(256);

   if (ONE_IN(2))
      glNamedBufferSubData(any_buffer(), offset, size, junk());
   else
      glCopyNamedBufferSubData(any_buffer(), any_buffer(), offset,
                               random_below(256), size);
}

static void
bind_range(void)
{
   const GLenum target =
      PICK(GLenum, GL_UNIFORM_BUFFER, GL_SHADER_STORAGE_BUFFER,
           GL_ATOMIC_COUNTER_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER);
   const unsigned unit = target == GL_ATOMIC_COUNTER_BUFFER ? 4 : 16;

   glBindBufferRange(target, random_below(2), ONE_IN(8) ? 0 : any_buffer(),
                     (GLintptr)hostile_int() * unit,
                     PICK(GLsizeiptr, 4, 20, 100, 1000, hostile_int()));
}

static void
set_attribute(void)
{
   const GLuint index = random_below(2);

   hostile_bind_buffer(GL_ARRAY_BUFFER);
   glEnableVertexAttribArray(index);
   glVertexAttribDivisor(index, ONE_IN(6) ? hostile_int() : 0);

   if (!ONE_IN(4)) {
      glVertexAttribPointer(index, 4, GL_FLOAT, GL_FALSE, 0, NULL);
      return;
   }

   glVertexAttribPointer(
      index, PICK(GLint, 3, 4),
      PICK(GLenum, GL_FLOAT, GL_BYTE, GL_HALF_FLOAT, GL_DOUBLE), GL_TRUE,
      PICK(GLsizei, 0, 3, 20, 2048),
      (void *)(uintptr_t)(uint32_t)hostile_int());
}

static GLenum
any_format(void)
{
   return PICK(GLenum, GL_RGBA8, GL_RGBA8, GL_R32UI, GL_R8, GL_RGBA32F,
               GL_DEPTH24_STENCIL8, GL_DEPTH_COMPONENT32F);
}

static GLuint
any_texture(void)
{
   return textures[random_below(APP_LENGTH(targets))][random_below(TEXTURES)];
}

static void
create_texture(unsigned kind, GLuint *texture)
{
   const GLenum target = targets[kind], format = any_format();
   const int width = 1 + random_below(MAX_SIZE);
   const int height =
      target == GL_TEXTURE_CUBE_MAP ? width : 1 + random_below(MAX_SIZE);
   const int levels = width > 3 ? 1 + random_below(3) : 1;

   glDeleteTextures(1, texture);
   glCreateTextures(target, 1, texture);
   glBindTextureUnit(kind, *texture);

   if (target == GL_TEXTURE_BUFFER) {
      glTextureBufferRange(*texture, format, any_buffer(), 16 * random_below(4),
                           1 + random_below(256));
   } else if (target == GL_TEXTURE_2D_MULTISAMPLE) {
      glTextureStorage2DMultisample(*texture, PICK(int, 4, 8), format, width,
                                    height, GL_TRUE);
   } else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP) {
      glTextureStorage2D(*texture, levels, format, width, height);
   } else {
      glTextureStorage3D(*texture, levels, format, width, height,
                         1 + random_below(MAX_LAYERS));
   }
}

static void
replace_texture(void)
{
   const unsigned kind = random_below(APP_LENGTH(targets));

   create_texture(kind, &textures[kind][random_below(TEXTURES)]);
}

static void
change_texture(void)
{
   const GLuint texture = any_texture();

   glTextureParameteri(texture, GL_TEXTURE_BASE_LEVEL,
                       ONE_IN(3) ? hostile_int() : 0);
   glTextureParameterf(texture,
                       PICK(GLenum, GL_TEXTURE_MIN_LOD, GL_TEXTURE_MAX_LOD,
                            GL_TEXTURE_LOD_BIAS, GL_TEXTURE_MAX_ANISOTROPY),
                       hostile_float() * 4);
   glTextureParameteri(texture, GL_TEXTURE_WRAP_S,
                       PICK(GLenum, GL_REPEAT, GL_CLAMP_TO_BORDER));
   glTextureSubImage2D(texture, random_below(2), random_below(4),
                       random_below(4), random_below(12), random_below(12),
                       GL_RGBA, GL_UNSIGNED_BYTE, junk());
   if (ONE_IN(4))
      glGenerateTextureMipmap(texture);
}

static void
bind_image(void)
{
   const GLuint unit = random_below(2);

   glBindImageTexture(unit, any_texture(), random_below(3), ONE_IN(2),
                      hostile_int(), GL_READ_WRITE, unit ? GL_RGBA8 : GL_R32UI);
}

static bool
try_attachments(GLuint framebuffer)
{
   const unsigned kind = random_below(APP_LENGTH(targets));
   const int layer = ONE_IN(2) ? -1 : (int)random_below(MAX_LAYERS);
   const GLenum points[] = {GL_COLOR_ATTACHMENT0, GL_DEPTH_STENCIL_ATTACHMENT,
                            GL_DEPTH_ATTACHMENT};

   for (unsigned i = 0; i < APP_LENGTH(points); i++) {
      const GLuint texture = textures[kind][random_below(TEXTURES)];

      if (ONE_IN(2) && i < 2)
         glNamedFramebufferTexture(framebuffer, points[i], 0, 0);
      else if (i == 2 && !ONE_IN(3))
         continue;
      else if (layer < 0)
         glNamedFramebufferTexture(framebuffer, points[i], texture, ONE_IN(4));
      else
         glNamedFramebufferTextureLayer(framebuffer, points[i], texture, 0,
                                        layer);
   }

   return glCheckNamedFramebufferStatus(framebuffer, GL_FRAMEBUFFER) ==
          GL_FRAMEBUFFER_COMPLETE;
}

/* The attachments may be sampled at the same time. */
static void
change_framebuffer(void)
{
   const GLuint framebuffer = framebuffers[random_below(2)];

   for (int tries = 0; tries < 50 && !try_attachments(framebuffer); tries++)
      continue;
   glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
}

static int
any_coordinate(void)
{
   return ONE_IN(3) ? hostile_int() : (int)random_below(MAX_SIZE);
}

static void
blit_or_read(void)
{
   static uint8_t pixels[MAX_SIZE * MAX_SIZE * 4];
   int c[8];

   for (int i = 0; i < 8; i++)
      c[i] = any_coordinate();

   glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffers[random_below(2)]);
   if (ONE_IN(3)) {
      glReadPixels(c[0], c[1], random_below(MAX_SIZE), random_below(MAX_SIZE),
                   GL_RGBA, GL_UNSIGNED_BYTE, pixels);
   } else {
      glBlitFramebuffer(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7],
                        PICK(GLenum, GL_COLOR_BUFFER_BIT, GL_DEPTH_BUFFER_BIT),
                        PICK(GLenum, GL_NEAREST, GL_LINEAR));
   }
}

static void
clear(void)
{
   glClearColor(hostile_float(), hostile_float(), 0, 1);
   glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

static void
set_window(void)
{
   const GLuint index = ONE_IN(2) ? 0 : random_below(16);

   glViewportIndexedf(index, hostile_float(), hostile_float(),
                      ONE_IN(4) ? hostile_float() * 100 : MAX_SIZE, MAX_SIZE);
   glDepthRangeIndexed(index, hostile_float(), hostile_float());
   glScissorIndexed(index, any_coordinate() / 4, any_coordinate() / 4,
                    any_coordinate(), any_coordinate());
}

static void
set_rasterizer(void)
{
   glLineWidth(hostile_float() * 4);
   glPointSize(hostile_float() * 4);
   glPolygonOffset(hostile_float(), hostile_float());
   glLineStipple(hostile_int(), hostile_int());
   glPolygonMode(PICK(GLenum, GL_FRONT, GL_BACK),
                 PICK(GLenum, GL_FILL, GL_FILL, GL_LINE, GL_POINT));
   glProvokingVertex(
      PICK(GLenum, GL_FIRST_VERTEX_CONVENTION, GL_LAST_VERTEX_CONVENTION));
   glPrimitiveRestartIndex(hostile_int());
   glPatchParameteri(GL_PATCH_VERTICES, PICK(int, 1, 3, 32));
   glDepthFunc(GL_NEVER + random_below(8));
   glStencilOp(GL_INCR, GL_INVERT, PICK(GLenum, GL_KEEP, GL_DECR_WRAP));
}

static void
toggle(void)
{
   const GLenum capability =
      PICK(GLenum, GL_BLEND, GL_CLIP_DISTANCE0, GL_CULL_FACE, GL_DEPTH_CLAMP,
           GL_DEPTH_TEST, GL_DEPTH_TEST, GL_LINE_SMOOTH, GL_LINE_STIPPLE,
           GL_POINT_SMOOTH, GL_POLYGON_OFFSET_FILL, GL_PRIMITIVE_RESTART,
           GL_PROGRAM_POINT_SIZE, GL_RASTERIZER_DISCARD, GL_SAMPLE_SHADING,
           GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SCISSOR_TEST, GL_STENCIL_TEST);

   if (ONE_IN(3))
      glEnable(capability);
   else
      glDisable(capability);
}

void
hostile_change_something(void)
{
   typedef void (*change)(void);

   PICK(change, resize_buffer, resize_buffer, write_buffer, bind_range,
        bind_range, set_attribute, replace_texture, change_texture, bind_image,
        change_framebuffer, blit_or_read, clear, set_window, set_rasterizer,
        toggle, toggle)
   ();
}

void
hostile_create_objects(void)
{
   glCreateBuffers(BUFFERS, buffers);
   glCreateFramebuffers(2, framebuffers);
   glViewport(0, 0, MAX_SIZE, MAX_SIZE);

   for (unsigned kind = 0; kind < APP_LENGTH(targets); kind++) {
      for (unsigned i = 0; i < TEXTURES; i++)
         create_texture(kind, &textures[kind][i]);
   }

   for (int i = 0; i < 4 * BUFFERS; i++) {
      resize_buffer();
      bind_range();
      set_attribute();
   }
   change_framebuffer();
}
