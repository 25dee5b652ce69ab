/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The checks, and what they share. Each prints a "fault:" line for what it has
 * traced to a cause, and a "failed:" line for what it has not.
 */

#pragma once

#include "probe.h"

struct verdict {
   bool passed;
   /* On the GPU. */
   enum status status;
   char why[480];
};

/* Compares the GPU with the simulator, counts the probe, and frees it. A probe
 * for which no time is left is counted apart, and does not fail.
 */
struct verdict check(struct probe probe, bool record);

/* The same, for finding a cause: it is not counted, and the caller frees it. */
struct verdict trial(const struct probe *probe, bool record);

bool out_of_time(void);

/* Counts a check that is not a probe. */
void count_check(bool has_passed);

/* Prints a failure that no probe has counted. */
void fail(const char *format, ...) PRINTFLIKE(1, 2);

/* Prints the counts, and returns whether every probe ran and passed. */
bool summarize(const char *stage);

/* Something that the driver relies on up to a limit. */
struct limit {
   const char *kind;
   char name[80];
   const char *unit;
   /* What the driver assumes, and a value that asks much less of the GPU. */
   int assumed, safe;
   int step;
   struct probe (*build)(const void *data, int value);
   const void *data;
};

/* Of the values from `good` towards `bad`, the last that the test accepts. */
int bisect(int good, int bad, int step,
           bool (*works)(const struct limit *, int), const struct limit *limit);

/* If the assumed value fails, this finds the nearest that works. */
void check_limit(const struct limit *limit);

/* Fails if there is no point in any other check. */
bool check_code_runs(void);

void check_launches(void);
void check_exceptions(void);

/* It stops the child that runs probes, and has one of its own. */
void check_queues(void);

/* Returns whether all passed. After a failure, some may have been left out. */
bool check_forms(void);

void check_control_flow(void);
void check_latencies(void);
void check_programs(void);

void measure_latencies(void);
void measure_sm(void);
void measure_memory(void);
void print_measure(const char *name, double value, const char *unit);

/* Runs the probes of a results file on the simulator. */
bool replay(FILE *file);
