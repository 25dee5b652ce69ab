/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Chooses a device, points the GL loaders at this prefix, and runs a command.
 */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mygpu_version.h>

#include "run.h"

#define CONNECTIONS "CUDA_DEVICE_MAX_CONNECTIONS"

static const char usage[] =
   "Usage: mygpu-run [--device auto|cuda|drm|sim] COMMAND [ARGUMENT]...\n"
   "   or: mygpu-run [--device ...] --env | --check | --version\n"
   "Runs an EGL or GLX program on mygpu, and exits with its status.\n"
   "\n"
   "  auto  a Hopper GPU, or with no NVIDIA GPU the simulator (the default)\n"
   "  cuda  a Hopper GPU under NVIDIA's driver\n"
   "  drm   a Hopper GPU under nouveau\n"
   "  sim   the simulator\n"
   "\n"
   "  --env    print the variables that do the same, as NAME=VALUE lines\n"
   "  --check  say which device would be used and why, probe its launches,\n"
   "           and draw a test frame\n"
   "\n"
   "MYGPU_DEVICE sets the default device.\n";

enum action {
   RUN,
   PRINT_ENV = 'e',
   CHECK = 'c',
   TEST_FRAME = 't',
   DUMP_ENV = 'z',
};

static enum action action;

static void PRINTFLIKE(1, 2) __attribute__((noreturn))
fail(const char *format, ...)
{
   va_list args;
   va_start(args, format);
   fputs("mygpu-run: ", stderr);
   vfprintf(stderr, format, args);
   fputc('\n', stderr);
   va_end(args);
   exit(EXIT_OWN_ERROR);
}

static enum mygpu_target_kind
parse_options(int argc, char **argv)
{
   static const struct option options[] = {
      {"device", required_argument, NULL, 'd'},
      {"env", no_argument, NULL, PRINT_ENV},
      {"check", no_argument, NULL, CHECK},
      /* The last part of --check, in the new environment. */
      {"test-frame", no_argument, NULL, TEST_FRAME},
      /* For mygpu.enable(): all that a command would get, as env -0 prints. */
      {"dump-env", no_argument, NULL, DUMP_ENV},
      {"version", no_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };

   const char *name = getenv("MYGPU_DEVICE");
   if (!name || !name[0])
      name = "auto";

   for (int c; (c = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
      if (c == 'h' || c == 'v') {
         fputs(c == 'h' ? usage : "mygpu-run " MYGPU_VERSION "\n", stdout);
         exit(EXIT_SUCCESS);
      }
      if (c == '?')
         fail("see mygpu-run --help");

      if (c == 'd')
         name = optarg;
      else
         action = c;
   }

   enum mygpu_target_kind kind;
   if (!mygpu_target_parse_kind(name, &kind))
      fail("unknown device '%s': use auto, cuda, drm or sim", name);
   if (action == RUN && optind == argc)
      fail("no command given: see mygpu-run --help");
   if (action != RUN && optind != argc)
      fail("--env and --check take no command");
   return kind;
}

static enum mygpu_target_kind
choose_device(enum mygpu_target_kind kind)
{
   if (kind == MYGPU_TARGET_SIM)
      return kind;

   struct mygpu_targets targets;
   const bool found = mygpu_targets_find(kind, &targets);
   if (found && targets.gpus[0].kind != MYGPU_TARGET_SIM)
      return targets.gpus[0].kind;

   if (kind != MYGPU_TARGET_AUTO)
      fail("no %s device: %s", mygpu_target_kind_name(kind), targets.error);

   /* A job that was given a GPU should not spend its time simulating one. */
   if (targets.problem > MYGPU_NO_GPU)
      fail("%s. For the simulator, use --device sim", targets.error);

   fprintf(stderr, "mygpu-run: %s, so using the simulator, which is slow\n",
           targets.error);
   return MYGPU_TARGET_SIM;
}

/* This program is PREFIX/bin/mygpu-run, wherever that has been moved. */
static char *
find_prefix(void)
{
   char *path = realpath("/proc/self/exe", NULL);
   if (!path)
      fail("cannot find my own path: %s", strerror(errno));

   for (unsigned i = 0; i < 2; i++) {
      char *slash = strrchr(path, '/');
      if (slash)
         *slash = '\0';
   }

   if (strpbrk(path, ":;"))
      fail("search paths cannot hold ':' or ';', so move %s", path);
   return path;
}

static const char *
installed(const char *prefix, const char *name)
{
   static char path[PATH_MAX];

   snprintf(path, sizeof(path), "%s/%s", prefix, name);
   if (access(path, R_OK))
      fail("the installation is incomplete: %s: %s", path, strerror(errno));
   return path;
}

/* Quoted, where it must be, as both shells and Dockerfiles read it. */
static void
print_variable(const char *name, const char *value)
{
   const char *quote = strpbrk(value, " \t\"'\\$`&|;<>()*?[#~") ? "\"" : "";

   printf("%s=%s", name, quote);
   for (; *value; value++)
      printf(strchr("\"\\$`", *value) ? "\\%c" : "%c", *value);
   printf("%s\n", quote);
}

static void
set(const char *name, const char *value)
{
   if (action == PRINT_ENV)
      print_variable(name, value);
   else if (setenv(name, value, 1))
      fail("cannot set %s: %s", name, strerror(errno));
}

/* A line of --env cannot unset a variable, but an empty one does no harm. */
static void
unset(const char *name)
{
   if (action == PRINT_ENV && getenv(name))
      print_variable(name, "");
   unsetenv(name);
}

static bool
list_has(const char *list, const char *entry)
{
   const size_t length = strlen(entry);

   for (const char *at = list; at; at = strchr(at, ':')) {
      at += *at == ':';
      if (strncmp(at, entry, length) == 0 && (!at[length] || at[length] == ':'))
         return true;
   }
   return false;
}

/* Unlike set, this prints nothing, as a list may grow several times. */
static void
add_to_list(const char *name, const char *entry, bool in_front)
{
   const char *old = getenv(name) ?: "";
   char *list;

   if (list_has(old, entry))
      return;

   if (asprintf(&list, "%s%s%s", in_front ? entry : old, old[0] ? ":" : "",
                in_front ? old : entry) < 0 ||
       setenv(name, list, 1))
      fail("out of memory");
   free(list);
}

/* A package has a folder for each library that the system may lack, such as
 * libEGL. A search path comes before the system's own folders, so only those
 * that it does lack are added.
 */
static void
add_spare_libraries(const char *prefix)
{
   char path[PATH_MAX];
   struct dirent **entries;

   snprintf(path, sizeof(path), "%s/lib/spare", prefix);
   const int count = scandir(path, &entries, NULL, alphasort);

   for (int i = 0; i < count; i++) {
      const char *name = entries[i]->d_name;

      if (name[0] != '.' && !dlopen(name, RTLD_LAZY)) {
         snprintf(path, sizeof(path), "%s/lib/spare/%s", prefix, name);
         add_to_list("LD_LIBRARY_PATH", path, false);
      }
      free(entries[i]);
   }
   if (count >= 0)
      free(entries);
}

static void
select_driver(const char *prefix)
{
   installed(prefix, "lib/libEGL_mygpu.so.0");
   add_to_list("LD_LIBRARY_PATH", installed(prefix, "lib"), true);
   set("__EGL_VENDOR_LIBRARY_FILENAMES",
       installed(prefix, "share/glvnd/egl_vendor.d/50_mygpu.json"));
   set("__GLX_VENDOR_LIBRARY_NAME", "mygpu");
   set("GBM_BACKENDS_PATH", installed(prefix, "lib/gbm"));

   /* Mesa's loader for software drivers needs no DRM node and no help from the
    * X server, so every device takes that way. Rendering is still the GPU's.
    */
   set("LIBGL_ALWAYS_SOFTWARE", "1");

   /* These would send Mesa looking for another driver. */
   unset("GALLIUM_DRIVER");
   unset("MESA_LOADER_DRIVER_OVERRIDE");
   unset("LIBGL_ALWAYS_INDIRECT");
   unset("GBM_BACKEND");
}

/* It goes last, because a sanitizer's run time must stay first. A space would
 * split the path, but the library is on the search path too.
 */
static void
preload(const char *prefix, const char *library)
{
   const char *path = installed(prefix, library);
   const char *name = strrchr(path, '/') + 1;

   if (!strstr(getenv("LD_PRELOAD") ?: "", name))
      add_to_list("LD_PRELOAD", strchr(path, ' ') ? name : path, false);
}

static bool
asks_for_osmesa(const char *variable)
{
   return strcasecmp(getenv(variable) ?: "", "osmesa") == 0;
}

static void
prepare_environment(enum mygpu_target_kind kind)
{
   char *prefix = find_prefix();

   select_driver(prefix);
   add_spare_libraries(prefix);
   set("LD_LIBRARY_PATH", getenv("LD_LIBRARY_PATH"));

   /* conda's Python looks among its own libraries before the search path. */
   const bool osmesa =
      asks_for_osmesa("MUJOCO_GL") || asks_for_osmesa("PYOPENGL_PLATFORM");
   if (osmesa)
      preload(prefix, "lib/libOSMesa.so");
   if (kind == MYGPU_TARGET_SIM)
      preload(prefix, "lib/libmygpu_sim.so");
   if (osmesa || kind == MYGPU_TARGET_SIM)
      set("LD_PRELOAD", getenv("LD_PRELOAD"));

   /* CUDA spreads streams over this many hardware queues, 8 by default, and
    * streams that share one may wait for each other. 32 is the most.
    */
   if (kind == MYGPU_TARGET_CUDA || kind == MYGPU_TARGET_AUTO)
      set(CONNECTIONS, getenv(CONNECTIONS) ?: "32");
   set("MYGPU_DEVICE", mygpu_target_kind_name(kind));
   free(prefix);
}

static int
run(char *const *command)
{
   fflush(stdout);
   execvp(command[0], command);

   const int error = errno;
   fprintf(stderr, "mygpu-run: %s: %s\n", command[0], strerror(error));
   return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool
succeeds(char *const *command)
{
   int status;

   fflush(stdout);
   const pid_t child = fork();
   if (child == 0)
      _exit(run(command));
   return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int
check(enum mygpu_target_kind kind)
{
   report_devices();
   fflush(stdout);

   const enum mygpu_target_kind chosen = choose_device(kind);
   printf("device: %s, %s\n", mygpu_target_kind_name(chosen),
          kind == chosen ? "as asked"
                         : "the first of cuda, drm and sim that is usable");

   char *prefix = find_prefix();
   prepare_environment(chosen);

   const bool launches_work = succeeds((char *[]){
      (char *)installed(prefix, "bin/mygpu-probe"), "launches", NULL});
   const bool frame_is_right =
      succeeds((char *[]){"/proc/self/exe", "--test-frame", NULL});

   free(prefix);
   return launches_work && frame_is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}

int
main(int argc, char **argv)
{
   const enum mygpu_target_kind kind = parse_options(argc, argv);

   switch (action) {
   case PRINT_ENV:
      /* An image is often built where there is no GPU, so nothing is probed. */
      prepare_environment(kind);
      return EXIT_SUCCESS;
   case DUMP_ENV:
      prepare_environment(choose_device(kind));
      for (char **entry = environ; *entry; entry++)
         printf("%s%c", *entry, '\0');
      return EXIT_SUCCESS;
   case CHECK:
      return check(kind);
   case TEST_FRAME:
      return draw_test_frame() ? EXIT_SUCCESS : EXIT_FAILURE;
   default:
      prepare_environment(choose_device(kind));
      return run(&argv[optind]);
   }
}
