/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_derive.h"

#include "mygpu_variants.h"

#define SHADER_DIRTY(stage) MYGPU_STAGE_DIRTY(stage, MYGPU_STAGE_DIRTY_SHADER)

#define IN_KEY                                                                 \
   (MYGPU_DIRTY_RASTERIZER | MYGPU_DIRTY_BLEND | MYGPU_DIRTY_DEPTH_STENCIL |   \
    MYGPU_DIRTY_PRIM | SHADER_DIRTY(MESA_SHADER_VERTEX) |                      \
    SHADER_DIRTY(MESA_SHADER_FRAGMENT))

#define IN_EPOCH                                                               \
   (MYGPU_DIRTY_QUERIES | MYGPU_DIRTY_PATCHES | MYGPU_DIRTY_MIN_SAMPLES |      \
    MYGPU_DIRTY_OBJECTS | SHADER_DIRTY(MESA_SHADER_TESS_CTRL) |                \
    SHADER_DIRTY(MESA_SHADER_TESS_EVAL) | SHADER_DIRTY(MESA_SHADER_GEOMETRY))

static struct mygpu_pipeline_key
pipeline_key(const struct mygpu_bound *bound, uint64_t epoch)
{
   const struct mygpu_shader *fs = bound->stages[MESA_SHADER_FRAGMENT].shader;

   return (struct mygpu_pipeline_key){
      .rasterizer = bound->rasterizer,
      .blend = bound->blend,
      .depth_stencil = bound->depth_stencil,
      .vertex_shader = bound->stages[MESA_SHADER_VERTEX].shader->serial,
      .fragment_shader = fs ? fs->serial : 0,
      .corners = bound->corners,
      .epoch = epoch,
   };
}

static unsigned
place_of(const struct mygpu_pipeline_key *key)
{
   const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
   const uint64_t sum = (uintptr_t)key->rasterizer + (uintptr_t)key->blend +
                        (uintptr_t)key->depth_stencil + key->corners +
                        (key->vertex_shader << 2) +
                        (key->fragment_shader << 9) + (key->epoch << 16);

   return sum * golden_ratio >> (64 - MYGPU_RECENT_SHIFT);
}

static bool
keys_equal(const struct mygpu_pipeline_key *a,
           const struct mygpu_pipeline_key *b)
{
   return a->rasterizer == b->rasterizer && a->blend == b->blend &&
          a->depth_stencil == b->depth_stencil &&
          a->vertex_shader == b->vertex_shader &&
          a->fragment_shader == b->fragment_shader &&
          a->corners == b->corners && a->epoch == b->epoch;
}

static void
choose_epoch(struct mygpu_derived *derived, const struct mygpu_shape *shape)
{
   struct mygpu_shape_epoch *shapes = derived->shapes;
   unsigned i = 0;

   while (i + 1 < ARRAY_SIZE(derived->shapes) &&
          memcmp(&shapes[i].shape, shape, sizeof(*shape)) != 0)
      i++;

   const bool is_known =
      shapes[i].epoch && memcmp(&shapes[i].shape, shape, sizeof(*shape)) == 0;
   const uint64_t epoch = is_known ? shapes[i].epoch : ++derived->last_epoch;

   memmove(&shapes[1], &shapes[0], i * sizeof(*shapes));
   shapes[0] = (struct mygpu_shape_epoch){*shape, epoch};
}

/* Returns whether it is another than the last draw's. */
static bool
choose_pipeline(struct mygpu_derived *derived, const struct mygpu_bound *bound)
{
   if (bound->dirty & IN_EPOCH)
      memset(derived->shapes, 0, sizeof(derived->shapes));
   if (!derived->shapes[0].epoch || (bound->dirty & MYGPU_DIRTY_FRAMEBUFFER))
      choose_epoch(derived, &bound->shape);

   const struct mygpu_pipeline_key key =
      pipeline_key(bound, derived->shapes[0].epoch);
   struct mygpu_recent *recent = &derived->recent[place_of(&key)];

   if (!keys_equal(&recent->key, &key)) {
      memset(recent, 0, offsetof(struct mygpu_recent, pipeline));
      recent->key = key;
      mygpu_pipeline_init(&recent->pipeline, bound);
   } else if (recent == derived->current) {
      return false;
   }

   derived->current = recent;
   return true;
}

/* The rest of a new pipeline compiles while this thread does its vertex shader.
 */
static ATTRIBUTE_NOINLINE void
expect_other_variants(const struct mygpu_derived *derived,
                      const struct mygpu_bound *bound)
{
   const struct mygpu_pipeline *pipeline = &derived->current->pipeline;
   const struct mygpu_stage *vertex = &bound->stages[MESA_SHADER_VERTEX];
   struct mygpu_key key;

   u_foreach_bit(i, pipeline->stages & ~BITFIELD_BIT(MESA_SHADER_VERTEX)) {
      mygpu_state_key(pipeline, NULL, i, &key);
      mygpu_expect_variant(&bound->stages[i], &key);
   }

   if (pipeline->can_cull &&
       p_atomic_read(&vertex->shader->programs->has_culled)) {
      mygpu_state_key(pipeline, &derived->attribs.key, MESA_SHADER_VERTEX,
                      &key);
      mygpu_expect_culling(vertex, &key);
   }
}

static const struct mygpu_variant *
find_variant(const struct mygpu_derived *derived,
             const struct mygpu_bound *bound, mesa_shader_stage type)
{
   const struct mygpu_pipeline *pipeline = &derived->current->pipeline;
   struct mygpu_key key;

   if (type == MESA_SHADER_VERTEX && !derived->current->variants[type])
      expect_other_variants(derived, bound);

   mygpu_state_key(pipeline, &derived->attribs.key, type, &key);
   return mygpu_find_variant(&bound->stages[type], &key);
}

static bool
choose_variant(struct mygpu_derived *derived, const struct mygpu_bound *bound,
               mesa_shader_stage type)
{
   const struct mygpu_stage *stage = &bound->stages[type];
   const struct mygpu_variant **last = &derived->current->variants[type];

   if (!*last || !mygpu_variant_fits(*last, stage) ||
       (type == MESA_SHADER_VERTEX &&
        memcmp(&(*last)->key.vertex, &derived->attribs.key,
               sizeof(derived->attribs.key)) != 0))
      *last = find_variant(derived, bound, type);

   if (*last != derived->variants[type]) {
      derived->variants[type] = *last;
      derived->changed |= MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_VARIANT);
   }

   return *last;
}

/* Mesa binds a state object even if there was no memory to make it. */
static bool
is_complete(const struct mygpu_bound *bound,
            const struct mygpu_vertex_state *vertices)
{
   return bound->blend && bound->rasterizer && bound->depth_stencil &&
          (vertices || bound->vertex_elements);
}

bool
mygpu_derive(struct mygpu_derived *derived, struct mygpu_bound *bound,
             const struct mygpu_vertex_state *vertices)
{
   const uint64_t in_variant =
      MYGPU_STAGES_DIRTY(MYGPU_STAGE_DIRTY_TEXTURES | MYGPU_STAGE_DIRTY_UBOS);

   if (!is_complete(bound, vertices))
      return false;

   if ((bound->dirty & (IN_KEY | IN_EPOCH | MYGPU_DIRTY_FRAMEBUFFER)) &&
       choose_pipeline(derived, bound))
      bound->dirty |= MYGPU_DIRTY_PIPELINE;

   uint64_t doubtful = bound->dirty & MYGPU_DIRTY_PIPELINE
                          ? in_variant
                          : bound->dirty & in_variant;

   if (bound->dirty & MYGPU_DIRTY_ATTRIBS) {
      mygpu_derive_attribs(&derived->attribs, bound, vertices);
      doubtful |= MYGPU_STAGE_DIRTY(MESA_SHADER_VERTEX, MYGPU_STAGE_DIRTY_ALL);
   }

   u_foreach_bit(i, doubtful ? derived->current->pipeline.stages : 0) {
      if ((doubtful & MYGPU_STAGE_DIRTY(i, MYGPU_STAGE_DIRTY_ALL)) &&
          !choose_variant(derived, bound, i))
         return false;
   }

   derived->changed |= bound->dirty;
   bound->dirty = 0;
   return true;
}
