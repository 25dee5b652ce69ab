/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_nir_handles.h"

#include "shader/mygpu_nir.h"

nir_def *
mygpu_handle_descriptor(nir_builder *b, nir_def *textures, nir_def *handle,
                        enum mygpu_handle_kind kind)
{
   assert(handle->num_components == 1 && handle->bit_size == 64);

   nir_def *range =
      nir_iadd_imm(b, textures, -(int64_t)sizeof(struct mygpu_range));
   nir_def *pages = mygpu_load_field(b, range, struct mygpu_range, address);
   nir_def *count = mygpu_load_field(b, range, struct mygpu_range, size);

   nir_def *index = nir_unpack_64_2x32_split_x(b, handle);
   nir_def *number = nir_umin(b, nir_udiv_imm(b, index, MYGPU_HANDLES_PER_PAGE),
                              nir_iadd_imm(b, count, -1));
   nir_def *page = nir_load_global_constant(
      b, 1, 64, mygpu_element(b, pages, number, nir_imm_int(b, 8)));
   nir_def *slot =
      mygpu_element(b, page, nir_umod_imm(b, index, MYGPU_HANDLES_PER_PAGE),
                    nir_imm_int(b, sizeof(struct mygpu_handle_slot)));

   nir_def *resident =
      kind == MYGPU_TEXTURE_HANDLE
         ? mygpu_load_field(b, slot, struct mygpu_handle_slot, texture_handle)
         : mygpu_load_field(b, slot, struct mygpu_handle_slot, image_handle);
   nir_def *empty = nir_load_global_constant(b, 1, 64, pages);

   return nir_iadd_imm(b,
                       nir_bcsel(b, nir_ieq(b, resident, handle), slot, empty),
                       offsetof(struct mygpu_handle_slot, texture));
}
