/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Finds nouveau's render nodes, and asks them what GPU they drive. */

#pragma once

#include "mygpu_target.h"

/* Adds the nodes of a kind, which is DRM or SIM. */
void mygpu_drm_find(enum mygpu_target_kind kind, struct mygpu_targets *targets);

bool mygpu_targets_add_node(struct mygpu_targets *targets, const char *path);

/* Returns 0 or a negative error number. */
int mygpu_nvif_create_engine(int fd, int channel, uint32_t class);
