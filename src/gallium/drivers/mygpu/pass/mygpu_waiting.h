/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A small pass that has ended may wait for the next few, so that all share one
 * copy and one launch each of the cull and the geometry kernel. It may even be
 * taken up again, if the passes since can go ahead of it.
 */

#pragma once

#include "pass/mygpu_batch.h"

/* Whether the pass's geometry can run with that of others, before their tiles.
 */
bool mygpu_pass_can_join(const struct mygpu_recording *pass);

/* Leaves the pass waiting, and records to another: one that has drawn to the
 * framebuffer if that is given, or else a new one. Returns false, having done
 * nothing, if the batch must be submitted instead.
 */
bool mygpu_leave_waiting(struct mygpu_batch *batch,
                         const struct pipe_framebuffer_state *next);

bool mygpu_waiting_passes_use(const struct mygpu_batch *batch,
                              const struct mygpu_storage *storage);
