/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "draw/mygpu_bound.h"

/* Starts compiling a program that has just been linked, for the state that its
 * first draw is likely to have. The shaders are by stage, and may be NULL.
 */
void mygpu_guess_variants(const struct mygpu_bound *bound,
                          struct mygpu_shader *const *shaders);
