/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The device interface, on whichever back end the environment selects. */

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "sim/sim.h"
#include "util/rand_xor.h"

#include "kernels.h"
#include "abi/launch.h"

#define MIB(n) ((uint64_t)(n) << 20)

static const struct detour direct;
static struct mygpu_device *dev;
static struct mygpu_queue *queue;

static void
start(void)
{
   dev = open_device();
   queue = create_queue(dev);
}

static void
test_launch(void)
{
   dev = open_device();
   const struct mygpu_device_info *info = mygpu_device_info(dev);
   CHECK(info->name[0] && info->sm_count && info->memory_size);

   check_device_works(dev);
   mygpu_device_close(dev);
}

static void
test_header(void)
{
   start();
   struct mygpu_mem *mem = create_ramp(dev, 256);
   struct mygpu_launch dump = upload_header_dump(dev);
   const uint64_t params[MYGPU_MAX_PARAM_SIZE / 8] = {mem->va};

   dump.scratch = UINT64_C(0x123456789a00);
   dump.scratch_size = 48;
   memcpy(dump.grid, (uint32_t[]){2, 3, 4}, sizeof(dump.grid));
   dump.params = params;
   dump.params_size = sizeof(params);

   mygpu_queue_launch(queue, &dump);
   const mygpu_point point = mygpu_queue_submit(queue);
   finish(dev, point);

   const struct mygpu_launch_header expected = {
      dump.code, dump.scratch, 48, {2, 3, 4}};
   CHECK(memcmp(mem->map, &expected, sizeof(expected)) == 0);
}

static void
check_detour(struct detour detour)
{
   struct mygpu_mem *mem = create_ramp(dev, 256);
   finish(dev, submit_add(queue, upload_add(dev, 1, detour), mem, 5));
   check_ramp(mem, 6);
   mygpu_mem_reference(&mem, NULL);
}

static void
test_resources(void)
{
   start();
   for (unsigned reg = 6; reg <= 252; reg++)
      check_detour((struct detour){.reg = reg});
   check_detour((struct detour){.stack = true});
   check_detour((struct detour){.shared_offset = 4});
   check_detour((struct detour){.shared_offset = MYGPU_MAX_SHARED_SIZE - 4});
}

/* More launches than one submission holds, with code that arrives midway. */
static void
test_order(void)
{
   start();
   struct mygpu_mem *host = create_ramp(dev, 512);
   struct mygpu_mem *device = mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, 512);
   CHECK(device && !device->map);

   struct mygpu_launch add = upload_add(dev, 0, direct);
   mygpu_queue_copy(queue, device->va, host->va, host->size);
   for (unsigned i = 0; i < 1000; i++) {
      if (i == 600)
         add = upload_add(dev, 10, direct);
      queue_add(queue, add, device, 1);
   }
   mygpu_queue_copy(queue, host->va, device->va, host->size);
   const mygpu_point point = mygpu_queue_submit(queue);

   finish(dev, point);
   check_ramp(host, 1000 + 400 * 10);
}

static void
test_copies(void)
{
   start();
   const uint64_t sizes[] = {1, 255, 1 << 17, (1 << 17) + 1, MIB(3) + 12345};
   struct mygpu_mem *src = create_ramp(dev, MIB(4));
   struct mygpu_mem *dst = create_ramp(dev, MIB(4));
   const uint8_t *bytes = dst->map;

   for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
      memset(dst->map, 0xee, dst->size);
      mygpu_queue_copy(queue, dst->va + 1, src->va + 3, sizes[i]);
      const mygpu_point point = mygpu_queue_submit(queue);
      finish(dev, point);

      CHECK(memcmp(bytes + 1, (uint8_t *)src->map + 3, sizes[i]) == 0);
      CHECK(bytes[0] == 0xee && bytes[1 + sizes[i]] == 0xee);
   }
}

static void
test_points(void)
{
   start();
   struct mygpu_mem *mem = create_ramp(dev, 256);
   const struct mygpu_launch add = upload_add(dev, 0, direct);
   CHECK(mygpu_point_wait(dev, 0, 0));

   CHECK(mygpu_queue_submit(queue) == 0);

   mygpu_point point = 0;
   for (unsigned i = 1; i < 1000; i++) {
      const mygpu_point next = submit_add(queue, add, mem, 1);

      CHECK(next > point && mygpu_queue_submit(queue) == next);
      point = next;
   }
   while (!mygpu_point_wait(dev, point, 0))
      ;
   check_ramp(mem, 999);

   CHECK(mygpu_point_wait(dev, submit_add(queue, add, mem, 1), 60000000000));
   check_ramp(mem, 1000);
}

static void
test_code_never_goes_stale(void)
{
   start();
   struct mygpu_mem *mem = create_ramp(dev, 256);
   uint32_t sum = 0;

   /* Enough to fill the first code buffer. */
   for (uint32_t i = 0; i < 1100; i++) {
      submit_add(queue, upload_add(dev, i, direct), mem, 0);
      sum += i;
   }
   CHECK(mygpu_mem_wait(mem, false, OS_TIMEOUT_INFINITE));
   check_ramp(mem, sum);
}

static void
test_reuse_waits_for_the_queue(void)
{
   start();
   const struct mygpu_launch add = upload_add(dev, 0, direct);

   struct mygpu_mem *first = mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, MIB(4));
   const uint64_t va = first->va;
   queue_add(queue, add, &(struct mygpu_mem){.va = va, .size = 256}, 1);
   const mygpu_point point = mygpu_queue_submit(queue);
   mygpu_mem_note_use(first, point, true);
   mygpu_mem_reference(&first, NULL);

   CHECK(mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, MIB(4))->va != va);
   finish(dev, point);
   CHECK(mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, MIB(4))->va == va);
}

static void
test_ranges_never_overlap(void)
{
   dev = open_device();
   struct mygpu_mem *live[100] = {0};
   uint64_t seed[2];
   s_rand_xorshift128plus(seed, false);

   for (unsigned step = 0; step < 5000; step++) {
      const uint64_t random = rand_xorshift128plus(seed);
      const uint64_t size = (random >> 32) % (UINT64_C(4) << (random % 21));
      struct mygpu_mem **slot = &live[(random >> 8) % ARRAY_SIZE(live)];

      mygpu_mem_reference(slot, NULL);
      struct mygpu_mem *mem = mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, size);
      CHECK(mem && mem->size >= size && mem->va % 256 == 0);
      for (unsigned i = 0; i < ARRAY_SIZE(live); i++) {
         CHECK(!live[i] || live[i]->va + live[i]->size <= mem->va ||
               mem->va + mem->size <= live[i]->va);
      }
      *slot = mem;
   }
}

static void
test_exhaustion(void)
{
   start();
   const uint64_t total = mygpu_device_info(dev)->memory_size;
   CHECK(!mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, total + 1));
   CHECK(!mygpu_mem_create(dev, MYGPU_HEAP_HOST, UINT64_MAX));

   /* Each fits only once the one before has been waited for and freed. */
   for (unsigned i = 0; i < 3; i++) {
      struct mygpu_mem *mem =
         mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, total / 8 * 5 + MIB(2) * i);
      CHECK(mem);
      mygpu_queue_copy(queue, mem->va, mem->va + 256, 256);
      mygpu_mem_note_use(mem, mygpu_queue_submit(queue), true);
      mygpu_mem_reference(&mem, NULL);
   }
   check_device_works(dev);
}

static void *
use_from_thread(void *unused)
{
   struct mygpu_device *same = open_device();
   CHECK(same == dev);
   for (unsigned i = 0; i < 100; i++)
      check_device_works(same);
   mygpu_device_close(same);
   return NULL;
}

static void
test_threads(void)
{
   dev = open_device();
   pthread_t threads[4];

   for (unsigned i = 0; i < ARRAY_SIZE(threads); i++)
      CHECK(pthread_create(&threads[i], NULL, use_from_thread, NULL) == 0);
   for (unsigned i = 0; i < ARRAY_SIZE(threads); i++)
      pthread_join(threads[i], NULL);
   mygpu_device_close(dev);
}

/* Leaks of this size would use up the simulated memory. */
static void
test_reopen(void)
{
   for (unsigned i = 0; i < 40; i++) {
      dev = open_device();
      struct mygpu_mem *mem =
         mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, MIB(250));
      CHECK(mem);
      check_device_works(dev);
      mygpu_mem_reference(&mem, NULL);
      mygpu_device_close(dev);
   }
}

static void
use_inherited_device(void)
{
   check_device_works(dev);
}

static void
test_fork_before_use(void)
{
   dev = open_device();
   CHECK(mygpu_device_info(dev)->sm_count);
   CHECK(passes_in_child(use_inherited_device));
   CHECK(passes_in_child(use_inherited_device));
   check_device_works(dev);
}

static void
find_inherited_device_lost(void)
{
   CHECK(mygpu_device_is_lost(dev));
   CHECK(!mygpu_mem_create(dev, MYGPU_HEAP_HOST, 256));

   CHECK(!mygpu_queue_create(dev));

   mygpu_queue_copy(queue, 1 << 20, 2 << 20, 256);
   CHECK(mygpu_point_wait(dev, mygpu_queue_submit(queue), 0));
   mygpu_device_close(dev);
}

static void
test_fork_after_use(void)
{
   start();
   check_device_works(dev);
   CHECK(passes_in_child(find_inherited_device_lost));
   check_device_works(dev);
}

static void
test_fault(void)
{
   start();
   struct mygpu_mem wild = {.va = 4096, .size = 256};
   const struct mygpu_launch add = upload_add(dev, 0, direct);

   queue_add(queue, add, &wild, 1);
   CHECK(mygpu_point_wait(dev, mygpu_queue_submit(queue), UINT64_MAX));
   CHECK(mygpu_device_is_lost(dev));
   queue_add(queue, add, &wild, 1);
   CHECK(mygpu_point_wait(dev, mygpu_queue_submit(queue), 0));
   mygpu_device_close(dev);
}

static void
test_overrun_without_pools(void)
{
   setenv("MYGPU_POOL", "0", 1);
   start();
   check_device_works(dev);

   struct mygpu_mem over = *mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, 4096);
   over.size += 256;
   const struct mygpu_launch add = upload_add(dev, 0, direct);
   queue_add(queue, add, &over, 1);
   CHECK(mygpu_point_wait(dev, mygpu_queue_submit(queue), UINT64_MAX));
   CHECK(mygpu_device_is_lost(dev));
}

static void
test_simulated_memory(void)
{
   start();
   struct mygpu_mem *fresh = mygpu_mem_create(dev, MYGPU_HEAP_DEVICE, MIB(3));
   struct mygpu_mem *host = create_ramp(dev, 256);

   mygpu_queue_copy(queue, host->va, fresh->va + MIB(2), 256);
   const mygpu_point point = mygpu_queue_submit(queue);

   CHECK(!mygpu_point_wait(dev, point, 0));
   check_ramp(host, 0);
   finish(dev, point);
   CHECK(*(uint32_t *)host->map == SIM_POISON);
}

static const struct test_case cases[] = {
   {"launch", test_launch},
   {"launch header", test_header},
   {"registers, stack and shared memory", test_resources},
   {"work runs in order", test_order},
   {"copies", test_copies},
   {"points", test_points},
   {"code never goes stale", test_code_never_goes_stale},
   {"reuse waits for the queue", test_reuse_waits_for_the_queue},
   {"ranges never overlap", test_ranges_never_overlap},
   {"exhausted memory", test_exhaustion},
   {"threads", test_threads},
   {"closing frees everything", test_reopen},
   {"fork before use", test_fork_before_use},
   {"fork after use", test_fork_after_use, "in use before a fork"},
   {"a fault loses the device", test_fault, "device lost"},
   {"overrun without pools", test_overrun_without_pools, "simulator fault"},
   {"memory is poisoned and work is late", test_simulated_memory},
};

int
main(void)
{
   return RUN_CASES(cases);
}
