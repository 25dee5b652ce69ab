/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_context.h"

struct mygpu_vertex_state {
   struct pipe_vertex_state base;
   uint64_t serial;
};

/* As draw_vbo, but a mask of a vertex state's attributes may take the place of
 * the bound ones.
 */
void mygpu_record_draws(struct mygpu_context *ctx,
                        const struct pipe_draw_info *info, unsigned first_id,
                        const struct pipe_draw_indirect_info *indirect,
                        const struct pipe_draw_start_count_bias *draws,
                        unsigned draw_count,
                        const struct mygpu_vertex_state *vertices,
                        uint32_t mask);

void mygpu_draw_vertex_state(struct pipe_context *pipe,
                             struct pipe_vertex_state *state, uint32_t mask,
                             struct pipe_draw_vertex_state_info how,
                             const struct pipe_draw_start_count_bias *draws,
                             unsigned draw_count);
