/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads GL framebuffers into a DLPack tensor. Link with -lmygpu_cuda. It needs
 * an EGL or OSMesa context of desktop GL. On mygpu's CUDA device the tensor is
 * on the GPU and nothing waits on the host. On the others it is on the host.
 * Every function is thread-safe.
 */

#ifndef MYGPU_FRAMES_H
#define MYGPU_FRAMES_H

#include "mygpu_cuda.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MYGPU_FRAMES_MAX_SIDE  16384
#define MYGPU_FRAMES_MAX_COUNT 65535

enum mygpu_frames_kind {
   /* Three or four of uint8. */
   MYGPU_FRAMES_RGB,
   MYGPU_FRAMES_RGBA,
   /* One float32. */
   MYGPU_FRAMES_DEPTH,
   /* One int32: an integer attachment's red, or another's r + 256 g + 65536 b.
    */
   MYGPU_FRAMES_LABELS,
};

struct mygpu_frames_info {
   enum mygpu_frames_kind kind;
   /* With a count of 0 the shape is [H, W, C], and otherwise [N, H, W, C]. */
   int32_t count, height, width;
   /* How far away a perspective projection's depths of 0 and 1 are, to get
    * distances along the view axis. Two zeros leave depth as it is stored.
    */
   float distances[2];
};

#define MYGPU_FRAMES_CURRENT (-1)

struct mygpu_frames_source {
   /* A framebuffer and the number of its colour attachment. Either may be
    * MYGPU_FRAMES_CURRENT, for what glReadPixels would read.
    */
   int32_t framebuffer, attachment;
   /* Tile i is the viewport at (x + i % columns * W, y + i / columns * H). */
   int32_t x, y, tiles, columns;
};

struct mygpu_frames;

enum mygpu_cuda_status mygpu_frames_create(const struct mygpu_frames_info *info,
                                           struct mygpu_frames **out);

/* Tensors that were exported stay valid. */
void mygpu_frames_destroy(struct mygpu_frames *frames);

/*
 * Reads tiles of the current context, resolved and with the top row first, into
 * the frames from `first` on. Each frame is read once, by any context of one
 * GPU. GL's state is left as it was, except that its error is cleared.
 */
enum mygpu_cuda_status
mygpu_frames_read(struct mygpu_frames *frames, int32_t first,
                  const struct mygpu_frames_source *source);

/* The CUDA ordinal of the GPU, or -1 for the host. This and export need every
 * frame to be read.
 */
enum mygpu_cuda_status mygpu_frames_get_device(struct mygpu_frames *frames,
                                               int32_t *device);

enum mygpu_frames_flags {
   /* Gives a DLManagedTensorVersioned, and not a DLManagedTensor. */
   MYGPU_FRAMES_VERSIONED = 1 << 0,
   /* The tensor shares its memory with no other. */
   MYGPU_FRAMES_COPY = 1 << 1,
   /* From a GPU, this is a copy too, and waits for the frames. */
   MYGPU_FRAMES_TO_HOST = 1 << 2,
   /* The stream is not made to wait. */
   MYGPU_FRAMES_UNORDERED = 1 << 3,
};

/*
 * Later work on the stream (NULL for the legacy default stream) sees the
 * frames. The stream must last until the tensor's deleter is called, and the
 * memory then lasts until the stream's work so far is done.
 */
enum mygpu_cuda_status mygpu_frames_export(struct mygpu_frames *frames,
                                           unsigned flags, void *stream,
                                           void **tensor);

#ifdef __cplusplus
}
#endif

#endif
