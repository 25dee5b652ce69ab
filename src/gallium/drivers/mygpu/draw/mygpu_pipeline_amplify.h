/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A pipeline's tessellation and geometry stages. */

#pragma once

#include "draw/mygpu_pipeline.h"

void mygpu_derive_amplification(struct mygpu_pipeline *pipeline,
                                const struct mygpu_bound *bound);
