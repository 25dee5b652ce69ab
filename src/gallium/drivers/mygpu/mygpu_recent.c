/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_recent.h"

#include "mygpu_emit.h"

#define IN_KEY                                                                 \
   (MYGPU_DIRTY_RASTERIZER | MYGPU_DIRTY_BLEND | MYGPU_DIRTY_DEPTH_STENCIL |   \
    MYGPU_DIRTY_PRIM)

static bool
has_new_key(const struct mygpu_context *ctx)
{
   const struct mygpu_stage *stages = ctx->stages;

   return ((ctx->dirty & IN_KEY) || ((stages[MESA_SHADER_VERTEX].dirty |
                                      stages[MESA_SHADER_FRAGMENT].dirty) &
                                     MYGPU_STAGE_DIRTY_SHADER)) &&
          mygpu_last_stage(ctx) == MESA_SHADER_VERTEX && !ctx->feedback_count;
}

static inline struct mygpu_recent_key
current_key(const struct mygpu_context *ctx)
{
   const struct mygpu_shader *fs = ctx->stages[MESA_SHADER_FRAGMENT].shader;

   return (struct mygpu_recent_key){
      .rasterizer = ctx->rasterizer,
      .blend = ctx->blend,
      .depth_stencil = ctx->depth_stencil,
      .vertex_shader = ctx->stages[MESA_SHADER_VERTEX].shader->serial,
      .fragment_shader = fs ? fs->serial : 0,
      .corners = ctx->corners,
      .epoch = ctx->recent.epoch,
   };
}

static inline struct mygpu_recent_entry *
place_of(struct mygpu_context *ctx, const struct mygpu_recent_key *key)
{
   const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
   const uint64_t sum = (uintptr_t)key->rasterizer + (uintptr_t)key->blend +
                        (uintptr_t)key->depth_stencil + key->corners +
                        (key->vertex_shader << 2) + (key->fragment_shader << 9);

   return &ctx->recent.entries[sum * golden_ratio >> (64 - MYGPU_RECENT_SHIFT)];
}

static inline bool
keys_equal(const struct mygpu_recent_key *a, const struct mygpu_recent_key *b)
{
   return a->rasterizer == b->rasterizer && a->blend == b->blend &&
          a->depth_stencil == b->depth_stencil &&
          a->vertex_shader == b->vertex_shader &&
          a->fragment_shader == b->fragment_shader &&
          a->corners == b->corners && a->epoch == b->epoch;
}

void
mygpu_recent_restore(struct mygpu_context *ctx)
{
   if (ctx->dirty & ~(IN_KEY | MYGPU_DIRTY_ATTRIBS)) {
      ctx->recent.epoch++;
      return;
   }

   if (!has_new_key(ctx))
      return;

   const struct mygpu_recent_key key = current_key(ctx);
   const struct mygpu_recent_entry *entry = place_of(ctx, &key);
   struct mygpu_stage *vs = &ctx->stages[MESA_SHADER_VERTEX];
   struct mygpu_stage *fs = &ctx->stages[MESA_SHADER_FRAGMENT];
   struct mygpu_emitted *emitted = &ctx->emitted;

   if (!keys_equal(&entry->key, &key))
      return;

   /* Recording the bindings finds out whether these variants still fit them. */
   ctx->dirty &= ~IN_KEY;
   if (vs->variant != entry->vertex) {
      ctx->dirty |= MYGPU_DIRTY_ATTRIBS;
      vs->dirty = ~0u;
   }
   if (fs->variant != entry->fragment || !emitted->pipeline.shades)
      fs->dirty = ~0u;

   for (unsigned i = 0; i <= MESA_SHADER_FRAGMENT; i++)
      ctx->stages[i].dirty &= ~MYGPU_STAGE_DIRTY_SHADER;

   vs->variant = entry->vertex;
   fs->variant = entry->fragment;
   emitted->pipeline = entry->pipeline;
   emitted->state.setup = entry->setup;
   emitted->state.fragment = entry->fragment_state;
   emitted->state.tess = emitted->state.gs = 0;
}

void
mygpu_recent_save(struct mygpu_context *ctx)
{
   if (!has_new_key(ctx))
      return;

   const struct mygpu_recent_key key = current_key(ctx);

   *place_of(ctx, &key) = (struct mygpu_recent_entry){
      .key = key,
      .pipeline = ctx->emitted.pipeline,
      .vertex = ctx->stages[MESA_SHADER_VERTEX].variant,
      .fragment = ctx->stages[MESA_SHADER_FRAGMENT].variant,
      .setup = ctx->emitted.state.setup,
      .fragment_state = ctx->emitted.state.fragment,
   };
}
