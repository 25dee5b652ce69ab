/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_sampler.h"

/* Sets the point's face and coordinates from a direction, and turns the
 * direction's two derivatives, unless they are NULL, into the coordinates'.
 */
void mygpu_cube_project(nir_builder *b, nir_def *direction,
                        struct mygpu_sample_point *point,
                        nir_def *derivatives[2]);

/* Moves the taps that are one texel off their face onto its neighbours. */
void mygpu_cube_cross_edges(nir_builder *b, struct mygpu_tap taps[4],
                            nir_def *size);
