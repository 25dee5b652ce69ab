/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Starts slow instructions early, as far as this many registers allow. */
void mgc_schedule_for_latency(struct mgc_shader *s, unsigned gprs);

/* The same, within the registers that the instructions already have. */
void mgc_schedule_allocated(struct mgc_shader *s);
