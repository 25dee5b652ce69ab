/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* GLSL that NVIDIA's driver runs although it is invalid or undefined, and GLSL
 * that is very large.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "client.h"

#define V330 "#version 330\nuniform int n = 3; uniform float x = 0.5;\n"

/* Makes the result green if the condition holds. */
#define MAIN(statements, condition)                                            \
   "void main() { " statements " gl_FragColor = vec4(0, " condition ", 0, 1); }"

static const char plain_vertex[] =
   "attribute vec4 p; void main() { gl_Position = p; }";

static char info_log[1024];

static GLuint
compile(GLenum stage, const char *source)
{
   const GLuint shader = glCreateShader(stage);
   GLint compiled;

   glShaderSource(shader, 1, &source, NULL);
   glCompileShader(shader);
   glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
   glGetShaderInfoLog(shader, sizeof(info_log), NULL, info_log);
   return compiled ? shader : 0;
}

/* Draws over green. There may be a second fragment shader. */
static void
check_green(const char *vertex, const char *fragment, const char *library)
{
   const char *sources[] = {vertex, library, fragment};
   const GLuint program = glCreateProgram();
   uint32_t pixel = 0;

   for (unsigned i = 0; i < APP_LENGTH(sources); i++) {
      const GLenum stage = i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER;

      if (sources[i])
         glAttachShader(program, compile(stage, sources[i]));
   }

   glBindAttribLocation(program, 0, "p");
   glLinkProgram(program);
   glUseProgram(program);
   glClearColor(0, 1, 0, 1);
   glClear(GL_COLOR_BUFFER_BIT);
   glRectf(-1, -1, 1, 1);
   glReadPixels(1, 1, 1, 1, GL_BGRA, GL_UNSIGNED_BYTE, &pixel);
   if (glGetError() || (pixel & 0xffffff) != GREEN)
      app_fail("%s\ngives %08x\n%s", fragment, pixel, info_log);
}

/* Shaders that the cache knows are not compiled, and have no log. */
static void
open_gl(void)
{
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   initialize_first_device();
   open_context();
}

static void
switch_to(EGLenum api, EGLint profile)
{
   const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION,
                            3,
                            EGL_CONTEXT_MINOR_VERSION,
                            2,
                            profile ? EGL_CONTEXT_OPENGL_PROFILE_MASK
                                    : EGL_NONE,
                            profile,
                            EGL_NONE};

   CHECK(eglBindAPI(api));
   EGLContext context = eglCreateContext(display, NULL, NULL, wanted);
   CHECK(context && eglMakeCurrent(display, NULL, NULL, context));
}

static const char *const invalid[] = {
   V330 "#extension GL_ARB_gpu_shader5 : enable\n" MAIN("", "bitCount(n) == 2"),
   "\xef\xbb\xbf" V330 MAIN("", "1"),
   V330 "uniform sampler2D t[4];" MAIN("", "texture(t[n], vec2(0)).a"),
   V330 MAIN("uint u = n;", "u + 1 == 4u"),
   MAIN("float f = 2;", "f * 2 == 4"),
};

static const char extension_in_function[] =
   V330 MAIN("n;\n#extension all : disable\n", "1");

static void GLAPIENTRY
count_errors(GLenum source, GLenum type, GLuint id, GLenum severity,
             GLsizei length, const GLchar *message, const void *count)
{
   *(int *)count += type == GL_DEBUG_TYPE_ERROR;
}

static void
test_invalid_shaders_run_with_a_warning(void)
{
   static int errors;

   open_gl();
   glDebugMessageCallback(count_errors, &errors);
   glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
   glEnable(GL_DEBUG_OUTPUT);

   for (unsigned i = 0; i < APP_LENGTH(invalid); i++) {
      check_green(plain_vertex, invalid[i], NULL);
      CHECK(strstr(info_log, "not valid GLSL") && !strstr(info_log, "error"));
   }
   check_green(plain_vertex, extension_in_function, NULL);
   CHECK(errors == 0);

   /* Only the error that remains is reported, and only once. */
   CHECK(
      !compile(GL_FRAGMENT_SHADER, V330 MAIN("uint u = n; int i = x;", "1")));
   CHECK(errors == 1 && !strstr(info_log, "uint"));
}

/* If int converted to uint, the call would be ambiguous. */
static void
test_valid_shaders_keep_their_meaning(void)
{
   static const char fragment[] =
      V330 "float f(float a) { return 1.0; }"
           "float f(uint a) { return 0.0; }" MAIN("", "f(n)");

   open_gl();
   check_green(plain_vertex, fragment, NULL);
   CHECK(!info_log[0]);
}

/* Khronos's suite demands these refusals. */
static void
test_core_and_es_stay_strict(void)
{
   static const char es[] =
      "#version 300 es\nvoid main() { uint u = gl_VertexID; }";

   open_gl();
   CHECK(!compile(GL_VERTEX_SHADER, es));

   switch_to(EGL_OPENGL_API, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT);
   CHECK(!compile(GL_FRAGMENT_SHADER, extension_in_function));
   for (unsigned i = 0; i < APP_LENGTH(invalid); i++)
      CHECK(compile(GL_FRAGMENT_SHADER, invalid[i]));

   switch_to(EGL_OPENGL_ES_API, 0);
   CHECK(!compile(GL_VERTEX_SHADER, es));
   CHECK(!compile(GL_VERTEX_SHADER, "void main() {}\n#extension all : warn\n"));
}

static void
test_strictness_is_an_option(void)
{
   setenv("allow_glsl_relaxed_desktop", "false", 1);
   open_gl();
   for (unsigned i = 0; i < APP_LENGTH(invalid); i++)
      CHECK(!compile(GL_FRAGMENT_SHADER, invalid[i]));
}

static void
test_unset_values_are_zero(void)
{
   static const char *const shaders[] = {
      V330 MAIN("float s; for (int i = 0; i < 4; i++) s += x;", "s == 2.0"),
      V330 MAIN("float s; if (n > 7) s = x;", "s == 0.0"),
      V330 "float g;" MAIN("g += x;", "g == 0.5"),
      V330 MAIN("float a[8]; a[n] += x;", "a[3] + a[n + 1] == 0.5"),
      V330 "struct S { int i; mat2 m; };" MAIN("S s;", "s.m[1].y + x == 0.5"),
      V330 "void f(out float o) { o += x; }" MAIN("float s; f(s);", "s == 0.5"),
      V330 "out vec4 o; void main() { for (int i = 1; i < n; i++) o.y += x; }",
      V330 "void main() { gl_FragColor.y += 2.0 * x; }",
   };

   open_gl();
   for (unsigned i = 0; i < APP_LENGTH(shaders); i++)
      check_green(plain_vertex, shaders[i], NULL);

   check_green(V330 "in vec4 p; out vec2 v; out float w, a[2];"
                    "void main() { gl_Position = p; v.x = x; a[0] = x; }",
               V330 "in vec2 v; in float w, a[2];" MAIN(
                  "", "v.x + v.y + w + a[0] + a[1] == 1.0"),
               NULL);
}

static void
test_unset_block_members_are_zero(void)
{
   open_gl();
   check_green(V330
               "in vec4 p; out A { vec2 v; float w; } a; out B { vec2 u; };"
               "void main() { gl_Position = p; a.v.x = u.x = x; }",
               V330 "in A { vec2 v; float w; } a; in B { vec2 u; };" MAIN(
                  "", "a.v.x + a.v.y + a.w + u.x + u.y == 1.0"),
               NULL);
}

static void
test_zeros_replace_nothing(void)
{
   open_gl();
   check_green(plain_vertex, V330 "out vec4 o; void main() {}", NULL);
   check_green(plain_vertex,
               "#version 330\n"
               "#extension GL_EXT_shader_framebuffer_fetch : require\n"
               "inout vec4 o; void main() { o.x = 0.0; }",
               NULL);

   /* A global that only one of two shaders initialises, in either order. */
   const char *user = V330 "float g, h;" MAIN("", "g == 0.5 && h == 2.0");
   const char *owner = V330 "float g = x, h = 2.0;";
   check_green(plain_vertex, user, owner);
   check_green(plain_vertex, owner, user);
}

static void
test_derivatives_survive_discard(void)
{
   open_gl();
   check_green(plain_vertex,
               V330 MAIN("float f = gl_FragCoord.x * x; if (f < x) discard;",
                         "dFdx(f * f) == 0.5"),
               NULL);
}

/* Repeats the middle, whose two %d are its number from 1 and the one before. */
static char *
repeat(const char *start, const char *middle, int count, const char *end)
{
   char *text;
   size_t size;
   FILE *file = open_memstream(&text, &size);

   CHECK(file);
   fputs(start, file);
   for (int i = 1; i <= count; i++)
      fprintf(file, middle, i, i - 1);
   fputs(end, file);
   fclose(file);
   return text;
}

static void
check_repeated(const char *start, const char *middle, int count,
               const char *end)
{
   char *text = repeat(start, middle, count, end);

   check_green(plain_vertex, text, NULL);
   free(text);
}

static void *
compile_deep_shaders(void *unused)
{
   static const char *const forms[][3] = {
      {V330 "void main() { gl_FragColor = vec4(x", " + x", "); }"},
      {V330 "void main() { gl_FragColor = vec4(x)", ".wzyx", "; }"},
      {V330 "void main() { if (n > 0", " && n != %d", ") discard; }"},
      {V330 "void main() {", "if (n == %d) discard; else ", "discard; }"},
      {"#version 430\nconst float c = true ? 1.0 : 2.0", " - 1.0", ";"},
   };

   open_gl();
   for (unsigned i = 0; i < APP_LENGTH(forms); i++) {
      char *text = repeat(forms[i][0], forms[i][1], 20000, forms[i][2]);

      CHECK(!compile(GL_FRAGMENT_SHADER, text));
      CHECK(strstr(info_log, "too deep"));
      CHECK(strchr(info_log, '\n') == strrchr(info_log, '\n'));
      free(text);
   }

   check_repeated(V330 "void main() { int a = n", " - %d", 100,
                  "; gl_FragColor = vec4(0, a == -5047, 0, 1); }");

   /* This is not nested, and Mesa must not make it so. */
   check_repeated(V330 "void main() { int a0 = n;", "int a%d = n - a%d;", 2000,
                  "gl_FragColor = vec4(0, a2000 == 3, 0, 1); }");
   close_context();
   return NULL;
}

static void
test_depth_fits_the_stack(void)
{
   static const size_t sizes[] = {256 << 10, 8 << 20};

   for (unsigned i = 0; i < APP_LENGTH(sizes); i++) {
      pthread_attr_t attributes;
      pthread_t thread;

      pthread_attr_init(&attributes);
      CHECK(!pthread_attr_setstacksize(&attributes, sizes[i]));
      CHECK(!pthread_create(&thread, &attributes, compile_deep_shaders, NULL));
      pthread_join(thread, NULL);
      pthread_attr_destroy(&attributes);
   }
}

/* These pass the limits on what NIR's passes remember and nest. */
static void
test_tables_and_switches(void)
{
   open_gl();
   check_repeated(V330 "const int t[] = int[](0", ", %d", 600,
                  ");" MAIN("", "t[n * 150] == 450 && t[7] == 7"));
   check_repeated(V330 "void main() { int t[301]; t[0] = n;",
                  "t[%d] = t[%d] + 1;", 300,
                  "t[n] = 0; gl_FragColor = "
                  "vec4(0, t[3] == 0 && t[4] == 7 && t[300] == 303, 0, 1); }");
   check_repeated(V330 "void main() { int a = 0; switch (n * 30) {",
                  "case %d: a += %d; break;", 100,
                  "} gl_FragColor = vec4(0, a == 89, 0, 1); }");
}

/* Mesa lowers these in groups. Each line reads what the one before declared. */
static void
test_many_returns_and_continues(void)
{
   open_gl();
   check_repeated(V330 "int f(int k) { int a0 = n;",
                  "int a%1$d = a%2$d + 2; if (k == %1$d) return a%1$d;", 100,
                  "return -a100; }" MAIN("", "f(n - 2) == 5 && f(n * 20) == 123"
                                             "&& f(n + 97) == 203"
                                             "&& f(-n) == -203"));
   check_repeated(V330 "int f(int k) { int a = n;",
                  "if (k > 0) { a++; if (k == %d) return a; }", 100,
                  "return 0; }" MAIN("", "f(n * 25) == 78 && f(n * 99) == 0"));
   check_repeated(V330 "void main() { int sum = 0;"
                       "for (int k = 0; k < n * 40; k += 19) { int a0 = n;",
                  "if (k == %1$d) continue; int a%1$d = a%2$d + 1; sum++;", 100,
                  "sum += a100; } gl_FragColor = vec4(0, sum == 686, 0, 1); }");
}

/* All are unrolled in one pass, though each needs the one before. */
static void
test_many_loops(void)
{
   open_gl();
   check_repeated(V330 "void main() { int a = n, i = 0;",
                  "for (i -= 2; i < %d; i++) a += 2;"
                  "do { if (a < 0) break; a--; } while (false);",
                  40, "gl_FragColor = vec4(0, a == 203 && i == 40, 0, 1); }");
}

static void
test_many_calls(void)
{
   open_gl();
   check_repeated(V330 "int f0(inout int a) { return a++; }",
                  "int f%d(inout int a) {"
                  "   if (a > 900) return 0; a++; return f%d(a) + 1; }",
                  200, MAIN("int a = n, b = f200(a);", "a == 204 && b == 403"));
}

/* Past some number of uses, Mesa looks for them in the branch instead. */
static void
test_many_uses(void)
{
   open_gl();
   check_repeated(V330 "void main() { int a = 0; bool on = n > 0;",
                  "if (on) { if (n == %d) a += n * 100; a += on ? 1 : 7; }",
                  100, "gl_FragColor = vec4(0, a == 400, 0, 1); }");
   check_repeated(V330 "void main() { int a = 0;",
                  "const int t%1$d[] = int[](7, 7, 7, %1$d); a += t%1$d[n];",
                  50, "gl_FragColor = vec4(0, a == 1275, 0, 1); }");
}

/* A node that writes very much is known only by the modes that it writes. */
static void
test_a_copy_outlives_many_writes(void)
{
   open_gl();
   check_repeated(
      V330 "int g[301];"
           "void main() { int t[301]; t[n] = 1; g = t;"
           "if (n > 0) { if (n > 1) {",
      "t[%d] = n;", 300,
      "} } gl_FragColor = vec4(0, g[n] == 1 && t[n] == 3, 0, 1); }");
}

static void
test_a_copy_keeps_its_values(void)
{
   open_gl();

   /* From a local to a global. */
   check_green(plain_vertex,
               V330 "int g[2]; int f() { int u[2] = g;"
                    "do u = g; while (false); return u[n - 2]; }" MAIN(
                       "int t[2] = int[](n, 2); t[n - 3] = 5; g = t; t[1] = n;",
                       "f() == 2 && t[1] == 3 && g[0] == 5"),
               NULL);

   /* Through a swap. */
   check_green(plain_vertex,
               V330 MAIN("int t[2] = int[](1, 2), u[2] = int[](3, 4);"
                         "for (int i = 0; i < n; i++) t[i & 1] += u[i & 1]++;"
                         "int w[2] = t; t = u; u = w;",
                         "u[n - 3] == 8 && t[n - 3] == 5"),
               NULL);

   /* Read in one block and written in another, to itself or to a third. */
   for (const char *to = "tu"; *to; to++) {
      char text[512];

      snprintf(text, sizeof(text),
               V330 MAIN("int t[2] = int[](n, 2), u[2]; t[n - 2] = 7;"
                         "int a = t[0], b = t[1]; t[n - 2] = 9;"
                         "for (int i = 0; i < n; i++) t[i & 1]++;"
                         "%1$c[0] = a; %1$c[1] = b;",
                         "%1$c[n - 2] == 7"),
               *to);
      check_green(plain_vertex, text, NULL);
   }
}

/* The time limit gives the loop an exit before t[n] is first used. */
static void
test_an_element_is_shared_with_a_loop(void)
{
   open_gl();
   check_green(plain_vertex,
               V330 MAIN("int t[4] = int[](n, 1, 2, n), a = 0;"
                         "do { a += t[n]; t[a & 1] = a; } while (a < 10);",
                         "t[n] == 3 && a == 12"),
               NULL);
}

static const struct test_case cases[] = {
   {"invalid shaders run", test_invalid_shaders_run_with_a_warning},
   {"valid shaders keep their meaning", test_valid_shaders_keep_their_meaning},
   {"core and ES stay strict", test_core_and_es_stay_strict},
   {"strictness is an option", test_strictness_is_an_option, "overridden"},
   {"unset values are zero", test_unset_values_are_zero},
   {"unset block members are zero", test_unset_block_members_are_zero},
   {"zeros replace nothing", test_zeros_replace_nothing},
   {"derivatives survive discard", test_derivatives_survive_discard},
   {"depth fits the stack", test_depth_fits_the_stack},
   {"large tables and switches", test_tables_and_switches},
   {"many returns and continues", test_many_returns_and_continues},
   {"many loops", test_many_loops},
   {"many calls", test_many_calls},
   {"many uses", test_many_uses},
   {"a copy outlives many writes", test_a_copy_outlives_many_writes},
   {"a copy keeps its values", test_a_copy_keeps_its_values},
   {"an element is shared with a loop", test_an_element_is_shared_with_a_loop},
};

int
main(void)
{
   return RUN_CASES(cases);
}
