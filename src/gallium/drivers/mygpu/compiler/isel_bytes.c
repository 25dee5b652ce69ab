/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Masks, shifts and sums that only move whole bytes about. Remembering where
 * each byte came from turns a chain of them into one PRMT, and the packing of
 * four bytes into three.
 */

#include "isel_bytes.h"

#include "isel.h"

/* In a selector: the byte's sign, rather than the byte. */
#define SIGN 8

/* A byte of a value, or zero if there is no value. */
struct byte {
   uint32_t value;
   uint8_t selector;
};

struct byte_map {
   struct byte bytes[4];
   bool known;
};

static struct byte_map
map_of(const struct isel *ctx, mgc_operand x)
{
   const uint32_t value = x.value[0];
   const struct byte_map *maps = ctx->byte_maps.data;

   if (value < util_dynarray_num_elements(&ctx->byte_maps, struct byte_map) &&
       maps[value].known)
      return maps[value];

   return (struct byte_map){{{value, 0}, {value, 1}, {value, 2}, {value, 3}},
                            false};
}

static mgc_operand
remember(struct isel *ctx, mgc_operand x, struct byte_map map)
{
   const struct byte_map unknown = {0};

   while (util_dynarray_num_elements(&ctx->byte_maps, struct byte_map) <=
          x.value[0])
      util_dynarray_append(&ctx->byte_maps, unknown);

   map.known = true;
   *util_dynarray_element(&ctx->byte_maps, struct byte_map, x.value[0]) = map;
   return x;
}

/* Emits one PRMT for some of the bytes, if they have at most two sources. */
static bool
permute(struct isel *ctx, const struct byte_map *map, unsigned mask,
        mgc_operand *result)
{
   uint32_t sources[2] = {0};
   unsigned count = 0, selectors = 0;

   u_foreach_bit(i, mask) {
      const struct byte byte = map->bytes[i];
      unsigned source = 0;

      while (source < count && sources[source] != byte.value)
         source++;
      if (source == 2)
         return false;

      count = MAX2(count, source + 1);
      sources[source] = byte.value;
      selectors |= (byte.selector + 4 * source) << (4 * i);
   }

   mgc_operand src[2];
   for (unsigned i = 0; i < 2; i++)
      src[i] = sources[i] ? mgc_ssa(SM90_FILE_GPR, sources[i]) : mgc_imm(0);

   *result =
      count == 1 && !sources[0]
         ? mgc_imm(0)
         : MGC_GPR(&ctx->b, SM90_OP_PRMT, {src[0], mgc_imm(selectors), src[1]});
   return true;
}

static mgc_operand
build(struct isel *ctx, struct byte_map map)
{
   mgc_operand result, low, high;

   if (!permute(ctx, &map, 0xf, &result)) {
      permute(ctx, &map, 0x3, &low);
      permute(ctx, &map, 0xc, &high);
      result = MGC_GPR(&ctx->b, SM90_OP_PRMT, {low, mgc_imm(0x7610), high});
   }

   return result.value[0] ? remember(ctx, result, map) : result;
}

static unsigned
count_sources(const struct byte_map *map)
{
   unsigned count = 0;

   for (unsigned i = 0; i < 4; i++) {
      unsigned first = 0;
      while (map->bytes[first].value != map->bytes[i].value)
         first++;
      count += first == i;
   }
   return count;
}

static struct byte_map
rearrange(struct byte_map from, unsigned selectors)
{
   struct byte_map map = {.known = from.known};

   for (unsigned i = 0; i < 4; i++) {
      const unsigned selector = selectors >> (4 * i) & 0xf;

      if (selector != ISEL_ZERO_BYTE && from.bytes[selector % 4].value) {
         map.bytes[i] = from.bytes[selector % 4];
         map.bytes[i].selector |= selector & SIGN;
      }
   }
   return map;
}

mgc_operand
isel_move_bytes(struct isel *ctx, mgc_operand x, unsigned selectors,
                const struct mgc_template *plain)
{
   if (!x.value[0] && plain)
      return mgc_define(&ctx->b, mgc_emit(&ctx->b, plain), 0, SM90_FILE_GPR, 1);

   x = mgc_in_register(&ctx->b, x);

   const struct byte_map from = map_of(ctx, x);
   const struct byte_map map = rearrange(from, selectors);
   bool same = true;

   for (unsigned i = 0; i < 4; i++) {
      same &= map.bytes[i].value == from.bytes[i].value &&
              map.bytes[i].selector == from.bytes[i].selector;
   }

   if (same)
      return x;
   if (from.known && count_sources(&map) <= 2)
      return build(ctx, map);

   /* Shifts and masks fold into their neighbours, which PRMT does not. */
   const struct mgc_template prmt = {.op = SM90_OP_PRMT,
                                     .src = {x, mgc_imm(selectors)}};
   struct mgc_instr *I = mgc_emit(&ctx->b, plain ? plain : &prmt);
   return remember(ctx, mgc_define(&ctx->b, I, 0, SM90_FILE_GPR, 1), map);
}

mgc_operand
isel_merge_bytes(struct isel *ctx, const struct mgc_template *plain)
{
   const mgc_operand x = plain->src[0], y = plain->src[1];
   const struct byte_map other = map_of(ctx, y);
   struct byte_map map = map_of(ctx, x);
   bool disjoint = map.known && other.known && !x.neg && !y.neg, full = true;

   for (unsigned i = 0; i < 4; i++) {
      disjoint &= !map.bytes[i].value || !other.bytes[i].value;
      if (!map.bytes[i].value)
         map.bytes[i] = other.bytes[i];
      full &= map.bytes[i].value != 0;
   }

   if (disjoint && (full || count_sources(&map) <= 2))
      return build(ctx, map);

   const mgc_operand result =
      mgc_define(&ctx->b, mgc_emit(&ctx->b, plain), 0, SM90_FILE_GPR, 1);
   return disjoint ? remember(ctx, result, map) : result;
}

mgc_operand
isel_pack_bytes(struct isel *ctx, const mgc_operand *parts, unsigned count)
{
   const unsigned size = 4 / count;
   struct byte_map map = {0};

   for (unsigned i = 0; i < count; i++) {
      if (!mgc_is_imm(parts[i], 0)) {
         const struct byte_map part =
            map_of(ctx, mgc_in_register(&ctx->b, parts[i]));
         memcpy(&map.bytes[i * size], part.bytes, size * sizeof(struct byte));
      }
   }
   return build(ctx, map);
}

mgc_operand
isel_permute_bytes(struct isel *ctx, mgc_operand low, mgc_operand high,
                   uint32_t selectors)
{
   const struct byte_map from[2] = {
      map_of(ctx, mgc_in_register(&ctx->b, low)),
      map_of(ctx, mgc_in_register(&ctx->b, high)),
   };
   struct byte_map map = {0};

   for (unsigned i = 0; i < 4; i++) {
      const uint8_t selector = selectors >> (8 * i);

      assert(selector < 8 || selector == 12);
      if (selector < 8)
         map.bytes[i] = from[selector / 4].bytes[selector % 4];
   }
   return build(ctx, map);
}

bool
isel_match_widened_bytes(struct isel *ctx, mgc_operand x, mgc_operand *source,
                         bool *high)
{
   const struct byte_map map = map_of(ctx, x);
   const struct byte first = map.bytes[0], second = map.bytes[2];

   if (!first.value || !second.value || map.bytes[1].value ||
       map.bytes[3].value)
      return false;

   /* The same byte of two words. Their next bytes will want this PRMT too. */
   if (first.selector == second.selector && first.selector < SIGN) {
      const unsigned even = first.selector & 2;

      *source = build(ctx, (struct byte_map){{{first.value, even},
                                              {second.value, even},
                                              {first.value, even + 1},
                                              {second.value, even + 1}}});
      *high = first.selector & 1;
      return true;
   }

   *source = mgc_ssa(SM90_FILE_GPR, first.value);
   *high = first.selector == 2;
   return second.value == first.value && (first.selector == 0 || *high) &&
          second.selector == first.selector + 1;
}

void
isel_note_small_load(struct isel *ctx, mgc_operand x, unsigned bytes)
{
   struct byte_map map = {0};

   for (unsigned i = 0; i < bytes; i++)
      map.bytes[i] = (struct byte){x.value[0], i};
   remember(ctx, x, map);
}

bool
isel_is_byte(const struct isel *ctx, mgc_operand x)
{
   const struct byte_map map = map_of(ctx, x);

   return map.known && map.bytes[0].value && !map.bytes[1].value &&
          !map.bytes[2].value && !map.bytes[3].value;
}
