/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The only code that CUDA loads for us: an entry kernel, in the smallest ELF
 * image that the driver accepts.
 */

#include <elf.h>
#include <string.h>

#include "isa/sm90.h"
#include "util/blob.h"

#include "mygpu_cuda_backend.h"

#define ELFOSABI_CUDA    0x33
#define CUDA_ABI_VERSION 7
#define CUDA_VERSION     120
/* sm_90, as both the real and the virtual architecture, with 64-bit pointers.
 */
#define EF_CUDA_SM90   0x5a055a
#define SHT_CUDA_INFO  0x70000000
#define STO_CUDA_ENTRY 0x10

#define TEXT_ALIGN 128

/* An attribute is a format, a number, and 16 bits of value or of size. */
enum {
   FORMAT_VALUE = 3,
   FORMAT_SIZED = 4
};

enum attribute {
   ATTR_PARAM_CBANK = 0x0a,
   ATTR_FRAME_SIZE = 0x11,
   ATTR_MIN_STACK_SIZE = 0x12,
   ATTR_KPARAM_INFO = 0x17,
   ATTR_CBANK_PARAM_SIZE = 0x19,
   ATTR_MAXREG_COUNT = 0x1b,
   ATTR_REGCOUNT = 0x2f,
   ATTR_CUDA_API_VERSION = 0x37,
};

enum section {
   SEC_NULL,
   SEC_SHSTRTAB,
   SEC_STRTAB,
   SEC_SYMTAB,
   SEC_INFO,
   SEC_KERNEL_INFO,
   SEC_CONSTANTS,
   SEC_TEXT,
   NUM_SECTIONS,
};

enum symbol {
   SYM_NULL,
   SYM_TEXT,
   SYM_CONSTANTS,
   SYM_KERNEL,
   NUM_SYMBOLS
};

/* Both string tables are this list, whose last entry names the kernel. */
static const char *const names[NUM_SECTIONS + 1] = {
   "",
   ".shstrtab",
   ".strtab",
   ".symtab",
   ".nv.info",
   ".nv.info." MYGPU_CUDA_ENTRY_NAME,
   ".nv.constant0." MYGPU_CUDA_ENTRY_NAME,
   ".text." MYGPU_CUDA_ENTRY_NAME,
   MYGPU_CUDA_ENTRY_NAME,
};

static uint32_t
name_offset(unsigned index)
{
   uint32_t offset = 0;
   for (unsigned i = 0; i < index; i++)
      offset += strlen(names[i]) + 1;
   return offset;
}

static void
emit(struct blob *out, struct sm90_instr instr)
{
   uint64_t words[2];
   ASSERTED bool encoded = sm90_encode(&instr, words);
   assert(encoded);
   blob_write_bytes(out, words, sizeof(words));
}

static void
emit_load_pointer(struct blob *out, unsigned reg, unsigned offset)
{
   emit(out, (struct sm90_instr){
                .op = SM90_OP_LDC,
                .dst = {SM90_R(reg)},
                .src = {SM90_CBUF(offset)},
                .mod.size = SM90_SIZE_64,
                .control = {.stall = SM90_SCOREBOARD_DELAY, .write = 1},
             });
}

/* As ptxas ends a kernel: an exit, a branch to itself, and padding. */
static void
emit_end(struct blob *out)
{
   emit(out, (struct sm90_instr){.op = SM90_OP_EXIT, .control.stall = 5});
   emit(out,
        (struct sm90_instr){.op = SM90_OP_BRA, .offset = -SM90_INSTR_SIZE});

   const size_t end = ALIGN_POT(out->size, TEXT_ALIGN) + TEXT_ALIGN;
   while (out->size < end)
      emit(out, (struct sm90_instr){.op = SM90_OP_NOP});
}

/* The callee is a whole kernel, and exits by itself. */
static void
write_text(struct blob *out)
{
   emit_load_pointer(out, 2, MYGPU_CBUF_HEADER);
   emit(out, (struct sm90_instr){
                .op = SM90_OP_CALL,
                .src = {SM90_R(2)},
                .control = {.stall = SM90_MAX_STALL, .wait = 1},
             });
   emit_end(out);
}

size_t
mygpu_cuda_write_store_code(void *image, uint32_t value)
{
   struct blob out;
   blob_init_fixed(&out, image, MYGPU_CUDA_IMAGE_SIZE);

   emit_load_pointer(&out, 2, MYGPU_CBUF_PARAMS);
   emit(&out, (struct sm90_instr){
                 .op = SM90_OP_MOV,
                 .dst = {SM90_R(0)},
                 .src = {SM90_IMM(value)},
                 .control.stall = SM90_MAX_STALL,
              });
   emit(&out, (struct sm90_instr){
                 .op = SM90_OP_STG,
                 .src = {[0] = SM90_R(2), [2] = SM90_R(0)},
                 .mod.size = SM90_SIZE_32,
                 .control = {.stall = 2, .wait = 1},
              });
   emit_end(&out);
   return out.size;
}

static void
write_attribute(struct blob *out, unsigned format, enum attribute attribute,
                uint16_t value)
{
   blob_write_uint32(out, format | attribute << 8 | (uint32_t)value << 16);
}

#define WRITE_SIZED(out, attribute, ...)                                       \
   do {                                                                        \
      const uint32_t words[] = {__VA_ARGS__};                                  \
      write_attribute(out, FORMAT_SIZED, attribute, sizeof(words));            \
      blob_write_bytes(out, words, sizeof(words));                             \
   } while (0)

static void
write_info(struct blob *out, unsigned registers)
{
   WRITE_SIZED(out, ATTR_REGCOUNT, SYM_KERNEL, registers);
   WRITE_SIZED(out, ATTR_FRAME_SIZE, SYM_KERNEL, MYGPU_STACK_SIZE);
   WRITE_SIZED(out, ATTR_MIN_STACK_SIZE, SYM_KERNEL, MYGPU_STACK_SIZE);
}

/* There is one parameter: the launch's header and parameters, by value. */
static void
write_kernel_info(struct blob *out)
{
   const uint32_t size = MYGPU_LAUNCH_BLOCK_SIZE;

   WRITE_SIZED(out, ATTR_CUDA_API_VERSION, CUDA_VERSION);
   WRITE_SIZED(out, ATTR_KPARAM_INFO, 0, 0, size << 18 | 0x1f000);
   write_attribute(out, FORMAT_VALUE, ATTR_MAXREG_COUNT, UINT8_MAX);
   write_attribute(out, FORMAT_VALUE, ATTR_CBANK_PARAM_SIZE, size);
   WRITE_SIZED(out, ATTR_PARAM_CBANK, SYM_CONSTANTS,
               MYGPU_CBUF_HEADER | size << 16);
}

static void
write_symbols(struct blob *out)
{
   alignas(8) uint8_t code[2 * TEXT_ALIGN];
   struct blob text;
   blob_init_fixed(&text, code, sizeof(code));
   write_text(&text);

   const uint8_t section = ELF64_ST_INFO(STB_LOCAL, STT_SECTION);
   const Elf64_Sym symbols[NUM_SYMBOLS] = {
      [SYM_TEXT] = {name_offset(SEC_TEXT), section, 0, SEC_TEXT},
      [SYM_CONSTANTS] = {name_offset(SEC_CONSTANTS), section, 0, SEC_CONSTANTS},
      [SYM_KERNEL] = {name_offset(NUM_SECTIONS),
                      ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STO_CUDA_ENTRY,
                      SEC_TEXT, .st_size = text.size},
   };
   blob_write_bytes(out, symbols, sizeof(symbols));
}

static void
write_section(struct blob *out, enum section section, unsigned registers)
{
   switch (section) {
   case SEC_SHSTRTAB:
   case SEC_STRTAB:
      for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
         blob_write_string(out, names[i]);
      break;
   case SEC_SYMTAB:
      write_symbols(out);
      break;
   case SEC_INFO:
      write_info(out, registers);
      break;
   case SEC_KERNEL_INFO:
      write_kernel_info(out);
      break;
   case SEC_CONSTANTS:
      blob_reserve_bytes(out, MYGPU_CBUF_HEADER + MYGPU_LAUNCH_BLOCK_SIZE);
      break;
   case SEC_TEXT:
      write_text(out);
      break;
   default:
      UNREACHABLE("not a section with contents");
   }
}

static void
write_header(void *image, size_t sections_at)
{
   const Elf64_Ehdr header = {
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                  EV_CURRENT, ELFOSABI_CUDA, CUDA_ABI_VERSION},
      .e_type = ET_EXEC,
      .e_machine = EM_CUDA,
      .e_version = CUDA_VERSION,
      .e_shoff = sections_at,
      .e_flags = EF_CUDA_SM90,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = NUM_SECTIONS,
      .e_shstrndx = SEC_SHSTRTAB,
   };
   memcpy(image, &header, sizeof(header));
}

#define SECTION(type, flags, link, info, alignment)                            \
   {                                                                           \
      .sh_type = (type), .sh_flags = (flags), .sh_link = (link),               \
      .sh_info = (info), .sh_addralign = (alignment)                           \
   }

void
mygpu_cuda_write_entry_module(void *image, unsigned registers)
{
   /* The code's flags hold its number of barriers, and its info its number of
    * registers.
    */
   Elf64_Shdr sections[NUM_SECTIONS] = {
      [SEC_SHSTRTAB] = SECTION(SHT_STRTAB, 0, 0, 0, 1),
      [SEC_STRTAB] = SECTION(SHT_STRTAB, 0, 0, 0, 1),
      [SEC_SYMTAB] = SECTION(SHT_SYMTAB, 0, SEC_STRTAB, SYM_KERNEL, 8),
      [SEC_INFO] = SECTION(SHT_CUDA_INFO, 0, SEC_SYMTAB, 0, 4),
      [SEC_KERNEL_INFO] =
         SECTION(SHT_CUDA_INFO, SHF_INFO_LINK, SEC_SYMTAB, SEC_TEXT, 4),
      [SEC_CONSTANTS] =
         SECTION(SHT_PROGBITS, SHF_ALLOC | SHF_INFO_LINK, 0, SEC_TEXT, 4),
      [SEC_TEXT] =
         SECTION(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR | 1 << 20, SEC_SYMTAB,
                 registers << 24 | SYM_KERNEL, TEXT_ALIGN),
   };
   sections[SEC_SYMTAB].sh_entsize = sizeof(Elf64_Sym);

   struct blob out;
   memset(image, 0, MYGPU_CUDA_IMAGE_SIZE);
   blob_init_fixed(&out, image, MYGPU_CUDA_IMAGE_SIZE);
   blob_reserve_bytes(&out, sizeof(Elf64_Ehdr));

   for (unsigned i = SEC_NULL + 1; i < NUM_SECTIONS; i++) {
      blob_align(&out, sections[i].sh_addralign);
      sections[i].sh_name = name_offset(i);
      sections[i].sh_offset = out.size;
      write_section(&out, i, registers);
      sections[i].sh_size = out.size - sections[i].sh_offset;
   }

   blob_align(&out, 8);
   write_header(image, out.size);
   blob_write_bytes(&out, sections, sizeof(sections));
   assert(!out.out_of_memory);
}
