/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Submissions, and the timeline syncobjs that tell when they are done. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "drm-uapi/nouveau_drm.h"

#include "shim.h"

#define MAX_PUSH_SIZE ((1u << 23) - 4)
#define JOB_LIMIT_NS  UINT64_C(10000000000)

struct point {
   uint64_t value;
   struct sim_mark mark;
};

struct syncobj {
   /* In rising order. Only the first may be long done. */
   struct util_dynarray points;
};

struct submission {
   struct sim_job job;
   struct shim_channel *channel;
   unsigned count;
   struct drm_nouveau_exec_push pushes[];
};

int
shim_syncobj_create(struct shim_file *file, void *arg)
{
   struct drm_syncobj_create *args = arg;
   if (args->flags)
      return -EINVAL;

   struct syncobj *syncobj = calloc(1, sizeof(*syncobj));
   args->handle = syncobj ? shim_handle_add(&file->syncobjs, syncobj) : 0;
   if (!args->handle) {
      free(syncobj);
      return -ENOMEM;
   }
   return 0;
}

static void
destroy(struct syncobj *syncobj)
{
   if (syncobj)
      util_dynarray_fini(&syncobj->points);
   free(syncobj);
}

int
shim_syncobj_destroy(struct shim_file *file, void *arg)
{
   const struct drm_syncobj_destroy *args = arg;
   struct syncobj *syncobj = shim_handle_take(&file->syncobjs, args->handle);
   if (!syncobj)
      return -EINVAL;

   destroy(syncobj);
   return 0;
}

void
shim_syncobjs_finish(struct shim_file *file)
{
   util_dynarray_foreach(&file->syncobjs, struct syncobj *, syncobj)
      destroy(*syncobj);
   util_dynarray_fini(&file->syncobjs);
}

/* Finds the submission that takes a timeline to a value. */
static int
find_mark(struct shim_file *file, uint32_t handle, uint64_t value,
          struct sim_mark *mark)
{
   struct syncobj *syncobj = shim_handle_get(&file->syncobjs, handle);
   if (!syncobj)
      return -ENOENT;

   util_dynarray_foreach(&syncobj->points, struct point, point) {
      if (point->value >= value) {
         *mark = point->mark;
         return 0;
      }
   }
   return -EINVAL;
}

int
shim_syncobj_wait(struct shim_file *file, void *arg)
{
   struct drm_syncobj_timeline_wait *args = arg;
   const uint32_t *handles = (void *)(uintptr_t)args->handles;
   const uint64_t *values = (void *)(uintptr_t)args->points;

   if (args->count_handles != 1 ||
       (args->flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL))
      return -EINVAL;

   struct sim_mark mark;
   const int result = find_mark(file, handles[0], values[0], &mark);
   if (result)
      return result;

   args->first_signaled = 0;
   const bool reached =
      args->timeout_nsec == 0
         ? sim_mark_poll(mark, false)
         : sim_mark_wait(mark, args->timeout_nsec == INT64_MAX
                                  ? SIM_FOREVER
                                  : (uint64_t)args->timeout_nsec);
   return reached ? 0 : -ETIME;
}

static void
forget_done_points(struct syncobj *syncobj)
{
   struct point *points = syncobj->points.data;
   const unsigned count =
      util_dynarray_num_elements(&syncobj->points, struct point);

   unsigned old = 0;
   while (old + 1 < count && sim_mark_is_reached(points[old + 1].mark))
      old++;

   if (old) {
      memmove(points, points + old, (count - old) * sizeof(*points));
      syncobj->points.size -= old * sizeof(*points);
   }
}

/* Checks a signal, and makes room for it. */
static int
prepare_signal(struct shim_file *file, const struct drm_nouveau_sync *sync)
{
   struct syncobj *syncobj = shim_handle_get(&file->syncobjs, sync->handle);
   if (!syncobj)
      return -ENOENT;

   struct util_dynarray *points = &syncobj->points;
   const uint64_t last =
      points->size ? (util_dynarray_top(points, struct point)).value : 0;
   if (sync->flags != DRM_NOUVEAU_SYNC_TIMELINE_SYNCOBJ ||
       sync->timeline_value <= last)
      return -EINVAL;

   forget_done_points(syncobj);
   return util_dynarray_ensure_cap(points, points->size + sizeof(struct point))
             ? 0
             : -ENOMEM;
}

static int
validate(struct shim_file *file, const struct drm_nouveau_exec *args)
{
   const struct drm_nouveau_exec_push *pushes =
      (void *)(uintptr_t)args->push_ptr;
   const struct drm_nouveau_sync *waits = (void *)(uintptr_t)args->wait_ptr;
   const struct drm_nouveau_sync *signals = (void *)(uintptr_t)args->sig_ptr;

   if (args->push_count > NOUVEAU_GEM_MAX_PUSH)
      return -EINVAL;

   for (unsigned i = 0; i < args->push_count; i++) {
      if ((pushes[i].va | pushes[i].va_len) % 4 ||
          pushes[i].va_len > MAX_PUSH_SIZE ||
          (pushes[i].flags & ~DRM_NOUVEAU_EXEC_PUSH_NO_PREFETCH))
         return -EINVAL;
   }

   int result = 0;
   struct sim_mark mark;
   for (unsigned i = 0; i < args->wait_count && !result; i++) {
      result =
         waits[i].flags == DRM_NOUVEAU_SYNC_TIMELINE_SYNCOBJ
            ? find_mark(file, waits[i].handle, waits[i].timeline_value, &mark)
            : -EINVAL;
   }
   for (unsigned i = 0; i < args->sig_count && !result; i++)
      result = prepare_signal(file, &signals[i]);
   return result;
}

static void
run_submission(struct sim_job *job)
{
   struct submission *submission = container_of(job, struct submission, job);
   const uint64_t start = sim_timestamp();

   shim_channel_begin(submission->channel);
   for (unsigned i = 0; i < submission->count; i++) {
      shim_channel_run(submission->channel, submission->pushes[i].va,
                       submission->pushes[i].va_len);
   }
   shim_channel_end(submission->channel);

   if (shim_poses_as_real() && sim_timestamp() - start > JOB_LIMIT_NS)
      shim_channel_fault(submission->channel, "a job ran for more than 10 s");
   free(submission);
}

static int
enqueue(struct shim_channel *channel, const struct drm_nouveau_exec *args)
{
   const size_t size = args->push_count * sizeof(struct drm_nouveau_exec_push);
   struct submission *submission = malloc(sizeof(*submission) + size);
   if (!submission)
      return -ENOMEM;

   submission->job = (struct sim_job){.run = run_submission};
   submission->channel = channel;
   submission->count = args->push_count;
   memcpy(submission->pushes, (void *)(uintptr_t)args->push_ptr, size);
   sim_queue_push(channel->queue, &submission->job);
   return 0;
}

/* For timing the host, whose caches the simulator's work would empty. */
static bool
skips_work(void)
{
   return getenv("MYGPU_SIM_SKIP");
}

int
shim_exec(struct shim_file *file, void *arg)
{
   const struct drm_nouveau_exec *args = arg;
   const struct drm_nouveau_sync *signals = (void *)(uintptr_t)args->sig_ptr;
   const struct drm_nouveau_sync *waits = (void *)(uintptr_t)args->wait_ptr;
   struct shim_channel *channel = shim_file_channel(file, args->channel);

   if (!channel)
      return -ENOENT;
   if (p_atomic_read(&channel->killed))
      return -ENODEV;

   int result = validate(file, args);
   for (unsigned i = 0; i < args->wait_count && !result && !skips_work(); i++) {
      struct sim_mark mark;

      result = find_mark(file, waits[i].handle, waits[i].timeline_value, &mark);
      if (!result && !sim_queue_follow(channel->queue, mark))
         result = -ENOMEM;
   }
   if (!result && args->push_count && !skips_work())
      result = enqueue(channel, args);

   for (unsigned i = 0; i < args->sig_count && !result; i++) {
      struct syncobj *syncobj =
         shim_handle_get(&file->syncobjs, signals[i].handle);
      const struct point point = {signals[i].timeline_value,
                                  sim_queue_end(channel->queue)};
      util_dynarray_append(&syncobj->points, point);
   }

   if (!result && args->push_count)
      sim_queue_limit(channel->queue);
   return result;
}
