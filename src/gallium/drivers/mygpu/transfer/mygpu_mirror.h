/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A map of device memory must show the old bytes, even if it only writes, and
 * fetching those is a wait. So the host keeps a copy, the *mirror*, of a buffer
 * that is mapped like that, for as long as only the host writes it.
 */

#pragma once

#include "pass/mygpu_batch.h"

/* Puts a span of a buffer at an offset in host storage. Waits unless there is a
 * mirror.
 */
void mygpu_fetch_bytes(struct mygpu_batch *batch, struct mygpu_resource *rsc,
                       struct mygpu_span span, struct mygpu_storage *to,
                       unsigned offset);

/* Call for each upload, with the storage held. */
void mygpu_mirror_update(struct mygpu_resource *rsc, struct mygpu_span span,
                         const void *data);
