/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An OpenGL 3.1 scene with shadows, a reflection, instancing, mipmaps and 4x
 * MSAA. It prints what the driver says about each shader that it compiles.
 */

#include <stdio.h>
#include <stdlib.h>

#include "app.h"
#include "shaders.h"

#define WIDTH       960
#define HEIGHT      540
#define SHADOW_SIZE 1024
#define TILES_SIZE  128

enum {
   SHADOW_UNIT,
   TILES_UNIT
};

/* The unit square, cut into triangles. */
struct grid {
   GLuint vertex_array;
   GLsizei indices;
};

struct object {
   const char *name;
   struct grid grid;
   GLsizei instances;
   GLuint shadow_program, program;
};

/* Drivers compile either when they link or when they first draw. */
static const char *current_job = "set-up";

static void GLAPIENTRY
print_message(GLenum source, GLenum type, GLuint id, GLenum severity,
              GLsizei length, const GLchar *message, const void *data)
{
   if (source == GL_DEBUG_SOURCE_SHADER_COMPILER || type == GL_DEBUG_TYPE_ERROR)
      printf("%-7s %s\n", current_job, message);
}

static GLuint
create_program(const char *shape, const char *vertex, const char *fragment)
{
   char vertex_source[4096], fragment_source[4096];

   snprintf(vertex_source, sizeof(vertex_source), "%s%s", shape, vertex);
   snprintf(fragment_source, sizeof(fragment_source), "%s%s", sunlight,
            fragment);

   const GLuint program = USE_SHADERS(.common = common, .vertex = vertex_source,
                                      .fragment = fragment_source);

   glUniform1i(app_uniform("shadow_map"), SHADOW_UNIT);
   glUniform1i(app_uniform("tiles"), TILES_UNIT);
   return program;
}

static struct grid
create_grid(int columns, int rows)
{
   struct grid grid;

   glGenVertexArrays(1, &grid.vertex_array);
   glBindVertexArray(grid.vertex_array);
   grid.indices = app_bind_grid(columns, rows);
   return grid;
}

static void
draw_grid(struct grid grid, GLsizei instances)
{
   glBindVertexArray(grid.vertex_array);
   glDrawElementsInstanced(GL_TRIANGLES, grid.indices, GL_UNSIGNED_INT, NULL,
                           instances);
}

static struct object
create_object(const char *name, const char *shape, struct grid grid,
              GLsizei instances)
{
   current_job = name;
   return (struct object){
      .name = name,
      .grid = grid,
      .instances = instances,
      .shadow_program = create_program(shape, shadow_vertex, shadow_fragment),
      .program = create_program(shape, object_vertex, object_fragment),
   };
}

static GLuint
create_texture(unsigned unit, GLenum min_filter)
{
   GLuint texture;

   glGenTextures(1, &texture);
   glActiveTexture(GL_TEXTURE0 + unit);
   glBindTexture(GL_TEXTURE_2D, texture);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, min_filter);
   return texture;
}

static void
create_tiles(void)
{
   static uint8_t texels[TILES_SIZE][TILES_SIZE][3];
   const int half = TILES_SIZE / 2;

   for (int y = 0; y < TILES_SIZE; y++) {
      for (int x = 0; x < TILES_SIZE; x++) {
         const int shade = (x < half) == (y < half) ? 150 : 36;

         for (int c = 0; c < 3; c++)
            texels[y][x][c] = shade + 6 * c;
      }
   }

   create_texture(TILES_UNIT, GL_LINEAR_MIPMAP_LINEAR);
   glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, TILES_SIZE, TILES_SIZE, 0, GL_RGB,
                GL_UNSIGNED_BYTE, texels);
   glGenerateMipmap(GL_TEXTURE_2D);
}

static void
draw_shadow_map(const struct object *objects, unsigned count)
{
   GLuint texture = create_texture(SHADOW_UNIT, GL_LINEAR), framebuffer;

   glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, SHADOW_SIZE,
                SHADOW_SIZE, 0, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, NULL);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE,
                   GL_COMPARE_REF_TO_TEXTURE);

   glGenFramebuffers(1, &framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D,
                          texture, 0);
   glDrawBuffer(GL_NONE);
   glReadBuffer(GL_NONE);

   glViewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
   glClear(GL_DEPTH_BUFFER_BIT);
   glEnable(GL_POLYGON_OFFSET_FILL);
   glPolygonOffset(2, 4);

   for (unsigned i = 0; i < count; i++) {
      current_job = objects[i].name;
      glUseProgram(objects[i].shadow_program);
      draw_grid(objects[i].grid, objects[i].instances);
   }

   glDisable(GL_POLYGON_OFFSET_FILL);
   glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

/* `mirror` is -1 for the reflection in the floor. */
static void
draw_objects(const struct object *objects, unsigned count, float mirror)
{
   for (unsigned i = 0; i < count; i++) {
      current_job = objects[i].name;
      glUseProgram(objects[i].program);
      glUniform1f(app_uniform("mirror"), mirror);
      draw_grid(objects[i].grid, objects[i].instances);
   }
}

static void
draw_backdrop(const char *name, const char *vertex, const char *fragment)
{
   current_job = name;
   glUseProgram(create_program("", vertex, fragment));
   draw_grid(create_grid(1, 1), 1);
}

static void
draw_scene(void)
{
   struct object objects[2];

   objects[0] = create_object("knot", knot_shape, create_grid(256, 24), 1);
   objects[1] = create_object("balls", ball_shape, create_grid(40, 20), 12);

   current_job = "mipmaps";
   create_tiles();

   glEnable(GL_DEPTH_TEST);
   glDepthFunc(GL_LEQUAL);
   draw_shadow_map(objects, APP_LENGTH(objects));

   glViewport(0, 0, WIDTH, HEIGHT);
   glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
   draw_objects(objects, APP_LENGTH(objects), 1);
   draw_objects(objects, APP_LENGTH(objects), -1);
   draw_backdrop("sky", sky_vertex, sky_fragment);

   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   draw_backdrop("floor", floor_vertex, floor_fragment);
}

int
main(int argc, char **argv)
{
   if (argc != 2 || argv[1][0] == '-')
      app_fail("usage: mygpu-demo OUTPUT.png");

   app_open_gl(WIDTH, HEIGHT, 4);
   printf("%s, OpenGL %s\n", glGetString(GL_RENDERER), glGetString(GL_VERSION));

   glDebugMessageCallback(print_message, NULL);
   glEnable(GL_DEBUG_OUTPUT);
   draw_scene();

   struct app_image image = app_image_create(WIDTH, HEIGHT);

   current_job = "read";
   glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGB, GL_UNSIGNED_BYTE, image.pixels);
   app_check_gl();

   app_image_save(&image, argv[1]);
   printf("wrote %s\n", argv[1]);
   free(image.pixels);
   return EXIT_SUCCESS;
}
