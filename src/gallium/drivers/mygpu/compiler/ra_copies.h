/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ra.h"

/* Emits and forgets ra::copies, which happen all at once. */
void ra_emit_copies(struct ra *ra, struct mgc_builder *b);
