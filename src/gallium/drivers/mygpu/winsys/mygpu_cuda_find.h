/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Loads libcuda, and finds the GPUs that it would use. */

#pragma once

#include "mygpu_cuda_api.h"
#include "mygpu_target.h"

#define MYGPU_FUNCTION_POINTER(name, ...) int (*(name))(__VA_ARGS__);

struct mygpu_cuda_api {
   MYGPU_CUDA_FUNCTIONS(MYGPU_FUNCTION_POINTER)
};

/* Loads libcuda, which stays loaded. Does not call cuInit. */
bool mygpu_cuda_load(struct mygpu_cuda_api *api, struct mygpu_targets *targets);

const char *mygpu_cuda_error(const struct mygpu_cuda_api *api, CUresult result);

/* Adds CUDA's visible sm_90 GPUs, through NVML if there is one. */
void mygpu_cuda_find(struct mygpu_targets *targets);

/* The same, for certain, but it calls cuInit. */
void mygpu_cuda_list(const struct mygpu_cuda_api *api,
                     struct mygpu_targets *targets);

/* Whether CUDA_VISIBLE_DEVICES differs from when GPUs were first looked for. */
bool mygpu_cuda_visibility_changed(void);
