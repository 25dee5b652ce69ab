/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Decodes the compressed formats that are too costly to decode at each tap. */

#include "kernels/texture_bptc.h"
#include "abi/texture_decode.h"
#include "kernels/texture_etc.h"

static inline ulong
row_address(constant struct mygpu_rows *rows, uint row)
{
   return rows->address +
          ((uint)get_group_id(2) * rows->layer_stride + row * rows->stride);
}

static inline uint
decode_etc(constant struct mygpu_decode_job *job, global const uint *block,
           uint x, uint y)
{
   bool is_eac = job->codec >= MYGPU_CODEC_EAC_R;
   bool has_alpha = job->codec == MYGPU_CODEC_ETC2_RGBA;

   if (is_eac) {
      uint texel = eac_decode_channel(etc_load(block), x, y, job->is_signed);
      if (job->codec == MYGPU_CODEC_EAC_RG)
         texel |= eac_decode_channel(etc_load(block + 2), x, y, job->is_signed)
                  << 16;
      return texel;
   }

   uint texel = etc_decode_color(etc_load(block + 2 * has_alpha), x, y,
                                 job->codec == MYGPU_CODEC_ETC2_RGB_A1);
   if (has_alpha)
      texel = (texel & 0xffffff) | eac_decode_alpha(etc_load(block), x, y)
                                      << 24;
   return texel;
}

KERNEL(MYGPU_DECODE_BLOCKS * 16)
mygpu_decode_texels(constant struct mygpu_decode_job *job)
{
   const uint width = MYGPU_DECODE_BLOCKS * 4;
   uint x = (uint)get_group_id(0) * width + (uint)get_local_id(0) % width;
   uint y = (uint)get_group_id(1) * 4 + (uint)get_local_id(0) / width;
   if (x >= job->width || y >= job->height)
      return;

   bool is_short = job->codec == MYGPU_CODEC_ETC2_RGB ||
                   job->codec == MYGPU_CODEC_ETC2_RGB_A1 ||
                   job->codec == MYGPU_CODEC_EAC_R;
   global const uint *block =
      (global const uint *)row_address(&job->src, y / 4) +
      x / 4 * (is_short ? 2 : 4);
   ulong row = row_address(&job->dst, y);
   struct bptc_texel texel = {
      (global const struct mygpu_bptc_tables *)job->tables, block,
      y % 4 * 4 + x % 4};

   if (job->codec == MYGPU_CODEC_BPTC_FLOAT)
      ((global ulong *)row)[x] = bptc_decode_float(&texel, job->is_signed);
   else if (job->codec == MYGPU_CODEC_BPTC_UNORM)
      ((global uint *)row)[x] = bptc_decode_unorm(&texel);
   else
      ((global uint *)row)[x] = decode_etc(job, block, x % 4, y % 4);
}
