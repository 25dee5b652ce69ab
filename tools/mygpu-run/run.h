/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "winsys/mygpu_target.h"

/* As env(1) has them. */
#define EXIT_OWN_ERROR  125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND  127

/* Prints what each kind of device offers, and how to mend what is missing. */
void report_devices(void);

/* Draws through EGL as a client would. Prints the outcome, or a fix. */
bool draw_test_frame(void);
