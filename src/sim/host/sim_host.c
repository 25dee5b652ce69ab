/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "sim_host.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/u_atomic.h"
#include "util/u_debug.h"

#define TILE_SIZE ((size_t)1 << 20)

/* A file of poison, which allocations map privately, again and again. */
static int tile_fd = -1;

static void
create_tile(void)
{
   uint32_t poison[8192];
   sim_poison(poison, sizeof(poison));

   int fd = memfd_create("mygpu-sim-poison", MFD_CLOEXEC);
   if (fd < 0)
      return;

   for (size_t at = 0; at < TILE_SIZE; at += sizeof(poison)) {
      if (write(fd, poison, sizeof(poison)) != sizeof(poison)) {
         close(fd);
         return;
      }
   }
   tile_fd = fd;
}

void *
sim_host_alloc(size_t size)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   pthread_once(&once, create_tile);

   const int flags = MAP_PRIVATE | MAP_NORESERVE;
   uint8_t *memory = mmap(NULL, size, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
   if (memory == MAP_FAILED)
      return NULL;

   for (size_t at = 0; at < size; at += TILE_SIZE) {
      if (mmap(memory + at, MIN2(size - at, TILE_SIZE), PROT_READ | PROT_WRITE,
               flags | MAP_FIXED, tile_fd, 0) == MAP_FAILED) {
         munmap(memory, size);
         return NULL;
      }
   }
   return memory;
}

void
sim_host_free(void *memory, size_t size)
{
   munmap(memory, size);
}

void
sim_host_report(const char *format, ...)
{
   char text[2048];
   va_list args;
   va_start(args, format);
   vsnprintf(text, sizeof(text), format, args);
   va_end(args);

   fprintf(stderr, "mygpu: simulator fault: %s\n", text);

   const char *action = getenv("MYGPU_SIM_FAULT");
   if (action && strcmp(action, "abort") == 0)
      abort();
}

bool
sim_host_fails_now(void)
{
   static long calls;
   const char *n = getenv("MYGPU_SIM_FAIL");

   if (!n || p_atomic_inc_return(&calls) != strtol(n, NULL, 10))
      return false;

   fprintf(stderr, "mygpu: the simulator fails call %s on purpose\n", n);
   return true;
}

uint64_t
sim_host_channel_limit(void)
{
   return debug_get_num_option("MYGPU_SIM_CHANNELS", INT64_MAX);
}
