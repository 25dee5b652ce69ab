/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Whether queues are as independent as the driver assumes, and whether one can
 * wait for another. One queue spins at a gate, with marks on its stacks. A
 * second runs the same kernel at an open gate. A third waits for the first.
 */

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/os_time.h"

#include "assemble.h"
#include "check.h"
#include "gpu.h"

/* A warp for each SM of the largest GPU, which leaves room for the others. */
#define BLOCKS 144

#define CELLS_SIZE ROW(BLOCKS)

/* For work to start, or to end if nothing held it back. */
#define A_WHILE_NS 100000000

#define START_SECONDS 60

enum result {
   WORKS,
   /* What die() exits with comes before these. */
   GATE_LEAKS = 10,
   SERIAL,
   NO_WAIT,
   GATE_STUCK,
   WRONG_MARKS,
   RESULT_COUNT,
};

static const char *const faults[RESULT_COUNT] = {
   [GATE_LEAKS] = "a kernel is reported done while it spins",
   [SERIAL] = "a queue that spins stops another",
   [NO_WAIT] = "a queue does not wait for another",
   [GATE_STUCK] = "a kernel does not see what the host writes",
   [WRONG_MARKS] = "a queue's stacks or results are not its own",
};

struct gated {
   uint64_t cells;
   uint64_t gate;
   uint32_t mark;
};

#define GATED(member)                                                          \
   SM90_CBUF(MYGPU_CBUF_PARAMS + offsetof(struct gated, member))

static_assert(offsetof(struct gated, cells) ==
                 offsetof(struct parameters, memory),
              "begin_code() finds the cells");

static uint64_t
upload_kernel(struct mygpu_device *dev)
{
   struct code begun = begin_code(), *code = &begun;

   EMIT(S2R, .dst = {R(1)}, .mod.sr = SM90_SR_CTAID_X);
   EMIT(IMAD_WIDE, .dst = {R_CELL}, .src = {R(1), IMM(ROW(1)), R_CELL});
   LOAD(LDC, 64, R(4), GATED(gate), 0);
   LOAD(LDC, 32, R(6), SM90_CBUF(MYGPU_CBUF_STACK_POINTER), 0);
   LOAD(LDC, 32, R(7), GATED(mark), 0);
   STORE(STL, 32, R(6), -4, R(7));

   /* The counter reaches 0 only when the gate holds 1. */
   const unsigned loop = here(code);
   EMIT(LDG, .dst = {R(7)}, .src = {R(4)},
        .mod = {.size = SM90_SIZE_32, .order = SM90_ORDER_SYS});
   repeat(code, loop, R(7));

   LOAD(LDL, 32, R(7), R(6), -4);
   STORE(STG, 32, R_CELL, 0, R(7));

   const struct mygpu_binary binary = end_code(code, FEW_REGISTERS);
   const uint64_t va =
      mygpu_code_upload(dev, binary.code, binary.info.code_size);
   if (!va)
      die("there is no room for code");
   free(binary.code);
   return va;
}

static mygpu_point
submit_gated(struct mygpu_device *dev, struct gated gated)
{
   struct mygpu_queue *queue = create_queue(dev);
   const struct mygpu_launch launch = {
      .code = upload_kernel(dev),
      .registers = FEW_REGISTERS,
      .grid = {BLOCKS, 1, 1},
      .block = {MYGPU_WARP_SIZE, 1, 1},
      .params = &gated,
      .params_size = sizeof(gated),
   };

   mygpu_queue_launch(queue, &launch);
   return mygpu_queue_submit(queue);
}

static bool
has_marks(const struct mygpu_mem *cells, uint32_t mark)
{
   for (unsigned at = 0; at < CELLS_SIZE; at += CELL_SIZE) {
      if (((const uint32_t *)cells->map)[at / 4] != mark)
         return false;
   }
   return true;
}

static enum result
run(void)
{
   struct mygpu_device *dev = open_gpu();
   const uint64_t timeout = options.timeout_ms * UINT64_C(1000000);
   struct mygpu_mem *gates = allocate(dev, MYGPU_HEAP_HOST, 8);
   struct mygpu_mem *hidden = allocate(dev, MYGPU_HEAP_DEVICE, CELLS_SIZE);
   struct mygpu_mem *copied = allocate(dev, MYGPU_HEAP_HOST, CELLS_SIZE);
   struct mygpu_mem *direct = allocate(dev, MYGPU_HEAP_HOST, CELLS_SIZE);
   uint32_t *is_open = gates->map;

   is_open[0] = false;
   is_open[1] = true;

   const mygpu_point spinning =
      submit_gated(dev, (struct gated){hidden->va, gates->va, 111});
   if (mygpu_point_wait(dev, spinning, A_WHILE_NS))
      return GATE_LEAKS;

   const mygpu_point beside =
      submit_gated(dev, (struct gated){direct->va, gates->va + 4, 222});
   if (!mygpu_point_wait(dev, beside, timeout))
      return SERIAL;

   struct mygpu_queue *queue = create_queue(dev);
   mygpu_queue_wait_for(queue, spinning);
   mygpu_queue_copy(queue, copied->va, hidden->va, CELLS_SIZE);

   const mygpu_point behind = mygpu_queue_submit(queue);
   if (mygpu_point_wait(dev, behind, A_WHILE_NS))
      return NO_WAIT;

   p_atomic_set(&is_open[0], true);
   if (!mygpu_point_wait(dev, behind, timeout))
      return GATE_STUCK;
   return has_marks(copied, 111) && has_marks(direct, 222) ? WORKS
                                                           : WRONG_MARKS;
}

void
check_queues(void)
{
   int status;

   stop_gpu();
   fflush(stdout);

   const pid_t child = fork();
   if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      alarm(START_SECONDS);
      _exit(run());
   }
   if (child < 0 || waitpid(child, &status, 0) != child)
      die("cannot start a process");

   const unsigned result = WIFEXITED(status) ? WEXITSTATUS(status) : UINT_MAX;
   if (result < RESULT_COUNT && faults[result])
      printf("fault: queues: %s\n", faults[result]);
   else if (result != WORKS)
      printf("failed: the check of queues did not end\n");
   count_check(result == WORKS);
}
