/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers and textures, which contexts on any thread may share. A texture keeps
 * its storage. A buffer can be *renamed*: it gets new storage, so that a write
 * need not wait for work that still reads the old.
 */

#pragma once

#include "layout/mygpu_layout.h"
#include "queue/mygpu_spans.h"
#include "queue/mygpu_timeline.h"

struct mygpu_resource {
   struct pipe_resource base;
   struct mygpu_layout layout;

   /* Without the lock, a buffer's may be compared but not followed. */
   struct mygpu_storage *storage;

   /* Set once a write has met a pass that reads the buffer. Passes then note
    * which bytes they read, a cost that static meshes do not pay.
    */
   uint32_t read_by_span;

   /* Guards a buffer's storage and the fields below it. */
   simple_mtx_t lock;

   /* The serial of the only timeline that has used it, 0 for none, or
    * MYGPU_MANY_USERS.
    */
   uint64_t user;

   /* Bounds the bytes that may have been written. */
   struct mygpu_span valid;

   /* Maps that point into the storage, which keep it from being replaced. */
   unsigned maps;

   /* The host's copy of a buffer in device memory: see mygpu_mirror.h. */
   struct {
      uint8_t *bytes;
      /* Counts all writes to the buffer. */
      uint64_t writes;
      /* Whether a map has needed the old bytes since the GPU last made some. */
      bool wanted;
   } mirror;

   /* For the window system, on the thread that presents. */
   struct sw_displaytarget *display_target;
   unsigned display_stride;
};

#define MYGPU_MANY_USERS UINT64_MAX

static inline struct mygpu_resource *
mygpu_resource(struct pipe_resource *resource)
{
   return (struct mygpu_resource *)resource;
}

static inline const struct mygpu_storage *
mygpu_resource_peek(struct mygpu_resource *rsc)
{
   return p_atomic_read(&rsc->storage);
}

/* A box is signed, but a buffer may be longer than 2 GiB. */
static inline struct mygpu_span
mygpu_box_span(const struct pipe_box *box)
{
   return (struct mygpu_span){box->x, (unsigned)box->x + (unsigned)box->width};
}

enum mygpu_heap mygpu_resource_heap(const struct pipe_resource *templ);

/* It reads as zeros. Returns NULL if it is too large or memory runs out. */
struct mygpu_resource *mygpu_resource_create(struct mygpu_shared *shared,
                                             struct pipe_screen *screen,
                                             const struct pipe_resource *templ);
void mygpu_resource_destroy(struct mygpu_resource *rsc);

/* Holds the present storage, until mygpu_use_release. */
struct mygpu_use mygpu_resource_hold(struct mygpu_resource *rsc,
                                     struct mygpu_timeline *tl, uint32_t access,
                                     uint32_t levels);

/* Call, with the storage held, when recording a write that only the GPU knows
 * the bytes of.
 */
void mygpu_buffer_note_gpu_write(struct mygpu_resource *rsc,
                                 struct mygpu_span span);

/* The same for the host's. Returns whether any of the span was valid. */
bool mygpu_buffer_note_host_write(struct mygpu_resource *rsc,
                                  struct mygpu_span span);

bool mygpu_buffer_has_valid_bytes(struct mygpu_resource *rsc,
                                  struct mygpu_span span);

/* Call when all of a box is about to be overwritten, with no recorded work left
 * that reads it. If it is a whole level, that need not be zeroed.
 */
void mygpu_resource_overwrite(const struct mygpu_resource *rsc,
                              struct mygpu_storage *storage, unsigned level,
                              const struct pipe_box *box);

/* Forgets a buffer's contents, and renames it if asked. Returns false, having
 * done nothing, if it is mapped or memory runs out.
 */
bool mygpu_buffer_discard(struct mygpu_resource *rsc, struct mygpu_timeline *tl,
                          bool rename);

/* Renames a buffer and keeps its contents. Returns false, having done nothing,
 * if it is large, somebody is writing it or memory runs out.
 */
bool mygpu_buffer_rename(struct mygpu_resource *rsc, struct mygpu_timeline *tl);
