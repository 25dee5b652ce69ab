/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * All that follows from the shaders, the state objects and the framebuffer's
 * shape. It is derived once, and does not change.
 */

#pragma once

#include "draw/mygpu_bound.h"

struct mygpu_pipeline {
   /* A mask of the stages whose shaders run. */
   uint8_t stages;
   /* Whether its fragments do anything, and that as an enum mygpu_effect. */
   bool rasterizes;
   uint8_t effect;
   /* The same for its depths alone, or 0 if they neither hide nor are hidden.
    */
   uint8_t depth_order;
   /* Whether a fragment that fails the depth test does nothing. */
   bool can_be_hidden;
   /* 0 unless only the best fragment at a sample leaves a trace. That then also
    * holds among pipelines with one value and no stencil test.
    */
   uint64_t opacity;
   /* Whether anything else does: a query, or a store before rasterisation. */
   bool has_side_effects;
   /* Whether a shader that runs has images or storage buffers. */
   bool uses_storage;
   bool has_vertex_textures;
   /* A mask of mygpu_geometry_kind, and whether the cull kernel can take
    * its draws. Neither allows for a mygpu_counting.
    */
   uint8_t geometry;
   bool can_cull;
   /* The attachments that a draw reads and writes. */
   uint32_t used, written;

   /* The parts of the stages' keys that do not follow from their bindings. */
   struct mygpu_fragment_key fragment_key;
   struct nir_ext_patch_layout inputs[MESA_SHADER_FRAGMENT];
   /* A mask of the stage that clamps its colours, if one does. */
   uint8_t clamps_color;

   /* The kernels' records, but for addresses and for the values, such as
    * viewports, that change too often to be part of a pipeline.
    */
   struct mygpu_tess_state tess;
   struct mygpu_gs_state gs;
   struct mygpu_fragment_state fragment;
   struct mygpu_setup_state setup;
};

void mygpu_pipeline_init(struct mygpu_pipeline *pipeline,
                         const struct mygpu_bound *bound);

static inline bool
mygpu_runs_stage(const struct mygpu_pipeline *pipeline, mesa_shader_stage type)
{
   return pipeline->stages & BITFIELD_BIT(type);
}
