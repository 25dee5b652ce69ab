/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The tile kernel: a block draws every primitive that touches its tile.
 *
 * Each warp owns one patch of 8x4 pixels in every 16x16, so a pixel's work is
 * ordered with no barrier. A warp tests primitives one by one, queues the quads
 * that survive, and calls the shader when it has enough for all its lanes.
 */

#include "kernels/depth_stencil.h"
#include "kernels/tile_memory.h"
#include "kernels/tile_walk.h"

#define PATCH_SIZE   ((int2)(8, 4))
#define PATCH_PERIOD (1 << MYGPU_MIN_TILE_SHIFT)
#define WARP_QUADS   (MYGPU_WARP_SIZE / 4)
#define QUEUE_SIZE   (2 * WARP_QUADS)

/* A primitive as one tile sees it, laid out for 16-byte loads. */
struct entry {
   /* Three edge functions, each followed by one word. */
   int4 edge0_box, edge1_flags, edge2_draw;
   int4 edge3_slot;
   float4 depth_plane;
   /* The tile's corner, from the primitive's origin. */
   float2 corner;
   struct mygpu_compare depth_compare;
};

struct quad {
   /* The slot, under the quad's column and row in the tile. */
   uint place;
   /* A byte for each pixel. */
   uint coverage;
} __attribute__((aligned(8)));

#define QUAD_BITS (MYGPU_MAX_TILE_SHIFT - 1)
static_assert(MYGPU_SLOT_BITS + 2 * QUAD_BITS <= 32,
              "a quad's place fits a word");

struct tile_state {
   struct entry entries[WALK_BATCH];
   /* For each entry, the warps that may have work in it. */
   uchar warps[WALK_BATCH];
   struct quad queues[BLOCK_WARPS][QUEUE_SIZE];
   struct walk_lists lists;
};

/* What a warp has in hand. All queued quads are from one draw. */
struct warp_state {
   uint draw;
   uint head, tail;
   uint samples_passed;
};

struct tile {
   constant struct mygpu_pass *pass;
   local struct tile_state *shared;
   int2 origin;
   uint layer;
   uint zs_format, samples;
};

static inline int2
tile_size(constant struct mygpu_pass *pass)
{
   return (int2)(1 << pass->tile_shift[0], 1 << pass->tile_shift[1]);
}

static inline int2
warp_offset(uint warp)
{
   return (int2)(warp & 1, warp >> 1) * PATCH_SIZE;
}

static inline int2
pixel_in_quad(uint lane)
{
   return (int2)(lane & 1, (lane >> 1) & 1);
}

static inline int2
pixel_in_patch(uint lane)
{
   return (int2)((lane >> 1) & 6, (lane >> 3) & 2) | pixel_in_quad(lane);
}

/* The corner of a warp's first patch that ends at or after a pixel. */
static inline int2
first_patch(uint warp, int2 pixel)
{
   const int2 offset = warp_offset(warp);

   return ((pixel - offset + PATCH_PERIOD - PATCH_SIZE) & -PATCH_PERIOD) +
          offset;
}

static inline uint
warps_in_box(int2 low, int2 high)
{
   uint warps = 0;

   for (uint warp = 0; warp < BLOCK_WARPS; warp++) {
      const int2 patch = first_patch(warp, low);
      warps |= patch.x <= high.x && patch.y <= high.y ? 1 << warp : 0;
   }

   return warps;
}

static inline bool
box_is_outside(edge_function e, int2 low, int2 high, int samples)
{
   low = low * samples;
   high = high * samples + samples - 1;

   return edge_at(
             e, (int2)(e.x > 0 ? high.x : low.x, e.y > 0 ? high.y : low.y)) < 0;
}

/* Returns the warps that may have work in it. */
static inline uint
make_entry(struct tile t, uint slot, local struct entry *entry)
{
   const global struct mygpu_prim *prim = &t.pass->prims[slot];
   const global struct mygpu_fragment_state *state =
      t.pass->draws[prim->draw].state.fragment;
   const struct mygpu_box box = t.pass->slot_boxes[slot];
   const uint flags = prim->flags | state->flags;
   const uint samples = tested_samples(flags, t.samples);

   const int2 low = max((int2)(box.x0, box.y0) - t.origin, 0);
   const int2 high =
      min((int2)(box.x1, box.y1) - t.origin, tile_size(t.pass) - 1);

   edge_function edges[4];
   bool outside = prim->layer != t.layer;

   for (uint i = 0; i < 4; i++) {
      const uint skipped = MYGPU_PRIM_POLYGON | (i & 1 ? MYGPU_PRIM_BAND : 0);
      const global int2 *corners = (const global int2 *)prim->corners;

      edges[i] =
         make_edge(corners[i], corners[(i + 1) % 4], t.origin, flags, samples);
      edges[i] = flags & skipped ? (int3)(0) : edges[i];
      outside |= box_is_outside(edges[i], low, high, samples);
   }

   *entry = (struct entry){
      (int4)(edges[0], low.x | low.y << 8 | high.x << 16 | high.y << 24),
      (int4)(edges[1], flags),
      (int4)(edges[2], prim->draw),
      (int4)(edges[3], slot),
      *(const global float4 *)&prim->depth,
      convert_float2(t.origin) - (float2)(prim->origin_x, prim->origin_y),
      state->depth_compare,
   };

   return outside ? 0 : warps_in_box(low, high);
}

/* Shades the oldest quads in the queue. */
static inline void
shade_quads(struct tile t, struct warp_state *w)
{
   const uint lane = mygpu_lane();
   const uint count = min(w->tail - w->head, (uint)WARP_QUADS);
   const bool live = lane / 4 < count;

   /* Spare lanes repeat the first quad, with nothing covered. */
   mygpu_warp_barrier();
   const struct quad quad =
      t.shared
         ->queues[mygpu_warp()][(w->head + (live ? lane / 4 : 0)) % QUEUE_SIZE];
   w->head += count;

   const int2 position =
      (int2)((quad.place >> MYGPU_SLOT_BITS) & BITFIELD_MASK(QUAD_BITS),
             quad.place >> (MYGPU_SLOT_BITS + QUAD_BITS));
   const int2 pixel = 2 * position + pixel_in_quad(lane);
   const uint coverage = live ? (quad.coverage >> (lane % 4 * 8)) & 0xff : 0;
   const uint same_pixel =
      mygpu_match_any(coverage ? pixel.x | pixel.y << 8 : ~0u);

   const global struct mygpu_draw *draw = &t.pass->draws[w->draw];
   w->samples_passed +=
      mygpu_call(draw->state.fragment->shader,
                 (uint8)(as_uint2((ulong)draw),
                         quad.place & BITFIELD_MASK(MYGPU_SLOT_BITS),
                         as_uint2(t.origin + pixel), coverage,
                         coverage ? mygpu_rank(same_pixel) : 0, 0));
   mygpu_warp_barrier();
}

static inline void
queue_quads(struct tile t, struct warp_state *w, uint slot, int2 pixel,
            uint coverage)
{
   const uint lane = mygpu_lane();

   coverage <<= lane % 4 * 8;
   coverage |= mygpu_shuffle_xor(coverage, 1);
   coverage |= mygpu_shuffle_xor(coverage, 2);

   const bool queues = coverage && lane % 4 == 0;
   const uint quads = mygpu_ballot(queues);

   if (queues) {
      t.shared
         ->queues[mygpu_warp()][(w->tail + mygpu_rank(quads)) % QUEUE_SIZE] =
         (struct quad){slot | (pixel.x / 2u | pixel.y / 2u << QUAD_BITS)
                                 << MYGPU_SLOT_BITS,
                       coverage};
   }

   w->tail += mygpu_bit_count(quads);
   if (w->tail - w->head >= WARP_QUADS)
      shade_quads(t, w);
}

static inline void
finish_draw(struct tile t, struct warp_state *w)
{
   if (w->tail != w->head)
      shade_quads(t, w);

   if (mygpu_any(w->samples_passed)) {
      const uint total = mygpu_reduce_add(w->samples_passed);

      if (mygpu_lane() == 0) {
         mygpu_atomic_add64(
            t.pass->draws[w->draw].state.fragment->samples_passed, total);
      }
      w->samples_passed = 0;
   }
}

/* The coverage rules that few primitives have. */
static inline uint
rare_coverage(struct tile t, uint slot, int2 pixel, uint flags)
{
   const global struct mygpu_prim *prim = &t.pass->prims[slot];
   const global struct mygpu_fragment_state *state =
      t.pass->draws[prim->draw].state.fragment;
   const global struct mygpu_stipple *extra =
      (const global struct mygpu_stipple *)(t.pass->arena + prim->extra);
   uint coverage = ~0u;

   if (flags & MYGPU_PRIM_POLYGON) {
      coverage = polygon_coverage((const global int2 *)(extra + 1),
                                  prim->corner_count, pixel, flags, t.samples);
   }

   if ((flags & MYGPU_PRIM_POLYGON_STIPPLE) &&
       !(state->polygon_pattern[pixel.y & 31] & (0x80000000 >> (pixel.x & 31))))
      coverage = 0;

   if (flags & MYGPU_PRIM_LINE_STIPPLE) {
      const int major = flags & MYGPU_PRIM_Y_MAJOR ? pixel.y : pixel.x;
      const uint counter = extra->pixels + abs(major - extra->start);

      if (!(state->line_pattern &
            BITFIELD_BIT(counter / state->line_repeat % 16)))
         coverage = 0;
   }

   return coverage;
}

static inline uint
edge_coverage(const local struct entry *entry, int2 pixel, uint flags,
              uint samples)
{
   int outside[MYGPU_MAX_SAMPLES] = {0};

   apply_edge(outside, entry->edge0_box.xyz, pixel, samples);
   apply_edge(outside, entry->edge1_flags.xyz, pixel, samples);
   apply_edge(outside, entry->edge2_draw.xyz, pixel, samples);
   if (flags & MYGPU_PRIM_QUAD)
      apply_edge(outside, entry->edge3_slot.xyz, pixel, samples);

   return coverage_of(outside, samples);
}

static inline int4
entry_box(const local struct entry *entry)
{
   return ((int4)(entry->edge0_box.w) >> (int4)(0, 8, 16, 24)) & 0xff;
}

static inline uint
pixel_coverage(struct tile t, const local struct entry *entry, int2 pixel)
{
   const uint flags = entry->edge1_flags.w;
   const int4 box = entry_box(entry);

   uint coverage = t.samples > 1 && (flags & MYGPU_PRIM_MULTISAMPLE)
                      ? edge_coverage(entry, pixel, flags, t.samples)
                      : edge_coverage(entry, pixel, flags, 1);

   if (flags & (MYGPU_PRIM_POLYGON | MYGPU_PRIM_POLYGON_STIPPLE |
                MYGPU_PRIM_LINE_STIPPLE))
      coverage &=
         rare_coverage(t, entry->edge3_slot.w, t.origin + pixel, flags);

   const bool in_box = (pixel.x >= box.x) & (pixel.y >= box.y) &
                       (pixel.x <= box.z) & (pixel.y <= box.w);
   return in_box ? coverage & (flags >> MYGPU_TEST_SAMPLE_MASK_SHIFT) : 0;
}

static inline uint
test_early(struct tile t, const local struct entry *entry, int2 pixel,
           uint coverage)
{
   const uint flags = entry->edge1_flags.w;
   const struct mygpu_tile_layout layout = t.pass->tiles[MYGPU_ZS_ATTACHMENT];
   const uint at = layout.offset + pixel.y * layout.pitch +
                   pixel.x * t.samples * mygpu_zs_size(t.zs_format);
   float z[MYGPU_MAX_SAMPLES];

   for (uint s = 0; s < t.samples; s++) {
      z[s] = sample_depth(entry->depth_plane.xyz,
                          entry->corner + convert_float2(pixel), s,
                          tested_samples(flags, t.samples));
   }

   const struct zs_test test = {
      .draw = &t.pass->draws[entry->edge2_draw.w],
      .prim = &t.pass->prims[entry->edge3_slot.w],
      .flags = flags,
      .depth_compare = entry->depth_compare,
      .reference = -1,
      .format = t.zs_format,
   };
   return test_depth_stencil(test, (local uchar *)(size_t)at, z, coverage,
                             t.samples);
}

static inline void
draw_patch(struct tile t, struct warp_state *w, const local struct entry *entry,
           int2 patch)
{
   const int2 pixel = patch + pixel_in_patch(mygpu_lane());
   uint coverage = pixel_coverage(t, entry, pixel);

   if (!mygpu_any(coverage))
      return;

   const uint draw = mygpu_read_first(entry->edge2_draw.w);
   if (draw != w->draw) {
      finish_draw(t, w);
      w->draw = draw;
   }

   const uint flags = entry->edge1_flags.w;
   if (!(flags & MYGPU_TEST_LATE)) {
      coverage = test_early(t, entry, pixel, coverage);
      if (flags & MYGPU_TEST_COUNT)
         w->samples_passed += mygpu_bit_count(coverage);
   }

   if ((flags & MYGPU_TEST_SHADE) && mygpu_any(coverage))
      queue_quads(t, w, entry->edge3_slot.w, pixel, coverage);
}

static inline void
draw_entry(struct tile t, struct warp_state *w, const local struct entry *entry)
{
   if (t.samples > 1) {
      draw_patch(t, w, entry, warp_offset(mygpu_warp()));
      return;
   }

   int2 patch = first_patch(mygpu_warp(), entry_box(entry).xy);
   const int first_x = patch.x;

   do {
      draw_patch(t, w, entry, patch);

      patch.x += PATCH_PERIOD;
      if (patch.x > entry_box(entry).z)
         patch = (int2)(first_x, patch.y + PATCH_PERIOD);
   } while (patch.y <= entry_box(entry).w);
}

static inline void
draw_batch(struct tile t, struct warp_state *w, uint slot, uint count)
{
   const uint thread = get_local_id(0);

   t.shared->warps[thread] =
      thread < count ? make_entry(t, slot, &t.shared->entries[thread]) : 0;
   mygpu_block_barrier();

   for (uint first = 0; first < count; first += MYGPU_WARP_SIZE) {
      const uint warps = t.shared->warps[first + mygpu_lane()];

      for (uint left = mygpu_ballot(warps & BITFIELD_BIT(mygpu_warp())); left;
           left &= left - 1)
         draw_entry(t, w, &t.shared->entries[first + mygpu_find_lsb(left)]);
   }
   mygpu_block_barrier();
}

static inline void
draw_tile(struct tile t)
{
   struct walk walk = {0};
   struct warp_state w = {0};

   for (;;) {
      const bool first = walk.slots.next == 0;
      uint slot;
      const uint count =
         walk_next_batch(t.pass, &walk, &t.shared->lists, t.origin,
                         t.origin + tile_size(t.pass) - 1, &slot);

      if (!count)
         break;
      if (first)
         transfer_tile(t.pass, (int3)(t.origin, t.layer), TILE_LOAD);
      draw_batch(t, &w, slot, count);
   }

   if (walk.slots.end) {
      finish_draw(t, &w);
      mygpu_block_barrier();
      transfer_tile(t.pass, (int3)(t.origin, t.layer), TILE_STORE);
   } else {
      transfer_tile(t.pass, (int3)(t.origin, t.layer), TILE_CLEAR);
   }
}

/* The grid is smaller than the target only when shaders need scratch memory.
 * The variants have 1, 4 and 8 samples.
 */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_tile(constant struct mygpu_pass *pass, uint zs_format__5, uint samples__3)
{
   local struct tile_state shared;
   const uint samples = samples__3 ? 4 * samples__3 : 1;

   for (uint layer = get_group_id(2); layer < pass->layers;
        layer += get_num_groups(2)) {
      for (uint y = get_group_id(1) << pass->tile_shift[1]; y < pass->height;
           y += get_num_groups(1) << pass->tile_shift[1]) {
         for (uint x = get_group_id(0) << pass->tile_shift[0]; x < pass->width;
              x += get_num_groups(0) << pass->tile_shift[0]) {
            draw_tile((struct tile){pass, &shared, (int2)(x, y), layer,
                                    zs_format__5, samples});
         }
      }
   }
}
