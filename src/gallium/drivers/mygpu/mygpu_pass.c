/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Turns a recorded pass into its few launches. */

#include "mygpu_pass.h"

#include "util/log.h"
#include "util/os_time.h"

#include "mygpu_kernels.h"

/* The most blocks in a launch whose threads need scratch memory. */
#define MAX_SCRATCH_BLOCKS 64

/* The blocks for each SM of a kernel that loops over work sized by the GPU. */
#define BLOCKS_PER_SM 8

/* A context's first arena for planned passes. It grows when one overflows. */
#define MIN_PLANNED_SIZE (16u << 20)

/* Keeps the number of primitives from a round's patches within 32 bits. */
#define MAX_FRONT_CHUNKS 16000

#define MAX_LAUNCHES 14

/* A planned pass goes through these as often as its arena fills. */
enum step {
   STEP_START,
   STEP_FRONT,
   STEP_PLAN_BACK,
   STEP_BACK,
   STEP_END,
};

struct submission {
   struct mygpu_context *ctx;
   struct mygpu_pass pass;
   struct mygpu_budget budgets[MYGPU_LEVELS];
   uint64_t lists[MYGPU_LISTS];
   /* Where the host reads a planned pass's progress. */
   struct mygpu_mem *report;
   bool failed;

   unsigned count;
   struct job {
      enum step step;
      struct mygpu_launch launch;
      /* Starts with the pass, for all but moves. */
      union params {
         struct mygpu_pass pass;
         struct mygpu_count_args listed;
         struct mygpu_plan_back_args plan;
         struct mygpu_make_moves_args moves;
      } params;
   } jobs[MAX_LAUNCHES];
};

static void
choose_budgets(struct submission *s)
{
   const struct mygpu_pass_summary *summary = &s->ctx->batch.pass;
   const struct mygpu_cost front = summary->largest[MYGPU_FRONT];
   const struct mygpu_cost back = summary->largest[MYGPU_BACK];

   if (!summary->planned) {
      s->budgets[MYGPU_BACK] =
         (struct mygpu_budget){0, summary->bytes, summary->chunks};
      return;
   }

   const uint32_t size =
      MIN2(MAX3(s->ctx->planned_size, summary->known_size, MIN_PLANNED_SIZE),
           s->ctx->screen->arena_limit);
   const uint32_t front_size = front.bytes ? ROUND_DOWN_TO(size / 8, 16) : 0;

   /* The back's two parts are sized for the costliest primitives. */
   const uint64_t slot_bytes =
      (uint64_t)back.slots * MYGPU_CHUNK_SIZE / MYGPU_CHUNK_SLOTS;
   const uint32_t for_slots = MAX2(
      (size - front_size) * slot_bytes / (slot_bytes + back.bytes), size / 8);
   const uint32_t for_bytes = ROUND_DOWN_TO(size - front_size - for_slots, 16);

   /* Each level has room for at least one item of any draw. */
   s->budgets[MYGPU_FRONT] =
      (struct mygpu_budget){0, MAX2(front_size, front.bytes), MAX_FRONT_CHUNKS};
   s->budgets[MYGPU_BACK] = (struct mygpu_budget){
      .memory = s->budgets[MYGPU_FRONT].bytes,
      .bytes = MAX2(for_bytes, back.bytes),
      .chunks = MAX2(for_slots / MYGPU_CHUNK_SIZE, mygpu_chunk_count(back, 1)),
   };
}

static unsigned
group_count(const struct submission *s)
{
   return DIV_ROUND_UP(s->budgets[MYGPU_BACK].chunks, MYGPU_GROUP_CHUNKS);
}

static bool
lay_out_arena(struct submission *s, unsigned bands)
{
   struct mygpu_context *ctx = s->ctx;
   const struct mygpu_budget *back = &s->budgets[MYGPU_BACK];
   const size_t slots = (size_t)group_count(s) * MYGPU_GROUP_SLOTS;
   const size_t prims = ALIGN_POT(back->memory + back->bytes, 128);
   const size_t slot_boxes = prims + slots * sizeof(struct mygpu_prim);
   const size_t band_masks = slot_boxes + slots * sizeof(struct mygpu_box);
   const size_t group_boxes =
      band_masks + slots / MYGPU_CHUNK_SLOTS * bands * sizeof(uint32_t);

   assert(slots <= 1u << MYGPU_SLOT_BITS);
   if (!mygpu_context_reserve(ctx, &ctx->arena,
                              group_boxes + ALIGN_POT(group_count(s), 4) *
                                               sizeof(struct mygpu_box)))
      return false;

   mygpu_batch_keep(&ctx->batch, ctx->arena, MYGPU_WRITE);
   s->pass.arena = ctx->arena->va;
   s->pass.prims = s->pass.arena + prims;
   s->pass.slot_boxes = s->pass.arena + slot_boxes;
   s->pass.band_masks = s->pass.arena + band_masks;
   s->pass.band_stride = slots / MYGPU_CHUNK_SLOTS;
   s->pass.group_boxes = s->pass.arena + group_boxes;
   return true;
}

/* Adds nothing if there are no blocks. */
static struct job *
add_job(struct submission *s, enum step step, unsigned kernel, unsigned blocks)
{
   const struct mygpu_loaded *program =
      blocks ? mygpu_kernel(s->ctx->screen, kernel) : NULL;

   if (!program) {
      s->failed |= blocks > 0;
      return NULL;
   }

   assert(s->count < MAX_LAUNCHES);
   struct job *job = &s->jobs[s->count++];

   job->step = step;
   job->params = (union params){.pass = s->pass};
   job->launch = mygpu_launch_of(program, blocks, 1, 1, &job->params,
                                 mygpu_kernels[kernel].params_size);
   job->launch.scratch_size = program->info.scratch_size;
   return job;
}

static unsigned
listed(const struct submission *s, enum mygpu_list list)
{
   return util_dynarray_num_elements(&s->ctx->batch.lists[list], uint32_t);
}

/* For a kernel that takes the pass, a list of draws, and maybe its length. */
static void
add_listed(struct submission *s, enum step step, unsigned kernel,
           enum mygpu_list list, unsigned draws_per_block)
{
   struct job *job =
      add_job(s, step, kernel, DIV_ROUND_UP(listed(s, list), draws_per_block));

   if (job) {
      job->params.listed.list = s->lists[list];
      job->params.listed.count = listed(s, list);
   }
}

static void
add_moves(struct submission *s, enum step step, enum mygpu_list list)
{
   const unsigned count =
      util_dynarray_num_elements(&s->ctx->batch.lists[list], struct mygpu_move);
   struct job *job =
      add_job(s, step, MYGPU_MAKE_MOVES, DIV_ROUND_UP(count, MYGPU_WARP_SIZE));

   if (job)
      job->params.moves = (struct mygpu_make_moves_args){s->lists[list], count};
}

static void
add_plan(struct submission *s, enum step step, unsigned kernel,
         enum mygpu_plan_level level)
{
   struct job *job = add_job(s, step, kernel, s->report != NULL);

   if (job) {
      job->params.plan.budget = s->budgets[level];
      job->params.plan.report = s->report->va;
   }
}

/* Gives a launch what the shaders that it calls need. */
static void
provide_for_callees(struct submission *s, struct job *job,
                    enum mygpu_caller caller)
{
   struct mygpu_context *ctx = s->ctx;
   const struct mygpu_callee_needs *needs = &ctx->batch.pass.needs[caller];

   if (!job)
      return;

   job->launch.registers = MAX2(job->launch.registers, needs->registers);
   job->launch.scratch_size += needs->scratch_size;
   s->failed |= !mygpu_provide_scratch(ctx, &job->launch, MAX_SCRATCH_BLOCKS);
}

static void
add_geometry(struct submission *s)
{
   const struct mygpu_pass_summary *summary = &s->ctx->batch.pass;
   const bool tessellates = listed(s, MYGPU_LIST_TESSELLATED);
   const unsigned resident =
      BLOCKS_PER_SM * mygpu_device_info(s->ctx->screen->dev)->sm_count;
   const unsigned groups =
      summary->planned ? MIN2(group_count(s), resident) : group_count(s);

   add_listed(s, STEP_START, MYGPU_RESOLVE_DRAWS, MYGPU_LIST_UNRESOLVED,
              MYGPU_WARP_SIZE);

   add_plan(s, STEP_FRONT, MYGPU_PLAN_FRONT, MYGPU_FRONT);
   add_listed(s, STEP_FRONT, MYGPU_FIND_RUNS, MYGPU_LIST_RESTARTED, 1);
   provide_for_callees(
      s, add_job(s, STEP_FRONT, MYGPU_RUN_PATCHES, tessellates ? groups : 0),
      MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_FRONT, MYGPU_SUM_PATCHES, MYGPU_LIST_TESSELLATED, 1);

   add_plan(s, STEP_PLAN_BACK, MYGPU_PLAN_BACK, MYGPU_BACK);

   provide_for_callees(
      s, add_job(s, STEP_BACK, MYGPU_RUN_GS, summary->has_gs ? groups : 0),
      MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_BACK, MYGPU_COUNT, MYGPU_LIST_COUNTED, INT32_MAX);
   provide_for_callees(s,
                       add_job(s, STEP_BACK,
                               MYGPU_GEOMETRY(tessellates || summary->has_gs),
                               groups),
                       MYGPU_CALLER_GEOMETRY);
   add_listed(s, STEP_BACK, MYGPU_RUN_STIPPLE, MYGPU_LIST_STIPPLED, 1);
}

static void
add_tiles(struct submission *s)
{
   struct mygpu_context *ctx = s->ctx;
   const struct mygpu_pass_summary *summary = &ctx->batch.pass;
   const enum mygpu_zs_format zs =
      summary->used & BITFIELD_BIT(MYGPU_ZS_ATTACHMENT)
         ? mygpu_zs_format(&ctx->framebuffer.zsbuf)
         : MYGPU_ZS_NONE;
   const unsigned kernel =
      mygpu_pass_only_keeps_depth(ctx)
         ? MYGPU_DEPTH_TILE(zs - 1,
                            summary->effects == MYGPU_KEEPS_GREATEST_DEPTH)
         : MYGPU_TILE(zs, mygpu_framebuffer_samples(ctx) / 4);
   struct job *job =
      add_job(s, STEP_BACK, kernel, summary->rasterizes || summary->cleared);

   if (!job)
      return;

   mygpu_lay_out_tiles(ctx, &job->params.pass, &job->launch);
   provide_for_callees(s, job, MYGPU_CALLER_TILE);
   job->params.pass.looped = job->launch.scratch_size;
}

/* Returns the point at which the steps are done. */
static uint64_t
queue_steps(struct submission *s, enum step first, enum step last)
{
   struct mygpu_batch *batch = &s->ctx->batch;

   mygpu_work_begin(s->ctx);
   if (first == STEP_START)
      mygpu_batch_queue_uploads(batch, s->ctx->screen->queue);

   for (unsigned i = 0; i < s->count; i++) {
      struct job *job = &s->jobs[i];

      if (job->step >= first && job->step <= last) {
         mygpu_work_launch(s->ctx, &job->launch);

         /* Later rounds draw over this one. */
         if (job->step == STEP_BACK)
            job->params.pass.cleared = 0;
      }
   }

   mygpu_work_end(s->ctx);
   mygpu_batch_stamp(batch, s->ctx->last_point);
   return s->ctx->last_point;
}

/* The host waits only for each round's plan, while the GPU draws that round. */
static void
run_rounds(struct submission *s)
{
   struct mygpu_context *ctx = s->ctx;
   const struct mygpu_progress *progress = s->report->map;
   enum step first = STEP_START;
   struct mygpu_stopwatch stopwatch = {.slack = ctx->watchdog.slack};
   uint64_t rounds = 0;

   do {
      const uint64_t planned = queue_steps(s, first, STEP_PLAN_BACK);

      queue_steps(s, STEP_BACK, STEP_BACK);
      mygpu_point_wait(ctx->screen->dev, planned, OS_TIMEOUT_INFINITE);
      rounds++;

      first = progress[MYGPU_BACK].next_draw < progress[MYGPU_FRONT].end_draw
                 ? STEP_PLAN_BACK
              : progress[MYGPU_FRONT].next_draw < s->pass.draw_count
                 ? STEP_FRONT
                 : STEP_END;
      if (first != STEP_END)
         mygpu_check_time(ctx, &stopwatch);
   } while (first != STEP_END && !mygpu_context_is_lost(ctx));

   if (s->jobs[s->count - 1].step == STEP_END)
      queue_steps(s, STEP_END, STEP_END);

   ctx->planned_size = MIN2(MAX2(ctx->planned_size, MIN_PLANNED_SIZE) * rounds,
                            s->ctx->screen->arena_limit);
}

static bool
prepare(struct submission *s)
{
   struct mygpu_context *ctx = s->ctx;
   struct mygpu_batch *batch = &ctx->batch;
   const unsigned draws = mygpu_batch_draw_count(batch);
   const struct mygpu_progress progress[MYGPU_LEVELS] = {
      [MYGPU_FRONT] = {.end_draw = draws},
      [MYGPU_BACK] = {.end_draw = draws, .chunks = batch->pass.chunks},
   };

   for (unsigned i = 0; i < MYGPU_LISTS; i++)
      s->lists[i] =
         mygpu_batch_upload(batch, batch->lists[i].data, batch->lists[i].size);

   s->pass = (struct mygpu_pass){
      .draws = s->lists[MYGPU_LIST_DRAWS],
      .progress = mygpu_batch_upload(batch, progress, sizeof(progress)),
      .watchdog = mygpu_upload_watchdog(ctx),
      .draw_count = draws,
      .width = ctx->framebuffer.width,
      .height = ctx->framebuffer.height,
      .layers = mygpu_framebuffer_layers(ctx),
   };

   if (batch->pass.planned) {
      s->report =
         mygpu_mem_create(batch->dev, MYGPU_HEAP_HOST, sizeof(progress));
      if (!s->report)
         return false;
      mygpu_batch_keep(batch, s->report, MYGPU_WRITE);

      /* If the plan never runs, old bytes must not ask for more rounds. */
      struct mygpu_progress *report = s->report->map;
      for (unsigned i = 0; i < MYGPU_LEVELS; i++)
         report[i] = (struct mygpu_progress){.next_draw = draws};
   }

   const unsigned bands = mygpu_cut_target(ctx, &s->pass);

   choose_budgets(s);
   s->pass.room_for_runs =
      batch->pass.planned ? s->budgets[MYGPU_FRONT].bytes : batch->pass.bytes;
   if (draws && !lay_out_arena(s, bands))
      return false;

   add_moves(s, STEP_START, MYGPU_LIST_BEFORE);
   add_geometry(s);
   add_tiles(s);
   add_moves(s, STEP_END, MYGPU_LIST_AFTER);
   return !s->failed && !batch->out_of_memory;
}

static void
submit_pass(struct mygpu_context *ctx)
{
   struct submission s;

   /* The jobs are large, and each is set as it is added. */
   memset(&s, 0, offsetof(struct submission, jobs));
   s.ctx = ctx;

   if (!prepare(&s))
      mygpu_out_of_memory(ctx, "a render pass");
   else if (s.report)
      run_rounds(&s);
   else
      queue_steps(&s, STEP_START, STEP_END);

   mygpu_mem_reference(&s.report, NULL);
}

void
mygpu_flush(struct mygpu_context *ctx, const char *reason)
{
   if (mygpu_batch_has_work(&ctx->batch) && !mygpu_context_is_lost(ctx)) {
      if (ctx->screen->debug & MYGPU_DEBUG_FLUSH) {
         mesa_logi("mygpu: a pass of %u draws ends for %s",
                   mygpu_batch_draw_count(&ctx->batch), reason);
      }

      submit_pass(ctx);
   }

   mygpu_flush_writes(ctx);
   mygpu_batch_reset(&ctx->batch);
   mygpu_context_rebind(ctx);
}
