/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Draws and times frames, as a command line asks. */

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>

#include "app.h"

#define MAX_FRAMES 10000
#define MAX_SIZE   16384

int
app_parse_count(const char *text, int limit)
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
      .image = app_image_create(app_parse_count(arguments[0], MAX_SIZE),
                                app_parse_count(arguments[1], MAX_SIZE)),
      .frames = app_parse_count(arguments[2], MAX_FRAMES),
      .output = arguments[3],
   };
}

static double
milliseconds(clockid_t clock)
{
   struct timespec now;

   clock_gettime(clock, &now);
   return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

static _Thread_local double ioctl_ms;

/* The simulator does all its work inside ioctls. Leaving them out gives the
 * time that the application, Mesa and the driver take.
 */
__attribute__((visibility("default"))) int
ioctl(int fd, unsigned long request, ...)
{
   static _Thread_local int (*next)(int, unsigned long, ...);
   va_list args;

   va_start(args, request);
   void *argument = va_arg(args, void *);
   va_end(args);

   if (!next)
      next = dlsym(RTLD_NEXT, "ioctl");

   ioctl_ms -= milliseconds(CLOCK_THREAD_CPUTIME_ID);
   const int result = next(fd, request, argument);
   ioctl_ms += milliseconds(CLOCK_THREAD_CPUTIME_ID);
   return result;
}

static struct {
   double wall, host;
} last;

void
app_start_clock(void)
{
   last.wall = milliseconds(CLOCK_MONOTONIC);
   last.host = milliseconds(CLOCK_THREAD_CPUTIME_ID) - ioctl_ms;
}

static int
compare_times(const void *a, const void *b)
{
   const double x = *(const double *)a, y = *(const double *)b;

   return (x > y) - (x < y);
}

/* The first frame has the set-up in it, and compiles the shaders. */
static void
print_times(const char *name, double *times, int frames)
{
   printf("%s: first frame %.1f ms", name, times[0]);
   if (frames > 1) {
      qsort(&times[1], frames - 1, sizeof(times[0]), compare_times);
      printf(", then median %.4f ms",
             (times[frames / 2] + times[(frames + 1) / 2]) / 2);
   }
   printf("\n");
}

void
app_time_frames(struct app_run *run, void (*frame)(struct app_image *))
{
   static double wall[MAX_FRAMES], host[MAX_FRAMES];

   for (int i = 0; i < run->frames; i++) {
      frame(&run->image);

      wall[i] = -last.wall;
      host[i] = -last.host;
      app_start_clock();
      wall[i] += last.wall;
      host[i] += last.host;
   }
   app_check_gl();

   printf("%s, %dx%d\n", glGetString(GL_RENDERER), run->image.width,
          run->image.height);
   print_times("wall", wall, run->frames);
   print_times("host", host, run->frames);
}
