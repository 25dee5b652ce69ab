/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "count_compiles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app.h"

static FILE *captured;
static int saved;

void
compiles_enable(void)
{
   setenv("MYGPU_COMPILER_DEBUG", "time", 1);
}

void
compiles_begin(void)
{
   captured = tmpfile();
   saved = dup(STDERR_FILENO);
   if (!captured || saved < 0)
      app_fail("cannot capture stderr");
   dup2(fileno(captured), STDERR_FILENO);
}

unsigned
compiles_end(void)
{
   unsigned count = 0;

   dup2(saved, STDERR_FILENO);
   close(saved);

   rewind(captured);
   for (char line[256]; fgets(line, sizeof(line), captured);) {
      if (strstr(line, "back end:") == line)
         count++;
      else
         fputs(line, stderr);
   }
   fclose(captured);
   return count;
}
