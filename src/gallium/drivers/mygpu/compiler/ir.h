/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The back end's IR: machine instructions over scalar SSA values. An operand
 * that covers several registers lists a value for each, and the allocator
 * brings them together.
 */

#pragma once

#include <stdio.h>

#include "isa/sm90.h"
#include "util/list.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"
#include "abi/launch.h"
#include "mygpu_compiler.h"

#define MGC_MAX_VECTOR 4
#define MGC_MAX_DSTS   2
#define MGC_PRED_COUNT SM90_PT

/* Until allocation is over, a guard is a source. So is the value that guarded
 * arithmetic gives the lanes that it leaves out.
 */
#define MGC_KEPT_SRC  3
#define MGC_GUARD_SRC 4

/* The calling convention. The result comes back in the first argument. */
#define MGC_REG_ARGS     MYGPU_CALLER_REGS
#define MGC_REG_RETURN   (MGC_REG_ARGS + MYGPU_CALL_ARGS)
#define MGC_REG_CALLEE   (MGC_REG_RETURN + 2)
#define MGC_CALLER_UGPRS 40

/* REDUX's results pass through the first two of these uniform registers in
 * turn. Those below are left alone, as ptxas leaves them. The descriptor is the
 * same for a kernel and its functions, so each may load it.
 */
#define MGC_UGPR_REDUCTIONS 4
#define MGC_UGPR_DESCRIPTOR 6
#define MGC_UGPR_FIRST_FREE 8

/* Operations that are gone by the time of encoding. */
enum {
   /* Of two sources, the second is left out if it would never be read. */
   MGC_OP_PHI = SM90_OP_COUNT,
   /* Defines the registers that a function finds filled. */
   MGC_OP_INPUT,
   /* The address, then the arguments. */
   MGC_OP_CALL,
   /* The return address, then the result. */
   MGC_OP_RETURN,
   /* To the first successor if the source is true, else to the second. */
   MGC_OP_BRANCH,
   /* Keeps memory accesses on their side of it. */
   MGC_OP_FENCE,
   /* Keeps everything on its side of it. */
   MGC_OP_BOUNDARY,
   MGC_OP_CONSTANT_DATA,
   /* Gives the allocator the address of the thread's scratch memory. */
   MGC_OP_SPILL_BASE,
   /* The allocator's moves, between registers, constants and spill slots. */
   MGC_OP_COPY,
   MGC_OP_SWAP,
   MGC_OP_COUNT,
};

#define MGC_FILE_SLOT SM90_FILE_COUNT
#define MGC_SLOT_SIZE 4

struct mgc_operand {
   /* An sm90_file, or MGC_FILE_SLOT. */
   uint8_t file;
   /* In words. It is 0 for RZ and PT. */
   uint8_t size;
   bool neg : 1;
   bool abs : 1;
   /* A mask of the values that are not live after this instruction. */
   uint8_t last;
   /* The register, immediate, constant offset or slot. */
   uint32_t index;
   /* 0 if this is not SSA. */
   uint32_t value[MGC_MAX_VECTOR];
};

typedef struct mgc_operand mgc_operand;

struct mgc_instr {
   struct list_head link;
   uint16_t op;
   uint16_t num_srcs;
   /* A load that no store can affect. */
   bool reorderable;
   /* A branch that all the active lanes take, or none. An IMAD.WIDE whose
    * addend the whole warp has, and agrees on.
    */
   bool uniform;
   struct sm90_mods mod;
   struct sm90_control control;
   int32_t offset;
   /* Its position, as of the last pass that numbered the instructions. */
   uint32_t ip;

   union {
      /* BSSY and BSYNC name each other, and a branch names its BSYNC. */
      struct mgc_instr *partner;
      /* Of a BRA. */
      struct mgc_block *target;
   };

   mgc_operand guard;
   mgc_operand dst[MGC_MAX_DSTS];
   mgc_operand src[];
};

/* The most registers in use at once. */
struct mgc_demand {
   uint32_t gprs;
   uint32_t preds;
   uint32_t gprs_across_call;
   uint32_t preds_across_call;
};

struct mgc_loop {
   struct mgc_loop *parent;
   struct mgc_block *header;
   uint32_t end_ip;
   struct mgc_demand demand;
};

/* The blocks of the function, of one side of an if, or of a loop. Each one
 * dominates the blocks from itself up to the last.
 */
struct mgc_level {
   uint32_t last_block;
   /* Whether all the warp's lanes run them together. */
   bool converged;
   /* The block before the outermost loop or divergent if, or NULL. */
   struct mgc_block *anchor;
};

/* Blocks are in source order, so definitions come before their uses and loops
 * are contiguous. Until allocation no edge is critical.
 */
struct mgc_block {
   struct list_head link;
   struct list_head instrs;
   uint32_t index;
   struct mgc_block *succ[2];
   struct util_dynarray preds;
   /* Which source of its successor's phis is this block's. */
   uint32_t pred_index;
   struct mgc_loop *loop;
   const struct mgc_level *level;

   /* From mgc_compute_liveness. Phis use their sources at end_ip. */
   uint32_t start_ip;
   uint32_t end_ip;
   struct util_dynarray live_in;
   struct mgc_demand demand;
};

struct mgc_value {
   struct mgc_instr *def;
   struct mgc_block *block;
   uint32_t file : 4;
   uint32_t num_uses : 28;
   /* From mgc_compute_liveness: an index into mgc_shader::uses. */
   uint32_t first_use;
};

/* Private memory. Arrays come first wherever they share with spills. */
struct mgc_frame {
   uint32_t arrays_size;
   uint32_t spills_size;
   bool arrays_in_scratch;
   bool spills_in_scratch;
};

struct mgc_arena {
   void *piece;
   char *next;
   size_t room, piece_size;
};

void mgc_arena_grow(struct mgc_arena *arena, size_t size);
void mgc_arena_free(struct mgc_arena *arena);

/* Gives zeros. */
static inline void *
mgc_alloc(struct mgc_arena *arena, size_t size)
{
   size = align_uintptr(size, sizeof(void *));
   if (size > arena->room)
      mgc_arena_grow(arena, size);

   arena->room -= size;
   arena->next += size;
   return memset(arena->next - size, 0, size);
}

/* How far compilation has come. Each pass asserts the phase that it takes. */
enum mgc_phase {
   /* SSA, in which any source may be a constant. */
   MGC_PHASE_SELECTED,
   /* SSA, with constants only where an encoding has room for them. */
   MGC_PHASE_LEGAL,
   /* Every operand has its register as well as its values. */
   MGC_PHASE_ALLOCATED,
   /* Values mean nothing, and the only pseudo-operations are branch and fence.
    */
   MGC_PHASE_MACHINE,
   /* No pseudo-operation is left, and the order of the code is final. */
   MGC_PHASE_JUMPS,
   MGC_PHASE_SCOREBOARDS,
   MGC_PHASE_FINISHED,
};

/* Results of analysis. A pass clears those that it may have made stale. */
enum mgc_known {
   /* mgc_value::num_uses. */
   MGC_KNOWN_USES = 1 << 0,
   /* mgc_block::live_in, which no reordering within a block changes. */
   MGC_KNOWN_LIVE_IN = 1 << 1,
   /* Positions, last uses and demands. */
   MGC_KNOWN_LIVENESS = 1 << 2,
};

struct mgc_shader {
   /* For instructions, and for all else. */
   struct mgc_arena code, arena;
   enum mygpu_entry entry;
   enum mgc_phase phase;
   /* A mask of enum mgc_known. */
   unsigned known;
   unsigned debug;
   bool has_calls;
   bool has_reductions;
   bool has_fences;

   struct list_head blocks;
   uint32_t num_blocks;
   struct util_dynarray values;
   struct mgc_demand demand;
   /* The positions at which each value is read, in order. */
   uint32_t *uses;

   struct mgc_frame frame;
   /* Holds the address of the spill slots, if there are any. */
   mgc_operand spill_base;

   struct mygpu_shader_info info;
};

/* Following the links of a shader that outgrows the cache would wait for memory
 * at each one. What comes soon is near, though, so a walk can ask for it early.
 */
static inline bool
mgc_prefetch(const struct mgc_instr *I, int direction)
{
   for (int line = 0; line < 4; line++)
      __builtin_prefetch((const char *)I + direction * 4096 + 64 * line);
   return true;
}

#define mgc_foreach_block(s, block)                                            \
   list_for_each_entry(struct mgc_block, block, &(s)->blocks, link)
#define mgc_foreach_block_rev(s, block)                                        \
   list_for_each_entry_rev(struct mgc_block, block, &(s)->blocks, link)
#define mgc_foreach_instr(block, I)                                            \
   list_for_each_entry(struct mgc_instr, I, &(block)->instrs, link)            \
      if (mgc_prefetch(I, 1))
#define mgc_foreach_instr_safe(block, I)                                       \
   list_for_each_entry_safe(struct mgc_instr, I, &(block)->instrs, link)       \
      if (mgc_prefetch(I, 1))
#define mgc_foreach_instr_rev(block, I)                                        \
   list_for_each_entry_rev(struct mgc_instr, I, &(block)->instrs, link)        \
      if (mgc_prefetch(I, -1))
#define mgc_foreach_phi(block, I)                                              \
   for (struct mgc_instr *I = mgc_phi_at(block, (block)->instrs.next); I;      \
        I = mgc_phi_at(block, I->link.next))
#define mgc_foreach_pred(block, pred)                                          \
   util_dynarray_foreach(&(block)->preds, struct mgc_block *, pred)
#define mgc_foreach_live_in(block, value)                                      \
   util_dynarray_foreach(&(block)->live_in, uint32_t, value)
#define mgc_foreach_src(I, o)                                                  \
   for (__typeof__(&(I)->src[0]) o = (I)->src; o < (I)->src + (I)->num_srcs;   \
        o++)
#define mgc_foreach_dst(I, o)                                                  \
   for (__typeof__(&(I)->dst[0]) o = (I)->dst; o < (I)->dst + MGC_MAX_DSTS; o++)
/* Counts through an operand's SSA values. */
#define mgc_foreach_value(o, i)                                                \
   for (unsigned i = 0; i < MGC_MAX_VECTOR && (o)->value[i]; i++)
#define mgc_foreach_src_value(I, o, i)                                         \
   mgc_foreach_src(I, o)                                                       \
      mgc_foreach_value(o, i)
#define mgc_foreach_dst_value(I, o, i)                                         \
   mgc_foreach_dst(I, o)                                                       \
      mgc_foreach_value(o, i)

static inline struct mgc_instr *
mgc_phi_at(const struct mgc_block *block, struct list_head *link)
{
   if (link == &block->instrs)
      return NULL;

   struct mgc_instr *I = list_entry(link, struct mgc_instr, link);
   return I->op == MGC_OP_PHI ? I : NULL;
}

static inline unsigned
mgc_num_preds(const struct mgc_block *block)
{
   return util_dynarray_num_elements(&block->preds, struct mgc_block *);
}

static inline struct mgc_block *
mgc_pred(const struct mgc_block *block, unsigned index)
{
   return *util_dynarray_element(&block->preds, struct mgc_block *, index);
}

static inline unsigned
mgc_num_values(const struct mgc_shader *s)
{
   return util_dynarray_num_elements(&s->values, struct mgc_value);
}

static inline struct mgc_value *
mgc_value(const struct mgc_shader *s, uint32_t value)
{
   return util_dynarray_element(&s->values, struct mgc_value, value);
}

/* Gives 0 if it has none. */
static inline uint32_t
mgc_kept_value(const struct mgc_instr *I)
{
   return I->op < SM90_OP_COUNT && I->num_srcs > MGC_GUARD_SRC
             ? I->src[MGC_KEPT_SRC].value[0]
             : 0;
}

static inline uint32_t
mgc_last_use(const struct mgc_shader *s, uint32_t index)
{
   const struct mgc_value *value = mgc_value(s, index);

   return value->num_uses ? s->uses[value->first_use + value->num_uses - 1] : 0;
}

static inline mgc_operand
mgc_imm(uint32_t bits)
{
   return (mgc_operand){.file = SM90_FILE_IMM, .size = 1, .index = bits};
}

static inline mgc_operand
mgc_cbuf(uint32_t offset)
{
   return (mgc_operand){.file = SM90_FILE_CBUF, .size = 1, .index = offset};
}

static inline mgc_operand
mgc_bool(bool truth)
{
   return (mgc_operand){
      .file = SM90_FILE_PRED, .index = SM90_PT, .neg = !truth};
}

static inline mgc_operand
mgc_rz(void)
{
   return (mgc_operand){.file = SM90_FILE_GPR, .index = SM90_RZ};
}

/* A physical location. */
static inline mgc_operand
mgc_reg(unsigned file, unsigned index)
{
   return (mgc_operand){.file = file, .size = 1, .index = index};
}

static inline mgc_operand
mgc_ssa(unsigned file, uint32_t value)
{
   return (mgc_operand){.file = file, .size = 1, .value = {value}};
}

static inline mgc_operand
mgc_component(mgc_operand vector, unsigned i)
{
   return mgc_ssa(vector.file, vector.value[i]);
}

static inline mgc_operand
mgc_not(mgc_operand pred)
{
   pred.neg = !pred.neg;
   return pred;
}

static inline mgc_operand
mgc_negate(mgc_operand integer)
{
   return integer.file == SM90_FILE_IMM ? mgc_imm(-integer.index)
                                        : mgc_not(integer);
}

static inline bool
mgc_is_imm(mgc_operand o, uint32_t bits)
{
   return o.file == SM90_FILE_IMM && o.index == bits;
}

/* Whether it is the same wherever it is read. */
static inline bool
mgc_is_constant(mgc_operand o)
{
   return o.file == SM90_FILE_IMM || o.file == SM90_FILE_CBUF ||
          (o.file != SM90_FILE_NONE && o.size == 0);
}

/* One numbering for the registers of all files. */
#define MGC_UNIT_PRED  256
#define MGC_UNIT_UGPR  (MGC_UNIT_PRED + 8)
#define MGC_UNIT_COUNT (MGC_UNIT_UGPR + 64)

static inline unsigned
mgc_num_units(const mgc_operand *o)
{
   return o->file == SM90_FILE_GPR || o->file == SM90_FILE_PRED ||
                o->file == SM90_FILE_UGPR
             ? o->size
             : 0;
}

static inline unsigned
mgc_first_unit(const mgc_operand *o)
{
   return o->index + (o->file == SM90_FILE_PRED   ? MGC_UNIT_PRED
                      : o->file == SM90_FILE_UGPR ? MGC_UNIT_UGPR
                                                  : 0);
}

#define mgc_foreach_unit(o, unit)                                              \
   for (unsigned unit = mgc_first_unit(o),                                     \
                 unit##_end = unit + mgc_num_units(o);                         \
        unit < unit##_end; unit++)

enum mgc_memory {
   MGC_MEMORY_GLOBAL = 1 << 0,
   MGC_MEMORY_SHARED = 1 << 1,
   MGC_MEMORY_LOCAL = 1 << 2,
   MGC_MEMORY_ALL = (1 << 3) - 1,
};

struct mgc_effects {
   uint8_t reads;
   uint8_t writes;
   /* Nothing may be moved past it. */
   bool is_boundary;
   /* Its result depends on which lanes are active. */
   bool is_collective;
};

struct mgc_shader *mgc_create_shader(enum mygpu_entry entry, unsigned debug);
struct mgc_block *mgc_create_block(struct mgc_shader *s);
void mgc_append_block(struct mgc_shader *s, struct mgc_block *block);
void mgc_link_blocks(struct mgc_block *from, struct mgc_block *to);
struct mgc_instr *mgc_last_instr(const struct mgc_block *block);
struct mgc_effects mgc_special_effects(const struct mgc_instr *I);

static inline struct mgc_effects
mgc_effects(const struct mgc_instr *I)
{
   /* The ISA's table starts with arithmetic, which is most instructions. */
   return I->op <= SM90_OP_PLOP3 ? (struct mgc_effects){0}
                                 : mgc_special_effects(I);
}

/* Global accesses that other threads must see have ptxas's form. */
static inline bool
mgc_takes_descriptor(const struct mgc_instr *I)
{
   return I->mod.order != SM90_ORDER_WEAK && I->op != SM90_OP_ATOMG_CAS;
}

/* What a value can be made from again, or an operand with no file. */
mgc_operand mgc_constant_of(const struct mgc_shader *s, uint32_t value);
/* The same for an operand, which may be a pair or already a constant. */
mgc_operand mgc_as_constant(const struct mgc_shader *s, mgc_operand o);

/* From the stack pointer or the scratch base to `size` private bytes that lie
 * `offset` into the frame.
 */
int32_t mgc_frame_offset(const struct mgc_shader *s, bool in_scratch,
                         uint32_t offset, uint32_t size);
uint32_t mgc_stack_limit(const struct mgc_shader *s);

/* Unallocated values become R0 and P0. */
void mgc_to_isa(const struct mgc_instr *I, struct sm90_instr *out);
