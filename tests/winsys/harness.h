/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Runs each case in a process of its own, and prints TAP. */

#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Turns a hang into a failure. */
#define LIMIT_SECONDS 200

struct test_case {
   const char *name;
   void (*run)(void);
   /* What stderr must contain. Without this it must stay empty. */
   const char *message;
};

_Noreturn void check_failed(const char *file, int line, const char *condition);

#define CHECK(condition)                                                       \
   ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* Whether the function returns, in a forked child. */
bool passes_in_child(void (*run)(void));

/* The same, and what it printed on stderr. */
bool passes_with_log(void (*run)(void), char *log, size_t size);

int run_cases(const struct test_case *cases, size_t count);

#define RUN_CASES(cases) run_cases(cases, sizeof(cases) / sizeof((cases)[0]))
