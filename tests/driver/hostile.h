/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* What the parts of the generator of hostile GL calls share. */

#pragma once

#include "harness.h"

#define PICK(type, ...)                                                        \
   ((const type[]){__VA_ARGS__})[random_below(                                 \
      sizeof((const type[]){__VA_ARGS__}) / sizeof(type))]

#define ONE_IN(n) (random_below(n) == 0)

#define HOSTILE_PROGRAMS 6

struct hostile_program {
   GLuint name;
   /* The mode that it must be drawn with, or -1 for any. */
   int mode;
};

/* The last is a compute program. */
void hostile_link_programs(struct hostile_program programs[HOSTILE_PROGRAMS]);

/* Mostly ordinary, but often huge, negative or not a number. */
int32_t hostile_int(void);
float hostile_float(void);

void hostile_create_objects(void);

/* Binds one of the buffers, and returns its size. */
GLsizeiptr hostile_bind_buffer(GLenum target);

/* Makes a random change to the state, or to a buffer or a texture. */
void hostile_change_something(void);
