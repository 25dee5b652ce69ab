/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* How the CPU time from GLSL to machine code grows with a shader's length. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "app.h"

/* The best counts. */
#define RUNS 5

/* The fragment shader has a line for each number below a count. */
static const struct shape {
   const char *name;
   int first_count;
   const char *start, *line, *end;
} shapes[] = {
   {"straight", 100, "", "a = a.yx * a.x + u.xy * %d.5;\n", ""},
   {"branches", 100, "", "if (a.y > %d.0) a = a.yx * a.x + u.xy;\n", ""},
   {"calls", 50, "",
    "if (a.y > %d.0) a = sqrt(sin(a.yx * u.xy) + cos(a)) * exp2(a.x);\n", ""},
   {"else", 50, "", "if (a.y > %d.0) a = sin(a); else a = cos(a.yx + u.xy);\n",
    ""},
   {"else if", 10, "", "if (u.x == %1$d.0) a = sin(a * %1$d.0); else\n",
    "a = -a;\n"},
   {"switch", 50, "switch (int(u.x)) {\n",
    "case %1$d: a.x = sin(a.x * %1$d.0); break;\n", "}\n"},
   {"return", 20, "c = u;\n",
    "if (a.x > u.z + %d.0) return; a = a.yx * u.xy;\n", ""},
   {"continue", 30, "while (a.y < u.w) {\n",
    "a = a.yx * u.xy; if (a.x > %d.0) continue;\n", "}\n"},
   {"loops", 10, "", "for (int i = 0; i < 3; i++) a = a.yx * u.xy + %d.0;\n",
    ""},
   {"functions", 20, "", "a = f(a + %d.0);\n", ""},
   {"table", 300, "const float t[] = float[](\n", "%d.5,\n",
    "0.0);\na.x = t[int(a.x)];\n"},
};

static double
cpu_ms(void)
{
   struct timespec now;

   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static char *
write_shader(const struct shape *shape, int count)
{
   char *text;
   size_t size;
   FILE *out = open_memstream(&text, &size);

   fprintf(out,
           "uniform vec4 u; out vec4 c;\n"
           "vec2 f(vec2 a) { if (a.x > u.z) return a.yx; return a * u.xy; }\n"
           "void main() { vec2 a = gl_FragCoord.xy;\n%s",
           shape->start);
   for (int i = 0; i < count; i++)
      fprintf(out, shape->line, i);
   fprintf(out, "%sc = vec4(a, 0, 1); }\n", shape->end);
   fclose(out);
   return text;
}

struct timing {
   double link, draw;
};

/* The draw compiles the variant, and is never flushed. */
static struct timing
measure(const struct shape *shape, int count)
{
   char *fragment = write_shader(shape, count);
   const double start = cpu_ms();

   USE_SHADERS(.fragment = fragment,
               .vertex =
                  GLSL(void main() { gl_Position = vec4(gl_VertexID);
   }));

   const double linked = cpu_ms();

   glDrawArrays(GL_TRIANGLES, 0, 3);
   free(fragment);
   return (struct timing){linked - start, cpu_ms() - linked};
}

static void
keep_best(const struct shape *shape, int count, struct timing *best)
{
   app_open_gl(4, 4, 0);
   APP_GL(glMaxShaderCompilerThreadsKHR)(0);

   /* This pays for what only a process's first shader needs. */
   measure(shape, 1);

   const struct timing timing = measure(shape, count);

   if (timing.link + timing.draw < best->link + best->draw)
      *best = timing;
}

/* In one process, only the short shaders would find their memory mapped. */
static struct timing
best_in_new_processes(const struct shape *shape, int count)
{
   struct timing *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);

   *shared = (struct timing){INFINITY, INFINITY};
   fflush(stdout);

   for (unsigned run = 0; run < RUNS; run++) {
      int status;

      if (fork() == 0) {
         keep_best(shape, count, shared);
         _exit(0);
      }
      if (wait(&status) < 0 || status)
         app_fail("%s with %d lines failed", shape->name, count);
   }

   const struct timing best = *shared;
   munmap(shared, sizeof(*shared));
   return best;
}

int
main(void)
{
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   puts("shape       lines  link, ms  draw, ms  growth");

   for (const struct shape *s = shapes; s < shapes + APP_LENGTH(shapes); s++) {
      double before = 0;

      for (int n = s->first_count; n <= 100 * s->first_count; n *= 10) {
         const struct timing best = best_in_new_processes(s, n);

         printf("%-9s %7d %9.1f %9.1f", s->name, n, best.link, best.draw);
         if (before > 0)
            printf(" %7.1f", (best.link + best.draw) / before);
         putchar('\n');
         before = best.link + best.draw;
      }
   }

   return 0;
}
