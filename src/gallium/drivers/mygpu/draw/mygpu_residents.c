/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_residents.h"

#include "mygpu_descriptors.h"

struct resident {
   /* NULL in a slot that is free. */
   struct mygpu_handle *handle;
   enum mygpu_access access;
};

struct page {
   struct resident slots[MYGPU_HANDLES_PER_PAGE];
   /* Masks of the slots that are taken, and of those that the pass lacks. */
   uint16_t taken, fresh;
   /* Where it was uploaded, or 0 if it has changed since. */
   uint64_t address;
};

static unsigned
page_count(const struct mygpu_residents *residents)
{
   return util_dynarray_num_elements(&residents->pages, struct page);
}

static struct page *
page_at(const struct mygpu_residents *residents, unsigned number)
{
   assert(number < page_count(residents));
   return util_dynarray_element(&residents->pages, struct page, number);
}

void
mygpu_residents_finish(struct mygpu_residents *residents)
{
   util_dynarray_foreach(&residents->pages, struct page, page) {
      u_foreach_bit(i, page->taken)
         mygpu_handle_release(page->slots[i].handle);
   }
   util_dynarray_fini(&residents->pages);
}

static bool
have_pages(struct mygpu_residents *residents, unsigned count)
{
   const unsigned missing = count - MIN2(count, page_count(residents));
   struct page *added =
      missing ? util_dynarray_grow(&residents->pages, struct page, missing)
              : NULL;

   if (added)
      memset(added, 0, missing * sizeof(*added));
   return added || !missing;
}

static void
set_slot(struct mygpu_residents *residents, uint32_t slot,
         struct resident resident)
{
   struct page *page = page_at(residents, slot / MYGPU_HANDLES_PER_PAGE);
   const unsigned i = slot % MYGPU_HANDLES_PER_PAGE;

   assert(slot > 0);
   mygpu_handle_release(page->slots[i].handle);
   page->slots[i] = resident;
   page->taken = (page->taken & ~BITFIELD_BIT(i)) | !!resident.handle << i;
   page->fresh = (page->fresh | BITFIELD_BIT(i)) & page->taken;
   page->address = residents->address = 0;
}

bool
mygpu_make_resident(struct mygpu_residents *residents,
                    struct mygpu_handle *handle, bool writable)
{
   const uint32_t slot = mygpu_slot_of(handle->value);
   const enum mygpu_access access = !handle->is_image ? MYGPU_READ
                                    : writable        ? MYGPU_SHADER_WRITE
                                                      : MYGPU_SHADER_READ;

   if (!have_pages(residents, slot / MYGPU_HANDLES_PER_PAGE + 1)) {
      mygpu_handle_release(handle);
      return false;
   }

   set_slot(residents, slot, (struct resident){handle, access});
   return true;
}

void
mygpu_make_absent(struct mygpu_residents *residents, uint64_t value)
{
   const uint32_t slot = mygpu_slot_of(value);

   if (slot / MYGPU_HANDLES_PER_PAGE < page_count(residents))
      set_slot(residents, slot, (struct resident){0});
}

static bool
is_current(const struct mygpu_residents *residents,
           const struct mygpu_batch *batch)
{
   return residents->batch_serial == batch->serial &&
          residents->renames == mygpu_timeline_renames(batch->timeline);
}

/* Once the pass reads a texture, any later write to it ends the pass. So each
 * needs one look, and one that is both resident and drawn to costs no more.
 */
bool
mygpu_residents_hazard(const struct mygpu_residents *residents,
                       const struct mygpu_batch *batch)
{
   const bool current = is_current(residents, batch);

   if (current && residents->address)
      return false;

   util_dynarray_foreach(&residents->pages, struct page, page) {
      u_foreach_bit(i, current ? page->fresh : page->taken) {
         if (mygpu_batch_hazard(batch, page->slots[i].handle->resource,
                                page->slots[i].access))
            return true;
      }
   }

   return false;
}

static void
record_slot(struct mygpu_batch *batch, const struct resident *resident,
            struct mygpu_handle_slot *slot)
{
   const struct mygpu_handle *handle = resident->handle;

   if (handle->is_image) {
      slot->image_handle = handle->value;
      slot->image = mygpu_record_image(batch, &handle->image, resident->access);
   } else {
      slot->texture_handle = handle->value;
      mygpu_record_texture(batch, &handle->view, &handle->sampler,
                           (struct mygpu_texture_key){.general = true},
                           &slot->texture);
   }
}

static void
record_page(struct mygpu_batch *batch, struct page *page)
{
   const size_t size =
      MYGPU_HANDLES_PER_PAGE * sizeof(struct mygpu_handle_slot);
   struct mygpu_handle_slot *slots =
      mygpu_batch_alloc(batch, size, &page->address);

   if (!slots)
      return;

   memset(slots, 0, size);
   u_foreach_bit(i, page->taken)
      record_slot(batch, &page->slots[i], &slots[i]);
   page->fresh = 0;
}

static void
record_pages(struct mygpu_residents *residents, struct mygpu_batch *batch,
             bool all)
{
   uint64_t *list = mygpu_batch_alloc(
      batch, page_count(residents) * sizeof(*list), &residents->address);

   for (unsigned i = 0; list && i < page_count(residents); i++) {
      struct page *page = page_at(residents, i);

      /* No handle of an empty page is found in the first, so that will do. */
      if (i > 0 && !page->taken)
         page->address = page_at(residents, 0)->address;
      else if (all || !page->address)
         record_page(batch, page);
      list[i] = page->address;
   }
}

struct mygpu_range
mygpu_record_residents(struct mygpu_residents *residents,
                       struct mygpu_batch *batch)
{
   const bool current = is_current(residents, batch);

   residents->batch_serial = batch->serial;
   residents->renames = mygpu_timeline_renames(batch->timeline);

   if (!have_pages(residents, 1))
      batch->out_of_memory = true;
   else if (!current || !residents->address)
      record_pages(residents, batch, !current);

   return (struct mygpu_range){residents->address, page_count(residents)};
}
