/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes the double a GPU that differs from what the driver assumes, to show
 * that the checks would find out. MYGPU_CUDA_DOUBLE_FAULT is one of:
 *
 *    stack=N, shared=N, registers=N   A launch gets at most so much.
 *    serial         All streams are one.
 *    prefetch=N     New code within N bytes after code that has run is stale.
 *    wrong=OP       The operation reads zero for its first register.
 *    hang=OP        The operation never ends.
 *    latency=N      The results of the FMA pipe take N cycles.
 *    reuse          The reuse cache gives zero.
 *    uniform        The uniform datapath reads zero for its first register.
 *
 * The engine stays right. The double alters launches, and code as it arrives.
 */

#pragma once

#include "sim/sim.h"
#include "util/u_dynarray.h"

enum double_fault_kind {
   DOUBLE_FAULT_NONE,
   DOUBLE_FAULT_STACK,
   DOUBLE_FAULT_SHARED,
   DOUBLE_FAULT_REGISTERS,
   DOUBLE_FAULT_SERIAL,
   /* The rest alter code. */
   DOUBLE_FAULT_PREFETCH,
   DOUBLE_FAULT_WRONG,
   DOUBLE_FAULT_HANG,
   DOUBLE_FAULT_LATENCY,
   DOUBLE_FAULT_REUSE,
   DOUBLE_FAULT_UNIFORM,
};

struct double_fault {
   enum double_fault_kind kind;
   /* A number, or an enum sm90_op. */
   unsigned value;

   /* Where each piece of code ends, and how many came before the last launch.
    */
   struct util_dynarray code_ends;
   unsigned fetched;
};

/* Fails, with a message, if the variable makes no sense. */
bool double_fault_init(struct double_fault *fault);

void double_fault_alter_launch(struct double_fault *fault,
                               struct sim_launch *launch);

/* For memory that a copy has just written, which may or may not be code. */
void double_fault_alter_code(struct double_fault *fault, uint64_t va,
                             void *bytes, size_t size);
