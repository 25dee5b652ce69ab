/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes the node appear, in place of any real ones. A process that never opens
 * it pays one string comparison for each open().
 *
 * Each open of the node gets a memfd. So mmap and dup need no help, and the
 * inode tells whose descriptor an ioctl is for. Real nodes are found through
 * sysfs, so the libdrm calls that read it are answered here too.
 */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include "util/u_atomic.h"

#include "shim.h"

#define NODE_PATH "/dev/dri/renderD128"
#define NODE_RDEV makedev(226, 128)

/* libc's headers rename and inline these, so ours go by assembler names. */
#define OVERRIDE(type, name, ...)                                              \
   PUBLIC type shim_##name##_override(__VA_ARGS__) __asm__(#name);             \
   type shim_##name##_override(__VA_ARGS__)

static void *
find_next(void **cache, const char *name)
{
   void *next = p_atomic_read(cache);
   if (!next) {
      next = dlsym(RTLD_NEXT, name);
      p_atomic_set(cache, next);
   }
   return next;
}

/* The function that an override hides. */
#define NEXT(name)                                                             \
   ({                                                                          \
      static void *cache;                                                      \
      (__typeof__(&shim_##name##_override))find_next(&cache, #name);           \
   })

struct node_file {
   struct list_head link;
   dev_t device;
   ino_t inode;
   struct shim_file file;
};

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list_head files = {&files, &files};
static bool was_opened;

/* The parent's files, like its simulator threads, stay with the parent. */
static void
after_fork(void)
{
   pthread_mutex_init(&files_lock, NULL);
   list_inithead(&files);
}

static struct node_file *
find_by_stat(const struct stat *st)
{
   if (!S_ISREG(st->st_mode) || st->st_nlink != 0)
      return NULL;

   struct node_file *found = NULL;
   pthread_mutex_lock(&files_lock);
   list_for_each_entry(struct node_file, node, &files, link) {
      if (node->inode == st->st_ino && node->device == st->st_dev)
         found = node;
   }
   pthread_mutex_unlock(&files_lock);
   return found;
}

static struct node_file *
find_by_fd(int fd)
{
   if (!p_atomic_read(&was_opened))
      return NULL;

   struct stat st;
   const int saved_errno = errno;
   const bool is_open = syscall(SYS_fstat, fd, &st) == 0;
   errno = saved_errno;
   return is_open ? find_by_stat(&st) : NULL;
}

/* The application's open file holds a lock, which the kernel drops with its
 * last descriptor and mapping.
 */
static void
reap_closed_files(void)
{
   struct list_head closed;
   list_inithead(&closed);

   pthread_mutex_lock(&files_lock);
   list_for_each_entry_safe(struct node_file, node, &files, link) {
      if (flock(node->file.fd, LOCK_EX | LOCK_NB) == 0)
         list_move_to(&node->link, &closed);
   }
   pthread_mutex_unlock(&files_lock);

   list_for_each_entry_safe(struct node_file, node, &closed, link) {
      shim_file_finish(&node->file);
      free(node);
   }
}

/* Opens the same file again, without sharing its lock. */
static int
reopen(int fd)
{
   char path[32];
   snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
   return open(path, O_RDWR | O_CLOEXEC);
}

static int
open_node(int flags)
{
   if (!p_atomic_xchg(&was_opened, true))
      pthread_atfork(NULL, NULL, after_fork);
   reap_closed_files();

   int fd = memfd_create("mygpu-sim", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
   if (fd < 0)
      return -1;

   struct stat st;
   struct node_file *node = calloc(1, sizeof(*node));
   int own_fd =
      node && !fstat(fd, &st) && !flock(fd, LOCK_EX) ? reopen(fd) : -1;
   if (own_fd < 0) {
      free(node);
      close(fd);
      return -1;
   }

   node->device = st.st_dev;
   node->inode = st.st_ino;
   shim_file_init(&node->file, own_fd);

   pthread_mutex_lock(&files_lock);
   list_add(&node->link, &files);
   pthread_mutex_unlock(&files_lock);
   return fd;
}

static bool
is_node(const char *path)
{
   return path && strcmp(path, NODE_PATH) == 0;
}

/* There is a mode only when the call may create a file. */
#define MODE_ARGUMENT(flags)                                                   \
   ({                                                                          \
      va_list args;                                                            \
      va_start(args, flags);                                                   \
      bool creates = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE;    \
      mode_t mode = creates ? va_arg(args, mode_t) : 0;                        \
      va_end(args);                                                            \
      mode;                                                                    \
   })

static int
disguise(int result, struct stat *st)
{
   if (result == 0 && p_atomic_read(&was_opened) && find_by_stat(st)) {
      st->st_mode = S_IFCHR | 0666;
      st->st_rdev = NODE_RDEV;
   }
   return result;
}

/* libc has each of these twice. Before glibc 2.33, fstat was __fxstat. */
#define OVERRIDE_FILE_CALLS(bits)                                              \
   OVERRIDE(int, open##bits, const char *path, int flags, ...)                 \
   {                                                                           \
      return is_node(path)                                                     \
                ? open_node(flags)                                             \
                : NEXT(open##bits)(path, flags, MODE_ARGUMENT(flags));         \
   }                                                                           \
   OVERRIDE(int, __open##bits##_2, const char *path, int flags)                \
   {                                                                           \
      return is_node(path) ? open_node(flags)                                  \
                           : NEXT(__open##bits##_2)(path, flags);              \
   }                                                                           \
   OVERRIDE(int, openat##bits, int dir, const char *path, int flags, ...)      \
   {                                                                           \
      return is_node(path)                                                     \
                ? open_node(flags)                                             \
                : NEXT(openat##bits)(dir, path, flags, MODE_ARGUMENT(flags));  \
   }                                                                           \
   OVERRIDE(int, fstat##bits, int fd, struct stat *st)                         \
   {                                                                           \
      return disguise((int)syscall(SYS_fstat, fd, st), st);                    \
   }                                                                           \
   OVERRIDE(int, __fxstat##bits, int version, int fd, struct stat *st)         \
   {                                                                           \
      return shim_fstat##bits##_override(fd, st);                              \
   }

OVERRIDE_FILE_CALLS()
OVERRIDE_FILE_CALLS(64)

OVERRIDE(int, close, int fd)
{
   const bool is_ours = find_by_fd(fd) != NULL;
   const int result = NEXT(close)(fd);

   if (is_ours)
      reap_closed_files();
   return result;
}

OVERRIDE(int, ioctl, int fd, unsigned long request, ...)
{
   va_list args;
   va_start(args, request);
   void *arg = va_arg(args, void *);
   va_end(args);

   struct node_file *node =
      _IOC_TYPE(request) == DRM_IOCTL_BASE ? find_by_fd(fd) : NULL;
   if (!node)
      return NEXT(ioctl)(fd, request, arg);

   const int result = shim_ioctl(&node->file, (uint32_t)request, arg);
   if (result)
      errno = -result;
   return result ? -1 : 0;
}

/* One block, because drmFreeDevice frees only that. */
static int
describe_node(drmDevicePtr *out)
{
   struct {
      drmDevice device;
      char *nodes[DRM_NODE_MAX];
      char paths[DRM_NODE_MAX][sizeof(NODE_PATH)];
      drmPciBusInfo bus;
      drmPciDeviceInfo pci;
   } *block = calloc(1, sizeof(*block));
   if (!block)
      return -ENOMEM;

   for (unsigned i = 0; i < DRM_NODE_MAX; i++)
      block->nodes[i] = block->paths[i];
   memcpy(block->paths[DRM_NODE_RENDER], NODE_PATH, sizeof(NODE_PATH));

   block->bus.bus = 1;
   block->pci.vendor_id = SHIM_PCI_VENDOR;
   block->pci.device_id = SHIM_PCI_DEVICE;
   block->device = (drmDevice){
      .nodes = block->nodes,
      .available_nodes = 1 << DRM_NODE_RENDER,
      .bustype = DRM_BUS_PCI,
      .businfo.pci = &block->bus,
      .deviceinfo.pci = &block->pci,
   };
   *out = &block->device;
   return 0;
}

/* libdrm may be loaded privately, out of NEXT's reach, so nothing is passed
 * on to it: other files are not DRM nodes.
 */
OVERRIDE(int, drmGetDevices2, uint32_t flags, drmDevicePtr *devices, int max)
{
   if (!devices)
      return 1;
   if (max < 1)
      return 0;
   return describe_node(devices) ? -ENOMEM : 1;
}

OVERRIDE(int, drmGetDevice2, int fd, uint32_t flags, drmDevicePtr *device)
{
   return find_by_fd(fd) ? describe_node(device) : -ENODEV;
}

OVERRIDE(int, drmGetNodeTypeFromFd, int fd)
{
   if (find_by_fd(fd))
      return DRM_NODE_RENDER;

   errno = ENODEV;
   return -1;
}

OVERRIDE(char *, drmGetRenderDeviceNameFromFd, int fd)
{
   return find_by_fd(fd) ? strdup(NODE_PATH) : NULL;
}

OVERRIDE(char *, drmGetDeviceNameFromFd2, int fd)
{
   return shim_drmGetRenderDeviceNameFromFd_override(fd);
}
