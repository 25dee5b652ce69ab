/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "isel.h"

/* A selector is a nibble for each byte of the result: a byte of
 * the source, that plus 8 for its sign, or ISEL_ZERO_BYTE. `plain` is how to
 * get the result without PRMT, or NULL.
 */
#define ISEL_ZERO_BYTE 4
mgc_operand isel_move_bytes(struct isel *ctx, mgc_operand x, unsigned selectors,
                            const struct mgc_template *plain);

/* For an addition or an inclusive or. */
mgc_operand isel_merge_bytes(struct isel *ctx,
                             const struct mgc_template *plain);

/* Takes the low halves of two parts, or the low bytes of four. */
mgc_operand isel_pack_bytes(struct isel *ctx, const mgc_operand *parts,
                            unsigned count);

/* If its halves are the two low or high bytes of a value, finds that. */
bool isel_match_widened_bytes(struct isel *ctx, mgc_operand x,
                              mgc_operand *source, bool *high);

void isel_note_small_load(struct isel *ctx, mgc_operand x, unsigned bytes);

/* Whether all but its lowest byte are known to be zero. */
bool isel_is_byte(const struct isel *ctx, mgc_operand x);

/* NIR's byte_perm_amd, where each selector is a byte of a source or zero. */
mgc_operand isel_permute_bytes(struct isel *ctx, mgc_operand low,
                               mgc_operand high, uint32_t selectors);
