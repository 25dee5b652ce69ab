/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Counts the shaders that the driver compiles, from the line that each prints.
 */

#pragma once

/* Call before GL is opened. */
void compiles_enable(void);

/* Between these, stderr is captured. Its other lines are printed at the end. */
void compiles_begin(void);
unsigned compiles_end(void);
