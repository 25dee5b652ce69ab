/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "reference_sampler.h"

#include <math.h>

#include "util/format/u_format.h"
#include "util/u_resource.h"

#define TIE_MARGIN 0.01

struct place {
   const struct reference_lookup *lookup;
   double coord[3];
   int layer, face;
   unsigned level;
   bool tied;
};

unsigned
reference_dims(enum pipe_texture_target target)
{
   if (target == PIPE_TEXTURE_1D || target == PIPE_TEXTURE_1D_ARRAY)
      return 1;

   return target == PIPE_TEXTURE_3D ? 3 : 2;
}

static bool
is_cube(const struct pipe_sampler_view *view)
{
   return view->target == PIPE_TEXTURE_CUBE ||
          view->target == PIPE_TEXTURE_CUBE_ARRAY;
}

static int
level_size(const struct place *place, unsigned axis)
{
   const struct pipe_resource *texture = place->lookup->view->texture;
   const unsigned sizes[] = {texture->width0, texture->height0,
                             texture->depth0};

   return (int)u_minify(sizes[axis], place->level);
}

static int
round_down(struct place *place, double value)
{
   place->tied |= fabs(value - round(value)) < TIE_MARGIN;
   return (int)floor(value);
}

static int
select_face(const double r[3], double st[2])
{
   const double x = r[0], y = r[1], z = r[2];
   const double table[6][2] = {{-z, -y}, {z, -y}, {x, z},
                               {x, -z},  {x, -y}, {-x, -y}};
   int axis = fabs(x) > fabs(y) ? 0 : 1;

   if (fabs(z) >= fabs(r[axis]))
      axis = 2;

   const int face = 2 * axis + (r[axis] < 0);
   for (unsigned i = 0; i < 2; i++)
      st[i] = (table[face][i] / fabs(r[axis]) + 1) / 2;
   return face;
}

/* Looks through the centre of a texel that lies off its face. */
static int
cross_edge(int face, int index[3], int size)
{
   const double s = (2.0 * index[0] + 1) / size - 1;
   const double t = (2.0 * index[1] + 1) / size - 1;
   const double directions[6][3] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                                    {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
   double st[2];

   face = select_face(directions[face], st);
   for (unsigned i = 0; i < 2; i++)
      index[i] = (int)floor(st[i] * size);
   return face;
}

static int
mirror(int i)
{
   return i >= 0 ? i : -(1 + i);
}

static int
modulo(int i, int n)
{
   return (i % n + n) % n;
}

/* A result outside the texture stands for the border. */
static int
wrap(unsigned mode, int i, int size, bool linear)
{
   switch (mode) {
   case PIPE_TEX_WRAP_REPEAT:
      return modulo(i, size);
   case PIPE_TEX_WRAP_MIRROR_REPEAT:
      return size - 1 - mirror(modulo(i, 2 * size) - size);
   case PIPE_TEX_WRAP_CLAMP_TO_EDGE:
      return CLAMP(i, 0, size - 1);
   case PIPE_TEX_WRAP_MIRROR_CLAMP_TO_EDGE:
      return MIN2(mirror(i), size - 1);
   case PIPE_TEX_WRAP_CLAMP:
      return linear ? i : CLAMP(i, 0, size - 1);
   case PIPE_TEX_WRAP_MIRROR_CLAMP:
      return linear ? mirror(i) : MIN2(mirror(i), size - 1);
   case PIPE_TEX_WRAP_MIRROR_CLAMP_TO_BORDER:
      return mirror(i);
   default:
      return i;
   }
}

static unsigned
wrap_mode(const struct pipe_sampler_state *state, unsigned axis)
{
   const unsigned modes[] = {state->wrap_s, state->wrap_t, state->wrap_r};
   return modes[axis];
}

static void
read_texel(const struct place *place, const int index[3], int face,
           float rgba[4])
{
   const struct pipe_sampler_view *view = place->lookup->view;
   const struct reference_texture *rsc = (const void *)view->texture;
   const struct mygpu_level *level = &rsc->layout.levels[place->level];
   const size_t block = util_format_get_blockwidth(view->format);
   const size_t layer = index[2] + place->layer + face;
   const uint8_t *texel =
      (const uint8_t *)rsc->bytes + level->offset +
      layer * level->layer_stride + index[1] / block * level->stride +
      index[0] / block * util_format_get_blocksize(view->format);

   if (util_format_is_depth_or_stencil(view->format)) {
      util_format_unpack_z_float(view->format, rgba, texel, 1);
   } else {
      util_format_fetch_rgba_func(view->format)(rgba, texel, index[0] % block,
                                                index[1] % block);
   }
}

/* Returns false at a seamless cube's corner, where there is no texel. */
static bool
find_texel(const struct place *place, int index[3], bool linear, float rgba[4])
{
   const struct reference_lookup *lookup = place->lookup;
   const bool seamless =
      is_cube(lookup->view) && lookup->state->seamless_cube_map;
   unsigned outside = 0;
   int face = place->face;

   for (unsigned i = 0; i < reference_dims(lookup->view->target); i++) {
      const int size = level_size(place, i);

      if (!seamless)
         index[i] = wrap(wrap_mode(lookup->state, i), index[i], size, linear);
      outside += index[i] < 0 || index[i] >= size;
   }

   if (seamless && outside == 2)
      return false;
   if (seamless && outside)
      face = cross_edge(face, index, level_size(place, 0));

   memcpy(rgba, lookup->state->border_color.f, 4 * sizeof(float));
   if (seamless || !outside)
      read_texel(place, index, face, rgba);

   if (lookup->state->compare_mode) {
      const unsigned relation =
         lookup->reference < rgba[0] ? PIPE_FUNC_LESS : PIPE_FUNC_GREATER;
      rgba[0] = (lookup->state->compare_func & relation) ? 1.0f : 0.0f;
   }

   return true;
}

static double
texel_position(const struct place *place, unsigned axis)
{
   const struct pipe_sampler_state *state = place->lookup->state;
   const double size = level_size(place, axis);
   const double u =
      place->coord[axis] * (state->unnormalized_coords ? 1 : size) +
      place->lookup->offset[axis];

   if (wrap_mode(state, axis) == PIPE_TEX_WRAP_CLAMP)
      return CLAMP(u, 0, size);
   if (wrap_mode(state, axis) == PIPE_TEX_WRAP_MIRROR_CLAMP)
      return CLAMP(u, -size, size);
   return u;
}

static void
add_level(struct place *place, bool linear, double scale, double rgba[4])
{
   const unsigned dims = reference_dims(place->lookup->view->target);
   double total[4] = {0}, corner_weight = 0;

   for (unsigned tap = 0; tap < (linear ? 1u << dims : 1); tap++) {
      int index[3] = {0};
      double weight = scale;
      float texel[4];

      for (unsigned i = 0; i < dims; i++) {
         const double u = texel_position(place, i) - (linear ? 0.5 : 0);
         const int side = (int)(tap >> i) & 1;

         index[i] = linear ? (int)floor(u) + side : round_down(place, u);
         if (linear)
            weight *= side ? u - floor(u) : 1 - (u - floor(u));
      }

      if (!find_texel(place, index, linear, texel)) {
         corner_weight = weight;
         continue;
      }

      for (unsigned c = 0; c < 4; c++) {
         rgba[c] += weight * texel[c];
         total[c] += texel[c];
      }
   }

   for (unsigned c = 0; c < 4; c++)
      rgba[c] += corner_weight * total[c] / 3;
}

static struct place
find_place(const struct reference_lookup *lookup)
{
   const struct pipe_sampler_view *view = lookup->view;
   const double r[3] = {lookup->coord[0], lookup->coord[1], lookup->coord[2]};
   struct place place = {lookup, {r[0], r[1], r[2]}};

   if (is_cube(view))
      place.face = select_face(r, place.coord);

   if (util_texture_is_array(view->target)) {
      const int faces = is_cube(view) ? 6 : 1;
      const int count =
         (view->u.tex.last_layer - view->u.tex.first_layer + 1) / faces;
      const int layer = round_down(
         &place,
         lookup->coord[reference_dims(view->target) + is_cube(view)] + 0.5);

      place.layer =
         view->u.tex.first_layer + faces * CLAMP(layer, 0, count - 1);
   }

   return place;
}

bool
reference_sample(const struct reference_lookup *lookup, double rgba[4])
{
   const struct pipe_sampler_state *state = lookup->state;
   const struct pipe_sampler_view *view = lookup->view;
   const double lod =
      CLAMP(lookup->lod + state->lod_bias, state->min_lod, state->max_lod);
   const bool linear = lod > 0 ? state->min_img_filter : state->mag_img_filter;
   struct place place = find_place(lookup);
   double level =
      CLAMP(lod, 0, view->u.tex.last_level - view->u.tex.first_level);

   place.tied |= fabs(lod) < TIE_MARGIN;
   if (state->min_mip_filter == PIPE_TEX_MIPFILTER_NONE)
      level = 0;
   else if (state->min_mip_filter == PIPE_TEX_MIPFILTER_NEAREST)
      level = round_down(&place, level + 0.5);

   const double fraction = level - floor(level);
   memset(rgba, 0, 4 * sizeof(double));
   place.level = view->u.tex.first_level + (unsigned)level;
   add_level(&place, linear, 1 - fraction, rgba);

   if (fraction > 0) {
      place.level++;
      add_level(&place, linear, fraction, rgba);
   }

   return !place.tied;
}
