/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_twins.h"

#define XXH_INLINE_ALL
#include "util/xxhash.h"

#include "abi/cull.h"

/* Takes in the members of a record from one to another. */
#define HASH_MEMBERS(hash, record, first, last)                                \
   XXH64(&(record)->first,                                                     \
         (const uint8_t *)(&(record)->last + 1) -                              \
            (const uint8_t *)&(record)->first,                                 \
         hash)

/* Of all that the cull kernel reads for the draw, or 0 if the host lacks some.
 */
static FLATTEN uint64_t
hash_draw(const struct mygpu_batch *batch, const struct mygpu_draw *draw,
          const struct mygpu_recipe *recipe)
{
   const struct mygpu_setup_state *setup =
      mygpu_batch_find_upload(batch, draw->state.setup);
   const struct mygpu_attrib *attribs =
      mygpu_batch_find_upload(batch, draw->state.attribs);
   const uint8_t *uniforms = mygpu_batch_find_upload(
      batch, draw->state.vertex_bindings.uniforms.address);

   if (!setup || (recipe->attribs && !attribs) ||
       (recipe->range_count && !uniforms))
      return 0;

   const uint32_t flags =
      setup->flags & ~(MYGPU_SETUP_KEEP_POSITIONS | MYGPU_SETUP_SHORT_SHADER);
   uint64_t hash = XXH64(&flags, sizeof(flags), recipe->hash);

   hash = HASH_MEMBERS(hash, draw, mode, base_instance);
   hash = HASH_MEMBERS(hash, draw, indices, index_size);
   hash = HASH_MEMBERS(hash, setup, samples, line_width);
   hash = HASH_MEMBERS(hash, setup->viewports, scale, scissored_view);

   u_foreach_bit(i, recipe->attribs)
      hash = HASH_MEMBERS(hash, &attribs[i], address, first);
   for (unsigned i = 0; i < recipe->range_count; i++)
      hash = XXH64(uniforms + recipe->ranges[i].offset, recipe->ranges[i].size,
                   hash);

   return hash;
}

bool
mygpu_list_if_twin(struct mygpu_batch *batch, const struct mygpu_draw *draw,
                   const struct mygpu_recipe *recipe)
{
   struct mygpu_recording *pass = batch->pass;
   const struct util_dynarray *culled = &pass->lists[MYGPU_LIST_CULLED];

   if (!recipe->hash || batch->out_of_memory ||
       (mygpu_batch_shared(batch)->debug & MYGPU_DEBUG_NO_TWINS))
      return false;

   if (!pass->originals)
      pass->originals = _mesa_hash_table_u64_create(NULL);

   const uint64_t hash = hash_draw(batch, draw, recipe);

   if (!hash || !pass->originals)
      return false;

   /* The table has places in the list, from 1. */
   const uintptr_t found =
      (uintptr_t)_mesa_hash_table_u64_search(pass->originals, hash);

   if (!found) {
      const uintptr_t place =
         util_dynarray_num_elements(culled, struct mygpu_culled_draw) + 1;

      _mesa_hash_table_u64_insert(pass->originals, hash, (void *)place);
      return false;
   }

   const struct mygpu_twin twin = {pass->draws.count, found - 1};
   const struct mygpu_draw *original =
      &pass->draws.records[util_dynarray_element(
                              culled, struct mygpu_culled_draw, twin.original)
                              ->draw];

   /* Staying within bounds must not rest on a hash. */
   if (original->prims != draw->prims || original->instances != draw->instances)
      return false;

   mygpu_batch_append(batch, MYGPU_LIST_TWINS, &twin, sizeof(twin));
   return true;
}
