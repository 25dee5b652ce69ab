/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_decode.h"

#include "util/format/u_format.h"

#include "layout/mygpu_format.h"
#include "mygpu_ahead.h"
#include "mygpu_bptc_tables.h"
#include "mygpu_kernels.h"

static struct mygpu_rows
rows_at(const struct mygpu_resource *rsc, const struct mygpu_level *level,
        enum pipe_format format, const struct pipe_box *box)
{
   return (struct mygpu_rows){rsc->storage->va +
                                 mygpu_box_offset(level, format, 1, box),
                              level->stride, level->layer_stride};
}

static struct mygpu_storage *
upload_bptc_tables(struct mygpu_timeline *tl)
{
   struct mygpu_storage *storage = mygpu_storage_create(
      tl->shared->dev, MYGPU_HEAP_HOST, sizeof(struct mygpu_bptc_tables));
   if (storage)
      mygpu_fill_bptc_tables((void *)storage->map);
   return storage;
}

void
mygpu_decode_box(struct mygpu_timeline *tl, struct mygpu_resource *rsc,
                 unsigned level, const struct pipe_box *box)
{
   const struct mygpu_loaded *kernel =
      mygpu_kernel(&tl->shared->programs, MYGPU_DECODE_TEXELS);
   const struct mygpu_decoding *decoding =
      mygpu_format_decoding(rsc->base.format);
   const bool is_bptc = util_format_description(rsc->base.format)->layout ==
                        UTIL_FORMAT_LAYOUT_BPTC;

   struct mygpu_use uses[] = {
      {rsc->storage, MYGPU_WRITE, MYGPU_ALL_LEVELS},
      {is_bptc ? upload_bptc_tables(tl) : NULL, MYGPU_READ},
   };
   if (!kernel || (is_bptc && !uses[1].storage)) {
      mygpu_storage_reference(&uses[1].storage, NULL);
      mygpu_out_of_memory(&tl->failure, "a compressed upload");
      return;
   }

   for (unsigned copy = 0; copy < rsc->layout.decoded_copies; copy++) {
      const struct mygpu_decode_texels_args args = {{
         .dst = rows_at(rsc, &rsc->layout.decoded[copy][level],
                        decoding->decoded, box),
         .src = rows_at(rsc, &rsc->layout.levels[level], rsc->base.format, box),
         .tables = is_bptc ? uses[1].storage->va : 0,
         .width = MIN2(box->width, u_minify(rsc->base.width0, level) - box->x),
         .height =
            MIN2(box->height, u_minify(rsc->base.height0, level) - box->y),
         .codec = decoding->codec,
         .is_signed = copy,
      }};
      const struct mygpu_launch launch = mygpu_launch_of(
         kernel, DIV_ROUND_UP(args.job.width, 4 * MYGPU_DECODE_BLOCKS),
         DIV_ROUND_UP(args.job.height, 4), box->depth, &args, sizeof(args));

      mygpu_submit_launch(tl, &launch, uses, 1 + is_bptc);
   }

   mygpu_storage_reference(&uses[1].storage, NULL);
}
