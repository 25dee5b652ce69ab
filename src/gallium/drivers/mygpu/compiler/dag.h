/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The dependencies within a region: a run of one block's instructions with no
 * boundary among them.
 */

#pragma once

#include "ir.h"

struct mgc_dag_edge {
   uint32_t from, to;
   uint32_t latency;
   /* The next edges out of `from` and into `to`, or 0. */
   uint32_t next_out, next_in;
};

struct mgc_dag_node {
   struct mgc_instr *instr;
   uint32_t first_out, first_in;
   uint32_t num_out, num_in;
};

struct mgc_dag {
   struct mgc_shader *shader;
   /* Whether operands are registers, rather than values. */
   bool allocated;

   /* The region's instructions in their present order, and what follows. */
   struct mgc_dag_node *nodes;
   uint32_t num_nodes;
   struct list_head *end;

   struct util_dynarray node_storage;
   struct util_dynarray edges;
   struct util_dynarray readers;
   struct mgc_dag_resource *resources;
   uint32_t region;
};

struct mgc_dag *mgc_dag_create(struct mgc_shader *s, bool allocated);

/* Takes the region that starts at `start`, which may be empty. */
void mgc_dag_build(struct mgc_dag *dag, struct mgc_block *block,
                   struct list_head *start);

static inline const struct mgc_dag_edge *
mgc_dag_edge(const struct mgc_dag *dag, uint32_t index)
{
   return index ? util_dynarray_element(&dag->edges, struct mgc_dag_edge, index)
                : NULL;
}

#define mgc_dag_foreach_out(dag, node, edge)                                   \
   for (const struct mgc_dag_edge *edge =                                      \
           mgc_dag_edge(dag, (dag)->nodes[node].first_out);                    \
        edge; edge = mgc_dag_edge(dag, edge->next_out))
#define mgc_dag_foreach_in(dag, node, edge)                                    \
   for (const struct mgc_dag_edge *edge =                                      \
           mgc_dag_edge(dag, (dag)->nodes[node].first_in);                     \
        edge; edge = mgc_dag_edge(dag, edge->next_in))
