/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* ARB_bindless_texture. test_general.c compares what its lookups give. */

#include <stdbool.h>
#include <stdio.h>

#include <EGL/egl.h>

#include "app.h"
#include "random.h"

#define EXTENSIONS                                                             \
   "#extension GL_ARB_bindless_texture : require\n"                            \
   "#extension GL_EXT_shader_image_load_formatted : require\n"

/* What a lookup gives, as RGBA8, if there is no texture. */
#define NOTHING 0xff000000

static bool failed;

static void
expect(uint32_t actual, uint32_t expected, const char *what)
{
   if (actual != expected) {
      printf("# %s: 0x%08x, not 0x%08x\n", what, actual, expected);
      failed = true;
   }
}

static GLuint
use_fragment(const char *source)
{
   return USE_SHADERS(.version = 430, .common = EXTENSIONS, .fragment = source,
                      .vertex = GLSL(void main() {
                         gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 0) * 4 + vec4(-1, -1, 0, 1);
                      }));
}

static GLuint
use_lookup(void)
{
   return use_fragment(
      GLSL(uniform uvec2 handle; out vec4 c; void main() { c = texture(sampler2D(handle), gl_FragCoord.xy);
   }));
}

static void
set_handle(const char *name, GLuint64 handle)
{
   glUniform2ui(app_uniform(name), handle, handle >> 32);
}

static void
draw_at(int x, GLuint64 handle)
{
   glViewport(x, 0, 1, 1);
   set_handle("handle", handle);
   glDrawArrays(GL_TRIANGLES, 0, 3);
}

static uint32_t
pixel_at(int x)
{
   uint32_t pixel;

   glReadPixels(x, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
   app_check_gl();
   return pixel;
}

static uint32_t
draw(GLuint64 handle)
{
   draw_at(0, handle);
   return pixel_at(0);
}

static void
fill(GLuint texture, uint32_t color)
{
   glTextureSubImage2D(texture, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                       &color);
}

static GLuint
make_texel(GLenum format)
{
   GLuint texture;

   glCreateTextures(GL_TEXTURE_2D, 1, &texture);
   glTextureStorage2D(texture, 1, format, 1, 1);
   glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
   glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
   return texture;
}

static GLuint
make_color(uint32_t color)
{
   const GLuint texture = make_texel(GL_RGBA8);

   fill(texture, color);
   return texture;
}

static GLuint64
resident_texture(GLuint texture)
{
   const GLuint64 handle = APP_GL(glGetTextureHandleARB)(texture);

   APP_GL(glMakeTextureHandleResidentARB)(handle);
   return handle;
}

static GLuint64
resident_image(GLuint texture, GLenum format)
{
   const GLuint64 handle =
      APP_GL(glGetImageHandleARB)(texture, 0, GL_FALSE, 0, format);

   APP_GL(glMakeImageHandleResidentARB)(handle, GL_READ_WRITE);
   return handle;
}

static uint32_t
texel_of(GLuint texture)
{
   uint32_t texel;

   glGetTextureImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, 4, &texel);
   return texel;
}

/* Each draw of one pass sees the handles that were resident when it was made.
 */
static void
residency_changes_between_draws(void)
{
   enum {
      COUNT = 70,
      DRAWS = 200
   };
   GLuint textures[COUNT];
   GLuint64 handles[COUNT];
   bool resident[COUNT];
   uint32_t expected[DRAWS];

   use_lookup();
   for (unsigned i = 0; i < COUNT; i++) {
      textures[i] = make_color(i + 1);
      handles[i] = resident_texture(textures[i]);
      resident[i] = true;
   }

   for (int x = 0; x < DRAWS; x++) {
      const int changed = random_below(COUNT);
      const int read = random_below(2) ? changed : random_below(COUNT);

      if (resident[changed])
         APP_GL(glMakeTextureHandleNonResidentARB)(handles[changed]);
      else
         APP_GL(glMakeTextureHandleResidentARB)(handles[changed]);
      resident[changed] ^= true;

      draw_at(x, handles[read]);
      expected[x] = resident[read] ? read + 1 : NOTHING;
   }

   glDeleteTextures(COUNT, textures);
   for (int x = 0; x < DRAWS; x++)
      expect(pixel_at(x), expected[x], "a draw");
}

static void
other_values_reach_nothing(void)
{
   const GLuint gone = make_color(1);
   const GLuint64 deleted = resident_texture(gone);

   glDeleteTextures(1, &gone);

   const GLuint texture = make_color(0x12345678);
   const GLuint64 sampled = resident_texture(texture);
   const GLuint64 image = resident_image(texture, GL_RGBA8);
   GLuint64 values[32] = {0,
                          1,
                          UINT64_MAX,
                          deleted,
                          (uint32_t)sampled,
                          (uint32_t)image,
                          sampled + (1ull << 32),
                          image + 16};

   random_bytes(values + 8, sizeof(values) - 8 * sizeof(*values));

   use_lookup();
   expect(draw(sampled), 0x12345678, "the handle");
   expect(draw(image), NOTHING, "an image as a texture");
   for (unsigned i = 0; i < APP_LENGTH(values); i++)
      expect(draw(values[i]), NOTHING, "a lookup");

   use_fragment(GLSL(uniform uvec2 handle; out vec4 c; void main() {
      layout(r32ui) uimage2D counter = uimage2D(handle);
      c = imageLoad(image2D(handle), ivec2(0)) + imageSize(image2D(handle)).x;
      c += imageAtomicAdd(counter, ivec2(0), 1u);
      imageStore(image2D(handle), ivec2(0), vec4(1));
   }));
   expect(draw(sampled), 0, "a texture as an image");
   for (unsigned i = 0; i < APP_LENGTH(values); i++)
      expect(draw(values[i]), 0, "an image access");

   glMemoryBarrier(GL_ALL_BARRIER_BITS);
   expect(texel_of(texture), 0x12345678, "the texel");
   glDeleteTextures(1, &texture);
}

/* The result is undefined, but the simulator would lose the context on a fault.
 */
static void
wrong_types_stay_in_bounds(void)
{
   const GLuint texture = make_color(5);
   const GLuint64 sampled = resident_texture(texture);
   const GLuint64 image = resident_image(texture, GL_RGBA8);

   use_fragment(GLSL(uniform uvec2 handle, image; out vec4 c; void main() {
      vec4 p = gl_FragCoord * 1e6;
      layout(rgba32f) image3D wide = image3D(image);
      c = texture(sampler3D(handle), p.xyz) +
          texture(samplerCubeArray(handle), p) +
          texture(sampler2DArray(handle), p.xyz) +
          texelFetch(sampler2DMS(handle), ivec2(0), int(p.x)) +
          texelFetch(samplerBuffer(handle), int(p.x));
      imageStore(wide, ivec3(0), p);
   }));
   set_handle("image", image);
   draw(sampled);

   glMemoryBarrier(GL_ALL_BARRIER_BITS);
   expect(texel_of(texture), 5, "a texel that is narrower than declared");
   glDeleteTextures(1, &texture);
}

static void
lookups_follow_writes(void)
{
   const GLuint texture = make_color(1), other = make_color(2);
   const GLuint64 handle = resident_texture(texture);
   GLint screen;
   GLuint target;

   glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &screen);
   glCreateFramebuffers(1, &target);
   glNamedFramebufferTexture(target, GL_COLOR_ATTACHMENT0, texture, 0);
   use_lookup();

   draw_at(0, handle);
   glBindFramebuffer(GL_FRAMEBUFFER, target);
   draw_at(0, resident_texture(other));
   glBindFramebuffer(GL_FRAMEBUFFER, screen);
   draw_at(1, handle);
   fill(texture, 3);
   draw_at(2, handle);

   for (int x = 0; x < 3; x++)
      expect(pixel_at(x), x + 1, "the texture's colour");
   glDeleteFramebuffers(1, &target);
   glDeleteTextures(2, (GLuint[]){texture, other});
}

static void
buffer_textures_follow_writes(void)
{
   const GLuint buffer = app_bind_buffer(GL_TEXTURE_BUFFER, NULL, 64);
   GLuint texture;

   glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
   glTextureBuffer(texture, GL_RGBA8, buffer);
   use_fragment(
      GLSL(uniform uvec2 handle; out vec4 c; void main() { c = texelFetch(samplerBuffer(handle), 0);
   }));

   const GLuint64 handle = resident_texture(texture);

   for (int x = 0; x < 8; x++) {
      if (x % 2)
         glInvalidateBufferData(buffer);
      glNamedBufferSubData(buffer, 0, sizeof(x), &x);
      draw_at(x, handle);
   }
   for (int x = 0; x < 8; x++)
      expect(pixel_at(x), x, "the buffer's texel");
   glDeleteTextures(1, &texture);
}

static void
residency_belongs_to_a_context(void)
{
   EGLDisplay display = eglGetCurrentDisplay();
   EGLContext first = eglGetCurrentContext();
   const EGLint notified[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                              EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
   EGLContext second = eglCreateContext(display, NULL, first, notified);
   const GLuint texture = make_color(7);

   glFinish();
   eglMakeCurrent(display, NULL, NULL, second);
   const GLuint64 handle = resident_texture(texture);
   eglMakeCurrent(display, NULL, NULL, first);

   use_lookup();
   expect(draw(handle), NOTHING, "resident elsewhere");
   eglDestroyContext(display, second);
   APP_GL(glMakeTextureHandleResidentARB)(handle);
   expect(draw(handle), 7, "after its maker is gone");
   APP_GL(glMakeTextureHandleNonResidentARB)(handle);
}

#define WIDTHS(suffix) GL_R##suffix, GL_RG##suffix, GL_RGBA##suffix

/* Copies a texel through a shader, by units and by handles with no format. */
static void
check_images(const char *prefix, const GLenum *formats, unsigned count)
{
   char source[512];

   snprintf(
      source, sizeof(source),
      "#define IMAGE %simage2D\n"
      "layout(binding = 0) uniform IMAGE from;\n"
      "layout(binding = 1) uniform IMAGE to;\n"
      "uniform uvec2 from_handle, to_handle;\n"
      "layout(local_size_x = 1) in;\n"
      "void main() { ivec2 p = ivec2(0);\n"
      "imageStore(to, p, imageLoad(from, p).rbga / 2);\n"
      "imageStore(IMAGE(to_handle), p, imageLoad(IMAGE(from_handle), p).rbga / 2);\n"
      "}\n",
      prefix);
   USE_SHADERS(.version = 430, .common = EXTENSIONS, .compute = source);

   const GLenum layout = *prefix ? GL_RGBA_INTEGER : GL_RGBA;
   const GLenum type = *prefix == 'u' ? GL_UNSIGNED_INT : GL_INT;

   for (unsigned i = 0; i < count; i++) {
      const GLenum from = formats[i], to = formats[(i + 2) % count];
      const GLuint textures[] = {make_texel(from), make_texel(to),
                                 make_texel(to)};
      uint32_t texel[4], bound[4], bindless[4];

      random_bytes(texel, sizeof(texel));
      glTextureSubImage2D(textures[0], 0, 0, 0, 1, 1, layout, type, texel);
      glBindImageTextures(0, 2, textures);
      set_handle("from_handle", resident_image(textures[0], from));
      set_handle("to_handle", resident_image(textures[2], to));
      glDispatchCompute(1, 1, 1);

      glMemoryBarrier(GL_ALL_BARRIER_BITS);
      glGetTextureImage(textures[1], 0, layout, type, sizeof(bound), bound);
      glGetTextureImage(textures[2], 0, layout, type, sizeof(bound), bindless);
      app_check_gl();
      for (unsigned c = 0; c < 4; c++)
         expect(bindless[c], bound[c], "a copied component");
      glDeleteTextures(3, textures);
   }
}

static void
images_of_every_format(void)
{
   static const GLenum floats[] = {
      WIDTHS(8),   WIDTHS(16),  WIDTHS(8_SNORM),   WIDTHS(16_SNORM),
      WIDTHS(16F), WIDTHS(32F), GL_R11F_G11F_B10F, GL_RGB10_A2,
   };
   static const GLenum ints[] = {WIDTHS(8I), WIDTHS(16I), WIDTHS(32I)};
   static const GLenum uints[] = {WIDTHS(8UI), WIDTHS(16UI), WIDTHS(32UI),
                                  GL_RGB10_A2UI};

   check_images("", floats, APP_LENGTH(floats));
   check_images("i", ints, APP_LENGTH(ints));
   check_images("u", uints, APP_LENGTH(uints));
}

#define CASE(name)                                                             \
   {                                                                           \
#name, name                                                              \
   }

int
main(void)
{
   static const struct {
      const char *name;
      void (*run)(void);
   } cases[] = {
      CASE(residency_changes_between_draws),
      CASE(other_values_reach_nothing),
      CASE(wrong_types_stay_in_bounds),
      CASE(lookups_follow_writes),
      CASE(buffer_textures_follow_writes),
      CASE(residency_belongs_to_a_context),
      CASE(images_of_every_format),
   };
   bool all = true;

   app_open_gl(0, 0, 0);
   app_bind_framebuffer(256, 1, 0, GL_RGBA8);

   printf("1..%zu\n", APP_LENGTH(cases));
   for (unsigned i = 0; i < APP_LENGTH(cases); i++) {
      failed = false;
      cases[i].run();
      printf("%s - %s\n", failed ? "not ok" : "ok", cases[i].name);
      all &= !failed;
   }
   return !all;
}
