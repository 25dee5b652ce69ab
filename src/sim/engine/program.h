/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Machine code as the engine keeps it: everything that branches reach from one
 * entry point, decoded, checked, and turned into calls of handlers.
 */

#pragma once

#include "isa/sm90.h"
#include "sim/sim.h"
#include "util/macros.h"

#define SIM_LANES     32
#define SIM_ALL_LANES 0xffffffffu
#define SIM_ROW_SIZE  (SIM_LANES * sizeof(uint32_t))

struct sim_warp;
struct sim_uop;

/* The first fault is kept, and later ones are dropped. */
struct sim_error {
   char text[640];
};

/* Always returns false. */
bool sim_fail(struct sim_error *error, const char *format, ...)
   PRINTFLIKE(2, 3);

/*
 * A warp keeps every operand in a row, with a word for each lane. Uniform
 * registers have the same word in all, so that one handler serves both
 * datapaths. Convergence barriers give each lane the mask that it waits for.
 */
enum {
   SIM_ROW_ZERO = 0,
   SIM_ROW_SINK = SIM_ROW_ZERO + 4,
   /* Two for each source that has to be prepared. */
   SIM_ROW_TEMP = SIM_ROW_SINK + 4,
   SIM_ROW_TID = SIM_ROW_TEMP + 6,
   SIM_ROW_BAR = SIM_ROW_TID + 3,
   SIM_ROW_GPR = SIM_ROW_BAR + SM90_BARRIER_COUNT,
   /* For a dialect. */
   SIM_ROW_SPARE = SIM_ROW_GPR + SM90_RZ + 1,
   SIM_ROW_UGPR = SIM_ROW_SPARE + 6,
   SIM_ROW_COUNT = SIM_ROW_UGPR + SM90_URZ,
};

/* Predicates are lane masks, each followed by its inverse. */
enum {
   SIM_PRED_TRUE = 2 * SM90_PT,
   SIM_PRED_FALSE,
   SIM_PRED_UNIFORM,
   SIM_PRED_SINK = 2 * SIM_PRED_UNIFORM,
   SIM_PRED_SPARE = SIM_PRED_SINK + 2,
   SIM_PRED_COUNT = SIM_PRED_SPARE + 2,
};

/* Does its work for the lanes in `mask`, then calls the next handler. */
typedef void (*sim_handler_fn)(struct sim_warp *w, const struct sim_uop *u,
                               uint32_t mask);

/* An instruction is one of these, after any that prepare or guard it. */
struct sim_uop {
   sim_handler_fn fn;
   /* The scalar source, or a memory access's offset. */
   uint32_t imm;
   /* Byte offsets of rows; for predicate sources, indices. */
   uint16_t dst;
   uint16_t src[SM90_MAX_SRCS];
   uint8_t pred_dst[2];
   /* neg | abs << 1, in two bits for each of the first three sources. */
   uint8_t mods;
   /* The handler's own. */
   uint8_t aux[3];
};

struct sim_handler {
   /* [0] takes rows only, and [1 + i], if present, a scalar for source i. */
   sim_handler_fn fn[4];
};

/* Returns NULL for an operation of another group. May fill in uop->aux. */
typedef const struct sim_handler *(*sim_select_fn)(
   const struct sm90_instr *instr, struct sim_uop *uop);

/* The handlers, as compiled for one kind of host processor. */
struct sim_target {
   sim_select_fn select[5];
   /* Ends a block. */
   sim_handler_fn end;
   /* Runs the next uop for the lanes of src[0], or for all if it is uniform.
    * If there are none, goes on imm uops later.
    */
   sim_handler_fn guard, guard_uniform;
   /* Copies the scalar to a row. */
   const struct sim_handler *splat;
   /* Adds a uniform address. */
   const struct sim_handler *address32, *address64;
   /* Faults unless a global access has the launch's descriptor. */
   const struct sim_handler *check_descriptor;
};

extern const struct sim_target sim_target_portable, sim_target_x86_64_v3,
   sim_target_x86_64_v4;

enum sim_exit {
   SIM_EXIT_NEXT,
   SIM_EXIT_BRANCH,
   SIM_EXIT_SYNC,
   SIM_EXIT_WARPSYNC,
   SIM_EXIT_BARRIER,
   /* CALL and RET. */
   SIM_EXIT_JUMP,
   SIM_EXIT_END,
};

struct sim_block {
   const struct sim_uop *uops;
   const struct sim_block *next, *taken;
   struct sim_program *program;
   /* Indices of its instructions. */
   uint32_t first, count;
   /* How many general registers it names, counted from the first. */
   uint16_t gprs;
   /* Whether it writes uniform registers, which the whole warp shares. */
   bool needs_whole_warp;
   /* Whether it reads a word by an atomic that changes nothing. */
   bool polls;
   /* The last instruction: its kind, predicates, and row if it has one. */
   uint8_t exit;
   uint8_t guard, condition;
   uint16_t row;
};

struct sim_instr {
   struct sm90_instr sm90;
   bool reachable;
   bool starts_block;
   /* A launch, call or return may come here. */
   bool is_entry;
   bool falls_through;
   uint8_t exit;
   uint16_t gprs;
   uint32_t block;
};

/* How many of each the code names, counted from the first. */
struct sim_registers {
   uint16_t gprs, ugprs, barriers;
};

struct sim_block_count {
   uint64_t runs, lanes;
};

struct sim_program {
   uint64_t va;
   char name[64];
   /* NULL for the driver's code. */
   const struct sim_dialect *dialect;

   struct sim_instr *instrs;
   uint32_t instr_count;
   struct sim_block *blocks;
   uint32_t block_count;
   struct sim_uop *uops;
   uint32_t *uop_instr;

   struct sim_registers registers;

   /* What the instruction cache took from `va` on, and when. */
   uint8_t *fetched;
   size_t fetched_size;
   uint64_t cache_epoch;
   uint64_t checked_launch;

   /* For profiles: block_count of them for each worker. */
   struct sim_block_count *counts;
   /* For the timing model: one for each instruction, or NULL. */
   struct timed_instr *timed;
};

struct sim_code {
   uint64_t va;
   const uint8_t *bytes;
   /* How far the mapping goes on. */
   uint64_t size;
   struct sim_foreign_code foreign;
};

/* Returns NULL for broken code. */
struct sim_program *sim_program_create(const struct sim_target *target,
                                       const struct sim_code *code, bool timed,
                                       struct sim_error *error);
void sim_program_destroy(struct sim_program *program);

/* Returns how many instructions may follow one, and their indices. */
unsigned sim_successors(const struct sim_program *program, uint32_t index,
                        int64_t next[2]);

/* Whether it is a register that holds a value, so not RZ or PT. */
bool sim_is_register(struct sm90_operand operand);

bool sim_has_descriptor(const struct sm90_instr *instr);
bool sim_needs_whole_warp(const struct sm90_instr *instr);

static inline const struct sm90_instr *
sim_last_instr(const struct sim_block *block)
{
   return &block->program->instrs[block->first + block->count - 1].sm90;
}

#define SIM_MAX_STEPS 5

/* What an instruction runs as, which without a dialect is itself. */
unsigned sim_steps(const struct sim_program *program, uint32_t index,
                   struct sm90_instr steps[SIM_MAX_STEPS]);

/* The rules from which a dialect may excuse its code. */
enum sim_rule {
   SIM_RULE_LATENCY,
   SIM_RULE_SETTLED,
   SIM_RULE_LEAST_STALL,
   SIM_RULE_SPACING,
   SIM_RULE_REUSE,
   SIM_RULE_WAIT_FOR_RESULT,
   SIM_RULE_WAIT_FOR_SOURCE,
   /* A wait for the second does not stand for a wait for the first. */
   SIM_RULE_OWN_SCOREBOARD,
   SIM_RULE_IDLE_AT_JUMP,
   SIM_RULE_WHOLE_WARP,
   SIM_RULE_JOIN_AFTER_BREAK,
   /* BSYNC waits even for lanes that wait elsewhere. */
   SIM_RULE_NO_DESERTION,
   /* Either side of a branch may run first. */
   SIM_RULE_ANY_ORDER,
   SIM_RULE_ONE_MASK,
   SIM_RULE_ONE_WARPSYNC,
};

bool sim_is_excused(const struct sim_program *program, enum sim_rule rule,
                    uint32_t first, uint32_t second);

struct sim_text {
   char text[SM90_TEXT_SIZE + 16];
};

/* Offset and disassembly, for messages. */
struct sim_text sim_describe(const struct sim_program *program, uint32_t index);

bool sim_check_conventions(const struct sim_program *program,
                           struct sim_error *error);
bool sim_check_hazards(const struct sim_program *program,
                       struct sim_error *error);
void sim_translate_program(struct sim_program *program,
                           const struct sim_target *target);

/* Zeroed. The engine cannot go on without memory, so this aborts. */
void *sim_alloc(size_t count, size_t size);
