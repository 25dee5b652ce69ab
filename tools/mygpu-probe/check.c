/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Compares the GPU with the simulator, and keeps the score. */

#include "check.h"

#include <stdarg.h>

#include "util/os_time.h"

#include "coverage.h"

static unsigned passed, failed, not_run;

bool
out_of_time(void)
{
   /* After an interrupt, nobody may be reading. */
   return ferror(stdout) || os_time_get_nano() > options.deadline_ns;
}

static void
explain(const struct outcome *gpu, const struct outcome *simulator,
        struct verdict *verdict)
{
   char *why = verdict->why;
   const size_t size = sizeof(verdict->why);

   if (simulator->status != STATUS_RAN) {
      snprintf(why, size, "the simulator refuses it: %s", simulator->message);
   } else if (gpu->status == STATUS_HUNG) {
      snprintf(why, size, "it hangs");
   } else if (gpu->status == STATUS_FAULTED) {
      snprintf(why, size, "it faults (%s)", gpu->message);
   } else if (!gpu->memory) {
      snprintf(why, size, "the result differs");
   } else {
      unsigned i = 0;
      while (i < MEMORY_SIZE / 4 - 1 && gpu->memory[i] == simulator->memory[i])
         i++;
      snprintf(why, size, "the word at %#x is %#x, not %#x", 4 * i,
               gpu->memory[i], simulator->memory[i]);
   }
}

struct verdict
trial(const struct probe *probe, bool record)
{
   const struct outcome expected = run_on_simulator(probe);
   struct outcome actual = expected;
   struct verdict verdict = {0};

   /* What the simulator refuses may do anything to a GPU. */
   if (expected.status == STATUS_RAN) {
      actual = run_on_gpu(probe);
      verdict.passed = outcomes_agree(probe, &actual, &expected);
      verdict.status = actual.status;

      if (record && options.record)
         probe_write(stdout, probe, &actual,
                     !verdict.passed || probe->inputs == INPUTS_FRACTIONS);
   }

   if (!verdict.passed)
      explain(&actual, &expected, &verdict);
   return verdict;
}

struct verdict
check(struct probe probe, bool record)
{
   struct verdict verdict = {.passed = true};

   note_forms(&probe);
   if (out_of_time()) {
      not_run++;
   } else {
      verdict = trial(&probe, record);
      passed += verdict.passed;
      failed += !verdict.passed;
   }

   probe_free(&probe);
   return verdict;
}

void
count_check(bool has_passed)
{
   passed += has_passed;
   failed += !has_passed;
}

void
fail(const char *format, ...)
{
   va_list args;

   va_start(args, format);
   fputs("failed: ", stdout);
   vprintf(format, args);
   putchar('\n');
   va_end(args);
   failed++;
}

bool
summarize(const char *stage)
{
   printf("%s: %u passed, %u failed", stage, passed, failed);
   if (not_run)
      printf(", %u not run for lack of time", not_run);
   putchar('\n');
   return !failed && !not_run;
}

int
bisect(int good, int bad, int step, bool (*works)(const struct limit *, int),
       const struct limit *limit)
{
   while (abs(bad - good) >= 2 * step && !out_of_time()) {
      const int middle = good + (bad - good) / (2 * step) * step;

      *(works(limit, middle) ? &good : &bad) = middle;
   }
   return good;
}

static bool
value_works(const struct limit *limit, int value)
{
   struct probe probe = limit->build(limit->data, value);
   const bool works = trial(&probe, false).passed;

   probe_free(&probe);
   return works;
}

void
check_limit(const struct limit *limit)
{
   const struct verdict verdict =
      check(limit->build(limit->data, limit->assumed), true);
   if (verdict.passed)
      return;

   if (!value_works(limit, limit->safe)) {
      printf("failed: %s, even with %d %s: %s\n", limit->name, limit->safe,
             limit->unit, verdict.why);
      return;
   }

   printf("fault: %s: %s works with %d %s, and not with the driver's %d: %s\n",
          limit->kind, limit->name,
          bisect(limit->safe, limit->assumed, limit->step, value_works, limit),
          limit->unit, limit->assumed, verdict.why);
}

bool
replay(FILE *file)
{
   struct probe probe;
   struct outcome recorded;

   while (probe_read(file, &probe, &recorded)) {
      const struct outcome simulated = run_on_simulator(&probe);
      struct verdict verdict;

      if (outcomes_agree(&probe, &recorded, &simulated)) {
         passed++;
      } else {
         explain(&recorded, &simulated, &verdict);
         fail("%s: %s", probe.name, verdict.why);
      }
      probe_free(&probe);
   }

   if (!passed && !failed)
      die("the file holds no probes");
   return summarize("replay");
}
