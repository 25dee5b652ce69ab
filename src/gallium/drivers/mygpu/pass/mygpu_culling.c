/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_culling.h"

/* In triangles. A span costs about as much to start as these cost to set up. */
#define MIN_INSTANCE 64

/* A pass of fewer gains less than a launch costs. */
#define MIN_PASS (1u << 16)

/* A context that has never had so many in a pass compiles no variants. */
#define MIN_COMPILED (1u << 12)

/* Longer spans cost less for each triangle, if they leave enough for each SM.
 */
#define SPANS_PER_SM 16

/* The most of the arena that the lists of survivors may take. */
#define ARENA_PART 8

static uint64_t
span_count(const struct mygpu_draw *draw, unsigned shift)
{
   return (uint64_t)mygpu_spans_per_instance(draw->prims, shift) *
          draw->instances;
}

static uint64_t
lists_size(uint64_t spans, unsigned shift)
{
   return (spans << shift) * sizeof(uint16_t);
}

static bool
lists_fit(const struct mygpu_batch *batch, uint64_t spans, unsigned shift)
{
   const uint32_t room = mygpu_batch_shared(batch)->arena_limit / ARENA_PART;

   return spans <= room && lists_size(spans, shift) <= room;
}

bool
mygpu_should_cull(struct mygpu_batch *batch, const struct mygpu_draw *draw)
{
   const uint64_t debug = mygpu_batch_shared(batch)->debug;
   const bool forced = debug & MYGPU_DEBUG_CULL;

   if (draw->prims < (forced ? 1 : MIN_INSTANCE) || draw->indirect ||
       draw->restarts || (debug & MYGPU_DEBUG_NO_CULL))
      return false;

   /* The kernel does not check its indices one by one. */
   if (draw->index_size &&
       (uint64_t)draw->start + draw->count > draw->index_limit)
      return false;

   const uint64_t spans = span_count(draw, MYGPU_MIN_SPAN_SHIFT);

   if (!lists_fit(batch, batch->pass.short_spans + spans, MYGPU_MIN_SPAN_SHIFT))
      return false;

   batch->has_large_passes |=
      forced || batch->pass.whole.chunks * MYGPU_CHUNK_SLOTS +
                      (spans << MYGPU_MIN_SPAN_SHIFT) >=
                   MIN_COMPILED;
   return batch->has_large_passes;
}

void
mygpu_list_culled(struct mygpu_batch *batch, const struct mygpu_draw *draw,
                  const struct mygpu_loaded *variant)
{
   struct mygpu_callee_needs *needs = &batch->pass.needs[MYGPU_CALLER_CULL];
   const struct mygpu_culled_draw culled = {
      .shader = variant->code,
      .draw = mygpu_batch_draw_count(batch),
   };

   assert(draw->prims && draw->instances);
   assert(!draw->state.counting && !draw->state.tess && !draw->state.gs);

   needs->registers = MAX2(needs->registers, variant->info.registers);
   needs->scratch_size = MAX2(needs->scratch_size, variant->info.scratch_size);
   batch->pass.short_spans += span_count(draw, MYGPU_MIN_SPAN_SHIFT);
   mygpu_batch_append(batch, MYGPU_LIST_CULLED, &culled, sizeof(culled));
}

static uint32_t
number_spans(struct mygpu_batch *batch, unsigned shift)
{
   const struct mygpu_draw *draws = batch->draws.records;
   uint32_t spans = 0;

   util_dynarray_foreach(&batch->lists[MYGPU_LIST_CULLED],
                         struct mygpu_culled_draw, culled) {
      culled->first_span = spans;
      spans += span_count(&draws[culled->draw], shift);
   }

   return spans;
}

struct mygpu_culling
mygpu_cut_spans(struct mygpu_batch *batch)
{
   const struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const uint64_t triangles = batch->pass.culled.chunks * MYGPU_CHUNK_SLOTS;

   if (triangles < (shared->debug & MYGPU_DEBUG_CULL ? 1 : MIN_PASS))
      return (struct mygpu_culling){0};

   const uint64_t fair =
      triangles / (SPANS_PER_SM * mygpu_device_info(shared->dev)->sm_count);
   unsigned shift = CLAMP(util_logbase2_64(fair | 1), MYGPU_MIN_SPAN_SHIFT,
                          MYGPU_MAX_SPAN_SHIFT);
   uint32_t spans = number_spans(batch, shift);

   /* Small instances leave most of a long span's list unused. */
   while (!lists_fit(batch, spans, shift)) {
      assert(shift > MYGPU_MIN_SPAN_SHIFT);
      spans = number_spans(batch, --shift);
   }

   return (struct mygpu_culling){
      .draw_count = util_dynarray_num_elements(&batch->lists[MYGPU_LIST_CULLED],
                                               struct mygpu_culled_draw),
      .span_count = spans,
      .span_shift = shift,
   };
}

uint32_t
mygpu_culling_size(const struct mygpu_culling *culling)
{
   return culling->span_count
             ? mygpu_span_table_size(culling->span_count) +
                  lists_size(culling->span_count, culling->span_shift)
             : 0;
}

void
mygpu_place_culling(struct mygpu_batch *batch, struct mygpu_culling *culling,
                    uint64_t memory)
{
   const struct util_dynarray *draws = &batch->lists[MYGPU_LIST_CULLED];

   assert(culling->span_count && memory % 16 == 0);
   culling->draws = mygpu_batch_upload(batch, draws->data, draws->size);
   culling->span_table = memory;
   culling->survivors = memory + mygpu_span_table_size(culling->span_count);
   culling->finished_blocks =
      mygpu_batch_upload_padded(batch, NULL, 0, sizeof(uint32_t));
}
