/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_pipe_shader.h"

#include "nir/tgsi_to_nir.h"

#include "draw/mygpu_guess.h"
#include "shader/mygpu_live_shaders.h"
#include "shader/mygpu_statistics.h"
#include "mygpu_context.h"
#include "mygpu_screen.h"

static struct mygpu_shader *
create_shader(struct pipe_context *pipe, enum pipe_shader_ir type,
              const void *ir)
{
   nir_shader *nir = type == PIPE_SHADER_IR_NIR
                        ? (nir_shader *)ir
                        : tgsi_to_nir(ir, pipe->screen, false);

   if (!nir->info.io_lowered)
      nir_lower_io_passes(nir, false);
   if (type != PIPE_SHADER_IR_NIR)
      nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));

   struct mygpu_shader *shader =
      mygpu_get_shader(&mygpu_screen(pipe->screen)->shared.programs, nir);

   if (shader)
      mygpu_report_statistics(&pipe->debug, shader);
   else
      mygpu_out_of_memory(mygpu_failure_of(pipe), "a shader");
   return shader;
}

static void *
create_shader_state(struct pipe_context *pipe,
                    const struct pipe_shader_state *state)
{
   if (state->report_compile_error && state->type == PIPE_SHADER_IR_NIR &&
       mygpu_nir_is_too_large(state->ir.nir)) {
      /* Gallium has this one output in an otherwise constant structure. */
      char **message = (char **)&state->error_message;

      if (asprintf(message, "the shader has more than %d instructions",
                   MYGPU_MAX_NIR_INSTRUCTIONS) >= 0) {
         ralloc_free(state->ir.nir);
         return NULL;
      }
      *message = NULL;
   }

   return create_shader(pipe, state->type,
                        state->type == PIPE_SHADER_IR_NIR
                           ? (const void *)state->ir.nir
                           : state->tokens);
}

static void *
create_compute_state(struct pipe_context *pipe,
                     const struct pipe_compute_state *state)
{
   /* The state tracker fails the link. */
   if (state->ir_type == PIPE_SHADER_IR_NIR &&
       mygpu_nir_is_too_large(state->prog)) {
      ralloc_free((void *)state->prog);
      return NULL;
   }

   return create_shader(pipe, state->ir_type, state->prog);
}

static void
delete_shader_state(struct pipe_context *pipe, void *cso)
{
   if (cso)
      mygpu_release_shader(cso);
}

/* A program that asks for statistics has had its shaders compiled for those,
 * and is seldom one that draws.
 */
static void
link_shader(struct pipe_context *pipe, void **shaders)
{
   if (!pipe->debug.debug_message)
      mygpu_guess_variants(mygpu_bound_of(pipe), (void *)shaders);
}

static void
bind_shader(struct pipe_context *pipe, mesa_shader_stage type, void *cso)
{
   struct mygpu_bound *bound = mygpu_bound_of(pipe);

   /* Mesa unbinds the optional stages again and again. */
   if (cso || bound->stages[type].shader)
      bound->dirty |= MYGPU_STAGE_DIRTY(type, MYGPU_STAGE_DIRTY_ALL);
   bound->stages[type].shader = cso;
}

#define DEFINE_BIND(name, stage)                                               \
   static void bind_##name##_state(struct pipe_context *pipe, void *cso)       \
   {                                                                           \
      bind_shader(pipe, MESA_SHADER_##stage, cso);                             \
   }

DEFINE_BIND(vs, VERTEX)
DEFINE_BIND(tcs, TESS_CTRL)
DEFINE_BIND(tes, TESS_EVAL)
DEFINE_BIND(gs, GEOMETRY)
DEFINE_BIND(fs, FRAGMENT)
DEFINE_BIND(compute, COMPUTE)

void
mygpu_init_shader_functions(struct pipe_context *pipe)
{
   pipe->create_vs_state = create_shader_state;
   pipe->create_tcs_state = create_shader_state;
   pipe->create_tes_state = create_shader_state;
   pipe->create_gs_state = create_shader_state;
   pipe->create_fs_state = create_shader_state;
   pipe->create_compute_state = create_compute_state;
   pipe->link_shader = link_shader;

   pipe->bind_vs_state = bind_vs_state;
   pipe->bind_tcs_state = bind_tcs_state;
   pipe->bind_tes_state = bind_tes_state;
   pipe->bind_gs_state = bind_gs_state;
   pipe->bind_fs_state = bind_fs_state;
   pipe->bind_compute_state = bind_compute_state;

   pipe->delete_vs_state = delete_shader_state;
   pipe->delete_tcs_state = delete_shader_state;
   pipe->delete_tes_state = delete_shader_state;
   pipe->delete_gs_state = delete_shader_state;
   pipe->delete_fs_state = delete_shader_state;
   pipe->delete_compute_state = delete_shader_state;
}

static void
set_max_shader_compiler_threads(struct pipe_screen *screen, unsigned threads)
{
   mygpu_workers_limit(&mygpu_screen(screen)->shared.programs.workers, threads);
}

static bool
is_compilation_finished(struct pipe_screen *screen, void *shader,
                        mesa_shader_stage type)
{
   return !mygpu_guess_is_pending(shader);
}

void
mygpu_init_screen_shader_functions(struct pipe_screen *screen)
{
   screen->set_max_shader_compiler_threads = set_max_shader_compiler_threads;
   screen->is_parallel_shader_compilation_finished = is_compilation_finished;
}
