/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipeline_setup.h"

#include "util/u_viewport.h"

#include "pass/mygpu_framebuffer.h"

static uint32_t
setup_flags(const struct mygpu_bound *bound)
{
   const struct pipe_rasterizer_state *rast = bound->rasterizer;
   const enum mygpu_zs_format zs = mygpu_shape_zs_format(&bound->shape);
   const struct mygpu_shader *fs = bound->stages[MESA_SHADER_FRAGMENT].shader;

#define FLAG(name, condition) ((condition) ? MYGPU_SETUP_##name : 0)
   return FLAG(FRONT_CCW, rast->front_ccw) |
          FLAG(PROVOKE_FIRST, rast->flatshade_first) |
          FLAG(HALF_Z, rast->clip_halfz) |
          FLAG(BOTTOM_EDGE, rast->bottom_edge_rule) |
          FLAG(MULTISAMPLE, mygpu_is_multisampled(bound)) |
          FLAG(FLOAT_DEPTH, !mygpu_depth_scale(zs)) |
          FLAG(POLYGON_STIPPLE, rast->poly_stipple_enable) |
          FLAG(LINE_STIPPLE, rast->line_stipple_enable &&
                                mygpu_draws(bound, PIPE_POLYGON_MODE_LINE)) |
          FLAG(LINE_SMOOTH, mygpu_smooths_lines(bound)) |
          FLAG(POINT_SMOOTH, mygpu_smooths_points(bound)) |
          FLAG(POINT_SPRITE, rast->point_quad_rasterization) |
          FLAG(SPRITE_FLIP,
               rast->sprite_coord_mode == PIPE_SPRITE_COORD_LOWER_LEFT) |
          FLAG(CLIP_WIDE, rast->point_line_tri_clip) |
          FLAG(KEEP_POSITIONS, fs && fs->nir->info.linear_varyings);
#undef FLAG
}

/* The guard band along one axis, in normalised coordinates. */
static void
guard_limits(float scale, float translate, float *low, float *high)
{
   const float a = (MYGPU_GUARD_MIN - translate) / scale;
   const float b = (MYGPU_GUARD_MAX - translate) / scale;

   *low = MIN2(a, b);
   *high = MAX2(a, b);
}

/* The first pixel whose centre is past a window coordinate. */
static int
pixel_from(float coordinate)
{
   return CLAMP(ceilf(coordinate - 0.5f), 0, MYGPU_MAX_SIZE);
}

static struct mygpu_box
cut_box(struct mygpu_box box, int x0, int y0, int x_end, int y_end)
{
   return (struct mygpu_box){MAX2(box.x0, x0), MAX2(box.y0, y0),
                             MIN2(box.x1, x_end - 1), MIN2(box.y1, y_end - 1)};
}

static void
describe_viewport(const struct mygpu_bound *bound, unsigned i,
                  struct mygpu_viewport *s)
{
   const float *scale = bound->viewports[i].scale,
               *centre = bound->viewports[i].translate;
   const struct pipe_scissor_state *scissor = &bound->scissors[i];

   /* A viewport with no area has empty boxes. */
   *s = (struct mygpu_viewport){.scissor.x1 = -1, .scissored_view.x1 = -1};
   if (!scale[0] || !scale[1])
      return;

   memcpy(s->scale, scale, sizeof(s->scale));
   memcpy(s->translate, centre, sizeof(s->translate));
   util_viewport_zmin_zmax(&bound->viewports[i], bound->rasterizer->clip_halfz,
                           &s->depth_min, &s->depth_max);

   guard_limits(scale[0], centre[0], &s->guard.x0, &s->guard.x1);
   guard_limits(scale[1], centre[1], &s->guard.y0, &s->guard.y1);
   s->view =
      (struct mygpu_clip_limits){MAX2(s->guard.x0, -1), MIN2(s->guard.x1, 1),
                                 MAX2(s->guard.y0, -1), MIN2(s->guard.y1, 1)};

   s->scissor =
      (struct mygpu_box){0, 0, bound->shape.width - 1, bound->shape.height - 1};
   if (bound->rasterizer->scissor) {
      s->scissor = cut_box(s->scissor, MIN2(scissor->minx, MYGPU_MAX_SIZE),
                           MIN2(scissor->miny, MYGPU_MAX_SIZE),
                           MIN2(scissor->maxx, MYGPU_MAX_SIZE),
                           MIN2(scissor->maxy, MYGPU_MAX_SIZE));
   }

   s->scissored_view =
      cut_box(s->scissor, pixel_from(centre[0] - fabsf(scale[0])),
              pixel_from(centre[1] - fabsf(scale[1])),
              pixel_from(centre[0] + fabsf(scale[0])),
              pixel_from(centre[1] + fabsf(scale[1])));
}

/* The margin is for rounding. */
static float
safe_reach(const struct mygpu_clip_limits *guard)
{
   return 0.99f * MAX2(MIN4(-guard->x0, guard->x1, -guard->y0, guard->y1), 0);
}

static uint32_t
offset_if_written(uint64_t slots, gl_varying_slot slot)
{
   return slots & BITFIELD64_BIT(slot) ? mygpu_slot_offset(slots, slot) : 0;
}

static void
describe_vertices(const struct mygpu_bound *bound, struct mygpu_setup_state *s)
{
   const struct pipe_rasterizer_state *rast = bound->rasterizer;
   const shader_info *info = &mygpu_last_shader(bound)->nir->info;
   const uint64_t slots = mygpu_last_shader(bound)->slots;

   s->vertex_size = mygpu_vertex_size(slots);
   s->clip_offset = offset_if_written(slots, VARYING_SLOT_CLIP_DIST0);
   s->edge_flag_offset = offset_if_written(slots, VARYING_SLOT_EDGE);
   s->layer_offset = offset_if_written(slots, VARYING_SLOT_LAYER);
   s->viewport_offset = offset_if_written(slots, VARYING_SLOT_VIEWPORT);
   if (rast->point_size_per_vertex)
      s->point_size_offset = offset_if_written(slots, VARYING_SLOT_PSIZ);

   /* Cull distances follow the clip distances in one array. */
   const uint32_t written =
      BITFIELD_MASK(4 * util_bitcount64(slots & (VARYING_BIT_CLIP_DIST0 |
                                                 VARYING_BIT_CLIP_DIST1)));
   const uint32_t clips = BITFIELD_MASK(info->clip_distance_array_size);
   const uint32_t culls = BITFIELD_RANGE(info->clip_distance_array_size,
                                         info->cull_distance_array_size);

   s->planes = BITFIELD_MASK(4) | rast->depth_clip_near << 4 |
               rast->depth_clip_far << 5 |
               (rast->clip_plane_enable & clips & written)
                  << MYGPU_FRUSTUM_PLANES;
   s->cull_planes = (culls & written) << MYGPU_FRUSTUM_PLANES;
}

/* Follows the layout in kernels/draw.h. */
static void
describe_assembly(const struct mygpu_bound *bound,
                  const struct mygpu_gs_state *state,
                  struct mygpu_setup_state *s)
{
   const struct mygpu_stage *input = &bound->stages[mygpu_input_stage(bound)];
   const struct mygpu_shader *gs = bound->stages[MESA_SHADER_GEOMETRY].shader;

   s->input_size = mygpu_vertex_size(input->shader->slots);
   s->input_corners = gs ? gs->nir->info.gs.vertices_in : s->corners;

   s->cost.slots = s->edges * (gs ? state->invocations * state->prims : 1);
   s->cost.bytes = s->input_corners * s->input_size * (gs ? 1 : s->edges) +
                   s->cost.slots * s->extra_size;
   if (gs)
      s->cost.bytes += sizeof(struct mygpu_gs_input) +
                       state->invocations * state->output_size;
}

static enum mygpu_fill
face_fill(bool culled, unsigned mode)
{
   return culled                            ? MYGPU_FILL_CULL
          : mode == PIPE_POLYGON_MODE_LINE  ? MYGPU_FILL_LINE
          : mode == PIPE_POLYGON_MODE_POINT ? MYGPU_FILL_POINT
                                            : MYGPU_FILL_SOLID;
}

static void
describe_polygons(const struct mygpu_bound *bound, struct mygpu_setup_state *s)
{
   const struct pipe_rasterizer_state *rast = bound->rasterizer;
   const float depth_scale =
      mygpu_depth_scale(mygpu_shape_zs_format(&bound->shape));

   s->front_fill =
      face_fill(rast->cull_face & PIPE_FACE_FRONT, rast->fill_front);
   s->back_fill = face_fill(rast->cull_face & PIPE_FACE_BACK, rast->fill_back);
   if (mygpu_draws(bound, PIPE_POLYGON_MODE_LINE) ||
       mygpu_draws(bound, PIPE_POLYGON_MODE_POINT))
      s->edges = 3;

   s->offset_fills = rast->offset_tri << MYGPU_FILL_SOLID |
                     rast->offset_line << MYGPU_FILL_LINE |
                     rast->offset_point << MYGPU_FILL_POINT;
   s->offset_scale = rast->offset_scale;
   s->offset_clamp = rast->offset_clamp;

   /* Two steps, so that rounding cannot hide a unit. */
   s->offset_units = rast->offset_units * (depth_scale ? 2 / depth_scale : 1);

   s->extra_size += (3 + util_bitcount(s->planes)) * sizeof(int32_t[2]);
}

void
mygpu_derive_setup(struct mygpu_pipeline *pipeline,
                   const struct mygpu_bound *bound)
{
   struct mygpu_setup_state *s = &pipeline->setup;

   s->flags =
      setup_flags(bound) | (pipeline->rasterizes ? 0 : MYGPU_SETUP_DISCARD);
   s->corners = bound->corners;
   s->edges = 1;
   s->extra_size = sizeof(struct mygpu_stipple);
   s->samples = mygpu_is_multisampled(bound) ? bound->shape.samples : 1;
   s->last_layer = bound->shape.layers - 1;
   s->point_size = bound->rasterizer->point_size;
   s->line_width = MIN2(bound->rasterizer->line_width, MYGPU_MAX_WIDTH);

   describe_vertices(bound, s);
   if (s->corners == 3)
      describe_polygons(bound, s);
   s->extra_size = ALIGN_POT(s->extra_size, 16);
   describe_assembly(bound, &pipeline->gs, s);
}

void
mygpu_add_viewports(struct mygpu_setup_state *s,
                    const struct mygpu_bound *bound)
{
   for (unsigned i = 0; i < mygpu_viewport_count(s); i++) {
      describe_viewport(bound, i, &s->viewports[i]);
      s->viewports[i].safe_reach = safe_reach(&s->viewports[i].guard);
   }
}
