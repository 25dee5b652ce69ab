/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Implicit levels of detail, and what trilinear filtering keeps exact. */

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "app.h"

#define SIZE   8
#define WIDTH  200
#define HEIGHT 48
#define LEVELS 8
/* From one level's red to the next. */
#define STEP 32

static float pixels[SIZE * SIZE][4];

static void
draw(const char *body)
{
   char fragment[512];

   snprintf(
      fragment, sizeof(fragment),
      "uniform sampler2D t; uniform float one = 1.0; out vec4 c;\n"
      "void main() { vec2 p = gl_FragCoord.xy, size = textureSize(t, 0);\n"
      "%s }",
      body);
   USE_SHADERS(.fragment = fragment,
               .vertex =
                  "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1,"
                  "gl_VertexID / 2 * 4 - 1, 0, 1); }");
   glDrawArrays(GL_TRIANGLES, 0, 3);
   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_FLOAT, pixels);
   app_check_gl();
}

/* Each level has one red. The other bytes are as different as can be. */
static void
make_texture(int width, int height, int levels)
{
   static uint8_t texels[WIDTH * HEIGHT][4];
   GLuint texture;

   glGenTextures(1, &texture);
   glBindTexture(GL_TEXTURE_2D, texture);
   glTexStorage2D(GL_TEXTURE_2D, levels, GL_RGBA8, width, height);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER,
                   GL_LINEAR_MIPMAP_LINEAR);

   for (int level = 0; level < levels; level++) {
      for (int i = 0; i < width * height; i++) {
         memset(texels[i], i * 151 + 77, sizeof(texels[i]));
         texels[i][0] = level * STEP;
      }
      glTexSubImage2D(GL_TEXTURE_2D, level, 0, 0, width, height, GL_RGBA,
                      GL_UNSIGNED_BYTE, texels);
      width = width > 1 ? width / 2 : 1;
      height = height > 1 ? height / 2 : 1;
   }
}

static bool
report(bool ok, const char *title)
{
   printf("%s - %s\n", ok ? "ok" : "not ok", title);
   return ok;
}

static const struct lod_case {
   const char *title, *body;
   float lod, min, max, bias;
} lod_cases[] = {
   {"along a row", "c = texture(t, p * vec2(6, 1) / size);", 2.585f},
   {"along a column", "c = texture(t, p * vec2(1, 3) / size);", 1.585f},
   {"magnified", "c = texture(t, p / size / 2.0);", 0},
   {"past the last level", "c = texture(t, p * 9.0);", LEVELS - 1},
   {"with uniform terms",
    "vec2 q = p * 3.0 / size; c = vec4(0);"
    "for (int i = 0; i < 4; i++) c += texture(t, q += one * one) / 4.0;",
    1.585f},
   {"with a uniform factor", "c = texture(t, p / size * (one + 4.0) + one);",
    2.322f},
   {"on row zero", "c = texture(t, vec2(p.y * 5.0 / size.x, 0));", 2.322f},
   {"in a uniform column", "c = texture(t, vec2(one, p.x * 5.0 / size.y));",
    2.322f},
   {"at a uniform place", "c = texture(t, vec2(one));", 0},
   {"after lanes have left a loop apart",
    "float x, i = 0.0; do x = p.x / size.x + (i += 3.0 * one / size.x);"
    "while (i < 3.0 * p.x / size.x); c = texture(t, vec2(x, 0.5));",
    2},
   {"with a bias", "c = texture(t, p * 2.0 / size);", 2.25f, 0.5f, 5, 1.25f},
   {"with the shader's bias too", "c = texture(t, p * 2.0 / size, one);", 3.25f,
    0.5f, 5, 1.25f},
   {"below the range", "c = texture(t, p / size);", 1.5f, 1.5f, 2.75f},
   {"above the range", "c = texture(t, p);", 2.75f, 1.5f, 2.75f},
   {"with a range of one value", "c = texture(t, vec2(one));", 3.5f, 3.5f,
    3.5f},
};

static bool
check_lod(const struct lod_case *c)
{
   bool ok = true;

   glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MIN_LOD, c->min);
   glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_LOD,
                   c->max > 0 ? c->max : 1000);
   glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_LOD_BIAS, c->bias);
   draw(c->body);

   for (int i = 0; i < SIZE * SIZE; i++)
      ok &= fabsf(pixels[i][0] * 255 / STEP - c->lod) < 1.0f / 256;
   return report(ok, c->title);
}

/* A little off its centre, in any period, a texel is still all that is read. */
static bool
check_centres(int width, int height, const char *title)
{
   bool ok = true;

   make_texture(width, height, 2);
   draw("c = texture(t, (p - 4.0 + 0.001 * sin(p * 9.0)) / size, -4.0) -"
        "texelFetch(t, ivec2(mod(p - 4.0, size)), 0);");

   for (int i = 0; i < SIZE * SIZE; i++)
      ok &= pixels[i][1] == 0;
   return report(ok, title);
}

int
main(void)
{
   bool ok = true;

   app_open_gl(0, 0, 0);
   app_bind_framebuffer(SIZE, SIZE, 0, GL_RGBA32F);
   printf("1..%zu\n", APP_LENGTH(lod_cases) + 3);

   make_texture(WIDTH, HEIGHT, LEVELS);
   for (size_t i = 0; i < APP_LENGTH(lod_cases); i++)
      ok &= check_lod(&lod_cases[i]);

   ok &= check_centres(7, 5, "texels' centres");
   ok &= check_centres(1, 3, "in one column");
   ok &= check_centres(3, 1, "in one row");
   return !ok;
}
