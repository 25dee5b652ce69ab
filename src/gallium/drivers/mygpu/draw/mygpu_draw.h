/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw derives its pipeline, checks for hazards, and then records, once. */

#pragma once

#include "draw/mygpu_record.h"

struct mygpu_drawer {
   struct mygpu_batch batch;
   struct mygpu_bound bound;
   struct mygpu_recorded recorded;
   /* The batch's serial, if its last draw was the last to derive anything. */
   uint64_t settled_in;
   struct mygpu_derived derived;
};

/* Makes the bound framebuffer the pass's, which may end the pass. Returns false
 * if memory runs out.
 */
bool mygpu_draw_to_framebuffer(struct mygpu_drawer *drawer);

/* As draw_vbo, but a mask of a vertex state's attributes may take the place of
 * the bound ones.
 */
void mygpu_record_draws(struct mygpu_drawer *drawer,
                        const struct pipe_draw_info *info, unsigned first_id,
                        const struct pipe_draw_indirect_info *indirect,
                        const struct pipe_draw_start_count_bias *draws,
                        unsigned draw_count,
                        const struct mygpu_vertex_state *vertices,
                        uint32_t mask);
