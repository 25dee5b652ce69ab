/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "kernels.h"

#include "isa/sm90.h"
#include "util/os_time.h"

#include "abi/launch.h"

struct program {
   uint64_t words[32][2];
   unsigned count;
};

/* With the longest stall and every wait, so that no hazard is possible. */
static void
emit(struct program *program, struct sm90_instr instr)
{
   instr.control = (struct sm90_control){.stall = SM90_MAX_STALL, .wait = 3};
   if (sm90_needs_scoreboard(instr.op) && instr.dst[0].file)
      instr.control.write = 1;
   else if (sm90_needs_scoreboard(instr.op))
      instr.control.read = 2;

   CHECK(program->count < ARRAY_SIZE(program->words));
   CHECK(sm90_encode(&instr, program->words[program->count++]));
}

#define EMIT(name, ...)                                                        \
   emit(p, (struct sm90_instr){.op = SM90_OP_##name, __VA_ARGS__})

#define LOAD(name, bits, to, address, at)                                      \
   EMIT(name, .dst = {SM90_R(to)}, .src = {address}, .offset = (at),           \
        .mod.size = SM90_SIZE_##bits)

#define STORE(name, from, address, at)                                         \
   EMIT(name, .src = {[0] = SM90_R(address), [2] = SM90_R(from)},              \
        .offset = (at), .mod.size = SM90_SIZE_32)

static struct mygpu_launch
upload(struct mygpu_device *dev, struct program *p, uint32_t registers)
{
   EMIT(EXIT);

   const struct mygpu_launch launch = {
      .name = "test",
      .code = mygpu_code_upload(dev, p->words, p->count * SM90_INSTR_SIZE),
      .registers = registers + SM90_RESERVED_REGS,
      .grid = {1, 1, 1},
      .block = {ADD_BLOCK_SIZE, 1, 1},
   };
   CHECK(launch.code);
   return launch;
}

/* Takes R4 there and back. */
static void
emit_detour(struct program *p, struct detour detour)
{
   if (detour.reg) {
      EMIT(MOV, .dst = {SM90_R(detour.reg)}, .src = {SM90_R(4)});
      EMIT(MOV, .dst = {SM90_R(4)}, .src = {SM90_R(detour.reg)});
   }
   if (detour.stack) {
      LOAD(LDC, 32, 1, SM90_CBUF(MYGPU_CBUF_STACK_POINTER), 0);
      STORE(STL, 4, 1, -4);
      LOAD(LDL, 32, 4, SM90_R(1), -4);
      STORE(STL, 4, 1, -MYGPU_STACK_SIZE);
      LOAD(LDL, 32, 4, SM90_R(1), -MYGPU_STACK_SIZE);
   }
   if (detour.shared_offset) {
      const int32_t at = MYGPU_SHARED_BASE + (int32_t)detour.shared_offset;
      STORE(STS, 4, SM90_RZ, at);
      LOAD(LDS, 32, 4, SM90_R(SM90_RZ), at);
   }
}

struct mygpu_launch
upload_add(struct mygpu_device *dev, uint32_t constant, struct detour detour)
{
   struct program *p = &(struct program){0};

   EMIT(S2R, .dst = {SM90_R(0)}, .mod.sr = SM90_SR_TID_X);
   EMIT(S2R, .dst = {SM90_R(1)}, .mod.sr = SM90_SR_CTAID_X);
   EMIT(IMAD, .dst = {SM90_R(0)},
        .src = {SM90_R(1), SM90_IMM(ADD_BLOCK_SIZE), SM90_R(0)});
   LOAD(LDC, 64, 2, SM90_CBUF(MYGPU_CBUF_PARAMS), 0);
   LOAD(LDC, 32, 4, SM90_CBUF(MYGPU_CBUF_PARAMS + 8), 0);
   EMIT(IMAD_WIDE, .dst = {SM90_R(2)},
        .src = {SM90_R(0), SM90_IMM(4), SM90_R(2)});
   emit_detour(p, detour);
   LOAD(LDG, 32, 5, SM90_R(2), 0);
   EMIT(IADD3, .dst = {SM90_R(5)},
        .src = {SM90_R(5), SM90_IMM(constant), SM90_R(4)});
   STORE(STG, 5, 2, 0);

   struct mygpu_launch launch = upload(dev, p, MAX2(detour.reg, 5) + 1);
   launch.shared_size = detour.shared_offset ? detour.shared_offset + 4 : 0;
   return launch;
}

struct mygpu_launch
upload_gate(struct mygpu_device *dev)
{
   struct program *p = &(struct program){0};

   LOAD(LDC, 64, 2, SM90_CBUF(MYGPU_CBUF_PARAMS), 0);
   EMIT(LDG, .dst = {SM90_R(0)}, .src = {SM90_R(2)},
        .mod = {.size = SM90_SIZE_32, .order = SM90_ORDER_SYS});
   EMIT(ISETP, .dst = {SM90_P(0)}, .src = {SM90_R(0), SM90_R(SM90_RZ)},
        .mod.cmp = SM90_CMP_EQ);
   EMIT(BRA, .guard = SM90_P(0), .offset = -3 * SM90_INSTR_SIZE);
   return upload(dev, p, 4);
}

struct mygpu_launch
upload_header_dump(struct mygpu_device *dev)
{
   struct program *p = &(struct program){0};

   LOAD(LDC, 64, 2, SM90_CBUF(MYGPU_CBUF_PARAMS), 0);
   for (int at = 0; at < (int)sizeof(struct mygpu_launch_header); at += 4) {
      LOAD(LDC, 32, 0, SM90_CBUF(MYGPU_CBUF_HEADER + at), 0);
      STORE(STG, 0, 2, at);
   }
   return upload(dev, p, 4);
}

void
queue_add(struct mygpu_queue *queue, struct mygpu_launch add,
          const struct mygpu_mem *mem, uint32_t addend)
{
   const struct add_params params = {mem->va, addend};

   add.grid[0] = mem->size / sizeof(uint32_t) / ADD_BLOCK_SIZE;
   add.params = &params;
   add.params_size = sizeof(params);
   mygpu_queue_launch(queue, &add);
}

mygpu_point
submit_add(struct mygpu_queue *queue, struct mygpu_launch add,
           struct mygpu_mem *mem, uint32_t addend)
{
   queue_add(queue, add, mem, addend);

   const mygpu_point point = mygpu_queue_submit(queue);
   mygpu_mem_note_use(mem, point, true);
   return point;
}

struct mygpu_device *
open_device(void)
{
   struct mygpu_device *dev = mygpu_device_open_default();
   CHECK(dev);
   return dev;
}

struct mygpu_queue *
create_queue(struct mygpu_device *dev)
{
   struct mygpu_queue *queue = mygpu_queue_create(dev);
   CHECK(queue);
   return queue;
}

struct mygpu_mem *
create_ramp(struct mygpu_device *dev, uint64_t size)
{
   struct mygpu_mem *mem = mygpu_mem_create(dev, MYGPU_HEAP_HOST, size);
   CHECK(mem && mem->map);

   for (uint32_t i = 0; i < mem->size / 4; i++)
      ((uint32_t *)mem->map)[i] = i;
   return mem;
}

void
check_ramp(const struct mygpu_mem *mem, uint32_t start)
{
   for (uint32_t i = 0; i < mem->size / 4; i++)
      CHECK(((const uint32_t *)mem->map)[i] == start + i);
}

void
finish(struct mygpu_device *dev, mygpu_point point)
{
   CHECK(mygpu_point_wait(dev, point, OS_TIMEOUT_INFINITE));
   CHECK(!mygpu_device_is_lost(dev));
}

void
check_device_works(struct mygpu_device *dev)
{
   struct mygpu_mem *mem = create_ramp(dev, 1024);
   struct mygpu_queue *queue = create_queue(dev);

   finish(dev,
          submit_add(queue, upload_add(dev, 100, (struct detour){0}), mem, 7));
   check_ramp(mem, 107);
   mygpu_queue_destroy(queue);
   mygpu_mem_reference(&mem, NULL);
}
