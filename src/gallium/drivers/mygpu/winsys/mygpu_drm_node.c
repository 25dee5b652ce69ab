/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_drm_node.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "drm-uapi/nouveau_drm.h"
#include "nouveau/drm/nvif/cl0080.h"
#include "nouveau/drm/nvif/class.h"
#include "nouveau/drm/nvif/ioctl.h"
#include "util/mesa-blake3.h"

#include "mygpu_drm_file.h"
#include "mygpu_push.h"

#define CHIPSET_FAMILY_HOPPER 0x180

/* NOUVEAU_SCHED_JOB_TIMEOUT_MS in the kernel, which cannot be queried. */
#define JOB_LIMIT_MS 10000

/* We choose the names by which later calls find our objects. */
#define DEVICE_OBJECT 1

/* Calls about a channel are routed by its number. */
#define ROUTE_CHANNEL 0xff

/* A call is a header, the operation's arguments, and its class's data. */
static int
nvif_call(int fd, const struct nvif_ioctl_v0 *header, const void *args,
          size_t args_size, void *data, size_t data_size)
{
   alignas(8) uint8_t message[256];
   const size_t data_at = sizeof(*header) + args_size;
   assert(data_at + data_size <= sizeof(message));

   memcpy(message, header, sizeof(*header));
   memcpy(message + sizeof(*header), args, args_size);
   if (data)
      memcpy(message + data_at, data, data_size);

   const unsigned long request =
      DRM_IOC(DRM_IOC_READWRITE, DRM_IOCTL_BASE,
              DRM_COMMAND_BASE + DRM_NOUVEAU_NVIF, data_at + data_size);
   int ret = mygpu_drm_ioctl(fd, request, message);
   if (data)
      memcpy(data, message + data_at, data_size);
   return ret;
}

int
mygpu_nvif_create_engine(int fd, int channel, uint32_t class)
{
   /* The names of a file's objects must differ. */
   const uint64_t object = (uint64_t)channel << 32 | class;
   const struct nvif_ioctl_v0 header = {
      .type = NVIF_IOCTL_V0_NEW,
      .route = ROUTE_CHANNEL,
      .token = channel,
   };
   const struct nvif_ioctl_new_v0 args = {
      .token = object,
      .object = object,
      .handle = class,
      .oclass = (int32_t) class,
   };
   return nvif_call(fd, &header, &args, sizeof(args), NULL, 0);
}

static int
query_device(int fd, struct nv_device_info_v0 *info)
{
   struct nvif_ioctl_v0 header = {
      .type = NVIF_IOCTL_V0_NEW,
      .owner = NVIF_IOCTL_V0_OWNER_ANY,
   };
   const struct nvif_ioctl_new_v0 create = {
      .token = DEVICE_OBJECT,
      .object = DEVICE_OBJECT,
      .oclass = NV_DEVICE,
   };
   struct nv_device_v0 device = {.device = UINT64_MAX};
   int ret =
      nvif_call(fd, &header, &create, sizeof(create), &device, sizeof(device));
   if (ret)
      return ret;

   header.type = NVIF_IOCTL_V0_MTHD;
   header.object = DEVICE_OBJECT;
   const struct nvif_ioctl_mthd_v0 method = {.method = NV_DEVICE_V0_INFO};
   return nvif_call(fd, &header, &method, sizeof(method), info, sizeof(*info));
}

static bool
is_nouveau(int fd)
{
   char name[16] = {0};
   struct drm_version version = {.name = name, .name_len = sizeof(name) - 1};

   return !mygpu_drm_ioctl(fd, DRM_IOCTL_VERSION, &version) &&
          strcmp(name, "nouveau") == 0;
}

/* nouveau does not report the GPU's UUID, so its name and node stand in. */
static void
make_uuid(struct mygpu_target *target)
{
   char text[sizeof(target->info.name) + sizeof(target->path)];
   int length =
      snprintf(text, sizeof(text), "%s%s", target->info.name, target->path);

   blake3_hash hash;
   _mesa_blake3_compute(text, length, hash);
   memcpy(target->info.uuid, hash, sizeof(target->info.uuid));
}

static bool
describe(int fd, struct mygpu_target *target, struct mygpu_targets *targets)
{
   if (!is_nouveau(fd)) {
      return mygpu_targets_fail(targets, MYGPU_NO_DRIVER,
                                "%s is not driven by nouveau", target->path);
   }

   struct nv_device_info_v0 gpu = {0};
   struct drm_nouveau_getparam units = {.param = NOUVEAU_GETPARAM_GRAPH_UNITS};
   int ret = query_device(fd, &gpu);
   if (!ret)
      ret = mygpu_drm_ioctl(fd, DRM_IOCTL_NOUVEAU_GETPARAM, &units);
   if (ret) {
      return mygpu_targets_fail(targets, MYGPU_BROKEN_DRIVER,
                                "cannot query %s: %s", target->path,
                                strerror(-ret));
   }

   struct mygpu_device_info *info = &target->info;
   snprintf(info->name, sizeof(info->name), "%.*s", (int)sizeof(gpu.name),
            gpu.name);
   if ((gpu.chipset & ~0xf) != CHIPSET_FAMILY_HOPPER) {
      return mygpu_targets_fail(targets, MYGPU_WRONG_GPU,
                                "%s on %s is not an sm_90 GPU", info->name,
                                target->path);
   }

   const unsigned tpc_count = (units.value >> 8) & 0xffff;
   info->sm_count = tpc_count * MYGPU_SMS_PER_TPC;
   info->memory_size = gpu.ram_user;
   make_uuid(target);
   target->kind =
      strstr(info->name, "simulated") ? MYGPU_TARGET_SIM : MYGPU_TARGET_DRM;
   info->job_limit_ms = target->kind == MYGPU_TARGET_DRM ? JOB_LIMIT_MS : 0;
   return true;
}

bool
mygpu_targets_add_node(struct mygpu_targets *targets, const char *path)
{
   struct mygpu_target target = {.ordinal = -1, .number = -1};
   snprintf(target.path, sizeof(target.path), "%s", path);

   int fd = mygpu_drm_open(path);
   if (fd < 0) {
      return mygpu_targets_fail(
         targets, errno == EACCES ? MYGPU_NO_PERMISSION : MYGPU_NO_GPU,
         "cannot open %s: %s", path, strerror(errno));
   }

   bool usable = describe(fd, &target, targets);
   mygpu_drm_close(fd);
   if (usable)
      targets->gpus[targets->count++] = target;
   return usable;
}

static bool
is_nvidia_render_node(const drmDevice *device)
{
   return (device->available_nodes & BITFIELD_BIT(DRM_NODE_RENDER)) &&
          device->bustype == DRM_BUS_PCI &&
          device->deviceinfo.pci->vendor_id == 0x10de;
}

void
mygpu_drm_find(enum mygpu_target_kind kind, struct mygpu_targets *targets)
{
   mygpu_targets_fail(targets, MYGPU_NO_DRIVER,
                      kind == MYGPU_TARGET_SIM
                         ? "the simulator cannot be loaded"
                         : "no GPU is driven by nouveau");

   drmDevicePtr devices[MYGPU_MAX_GPUS];
   const int listed = mygpu_drm_list(devices, MYGPU_MAX_GPUS);
   const int count = CLAMP(listed, 0, MYGPU_MAX_GPUS);

   for (int i = 0; i < count; i++) {
      if (is_nvidia_render_node(devices[i]) &&
          mygpu_targets_add_node(targets, devices[i]->nodes[DRM_NODE_RENDER]) &&
          targets->gpus[targets->count - 1].kind != kind)
         targets->count--;
   }

   drmFreeDevices(devices, count);
}
