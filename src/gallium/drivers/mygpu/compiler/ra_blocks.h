/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ra.h"

void ra_enter_block(struct ra *ra);

void ra_leave_block(struct ra *ra);

void ra_resolve_edges(struct ra *ra);
