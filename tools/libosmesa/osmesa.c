/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * OSMesa on top of EGL. A context draws to a pbuffer, which glFlush and
 * glFinish copy to the program's memory. The other GL functions are glvnd's.
 */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "buffer.h"

#define MAX_SIDE 16384

struct osmesa_context {
   EGLConfig config;
   EGLContext context;
   EGLSurface surface;
   /* As the program gave them. */
   GLenum format, type;
   struct buffer color;
   /* What OSMesaGetDepthBuffer gave last. */
   void *depths;
};

static _Thread_local OSMesaContext current;

/* Opened at first use, as this library may be preloaded into any program. */
static PFNEGLGETPROCADDRESSPROC get_proc_address;
static EGLDisplay display;

#define EGL(name, ...)                                                         \
   ((__typeof__(&(name)))get_proc_address(#name))(__VA_ARGS__)

static void
load_egl(void)
{
   void *library = dlopen("libEGL.so.1", RTLD_NOW);

   if (library)
      get_proc_address = dlsym(library, "eglGetProcAddress");
   else
      fprintf(stderr, "mygpu: OSMesa: %s\n", dlerror());
}

static bool
has_egl(void)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;

   pthread_once(&once, load_egl);
   return get_proc_address;
}

static void
open_display(void)
{
   /* So another library's eglTerminate does not end our contexts. */
   const EGLAttrib counted[] = {EGL_TRACK_REFERENCES_KHR, EGL_TRUE, EGL_NONE};

   if (has_egl())
      display = EGL(eglGetPlatformDisplay, EGL_PLATFORM_SURFACELESS_MESA, NULL,
                    counted);
   if (display && !EGL(eglInitialize, display, NULL, NULL))
      display = EGL_NO_DISPLAY;
}

static OSMesaContext
refuse(const char *reason)
{
   fprintf(stderr, "mygpu: OSMesa: %s\n", reason);
   return NULL;
}

static EGLint
config_value(EGLConfig config, EGLint name)
{
   EGLint value = 0;

   EGL(eglGetConfigAttrib, display, config, name, &value);
   return value;
}

static EGLConfig
choose_config(GLenum format, int depth_bits, int stencil_bits)
{
   const bool has_alpha =
      format == OSMESA_RGBA || format == OSMESA_BGRA || format == OSMESA_ARGB;
   /* clang-format off */
   const EGLint wanted[] = {
      EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
      EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
      EGL_DEPTH_SIZE, MIN2(depth_bits, 24),
      EGL_STENCIL_SIZE, MIN2(stencil_bits, 8),
      EGL_NONE,
   };
   /* clang-format on */
   EGLConfig configs[256];
   EGLint count = 0;

   EGL(eglChooseConfig, display, wanted, configs, ARRAY_SIZE(configs), &count);
   for (EGLint i = 0; i < count; i++) {
      if (config_value(configs[i], EGL_RED_SIZE) == 8 &&
          config_value(configs[i], EGL_ALPHA_SIZE) == (has_alpha ? 8 : 0))
         return configs[i];
   }
   return NULL;
}

struct wishes {
   int format, depth_bits, stencil_bits, accum_bits, profile, major, minor;
};

static EGLContext
create_context(EGLConfig config, const struct wishes *wishes,
               OSMesaContext share)
{
   /* clang-format off */
   const EGLint attributes[] = {
      EGL_CONTEXT_MAJOR_VERSION, wishes->major,
      EGL_CONTEXT_MINOR_VERSION, wishes->minor,
      EGL_CONTEXT_OPENGL_PROFILE_MASK,
      wishes->profile == OSMESA_CORE_PROFILE
         ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
         : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
      EGL_NONE,
   };
   /* clang-format on */
   const EGLenum api = EGL(eglQueryAPI);

   EGL(eglBindAPI, EGL_OPENGL_API);
   EGLContext context = EGL(eglCreateContext, display, config,
                            share ? share->context : NULL, attributes);
   EGL(eglBindAPI, api);
   return context;
}

static OSMesaContext
create(const struct wishes *wishes, OSMesaContext share)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   struct osmesa_context made = {.format = wishes->format};

   if (wishes->format != OSMESA_RGB_565 &&
       !buffer_choose_format(&made.color, wishes->format, GL_UNSIGNED_BYTE))
      return refuse("unknown format");
   if (wishes->profile != OSMESA_CORE_PROFILE &&
       wishes->profile != OSMESA_COMPAT_PROFILE)
      return refuse("unknown profile");
   if (wishes->accum_bits)
      return refuse("there are no accumulation buffers");

   pthread_once(&once, open_display);
   made.config = display ? choose_config(wishes->format, wishes->depth_bits,
                                         wishes->stencil_bits)
                         : NULL;
   made.context =
      made.config ? create_context(made.config, wishes, share) : NULL;
   if (!made.context)
      return refuse("no such GL context can be made");

   OSMesaContext context = malloc(sizeof(made));
   if (context)
      *context = made;
   else
      EGL(eglDestroyContext, display, made.context);
   return context;
}

OSMesaContext
OSMesaCreateContextExt(GLenum format, GLint depth_bits, GLint stencil_bits,
                       GLint accum_bits, OSMesaContext share)
{
   return create(&(struct wishes){format, depth_bits, stencil_bits, accum_bits,
                                  OSMESA_COMPAT_PROFILE, 1, 0},
                 share);
}

OSMesaContext
OSMesaCreateContext(GLenum format, OSMesaContext share)
{
   return OSMesaCreateContextExt(format, 24, 8, 0, share);
}

static int *
find_wish(struct wishes *wishes, int name)
{
   switch (name) {
   case OSMESA_FORMAT:
      return &wishes->format;
   case OSMESA_DEPTH_BITS:
      return &wishes->depth_bits;
   case OSMESA_STENCIL_BITS:
      return &wishes->stencil_bits;
   case OSMESA_ACCUM_BITS:
      return &wishes->accum_bits;
   case OSMESA_PROFILE:
      return &wishes->profile;
   case OSMESA_CONTEXT_MAJOR_VERSION:
      return &wishes->major;
   case OSMESA_CONTEXT_MINOR_VERSION:
      return &wishes->minor;
   default:
      return NULL;
   }
}

OSMesaContext
OSMesaCreateContextAttribs(const int *attributes, OSMesaContext share)
{
   struct wishes wishes = {
      .format = OSMESA_RGBA, .profile = OSMESA_COMPAT_PROFILE, .major = 1};

   for (; attributes && attributes[0]; attributes += 2) {
      int *wish = find_wish(&wishes, attributes[0]);
      if (!wish || attributes[1] < 0)
         return refuse("an attribute is unknown or negative");
      *wish = attributes[1];
   }
   return create(&wishes, share);
}

OSMesaContext
OSMesaGetCurrentContext(void)
{
   /* The program may have made one of EGL's own current since. */
   return current && EGL(eglGetCurrentContext) == current->context ? current
                                                                   : NULL;
}

static void
release(void)
{
   if (OSMesaGetCurrentContext())
      EGL(eglMakeCurrent, display, NULL, NULL, NULL);
   current = NULL;
}

void
OSMesaDestroyContext(OSMesaContext context)
{
   if (!context)
      return;

   if (context == current)
      release();
   if (context->surface)
      EGL(eglDestroySurface, display, context->surface);
   EGL(eglDestroyContext, display, context->context);
   free(context->depths);
   free(context);
}

GLboolean
OSMesaMakeCurrent(OSMesaContext context, void *pixels, GLenum type,
                  GLsizei width, GLsizei height)
{
   if (!context && !pixels) {
      release();
      return GL_TRUE;
   }

   if (!context || !pixels || width < 1 || width > MAX_SIDE || height < 1 ||
       height > MAX_SIDE)
      return GL_FALSE;

   struct buffer color = context->color;
   if (!buffer_choose_format(&color, context->format, type))
      return GL_FALSE;

   const EGLint size[] = {EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};
   const bool resizes = width != color.width || height != color.height;
   EGLSurface surface =
      resizes ? EGL(eglCreatePbufferSurface, display, context->config, size)
              : context->surface;
   const bool made = surface && EGL(eglMakeCurrent, display, surface, surface,
                                    context->context);

   EGLSurface unused = made ? context->surface : surface;
   if (resizes && unused)
      EGL(eglDestroySurface, display, unused);
   if (!made)
      return GL_FALSE;

   color.pixels = pixels;
   color.width = width;
   color.height = height;
   context->color = color;
   context->type = type;
   context->surface = surface;
   current = context;
   return GL_TRUE;
}

void
OSMesaPixelStore(GLint name, GLint value)
{
   if (current && name == OSMESA_ROW_LENGTH && value >= 0)
      current->color.row_length = value;
   else if (current && name == OSMESA_Y_UP)
      current->color.top_first = !value;
   else
      refuse("OSMesaPixelStore has no context, or a wrong argument");
}

void
OSMesaGetIntegerv(GLint name, GLint *value)
{
   const struct osmesa_context *context =
      current ?: &(struct osmesa_context){0};

   switch (name) {
   case OSMESA_WIDTH:
      *value = context->color.width;
      break;
   case OSMESA_HEIGHT:
      *value = context->color.height;
      break;
   case OSMESA_FORMAT:
      *value = context->format;
      break;
   case OSMESA_TYPE:
      *value = context->type;
      break;
   case OSMESA_ROW_LENGTH:
      *value = context->color.row_length;
      break;
   case OSMESA_Y_UP:
      *value = !context->color.top_first;
      break;
   case OSMESA_MAX_WIDTH:
   case OSMESA_MAX_HEIGHT:
      *value = MAX_SIDE;
      break;
   default:
      refuse("OSMesaGetIntegerv has no such name");
   }
}

/* The values are a copy, of 16 bits or the low 24 of 32. */
GLboolean
OSMesaGetDepthBuffer(OSMesaContext context, GLint *width, GLint *height,
                     GLint *bytes_per_value, void **values)
{
   *width = *height = *bytes_per_value = 0;
   *values = NULL;
   if (!context || context != OSMesaGetCurrentContext())
      return GL_FALSE;

   const EGLint bits = config_value(context->config, EGL_DEPTH_SIZE);
   const size_t count = (size_t)context->color.width * context->color.height;
   uint32_t *depths =
      bits ? realloc(context->depths, count * sizeof(*depths)) : NULL;
   if (!depths)
      return GL_FALSE;

   *width = context->color.width;
   *height = context->color.height;
   *bytes_per_value = bits == 16 ? 2 : 4;
   *values = context->depths = depths;

   buffer_read(&(struct buffer){
      depths, GL_DEPTH_COMPONENT,
      bits == 16 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT, *width, *height});
   for (size_t i = 0; bits == 24 && i < count; i++)
      depths[i] >>= 8;
   return GL_TRUE;
}

static void
update_buffer(void)
{
   if (OSMesaGetCurrentContext())
      buffer_read(&current->color);
}

GLboolean
OSMesaGetColorBuffer(OSMesaContext context, GLint *width, GLint *height,
                     GLint *format, void **pixels)
{
   const struct osmesa_context *known = context ?: &(struct osmesa_context){0};

   if (context == current)
      update_buffer();

   *width = known->color.width;
   *height = known->color.height;
   *format = known->format;
   *pixels = known->color.pixels;
   return *pixels != NULL;
}

static void
flush(void)
{
   update_buffer();
   if (has_egl())
      EGL(glFlush);
}

static void
finish(void)
{
   update_buffer();
   if (has_egl())
      EGL(glFinish);
}

PUBLIC void glFlush(void) __attribute__((alias("flush")));
PUBLIC void glFinish(void) __attribute__((alias("finish")));

OSMESAproc
OSMesaGetProcAddress(const char *name)
{
   if (strcmp(name, "glFlush") == 0)
      return flush;
   if (strcmp(name, "glFinish") == 0)
      return finish;
   return has_egl() ? get_proc_address(name) : NULL;
}

void
OSMesaColorClamp(GLboolean enable)
{
   glClampColor(GL_CLAMP_FRAGMENT_COLOR, enable ? GL_TRUE : GL_FIXED_ONLY);
}

void
OSMesaPostprocess(OSMesaContext context, const char *filter, unsigned value)
{
   if (value)
      refuse("there are no post-processing filters");
}
