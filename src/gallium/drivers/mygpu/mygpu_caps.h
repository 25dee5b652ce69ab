/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_screen.h"

void mygpu_init_caps(struct mygpu_screen *screen);
