/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Draws and times frames, as a command line asks. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "app.h"

#define MAX_FRAMES 10000
#define MAX_SIZE   16384

static int
parse_count(const char *text, int limit)
{
   char *end;
   const long value = strtol(text, &end, 10);

   if (*end || value < 1 || value > limit)
      app_fail("'%s' is not a number from 1 to %d", text, limit);
   return value;
}

struct app_run
app_parse_run(char *const *arguments)
{
   return (struct app_run){
      .image = app_image_create(parse_count(arguments[0], MAX_SIZE),
                                parse_count(arguments[1], MAX_SIZE)),
      .frames = parse_count(arguments[2], MAX_FRAMES),
      .output = arguments[3],
   };
}

static double
milliseconds(void)
{
   struct timespec now;

   clock_gettime(CLOCK_MONOTONIC, &now);
   return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

static int
compare_times(const void *a, const void *b)
{
   const double x = *(const double *)a, y = *(const double *)b;

   return (x > y) - (x < y);
}

void
app_time_frames(struct app_run *run, void (*frame)(struct app_image *))
{
   static double times[MAX_FRAMES];

   for (int i = 0; i < run->frames; i++) {
      const double start = milliseconds();

      frame(&run->image);
      times[i] = milliseconds() - start;
   }
   app_check_gl();

   /* The first frame compiles the shaders. */
   printf("%s, %dx%d: first frame %.1f ms", glGetString(GL_RENDERER),
          run->image.width, run->image.height, times[0]);
   if (run->frames > 1) {
      qsort(&times[1], run->frames - 1, sizeof(times[0]), compare_times);
      printf(", then median %.4f ms", times[(run->frames + 1) / 2]);
   }
   printf("\n");
}
