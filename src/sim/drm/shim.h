/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The simulated render node. shim_preload.c puts it in front of libc and
 * libdrm, shim_ioctl.c is its kernel driver, and shim_channel.c its GPU's
 * command processor.
 */

#pragma once

#include <pthread.h>

#include "sim/host/sim_host.h"
#include "util/u_atomic.h"
#include "util/u_dynarray.h"

#define SHIM_PCI_VENDOR 0x10de
#define SHIM_PCI_DEVICE 0x2330

#define SHIM_SMS_PER_TPC 2
#define SHIM_TPC_COUNT   (SIM_SM_COUNT / SHIM_SMS_PER_TPC)

#define SHIM_SUBCHANNELS  8
#define SHIM_MAX_CHANNELS 128

/* Method addresses below this are state that a later command may read. */
#define SHIM_STATE_SIZE 0x800

enum shim_engine {
   SHIM_NO_ENGINE,
   SHIM_COMPUTE,
   SHIM_COPY,
   SHIM_NUM_ENGINES
};

/* What has happened that a launch, a copy or the host must not run into. */
enum shim_hazard {
   SHIM_LAUNCH_RUNNING = 1 << 0,
   SHIM_COPY_RUNNING = 1 << 1,
   SHIM_DIRTY_L1 = 1 << 2,
   SHIM_STALE_L1 = 1 << 3,
   SHIM_STALE_CONSTANTS = 1 << 4,
   SHIM_STALE_SYSMEM = 1 << 5,
   SHIM_UNFENCED_WRITES = 1 << 6,
};

struct shim_channel {
   struct sim_device *dev;
   struct sim_queue *queue;
   /* Atomic. The rest belongs to the job that is running. */
   bool killed;

   bool created[SHIM_NUM_ENGINES];
   enum shim_engine bound[SHIM_SUBCHANNELS];
   unsigned subchannel;
   uint32_t state[SHIM_NUM_ENGINES][SHIM_STATE_SIZE / 4];
   unsigned hazards;

   /* The next launch's name, from the data of no-op methods. */
   char name[64];
   unsigned name_size;
};

enum shim_engine shim_engine_of_class(uint32_t class);

/* A fault kills the channel, which then ignores all three. */
void shim_channel_begin(struct shim_channel *channel);
void shim_channel_run(struct shim_channel *channel, uint64_t va, uint32_t size);
void shim_channel_end(struct shim_channel *channel);

/* Reports the fault, kills the channel, and returns false. */
bool shim_channel_fault(struct shim_channel *channel, const char *format, ...)
   PRINTFLIKE(2, 3);

/* A value that takes two methods, of which this is the upper. */
uint64_t shim_channel_state64(const struct shim_channel *channel,
                              enum shim_engine engine, unsigned method);

bool shim_qmd_launch(struct shim_channel *channel, uint64_t va);

/* One open() of the node. */
struct shim_file {
   pthread_mutex_t lock;
   /* The file behind the application's descriptor. Mappable buffers lie in it.
    */
   int fd;
   uint64_t fd_size;

   /* NULL until VM_INIT. */
   struct sim_device *dev;
   struct sim_scheduler scheduler;
   uint64_t kernel_va;
   uint64_t kernel_va_size;

   /* Handle n is element n - 1, a pointer that is NULL once closed. */
   struct util_dynarray bos;
   struct util_dynarray syncobjs;
   struct list_head bindings;

   bool has_device_object;
   uint64_t device_object;
   /* By number. */
   struct shim_channel *channels[SHIM_MAX_CHANNELS];
};

/* NULL unless the file has a channel of that number. */
struct shim_channel *shim_file_channel(const struct shim_file *file,
                                       uint64_t number);

/* With MYGPU_SIM_AS_NOUVEAU, the node does not say that it is simulated, and
 * gives a submission no more time than a real one would.
 */
bool shim_poses_as_real(void);

void shim_file_init(struct shim_file *file, int fd);
void shim_file_finish(struct shim_file *file);

/* Returns 0 or a negative error number, like the handlers below. */
int shim_ioctl(struct shim_file *file, unsigned long request, void *arg);

/* Returns the new handle, or 0 when out of memory. */
uint32_t shim_handle_add(struct util_dynarray *table, void *object);
void *shim_handle_get(const struct util_dynarray *table, uint32_t handle);
void *shim_handle_take(struct util_dynarray *table, uint32_t handle);

int shim_vm_init(struct shim_file *file, void *arg);
int shim_vm_bind(struct shim_file *file, void *arg);
int shim_gem_new(struct shim_file *file, void *arg);
int shim_gem_close(struct shim_file *file, void *arg);
void shim_memory_finish(struct shim_file *file);
uint64_t shim_memory_used(void);

int shim_exec(struct shim_file *file, void *arg);
int shim_syncobj_create(struct shim_file *file, void *arg);
int shim_syncobj_destroy(struct shim_file *file, void *arg);
int shim_syncobj_wait(struct shim_file *file, void *arg);
void shim_syncobjs_finish(struct shim_file *file);
