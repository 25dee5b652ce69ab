/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What vectors.txt does not cover: poison, control flow, memory, the uniform
 * datapath, threads and the profile. Each case runs on every set of handlers,
 * and once more seeded.
 */

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/macros.h"
#include "harness.h"

#define WORD .mod.size = SM90_SIZE_32

/* Whether data[word + lane] is an expression of `lane`, for all lanes. */
#define ROW_IS(word, expression)                                               \
   ({                                                                          \
      bool same = true;                                                        \
      for (uint32_t lane = 0; lane < 32; lane++)                               \
         same &= rig->data[(word) + lane] == (uint32_t)(expression);           \
      same;                                                                    \
   })

static void
store_active_lanes(struct rig *rig, unsigned word)
{
   EMIT(VOTE, .dst = {R(1)}, .mod.mode = SM90_VOTE_ANY);
   store(rig, 1, word);
}

static bool
fresh_state_is_poison(struct rig *rig)
{
   /* The second CTA must not find what the first left behind. */
   rig->launch.grid[0] = 2;
   move(rig, 1, LOCAL_BASE);
   EMIT(LDS, .dst = {R(3)}, .offset = SHARED_BASE, WORD);
   EMIT(LDL, .dst = {R(4)}, .src = {R(1)}, WORD);
   EMIT(MOV, .dst = {R(5)}, .src = {SM90_UR(9)});
   for (unsigned i = 0; i < 4; i++)
      store(rig, 2 + i, 32 * i);

   move(rig, 2, 0);
   EMIT(STS, .offset = SHARED_BASE, WORD);
   EMIT(STL, .src = {R(1)}, WORD);
   EMIT(UMOV, .dst = {SM90_UR(9)});
   return run(rig) && ROW_IS(0, SIM_POISON) && ROW_IS(32, SIM_POISON) &&
          ROW_IS(64, SIM_POISON) && ROW_IS(96, SIM_POISON);
}

static bool
scattered_shared_stores_are_undone(struct rig *rig)
{
   rig->launch.grid[0] = 2;
   rig->launch.shared_size = SHARED_BASE + 32 * 1024;
   EMIT(IMAD, .dst = {R(1)}, .src = {R_THREAD, IMM(1024)});
   EMIT(LDS, .dst = {R(2)}, .src = {R(1)}, .offset = SHARED_BASE, WORD);
   EMIT(STS, .src = {R(1)}, .offset = SHARED_BASE, WORD);
   store(rig, 2, 0);
   return run(rig) && ROW_IS(0, SIM_POISON);
}

static bool
inactive_lanes_shuffle_poison(struct rig *rig)
{
   compare(rig, 0, R_THREAD, SM90_CMP_GE, 31);
   EMIT(EXIT, .guard = P(0));
   EMIT(SHFL, .dst = {R(1)}, .src = {R_THREAD, IMM(1), IMM(31)},
        .mod.mode = SM90_SHFL_DOWN);
   store(rig, 1, 0);
   return run(rig) && ROW_IS(0, lane < 30    ? lane + 1
                                : lane == 30 ? SIM_POISON
                                             : 0);
}

static bool
lanes_join_only_when_told(struct rig *rig)
{
   compare(rig, 0, R_THREAD, SM90_CMP_LT, 8);
   EMIT(BSSY, .dst = {SM90_B(3)});
   unsigned skip = branch(rig, P(0));
   EMIT(NOP);
   land(rig, skip);
   store_active_lanes(rig, 0);
   EMIT(BSYNC, .src = {SM90_B(3)});
   store_active_lanes(rig, 32);
   return run(rig) && ROW_IS(0, lane < 8 ? 0xff : ~0xffu) && ROW_IS(32, ~0u);
}

static bool
loop_with_break(struct rig *rig)
{
   move(rig, 2, 0);
   EMIT(BSSY, .dst = {SM90_B(0)});

   unsigned top = rig->at;
   EMIT(BSSY, .dst = {SM90_B(1)});
   EMIT(ISETP, .dst = {P(0)}, .src = {R(2), R_THREAD}, .mod.cmp = SM90_CMP_EQ);
   EMIT(BREAK, .guard = P(0), .src = {SM90_B(1)});
   unsigned out = branch(rig, P(0));
   EMIT(BSYNC, .src = {SM90_B(1)});
   EMIT(IADD3, .dst = {R(2)}, .src = {R(2), IMM(1)});
   branch_back(rig, NONE, top);

   land(rig, out);
   EMIT(BSYNC, .src = {SM90_B(0)});
   store(rig, 2, 0);
   store_active_lanes(rig, 32);
   return run(rig) && ROW_IS(0, lane) && ROW_IS(32, ~0u);
}

static bool
saved_barrier_and_exited_lanes(struct rig *rig)
{
   EMIT(BSSY, .dst = {SM90_B(0)});
   EMIT(BMOV, .dst = {R(2)}, .src = {SM90_B(0)}, .mod.clear = true);
   compare(rig, 0, R_THREAD, SM90_CMP_LT, 8);
   compare(rig, 1, R_THREAD, SM90_CMP_GE, 16);
   unsigned skip = branch(rig, P(0));
   EMIT(EXIT, .guard = P(1));
   land(rig, skip);
   EMIT(BMOV, .dst = {SM90_B(5)}, .src = {R(2)});
   EMIT(BSYNC, .src = {SM90_B(5)});
   store_active_lanes(rig, 0);
   return run(rig) && ROW_IS(0, lane < 16 ? 0xffff : 0);
}

static bool
spinning_warps_let_others_run(struct rig *rig)
{
   rig->launch.block[0] = 64;
   compare(rig, 0, R_THREAD, SM90_CMP_GE, 32);
   unsigned to_writer = branch(rig, P(0));

   unsigned top = rig->at;
   EMIT(LDG, .dst = {R(1)}, .src = {R_DATA}, .offset = 128, WORD,
        .mod.order = SM90_ORDER_GPU);
   compare(rig, 1, R(1), SM90_CMP_EQ, 0);
   branch_back(rig, P(1), top);

   land(rig, to_writer);
   move(rig, 1, 1);
   store(rig, 1, 0);
   return run(rig) && ROW_IS(0, 1);
}

static bool
loads_extend_and_gather(struct rig *rig)
{
   for (unsigned i = 0; i < 256; i++)
      rig->data[256 + i] = 0x8080 + i;

   EMIT(IMAD_WIDE, .dst = {R(2)}, .src = {R_THREAD, IMM(32), R_DATA});
   EMIT(LDG, .dst = {R(4)}, .src = {R(2)}, .offset = 1024,
        .mod.size = SM90_SIZE_128);
   EMIT(LDG, .dst = {R(8)}, .src = {R_SLOT}, .offset = 1024,
        .mod.size = SM90_SIZE_S8);
   EMIT(LDG, .dst = {R(9)}, .src = {R_SLOT}, .offset = 1024,
        .mod.size = SM90_SIZE_U16);
   EMIT(LDG, .dst = {R(10)}, .src = {R_DATA}, .offset = 1024,
        .mod.size = SM90_SIZE_64);
   store(rig, 7, 0);
   store(rig, 8, 32);
   store(rig, 9, 64);
   store(rig, 11, 96);
   return run(rig) && ROW_IS(0, 0x8083 + 8 * lane) &&
          ROW_IS(32, 0xffffff80 + lane) && ROW_IS(64, 0x8080 + lane) &&
          ROW_IS(96, 0x8081);
}

/* Every size, stride and mask picks its own way through the handlers. */
static bool
copies_match_memcpy(struct rig *rig, enum sm90_size size, unsigned bytes,
                    unsigned stride, uint32_t lanes)
{
   uint8_t *data = (uint8_t *)rig->data, expected[4096] = {0};

   memset(data, 0, sizeof(expected));
   for (unsigned i = 0; i < 4096; i++)
      data[4096 + i] = i * 7 + i / 256;
   for (size_t lane = 0; lane < 32; lane++) {
      if (lanes >> lane & 1)
         memcpy(expected + lane * stride, data + 4096 + lane * stride, bytes);
   }

   rig->at = 0;
   sim_invalidate_instructions(rig->dev);
   prologue(rig);
   EMIT(S2R, .dst = {R(1)}, .mod.sr = SM90_SR_EQMASK);
   EMIT(LOP3, .dst = {RZ, P(0)}, .src = {R(1), IMM(lanes)}, .mod.lut = 0xc0);
   EMIT(EXIT, .guard = NOT_P(0));
   EMIT(IMAD_WIDE, .dst = {R(2)}, .src = {R_THREAD, IMM(stride), R_DATA});
   EMIT(LDG, .dst = {R(4)}, .src = {R(2)}, .offset = 4096, .mod.size = size);
   EMIT(STG, .src = {R(2), NONE, R(4)}, .mod.size = size);
   return run(rig) && !memcmp(data, expected, sizeof(expected));
}

static bool
every_access_pattern(struct rig *rig)
{
   static const uint32_t masks[] = {~0u, 1u << 31, 0x00ffff00, 0xfefefefe,
                                    0x11};
   static const enum sm90_size sizes[] = {
      SM90_SIZE_U8, SM90_SIZE_U16, SM90_SIZE_32, SM90_SIZE_64, SM90_SIZE_128};
   bool ok = true;

   for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
      for (unsigned j = 0; j < 3 * ARRAY_SIZE(masks); j++)
         ok &= copies_match_memcpy(rig, sizes[i], 1 << i, j % 3 << i,
                                   masks[j / 3]);
   }
   return ok;
}

static bool
lanes_in_two_mappings(struct rig *rig)
{
   /* The second one also crosses a 4 GiB boundary. */
   const uint64_t far = 0x500000000ull - SIM_PAGE_SIZE;

   for (unsigned i = 0; i < 2048; i++)
      rig->data[2048 + i] = i;
   sim_map(rig->dev, far, &rig->data[2048], 2ull * SIM_PAGE_SIZE);
   rig->cbuf[1] = far + SIM_PAGE_SIZE - 96;

   compare(rig, 0, R_THREAD, SM90_CMP_LT, 16);
   EMIT(IMAD_WIDE, .dst = {R(2)}, .src = {R_THREAD, IMM(4), R_DATA});
   move(rig, 1, 4);
   EMIT(LDC, .dst = {R(4)}, .src = {SM90_CBUF(8)}, .mod.size = SM90_SIZE_64);
   EMIT(IMAD_WIDE, .guard = NOT_P(0), .dst = {R(2)},
        .src = {R_THREAD, R(1), R(4)});
   EMIT(LDG, .dst = {R(2)}, .src = {R(2)}, WORD);
   store(rig, 2, 32);
   return run(rig) && ROW_IS(32, lane < 16 ? 0 : 1000 + lane);
}

static bool
local_memory_is_private(struct rig *rig)
{
   move(rig, 1, LOCAL_BASE);
   EMIT(LEA, .dst = {R(2)}, .src = {R_THREAD, R(1)}, .mod.shift = 2);
   EMIT(STL, .src = {R(1), NONE, R_THREAD}, .offset = 128,
        .mod.size = SM90_SIZE_64);
   EMIT(STL, .src = {R(2), NONE, R_THREAD}, .offset = 1,
        .mod.size = SM90_SIZE_U8);
   EMIT(LDL, .dst = {R(3)}, .src = {R(1)}, .offset = 128, WORD);
   EMIT(LDL, .dst = {R(4)}, .src = {R(1)}, .offset = 20, WORD);
   store(rig, 3, 0);
   store(rig, 4, 32);
   return run(rig) && ROW_IS(0, lane) &&
          ROW_IS(32, lane == 5 ? (SIM_POISON & ~0xff00) | 0x500 : SIM_POISON);
}

static bool
atomics_from_many_ctas(struct rig *rig)
{
   const struct sm90_operand desc = descriptor(rig);

   rig->launch.grid[0] = 60;
   rig->launch.grid[1] = 50;
   rig->launch.block[0] = 40;
   rig->data[2] = -100;

   EMIT(S2R, .dst = {R(1)}, .mod.sr = SM90_SR_CTAID_Y);
   EMIT(REDG, .src = {R_DATA, NONE, R(1), NONE, desc},
        .mod.order = SM90_ORDER_GPU);
   EMIT(ATOMG, .src = {R_DATA, NONE, R_THREAD, NONE, desc}, .offset = 8,
        .mod = {.order = SM90_ORDER_GPU,
                .atom = SM90_ATOM_MAX,
                .type = SM90_TYPE_S32});
   move(rig, 2, 0x80000000);
   move(rig, 3, 0);
   EMIT(ATOMG, .dst = {R(4)}, .src = {R_DATA, NONE, R(2), NONE, desc},
        .offset = 16, .mod = {.order = SM90_ORDER_GPU, .type = SM90_TYPE_U64});
   return run(rig) && rig->data[0] == 60 * 40 * (49 * 50 / 2) &&
          rig->data[2] == 39 && rig->data[4] == 0 &&
          rig->data[5] == 60 * 50 * 20;
}

static bool
compare_and_swap(struct rig *rig)
{
   EMIT(STS, .offset = SHARED_BASE, WORD);
   EMIT(IADD3, .dst = {R(1)}, .src = {R_THREAD, IMM(7)});
   EMIT(ATOMS_CAS, .dst = {R(2)}, .src = {RZ, NONE, RZ, R(1)},
        .offset = SHARED_BASE);
   store(rig, 2, 0);
   return run(rig) && ROW_IS(0, lane ? 7 : 0);
}

static bool
uniform_datapath(struct rig *rig)
{
   compare(rig, 0, R_THREAD, SM90_CMP_LT, 4);
   EMIT(REDUX, .guard = P(0), .dst = {SM90_UR(4)}, .src = {R_THREAD},
        .mod.mode = SM90_REDUX_SUM);
   EMIT(UIMAD, .dst = {SM90_UR(5)}, .src = {SM90_UR(4), IMM(10), SM90_UR(4)});
   EMIT(UISETP, .dst = {SM90_UP(0)}, .src = {SM90_UR(5), IMM(66)},
        .mod.cmp = SM90_CMP_NE);
   EMIT(UMOV, .guard = SM90_UP(0), .dst = {SM90_UR(5)});
   EMIT(IADD3, .dst = {R(1)}, .src = {R_THREAD, SM90_UR(5)});
   EMIT(ULDC, .dst = {SM90_UR(6)}, .src = {SM90_CBUF(0)},
        .mod.size = SM90_SIZE_64);
   EMIT(SHF, .dst = {R(2)}, .src = {R_THREAD, IMM(2)},
        .mod.mode = SM90_SHF_U32);
   EMIT(STG, .src = {R(2), SM90_UR(6), R(1)}, WORD);
   return run(rig) && ROW_IS(0, 66 + lane);
}

static bool
match_and_signed_reduction(struct rig *rig)
{
   EMIT(LOP3, .dst = {R(1)}, .src = {R_THREAD, IMM(3)}, .mod.lut = 0xc0);
   EMIT(MATCH, .dst = {R(2)}, .src = {R(1)});
   EMIT(IADD3, .dst = {R(1)}, .src = {R_THREAD, IMM(-5)});
   EMIT(REDUX, .dst = {SM90_UR(4)}, .src = {R(1)},
        .mod = {.mode = SM90_REDUX_MIN, .is_signed = true});
   EMIT(MOV, .dst = {R(3)}, .src = {SM90_UR(4)});
   store(rig, 2, 0);
   store(rig, 3, 32);
   return run(rig) && ROW_IS(0, 0x11111111u << lane % 4) && ROW_IS(32, -5);
}

/* Constant operands have handlers of their own, which vectors.txt misses. */
static bool
constant_matches_register(struct rig *rig, struct sm90_instr instr,
                          uint32_t value)
{
   rig->at = 0;
   sim_invalidate_instructions(rig->dev);
   prologue(rig);
   EMIT(IMAD, .dst = {R(1)}, .src = {R_THREAD, IMM(0x9e3779b9)});
   EMIT(IMAD, .dst = {R(3)}, .src = {R_THREAD, IMM(0x85ebca6b)});
   move(rig, 2, value);

   instr.dst[0] = R(4);
   for (unsigned i = 0; i < 2; i++) {
      instr.src[1] = i ? IMM(value) : R(2);
      emit(rig, instr);
      store(rig, 4, 32 * i);
   }
   return run(rig) && ROW_IS(32, rig->data[lane]);
}

static bool
constant_selectors_and_shifts(struct rig *rig)
{
   static const uint16_t selectors[] = {
      0x4440, 0x4443, 0x7651, 0x4410, 0x4421, 0x7632, 0x4443, 0x4434, 0x8880,
      0xbbb3, 0x9910, 0xbb32, 0x8810, 0xcc43, 0x5410, 0xf1e3, 0x0123, 0x4444};
   bool ok = true;

   for (unsigned i = 0; i < 2 * ARRAY_SIZE(selectors); i++) {
      struct sm90_instr permute = {SM90_OP_PRMT,
                                   .src = {R(1), NONE, i % 2 ? R(3) : RZ}};
      ok &= constant_matches_register(rig, permute, selectors[i / 2]);
   }

   for (unsigned i = 0; i < 32; i++) {
      struct sm90_instr shift = {SM90_OP_SHF, .src = {R(1), NONE, R(3)},
                                 .mod = {.mode = i % 4,
                                         .right = i / 4 % 2,
                                         .hi = i / 8 % 2,
                                         .wrap = i / 16}};
      for (unsigned count = 0; count < 70; count += count % 31 ? 15 : 1)
         ok &= constant_matches_register(rig, shift, count);
   }
   return ok;
}

static bool
runs_of_guards(struct rig *rig)
{
   move(rig, 1, 0);
   compare(rig, 0, R_THREAD, SM90_CMP_LT, 16);
   compare(rig, 1, R_THREAD, SM90_CMP_GE, 32);
   EMIT(IADD3, .guard = P(1), .dst = {R(1)}, .src = {R(1), IMM(1)});
   EMIT(IADD3, .guard = P(1), .dst = {R(1)}, .src = {R(1), IMM(2)});
   EMIT(IADD3, .guard = NOT_P(1), .dst = {R(1)}, .src = {R(1), IMM(4)});
   EMIT(IADD3, .guard = P(0), .dst = {R(1)}, .src = {R(1), IMM(8)});
   EMIT(ISETP, .guard = P(0), .dst = {P(0)}, .mod.cmp = SM90_CMP_NE);
   EMIT(IADD3, .guard = P(0), .dst = {R(1)}, .src = {R(1), IMM(16)});
   store(rig, 1, 0);
   return run(rig) && ROW_IS(0, lane < 16 ? 12 : 4);
}

static bool
host_rounding_is_kept_apart(struct rig *rig)
{
   move(rig, 1, 0x3f800000);
   EMIT(FADD, .dst = {R(1)}, .src = {R(1), IMM(1)});
   store(rig, 1, 0);

   fesetround(FE_UPWARD);
   bool ok = run(rig) && fegetround() == FE_UPWARD;
   fesetround(FE_TONEAREST);
   return ok && ROW_IS(0, 0x3f800000);
}

static bool
launches_after_fork(struct rig *rig)
{
   int status;

   rig->launch.grid[0] = 20000;
   if (!run(rig))
      return false;

   fflush(stdout);
   pid_t child = fork();
   if (!child)
      _exit(!sim_launch(rig->dev, &rig->launch));
   return waitpid(child, &status, 0) == child && status == 0;
}

static bool
copies_are_checked(struct rig *rig)
{
   const uint64_t end = DATA_VA + sizeof(rig->data);
   uint32_t word = 42;

   return sim_write(rig->dev, DATA_VA, &word, 4) &&
          sim_copy(rig->dev, end - 4, DATA_VA, 4) &&
          rig->data[DATA_WORDS - 1] == 42 &&
          !sim_copy(rig->dev, end - 4, DATA_VA, 8) &&
          !sim_read(rig->dev, &word, end, 4) &&
          !sim_map(rig->dev, end - SIM_PAGE_SIZE, &word, 4);
}

static bool
profile_counts(struct rig *rig)
{
   char *json;
   size_t size;

   /* Six instructions for the first warp of a CTA, and eight for the other. */
   rig->launch.grid[0] = 3;
   rig->launch.block[0] = 64;
   compare(rig, 0, R_THREAD, SM90_CMP_LT, 32);
   load(rig, 1, 0);
   EMIT(EXIT, .guard = P(0));
   store(rig, 1, 0);
   sim_note(rig->dev, &(struct sim_note){.kind = SIM_NOTE_WAIT});

   bool ok = run(rig);
   FILE *file = open_memstream(&json, &size);
   sim_profile_write_json(rig->dev, file);
   fclose(file);

   ok =
      ok && strstr(json, "\"waits\": 1, \"instructions\": 42,") &&
      strstr(json, "\"test\", \"launches\": 1, \"ctas\": 3, \"instructions\": "
                   "42, \"slowest_warp_instructions\": 8, \"bytes_read\": 768, "
                   "\"bytes_written\": 384,");
   free(json);
   return ok;
}

/* Makes a device of its own, whose profile goes to a file when it ends. */
static bool
profile_file_and_hot_blocks(struct rig *unused)
{
   char path[] = "/tmp/mygpu-profile-XXXXXX", json[1024] = {0}, *table;
   int fd = mkstemp(path);
   struct rig *rig =
      rig_create((struct sim_options){.profile = path, .hot = 1});
   size_t size;

   move(rig, 1, 0);
   EMIT(IADD3, .dst = {R(1)}, .src = {R(1), IMM(1)});
   compare(rig, 0, R(1), SM90_CMP_LT, 100);
   branch_back(rig, P(0), 1);

   bool ok = run(rig);
   FILE *file = open_memstream(&table, &size);
   sim_profile_print(rig->dev, file);
   fclose(file);
   rig_destroy(rig);

   ok = ok && strstr(table, "100 runs, 32.0 lanes") &&
        strstr(table, "IADD3 R1, R1, 0x1, RZ") && !strstr(table, "MOV") &&
        read(fd, json, sizeof(json) - 1) > 0 &&
        strstr(json, "\"instructions\": 302,");
   free(table);
   close(fd);
   unlink(path);
   return ok;
}

static const struct {
   const char *name;
   bool (*check)(struct rig *rig);
} cases[] = {
#define CASE(function)                                                         \
   {                                                                           \
#function, function                                                      \
   }
   CASE(fresh_state_is_poison),
   CASE(scattered_shared_stores_are_undone),
   CASE(inactive_lanes_shuffle_poison),
   CASE(lanes_join_only_when_told),
   CASE(loop_with_break),
   CASE(saved_barrier_and_exited_lanes),
   CASE(spinning_warps_let_others_run),
   CASE(loads_extend_and_gather),
   CASE(every_access_pattern),
   CASE(lanes_in_two_mappings),
   CASE(local_memory_is_private),
   CASE(atomics_from_many_ctas),
   CASE(compare_and_swap),
   CASE(uniform_datapath),
   CASE(match_and_signed_reduction),
   CASE(constant_selectors_and_shifts),
   CASE(runs_of_guards),
   CASE(host_rounding_is_kept_apart),
   CASE(launches_after_fork),
   CASE(copies_are_checked),
   CASE(profile_counts),
   CASE(profile_file_and_hot_blocks),
};

int
main(void)
{
   static const struct sim_options variants[] = {
      {.vector_bits = 128, .threads = 1},
      {.vector_bits = 256, .threads = 1},
      {.threads = 4},
      {.seed = 1},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      bool ok = true;

      for (unsigned j = 0; ok && j < ARRAY_SIZE(variants); j++) {
         struct rig *rig = rig_create(variants[j]);

         prologue(rig);
         ok = cases[i].check(rig);
         if (!ok)
            printf("# variant %u: '%s'\n", j, sim_fault(rig->dev));
         rig_destroy(rig);
      }
      report(ok, "%s", cases[i].name);
   }
   return finish();
}
