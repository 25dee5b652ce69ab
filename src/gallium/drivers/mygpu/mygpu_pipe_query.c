/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_query.h"

#include "draw/mygpu_query.h"
#include "mygpu_context.h"

static struct mygpu_query *
mygpu_query(struct pipe_query *query)
{
   return (struct mygpu_query *)query;
}

static struct pipe_query *
create_query(struct pipe_context *pipe, unsigned type, unsigned index)
{
   return (struct pipe_query *)mygpu_query_create(type, index);
}

static void
destroy_query(struct pipe_context *pipe, struct pipe_query *query)
{
   mygpu_query_destroy(mygpu_bound_of(pipe), mygpu_query(query));
}

static bool
begin_query(struct pipe_context *pipe, struct pipe_query *query)
{
   return mygpu_query_begin(mygpu_batch_of(pipe), mygpu_bound_of(pipe),
                            mygpu_query(query));
}

static bool
end_query(struct pipe_context *pipe, struct pipe_query *query)
{
   mygpu_query(query)->ended_at = mygpu_context(pipe)->timeline.flushes;
   return mygpu_query_end(mygpu_batch_of(pipe), mygpu_bound_of(pipe),
                          mygpu_query(query));
}

static bool
get_query_result(struct pipe_context *pipe, struct pipe_query *query, bool wait,
                 union pipe_query_result *result)
{
   uint64_t value;

   if (!mygpu_query_read(mygpu_batch_of(pipe), mygpu_query(query), wait,
                         &value))
      return false;

   if (mygpu_query(query)->boolean)
      result->b = value;
   else
      result->u64 = value;
   return true;
}

static void
get_query_result_resource(struct pipe_context *pipe, struct pipe_query *query,
                          enum pipe_query_flags flags,
                          enum pipe_query_value_type type, int index,
                          struct pipe_resource *buffer, unsigned offset)
{
   mygpu_query_store(mygpu_batch_of(pipe),
                     index < 0 ? NULL : mygpu_query(query), type,
                     mygpu_resource(buffer), offset);
}

static void
set_active_query_state(struct pipe_context *pipe, bool enable)
{
   mygpu_bound_of(pipe)->queries.paused = !enable;
   mygpu_bound_of(pipe)->dirty |= MYGPU_DIRTY_QUERIES;
}

static void
render_condition(struct pipe_context *pipe, struct pipe_query *query,
                 bool condition, enum pipe_render_cond_flag mode)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   /* GL lets these modes draw when the result is not there yet. That is decided
    * by the program's calls alone, so that frames do not depend on timing.
    */
   const bool too_soon =
      query &&
      (mode == PIPE_RENDER_COND_NO_WAIT ||
       mode == PIPE_RENDER_COND_BY_REGION_NO_WAIT) &&
      mygpu_query(query)->ended_at == mygpu_context(pipe)->timeline.flushes;

   bound->condition.query = too_soon ? NULL : mygpu_query(query);
   bound->condition.inverted = condition;
   bound->condition.mode = mode;
   bound->dirty |= MYGPU_DIRTY_QUERIES;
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
