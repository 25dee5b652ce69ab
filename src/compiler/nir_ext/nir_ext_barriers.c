/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Barriers, reduced to the weakest that is right. The machine is assumed to
 * give each workgroup one cache, which coherent accesses and atomics bypass.
 *
 * Order is judged by instruction index, with a barrier in a loop standing for
 * the whole of its outermost loop.
 */

#include "nir_ext.h"

#define BUFFER_MODES   (NIR_EXT_GLOBAL_MODES | nir_var_image)
#define BYPASSES_CACHE (ACCESS_COHERENT | ACCESS_VOLATILE | ACCESS_ATOMIC)

/* Instruction indices. It is empty if the first is after the last. */
struct span {
   unsigned first, last;
};

static const struct span nowhere = {UINT_MAX, 0};
static const struct span everywhere = {0, UINT_MAX};

/* What a shader does with memory that can change while it runs. */
struct usage {
   struct span accesses;
   /* Code that the pass cannot see, and that may load from buffers. */
   struct span unseen;
   /* The kinds of memory in which one invocation can affect another. */
   nir_variable_mode modes;
   /* Without an access that leaves the workgroup's cache, no workgroup can
    * tell what another has done.
    */
   bool leaves_workgroup;
};

static void
extend(struct span *span, unsigned index)
{
   span->first = MIN2(span->first, index);
   span->last = MAX2(span->last, index);
}

static struct span
span_of(nir_intrinsic_instr *barrier)
{
   struct span span = {barrier->instr.index, barrier->instr.index};

   for (nir_cf_node *node = &barrier->instr.block->cf_node; node;
        node = node->parent) {
      if (node->type == nir_cf_node_loop) {
         span.first = nir_loop_first_block(nir_cf_node_as_loop(node))->start_ip;
         span.last = nir_cf_node_cf_tree_last(node)->end_ip;
      }
   }
   return span;
}

static nir_intrinsic_instr *
as_barrier(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return NULL;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   return intr->intrinsic == nir_intrinsic_barrier ? intr : NULL;
}

/* The memory that an instruction accesses, unless it is private or read-only.
 */
static nir_variable_mode
accessed_mode(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return 0;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   if (nir_intrinsic_can_reorder(intr))
      return 0;

   switch (intr->intrinsic) {
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      return nir_var_mem_shared;
   case nir_intrinsic_load_global:
   case nir_intrinsic_store_global:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
      return NIR_EXT_GLOBAL_MODES;
   default:
      return 0;
   }
}

static bool
is_call(nir_instr *instr, const struct nir_ext_barrier_options *options)
{
   return instr->type == nir_instr_type_call ||
          (instr->type == nir_instr_type_intrinsic &&
           nir_instr_as_intrinsic(instr)->intrinsic == options->call);
}

static void
note_access(struct usage *usage, nir_intrinsic_instr *intr,
            nir_variable_mode mode)
{
   const bool atomic = nir_intrinsic_has_atomic_op(intr);
   const bool writes = atomic || !nir_intrinsic_infos[intr->intrinsic].has_dest;
   const bool leaves =
      mode != nir_var_mem_shared &&
      (atomic || (nir_intrinsic_access(intr) & BYPASSES_CACHE));

   extend(&usage->accesses, intr->instr.index);
   usage->leaves_workgroup |= leaves;
   if (writes || leaves)
      usage->modes |= mode;
}

static struct usage
gather_usage(nir_function_impl *impl,
             const struct nir_ext_barrier_options *options)
{
   const bool caller_has_buffers = options->caller_modes & BUFFER_MODES;
   struct usage usage = {
      .accesses = options->caller_modes ? everywhere : nowhere,
      .unseen = caller_has_buffers ? everywhere : nowhere,
      .modes = options->caller_modes & nir_var_mem_shared,
   };

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         const nir_variable_mode mode = accessed_mode(instr);

         if (mode) {
            note_access(&usage, nir_instr_as_intrinsic(instr), mode);
         } else if (is_call(instr, options)) {
            extend(&usage.accesses, instr->index);
            extend(&usage.unseen, instr->index);
            usage.modes |= nir_var_mem_shared;
         }
      }
   }

   if (usage.unseen.first <= usage.unseen.last) {
      usage.modes |= NIR_EXT_GLOBAL_MODES;
      usage.leaves_workgroup = true;
   }
   return usage;
}

/* Where the device-wide barriers are, from an index on, that have one of these
 * semantics.
 */
static struct span
find_device_barriers(nir_function_impl *impl, nir_memory_semantics semantics,
                     unsigned from)
{
   struct span found = nowhere;

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         nir_intrinsic_instr *barrier = as_barrier(instr);

         if (barrier && nir_intrinsic_memory_scope(barrier) > SCOPE_WORKGROUP &&
             (nir_intrinsic_memory_modes(barrier) & BUFFER_MODES) &&
             (nir_intrinsic_memory_semantics(barrier) & semantics) &&
             span_of(barrier).first >= from) {
            extend(&found, span_of(barrier).first);
            extend(&found, span_of(barrier).last);
         }
      }
   }
   return found;
}

/* Makes coherent the loads that may follow a barrier with one of `visible`, and
 * the stores that may come before one with NIR_MEMORY_MAKE_AVAILABLE. A barrier
 * that comes before unseen code empties the cache, which is enough for loads.
 */
static bool
make_coherent(nir_function_impl *impl, nir_memory_semantics visible,
              struct span unseen)
{
   const unsigned loads_from =
      find_device_barriers(impl, visible, unseen.last).first;
   const unsigned stores_until =
      find_device_barriers(impl, NIR_MEMORY_MAKE_AVAILABLE, 0).last;
   bool progress = false;

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (accessed_mode(instr) != NIR_EXT_GLOBAL_MODES)
            continue;

         nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
         const bool affected =
            intr->intrinsic == nir_intrinsic_load_global
               ? instr->index > loads_from
               : intr->intrinsic == nir_intrinsic_store_global &&
                    instr->index < stores_until;

         if (affected && !(nir_intrinsic_access(intr) & ACCESS_COHERENT)) {
            nir_intrinsic_set_access(intr, nir_intrinsic_access(intr) |
                                              ACCESS_COHERENT);
            progress = true;
         }
      }
   }
   return progress;
}

static mesa_scope
narrow_scope(mesa_scope scope, mesa_scope widest, const nir_shader *nir,
             unsigned subgroup_size)
{
   if (scope < SCOPE_SUBGROUP)
      return SCOPE_NONE;

   scope = scope > SCOPE_WORKGROUP ? widest : scope;

   const bool one_subgroup =
      mesa_shader_stage_uses_workgroup(nir->info.stage) &&
      !nir->info.workgroup_size_variable &&
      nir_static_workgroup_size(nir) <= subgroup_size;

   return scope == SCOPE_WORKGROUP && one_subgroup ? SCOPE_SUBGROUP : scope;
}

struct barrier {
   mesa_scope execution, memory;
   nir_memory_semantics semantics;
   nir_variable_mode modes;
};

static struct barrier
read_barrier(const nir_intrinsic_instr *intr)
{
   return (struct barrier){
      nir_intrinsic_execution_scope(intr),
      nir_intrinsic_memory_scope(intr),
      nir_intrinsic_memory_semantics(intr),
      nir_intrinsic_memory_modes(intr),
   };
}

/* Returns whether that was a change. */
static bool
write_barrier(nir_intrinsic_instr *intr, struct barrier new)
{
   const struct barrier old = read_barrier(intr);

   nir_intrinsic_set_execution_scope(intr, new.execution);
   nir_intrinsic_set_memory_scope(intr, new.memory);
   nir_intrinsic_set_memory_semantics(intr, new.semantics);
   nir_intrinsic_set_memory_modes(intr, new.modes);

   return old.execution != new.execution || old.memory != new.memory ||
          old.semantics != new.semantics || old.modes != new.modes;
}

static struct barrier
weaken(nir_intrinsic_instr *intr, const struct usage *usage,
       const nir_shader *nir, unsigned subgroup_size)
{
   const struct span span = span_of(intr);
   const struct barrier old = read_barrier(intr);

   /* It takes an access on each side for there to be anything to order. */
   if (usage->accesses.first > span.last || usage->accesses.last < span.first ||
       !usage->modes)
      return (struct barrier){SCOPE_NONE};

   struct barrier new = {
      .execution =
         narrow_scope(old.execution, SCOPE_WORKGROUP, nir, subgroup_size),
      .semantics = old.semantics & NIR_MEMORY_ACQ_REL,
      .modes =
         usage->modes & ((old.modes & nir_var_mem_shared) |
                         (old.modes & BUFFER_MODES ? NIR_EXT_GLOBAL_MODES : 0)),
   };

   const bool device = (new.modes &BUFFER_MODES) && usage->leaves_workgroup;
   new.memory = narrow_scope(
      old.memory, device ? SCOPE_DEVICE : SCOPE_WORKGROUP, nir, subgroup_size);

   if (new.memory == SCOPE_DEVICE && usage->unseen.last > span.first &&
       (old.semantics & (NIR_MEMORY_ACQUIRE | NIR_MEMORY_MAKE_VISIBLE)))
      new.semantics |= NIR_MEMORY_MAKE_VISIBLE;

   if (new.memory == SCOPE_NONE || !new.semantics || !new.modes)
      return (struct barrier){new.execution};
   return new;
}

static struct barrier
join(struct barrier a, struct barrier b)
{
   return (struct barrier){
      MAX2(a.execution, b.execution),
      MAX2(a.memory, b.memory),
      a.semantics | b.semantics,
      a.modes | b.modes,
   };
}

static bool
lower_block(nir_block *block, const struct usage *usage, const nir_shader *nir,
            const struct nir_ext_barrier_options *options)
{
   /* The last barrier, until an access comes between. */
   nir_intrinsic_instr *neighbour = NULL;
   bool progress = false;

   nir_foreach_instr_safe(instr, block) {
      nir_intrinsic_instr *intr = as_barrier(instr);

      if (!intr) {
         if (accessed_mode(instr) || is_call(instr, options))
            neighbour = NULL;
         continue;
      }

      const struct barrier weak =
         weaken(intr, usage, nir, options->subgroup_size);

      if (neighbour)
         write_barrier(neighbour, join(read_barrier(neighbour), weak));

      if (neighbour || (weak.execution == SCOPE_NONE && !weak.modes)) {
         nir_instr_remove(instr);
         progress = true;
      } else {
         progress |= write_barrier(intr, weak);
         neighbour = intr;
      }
   }
   return progress;
}

bool
nir_ext_lower_barriers(nir_shader *nir,
                       const struct nir_ext_barrier_options *options)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   nir_metadata_require(impl, nir_metadata_instr_index);

   const struct span unseen = gather_usage(impl, options).unseen;
   bool progress = make_coherent(impl, NIR_MEMORY_MAKE_VISIBLE, unseen);
   const struct usage usage = gather_usage(impl, options);

   nir_foreach_block(block, impl)
      progress |= lower_block(block, &usage, nir, options);

   /* OpenCL and GLSL do not ask for visibility: acquiring implies it. */
   progress |= make_coherent(impl, NIR_MEMORY_ACQUIRE, unseen);

   return nir_progress(progress, impl, nir_metadata_control_flow);
}
