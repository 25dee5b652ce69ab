/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Every way into GL reaches the driver, draws, and shows what it drew. */

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

#include <GL/glx.h>
#include <X11/Xutil.h>
#include <gbm.h>

static Display *x;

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
test_pbuffer_with_everything(void)
{
   /* clang-format off */
   const EGLint wanted[] = {
      EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
      EGL_DEPTH_SIZE, 24, EGL_STENCIL_SIZE, 8, EGL_SAMPLES, 4,
      EGL_BLUE_SIZE, 8, EGL_NONE,
   };
   /* clang-format on */
   const EGLint size[] = {EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE};
   EGLConfig config;
   EGLint count;
   uint8_t blue[2];

   initialize_first_device();
   CHECK(eglChooseConfig(display, wanted, &config, 1, &count) && count);
   make_current(config, eglCreatePbufferSurface(display, config, size));
   draw();

   /* Half of the first pixel, and then all that the stencil test lets by. */
   glDisable(GL_DEPTH_TEST);
   glEnable(GL_STENCIL_TEST);
   glClear(GL_STENCIL_BUFFER_BIT);
   glStencilOp(GL_KEEP, GL_KEEP, GL_INCR);
   glColor3f(0, 0, 0);
   glRectf(-1, -1, -1 + 1.0f / SIZE, 1);
   glStencilFunc(GL_EQUAL, 0, 0xff);
   glColor3f(0, 0, 1);
   glRectf(-1, -1, 1, 1);

   glReadPixels(0, 0, 2, 1, GL_BLUE, GL_UNSIGNED_BYTE, blue);
   CHECK((blue[0] == 127 || blue[0] == 128) && blue[1] == 255);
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
fail_to_draw(void)
{
   CHECK(!try_to_draw());
   CHECK(!eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, NULL));
   CHECK(eglTerminate(display));
}

static void
test_fork_after_use(void)
{
   initialize_first_device();
   open_context();
   draw();
   CHECK(passes_in_child(fail_to_draw));
   draw();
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

static struct gbm_device *
initialize_gbm(void)
{
   struct gbm_device *gbm =
      gbm_create_device(open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC));
   CHECK(gbm);
   initialize(EGL_PLATFORM_GBM_KHR, gbm);
   return gbm;
}

static void
check_buffer(struct gbm_bo *bo)
{
   uint32_t stride;
   void *mapping = NULL;
   const uint32_t *pixels =
      gbm_bo_map(bo, 0, 0, SIZE, SIZE, GBM_BO_TRANSFER_READ, &stride, &mapping);

   CHECK(pixels && (pixels[0] & 0xffffff) == GREEN);
   CHECK((pixels[(SIZE - 1) * stride / 4] & 0xffffff) == RED);
   gbm_bo_unmap(bo, mapping);
}

static void
test_gbm_surface(void)
{
   struct gbm_device *gbm = initialize_gbm();
   EGLConfig config = choose_config(EGL_WINDOW_BIT);
   EGLint format;

   CHECK(eglGetConfigAttrib(display, config, EGL_NATIVE_VISUAL_ID, &format));
   struct gbm_surface *window =
      gbm_surface_create(gbm, SIZE, SIZE, format, GBM_BO_USE_RENDERING);
   EGLSurface surface =
      eglCreatePlatformWindowSurface(display, config, window, NULL);
   CHECK(surface);
   make_current(config, surface);

   for (int frame = 0; frame < 3; frame++) {
      draw();
      CHECK(eglSwapBuffers(display, surface));

      struct gbm_bo *front = gbm_surface_lock_front_buffer(window);
      CHECK(front);
      check_buffer(front);
      gbm_surface_release_buffer(window, front);
   }
}

static void
test_gbm_shares_nothing(void)
{
   const uint32_t format = GBM_FORMAT_XRGB8888;
   struct gbm_device *gbm = initialize_gbm();

   CHECK(!strstr(eglQueryString(display, EGL_EXTENSIONS), "dma_buf"));
   CHECK(!gbm_device_is_format_supported(gbm, format, GBM_BO_USE_SCANOUT));
   CHECK(!gbm_surface_create(gbm, SIZE, SIZE, format, GBM_BO_USE_SCANOUT));
   CHECK(!gbm_bo_create(gbm, SIZE, SIZE, format, GBM_BO_USE_SCANOUT));

   struct gbm_bo *bo =
      gbm_bo_create(gbm, SIZE, SIZE, format, GBM_BO_USE_RENDERING);
   CHECK(bo && gbm_bo_get_fd(bo) < 0);
   gbm_bo_destroy(bo);

   open_context();
   draw();
}

static const struct test_case cases[] = {
   {"EGL device", test_device},
   {"EGL surfaceless", test_surfaceless},
   {"a pbuffer with depth, stencil and MSAA", test_pbuffer_with_everything},
   {"EGL on X11", test_egl_x11},
   {"GLX", test_glx},
   {"fork after eglInitialize", test_fork_after_initialize},
   {"fork after use", test_fork_after_use, "in use before a fork"},
   {"a GBM surface", test_gbm_surface},
   {"GBM offers no sharing", test_gbm_shares_nothing},
};

/* The last ones need a DRM node. */
#define GBM_CASES 2

int
main(void)
{
   const char *device = getenv("MYGPU_DEVICE");
   const bool has_node = device && strcmp(device, "sim") == 0;

   return run_cases(cases, sizeof(cases) / sizeof(cases[0]) -
                              (has_node ? 0 : GBM_CASES));
}
