/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Queries count in device memory, and a pass copies their results out. */

#include "mygpu_query.h"

struct mygpu_query {
   enum pipe_query_type type;
   struct mygpu_mem *counter, *result;
};

static struct mygpu_query *
mygpu_query(struct pipe_query *query)
{
   return (struct mygpu_query *)query;
}

uint64_t
mygpu_query_counter(struct mygpu_context *ctx, struct mygpu_query *query)
{
   mygpu_batch_keep(&ctx->batch, query->counter, MYGPU_WRITE);
   return query->counter->va;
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
                      (struct mygpu_move){.value = value});
}

/* Where the context holds a running query of a type, if it has such a type. */
static struct mygpu_query **
running_query(struct mygpu_context *ctx, enum pipe_query_type type)
{
   switch (type) {
   case PIPE_QUERY_OCCLUSION_COUNTER:
   case PIPE_QUERY_OCCLUSION_PREDICATE:
   case PIPE_QUERY_OCCLUSION_PREDICATE_CONSERVATIVE:
      return &ctx->queries.samples;
   case PIPE_QUERY_PRIMITIVES_GENERATED:
      return &ctx->queries.generated;
   case PIPE_QUERY_PRIMITIVES_EMITTED:
      return &ctx->queries.written;
   default:
      return NULL;
   }
}

static struct pipe_query *
create_query(struct pipe_context *pipe, unsigned type, unsigned index)
{
   if (!running_query(mygpu_context(pipe), type))
      return NULL;

   struct mygpu_query *query = CALLOC_STRUCT(mygpu_query);
   if (query)
      query->type = type;
   return (struct pipe_query *)query;
}

static void
stop_query(struct mygpu_context *ctx, struct mygpu_query *query)
{
   struct mygpu_query **running = running_query(ctx, query->type);

   if (*running == query)
      *running = NULL;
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

   if (!mygpu_counter_reset(ctx, &query->counter, 0))
      return false;

   *running_query(ctx, query->type) = query;
   ctx->dirty |= MYGPU_DIRTY_QUERIES;
   return true;
}

static bool
end_query(struct pipe_context *pipe, struct pipe_query *pquery)
{
   struct mygpu_context *ctx = mygpu_context(pipe);
   struct mygpu_query *query = mygpu_query(pquery);

   stop_query(ctx, query);

   return query->counter &&
          move_to_new(
             ctx, MYGPU_LIST_AFTER, MYGPU_HEAP_HOST, &query->result,
             (struct mygpu_move){.from = mygpu_query_counter(ctx, query)});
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
         mygpu_mem_wait(ctx, query->result, MYGPU_READ);
      else if (mygpu_mem_is_busy(ctx, query->result, MYGPU_READ))
         return false;

      value = *(const uint64_t *)query->result->map;
   }

   if (query->type == PIPE_QUERY_OCCLUSION_PREDICATE ||
       query->type == PIPE_QUERY_OCCLUSION_PREDICATE_CONSERVATIVE)
      result->b = value;
   else
      result->u64 = value;
   return true;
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
   pipe->set_active_query_state = set_active_query_state;
   pipe->render_condition = render_condition;
}
