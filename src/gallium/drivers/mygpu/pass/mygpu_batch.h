/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The render passes that are recorded and not yet submitted, with their draws,
 * their uploads and the memory that they use.
 */

#pragma once

#include "abi/fetch.h"
#include "abi/pipeline.h"
#include "queue/mygpu_resource.h"
#include "queue/mygpu_uses.h"

/* Written by the host, and copied to the device when the pass is submitted. On
 * a full GPU there is no device memory, and kernels use the host's.
 */
struct mygpu_upload_block {
   struct mygpu_mem *host, *device;
   /* The bytes to copy. Uploads grow down and draws grow up, so that one copy
    * takes both and nothing more.
    */
   size_t start, end;
};

/* Arrays that grow as the pass is recorded, and are uploaded at its end. */
enum mygpu_list {
   /* Indices of the draws that need each of the kernels which few draws do. */
   MYGPU_LIST_UNRESOLVED,
   MYGPU_LIST_RESTARTED,
   MYGPU_LIST_TESSELLATED,
   MYGPU_LIST_COUNTED,
   MYGPU_LIST_STIPPLED,
   /* struct mygpu_culled_draw. */
   MYGPU_LIST_CULLED,
   /* struct mygpu_twin. */
   MYGPU_LIST_TWINS,
   /* struct mygpu_move, made before and after the draws. */
   MYGPU_LIST_BEFORE,
   MYGPU_LIST_AFTER,
   MYGPU_LISTS,
};

/* The kernels that call shaders before rasterisation, and the one after. */
enum mygpu_caller {
   MYGPU_CALLER_CULL,
   MYGPU_CALLER_GEOMETRY,
   MYGPU_CALLER_TILE,
   MYGPU_CALLERS,
};

/* What the framebuffers of one pass have in common. It has no padding. */
struct mygpu_shape {
   uint32_t width, height, layers;
   uint16_t samples;
   /* PIPE_FORMAT_NONE where nothing is attached. */
   uint16_t formats[MYGPU_ATTACHMENTS];
};

struct mygpu_framebuffer {
   /* Holds references to the attachments. */
   struct pipe_framebuffer_state state;
   bool drawn;

   /* A mask of the attachments that are cleared as their tiles load. */
   uint32_t cleared;
   struct mygpu_clear clears[MYGPU_ATTACHMENTS];
};

/* An amount of the arena: bytes for vertices and the like, and chunks. */
struct mygpu_room {
   uint64_t bytes, chunks;
};

/* What planned passes have been seen to need. */
struct mygpu_seen {
   struct mygpu_room room;
   uint32_t splats;
};

/* What the host knows of one pass. */
struct mygpu_recording {
   struct mygpu_uses uses;
   struct util_dynarray lists[MYGPU_LISTS];
   /* struct mygpu_framebuffer. If there are several, each is one layer. */
   struct util_dynarray framebuffers;
   /* See mygpu_late_code.h. */
   struct util_dynarray late_code;
   /* See mygpu_twins.h. NULL until a draw is looked up. */
   struct hash_table_u64 *originals;

   /* From here on, all starts as zeros. */
   struct mygpu_draw_records {
      /* These are written in place, above the uploads of one of the blocks. */
      struct mygpu_draw *records;
      uint64_t va;
      unsigned count, capacity;
   } draws;
   /* Whether it has waited with draws, and then been recorded to again. */
   bool was_taken_up;

   struct mygpu_shape shape;
   /* The framebuffer that is being drawn to. */
   unsigned current;

   bool rasterizes, has_gs, has_points_or_lines;
   /* A mask of what its draws do. */
   uint32_t effects;

   enum mygpu_geometry_kind geometry;
   /* The most indices that a draw with restart may have. */
   uint32_t longest_restarted;
   /* How many of the shortest lots the culled draws make. */
   uint32_t short_lots;

   /* A mask of the ways in which they order depths. */
   uint32_t depth_orders;
   /* The number of opaque series. A draw joins the last if it has this opacity
    * and, with a stencil test, this fragment state.
    */
   uint32_t opaque_series;
   uint64_t opacity, opaque_state;
   bool has_other_draws;
   /* Whether a sieve wants the later points first. */
   bool backwards;
   /* How many draws whose sizes only the GPU knows have asked for a sieve. */
   unsigned unsure_sieves;

   /* The most that the draws of known size need: the culled ones apart. */
   struct mygpu_room whole, culled;
   bool has_unknown_sizes;
   struct mygpu_cost largest[MYGPU_LEVELS];

   uint64_t uploaded_bytes;

   /* Masks of attachments, for all its framebuffers together. */
   uint32_t used, written, cleared;

   /* Whether any shader has images or storage buffers. */
   bool uses_storage;
   /* Whether a vertex shader may read what another pass has drawn. */
   bool has_vertex_textures;

   /* Set as it is submitted. */
   struct mygpu_seen *seen;

   /* Its attachment is the framebuffer's number for it. */
   struct mygpu_resolve resolve;

   /* The most that any shader needs. */
   struct mygpu_callee_needs {
      uint32_t registers, scratch_size;
   } needs[MYGPU_CALLERS];
};

struct mygpu_batch {
   struct mygpu_timeline *timeline;
   /* Changes whenever another pass is recorded to, which has no state yet. */
   uint64_t serial;

   /* The pass that is being recorded or, at the end, being submitted. */
   struct mygpu_recording *pass;
   /* In order: so many that wait, the one that is being recorded, and spares.
    * See mygpu_waiting.h.
    */
   struct mygpu_recording *passes[MYGPU_JOINED_PASSES];
   unsigned waiting;

   /* The last block is open, and so much room is left below this point. */
   struct util_dynarray blocks;
   struct {
      uint8_t *map;
      uint64_t va;
      size_t size;
   } room;

   /* The block that has the room for draws, and how many places for them the
    * passes before this one have taken.
    */
   unsigned draw_block, earlier_draws;
   /* While a pass that was taken up is in the room that it kept: the room after
    * all the others. Otherwise zeros.
    */
   struct mygpu_draw_records beyond;
   /* The room that the last such pass could have used. */
   unsigned taken_up;

   /* What recent batches have taken, so that one block is enough for most. */
   struct {
      size_t bytes;
      unsigned draws, taken_up;
   } usual;

   /* Frames repeat, so this is kept for each place in a batch: for any other
    * pass, and then for one that only keeps depth.
    */
   struct mygpu_seen seen[MYGPU_JOINED_PASSES][2];
   /* Whether any pass has been large enough to think of culling. */
   bool has_large_passes;
   /* A mygpu_fetch_state, or NULL before the first, and the last's number. */
   struct mygpu_mem *fetch_state;
   uint32_t fetches;
   /* Passes are starting, and their next launch needs the uploads. */
   bool owes_uploads;
   /* The last passes' launches. NULL before the first. */
   struct mygpu_launcher *launcher;

   /* Something could not be recorded, so the passes are lost. */
   bool out_of_memory;

   struct mygpu_recording recordings[MYGPU_JOINED_PASSES];
};

/* Call finish even if this fails. */
bool mygpu_batch_init(struct mygpu_batch *batch, struct mygpu_timeline *tl);
void mygpu_batch_finish(struct mygpu_batch *batch);

/* Forgets all that is recorded. */
void mygpu_batch_reset(struct mygpu_batch *batch);

/* Leaves the pass, and returns the room for draws that it has not used. One
 * that waits may keep some.
 */
struct mygpu_draw_records mygpu_batch_leave_pass(struct mygpu_batch *batch,
                                                 bool waits);

/* Records to a pass from now on. It takes that room when it needs more. */
void mygpu_batch_enter_pass(struct mygpu_batch *batch,
                            struct mygpu_recording *pass,
                            struct mygpu_draw_records room);

void mygpu_recording_reset(struct mygpu_recording *pass);

/* Whether any of the passes must come before an access. */
bool mygpu_batch_conflicts(const struct mygpu_batch *batch,
                           const struct mygpu_storage *storage,
                           enum mygpu_access access, struct mygpu_span span);

/* These note an access and return the address. Hazards are the caller's to look
 * for beforehand. If memory runs out, that is noted in the batch.
 */
uint64_t mygpu_batch_use_storage(struct mygpu_batch *batch,
                                 struct mygpu_storage *storage,
                                 enum mygpu_access access);
uint64_t mygpu_batch_use(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                         enum mygpu_access access, uint32_t levels);

/* The span is what a buffer's access may reach. */
uint64_t mygpu_batch_use_span(struct mygpu_batch *batch,
                              struct mygpu_resource *rsc,
                              enum mygpu_access access, struct mygpu_span span);

/* The same for the most common access: a read of a texture, or of a span. */
static inline uint64_t
mygpu_batch_read(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                 struct mygpu_span span)
{
   const struct mygpu_storage *storage = mygpu_resource_peek(rsc);

   /* The batch holds a storage that it reads, so that one can be followed. */
   return batch->pass->uses.read[mygpu_uses_slot(storage)] == storage
             ? storage->va
             : mygpu_batch_use_span(batch, rsc, MYGPU_READ, span);
}

static inline bool
mygpu_batch_hazard(const struct mygpu_batch *batch,
                   struct pipe_resource *resource, enum mygpu_access access)
{
   return resource && mygpu_uses_hazard(
                         &batch->pass->uses,
                         mygpu_resource_peek(mygpu_resource(resource)), access);
}

/* Opens a block with at least this much room. */
bool mygpu_batch_add_block(struct mygpu_batch *batch, size_t size);

/* Returns memory for the host to fill, and gives the address at which the pass
 * sees it. If memory runs out, that is noted in the batch and both are null.
 */
static inline void *
mygpu_batch_alloc(struct mygpu_batch *batch, size_t size, uint64_t *address)
{
   size = ALIGN_POT(size, 16);
   *address = 0;
   if (size > batch->room.size && !mygpu_batch_add_block(batch, size))
      return NULL;

   batch->room.map -= size;
   batch->room.va -= size;
   batch->room.size -= size;
   *address = batch->room.va;
   return batch->room.map;
}

/* Where the host has written what is at an address, or NULL if it is no upload.
 */
const void *mygpu_batch_find_upload(const struct mygpu_batch *batch,
                                    uint64_t address);

/* Returns the data's address, where zeros pad it to padded_size. */
static inline uint64_t
mygpu_batch_upload_padded(struct mygpu_batch *batch, const void *data,
                          size_t size, size_t padded_size)
{
   uint64_t address = 0;
   uint8_t *to =
      size || padded_size
         ? mygpu_batch_alloc(batch, MAX2(size, padded_size), &address)
         : NULL;

   if (to && size)
      memcpy(to, data, size);
   if (to && padded_size > size)
      memset(to + size, 0, padded_size - size);
   return address;
}

static inline uint64_t
mygpu_batch_upload(struct mygpu_batch *batch, const void *data, size_t size)
{
   return mygpu_batch_upload_padded(batch, data, size, size);
}

static inline void
mygpu_batch_append(struct mygpu_batch *batch, enum mygpu_list list,
                   const void *item, size_t size)
{
   void *to = util_dynarray_grow_bytes(&batch->pass->lists[list], 1, size);

   if (to)
      memcpy(to, item, size);
   else
      batch->out_of_memory = true;
}

static inline unsigned
mygpu_batch_draw_count(const struct mygpu_batch *batch)
{
   return batch->pass->draws.count;
}

/* Moves the draws to a block with room for more. */
bool mygpu_batch_grow_draws(struct mygpu_batch *batch);

/* The place of the next record, which counts once the caller adds 1 to the
 * count. If memory runs out, that is noted in the batch and this is NULL.
 */
static inline struct mygpu_draw *
mygpu_batch_next_draw(struct mygpu_batch *batch)
{
   if (batch->pass->draws.count == batch->pass->draws.capacity &&
       !mygpu_batch_grow_draws(batch))
      return NULL;

   return &batch->pass->draws.records[batch->pass->draws.count];
}

static inline bool
mygpu_pass_has_work(const struct mygpu_recording *pass)
{
   return pass->draws.count || pass->cleared ||
          pass->lists[MYGPU_LIST_BEFORE].size ||
          pass->lists[MYGPU_LIST_AFTER].size;
}

static inline struct mygpu_room
mygpu_known_room(const struct mygpu_recording *pass)
{
   return (struct mygpu_room){pass->whole.bytes + pass->culled.bytes,
                              pass->whole.chunks + pass->culled.chunks};
}

static inline struct mygpu_shared *
mygpu_batch_shared(const struct mygpu_batch *batch)
{
   return batch->timeline->shared;
}

/* Adds a mygpu_watchdog to the batch, and returns its address. */
uint64_t mygpu_batch_upload_watchdog(struct mygpu_batch *batch);

/* Queues the copy of all that is uploaded and not yet copied. */
void mygpu_queue_uploads(struct mygpu_batch *batch);

/* The same, but leaves it to the next launch if there is little. */
struct mygpu_fetch mygpu_fetch_uploads(struct mygpu_batch *batch);

/* Notes that work up to a point uses an array of upload blocks. */
void mygpu_note_uploads(const struct util_dynarray *blocks, mygpu_point point);

/* Empties such an array. */
void mygpu_release_uploads(struct util_dynarray *blocks);
