/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cull kernel runs only the positions of large draws, and lists in API
 * order the triangles that may cover a sample. The geometry kernel then shades,
 * sets up and gives memory to those alone.
 *
 * It must keep all that set-up would keep, or a frame would depend on whether
 * it ran. It may keep more.
 */

#include "kernels/cull_stage.h"
#include "kernels/fetch.h"
#include "kernels/plan.h"
#include "kernels/splat.h"

/* A vertex shader's culling variant ends in this. */
uint
mygpu_filter_triangles(const global struct mygpu_draw *draw, local uchar *warp,
                       uint tail, uint prim, float4 p, float4 q, float4 r)
{
   const float4 positions[3] = {p, q, r};

   return filter_triangles(draw, (local struct cull_warp *)warp, tail, prim,
                           positions);
}

/* The second test. The corners have the filter's bias. */
static inline bool
may_cover(struct cull_filter f, int2 a, int2 b, int2 c, bool live)
{
   const int2 low = (max(min(a, min(b, c)), f.view_low) - f.to_grid - 1) >>
                    MYGPU_SUBPIXEL_BITS;
   const int2 high =
      (min(max(a, max(b, c)), f.view_high) + f.to_grid) >> MYGPU_SUBPIXEL_BITS;
   const bool reversed = small_area(a, b, c) < 0;

   return may_hit_a_sample(a, reversed ? c : b, reversed ? b : c, low, high,
                           f.slack, live ? f.samples : 0) &
          live;
}

static inline struct window_point
unqueue_corner(struct shaded v, struct queued_corner corner)
{
   const struct clip_point point = {(float4)(0, 0, corner.z, corner.w)};

   return (struct window_point){corner.xy - as_int(SNAP_BIAS),
                                project(v.viewport, point).z};
}

/* Sets a triangle of a depth pass up as the geometry kernel would, and returns
 * whether it became a splat. The whole warp must call this.
 */
static inline bool
splat_queued(constant struct mygpu_pass *pass,
             const global struct mygpu_setup_state *state,
             struct queued_corner a, struct queued_corner b,
             struct queued_corner c, bool live)
{
   const struct shaded v = {state, state->viewports};
   struct shape shape = new_shape(state);
   struct outline o;

   /* These need outputs other than the position. */
   if (has_user_planes(state) | state->cull_planes | state->layer_offset)
      live = false;

   outline_triangle(&o, unqueue_corner(v, a), unqueue_corner(v, b),
                    unqueue_corner(v, c));

   const int area = small_area(o.a.xy, o.b.xy, o.c.xy);
   float offset = 0;

   live = setup_solid(&shape, v, &o, area,
                      live & (fmax(a.w, fmax(b.w, c.w)) < HUGE_W));
   shape.prim.layer = state->first_layer;
   set_triangle_planes(&shape, &o, area);
   if (state->offset_fills & BITFIELD_BIT(MYGPU_FILL_SOLID))
      offset = polygon_offset(state, shape.prim.depth, &o);
   shape.prim.depth.at_origin += offset;

   return splat_triangle(pass, &shape.prim, live);
}

/* Gives some queued triangles the second test, with a lane for each. Lists
 * those that pass, and returns how many did.
 */
static inline uint
sift_queued(constant struct mygpu_pass *pass, global struct mygpu_draw *draw,
            const local struct cull_warp *warp, uint head, uint count,
            global ushort *lists, uint listed)
{
   const bool live = count == MYGPU_WARP_SIZE || mygpu_lane() < count;
   const uint at = (head + (live ? mygpu_lane() : 0)) % CULL_QUEUE;
   const uint prim = warp->prims[at];
   const bool untested = live & !!(prim & QUEUED_UNTESTED);
   const struct queued_corner a = warp->corners[0][at],
                              b = warp->corners[1][at],
                              c = warp->corners[2][at];
   bool covers = may_cover(warp->filter, a.xy, b.xy, c.xy, live & !untested);

   if (pass->depth.splat_capacity)
      covers &= !splat_queued(pass, draw->state.setup, a, b, c, covers);
   if (untested)
      draw->survivors.may_be_clipped = true;

   const uint lanes = mygpu_ballot(covers | untested);

   if (covers | untested)
      lists[listed + mygpu_rank(lanes)] = prim & ~QUEUED_UNTESTED;
   return mygpu_bit_count(lanes);
}

/* Returns the number of survivors. */
static inline uint
cull_lot(constant struct mygpu_pass *pass,
         constant struct mygpu_culling *culling, uint lot,
         local struct cull_warp *warp)
{
   const uint shift = culling->lot_shift;
   uint index = 0;

   WARP_SEARCH(index, culling->draw_count, i,
               culling->draws[i].first_lot <= lot);

   const struct mygpu_culled_draw culled = culling->draws[index];
   global struct mygpu_draw *draw = &pass->draws[culled.draw];
   const uint2 place = locate_lot(draw, lot - culled.first_lot, shift);
   const uint prims = min(draw->prims - place.y, 1u << shift);
   const uint chunks = DIV_ROUND_UP(prims, MYGPU_CHUNK_SLOTS);
   const struct corner_walk walk = walk_corners(draw, place.y, prims);
   uint head = 0, tail = 0, listed = lot << shift;

   warp->filter = make_filter(draw->state.setup);

   for (uint first = 0; first < chunks; first += STAGED_CHUNKS) {
      uint staged = (size_t)&warp->staged[0][mygpu_lane()];
      uint left = min(chunks - first, (uint)STAGED_CHUNKS);

      stage_chunks(draw, walk, first, prims, warp);

      do {
         mygpu_warp_barrier();
         tail = mygpu_read_first(mygpu_call(
            culled.shader, (uint8)(as_uint2((ulong)draw), staged, place.x,
                                   (size_t)warp, tail, 0, 0)));
         mygpu_warp_barrier();

         if (tail - head >= MYGPU_WARP_SIZE) {
            listed += sift_queued(pass, draw, warp, head, MYGPU_WARP_SIZE,
                                  culling->survivors, listed);
            head += MYGPU_WARP_SIZE;
         }
         staged += sizeof(warp->staged[0]);
      } while (--left);
   }

   if (tail != head) {
      listed += sift_queued(pass, draw, warp, head, tail - head,
                            culling->survivors, listed);
   }

   mygpu_warp_barrier();
   return listed - (lot << shift);
}

/* Turns each lot's count of survivors into the number before them. */
static inline void
number_survivors(constant struct mygpu_culling *culling, local uint *sums)
{
   const uint lots = culling->lot_count;
   uint total = 0;

   for (uint first = 0; first <= lots; first += 4 * MYGPU_CALLER_THREADS) {
      const uint lot = first + 4 * get_local_id(0);
      global uint4 *words = (global uint4 *)&culling->lot_table[lot];

      /* What lies past the last lot changes only what follows the total. */
      const uint4 n = lot < lots ? *words : 0;
      const uint before = block_scan(n.x + n.y + n.z + n.w, sums, &total);

      if (lot <= lots)
         *words = before + (uint4)(0, n.x, n.x + n.y, n.x + n.y + n.z);
   }
}

#define ITSELF (~0u)

/* Survivors that are as few as one in this many seldom share a vertex. */
#define SPARSE_SURVIVORS 8

static inline void
describe_survivors(constant struct mygpu_pass *pass,
                   constant struct mygpu_culling *culling,
                   struct mygpu_twin twin)
{
   const struct mygpu_culled_draw culled = culling->draws[twin.original];
   const global struct mygpu_draw *draw = &pass->draws[culled.draw];
   global struct mygpu_draw *described =
      &pass->draws[twin.draw == ITSELF ? culled.draw : twin.draw];
   const uint flags = described->state.setup->flags;
   const uint shift = culling->lot_shift;
   const uint lots =
      mygpu_lots_per_instance(draw->prims, shift) * draw->instances;
   global uint *before = &culling->lot_table[culled.first_lot];
   const uint count = before[lots] - before[0];
   const bool may_be_clipped =
      draw->survivors.may_be_clipped | has_user_planes(draw->state.setup);

   described->survivors = (struct mygpu_survivors){
      .before_lot = before,
      .lists = &culling->survivors[culled.first_lot << shift],
      .lots = lots,
      .lot_shift = shift,
      .count = count,
      .may_be_clipped = may_be_clipped,
      .drops_positions =
         !may_be_clipped & !(flags & MYGPU_SETUP_KEEP_POSITIONS),
      .is_unshared = (count < (lots << shift) / SPARSE_SURVIVORS) |
                     !!(flags & MYGPU_SETUP_SHORT_SHADER),
   };
}

/* The block that finishes last sums up. If there is a report to make, it also
 * does the work of mygpu_plan_back, which saves a launch.
 */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_cull(constant struct mygpu_joined_culling *passes,
           constant struct mygpu_fetch *fetch)
{
   constant struct mygpu_culled_pass *row =
      &passes->rows[(uint)get_group_id(1)];
   constant struct mygpu_pass *pass = &row->pass;
   constant struct mygpu_culling *culling = &row->culling;
   local struct cull_warp warps[MYGPU_CULL_WARPS];
   local uint sums[BLOCK_WARPS], ticket;

   /* The grid is as wide as the largest pass needs. */
   const uint blocks = min((uint)get_num_groups(0),
                           DIV_ROUND_UP(culling->lot_count, MYGPU_CULL_WARPS));

   if (get_group_id(0) >= blocks)
      return;

   fetch_uploads(fetch, &ticket);

   for (uint lot = get_group_id(0) * MYGPU_CULL_WARPS + mygpu_warp();
        lot < culling->lot_count; lot += get_num_groups(0) * MYGPU_CULL_WARPS) {
      culling->lot_table[lot] =
         cull_lot(pass, culling, lot, &warps[mygpu_warp()]);
   }

   if (!block_is_last(&culling->end->finished_blocks, blocks, &ticket))
      return;

   const struct mygpu_cull_end end = *culling->end;

   number_survivors(culling, sums);
   mygpu_block_barrier();

   for (uint i = get_local_id(0); i < culling->draw_count + end.twin_count;
        i += MYGPU_CALLER_THREADS) {
      describe_survivors(pass, culling,
                         i < culling->draw_count
                            ? (struct mygpu_twin){ITSELF, i}
                            : end.twins[i - culling->draw_count]);
   }
   mygpu_block_barrier();

   if (!end.report)
      return;

   if (pass->depth.splat_capacity && get_local_id(0) == 0)
      end.report->splats = pass->depth.work->splats;
   plan_back(pass, end.budget, end.report, sums);
}
