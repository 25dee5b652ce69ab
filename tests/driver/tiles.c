/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What tiles cost, by the simulator's counts, and that no path shows. */

#include <stdio.h>

#include "paths.h"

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
      const struct outcome plain = try_drawing(
         "mygpu_tile", "nohide,nocontest,quads,noalike", draw_mixed, variant);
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

/* Many draws of small triangles that blend, with a long shader. */
static void
draw_sparse(int draws)
{
   static const char fragment[] = GLSL(
      out vec4 result;

      void main()
      {
         result = gl_FragCoord;
         for (int i = 0; i < 60; i++)
            result = sin(result.yzwx) + 0.3;
      }
   );

   bind_counting_target(16, 16, 0);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = fragment);
   draw_triangles(GL_POINTS, 10 * draws, 1, 0.1f);
   glFinish();
   for (int i = 0; i < draws; i++)
      glDrawArrays(GL_TRIANGLES, 30 * i, 30);
}

static void
calls_have_few_idle_lanes(void)
{
   const long full = count("mygpu_tile", "", draw_sparse, 200).instructions;
   const long quads =
      count("mygpu_tile", "quads", draw_sparse, 200).instructions;
   const long apart =
      count("mygpu_tile", "noalike", draw_sparse, 200).instructions;

   EXPECT(full && 3 * full < 2 * quads && 3 * full < 2 * apart,
          "%ld instructions, against %ld and %ld", full, quads, apart);
}

const struct test tiles_tests[] = {
   {"crowded_tiles_split", crowded_tiles_split, 0},
   {"hidden_primitives_are_dropped", hidden_primitives_are_dropped, 0},
   {"opaque_primitives_need_no_order", opaque_primitives_need_no_order, 0},
   {"crowds_are_the_same_by_any_path", crowds_are_the_same_by_any_path, 0},
   {"calls_have_few_idle_lanes", calls_have_few_idle_lanes, 0},
   {"layers_cost_in_proportion", layers_cost_in_proportion, 0},
   {0},
};
