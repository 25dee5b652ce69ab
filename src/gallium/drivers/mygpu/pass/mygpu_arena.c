/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_arena.h"

#include "abi/cull.h"
#include "mygpu_depth.h"
#include "mygpu_framebuffer.h"

/* The least room for a draw's runs. With more, it takes fewer rounds. */
#define MIN_RUNS_SIZE 4096

/* What draws of unknown size get, until a pass has overflowed. */
#define FIRST_SIZE             (2u << 20)
#define FIRST_TESSELLATED_SIZE (16u << 20)

/* A culled pass reserves its worst case up to this, and then needs no report.
 */
#define SURE_SIZE (16u << 20)

/* Smaller arenas are powers of two, so that passes which come one after another
 * can share one. Passes that start together only need room to grow a little.
 */
#define ROUNDED_SIZE        (8u << 20)
#define JOINED_ROUNDED_SIZE (1u << 20)

/* Rounds cost a planned pass little, so past these sizes it takes only a part
 * of the limit. The first is for one that is culled.
 */
#define CULLED_SIZE  (160u << 20)
#define CULLED_PART  5
#define UNKNOWN_SIZE (256u << 20)
#define UNKNOWN_PART 3

/* Until a pass has overflowed, it is taken that one triangle in so many
 * survives culling, or else one for so many samples, but no more than half.
 */
#define TRIANGLES_PER_SURVIVOR 64
#define SAMPLES_PER_SURVIVOR   3

/* What a survivor that is not clipped saves of its cost: its positions, and a
 * stipple counter and the corners that six planes can make.
 */
#define UNCLIPPED_SAVING (3 * MYGPU_POSITION_SIZE + 10 * sizeof(int32_t[2]))

/* The same in a depth pass, whose small triangles take no slots. */
#define TRIANGLES_PER_DEPTH_SLOT 256

/* Keeps the number of primitives from a round's patches within 32 bits. */
#define MAX_FRONT_CHUNKS 16000

/* On a nearly full GPU, a planned pass makes do with as little as this. */
#define LEAST_SIZE (64u << 10)

/* A vertex that has no position starts this far before its outputs. */
#define FIRST_VERTEX MYGPU_POSITION_SIZE

/* For when the target's bands are not yet chosen. */
#define MOST_BANDS (2 * MYGPU_MAX_BANDS + MYGPU_LAYER_BANDS)

static uint64_t
size_of(struct mygpu_room room, unsigned bands)
{
   const uint32_t chunk_size =
      MYGPU_CHUNK_SLOTS *
         (sizeof(struct mygpu_prim) + sizeof(struct mygpu_box)) +
      bands * sizeof(uint32_t) + sizeof(struct mygpu_group_box);

   return room.bytes + room.chunks * chunk_size;
}

static struct mygpu_room
room_for(struct mygpu_cost cost, uint64_t prims)
{
   return (struct mygpu_room){
      prims * cost.bytes,
      DIV_ROUND_UP(prims * cost.slots, MYGPU_CHUNK_SLOTS),
   };
}

static struct mygpu_room
add_rooms(struct mygpu_room a, struct mygpu_room b)
{
   return (struct mygpu_room){a.bytes + b.bytes, a.chunks + b.chunks};
}

static struct mygpu_room
larger_room(struct mygpu_room a, struct mygpu_room b)
{
   return (struct mygpu_room){MAX2(a.bytes, b.bytes), MAX2(a.chunks, b.chunks)};
}

static struct mygpu_room
scale_room(struct mygpu_room room, double factor)
{
   return (struct mygpu_room){room.bytes * factor, room.chunks * factor};
}

static uint64_t
runs_size(const struct mygpu_draw *draw)
{
   return draw->restarts ? mygpu_runs_size(draw->mode, draw->count) : 0;
}

struct mygpu_room
mygpu_most_room(const struct mygpu_draw *draw, struct mygpu_cost cost)
{
   struct mygpu_room room =
      room_for(cost, MIN2((uint64_t)draw->prims * draw->instances, UINT32_MAX));

   room.bytes += runs_size(draw);
   return room;
}

static uint32_t
limit_of(const struct mygpu_batch *batch, bool culls)
{
   const uint32_t limit = mygpu_batch_shared(batch)->arena_limit;

   if (culls)
      return MAX2(MIN2(limit, CULLED_SIZE), limit / CULLED_PART);
   if (batch->pass->has_unknown_sizes)
      return MAX2(MIN2(limit, UNKNOWN_SIZE), limit / UNKNOWN_PART);
   return limit;
}

/* Culled draws count for what is likely to survive. */
static uint64_t
likely_size(const struct mygpu_recording *pass)
{
   return size_of(pass->whole, MOST_BANDS) +
          size_of(pass->culled, MOST_BANDS) / TRIANGLES_PER_SURVIVOR;
}

bool
mygpu_arena_is_full(const struct mygpu_batch *batch,
                    const struct mygpu_demand *demand)
{
   const uint32_t limit = limit_of(batch, batch->pass->short_lots);
   const uint64_t used = likely_size(batch->pass);
   const uint64_t most = size_of(demand->most, MOST_BANDS);
   const uint64_t needed =
      demand->culled ? most / TRIANGLES_PER_SURVIVOR : most;

   return used && needed <= limit && used + needed > limit;
}

static void
note_cost(struct mygpu_cost *largest, struct mygpu_cost cost)
{
   largest->bytes = MAX2(largest->bytes, cost.bytes);
   largest->slots = MAX2(largest->slots, cost.slots);
}

static ALWAYS_INLINE void
add_known(struct mygpu_recording *pass, struct mygpu_draw *draw,
          struct mygpu_room most, bool culled)
{
   const struct mygpu_room before = mygpu_known_room(pass);
   struct mygpu_room *total = culled ? &pass->culled : &pass->whole;

   *total = add_rooms(*total, most);

   /* These wrap only in a pass that is too large to go unplanned. */
   draw->shares[MYGPU_FRONT].memory = before.bytes;
   draw->shares[MYGPU_BACK] = (struct mygpu_share){
      .count = MIN2((uint64_t)draw->prims * draw->instances, UINT32_MAX),
      .first_chunk = before.chunks,
      .memory = before.bytes + runs_size(draw),
   };
}

void
mygpu_arena_reserve(struct mygpu_batch *batch, struct mygpu_draw *draw,
                    const struct mygpu_demand *demand)
{
   struct mygpu_recording *pass = batch->pass;

   assert(demand->known || !(demand->culled || demand->most.chunks));

   note_cost(&pass->largest[MYGPU_BACK], demand->cost);
   note_cost(&pass->largest[MYGPU_FRONT],
             draw->restarts ? (struct mygpu_cost){MIN_RUNS_SIZE, 0}
                            : demand->patch_cost);
   if (demand->known)
      add_known(pass, draw, demand->most, demand->culled);
   else
      pass->has_unknown_sizes = true;
}

uint32_t
mygpu_arena_spare_prims(const struct mygpu_batch *batch, struct mygpu_cost cost)
{
   const uint32_t limit = limit_of(batch, batch->pass->short_lots);
   const uint64_t used = likely_size(batch->pass);
   const uint64_t for_chunk =
      size_of(room_for(cost, MYGPU_CHUNK_SLOTS), MOST_BANDS);

   assert(cost.slots);
   return used < limit ? (limit - used) / for_chunk * MYGPU_CHUNK_SLOTS : 0;
}

void
mygpu_arena_reserve_again(struct mygpu_batch *batch, struct mygpu_draw *draw,
                          struct mygpu_cost cost, bool culled)
{
   const uint64_t prims = (uint64_t)draw->prims * draw->instances;

   assume(!draw->restarts && prims <= UINT32_MAX);
   add_known(batch->pass, draw, room_for(cost, prims), culled);
}

static struct mygpu_room
likely_survivors(const struct mygpu_batch *batch)
{
   const struct mygpu_recording *pass = batch->pass;
   const double triangles = pass->culled.chunks * MYGPU_CHUNK_SLOTS;
   const double samples = (double)pass->shape.width * pass->shape.height *
                          pass->shape.samples * pass->shape.layers *
                          mygpu_framebuffer_count(batch);

   /* What has been seen is better than this guess. */
   const double visible =
      pass->seen->room.chunks ? 0 : samples / SAMPLES_PER_SURVIVOR / triangles;

   /* Few of those are clipped. */
   const struct mygpu_room unclipped = {
      pass->culled.bytes -
         MIN2(pass->culled.bytes, triangles * UNCLIPPED_SAVING),
      pass->culled.chunks,
   };
   struct mygpu_room room =
      mygpu_pass_only_keeps_depth(batch)
         ? scale_room(pass->culled, 1.0 / TRIANGLES_PER_DEPTH_SLOT)
         : larger_room(scale_room(pass->culled, 1.0 / TRIANGLES_PER_SURVIVOR),
                       scale_room(unclipped, MIN2(visible, 0.5)));

   /* Each draw's survivors start a chunk, however few they are. */
   room.chunks +=
      util_dynarray_num_elements(&batch->pass->lists[MYGPU_LIST_CULLED],
                                 struct mygpu_culled_draw) +
      util_dynarray_num_elements(&pass->lists[MYGPU_LIST_TWINS],
                                 struct mygpu_twin);
   return room;
}

/* What a planned pass would like for its primitives. */
static struct mygpu_room
expected_room(const struct mygpu_batch *batch, bool culls)
{
   const struct mygpu_recording *pass = batch->pass;
   const struct mygpu_room known = mygpu_known_room(pass);
   struct mygpu_room room =
      culls ? add_rooms(pass->whole, likely_survivors(batch)) : known;

   if (pass->has_unknown_sizes) {
      const struct mygpu_room chunk =
         room_for(pass->largest[MYGPU_BACK], MYGPU_CHUNK_SLOTS);
      const double size = batch->pass->lists[MYGPU_LIST_TESSELLATED].size
                             ? FIRST_TESSELLATED_SIZE
                             : FIRST_SIZE;

      room = add_rooms(room, scale_room(chunk, size / size_of(chunk, 0)));
      return larger_room(room, pass->seen->room);
   }

   room = larger_room(room, pass->seen->room);
   return (struct mygpu_room){MIN2(room.bytes, known.bytes),
                              MIN2(room.chunks, known.chunks)};
}

/* Fits that into a size, but with room for one item of any draw. */
static void
plan_budgets(struct mygpu_budget budgets[MYGPU_LEVELS],
             const struct mygpu_recording *pass, struct mygpu_room room,
             uint64_t size, unsigned bands)
{
   const struct mygpu_cost front = pass->largest[MYGPU_FRONT];
   const uint64_t front_size = front.bytes ? size / 8 : 0;

   room = scale_room(
      room, MIN2((double)(size - front_size) / size_of(room, bands), 1));
   room = larger_room(room, room_for(pass->largest[MYGPU_BACK], 1));

   budgets[MYGPU_FRONT] = (struct mygpu_budget){
      .bytes = ALIGN_POT(MAX2(front_size, front.bytes), 16),
      .chunks = MAX_FRONT_CHUNKS,
   };
   budgets[MYGPU_BACK] = (struct mygpu_budget){
      .memory = budgets[MYGPU_FRONT].bytes + FIRST_VERTEX,
      .bytes = room.bytes,
      .chunks = room.chunks,
   };
}

static bool
lay_out(struct mygpu_arena *arena, struct mygpu_batch *batch,
        struct mygpu_pass *pass, unsigned bands, uint32_t culling_size)
{
   struct mygpu_shared *shared = mygpu_batch_shared(batch);
   struct mygpu_budget *back = &arena->budgets[MYGPU_BACK];
   const size_t groups = mygpu_arena_groups(arena);
   const size_t slots = groups * MYGPU_GROUP_SLOTS;

   /* These are from the first slot. */
   const size_t slot_boxes = slots * sizeof(struct mygpu_prim);
   const size_t band_masks = slot_boxes + slots * sizeof(struct mygpu_box);
   const size_t group_boxes =
      band_masks + slots / MYGPU_CHUNK_SLOTS * bands * sizeof(uint32_t);
   const size_t lists =
      group_boxes + ALIGN_POT(groups, 4) * sizeof(struct mygpu_group_box);
   const size_t bytes = ALIGN_POT(back->memory + back->bytes, 128);
   const size_t needed = bytes + lists + culling_size;
   const size_t size =
      MAX2(needed, MIN3(util_next_power_of_two64(needed),
                        batch->waiting ? JOINED_ROUNDED_SIZE : ROUNDED_SIZE,
                        shared->arena_limit));

   assert(slots <= 1u << MYGPU_SLOT_BITS && lists % 16 == 0);

   /* An estimate has slack of its own. */
   arena->storage =
      mygpu_scratch_borrow(&shared->scratch, batch->timeline->queue, size,
                           arena->may_overflow ? size : shared->arena_limit);
   if (!arena->storage)
      return false;

   /* What rounding has added may as well make an overflow less likely. */
   const size_t spare = ROUND_DOWN_TO(size - needed, 128);

   back->bytes += spare;
   arena->size = size;
   pass->arena = mygpu_batch_use_storage(batch, arena->storage, MYGPU_WRITE);
   pass->prims = pass->arena + bytes + spare;
   pass->slot_boxes = pass->prims + slot_boxes;
   pass->band_masks = pass->prims + band_masks;
   pass->band_stride = slots / MYGPU_CHUNK_SLOTS;
   pass->group_boxes = pass->prims + group_boxes;
   arena->for_culling = pass->prims + lists;
   return true;
}

bool
mygpu_arena_borrow(struct mygpu_arena *arena, struct mygpu_batch *batch,
                   struct mygpu_pass *pass, unsigned bands,
                   uint32_t culling_size)
{
   const struct mygpu_recording *recording = batch->pass;
   const struct mygpu_room known = mygpu_known_room(recording);
   const bool culls = culling_size;
   const bool has_front = recording->largest[MYGPU_FRONT].bytes;
   const uint64_t limit = mygpu_batch_shared(batch)->arena_limit - culling_size;

   assert(culling_size <= mygpu_batch_shared(batch)->arena_limit / 4);

   /* A plan would give the draws' reserved runs away. */
   if (!recording->has_unknown_sizes && !(culls && has_front) &&
       size_of(known, bands) <= (culls ? MIN2(SURE_SIZE, limit) : limit)) {
      arena->budgets[MYGPU_BACK] = (struct mygpu_budget){
         culls ? FIRST_VERTEX : 0, known.bytes, known.chunks};
      arena->planned = culls;
      arena->may_overflow = false;
      pass->room_for_runs = known.bytes;
      if (lay_out(arena, batch, pass, bands, culling_size))
         return true;
   }

   /* The lists come out of that, unless they would leave less than half. */
   const uint32_t most =
      limit_of(batch, culls) - MIN2(culling_size, limit_of(batch, culls) / 2);
   const struct mygpu_room room = expected_room(batch, culls);
   const uint64_t wanted = size_of(room, bands) * (has_front ? 8 / 7.0 : 1);

   arena->planned = arena->may_overflow = true;

   for (uint64_t size = CLAMP(wanted, LEAST_SIZE, MIN2(most, limit));
        size >= LEAST_SIZE; size /= 2) {
      plan_budgets(arena->budgets, recording, room, size, bands);
      pass->room_for_runs = arena->budgets[MYGPU_FRONT].bytes;
      if (lay_out(arena, batch, pass, bands, culling_size))
         return true;
   }

   return false;
}

void
mygpu_arena_note_overflow(const struct mygpu_arena *arena,
                          const struct mygpu_shared *shared,
                          struct mygpu_seen *seen,
                          const struct mygpu_report *report, unsigned fronts)
{
   const struct mygpu_budget *back = &arena->budgets[MYGPU_BACK];
   const uint32_t limit = shared->arena_limit;

   /* The slack keeps a scene that grows slowly from overflowing each frame. */
   const double slack = 1.0625;
   double bytes = report->bytes * slack, chunks = report->chunks * slack;

   /* The front level's share is in proportion to the back's. */
   if (fronts > 1) {
      bytes = MAX2(bytes, back->bytes) * fronts;
      chunks = MAX2(chunks, back->chunks) * fronts;
   }

   const double most =
      MAX2(bytes, chunks * MYGPU_CHUNK_SLOTS * sizeof(struct mygpu_prim));
   const double scale = MIN2(limit / most, 1);

   seen->room = larger_room(seen->room,
                            (struct mygpu_room){bytes * scale, chunks * scale});
}
