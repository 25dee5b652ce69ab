/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The simulated node rejects what a GPU would get wrong. Each case records a
 * good submission with the DRM back end, and breaks one thing in it.
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "drm-uapi/nouveau_drm.h"
#include "winsys/mygpu_drm.h"
#include "winsys/mygpu_drm_channel.h"
#include "winsys/mygpu_drm_node.h"

#include "clc86f.h"
#include "clc8b5.h"
#include "clcbc0.h"
#include "clcbc0qmd.h"
#include "kernels.h"
#include "nv_push.h"

#include <xf86drm.h>

#define NODE "/dev/dri/renderD128"

static struct mygpu_device *dev;
static struct mygpu_drm *drm;
static struct mygpu_mem *mem;
static struct mygpu_launch add;
static struct mygpu_queue *queue;

/* The last submission's commands, which the node has not yet read. */
static struct mygpu_mem *push;
static uint32_t *words;
static mygpu_point point;

static void
submit_and_keep(struct mygpu_device *device, struct mygpu_submission *work)
{
   mygpu_drm_backend.submit(device, work);
   mygpu_mem_reference(&push, work->borrowed);
   words = push->map;
}

/* Records a copy, and two launches of new code. */
static void
record(void)
{
   static struct mygpu_backend backend;

   dev = open_device();
   queue = create_queue(dev);
   mem = create_ramp(dev, 256);
   add = upload_add(dev, 0, (struct detour){0});
   drm = dev->backend_data;

   backend = mygpu_drm_backend;
   backend.submit = submit_and_keep;
   dev->backend = &backend;

   mygpu_queue_copy(queue, mem->va, create_ramp(dev, 256)->va, 256);
   queue_add(queue, add, mem, 1);
   queue_add(queue, add, mem, 1);
}

static void
submit(void)
{
   point = mygpu_queue_submit(queue);
}

/* The header of a packet that starts at the method, after skipping some. */
static uint32_t *
find_nth_packet(unsigned method, unsigned skipped)
{
   for (unsigned i = 0; i < push->size / 4;) {
      if (NVVAL_GET(words[i], NV906F, DMA, METHOD_ADDRESS) * 4 == method &&
          !skipped--)
         return &words[i];
      i += 1 + NVVAL_GET(words[i], NV906F, DMA, METHOD_COUNT);
   }
   check_failed(__FILE__, __LINE__, "the method was recorded");
}

static uint32_t *
find_packet(unsigned method)
{
   return find_nth_packet(method, 0);
}

static void
drop_packet(unsigned method)
{
   uint32_t *header = find_packet(method);
   *header = NVC0_FIFO_PKHDR_0I(0, NVC86F_NOP,
                                NVVAL_GET(*header, NV906F, DMA, METHOD_COUNT));
}

static uint32_t *
first_qmd(void)
{
   const uint64_t va = (uint64_t)find_packet(NVCBC0_SEND_PCAS_A)[1] << 8;
   return (uint32_t *)((uint8_t *)push->map + (va - push->va));
}

static void
expect_loss(void)
{
   CHECK(mygpu_point_wait(dev, point, UINT64_MAX));
   CHECK(mygpu_device_is_lost(dev));
}

static void
test_unbroken(void)
{
   record();
   submit();
   finish(dev, point);
   check_ramp(mem, 2);
}

#define BROKEN(name, damage)                                                   \
   static void name(void)                                                      \
   {                                                                           \
      record();                                                                \
      submit();                                                                \
      damage;                                                                  \
      expect_loss();                                                           \
   }

#define CLEAR_BIT(method, field)                                               \
   (find_packet(NVCBC0_##method)[1] &= ~DRF_SMASK(NVCBC0_##method##_##field))

#define SET_QMD(...) NVVAL_MW_SET(first_qmd(), NVCBC0, QMDV04_00, __VA_ARGS__)

/* clang-format off */
BROKEN(no_wait, drop_packet(NVCBC0_INVALIDATE_SHADER_CACHES))
BROKEN(no_flush, CLEAR_BIT(INVALIDATE_SHADER_CACHES, FLUSH_DATA))
BROKEN(stale_data, CLEAR_BIT(INVALIDATE_SHADER_CACHES_NO_WFI, GLOBAL_DATA))
BROKEN(stale_constants, CLEAR_BIT(INVALIDATE_SHADER_CACHES_NO_WFI, CONSTANT))
BROKEN(stale_sysmem, drop_packet(NVC86F_MEM_OP_A))
BROKEN(no_barrier, find_nth_packet(NVC86F_MEM_OP_A, 1)[4] = find_packet(NVC86F_MEM_OP_A)[4])
BROKEN(no_object, drop_packet(NVC86F_SET_OBJECT))
BROKEN(no_window, drop_packet(NVCBC0_SET_SHADER_SHARED_MEMORY_WINDOW_A))
BROKEN(no_stacks, drop_packet(NVCBC0_SET_SHADER_LOCAL_MEMORY_A))
BROKEN(unknown_method, *find_packet(NVCBC0_INVALIDATE_SKED_CACHES) += 0x800)
BROKEN(short_packet, *find_packet(NVCBC0_SEND_PCAS_A) |= 0x1000 << 16)
BROKEN(wild_copy, find_packet(NVC8B5_OFFSET_IN_UPPER)[1] = 0)
BROKEN(wild_qmd, find_packet(NVCBC0_SEND_PCAS_A)[1] = 1)
BROKEN(old_qmd, SET_QMD(QMD_MAJOR_VERSION, 3))
BROKEN(queue_qmd, SET_QMD(QMD_TYPE, NVCBC0_QMDV04_00_QMD_TYPE_QUEUE))
BROKEN(ragged_cbuf, SET_QMD(CONSTANT_BUFFER_SIZE_SHIFTED4, 0, 0x25))
BROKEN(small_config, SET_QMD(SHARED_MEMORY_SIZE, 65536))
BROKEN(wild_cbuf, SET_QMD(CONSTANT_BUFFER_ADDR_UPPER_SHIFTED6, 0, 7))
/* clang-format on */

static void
test_pipelined_copies(void)
{
   record();
   mygpu_queue_copy(queue, mem->va, mem->va + 128, 4);
   mygpu_queue_copy(queue, mem->va + 64, mem->va, 4);
   submit();
   find_nth_packet(NVC8B5_LAUNCH_DMA, 2)[1] ^=
      DRF_SMASK(NVC8B5_LAUNCH_DMA_DATA_TRANSFER_TYPE);
   expect_loss();
}

static void
rewrite_code(void)
{
   const struct mygpu_launch other = upload_add(dev, 10, (struct detour){0});

   queue_add(queue, other, mem, 0);
   queue_add(queue, add, mem, 0);
   mygpu_queue_copy(queue, add.code, other.code, 256);
   queue_add(queue, add, mem, 0);
   submit();
}

static void
test_stale_code(void)
{
   record();
   rewrite_code();
   expect_loss();
}

static void
test_rewritten_code(void)
{
   record();
   rewrite_code();

   find_nth_packet(NVCBC0_INVALIDATE_SHADER_CACHES_NO_WFI, 4)[1] |=
      DRF_SMASK(NVCBC0_INVALIDATE_SHADER_CACHES_NO_WFI_INSTRUCTION);
   finish(dev, point);
   check_ramp(mem, 22);
}

static int
bind(uint32_t handle, uint64_t va, uint64_t size)
{
   struct drm_nouveau_vm_bind_op op = {
      .handle = handle, .addr = va, .range = size};
   struct drm_nouveau_vm_bind args = {.op_count = 1, .op_ptr = (uintptr_t)&op};
   return drmCommandWriteRead(drm->fd, DRM_NOUVEAU_VM_BIND, &args,
                              sizeof(args));
}

static void
test_bad_ioctls(void)
{
   record();
   const uint32_t handle = drm->stacks.handle;
   CHECK(bind(handle, 1 << 20, 4096) == 0);
   CHECK(bind(handle, 1 << 20, 4096) == -EINVAL);
   CHECK(bind(handle, (2 << 20) + 1, 4096) == -EINVAL);
   CHECK(bind(handle, 2 << 20, drm->stacks.size + 4096) == -EINVAL);
   CHECK(bind(handle, UINT64_C(1) << 39, 4096) == -EINVAL);
   CHECK(bind(1000, 2 << 20, 4096) == -ENOENT);

   struct mygpu_drm_channel *channel = dev->channels.all[0].backend_data;
   uint64_t unsubmitted = 1;
   CHECK(drmSyncobjTimelineWait(drm->fd, &channel->syncobj, &unsubmitted, 1,
                                INT64_MAX, 0, NULL) == -EINVAL);
   CHECK(mygpu_nvif_create_engine(drm->fd, channel->id, 0xcb97) == -EINVAL);
   CHECK(drmCloseBufferHandle(drm->fd, 1000) && errno == EINVAL);
}

static void
read_device_memory(void)
{
   const int fd = open(NODE, O_RDWR);
   struct drm_nouveau_gem_new gem = {
      .info = {.domain = NOUVEAU_GEM_DOMAIN_VRAM, .size = 4096}};
   if (drmCommandWriteRead(fd, DRM_NOUVEAU_GEM_NEW, &gem, sizeof(gem)))
      return;

   volatile uint32_t *map =
      mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, (off_t)gem.info.map_handle);
   (void)*map;
}

static void
test_device_memory_is_out_of_reach(void)
{
   CHECK(!passes_in_child(read_device_memory));
}

static void
test_open_by_descriptor(void)
{
   const int fd = open(NODE, O_RDWR | O_CLOEXEC);
   const int copy = dup(fd);
   close(fd);

   struct stat st;
   CHECK(fstat(copy, &st) == 0 && S_ISCHR(st.st_mode));

   dev = mygpu_device_open_drm(copy);
   CHECK(dev && dev == open_device());
   close(copy);
   check_device_works(dev);
   CHECK(!mygpu_device_open_drm(STDERR_FILENO));
}

static const struct test_case cases[] = {
   {"unbroken", test_unbroken},
   {"no wait", no_wait, "no wait for the last launch"},
   {"no flush", no_flush, "no flush of the shader data cache"},
   {"stale data", stale_data, "no invalidation of the shader data cache"},
   {"stale constants", stale_constants, "no invalidation of the constant"},
   {"stale system memory", stale_sysmem, "no invalidation of system memory"},
   {"no barrier", no_barrier, "no system memory barrier"},
   {"no object", no_object, "no object on subchannel 4"},
   {"no shared window", no_window, "shared window"},
   {"no stacks", no_stacks, "too little local memory"},
   {"unknown method", unknown_method, "unknown method"},
   {"short packet", short_packet, "cut short"},
   {"wild copy", wild_copy, "simulator fault"},
   {"wild QMD", wild_qmd, "it is not mapped"},
   {"old QMD", old_qmd, "not 4.0"},
   {"QMD of a queue", queue_qmd, "not a grid"},
   {"ragged constant bank", ragged_cbuf, "aligned less"},
   {"small SM configuration", small_config, "SM configurations"},
   {"wild constant bank", wild_cbuf, "constant bank is not mapped"},
   {"pipelined copies", test_pipelined_copies, "no wait for the last copy"},
   {"rewritten code", test_rewritten_code},
   {"stale code", test_stale_code, "instruction cache"},
   {"bad ioctls", test_bad_ioctls},
   {"device memory is out of reach", test_device_memory_is_out_of_reach},
   {"open by descriptor", test_open_by_descriptor, "not a DRM device"},
};

int
main(void)
{
   return RUN_CASES(cases);
}
