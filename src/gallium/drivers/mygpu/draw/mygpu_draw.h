/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw derives its pipeline, checks for hazards, and then records, once. */

#pragma once

#include "draw/mygpu_record.h"
#include "draw/mygpu_repeat.h"

struct mygpu_drawer {
   struct mygpu_batch batch;
   struct mygpu_bound bound;
   struct mygpu_recorded recorded;
   struct mygpu_repeat repeat;
   struct mygpu_derived derived;
};

/* Makes the bound framebuffer the pass's, which may end the pass. Returns false
 * if memory runs out.
 */
bool mygpu_draw_to_framebuffer(struct mygpu_drawer *drawer, bool to_clear);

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

/* Whether the last draw had this vertex state and mask, or NULL and 0. */
static inline bool
mygpu_has_vertices(const struct mygpu_drawer *drawer,
                   const struct mygpu_vertex_state *vertices, uint32_t mask)
{
   return drawer->derived.attribs.serial == (vertices ? vertices->serial : 0) &&
          drawer->derived.attribs.mask == mask;
}

/* The same, but quicker for one draw that is like the last. */
static inline void
mygpu_repeat_or_record(struct mygpu_drawer *drawer,
                       const struct pipe_draw_info *info, unsigned first_id,
                       const struct pipe_draw_indirect_info *indirect,
                       const struct pipe_draw_start_count_bias *draws,
                       unsigned draw_count,
                       const struct mygpu_vertex_state *vertices, uint32_t mask)
{
   if (indirect || draw_count != 1 ||
       !mygpu_has_vertices(drawer, vertices, mask) ||
       !mygpu_try_repeat(drawer, info, draws, first_id))
      mygpu_record_draws(drawer, info, first_id, indirect, draws, draw_count,
                         vertices, mask);
}
