/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the environment can change. */

#pragma once

#include <stdint.h>

#include "util/macros.h"

enum mygpu_debug {
   MYGPU_DEBUG_FLUSH = BITFIELD_BIT(0),
   MYGPU_DEBUG_PROFILE = BITFIELD_BIT(1),
   MYGPU_DEBUG_NO_MERGE = BITFIELD_BIT(2),
   MYGPU_DEBUG_NO_SPLIT = BITFIELD_BIT(3),
   MYGPU_DEBUG_NO_SPLAT = BITFIELD_BIT(4),
   MYGPU_DEBUG_NO_PLANES = BITFIELD_BIT(5),
   MYGPU_DEBUG_CULL = BITFIELD_BIT(6),
   MYGPU_DEBUG_NO_CULL = BITFIELD_BIT(7),
   MYGPU_DEBUG_GENERAL = BITFIELD_BIT(8),
   MYGPU_DEBUG_NO_PARTS = BITFIELD_BIT(9),
   MYGPU_DEBUG_NO_HIDE = BITFIELD_BIT(10),
   MYGPU_DEBUG_NO_CONTEST = BITFIELD_BIT(11),
   MYGPU_DEBUG_NO_JOIN = BITFIELD_BIT(12),
   MYGPU_DEBUG_NO_RESOLVE = BITFIELD_BIT(13),
   MYGPU_DEBUG_NO_ALIKE = BITFIELD_BIT(14),
   MYGPU_DEBUG_NO_TWINS = BITFIELD_BIT(15),
   MYGPU_DEBUG_QUADS = BITFIELD_BIT(16),
   MYGPU_DEBUG_NO_SIEVE = BITFIELD_BIT(17),
   MYGPU_DEBUG_NO_FETCH = BITFIELD_BIT(18),
};

uint64_t mygpu_debug_option(void);

/* A variable's value. One that is negative or no number gets a message. */
double mygpu_number_option(const char *name, double fallback);
