/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compute shaders, which reach the driver through launch_grid. */

#include "harness.h"

/* Every invocation of a grid runs once, and knows where it is. */
static void
check_grid(const GLuint groups[3], bool indirect)
{
   const GLuint width = 3 * groups[0], height = 5 * groups[1];
   const size_t count = (size_t)width * height * 7 * groups[2];
   uint32_t *expected = NEW_ARRAY(uint32_t, count + 1);

   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, NULL, (count + 1) * 4);
   if (indirect) {
      app_bind_buffer(GL_DISPATCH_INDIRECT_BUFFER,
                      (GLuint[]){0, groups[0], groups[1], groups[2]}, 16);
      glDispatchComputeIndirect(4);
   } else {
      glDispatchCompute(groups[0], groups[1], groups[2]);
   }

   for (size_t i = 0; i < count; i++) {
      const uint32_t x = i % width, y = i / width % height,
                     z = i / width / height;

      expected[i] = 1 + x % 3 + 3 * (y % 5) + 15 * (z % 7) +
                    1000 * (x / 3 + 10 * (y / 5) + 100 * (z / 7));
   }

   expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, (count + 1) * 4),
                expected, count + 1);
}

static void
check_grids(bool indirect)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 3, local_size_y = 5, local_size_z = 7) in;
      layout(std430) buffer Data
      {
         uint data[];
      };

      void main()
      {
         uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
         uvec3 id = gl_GlobalInvocationID, group = gl_WorkGroupID;
         data[id.x + size.x * (id.y + size.y * id.z)] +=
            1u + gl_LocalInvocationIndex +
            1000u * (group.x + 10u * group.y + 100u * group.z);
      }
   );

   static const GLuint grids[][3] = {
      {1, 1, 1}, {4, 3, 2}, {2, 0, 2}, {3000, 1, 1}, {1, 40, 30},
   };

   USE_SHADERS(.version = 430, .compute = compute);

   for (size_t i = 0; i < APP_LENGTH(grids); i++)
      check_grid(grids[i], indirect);
}

static void
direct(void)
{
   check_grids(false);
}

static void
indirect(void)
{
   check_grids(true);
}

/* Running sums in the largest workgroup, twice over, the second indirectly. */
static void
shared_memory(void)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 1024) in;
      shared uint sums[1024];
      layout(std430) buffer Data
      {
         uint data[];
      };

      void main()
      {
         uint i = gl_LocalInvocationIndex;
         sums[i] = data[gl_GlobalInvocationID.x];
         for (uint step = 1u; step < 1024u; step *= 2u) {
            barrier();
            uint before = i >= step ? sums[i - step] : 0u;
            barrier();
            sums[i] += before;
         }
         barrier();
         data[gl_GlobalInvocationID.x ^ 1023u] = sums[i ^ 1023u];
      }
   );

   enum {
      GROUP = 1024,
      GROUPS = 300
   };
   static uint32_t data[GROUPS * GROUP];

   for (size_t i = 0; i < APP_LENGTH(data); i++)
      data[i] = random_below(1000);

   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, data, sizeof(data));
   app_bind_buffer(GL_DISPATCH_INDIRECT_BUFFER, (GLuint[]){GROUPS, 1, 1}, 12);
   USE_SHADERS(.version = 430, .compute = compute);

   glDispatchCompute(GROUPS, 1, 1);
   glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
   glDispatchComputeIndirect(0);

   for (int round = 0; round < 2; round++) {
      for (size_t i = 0; i < APP_LENGTH(data); i++)
         data[i] += i % GROUP ? data[i - 1] : 0;
   }

   expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(data)), data,
                APP_LENGTH(data));
}

/* The compiler cannot know that all threads leave these loops together. */
static void
barriers_after_breaks(void)
{
   static const char compute[] = GLSL(
      layout(local_size_x = 64) in;
      shared uint values[64];
      layout(std430) buffer Data
      {
         uint limits[64], results[64];
      };

      void main()
      {
         uint i = gl_LocalInvocationIndex, limit = limits[i], value = i;

         for (uint turn = 0u; turn < limit; turn++) {
            values[i] = value;
            barrier();
            for (uint k = 0u; k < limit; k++) {
               if (((i + k) & 1u) != 0u) {
                  if (values[k] + k > limits[k] + i)
                     break;
                  results[i] = k;
               }
            }
            value = values[63u - i] + 1u;
            barrier();
         }
         results[i] = value;
      }
   );
   uint32_t data[2][64] = {0};

   for (int i = 0; i < 64; i++)
      data[0][i] = 5;

   app_bind_buffer(GL_SHADER_STORAGE_BUFFER, data, sizeof(data));
   USE_SHADERS(.version = 430, .compute = compute);
   glDispatchCompute(1, 1, 1);

   for (int i = 0; i < 64; i++)
      data[1][i] = 63 - i + 5;
   expect_words(read_buffer(GL_SHADER_STORAGE_BUFFER, sizeof(data)),
                (uint32_t *)data, 128);
}

const struct test compute_tests[] = {
   {"direct", direct, 43},
   {"indirect", indirect, 43},
   {"shared_memory", shared_memory, 43},
   {"barriers_after_breaks", barriers_after_breaks, 43},
   {0},
};
