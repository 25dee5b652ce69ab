/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes random changes to buffers and textures through GL, with draws between
 * them, and compares what comes back with a model on the host.
 */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "random.h"

/* An odd width leaves rows padded and pieces of them misaligned. */
#define WIDTH  45
#define HEIGHT 64

struct target {
   GLuint texture, framebuffer;
   uint32_t model[HEIGHT][WIDTH];
};

struct rect {
   int x, y, width, height;
};

static void
open_target(struct target *target)
{
   memset(target, 0, sizeof(*target));
   glGenTextures(1, &target->texture);
   glBindTexture(GL_TEXTURE_2D, target->texture);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
   glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, HEIGHT, 0, GL_RGBA,
                GL_UNSIGNED_BYTE, NULL);
   glGenFramebuffers(1, &target->framebuffer);
   glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
   glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                          target->texture, 0);
}

/* RGBA is copied out as it is, and RGB is converted by a blit. */
static bool
check_and_close_target(struct target *target)
{
   static uint32_t rgba[HEIGHT][WIDTH];
   static uint8_t rgb[HEIGHT][WIDTH][3];

   glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
   glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
   glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGB, GL_UNSIGNED_BYTE, rgb);
   glDeleteFramebuffers(1, &target->framebuffer);
   glDeleteTextures(1, &target->texture);
   app_check_gl();

   for (int y = 0; y < HEIGHT; y++) {
      for (int x = 0; x < WIDTH; x++) {
         if (rgba[y][x] != target->model[y][x] ||
             memcmp(rgb[y][x], &rgba[y][x], 3) != 0) {
            printf("# (%d, %d) is %08x, not %08x, or differs as RGB\n", x, y,
                   rgba[y][x], target->model[y][x]);
            return false;
         }
      }
   }

   return true;
}

static void
write_through_map(long offset, long size, const void *data, GLbitfield flags)
{
   memcpy(
      glMapBufferRange(GL_ARRAY_BUFFER, offset, size, GL_MAP_WRITE_BIT | flags),
      data, size);
   if (flags & GL_MAP_FLUSH_EXPLICIT_BIT)
      glFlushMappedBufferRange(GL_ARRAY_BUFFER, 0, size);
   glUnmapBuffer(GL_ARRAY_BUFFER);
}

/* Changes some of the colours that are drawn, which start the buffer. */
static void
change_buffer(uint32_t *model, long size, GLenum usage)
{
   const int first = random_below(WIDTH);
   const int count = 1 + random_below(WIDTH - first);
   const long offset = first * 4L, length = count * 4L;

   random_bytes(model + first, length);

   switch (random_below(7)) {
   case 0:
      glBufferData(GL_ARRAY_BUFFER, size, model, usage);
      break;
   case 1:
      write_through_map(0, size, model, GL_MAP_INVALIDATE_BUFFER_BIT);
      break;
   case 2:
      write_through_map(offset, length, model + first,
                        GL_MAP_INVALIDATE_RANGE_BIT);
      break;
   case 3:
      write_through_map(offset, length, model + first,
                        GL_MAP_FLUSH_EXPLICIT_BIT);
      break;
   case 4:
      /* The rest of a write-only map must survive. */
      memcpy((char *)glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY) + offset,
             model + first, length);
      glUnmapBuffer(GL_ARRAY_BUFFER);
      break;
   case 5:
      glBufferData(GL_COPY_READ_BUFFER, length, model + first, GL_STATIC_COPY);
      glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, offset,
                          length);
      break;
   default:
      glBufferSubData(GL_ARRAY_BUFFER, offset, length, model + first);
   }
}

/* Each row of the picture shows the buffer as it was at one draw. */
static bool
check_buffer(long size, GLenum usage)
{
   static struct target target;
   float positions[WIDTH][2];
   uint32_t *model = calloc(1, size);
   GLuint buffers[2];

   open_target(&target);
   glGenBuffers(2, buffers);
   glVertexPointer(2, GL_FLOAT, 0, positions);
   glBindBuffer(GL_COPY_READ_BUFFER, buffers[1]);
   glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
   glBufferData(GL_ARRAY_BUFFER, size, NULL, usage);
   glBufferSubData(GL_ARRAY_BUFFER, 0, WIDTH * sizeof(*model), model);
   glColorPointer(4, GL_UNSIGNED_BYTE, 0, NULL);
   glEnableClientState(GL_VERTEX_ARRAY);
   glEnableClientState(GL_COLOR_ARRAY);

   for (int y = 0; y < HEIGHT; y++) {
      for (int x = 0; x < WIDTH; x++) {
         positions[x][0] = (float)x + 0.5f;
         positions[x][1] = (float)y + 0.5f;
      }

      glDrawArrays(GL_POINTS, 0, WIDTH);
      memcpy(target.model[y], model, sizeof(target.model[y]));
      change_buffer(model, size, usage);
   }

   const bool kept =
      memcmp(glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY), model, size) == 0;

   glDisableClientState(GL_VERTEX_ARRAY);
   glDisableClientState(GL_COLOR_ARRAY);
   glDeleteBuffers(2, buffers);
   free(model);
   return check_and_close_target(&target) && kept;
}

static struct rect
random_rect(void)
{
   const int x = random_below(WIDTH), y = random_below(HEIGHT);

   return (struct rect){x, y, 1 + random_below(WIDTH - x),
                        1 + random_below(HEIGHT - y)};
}

static void
upload(struct target *dst, struct rect r)
{
   for (int y = r.y; y < r.y + r.height; y++)
      random_bytes(&dst->model[y][r.x], r.width * sizeof(uint32_t));

   glBindTexture(GL_TEXTURE_2D, dst->texture);
   glPixelStorei(GL_UNPACK_ROW_LENGTH, WIDTH);
   glTexSubImage2D(GL_TEXTURE_2D, 0, r.x, r.y, r.width, r.height, GL_RGBA,
                   GL_UNSIGNED_BYTE, &dst->model[r.y][r.x]);
}

/* Copies a scissored part of the whole source, by a blit or by a draw. */
static void
copy(struct target *dst, const struct target *src, struct rect r, bool draw)
{
   const bool flip_x = !draw && random_below(2);
   const bool flip_y = !draw && random_below(2);

   glBindFramebuffer(GL_DRAW_FRAMEBUFFER, dst->framebuffer);
   glEnable(GL_SCISSOR_TEST);
   glScissor(r.x, r.y, r.width, r.height);

   if (draw) {
      glBindTexture(GL_TEXTURE_2D, src->texture);
      glEnable(GL_TEXTURE_2D);
      glRecti(0, 0, WIDTH, HEIGHT);
      glDisable(GL_TEXTURE_2D);
   } else {
      glBindFramebuffer(GL_READ_FRAMEBUFFER, src->framebuffer);
      glBlitFramebuffer(flip_x * WIDTH, flip_y * HEIGHT, !flip_x * WIDTH,
                        !flip_y * HEIGHT, 0, 0, WIDTH, HEIGHT,
                        GL_COLOR_BUFFER_BIT, GL_NEAREST);
   }

   glDisable(GL_SCISSOR_TEST);

   for (int y = r.y; y < r.y + r.height; y++) {
      for (int x = r.x; x < r.x + r.width; x++) {
         dst->model[y][x] =
            src->model[flip_y ? HEIGHT - 1 - y : y][flip_x ? WIDTH - 1 - x : x];
      }
   }
}

/* The models start as zeros, in memory that earlier tests have written. */
static bool
check_textures(int changes)
{
   static struct target targets[2];

   open_target(&targets[0]);
   open_target(&targets[1]);

   for (int i = 0; i < changes; i++) {
      const int dst = random_below(2), kind = random_below(3);

      if (kind == 0)
         upload(&targets[dst], random_rect());
      else
         copy(&targets[dst], &targets[!dst], random_rect(), kind == 1);
   }

   const bool first = check_and_close_target(&targets[0]);
   return check_and_close_target(&targets[1]) && first;
}

/* Mesa invalidates its persistent vertex buffer each time that it fills. */
static bool
check_immediate_mode(void)
{
   static struct target target;

   open_target(&target);
   random_bytes(target.model, sizeof(target.model));
   glBegin(GL_POINTS);

   for (int i = 0; i < WIDTH * HEIGHT; i++) {
      const int x = i % WIDTH, y = i / WIDTH;

      glColor4ubv((const GLubyte *)&target.model[y][x]);
      glVertex2d(x + 0.5, y + 0.5);
      for (int filler = 0; filler < 40; filler++)
         glVertex2d(-9, -9);
   }

   glEnd();
   glColor4f(1, 1, 1, 1);
   return check_and_close_target(&target);
}

/* Between multisampled targets, as a draw if conditional and else as a launch.
 * The source has no alpha, which must read as 1.
 */
static bool
check_multisample_blit(bool conditional)
{
   static struct target target;
   const GLuint src = app_bind_framebuffer(WIDTH, HEIGHT, 4, GL_R8);
   GLuint query;

   glGenQueries(1, &query);
   glBeginQuery(GL_SAMPLES_PASSED, query);
   glRecti(0, 0, WIDTH, HEIGHT);
   glEndQuery(GL_SAMPLES_PASSED);

   const GLuint dst = app_bind_framebuffer(WIDTH, HEIGHT, 4, GL_RGBA8);
   open_target(&target);

   const GLuint chain[] = {src, dst, target.framebuffer};
   if (conditional)
      glBeginConditionalRender(query, GL_QUERY_WAIT);
   for (int i = 0; i < 2; i++) {
      glBlitNamedFramebuffer(chain[i], chain[i + 1], 0, 0, WIDTH, HEIGHT, 0, 0,
                             WIDTH, HEIGHT, GL_COLOR_BUFFER_BIT, GL_NEAREST);
   }
   if (conditional)
      glEndConditionalRender();

   for (int i = 0; i < WIDTH * HEIGHT; i++)
      target.model[i / WIDTH][i % WIDTH] = 0xff0000ff;
   return check_and_close_target(&target);
}

/* Object coordinates are pixels, and also choose the texel at that place. */
static void
set_up_drawing(void)
{
   glViewport(0, 0, WIDTH, HEIGHT);
   glOrtho(0, WIDTH, 0, HEIGHT, -1, 1);
   glPixelStorei(GL_PACK_ALIGNMENT, 1);
   glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_REPLACE);

   for (int i = 0; i < 2; i++) {
      glTexGeni(GL_S + i, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
      glEnable(GL_TEXTURE_GEN_S + i);
   }

   glMatrixMode(GL_TEXTURE);
   glScaled(1.0 / WIDTH, 1.0 / HEIGHT, 1);
}

static bool
report(bool ok, const char *name)
{
   printf("%s - %s\n", ok ? "ok" : "not ok", name);
   return ok;
}

int
main(void)
{
   const long small = 1000, large = 200000;
   bool ok = true;

   app_open_gl(0, 0, 0);
   set_up_drawing();

   printf("1..9\n");
   ok &= report(check_buffer(small, GL_STATIC_DRAW), "small device buffer");
   ok &= report(check_buffer(large, GL_STATIC_DRAW), "large device buffer");
   ok &= report(check_buffer(small, GL_STREAM_DRAW), "small host buffer");
   ok &= report(check_buffer(large, GL_STREAM_DRAW), "large host buffer");
   ok &= report(check_immediate_mode(), "immediate mode");
   ok &= report(check_textures(100), "uploads, blits and draws keep order");
   ok &= report(check_multisample_blit(false), "multisample blit");
   ok &= report(check_multisample_blit(true), "conditional multisample blit");
   ok &= report(check_textures(0), "new textures are zero");
   return !ok;
}
