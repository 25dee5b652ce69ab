/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_drm_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define SIM_LIBRARY "libmygpu_sim.so"

static struct {
   int (*list)(uint32_t flags, drmDevicePtr *devices, int max);
   int (*open)(const char *path, int flags, ...);
   int (*close)(int fd);
   int (*ioctl)(int fd, unsigned long request, void *args);
} calls = {drmGetDevices2, open, close, drmIoctl};

static void
load_simulator(void)
{
   if (dlopen(SIM_LIBRARY, RTLD_NOW | RTLD_NOLOAD))
      return;

   void *library = dlopen(SIM_LIBRARY, RTLD_NOW | RTLD_LOCAL);
   if (library) {
      calls.list = dlsym(library, "drmGetDevices2");
      calls.open = dlsym(library, "open");
      calls.close = dlsym(library, "close");
      calls.ioctl = dlsym(library, "ioctl");
   }
}

void
mygpu_drm_load_simulator(void)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   pthread_once(&once, load_simulator);
}

int
mygpu_drm_list(drmDevicePtr *devices, int max)
{
   return calls.list(0, devices, max);
}

int
mygpu_drm_open(const char *path)
{
   return calls.open(path, O_RDWR | O_CLOEXEC);
}

void
mygpu_drm_close(int fd)
{
   calls.close(fd);
}

int
mygpu_drm_ioctl(int fd, unsigned long request, void *args)
{
   return calls.ioctl(fd, request, args) ? -errno : 0;
}
