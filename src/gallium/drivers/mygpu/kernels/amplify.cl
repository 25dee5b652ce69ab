/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The stages that turn one primitive into many, up to their outputs. */

#include "kernels/block.h"
#include "kernels/shade_vertices.h"

/* An output that the control shader leaves unset must not show what the arena
 * last held. The patch's lanes share the work.
 */
static inline void
clear_control_outputs(const global struct mygpu_tess_state *tess,
                      global struct mygpu_patch *patch, uint lane)
{
   for (uint i = sizeof(*patch) / sizeof(uint4) + lane;
        i < tess->inputs_offset / sizeof(uint4); i += tess->cost.slots)
      ((global uint4 *)patch)[i] = 0;
}

static inline void
run_patch_chunk(constant struct mygpu_pass *pass, uint chunk)
{
   const global struct mygpu_draw *draw =
      &pass->draws[draw_of_chunk(pass, MYGPU_FRONT, chunk)];
   const global struct mygpu_share *share = &draw->shares[MYGPU_FRONT];
   const global struct mygpu_tess_state *tess = draw->state.tess;

   const uint slot =
      (chunk - share->first_chunk) * MYGPU_CHUNK_SLOTS + mygpu_lane();
   const uint patch = slot >> mygpu_find_lsb(tess->cost.slots);
   const uint vertex = slot & (tess->cost.slots - 1);
   const bool live = patch < share->count;
   const uint at = patch_offset(draw, patch);
   global struct mygpu_patch *header =
      (global struct mygpu_patch *)(pass->arena + at);

   const uint2 place = locate_item(share, patch, patches_per_instance(draw));
   if (live && vertex == 0) {
      *header = tess->defaults;
      header->primitive_id = place.y;
   }
   if (live)
      clear_control_outputs(tess, header, vertex);

   call_vertex_stage(
      tess->vertex_shader, draw, pass->arena,
      fetch_vertex_ids(draw, place.y * tess->input_vertices + vertex).x,
      place.x,
      live && vertex < tess->input_vertices
         ? at + tess->inputs_offset + vertex * tess->input_size
         : MYGPU_IDLE_LANE);
   mygpu_warp_barrier();

   if (tess->control_shader) {
      call_vertex_stage(
         tess->control_shader, draw, pass->arena, vertex,
         at + tess->inputs_offset,
         live && vertex < tess->output_vertices ? at : MYGPU_IDLE_LANE);
      mygpu_warp_barrier();
   }

   if (live && vertex == 0) {
      draw_runs(draw, pass->arena)[patch] = (struct mygpu_run){
         .start = at, .length = count_tessellated(header, tess->mode)};
   }
}

/* A warp runs the vertex and control shaders of whole patches, so that their
 * barriers cost nothing.
 */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_run_patches(constant struct mygpu_pass *pass)
{
   for (uint chunk = get_group_id(0) * BLOCK_WARPS + mygpu_warp();
        chunk < pass->progress[MYGPU_FRONT].chunks;
        chunk += get_num_groups(0) * BLOCK_WARPS)
      run_patch_chunk(pass, chunk);
}

/* A block numbers the primitives of a draw's patches. */
KERNEL(MYGPU_CALLER_THREADS)
mygpu_sum_patches(constant struct mygpu_pass *pass, const global uint *list)
{
   local uint sums[BLOCK_WARPS];
   const uint index = list[get_group_id(0)];

   if (!draw_is_in_round(pass, MYGPU_FRONT, index))
      return;

   global struct mygpu_draw *draw = &pass->draws[index];
   global struct mygpu_run *runs = draw_runs(draw, pass->arena);
   const uint patches = draw->shares[MYGPU_FRONT].count;
   uint prims = 0;

   for (uint first = 0; first < patches; first += MYGPU_CALLER_THREADS) {
      const uint i = first + get_local_id(0);
      const uint before =
         block_scan(i < patches ? runs[i].length : 0, sums, &prims);

      if (i < patches)
         runs[i].first_prim = before;
   }

   if (get_local_id(0) == 0) {
      draw->prims = prims;
      draw->run_count = patches;
      add_to_counter(draw, MYGPU_COUNT_PATCHES, patches);
      add_to_counter(draw, MYGPU_COUNT_PRIMS, patches);
      add_to_counter(draw, MYGPU_COUNT_VS,
                     patches * draw->state.tess->input_vertices);
   }
}

/* Puts a primitive's vertices in the order that the shader indexes them. */
static inline struct mygpu_gs_input
gs_input(uint corners, uint3 at, uint3 adjacent, uint primitive_id)
{
   if (corners == 4)
      return (struct mygpu_gs_input){{adjacent.x, at.x, at.y, adjacent.y},
                                     primitive_id};
   if (corners == 6) {
      return (struct mygpu_gs_input){
         {at.x, adjacent.x, at.y, adjacent.y, at.z, adjacent.z}, primitive_id};
   }
   return (struct mygpu_gs_input){{at.x, at.y, at.z}, primitive_id};
}

/* The draw has a chunk for each 32 slots, so enough for each 32 inputs. */
static inline void
run_gs_chunk(constant struct mygpu_pass *pass, uint chunk,
             local struct vertex_table *table)
{
   const global struct mygpu_draw *draw =
      &pass->draws[draw_of_chunk(pass, MYGPU_BACK, chunk)];
   const global struct mygpu_share *share = &draw->shares[MYGPU_BACK];
   const global struct mygpu_setup_state *state = draw->state.setup;
   const global struct mygpu_gs_state *gs = draw->state.gs;
   const uint first = (chunk - share->first_chunk) * MYGPU_CHUNK_SLOTS;

   if (!gs || first >= share->count)
      return;

   const uint prim = first + mygpu_lane();
   const bool live = prim < share->count;
   const struct assembly a =
      assemble(draw, pass->arena, live ? prim : first, true);

   const bool adjacency = state->input_corners > 3;
   const uint corners = state->input_corners >> adjacency;
   uint base = input_vertices_offset(draw, first);
   uint3 at = 0, adjacent = 0;

   for (uint round = 0; round <= adjacency; round++) {
      const uint3 places =
         base + state->input_size *
                   shade_vertices(draw, pass->arena, round ? a.adjacent : a.ids,
                                  a.input, live ? corners : 0,
                                  whole_vertices(draw, base), table);

      at = round ? at : places;
      adjacent = places;
      base += min(share->count - first, (uint)MYGPU_CHUNK_SLOTS) * corners *
              state->input_size;
   }

   if (live) {
      *(global struct mygpu_gs_input *)(pass->arena +
                                        gs_input_offset(draw, prim)) =
         gs_input(state->input_corners, at, adjacent, a.primitive_id);
   }

   for (uint i = 0; i < gs->invocations; i++) {
      call_vertex_stage(
         gs->shader, draw, pass->arena, i, gs_input_offset(draw, prim),
         live ? gs_output_offset(draw, prim * gs->invocations + i)
              : MYGPU_IDLE_LANE);
   }
}

KERNEL(MYGPU_CALLER_THREADS)
mygpu_run_gs(constant struct mygpu_pass *pass)
{
   local struct vertex_table tables[BLOCK_WARPS];

   for (uint chunk = get_group_id(0) * BLOCK_WARPS + mygpu_warp();
        chunk < pass->progress[MYGPU_BACK].chunks;
        chunk += get_num_groups(0) * BLOCK_WARPS)
      run_gs_chunk(pass, chunk, &tables[mygpu_warp()]);
}
