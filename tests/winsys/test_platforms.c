/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Every way into GL reaches the driver, draws, and shows what it drew. */

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <X11/Xutil.h>
#include <gbm.h>

#include "harness.h"

#define SIZE 32

#define RED   0xff0000
#define GREEN 0x00ff00

static EGLDisplay display;
static Display *x;

static uint32_t
read_pixel(int column, int row)
{
   uint32_t pixel = 0;
   glReadPixels(column, row, 1, 1, GL_BGRA, GL_UNSIGNED_BYTE, &pixel);
   return pixel & 0xffffff;
}

/* Leaves the upper half green on red, if there is a depth buffer. */
static void
draw(void)
{
   const char *renderer = (const char *)glGetString(GL_RENDERER);
   CHECK(renderer && strstr(renderer, "mygpu") &&
         strstr(renderer, "simulated"));

   glClearColor(1, 0, 0, 1);
   glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
   glEnable(GL_DEPTH_TEST);
   glColor3f(0, 1, 0);
   glRectf(-1, 0, 1, 1);
   glColor3f(0, 0, 1);
   glRectf(-1, 0, 1, 1);

   CHECK(read_pixel(3, 3) == RED && read_pixel(3, SIZE - 3) == GREEN);
   CHECK(glGetError() == GL_NO_ERROR);
}

static void
initialize(EGLenum platform, void *native)
{
   display = eglGetPlatformDisplay(platform, native, NULL);
   CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
}

static void
initialize_first_device(void)
{
   PFNEGLQUERYDEVICESEXTPROC query =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
   EGLDeviceEXT device;
   EGLint count;

   CHECK(query && query(1, &device, &count) && count == 1);
   initialize(EGL_PLATFORM_DEVICE_EXT, device);
}

static EGLConfig
choose_config(EGLint surface_type)
{
   /* clang-format off */
   const EGLint wanted[] = {
      EGL_SURFACE_TYPE, surface_type, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
      EGL_DEPTH_SIZE, 24, EGL_NONE,
   };
   /* clang-format on */
   EGLConfig configs[256];
   EGLint count, red;

   CHECK(eglChooseConfig(display, wanted, configs, 256, &count));
   for (EGLint i = 0; i < count; i++) {
      if (eglGetConfigAttrib(display, configs[i], EGL_RED_SIZE, &red) &&
          red == 8)
         return configs[i];
   }
   check_failed(__FILE__, __LINE__, "there is an 8-bit config");
}

static void
make_current(EGLConfig config, EGLSurface surface)
{
   EGLContext context = eglCreateContext(display, config, NULL, NULL);
   CHECK(context && eglMakeCurrent(display, surface, surface, context));
}

static void
draw_to_pbuffer(void)
{
   const EGLint size[] = {EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE};
   EGLConfig config = choose_config(EGL_PBUFFER_BIT);
   EGLSurface surface = eglCreatePbufferSurface(display, config, size);

   CHECK(surface);
   make_current(config, surface);
   draw();
   CHECK(eglSwapBuffers(display, surface));
   CHECK(eglMakeCurrent(display, NULL, NULL, NULL) && eglTerminate(display));
}

static void
test_device(void)
{
   for (int i = 0; i < 2; i++) {
      initialize_first_device();
      draw_to_pbuffer();
   }
}

static void
test_surfaceless(void)
{
   initialize(EGL_PLATFORM_SURFACELESS_MESA, NULL);
   draw_to_pbuffer();
}

static void
test_fork_after_initialize(void)
{
   initialize_first_device();
   CHECK(passes_in_child(draw_to_pbuffer));
   CHECK(passes_in_child(draw_to_pbuffer));
   draw_to_pbuffer();
}

static void
fail_to_create_context(void)
{
   CHECK(!eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, NULL));
}

static void
test_fork_after_use(void)
{
   initialize_first_device();
   make_current(EGL_NO_CONFIG_KHR, EGL_NO_SURFACE);
   glFinish();
   CHECK(passes_in_child(fail_to_create_context));
}

static Window
create_window(Visual *visual)
{
   const Window root = DefaultRootWindow(x);
   XSetWindowAttributes attributes = {
      .colormap = XCreateColormap(x, root, visual, AllocNone)};
   const Window window =
      XCreateWindow(x, root, 0, 0, SIZE, SIZE, 0, 24, InputOutput, visual,
                    CWColormap, &attributes);

   XMapRaised(x, window);
   XSync(x, False);
   return window;
}

static void
check_window(Window window)
{
   XImage *image = XGetImage(x, window, 0, 0, SIZE, SIZE, AllPlanes, ZPixmap);
   CHECK(image && (XGetPixel(image, 3, 3) & 0xffffff) == GREEN);
   CHECK((XGetPixel(image, 3, SIZE - 3) & 0xffffff) == RED);
}

static void
test_egl_x11(void)
{
   x = XOpenDisplay(NULL);
   CHECK(x);
   initialize(EGL_PLATFORM_X11_KHR, x);

   Window window = create_window(DefaultVisual(x, DefaultScreen(x)));
   EGLConfig config = choose_config(EGL_WINDOW_BIT);
   EGLSurface surface = eglCreateWindowSurface(display, config, window, NULL);
   CHECK(surface);
   make_current(config, surface);
   draw();
   CHECK(eglSwapBuffers(display, surface));
   check_window(window);
}

static void
test_glx(void)
{
   x = XOpenDisplay(NULL);
   CHECK(x);

   int wanted[] = {GLX_RGBA, GLX_DOUBLEBUFFER, GLX_DEPTH_SIZE, 24, None};
   XVisualInfo *visual = glXChooseVisual(x, DefaultScreen(x), wanted);
   CHECK(visual);

   Window window = create_window(visual->visual);
   GLXContext context = glXCreateContext(x, visual, NULL, True);
   CHECK(context && glXMakeCurrent(x, window, context));
   draw();
   glXSwapBuffers(x, window);
   check_window(window);
}

static void
attach(GLenum attachment, GLenum format)
{
   GLuint buffer;
   glGenRenderbuffers(1, &buffer);
   glBindRenderbuffer(GL_RENDERBUFFER, buffer);
   glRenderbufferStorage(GL_RENDERBUFFER, format, SIZE, SIZE);
   glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER,
                             buffer);
}

static void
test_gbm(void)
{
   struct gbm_device *gbm =
      gbm_create_device(open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC));
   CHECK(gbm);
   initialize(EGL_PLATFORM_GBM_KHR, gbm);
   make_current(EGL_NO_CONFIG_KHR, EGL_NO_SURFACE);

   GLuint framebuffer;
   glGenFramebuffers(1, &framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
   attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
   glViewport(0, 0, SIZE, SIZE);
   draw();
}

static const struct test_case cases[] = {
   {"EGL device", test_device},
   {"EGL surfaceless", test_surfaceless},
   {"EGL on X11", test_egl_x11},
   {"GLX", test_glx},
   {"fork after eglInitialize", test_fork_after_initialize},
   {"fork after use", test_fork_after_use, "in use before a fork"},
   /* Last, because it needs a DRM node. */
   {"GBM", test_gbm},
};

int
main(void)
{
   const char *device = getenv("MYGPU_DEVICE");
   const bool has_node = device && strcmp(device, "sim") == 0;

   return run_cases(cases, sizeof(cases) / sizeof(cases[0]) - !has_node);
}
