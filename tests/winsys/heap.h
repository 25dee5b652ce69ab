/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Stands between the whole process and malloc. */

#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The sum of the sizes that were asked for and are not yet freed. mallinfo2
 * will not do: it counts the free blocks in each thread's cache as in use.
 */
size_t heap_in_use(void);

/* If set, decides whether each allocation fails. */
extern bool (*heap_refuses)(size_t size);
