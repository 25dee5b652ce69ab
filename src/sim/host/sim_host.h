/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the simulated DRM node and the libcuda double have in common. */

#pragma once

#include "sim/sim.h"
#include "util/list.h"
#include "util/macros.h"

#include "sim_queue.h"

#define SIM_MEMORY_SIZE (UINT64_C(8) << 30)

/* Poisoned memory that costs nothing until it is touched, or NULL. */
void *sim_host_alloc(size_t size);
void sim_host_free(void *memory, size_t size);

/* Prints the fault, and aborts if MYGPU_SIM_FAULT is "abort". */
void sim_host_report(const char *format, ...) PRINTFLIKE(1, 2);

/* With MYGPU_SIM_FAIL=n, true for the nth call, which it announces. */
bool sim_host_fails_now(void);

/* From MYGPU_SIM_CHANNELS: how many channels or streams there can be at once.
 */
uint64_t sim_host_channel_limit(void);
