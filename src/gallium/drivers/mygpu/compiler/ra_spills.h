/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ra.h"

void ra_finish_spills(struct ra *ra);
