/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#ifndef MYGPU_VERSION_H
#define MYGPU_VERSION_H

#define MYGPU_VERSION "0.1.0"

#endif
