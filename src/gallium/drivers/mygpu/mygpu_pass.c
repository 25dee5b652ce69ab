/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns a recorded pass into its few launches. */

#include "mygpu_pass.h"

#include "util/format/u_format.h"
#include "util/log.h"

#include "mygpu_kernels.h"
#include "resource/mygpu_resource.h"

/* Larger tiles cost less for each pixel, if they leave enough of them and
 * enough shared memory to fill the GPU.
 */
#define MIN_TILES_PER_SM     8
#define MAX_LARGE_TILE_BYTES (32 * 1024)

/* The side of the grid of blocks, when each thread needs scratch memory. */
#define SCRATCH_GRID_SIDE 8

#define MAX_LAUNCHES 7

struct launches {
   struct mygpu_context *ctx;
   struct mygpu_launch list[MAX_LAUNCHES];
   unsigned count;
   bool failed;
};

enum mygpu_zs_format
mygpu_zs_format(const struct pipe_surface *surface)
{
   switch (surface->texture ? surface->format : PIPE_FORMAT_NONE) {
   case PIPE_FORMAT_Z16_UNORM:
      return MYGPU_ZS_Z16;
   case PIPE_FORMAT_Z24X8_UNORM:
   case PIPE_FORMAT_Z24_UNORM_S8_UINT:
      return MYGPU_ZS_Z24_S8;
   case PIPE_FORMAT_Z32_FLOAT:
      return MYGPU_ZS_Z32F;
   case PIPE_FORMAT_Z32_FLOAT_S8X24_UINT:
      return MYGPU_ZS_Z32F_S8;
   default:
      return MYGPU_ZS_NONE;
   }
}

void
mygpu_pass_use_attachments(struct mygpu_context *ctx, uint32_t used,
                           uint32_t written)
{
   struct mygpu_pass_summary *pass = &ctx->batch.pass;

   u_foreach_bit(i, (used & ~pass->used) | (written & ~pass->written)) {
      struct pipe_resource *texture =
         mygpu_attachment(&ctx->framebuffer, i)->texture;

      mygpu_batch_keep(&ctx->batch, mygpu_resource(texture)->mem,
                       written & BITFIELD_BIT(i) ? MYGPU_WRITE : MYGPU_READ);
   }

   pass->used |= used | written;
   pass->written |= written;
}

static unsigned
pixel_size(const struct mygpu_context *ctx, unsigned i)
{
   return mygpu_framebuffer_samples(ctx) *
          util_format_get_blocksize(
             mygpu_attachment(&ctx->framebuffer, i)->format);
}

static unsigned
choose_tile_shift(const struct mygpu_context *ctx)
{
   const struct pipe_framebuffer_state *fb = &ctx->framebuffer;
   const unsigned min_tiles =
      MIN_TILES_PER_SM * mygpu_device_info(ctx->screen->dev)->sm_count;
   unsigned shift = MYGPU_MIN_TILE_SHIFT, bytes = 0;

   if (mygpu_framebuffer_samples(ctx) > 1)
      return shift;

   u_foreach_bit(i, ctx->batch.pass.used)
      bytes += pixel_size(ctx, i);

   while (shift < MYGPU_MAX_TILE_SHIFT &&
          (fb->width * fb->height) >> (2 * shift + 2) >= min_tiles &&
          bytes << (2 * shift + 2) <= MAX_LARGE_TILE_BYTES)
      shift++;

   return shift;
}

/* Lays the tiles out after the kernel's own shared memory. Returns their end.
 */
static unsigned
describe_attachments(struct mygpu_context *ctx, struct mygpu_pass *pass,
                     unsigned shared_size)
{
   const struct mygpu_pass_summary *summary = &ctx->batch.pass;
   struct mygpu_attachment attachments[MYGPU_ATTACHMENTS];

   u_foreach_bit(i, summary->used) {
      const struct pipe_surface *surface =
         mygpu_attachment(&ctx->framebuffer, i);
      const struct mygpu_resource *rsc = mygpu_resource(surface->texture);
      const unsigned size = pixel_size(ctx, i);
      struct mygpu_attachment *a = &attachments[pass->attachment_count];

      /* The padding puts the rows of a warp's patch in different banks. */
      pass->tiles[i] = (struct mygpu_tile_layout){
         .offset = ALIGN_POT(shared_size, 16),
         .pitch = (size << pass->tile_shift) + CLAMP(8 * size, 16, 64),
      };
      shared_size =
         pass->tiles[i].offset + (pass->tiles[i].pitch << pass->tile_shift);

      *a = (struct mygpu_attachment){
         .clear = summary->clears[i],
         .address =
            mygpu_resource_address(rsc, surface->level, surface->first_layer),
         .stride = mygpu_resource_stride(rsc, surface->level),
         .height = u_minify(rsc->base.height0, surface->level),
         .pixel_shift = util_logbase2(size),
         .written = summary->written & BITFIELD_BIT(i),
         .tile = pass->tiles[i],
      };

      if (summary->cleared & BITFIELD_BIT(i))
         pass->cleared |= BITFIELD_BIT(pass->attachment_count);
      else
         memset(a->clear.keep, 0xff, sizeof(a->clear.keep));
      pass->attachment_count++;
   }

   pass->attachments =
      mygpu_batch_upload(&ctx->batch, attachments,
                         pass->attachment_count * sizeof(attachments[0]));
   return shared_size;
}

static bool
lay_out_arena(struct mygpu_context *ctx, struct mygpu_pass *pass)
{
   const size_t slots = (size_t)pass->group_count * MYGPU_GROUP_SLOTS;
   const size_t prims = ALIGN_POT(ctx->batch.pass.arena_used, 128);
   const size_t slot_boxes = prims + slots * sizeof(struct mygpu_prim);
   const size_t chunk_boxes = slot_boxes + slots * sizeof(struct mygpu_box);
   const size_t group_boxes =
      chunk_boxes + slots / MYGPU_CHUNK_SLOTS * sizeof(struct mygpu_box);

   if (!mygpu_context_reserve(ctx, &ctx->arena,
                              group_boxes +
                                 pass->group_count * sizeof(struct mygpu_box)))
      return false;

   mygpu_batch_keep(&ctx->batch, ctx->arena, MYGPU_WRITE);
   pass->arena = ctx->arena->va;
   pass->prims = pass->arena + prims;
   pass->slot_boxes = pass->arena + slot_boxes;
   pass->chunk_boxes = pass->arena + chunk_boxes;
   pass->group_boxes = pass->arena + group_boxes;
   return true;
}

/* Adds nothing for an empty grid. The parameters must outlive the list. */
static struct mygpu_launch *
add_launch(struct launches *l, unsigned kernel, unsigned x, unsigned y,
           const void *params, size_t params_size)
{
   if (!x || !y)
      return NULL;

   const struct mygpu_loaded *program = mygpu_kernel(l->ctx->screen, kernel);
   if (!program) {
      l->failed = true;
      return NULL;
   }

   assert(l->count < MAX_LAUNCHES);
   l->list[l->count] = mygpu_launch_of(program, x, y, 1, params, params_size);
   l->list[l->count].scratch_size = program->info.scratch_size;
   return &l->list[l->count++];
}

/* Gives a launch what the shaders that it calls need. */
static void
provide_for_callees(struct launches *l, struct mygpu_launch *launch,
                    enum mygpu_pipeline_stage stage)
{
   struct mygpu_context *ctx = l->ctx;
   const struct mygpu_callee_needs *needs = &ctx->batch.pass.needs[stage];

   launch->registers = MAX2(launch->registers, needs->registers);
   launch->scratch_size += needs->scratch_size;
   if (!launch->scratch_size)
      return;

   launch->grid[1] = MIN2(launch->grid[1], SCRATCH_GRID_SIDE);
   launch->grid[0] = MIN2(
      launch->grid[0], SCRATCH_GRID_SIDE * SCRATCH_GRID_SIDE / launch->grid[1]);

   if (mygpu_context_reserve(ctx, &ctx->scratch,
                             (uint64_t)launch->grid[0] * launch->grid[1] *
                                MYGPU_CALLER_THREADS * launch->scratch_size)) {
      mygpu_batch_keep(&ctx->batch, ctx->scratch, MYGPU_WRITE);
      launch->scratch = ctx->scratch->va;
   } else {
      l->failed = true;
   }
}

static void
add_geometry(struct launches *l, struct mygpu_pass *pass)
{
   struct mygpu_launch *launch =
      add_launch(l, MYGPU_GEOMETRY, pass->group_count, 1, pass, sizeof(*pass));

   if (launch)
      provide_for_callees(l, launch, MYGPU_VERTEX);
}

static void
add_tiles(struct launches *l, struct mygpu_pass *pass)
{
   struct mygpu_context *ctx = l->ctx;
   const struct mygpu_pass_summary *summary = &ctx->batch.pass;
   const enum mygpu_zs_format zs =
      summary->used & BITFIELD_BIT(MYGPU_ZS_ATTACHMENT)
         ? mygpu_zs_format(&ctx->framebuffer.zsbuf)
         : MYGPU_ZS_NONE;

   if (!summary->rasterizes && !summary->cleared)
      return;

   pass->tile_shift = choose_tile_shift(ctx);

   struct mygpu_launch *launch = add_launch(
      l, MYGPU_TILE(zs, mygpu_framebuffer_samples(ctx) > 1),
      DIV_ROUND_UP(pass->width, 1 << pass->tile_shift),
      DIV_ROUND_UP(pass->height, 1 << pass->tile_shift), pass, sizeof(*pass));

   if (launch) {
      launch->shared_size =
         describe_attachments(ctx, pass, launch->shared_size);
      provide_for_callees(l, launch, MYGPU_FRAGMENT);
   }
}

static void
add_moves(struct launches *l, const struct mygpu_make_moves_args *args)
{
   add_launch(l, MYGPU_MAKE_MOVES, DIV_ROUND_UP(args->count, MYGPU_WARP_SIZE),
              1, args, sizeof(*args));
}

static bool
submit_pass(struct mygpu_context *ctx)
{
   struct mygpu_batch *batch = &ctx->batch;
   struct launches l = {.ctx = ctx};
   uint64_t lists[MYGPU_LISTS];

   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      lists[i] =
         mygpu_batch_upload(batch, batch->lists[i].data, batch->lists[i].size);

#define LENGTH(list, type) util_dynarray_num_elements(&batch->lists[list], type)

   struct mygpu_pass pass = {
      .draws = lists[MYGPU_LIST_DRAWS],
      .group_draws = lists[MYGPU_LIST_GROUP_DRAWS],
      .draw_count = mygpu_batch_draw_count(batch),
      .chunk_count = batch->pass.chunks,
      .group_count = DIV_ROUND_UP(batch->pass.chunks, MYGPU_GROUP_CHUNKS),
      .width = ctx->framebuffer.width,
      .height = ctx->framebuffer.height,
   };

   if (pass.chunk_count && !lay_out_arena(ctx, &pass))
      return false;

   const struct mygpu_make_moves_args before = {lists[MYGPU_LIST_BEFORE],
                                                LENGTH(MYGPU_LIST_BEFORE,
                                                       struct mygpu_move)},
                                      after = {lists[MYGPU_LIST_AFTER],
                                               LENGTH(MYGPU_LIST_AFTER,
                                                      struct mygpu_move)};
   const struct mygpu_find_runs_args runs = {
      pass.draws, lists[MYGPU_LIST_RESTARTED], pass.arena};
   const struct mygpu_count_args count = {pass.draws, lists[MYGPU_LIST_COUNTED],
                                          LENGTH(MYGPU_LIST_COUNTED, uint32_t)};
   const struct mygpu_run_stipple_args stipple = {
      pass.draws, lists[MYGPU_LIST_STIPPLED], pass.arena};

   add_moves(&l, &before);
   add_launch(&l, MYGPU_FIND_RUNS, LENGTH(MYGPU_LIST_RESTARTED, uint32_t), 1,
              &runs, sizeof(runs));
   add_launch(&l, MYGPU_COUNT, count.count > 0, 1, &count, sizeof(count));
   add_geometry(&l, &pass);
   add_launch(&l, MYGPU_RUN_STIPPLE, LENGTH(MYGPU_LIST_STIPPLED, uint32_t), 1,
              &stipple, sizeof(stipple));
   add_tiles(&l, &pass);
   add_moves(&l, &after);

#undef LENGTH

   if (l.failed || batch->out_of_memory)
      return false;

   ctx->last_point = mygpu_queue_begin(batch->dev);
   mygpu_batch_queue_uploads(batch, ctx->last_point);
   for (unsigned i = 0; i < l.count; i++)
      mygpu_queue_launch(batch->dev, &l.list[i]);
   mygpu_queue_end(batch->dev);
   return true;
}

void
mygpu_flush(struct mygpu_context *ctx, const char *reason)
{
   if (mygpu_batch_has_work(&ctx->batch)) {
      if (ctx->screen->debug & MYGPU_DEBUG_FLUSH) {
         mesa_logi("mygpu: a pass of %u draws ends for %s",
                   mygpu_batch_draw_count(&ctx->batch), reason);
      }

      if (!submit_pass(ctx))
         mesa_loge("mygpu: out of memory, so a render pass is lost");
   }

   mygpu_batch_reset(&ctx->batch);
   mygpu_context_rebind(ctx);
}
