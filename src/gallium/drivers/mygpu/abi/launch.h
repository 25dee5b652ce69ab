/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What machine code may assume when it is launched or called. It is the same
 * on every device, so one binary runs on all of them.
 */

#pragma once

#include "abi/record.h"

#define MYGPU_WARP_SIZE 32

/* CUDA fixes these offsets in constant bank 0, and the DRM back end follows. */
#define MYGPU_CBUF_STACK_POINTER 0x28
#define MYGPU_CBUF_HEADER        0x210

/* Filled by the winsys for every launch. */
struct mygpu_launch_header {
   uint64_t code;
   /* Per-thread memory that does not fit the stack, scratch_size bytes for
    * each thread of the launch, with blocks rounded up to whole warps.
    */
   uint64_t scratch;
   uint32_t scratch_size;
   uint32_t grid[3];
};
MYGPU_ASSERT_SIZE(mygpu_launch_header, 32);

#define MYGPU_CBUF_PARAMS                                                      \
   (MYGPU_CBUF_HEADER + sizeof(struct mygpu_launch_header))
#define MYGPU_MAX_PARAM_SIZE 1024

/* CUDA reserves the first KiB of shared memory. The compiler adds this to
 * every address, and sizes everywhere else leave it out.
 */
#define MYGPU_SHARED_BASE     0x400
#define MYGPU_MAX_SHARED_SIZE (227 * 1024)

/* Local memory for each thread. More would raise the CUDA context's limit,
 * which costs the application 264 MiB for each KiB.
 */
#define MYGPU_STACK_SIZE 1024

/*
 * Kernels call shaders with the whole warp converged, a warp-uniform address
 * and scoreboards drained, and shaders return the same way. Shaders make no
 * calls. The kernel owns the registers below MYGPU_CALLER_REGS and the top
 * MYGPU_CALLER_STACK bytes of the stack; the shader may change the rest.
 */
#define MYGPU_CALLER_REGS  32
#define MYGPU_CALLER_STACK 128

/* The block size of a kernel that calls. Its launch needs the scratch size of
 * the kernel plus that of its largest callee.
 */
#define MYGPU_CALLER_THREADS 256

/* A call passes up to this many words, of which the first are warp-uniform,
 * and returns one.
 */
#define MYGPU_CALL_ARGS         8
#define MYGPU_CALL_UNIFORM_ARGS 2
