/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Copies and fills of boxes in linear memory. */

#include "abi/copy.h"
#include "kernels/average.h"
#include "kernels/intrinsics.h"

static inline uint2
unit_position(constant struct mygpu_copy_shape *shape)
{
   uint shift = shape->log2_block_width;
   uint thread = get_local_id(0);

   return (uint2)(((uint)get_group_id(0) << shift) +
                     (thread & ((1u << shift) - 1)),
                  ((uint)get_group_id(1) * MYGPU_COPY_BLOCK + thread) >> shift);
}

static inline ulong
unit_address(constant struct mygpu_rows *rows, uint2 position, uint unit)
{
   return rows->address + ((uint)get_group_id(2) * rows->layer_stride +
                           position.y * rows->stride + position.x * unit);
}

KERNEL(MYGPU_COPY_BLOCK)
mygpu_copy_box(constant struct mygpu_rows *dst, constant struct mygpu_rows *src,
               constant struct mygpu_copy_shape *shape)
{
   uint2 position = unit_position(shape);
   if (position.x >= shape->width || position.y >= shape->height)
      return;

   ulong to = unit_address(dst, position, shape->unit);
   ulong from = unit_address(src, position, shape->unit);

   if (shape->unit == 16)
      *(global uint4 *)to = *(global const uint4 *)from;
   else if (shape->unit == 4)
      *(global uint *)to = *(global const uint *)from;
   else
      *(global uchar *)to = *(global const uchar *)from;
}

KERNEL(MYGPU_COPY_BLOCK)
mygpu_fill_box(constant struct mygpu_rows *dst,
               constant struct mygpu_copy_shape *shape,
               constant struct mygpu_fill_pattern *pattern)
{
   uint2 position = unit_position(shape);
   if (position.x >= shape->width || position.y >= shape->height)
      return;

   ulong to = unit_address(dst, position, shape->unit);

   if (shape->unit == 16) {
      *(global uint4 *)to = (uint4)(pattern->value[0], pattern->value[1],
                                    pattern->value[2], pattern->value[3]);
   } else if (shape->unit == 4) {
      uint word = pattern->period == 3 ? position.x % 3 : position.x % 4;
      uint keep = pattern->keep[word];
      uint old = keep ? *(global const uint *)to : 0;

      *(global uint *)to = (old & keep) | (pattern->value[word] & ~keep);
   } else {
      *(global uchar *)to = pattern->value[0] >> (position.x % 4 * 8);
   }
}

/* A block makes each, in any order. */
KERNEL(MYGPU_COPY_BLOCK)
mygpu_make_writes(const global struct mygpu_write *writes)
{
   const struct mygpu_write write = writes[get_group_id(0)];
   const uint size = write.size, thread = get_local_id(0);
   const uint head = min(-(uint)write.to % 16, size);
   const uint tail = head + (size - head) / 16 * 16;

   for (uint at = head + 16 * thread; at < tail; at += 16 * MYGPU_COPY_BLOCK) {
      *(global uint4 *)(write.to + at) =
         write.from ? *(const global uint4 *)(write.from + at) : 0;
   }

   /* A thread takes each byte before and after those. */
   const uint at = thread < head ? thread : thread - head + tail;
   if (at < size) {
      *(global uchar *)(write.to + at) =
         write.from ? *(const global uchar *)(write.from + at) : 0;
   }
}

/* For the blit kernels. */
uint
mygpu_average_bytes(uint4 low, uint4 high)
{
   return average_bytes(low, high);
}
