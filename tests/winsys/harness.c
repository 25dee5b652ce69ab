/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void
check_failed(const char *file, int line, const char *condition)
{
   fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
   _exit(EXIT_FAILURE);
}

static bool
run_child(void (*run)(void), int error_fd)
{
   fflush(stdout);
   const pid_t child = fork();
   CHECK(child >= 0);

   if (child == 0) {
      alarm(LIMIT_SECONDS);
      dup2(error_fd, STDERR_FILENO);
      run();
      exit(EXIT_SUCCESS);
   }

   int status;
   CHECK(waitpid(child, &status, 0) == child);
   return status == 0;
}

bool
passes_in_child(void (*run)(void))
{
   return run_child(run, STDERR_FILENO);
}

bool
passes_with_log(void (*run)(void), char *log, size_t size)
{
   const int fd = memfd_create("stderr", 0);
   const bool passed = run_child(run, fd);
   const ssize_t length = pread(fd, log, size - 1, 0);

   CHECK(length >= 0);
   log[length] = '\0';
   close(fd);
   return passed;
}

static bool
run_case(const struct test_case *test)
{
   char errors[4096];
   bool passed = passes_with_log(test->run, errors, sizeof(errors));

   passed &= test->message ? strstr(errors, test->message) != NULL : !errors[0];
   if (!passed)
      fprintf(stderr, "%s printed:\n%s\n", test->name, errors);
   return passed;
}

int
run_cases(const struct test_case *cases, size_t count)
{
   /* Cases fault on purpose, and any other fault shows on stderr. */
   unsetenv("MYGPU_SIM_FAULT");

   bool all_passed = true;
   printf("1..%zu\n", count);
   for (size_t i = 0; i < count; i++) {
      const bool passed = run_case(&cases[i]);
      printf("%sok %zu - %s\n", passed ? "" : "not ", i + 1, cases[i].name);
      all_passed &= passed;
   }
   return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
