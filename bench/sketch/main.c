/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Runs the sketch's kernels on the simulator, launch for launch as timed. */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "sim/ptxas/cubin.h"
#include "util/macros.h"
#include "util/os_time.h"
#include "scene.h"

#define CODE_VA 0x7e0000000000ull
#define DATA_VA 0x7f0000000000ull
/* CUDA starts large buffers on such pages. */
#define BUFFER_ALIGN (2ull << 20)

#define THREADS      256
#define TEXTURE_SIZE (1 << 20)
/* Whole CTAs write boxes, and shade() reads the next triangles' varyings. */
#define SPARE_TRIANGLES 512

static const char usage[] =
   "usage: sketch [OPTION...] TRIANGLES [PICTURE.ppm]\n"
   "  --splat     small triangles of a shadow map go straight to memory\n"
   "  --fine      each of 4 samples has a lane of its own\n"
   "  --frames N  draws N frames, not 1\n"
   "It prints how many samples differ from a plain rasterization.\n";

struct sketch {
   struct scene scene;
   bool splat;

   struct sim_device *dev;
   struct sim_cubin *cubin;
   uint64_t next_va;
   /* Of void *. */
   struct util_dynarray allocations;

   struct memory memory;
   /* The first pass gives the picture its size. */
   const struct pass *top;
   uint64_t image, pinned_image;
};

struct kernel {
   const char *name, *symbol;
};

#define SETUP(samples, mode)                                                   \
   "_Z5setupILi" #samples "ELi" #mode "EEv6memory4pass"
#define TILE(samples, colour, fine)                                            \
   "_Z4tileILi" #samples "ELb" #colour "ELb" #fine "EEv6memory4pass"

static const struct kernel vertex = {"vertex", "vertex"};
static const struct kernel setup = {"setup", SETUP(1, 0)};
static const struct kernel setup_msaa = {"setup_msaa", SETUP(4, 0)};
static const struct kernel setup_large = {"setup_large", SETUP(1, 1)};
static const struct kernel splat_small = {"splat_small", SETUP(1, 2)};
static const struct kernel tile = {"tile", TILE(1, 1, 0)};
static const struct kernel tile_msaa = {"tile_msaa", TILE(4, 1, 0)};
static const struct kernel tile_fine = {"tile_fine", TILE(4, 1, 1)};
static const struct kernel tile_shadow = {"tile_shadow", TILE(16, 0, 0)};
static const struct kernel resolve = {"resolve", "resolve"};
static const struct kernel resolve_fine = {"resolve_fine", "resolve_fine"};

static NORETURN void
die(const char *why)
{
   fprintf(stderr, "sketch: %s\n", why);
   exit(1);
}

static size_t
image_size(const struct sketch *s)
{
   return sizeof(uint32_t) * s->top->width * s->top->height;
}

/* Zeroed. */
static uint64_t
allocate(struct sketch *s, size_t size)
{
   const uint64_t va = s->next_va;
   void *host = calloc(size, 1);

   if (!host || !sim_map(s->dev, va, host, size))
      die("out of memory");

   util_dynarray_append(&s->allocations, host);
   s->next_va += ALIGN_POT(size, BUFFER_ALIGN);
   return va;
}

static void *
on_host(const struct sketch *s, uint64_t va)
{
   return sim_translate(s->dev, va, 1);
}

/* Not by the copy engine, since it is no part of a frame. */
static uint64_t
upload(struct sketch *s, const struct util_dynarray *array)
{
   const uint64_t va = allocate(s, array->size);

   memcpy(on_host(s, va), array->data, array->size);
   return va;
}

static void
create_buffers(struct sketch *s)
{
   const size_t count =
      s->scene.triangles.size / sizeof(struct triangle) + SPARE_TRIANGLES;
   struct memory *m = &s->memory;

   m->triangles = upload(s, &s->scene.triangles);
   m->draws = upload(s, &s->scene.draws);
   m->primitives = allocate(s, count * sizeof(struct primitive));
   m->boxes = allocate(s, count * sizeof(int16_t[4]));
   m->chunks = allocate(s, count * sizeof(int16_t[4]));
   m->groups = allocate(s, count * sizeof(int16_t[4]));
   m->varyings = allocate(s, count * sizeof(float[4][4]));
   m->depth = allocate(s, TARGET_CAPACITY * sizeof(float));
   m->shadow = allocate(s, sizeof(float[SHADOW_SIZE][SHADOW_SIZE]));
   m->colour = allocate(s, TARGET_CAPACITY * sizeof(uint32_t));
   m->texture = allocate(s, TEXTURE_SIZE * sizeof(uint32_t));

   s->image = allocate(s, image_size(s));
   s->pinned_image = allocate(s, image_size(s));
   sim_mark_remote(s->dev, s->pinned_image);
}

static void
launch(struct sketch *s, const struct kernel *kernel,
       struct sim_cubin_launch request)
{
   request.name = kernel->name;
   request.symbol = kernel->symbol;
   if (!sim_cubin_launch(s->cubin, &request))
      die("a launch failed");
}

static void
launch_for_pass(struct sketch *s, const struct kernel *kernel,
                const struct pass *pass, unsigned columns, unsigned rows)
{
   const struct {
      struct memory memory;
      struct pass pass;
   } params = {s->memory, *pass};

   launch(s, kernel,
          (struct sim_cubin_launch){.grid = {columns, rows},
                                    .threads = THREADS,
                                    .params = &params,
                                    .params_size = sizeof(params)});
}

static void
draw_pass(struct sketch *s, const struct pass *pass)
{
   const int size = scene_tile_size(&s->scene, pass);
   const unsigned groups = DIV_ROUND_UP(pass->count, THREADS);
   const bool splat = s->splat && !pass->has_colour, msaa = pass->samples == 4;
   const struct kernel *prepare = splat  ? &setup_large
                                  : msaa ? &setup_msaa
                                         : &setup;
   const struct kernel *raster = !pass->has_colour ? &tile_shadow
                                 : s->scene.fine   ? &tile_fine
                                 : msaa            ? &tile_msaa
                                                   : &tile;

   launch_for_pass(s, &vertex, pass, groups, 1);
   launch_for_pass(s, prepare, pass, groups, 1);
   launch_for_pass(s, raster, pass, DIV_ROUND_UP(pass->width, size),
                   DIV_ROUND_UP(pass->height, size));
   if (splat)
      launch_for_pass(s, &splat_small, pass, groups, 1);
}

static void
resolve_frame(struct sketch *s)
{
   const struct pass *top = s->top;
   const int size = scene_tile_size(&s->scene, top);
   const bool fine = s->scene.fine;
   const struct {
      struct memory memory;
      int width, height;
      /* resolve_fine takes no count of samples. */
      uint64_t rest[2];
   } params = {
      s->memory,
      top->width,
      top->height,
      {fine ? s->image : top->samples, s->image},
   };

   launch(s, fine ? &resolve_fine : &resolve,
          (struct sim_cubin_launch){.grid = {DIV_ROUND_UP(top->width, size),
                                             DIV_ROUND_UP(top->height, size)},
                                    .threads = size * size,
                                    .params = &params,
                                    .params_size = sizeof(params)});
}

static void
draw_frame(struct sketch *s)
{
   util_dynarray_foreach(&s->scene.passes, struct pass, pass)
      draw_pass(s, pass);
   resolve_frame(s);

   if (!sim_copy(s->dev, s->pinned_image, s->image, image_size(s)))
      die(sim_fault(s->dev));
   sim_note(s->dev, &(struct sim_note){SIM_NOTE_WAIT, {0, os_time_get_nano()}});
}

static void
print_verdict(const struct sketch *s)
{
   const struct memory *m = &s->memory;
   const struct verdict v =
      scene_check(&s->scene, on_host(s, m->shadow), on_host(s, m->depth),
                  on_host(s, m->colour));

   printf("shadow: %u covered, %u wrong\n", v.shadow_covered, v.shadow_wrong);
   printf("picture: %u covered, %u wrong in depth, %u wrong in colour\n",
          v.covered, v.depth_wrong, v.colour_wrong);
}

static void
write_picture(const struct sketch *s, const char *path)
{
   const uint32_t *pixels = on_host(s, s->pinned_image);
   const int width = s->top->width, height = s->top->height;
   FILE *file = fopen(path, "wb");

   if (!file)
      die("cannot write the picture");

   fprintf(file, "P6 %d %d 255\n", width, height);
   for (int y = height; y--;) {
      for (int x = 0; x < width; x++)
         fwrite(&pixels[y * width + x], 3, 1, file);
   }
   if (fclose(file))
      die("cannot write the picture");
}

static void
run(struct sketch *s, long frames, const char *picture)
{
   const struct sim_options options = sim_options_from_env();

   s->top = util_dynarray_begin(&s->scene.passes);
   s->next_va = DATA_VA;
   s->dev = sim_device_create(&options);
   s->cubin = sim_cubin_load(s->dev, SKETCH_CUBIN, CODE_VA);
   if (!s->cubin)
      die("cannot load the kernels");

   create_buffers(s);
   while (frames--)
      draw_frame(s);

   print_verdict(s);
   if (picture)
      write_picture(s, picture);

   sim_cubin_unload(s->cubin);
   sim_device_destroy(s->dev);
   util_dynarray_foreach(&s->allocations, void *, host)
      free(*host);
   util_dynarray_fini(&s->allocations);
}

int
main(int argc, char **argv)
{
   static const struct option options[] = {
      {"splat", no_argument, NULL, 's'},
      {"fine", no_argument, NULL, 'f'},
      {"frames", required_argument, NULL, 'n'},
      {0},
   };
   struct sketch sketch = {0};
   bool fine = false, misused = false;
   long frames = 1;
   char *end = "";

   for (int c; (c = getopt_long(argc, argv, "", options, NULL)) != -1;) {
      sketch.splat |= c == 's';
      fine |= c == 'f';
      frames = c == 'n' ? strtol(optarg, &end, 10) : frames;
      misused |= c == '?' || *end || frames < 1;
   }
   if (misused || optind == argc || argc - optind > 2) {
      fputs(usage, stderr);
      return 2;
   }

   if (!scene_read(&sketch.scene, argv[optind], fine))
      return 1;
   run(&sketch, frames, argv[optind + 1]);
   scene_finish(&sketch.scene);
   return 0;
}
