/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What depth passes cost, by the simulator's counts, and that no path shows. */

#include <EGL/egl.h>

#include "paths.h"

struct shadow {
   GLuint texture, framebuffer;
   GLenum format;
   int width, height;
};

static bool
has_stencil(GLenum format)
{
   return format == GL_DEPTH24_STENCIL8 || format == GL_DEPTH32F_STENCIL8;
}

static struct shadow
create_shadow(GLenum format, int width, int height)
{
   struct shadow s = {.format = format, .width = width, .height = height};

   glCreateTextures(GL_TEXTURE_2D, 1, &s.texture);
   glTextureStorage2D(s.texture, 1, format, width, height);
   glCreateFramebuffers(1, &s.framebuffer);
   glNamedFramebufferTexture(s.framebuffer,
                             has_stencil(format) ? GL_DEPTH_STENCIL_ATTACHMENT
                                                 : GL_DEPTH_ATTACHMENT,
                             s.texture, 0);
   return s;
}

static void
begin_shadow(struct shadow s, GLenum function, GLbitfield clear)
{
   static GLuint program;

   if (!program)
      program = USE_SHADERS(.vertex = plain_vertex_shader,
                            .fragment = colorful_shader);

   glUseProgram(program);
   glBindFramebuffer(GL_FRAMEBUFFER, s.framebuffer);
   glViewport(1, 1, s.width - 2, s.height - 2);
   glEnable(GL_DEPTH_TEST);
   glDepthFunc(function);
   glClearDepth(function == GL_LESS ? 0.9 : 0.1);
   glClearStencil(0xa5);
   glClear(clear);
}

/* Leaves tiles of every kind: clear, with planes, with splats, and overfull. */
static void
draw_casters(void)
{
   draw_triangles(GL_TRIANGLES, 5, 1, 1.5f);
   draw_triangles(GL_TRIANGLES, 12, 0.1f, 0.6f);
   draw_triangles(GL_TRIANGLES, 20, 0.2f, 0.3f);
   draw_triangles(GL_TRIANGLES, 200, 0.2f, 0.02f);
}

#define VIEW_SIDE 48

/* Footprints cross tiles, and wrap round the edges. */
static void
sample_shadow(struct shadow s)
{
   static const char fragment[] = GLSL(
      layout(binding = 0) uniform sampler2D depths;
      layout(binding = 1) uniform sampler2DShadow shadow;
      out vec4 result;

      void main()
      {
         vec2 size = vec2(textureSize(depths, 0));
         vec2 at = ((gl_FragCoord.xy - 4.5) * 8.0 + 0.3) / size;

         result = vec4(texelFetch(depths, ivec2(gl_FragCoord.xy * 7.0), 0).x,
                       texture(depths, at).x,
                       dot(textureGather(depths, at), vec4(1, 2, 3, 4)),
                       texture(shadow, vec3(at, 0.5)));
      }
   );
   static GLuint program, sampler;

   if (!program) {
      program = USE_SHADERS(.version = 430, .vertex = plain_vertex_shader,
                            .fragment = fragment);
      glCreateSamplers(1, &sampler);
      glSamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE,
                          GL_COMPARE_REF_TO_TEXTURE);
      glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
      glBindSampler(1, sampler);
   }

   bind_target(VIEW_SIDE, VIEW_SIDE, 0, GL_RGBA32F);
   glDisable(GL_DEPTH_TEST);
   glUseProgram(program);
   glBindTextureUnit(0, s.texture);
   glBindTextureUnit(1, s.texture);
   draw_cover();
   see(read_target(GL_RGBA, GL_FLOAT, 16), 16 * (size_t)VIEW_SIDE * VIEW_SIDE);
}

static void
read_shadow(struct shadow s)
{
   const int area = s.width * s.height;
   float *depths = NEW_ARRAY(float, area);

   glGetTextureImage(s.texture, 0, GL_DEPTH_COMPONENT, GL_FLOAT, 4 * area,
                     depths);
   see(depths, sizeof(*depths) * area);
   if (has_stencil(s.format)) {
      glGetTextureImage(s.texture, 0, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE,
                        4 * area, depths);
      see(depths, area);
   }
}

static void
read_in_another_context(struct shadow s)
{
   const EGLDisplay display = eglGetCurrentDisplay();
   const EGLContext first = eglGetCurrentContext();
   const EGLint as_first[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                              EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
   const EGLContext second = eglCreateContext(display, NULL, first, as_first);

   glFinish();
   EXPECT(second && eglMakeCurrent(display, NULL, NULL, second), "no context");
   read_shadow(s);
   eglMakeCurrent(display, NULL, NULL, first);
}

enum other_use {
   READ,
   READ_IN_ANOTHER_CONTEXT,
   UPLOAD,
   COPY,
   BLIT,
   DRAW_IN_ORDER,
   KEEP_THE_OTHER_DEPTH,
   CLEAR_STENCIL,
   OTHER_USES,
};

static void
use_otherwise(struct shadow s, enum other_use use, GLenum function)
{
   const struct shadow copy = create_shadow(s.format, s.width, s.height);
   const uint32_t zeros[2 * 4 * 4] = {0};

   switch (use) {
   case READ_IN_ANOTHER_CONTEXT:
      read_in_another_context(s);
      break;
   case UPLOAD:
      glTextureSubImage2D(s.texture, 0, 62, 62, 4, 4, GL_DEPTH_COMPONENT,
                          GL_FLOAT, zeros);
      break;
   case COPY:
      glCopyImageSubData(s.texture, GL_TEXTURE_2D, 0, 0, 0, 0, copy.texture,
                         GL_TEXTURE_2D, 0, 0, 0, 0, s.width, s.height, 1);
      read_shadow(copy);
      break;
   case BLIT:
      glBlitNamedFramebuffer(s.framebuffer, copy.framebuffer, 0, 0, s.width,
                             s.height, 0, s.height, s.width, 0,
                             GL_DEPTH_BUFFER_BIT, GL_NEAREST);
      read_shadow(copy);
      break;
   case DRAW_IN_ORDER:
      begin_shadow(s, GL_NOTEQUAL, 0);
      draw_triangles(GL_TRIANGLES, 5, 1, 0.3f);
      break;
   case KEEP_THE_OTHER_DEPTH:
      begin_shadow(s, function == GL_LESS ? GL_GEQUAL : GL_LESS, 0);
      draw_triangles(GL_TRIANGLES, 5, 1, 1);
      break;
   case CLEAR_STENCIL:
      begin_shadow(s, function, GL_STENCIL_BUFFER_BIT);
      break;
   default:
      read_shadow(s);
   }
}

/* With every format in turn, and either way round. */
static void
draw_shadows(int uses)
{
   static const GLenum formats[] = {GL_DEPTH24_STENCIL8,  GL_DEPTH32F_STENCIL8,
                                    GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT32F,
                                    GL_DEPTH_COMPONENT24, GL_DEPTH32F_STENCIL8};

   for (int use = 0; use < uses; use++) {
      const struct shadow s =
         create_shadow(formats[use % APP_LENGTH(formats)], 332, 301);
      const GLenum function = use % 3 == 1 ? GL_LESS : GL_GEQUAL;

      begin_shadow(s, function,
                   GL_DEPTH_BUFFER_BIT | (use & 1 ? GL_STENCIL_BUFFER_BIT : 0));
      sample_shadow(s);

      begin_shadow(s, function, GL_DEPTH_BUFFER_BIT);
      draw_casters();
      sample_shadow(s);

      begin_shadow(s, function, 0);
      draw_triangles(GL_TRIANGLES, 4, 1, 1);
      draw_triangles(GL_TRIANGLES, 4, 1, 0.1f);
      draw_triangles(GL_POINTS, 3, 1, 0.1f);
      sample_shadow(s);

      use_otherwise(s, use, function);
      sample_shadow(s);

      begin_shadow(s, function, use & 2 ? GL_DEPTH_BUFFER_BIT : 0);
      draw_triangles(GL_TRIANGLES, 30, 1, 0.2f);
      sample_shadow(s);
      read_shadow(s);
   }
}

static void
shadows_are_the_same_by_any_path(void)
{
   const char *const kernel = "mygpu_expand_depth";
   const struct outcome tiled =
      try_drawing(kernel, "", draw_shadows, OTHER_USES);
   const struct outcome plain =
      try_drawing(kernel, "noplanes,nosplat", draw_shadows, OTHER_USES);

   EXPECT(tiled.digest == plain.digest, "planes or splats show");
   EXPECT_EQUAL(tiled.counts.launches, OTHER_USES);
   EXPECT_EQUAL(plain.counts.launches, 0);

   EXPECT(try_drawing(kernel, "noplanes", draw_shadows, 3).digest ==
             try_drawing(kernel, "nosplat", draw_shadows, 3).digest,
          "planes or splats show alone");
}

/* A floor, with a dense mesh on it. */
static void
draw_table_top(int side)
{
   const struct shadow s = create_shadow(GL_DEPTH24_STENCIL8, side, side);

   begin_shadow(s, GL_LESS, GL_DEPTH_BUFFER_BIT);
   draw_cover();
   draw_triangles(GL_TRIANGLES, 5000, 0.05f, 0.008f);
   sample_shadow(s);
}

static void
shadow_maps_cost_what_is_drawn(void)
{
   const int side = 2048;
   const struct counts large =
      try_drawing("depth", "", draw_table_top, side).counts;
   const struct counts small =
      try_drawing("depth", "", draw_table_top, side / 8).counts;

   EXPECT(large.launches == 1 && small.launches == 1, "a map was expanded");
   EXPECT(large.bytes_written < side * side, "%ld bytes", large.bytes_written);
   EXPECT(small.instructions < large.instructions && small.path <= large.path,
          "the smaller takes %ld and a path of %ld, against %ld and %ld",
          small.instructions, small.path, large.instructions, large.path);
}

static void
draw_many_casters(int triangles)
{
   const struct shadow s = create_shadow(GL_DEPTH24_STENCIL8, 332, 301);

   begin_shadow(s, GL_LESS, GL_DEPTH_BUFFER_BIT);
   draw_triangles(GL_TRIANGLES, 4, 1, 1);
   draw_triangles(GL_TRIANGLES, triangles, 0.6f, 0.02f);
   draw_triangles(GL_TRIANGLES, 4, 1, 1);
   sample_shadow(s);
   read_shadow(s);
}

/* The list of splats fills too, so that some small triangles take slots. */
static void
shadows_are_the_same_in_rounds(void)
{
   const char *const kernel = "mygpu_depth_tile";
   const int triangles = 20000;
   const struct outcome plain =
      try_drawing(kernel, "noplanes,nosplat", draw_many_casters, triangles);

   setenv("MYGPU_ARENA_MIB", "1", 1);
   const struct outcome rounds =
      try_drawing(kernel, "", draw_many_casters, triangles);

   EXPECT(rounds.counts.launches > plain.counts.launches,
          "there was one round");
   EXPECT(rounds.digest == plain.digest, "rounds show");
}

/* Triangles too long to be splats crowd the tiles of some that are, large and
 * small.
 */
static void
draw_long_casters(int triangles)
{
   const struct shadow s = create_shadow(GL_DEPTH24_STENCIL8, 512, 512);

   begin_shadow(s, GL_LESS, GL_DEPTH_BUFFER_BIT);
   draw_triangles(GL_TRIANGLES, triangles, 0.05f, 0.5f);
   draw_triangles(GL_TRIANGLES, 60, 0.6f, 0.22f);
   draw_triangles(GL_TRIANGLES, 300, 0.4f, 0.02f);
   read_shadow(s);
}

static void
crowded_tiles_are_shared(void)
{
   const char *const kernel = "mygpu_depth_tile";
   const struct outcome shared =
      try_drawing(kernel, "", draw_long_casters, 300);
   const struct outcome whole =
      try_drawing(kernel, "nosplat", draw_long_casters, 300);

   EXPECT(shared.digest == whole.digest, "shares or pieces show");
   EXPECT(2 * shared.counts.path < whole.counts.path, "a path of %ld, from %ld",
          shared.counts.path, whole.counts.path);

   /* Later rounds then have crowded tiles, and no splats. */
   setenv("MYGPU_ARENA_MIB", "1", 1);
   const struct outcome rounds =
      try_drawing(kernel, "cull", draw_long_casters, 4000);

   EXPECT(rounds.counts.launches > 1, "there was one round");
   EXPECT(rounds.digest ==
             try_drawing(kernel, "nosplat", draw_long_casters, 4000).digest,
          "shares show in rounds");
}

const struct test shadows_tests[] = {
   {"shadows_are_the_same_by_any_path", shadows_are_the_same_by_any_path, 0},
   {"shadows_are_the_same_in_rounds", shadows_are_the_same_in_rounds, 0},
   {"shadow_maps_cost_what_is_drawn", shadow_maps_cost_what_is_drawn, 0},
   {"crowded_tiles_are_shared", crowded_tiles_are_shared, 0},
   {0},
};
