/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_culling.h"

#include "mygpu_late_code.h"
#include "mygpu_twins.h"

/* In triangles. A lot costs about as much to start as these cost to set up. */
#define MIN_INSTANCE 64

/* A pass of fewer gains less than a launch costs. */
#define MIN_PASS (1u << 16)

/* A context that has never had so many in a pass compiles no variants. */
#define MIN_COMPILED (1u << 12)

/* Longer lots cost less for each triangle, if they leave enough for each SM.
 */
#define LOTS_PER_SM 8

/* The most of the arena that the lists of survivors may take. */
#define ARENA_PART 8

static uint64_t
lot_count(const struct mygpu_draw *draw, unsigned shift)
{
   return (uint64_t)mygpu_lots_per_instance(draw->prims, shift) *
          draw->instances;
}

static uint64_t
lists_size(uint64_t lots, unsigned shift)
{
   return (lots << shift) * sizeof(uint16_t);
}

static bool
lists_fit(const struct mygpu_batch *batch, uint64_t lots, unsigned shift)
{
   const uint32_t room = mygpu_batch_shared(batch)->arena_limit / ARENA_PART;

   return lots <= room && lists_size(lots, shift) <= room;
}

bool
mygpu_should_cull(struct mygpu_batch *batch, const struct mygpu_draw *draw)
{
   const uint64_t debug = mygpu_batch_shared(batch)->debug;
   const bool forced = debug & MYGPU_DEBUG_CULL;

   /* In a depth pass the geometry kernel is then left with next to nothing. */
   const bool any_size =
      forced || (draw->instances == 1 &&
                 batch->pass->used == BITFIELD_BIT(MYGPU_ZS_ATTACHMENT));

   if (draw->prims < (any_size ? 1 : MIN_INSTANCE) || draw->indirect ||
       draw->restarts || (debug & MYGPU_DEBUG_NO_CULL))
      return false;

   /* The kernel does not check its indices one by one. */
   if (draw->index_size &&
       (uint64_t)draw->start + draw->count > draw->index_limit)
      return false;

   const uint64_t lots = lot_count(draw, MYGPU_MIN_LOT_SHIFT);

   if (!lists_fit(batch, batch->pass->short_lots + lots, MYGPU_MIN_LOT_SHIFT))
      return false;

   if (unlikely(!batch->has_large_passes)) {
      batch->has_large_passes =
         forced || batch->pass->whole.chunks * MYGPU_CHUNK_SLOTS +
                         (lots << MYGPU_MIN_LOT_SHIFT) >=
                      MIN_COMPILED;
   }
   return batch->has_large_passes;
}

void
mygpu_list_culled(struct mygpu_batch *batch, const struct mygpu_draw *draw,
                  const struct mygpu_variant *variant)
{
   struct mygpu_culled_draw culled = {.draw = mygpu_batch_draw_count(batch)};

   assert(draw->prims && draw->instances);
   assert(!draw->state.counting && !draw->state.tess && !draw->state.gs);

   if ((draw->prims >= MYGPU_MIN_TWIN ||
        (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_CULL)) &&
       mygpu_list_if_twin(batch, draw, &variant->recipe))
      return;

   if (likely(mygpu_variant_is_ready(variant))) {
      culled.shader = variant->program.code;
      mygpu_note_callee(batch->pass, MYGPU_CALLER_CULL, variant);
   } else {
      mygpu_want_code(
         batch, variant, MYGPU_CODE_IN_CULLED_DRAW,
         util_dynarray_num_elements(&batch->pass->lists[MYGPU_LIST_CULLED],
                                    struct mygpu_culled_draw));
   }

   batch->pass->short_lots += lot_count(draw, MYGPU_MIN_LOT_SHIFT);
   mygpu_batch_append(batch, MYGPU_LIST_CULLED, &culled, sizeof(culled));
}

FLATTEN bool
mygpu_cull_if_worthwhile(struct mygpu_batch *batch,
                         const struct mygpu_draw *draw,
                         const struct mygpu_variant *variant)
{
   if (!mygpu_should_cull(batch, draw))
      return false;

   mygpu_list_culled(batch, draw, variant);
   return true;
}

static uint32_t
number_lots(struct mygpu_batch *batch, unsigned shift)
{
   const struct mygpu_draw *draws = batch->pass->draws.records;
   uint32_t lots = 0;

   util_dynarray_foreach(&batch->pass->lists[MYGPU_LIST_CULLED],
                         struct mygpu_culled_draw, culled) {
      culled->first_lot = lots;
      lots += lot_count(&draws[culled->draw], shift);
   }

   return lots;
}

struct mygpu_culling
mygpu_cut_lots(struct mygpu_batch *batch)
{
   const struct mygpu_shared *shared = mygpu_batch_shared(batch);
   const uint64_t triangles = batch->pass->culled.chunks * MYGPU_CHUNK_SLOTS;

   if (triangles < (shared->debug & MYGPU_DEBUG_CULL ? 1 : MIN_PASS))
      return (struct mygpu_culling){0};

   const uint64_t fair =
      ((uint64_t)batch->pass->short_lots << MYGPU_MIN_LOT_SHIFT) /
      (LOTS_PER_SM * mygpu_device_info(shared->dev)->sm_count);
   unsigned shift = CLAMP(util_logbase2_64(fair | 1), MYGPU_MIN_LOT_SHIFT,
                          MYGPU_MAX_LOT_SHIFT);
   uint32_t lots = number_lots(batch, shift);

   /* Small instances leave most of a long lot's list unused. */
   while (!lists_fit(batch, lots, shift)) {
      assert(shift > MYGPU_MIN_LOT_SHIFT);
      lots = number_lots(batch, --shift);
   }

   return (struct mygpu_culling){
      .draw_count = util_dynarray_num_elements(
         &batch->pass->lists[MYGPU_LIST_CULLED], struct mygpu_culled_draw),
      .lot_count = lots,
      .lot_shift = shift,
   };
}

uint32_t
mygpu_culling_size(const struct mygpu_culling *culling)
{
   return culling->lot_count
             ? mygpu_lot_table_size(culling->lot_count) +
                  lists_size(culling->lot_count, culling->lot_shift)
             : 0;
}

void
mygpu_place_culling(struct mygpu_batch *batch, struct mygpu_culling *culling,
                    uint64_t memory)
{
   const struct util_dynarray *draws = &batch->pass->lists[MYGPU_LIST_CULLED];

   assert(culling->lot_count && memory % 16 == 0);
   culling->draws = mygpu_batch_upload(batch, draws->data, draws->size);
   culling->lot_table = memory;
   culling->survivors = memory + mygpu_lot_table_size(culling->lot_count);
}
