/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Dispatches ioctls, and serves those that describe the GPU or make objects. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "drm-uapi/nouveau_drm.h"
#include "nouveau/drm/nvif/cl0080.h"
#include "nouveau/drm/nvif/class.h"
#include "nouveau/drm/nvif/ioctl.h"

#include "shim.h"

#define CHIPSET   0x180
#define GPC_COUNT 8

/* Calls about a channel are routed by its number. */
#define ROUTE_CHANNEL 0xff

uint32_t
shim_handle_add(struct util_dynarray *table, void *object)
{
   void **slot = NULL;
   util_dynarray_foreach(table, void *, entry) {
      if (!*entry) {
         slot = entry;
         break;
      }
   }

   if (!slot)
      slot = util_dynarray_grow(table, void *, 1);
   if (!slot)
      return 0;

   *slot = object;
   return slot - (void **)table->data + 1;
}

void *
shim_handle_get(const struct util_dynarray *table, uint32_t handle)
{
   if (handle == 0 || handle > util_dynarray_num_elements(table, void *))
      return NULL;
   return *util_dynarray_element(table, void *, handle - 1);
}

void *
shim_handle_take(struct util_dynarray *table, uint32_t handle)
{
   void *object = shim_handle_get(table, handle);
   if (object)
      *util_dynarray_element(table, void *, handle - 1) = NULL;
   return object;
}

static void
copy_string(char *dst, __kernel_size_t *size, const char *src)
{
   const size_t length = strlen(src);
   if (dst)
      memcpy(dst, src, MIN2(*size, length));
   *size = length;
}

static int
get_version(struct shim_file *file, void *arg)
{
   struct drm_version *version = arg;

   version->version_major = 1;
   version->version_minor = 4;
   version->version_patchlevel = 0;
   copy_string(version->name, &version->name_len, "nouveau");
   copy_string(version->date, &version->date_len, "0");
   copy_string(version->desc, &version->desc_len, "mygpu simulated device");
   return 0;
}

static int
get_cap(struct shim_file *file, void *arg)
{
   struct drm_get_cap *cap = arg;

   cap->value = cap->capability == DRM_CAP_SYNCOBJ ||
                cap->capability == DRM_CAP_SYNCOBJ_TIMELINE;
   return 0;
}

static int
get_param(struct shim_file *file, void *arg)
{
   struct drm_nouveau_getparam *param = arg;
   const struct drm_nouveau_getparam known[] = {
      {NOUVEAU_GETPARAM_PCI_VENDOR, SHIM_PCI_VENDOR},
      {NOUVEAU_GETPARAM_PCI_DEVICE, SHIM_PCI_DEVICE},
      {NOUVEAU_GETPARAM_CHIPSET_ID, CHIPSET},
      {NOUVEAU_GETPARAM_FB_SIZE, SIM_MEMORY_SIZE},
      {NOUVEAU_GETPARAM_VRAM_USED, shim_memory_used()},
      {NOUVEAU_GETPARAM_GRAPH_UNITS, GPC_COUNT | SHIM_TPC_COUNT << 8},
      {NOUVEAU_GETPARAM_PTIMER_TIME, sim_timestamp()},
      {NOUVEAU_GETPARAM_EXEC_PUSH_MAX, NOUVEAU_GEM_MAX_PUSH},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(known); i++) {
      if (known[i].param == param->param) {
         param->value = known[i].value;
         return 0;
      }
   }
   return -EINVAL;
}

struct shim_channel *
shim_file_channel(const struct shim_file *file, uint64_t number)
{
   return number < SHIM_MAX_CHANNELS ? file->channels[number] : NULL;
}

static int
channel_alloc(struct shim_file *file, void *arg)
{
   struct drm_nouveau_channel_alloc *args = arg;

   /* A channel made before VM_INIT belongs to the old uAPI. */
   if (!file->dev)
      return -ENOSYS;
   if (args->fb_ctxdma_handle == UINT32_MAX &&
       args->tt_ctxdma_handle != NOUVEAU_FIFO_ENGINE_GR)
      return -ENOSYS;

   unsigned number = 0;
   while (shim_file_channel(file, number))
      number++;
   if (number == MIN2(sim_host_channel_limit(), SHIM_MAX_CHANNELS))
      return -ENOSPC;

   struct shim_channel *channel = calloc(1, sizeof(*channel));
   if (!channel || !(channel->queue = sim_queue_create(&file->scheduler))) {
      free(channel);
      return -ENOMEM;
   }

   channel->dev = file->dev;
   file->channels[number] = channel;
   args->channel = (int32_t)number;
   args->pushbuf_domains = NOUVEAU_GEM_DOMAIN_GART;
   args->nr_subchan = 0;
   return 0;
}

static int
channel_free(struct shim_file *file, void *arg)
{
   const struct drm_nouveau_channel_free *args = arg;
   struct shim_channel *channel = shim_file_channel(file, args->channel);
   if (!channel)
      return -ENOENT;

   file->channels[args->channel] = NULL;
   sim_mark_run(sim_queue_end(channel->queue));
   sim_queue_release(channel->queue);
   free(channel);
   return 0;
}

static int
nvif_new(struct shim_file *file, const struct nvif_ioctl_v0 *header,
         size_t size)
{
   const struct nvif_ioctl_new_v0 *args = (const void *)header->data;
   if (size < sizeof(*args) || args->version != 0)
      return -EINVAL;

   if (header->route != ROUTE_CHANNEL) {
      if (args->oclass != NV_DEVICE ||
          size != sizeof(*args) + sizeof(struct nv_device_v0))
         return -EINVAL;

      file->has_device_object = true;
      file->device_object = args->object;
      return 0;
   }

   enum shim_engine engine = shim_engine_of_class(args->oclass);
   struct shim_channel *channel = shim_file_channel(file, header->token);
   if (!channel || engine == SHIM_NO_ENGINE)
      return -EINVAL;
   if (channel->created[engine])
      return -EEXIST;

   channel->created[engine] = true;
   return 0;
}

bool
shim_poses_as_real(void)
{
   return getenv("MYGPU_SIM_AS_NOUVEAU");
}

static int
nvif_method(struct shim_file *file, struct nvif_ioctl_v0 *header, size_t size)
{
   struct nvif_ioctl_mthd_v0 *args = (void *)header->data;
   if (!file->has_device_object || header->object != file->device_object)
      return -ENOENT;
   if (size != sizeof(*args) + sizeof(struct nv_device_info_v0) ||
       args->version != 0 || args->method != NV_DEVICE_V0_INFO)
      return -EINVAL;

   struct nv_device_info_v0 info = {
      .platform = NV_DEVICE_INFO_V0_PCIE,
      .chipset = CHIPSET,
      .ram_size = SIM_MEMORY_SIZE,
      .ram_user = SIM_MEMORY_SIZE,
      .chip = "GH100",
      .name = "simulated GH100",
   };
   if (shim_poses_as_real())
      strcpy(info.name, "stand-in for a GH100");

   memcpy(args->data, &info, sizeof(info));
   return 0;
}

static int
nvif(struct shim_file *file, struct nvif_ioctl_v0 *header, size_t size)
{
   if (size < sizeof(*header) || header->version != 0)
      return -EINVAL;

   switch (header->type) {
   case NVIF_IOCTL_V0_NEW:
      return nvif_new(file, header, size - sizeof(*header));
   case NVIF_IOCTL_V0_MTHD:
      return nvif_method(file, header, size - sizeof(*header));
   default:
      return -EINVAL;
   }
}

static const struct {
   uint32_t request;
   int (*handler)(struct shim_file *file, void *arg);
} handlers[] = {
   {DRM_IOCTL_NOUVEAU_EXEC, shim_exec},
   {DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, shim_syncobj_wait},
   {DRM_IOCTL_SYNCOBJ_CREATE, shim_syncobj_create},
   {DRM_IOCTL_SYNCOBJ_DESTROY, shim_syncobj_destroy},
   {DRM_IOCTL_NOUVEAU_VM_INIT, shim_vm_init},
   {DRM_IOCTL_NOUVEAU_VM_BIND, shim_vm_bind},
   {DRM_IOCTL_NOUVEAU_GEM_NEW, shim_gem_new},
   {DRM_IOCTL_GEM_CLOSE, shim_gem_close},
   {DRM_IOCTL_NOUVEAU_CHANNEL_ALLOC, channel_alloc},
   {DRM_IOCTL_NOUVEAU_CHANNEL_FREE, channel_free},
   {DRM_IOCTL_NOUVEAU_GETPARAM, get_param},
   {DRM_IOCTL_VERSION, get_version},
   {DRM_IOCTL_GET_CAP, get_cap},
};

static int
dispatch(struct shim_file *file, unsigned long request, void *arg)
{
   const size_t size = _IOC_SIZE(request);
   if (_IOC_NR(request) == DRM_COMMAND_BASE + DRM_NOUVEAU_NVIF)
      return nvif(file, arg, size);

   for (unsigned i = 0; i < ARRAY_SIZE(handlers); i++) {
      if (_IOC_NR(handlers[i].request) != _IOC_NR(request))
         continue;

      /* As in the kernel, a caller with older headers gets zeros appended. */
      alignas(8) uint8_t copy[256] = {0};
      const size_t common = MIN2(size, _IOC_SIZE(handlers[i].request));
      memcpy(copy, arg, common);

      const int result = handlers[i].handler(file, copy);
      if (_IOC_DIR(request) & _IOC_READ)
         memcpy(arg, copy, common);
      return result;
   }
   return -EINVAL;
}

int
shim_ioctl(struct shim_file *file, unsigned long request, void *arg)
{
   if (!arg)
      return _IOC_SIZE(request) ? -EFAULT : -EINVAL;

   if (sim_host_fails_now())
      return -ENOMEM;

   pthread_mutex_lock(&file->lock);
   const int result = dispatch(file, request, arg);
   pthread_mutex_unlock(&file->lock);
   return result;
}

void
shim_file_init(struct shim_file *file, int fd)
{
   *file = (struct shim_file){.fd = fd};
   pthread_mutex_init(&file->lock, NULL);
   list_inithead(&file->bindings);
}

void
shim_file_finish(struct shim_file *file)
{
   pthread_mutex_lock(&file->lock);
   for (int i = 0; i < SHIM_MAX_CHANNELS; i++)
      channel_free(file, &(struct drm_nouveau_channel_free){i});
   if (file->dev)
      sim_scheduler_finish(&file->scheduler);
   pthread_mutex_unlock(&file->lock);

   shim_syncobjs_finish(file);
   shim_memory_finish(file);
   pthread_mutex_destroy(&file->lock);
   close(file->fd);
}
