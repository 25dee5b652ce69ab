/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A program that meets ever new textures moves to general code, which must draw
 * the same bytes. Each random texture is drawn by a new program, which gets
 * code for just that state, and by one that has seen too many for that, and
 * through a bindless handle.
 */

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "../compiler/count_compiles.h"
#include "random.h"

#define SIZE 8

/* More than it takes to use up a shader's variants. */
#define WARM_UP 20

/* A vertex shader, 16 fragment shaders for their textures, and a general one.
 */
#define MOST_COMPILES 18

#define PICK(array) (array)[random_below(APP_LENGTH(array))]

enum kind {
   COLOR,
   INTEGER,
   DEPTH
};

static const struct format {
   GLenum internal, layout, type;
   enum kind kind;
   /* Of a compressed block. */
   int bytes;
} formats[] = {
   {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE},
   {GL_RGB8, GL_RGBA, GL_UNSIGNED_BYTE},
   {GL_RG8, GL_RG, GL_UNSIGNED_BYTE},
   {GL_LUMINANCE8, GL_LUMINANCE, GL_UNSIGNED_BYTE},
   {GL_ALPHA8, GL_ALPHA, GL_UNSIGNED_BYTE},
   {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE},
   {GL_RGB565, GL_RGB, GL_UNSIGNED_SHORT_5_6_5},
   {GL_RGB10_A2, GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV},
   {GL_RGBA8_SNORM, GL_RGBA, GL_BYTE},
   {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT},
   {GL_RGBA16F, GL_RGBA, GL_SHORT},
   {GL_RGBA32F, GL_RGBA, GL_INT},
   {GL_R11F_G11F_B10F, GL_RGB, GL_UNSIGNED_SHORT},
   {GL_RGB9_E5, GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV},
   {GL_COMPRESSED_RGB_S3TC_DXT1_EXT, .bytes = 8},
   {GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, .bytes = 8},
   {GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, .bytes = 16},
   {GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, .bytes = 16},
   {GL_COMPRESSED_RED_RGTC1, .bytes = 8},
   {GL_COMPRESSED_SIGNED_RG_RGTC2, .bytes = 16},
   {GL_COMPRESSED_LUMINANCE_ALPHA_LATC2_EXT, .bytes = 16},
   {GL_RG8I, GL_RG_INTEGER, GL_BYTE, INTEGER},
   {GL_R16I, GL_RED_INTEGER, GL_SHORT, INTEGER},
   {GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, INTEGER},
   {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, DEPTH},
   {GL_DEPTH24_STENCIL8, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, DEPTH},
   {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, DEPTH},
};

/* The arithmetic after a lookup would be folded if the lookup were a constant.
 */
static const struct lookup {
   GLenum target;
   enum kind kind;
   const char *sampler, *value;
} lookups[] = {
   {GL_TEXTURE_2D, COLOR, "sampler2D", "texture(t, p.xy) * (p.x * p.y) + p.z"},
   {GL_TEXTURE_2D, COLOR, "sampler2D",
    "exp2(textureLodOffset(t, p.xy, p.z, ivec2(3, -2)) * 0.7)"},
   {GL_TEXTURE_2D, COLOR, "sampler2D",
    "texture(t, p.xy) + texture(t, p.yz) + texture(t, p.zx) + texture(t, p.yx) + texture(t, p.zy)"},
   {GL_TEXTURE_2D, COLOR, "sampler2D",
    "textureGather(t, p.xy, 1) + texelFetch(t, ivec2(p * 4), 1) + textureQueryLod(t, p.xy).x"},
   {GL_TEXTURE_2D_ARRAY, COLOR, "sampler2DArray", "texture(t, p, 0.5)"},
   {GL_TEXTURE_3D, COLOR, "sampler3D", "texture(t, p)"},
   {GL_TEXTURE_CUBE_MAP, COLOR, "samplerCube", "texture(t, p)"},
   {GL_TEXTURE_2D, INTEGER, "isampler2D", "texture(t, p.xy)"},
   {GL_TEXTURE_2D, DEPTH, "sampler2DShadow", "vec4(texture(t, p))"},
   {GL_TEXTURE_2D, DEPTH, "sampler2D", "texture(t, p.xy)"},
};

static GLuint
make_program(const struct lookup *lookup, bool bindless)
{
   char fragment[512];

   snprintf(fragment, sizeof(fragment),
            "%s uniform %s t; uniform float zoom; out vec4 c;\n"
            "void main() { vec2 f = gl_FragCoord.xy - 3.7;\n"
            "vec3 p = vec3(f.x, f.y * 0.4, 1.3 + f.x * f.y * 0.2) * zoom;\n"
            "c = vec4(%s); }\n",
            bindless ? "layout(bindless_sampler)" : "", lookup->sampler,
            lookup->value);
   return USE_SHADERS(.version = 430, .common = "#extension GL_ARB_bindless_texture : require\n", .fragment = fragment,
                      .vertex = GLSL(void main() {
                         gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 0) * 4 + vec4(-1, -1, 0, 1);
                      }));
}

static void
fill_level(GLuint texture, GLenum target, const struct format *f, int level,
           int width, int height, int depth)
{
   static uint8_t bytes[12 * 12 * 6 * 16];
   const int size = (width + 3) / 4 * ((height + 3) / 4) * depth * f->bytes;

   random_bytes(bytes, (size_t)width * height * depth * 16);
   if (target == GL_TEXTURE_2D && f->bytes)
      glCompressedTextureSubImage2D(texture, level, 0, 0, width, height,
                                    f->internal, size, bytes);
   else if (target == GL_TEXTURE_2D)
      glTextureSubImage2D(texture, level, 0, 0, width, height, f->layout,
                          f->type, bytes);
   else
      glTextureSubImage3D(texture, level, 0, 0, 0, width, height, depth,
                          f->layout, f->type, bytes);
}

static void
set_random_state(GLuint texture, const struct lookup *lookup)
{
   static const GLint filters[] = {
      GL_NEAREST,
      GL_NEAREST_MIPMAP_NEAREST,
      GL_LINEAR,
      GL_LINEAR_MIPMAP_NEAREST,
      GL_NEAREST_MIPMAP_LINEAR,
      GL_LINEAR_MIPMAP_LINEAR,
      GL_LINEAR_MIPMAP_LINEAR,
   };
   static const GLint wraps[] = {
      GL_REPEAT,
      GL_CLAMP_TO_EDGE,
      GL_MIRRORED_REPEAT,
      GL_MIRROR_CLAMP_TO_EDGE,
      GL_CLAMP,
      GL_CLAMP_TO_BORDER,
      GL_MIRROR_CLAMP_EXT,
      GL_MIRROR_CLAMP_TO_BORDER_EXT,
   };
   static const GLenum axes[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T,
                                 GL_TEXTURE_WRAP_R};
   static const GLint swizzles[] = {GL_RED, GL_BLUE, GL_ALPHA, GL_ZERO, GL_ONE};
   static const float border[4] = {0.3f, 1.0f, 0.0f, 0.77f};
   const bool filtered = lookup->kind != INTEGER;
   const int wrap_count = random_below(2) ? 2 : APP_LENGTH(wraps);

   glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER,
                       filtered ? PICK(filters) : filters[random_below(2)]);
   glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER,
                       filtered && random_below(4) ? GL_LINEAR : GL_NEAREST);
   for (unsigned i = 0; i < APP_LENGTH(axes); i++)
      glTextureParameteri(texture, axes[i], wraps[random_below(wrap_count)]);
   if (random_below(2))
      glTextureParameterfv(texture, GL_TEXTURE_BORDER_COLOR, border);
   glTextureParameteri(texture, GL_TEXTURE_SWIZZLE_G, PICK(swizzles));
   glTextureParameteri(texture, GL_TEXTURE_MAX_ANISOTROPY,
                       random_below(4) ? 1 : 4);
   glTextureParameteri(texture, GL_TEXTURE_COMPARE_FUNC,
                       GL_NEVER + random_below(8));
   if (strstr(lookup->sampler, "Shadow"))
      glTextureParameteri(texture, GL_TEXTURE_COMPARE_MODE,
                          GL_COMPARE_REF_TO_TEXTURE);
   glTextureParameteri(texture, GL_TEXTURE_CUBE_MAP_SEAMLESS, random_below(2));
}

static GLuint
bind_random_texture(const struct lookup *lookup, const struct format **format)
{
   const GLenum target = lookup->target;
   const bool is_cube = target == GL_TEXTURE_CUBE_MAP;
   const int width = 4 + random_below(9),
             height = is_cube ? width : 1 + random_below(12);
   const int depth = target == GL_TEXTURE_2D ? 1 : 6,
             levels = 1 + random_below(3);
   const struct format *f;
   GLuint texture;

   do
      f = &PICK(formats);
   while (f->kind != lookup->kind || (f->bytes && target != GL_TEXTURE_2D));

   glCreateTextures(target, 1, &texture);
   if (target == GL_TEXTURE_2D || is_cube)
      glTextureStorage2D(texture, levels, f->internal, width, height);
   else
      glTextureStorage3D(texture, levels, f->internal, width, height, depth);

   for (int l = 0; l < levels; l++) {
      fill_level(texture, target, f, l, width >> l,
                 height >> l ? height >> l : 1,
                 target == GL_TEXTURE_3D ? depth >> l : depth);
   }

   set_random_state(texture, lookup);
   glBindTextureUnit(0, texture);
   *format = f;
   return texture;
}

/* Returns how many shaders it compiled. */
static unsigned
draw(GLuint program, float zoom, uint32_t pixels[SIZE][SIZE][4])
{
   glUseProgram(program);
   glUniform1f(app_uniform("zoom"), zoom);

   compiles_begin();
   glDrawArrays(GL_TRIANGLES, 0, 3);
   const unsigned compiles = compiles_end();

   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_FLOAT, pixels);
   app_check_gl();
   return compiles;
}

/* Returns false if GL allows no handle, for the border's colour. */
static bool
draw_by_handle(GLuint program, GLuint texture, float zoom,
               uint32_t pixels[SIZE][SIZE][4])
{
   float border[4];

   glGetTextureParameterfv(texture, GL_TEXTURE_BORDER_COLOR, border);
   if (border[0] != 0)
      return false;

   const GLuint64 handle = APP_GL(glGetTextureHandleARB)(texture);

   APP_GL(glMakeTextureHandleResidentARB)(handle);
   glUseProgram(program);
   APP_GL(glUniformHandleui64ARB)(app_uniform("t"), handle);
   draw(program, zoom, pixels);
   return true;
}

static bool
check(const struct lookup *lookup, int cases)
{
   const GLuint worn = make_program(lookup, false);
   const GLuint bindless = make_program(lookup, true);
   unsigned compiles = 0;
   bool ok = true;

   for (int i = -WARM_UP; i < cases; i++) {
      const struct format *format;
      const GLuint texture = bind_random_texture(lookup, &format);
      const float zoom = exp2f((float)random_between(-5, 0));
      uint32_t general[SIZE][SIZE][4], special[SIZE][SIZE][4];
      uint32_t by_handle[SIZE][SIZE][4];

      compiles += draw(worn, zoom, general);
      if (i >= 0) {
         const GLuint fresh = make_program(lookup, false);

         draw(fresh, zoom, special);
         glDeleteProgram(fresh);
         const bool has_handle =
            draw_by_handle(bindless, texture, zoom, by_handle);

         if (memcmp(general, special, sizeof(general)) ||
             (has_handle && memcmp(by_handle, special, sizeof(special)))) {
            printf("# case %d differs, with format 0x%x\n", i,
                   format->internal);
            ok = false;
         }
      }
      glDeleteTextures(1, &texture);
   }

   if (compiles != MOST_COMPILES) {
      printf("# one program compiled %u shaders\n", compiles);
      ok = false;
   }

   glDeleteProgram(worn);
   glDeleteProgram(bindless);
   printf("%s - %s: %s\n", ok ? "ok" : "not ok", lookup->sampler,
          lookup->value);
   return ok;
}

int
main(int argc, char **argv)
{
   const int cases = argc > 1 ? app_parse_count(argv[1], 100000) : 40;
   bool ok = true;

   compiles_enable();
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   app_open_gl(0, 0, 0);
   APP_GL(glMaxShaderCompilerThreadsKHR)(0);
   app_bind_framebuffer(SIZE, SIZE, 0, GL_RGBA32F);
   glPixelStorei(GL_UNPACK_ALIGNMENT, 1);

   printf("1..%zu\n", APP_LENGTH(lookups));
   for (unsigned i = 0; i < APP_LENGTH(lookups); i++)
      ok &= check(&lookups[i], cases);
   return !ok;
}
