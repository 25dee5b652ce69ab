/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What some drawing costs, by the simulator's exact counts. */

#pragma once

struct counts {
   /* Of the kernels that were asked for. */
   long launches, instructions, path, bytes_written;
   /* Of the whole process. */
   long copies, waits, peak_bytes;
};

/* Draws in a new process with these debug flags, and counts the kernels whose
 * names have the given part. The caller must have no context.
 */
struct counts count(const char *kernels, const char *debug, void (*draw)(int),
                    int argument);
