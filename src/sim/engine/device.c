/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The device's life, its address space, and its copy engine. */

#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "util/os_time.h"
#include "util/rand_xor.h"
#include "util/u_atomic.h"
#include "util/u_debug.h"
#include "engine.h"

/* Devices that still owe a profile when the process ends. */
static pthread_mutex_t profiled_lock = PTHREAD_MUTEX_INITIALIZER;
static struct util_dynarray profiled;
static pid_t profiled_pid;

void *
sim_alloc(size_t count, size_t size)
{
   void *memory = calloc(MAX2(count, 1), size);

   if (!memory) {
      fputs("mygpu: the simulator is out of host memory\n", stderr);
      abort();
   }
   return memory;
}

bool
sim_fail(struct sim_error *error, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   if (!error->text[0])
      vsnprintf(error->text, sizeof(error->text), format, args);
   va_end(args);
   return false;
}

static uint64_t
number_from_env(const char *name)
{
   const char *text = getenv(name);
   char *end;

   if (!text || !*text)
      return 0;

   uint64_t value = strtoull(text, &end, 0);
   if (!*end && *text != '-')
      return value;

   fprintf(stderr, "mygpu: ignoring %s=%s: not a whole number\n", name, text);
   return 0;
}

/* NULL if there is to be no profile. */
static const char *
profile_path(const struct sim_options *options)
{
   const char *where = options->profile;

   if (!where || !*where || !strcmp(where, "0"))
      return options->hot ? "1" : NULL;
   return where;
}

struct sim_options
sim_options_from_env(void)
{
   struct sim_options options = {
      .threads = number_from_env("MYGPU_SIM_THREADS"),
      .seed = number_from_env("MYGPU_SIM_SEED"),
      .profile = getenv("MYGPU_SIM_PROFILE"),
      .hot = number_from_env("MYGPU_SIM_HOT"),
      .timing_after = number_from_env("MYGPU_SIM_TIMING_AFTER"),
   };

   options.order_seed = number_from_env("MYGPU_SIM_ORDER") ?: options.seed;
   options.timing =
      profile_path(&options) && debug_get_bool_option("MYGPU_SIM_TIMING", true);
   return options;
}

static const struct sim_target *
choose_target(unsigned max_bits)
{
#ifdef __x86_64__
   bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi2");
   bool v4 = v3 && __builtin_cpu_supports("avx512vl") &&
             __builtin_cpu_supports("avx512bw") &&
             __builtin_cpu_supports("avx512dq");

   if (v4 && max_bits >= 512)
      return &sim_target_x86_64_v4;
   if (v3 && max_bits >= 256)
      return &sim_target_x86_64_v3;
#endif
   return &sim_target_portable;
}

static unsigned
choose_thread_count(const struct sim_options *options)
{
   cpu_set_t cpus;

   /* A seed and the timing model must give the same run every time. */
   if (options->seed || options->timing)
      return 1;
   if (options->threads)
      return options->threads;
   return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

static void __attribute__((destructor)) report_at_exit(void)
{
   /* A forked child holds only a copy of its parent's figures. */
   if (profiled_pid != getpid())
      return;

   pthread_mutex_lock(&profiled_lock);
   util_dynarray_foreach(&profiled, struct sim_device *, dev)
      sim_profile_report(*dev);
   util_dynarray_clear(&profiled);
   pthread_mutex_unlock(&profiled_lock);
}

static void
start_profile(struct sim_device *dev)
{
   const char *where = profile_path(&dev->options);

   dev->options.profile = where ? strdup(where) : NULL;
   if (!dev->options.profile)
      return;

   pthread_mutex_lock(&profiled_lock);
   profiled_pid = getpid();
   util_dynarray_append(&profiled, dev);
   pthread_mutex_unlock(&profiled_lock);
}

static void
end_profile(struct sim_device *dev)
{
   pthread_mutex_lock(&profiled_lock);
   unsigned before = profiled.size;
   util_dynarray_delete_unordered(&profiled, struct sim_device *, dev);
   if (profiled.size != before && profiled_pid == getpid())
      sim_profile_report(dev);
   pthread_mutex_unlock(&profiled_lock);

   free((char *)dev->options.profile);
}

struct sim_device *
sim_device_create(const struct sim_options *options)
{
   struct sim_device *dev = sim_alloc(1, sizeof(*dev));
   pthread_rwlockattr_t attributes;

   pthread_rwlockattr_init(&attributes);
   pthread_rwlockattr_setkind_np(&attributes,
                                 PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
   pthread_rwlock_init(&dev->lock, &attributes);
   pthread_rwlockattr_destroy(&attributes);
   pthread_mutex_init(&dev->turn, NULL);
   pthread_mutex_init(&dev->code_lock, NULL);
   dev->options = *options;
   dev->options.threads = MIN2(choose_thread_count(options), SIM_MAX_WORKERS);
   dev->target = choose_target(options->vector_bits ?: UINT_MAX);
   dev->entries = _mesa_hash_table_u64_create(NULL);
   dev->names = _mesa_hash_table_u64_create(NULL);
   dev->cache_epoch = 1;
   dev->timing = options->timing ? sim_timing_create() : NULL;

   s_rand_xorshift128plus(dev->random, false);
   dev->random[0] ^= options->seed * 0x9e3779b97f4a7c15ull;

   start_profile(dev);
   return dev;
}

static void
destroy_worker(struct sim_worker *worker)
{
   for (unsigned i = 0; i < SIM_MAX_WARPS && worker->warps[i]; i++) {
      util_dynarray_fini(&worker->warps[i]->trace.bytes);
      free(worker->warps[i]->local);
      free(worker->warps[i]);
   }
   free(worker->shared);
   free(worker->l1);
   free(worker);
}

void
sim_device_destroy(struct sim_device *dev)
{
   end_profile(dev);
   if (dev->timing)
      sim_timing_destroy(dev->timing);

   util_dynarray_foreach(&dev->idle_workers, struct sim_worker *, worker)
      destroy_worker(*worker);
   util_dynarray_foreach(&dev->programs, struct sim_program *, program)
      sim_program_destroy(*program);
   hash_table_u64_foreach(dev->names, entry)
      free(entry.data);

   _mesa_hash_table_u64_destroy(dev->names);
   _mesa_hash_table_u64_destroy(dev->entries);
   util_dynarray_fini(&dev->idle_workers);
   util_dynarray_fini(&dev->programs);
   util_dynarray_fini(&dev->mappings);
   util_dynarray_fini(&dev->kernels);
   util_dynarray_fini(&dev->events);
   util_dynarray_fini(&dev->commands);
   pthread_mutex_destroy(&dev->code_lock);
   pthread_mutex_destroy(&dev->turn);
   pthread_rwlock_destroy(&dev->lock);
   free(dev);
}

void
sim_lock(struct sim_device *dev)
{
   p_atomic_inc(&dev->writers);
   pthread_rwlock_wrlock(&dev->lock);
   p_atomic_dec(&dev->writers);
}

void
sim_unlock(struct sim_device *dev)
{
   pthread_rwlock_unlock(&dev->lock);
}

const char *
sim_fault(struct sim_device *dev)
{
   return dev->error.text;
}

uint64_t
sim_random(struct sim_device *dev, uint64_t limit)
{
   return (rand_xorshift128plus(dev->random) >> 8) % limit;
}

uint64_t
sim_timestamp(void)
{
   return os_time_get_nano();
}

void
sim_poison(void *host, size_t size)
{
   static const uint32_t word = SIM_POISON;
   const size_t words = size / sizeof(word);

   /* The C library picks the host's widest stores. */
   static_assert(sizeof(wchar_t) == sizeof(word), "wmemset fills words");
   wmemset(host, (wchar_t)word, words);
   memcpy((uint32_t *)host + words, &word, size % sizeof(word));
}

/* The first mapping that ends after `va`, or the end of the array. */
static struct sim_mapping *
mapping_from(const struct sim_device *dev, uint64_t va)
{
   struct sim_mapping *low = util_dynarray_begin(&dev->mappings);
   struct sim_mapping *high = util_dynarray_end(&dev->mappings);

   while (low < high) {
      struct sim_mapping *middle = low + (high - low) / 2;
      if (middle->va + middle->size <= va)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

static bool
starts_before(const struct sim_device *dev, const struct sim_mapping *mapping,
              uint64_t end)
{
   return mapping != util_dynarray_end(&dev->mappings) && mapping->va < end;
}

const struct sim_mapping *
sim_find_mapping(const struct sim_device *dev, uint64_t va)
{
   const struct sim_mapping *mapping = mapping_from(dev, va);
   return starts_before(dev, mapping, va + 1) ? mapping : NULL;
}

static void
insert_mapping(struct sim_device *dev, struct sim_mapping mapping)
{
   util_dynarray_append(&dev->mappings, mapping);

   struct sim_mapping *at =
      util_dynarray_top_ptr(&dev->mappings, struct sim_mapping);
   for (; at != dev->mappings.data && at[-1].va > mapping.va; at--)
      at[0] = at[-1];
   *at = mapping;

   uint64_t bytes = 0;
   util_dynarray_foreach(&dev->mappings, struct sim_mapping, each)
      bytes += each->size;
   dev->totals.peak_mapped_bytes = MAX2(dev->totals.peak_mapped_bytes, bytes);
}

static void
remove_mapping(struct sim_device *dev, struct sim_mapping *mapping)
{
   dev->mappings.size -= sizeof(*mapping);
   memmove(mapping, mapping + 1,
           (char *)util_dynarray_end(&dev->mappings) - (char *)mapping);
}

/* Replaces the last fault, and returns false. */
static bool
range_fault(struct sim_device *dev, const char *what, uint64_t va,
            uint64_t size)
{
   dev->error.text[0] = '\0';
   return sim_fail(&dev->error, "%s: %" PRIu64 " bytes at 0x%" PRIx64, what,
                   size, va);
}

bool
sim_map(struct sim_device *dev, uint64_t va, void *host, uint64_t size)
{
   const uint64_t top = 1ull << SIM_VA_BITS;
   bool ok = true;

   sim_lock(dev);
   if (!size || va % SIM_PAGE_SIZE || va >= top || size > top - va)
      ok = range_fault(dev, "mapping is not a valid range", va, size);
   else if (starts_before(dev, mapping_from(dev, va), va + size))
      ok = range_fault(dev, "mapping overlaps another", va, size);
   else
      insert_mapping(dev, (struct sim_mapping){va, size, host});
   sim_unlock(dev);
   return ok;
}

void
sim_mark_remote(struct sim_device *dev, uint64_t va)
{
   sim_lock(dev);
   mapping_from(dev, va)->remote = true;
   sim_unlock(dev);
}

void
sim_unmap(struct sim_device *dev, uint64_t va, uint64_t size)
{
   uint64_t end = ALIGN_POT(va + size, (uint64_t)SIM_PAGE_SIZE);

   sim_lock(dev);
   while (size && starts_before(dev, mapping_from(dev, va), end)) {
      struct sim_mapping old = *mapping_from(dev, va);
      uint64_t cut = end - old.va;

      remove_mapping(dev, mapping_from(dev, va));
      if (old.va < va)
         insert_mapping(dev,
                        (struct sim_mapping){old.va, va - old.va, old.host});
      if (cut < old.size)
         insert_mapping(
            dev, (struct sim_mapping){end, old.size - cut, old.host + cut});
   }
   sim_unlock(dev);
}

/* Shortens *size to what one mapping holds. */
static uint8_t *
translate_part(const struct sim_device *dev, uint64_t va, uint64_t *size)
{
   const struct sim_mapping *mapping = sim_find_mapping(dev, va);

   if (!mapping)
      return NULL;

   *size = MIN2(*size, mapping->va + mapping->size - va);
   return mapping->host + (va - mapping->va);
}

void *
sim_translate(struct sim_device *dev, uint64_t va, uint64_t size)
{
   uint64_t part = size;

   pthread_rwlock_rdlock(&dev->lock);
   void *host = translate_part(dev, va, &part);
   sim_unlock(dev);
   return part == size ? host : NULL;
}

static bool
is_remote(const struct sim_device *dev, uint64_t va)
{
   const struct sim_mapping *mapping = sim_find_mapping(dev, va);
   return mapping && mapping->remote;
}

/* Each side is host memory if its pointer is set, and else at its address. */
static bool
copy(struct sim_device *dev, uint8_t *dst_host, uint64_t dst,
     const uint8_t *src_host, uint64_t src, uint64_t size)
{
   bool ok = true;

   sim_lock(dev);
   sim_profile_add_copy(dev, size,
                        dst_host || src_host || is_remote(dev, dst) ||
                           is_remote(dev, src));

   for (uint64_t done = 0, part; ok && done < size; done += part) {
      part = size - done;
      uint8_t *to =
         dst_host ? dst_host + done : translate_part(dev, dst + done, &part);
      const uint8_t *from =
         src_host ? src_host + done : translate_part(dev, src + done, &part);

      if (!to)
         ok = range_fault(dev, "copy to unmapped memory", dst + done, part);
      else if (!from)
         ok = range_fault(dev, "copy from unmapped memory", src + done, part);
      else
         memmove(to, from, part);
   }
   sim_unlock(dev);
   return ok;
}

bool
sim_copy(struct sim_device *dev, uint64_t dst, uint64_t src, uint64_t size)
{
   return copy(dev, NULL, dst, NULL, src, size);
}

bool
sim_write(struct sim_device *dev, uint64_t dst, const void *src, uint64_t size)
{
   return copy(dev, NULL, dst, src, 0, size);
}

bool
sim_read(struct sim_device *dev, void *dst, uint64_t src, uint64_t size)
{
   return copy(dev, dst, 0, NULL, src, size);
}
