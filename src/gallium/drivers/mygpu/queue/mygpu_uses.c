/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_uses.h"

/* A large resource that is uploaded once is no stream. */
#define MAX_STREAMED_SIZE (4 * 1024 * 1024)

#define NOT_FOUND UINT_MAX

bool
mygpu_uses_init(struct mygpu_uses *uses)
{
   *uses =
      (struct mygpu_uses){.indices = _mesa_pointer_hash_table_create(NULL)};
   util_dynarray_init(&uses->list, uses->indices);
   util_dynarray_init(&uses->spans, uses->indices);
   return uses->indices;
}

void
mygpu_uses_finish(struct mygpu_uses *uses)
{
   if (uses->indices)
      mygpu_uses_clear(uses);
   ralloc_free(uses->indices);
}

void
mygpu_uses_clear(struct mygpu_uses *uses)
{
   if (!uses->list.size)
      return;

   util_dynarray_foreach(&uses->list, struct mygpu_use, use)
      mygpu_use_release(use);
   util_dynarray_foreach(&uses->spans, struct util_dynarray, spans)
      util_dynarray_fini(spans);

   util_dynarray_clear(&uses->list);
   util_dynarray_clear(&uses->spans);
   _mesa_hash_table_clear(uses->indices, NULL);
   memset(uses->read, 0, sizeof(uses->read));
   uses->written = uses->streamed_bytes = 0;
}

static unsigned
find(const struct mygpu_uses *uses, const struct mygpu_storage *storage)
{
   const struct hash_entry *entry =
      _mesa_hash_table_search(uses->indices, storage);

   return entry ? (uintptr_t)entry->data : NOT_FOUND;
}

static struct mygpu_use *
use_at(const struct mygpu_uses *uses, unsigned index)
{
   assert(index < mygpu_uses_count(uses));
   return util_dynarray_element(&uses->list, struct mygpu_use, index);
}

static struct util_dynarray *
spans_at(const struct mygpu_uses *uses, unsigned index)
{
   assert(index < mygpu_uses_count(uses));
   return util_dynarray_element(&uses->spans, struct util_dynarray, index);
}

static unsigned
insert(struct mygpu_uses *uses, struct mygpu_storage *storage)
{
   const unsigned index = mygpu_uses_count(uses);

   if (!util_dynarray_ensure_cap(&uses->list,
                                 uses->list.size + sizeof(struct mygpu_use)) ||
       !util_dynarray_ensure_cap(&uses->spans,
                                 uses->spans.size + sizeof(uses->spans)) ||
       !_mesa_hash_table_insert(uses->indices, storage,
                                (void *)(uintptr_t)index))
      return NOT_FOUND;

   uses->list.size += sizeof(struct mygpu_use);
   uses->spans.size += sizeof(uses->spans);
   *use_at(uses, index) = mygpu_use_hold(storage, 0, 0);
   util_dynarray_init(spans_at(uses, index), NULL);

   if (storage->map || !p_atomic_read(&storage->drawn)) {
      p_atomic_set(&storage->drawn, true);
      uses->streamed_bytes += MIN2(storage->mem->size, MAX_STREAMED_SIZE);
   }

   return index;
}

static unsigned
add(struct mygpu_uses *uses, struct mygpu_use use)
{
   const unsigned slot = mygpu_uses_slot(use.storage);
   unsigned index = find(uses, use.storage);

   if (index == NOT_FOUND)
      index = insert(uses, use.storage);
   if (index == NOT_FOUND)
      return index;

   struct mygpu_use *kept = use_at(uses, index);

   if ((use.access & MYGPU_ANY_WRITE) && !(kept->access & MYGPU_ANY_WRITE)) {
      p_atomic_inc(&use.storage->writers);
      uses->written |= BITFIELD64_BIT(slot);
   }

   kept->access |= use.access;
   kept->levels |= use.levels;
   if ((kept->access & MYGPU_READ) && kept->levels == MYGPU_ALL_LEVELS)
      uses->read[slot] = use.storage;
   return index;
}

bool
mygpu_uses_add(struct mygpu_uses *uses, struct mygpu_use use)
{
   assert(use.access);
   return add(uses, use) != NOT_FOUND;
}

bool
mygpu_uses_add_span(struct mygpu_uses *uses, struct mygpu_storage *storage,
                    struct mygpu_span span)
{
   const unsigned index =
      add(uses, (struct mygpu_use){storage, MYGPU_SPAN_READ, MYGPU_ALL_LEVELS});

   return index != NOT_FOUND && mygpu_spans_add(spans_at(uses, index), span);
}

uint32_t
mygpu_uses_access(const struct mygpu_uses *uses,
                  const struct mygpu_storage *storage)
{
   const unsigned index = find(uses, storage);

   return index == NOT_FOUND ? 0 : use_at(uses, index)->access;
}

bool
mygpu_uses_conflict(const struct mygpu_uses *uses,
                    const struct mygpu_storage *storage,
                    enum mygpu_access access, struct mygpu_span span)
{
   const unsigned index = find(uses, storage);

   if (index == NOT_FOUND)
      return false;

   const uint32_t recorded = use_at(uses, index)->access;

   if (!(access & MYGPU_ANY_WRITE))
      return recorded & MYGPU_ANY_WRITE;

   return recorded != MYGPU_SPAN_READ ||
          mygpu_spans_intersect(spans_at(uses, index), span);
}
