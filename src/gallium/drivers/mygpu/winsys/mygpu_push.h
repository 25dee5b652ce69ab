/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns a submission into a push buffer for Hopper's compute and copy classes.
 */

#pragma once

#include "mygpu_backend.h"

#define MYGPU_STACK_SIZE_PER_TPC                                               \
   ((uint64_t)MYGPU_STACK_SIZE * MYGPU_WARP_SIZE * MYGPU_WARPS_PER_SM *        \
    MYGPU_SMS_PER_TPC)

#define MYGPU_SMS_PER_TPC  2
#define MYGPU_WARPS_PER_SM 64

/* The bytes of host memory that the commands, and what they point to, take. */
uint64_t mygpu_push_size(const struct mygpu_submission *submission);

/* Writes the commands at the start of the memory, and returns their bytes. A
 * channel's first submission binds the engines, and gives them the stacks.
 */
uint32_t mygpu_push_write(const struct mygpu_submission *submission,
                          const struct mygpu_mem *mem, uint64_t stacks);
