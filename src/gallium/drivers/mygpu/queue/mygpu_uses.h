/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The memory that recorded work uses, and how. */

#pragma once

#include "util/hash_table.h"

#include "queue/mygpu_spans.h"
#include "queue/mygpu_storage.h"

#define MYGPU_USES_SLOTS 64

struct mygpu_uses {
   /* A struct mygpu_use that holds each storage, and beside it the spans of its
    * MYGPU_SPAN_READ.
    */
   struct util_dynarray list, spans;
   /* From a storage to its index in those. */
   struct hash_table *indices;

   /* These two answer the common questions without the table. By slot: a
    * storage that has a MYGPU_READ, and a bit for those that may be written.
    */
   const struct mygpu_storage *read[MYGPU_USES_SLOTS];
   uint64_t written;

   /* Roughly, the bytes that only this work keeps from being used again. */
   uint64_t streamed_bytes;
};

/* Call finish even if this fails. */
bool mygpu_uses_init(struct mygpu_uses *uses);
void mygpu_uses_finish(struct mygpu_uses *uses);
void mygpu_uses_clear(struct mygpu_uses *uses);

/* These two return false if memory runs out. */
bool mygpu_uses_add(struct mygpu_uses *uses, struct mygpu_use use);
bool mygpu_uses_add_span(struct mygpu_uses *uses, struct mygpu_storage *storage,
                         struct mygpu_span span);

/* The functions below only compare the storage's address, so it may be one that
 * another thread is freeing. This returns a mask of enum mygpu_access.
 */
uint32_t mygpu_uses_access(const struct mygpu_uses *uses,
                           const struct mygpu_storage *storage);

/* Whether work that ran ahead of all this would give another result. */
bool mygpu_uses_conflict(const struct mygpu_uses *uses,
                         const struct mygpu_storage *storage,
                         enum mygpu_access access, struct mygpu_span span);

static inline unsigned
mygpu_uses_slot(const struct mygpu_storage *storage)
{
   return (uintptr_t)storage / sizeof(*storage) % MYGPU_USES_SLOTS;
}

/* Whether a draw with this access could give another result if it joined the
 * recorded draws, which run all their geometry before any of their fragments.
 */
static inline bool
mygpu_uses_hazard(const struct mygpu_uses *uses,
                  const struct mygpu_storage *storage, enum mygpu_access access)
{
   const uint32_t by_shaders = MYGPU_SHADER_READ | MYGPU_SHADER_WRITE;
   const bool writes = access & MYGPU_ANY_WRITE;

   if (!writes && !(uses->written >> mygpu_uses_slot(storage) & 1))
      return false;

   return mygpu_uses_access(uses, storage) & (writes ? ~0u : MYGPU_ANY_WRITE) &
          (access & by_shaders ? ~by_shaders : ~0u);
}

static inline unsigned
mygpu_uses_count(const struct mygpu_uses *uses)
{
   return util_dynarray_num_elements(&uses->list, struct mygpu_use);
}
