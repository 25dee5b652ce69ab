# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Compares our declarations with NVIDIA's headers, and our cubin with ptxas's.

usage: test_nvidia.py CONDA_FOLDER CUBIN_WRITER
"""

import os
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
API = HERE.parents[1] / "src/gallium/drivers/mygpu/winsys/mygpu_cuda_api.h"
CONDA, WRITER = Path(sys.argv.pop(1)), sys.argv.pop(1)
INCLUDE = "targets/x86_64-linux/include"
HEADERS = [CONDA / INCLUDE / "cuda.h", CONDA / "envs/nvml" / INCLUDE / "nvml.h"]
PTXAS = CONDA / "bin/ptxas"

# Prints what the ABI depends on: each argument's size, and what it points to.
DESCRIBE = r"""
#include <cstdio>
#include <type_traits>
template <class T, class = void> constexpr size_t size = 0;
template <class T> constexpr size_t size<T, std::void_t<char[sizeof(T)]>> = sizeof(T);
template <> constexpr size_t size<void> = 0;
template <class R, class... A> void describe(const char *name, R (*)(A...)) {
   printf("%s %zu", name, sizeof(R));
   (printf(", %zu%s%zu", sizeof(A), std::is_pointer_v<A> ? " to " : " = ",
           size<std::remove_pointer_t<A>>), ...);
   puts("");
}
#define SYMBOL(name) #name
#define FUNCTION(name) describe(SYMBOL(name), decltype(&name)());
#define CONSTANT(name) printf(#name " %ld\n", long(name));
#define DECLARE(name, ...) int name(__VA_ARGS__);
"""

# As the entry kernel, it has a stack, a barrier and dynamic shared memory.
KERNEL = """
.version 8.0
.target sm_90
.address_size 64
.extern .shared .align 16 .b8 dynamic[];
.visible .entry mygpu(.param .align 8 .b8 block[1056])
{
   .local .align 16 .b8 stack[1024];
   .reg .b64 %address, %slot;
   .reg .b32 %value;
   ld.param.u64 %address, [block];
   ld.global.u64 %slot, [%address];
   st.local.u64 [%slot], %address;
   mov.u64 %slot, stack;
   add.u64 %slot, %slot, %address;
   ld.local.u32 %value, [%slot];
   st.shared.u32 [dynamic], %value;
   bar.sync 0;
   ld.shared.u32 %value, [dynamic+4];
   st.global.u32 [%address], %value;
   ret;
}
"""

# These are for debuggers, or belong to CUDA 13's container, which older drivers
# refuse. ptxas 12.9 writes all the rest as 13.0 does, in the container we use.
LEFT_OUT = re.compile(r"\.debug_|\.rela\.|\.note\.nv\.|\.nv\.compat|^$")
API_VERSION, ISA_VERSION, BARRIERS = 0x37, 0x5F, 0x4C
PARAM_BANK, EXITS, REGISTERS, FRAME, STACK = 0x0A, 0x1C, 0x2F, 0x11, 0x12
EXIT_OPCODE = 0x94D

Section = namedtuple("Section", "name type flags address at size link info align entry")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


class Cubin:
    def __init__(self, data):
        self.data = data
        segments_at, sections_at = struct.unpack_from("<2Q", data, 32)
        segments, _, sections, names = struct.unpack_from("<4H", data, 56)
        self.segments = self.table("<2I6Q", segments_at, segments)
        raw = [Section(*s) for s in self.table("<2I4Q2I2Q", sections_at, sections)]
        self.sections = [s._replace(name=self.string(raw[names], s.name)) for s in raw]
        self.named = {s.name: s for s in self.sections}
        self.symbols = [
            (self.string(self.named[".strtab"], name), kind, other)
            + (self.sections[section].name, value, size * (kind & 15 != 2))
            for name, kind, other, section, value, size in struct.iter_unpack(
                "<I2BH2Q", self.contents(".symtab")
            )
        ]

    def table(self, layout, at, count):
        end = at + count * struct.calcsize(layout)
        return list(struct.iter_unpack(layout, self.data[at:end]))

    def string(self, table, at):
        return self.data[table.at + at :].split(b"\0", 1)[0].decode()

    def contents(self, name):
        return self.data[self.named[name].at :][: self.named[name].size]

    def describe_sections(self):
        """With indices as names, and no size for what holds names or code."""
        return [
            (s.name, s.type, s.flags & 0xFFFFF, self.sections[s.link].name, s.align)
            + (s.entry, self.sections[s.info].name if s.flags & 0x40 else "")
            + (self.symbols[s.info][0] if s.name.startswith(".text") else "",)
            + (s.size if re.search("shared|constant|callgraph", s.name) else 0,)
            for s in self.sections
            if not LEFT_OUT.search(s.name) and s.name != ".symtab"
        ]

    def describe_symbols(self):
        return [s for s in self.symbols if not LEFT_OUT.search(s[0])]

    def describe_segments(self):
        starts = {s.at for s in self.sections if s.flags & 2}
        return [(s[0], s[1], s[2] in starts, s[6] - s[5], s[7]) for s in self.segments]

    def attributes(self):
        data = self.contents(".nv.info") + self.contents(".nv.info.mygpu")
        found = {}
        while data:
            form, number, value = struct.unpack_from("<2BH", data)
            size = value if form == 4 else 0
            words = list(struct.unpack_from(f"<{size // 4}I", data, 4)) or [value]
            if number in (PARAM_BANK, REGISTERS, FRAME, STACK):
                words[0] = self.symbols[words[0]][0]
            found[number], data = words, data[4 + size :]

        # CUDA 12 keeps this in the code's flags.
        found.setdefault(BARRIERS, [self.named[".text.mygpu"].flags >> 20])
        return found


class Nvidia(unittest.TestCase):
    maxDiff = None

    def describe_api(self, declarations):
        text = API.read_text()
        functions = re.findall(r"\bF\((\w+),", text)
        constants = re.findall(r"^(?:#define|  ) ((?:CU|NVML)\w+) ", text, re.M)
        self.assertGreater(min(len(functions), len(constants)), 30)

        lines = [f"FUNCTION({name})" for name in functions]
        lines += [f"CONSTANT({name})" for name in constants]
        source = f"{DESCRIBE}{declarations}\nint main() {{ {' '.join(lines)} }}"
        with tempfile.TemporaryDirectory() as folder:
            command = ["c++", "-std=c++17", "-w", "-xc++", "-", "-o", f"{folder}/api"]
            output_of(*command, input=source, text=True)
            return output_of(f"{folder}/api", text=True).splitlines()

    def test_declarations(self):
        ours = f'#include "{API}"\n'
        ours += "MYGPU_CUDA_FUNCTIONS(DECLARE) MYGPU_NVML_FUNCTIONS(DECLARE)"
        theirs = "".join(f'#include "{header}"\n' for header in HEADERS)
        self.assertEqual(self.describe_api(ours), self.describe_api(theirs))

    def test_cubin(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "entry.ptx").write_text(KERNEL)
            output_of(PTXAS, "-arch=sm_90", "entry.ptx", "-o", "entry", cwd=folder)
            theirs = Cubin(Path(folder, "entry").read_bytes())

        expected = theirs.attributes()
        ours = Cubin(output_of(WRITER, str(expected[REGISTERS][1])))
        self.assertEqual(ours.describe_sections(), theirs.describe_sections())
        self.assertEqual(ours.describe_symbols(), theirs.describe_symbols())
        self.assertEqual(ours.describe_segments(), theirs.describe_segments())
        self.assertEqual(*(c.contents(".nv.callgraph") for c in (ours, theirs)))

        actual = ours.attributes()
        (word,) = struct.unpack_from("<H", ours.contents(".text.mygpu"), *actual[EXITS])
        self.assertEqual(word & 0xFFF, EXIT_OPCODE)

        del expected[ISA_VERSION]
        expected |= {number: actual[number] for number in (EXITS, API_VERSION)}
        self.assertEqual(actual, expected)


if __name__ == "__main__":
    for path in (*HEADERS, PTXAS):
        if not path.exists():
            print(f"conda-forge's {path.name} is not installed")
            sys.exit(1 if os.environ.get("MYGPU_REQUIRE_ALL") else 77)
    unittest.main()
