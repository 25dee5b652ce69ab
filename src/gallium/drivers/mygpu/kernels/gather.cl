/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Makes the tiles of a picture into dense frames, with the top row first. */

#include "abi/gather.h"
#include "kernels/intrinsics.h"

static inline float
depth_of(constant struct mygpu_gather *job, uint word)
{
   const float z = job->mode == MYGPU_GATHER_Z32F
                      ? as_float(word)
                      : (float)word / (float)job->mask;

   if (job->nearness[0] == 0.0f && job->nearness[1] == 0.0f)
      return z;
   return 1.0f / (job->nearness[0] * (1.0f - z) + job->nearness[1] * z);
}

KERNEL(MYGPU_GATHER_BLOCK)
mygpu_gather_frames(constant struct mygpu_gather *job)
{
   const uint pixels = job->width * job->height, tile = get_group_id(1);
   const uint pixel =
      (uint)get_group_id(0) * MYGPU_GATHER_BLOCK + (uint)get_local_id(0);
   if (pixel >= pixels)
      return;

   const uint x = tile % job->columns * job->width + pixel % job->width;
   const uint y =
      (tile / job->columns + 1) * job->height - 1 - pixel / job->width;
   const ulong row = job->picture + (ulong)y * job->stride;
   const ulong index = (ulong)tile * pixels + pixel;
   const uint word = job->mode == MYGPU_GATHER_Z16
                        ? ((const global ushort *)row)[x]
                        : ((const global uint *)row)[x] & job->mask;

   if (job->mode == MYGPU_GATHER_RGB) {
      for (uint i = 0; i < 3; i++)
         ((global uchar *)job->frames)[3 * index + i] = word >> 8 * i;
   } else if (job->mode == MYGPU_GATHER_WORD) {
      ((global uint *)job->frames)[index] = word;
   } else {
      ((global float *)job->frames)[index] = depth_of(job, word);
   }
}
