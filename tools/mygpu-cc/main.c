/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Compiles shaders with the driver, on the simulated device. Each file gets a
 * process, as Mesa's front ends trust SPIR-V and TGSI to be valid.
 */

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mygpu_version.h>

#include "util/os_file.h"

#include "cc.h"

#define EXIT_USAGE 2

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char usage[] =
   "usage: mygpu-cc [--stats | --nir | --ir[=PASS]] FILE...\n"
   "Compiles shaders to sm_90 code, and prints it with its statistics.\n"
   "\n"
   "FILE is GLSL (.vert, .tesc, .tese, .geom, .frag, .comp), SPIR-V for OpenGL\n"
   "(.spv), TGSI text (.tgsi) or a .shader_test.\n"
   "\n"
   "  --stats      print only the statistics\n"
   "  --nir        print the NIR that the back end starts from\n"
   "  --ir[=PASS]  print the back end's IR after every pass, or after one\n"
   "  --version    print mygpu's version\n";

/* The driver prints to stderr, which the child points at its output. */
static int error_fd = STDERR_FILENO;

void
cc_print_error(const char *format, ...)
{
   va_list args;

   va_start(args, format);
   vdprintf(error_fd, format, args);
   va_end(args);
}

void
cc_fail(const struct source *source, unsigned line, const char *format, ...)
{
   char message[1024];
   va_list args;

   va_start(args, format);
   vsnprintf(message, sizeof(message), format, args);
   va_end(args);

   if (line)
      cc_print_error("%s:%u: error: %s\n", source->path, line, message);
   else
      cc_print_error("%s: error: %s\n", source->path, message);
   exit(EXIT_FAILURE);
}

void
cc_print_statistics(const struct source *source, const char *message)
{
   dprintf(STDOUT_FILENO, "%s - %s\n", source->path, message);
}

unsigned
cc_line_at(const struct source *source, const char *place)
{
   unsigned line = 1;

   for (const char *c = source->text; c < place; c++)
      line += *c == '\n';
   return line;
}

/* Takes out a byte order mark, and makes every line end a line feed. */
static void
clean_text(struct source *source)
{
   const char *from = source->text;
   char *to = source->text;

   if (strlen(from) != source->size)
      cc_fail(source, 0, "this is not UTF-8 text");
   if (strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
      from += strlen(BYTE_ORDER_MARK);

   for (; *from; from++) {
      if (*from != '\r')
         *to++ = *from;
      else if (from[1] != '\n')
         *to++ = '\n';
   }

   *to = '\0';
   source->size = to - source->text;
}

static void
compile(const char *path)
{
   const char *suffix = strrchr(path, '.') ? strrchr(path, '.') : "";
   struct source source = {.path = path};
   struct stat file;

   if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
      cc_fail(&source, 0, "this is a folder");

   source.text = os_read_file(path, &source.size);
   if (!source.text)
      cc_fail(&source, 0, "%s", strerror(errno));

   if (strcasecmp(suffix, ".spv") == 0) {
      cc_compile_spirv(&source);
      return;
   }

   clean_text(&source);
   if (strcasecmp(suffix, ".tgsi") == 0)
      cc_compile_tgsi(&source);
   else if (strcasecmp(suffix, ".shader_test") == 0)
      cc_compile_shader_test(&source);
   else if (cc_is_glsl(path))
      cc_compile_glsl(&source);
   else
      cc_fail(&source, 0, "its suffix names no language: see --help");
}

static void
flush_output(void)
{
   if (fflush(stdout) || ferror(stdout)) {
      cc_print_error("mygpu-cc: error: cannot write the output\n");
      exit(EXIT_FAILURE);
   }
}

/* With a pass, leaves out the IR after the others. Returns if it was seen. */
static bool
copy_output(int fd, const char *pass)
{
   FILE *in = fdopen(fd, "r");
   bool wanted = true, seen = !pass;
   char *line = NULL, name[64];
   size_t size = 0;

   while (in && getline(&line, &size, in) > 0) {
      if (pass && sscanf(line, "After %63[^:]:", name) == 1) {
         wanted = strcmp(name, pass) == 0;
         seen |= wanted;
      }

      if (wanted || strstr(line, " shader: "))
         fputs(line, stdout);
   }

   free(line);
   if (in)
      fclose(in);
   flush_output();
   return seen;
}

static bool
compile_in_child(const char *path, const char *pass)
{
   int ends[2], status;
   const pid_t child = pipe(ends) ? -1 : fork();

   if (child < 0) {
      perror("mygpu-cc");
      exit(EXIT_FAILURE);
   }

   if (child == 0) {
      close(ends[0]);
      dup2(ends[1], STDOUT_FILENO);
      if (getenv("MYGPU_COMPILER_DEBUG")) {
         error_fd = dup(STDERR_FILENO);
         dup2(ends[1], STDERR_FILENO);
      }

      compile(path);
      exit(EXIT_SUCCESS);
   }

   close(ends[1]);
   const bool seen = copy_output(ends[0], pass);
   waitpid(child, &status, 0);

   if (WIFSIGNALED(status)) {
      cc_print_error(
         "%s: error: it is not valid, or meets a compiler bug (%s)\n", path,
         strsignal(WTERMSIG(status)));
   } else if (status == 0 && !seen) {
      cc_print_error("%s: error: no pass '%s' ran: see --ir\n", path, pass);
   }

   return status == 0 && seen;
}

/* Only mygpu-run knows all that the environment must hold to give our driver.
 */
NORETURN static void
restart_on_simulator(int argc, char **argv)
{
   char *self = realpath("/proc/self/exe", NULL), *launcher;
   char **command = calloc(argc + 5, sizeof(*command));

   if (self && command &&
       asprintf(&launcher, "%s/mygpu-run", dirname(strdupa(self))) > 0) {
      memcpy(command,
             (char *[]){launcher, "--device", "sim", self, "--restarted"},
             5 * sizeof(*command));
      memcpy(&command[5], &argv[1], (argc - 1) * sizeof(*command));
      execv(launcher, command);
   }

   perror("mygpu-cc: cannot start the mygpu-run beside it");
   exit(EXIT_FAILURE);
}

static void
add_compiler_flag(const char *flag)
{
   const char *old = getenv("MYGPU_COMPILER_DEBUG");
   char flags[256];

   snprintf(flags, sizeof(flags), "%s,%s", flag, old ? old : "");
   setenv("MYGPU_COMPILER_DEBUG", flags, 1);
}

int
main(int argc, char **argv)
{
   static const struct option options[] = {
      {"stats", no_argument, NULL, 's'},
      {"nir", no_argument, NULL, 'n'},
      {"ir", optional_argument, NULL, 'i'},
      {"restarted", no_argument, NULL, 'r'},
      {"version", no_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   const char *print = "asm", *pass = NULL;
   bool restarted = false;

   for (int c; (c = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
      if (c == 'h' || c == '?') {
         fputs(usage, c == 'h' ? stdout : stderr);
         flush_output();
         return c == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
      }

      if (c == 'v') {
         puts("mygpu-cc " MYGPU_VERSION);
         flush_output();
         return EXIT_SUCCESS;
      }

      if (c == 'r') {
         restarted = true;
         continue;
      }

      print = c == 'n' ? "nir" : c == 'i' ? "ir" : NULL;
      pass = optarg;
   }

   if (optind == argc) {
      fputs(usage, stderr);
      return EXIT_USAGE;
   }

   if (!restarted)
      restart_on_simulator(argc, argv);

   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   setenv("GALLIUM_THREAD", "0", 1);
   if (print)
      add_compiler_flag(print);

   /* Whole lines, so that several of these can share one output. */
   setvbuf(stdout, NULL, _IOLBF, 0);

   bool ok = true;

   for (int i = optind; i < argc; i++)
      ok &= compile_in_child(argv[i], pass);
   return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
