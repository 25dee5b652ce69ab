/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Lists CUDA's GPUs from a child process, so that this one can still fork. */

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mygpu_cuda_child.h"

/* The child of a process with threads can inherit a lock that is held. */
#define CHILD_SECONDS 30

struct answer {
   struct mygpu_targets targets;
   bool complete;
};

static bool
ask_child(const struct mygpu_cuda_api *api, struct mygpu_targets *targets)
{
   struct answer *answer = mmap(NULL, sizeof(*answer), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   if (answer == MAP_FAILED)
      return false;

   const pid_t child = fork();
   if (child == 0) {
      signal(SIGALRM, SIG_DFL);
      alarm(CHILD_SECONDS);
      mygpu_cuda_list(api, &answer->targets);
      answer->complete = true;
      _exit(0);
   }

   /* The application may reap the child first, so its status tells nothing. */
   while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
      ;

   const bool complete = answer->complete;
   if (complete)
      *targets = answer->targets;
   munmap(answer, sizeof(*answer));
   return complete;
}

/* CUDA takes long to start, and a program looks for GPUs several times. */
static struct mygpu_targets first_answer;
static enum {
   UNASKED,
   BEING_STORED,
   STORED
} first_state;

static bool
recall_or_ask_child(const struct mygpu_cuda_api *api,
                    struct mygpu_targets *targets)
{
   if (mygpu_cuda_visibility_changed())
      return ask_child(api, targets);

   if (p_atomic_read(&first_state) == STORED) {
      *targets = first_answer;
      return true;
   }

   if (!ask_child(api, targets))
      return false;

   if (p_atomic_cmpxchg(&first_state, UNASKED, BEING_STORED) == UNASKED) {
      first_answer = *targets;
      p_atomic_set(&first_state, STORED);
   }
   return true;
}

void
mygpu_cuda_list_in_child(const struct mygpu_cuda_api *api,
                         struct mygpu_targets *targets)
{
   struct mygpu_targets found;
   int count;

   assert(!targets->count);
   if (api->cuDeviceGetCount(&count) != CUDA_ERROR_NOT_INITIALIZED ||
       !recall_or_ask_child(api, &found)) {
      mygpu_cuda_list(api, targets);
   } else if (found.count) {
      *targets = found;
   } else {
      mygpu_targets_fail(targets, found.problem, "%s", found.error);
   }
}
