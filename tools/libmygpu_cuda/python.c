/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the Python module cannot do through ctypes. A capsule may be destroyed
 * while an exception is pending or the interpreter ends, so not by Python code.
 */

#include <mygpu_version.h>
#include <stdbool.h>

#include "util/macros.h"

#include "dlpack.h"

/* Of Python's stable ABI. Other programs have none, and never come here. */
#define PYTHON_API extern __attribute__((weak, visibility("default")))
PYTHON_API void *PyCapsule_New(void *pointer, const char *name,
                               void (*destroy)(void *capsule));
PYTHON_API int PyCapsule_IsValid(void *capsule, const char *name);
PYTHON_API void *PyCapsule_GetPointer(void *capsule, const char *name);

#define PLAIN     "dltensor"
#define VERSIONED "dltensor_versioned"

PUBLIC const char mygpu_python_version[] = MYGPU_VERSION;
PUBLIC void *mygpu_python_capsule(void *tensor, bool versioned);

/* A consumer that takes the tensor over renames the capsule. */
static void
destroy_capsule(void *capsule)
{
   if (PyCapsule_IsValid(capsule, PLAIN)) {
      struct dl_managed_tensor *tensor = PyCapsule_GetPointer(capsule, PLAIN);
      tensor->deleter(tensor);
   } else if (PyCapsule_IsValid(capsule, VERSIONED)) {
      struct dl_managed_tensor_versioned *tensor =
         PyCapsule_GetPointer(capsule, VERSIONED);
      tensor->deleter(tensor);
   }
}

void *
mygpu_python_capsule(void *tensor, bool versioned)
{
   return PyCapsule_New(tensor, versioned ? VERSIONED : PLAIN, destroy_capsule);
}
