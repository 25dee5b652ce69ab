/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* Our patches let a draw keep state from the draw before. None may be stale. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "client.h"

/* Each draw has a square of pixels to itself. */
#define CELL  2
#define CELLS (SIZE / CELL)

#define SEEDS 4

static GLuint lists, textures[2], other_program;

static unsigned
below(unsigned limit)
{
   return lrand48() % limit;
}

static const GLfloat *
random_vector(void)
{
   static GLfloat vector[4];

   for (unsigned i = 0; i < APP_LENGTH(vector); i++)
      vector[i] = 0.1 + 0.5 * drand48();
   return vector;
}

static void
toggle(GLenum capability)
{
   (glIsEnabled(capability) ? glDisable : glEnable)(capability);
}

static void
toggle_texturing(void)
{
   static const GLenum capabilities[] = {GL_TEXTURE_2D, GL_TEXTURE_GEN_S};
   const GLenum capability = capabilities[below(APP_LENGTH(capabilities))];

   /* Twice for one unit is no change, but once for each of two is. */
   for (unsigned i = 1 + below(3); i > 0; i--) {
      glActiveTexture(GL_TEXTURE0 + below(2));
      toggle(capability);
   }
}

/* The triangle still covers its cell. Scaling moves lighting to eye space. */
static void
move(bool scales)
{
   glLoadIdentity();
   glRotatef(30 * drand48(), drand48(), drand48(), drand48());
   if (scales)
      glScalef(1.1f, 1.2f, 0.9f);
}

static void
change_state(bool scales)
{
   static const GLenum materials[] = {GL_EMISSION, GL_AMBIENT, GL_DIFFUSE,
                                      GL_SPECULAR, GL_SHININESS};
   static const GLbitfield groups[] = {GL_TEXTURE_BIT, GL_ENABLE_BIT,
                                       GL_LIGHTING_BIT, GL_CURRENT_BIT};
   const GLfloat *v = random_vector();
   GLint pushed;

   glGetIntegerv(GL_ATTRIB_STACK_DEPTH, &pushed);
   switch (below(16)) {
   case 0:
      toggle_texturing();
      break;
   case 1:
      toggle(GL_COLOR_MATERIAL);
      break;
   case 2:
      glBindTexture(GL_TEXTURE_2D, textures[below(2)]);
      break;
   case 3:
      glTexGenfv(GL_S, GL_OBJECT_PLANE, v);
      break;
   case 4:
      glTexGenfv(GL_S, GL_EYE_PLANE, v);
      break;
   case 5:
      glLightfv(GL_LIGHT0, GL_POSITION, (GLfloat[]){v[0], v[1], 1, 0});
      break;
   case 6:
      glLightfv(GL_LIGHT0, GL_DIFFUSE, v);
      break;
   case 7:
      glLightModelfv(GL_LIGHT_MODEL_AMBIENT, v);
      break;
   case 8:
   case 9:
      glMaterialfv(GL_FRONT, materials[below(APP_LENGTH(materials))], v);
      break;
   case 10:
      glColor4fv(v);
      break;
   case 11:
      glNormal3fv(v);
      break;
   case 12:
      if (pushed)
         glPopAttrib();
      else
         glPushAttrib(groups[below(APP_LENGTH(groups))]);
      break;
   default:
      move(scales);
      break;
   }
}

static void
cover(bool has_normal)
{
   glBegin(GL_TRIANGLES);
   if (has_normal)
      glNormal3f(0, 0.6f, 0.8f);
   glVertex2f(-5, -5);
   glVertex2f(10, -5);
   glVertex2f(-5, 10);
   glEnd();
}

/* After another program has drawn, Mesa derives and loads everything anew. */
static void
forget_derived_state(void)
{
   glUseProgram(other_program);
   glRectf(0, 0, 0, 0);
   glUseProgram(0);
   toggle(GL_LIGHT7);
   toggle(GL_LIGHT7);
}

static void
set_up_scene(void)
{
   open_context();
   other_program =
      USE_SHADERS(.vertex = "void main() { gl_Position = vec4(0); }");
   glUseProgram(0);

   lists = glGenLists(2);
   glGenTextures(2, textures);
   for (unsigned i = 0; i < 2; i++) {
      uint32_t texels[8];

      for (unsigned j = 0; j < APP_LENGTH(texels); j++)
         texels[j] = mrand48() | 0x80808080;

      glActiveTexture(GL_TEXTURE0 + i);
      glBindTexture(GL_TEXTURE_2D, textures[i]);
      glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, APP_LENGTH(texels), 1, 0,
                   GL_RGBA, GL_UNSIGNED_BYTE, texels);
      glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
      glTexGeni(GL_S, GL_TEXTURE_GEN_MODE,
                i ? GL_EYE_LINEAR : GL_OBJECT_LINEAR);

      glNewList(lists + i, GL_COMPILE);
      cover(i);
      glEndList();
   }

   glMatrixMode(GL_PROJECTION);
   glOrtho(-1, 1, -1, 1, -20, 20);
   glMatrixMode(GL_MODELVIEW);
   glEnable(GL_LIGHTING);
   glEnable(GL_LIGHT0);
   glMaterialf(GL_FRONT, GL_SHININESS, 1);
}

static void
draw_scene(unsigned seed, bool forgets, uint32_t pixels[SIZE][SIZE])
{
   srand48(seed);
   set_up_scene();

   for (unsigned i = 0; i < CELLS * CELLS; i++) {
      /* The space and the list choose the program, so they change seldom. */
      for (unsigned n = below(3); n > 0; n--)
         change_state(i / 32 % 2);
      if (forgets)
         forget_derived_state();

      glViewport(i % CELLS * CELL, i / CELLS * CELL, CELL, CELL);
      glCallList(lists + i / 64 % 2);
   }

   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
   app_check_gl();
   close_context();
}

static void
test_random_changes(void)
{
   initialize_first_device();

   for (unsigned seed = 0; seed < SEEDS; seed++) {
      uint32_t kept[SIZE][SIZE], derived[SIZE][SIZE];
      unsigned differences = 0;

      draw_scene(seed, false, kept);
      draw_scene(seed, true, derived);
      CHECK(memcmp(kept, derived, sizeof(kept)) == 0);

      /* The changes show. */
      for (unsigned y = 0; y < SIZE; y += CELL) {
         for (unsigned x = CELL; x < SIZE; x += CELL)
            differences += kept[y][x] != kept[y][x - CELL];
      }
      CHECK(differences > CELLS * CELLS / 5);
   }
}

/* The driver copies the record of a draw that has only a new range and matrix.
 */
static void
draw_ranges(bool forgets, uint32_t pixels[SIZE][SIZE])
{
   static const GLenum modes[] = {GL_TRIANGLES,      GL_QUADS, GL_TRIANGLE_FAN,
                                  GL_TRIANGLE_STRIP, GL_LINES, GL_POINTS};
   GLfloat vertices[64][2];
   GLubyte indices[2][64];
   GLuint buffers[2];
   GLenum mode = GL_TRIANGLES;
   bool indexed = true;

   srand48(0);
   set_up_scene();
   glDisable(GL_LIGHTING);
   glEnable(GL_BLEND);
   glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
   glClear(GL_COLOR_BUFFER_BIT);

   for (unsigned i = 0; i < APP_LENGTH(vertices); i++) {
      for (unsigned j = 0; j < 2; j++) {
         vertices[i][j] = 0.3 * drand48();
         indices[j][i] = below(32);
      }
   }

   app_bind_buffer(GL_ARRAY_BUFFER, vertices, sizeof(vertices));
   glVertexPointer(2, GL_FLOAT, 0, NULL);
   glEnableClientState(GL_VERTEX_ARRAY);
   for (unsigned i = 0; i < 2; i++)
      buffers[i] = app_bind_buffer(GL_ELEMENT_ARRAY_BUFFER, indices[i], 64);

   for (unsigned i = 0; i < 600; i++) {
      const unsigned first = below(48), count = below(12);

      switch (below(24)) {
      case 0:
      case 1:
         mode = modes[below(APP_LENGTH(modes))];
         break;
      case 2:
         glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[below(2)]);
         break;
      case 3:
         /* Only late, since it changes how the buffer's uses are followed. */
         if (i > 400)
            glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, first, 8, indices[0]);
         break;
      case 4:
         indexed = !indexed;
         break;
      case 5:
      case 6:
      case 7:
         glColor4fv(random_vector());
         break;
      default:
         glLoadIdentity();
         glTranslatef(below(170) / 100.0f - 1, i / 350.0f - 1, 0);
      }

      if (forgets)
         forget_derived_state();
      if (indexed)
         glDrawElementsBaseVertex(mode, count, GL_UNSIGNED_BYTE,
                                  (void *)(uintptr_t)first, below(32));
      else
         glDrawArrays(mode, first, count);
   }

   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
   app_check_gl();
   close_context();
}

static void
test_repeated_draws(void)
{
   uint32_t kept[SIZE][SIZE], derived[SIZE][SIZE];
   unsigned drawn = 0;

   initialize_first_device();
   draw_ranges(false, kept);
   draw_ranges(true, derived);
   CHECK(memcmp(kept, derived, sizeof(kept)) == 0);

   for (unsigned i = 0; i < SIZE * SIZE; i++)
      drawn += kept[i / SIZE][i % SIZE] != 0;
   CHECK(drawn > SIZE * SIZE / 4);
}

static void
open_gl(void)
{
   initialize_first_device();
   open_context();
}

static uint32_t
read_pixel(void)
{
   uint32_t pixel;

   glReadPixels(1, 1, 1, 1, GL_BGRA, GL_UNSIGNED_BYTE, &pixel);
   app_check_gl();
   return pixel;
}

static bool
vectors_equal(const GLfloat a[4], const GLfloat b[4])
{
   return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3];
}

static void
test_list_leaves_values(void)
{
   static const GLfloat color[4] = {0.25f, 0.5f, 0.75f, 1};
   static const GLdouble wide[4] = {1, 2, 3, 4};
   static const GLint whole[4] = {5, 6, 0, 1};
   GLfloat floats[4];
   GLdouble doubles[4];
   GLint ints[4];

   open_gl();
   glEnable(GL_COLOR_MATERIAL);
   glNewList(1, GL_COMPILE);
   glBegin(GL_POINTS);
   for (unsigned i = 0; i < 2; i++) {
      glColor3f(i * color[0], i * color[1], i * color[2]);
      glVertexAttribL4dv(1, wide);
      glVertexAttribI2iv(2, whole);
      glMaterialf(GL_FRONT, GL_SHININESS, 7 * i);
      glVertex2f(0, 0);
   }
   glEnd();
   glEndList();

   glColor4f(0, 0, 0, 0);
   glCallList(1);

   glGetFloatv(GL_CURRENT_COLOR, floats);
   CHECK(vectors_equal(floats, color));
   glGetMaterialfv(GL_FRONT, GL_DIFFUSE, floats);
   CHECK(vectors_equal(floats, color));
   glGetMaterialfv(GL_FRONT, GL_SHININESS, floats);
   CHECK(floats[0] == 7);
   glGetVertexAttribLdv(1, GL_CURRENT_VERTEX_ATTRIB, doubles);
   CHECK(doubles[0] == wide[0] && doubles[3] == wide[3]);
   glGetVertexAttribIiv(2, GL_CURRENT_VERTEX_ATTRIB, ints);
   CHECK(memcmp(ints, whole, sizeof(whole)) == 0);
   app_check_gl();
}

static void
test_values_outside_begin_end(void)
{
   static const GLfloat color[4] = {0.25f, 0.5f, 0.75f, 0.125f};
   GLfloat floats[4];
   GLdouble doubles[4];
   GLint ints[4];

   open_gl();
   glEnable(GL_COLOR_MATERIAL);
   glColor4fv(color);
   glMaterialfv(GL_BACK, GL_SPECULAR, color);
   glTexCoord1f(2);
   glVertexAttribI2i(1, 3, 4);
   glVertexAttribL2d(2, 5, 6);

   glGetMaterialfv(GL_FRONT, GL_AMBIENT, floats);
   CHECK(vectors_equal(floats, color));
   glGetMaterialfv(GL_BACK, GL_SPECULAR, floats);
   CHECK(vectors_equal(floats, color));
   glGetFloatv(GL_CURRENT_TEXTURE_COORDS, floats);
   CHECK(vectors_equal(floats, (GLfloat[]){2, 0, 0, 1}));
   glGetVertexAttribIiv(1, GL_CURRENT_VERTEX_ATTRIB, ints);
   CHECK(memcmp(ints, (GLint[]){3, 4, 0, 1}, sizeof(ints)) == 0);
   glGetVertexAttribLdv(2, GL_CURRENT_VERTEX_ATTRIB, doubles);
   CHECK(doubles[0] == 5 && doubles[1] == 6);
   app_check_gl();
}

static void
test_stored_vertices_keep_color(void)
{
   open_gl();
   glColor3f(0, 1, 0);
   cover(false);
   glColor3f(1, 0, 0);
   CHECK((read_pixel() & 0xffffff) == GREEN);
   cover(false);
   CHECK((read_pixel() & 0xffffff) == RED);
}

static void
test_pop_restores_all_components(void)
{
   open_gl();
   USE_SHADERS(.version = 120, .vertex =
                                  "void main() { gl_Position = gl_Vertex; "
                                  "gl_FrontColor = gl_MultiTexCoord0; }");

   glTexCoord4f(0, 1, 0, 0);
   glPushAttrib(GL_CURRENT_BIT);
   glTexCoord1f(1);
   glPopAttrib();
   cover(false);
   CHECK(read_pixel() == GREEN);
}

static void
random_matrix(GLfloat m[16], bool is_affine)
{
   for (unsigned i = 0; i < 16; i++)
      m[i] = is_affine && i % 4 == 3 ? i == 15 : drand48() - 0.5 + 2 * !(i % 5);
}

static void
test_matrices(void)
{
   open_gl();

   for (unsigned i = 0; i < 100; i++) {
      static const GLdouble plane[4] = {1, -2, 3, -4};
      GLfloat a[16], b[16], m[16];
      GLdouble eye[4];

      random_matrix(a, i % 2);
      random_matrix(b, i % 2);
      glLoadMatrixf(a);
      glMultMatrixf(b);
      glGetFloatv(GL_MODELVIEW_MATRIX, m);

      /* A plane is kept times the inverse. */
      glClipPlane(GL_CLIP_PLANE0, plane);
      glGetClipPlane(GL_CLIP_PLANE0, eye);

      for (unsigned column = 0; column < 4; column++) {
         double back = 0;

         for (unsigned row = 0; row < 4; row++) {
            double sum = 0;

            for (unsigned k = 0; k < 4; k++)
               sum += a[4 * k + row] * b[4 * column + k];
            CHECK(fabs(m[4 * column + row] - sum) < 1e-5);
            back += eye[row] * m[4 * column + row];
         }
         CHECK(fabs(back - plane[column]) < 1e-4);
      }
   }
}

static const struct test_case cases[] = {
   {"random changes draw as if all state were derived anew",
    test_random_changes},
   {"draws that are like the last give the same", test_repeated_draws},
   {"a display list leaves its last values current", test_list_leaves_values},
   {"values outside glBegin become current", test_values_outside_begin_end},
   {"stored vertices keep their colour", test_stored_vertices_keep_color},
   {"glPopAttrib restores all components", test_pop_restores_all_components},
   {"matrix products and inverses", test_matrices},
};

int
main(void)
{
   return RUN_CASES(cases);
}
