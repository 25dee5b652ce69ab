/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_timer.h"

#include "util/log.h"
#include "util/os_time.h"

#include "mygpu_kernels.h"

bool
mygpu_timer_init(struct mygpu_timer *timer, struct mygpu_programs *programs)
{
   *timer =
      (struct mygpu_timer){.kernel = mygpu_kernel(programs, MYGPU_MAKE_MOVES)};

   if (timer->kernel) {
      timer->mem =
         mygpu_mem_create(programs->dev, MYGPU_HEAP_HOST,
                          MYGPU_TIMER_MARKS * sizeof(struct mygpu_move));
   }

   return timer->mem;
}

void
mygpu_timer_mark(struct mygpu_timer *timer, struct mygpu_queue *queue,
                 const char *name)
{
   if (!timer->mem || timer->count == MYGPU_TIMER_MARKS)
      return;

   /* The time overwrites the start of the move that stores it. */
   const uint64_t va =
      timer->mem->va + timer->count * sizeof(struct mygpu_move);
   const struct mygpu_make_moves_args args = {va, 1};
   const struct mygpu_launch launch =
      mygpu_launch_of(timer->kernel, 1, 1, 1, &args, sizeof(args));

   ((struct mygpu_move *)timer->mem->map)[timer->count] = (struct mygpu_move){
      .to = va, .limit = UINT64_MAX, .flags = MYGPU_MOVE_TIME};
   timer->names[timer->count++] = name;
   mygpu_queue_launch(queue, &launch);
}

static uint64_t
time_at(const struct mygpu_timer *timer, unsigned mark)
{
   return ((const struct mygpu_move *)timer->mem->map)[mark].to;
}

void
mygpu_timer_report(struct mygpu_timer *timer, struct mygpu_device *dev,
                   mygpu_point point)
{
   mygpu_point_wait(dev, point, OS_TIMEOUT_INFINITE);

   for (unsigned i = 1; i < timer->count; i++) {
      mesa_logi("mygpu: %10.1f us  %s",
                (time_at(timer, i) - time_at(timer, i - 1)) / 1e3,
                timer->names[i]);
   }

   if (timer->count > 2) {
      mesa_logi("mygpu: %10.1f us  in all",
                (time_at(timer, timer->count - 1) - time_at(timer, 0)) / 1e3);
   }

   mygpu_mem_reference(&timer->mem, NULL);
}

uint64_t
mygpu_read_clock(struct mygpu_programs *programs)
{
   struct mygpu_queue *queue = mygpu_queue_create(programs->dev);
   struct mygpu_timer timer;
   uint64_t time = 0;

   if (!queue)
      return 0;

   if (mygpu_timer_init(&timer, programs)) {
      mygpu_timer_mark(&timer, queue, NULL);
      mygpu_point_wait(programs->dev, mygpu_queue_submit(queue),
                       OS_TIMEOUT_INFINITE);
      time = time_at(&timer, 0);
      mygpu_mem_reference(&timer.mem, NULL);
   }

   mygpu_queue_destroy(queue);
   return time;
}
