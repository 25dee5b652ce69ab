/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_build_id.h"

#include "util/disk_cache.h"

bool
mygpu_build_id(blake3_hash hash)
{
   blake3_hasher hasher;

   _mesa_blake3_init(&hasher);
   const bool known =
      disk_cache_get_function_identifier(mygpu_build_id, &hasher);
   _mesa_blake3_final(&hasher, hash);
   return known;
}
