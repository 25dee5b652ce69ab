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
#include <time.h>
#include <unistd.h>

#include "util/u_atomic.h"

#define TILE_SIZE ((size_t)1 << 20)

#define MAX_PENDING_JOBS 64
#define MAX_POLLS        4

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

void
sim_queue_init(struct sim_queue *queue, struct sim_device *dev)
{
   *queue = (struct sim_queue){.dev = dev};
   list_inithead(&queue->jobs);
}

static _Thread_local uint64_t simulated_ns;

/* This thread's CPU time, less what running jobs took. */
static uint64_t
host_time(void)
{
   struct timespec now;

   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec - simulated_ns;
}

void
sim_queue_run(struct sim_queue *queue, uint64_t ticket)
{
   for (; queue->done < ticket; queue->done++) {
      struct sim_job *job =
         list_first_entry(&queue->jobs, struct sim_job, link);
      const uint64_t submitted = job->host_ns, start = host_time();

      list_del(&job->link);
      job->run(job);
      sim_note_submission(queue->dev, submitted);
      simulated_ns += host_time() - start;
      queue->polls = 0;
   }
}

uint64_t
sim_queue_push(struct sim_queue *queue, struct sim_job *job)
{
   job->host_ns = host_time();
   list_addtail(&job->link, &queue->jobs);
   if (++queue->pushed - queue->done > MAX_PENDING_JOBS)
      sim_queue_run(queue, queue->done + 1);
   return queue->pushed;
}

void
sim_queue_wait(struct sim_queue *queue, uint64_t ticket)
{
   if (queue->done < ticket) {
      sim_queue_run(queue, ticket);
      sim_note_wait(queue->dev, host_time());
   }
}

bool
sim_queue_poll(struct sim_queue *queue, uint64_t ticket)
{
   if (queue->done < ticket && ++queue->polls > MAX_POLLS)
      sim_queue_run(queue, ticket);
   return queue->done >= ticket;
}
