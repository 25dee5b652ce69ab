/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Renders a MuJoCo model as its Python bindings do: off screen, with shadows,
 * the floor's reflection and 4x MSAA, reading back each frame's colours.
 */

#include <stdlib.h>

#include <mujoco/mujoco.h>

#include "app.h"

#define MAX_GEOMS 10000

static struct {
   mjModel *model;
   mjData *data;
   mjvCamera camera;
   mjvOption options;
   mjvScene scene;
   mjrContext context;
} view;

static void
open_view(const char *path, int width, int height)
{
   char error[1024];

   view.model = mj_loadXML(path, NULL, error, sizeof(error));
   if (!view.model)
      app_fail("%s: %s", path, error);

   view.model->vis.global.offwidth = width;
   view.model->vis.global.offheight = height;
   view.data = mj_makeData(view.model);
   mj_forward(view.model, view.data);

   mjv_defaultFreeCamera(view.model, &view.camera);
   mjv_defaultOption(&view.options);
   mjv_defaultScene(&view.scene);
   mjv_makeScene(view.model, &view.scene, MAX_GEOMS);
   mjv_updateScene(view.model, view.data, &view.options, NULL, &view.camera,
                   mjCAT_ALL, &view.scene);

   app_open_gl(0, 0, 0);
   app_start_clock();

   mjr_defaultContext(&view.context);
   mjr_makeContext(view.model, &view.context, mjFONTSCALE_150);
   mjr_setBuffer(mjFB_OFFSCREEN, &view.context);
   if (view.context.offSamples != 4 || !view.context.shadowFBO)
      app_fail("MuJoCo got no 4x MSAA, or no shadow map");
}

static void
close_view(void)
{
   mjr_freeContext(&view.context);
   mjv_freeScene(&view.scene);
   mj_deleteData(view.data);
   mj_deleteModel(view.model);
}

static void
render(struct app_image *image)
{
   const mjrRect viewport = {0, 0, image->width, image->height};

   mjr_render(viewport, &view.scene, &view.context);
   mjr_readPixels(image->pixels, NULL, viewport, &view.context);
}

int
main(int argc, char **argv)
{
   if (argc != 6)
      app_fail("usage: humanoid MODEL.xml WIDTH HEIGHT FRAMES OUTPUT.png");

   struct app_run run = app_parse_run(&argv[2]);

   open_view(argv[1], run.image.width, run.image.height);
   app_time_frames(&run, render);
   app_image_save(&run.image, run.output);

   close_view();
   free(run.image.pixels);
   return EXIT_SUCCESS;
}
