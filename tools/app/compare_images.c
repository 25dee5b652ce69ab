/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Succeeds if enough pixels of two PNG files are close in every channel. */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "app.h"

static bool
is_close(const uint8_t *a, const uint8_t *b, double levels)
{
   return abs(a[0] - b[0]) <= levels && abs(a[1] - b[1]) <= levels &&
          abs(a[2] - b[2]) <= levels;
}

static double
parse_number(const char *text)
{
   char *end;
   const double value = strtod(text, &end);

   if (end == text || *end)
      app_fail("not a number: '%s'", text);
   return value;
}

int
main(int argc, char **argv)
{
   if (argc != 5)
      app_fail("usage: compare-images A.png B.png LEVELS PERCENT");

   const double levels = parse_number(argv[3]), needed = parse_number(argv[4]);
   const struct app_image a = app_image_load(argv[1]);
   const struct app_image b = app_image_load(argv[2]);

   if (a.width != b.width || a.height != b.height)
      app_fail("%s and %s differ in size", argv[1], argv[2]);

   const size_t pixels = (size_t)a.width * a.height;
   size_t close = 0;

   for (size_t i = 0; i < pixels; i++)
      close += is_close(&a.pixels[3 * i], &b.pixels[3 * i], levels);

   const double percent = 100.0 * close / pixels;

   printf("%.3f%% of pixels are within %g levels\n", percent, levels);
   free(a.pixels);
   free(b.pixels);
   return percent >= needed ? EXIT_SUCCESS : EXIT_FAILURE;
}
