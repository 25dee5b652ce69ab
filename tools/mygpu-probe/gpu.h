/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The device, for a process that uses it directly. */

#pragma once

#include "winsys/mygpu_device.h"

/* These end the program if they fail. */
struct mygpu_device *open_gpu(void);
struct mygpu_mem *allocate(struct mygpu_device *dev, enum mygpu_heap heap,
                           uint64_t size);
struct mygpu_queue *create_queue(struct mygpu_device *dev);

/* Submits, and waits. */
void finish_work(struct mygpu_device *dev, struct mygpu_queue *queue);
