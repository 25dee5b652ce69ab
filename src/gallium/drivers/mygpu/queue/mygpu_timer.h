/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Reads the GPU's clock between launches. */

#pragma once

#include "shader/mygpu_program.h"

#define MYGPU_TIMER_MARKS 32

struct mygpu_timer {
   const struct mygpu_loaded *kernel;
   struct mygpu_mem *mem;
   unsigned count;
   /* What ran before each mark. */
   const char *names[MYGPU_TIMER_MARKS];
};

/* Returns false, and then marks do nothing, if memory runs out. */
bool mygpu_timer_init(struct mygpu_timer *timer,
                      struct mygpu_programs *programs);

void mygpu_timer_mark(struct mygpu_timer *timer, struct mygpu_queue *queue,
                      const char *name);

/* Waits for the point, prints the time between the marks, and frees them. */
void mygpu_timer_report(struct mygpu_timer *timer, struct mygpu_device *dev,
                        mygpu_point point);

/* The GPU's time now, in nanoseconds, or 0 on failure. */
uint64_t mygpu_read_clock(struct mygpu_programs *programs);
