/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Squeezes a striped texture along s. Filtering must average the stripes that
 * cross s, and with anisotropy keep the ones that cross t.
 */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "app.h"

#define SIZE    64
#define SQUEEZE 8

/* Red alternates with each row, and green with each column. */
static void
make_texture(void)
{
   static uint8_t texels[SIZE][SIZE][4];

   for (int i = 0; i < SIZE * SIZE; i++) {
      const int x = i % SIZE, y = i / SIZE;

      texels[y][x][0] = y % 2 * 255;
      texels[y][x][1] = x % 2 * 255;
   }

   glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, SIZE, SIZE, 0, GL_RGBA,
                GL_UNSIGNED_BYTE, texels);
   glGenerateMipmap(GL_TEXTURE_2D);
   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER,
                   GL_LINEAR_MIPMAP_LINEAR);
   glEnable(GL_TEXTURE_2D);
}

static bool
check(int anisotropy)
{
   static const int corners[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
   static uint8_t pixels[SIZE][SIZE][4];
   bool ok = true;

   glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY, anisotropy);
   glBegin(GL_QUADS);
   for (int i = 0; i < 4; i++) {
      glTexCoord2i(corners[i][0] * SQUEEZE, corners[i][1]);
      glVertex2i(corners[i][0] * 2 - 1, corners[i][1] * 2 - 1);
   }
   glEnd();
   glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
   app_check_gl();

   for (int i = 0; i < SIZE * SIZE; i++) {
      const int x = i % SIZE, y = i / SIZE;
      const int red = anisotropy >= SQUEEZE ? y % 2 * 255 : 128;

      ok &= abs(pixels[y][x][0] - red) <= 2 && abs(pixels[y][x][1] - 128) <= 2;
   }

   printf("%s - anisotropy %d\n", ok ? "ok" : "not ok", anisotropy);
   return ok;
}

int
main(void)
{
   app_open_gl(SIZE, SIZE, 0);
   make_texture();
   printf("1..3\n");

   bool ok = check(1);
   ok &= check(2);
   ok &= check(16);
   return !ok;
}
