/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Points: how the host, and other queues, know that work is done. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mygpu_device;

/*
 * The end of one submission: the number of the channel that ran it, and how
 * many submissions that channel has had. It is valid for as long as the device
 * is open, even after its queue is destroyed. 0 has always been reached.
 */
typedef uint64_t mygpu_point;

/* Returns whether the point is reached. A timeout of 0 polls. A lost device has
 * reached every point.
 */
bool mygpu_point_wait(struct mygpu_device *dev, mygpu_point point,
                      uint64_t timeout_ns);

/* The rest is for the winsys. */

#define MYGPU_MAX_CHANNELS 64

static inline mygpu_point
mygpu_point_of(unsigned channel, uint64_t count)
{
   return count * MYGPU_MAX_CHANNELS + channel;
}

static inline unsigned
mygpu_point_channel(mygpu_point point)
{
   return point % MYGPU_MAX_CHANNELS;
}

static inline uint64_t
mygpu_point_count(mygpu_point point)
{
   return point / MYGPU_MAX_CHANNELS;
}

/* Whether some wait has already found it reached. This asks no back end. */
bool mygpu_point_is_known(struct mygpu_device *dev, mygpu_point point);

/* Goes between the polls of a wait that began at this time. It yields while
 * the wait is short, and then sleeps.
 */
void mygpu_pause(int64_t start_ns);

/* The latest point on each channel. Any thread may add or read, with no lock.
 */
struct mygpu_point_set {
   /* Enough while one channel at a time has work to do. */
   mygpu_point first;
   struct mygpu_point_table *others;
};

void mygpu_point_set_add(struct mygpu_device *dev, struct mygpu_point_set *set,
                         mygpu_point point);

/* Lists the points that are not known to be reached, and returns how many. */
unsigned mygpu_point_set_list(struct mygpu_device *dev,
                              const struct mygpu_point_set *set,
                              mygpu_point points[MYGPU_MAX_CHANNELS + 1]);

void mygpu_point_set_finish(struct mygpu_point_set *set);
