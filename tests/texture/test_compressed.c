/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compares random compressed blocks, read through GL, with Mesa's decoders. */

#include <math.h>
#include <stdio.h>

#include "app.h"

#include "main/texcompress_etc.h"
#include "util/format/u_format.h"
#include "random.h"

#define WIDTH  128
#define HEIGHT 64

struct format {
   GLenum gl;
   enum pipe_format pipe;
   float tolerance;
};

static const struct format formats[] = {
   {GL_COMPRESSED_RGB8_ETC2, PIPE_FORMAT_ETC2_RGB8, 1e-6f},
   {GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2, PIPE_FORMAT_ETC2_RGB8A1,
    1e-6f},
   {GL_COMPRESSED_RGBA8_ETC2_EAC, PIPE_FORMAT_ETC2_RGBA8, 1e-6f},
   {GL_COMPRESSED_RG11_EAC, PIPE_FORMAT_ETC2_RG11_UNORM, 1e-6f},
   {GL_COMPRESSED_SIGNED_RG11_EAC, PIPE_FORMAT_ETC2_RG11_SNORM, 1e-6f},
   {GL_COMPRESSED_RGBA_BPTC_UNORM, PIPE_FORMAT_BPTC_RGBA_UNORM, 1e-6f},
   {GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, PIPE_FORMAT_BPTC_RGB_UFLOAT, 0},
   {GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT, PIPE_FORMAT_BPTC_RGB_FLOAT, 0},
   {GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, PIPE_FORMAT_DXT5_RGBA, 0.01f},
   {GL_COMPRESSED_RG_RGTC2, PIPE_FORMAT_RGTC2_UNORM, 0.01f},
};

static void
host_decode(enum pipe_format format, const uint8_t *blocks, int x, int y,
            float rgba[4])
{
   const size_t index = (size_t)(y / 4) * (WIDTH / 4) + x / 4;
   const uint8_t *block = blocks + index * util_format_get_blocksize(format);

   if (util_format_description(format)->layout != UTIL_FORMAT_LAYOUT_ETC) {
      util_format_fetch_rgba_func(format)(rgba, block, x % 4, y % 4);
      return;
   }

   const enum pipe_format plain =
      format == PIPE_FORMAT_ETC2_RG11_UNORM   ? PIPE_FORMAT_R16G16_UNORM
      : format == PIPE_FORMAT_ETC2_RG11_SNORM ? PIPE_FORMAT_R16G16_SNORM
                                              : PIPE_FORMAT_R8G8B8A8_UNORM;
   uint32_t texels[4][4];

   _mesa_unpack_etc2_format((uint8_t *)texels, sizeof(texels[0]), block, 0, 4,
                            4, format, false);
   util_format_unpack_rgba(plain, rgba, &texels[y % 4][x % 4], 1);
}

/* Uploads in two parts, the second of which starts inside the texture. */
static void
upload(const struct format *format, const uint8_t *blocks)
{
   const int half = (int)util_format_get_2d_size(
      format->pipe, util_format_get_stride(format->pipe, WIDTH), HEIGHT / 2);

   glCompressedTexImage2D(GL_TEXTURE_2D, 0, format->gl, WIDTH, HEIGHT, 0,
                          2 * half, NULL);
   glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT / 2,
                             format->gl, half, blocks);
   glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, HEIGHT / 2, WIDTH, HEIGHT / 2,
                             format->gl, half, blocks + half);
}

static bool
check_format(const struct format *format)
{
   static uint8_t blocks[WIDTH * HEIGHT];
   static float texels[HEIGHT][WIDTH][4];

   random_bytes(blocks, sizeof(blocks));
   upload(format, blocks);
   glRecti(-1, -1, 1, 1);
   glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_FLOAT, texels);
   app_check_gl();

   for (int i = 0; i < WIDTH * HEIGHT; i++) {
      const int x = i % WIDTH, y = i / WIDTH;
      float expected[4];

      host_decode(format->pipe, blocks, x, y, expected);
      for (int c = 0; c < 4; c++) {
         if (texels[y][x][c] != expected[c] &&
             !(fabsf(texels[y][x][c] - expected[c]) <= format->tolerance)) {
            printf("# (%d, %d)[%d] is %g, not %g\n", x, y, c, texels[y][x][c],
                   expected[c]);
            return false;
         }
      }
   }

   return true;
}

/* A draw shows the texture, unclamped, in a float target. */
static void
set_up_drawing(void)
{
   static const char *const source =
      "uniform sampler2D blocks;"
      "void main() {"
      "   gl_FragColor = texture2D(blocks, gl_FragCoord.xy / vec2(128, 64));"
      "}";
   const GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
   const GLuint program = glCreateProgram();
   GLuint renderbuffer, framebuffer;

   glShaderSource(shader, 1, &source, NULL);
   glCompileShader(shader);
   glAttachShader(program, shader);
   glLinkProgram(program);
   glUseProgram(program);

   glGenRenderbuffers(1, &renderbuffer);
   glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
   glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA32F, WIDTH, HEIGHT);
   glGenFramebuffers(1, &framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                             GL_RENDERBUFFER, renderbuffer);

   glViewport(0, 0, WIDTH, HEIGHT);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

int
main(void)
{
   bool all_ok = true;

   app_open_gl(0, 0, 0);
   set_up_drawing();
   printf("1..%zu\n", ARRAY_SIZE(formats));

   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      const bool ok = check_format(&formats[i]);

      printf("%s - %s\n", ok ? "ok" : "not ok",
             util_format_short_name(formats[i].pipe));
      all_ok &= ok;
   }

   return !all_ok;
}
