/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The L1 caches of seeded runs. As on silicon, nothing that another SM writes
 * updates them, so a load that needed to be strong, or to follow an
 * invalidation, reads an old value. There are few SMs so that CTAs share them.
 */

#include <string.h>

#include "engine.h"

#define SM_COUNT     3
#define SECTOR_SIZE  32
#define SECTOR_COUNT 4096

struct sector {
   uint64_t va;
   uint64_t epoch;
   uint8_t bytes[SECTOR_SIZE];
};

struct cache {
   /* Sectors of another epoch are invalid. */
   uint64_t epoch;
   /* The second set serves .CONSTANT loads, which even the SM's own stores
    * need not reach.
    */
   struct sector sectors[2][SECTOR_COUNT];
};

struct sim_l1 {
   struct cache *current;
   struct cache caches[SM_COUNT];
};

struct sim_l1 *
sim_l1_create(void)
{
   return sim_alloc(1, sizeof(struct sim_l1));
}

void
sim_l1_start_launch(struct sim_l1 *l1)
{
   for (unsigned i = 0; i < SM_COUNT; i++)
      l1->caches[i].epoch++;
}

void
sim_l1_start_cta(struct sim_l1 *l1, struct sim_device *dev)
{
   l1->current = &l1->caches[sim_random(dev, SM_COUNT)];
}

void
sim_l1_invalidate(struct sim_l1 *l1)
{
   l1->current->epoch++;
}

static struct sector *
sector_for(struct sim_l1 *l1, uint64_t va, bool constant)
{
   return &l1->current->sectors[constant][va / SECTOR_SIZE % SECTOR_COUNT];
}

const void *
sim_l1_read(struct sim_l1 *l1, const struct sim_mapping *mapping,
            const uint8_t *host, bool constant)
{
   uint64_t offset = host - mapping->host;
   uint64_t start = offset - offset % SECTOR_SIZE;
   struct sector *sector = sector_for(l1, mapping->va + start, constant);

   if (sector->epoch != l1->current->epoch ||
       sector->va != mapping->va + start) {
      sector->epoch = l1->current->epoch;
      sector->va = mapping->va + start;
      memcpy(sector->bytes, mapping->host + start,
             MIN2(SECTOR_SIZE, mapping->size - start));
   }
   return &sector->bytes[offset - start];
}

void
sim_l1_note_write(struct sim_l1 *l1, const struct sim_mapping *mapping,
                  const uint8_t *host)
{
   sector_for(l1, mapping->va + (host - mapping->host), false)->epoch = 0;
}
