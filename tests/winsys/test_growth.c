/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Long runs leave nothing behind. */

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"
#include "heap.h"

/* While a device is open, its pools keep a few records that come and go. */
#define POOL_RECORDS 512

struct usage {
   size_t heap;
   size_t device;
   size_t files;
};

/* The simulated device's memory is all mapped in this process. */
static size_t
device_memory(void)
{
   FILE *maps = fopen("/proc/self/maps", "r");
   char line[512];
   size_t size = 0;

   CHECK(maps);
   while (fgets(line, sizeof(line), maps)) {
      char *dash;
      const size_t start = strtoull(line, &dash, 16);

      if (strstr(line, "memfd:mygpu-sim"))
         size += strtoull(dash + 1, NULL, 16) - start;
   }
   fclose(maps);
   return size;
}

static size_t
open_files(void)
{
   DIR *folder = opendir("/proc/self/fd");
   size_t count = 0;

   CHECK(folder);
   while (readdir(folder))
      count++;
   closedir(folder);
   return count;
}

static struct usage
usage_after(void (*step)(void), long steps)
{
   for (long i = 0; i < steps; i++)
      step();
   return (struct usage){heap_in_use(), device_memory(), open_files()};
}

/* The pools reach their size only when each ring has wrapped once. Mesa's ring
 * of vertices is the last, after 4,700 frames.
 */
static void
check_no_growth(void (*step)(void), long steps, size_t allowance)
{
   const struct usage before = usage_after(step, steps / 2);
   struct usage after = usage_after(step, steps);

   /* Under CUDA a thread of the driver's may still be freeing memory. */
   for (int i = 0; i < 100 && after.device > before.device; i++) {
      usleep(50000);
      after = usage_after(step, 0);
   }

   printf("# %ld steps: heap %zu to %zu bytes, device %zu to %zu\n", steps,
          before.heap, after.heap, before.device, after.device);
   fflush(stdout);
   CHECK(before.heap && after.heap <= before.heap + allowance);
   CHECK(after.device <= before.device && after.files <= before.files);
}

static void
use_a_context(void)
{
   open_context();
   draw();
   close_context();
}

/* Ends every thread, once the shader cache is written. */
static void
use_a_display(void)
{
   initialize_first_device();
   use_a_context();
   CHECK(eglTerminate(display));
}

/* CUDA need not give the next device the addresses that the last one had. */
static void
use_a_display_elsewhere(void)
{
   use_a_display();
   CHECK(mmap(NULL, 4 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
         MAP_FAILED);
}

static void
test_displays(void)
{
   check_no_growth(use_a_display, 20, 0);
}

static void
test_compiling(void)
{
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   check_no_growth(use_a_display_elsewhere, 10, 0);
}

/* With the cache filled first, no thread writes it while we measure. */
static void
test_contexts(void)
{
   use_a_display();
   initialize_first_device();
   check_no_growth(use_a_context, 1000, POOL_RECORDS);
}

static void
test_frames(void)
{
   use_a_display();
   initialize_first_device();
   open_context();
   check_no_growth(draw, 10000, POOL_RECORDS);
}

static const struct test_case cases[] = {
   {"displays leave nothing", test_displays},
   {"compiling leaves nothing", test_compiling},
   {"contexts leave nothing", test_contexts},
   {"frames leave nothing", test_frames},
};

int
main(void)
{
   /* A second one would get its memory whenever it first won a block. */
   setenv("MYGPU_SIM_THREADS", "1", 1);
   return RUN_CASES(cases);
}
