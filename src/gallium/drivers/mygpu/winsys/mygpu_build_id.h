/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "util/mesa-blake3.h"

/* Differs from one build to the next. Returns false if it is not known. */
bool mygpu_build_id(blake3_hash hash);
