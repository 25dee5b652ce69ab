/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* MYGPU_COMPILER_DEBUG. */

#include "flags.h"

#include "mygpu_compiler.h"

#define FLAG(name, value, text)                                                \
   {                                                                           \
      name, MYGPU_COMPILER_DEBUG_##value, text                                 \
   }

/* clang-format off */
#define CONSERVATIVE_FLAGS                                                     \
   FLAG("noreuse", NOREUSE, "Set no reuse flags"),                             \
   FLAG("nouniform", NOUNIFORM, "Avoid the uniform datapath"),                 \
   FLAG("stall", STALL, "Wait after every instruction"),                       \
   FLAG("nosched", NOSCHED, "Do not schedule"),                                \
   FLAG("noopt", NOOPT, "Do not fold or predicate")
/* clang-format on */

const struct debug_named_value mygpu_conservative_flags[] = {
   CONSERVATIVE_FLAGS,
   DEBUG_NAMED_VALUE_END,
};

static const struct debug_named_value all_flags[] = {
   FLAG("nir", NIR, "Print the final NIR"),
   FLAG("ir", IR, "Print the IR after each pass"),
   FLAG("asm", ASM, "Print the disassembly and statistics"),
   FLAG("validate", VALIDATE, "Validate in release builds"),
   FLAG("time", TIME, "Print the back end's CPU time"),
   FLAG("spill", SPILL, "Use very few registers"),
   CONSERVATIVE_FLAGS,
   DEBUG_NAMED_VALUE_END,
};

DEBUG_GET_ONCE_FLAGS_OPTION(flags, "MYGPU_COMPILER_DEBUG", all_flags, 0)

unsigned
mgc_environment_flags(void)
{
#ifdef NDEBUG
   return debug_get_option_flags();
#else
   return debug_get_option_flags() | MYGPU_COMPILER_DEBUG_VALIDATE;
#endif
}

bool
mygpu_compiler_prints_code(void)
{
   return debug_get_option_flags() &
          (MYGPU_COMPILER_DEBUG_NIR | MYGPU_COMPILER_DEBUG_IR |
           MYGPU_COMPILER_DEBUG_ASM);
}

uint64_t
mygpu_compiler_cache_flags(void)
{
   uint64_t changes_code = MYGPU_COMPILER_DEBUG_SPILL;

   for (unsigned i = 0; mygpu_conservative_flags[i].name; i++)
      changes_code |= mygpu_conservative_flags[i].value;
   return debug_get_option_flags() & changes_code;
}
