/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool (*heap_refuses)(size_t size);

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

/* A sanitizer has a malloc of its own, which counts exactly. */
size_t __sanitizer_get_current_allocated_bytes(void);

size_t
heap_in_use(void)
{
   return __sanitizer_get_current_allocated_bytes();
}

#else

#define EXPORTED __attribute__((visibility("default")))

void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static atomic_size_t in_use;

size_t
heap_in_use(void)
{
   return in_use;
}

/* A block's size is kept in its last word. */
static size_t *
size_of(void *block)
{
   return (size_t *)((char *)block + malloc_usable_size(block)) - 1;
}

EXPORTED void *
memalign(size_t alignment, size_t size)
{
   if (size > PTRDIFF_MAX || (heap_refuses && heap_refuses(size))) {
      errno = ENOMEM;
      return NULL;
   }

   void *block = __libc_memalign(alignment, size + sizeof(size_t));
   if (block)
      in_use += *size_of(block) = size;
   return block;
}

EXPORTED void
free(void *ptr)
{
   if (ptr)
      in_use -= *size_of(ptr);
   __libc_free(ptr);
}

EXPORTED void *
malloc(size_t size)
{
   return memalign(1, size);
}

EXPORTED void *
calloc(size_t nmemb, size_t size)
{
   if (__builtin_mul_overflow(nmemb, size, &size))
      size = SIZE_MAX;

   void *block = memalign(1, size);
   return block ? memset(block, 0, size) : NULL;
}

EXPORTED void *
realloc(void *ptr, size_t size)
{
   void *block = memalign(1, size);

   if (block && ptr) {
      memcpy(block, ptr, size < *size_of(ptr) ? size : *size_of(ptr));
      free(ptr);
   }
   return block;
}

EXPORTED void *
aligned_alloc(size_t alignment, size_t size)
{
   return memalign(alignment, size);
}

EXPORTED int
posix_memalign(void **memptr, size_t alignment, size_t size)
{
   *memptr = memalign(alignment, size);
   return *memptr ? 0 : ENOMEM;
}

#endif
