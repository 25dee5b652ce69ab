/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Checks that a GPU does what the driver and the simulator assume of it. */

#include <getopt.h>
#include <stdarg.h>

#include "util/os_time.h"

#include "check.h"
#include "coverage.h"
#include "stopwatch.h"

#define EXIT_ERROR 2

static const char usage[] =
   "Usage: mygpu-probe [OPTION]... COMMAND\n"
   "Runs on the device that mygpu-run chooses.\n"
   "\n"
   "  launches      stack, shared memory, registers, new code, queues\n"
   "  instructions  every form, latencies and random programs\n"
   "  measure       microbenchmarks for the timing model\n"
   "  replay        runs the recorded probes on stdin on the simulator\n"
   "  flags         lists the compiler's conservative flags\n"
   "\n"
   "  --record      print each probe, with its code and its outcome\n"
   "  --programs N  run N random programs (400)\n"
   "  --timeout N   a probe hangs if it takes N seconds (3)\n"
   "  --seconds N   start no probe after N seconds (600)\n";

struct options options = {.programs = 400, .timeout_ms = 3000};

void
die(const char *format, ...)
{
   va_list args;

   va_start(args, format);
   fputs("mygpu-probe: ", stderr);
   vfprintf(stderr, format, args);
   fputc('\n', stderr);
   va_end(args);
   exit(EXIT_ERROR);
}

static unsigned
parse_number(const char *text)
{
   char *end;
   const long number = strtol(text, &end, 10);

   if (end == text || *end || number < 0 || number > 1000000)
      die("'%s' is not a number from 0 to 1000000", text);
   return number;
}

static const char *
parse_options(int argc, char **argv)
{
   static const struct option known[] = {
      {"record", no_argument, NULL, 'r'},
      {"programs", required_argument, NULL, 'p'},
      {"timeout", required_argument, NULL, 't'},
      {"seconds", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   int64_t seconds = 600;

   for (int c; (c = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
      if (c == 'r') {
         options.record = true;
      } else if (c == 'p') {
         options.programs = parse_number(optarg);
      } else if (c == 't') {
         options.timeout_ms = 1000 * parse_number(optarg);
      } else if (c == 's') {
         seconds = parse_number(optarg);
      } else {
         fputs(usage, c == 'h' ? stdout : stderr);
         exit(c == 'h' ? EXIT_SUCCESS : EXIT_ERROR);
      }
   }

   if (optind != argc - 1)
      die("give one command: see mygpu-probe --help");
   options.deadline_ns = os_time_get_nano() + seconds * ONE_SECOND_IN_NS;
   return argv[optind];
}

static bool
launches(void)
{
   printf("gpu: %s\n", start_gpu());
   if (check_code_runs()) {
      check_launches();
      check_exceptions();
      check_queues();
   }
   return summarize("launch probes");
}

static bool
instructions(void)
{
   printf("gpu: %s\n", start_gpu());
   if (check_code_runs()) {
      const bool complete = check_forms();

      check_control_flow();
      check_latencies();
      if (complete)
         check_coverage();
      check_programs();
   }
   return summarize("instruction probes");
}

static bool
measure(void)
{
   printf("gpu: %s\n", start_gpu());
   measure_latencies();

   /* A process that has used CUDA can have no child that does. */
   stop_gpu();
   open_stopwatch();
   measure_sm();
   measure_memory();

   if (out_of_time())
      printf("failed: no time was left for some measurements\n");
   return !out_of_time();
}

static bool
replay_input(void)
{
   return replay(stdin);
}

static bool
list_flags(void)
{
   for (const struct debug_named_value *flag = mygpu_conservative_flags;
        flag->name; flag++)
      puts(flag->name);
   return true;
}

int
main(int argc, char **argv)
{
   static const struct {
      const char *name;
      bool (*run)(void);
   } commands[] = {
      {"launches", launches}, {"instructions", instructions},
      {"measure", measure},   {"replay", replay_input},
      {"flags", list_flags},
   };
   const char *name = parse_options(argc, argv);

   setvbuf(stdout, NULL, _IOLBF, 0);
   glsl_type_singleton_init_or_ref();

   for (unsigned i = 0; i < ARRAY_SIZE(commands); i++) {
      if (strcmp(name, commands[i].name) == 0) {
         const bool passed = commands[i].run();

         stop_gpu();
         return passed ? EXIT_SUCCESS : EXIT_FAILURE;
      }
   }
   die("unknown command '%s': see mygpu-probe --help", name);
}
