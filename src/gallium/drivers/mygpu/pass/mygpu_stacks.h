/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Memory for threads whose variables do not fit the stack that CUDA gives. */

#pragma once

#include "pass/mygpu_batch.h"

/* Borrows one piece for launches that run in turn, and shrinks the grids of
 * those that would need too much. Their kernels must loop. The piece is NULL if
 * none needs any. Returns false if memory runs out.
 */
bool mygpu_provide_stacks(struct mygpu_batch *batch,
                          struct mygpu_launch *const *launches, unsigned count,
                          struct mygpu_storage **piece);
