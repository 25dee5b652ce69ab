/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Small hand-encoded kernels, and short ways to run them. */

#pragma once

#include "winsys/mygpu_device.h"

#include "harness.h"

#define ADD_BLOCK_SIZE 32

struct add_params {
   uint64_t words;
   uint32_t addend;
};

/* Where the addend stops on its way, so that the launch must provide it. */
struct detour {
   unsigned reg;
   bool stack;
   uint32_t shared_offset;
};

/* Each thread adds the addend and the constant to its word. */
struct mygpu_launch upload_add(struct mygpu_device *dev, uint32_t constant,
                               struct detour detour);

/* Spins until the word at its first parameter is not 0. */
struct mygpu_launch upload_gate(struct mygpu_device *dev);

/* Copies the launch header to the address in its first parameter. */
struct mygpu_launch upload_header_dump(struct mygpu_device *dev);

void queue_add(struct mygpu_queue *queue, struct mygpu_launch add,
               const struct mygpu_mem *mem, uint32_t addend);

/* Submits the same by itself, notes the write, and returns its point. */
mygpu_point submit_add(struct mygpu_queue *queue, struct mygpu_launch add,
                       struct mygpu_mem *mem, uint32_t addend);

struct mygpu_device *open_device(void);
struct mygpu_queue *create_queue(struct mygpu_device *dev);

/* Host memory whose words count from 0. */
struct mygpu_mem *create_ramp(struct mygpu_device *dev, uint64_t size);
void check_ramp(const struct mygpu_mem *mem, uint32_t start);

void finish(struct mygpu_device *dev, mygpu_point point);

/* Runs a kernel and checks its result. */
void check_device_works(struct mygpu_device *dev);
