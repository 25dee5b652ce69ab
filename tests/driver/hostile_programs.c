/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Programs whose every index and coordinate comes from hostile uniforms. */

#include "hostile.h"

static const char common[] = GLSL(
   layout(location = 0) uniform ivec4 i;
   layout(location = 1) uniform vec4 f;
   layout(location = 2) uniform vec4 table[5];

   layout(binding = 0) uniform Block
   {
      vec4 rows[40];
      dvec4 wide[3];
   } blocks[2];

   layout(std430, binding = 0) buffer Data
   {
      uint head;
      vec3 tail[];
   } data[2];

   layout(binding = 0) uniform atomic_uint counters[3];
   layout(binding = 0) uniform sampler2D flat_texture;
   layout(binding = 1) uniform sampler2DArray array_texture;
   layout(binding = 2) uniform samplerCube cube_texture;
   layout(binding = 3) uniform sampler3D volume_texture;
   layout(binding = 4) uniform samplerBuffer buffer_texture;
   layout(binding = 0, r32ui) uniform uimage2D flat_image;
   layout(binding = 1, rgba8) uniform image2DArray array_image;

   vec4 read_buffers(int k)
   {
      vec4 own[7] = vec4[](f, f, f, f, f, f, f);

      own[i.y + k] = table[i.x + k];
      return own[i.z] + blocks[i.w].rows[i.x] + vec4(blocks[1].wide[i.y + k]) +
             data[i.z].tail[i.w + k].xyzz + data[1].tail.length();
   }

   vec4 read_textures(vec4 at)
   {
      return textureLod(array_texture, at.xyz, f.w) +
             textureGrad(cube_texture, at.xyz, f.xyz, f.wzy) +
             texelFetch(volume_texture, i.xyz, i.w) +
             texelFetch(buffer_texture, i.x) + imageLoad(array_image, i.yzw);
   }

   void write(int k)
   {
      data[i.x].tail[i.y + k] = f.xyz;
      atomicAdd(data[i.w].head, atomicCounterIncrement(counters[i.z]));
      imageAtomicMax(flat_image, i.xy + k, 7u);
      imageStore(array_image, i.wzy + k, f);
   }
);

static const char passing_vertex[] = GLSL(
   in vec4 position, color;
   layout(location = 0) out vec4 shade;

   void main()
   {
      gl_Position = position;
      gl_PointSize = color.x * 8;
      gl_ClipDistance[0] = color.y;
      gl_Layer = i.x;
      gl_ViewportIndex = i.y;
      shade = color;
   }
);

static const char fetching_vertex[] = GLSL(
   in vec4 position;
   layout(location = 0) out vec4 shade;

   void main()
   {
      gl_Position = position + f;
      shade = read_buffers(gl_VertexID) + read_textures(position);
      write(gl_InstanceID);
   }
);

static const char control[] = GLSL(
   layout(vertices = 5) out;
   layout(location = 0) in vec4 shades[];
   layout(location = 0) out vec4 kept[][2];
   layout(location = 2) patch out vec4 parts[3];

   void main()
   {
      vec4 levels = gl_in[i.x + gl_InvocationID].gl_Position * 3 + 2;

      kept[gl_InvocationID][i.y] = shades[i.z];
      parts[i.z][i.w] = f.x;
      barrier();
      gl_out[gl_InvocationID].gl_Position = levels + kept[i.w][i.x];

      /* The largest levels are slow, so they are kept for a few draws. */
      levels = i.w == 7 ? levels : min(levels, 4);
      gl_TessLevelOuter[gl_InvocationID] = levels.x;
      gl_TessLevelInner[i.x] = levels.y;
   }
);

static const char evaluation[] = GLSL(
   layout(quads, fractional_odd_spacing) in;
   layout(location = 0) in vec4 kept[][2];
   layout(location = 2) patch in vec4 parts[3];
   layout(location = 0) out vec4 shade;

   void main()
   {
      gl_Position = vec4(gl_TessCoord.xy * f.xy, 0, 1);
      shade = kept[i.y][i.z] + parts[i.w] + gl_TessLevelOuter[i.x];
   }
);

static const char geometry[] = GLSL(
   layout(triangles, invocations = 2) in;
   layout(triangle_strip, max_vertices = 5) out;
   layout(location = 0) in vec4 shades[];
   layout(location = 0) out vec4 shade;

   void main()
   {
      for (int k = 0; k < (i.x & 15); k++) {
         gl_Position = gl_in[i.y + k].gl_Position + f * gl_InvocationID;
         gl_Layer = i.z + k;
         gl_ViewportIndex = i.w;
         shade = shades[i.z];
         EmitVertex();
         if (k == i.y)
            EndPrimitive();
      }
   }
);

static const char plain_fragment[] = GLSL(
   layout(location = 0) in vec4 shade;
   out vec4 result;

   void main() { result = shade + texture(flat_texture, shade.xy, f.z); }
);

static const char busy_fragment[] = GLSL(
   layout(location = 0) in vec4 shade;
   out vec4 result;

   void main()
   {
      if (shade.x > f.x)
         discard;
      write(int(gl_FragCoord.x));
      result = read_buffers(int(shade.y)) + interpolateAtSample(shade, i.x);
      gl_FragDepth = shade.z;
      gl_SampleMask[0] = i.y;
   }
);

static const char compute[] = GLSL(
   layout(local_size_x = 7, local_size_y = 6) in;
   shared vec4 board[9];

   void main()
   {
      int k = int(gl_LocalInvocationIndex);

      board[i.x + k] = read_buffers(k) + read_textures(f * k);
      barrier();
      write(int(board[i.y - k].x));
   }
);

void
hostile_link_programs(struct hostile_program programs[HOSTILE_PROGRAMS])
{
   const struct app_shaders all[HOSTILE_PROGRAMS] = {
      {.vertex = passing_vertex, .fragment = plain_fragment},
      {.vertex = passing_vertex, .fragment = busy_fragment},
      {.vertex = fetching_vertex, .fragment = plain_fragment},
      {.vertex = passing_vertex,
       .geometry = geometry,
       .fragment = plain_fragment},
      {.vertex = passing_vertex,
       .control = control,
       .evaluation = evaluation,
       .fragment = plain_fragment},
      {.compute = compute},
   };
   char *prologue = allocate(sizeof(common) + 100);

   strcat(prologue, "#extension GL_ARB_shader_viewport_layer_array : enable\n");
   strcat(prologue, common);

   for (unsigned i = 0; i < HOSTILE_PROGRAMS; i++) {
      struct app_shaders shaders = all[i];

      shaders.version = 450;
      shaders.common = prologue;
      shaders.captured = shaders.compute ? NULL : "shade";
      programs[i].name = app_use_shaders(&shaders);
      programs[i].mode = shaders.control    ? GL_PATCHES
                         : shaders.geometry ? GL_TRIANGLE_STRIP
                                            : -1;
   }
}
