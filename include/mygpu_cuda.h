/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lends a GL buffer to CUDA code in the same process, with no copy and no wait
 * on the host. Link with -lmygpu_cuda. It needs an EGL context on mygpu's CUDA
 * device, whose memory belongs to the GPU's primary context.
 */

#ifndef MYGPU_CUDA_H
#define MYGPU_CUDA_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum mygpu_cuda_status {
   MYGPU_CUDA_SUCCESS,
   MYGPU_CUDA_NO_CONTEXT,
   MYGPU_CUDA_NOT_CUDA,
   MYGPU_CUDA_INVALID_BUFFER,
   MYGPU_CUDA_HOST_BUFFER,
   MYGPU_CUDA_INVALID_STREAM,
   MYGPU_CUDA_OUT_OF_MEMORY,
   MYGPU_CUDA_DEVICE_LOST,

   /* The rest come from mygpu_frames.h. */
   MYGPU_CUDA_NOT_MYGPU,
   MYGPU_CUDA_CONTEXT_LOST,
   MYGPU_CUDA_OTHER_DEVICE,
   MYGPU_CUDA_FORKED,
   MYGPU_CUDA_INVALID_INFO,
   MYGPU_CUDA_INVALID_INDEX,
   MYGPU_CUDA_INVALID_FRAMEBUFFER,
   MYGPU_CUDA_INVALID_ATTACHMENT,
   MYGPU_CUDA_INVALID_REGION,
   MYGPU_CUDA_ALREADY_READ,
   MYGPU_CUDA_NOT_ALL_READ,
};

/* Owned by the driver, and valid until it is unmapped. */
struct mygpu_cuda_mapping {
   /* A CUdeviceptr, aligned to 256 bytes. */
   uint64_t pointer;
   uint64_t size;
   /* The CUDA ordinal of the GPU. */
   int32_t device;
};

/*
 * Maps a buffer of the current context. Work that is put on the stream (a
 * CUstream or cudaStream_t of that GPU, or NULL for the legacy default stream)
 * after this call sees what GL commands before it wrote. GL must not use the
 * buffer until it is unmapped, but may delete it.
 */
enum mygpu_cuda_status
mygpu_cuda_map_buffer(unsigned buffer, void *stream,
                      const struct mygpu_cuda_mapping **mapping);

/*
 * Later GL commands wait for the work that is on the stream now. Any thread
 * may call this, with or without a context. After MYGPU_CUDA_INVALID_STREAM
 * the buffer is still mapped.
 */
enum mygpu_cuda_status
mygpu_cuda_unmap_buffer(const struct mygpu_cuda_mapping *mapping, void *stream);

/* Says what went wrong, and what to do about it. */
const char *mygpu_cuda_status_string(enum mygpu_cuda_status status);

#ifdef __cplusplus
}
#endif

#endif
