/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Scenes whose cost is in their fragment or compute shaders. */

#include <math.h>
#include <stdlib.h>

#include "scene.h"

static void
set_up_lights(void)
{
   static const char fragment[] = GLSL(
      uniform sampler2D maps[4];
      uniform vec4 places[32], colors[32];
      in vec2 uv;
      out vec4 result;

      void main()
      {
         vec2 at = 3.0 * uv / (1.2 - uv.y);
         vec3 albedo = texture(maps[0], at).rgb * texture(maps[1], at).a;
         vec3 normal = normalize(texture(maps[2], at).xyz + vec3(-0.5, -0.5, 1.0));
         float shine = 4.0 + 40.0 * texture(maps[3], at).r;
         vec3 sum = vec3(0.0);

         for (int i = 0; i < 32; i++) {
            vec3 to_light = places[i].xyz - vec3(uv, 0.0);
            vec3 direction = normalize(to_light);
            vec3 halfway = normalize(direction + vec3(0.0, 0.0, 1.0));
            sum += colors[i].rgb / (1.0 + 90.0 * dot(to_light, to_light)) *
                   (albedo * max(dot(normal, direction), 0.0) +
                    pow(max(dot(normal, halfway), 0.0), shine));
         }

         result = vec4(sum, 1.0);
      }
   );
   float places[32][4], colors[32][4];

   for (int i = 0; i < 32; i++) {
      for (int c = 0; c < 4; c++) {
         places[i][c] = c == 2 ? 0.1f : i * (c ? 13 : 5) % 32 / 31.0f;
         colors[i][c] = 0.5f + 0.5f * sinf(i + 2 * c);
      }
   }

   for (int unit = 0; unit < 4; unit++)
      bind_pattern_texture(unit, 512);

   USE_SHADERS(.vertex = cover_vertex_shader, .fragment = fragment);
   glUniform1iv(app_uniform("maps"), 4, (GLint[]){0, 1, 2, 3});
   glUniform4fv(app_uniform("places"), 32, places[0]);
   glUniform4fv(app_uniform("colors"), 32, colors[0]);
}

static void
set_up_ray_marching(void)
{
   static const char fragment[] = GLSL(
      in vec2 uv;
      out vec4 result;

      float clearance(vec3 p)
      {
         vec3 cell = mod(p, 2.0) - 1.0;
         float ring = length(vec2(length(cell.xz) - 0.6, cell.y)) - 0.15;
         return min(min(length(cell) - 0.35, ring), p.y + 1.5);
      }

      void main()
      {
         vec3 ray = normalize(vec3((uv - 0.5) * vec2(1.6, 0.9), 1.0));
         vec3 p = vec3(0.3, 0.2, 0.0);
         float travelled = 0.0;

         for (int i = 0; i < 64 && travelled < 20.0; i++) {
            float free = clearance(p);
            if (free < 0.001)
               break;
            p += free * ray;
            travelled += free;
         }

         vec2 e = vec2(0.01, 0.0);
         vec3 slope = vec3(clearance(p + e.xyy), clearance(p + e.yxy),
                           clearance(p + e.yyx)) - clearance(p);
         result = vec4((0.5 + 50.0 * slope) * exp(-0.2 * travelled), 1.0);
      }
   );

   USE_SHADERS(.vertex = cover_vertex_shader, .fragment = fragment);
}

/* Instances of 48x49 pixels. */
static void
use_sprites(int version, const char *fragment)
{
   static const char vertex[] = GLSL(
      uniform vec2 size;
      out vec2 uv;

      void main()
      {
         uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
         vec2 corner = random(gl_InstanceID).xy * (1.0 - size);
         gl_Position = vec4(2.0 * (corner + size * uv) - 1.0, 0.0, 1.0);
      }
   );

   USE_SHADERS(.version = version, .common = glsl_random, .vertex = vertex,
               .fragment = fragment);
   glUniform2f(app_uniform("size"), 48.0f / width, 49.0f / height);
}

static void
set_up_sprites(void)
{
   static const char fragment[] = GLSL(
      uniform sampler2D map;
      in vec2 uv;
      out vec4 result;

      void main()
      {
         result = texture(map, uv) * vec4(1.0, 1.0, 1.0, 2.0 * uv.x * (1.0 - uv.x));
      }
   );

   use_sprites(140, fragment);
   bind_pattern_texture(0, 64);
   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

static void
draw_sprites(void)
{
   glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, scaled(20000));
}

/* 4.5 million fragments at 1080p. */
#define APPENDED_SPRITES 1913

static void
set_up_append(void)
{
   static const char fragment[] = GLSL(
      layout(binding = 0) uniform atomic_uint cursor;
      layout(std430) writeonly buffer List { vec2 list[]; };
      in vec2 uv;
      out vec4 result;

      void main()
      {
         list[atomicCounterIncrement(cursor)] = gl_FragCoord.xy;
         result = vec4(uv, 0.0, 1.0);
      }
   );

   use_sprites(430, fragment);
   app_bind_buffer(GL_ATOMIC_COUNTER_BUFFER, NULL, sizeof(GLuint));
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL,
                   scaled(APPENDED_SPRITES) * sizeof(float[49 * 50][2]));
}

static void
draw_append(void)
{
   glBufferSubData(GL_ATOMIC_COUNTER_BUFFER, 0, sizeof(GLuint), &(GLuint){0});
   glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, scaled(APPENDED_SPRITES));
   glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
}

/* Opaque, textured sheets in no order, about ten deep. */
static void
set_up_overdraw(void)
{
   static const char vertex[] = GLSL(
      out vec2 uv;

      void main()
      {
         vec3 place = 1.6 * random(gl_InstanceID) - 1.0;
         uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
         gl_Position = vec4(place.xy + 0.4 * uv, 0.9 * place.z, 1.0);
      }
   );
   static const char fragment[] = GLSL(
      uniform sampler2D map;
      in vec2 uv;
      out vec4 result;

      void main()
      { result = texture(map, uv) * (1.0 - gl_FragCoord.z);
      }
   );

   USE_SHADERS(.common = glsl_random, .vertex = vertex, .fragment = fragment);
   bind_pattern_texture(0, 512);
   glEnable(GL_DEPTH_TEST);
}

static void
draw_overdraw(void)
{
   glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 250);
}

/* One body for each pixel, whose colour shows the force on it. */
static GLuint force_program, show_program;

static void
set_up_n_body(void)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 256) in;
      layout(std430, binding = 0) readonly buffer Bodies { vec4 bodies[]; };
      layout(std430, binding = 1) writeonly buffer Forces { vec4 forces[]; };
      shared vec4 tile[256];

      void main()
      {
         vec3 self = bodies[gl_GlobalInvocationID.x].xyz, force = vec3(0.0);

         for (uint group = 0u; group < gl_NumWorkGroups.x; group++) {
            tile[gl_LocalInvocationIndex] =
               bodies[256u * group + gl_LocalInvocationIndex];
            barrier();
            for (int i = 0; i < 256; i++) {
               vec3 d = tile[i].xyz - self;
               float inverse = inversesqrt(dot(d, d) + 0.01);
               force += d * (tile[i].w * inverse * inverse * inverse);
            }
            barrier();
         }

         forces[gl_GlobalInvocationID.x] = vec4(force, 0.0);
      }
   );
   static const char fragment[] = GLSL(
      layout(std430, binding = 1) readonly buffer Forces { vec4 forces[]; };
      uniform int width;
      out vec4 result;

      void main()
      {
         ivec2 pixel = ivec2(gl_FragCoord.xy);
         result = 0.5 + 0.2 * forces[pixel.y * width + pixel.x];
      }
   );
   const size_t count = (size_t)width * height, size = count * sizeof(float[4]);
   float(*bodies)[4] = malloc(size);

   if (count % 256)
      app_fail("n-body needs a multiple of 256 pixels");

   for (size_t i = 0; i < count; i++) {
      for (int c = 0; c < 4; c++)
         bodies[i][c] = c == 3 ? 1.0f / count : drand48();
   }

   const GLuint forces = app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, size);

   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, forces);
   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, bodies, size);
   free(bodies);

   force_program = USE_SHADERS(.version = 430, .compute = compute);
   show_program = USE_SHADERS(.version = 430, .vertex = cover_vertex_shader,
                              .fragment = fragment);
   glUniform1i(app_uniform("width"), width);
}

static void
draw_n_body(void)
{
   glUseProgram(force_program);
   glDispatchCompute(width * height / 256, 1, 1);
   glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
   glUseProgram(show_program);
   draw_cover();
}

const struct scene shading_scenes[] = {
   {"lights", 31, false, set_up_lights, draw_cover},
   {"ray-marching", 31, false, set_up_ray_marching, draw_cover},
   {"sprites", 31, false, set_up_sprites, draw_sprites},
   {"overdraw", 31, false, set_up_overdraw, draw_overdraw},
   {"append", 43, false, set_up_append, draw_append},
   {"n-body", 43, false, set_up_n_body, draw_n_body},
   {0},
};
