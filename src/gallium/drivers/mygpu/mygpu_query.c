/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Queries count in device memory, and a pass copies their results out. */

#include "mygpu_query.h"

#include "resource/mygpu_resource.h"

struct mygpu_query {
   /* MYGPU_COUNTERS for a timer. */
   enum mygpu_counter counts;
   bool boolean;
   struct mygpu_mem *counter, *result;
};

static struct mygpu_query *
mygpu_query(struct pipe_query *query)
{
   return (struct mygpu_query *)query;
}

static uint64_t
use_counter(struct mygpu_context *ctx, struct mygpu_query *query)
{
   mygpu_batch_keep(&ctx->batch, query->counter, MYGPU_WRITE);
   return query->counter->va;
}

uint64_t
mygpu_running_counter(struct mygpu_context *ctx, enum mygpu_counter counter)
{
   return mygpu_is_counting(ctx, counter)
             ? use_counter(ctx, ctx->queries.running[counter])
             : 0;
}

uint64_t
mygpu_query_result(struct mygpu_context *ctx, struct mygpu_query *query)
{
   if (!query->counter)
      return 0;

   mygpu_batch_use(&ctx->batch, query->counter, MYGPU_READ);
   return query->counter->va;
}

/* Replaces memory with some that a move writes. */
static bool
move_to_new(struct mygpu_context *ctx, enum mygpu_list list,
            enum mygpu_heap heap, struct mygpu_mem **mem,
            struct mygpu_move move)
{
   struct mygpu_mem *fresh =
      mygpu_mem_create(ctx->screen->dev, heap, sizeof(uint64_t));

   if (!fresh)
      return false;

   mygpu_mem_reference(mem, NULL);
   *mem = fresh;

   move.to = fresh->va;
   mygpu_batch_keep(&ctx->batch, fresh, MYGPU_WRITE);
   mygpu_batch_append(&ctx->batch, list, &move, sizeof(move));
   return true;
}

bool
mygpu_counter_reset(struct mygpu_context *ctx, struct mygpu_mem **counter,
                    uint64_t value)
{
   return move_to_new(ctx, MYGPU_LIST_BEFORE, MYGPU_HEAP_DEVICE, counter,
                      (struct mygpu_move){.limit = value});
}

/* Returns false for a type that the driver does not have. */
static bool
describe_query(struct mygpu_query *query, enum pipe_query_type type,
               unsigned index)
{
   switch (type) {
   case PIPE_QUERY_OCCLUSION_COUNTER:
   case PIPE_QUERY_OCCLUSION_PREDICATE:
   case PIPE_QUERY_OCCLUSION_PREDICATE_CONSERVATIVE:
      query->counts = MYGPU_COUNT_SAMPLES;
      query->boolean = type != PIPE_QUERY_OCCLUSION_COUNTER;
      return true;
   case PIPE_QUERY_PRIMITIVES_GENERATED:
      query->counts = MYGPU_COUNT_GENERATED + index;
      return true;
   case PIPE_QUERY_PRIMITIVES_EMITTED:
      query->counts = MYGPU_COUNT_WRITTEN + index;
      return true;
   case PIPE_QUERY_SO_OVERFLOW_PREDICATE:
      query->counts = MYGPU_COUNT_DROPPED + index;
      query->boolean = true;
      return true;
   case PIPE_QUERY_SO_OVERFLOW_ANY_PREDICATE:
      query->counts = MYGPU_COUNT_ANY_DROPPED;
      query->boolean = true;
      return true;
   case PIPE_QUERY_PIPELINE_STATISTICS_SINGLE:
      query->counts = MYGPU_COUNT_VERTICES + index;
      return query->counts <= MYGPU_COUNT_CS;
   case PIPE_QUERY_TIMESTAMP:
   case PIPE_QUERY_TIME_ELAPSED:
      query->counts = MYGPU_COUNTERS;
      return true;
   default:
      return false;
   }
}

static bool
is_timer(const struct mygpu_query *query)
{
   return query->counts == MYGPU_COUNTERS;
}

static struct pipe_query *
create_query(struct pipe_context *pipe, unsigned type, unsigned index)
{
   struct mygpu_query query = {0};

   return describe_query(&query, type, index) ? mem_dup(&query, sizeof(query))
                                              : NULL;
}

static void
stop_query(struct mygpu_context *ctx, struct mygpu_query *query)
{
   if (!is_timer(query) && ctx->queries.running[query->counts] == query)
      ctx->queries.running[query->counts] = NULL;
   ctx->dirty |= MYGPU_DIRTY_QUERIES;
}

static void
destroy_query(struct pipe_context *pipe, struct pipe_query *pquery)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_query *query = mygpu_query(pquery);

   stop_query(ctx, query);
   if (ctx->condition.query == query)
      ctx->condition.query = NULL;

   mygpu_mem_reference(&query->counter, NULL);
   mygpu_mem_reference(&query->result, NULL);
   FREE(query);
}

static bool
begin_query(struct pipe_context *pipe, struct pipe_query *pquery)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_query *query = mygpu_query(pquery);

   if (is_timer(query)) {
      mygpu_flush(ctx, "a timer");
      return move_to_new(
         ctx, MYGPU_LIST_BEFORE, MYGPU_HEAP_DEVICE, &query->counter,
         (struct mygpu_move){.limit = UINT64_MAX, .flags = MYGPU_MOVE_TIME});
   }

   if (!mygpu_counter_reset(ctx, &query->counter, 0))
      return false;

   ctx->queries.running[query->counts] = query;
   ctx->dirty |= MYGPU_DIRTY_QUERIES;
   return true;
}

static bool
end_query(struct pipe_context *pipe, struct pipe_query *pquery)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_query *query = mygpu_query(pquery);

   stop_query(ctx, query);

   const struct mygpu_move move = {
      .from = query->counter ? use_counter(ctx, query) : 0,
      .limit = query->counter || is_timer(query) ? UINT64_MAX : 0,
      .flags = (is_timer(query) ? MYGPU_MOVE_TIME : 0) |
               (query->boolean ? MYGPU_MOVE_BOOLEAN : 0),
   };
   const bool ended =
      move_to_new(ctx, MYGPU_LIST_AFTER, MYGPU_HEAP_HOST, &query->result, move);

   if (is_timer(query))
      mygpu_flush(ctx, "a timer");
   return ended;
}

static bool
get_query_result(struct pipe_context *pipe, struct pipe_query *pquery,
                 bool wait, union pipe_query_result *result)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_query *query = mygpu_query(pquery);
   uint64_t value = 0;

   if (query->result) {
      if (mygpu_pass_conflicts(ctx, query->result, MYGPU_READ))
         mygpu_flush(ctx, "a query's result");

      if (wait)
         mygpu_wait_for_mem(ctx, query->result, MYGPU_READ);
      else if (mygpu_mem_is_busy(ctx, query->result, MYGPU_READ))
         return false;

      value = *(const uint64_t *)query->result->map;
   }

   if (query->boolean)
      result->b = value;
   else
      result->u64 = value;
   return true;
}

/* The queue runs in order, so the result is always available by then. */
static void
get_query_result_resource(struct pipe_context *pipe, struct pipe_query *pquery,
                          enum pipe_query_flags flags,
                          enum pipe_query_value_type type, int index,
                          struct pipe_resource *buffer, unsigned offset)
{
   static const uint64_t limits[] = {
      [PIPE_QUERY_TYPE_I32] = INT32_MAX,
      [PIPE_QUERY_TYPE_U32] = UINT32_MAX,
      [PIPE_QUERY_TYPE_I64] = INT64_MAX,
      [PIPE_QUERY_TYPE_U64] = UINT64_MAX,
   };
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_resource *rsc = mygpu_resource(buffer);
   struct mygpu_mem *result = index < 0 ? NULL : mygpu_query(pquery)->result;
   const bool narrow = limits[type] <= UINT32_MAX;
   const struct mygpu_move move = {
      .to = rsc->mem->va + offset,
      .from = result ? result->va : 0,
      .limit = result ? limits[type] : index < 0,
      .flags = narrow ? MYGPU_MOVE_32_BITS : 0,
   };

   if (mygpu_pass_conflicts(ctx, rsc->mem, MYGPU_WRITE) ||
       (result && mygpu_pass_conflicts(ctx, result, MYGPU_READ)))
      mygpu_flush(ctx, "a query's result");

   if (result)
      mygpu_batch_keep(&ctx->batch, result, MYGPU_READ);
   mygpu_batch_keep(&ctx->batch, rsc->mem, MYGPU_WRITE);
   mygpu_buffer_mark_valid(rsc, offset, offset + (narrow ? 4 : 8));
   mygpu_batch_append(&ctx->batch, MYGPU_LIST_BEFORE, &move, sizeof(move));
}

static void
set_active_query_state(struct pipe_context *pipe, bool enable)
{
   mygpu_context(pipe)->queries.paused = !enable;
   mygpu_context(pipe)->dirty |= MYGPU_DIRTY_QUERIES;
}

static void
render_condition(struct pipe_context *pipe, struct pipe_query *query,
                 bool condition, enum pipe_render_cond_flag mode)
{
   struct mygpu_context *ctx = mygpu_context(pipe);

   ctx->condition.query = mygpu_query(query);
   ctx->condition.inverted = condition;
   ctx->condition.mode = mode;
   ctx->dirty |= MYGPU_DIRTY_QUERIES;
}

void
mygpu_init_query_functions(struct pipe_context *pipe)
{
   pipe->create_query = create_query;
   pipe->destroy_query = destroy_query;
   pipe->begin_query = begin_query;
   pipe->end_query = end_query;
   pipe->get_query_result = get_query_result;
   pipe->get_query_result_resource = get_query_result_resource;
   pipe->set_active_query_state = set_active_query_state;
   pipe->render_condition = render_condition;
}
