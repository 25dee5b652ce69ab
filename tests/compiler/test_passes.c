/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs one pass of the back end on IR, and compares the text of the result.
 * Each argument is a file of cases, which look like this:
 *
 *    # What the case shows
 *    ...the IR before...
 *    => PASS [NUMBER]
 *    ...the IR after, or nothing if it must not change...
 *    (a blank line)
 */

#include "util/memstream.h"
#include "util/os_file.h"
#include "compiler/balance_pipes.h"
#include "compiler/branches.h"
#include "compiler/cse.h"
#include "compiler/dce.h"
#include "compiler/demote_predicates.h"
#include "compiler/legalize.h"
#include "compiler/liveness.h"
#include "compiler/lower_pseudo.h"
#include "compiler/optimize.h"
#include "compiler/predicate_selects.h"
#include "compiler/print.h"
#include "compiler/ra.h"
#include "compiler/schedule_latency.h"
#include "compiler/schedule_pressure.h"
#include "compiler/scoreboards.h"
#include "compiler/stalls.h"
#include "compiler/uniform.h"
#include "compiler/validate.h"
#include "compiler/validate_ra.h"
#include "parse_ir.h"

static void
schedule_for_pressure(struct mgc_shader *s, unsigned gprs)
{
   mgc_schedule_for_pressure(s, gprs);
}

static void
demote_predicates(struct mgc_shader *s)
{
   mgc_demote_predicates(s);
}

static void
allocate_registers(struct mgc_shader *s, unsigned gprs)
{
   mgc_allocate_registers(s, 0, gprs);
   mgc_validate_allocation(s);
}

/* What a pass needs first: the analysis, or the numbering of instructions. */
#define USES     mgc_eliminate_dead_code
#define LIVENESS mgc_compute_liveness

static const struct pass {
   const char *name;
   enum mgc_phase phase;
   void (*prepare)(struct mgc_shader *);
   void (*run)(struct mgc_shader *);
   void (*run_with_limit)(struct mgc_shader *, unsigned);
} passes[] = {
   {"eliminate_repeats", MGC_PHASE_SELECTED, NULL, mgc_eliminate_repeats},
   {"eliminate_dead_code", MGC_PHASE_SELECTED, NULL, mgc_eliminate_dead_code},
   {"optimize", MGC_PHASE_SELECTED, USES, mgc_optimize},
   {"legalize", MGC_PHASE_SELECTED, NULL, mgc_legalize},
   {"use_uniform_datapath", MGC_PHASE_LEGAL, NULL, mgc_use_uniform_datapath},
   {"load_parameters", MGC_PHASE_LEGAL, NULL, mgc_load_parameters},
   {"predicate_selects", MGC_PHASE_LEGAL, USES, mgc_predicate_selects},
   {"lower_reductions", MGC_PHASE_LEGAL, NULL, mgc_lower_reductions},
   {"compute_liveness", MGC_PHASE_LEGAL, NULL, mgc_compute_liveness},
   {"schedule_for_pressure", MGC_PHASE_LEGAL, LIVENESS, NULL,
    schedule_for_pressure},
   {"schedule_for_latency", MGC_PHASE_LEGAL, LIVENESS, NULL,
    mgc_schedule_for_latency},
   {"demote_predicates", MGC_PHASE_LEGAL, LIVENESS, demote_predicates},
   {"allocate_registers", MGC_PHASE_LEGAL, LIVENESS, NULL, allocate_registers},
   {"lower_pseudo_ops", MGC_PHASE_ALLOCATED, NULL, mgc_lower_pseudo_ops},
   {"simplify_branches", MGC_PHASE_MACHINE, NULL, mgc_simplify_branches},
   {"balance_pipes", MGC_PHASE_MACHINE, NULL, mgc_balance_pipes},
   {"schedule_allocated", MGC_PHASE_MACHINE, NULL, mgc_schedule_allocated},
   {"insert_branches", MGC_PHASE_MACHINE, NULL, mgc_insert_branches},
   {"insert_scoreboards", MGC_PHASE_JUMPS, NULL, mgc_insert_scoreboards},
   {"insert_stalls", MGC_PHASE_JUMPS, mgc_insert_scoreboards,
    mgc_insert_stalls},
};

static const struct pass *
find_pass(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(passes); i++) {
      if (!strcmp(passes[i].name, name))
         return &passes[i];
   }

   fprintf(stderr, "there is no pass '%s'\n", name);
   abort();
}

/* Ends the text at the separator, and returns what follows that, or NULL. */
static char *
split(char *text, const char *separator, size_t kept)
{
   char *found = strstr(text, separator);

   if (!found)
      return NULL;
   found[kept] = '\0';
   return found + strlen(separator);
}

static bool
run_case(char *text, unsigned number)
{
   const char *title = text + strlen("# ");
   char *before = split(text, "\n", 0);
   char *command = split(before, "\n=> ", 1);
   const char *after = split(command, "\n", 0);
   const char *limit = split(command, " ", 0);
   const struct pass *pass = find_pass(command);
   struct mgc_shader *s = parse_ir(before, MYGPU_ENTRY_KERNEL, pass->phase);

   if (s->phase <= MGC_PHASE_LEGAL)
      mgc_validate(s, "parsing");
   if (pass->prepare)
      pass->prepare(s);

   if (pass->run)
      pass->run(s);
   else
      pass->run_with_limit(s, strtoul(limit, NULL, 10));

   if (s->phase <= MGC_PHASE_LEGAL)
      mgc_validate(s, pass->name);

   const bool passed = ir_is(s, *after ? after : before);
   printf("%s %u - %s: %s\n", passed ? "ok" : "not ok", number, pass->name,
          title);
   ralloc_free(s);
   return passed;
}

int
main(int argc, char **argv)
{
   unsigned count = 0, failures = 0;

   for (int i = 1; i < argc; i++) {
      char *text = os_read_file(argv[i], NULL);

      if (!text) {
         perror(argv[i]);
         return EXIT_FAILURE;
      }

      for (char *next, *one = text; one; one = next) {
         next = split(one, "\n\n", 1);
         if (strstr(one, "\n=> "))
            failures += !run_case(one, ++count);
      }
      free(text);
   }

   printf("1..%u\n", count);
   return failures || !count ? EXIT_FAILURE : EXIT_SUCCESS;
}
