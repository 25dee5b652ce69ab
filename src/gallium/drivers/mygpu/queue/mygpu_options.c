/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_options.h"

#include "util/log.h"
#include "util/strtod.h"
#include "util/u_debug.h"

static const struct debug_named_value debug_options[] = {
   {"flush", MYGPU_DEBUG_FLUSH, "Say why each render pass ends"},
   {"profile", MYGPU_DEBUG_PROFILE | MYGPU_DEBUG_FLUSH,
    "Also wait for each launch and print its time"},
   {"nomerge", MYGPU_DEBUG_NO_MERGE, "Give each framebuffer its own pass"},
   {"nojoin", MYGPU_DEBUG_NO_JOIN, "Submit each pass as it ends"},
   {"nofetch", MYGPU_DEBUG_NO_FETCH, "Copy even a few uploads by a command"},
   {"noresolve", MYGPU_DEBUG_NO_RESOLVE, "Resolve in a launch of its own"},
   {"noalike", MYGPU_DEBUG_NO_ALIKE, "Never shade two draws in one call"},
   {"quads", MYGPU_DEBUG_QUADS, "Shade whole quads, even with no derivatives"},
   {"nosplit", MYGPU_DEBUG_NO_SPLIT, "Never split a crowded tile"},
   {"nosplat", MYGPU_DEBUG_NO_SPLAT,
    "Draw a depth pass's small triangles in tiles"},
   {"noplanes", MYGPU_DEBUG_NO_PLANES, "Write every texel of a depth texture"},
   {"cull", MYGPU_DEBUG_CULL, "Cull every draw that can be, however small"},
   {"nocull", MYGPU_DEBUG_NO_CULL, "Set every triangle up without culling"},
   {"notwins", MYGPU_DEBUG_NO_TWINS, "Cull a draw again each time it repeats"},
   {"general", MYGPU_DEBUG_GENERAL, "Never use the plain geometry kernel"},
   {"noparts", MYGPU_DEBUG_NO_PARTS, "Scan each long draw in one part"},
   {"nohide", MYGPU_DEBUG_NO_HIDE, "Take even hidden primitives in order"},
   {"nosieve", MYGPU_DEBUG_NO_SIEVE, "Give even hidden points a slot"},
   {"nocontest", MYGPU_DEBUG_NO_CONTEST,
    "Take even opaque primitives in order"},
   DEBUG_NAMED_VALUE_END,
};

uint64_t
mygpu_debug_option(void)
{
   return debug_get_flags_option("MYGPU_DEBUG", debug_options, 0);
}

double
mygpu_number_option(const char *name, double fallback)
{
   const char *text = os_get_option(name);
   char *end;

   if (!text || !text[0])
      return fallback;

   const double value = _mesa_strtod(text, &end);
   if (!*end && value >= 0)
      return value;

   mesa_loge("mygpu: %s is '%s', not a number from 0 up, so %g is used", name,
             text, fallback);
   return fallback;
}
