# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The sm_90 instructions that mygpu knows: syntax, encoding and pipe.

In a syntax string {d0} is sm90_instr::dst[0], {s0} is src[0], and any other
name is a member of sm90_instr::mod.
"""

from collections.abc import Iterator
from dataclasses import replace

from sm90_model import (
    B_ANY,
    B_OR_C_ANY,
    C_ANY,
    NOT_PT,
    PT,
    RZ,
    SIZED,
    TYPED,
    UNIFORM_BIT,
    Alu,
    Field,
    Form,
    Op,
    Src,
    choice,
    flag,
    form,
    imm,
    make_uniform,
    number,
    op,
    pred,
    pred_dst,
    reg,
    uniform,
    ureg,
)

# fmt: off
# Each becomes a C enum, with the hardware's values. A "-" is an unused value.
ENUMS = {
    "rnd": "RN RM RP RZ",
    "cmp": "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T",
    "bool": "AND OR XOR",
    "mufu": "COS SIN EX2 LG2 RCP RSQ RCP64H RSQ64H SQRT",
    "shf": "S64 U64 S32 U32",
    "shfl": "IDX UP DOWN BFLY",
    "vote": "ALL ANY EQ",
    "redux": "AND OR XOR SUM MIN MAX",
    "size": "U8 S8 U16 S16 32 64 128",
    "order": "WEAK - - - CONSTANT CTA - GPU - - SYS",
    "scope": "CTA - GPU SYS",
    "atom": "ADD MIN MAX INC DEC AND OR XOR EXCH",
    "type": "U32 S32 U64 S64",
}

SPECIAL_REGISTERS = {
    0x00: "SR_LANEID", 0x21: "SR_TID.X", 0x22: "SR_TID.Y", 0x23: "SR_TID.Z",
    0x25: "SR_CTAID.X", 0x26: "SR_CTAID.Y", 0x27: "SR_CTAID.Z",
    0x38: "SR_EQMASK", 0x39: "SR_LTMASK", 0x3A: "SR_LEMASK",
    0x3B: "SR_GTMASK", 0x3C: "SR_GEMASK",
    0x50: "SR_CLOCKLO", 0x52: "SR_GLOBALTIMERLO", 0xFF: "SRZ",
}


def enum(name: str, at: int, bits: int, values: str) -> Field:
    """A modifier that is spelt like its C enum."""
    names = (None if v == "-" else "." + v for v in ENUMS[values].split())
    return choice(name, at, bits, *names)


def special(*numbers: int) -> Field:
    names = (SPECIAL_REGISTERS[n] if n in numbers else None for n in range(256))
    return choice("sr", 72, 8, *names)


def signed(at: int, unsigned_name: str = ".U32", signed_name: str = "") -> Field:
    return choice("is_signed", at, 1, unsigned_name, signed_name)


BITS, BITS64 = Src(), Src(regs=2)
INT, NEG_INT, NOT_INT = Src("INT"), Src("INT", neg=True), Src("NOT", neg=True)
F32, F64 = Src("F32", True, True), Src("F64", True, True, 2)

D, D64 = reg("d0", 16), reg("d0", 16, 2)
PD0, PD1, PD2 = pred_dst("d0", 81), pred_dst("d1", 81), pred_dst("d2", 84)
SETP = (PD0, pred_dst("d1", 84), pred("s2", 87), enum("bool_op", 74, 2, "bool"))

RND = choice("rnd", 78, 2, "", ".RM", ".RP", ".RZ")
INT_RND = choice("rnd", 78, 2, "", ".FLOOR", ".CEIL", ".TRUNC")
FTZ, FMZ, SAT = flag("ftz", 80), flag("fmz", 76), flag("sat", 77)
FCMP = enum("cmp", 76, 4, "cmp")
DCMP = replace(FCMP, names=(None, *FCMP.names[1:-1]))
ICMP = choice("cmp", 76, 3, *FCMP.names[:7])
WRAP = flag("wrap", 75, ".W")
SHIFT = number("shift", 75, 5)

NO_CARRY = {81: PT, 87: NOT_PT}

FLOAT = [
    Alu("FADD", 0x021, "FMA", "FADD{ftz}{rnd}{sat} {d0}, {s0}, {s1}",
        "ax", [F32, F32], [D, FTZ, RND, SAT], C_ANY),
    Alu("FMUL", 0x020, "FMA", "FMUL{ftz}{fmz}{rnd}{sat} {d0}, {s0}, {s1}",
        "ab", [F32, F32], [D, FTZ, FMZ, RND, SAT], fixed={84: 4}),
    Alu("FFMA", 0x023, "FMA", "FFMA{ftz}{fmz}{rnd}{sat} {d0}, {s0}, {s1}, {s2}",
        "abc", [F32, F32, F32], [D, FTZ, FMZ, RND, SAT], B_OR_C_ANY),
    # The minimum if the predicate is true, else the maximum.
    Alu("FMNMX", 0x009, "ALU", "FMNMX{ftz} {d0}, {s0}, {s1}, {s2}",
        "ab", [F32, F32], [D, pred("s2", 87), FTZ]),
    Alu("FSEL", 0x008, "ALU", "FSEL {d0}, {s0}, {s1}, {s2}",
        "ab", [F32, F32], [D, pred("s2", 87)]),
    Alu("FSET", 0x00A, "ALU", "FSET.BF{cmp}{ftz}{bool_op} {d0}, {s0}, {s1}, {s2}",
        "ab", [F32, F32], [D, *SETP[2:], FCMP, FTZ]),
    Alu("FSETP", 0x00B, "ALU",
        "FSETP{cmp}{ftz}{bool_op} {d0}, {d1}, {s0}, {s1}, {s2}",
        "ab", [F32, F32], [*SETP, FCMP, FTZ]),
    Alu("MUFU", 0x108, "XU", "MUFU{mode} {d0}, {s0}",
        "b", [F32], [D, enum("mode", 74, 4, "mufu")], (1, 5, 6)),
    Alu("DADD", 0x029, "FP64", "DADD{rnd} {d0}, {s0}, {s1}",
        "ac", [F64, F64], [D64, RND], C_ANY),
    Alu("DMUL", 0x028, "FP64", "DMUL{rnd} {d0}, {s0}, {s1}",
        "ab", [F64, F64], [D64, RND]),
    Alu("DFMA", 0x02B, "FP64", "DFMA{rnd} {d0}, {s0}, {s1}, {s2}",
        "abc", [F64, F64, F64], [D64, RND], B_OR_C_ANY),
    Alu("DSETP", 0x02A, "FP64", "DSETP{cmp}{bool_op} {d0}, {d1}, {s0}, {s1}, {s2}",
        "ax", [F64, F64], [*SETP, DCMP], C_ANY),
]

INTEGER = [
    Alu("MOV", 0x002, "ALU", "MOV {d0}, {s0}", "b", [BITS], [D], fixed={72: 15}),
    Alu("SEL", 0x007, "ALU", "SEL {d0}, {s0}, {s1}, {s2}",
        "ab", [BITS, BITS], [D, pred("s2", 87)], uniform_opcode=0x087),
    Alu("IADD3", 0x010, "ALU", "IADD3 {d0}<, {d1}><, {d2}>, {s0}, {s1}, {s2}",
        "abc", [NEG_INT] * 3, [D, PD1, PD2], fixed={77: NOT_PT, 87: NOT_PT},
        uniform_opcode=0x090),
    Alu("IADD3_X", 0x010, "ALU",
        "IADD3.X {d0}<, {d1}><, {d2}>, {s0}, {s1}, {s2}, {s3}, {s4}",
        "abc", [NOT_INT] * 3,
        [D, PD1, PD2, pred("s3", 87, True), pred("s4", 77, True)],
        fixed={74: 1}, uniform_opcode=0x090),
    Alu("IMAD", 0x024, "FMA", "IMAD{is_signed} {d0}, {s0}, {s1}, {s2}",
        "abc", [INT, INT, NEG_INT], [D, signed(73)], B_OR_C_ANY, NO_CARRY, 0x0A4),
    Alu("IMAD_X", 0x024, "FMA", "IMAD{is_signed}.X {d0}, {s0}, {s1}, {s2}, {s3}",
        "abc", [INT, INT, NOT_INT], [D, pred("s3", 87, True), signed(73)],
        B_OR_C_ANY, {74: 1, 81: PT}),
    # Both add a 64-bit s2.
    Alu("IMAD_WIDE", 0x025, "WIDE", "IMAD.WIDE{is_signed} {d0}, {s0}, {s1}, {s2}",
        "abc", [INT, INT, BITS64], [D64, signed(73)], (*B_ANY, 3, 7), NO_CARRY,
        0x0A5),
    Alu("IMAD_HI", 0x027, "WIDE", "IMAD.HI{is_signed} {d0}, {s0}, {s1}, {s2}",
        "abc", [INT, INT, BITS64], [D, signed(73)], (*B_ANY, 3, 7), NO_CARRY),
    Alu("IDP", 0x026, "FMA", "IDP.4A{is_signed}{b_signed} {d0}, {s0}, {s1}, {s2}",
        "abc", [BITS] * 3,
        [D, signed(73, ".U8", ".S8"), choice("b_signed", 74, 1, ".U8", ".S8")],
        (1, 5, 6)),
    # The halves of s0 by the two low or high bytes of s1.
    Alu("IDP_2A", 0x026, "FMA", "IDP.2A{hi}.U16.U8 {d0}, {s0}, {s1}, {s2}",
        "abc", [BITS] * 3, [D, choice("hi", 77, 1, ".LO", ".HI")], (1, 5, 6),
        {76: 1}),
    Alu("IABS", 0x013, "ALU", "IABS {d0}, {s0}", "b", [INT], [D]),
    Alu("VIMNMX", 0x048, "ALU", "VIMNMX{is_signed} {d0}, {s0}, {s1}, {s2}",
        "ab", [INT, INT], [D, pred("s2", 87), signed(72)], fixed={81: PT, 84: PT}),
    # The minimum if s3 is true, else the maximum, of s0 + s1 and s2.
    Alu("VIADDMNMX", 0x046, "ALU", "VIADDMNMX{is_signed} {d0}, {s0}, {s1}, {s2}, {s3}",
        "abc", [BITS, Src(neg=True), BITS], [D, pred("s3", 87), signed(72)],
        B_OR_C_ANY),
    Alu("ISETP", 0x00C, "ALU",
        "ISETP{cmp}{is_signed}{bool_op} {d0}, {d1}, {s0}, {s1}, {s2}",
        "ab", [INT, INT], [*SETP, ICMP, signed(73)], fixed={68: PT},
        uniform_opcode=0x08C),
    # For high words: s3 is the unsigned comparison of the low words.
    Alu("ISETP_EX", 0x00C, "ALU",
        "ISETP{cmp}{is_signed}{bool_op}.EX {d0}, {d1}, {s0}, {s1}, {s2}, {s3}",
        "ab", [INT, INT], [*SETP, pred("s3", 68), ICMP, signed(73)], fixed={72: 1},
        uniform_opcode=0x08C),
    # (s0 << shift) + s1. The HI forms take the high word of s2:s0 << shift.
    Alu("LEA", 0x011, "ALU", "LEA {d0}<, {d1}>, {s0}, {s1}, {shift}",
        "ab", [BITS, BITS], [D, PD1, SHIFT], fixed={64: RZ, 87: NOT_PT},
        uniform_opcode=0x091),
    Alu("LEA_HI", 0x011, "ALU", "LEA.HI {d0}<, {d1}>, {s0}, {s1}, {s2}, {shift}",
        "abc", [BITS] * 3, [D, PD1, SHIFT], fixed={80: 1, 87: NOT_PT},
        uniform_opcode=0x091),
    Alu("LEA_HI_X", 0x011, "ALU",
        "LEA.HI.X {d0}<, {d1}>, {s0}, {s1}, {s2}, {shift}, {s3}",
        "abc", [BITS] * 3, [D, PD1, pred("s3", 87, True), SHIFT],
        fixed={74: 1, 80: 1}, uniform_opcode=0x091),
    # s0, s1 and s2 are 0xf0, 0xcc and 0xaa in the table. d1 is d0 != 0.
    Alu("LOP3", 0x012, "ALU", "LOP3.LUT <{d1}, >{d0}, {s0}, {s1}, {s2}, {lut}, !PT",
        "abc", [BITS] * 3, [D, PD1, number("lut", 72, 8)], fixed={87: NOT_PT},
        uniform_opcode=0x092),
    # Shifts s2:s0 by s1.
    Alu("SHF", 0x019, "ALU", "SHF{right}{wrap}{mode}{hi} {d0}, {s0}, {s1}, {s2}",
        "abc", [BITS] * 3,
        [D, choice("right", 76, 1, ".L", ".R"), WRAP, enum("mode", 73, 2, "shf"),
         flag("hi", 80)], B_OR_C_ANY, uniform_opcode=0x099),
    # s1 selects bytes from s2:s0.
    Alu("PRMT", 0x016, "ALU", "PRMT {d0}, {s0}, {s1}, {s2}",
        "abc", [BITS] * 3, [D], B_OR_C_ANY, uniform_opcode=0x096,
        uniform_layouts=(1, 4)),
    # s1 bits, from bit s0.
    Alu("BMSK", 0x01B, "ALU", "BMSK{wrap} {d0}, {s0}, {s1}",
        "ab", [BITS, BITS], [D, WRAP], uniform_opcode=0x09B),
    Alu("SGXT", 0x01A, "ALU", "SGXT{wrap}{is_signed} {d0}, {s0}, {s1}",
        "ab", [BITS, BITS], [D, WRAP, signed(73)], uniform_opcode=0x09A),
    Alu("BREV", 0x101, "XU", "BREV {d0}, {s0}", "b", [BITS], [D],
        uniform_opcode=0x0BE),
    Alu("POPC", 0x109, "XU", "POPC {d0}, {s0}", "b", [BITS], [D],
        uniform_opcode=0x0BF),
    Alu("FLO", 0x100, "XU", "FLO{is_signed}{sh} {d0}, {s0}",
        "b", [BITS], [D, signed(73), flag("sh", 74)], fixed={81: PT},
        uniform_opcode=0x0BD),
]


def convert(name: str, opcode: int, syntax: str, src: Src, to_bits: int,
            from_bits: int, *mods: Field, pipe: str = "XU") -> Alu:
    sizes = {75: (to_bits // 16).bit_length(), 84: (from_bits // 16).bit_length()}
    return Alu(name, opcode, pipe, syntax + " {d0}, {s0}", "b", [src],
               [D64 if to_bits == 64 else D, *mods], (1, 5, 6), sizes)


S64 = (".U64", ".S64")

# Names give the destination first. With ntz, NaN converts to zero.
CONVERSIONS = [
    convert("F2F_F16_F32", 0x104, "F2F.F16.F32{rnd}", F32, 16, 32, RND),
    convert("F2F_F32_F16", 0x104, "F2F.F32.F16", BITS, 32, 16),
    convert("F2F_F32_F64", 0x110, "F2F.F32.F64{rnd}", F64, 32, 64, RND),
    convert("F2F_F64_F32", 0x110, "F2F.F64.F32", F32, 64, 32),
    convert("F2I", 0x105, "F2I{ftz}{is_signed}{rnd}{ntz}", F32, 32, 32,
            FTZ, signed(72), INT_RND, flag("ntz", 77)),
    convert("F2I_32_F64", 0x111, "F2I{is_signed}.F64{rnd}", F64, 32, 64,
            signed(72), INT_RND),
    convert("F2I_64_F32", 0x111, "F2I{is_signed}{rnd}", F32, 64, 32,
            signed(72, *S64), INT_RND),
    convert("F2I_64_F64", 0x111, "F2I{is_signed}.F64{rnd}", F64, 64, 64,
            signed(72, *S64), INT_RND),
    convert("I2F", 0x106, "I2F{is_signed}{rnd}", BITS, 32, 32, signed(74), RND),
    convert("I2F_F32_64", 0x112, "I2F{is_signed}{rnd}", BITS64, 32, 64,
            signed(74, *S64), RND),
    convert("I2F_F64_32", 0x112, "I2F.F64{is_signed}", BITS, 64, 32, signed(74)),
    convert("I2F_F64_64", 0x112, "I2F.F64{is_signed}{rnd}", BITS64, 64, 64,
            signed(74, *S64), RND),
    convert("I2FP", 0x045, "I2FP.F32{is_signed}{rnd}", BITS, 32, 32,
            signed(74, ".U32", ".S32"), choice("rnd", 78, 2, "", None, None, ".RZ"),
            pipe="ALU"),
    convert("FRND", 0x107, "FRND{ftz}{rnd}", F32, 32, 32, FTZ, INT_RND),
    convert("FRND_F64", 0x113, "FRND.F64{rnd}", F64, 64, 64, INT_RND),
    # s0 goes to the high half.
    Alu("F2FP", 0x03E, "ALU", "F2FP.F16.F32.PACK_AB{rnd} {d0}, {s0}, {s1}",
        "ab", [Src("F32"), Src("F32")],
        [D, choice("rnd", 79, 2, "", None, None, ".RZ")], fixed={64: RZ}),
]


def plop3(opcode: int, third: Field, fixed: dict[int, int]) -> Form:
    lut = replace(number("lut", 72, 8), split=3, split_at=64)
    return form(opcode, "PLOP3.LUT {d0}, {d1}, {s0}, {s1}, {s2}, {lut}, {lut2}",
                PD0, pred_dst("d1", 84), pred("s0", 87), pred("s1", 77), third,
                lut, number("lut2", 16, 8), fixed=fixed)


def shfl(opcode: int, lane: Field, clamp: Field) -> Form:
    return form(opcode, "SHFL{mode} {d1}, {d0}, {s0}, {s1}, {s2}", D, PD1,
                reg("s0", 24), lane, clamp, enum("mode", 58, 2, "shfl"))


UD = ureg("d0", 16)
VOTE = (pred("s0", 87), enum("mode", 72, 2, "vote"))
UPLOP3 = uniform(plop3(0x89C, pred("s2", 68), {}))
LANE_SR = [n for n in SPECIAL_REGISTERS if n < 0x50]

WARP = [
    op("PLOP3", "ALU", plop3(0x81C, pred("s2", 68), {}),
       plop3(0x81C, make_uniform(pred("s2", 68)), {67: 1})),
    op("UPLOP3", "UNIFORM", replace(UPLOP3, syntax="U" + UPLOP3.syntax)),
    op("UMOV", "UMOV",
       uniform(form(0x882, "UMOV {d0}, {s0}", D, imm("s0", 32, 32))),
       uniform(form(0xC82, "UMOV {d0}, {s0}", D, reg("s0", 32),
                    fixed={UNIFORM_BIT: 1}))),
    # s2 is the segment mask << 8 | the clamp. d1 says the lane was in range.
    op("SHFL", "MEMORY",
       shfl(0x389, reg("s1", 32), reg("s2", 64)),
       shfl(0x589, reg("s1", 32), imm("s2", 40, 13)),
       shfl(0x989, imm("s1", 53, 5), reg("s2", 64)),
       shfl(0xF89, imm("s1", 53, 5), imm("s2", 40, 13))),
    # Two bits for each lane of a quad, the first lane's highest:
    # 0 is s0 + s1, 1 is s0 - s1, 2 is s1 - s0 and 3 is s1.
    op("FSWZADD", "FMA",
       form(0x822, "FSWZADD{ftz}{rnd}.NDV {d0}, {s0}, {s1}, {lut}",
            D, reg("s0", 24), reg("s1", 64), FTZ, RND,
            replace(number("lut", 32, 8), style="SWIZZLE"), fixed={77: 1})),
    # d0 is the ballot.
    op("VOTE", "VOTE", form(0x806, "VOTE{mode} <{d0}, >{d1}, {s0}", D, PD1, *VOTE)),
    op("VOTEU", "VOTEU",
       form(0x886, "VOTEU{mode} <{d0}, >{d1}, {s0}", UD, make_uniform(PD1), *VOTE)),
    op("MATCH", "XU",
       form(0x3A1, "MATCH.ANY {d0}, {s0}", D, reg("s0", 24), fixed={79: 1, 81: PT})),
    op("REDUX", "XU",
       form(0x3C4, "REDUX{mode}{is_signed} {d0}, {s0}", UD, reg("s0", 24),
            choice("mode", 78, 3, "", ".OR", ".XOR", ".SUM", ".MIN", ".MAX"),
            signed(73, "", ".S32"))),
    op("R2UR", "R2UR",
       form(0x2CA, "R2UR {d0}, {s0}", UD, reg("s0", 24), fixed={81: PT})),
    op("S2R", "XU", form(0x919, "S2R {d0}, {sr}", D, special(*LANE_SR))),
    op("S2UR", "XU",
       uniform(form(0x9C3, "S2UR {d0}, {sr}", D, special(0x25, 0x26, 0x27)))),
    op("CS2R", "DISPATCH",
       form(0x805, "CS2R {d0}, {sr}", D64, special(0x50, 0x52, 0xFF),
            fixed={80: 1})),
]

# In memory instructions s0 is the address, s1 an optional uniform address to
# add, and s2 the data; CAS compares with s2 and stores s3. With an s1, a global
# s0 is a 32-bit unsigned offset. Without one, s4 may be a descriptor of how to
# cache the access, which CUDA provides at SM90_CBUF_DESCRIPTOR.
OFFSET = Field("offset", "OFFSET", 40, 24, style="INT")
SIZE = choice("size", 73, 3, ".U8", ".S8", ".U16", ".S16", "", ".64", ".128")
STORE_SIZE = replace(SIZE, names=(".U8", None, ".U16", None, "", ".64", ".128"))
ORDER = choice("order", 77, 4, "", None, None, None, ".CONSTANT", ".STRONG.SM",
               None, ".STRONG.GPU", None, None, ".STRONG.SYS")
STORE_ORDER = replace(
    ORDER, names=tuple(None if n == ".CONSTANT" else n for n in ORDER.names))
ATOM_ORDER = replace(STORE_ORDER, names=(None, *STORE_ORDER.names[1:]))
ATOM = enum("atom", 87, 4, "atom")
TYPE = choice("type", 73, 2, "", ".S32", ".64", ".S64")
CAS_TYPE = choice("type", 73, 2, "", None, ".64")
LOADED, STORED = reg("d0", 16, SIZED), reg("s2", 32, SIZED)
ATOM_DST, ATOM_DATA = reg("d0", 16, TYPED), reg("s2", 32, TYPED)
ATOM_SWAP = reg("s3", 64, TYPED)
EVICT_NORMAL = {84: 1}
GLOBAL = {72: 1, **EVICT_NORMAL}
GLOBAL_LOAD = {81: PT, **GLOBAL}
# The bits that say "a descriptor" and "a 64-bit address".
DESCRIBED, ATOM_DESCRIBED, RED_DESCRIBED = {76: 1, 90: 1}, {70: 3}, {71: 1, 90: 1}


def memory(name: str, opcode: int, syntax: str, *fields: Field,
           fixed: dict[int, int] | None = None,
           uniform_form: tuple[int, int] | None = None,
           descriptor_form: tuple[int, int, dict[int, int]] | None = None) -> Op:
    """Each further form has an opcode and a place for its uniform register."""
    fixed = fixed or {}
    regs = 2 if 72 in fixed else 1
    forms = [form(opcode, syntax.replace("@", "[{s0}<+{offset}>]"),
                  reg("s0", 24, regs), OFFSET, *fields, fixed=fixed)]
    if uniform_form:
        lane = "{s0}.U32+" if regs == 2 else "<{s0}+>"
        forms.append(form(uniform_form[0],
                          syntax.replace("@", f"[{lane}{{s1}}<+{{offset}}>]"),
                          reg("s0", 24), ureg("s1", uniform_form[1], regs), OFFSET,
                          *fields, fixed={**fixed, UNIFORM_BIT: 1}))
    if descriptor_form:
        forms.append(form(descriptor_form[0],
                          syntax.replace("@", "desc[{s4}][{s0}.64<+{offset}>]"),
                          reg("s0", 24, 2), ureg("s4", descriptor_form[1], 2), OFFSET,
                          *fields,
                          fixed={**fixed, **descriptor_form[2], UNIFORM_BIT: 1}))
    return op(name, "MEMORY", *forms)


CONSTANT = Field("s0", "CBUF", 38, 15)
CONSTANT_SIZE = replace(SIZE, names=SIZE.names[:6])

MEMORY = [
    op("LDC", "XU",
       form(0xB82, "LDC{size} {d0}, c[0x0][<{s1}+>{s0}]", LOADED,
            replace(CONSTANT, style="BARE"), reg("s1", 24), CONSTANT_SIZE)),
    op("ULDC", "ULDC",
       uniform(form(0xAB9, "ULDC{size} {d0}, {s0}", LOADED, CONSTANT, CONSTANT_SIZE))),
    memory("LDG", 0x381, "LDG.E{size}{order} {d0}, @", LOADED, SIZE, ORDER,
           fixed=GLOBAL_LOAD, uniform_form=(0x981, 32),
           descriptor_form=(0x981, 32, DESCRIBED)),
    memory("STG", 0x386, "STG.E{size}{order} @, {s2}", STORED, STORE_SIZE,
           STORE_ORDER, fixed=GLOBAL, uniform_form=(0x986, 64),
           descriptor_form=(0x986, 64, DESCRIBED)),
    memory("LDS", 0x984, "LDS{size} {d0}, @", LOADED, SIZE, uniform_form=(0x984, 32)),
    memory("STS", 0x388, "STS{size} @, {s2}", STORED, STORE_SIZE,
           uniform_form=(0x988, 64)),
    memory("LDL", 0x983, "LDL{size} {d0}, @", LOADED, SIZE, fixed=EVICT_NORMAL),
    memory("STL", 0x387, "STL{size} @, {s2}", STORED, STORE_SIZE, fixed=EVICT_NORMAL),
    memory("ATOMG", 0x3A8, "ATOMG.E{atom}{type}{order} PT, {d0}, @, {s2}",
           ATOM_DST, ATOM_DATA, ATOM, TYPE, ATOM_ORDER, fixed=GLOBAL_LOAD,
           descriptor_form=(0x9A8, 64, ATOM_DESCRIBED)),
    memory("ATOMG_CAS", 0x3A9, "ATOMG.E.CAS{type}{order} PT, {d0}, @, {s2}, {s3}",
           ATOM_DST, ATOM_DATA, ATOM_SWAP, CAS_TYPE, ATOM_ORDER, fixed=GLOBAL_LOAD),
    memory("ATOMG_FADD", 0x3A3, "ATOMG.E.ADD.F32.FTZ.RN{order} PT, {d0}, @, {s2}",
           D, reg("s2", 32), ATOM_ORDER, fixed={73: 9, **GLOBAL_LOAD},
           descriptor_form=(0x9A3, 64, ATOM_DESCRIBED)),
    memory("REDG", 0x98E, "REDG.E{atom}{type}{order} @, {s2}", ATOM_DATA,
           replace(ATOM, bits=3, names=ATOM.names[:8]), TYPE, ATOM_ORDER,
           fixed=GLOBAL, descriptor_form=(0x98E, 64, RED_DESCRIBED)),
    memory("ATOMS", 0x38C, "ATOMS{atom}{type} {d0}, @, {s2}", ATOM_DST, ATOM_DATA,
           ATOM, replace(TYPE, names=TYPE.names[:3]), uniform_form=(0x98C, 64)),
    memory("ATOMS_CAS", 0x38D, "ATOMS.CAS{type} {d0}, @, {s2}, {s3}",
           ATOM_DST, ATOM_DATA, ATOM_SWAP, CAS_TYPE),
    op("MEMBAR", "XU", form(0x992, "MEMBAR.SC{mode}", enum("mode", 76, 3, "scope")),
       min_stall=6),
    op("ERRBAR", "CONTROL", form(0x9AB, "ERRBAR"), min_stall=0),
    op("CGAERRBAR", "CONTROL", form(0x5AB, "CGAERRBAR"), min_stall=6),
    op("CCTL_IVALL", "MEMORY", form(0x98F, "CCTL.IVALL", fixed={24: RZ, 87: 4}),
       min_stall=11),
    op("CCTL_I_IVALL", "MEMORY",
       form(0x98F, "CCTL.I.IVALL", fixed={24: RZ, 78: 3, 87: 4}), min_stall=11),
]


def control(name: str, opcode: int, syntax: str, *fields: Field,
            fixed: dict[int, int] | None = None, min_stall: int = 5) -> Op:
    return op(name, "CONTROL",
              form(opcode, syntax, *fields, fixed={87: PT, **(fixed or {})}),
              min_stall=min_stall)


def target(at: int, bits: int, shift: int = 2) -> Field:
    """In bytes from the next instruction."""
    return Field("offset", "OFFSET", at, bits, shift, style="TARGET")


def barrier(name: str, at: int) -> Field:
    return Field(name, "BAR", at, 4)


CONTROL = [
    op("BRA", "CONTROL",
       form(0x947, "BRA <{s0}, >{offset}", pred("s0", 87),
            replace(target(34, 56), split=8, split_at=16)), min_stall=5),
    control("BSSY", 0x945, "BSSY {d0}, {offset}", barrier("d0", 16), target(34, 30),
            min_stall=4),
    control("BSYNC", 0x941, "BSYNC {s0}", barrier("s0", 16)),
    control("BREAK", 0x942, "BREAK {s0}", barrier("s0", 16)),
    op("BMOV", "XU",
       form(0x355, "BMOV.32{clear} {d0}, {s0}", D, barrier("s0", 24),
            flag("clear", 84)),
       form(0x356, "BMOV.32 {d0}, {s0}", barrier("d0", 24), reg("s0", 32))),
    control("WARPSYNC_ALL", 0x948, "WARPSYNC.ALL"),
    control("WARPSYNC", 0x348, "WARPSYNC {s0}", reg("s0", 24)),
    op("BAR", "CONTROL",
       form(0xB1D, "BAR.SYNC.DEFER_BLOCKING 0x0", fixed={80: 1}), min_stall=6),
    control("CALL", 0x343, "CALL.ABS.NOINC {s0}", reg("s0", 24, 2), fixed={86: 1}),
    control("RET", 0x950, "RET.ABS.NODEC {s0} 0x0", reg("s0", 24, 2),
            fixed={85: 1, 86: 1}),
    # LEPC gives its own address.
    op("LEPC", "DISPATCH", form(0x34E, "LEPC {d0}", D64)),
    op("LEPC_REL", "DISPATCH",
       form(0x94E, "LEPC {d0}, {offset}", D64, target(24, 58, 0))),
    control("EXIT", 0x94D, "EXIT"),
    op("NOP", "ALU", form(0x918, "NOP")),
]


def all_ops() -> Iterator[Op]:
    for alu in FLOAT + INTEGER + CONVERSIONS:
        yield from alu.ops()
    yield from WARP + MEMORY + CONTROL
