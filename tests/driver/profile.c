/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "profile.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static long
number_after(const char *line, const char *key)
{
   const char *at = strstr(line, key);

   EXPECT(at, "the profile has no %s", key);
   return strtol(at + strlen(key), NULL, 10);
}

struct counts
count(const char *kernels, const char *debug, void (*draw)(int), int argument)
{
   char path[] = "/tmp/mygpu-profile-XXXXXX", line[2048];
   FILE *profile = fdopen(mkstemp(path), "r");
   struct counts sum = {0};
   int status = -1;

   EXPECT(profile, "no file for the profile");
   if (fork() == 0) {
      setenv("MYGPU_DEBUG", debug, 1);
      setenv("MYGPU_SIM_PROFILE", path, 1);
      setenv("MYGPU_SIM_TIMING", "0", 1);
      app_open_gl(0, 0, 0);
      draw(argument);
      glFinish();
      app_check_gl();
      exit(EXIT_SUCCESS);
   }

   wait(&status);
   while (fgets(line, sizeof(line), profile)) {

      if (strstr(line, "\"peak_mapped_bytes\":")) {
         sum.copies = number_after(line, "\"copies\":");
         sum.waits = number_after(line, "\"waits\":");
         sum.peak_bytes = number_after(line, "\"peak_mapped_bytes\":");
      }
      if (strstr(line, "\"ctas\":") && strstr(line, kernels)) {
         sum.launches += number_after(line, "\"launches\":");
         sum.instructions += number_after(line, "\"instructions\":");
         sum.path += number_after(line, "\"slowest_warp_instructions\":");
         sum.bytes_written += number_after(line, "\"bytes_written\":");
      }
   }

   fclose(profile);
   unlink(path);
   EXPECT_EQUAL(status, 0);
   return sum;
}
