/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Renders a MuJoCo model as its Python bindings do: off screen, with shadows,
 * the floor's reflection and 4x MSAA, reading back each frame's colours.
 */

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <mujoco/mujoco.h>

#include "app.h"

#define MAX_GEOMS   10000
#define MAX_THREADS 256
#define MAX_WORLDS  1024

static const char usage[] =
   "usage: humanoid [-t THREADS] [-w WORLDS] MODEL.xml WIDTH HEIGHT FRAMES "
   "OUTPUT.png\n"
   "  -t  so many threads render at once, each in its own context\n"
   "  -w  a frame has so many views side by side, each of WIDTH x HEIGHT, with\n"
   "      no shadows or reflections";

static mjModel *model;
static struct app_run run;

static int threads = 1, worlds = 1, columns = 1;
static mjrRect world_size;
static pthread_barrier_t barrier;

static _Thread_local struct {
   mjData *data;
   mjvCamera camera;
   mjvOption options;
   mjvScene scene;
   mjrContext context;
   int frames;
} view;

static void
open_view(bool is_timed)
{
   view.data = mj_makeData(model);
   mj_forward(model, view.data);

   mjv_defaultFreeCamera(model, &view.camera);
   mjv_defaultOption(&view.options);
   mjv_defaultScene(&view.scene);
   mjv_makeScene(model, &view.scene, MAX_GEOMS);
   mjv_updateScene(model, view.data, &view.options, NULL, &view.camera,
                   mjCAT_ALL, &view.scene);
   if (worlds > 1)
      view.scene.flags[mjRND_SHADOW] = view.scene.flags[mjRND_REFLECTION] = 0;

   app_open_gl(0, 0, 0);
   if (is_timed)
      app_start_clock();

   mjr_defaultContext(&view.context);
   mjr_makeContext(model, &view.context, mjFONTSCALE_150);
   mjr_setBuffer(mjFB_OFFSCREEN, &view.context);
   if (view.context.offSamples < mjMIN(model->vis.quality.offsamples, 4) ||
       (model->vis.quality.shadowsize && !view.context.shadowFBO))
      app_fail("MuJoCo got too few samples, or no shadow map");
}

/* Waits for the other threads, and prints when for bench/throughput.py. */
static void
meet(const char *label)
{
   struct timespec now;

   if (threads == 1)
      return;

   if (pthread_barrier_wait(&barrier) && label) {
      clock_gettime(CLOCK_MONOTONIC, &now);
      printf("last frames: %s %ld%09ld ns\n", label, now.tv_sec, now.tv_nsec);
   }
   pthread_barrier_wait(&barrier);
}

static void
close_view(void)
{
   /* No thread's frames may be timed while another cleans up. */
   meet("to");
   mjr_freeContext(&view.context);
   mjv_freeScene(&view.scene);
   mj_deleteData(view.data);
}

static void
render(struct app_image *image)
{
   /* Threads go on together after the first frame, which has the set-up. */
   if (++view.frames == run.frames)
      meet("from");
   else if (view.frames == 2)
      meet(NULL);

   for (int i = 0; i < worlds; i++) {
      mjrRect viewport = world_size;

      viewport.left = i % columns * viewport.width;
      viewport.bottom = i / columns * viewport.height;
      if (worlds > 1) {
         view.camera.azimuth = model->vis.global.azimuth + 360.0 * i / worlds;
         mjv_updateCamera(model, view.data, &view.camera, &view.scene);
      }
      mjr_render(viewport, &view.scene, &view.context);
   }

   mjr_readPixels(image->pixels, NULL,
                  (mjrRect){0, 0, image->width, image->height}, &view.context);
}

static void *
render_untimed(void *unused)
{
   struct app_image image = app_image_create(run.image.width, run.image.height);

   open_view(false);
   for (int i = 0; i < run.frames; i++)
      render(&image);
   app_check_gl();
   close_view();
   free(image.pixels);
   return NULL;
}

static void
parse_arguments(int argc, char **argv)
{
   char error[1024];

   for (int c; (c = getopt(argc, argv, "+t:w:")) != -1;) {
      if (c == 't')
         threads = app_parse_count(optarg, MAX_THREADS);
      else if (c == 'w')
         worlds = app_parse_count(optarg, MAX_WORLDS);
      else
         app_fail("%s", usage);
   }
   if (argc - optind != 5)
      app_fail("%s", usage);

   run = app_parse_run(&argv[optind + 1]);
   world_size = (mjrRect){0, 0, run.image.width, run.image.height};
   columns = (int)ceil(sqrt(worlds));
   free(run.image.pixels);
   run.image =
      app_image_create(columns * world_size.width,
                       (worlds + columns - 1) / columns * world_size.height);

   model = mj_loadXML(argv[optind], NULL, error, sizeof(error));
   if (!model)
      app_fail("%s: %s", argv[optind], error);

   model->vis.global.offwidth = run.image.width;
   model->vis.global.offheight = run.image.height;
}

int
main(int argc, char **argv)
{
   pthread_t others[MAX_THREADS];

   parse_arguments(argc, argv);
   pthread_barrier_init(&barrier, NULL, threads);

   open_view(true);
   for (int i = 1; i < threads; i++) {
      if (pthread_create(&others[i], NULL, render_untimed, NULL))
         app_fail("cannot start a thread");
   }

   app_time_frames(&run, render);
   app_image_save(&run.image, run.output);
   close_view();

   for (int i = 1; i < threads; i++)
      pthread_join(others[i], NULL);
   mj_deleteModel(model);
   free(run.image.pixels);
   return EXIT_SUCCESS;
}
