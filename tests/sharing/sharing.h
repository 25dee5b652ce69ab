/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Threads with shared contexts work on the same objects, in phases that end
 * with some kind of synchronisation. Within a phase an object is one thread's,
 * or read by all, or (a buffer) split among them by rows.
 *
 * Every object is rows of words, with a model on the host. Most reads go to a
 * thread's log and are checked only at the end, so that they force no wait.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "app.h"

#define THREADS  3
#define BUFFERS  4
#define TEXTURES 2
#define OBJECTS  (BUFFERS + TEXTURES)

#define MAX_PHASES 5
#define MAX_STEPS  8

#define WORDS    16
#define ROWS     8
#define LOG_ROWS (MAX_PHASES * MAX_STEPS)
#define ROW_SIZE (WORDS * sizeof(uint32_t))

/* Who may use something in this phase, if not the thread of that number. */
enum {
   READ_BY_ALL = THREADS,
   SPLIT,
};

struct object {
   GLuint name;
   bool is_texture;
   unsigned rows;
   unsigned user;

   /* For a buffer. One with no usage has immutable storage, always mapped. */
   unsigned stride;
   GLenum usage;
   uint8_t *map;

   uint32_t model[LOG_ROWS][WORDS];
};

/* Each copies words from one kind of source, and adds its salt to them. */
enum program_kind {
   FROM_ATTRIBUTE,
   FROM_UNIFORM_BLOCK,
   FROM_TEXEL_BUFFER,
   FROM_TEXTURE,
   BETWEEN_STORAGE,
   PROGRAMS,
};

struct program {
   GLuint name;
   uint32_t salt;
   unsigned user;
};

struct world {
   unsigned seed;
   struct object objects[OBJECTS];
   struct program programs[PROGRAMS];
   /* Whether the host has waited for all the work of earlier phases. */
   bool is_settled;
};

extern struct world world;

struct thread {
   unsigned index;
   uint64_t random;

   struct object log;
   unsigned logged;

   /* The context's own. */
   GLuint draw_framebuffer, read_framebuffer, buffer_texture, places;
};

/* Some words of a row. */
struct span {
   struct object *object;
   unsigned row, first, count;
};

static inline uint32_t *
span_model(struct span span)
{
   return &span.object->model[span.row][span.first];
}

static inline GLintptr
span_offset(struct span span)
{
   return (GLintptr)span.row * span.object->stride + (GLintptr)4 * span.first;
}

static inline GLsizeiptr
span_size(struct span span)
{
   return (GLsizeiptr)4 * span.count;
}

/* main.c */
uint32_t below(struct thread *thread, uint32_t limit);

/* With SHARING_TRACE set, prints a step. */
void trace(const struct thread *thread, const char *what, struct span span);

/* objects.c. These need the whole object to themselves. */
void create_object(struct thread *thread, struct object *object);
void delete_object(struct object *object);
void rewrite_object(struct thread *thread, struct object *object);
void check_object(struct thread *thread, struct object *object);

/* These need only the span. */
void write_span(struct thread *thread, struct span span);
void check_span(struct thread *thread, struct span span);

/* transfers.c */
void create_program(struct thread *thread, enum program_kind kind);
void set_up_context(struct thread *thread);
void draw_to(const struct thread *thread, const struct object *texture);

/* Copies on the GPU, between two objects. */
void transfer(struct thread *thread, struct span to, struct span from);
