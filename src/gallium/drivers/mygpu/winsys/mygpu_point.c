/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_point.h"

#include <sched.h>
#include <stdlib.h>

#include "util/bitscan.h"
#include "util/os_time.h"

#include "mygpu_winsys.h"

/* A small frame is done within this, and waking up would add 50 us to it. */
#define SPIN_NS 500000

/* A sleep makes a wait at most this fraction longer. */
#define SLEEP_DIVISOR 16
#define MAX_SLEEP_US  2000

struct mygpu_point_table {
   /* A bit for each channel whose count is not 0. */
   uint64_t channels;
   uint64_t counts[MYGPU_MAX_CHANNELS];
};

static void
atomic_max(uint64_t *value, uint64_t at_least)
{
   uint64_t seen = p_atomic_read(value);
   while (seen < at_least)
      seen = p_atomic_cmpxchg(value, seen, at_least);
}

bool
mygpu_point_is_known(struct mygpu_device *dev, mygpu_point point)
{
   const struct mygpu_channel *channel = mygpu_channel_of(dev, point);

   assert(mygpu_point_count(point) <= p_atomic_read(&channel->submitted));
   return mygpu_point_count(point) <= p_atomic_read(&channel->completed);
}

bool
mygpu_point_wait(struct mygpu_device *dev, mygpu_point point,
                 uint64_t timeout_ns)
{
   if (mygpu_point_is_known(dev, point) || mygpu_device_is_lost(dev))
      return true;

   if (!dev->backend->wait(dev, point, timeout_ns))
      return mygpu_device_is_lost(dev);

   atomic_max(&mygpu_channel_of(dev, point)->completed,
              mygpu_point_count(point));
   return true;
}

void
mygpu_pause(int64_t start_ns)
{
   const int64_t waited = os_time_get_nano() - start_ns;

   if (waited < SPIN_NS)
      sched_yield();
   else
      os_time_sleep(MIN2(waited / SLEEP_DIVISOR / 1000, MAX_SLEEP_US));
}

static struct mygpu_point_table *
get_table(struct mygpu_point_set *set)
{
   if (!p_atomic_read(&set->others)) {
      struct mygpu_point_table *table = calloc(1, sizeof(*table));

      if (p_atomic_cmpxchg_ptr(&set->others, NULL, table))
         free(table);
   }
   return p_atomic_read(&set->others);
}

void
mygpu_point_set_add(struct mygpu_device *dev, struct mygpu_point_set *set,
                    mygpu_point point)
{
   const unsigned channel = mygpu_point_channel(point);
   mygpu_point first = p_atomic_read(&set->first);

   if (!point)
      return;

   while (mygpu_point_channel(first) == channel ||
          mygpu_point_is_known(dev, first)) {
      if (mygpu_point_channel(first) == channel && first >= point)
         return;

      const mygpu_point seen = p_atomic_cmpxchg(&set->first, first, point);
      if (seen == first)
         return;
      first = seen;
   }

   /* With no memory to keep the point in, make it needless to keep. */
   struct mygpu_point_table *table = get_table(set);
   if (!table) {
      mygpu_point_wait(dev, point, OS_TIMEOUT_INFINITE);
      return;
   }

   atomic_max(&table->counts[channel], mygpu_point_count(point));
   if (!(p_atomic_read(&table->channels) & BITFIELD64_BIT(channel)))
      __atomic_fetch_or(&table->channels, BITFIELD64_BIT(channel),
                        __ATOMIC_ACQ_REL);
}

unsigned
mygpu_point_set_list(struct mygpu_device *dev,
                     const struct mygpu_point_set *set,
                     mygpu_point points[MYGPU_MAX_CHANNELS + 1])
{
   const struct mygpu_point_table *table = p_atomic_read(&set->others);

   points[0] = p_atomic_read(&set->first);
   unsigned count = !mygpu_point_is_known(dev, points[0]);

   u_foreach_bit64(i, table ? p_atomic_read(&table->channels) : 0) {
      points[count] = mygpu_point_of(i, p_atomic_read(&table->counts[i]));
      count += !mygpu_point_is_known(dev, points[count]);
   }
   return count;
}

void
mygpu_point_set_finish(struct mygpu_point_set *set)
{
   free(set->others);
}
