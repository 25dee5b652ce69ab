/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What tiles cost, by the simulator's counts, and that no path shows. */

#include <stdio.h>
#include <sys/mman.h>

#include <EGL/egl.h>

#include "harness.h"
#include "profile.h"

struct outcome {
   struct counts counts;
   /* Of all that the process passed to `see`. */
   uint64_t digest;
};

static uint64_t *digest;

static void
see(const void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
}

static struct outcome
try_drawing(const char *kernels, const char *debug, void (*draw)(int),
            int argument)
{
   digest = mmap(NULL, sizeof(*digest), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   EXPECT(digest != MAP_FAILED, "out of memory");

   const struct counts counts = count(kernels, debug, draw, argument);

   return (struct outcome){counts, *digest};
}

#define LAYER_SIDE 16

/* Each layer gets a few triangles, one of which writes the layer's number. */
static void
draw_layers(int layers)
{
   static const char vertex[] = GLSL(
      flat out uint layer;

      void main()
      {
         vec2 corner = vec2(gl_VertexID % 3 == 1, gl_VertexID % 3 == 2);

         layer = uint(gl_Layer = gl_InstanceID);
         gl_Position = vec4(corner * (gl_VertexID < 3 ? 4.0 : 0.5) - 1.0, 0, 1);
      }
   );
   static const char fragment[] = GLSL(
      flat in uint layer;
      out uint result;

      void main()
      { result = layer + 1u;
      }
   );
   const int area = LAYER_SIDE * LAYER_SIDE;
   uint32_t *pixels = NEW_ARRAY(uint32_t, area * layers);
   GLuint texture, framebuffer;

   glCreateTextures(GL_TEXTURE_2D_ARRAY, 1, &texture);
   glTextureStorage3D(texture, 1, GL_R32UI, LAYER_SIDE, LAYER_SIDE, layers);
   glCreateFramebuffers(1, &framebuffer);
   glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, texture, 0);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   glViewport(0, 0, LAYER_SIDE, LAYER_SIDE);

   USE_SHADERS(.version = 450,
               .common =
                  "#extension GL_ARB_shader_viewport_layer_array : enable\n",
               .vertex = vertex, .fragment = fragment);
   glDrawArraysInstanced(GL_TRIANGLES, 0, 3 * 20, layers);

   glGetTextureImage(texture, 0, GL_RED_INTEGER, GL_UNSIGNED_INT,
                     4 * area * layers, pixels);
   for (int i = 0; i < area * layers; i++)
      EXPECT_EQUAL(pixels[i], i / area + 1);
}

static void
layers_cost_in_proportion(void)
{
   const long few = count("mygpu_tile", "", draw_layers, 60).instructions;
   const long many = count("mygpu_tile", "", draw_layers, 600).instructions;

   EXPECT(few && many <= 12 * few, "%ld instructions became %ld", few, many);
}

/* Triangles up to a size, in perspective, within a reach of the middle. */
static void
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

/* The near plane cuts some. */
static void
draw_triangles(GLenum mode, int triangles, float reach, float size)
{
   draw_from_depth(mode, triangles, reach, size, -1.1f);
}

static const char colorful_shader[] = GLSL(
   out vec4 result;

   void main()
   { result = vec4(fract(gl_FragCoord.zzz * vec3(1, 7, 53)), 0.6);
   }
);

static void
draw_crowd(int samples)
{
   const int width = 61, height = 40;

   bind_target(width, height, samples, GL_RGBA8);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = colorful_shader);
   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   draw_triangles(GL_TRIANGLES, 10, 1, 1.5f);
   glEnable(GL_DEPTH_TEST);
   draw_triangles(GL_TRIANGLES, 3000, 0.25f, 0.05f);
   draw_triangles(GL_LINES, 30, 1, 0.3f);
   see(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4), 4 * (size_t)width * height);
}

static void
crowded_tiles_split(void)
{
   for (int samples = 0; samples <= 4; samples += 4) {
      const struct outcome split =
         try_drawing("mygpu_tile", "nohide", draw_crowd, samples);
      const struct outcome whole =
         try_drawing("mygpu_tile", "nohide,nosplit", draw_crowd, samples);

      EXPECT(split.digest == whole.digest, "splitting changes the frame");
      EXPECT(4 * split.counts.path < 3 * whole.counts.path,
             "a path of %ld, from %ld", split.counts.path, whole.counts.path);
   }
}

/* The last two see which samples have passed, and kill some. */
static void
link_mixed_programs(GLuint programs[5])
{
   static const char vertex[] = GLSL(
      in vec4 position;
      INTERPOLATION out vec3 value;

      void main()
      {
         gl_Position = position;
         value = fract(position.xyz * 77.0);
      }
   );
   static const char fragment[] = GLSL(
      INTERPOLATION in vec3 value;
      out vec4 result;

      void main()
      {
         result = vec4(COLOR, 0.6);
         if (KILLS)
            discard;
      }
   );
   static const char *const parts[][3] = {
      {"smooth", "value", "false"},
      {"flat", "value.zxy", "false"},
      {"smooth", "abs(dFdx(value)) + abs(dFdy(value.yzx))", "false"},
      {"centroid", "value", "false"},
      {"smooth", "value", "value.x < 0.3"},
   };

   for (size_t i = 0; i < APP_LENGTH(parts); i++) {
      char common[160];

      snprintf(common, sizeof(common),
               "#define INTERPOLATION %s\n#define COLOR %s\n#define KILLS %s\n",
               parts[i][0], parts[i][1], parts[i][2]);
      programs[i] =
         USE_SHADERS(.common = common, .vertex = vertex, .fragment = fragment);
   }
}

static void
set_enabled(GLenum capability, bool enabled)
{
   (enabled ? glEnable : glDisable)(capability);
}

static void
choose_mixed_state(bool least)
{
   const bool or_equal = random_below(2), flat = !random_below(4);

   glDepthFunc(least ? (or_equal ? GL_LEQUAL : GL_LESS)
                     : (or_equal ? GL_GEQUAL : GL_GREATER));
   glDepthRange(flat ? 0.6 : 0, flat ? 0.6 : 1);
   glDepthMask(random_below(6) != 0);
   glColorMask(true, random_below(4) != 0, true, true);
   glStencilOp(GL_KEEP, random_below(8) ? GL_KEEP : GL_INCR_WRAP, GL_KEEP);
   glStencilFunc(random_below(2) ? GL_ALWAYS : GL_EQUAL, 0, 1);
   set_enabled(GL_DEPTH_TEST, random_below(8));
   set_enabled(GL_STENCIL_TEST, !random_below(3));
   set_enabled(GL_BLEND, !random_below(6));
   set_enabled(GL_SAMPLE_MASK, !random_below(8));
   set_enabled(GL_SCISSOR_TEST, !random_below(8));
   set_enabled(GL_MULTISAMPLE, random_below(8));
}

/* Series of opaque draws, with ties, between draws that see what they leave. */
static void
draw_mixed(int variant)
{
   static const GLenum formats[] = {GL_DEPTH24_STENCIL8, GL_DEPTH_COMPONENT16,
                                    GL_DEPTH32F_STENCIL8,
                                    GL_DEPTH_COMPONENT32F};
   const int side = 40, samples = variant % 3 * 4;
   GLuint programs[5], depth;

   bind_target(side, side, samples, GL_RGBA8);
   glCreateRenderbuffers(1, &depth);
   glNamedRenderbufferStorageMultisample(depth, samples, formats[variant / 3],
                                         side, side);
   glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT,
                             GL_RENDERBUFFER, variant / 3 % 2 ? 0 : depth);
   glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT,
                             GL_RENDERBUFFER, depth);
   link_mixed_programs(programs);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   glSampleMaski(0, 0x5b);
   glScissor(13, 15, 12, 11);

   for (int pass = 0; pass < 4; pass++) {
      glClearDepth(pass & 1);
      glClear(GL_DEPTH_BUFFER_BIT);

      for (int draw = 0; draw < 16; draw++) {
         const bool large = !random_below(8);

         if (draw % 2 == 0)
            choose_mixed_state(pass & 1);
         glUseProgram(programs[random_below(APP_LENGTH(programs))]);
         draw_from_depth(random_below(6) ? GL_TRIANGLES
                                         : GL_POINTS + random_below(2),
                         1 + (int)random_below(large ? 10 : 900), 0.2f,
                         large ? 0.9f : 0.06f, -1.005f);
      }

      glDepthMask(true);
      glDisable(GL_SCISSOR_TEST);
      see(read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4), 4 * (size_t)side * side);
      if (!samples || variant < 3)
         see(read_target(GL_DEPTH_COMPONENT, GL_FLOAT, 4),
             4 * (size_t)side * side);
   }
}

static void
crowds_are_the_same_by_any_path(void)
{
   for (int variant = 0; variant < 12; variant++) {
      const struct outcome plain =
         try_drawing("mygpu_tile", "nohide,nocontest", draw_mixed, variant);
      const struct outcome quick = try_drawing(
         "mygpu_tile", variant & 1 ? "" : "nosplit", draw_mixed, variant);

      EXPECT(plain.digest == quick.digest, "variant %d changes", variant);
   }
}

/* Small triangles lie many deep. With a shader that kills, a wall hides most.
 */
static void
draw_deep(int kills)
{
   GLuint programs[5];

   bind_target(24, 24, 4, GL_RGBA8);
   link_mixed_programs(programs);
   glEnable(GL_DEPTH_TEST);
   glUseProgram(programs[kills ? 4 : 0]);
   glClearDepth(kills ? 0.1 : 1);
   glClear(GL_DEPTH_BUFFER_BIT);
   draw_from_depth(GL_TRIANGLES, 5000, 0.3f, 0.08f, -1);
   glFinish();
}

static void
expect_shorter_path(const char *debug, int kills)
{
   const long quick = count("mygpu_tile", "", draw_deep, kills).path;
   const long plain = count("mygpu_tile", debug, draw_deep, kills).path;

   EXPECT(quick && 3 * quick < 2 * plain, "a path of %ld, from %ld", quick,
          plain);
}

static void
hidden_primitives_are_dropped(void)
{
   expect_shorter_path("nohide", true);
}

static void
opaque_primitives_need_no_order(void)
{
   expect_shorter_path("nocontest", false);
}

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

const struct test tiles_tests[] = {
   {"crowded_tiles_split", crowded_tiles_split, 0},
   {"hidden_primitives_are_dropped", hidden_primitives_are_dropped, 0},
   {"opaque_primitives_need_no_order", opaque_primitives_need_no_order, 0},
   {"crowds_are_the_same_by_any_path", crowds_are_the_same_by_any_path, 0},
   {"shadows_are_the_same_by_any_path", shadows_are_the_same_by_any_path, 0},
   {"shadows_are_the_same_in_rounds", shadows_are_the_same_in_rounds, 0},
   {"shadow_maps_cost_what_is_drawn", shadow_maps_cost_what_is_drawn, 0},
   {"layers_cost_in_proportion", layers_cost_in_proportion, 0},
   {0},
};
