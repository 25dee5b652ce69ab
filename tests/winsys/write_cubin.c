/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* usage: write_cubin REGISTERS. Prints the entry module. */

#include <stdio.h>
#include <stdlib.h>

#include "winsys/mygpu_backend.h"
#include "winsys/mygpu_cubin.h"

int
main(int argc, char **argv)
{
   alignas(8) uint8_t image[MYGPU_CUDA_IMAGE_SIZE];

   if (argc != 2)
      return EXIT_FAILURE;

   mygpu_cuda_write_entry_module(image, strtoul(argv[1], NULL, 10));
   return fwrite(image, sizeof(image), 1, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
