/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Programs go back and forth between a few shaders and state objects. What the
 * pass has recorded for one combination of them serves again when it returns.
 */

#pragma once

#include "abi/state.h"

#define MYGPU_RECENT_SHIFT 6

struct mygpu_context;

/* What follows from the shaders and the fixed-function state. */
struct mygpu_pipeline {
   struct mygpu_cost cost;
   uint32_t setup_flags;
   /* The attachments that a draw reads and writes. */
   uint32_t used, written;
   /* An enum mygpu_effect. */
   uint8_t effect;
   /* Whether its fragments need the shader, and whether they do anything. */
   bool shades, rasterizes;
};

struct mygpu_recent_key {
   const void *rasterizer, *blend, *depth_stencil;
   uint64_t vertex_shader, fragment_shader;
   uint64_t corners;
   uint64_t epoch;
};

struct mygpu_recent {
   /* Counts the changes of all other state, and the passes. */
   uint64_t epoch;

   struct mygpu_recent_entry {
      struct mygpu_recent_key key;
      struct mygpu_pipeline pipeline;
      const struct mygpu_variant *vertex, *fragment;
      uint64_t setup, fragment_state;
   } entries[1 << MYGPU_RECENT_SHIFT];
};

/* Call before recording dirty state. Leaves only bindings dirty if it can. */
void mygpu_recent_restore(struct mygpu_context *ctx);

/* Call after recording it, while the flags are still set. */
void mygpu_recent_save(struct mygpu_context *ctx);
