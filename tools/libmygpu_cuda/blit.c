/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The GL half of a read. A blit takes every format and sample count, and unlike
 * glReadPixels never falls back to the host.
 */

#include "blit.h"

#include <string.h>

#define GL(name, ...) CALL(driver, name, __VA_ARGS__)

static GLuint
get(const struct driver *driver, GLenum name)
{
   GLint value = 0;

   GL(glGetIntegerv, name, &value);
   return value;
}

static GLint
get_of(const struct driver *driver, GLenum attachment, GLenum name)
{
   GLint value = 0;

   GL(glGetFramebufferAttachmentParameteriv, GL_READ_FRAMEBUFFER, attachment,
      name, &value);
   return value;
}

static enum mygpu_cuda_status
take_error(const struct driver *driver, enum mygpu_cuda_status otherwise)
{
   switch (GL(glGetError)) {
   case GL_NO_ERROR:
      return MYGPU_CUDA_SUCCESS;
   case GL_OUT_OF_MEMORY:
      return MYGPU_CUDA_OUT_OF_MEMORY;
   case GL_CONTEXT_LOST:
      return MYGPU_CUDA_CONTEXT_LOST;
   default:
      return otherwise;
   }
}

static GLenum
find_attachment(const struct driver *driver, enum mygpu_frames_kind kind)
{
   if (kind == MYGPU_FRAMES_DEPTH)
      return get(driver, GL_READ_FRAMEBUFFER_BINDING) ? GL_DEPTH_ATTACHMENT
                                                      : GL_DEPTH;
   return get(driver, GL_READ_BUFFER);
}

/* Returns 0 if the attachment cannot give this kind. */
static GLenum
choose_format(const struct driver *driver, GLenum attachment,
              enum mygpu_frames_kind kind)
{
   const bool is_surface = !get(driver, GL_READ_FRAMEBUFFER_BINDING);

   if (is_surface && kind != MYGPU_FRAMES_DEPTH)
      return attachment ? GL_RGBA8 : 0;
   if (!attachment ||
       !get_of(driver, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE))
      return 0;

   const GLint type =
      get_of(driver, attachment, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);

   if (kind == MYGPU_FRAMES_DEPTH) {
      return type == GL_FLOAT ? GL_DEPTH_COMPONENT32F
             : get_of(driver, attachment,
                      GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE) == 16
                ? GL_DEPTH_COMPONENT16
                : GL_DEPTH_COMPONENT24;
   }

   if (type != GL_INT && type != GL_UNSIGNED_INT)
      return GL_RGBA8;
   return kind != MYGPU_FRAMES_LABELS ? 0 : type == GL_INT ? GL_R32I : GL_R32UI;
}

static void
measure(const struct driver *driver, GLenum attachment, GLint size[2])
{
   const GLint type =
      get(driver, GL_READ_FRAMEBUFFER_BINDING)
         ? get_of(driver, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE)
         : GL_FRAMEBUFFER_DEFAULT;

   if (type == GL_FRAMEBUFFER_DEFAULT) {
      EGLSurface surface = GL(eglGetCurrentSurface, EGL_READ);

      GL(eglQuerySurface, driver->display, surface, EGL_WIDTH, &size[0]);
      GL(eglQuerySurface, driver->display, surface, EGL_HEIGHT, &size[1]);
      return;
   }

   const GLuint name =
      get_of(driver, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);

   if (type == GL_RENDERBUFFER) {
      GL(glGetNamedRenderbufferParameteriv, name, GL_RENDERBUFFER_WIDTH,
         &size[0]);
      GL(glGetNamedRenderbufferParameteriv, name, GL_RENDERBUFFER_HEIGHT,
         &size[1]);
   } else {
      const GLint level =
         get_of(driver, attachment, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL);

      GL(glGetTextureLevelParameteriv, name, level, GL_TEXTURE_WIDTH, &size[0]);
      GL(glGetTextureLevelParameteriv, name, level, GL_TEXTURE_HEIGHT,
         &size[1]);
   }
}

static void
blit(const struct driver *driver, const struct mygpu_frames_source *source,
     bool is_depth, GLint width, GLint height, GLuint renderbuffer)
{
   GLuint target;

   GL(glCreateFramebuffers, 1, &target);
   GL(glNamedFramebufferRenderbuffer, target,
      is_depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
      renderbuffer);

   /* Index 0 leaves the scissors of other viewports alone. */
   const bool scissored = GL(glIsEnabledi, GL_SCISSOR_TEST, 0);
   const bool converts = GL(glIsEnabled, GL_FRAMEBUFFER_SRGB);
   if (scissored)
      GL(glDisablei, GL_SCISSOR_TEST, 0);
   if (converts)
      GL(glDisable, GL_FRAMEBUFFER_SRGB);

   GL(glBlitNamedFramebuffer, get(driver, GL_READ_FRAMEBUFFER_BINDING), target,
      source->x, source->y, source->x + width, source->y + height, 0, 0, width,
      height, is_depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);

   if (scissored)
      GL(glEnablei, GL_SCISSOR_TEST, 0);
   if (converts)
      GL(glEnable, GL_FRAMEBUFFER_SRGB);
   GL(glDeleteFramebuffers, 1, &target);
}

static enum mygpu_cuda_status
blit_read_buffer(const struct driver *driver,
                 const struct mygpu_frames_source *source,
                 enum mygpu_frames_kind kind, int64_t width, int64_t height,
                 GLuint *renderbuffer)
{
   if (GL(glCheckFramebufferStatus, GL_READ_FRAMEBUFFER) !=
       GL_FRAMEBUFFER_COMPLETE)
      return MYGPU_CUDA_INVALID_FRAMEBUFFER;

   const GLenum attachment = find_attachment(driver, kind);
   const GLenum format = choose_format(driver, attachment, kind);
   if (!format)
      return MYGPU_CUDA_INVALID_ATTACHMENT;

   GLint size[2] = {0};
   measure(driver, attachment, size);
   if (source->x < 0 || source->x + width > size[0] || source->y < 0 ||
       source->y + height > size[1])
      return MYGPU_CUDA_INVALID_REGION;

   GL(glCreateRenderbuffers, 1, renderbuffer);
   GL(glNamedRenderbufferStorage, *renderbuffer, format, width, height);
   blit(driver, source, kind == MYGPU_FRAMES_DEPTH, width, height,
        *renderbuffer);
   driver_flush(driver, GL_RENDERBUFFER, *renderbuffer);

   /* The source is sound, so only the renderbuffer can be at fault. */
   return take_error(driver, MYGPU_CUDA_OUT_OF_MEMORY);
}

enum mygpu_cuda_status
blit_region(const struct driver *driver,
            const struct mygpu_frames_source *source,
            enum mygpu_frames_kind kind, int64_t width, int64_t height,
            GLuint *renderbuffer)
{
   /* Only work that was lost matters. Other errors are the program's own. */
   enum mygpu_cuda_status status = take_error(driver, MYGPU_CUDA_SUCCESS);
   if (status)
      return status;

   const char *version = (const char *)GL(glGetString, GL_VERSION);
   if (!version || strstr(version, "OpenGL ES"))
      return MYGPU_CUDA_NOT_MYGPU;

   const GLuint bound = get(driver, GL_READ_FRAMEBUFFER_BINDING);
   const GLuint framebuffer =
      source->framebuffer == MYGPU_FRAMES_CURRENT ? bound : source->framebuffer;
   if (framebuffer && !GL(glIsFramebuffer, framebuffer))
      return MYGPU_CUDA_INVALID_FRAMEBUFFER;

   if (framebuffer != bound)
      GL(glBindFramebuffer, GL_READ_FRAMEBUFFER, framebuffer);

   const GLenum read_buffer = get(driver, GL_READ_BUFFER);
   const bool chooses =
      source->attachment != MYGPU_FRAMES_CURRENT && kind != MYGPU_FRAMES_DEPTH;
   if (chooses)
      GL(glReadBuffer, GL_COLOR_ATTACHMENT0 + source->attachment);

   status = take_error(driver, MYGPU_CUDA_INVALID_ATTACHMENT);
   if (!status)
      status =
         blit_read_buffer(driver, source, kind, width, height, renderbuffer);

   if (chooses)
      GL(glReadBuffer, read_buffer);
   if (framebuffer != bound)
      GL(glBindFramebuffer, GL_READ_FRAMEBUFFER, bound);
   return status;
}
