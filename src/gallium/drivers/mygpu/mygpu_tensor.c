/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A picture is only held until its tensor is wanted. So the contexts that draw
 * never wait for each other, and one submission gathers a whole batch.
 */

#include "mygpu_tensor.h"

#include "util/os_time.h"
#include "util/u_dynarray.h"

#include "abi/gather.h"
#include "queue/mygpu_work.h"
#include "mygpu_kernels.h"

/* A queue for each tensor would soon have taken every channel. */
struct mygpu_tensor_queues {
   struct pipe_reference reference;
   struct mygpu_device *dev;

   /* Guards the queues, which are made with the first tensor. */
   simple_mtx_t lock;
   /* Waits for the application's streams, which must not delay the other. */
   struct mygpu_queue *back;
   struct mygpu_queue *out;
};

struct picture {
   struct mygpu_use use;
   struct mygpu_gather job;
   uint32_t count;
};

struct tensor {
   struct mygpu_interop_tensor base;
   struct mygpu_tensor_queues *queues;
   struct mygpu_mem *mem;
   uint64_t size;

   /* A copy, as the screen's may go first. Its code stays with the device. */
   struct mygpu_loaded kernel;
   /* Those that are not yet gathered. */
   struct util_dynarray pictures;
};

struct mygpu_tensor_queues *
mygpu_tensor_queues_create(struct mygpu_device *dev)
{
   struct mygpu_tensor_queues *queues = CALLOC_STRUCT(mygpu_tensor_queues);

   if (queues) {
      pipe_reference_init(&queues->reference, 1);
      simple_mtx_init(&queues->lock, mtx_plain);
      queues->dev = mygpu_device_share(dev);
   }
   return queues;
}

void
mygpu_tensor_queues_release(struct mygpu_tensor_queues *queues)
{
   if (!queues || !pipe_reference(&queues->reference, NULL))
      return;

   if (queues->back)
      mygpu_queue_destroy(queues->back);
   if (queues->out)
      mygpu_queue_destroy(queues->out);
   mygpu_device_close(queues->dev);
   simple_mtx_destroy(&queues->lock);
   FREE(queues);
}

static bool
start_queues(struct mygpu_tensor_queues *queues)
{
   simple_mtx_lock(&queues->lock);
   if (!queues->back)
      queues->back = mygpu_queue_create(queues->dev);
   if (!queues->out)
      queues->out = mygpu_queue_create(queues->dev);

   const bool started = queues->back && queues->out;
   simple_mtx_unlock(&queues->lock);
   return started;
}

/* A lost device makes everything fail, and is the real reason. */
static enum mygpu_cuda_status
unless_lost(struct mygpu_device *dev, enum mygpu_cuda_status status)
{
   return mygpu_device_is_lost(dev) ? MYGPU_CUDA_DEVICE_LOST : status;
}

static void
drop_pictures(struct tensor *tensor)
{
   util_dynarray_foreach(&tensor->pictures, struct picture, picture)
      mygpu_use_release(&picture->use);
   util_dynarray_clear(&tensor->pictures);
}

static void
gather(struct tensor *tensor)
{
   struct mygpu_queue *queue = tensor->queues->out;

   simple_mtx_assert_locked(&tensor->queues->lock);
   util_dynarray_foreach(&tensor->pictures, struct picture, picture) {
      const struct mygpu_gather_frames_args args = {picture->job};
      const struct mygpu_launch launch = mygpu_launch_of(
         &tensor->kernel,
         DIV_ROUND_UP(args.job.width * args.job.height, MYGPU_GATHER_BLOCK),
         picture->count, 1, &args, sizeof(args));

      mygpu_queue_wait_for_mem(queue, picture->use.storage->mem, false);
      mygpu_queue_launch(queue, &launch);
   }

   if (!tensor->pictures.size)
      return;

   const mygpu_point point = mygpu_queue_submit(queue);
   util_dynarray_foreach(&tensor->pictures, struct picture, picture)
      mygpu_mem_note_use(picture->use.storage->mem, point, false);
   mygpu_mem_note_use(tensor->mem, point, true);
   drop_pictures(tensor);
}

static enum mygpu_cuda_status
send(struct mygpu_interop_tensor *base, void *const *stream)
{
   struct tensor *tensor = (struct tensor *)base;
   struct mygpu_tensor_queues *queues = tensor->queues;

   simple_mtx_lock(&queues->lock);
   gather(tensor);
   const bool ordered = !stream || mygpu_queue_order_stream(
                                      queues->out, *stream, MYGPU_QUEUE_FIRST);
   simple_mtx_unlock(&queues->lock);

   return unless_lost(queues->dev,
                      ordered ? MYGPU_CUDA_SUCCESS : MYGPU_CUDA_INVALID_STREAM);
}

static void
take_back(struct mygpu_interop_tensor *base, void *stream)
{
   struct tensor *tensor = (struct tensor *)base;
   struct mygpu_tensor_queues *queues = tensor->queues;

   /* A stream that is capturing is refused, but it runs nothing meanwhile. */
   simple_mtx_lock(&queues->lock);
   mygpu_queue_order_stream(queues->back, stream, MYGPU_STREAM_FIRST);
   mygpu_mem_note_use(tensor->mem, mygpu_queue_submit(queues->back), false);
   simple_mtx_unlock(&queues->lock);
}

static void
copy_to(struct tensor *tensor, struct mygpu_mem *to)
{
   struct mygpu_tensor_queues *queues = tensor->queues;

   simple_mtx_lock(&queues->lock);
   gather(tensor);
   mygpu_queue_copy(queues->out, to->va, tensor->mem->va, tensor->size);

   const mygpu_point point = mygpu_queue_submit(queues->out);
   mygpu_mem_note_use(tensor->mem, point, false);
   mygpu_mem_note_use(to, point, true);
   simple_mtx_unlock(&queues->lock);
}

static enum mygpu_cuda_status
download(struct mygpu_interop_tensor *base, void *host)
{
   struct tensor *tensor = (struct tensor *)base;
   struct mygpu_device *dev = tensor->queues->dev;
   struct mygpu_mem *mem = mygpu_mem_create(dev, MYGPU_HEAP_HOST, tensor->size);
   if (!mem)
      return unless_lost(dev, MYGPU_CUDA_OUT_OF_MEMORY);

   copy_to(tensor, mem);
   mygpu_mem_wait(mem, false, OS_TIMEOUT_INFINITE);
   memcpy(host, mem->map, tensor->size);
   mygpu_mem_reference(&mem, NULL);
   return unless_lost(dev, MYGPU_CUDA_SUCCESS);
}

static void
destroy(struct mygpu_interop_tensor *base)
{
   struct tensor *tensor = (struct tensor *)base;

   drop_pictures(tensor);
   util_dynarray_fini(&tensor->pictures);
   mygpu_mem_reference(&tensor->mem, NULL);
   mygpu_tensor_queues_release(tensor->queues);
   FREE(tensor);
}

static struct tensor *create(struct mygpu_tensor_queues *queues, uint64_t size);

static enum mygpu_cuda_status
clone_tensor(struct mygpu_interop_tensor *base,
             struct mygpu_interop_tensor **out)
{
   struct tensor *tensor = (struct tensor *)base;
   struct tensor *copy = create(tensor->queues, tensor->size);
   if (!copy)
      return unless_lost(tensor->queues->dev, MYGPU_CUDA_OUT_OF_MEMORY);

   copy_to(tensor, copy->mem);
   *out = &copy->base;
   return MYGPU_CUDA_SUCCESS;
}

static struct tensor *
create(struct mygpu_tensor_queues *queues, uint64_t size)
{
   struct tensor *tensor = start_queues(queues) ? CALLOC_STRUCT(tensor) : NULL;

   if (tensor)
      tensor->mem = mygpu_mem_create(queues->dev, MYGPU_HEAP_DEVICE, size);
   if (!tensor || !tensor->mem) {
      FREE(tensor);
      return NULL;
   }

   tensor->base = (struct mygpu_interop_tensor){
      .pointer = tensor->mem->va,
      .cuda_ordinal = mygpu_device_cuda_ordinal(queues->dev),
      .send = send,
      .take_back = take_back,
      .download = download,
      .clone = clone_tensor,
      .destroy = destroy,
   };
   tensor->size = size;
   tensor->queues = queues;
   pipe_reference(NULL, &queues->reference);
   util_dynarray_init(&tensor->pictures, NULL);
   return tensor;
}

static struct mygpu_gather
choose_conversion(enum pipe_format format, enum mygpu_frames_kind kind)
{
   switch (format) {
   case PIPE_FORMAT_R8G8B8A8_UNORM:
      return (struct mygpu_gather){
         .mode =
            kind == MYGPU_FRAMES_RGB ? MYGPU_GATHER_RGB : MYGPU_GATHER_WORD,
         .mask = kind == MYGPU_FRAMES_RGBA ? UINT32_MAX : 0xffffff,
      };
   case PIPE_FORMAT_R32_SINT:
   case PIPE_FORMAT_R32_UINT:
      return (struct mygpu_gather){.mode = MYGPU_GATHER_WORD,
                                   .mask = UINT32_MAX};
   case PIPE_FORMAT_Z16_UNORM:
      return (struct mygpu_gather){.mode = MYGPU_GATHER_Z16, .mask = 0xffff};
   case PIPE_FORMAT_Z24X8_UNORM:
      return (struct mygpu_gather){.mode = MYGPU_GATHER_Z24, .mask = 0xffffff};
   case PIPE_FORMAT_Z32_FLOAT:
      return (struct mygpu_gather){.mode = MYGPU_GATHER_Z32F,
                                   .mask = UINT32_MAX};
   default:
      UNREACHABLE("libmygpu_cuda makes no other renderbuffer");
   }
}

static struct mygpu_gather
describe(const struct tensor *tensor, const struct mygpu_resource *rsc,
         const struct mygpu_interop_picture *picture)
{
   const struct mygpu_frames_info *info = picture->info;
   struct mygpu_gather job = choose_conversion(rsc->base.format, info->kind);

   assert(picture->columns * info->width <= rsc->base.width0);
   assert(DIV_ROUND_UP(picture->count, picture->columns) * info->height <=
          rsc->base.height0);

   job.frames = tensor->mem->va + picture->offset;
   job.picture = rsc->storage->va + rsc->layout.levels[0].offset;
   job.stride = rsc->layout.levels[0].stride;
   job.width = info->width;
   job.height = info->height;
   job.columns = picture->columns;
   for (unsigned i = 0; i < 2; i++)
      job.nearness[i] = info->distances[i] ? 1 / info->distances[i] : 0;
   return job;
}

static bool
hold_picture(struct tensor *tensor, struct mygpu_shared *shared,
             struct mygpu_resource *rsc,
             const struct mygpu_interop_picture *picture)
{
   struct mygpu_timeline tl;
   struct picture *held =
      mygpu_timeline_init(&tl, shared)
         ? util_dynarray_grow(&tensor->pictures, struct picture, 1)
         : NULL;

   if (held) {
      *held = (struct picture){
         .use = mygpu_resource_hold(rsc, &tl, MYGPU_READ, MYGPU_ALL_LEVELS),
         .job = describe(tensor, rsc, picture),
         .count = picture->count,
      };
      mygpu_work_prepare(&tl, &held->use, 1);
   }

   mygpu_timeline_finish(&tl);
   return held;
}

enum mygpu_cuda_status
mygpu_tensor_add(struct mygpu_interop_tensor **base,
                 struct mygpu_shared *shared,
                 struct mygpu_tensor_queues *queues, struct mygpu_resource *rsc,
                 const struct mygpu_interop_picture *picture)
{
   const struct mygpu_loaded *kernel =
      mygpu_kernel(&shared->programs, MYGPU_GATHER_FRAMES);
   struct tensor *tensor = (struct tensor *)*base;

   if (!tensor)
      tensor = create(queues, picture->tensor_size);
   if (tensor)
      *base = &tensor->base;

   if (tensor && tensor->queues->dev != shared->dev)
      return MYGPU_CUDA_OTHER_DEVICE;
   if (!tensor || !kernel || !hold_picture(tensor, shared, rsc, picture))
      return unless_lost(shared->dev, MYGPU_CUDA_OUT_OF_MEMORY);

   tensor->kernel = *kernel;
   return MYGPU_CUDA_SUCCESS;
}
