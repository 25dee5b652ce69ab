/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "ir.h"

/* Numbers the instructions, and finds last uses and the demand for registers.
 */
void mgc_compute_liveness(struct mgc_shader *s);

/* Enough if instructions have only moved within their blocks. */
void mgc_update_liveness(struct mgc_shader *s);

/* Sets where a block ends, and so far its loops. */
void mgc_end_block(struct mgc_block *block, uint32_t ip);

/* Instructions until a value that is live at `ip` is next read. */
uint32_t mgc_next_use(const struct mgc_shader *s, uint32_t index,
                      const struct mgc_loop *loop, uint32_t ip);

bool mgc_is_used_in(const struct mgc_shader *s, uint32_t value,
                    const struct mgc_loop *loop);
