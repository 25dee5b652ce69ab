/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Prints what test_evidence.py needs to know from the C side, a fact a line. */

#include "compiler/mygpu_exceptions.h"
#include "compiler/spacing.h"
#include "winsys/mygpu_backend.h"
#include "winsys/mygpu_cubin.h"

static void
print_spacings(enum mgc_hazard hazard, enum sm90_file file)
{
   for (unsigned first = 0; first < SM90_PIPE_COUNT; first++) {
      for (unsigned second = 0; second < SM90_PIPE_COUNT; second++) {
         printf("spacing %u %u %u %u %u\n", hazard, file, first, second,
                mgc_spacings()->cycles[hazard][file][first][second]);
      }
   }
}

static void
print_timing(void)
{
   for (unsigned op = 0; op < SM90_OP_COUNT; op++) {
      printf("op %s %u %u\n", sm90_op_infos[op].name, sm90_op_infos[op].pipe,
             sm90_unit_of(op));
   }

   for (unsigned first = 0; first < SM90_UNIT_COUNT; first++) {
      for (unsigned second = 0; second < SM90_UNIT_COUNT; second++) {
         printf("issue %u %u %u\n", first, second,
                mgc_spacings()->issue[first][second]);
      }
   }

   for (unsigned hazard = 0; hazard < MGC_HAZARD_COUNT; hazard++) {
      for (unsigned file = 0; file < SM90_FILE_COUNT; file++)
         print_spacings(hazard, file);
   }
   printf("scoreboard %u\n", SM90_SCOREBOARD_DELAY);
}

static void
print_bytes(const char *name, const uint8_t *bytes, size_t size)
{
   printf("%s ", name);
   for (size_t i = 0; i < size; i++)
      printf("%02x", bytes[i]);
   printf("\n");
}

/* The CUDA back end assembles these without the compiler. */
static void
print_fixed_code(void)
{
   alignas(8) static uint8_t image[MYGPU_CUDA_IMAGE_SIZE];

   mygpu_cuda_write_entry_module(image, UINT8_MAX);
   print_bytes("entry", image, sizeof(image));
   print_bytes("store", image, mygpu_cuda_write_store_code(image, 1));
}

int
main(void)
{
   print_timing();
   print_fixed_code();

   for (const struct mygpu_exception *e = mygpu_exceptions; e->name; e++)
      printf("exception %s %s\n", e->name, e->flag);
   for (unsigned i = 0; mygpu_conservative_flags[i].name; i++)
      printf("flag %s\n", mygpu_conservative_flags[i].name);
   return EXIT_SUCCESS;
}
