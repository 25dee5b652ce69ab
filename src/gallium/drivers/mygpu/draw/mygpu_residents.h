/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The handles that are resident in a context. A shader that has handles may use
 * any of them, so its pass uses them all. They are uploaded by pages, so that a
 * change between two draws costs one page and the list of pages.
 */

#pragma once

#include "draw/mygpu_handles.h"
#include "pass/mygpu_batch.h"

/* It starts as zeros. */
struct mygpu_residents {
   /* struct page. */
   struct util_dynarray pages;

   /* Where the list of pages was uploaded, or 0 if one has changed since. */
   uint64_t address;
   /* These tell whether the addresses still hold. */
   uint64_t batch_serial;
   uint32_t renames;
};

void mygpu_residents_finish(struct mygpu_residents *residents);

/* Takes over the reference. Returns false if memory runs out. */
bool mygpu_make_resident(struct mygpu_residents *residents,
                         struct mygpu_handle *handle, bool writable);
void mygpu_make_absent(struct mygpu_residents *residents, uint64_t value);

/* Whether one that the pass does not have yet depends on a draw of the pass. */
bool mygpu_residents_hazard(const struct mygpu_residents *residents,
                            const struct mygpu_batch *batch);

/* Returns what abi/descriptors.h has shaders start from. */
struct mygpu_range mygpu_record_residents(struct mygpu_residents *residents,
                                          struct mygpu_batch *batch);
