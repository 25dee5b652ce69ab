/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_spans.h"

/* Bounds what an insertion moves. Past it, a span joins its neighbour. */
#define MAX_SPANS 4096

/* The index of the first span that ends at an offset or later. */
static unsigned
first_reaching(const struct util_dynarray *spans, uint32_t offset)
{
   const struct mygpu_span *all = spans->data;
   unsigned low = 0,
            high = util_dynarray_num_elements(spans, struct mygpu_span);

   while (low < high) {
      const unsigned middle = (low + high) / 2;

      if (all[middle].end < offset)
         low = middle + 1;
      else
         high = middle;
   }

   return low;
}

bool
mygpu_spans_add(struct util_dynarray *spans, struct mygpu_span span)
{
   const unsigned count = util_dynarray_num_elements(spans, struct mygpu_span);

   assert(span.start <= span.end);
   if (span.start == span.end)
      return true;
   if (!util_dynarray_ensure_cap(spans, spans->size + sizeof(span)))
      return false;

   /* The new span takes the place of those from first up to last. */
   struct mygpu_span *all = spans->data;
   unsigned first = first_reaching(spans, span.start), last = first;

   while (last < count && all[last].start <= span.end)
      last++;

   if (first == last && count == MAX_SPANS) {
      first = MAX2(first, 1) - 1;
      last = first + 1;
   }

   if (first < last) {
      span.start = MIN2(span.start, all[first].start);
      span.end = MAX2(span.end, all[last - 1].end);
   }

   memmove(&all[first + 1], &all[last], (count - last) * sizeof(span));
   all[first] = span;
   spans->size = (count + 1 - (last - first)) * sizeof(span);
   return true;
}

bool
mygpu_spans_intersect(const struct util_dynarray *spans, struct mygpu_span span)
{
   if (span.start >= span.end)
      return false;

   const struct mygpu_span *all = spans->data;
   const unsigned i = first_reaching(spans, span.start + 1);

   return i < util_dynarray_num_elements(spans, struct mygpu_span) &&
          all[i].start < span.end;
}
