/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* A draw's first step: what the bound state means. It records nothing. */

#pragma once

#include "draw/mygpu_attribs.h"
#include "draw/mygpu_pipeline.h"
#include "shader/mygpu_variant.h"

#define MYGPU_RECENT_SHIFT 6
#define MYGPU_DRAW_STAGES  (MESA_SHADER_FRAGMENT + 1)

struct mygpu_pipeline_key {
   const void *rasterizer, *blend, *depth_stencil;
   uint64_t vertex_shader, fragment_shader;
   uint64_t corners;
   /* Stands for the shape and all other state, which changes seldom. */
   uint64_t epoch;
};

/* Where a record that was made from a pipeline is, and what else went into it.
 */
struct mygpu_uploaded {
   uint64_t address, epoch;
   const struct mygpu_variant *variant;
};

/* Programs go back and forth between a few pipelines, so those are kept, each
 * with what its last draw used.
 */
struct mygpu_recent {
   struct mygpu_pipeline_key key;
   const struct mygpu_variant *variants[MYGPU_DRAW_STAGES];
   struct mygpu_uploaded setup, fragment;
   struct mygpu_pipeline pipeline;
};

struct mygpu_derived {
   /* The dirty flags of all that has been derived and not yet recorded. */
   uint64_t changed;

   struct mygpu_recent *current;
   /* For the stages that the current pipeline runs. */
   const struct mygpu_variant *variants[MYGPU_DRAW_STAGES];
   struct mygpu_attribs attribs;

   /* Frames go back and forth between a few shapes, so each has its own epoch.
    * The bound one is first, and the rest are in the order of their last use.
    */
   struct mygpu_shape_epoch {
      struct mygpu_shape shape;
      uint64_t epoch;
   } shapes[4];
   uint64_t last_epoch;

   struct mygpu_recent recent[1 << MYGPU_RECENT_SHIFT];
};

/* Takes in all that is dirty. The vertex state may be NULL. Returns false if
 * memory has run out.
 */
bool mygpu_derive(struct mygpu_derived *derived, struct mygpu_bound *bound,
                  const struct mygpu_vertex_state *vertices);
