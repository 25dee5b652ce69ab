/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* GL takes no TGSI, so this goes to a copy of the driver that is linked in. */

#include <stdio.h>

#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"
#include "sw/null/null_sw_winsys.h"
#include "tgsi/tgsi_parse.h"
#include "tgsi/tgsi_text.h"
#include "util/u_debug.h"

#include "cc.h"
#include "mygpu_public.h"

static void
on_message(void *source, unsigned *id, enum util_debug_type type,
           const char *format, va_list args)
{
   char message[512];

   vsnprintf(message, sizeof(message), format, args);
   if (type == UTIL_DEBUG_TYPE_SHADER_INFO)
      cc_print_statistics(source, message);
}

/* The parser tells only debug builds where it stopped, so look for the shortest
 * beginning that it refuses. Returns 0 if the fault is in none.
 */
static unsigned
find_bad_line(const struct source *source, struct tgsi_token *tokens,
              size_t room)
{
   char *beginning = malloc(source->size + sizeof("\nEND\n"));
   unsigned line = 0;

   for (size_t end = 1; beginning && end <= source->size && !line; end++) {
      if (end < source->size && source->text[end] != '\n')
         continue;

      sprintf(beginning, "%.*s\nEND\n", (int)end, source->text);
      if (beginning[strspn(beginning, " \t\r\n")] != 'E' &&
          !tgsi_text_translate(beginning, tokens, room))
         line = cc_line_at(source, &source->text[end]);
   }

   free(beginning);
   return line;
}

void
cc_compile_tgsi(const struct source *source)
{
   const size_t room = source->size + 64;
   struct tgsi_token *tokens = calloc(room, sizeof(*tokens));

   if (!tokens || !tgsi_text_translate(source->text, tokens, room)) {
      cc_fail(source, tokens ? find_bad_line(source, tokens, room) : 0,
              "this is not valid TGSI");
   }

   const struct pipe_screen_config config = {0};
   struct pipe_screen *screen =
      mygpu_screen_create_sw(null_sw_create(), &config);
   struct pipe_context *pipe =
      screen ? screen->context_create(screen, NULL, 0) : NULL;

   if (!pipe)
      cc_fail(source, 0, "cannot make a context to compile it in");

   const struct pipe_shader_state shader = {PIPE_SHADER_IR_TGSI, tokens};
   const struct pipe_compute_state compute = {PIPE_SHADER_IR_TGSI, tokens};

   pipe->set_debug_callback(pipe, &(struct util_debug_callback){
                                     .debug_message = on_message,
                                     .data = (void *)source,
                                  });

   switch (tgsi_get_processor_type(tokens)) {
   case MESA_SHADER_VERTEX:
      pipe->create_vs_state(pipe, &shader);
      break;
   case MESA_SHADER_FRAGMENT:
      pipe->create_fs_state(pipe, &shader);
      break;
   case MESA_SHADER_COMPUTE:
      pipe->create_compute_state(pipe, &compute);
      break;
   default:
      cc_fail(source, 0, "Mesa converts only VERT, FRAG and COMP to NIR");
   }
}
