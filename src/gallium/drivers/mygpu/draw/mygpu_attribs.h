/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Where a draw's vertex attributes come from. */

#pragma once

#include "draw/mygpu_bound.h"

struct mygpu_source {
   /* Its address is from the start of the buffer. */
   struct mygpu_attrib attrib;
   /* NULL for one that is outside any, and reads zeros. */
   struct mygpu_resource *buffer;
   struct mygpu_attrib_key key;
};

/* The vertices of a display list, which Mesa draws without binding them. */
struct mygpu_vertex_state {
   struct pipe_vertex_state base;
   uint64_t serial;
   /* By attribute, for those in the full mask. */
   struct mygpu_source sources[MYGPU_MAX_ATTRIBS];
};

struct mygpu_attribs {
   /* The vertex state, or 0 for the bound buffers, and which of it is read. */
   uint64_t serial;
   uint32_t mask;

   unsigned count;
   const struct mygpu_source *sources[MYGPU_MAX_ATTRIBS];
   struct mygpu_vertex_key key;
   /* What those point to, without a vertex state. */
   struct mygpu_source bound[MYGPU_MAX_ATTRIBS];
};

/* Call once the base is set. */
void mygpu_vertex_state_init(struct mygpu_vertex_state *state, uint64_t serial);

/* The vertex state may be NULL. */
void mygpu_derive_attribs(struct mygpu_attribs *attribs,
                          const struct mygpu_bound *bound,
                          const struct mygpu_vertex_state *vertices);

/* Gives their table's address. Returns a mask of those whose buffers are read
 * by span, which each draw must then pass to the next function.
 */
uint32_t mygpu_record_attribs(struct mygpu_batch *batch,
                              const struct mygpu_attribs *attribs,
                              uint64_t *address);

/* Notes that a draw reads vertices from a first to a last. */
void mygpu_record_vertex_spans(struct mygpu_batch *batch,
                               const struct mygpu_attribs *attribs,
                               uint32_t mask, uint32_t first, uint32_t last);
