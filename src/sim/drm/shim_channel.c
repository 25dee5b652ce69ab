/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs push buffers. Work finishes at once here, but would not on a GPU, so
 * the channel tracks what might still be running or cached, and faults when a
 * command could run into it. Methods that it does not model are faults too.
 */

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "cl906f.h"
#include "clc86f.h"
#include "clc8b5.h"
#include "clcbc0.h"
#include "drf.h"
#include "util/compiler.h"
#include "shim.h"

#define FIRST_ENGINE_METHOD 0x100
#define COPY_SUBCHANNEL     4

#define RUNNING (SHIM_LAUNCH_RUNNING | SHIM_COPY_RUNNING)

static const char *const hazard_names[] = {
   "no wait for the last launch",
   "no wait for the last copy",
   "no flush of the shader data cache",
   "no invalidation of the shader data cache",
   "no invalidation of the constant cache",
   "no invalidation of system memory in L2",
   "no system memory barrier",
};

bool
shim_channel_fault(struct shim_channel *channel, const char *format, ...)
{
   char text[2048];
   va_list args;
   va_start(args, format);
   vsnprintf(text, sizeof(text), format, args);
   va_end(args);

   p_atomic_set(&channel->killed, true);
   sim_host_report("%s", text);
   return false;
}

static bool
check_hazards(struct shim_channel *channel, unsigned hazards, const char *what)
{
   hazards &= channel->hazards;
   return !hazards || shim_channel_fault(channel, "%s with %s", what,
                                         hazard_names[__builtin_ctz(hazards)]);
}

enum shim_engine
shim_engine_of_class(uint32_t class)
{
   return class == HOPPER_COMPUTE_A    ? SHIM_COMPUTE
          : class == HOPPER_DMA_COPY_A ? SHIM_COPY
                                       : SHIM_NO_ENGINE;
}

uint64_t
shim_channel_state64(const struct shim_channel *channel,
                     enum shim_engine engine, unsigned method)
{
   const uint32_t *words = &channel->state[engine][method / 4];
   return (uint64_t)words[0] << 32 | words[1];
}

static bool
unknown_method(struct shim_channel *channel, unsigned method, uint32_t data)
{
   return shim_channel_fault(channel,
                             "unknown method 0x%x (0x%x) on subchannel %u",
                             method, data, channel->subchannel);
}

static bool
set_object(struct shim_channel *channel, uint32_t class)
{
   const enum shim_engine engine = shim_engine_of_class(class);

   if (!channel->created[engine])
      return shim_channel_fault(channel, "class 0x%x was not created", class);
   if ((engine == SHIM_COPY) != (channel->subchannel == COPY_SUBCHANNEL)) {
      return shim_channel_fault(channel, "class 0x%x on subchannel %u", class,
                                channel->subchannel);
   }

   channel->bound[channel->subchannel] = engine;
   return true;
}

static bool
memory_op(struct shim_channel *channel, uint32_t data)
{
   switch (NVVAL_GET(data, NVC86F, MEM_OP_D, OPERATION)) {
   case NVC86F_MEM_OP_D_OPERATION_MEMBAR:
      if (!(channel->hazards & RUNNING))
         channel->hazards &= ~SHIM_UNFENCED_WRITES;
      return true;
   case NVC86F_MEM_OP_D_OPERATION_L2_SYSMEM_INVALIDATE:
      channel->hazards &= ~SHIM_STALE_SYSMEM;
      return true;
   default:
      return unknown_method(channel, NVC86F_MEM_OP_D, data);
   }
}

static bool
host_method(struct shim_channel *channel, unsigned method, uint32_t data)
{
   switch (method) {
   case NVC86F_SET_OBJECT:
      return set_object(channel, data);
   case NVC86F_WFI:
      channel->hazards &= ~RUNNING;
      return true;
   case NVC86F_MEM_OP_D:
      return memory_op(channel, data);
   case NVC86F_NOP:
   case NVC86F_MEM_OP_A:
   case NVC86F_MEM_OP_B:
   case NVC86F_MEM_OP_C:
      return true;
   default:
      return unknown_method(channel, method, data);
   }
}

/* Both forms of the method have these bits in the same places. */
static void
invalidate_caches(struct shim_channel *channel, uint32_t data)
{
   if (NVVAL_GET(data, NVCBC0, INVALIDATE_SHADER_CACHES, INSTRUCTION))
      sim_invalidate_instructions(channel->dev);
   if (NVVAL_GET(data, NVCBC0, INVALIDATE_SHADER_CACHES, CONSTANT))
      channel->hazards &= ~SHIM_STALE_CONSTANTS;

   /* A running launch would fill the cache again. */
   if (NVVAL_GET(data, NVCBC0, INVALIDATE_SHADER_CACHES, DATA) &&
       !(channel->hazards & SHIM_LAUNCH_RUNNING))
      channel->hazards &= ~SHIM_STALE_L1;
}

static bool
launch(struct shim_channel *channel, uint32_t data)
{
   if (!NVDEF_TEST(data, NVCBC0, SEND_SIGNALING_PCAS2_B, PCAS_ACTION, ==,
                   INVALIDATE_COPY_SCHEDULE))
      return unknown_method(channel, NVCBC0_SEND_SIGNALING_PCAS2_B, data);

   const uint64_t qmd = channel->state[SHIM_COMPUTE][NVCBC0_SEND_PCAS_A / 4];
   if (!check_hazards(channel, ~SHIM_UNFENCED_WRITES, "launch") ||
       !shim_qmd_launch(channel, qmd << 8))
      return false;

   channel->hazards |= SHIM_LAUNCH_RUNNING | SHIM_DIRTY_L1 | SHIM_STALE_L1 |
                       SHIM_UNFENCED_WRITES;
   channel->name_size = 0;
   memset(channel->name, 0, sizeof(channel->name));
   return true;
}

static bool
compute_method(struct shim_channel *channel, unsigned method, uint32_t data)
{
   switch (method) {
   case NVCBC0_NO_OPERATION:
      if (channel->name_size + sizeof(data) < sizeof(channel->name)) {
         memcpy(channel->name + channel->name_size, &data, sizeof(data));
         channel->name_size += sizeof(data);
      }
      return true;
   case NVCBC0_WAIT_FOR_IDLE:
      channel->hazards &= ~RUNNING;
      return true;
   case NVCBC0_INVALIDATE_SHADER_CACHES:
      channel->hazards &= ~RUNNING;
      if (NVVAL_GET(data, NVCBC0, INVALIDATE_SHADER_CACHES, FLUSH_DATA))
         channel->hazards &= ~SHIM_DIRTY_L1;
      FALLTHROUGH;
   case NVCBC0_INVALIDATE_SHADER_CACHES_NO_WFI:
      invalidate_caches(channel, data);
      return true;
   case NVCBC0_SEND_SIGNALING_PCAS2_B:
      return launch(channel, data);
   case NVCBC0_INVALIDATE_SKED_CACHES:
   case NVCBC0_SEND_PCAS_A:
   case NVCBC0_SET_SHADER_SHARED_MEMORY_WINDOW_A:
   case NVCBC0_SET_SHADER_SHARED_MEMORY_WINDOW_B:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_WINDOW_A:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_WINDOW_B:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_A:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_B:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_NON_THROTTLED_A:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_NON_THROTTLED_B:
   case NVCBC0_SET_SHADER_LOCAL_MEMORY_NON_THROTTLED_C:
      channel->state[SHIM_COMPUTE][method / 4] = data;
      return true;
   default:
      return unknown_method(channel, method, data);
   }
}

static bool
copy_lines(struct shim_channel *channel, bool multi_line)
{
   const uint32_t *state = channel->state[SHIM_COPY];
   const uint64_t src =
      shim_channel_state64(channel, SHIM_COPY, NVC8B5_OFFSET_IN_UPPER);
   const uint64_t dst =
      shim_channel_state64(channel, SHIM_COPY, NVC8B5_OFFSET_OUT_UPPER);
   const uint64_t src_pitch = state[NVC8B5_PITCH_IN / 4];
   const uint64_t dst_pitch = state[NVC8B5_PITCH_OUT / 4];
   uint64_t size = state[NVC8B5_LINE_LENGTH_IN / 4];
   uint64_t lines = multi_line ? state[NVC8B5_LINE_COUNT / 4] : 1;

   if (src_pitch == size && dst_pitch == size) {
      size *= lines;
      lines = 1;
   }

   for (uint64_t i = 0; i < lines; i++) {
      if (!sim_copy(channel->dev, dst + i * dst_pitch, src + i * src_pitch,
                    size))
         return shim_channel_fault(channel, "%s", sim_fault(channel->dev));
   }
   return true;
}

static bool
launch_copy(struct shim_channel *channel, uint32_t data)
{
   const uint32_t linear = NVDEF(NVC8B5, LAUNCH_DMA, SRC_MEMORY_LAYOUT, PITCH) |
                           NVDEF(NVC8B5, LAUNCH_DMA, DST_MEMORY_LAYOUT, PITCH);
   const uint32_t optional = DRF_SMASK(NVC8B5_LAUNCH_DMA_DATA_TRANSFER_TYPE) |
                             DRF_SMASK(NVC8B5_LAUNCH_DMA_FLUSH_ENABLE) |
                             DRF_SMASK(NVC8B5_LAUNCH_DMA_MULTI_LINE_ENABLE);
   if ((data & ~optional) != linear ||
       NVDEF_TEST(data, NVC8B5, LAUNCH_DMA, DATA_TRANSFER_TYPE, ==, NONE))
      return unknown_method(channel, NVC8B5_LAUNCH_DMA, data);

   if (NVDEF_TEST(data, NVC8B5, LAUNCH_DMA, DATA_TRANSFER_TYPE, ==,
                  NON_PIPELINED))
      channel->hazards &= ~SHIM_COPY_RUNNING;

   if (!check_hazards(channel, RUNNING | SHIM_DIRTY_L1 | SHIM_STALE_SYSMEM,
                      "copy") ||
       !copy_lines(channel,
                   NVVAL_GET(data, NVC8B5, LAUNCH_DMA, MULTI_LINE_ENABLE)))
      return false;

   channel->hazards |= SHIM_COPY_RUNNING | SHIM_STALE_L1 | SHIM_STALE_CONSTANTS;
   if (!NVVAL_GET(data, NVC8B5, LAUNCH_DMA, FLUSH_ENABLE))
      channel->hazards |= SHIM_UNFENCED_WRITES;
   return true;
}

static bool
copy_method(struct shim_channel *channel, unsigned method, uint32_t data)
{
   if (method == NVC8B5_LAUNCH_DMA)
      return launch_copy(channel, data);
   if (method < NVC8B5_OFFSET_IN_UPPER || method > NVC8B5_LINE_COUNT)
      return unknown_method(channel, method, data);

   channel->state[SHIM_COPY][method / 4] = data;
   return true;
}

static bool
run_method(struct shim_channel *channel, unsigned subchannel, unsigned method,
           uint32_t data)
{
   const bool is_host = method < FIRST_ENGINE_METHOD;
   if (is_host && method != NVC86F_SET_OBJECT)
      return host_method(channel, method, data);

   /* The host waits for one engine before it feeds another. */
   if (subchannel != channel->subchannel)
      channel->hazards &= ~RUNNING;
   channel->subchannel = subchannel;

   if (is_host)
      return host_method(channel, method, data);

   switch (channel->bound[subchannel]) {
   case SHIM_COMPUTE:
      return compute_method(channel, method, data);
   case SHIM_COPY:
      return copy_method(channel, method, data);
   default:
      return shim_channel_fault(channel, "no object on subchannel %u",
                                subchannel);
   }
}

/* Runs the packet at the start of the words, and returns its length. */
static uint32_t
run_packet(struct shim_channel *channel, const uint32_t *words, uint32_t left)
{
   const uint32_t header = words[0];
   const unsigned kind = NVVAL_GET(header, NV906F, DMA, SEC_OP);
   const unsigned subc = NVVAL_GET(header, NV906F, DMA, METHOD_SUBCHANNEL);
   const unsigned method = NVVAL_GET(header, NV906F, DMA, METHOD_ADDRESS) * 4;
   const unsigned count = NVVAL_GET(header, NV906F, DMA, METHOD_COUNT);

   if (kind == NV906F_DMA_SEC_OP_IMMD_DATA_METHOD) {
      run_method(channel, subc, method, count);
      return 1;
   }

   const bool increments = kind == NV906F_DMA_SEC_OP_INC_METHOD;
   if ((!increments && kind != NV906F_DMA_SEC_OP_NON_INC_METHOD) || count == 0)
      shim_channel_fault(channel, "bad packet header 0x%08x", header);
   else if (count >= left)
      shim_channel_fault(channel, "packet 0x%08x is cut short", header);

   for (unsigned i = 0; i < count && !channel->killed; i++)
      run_method(channel, subc, method + (increments ? i * 4 : 0),
                 words[1 + i]);
   return 1 + count;
}

void
shim_channel_begin(struct shim_channel *channel)
{
   channel->hazards |= SHIM_STALE_SYSMEM | SHIM_STALE_L1 | SHIM_STALE_CONSTANTS;
}

void
shim_channel_run(struct shim_channel *channel, uint64_t va, uint32_t size)
{
   if (channel->killed || size == 0)
      return;

   const uint32_t *words = sim_translate(channel->dev, va, size);
   if (!words) {
      shim_channel_fault(channel, "push buffer at 0x%" PRIx64 " is not mapped",
                         va);
      return;
   }

   for (uint32_t at = 0; at < size / 4 && !channel->killed;)
      at += run_packet(channel, words + at, size / 4 - at);
}

void
shim_channel_end(struct shim_channel *channel)
{
   if (!channel->killed) {
      check_hazards(channel, RUNNING | SHIM_DIRTY_L1 | SHIM_UNFENCED_WRITES,
                    "end of submission");
   }
}
