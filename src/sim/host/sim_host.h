/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the simulated DRM node and the libcuda double have in common. */

#pragma once

#include "sim/sim.h"
#include "util/list.h"
#include "util/macros.h"

#define SIM_MEMORY_SIZE (UINT64_C(8) << 30)

/* Poisoned memory that costs nothing until it is touched, or NULL. */
void *sim_host_alloc(size_t size);
void sim_host_free(void *memory, size_t size);

/* Prints the fault, and aborts if MYGPU_SIM_FAULT is "abort". */
void sim_host_report(const char *format, ...) PRINTFLIKE(1, 2);

/* With MYGPU_SIM_FAIL=n, true for the nth call, which it announces. */
bool sim_host_fails_now(void);

struct sim_job {
   struct list_head link;
   /* Also frees the job. */
   void (*run)(struct sim_job *job);
   uint64_t host_ns;
};

/*
 * Runs jobs in order and as late as it can, so that a host which reads results
 * or reuses memory without waiting gets the wrong answer every time. The
 * caller locks.
 */
struct sim_queue {
   struct sim_device *dev;
   struct list_head jobs;
   uint64_t pushed;
   uint64_t done;
   unsigned polls;
};

void sim_queue_init(struct sim_queue *queue, struct sim_device *dev);

/* Returns the job's ticket. They count from 1. */
uint64_t sim_queue_push(struct sim_queue *queue, struct sim_job *job);

/* Runs jobs up to the ticket, without counting that as the host's wait. */
void sim_queue_run(struct sim_queue *queue, uint64_t ticket);

void sim_queue_wait(struct sim_queue *queue, uint64_t ticket);

/* Says no a few times before it runs the jobs, so polling loops end. */
bool sim_queue_poll(struct sim_queue *queue, uint64_t ticket);
