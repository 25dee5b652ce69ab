/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How libmygpu_cuda asks the driver, through Mesa's GL interop interface. */

#pragma once

#include <mygpu_cuda.h>

struct pipe_screen;

#define MYGPU_INTEROP_MAGIC UINT64_C(0x6d79677075637501)

struct mygpu_interop_loan {
   struct mygpu_cuda_mapping mapping;
   enum mygpu_cuda_status (*unmap)(struct mygpu_interop_loan *loan,
                                   void *stream);
};

struct mygpu_interop_request {
   uint64_t magic;
   void *stream;

   enum mygpu_cuda_status status;
   struct mygpu_interop_loan *loan;
};

void mygpu_init_interop_functions(struct pipe_screen *screen);
