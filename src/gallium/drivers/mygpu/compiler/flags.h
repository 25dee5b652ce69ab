/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

/* MYGPU_COMPILER_DEBUG, as a mask of enum mygpu_compiler_debug. */
unsigned mgc_environment_flags(void);
