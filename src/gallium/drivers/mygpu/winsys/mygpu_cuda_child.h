/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "mygpu_cuda_find.h"

/* Like mygpu_cuda_list(), with cuInit called in a child unless this process has
 * called it.
 */
void mygpu_cuda_list_in_child(const struct mygpu_cuda_api *api,
                              struct mygpu_targets *targets);
