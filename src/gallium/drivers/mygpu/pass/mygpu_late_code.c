/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#include "mygpu_late_code.h"

#include "abi/cull.h"
#include "shader/mygpu_live_shaders.h"

/* It holds a reference to the variant's shader, which the program may delete.
 */
struct late_code {
   const struct mygpu_variant *variant;
   enum mygpu_code_place place;
   uint64_t where;
};

void
mygpu_want_code(struct mygpu_batch *batch, const struct mygpu_variant *variant,
                enum mygpu_code_place place, uint64_t where)
{
   struct late_code *late =
      util_dynarray_grow(&batch->pass->late_code, struct late_code, 1);

   if (!late) {
      batch->out_of_memory = true;
      return;
   }

   *late = (struct late_code){variant, place, where};
   mygpu_hold_shader(variant->shader);
}

static enum mygpu_caller
caller_of(const struct mygpu_variant *variant)
{
   if (variant->shader->nir->info.stage == MESA_SHADER_FRAGMENT)
      return MYGPU_CALLER_TILE;
   return variant->key.culls ? MYGPU_CALLER_CULL : MYGPU_CALLER_GEOMETRY;
}

static void *
upload_at(const struct mygpu_batch *batch, uint64_t address)
{
   void *upload = (void *)mygpu_batch_find_upload(batch, address);

   assert(upload);
   return upload;
}

static void
place_code(const struct mygpu_batch *batch, struct mygpu_recording *pass,
           const struct late_code *late)
{
   const uint64_t code = late->variant->program.code;

   mygpu_note_callee(pass, caller_of(late->variant), late->variant);

   switch (late->place) {
   case MYGPU_CODE_NOWHERE:
      break;
   case MYGPU_CODE_IN_WORD:
      memcpy(upload_at(batch, late->where), &code, sizeof(code));
      break;
   case MYGPU_CODE_IN_SETUP_STATE:
      mygpu_set_input_code(upload_at(batch, late->where), late->variant);
      break;
   case MYGPU_CODE_IN_FRAGMENT_STATE:
      mygpu_set_fragment_code(batch, upload_at(batch, late->where),
                              late->variant);
      break;
   case MYGPU_CODE_IN_CULLED_DRAW:
      util_dynarray_element(&pass->lists[MYGPU_LIST_CULLED],
                            struct mygpu_culled_draw, late->where)
         ->shader = code;
      break;
   }
}

bool
mygpu_place_late_code(struct mygpu_batch *batch, struct mygpu_recording *pass)
{
   util_dynarray_foreach(&pass->late_code, struct late_code, late) {
      /* Without memory, some of the places were never made. */
      if (batch->out_of_memory || !mygpu_wait_for_variant(late->variant))
         return false;

      place_code(batch, pass, late);
   }

   return true;
}

void
mygpu_forget_late_code(struct mygpu_recording *pass)
{
   util_dynarray_foreach(&pass->late_code, struct late_code, late)
      mygpu_release_shader(late->variant->shader);
   util_dynarray_clear(&pass->late_code);
}
