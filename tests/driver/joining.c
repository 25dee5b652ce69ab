/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Passes that share launches, change places or resolve give the same frames. */

#include "paths.h"

#define VERTICES 1500

enum {
   WIDE,
   WIDE_TOO,
   RESOLVED,
   SHADOW,
   SHADOW_TOO,
   TEXTURES,
   MULTISAMPLED = TEXTURES,
   TARGETS
};

enum {
   PLAIN,
   SAMPLING,
   DISPLACED,
   PROGRAMS
};

static const struct {
   int width, height;
   GLenum format;
} shapes[TARGETS] = {
   {70, 36, GL_RGBA8},
   {70, 36, GL_RGBA8},
   {37, 29, GL_RGBA8},
   {200, 130, GL_DEPTH_COMPONENT32F},
   {132, 132, GL_DEPTH24_STENCIL8},
   {37, 29, GL_RGBA8},
};

static GLuint textures[TEXTURES], framebuffers[TARGETS], programs[PROGRAMS];

static bool
is_shadow(int target)
{
   return target == SHADOW || target == SHADOW_TOO;
}

static void
create_target(int i)
{
   glDeleteFramebuffers(1, &framebuffers[i]);
   framebuffers[i] = app_bind_framebuffer(shapes[i].width, shapes[i].height,
                                          i == MULTISAMPLED ? 4 : 0, GL_RGBA8);
   if (i == MULTISAMPLED)
      return;

   glDeleteTextures(1, &textures[i]);
   glCreateTextures(GL_TEXTURE_2D, 1, &textures[i]);
   glTextureStorage2D(textures[i], 1, shapes[i].format, shapes[i].width,
                      shapes[i].height);
   glTextureParameteri(textures[i], GL_TEXTURE_MIN_FILTER, GL_LINEAR);

   if (is_shadow(i)) {
      glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, 0, 0);
      glFramebufferTexture(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, 0, 0);
   }
   glFramebufferTexture(
      GL_FRAMEBUFFER, is_shadow(i) ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0,
      textures[i], 0);
}

static void
link_programs(void)
{
   static const char vertex[] = GLSL(
      uniform sampler2D map;
      uniform vec4 shift;
      in vec4 position;
      out vec2 place;

      void main()
      {
         place = 0.5 + 0.5 * position.xy / position.w;
         gl_Position = position + shift;
         if (KIND == 2)
            gl_Position.x += 0.2 * textureLod(map, place, 0.0).x;
      }
   );
   static const char fragment[] = GLSL(
      uniform sampler2D map;
      uniform vec4 tint;
      in vec2 place;
      out vec4 result;

      void main()
      {
         result = tint + vec4(place, gl_FragCoord.z, 0.5);
         if (KIND == 1)
            result = fract(result + 7.0 * texture(map, place).xxyz);
      }
   );
   static const char *const kinds[PROGRAMS] = {
      "#define KIND 0\n", "#define KIND 1\n", "#define KIND 2\n"};

   for (int i = 0; i < PROGRAMS; i++)
      programs[i] = USE_SHADERS(.common = kinds[i], .vertex = vertex,
                                .fragment = fragment);
}

static void
set_up(void)
{
   link_programs();
   for (int i = 0; i < TARGETS; i++)
      create_target(i);

   glEnable(GL_DEPTH_TEST);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   draw_triangles(GL_TRIANGLES, VERTICES / 3, 0.8f, 0.15f);
}

static void
select_target(int target)
{
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[target]);
   glViewport(0, 0, shapes[target].width, shapes[target].height);
}

static void
draw_with(int program, int source, GLenum mode, int draws)
{
   glUseProgram(programs[program]);
   glBindTextureUnit(0, textures[source]);

   for (int i = 0; i < draws; i++) {
      if (!random_below(3))
         glUniform4f(app_uniform("tint"), random_between(-0.4f, 0), 0, 0, 0);
      glUniform4f(app_uniform("shift"), random_between(-0.2f, 0.2f), 0, 0, 0);
      glDrawArraysInstanced(mode, 3 * (int)random_below(VERTICES / 6),
                            (int)random_below(VERTICES / 2),
                            random_below(12) ? 1 : 30);
   }
}

static void
resolve(int inset)
{
   const int right = shapes[RESOLVED].width - inset,
             top = shapes[RESOLVED].height;

   glBlitNamedFramebuffer(framebuffers[MULTISAMPLED], framebuffers[RESOLVED], 0,
                          0, right, top, 0, 0, right, top, GL_COLOR_BUFFER_BIT,
                          GL_NEAREST);
}

static void
see_texture(int i)
{
   const size_t size = 4 * (size_t)shapes[i].width * shapes[i].height;
   void *texels = allocate(size);

   glGetTextureImage(
      textures[i], 0, is_shadow(i) ? GL_DEPTH_COMPONENT : GL_RGBA,
      is_shadow(i) ? GL_FLOAT : GL_UNSIGNED_BYTE, (GLsizei)size, texels);
   see(texels, size);
}

/* What a pass that waits must not overtake, or be overtaken by. */
static void
interrupt(void)
{
   const struct vec4 vertex = {random_between(-1, 1), random_between(-1, 1), 0,
                               1};
   const uint32_t texel = random_below(1u << 30);

   switch (random_below(6)) {
   case 0:
      glBufferSubData(GL_ARRAY_BUFFER,
                      (GLintptr)(random_below(VERTICES) * sizeof(vertex)),
                      sizeof(vertex), &vertex);
      break;
   case 1:
      glTextureSubImage2D(textures[random_below(SHADOW)], 0, 9, 9, 1, 1,
                          GL_RGBA, GL_UNSIGNED_BYTE, &texel);
      break;
   case 2:
      see_texture((int)random_below(TEXTURES));
      break;
   case 3:
      create_target((int)random_below(TARGETS));
      break;
   default:
      resolve(!random_below(3));
      break;
   }
}

static void
draw_randomly(int steps)
{
   set_up();

   for (int step = 0; step < steps; step++) {
      const int target = (int)random_below(TARGETS);
      const int source =
         (target + 1 + (int)random_below(TEXTURES - 1)) % TEXTURES;
      const int program = is_shadow(target) || random_below(2) ? PLAIN
                          : random_below(6)                    ? SAMPLING
                                                               : DISPLACED;

      select_target(target);
      (random_below(3) ? glDisable : glEnable)(GL_BLEND);
      if (!random_below(3))
         glClear(GL_DEPTH_BUFFER_BIT |
                 (random_below(2) ? GL_COLOR_BUFFER_BIT : 0));
      draw_with(program, source, random_below(8) ? GL_TRIANGLES : GL_LINES,
                (int)random_below(4));
      if (!random_below(4))
         interrupt();
   }

   resolve(0);
   for (int i = 0; i < TEXTURES; i++)
      see_texture(i);
}

static void
expect_same_frames(const char *debug)
{
   const struct outcome plain = try_drawing(
      "mygpu_geometry", "nojoin,nofetch,noresolve,noalike,quads,nocull",
      draw_randomly, 250);
   const struct outcome joined =
      try_drawing("mygpu_geometry", debug, draw_randomly, 250);

   EXPECT(plain.digest == joined.digest, "the frames differ");
   EXPECT(joined.counts.copies < plain.counts.copies, "no copy was saved");
}

static void
joined_passes_are_the_same(void)
{
   expect_same_frames("nofetch");
}

static void
fetched_uploads_are_the_same(void)
{
   expect_same_frames("nojoin");
   expect_same_frames("");
}

static void
culled_passes_are_the_same(void)
{
   expect_same_frames("cull");
}

static void
passes_in_rounds_are_the_same(void)
{
   setenv("MYGPU_ARENA_MIB", "1", 1);
   expect_same_frames("cull");
   EXPECT(count("mygpu_plan_back", "cull", draw_randomly, 60).launches,
          "there were no rounds");
}

/* As MuJoCo does: the scene, and then for each light its shadow and its share.
 */
static void
draw_lit_frames(int frames)
{
   set_up();

   for (int frame = 0; frame < frames; frame++) {
      glFinish();
      select_target(MULTISAMPLED);
      glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
      draw_with(PLAIN, WIDE, GL_TRIANGLES, 3);

      for (int light = 0; light < 2; light++) {
         select_target(SHADOW);
         glClear(GL_DEPTH_BUFFER_BIT);
         draw_with(PLAIN, WIDE, GL_TRIANGLES, 3);
         select_target(MULTISAMPLED);
         draw_with(SAMPLING, SHADOW, GL_TRIANGLES, 3);
      }
      resolve(0);
   }
}

static void
a_frame_shares_its_launches(void)
{
   const struct counts two = count("", "cull", draw_lit_frames, 2);
   const struct counts three = count("", "cull", draw_lit_frames, 3);

   /* Culling, set-up, and the tiles of two shadow maps and two colour passes.
    */
   EXPECT_EQUAL(three.launches - two.launches, 6);
   EXPECT_EQUAL(three.copies - two.copies, 0);
}

/* Blocks wait for the fetch, and for a shadow map's tiles. */
static void
waiting_is_not_counted(void)
{
   setenv("MYGPU_SIM_THREADS", "1", 1);
   const long alone = count("", "cull", draw_lit_frames, 3).path;

   setenv("MYGPU_SIM_THREADS", "8", 1);
   const long together = count("", "cull", draw_lit_frames, 3).path;

   /* The order of splats may differ. */
   EXPECT(together < alone + alone / 8, "%ld against %ld", together, alone);
}

/* Sample i of every pixel gets values[i], and nothing is drawn to most tiles.
 */
static void
resolve_known_samples(int samples)
{
   static const char fragment[] = GLSL(
      uniform vec4 color;
      out vec4 result;

      void main()
      { result = color;
      }
   );
   static const uint8_t values[8] = {255, 0, 7, 200, 31, 90, 254, 1};
   const int side = 50;
   unsigned sum = 0;

   bind_target(side, side, samples, GL_RGBA8);
   USE_SHADERS(.vertex = plain_vertex_shader, .fragment = fragment);
   glClearColor(1, 0, 1, 0);
   glClear(GL_COLOR_BUFFER_BIT);
   glViewport(0, 0, 8, 8);
   glEnable(GL_SAMPLE_MASK);

   for (int i = 0; i < samples; i++) {
      glSampleMaski(0, 1u << i);
      glUniform4f(app_uniform("color"), 0, values[i] / 255.0f, 0, 1);
      draw_cover();
      sum += values[i];
   }

   const uint32_t *pixels = read_target(GL_RGBA, GL_UNSIGNED_BYTE, 4);
   const uint32_t mean = (sum + samples / 2) / samples;

   for (int i = 0; i < side * side; i++)
      EXPECT_EQUAL(pixels[i], i % side < 8 && i / side < 8
                                 ? 0xff000000 | mean << 8
                                 : 0x00ff00ff);
}

static void
tiles_and_blits_resolve_alike(void)
{
   for (int samples = 4; samples <= 8; samples += 4) {
      EXPECT_EQUAL(
         count("blit", "noresolve", resolve_known_samples, samples).launches,
         count("blit", "", resolve_known_samples, samples).launches + 1);
   }
}

const struct test joining_tests[] = {
   {"joined_passes_are_the_same", joined_passes_are_the_same, 0},
   {"fetched_uploads_are_the_same", fetched_uploads_are_the_same, 0},
   {"culled_passes_are_the_same", culled_passes_are_the_same, 0},
   {"passes_in_rounds_are_the_same", passes_in_rounds_are_the_same, 0},
   {"a_frame_shares_its_launches", a_frame_shares_its_launches, 0},
   {"waiting_is_not_counted", waiting_is_not_counted, 0},
   {"tiles_and_blits_resolve_alike", tiles_and_blits_resolve_alike, 0},
   {0},
};
