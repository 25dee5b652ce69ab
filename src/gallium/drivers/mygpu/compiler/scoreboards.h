/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Also gives instructions their final positions, counted from 1. */
void mgc_insert_scoreboards(struct mgc_shader *s);
