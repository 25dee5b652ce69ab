/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The machine code and modules that the CUDA back end makes for itself. */

#pragma once

#include <stddef.h>
#include <stdint.h>

#define MYGPU_CUDA_ENTRY_NAME "mygpu"

/* Room for either of the next two. */
#define MYGPU_CUDA_IMAGE_SIZE 8192

/* Writes a module whose kernel calls mygpu_launch_header::code. */
void mygpu_cuda_write_entry_module(void *image, unsigned registers);

/* Writes code that stores a value at the address in its first parameter, and
 * returns its size.
 */
size_t mygpu_cuda_write_store_code(void *image, uint32_t value);
