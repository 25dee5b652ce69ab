/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Push buffers. Each launch is followed by a wait and a flush of the shader
 * caches, and each copy is unpipelined and flushes, so work runs in order.
 */

#include "mygpu_push.h"

#include <string.h>

#include "isa/sm90.h"
#include "util/u_math.h"

#include "clc86f.h"
#include "clc8b5.h"
#include "clcbc0.h"
#include "mygpu_qmd.h"
#include "nv_push.h"

#define SUBC_COMPUTE SUBC_NV90C0
#define SUBC_COPY    SUBC_NV90B5

#define SHARED_WINDOW (UINT64_C(1) << 32)
#define LOCAL_WINDOW  UINT64_C(0xff000000)

/* NVK aligns both the address and the size of its first constant bank so. */
#define CBUF_ALIGN 256

/* What ptxas passes as the descriptor of an access with normal caching. */
#define NORMAL_DESCRIPTOR UINT64_C(0x16f0000000000000)

#define MAX_NAME_WORDS (MYGPU_NAME_SIZE / 4)
#define MAX_COPY_LINE  (UINT64_C(1) << 17)
#define MAX_COPY_LINES 4096

/* More than the set-up with the closing commands, or a launch or copy, take. */
#define MAX_STEP_WORDS 48

/* A constant bank follows its QMD. */
#define CBUF_AT ALIGN_POT(MYGPU_QMD_SIZE, CBUF_ALIGN)

struct push {
   const struct mygpu_mem *mem;
   /* In words of commands. */
   unsigned count;
   unsigned capacity;
   /* Where the next QMD goes. They lie after the commands. */
   uint64_t data_at;
};

static void
push_words(struct push *push, uint32_t header, const uint32_t *words,
           unsigned count)
{
   uint32_t *at = (uint32_t *)push->mem->map + push->count;

   push->count += 1 + count;
   assert(push->count <= push->capacity);
   at[0] = header;
   memcpy(at + 1, words, count * sizeof(*words));
}

/* Writes values to a method and those that follow it. */
#define PUSH(push, subc, method, ...)                                          \
   do {                                                                        \
      const uint32_t words[] = {__VA_ARGS__};                                  \
      push_words(push, NVC0_FIFO_PKHDR_SQ(subc, method, ARRAY_SIZE(words)),    \
                 words, ARRAY_SIZE(words));                                    \
   } while (0)

#define UPPER_LOWER(value) (uint32_t)((value) >> 32), (uint32_t)(value)

static void
push_engines(struct push *push, uint64_t stacks)
{
   PUSH(push, SUBC_COPY, NVC86F_SET_OBJECT, HOPPER_DMA_COPY_A);
   PUSH(push, SUBC_COMPUTE, NVC86F_SET_OBJECT, HOPPER_COMPUTE_A);
   PUSH(push, SUBC_COMPUTE, NVCBC0_SET_SHADER_SHARED_MEMORY_WINDOW_A,
        UPPER_LOWER(SHARED_WINDOW));
   PUSH(push, SUBC_COMPUTE, NVCBC0_SET_SHADER_LOCAL_MEMORY_WINDOW_A,
        UPPER_LOWER(LOCAL_WINDOW));
   PUSH(push, SUBC_COMPUTE, NVCBC0_SET_SHADER_LOCAL_MEMORY_A,
        UPPER_LOWER(stacks));
   PUSH(push, SUBC_COMPUTE, NVCBC0_SET_SHADER_LOCAL_MEMORY_NON_THROTTLED_A,
        UPPER_LOWER(MYGPU_STACK_SIZE_PER_TPC), 0xff);
}

static void
push_memory_op(struct push *push, uint32_t operation)
{
   PUSH(push, SUBC_COMPUTE, NVC86F_MEM_OP_A, 0, 0, 0,
        NVVAL(NVC86F, MEM_OP_D, OPERATION, operation));
}

/* Carries the kernel's name to whoever reads the push buffer. */
static void
push_name(struct push *push, const char *name)
{
   uint32_t words[MAX_NAME_WORDS] = {0};
   const size_t length = strnlen(name, sizeof(words) - 1);
   const unsigned count = length / 4 + 1;

   memcpy(words, name, length);
   push_words(push,
              NVC0_FIFO_PKHDR_0I(SUBC_COMPUTE, NVCBC0_NO_OPERATION, count),
              words, count);
}

static uint32_t
cbuf_size(const struct mygpu_launch *launch)
{
   return align(MYGPU_CBUF_PARAMS + launch->params_size, CBUF_ALIGN);
}

/* Writes a QMD and its constant bank, and returns the QMD's address. */
static uint64_t
upload_launch(struct push *push, const struct mygpu_launch *launch)
{
   const uint32_t stack_top = MYGPU_STACK_SIZE;
   const uint64_t descriptor = NORMAL_DESCRIPTOR;

   const uint64_t va = push->mem->va + push->data_at;
   uint8_t *map = (uint8_t *)push->mem->map + push->data_at;

   push->data_at += CBUF_AT + cbuf_size(launch);
   assert(va % CBUF_ALIGN == 0 && push->data_at <= push->mem->size);

   mygpu_qmd_fill((uint32_t *)map, launch, va + CBUF_AT, cbuf_size(launch));
   memcpy(map + CBUF_AT + MYGPU_CBUF_STACK_POINTER, &stack_top,
          sizeof(stack_top));
   memcpy(map + CBUF_AT + SM90_CBUF_DESCRIPTOR, &descriptor,
          sizeof(descriptor));
   mygpu_launch_pack(launch, map + CBUF_AT + MYGPU_CBUF_HEADER);
   return va;
}

static void
push_launch(struct push *push, const struct mygpu_launch *launch, bool new_code)
{
   const uint64_t qmd = upload_launch(push, launch);

   if (launch->name)
      push_name(push, launch->name);

   PUSH(
      push, SUBC_COMPUTE, NVCBC0_INVALIDATE_SHADER_CACHES_NO_WFI,
      NVDEF(NVCBC0, INVALIDATE_SHADER_CACHES_NO_WFI, GLOBAL_DATA, TRUE) |
         NVDEF(NVCBC0, INVALIDATE_SHADER_CACHES_NO_WFI, CONSTANT, TRUE) |
         NVVAL(NVCBC0, INVALIDATE_SHADER_CACHES_NO_WFI, INSTRUCTION, new_code));
   PUSH(push, SUBC_COMPUTE, NVCBC0_SEND_PCAS_A, qmd >> 8);
   PUSH(push, SUBC_COMPUTE, NVCBC0_SEND_SIGNALING_PCAS2_B,
        NVDEF(NVCBC0, SEND_SIGNALING_PCAS2_B, PCAS_ACTION,
              INVALIDATE_COPY_SCHEDULE));

   /* This form waits for the launch first. */
   PUSH(push, SUBC_COMPUTE, NVCBC0_INVALIDATE_SHADER_CACHES,
        NVDEF(NVCBC0, INVALIDATE_SHADER_CACHES, DATA, TRUE) |
           NVDEF(NVCBC0, INVALIDATE_SHADER_CACHES, FLUSH_DATA, TRUE));
}

/* One that divides the size, if that is easy to find, saves a second step. */
static uint32_t
line_length(uint64_t size)
{
   const uint64_t fewest = DIV_ROUND_UP(size, MAX_COPY_LINE);

   for (uint64_t lines = fewest; lines < fewest + 16; lines++) {
      if (size % lines == 0 && lines <= MAX_COPY_LINES)
         return size / lines;
   }
   return MAX_COPY_LINE;
}

static void
push_copy(struct push *push, uint64_t dst, uint64_t src, uint64_t size)
{
   for (uint64_t done = 0; done < size;) {
      const uint32_t line = line_length(size - done);
      const uint32_t lines = MIN2((size - done) / line, MAX_COPY_LINES);

      PUSH(push, SUBC_COPY, NVC8B5_OFFSET_IN_UPPER, UPPER_LOWER(src + done),
           UPPER_LOWER(dst + done), line, line, line, lines);
      PUSH(push, SUBC_COPY, NVC8B5_LAUNCH_DMA,
           NVDEF(NVC8B5, LAUNCH_DMA, DATA_TRANSFER_TYPE, NON_PIPELINED) |
              NVDEF(NVC8B5, LAUNCH_DMA, FLUSH_ENABLE, TRUE) |
              NVDEF(NVC8B5, LAUNCH_DMA, SRC_MEMORY_LAYOUT, PITCH) |
              NVDEF(NVC8B5, LAUNCH_DMA, DST_MEMORY_LAYOUT, PITCH) |
              NVDEF(NVC8B5, LAUNCH_DMA, MULTI_LINE_ENABLE, TRUE));
      done += (uint64_t)line * lines;
   }
}

/* Each step takes as many whole lines as it can, and the last the rest. */
static unsigned
step_count(const struct mygpu_command *command)
{
   return command->kind == MYGPU_COMMAND_COPY
             ? 2 + command->copy.size / (MAX_COPY_LINE * MAX_COPY_LINES)
             : 1;
}

static uint32_t
command_bytes(const struct mygpu_submission *submission)
{
   /* The set-up and the closing commands are one more. */
   unsigned steps = 1;

   for (unsigned i = 0; i < submission->command_count; i++)
      steps += step_count(&submission->commands[i]);
   return align(steps * MAX_STEP_WORDS * 4, CBUF_ALIGN);
}

uint64_t
mygpu_push_size(const struct mygpu_submission *submission)
{
   uint64_t size = command_bytes(submission);

   for (unsigned i = 0; i < submission->command_count; i++) {
      if (submission->commands[i].kind == MYGPU_COMMAND_LAUNCH)
         size += CBUF_AT + cbuf_size(&submission->commands[i].launch);
   }
   return size;
}

uint32_t
mygpu_push_write(const struct mygpu_submission *submission,
                 const struct mygpu_mem *mem, uint64_t stacks)
{
   const uint32_t bytes = command_bytes(submission);
   struct push push = {.mem = mem, .capacity = bytes / 4, .data_at = bytes};
   bool new_code = submission->new_code;

   assert(mem->map && mem->size >= mygpu_push_size(submission));
   if (mygpu_point_count(submission->point) == 1)
      push_engines(&push, stacks);

   /* The host has written memory, QMDs included, since the last submission. */
   push_memory_op(&push, NVC86F_MEM_OP_D_OPERATION_L2_SYSMEM_INVALIDATE);
   PUSH(&push, SUBC_COMPUTE, NVCBC0_INVALIDATE_SKED_CACHES, 0);

   for (unsigned i = 0; i < submission->command_count; i++) {
      const struct mygpu_command *command = &submission->commands[i];

      if (command->kind == MYGPU_COMMAND_LAUNCH) {
         push_launch(&push, &command->launch, new_code);
         new_code = false;
      } else {
         assert(command->kind == MYGPU_COMMAND_COPY);
         push_copy(&push, command->copy.dst, command->copy.src,
                   command->copy.size);
      }
   }

   PUSH(&push, SUBC_COMPUTE, NVC86F_WFI, 0);
   push_memory_op(&push, NVC86F_MEM_OP_D_OPERATION_MEMBAR);
   return push.count * 4;
}
