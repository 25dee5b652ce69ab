/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_query.h"

#include "util/os_time.h"

#include "pass/mygpu_submit.h"
#include "queue/mygpu_work.h"
#include "transfer/mygpu_ahead.h"

uint64_t
mygpu_running_counter(struct mygpu_batch *batch,
                      const struct mygpu_bound *bound,
                      enum mygpu_counter counter)
{
   return mygpu_is_counting(bound, counter)
             ? mygpu_batch_use_storage(
                  batch, bound->queries.running[counter]->counter, MYGPU_WRITE)
             : 0;
}

/* Replaces storage with some that a move writes. */
static bool
move_to_new(struct mygpu_batch *batch, enum mygpu_list list,
            enum mygpu_heap heap, struct mygpu_storage **storage,
            struct mygpu_move move)
{
   struct mygpu_storage *fresh =
      mygpu_shared_allocate(mygpu_batch_shared(batch), heap, sizeof(uint64_t));

   if (!fresh)
      return false;

   mygpu_storage_reference(storage, NULL);
   *storage = fresh;

   move.to = mygpu_batch_use_storage(batch, fresh, MYGPU_WRITE);
   mygpu_batch_append(batch, list, &move, sizeof(move));
   return true;
}

bool
mygpu_counter_reset(struct mygpu_batch *batch, struct mygpu_storage **counter,
                    uint64_t value)
{
   return move_to_new(batch, MYGPU_LIST_BEFORE, MYGPU_HEAP_DEVICE, counter,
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

struct mygpu_query *
mygpu_query_create(enum pipe_query_type type, unsigned index)
{
   struct mygpu_query query = {0};

   return describe_query(&query, type, index) ? mem_dup(&query, sizeof(query))
                                              : NULL;
}

static void
stop_query(struct mygpu_bound *bound, struct mygpu_query *query)
{
   if (!is_timer(query) && bound->queries.running[query->counts] == query)
      bound->queries.running[query->counts] = NULL;
   bound->dirty |= MYGPU_DIRTY_QUERIES;
}

void
mygpu_query_destroy(struct mygpu_bound *bound, struct mygpu_query *query)
{
   stop_query(bound, query);
   if (bound->condition.query == query)
      bound->condition.query = NULL;

   mygpu_storage_reference(&query->counter, NULL);
   mygpu_storage_reference(&query->result, NULL);
   FREE(query);
}

bool
mygpu_query_begin(struct mygpu_batch *batch, struct mygpu_bound *bound,
                  struct mygpu_query *query)
{
   if (is_timer(query)) {
      mygpu_submit_batch(batch, "a timer");
      return move_to_new(
         batch, MYGPU_LIST_BEFORE, MYGPU_HEAP_DEVICE, &query->counter,
         (struct mygpu_move){.limit = UINT64_MAX, .flags = MYGPU_MOVE_TIME});
   }

   if (!mygpu_counter_reset(batch, &query->counter, 0))
      return false;

   bound->queries.running[query->counts] = query;
   bound->dirty |= MYGPU_DIRTY_QUERIES;
   return true;
}

bool
mygpu_query_end(struct mygpu_batch *batch, struct mygpu_bound *bound,
                struct mygpu_query *query)
{
   stop_query(bound, query);

   const struct mygpu_move move = {
      .from = query->counter
                 ? mygpu_batch_use_storage(batch, query->counter, MYGPU_WRITE)
                 : 0,
      .limit = query->counter || is_timer(query) ? UINT64_MAX : 0,
      .flags = (is_timer(query) ? MYGPU_MOVE_TIME : 0) |
               (query->boolean ? MYGPU_MOVE_BOOLEAN : 0),
   };
   const bool ended = move_to_new(batch, MYGPU_LIST_AFTER, MYGPU_HEAP_HOST,
                                  &query->result, move);

   if (is_timer(query))
      mygpu_submit_batch(batch, "a timer");
   return ended;
}

bool
mygpu_query_read(struct mygpu_batch *batch, struct mygpu_query *query,
                 bool wait, uint64_t *value)
{
   *value = 0;
   if (!query->result)
      return true;

   if (mygpu_batch_conflicts(batch, query->result, MYGPU_READ, MYGPU_WHOLE))
      mygpu_submit_batch(batch, "a query's result");

   /* Each timer is a submission, and a profiler reads a frame's all at once. */
   if (wait && is_timer(query) &&
       mygpu_work_is_using(batch->timeline, query->result, MYGPU_READ) &&
       query->ended_at == batch->timeline->flushes)
      mygpu_point_wait(mygpu_batch_shared(batch)->dev,
                       batch->timeline->last_point, OS_TIMEOUT_INFINITE);

   if (wait)
      mygpu_work_wait(batch->timeline, query->result, MYGPU_READ);
   else if (mygpu_work_is_using(batch->timeline, query->result, MYGPU_READ))
      return false;

   *value = *(const uint64_t *)query->result->map;
   query->ended_at = 0;
   return true;
}

void
mygpu_query_store(struct mygpu_batch *batch, struct mygpu_query *query,
                  enum pipe_query_value_type type,
                  struct mygpu_resource *buffer, unsigned offset)
{
   static const uint64_t limits[] = {
      [PIPE_QUERY_TYPE_I32] = INT32_MAX,
      [PIPE_QUERY_TYPE_U32] = UINT32_MAX,
      [PIPE_QUERY_TYPE_I64] = INT64_MAX,
      [PIPE_QUERY_TYPE_U64] = UINT64_MAX,
   };

   struct mygpu_storage *result = query ? query->result : NULL;
   const bool narrow = limits[type] <= UINT32_MAX;
   const struct mygpu_span span = {offset, offset + (narrow ? 4 : 8)};

   /* The move is made before the pass's draws. */
   if (mygpu_batch_conflicts(batch, mygpu_resource_peek(buffer), MYGPU_WRITE,
                             span) ||
       (result &&
        mygpu_batch_conflicts(batch, result, MYGPU_READ, MYGPU_WHOLE)))
      mygpu_submit_batch(batch, "a query's result");

   const struct mygpu_move move = {
      .to = mygpu_batch_use_span(batch, buffer, MYGPU_WRITE, span) + offset,
      .from = result ? mygpu_batch_use_storage(batch, result, MYGPU_READ) : 0,
      .limit = result ? limits[type] : !query,
      .flags = narrow ? MYGPU_MOVE_32_BITS : 0,
   };

   mygpu_batch_append(batch, MYGPU_LIST_BEFORE, &move, sizeof(move));
}
