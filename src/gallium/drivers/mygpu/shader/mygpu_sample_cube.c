/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Cube maps: from a direction to a face, and from a face to its neighbours. */

#include "mygpu_sample_cube.h"

/* The directions of each face's s, t and major axes: 1 is +x, -3 is -z. */
static const int8_t face_axes[6][3] = {
   {-3, -2, 1}, {3, -2, -1}, {1, 3, 2}, {1, -3, -2}, {1, -2, 3}, {-1, -2, -3},
};

struct major_axis {
   nir_def *is_z;
   /* Unless it is z. */
   nir_def *is_y;
   nir_def *sign;
};

static nir_def *
select_axis(nir_builder *b, const struct major_axis *major, nir_def *x,
            nir_def *y, nir_def *z)
{
   return nir_bcsel(b, major->is_z, z, nir_bcsel(b, major->is_y, y, x));
}

/* A vector's components along the face's s, t and major axes. */
static nir_def *
to_face_space(nir_builder *b, const struct major_axis *major, nir_def *v)
{
   nir_def *x = nir_channel(b, v, 0);
   nir_def *y = nir_channel(b, v, 1);
   nir_def *z = nir_channel(b, v, 2);
   nir_def *signed_z = nir_ixor(b, z, major->sign);
   nir_def *minus_y = nir_fneg(b, y);

   return nir_vec3(b,
                   select_axis(b, major, nir_fneg(b, signed_z), x,
                               nir_ixor(b, x, major->sign)),
                   select_axis(b, major, minus_y, signed_z, minus_y),
                   nir_ixor(b, select_axis(b, major, x, y, z), major->sign));
}

void
mygpu_cube_project(nir_builder *b, nir_def *direction,
                   struct mygpu_sample_point *point, nir_def *derivatives[2])
{
   nir_def *x = nir_channel(b, direction, 0);
   nir_def *y = nir_channel(b, direction, 1);
   nir_def *z = nir_channel(b, direction, 2);
   struct major_axis major = {
      .is_z = nir_fge(b, nir_fabs(b, z),
                      nir_fmax(b, nir_fabs(b, x), nir_fabs(b, y))),
      .is_y = nir_fge(b, nir_fabs(b, y), nir_fabs(b, x)),
   };

   major.sign = nir_iand_imm(b, select_axis(b, &major, x, y, z), 1u << 31);
   point->face = nir_iadd(b, nir_ushr_imm(b, major.sign, 31),
                          select_axis(b, &major, nir_imm_int(b, 0),
                                      nir_imm_int(b, 2), nir_imm_int(b, 4)));

   nir_def *v = to_face_space(b, &major, direction);
   nir_def *inverse = nir_frcp(b, nir_channel(b, v, 2));
   nir_def *st = nir_fmul(b, nir_trim_vector(b, v, 2), inverse);

   for (unsigned i = 0; i < 2; i++) {
      point->coord[i] =
         nir_fsat(b, nir_ffma_imm12(b, nir_channel(b, st, i), 0.5, 0.5));
      if (!derivatives[i])
         continue;

      /* By the quotient rule, so that a quad may straddle faces. */
      nir_def *d = to_face_space(b, &major, derivatives[i]);
      nir_def *dst = nir_ffma(b, nir_fneg(b, st), nir_channel(b, d, 2),
                              nir_trim_vector(b, d, 2));
      derivatives[i] = nir_fmul(b, dst, nir_fmul_imm(b, inverse, 0.5));
   }
}

/* What lies beyond an edge: a face in the low three bits, and these. */
enum {
   /* The shared edge is at the far end of one of that face's axes... */
   NEIGHBOR_FAR = 1 << 3,
   /* ...which is t and not s... */
   NEIGHBOR_T = 1 << 4,
   /* ...and positions along it run the other way. */
   NEIGHBOR_REVERSED = 1 << 5,
};

/* A byte for each face, on what lies beyond one end of its s or t axis. */
static uint64_t
neighbor_table(unsigned axis, bool far)
{
   uint64_t table = 0;

   for (unsigned face = 0; face < 6; face++) {
      const int8_t *from = face_axes[face];
      const int outward = far ? from[axis] : -from[axis];
      const unsigned next = 2 * (abs(outward) - 1) + (outward < 0);
      const int8_t *to = face_axes[next];
      const bool is_t = abs(to[1]) == abs(from[2]);

      const uint64_t entry = next | (to[is_t] == from[2] ? NEIGHBOR_FAR : 0) |
                             (is_t ? NEIGHBOR_T : 0) |
                             (to[!is_t] != from[!axis] ? NEIGHBOR_REVERSED : 0);
      table |= entry << (8 * face);
   }

   return table;
}

static nir_def *
find_neighbor(nir_builder *b, nir_def *face, unsigned axis, bool far)
{
   nir_def *table = nir_imm_int64(b, (int64_t)neighbor_table(axis, far));
   return nir_u2u32(b, nir_ushr(b, table, nir_ishl_imm(b, face, 3)));
}

/* Returns x, y and face. Bit i of the corner is the tap's side along axis i. */
static nir_def *
move_tap(nir_builder *b, const struct mygpu_tap *tap, unsigned corner,
         nir_def *size)
{
   nir_def *last = nir_iadd_imm(b, size, -1);
   nir_def *off_s = nir_uge(b, tap->coord[0], size);
   nir_def *off_t = nir_uge(b, tap->coord[1], size);
   nir_def *neighbor =
      nir_bcsel(b, off_s, find_neighbor(b, tap->face, 0, corner & 1),
                find_neighbor(b, tap->face, 1, corner & 2));

   nir_def *along = nir_bcsel(b, off_s, tap->coord[1], tap->coord[0]);
   along = nir_umin(b, nir_imax_imm(b, along, 0), last);
   along = nir_bcsel(b, nir_test_mask(b, neighbor, NEIGHBOR_REVERSED),
                     nir_isub(b, last, along), along);

   nir_def *across = nir_bcsel(b, nir_test_mask(b, neighbor, NEIGHBOR_FAR),
                               last, nir_imm_int(b, 0));
   nir_def *is_t = nir_test_mask(b, neighbor, NEIGHBOR_T);
   nir_def *moved =
      nir_vec3(b, nir_bcsel(b, is_t, along, across),
               nir_bcsel(b, is_t, across, along), nir_iand_imm(b, neighbor, 7));

   return nir_bcsel(b, nir_ior(b, off_s, off_t), moved,
                    nir_vec3(b, tap->coord[0], tap->coord[1], tap->face));
}

/* Three texels meet at a cube's corner, and share the fourth tap's weight. */
static void
share_corner_weight(nir_builder *b, const struct mygpu_tap taps[4],
                    nir_def *size, nir_def *weights[4])
{
   nir_def *share = nir_imm_int(b, 0);
   nir_def *is_corner[4];

   for (unsigned i = 0; i < 4; i++) {
      is_corner[i] = nir_iand(b, nir_uge(b, taps[i].coord[0], size),
                              nir_uge(b, taps[i].coord[1], size));
      share = nir_bcsel(b, is_corner[i], taps[i].weight, share);
   }

   share = nir_umul_high(b, share, nir_imm_int(b, UINT32_MAX / 3));

   for (unsigned i = 0; i < 4; i++) {
      nir_def *change =
         nir_bcsel(b, is_corner[i], nir_imul_imm(b, share, -3), share);
      weights[i] = nir_iadd(b, taps[i].weight, change);
   }
}

void
mygpu_cube_cross_edges(nir_builder *b, struct mygpu_tap taps[4], nir_def *size)
{
   nir_def *before[4], *after[4], *weights[4];

   for (unsigned i = 0; i < 4; i++) {
      before[i] = nir_vec4(b, taps[i].coord[0], taps[i].coord[1], taps[i].face,
                           taps[i].weight);
   }

   nir_def *highest =
      nir_umax(b, nir_umax(b, taps[0].coord[0], taps[0].coord[1]),
               nir_umax(b, taps[3].coord[0], taps[3].coord[1]));
   nir_push_if(b, nir_uge(b, highest, size));

   share_corner_weight(b, taps, size, weights);
   for (unsigned i = 0; i < 4; i++) {
      nir_def *place = nir_pad_vec4(b, move_tap(b, &taps[i], i, size));
      after[i] = nir_vector_insert_imm(b, place, weights[i], 3);
   }

   nir_pop_if(b, NULL);

   for (unsigned i = 0; i < 4; i++)
      after[i] = nir_if_phi(b, after[i], before[i]);

   for (unsigned i = 0; i < 4; i++) {
      taps[i].coord[0] = nir_channel(b, after[i], 0);
      taps[i].coord[1] = nir_channel(b, after[i], 1);
      taps[i].face = nir_channel(b, after[i], 2);
      taps[i].weight = nir_channel(b, after[i], 3);
   }
}
