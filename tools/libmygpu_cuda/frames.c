/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "frames.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/u_atomic.h"

#include "blit.h"

/* As DLPack asks. */
#define ALIGNMENT 256

/* GL has no more names for colour attachments. */
#define MAX_ATTACHMENTS 32

static bool
is_valid(const struct mygpu_frames_info *info)
{
   const float *distances = info->distances;
   const bool stored = distances[0] == 0 && distances[1] == 0;

   return (unsigned)info->kind <= MYGPU_FRAMES_LABELS && info->count >= 0 &&
          info->count <= MYGPU_FRAMES_MAX_COUNT && info->height >= 1 &&
          info->height <= MYGPU_FRAMES_MAX_SIDE && info->width >= 1 &&
          info->width <= MYGPU_FRAMES_MAX_SIDE &&
          (stored || (info->kind == MYGPU_FRAMES_DEPTH && distances[0] > 0 &&
                      distances[1] > 0));
}

static int32_t
count_of(const struct mygpu_frames_info *info)
{
   return MAX2(info->count, 1);
}

static uint64_t
frame_size(const struct mygpu_frames_info *info)
{
   return (uint64_t)info->height * info->width * frames_pixel_size(info->kind);
}

PUBLIC enum mygpu_cuda_status
mygpu_frames_create(const struct mygpu_frames_info *info,
                    struct mygpu_frames **out)
{
   *out = NULL;
   if (!is_valid(info))
      return MYGPU_CUDA_INVALID_INFO;

   struct mygpu_frames *frames =
      calloc(1, sizeof(*frames) + count_of(info) * sizeof(bool));
   if (!frames)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   frames->info = *info;
   frames->size = count_of(info) * frame_size(info);
   frames->references = 1;
   frames->process = getpid();
   frames->unread = count_of(info);
   pthread_mutex_init(&frames->lock, NULL);
   *out = frames;
   return MYGPU_CUDA_SUCCESS;
}

static bool
is_inherited(const struct mygpu_frames *frames)
{
   return frames->process != getpid();
}

PUBLIC void
mygpu_frames_destroy(struct mygpu_frames *frames)
{
   if (!frames || !p_atomic_dec_zero(&frames->references))
      return;

   if (frames->tensor && !is_inherited(frames))
      frames->tensor->destroy(frames->tensor);
   free(frames->host);
   free(frames);
}

static enum mygpu_cuda_status
add_picture(struct mygpu_frames *frames, const struct driver *driver,
            GLuint renderbuffer, int32_t first, int32_t tiles, int32_t columns)
{
   if (memchr(&frames->is_read[first], true, tiles))
      return MYGPU_CUDA_ALREADY_READ;

   const struct mygpu_interop_picture picture = {
      .info = &frames->info,
      .count = tiles,
      .columns = columns,
      .offset = first * frame_size(&frames->info),
      .tensor_size = frames->size,
   };
   struct mygpu_interop_request request = {.picture = &picture,
                                           .tensor = frames->tensor};
   const enum mygpu_cuda_status status =
      driver_ask(driver, GL_RENDERBUFFER, renderbuffer, &request);

   frames->tensor = request.tensor;
   if (!status) {
      memset(&frames->is_read[first], true, tiles);
      frames->unread -= tiles;
   }
   return status;
}

PUBLIC enum mygpu_cuda_status
mygpu_frames_read(struct mygpu_frames *frames, int32_t first,
                  const struct mygpu_frames_source *source)
{
   const struct mygpu_frames_info *info = &frames->info;
   const int32_t tiles = source->tiles, columns = MIN2(source->columns, tiles);

   if (is_inherited(frames))
      return MYGPU_CUDA_FORKED;
   if (first < 0 || tiles < 1 || tiles > count_of(info) - first)
      return MYGPU_CUDA_INVALID_INDEX;
   if (columns < 1)
      return MYGPU_CUDA_INVALID_REGION;
   if (source->attachment < MYGPU_FRAMES_CURRENT ||
       source->attachment >= MAX_ATTACHMENTS)
      return MYGPU_CUDA_INVALID_ATTACHMENT;

   struct driver driver;
   enum mygpu_cuda_status status = driver_find(&driver);
   if (status)
      return status;

   GLuint renderbuffer = 0;
   status = blit_region(
      &driver, source, info->kind, (int64_t)columns * info->width,
      (int64_t)DIV_ROUND_UP(tiles, columns) * info->height, &renderbuffer);
   if (!status) {
      pthread_mutex_lock(&frames->lock);
      status =
         add_picture(frames, &driver, renderbuffer, first, tiles, columns);
      pthread_mutex_unlock(&frames->lock);
   }

   CALL(&driver, glDeleteRenderbuffers, 1, &renderbuffer);
   return status;
}

/* Takes the lock if the frames are ready to leave. */
static enum mygpu_cuda_status
lock_complete(struct mygpu_frames *frames)
{
   if (is_inherited(frames))
      return MYGPU_CUDA_FORKED;

   pthread_mutex_lock(&frames->lock);
   if (!frames->unread)
      return MYGPU_CUDA_SUCCESS;

   pthread_mutex_unlock(&frames->lock);
   return MYGPU_CUDA_NOT_ALL_READ;
}

PUBLIC enum mygpu_cuda_status
mygpu_frames_get_device(struct mygpu_frames *frames, int32_t *device)
{
   const enum mygpu_cuda_status status = lock_complete(frames);

   if (!status) {
      *device = frames->tensor ? frames->tensor->cuda_ordinal : -1;
      pthread_mutex_unlock(&frames->lock);
   }
   return status;
}

static enum mygpu_cuda_status
copy_to_host(const struct mygpu_frames *frames, void **out)
{
   void *host =
      aligned_alloc(ALIGNMENT, ALIGN_POT(frames->size, (uint64_t)ALIGNMENT));
   enum mygpu_cuda_status status = MYGPU_CUDA_SUCCESS;

   if (!host)
      return MYGPU_CUDA_OUT_OF_MEMORY;

   if (frames->host)
      memcpy(host, frames->host, frames->size);
   else
      status = frames->tensor->download(frames->tensor, host);

   if (status)
      free(host);
   else
      *out = host;
   return status;
}

/* Gives the frames themselves, or a copy if the flags need one. */
static enum mygpu_cuda_status
share_or_copy(struct mygpu_frames *frames, unsigned flags,
              struct mygpu_frames **sent)
{
   enum mygpu_cuda_status status;

   if (frames->tensor && frames->tensor->cuda_ordinal < 0) {
      status = copy_to_host(frames, &frames->host);
      if (status)
         return status;

      frames->tensor->destroy(frames->tensor);
      frames->tensor = NULL;
   }

   const bool on_host = frames->host || (flags & MYGPU_FRAMES_TO_HOST);
   if (!(flags & MYGPU_FRAMES_COPY) && on_host == (frames->host != NULL)) {
      p_atomic_inc(&frames->references);
      *sent = frames;
      return MYGPU_CUDA_SUCCESS;
   }

   status = mygpu_frames_create(&frames->info, sent);
   if (status)
      return status;
   return on_host ? copy_to_host(frames, &(*sent)->host)
                  : frames->tensor->clone(frames->tensor, &(*sent)->tensor);
}

enum mygpu_cuda_status
frames_send(struct mygpu_frames *frames, unsigned flags, void *stream,
            struct mygpu_frames **sent)
{
   enum mygpu_cuda_status status = lock_complete(frames);
   if (status)
      return status;

   *sent = NULL;
   status = share_or_copy(frames, flags, sent);
   if (!status && (*sent)->tensor) {
      status = (*sent)->tensor->send(
         (*sent)->tensor, flags & MYGPU_FRAMES_UNORDERED ? NULL : &stream);
   }
   pthread_mutex_unlock(&frames->lock);

   if (status)
      mygpu_frames_destroy(*sent);
   return status;
}

void
frames_take_back(struct mygpu_frames *sent, void *stream)
{
   if (sent->tensor && !is_inherited(sent)) {
      pthread_mutex_lock(&sent->lock);
      sent->tensor->take_back(sent->tensor, stream);
      pthread_mutex_unlock(&sent->lock);
   }
   mygpu_frames_destroy(sent);
}
