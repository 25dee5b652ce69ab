/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Several queues on one device, on whichever back end the environment selects.
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "util/os_time.h"
#include "util/rand_xor.h"
#include "util/timespec.h"
#include "winsys/mygpu_winsys.h"

#include "kernels.h"

#define MIB(n) ((uint64_t)(n) << 20)

/* Long enough for the simulator to let other work past a kernel. */
#define A_WHILE_NS 250000000

static struct mygpu_device *dev;
static struct mygpu_queue *first, *second;
static struct mygpu_launch add;

/* What the back end has been asked for. */
static struct {
   unsigned submissions, waits, buffers;
} counts;

static const struct mygpu_backend *real;

static void
count_submission(struct mygpu_device *device, struct mygpu_submission *work)
{
   counts.submissions++;
   counts.waits += work->wait_count;
   real->submit(device, work);
}

static bool
count_buffer(struct mygpu_device *device, enum mygpu_heap heap, uint64_t size,
             struct mygpu_bo *bo)
{
   counts.buffers++;
   return real->bo_create(device, heap, size, bo);
}

static void
start(void)
{
   static struct mygpu_backend counting;

   dev = open_device();
   first = create_queue(dev);
   second = create_queue(dev);
   add = upload_add(dev, 0, (struct detour){0});

   real = dev->backend;
   counting = *real;
   counting.submit = count_submission;
   counting.bo_create = count_buffer;
   dev->backend = &counting;
}

static struct mygpu_mem *
create(enum mygpu_heap heap, uint64_t size)
{
   struct mygpu_mem *mem = mygpu_mem_create(dev, heap, size);
   CHECK(mem);
   return mem;
}

static mygpu_point
submit_copy(struct mygpu_queue *queue, struct mygpu_mem *to,
            struct mygpu_mem *from)
{
   mygpu_queue_copy(queue, to->va, from->va, MIN2(to->size, from->size));

   const mygpu_point point = mygpu_queue_submit(queue);
   mygpu_mem_note_use(to, point, true);
   mygpu_mem_note_use(from, point, false);
   return point;
}

/* One queue adds 5, and the other copies. Returns what the copy saw added. */
static uint32_t
read_after_write(bool waits)
{
   struct mygpu_mem *mem = create_ramp(dev, 256), *copy = create_ramp(dev, 256);

   submit_add(first, add, mem, 5);
   if (waits)
      mygpu_queue_wait_for_mem(second, mem, false);
   finish(dev, submit_copy(second, copy, mem));
   return *(uint32_t *)copy->map;
}

/* The same, where the copy should come first. */
static uint32_t
write_after_read(bool waits)
{
   struct mygpu_mem *mem = create_ramp(dev, 256), *copy = create_ramp(dev, 256);
   const mygpu_point copied = submit_copy(first, copy, mem);

   if (waits)
      mygpu_queue_wait_for_mem(second, mem, true);
   finish(dev, submit_add(second, add, mem, 5));
   finish(dev, copied);
   return *(uint32_t *)copy->map;
}

static void
test_missing_waits_show(void)
{
   start();
   CHECK(read_after_write(true) == 5 && read_after_write(false) == 0);
   CHECK(write_after_read(true) == 0 && write_after_read(false) == 5);
}

/* A bit for each race that the first queue won. */
static uint64_t
race_with_seed(const char *seed)
{
   uint64_t won = 0;

   setenv("MYGPU_SIM_ORDER", seed, 1);
   start();
   for (unsigned i = 0; i < 64; i++) {
      won = won << 1 | (read_after_write(false) == 5);
      CHECK(read_after_write(true) == 5 && write_after_read(true) == 0);
   }
   return won;
}

static void
print_races(void)
{
   const uint64_t won = race_with_seed(getenv("SEED"));

   CHECK(won && ~won);
   fprintf(stderr, "%llx", (unsigned long long)won);
}

static void
test_seeds_choose_the_order(void)
{
   const char *seeds[] = {"1", "1", "2"};
   char logs[ARRAY_SIZE(seeds)][256];

   for (unsigned i = 0; i < ARRAY_SIZE(seeds); i++) {
      setenv("SEED", seeds[i], 1);
      CHECK(passes_with_log(print_races, logs[i], sizeof(logs[i])));
   }
   CHECK(strcmp(logs[0], logs[1]) == 0 && strcmp(logs[0], logs[2]) != 0);
}

static void
test_only_hazards_cost_waits(void)
{
   start();
   struct mygpu_mem *mem = create_ramp(dev, 256), *a = create_ramp(dev, 256),
                    *b = create_ramp(dev, 256);

   /* Each queue waits once for the code. */
   finish(dev, submit_add(first, add, a, 0));
   finish(dev, submit_add(second, add, b, 0));
   counts.submissions = counts.waits = 0;

   for (unsigned i = 0; i < 10; i++) {
      mygpu_queue_wait_for_mem(first, mem, false);
      mygpu_queue_wait_for_mem(first, a, true);
      submit_copy(first, a, mem);
      mygpu_queue_wait_for_mem(second, mem, false);
      submit_copy(second, b, mem);
      mygpu_queue_submit(second);
   }
   CHECK(counts.submissions == 20 && counts.waits == 0);
   CHECK(mygpu_mem_is_free_for(a, first) && !mygpu_mem_is_free_for(mem, first));

   for (unsigned i = 0; i < 10; i++) {
      mygpu_queue_wait_for_mem(first, mem, true);
      submit_add(first, add, mem, 1);
   }
   CHECK(counts.waits == 1 && mygpu_mem_is_free_for(mem, first));
}

static void
test_memory_waits_for_every_queue(void)
{
   start();
   struct mygpu_mem *mem = create(MYGPU_HEAP_DEVICE, MIB(4));
   struct mygpu_mem *out = create_ramp(dev, 256);
   const uint64_t va = mem->va;
   const mygpu_point early = submit_copy(first, out, mem);
   const mygpu_point late = submit_copy(second, out, mem);

   /* Points outlive their queue. */
   mygpu_queue_destroy(first);
   CHECK(mygpu_mem_wait(mem, false, 0));
   finish(dev, late);
   CHECK(!mygpu_mem_wait(mem, true, 0));

   mygpu_mem_reference(&mem, NULL);
   CHECK(create(MYGPU_HEAP_DEVICE, MIB(4))->va != va);
   finish(dev, early);
   CHECK(create(MYGPU_HEAP_DEVICE, MIB(4))->va == va);
}

/* Each adds 1 after the one before, and none is waited for until the end. */
static void
chain_many_queues(void)
{
   struct mygpu_queue *queues[5 * MYGPU_MAX_CHANNELS];

   start();
   struct mygpu_mem *mem = create_ramp(dev, 256);
   for (unsigned i = 0; i < ARRAY_SIZE(queues); i++)
      queues[i] = create_queue(dev);
   CHECK(dev->channels.count == 1);

   for (unsigned i = 0; i < 2 * ARRAY_SIZE(queues); i++) {
      struct mygpu_queue *queue = queues[i * 7 % ARRAY_SIZE(queues)];

      mygpu_queue_wait_for_mem(queue, mem, true);
      submit_add(queue, add, mem, 1);
   }
   CHECK(mygpu_mem_wait(mem, false, OS_TIMEOUT_INFINITE));
   check_ramp(mem, 2 * ARRAY_SIZE(queues));
}

static void
test_more_queues_than_channels(void)
{
   chain_many_queues();
   CHECK(dev->channels.count == MYGPU_MAX_CHANNELS);
}

static void
test_one_channel(void)
{
   setenv("MYGPU_SIM_CHANNELS", "1", 1);
   chain_many_queues();
   CHECK(dev->channels.count == 1);
}

static void
test_channels_are_used_again(void)
{
   start();
   for (unsigned i = 0; i < 200; i++)
      check_device_works(dev);

   /* The other is the code buffer's. */
   CHECK(dev->channels.count == 2);
}

static struct mygpu_mem *gate;

/* Leaves the first queue spinning, and returns its point. */
static mygpu_point
stop_first_queue(void)
{
   struct mygpu_launch spin = upload_gate(dev);

   gate = create_ramp(dev, 256);
   spin.grid[0] = 4;
   spin.params = &gate->va;
   spin.params_size = sizeof(gate->va);
   mygpu_queue_launch(first, &spin);

   const mygpu_point point = mygpu_queue_submit(first);
   CHECK(!mygpu_point_wait(dev, point, A_WHILE_NS));
   return point;
}

static void
open_gate(void)
{
   p_atomic_set((uint32_t *)gate->map, 1);
}

static void
test_stopped_queue_delays_no_other(void)
{
   start();
   const mygpu_point stopped = stop_first_queue();

   /* It is first to need new code, and holds more than a pool lets a queue. */
   const struct mygpu_launch fresh = upload_add(dev, 3, (struct detour){0});
   struct mygpu_mem *own = create_ramp(dev, 256), *seen = create_ramp(dev, 256);
   struct mygpu_mem *held = create(MYGPU_HEAP_DEVICE, MIB(1500));
   mygpu_mem_note_use(held, submit_add(first, fresh, own, 0), true);
   mygpu_mem_reference(&held, NULL);

   mygpu_queue_wait_for_mem(second, own, false);
   const mygpu_point behind = submit_copy(second, seen, own);

   for (unsigned i = 0; i < 2 * MYGPU_MAX_CHANNELS; i++) {
      struct mygpu_queue *queue = create_queue(dev);
      struct mygpu_mem *mem = create_ramp(dev, 256);

      finish(dev, submit_add(queue, fresh, mem, i));
      check_ramp(mem, 3 + i);
      mygpu_mem_reference(&mem, NULL);
   }

   /* Too large for the cache, so it goes back to the system. */
   struct mygpu_mem *large = create(MYGPU_HEAP_DEVICE, MIB(300));
   mygpu_mem_reference(&large, NULL);
   mygpu_device_trim(dev);
   check_device_works(dev);

   /* What the stopped queue holds would not be enough. */
   CHECK(!mygpu_mem_create(dev, MYGPU_HEAP_DEVICE,
                           mygpu_device_info(dev)->memory_size));

   CHECK(!mygpu_point_wait(dev, stopped, 0) &&
         !mygpu_point_wait(dev, behind, 0));
   open_gate();
   finish(dev, behind);
   check_ramp(seen, 3);
}

static uint64_t
thread_time(void)
{
   struct timespec now;

   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return timespec_to_nsec(&now);
}

static void
test_long_wait_sleeps(void)
{
   start();
   const mygpu_point stopped = stop_first_queue();
   const uint64_t before = thread_time();

   CHECK(!mygpu_point_wait(dev, stopped, A_WHILE_NS));
   CHECK(thread_time() - before < A_WHILE_NS / 10);
   open_gate();
   finish(dev, stopped);
}

static void
test_own_backlog_is_bounded(void)
{
   start();
   struct mygpu_mem *from = create_ramp(dev, 256);
   const uint64_t before = real->free_memory(dev);

   for (unsigned i = 0; i < 40; i++) {
      struct mygpu_mem *mem = create(MYGPU_HEAP_DEVICE, MIB(200));

      submit_copy(first, mem, from);
      mygpu_mem_reference(&mem, NULL);
      mygpu_reaper_wait(&dev->reaper);
      CHECK(before - real->free_memory(dev) < MIB(2048));
   }
}

static void
test_trim(void)
{
   start();
   const uint64_t before = real->free_memory(dev);
   struct mygpu_mem *mem = create(MYGPU_HEAP_DEVICE, MIB(100));

   mygpu_mem_reference(&mem, NULL);
   CHECK(real->free_memory(dev) <= before - MIB(100));
   mygpu_device_trim(dev);
   mygpu_reaper_wait(&dev->reaper);
   CHECK(real->free_memory(dev) == before);
}

/* Frees every other buffer, and replaces it with one that fits few holes.
 * Returns how many holes that looked at for each.
 */
static double
refill(unsigned count)
{
   const uint64_t *visits = &dev->pools[MYGPU_HEAP_DEVICE].holes.visits;
   struct mygpu_mem **mems = calloc(count, sizeof(struct mygpu_mem *));
   uint64_t seed[2];

   CHECK(mems);
   s_rand_xorshift128plus(seed, false);
   for (unsigned i = 0; i < count; i++)
      mems[i] =
         create(MYGPU_HEAP_DEVICE, 1 + rand_xorshift128plus(seed) % 8192);

   const uint64_t before = *visits;
   for (unsigned i = 0; i < count; i += 2)
      mygpu_mem_reference(&mems[i], NULL);
   for (unsigned i = 0; i < count; i += 2)
      mems[i] =
         create(MYGPU_HEAP_DEVICE, 1 + rand_xorshift128plus(seed) % 16384);
   const double each = 2.0 * (double)(*visits - before) / count;

   for (unsigned i = 0; i < count; i++)
      mygpu_mem_reference(&mems[i], NULL);
   CHECK(dev->pools[MYGPU_HEAP_DEVICE].shared_size == 0);
   free(mems);
   return each;
}

static void
test_refilling_has_no_cliff(void)
{
   start();
   const double few = refill(5000), many = refill(50000);

   printf("# holes visited for each buffer: %.2f and %.2f\n", few, many);
   CHECK(few < 2 && many < 2);
}

static void
test_holes_are_filled(void)
{
   struct mygpu_mem *mems[1000];

   start();
   for (unsigned i = 0; i < ARRAY_SIZE(mems); i++)
      mems[i] = create(MYGPU_HEAP_DEVICE, UINT64_C(17) * 1024);

   counts.buffers = 0;
   for (unsigned i = 0; i < 20 * ARRAY_SIZE(mems); i++) {
      struct mygpu_mem **mem = &mems[i * 13 % ARRAY_SIZE(mems)];

      mygpu_mem_reference(mem, NULL);
      *mem = create(MYGPU_HEAP_DEVICE, UINT64_C(17) * 1024);
   }
   CHECK(counts.buffers == 0);
}

static const struct test_case cases[] = {
   {"a missing wait gives a wrong result", test_missing_waits_show},
   {"seeds choose the order", test_seeds_choose_the_order},
   {"only hazards cost waits", test_only_hazards_cost_waits},
   {"memory waits for every queue", test_memory_waits_for_every_queue},
   {"more queues than channels", test_more_queues_than_channels},
   {"one channel for all", test_one_channel},
   {"channels are used again", test_channels_are_used_again},
   {"a stopped queue delays no other", test_stopped_queue_delays_no_other},
   {"a long wait sleeps", test_long_wait_sleeps},
   {"a queue's backlog of memory is bounded", test_own_backlog_is_bounded},
   {"trimming", test_trim},
   {"refilling has no cliff", test_refilling_has_no_cliff},
   {"holes are filled", test_holes_are_filled},
};

int
main(void)
{
   unsetenv("MYGPU_SIM_ORDER");
   return RUN_CASES(cases);
}
