/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What tiles cost, by the simulator's counts. */

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

struct counts {
   long launches, instructions, path, bytes_written;
};

static long
number_after(const char *line, const char *key)
{
   const char *at = strstr(line, key);

   EXPECT(at, "the profile has no %s", key);
   return strtol(at + strlen(key), NULL, 10);
}

/* Draws in a new process with these debug flags, and returns the counts of the
 * kernels whose names have the given part.
 */
static struct counts
count(const char *kernels, const char *debug, void (*draw)(int), int argument)
{
   char path[] = "/tmp/mygpu-profile-XXXXXX", line[2048];
   FILE *profile = fdopen(mkstemp(path), "r");
   struct counts sum = {0};
   int status = -1;

   EXPECT(profile, "no file for the profile");
   if (fork() == 0) {
      setenv("MYGPU_DEBUG", debug, 1);
      setenv("MYGPU_SIM_PROFILE", path, 1);
      setenv("MYGPU_SIM_TIMING", "0", 1);
      app_open_gl(0, 0, 0);
      draw(argument);
      glFinish();
      app_check_gl();
      exit(EXIT_SUCCESS);
   }

   wait(&status);
   while (fgets(line, sizeof(line), profile)) {
      if (strstr(line, "\"ctas\":") && strstr(line, kernels)) {
         sum.launches += number_after(line, "\"launches\":");
         sum.instructions += number_after(line, "\"instructions\":");
         sum.path += number_after(line, "\"slowest_warp_instructions\":");
         sum.bytes_written += number_after(line, "\"bytes_written\":");
      }
   }

   fclose(profile);
   unlink(path);
   EXPECT_EQUAL(status, 0);
   return sum;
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

const struct test tiles_tests[] = {
   {"layers_cost_in_proportion", layers_cost_in_proportion, 0},
   {0},
};
