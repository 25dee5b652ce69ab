/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The first block to start fetches the uploads, and the others wait for it. */

#pragma once

#include "kernels/block.h"
#include "abi/fetch.h"

#define FETCH_STEPS (MYGPU_MAX_FETCH / sizeof(uint4) / MYGPU_CALLER_THREADS)

static inline void
copy_uploads(constant struct mygpu_fetch *fetch)
{
   const uint last = fetch->size / sizeof(uint4) - 1;
   uint4 words[FETCH_STEPS];

   /* All the loads come first, as each takes a trip over the bus. */
   for (uint i = 0; i < FETCH_STEPS; i++) {
      const uint at = i * MYGPU_CALLER_THREADS + get_local_id(0);

      words[i] = at <= last ? ((const global uint4 *)fetch->from)[at] : 0;
   }

   for (uint i = 0; i < FETCH_STEPS; i++) {
      const uint at = i * MYGPU_CALLER_THREADS + get_local_id(0);

      if (at <= last)
         ((global uint4 *)fetch->to)[at] = words[i];
   }
}

/* The whole block must call this before it reads any upload. */
static inline void
fetch_uploads(constant struct mygpu_fetch *fetch, local uint *last_started)
{
   global struct mygpu_fetch_state *state = fetch->state;

   if (!fetch->size)
      return;

   if (get_local_id(0) == 0) {
      const uint last = atomic_xchg(&state->started, fetch->number);

      /* That block is running, and waits for nothing. */
      if (last == fetch->number) {
         while (atomic_or(&state->ended, 0) != fetch->number)
            ;
      }
      *last_started = last;
   }
   mygpu_block_barrier();

   if (*last_started == fetch->number) {
      mygpu_acquire();
      return;
   }

   copy_uploads(fetch);
   mygpu_block_barrier();
   if (get_local_id(0) == 0) {
      mygpu_release();
      atomic_xchg(&state->ended, fetch->number);
   }
}
