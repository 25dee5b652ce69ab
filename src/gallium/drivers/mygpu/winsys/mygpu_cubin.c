/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The only code that CUDA loads for us: an entry kernel. Its ELF image declares
 * what ptxas's does for a kernel with a stack, a barrier and dynamic shared
 * memory. The container is that of CUDA 12, which old and new drivers load.
 */

#include <elf.h>
#include <string.h>

#include "isa/sm90.h"
#include "util/blob.h"

#include "mygpu_backend.h"
#include "mygpu_cubin.h"

#define ELFOSABI_CUDA    0x33
#define CUDA_ABI_VERSION 7
#define CUDA_VERSION     129
/* sm_90, as both the real and the virtual architecture, with 64-bit pointers.
 */
#define EF_CUDA_SM90             0x5a055a
#define SHT_CUDA_INFO            0x70000000
#define SHT_CUDA_CALLGRAPH       0x70000001
#define SHF_CUDA_BARRIERS(count) ((count) << 20)
#define STO_CUDA_ENTRY           0x10
#define STO_CUDA_RESERVED_SHARED 0xa0

/* The workarounds that ptxas asks of the driver for every sm_90 kernel. */
#define SM90_WORKAROUNDS 8

/* The entry kernel's third instruction. */
#define EXIT_OFFSET (2 * SM90_INSTR_SIZE)

#define TEXT_ALIGN   128
#define NUM_SEGMENTS 5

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
   ATTR_EXIT_INSTR_OFFSETS = 0x1c,
   ATTR_REGCOUNT = 0x2f,
   ATTR_SW_WAR = 0x36,
   ATTR_CUDA_API_VERSION = 0x37,
   ATTR_SPARSE_MMA_MASK = 0x50,
};

enum section {
   SEC_NULL,
   SEC_SHSTRTAB,
   SEC_STRTAB,
   SEC_SYMTAB,
   SEC_INFO,
   SEC_KERNEL_INFO,
   SEC_CALLGRAPH,
   SEC_TEXT,
   SEC_SHARED,
   SEC_RESERVED_SHARED,
   SEC_CONSTANTS,
   NUM_SECTIONS,
};

enum symbol {
   SYM_NULL,
   SYM_TEXT,
   SYM_RESERVED_OFFSET,
   SYM_RESERVED_ALIAS,
   SYM_CALLGRAPH,
   SYM_KERNEL,
   SYM_CONSTANTS,
   NUM_SYMBOLS
};

enum {
   NAME_KERNEL = NUM_SECTIONS,
   NAME_RESERVED_OFFSET,
   NAME_RESERVED_ALIAS,
};

/* Both string tables are this list. */
static const char *const names[] = {
   [SEC_NULL] = "",
   [SEC_SHSTRTAB] = ".shstrtab",
   [SEC_STRTAB] = ".strtab",
   [SEC_SYMTAB] = ".symtab",
   [SEC_INFO] = ".nv.info",
   [SEC_KERNEL_INFO] = ".nv.info." MYGPU_CUDA_ENTRY_NAME,
   [SEC_CALLGRAPH] = ".nv.callgraph",
   [SEC_TEXT] = ".text." MYGPU_CUDA_ENTRY_NAME,
   [SEC_SHARED] = ".nv.shared." MYGPU_CUDA_ENTRY_NAME,
   [SEC_RESERVED_SHARED] = ".nv.shared.reserved.0",
   [SEC_CONSTANTS] = ".nv.constant0." MYGPU_CUDA_ENTRY_NAME,
   [NAME_KERNEL] = MYGPU_CUDA_ENTRY_NAME,
   [NAME_RESERVED_OFFSET] = ".nv.reservedSmem.offset0",
   [NAME_RESERVED_ALIAS] = "__nv_reservedSMEM_offset_0_alias",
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
   write_attribute(out, FORMAT_VALUE, ATTR_SPARSE_MMA_MASK, 0);
   write_attribute(out, FORMAT_VALUE, ATTR_MAXREG_COUNT, UINT8_MAX);
   WRITE_SIZED(out, ATTR_EXIT_INSTR_OFFSETS, EXIT_OFFSET);
   write_attribute(out, FORMAT_VALUE, ATTR_CBANK_PARAM_SIZE, size);
   WRITE_SIZED(out, ATTR_PARAM_CBANK, SYM_CONSTANTS,
               MYGPU_CBUF_HEADER | size << 16);
   WRITE_SIZED(out, ATTR_SW_WAR, SM90_WORKAROUNDS);
}

/* The headings of four empty lists. */
static void
write_call_graph(struct blob *out)
{
   for (int list = 1; list <= 4; list++) {
      blob_write_uint32(out, 0);
      blob_write_uint32(out, -list);
   }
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
      [SYM_CALLGRAPH] = {name_offset(SEC_CALLGRAPH), section, 0, SEC_CALLGRAPH},
      [SYM_RESERVED_OFFSET] = {name_offset(NAME_RESERVED_OFFSET),
                               ELF64_ST_INFO(STB_WEAK, STT_OBJECT),
                               .st_size = 4},
      [SYM_RESERVED_ALIAS] = {name_offset(NAME_RESERVED_ALIAS),
                              ELF64_ST_INFO(STB_WEAK, STT_NOTYPE),
                              STO_CUDA_RESERVED_SHARED, SEC_RESERVED_SHARED},
      [SYM_KERNEL] = {name_offset(NAME_KERNEL),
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
   case SEC_CALLGRAPH:
      write_call_graph(out);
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

static Elf64_Phdr
segment(uint32_t type, uint32_t flags, const Elf64_Shdr *section)
{
   return (Elf64_Phdr){
      .p_type = type,
      .p_flags = flags,
      .p_offset = section->sh_offset,
      .p_filesz = section->sh_type == SHT_NOBITS ? 0 : section->sh_size,
      .p_memsz = section->sh_size,
      .p_align = 8,
   };
}

static void
write_segments(struct blob *out, const Elf64_Shdr *sections)
{
   const Elf64_Shdr table = {.sh_offset = out->size,
                             .sh_size = NUM_SEGMENTS * sizeof(Elf64_Phdr)};
   const Elf64_Phdr segments[NUM_SEGMENTS] = {
      segment(PT_PHDR, PF_R, &table),
      segment(PT_LOAD, PF_R, &table),
      segment(PT_LOAD, PF_R | PF_X, &sections[SEC_TEXT]),
      segment(PT_LOAD, PF_R | PF_W, &sections[SEC_SHARED]),
      segment(PT_LOAD, PF_R, &sections[SEC_CONSTANTS]),
   };
   blob_write_bytes(out, segments, sizeof(segments));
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
      .e_phoff = sections_at + NUM_SECTIONS * sizeof(Elf64_Shdr),
      .e_shoff = sections_at,
      .e_flags = EF_CUDA_SM90,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = NUM_SEGMENTS,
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
   Elf64_Shdr sections[NUM_SECTIONS] = {
      [SEC_SHSTRTAB] = SECTION(SHT_STRTAB, 0, 0, 0, 1),
      [SEC_STRTAB] = SECTION(SHT_STRTAB, 0, 0, 0, 1),
      [SEC_SYMTAB] = SECTION(SHT_SYMTAB, 0, SEC_STRTAB, SYM_KERNEL, 8),
      [SEC_INFO] = SECTION(SHT_CUDA_INFO, 0, SEC_SYMTAB, 0, 4),
      [SEC_KERNEL_INFO] =
         SECTION(SHT_CUDA_INFO, SHF_INFO_LINK, SEC_SYMTAB, SEC_TEXT, 4),
      [SEC_CONSTANTS] =
         SECTION(SHT_PROGBITS, SHF_ALLOC | SHF_INFO_LINK, 0, SEC_TEXT, 4),
      [SEC_CALLGRAPH] = SECTION(SHT_CUDA_CALLGRAPH, 0, SEC_SYMTAB, 0, 4),
      [SEC_TEXT] =
         SECTION(SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR | SHF_CUDA_BARRIERS(1),
                 SEC_SYMTAB, SYM_KERNEL, TEXT_ALIGN),
      [SEC_SHARED] = SECTION(SHT_NOBITS, SHF_WRITE | SHF_ALLOC | SHF_INFO_LINK,
                             0, SEC_TEXT, 16),
      [SEC_RESERVED_SHARED] =
         SECTION(SHT_NOBITS, SHF_WRITE | SHF_ALLOC, 0, 0, 1),
   };
   sections[SEC_SYMTAB].sh_entsize = sizeof(Elf64_Sym);
   sections[SEC_CALLGRAPH].sh_entsize = 8;

   /* A launch's dynamic shared memory starts where this ends. */
   sections[SEC_SHARED].sh_size = MYGPU_SHARED_BASE;

   struct blob out;
   memset(image, 0, MYGPU_CUDA_IMAGE_SIZE);
   blob_init_fixed(&out, image, MYGPU_CUDA_IMAGE_SIZE);
   blob_reserve_bytes(&out, sizeof(Elf64_Ehdr));

   for (unsigned i = SEC_NULL + 1; i < NUM_SECTIONS; i++) {
      blob_align(&out, sections[i].sh_addralign);
      sections[i].sh_name = name_offset(i);
      sections[i].sh_offset = out.size;
      if (sections[i].sh_type == SHT_NOBITS)
         continue;

      write_section(&out, i, registers);
      sections[i].sh_size = out.size - sections[i].sh_offset;
   }

   blob_align(&out, 8);
   write_header(image, out.size);
   blob_write_bytes(&out, sections, sizeof(sections));
   write_segments(&out, sections);
   assert(!out.out_of_memory);
}
