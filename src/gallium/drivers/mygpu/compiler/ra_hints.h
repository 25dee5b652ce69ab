/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ra.h"

void ra_gather_hints(struct ra *ra);

struct ra_value *ra_web(const struct ra *ra, uint32_t value);

/* The best free register in the range, or RA_NOWHERE. */
unsigned ra_pick(struct ra *ra, uint32_t value, struct ra_range range);

/* What it may cost later to put a value in a register. */
unsigned ra_penalty(const struct ra *ra, uint32_t value, unsigned unit);

void ra_update_hint(struct ra *ra, uint32_t value);

bool ra_is_sensible(const struct ra *ra, uint32_t value, unsigned unit);

unsigned ra_preferred(const struct ra *ra, uint32_t value);
