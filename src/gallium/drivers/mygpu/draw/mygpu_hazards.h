/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw's second step: whether it can join the pass. It records nothing. */

#pragma once

#include "draw/mygpu_call.h"
#include "draw/mygpu_derive.h"

/* Whether the draw depends, through memory, on one that the pass has. State
 * that has not changed since it was recorded is not looked at again.
 */
bool mygpu_has_hazard(const struct mygpu_batch *batch,
                      const struct mygpu_bound *bound,
                      const struct mygpu_derived *derived,
                      const struct mygpu_call *call);
