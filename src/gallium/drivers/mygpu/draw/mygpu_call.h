/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* One draw of a draw call: its size, and where its indices and command are. */

#pragma once

#include "draw/mygpu_attribs.h"

struct mygpu_call {
   const struct pipe_draw_info *info;
   const struct pipe_draw_indirect_info *indirect;
   /* In place of the bound vertex buffers, if not NULL. */
   const struct mygpu_vertex_state *vertices;
   struct pipe_draw_start_count_bias range;
   unsigned draw_id, index;
};

/* Sets the whole record but its state, its addresses and its shares. The count
 * is the most that it can be, if the host knows that.
 */
void mygpu_describe_call(const struct mygpu_call *call,
                         struct mygpu_draw *draw);

/* Adds the addresses. The mask is from mygpu_record_attribs. */
void mygpu_record_call(struct mygpu_batch *batch, const struct mygpu_call *call,
                       const struct mygpu_attribs *attribs, uint32_t by_span,
                       struct mygpu_draw *draw);
