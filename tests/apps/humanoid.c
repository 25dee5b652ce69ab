/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Renders a MuJoCo model as its Python bindings do: off screen, with shadows,
 * the floor's reflection and 4x MSAA, reading back each frame's colours.
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <mujoco/mujoco.h>

#include "app.h"

#define MAX_GEOMS 10000

struct view {
   mjModel *model;
   mjData *data;
   mjvCamera camera;
   mjvOption options;
   mjvScene scene;
   mjrContext context;
};

static void
open_view(struct view *view, const char *path, int width, int height)
{
   char error[1024];

   view->model = mj_loadXML(path, NULL, error, sizeof(error));
   if (!view->model)
      app_fail("%s: %s", path, error);

   view->model->vis.global.offwidth = width;
   view->model->vis.global.offheight = height;
   view->data = mj_makeData(view->model);
   mj_forward(view->model, view->data);

   mjv_defaultFreeCamera(view->model, &view->camera);
   mjv_defaultOption(&view->options);
   mjv_defaultScene(&view->scene);
   mjv_makeScene(view->model, &view->scene, MAX_GEOMS);
   mjv_updateScene(view->model, view->data, &view->options, NULL, &view->camera,
                   mjCAT_ALL, &view->scene);

   mjr_defaultContext(&view->context);
   mjr_makeContext(view->model, &view->context, mjFONTSCALE_150);
   mjr_setBuffer(mjFB_OFFSCREEN, &view->context);
   if (view->context.offSamples != 4 || !view->context.shadowFBO)
      app_fail("MuJoCo got no 4x MSAA, or no shadow map");
}

static void
close_view(struct view *view)
{
   mjr_freeContext(&view->context);
   mjv_freeScene(&view->scene);
   mj_deleteData(view->data);
   mj_deleteModel(view->model);
}

/* Returns the time taken, in milliseconds. */
static double
render(struct view *view, struct app_image *image)
{
   const mjrRect viewport = {0, 0, image->width, image->height};
   struct timespec start, end;

   clock_gettime(CLOCK_MONOTONIC, &start);
   mjr_render(viewport, &view->scene, &view->context);
   mjr_readPixels(image->pixels, NULL, viewport, &view->context);
   clock_gettime(CLOCK_MONOTONIC, &end);

   return (end.tv_sec - start.tv_sec) * 1e3 +
          (end.tv_nsec - start.tv_nsec) * 1e-6;
}

static int
parse_count(const char *text, int limit)
{
   char *end;
   const long value = strtol(text, &end, 10);

   if (*end || value < 1 || value > limit)
      app_fail("'%s' is not a number from 1 to %d", text, limit);
   return value;
}

static int
compare_times(const void *a, const void *b)
{
   const double x = *(const double *)a, y = *(const double *)b;

   return (x > y) - (x < y);
}

int
main(int argc, char **argv)
{
   static double times[10000];
   static struct view view;

   if (argc != 6)
      app_fail("usage: humanoid MODEL.xml WIDTH HEIGHT FRAMES OUTPUT.png");

   const int frames = parse_count(argv[4], APP_LENGTH(times));
   struct app_image image = app_image_create(parse_count(argv[2], 16384),
                                             parse_count(argv[3], 16384));

   app_open_gl(0, 0, 0);
   open_view(&view, argv[1], image.width, image.height);

   for (int i = 0; i < frames; i++)
      times[i] = render(&view, &image);
   app_check_gl();

   /* The first frame compiles the shaders. */
   printf("%s, %dx%d: first frame %.1f ms", glGetString(GL_RENDERER),
          image.width, image.height, times[0]);
   if (frames > 1) {
      qsort(&times[1], frames - 1, sizeof(times[0]), compare_times);
      printf(", then median %.2f ms", times[(frames + 1) / 2]);
   }
   printf("\n");

   app_image_save(&image, argv[5]);
   close_view(&view);
   free(image.pixels);
   return EXIT_SUCCESS;
}
