/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * PyOpenGL asks for libOSMesa.so. In a program whose search path is already
 * fixed, only a loaded library of that very name comes before the system's, and
 * a link would not do. This empty one has the name, and loads the real one.
 */

#include "osmesa.h"

/* Without a reference, the linker would drop the real one. */
PUBLIC
OSMesaContext (*const mygpu_osmesa_alias)(void) = OSMesaGetCurrentContext;
