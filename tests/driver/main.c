/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* usage: test_driver [GROUP [TEST]], which prints TAP, or test_driver --list.
 */

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define EXIT_SKIP 77

static const struct {
   const char *name;
   const struct test *tests;
} groups[] = {
   {"assembly", assembly_tests},     {"capacity", capacity_tests},
   {"compute", compute_tests},       {"culling", culling_tests},
   {"effects", effects_tests},       {"failure", failure_tests},
   {"hostile", hostile_tests},       {"interpolation", interpolation_tests},
   {"invariance", invariance_tests}, {"lenience", lenience_tests},
   {"limits", limits_tests},         {"lines", lines_tests},
   {"memory", memory_tests},         {"offsets", offsets_tests},
   {"passes", passes_tests},         {"raster", raster_tests},
   {"robustness", robustness_tests}, {"rounds", rounds_tests},
   {"state", state_tests},           {"tessellation", tessellation_tests},
   {"tiles", tiles_tests},           {"shadows", shadows_tests},
   {"updates", updates_tests},       {"joining", joining_tests},
   {"points", points_tests},         {"twins", twins_tests},
};

static int
run(const struct test *test)
{
   if (!test->version) {
      test->run();
      return EXIT_SUCCESS;
   }

   app_open_gl(0, 0, 0);
   if (app_gl_version() < test->version)
      return EXIT_SKIP;

   test->run();
   app_check_gl();
   return EXIT_SUCCESS;
}

static bool
run_in_child(const struct test *test, unsigned number)
{
   int status = -1;

   fflush(stdout);
   const pid_t child = fork();
   if (child == 0)
      exit(run(test));
   if (child > 0)
      waitpid(child, &status, 0);

   const bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP;
   const bool ok = status == 0 || skipped;

   printf("%s %u - %s", ok ? "ok" : "not ok", number, test->name);
   if (skipped)
      printf(" # SKIP needs GL %d.%d", test->version / 10, test->version % 10);
   printf("\n");
   return ok;
}

static int
list_tests(void)
{
   for (size_t i = 0; i < APP_LENGTH(groups); i++) {
      for (const struct test *test = groups[i].tests; test->name; test++)
         printf("%s %s\n", groups[i].name, test->name);
   }

   return EXIT_SUCCESS;
}

int
main(int argc, char **argv)
{
   unsigned count = 0;
   bool ok = true;

   if (argc == 2 && strcmp(argv[1], "--list") == 0)
      return list_tests();

   for (size_t i = 0; i < APP_LENGTH(groups); i++) {
      if (argc > 1 && strcmp(argv[1], groups[i].name) != 0)
         continue;

      for (const struct test *test = groups[i].tests; test->name; test++) {
         if (argc < 3 || strcmp(argv[2], test->name) == 0)
            ok &= run_in_child(test, ++count);
      }
   }

   EXPECT(count, "no such test");
   printf("1..%u\n", count);
   return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
