# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""What ptxas emits beyond sm90_table.py. The driver does not link this.

An operation that both tables name is the same one, with more forms here.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sm90_table as driver
from sm90_model import (
    B_ANY,
    NOT_PT,
    RZ,
    UNIFORM_BIT,
    Alu,
    Field,
    Op,
    Src,
    choice,
    flag,
    form,
    imm,
    op,
    pred,
    pred_dst,
    reg,
    uniform,
    ureg,
)
from sm90_table import (
    ATOM_DATA,
    ATOM_DST,
    ATOM_ORDER,
    ATOM_SWAP,
    BITS,
    CAS_TYPE,
    CONSTANT,
    CONSTANT_SIZE,
    D64,
    EVICT_NORMAL,
    F32,
    GLOBAL,
    INT,
    LOADED,
    NEG_INT,
    NOT_INT,
    OFFSET,
    PD0,
    PD1,
    RED_DESCRIBED,
    RND,
    SHIFT,
    SIZE,
    STORED,
    UD,
    D,
    barrier,
    control,
    memory,
    signed,
    target,
)

# fmt: off
SPECIAL_REGISTERS = {0x88: "SR_CgaCtaId"}

DRIVER_ALU = {
    alu.name: alu for alu in driver.FLOAT + driver.INTEGER + driver.CONVERSIONS
}
DRIVER_OPS = {each.name: each for each in driver.all_ops()}


def widen(name: str, **changes: Any) -> Alu:
    return replace(DRIVER_ALU[name], **changes)


def with_field(name: str, field: Field) -> Op:
    """The driver's operation, with one field in place of its namesake."""
    forms = (
        replace(f, fields=tuple(field if x.name == field.name else x for x in f.fields))
        for f in DRIVER_OPS[name].forms
    )
    return replace(DRIVER_OPS[name], forms=tuple(forms))


def more_special(name: str) -> Op:
    field = DRIVER_OPS[name].forms[0].fields[-1]
    names = (SPECIAL_REGISTERS.get(n, old) for n, old in enumerate(field.names))
    return with_field(name, replace(field, names=tuple(names)))


def small_to_float(name: str, opcode: int, syntax: str, dst: Field, bits: int) -> Alu:
    """`shift` picks one byte or half of the source."""
    part = ("", ".B1", ".B2", ".B3") if bits == 8 else ("", ".H1")
    return Alu(name, opcode, "XU", syntax + " {d0}, {s0}{shift}", "b", [BITS],
               [dst, signed(74, f".U{bits}", f".S{bits}"),
                choice("shift", 60, 2, *part), RND], (1, 6),
               {75: 1 + dst.regs, 84: bits // 16})


NEG_BITS, NOT_BITS = Src(neg=True), Src("NOT", neg=True)
NEG_64, NOT_64 = replace(NEG_INT, regs=2), replace(NOT_INT, regs=2)
CARRY_IN = pred("s3", 87, True)
# Makes a negative result zero.
RELU = flag("sat", 76, ".RELU")
MIN_OR_MAX = [D, pred("s3", 87), signed(72), RELU]

ALU = [
    # With a NaN, as a way to make one.
    Alu("MUFU_IMM", 0x108, "XU", "MUFU{mode} {d0}, {s0}", "b", [F32],
        [D, choice("mode", 74, 4, *[None] * 5, ".RSQ")], (4,)),
    widen("IMAD_X", uniform_opcode=0x0A4),
    widen("IMAD_WIDE", syntax="IMAD.WIDE{is_signed} {d0}<, {d1}>, {s0}, {s1}, {s2}",
          srcs=[INT, INT, NEG_64], fields=[D64, PD1, signed(73)], fixed={87: NOT_PT}),
    widen("IMAD_HI", syntax="IMAD.HI{is_signed} {d0}<, {d1}>, {s0}, {s1}, {s2}",
          srcs=[INT, INT, NEG_64], fields=[D, PD1, signed(73)], fixed={87: NOT_PT}),
    Alu("IMAD_WIDE_X", 0x025, "WIDE",
        "IMAD.WIDE{is_signed}.X {d0}<, {d1}>, {s0}, {s1}, {s2}, {s3}",
        "abc", [INT, INT, NOT_64], [D64, PD1, CARRY_IN, signed(73)], (*B_ANY, 3, 7),
        {74: 1}, 0x0A5),
    Alu("IMAD_HI_X", 0x027, "WIDE",
        "IMAD.HI{is_signed}.X {d0}<, {d1}>, {s0}, {s1}, {s2}, {s3}",
        "abc", [INT, INT, NOT_64], [D, PD1, CARRY_IN, signed(73)], (*B_ANY, 3, 7),
        {74: 1}),
    widen("LEA", srcs=[NEG_BITS, NEG_BITS]),
    widen("LEA_HI", srcs=[NEG_BITS, NEG_BITS, BITS]),
    widen("LEA_HI_X", srcs=[NOT_BITS, NOT_BITS, BITS]),
    widen("LEA_HI", layouts=(2,)),
    widen("LEA_HI_X", layouts=(2,)),
    Alu("LEA_X", 0x011, "ALU", "LEA.X {d0}<, {d1}>, {s0}, {s1}, {shift}, {s3}",
        "ab", [NOT_BITS, NOT_BITS], [D, PD1, CARRY_IN, SHIFT], fixed={64: RZ, 74: 1},
        uniform_opcode=0x091),
    # The high word is s0's sign.
    Alu("LEA_HI_SX32", 0x011, "ALU", "LEA.HI.SX32 {d0}<, {d1}>, {s0}, {s1}, {shift}",
        "ab", [NEG_BITS, NEG_BITS], [D, PD1, SHIFT],
        fixed={64: RZ, 73: 1, 80: 1, 87: NOT_PT}, uniform_opcode=0x091),
    Alu("LEA_HI_X_SX32", 0x011, "ALU",
        "LEA.HI.X.SX32 {d0}<, {d1}>, {s0}, {s1}, {shift}, {s3}",
        "ab", [NOT_BITS, NOT_BITS], [D, PD1, CARRY_IN, SHIFT],
        fixed={64: RZ, 73: 3, 80: 1}, uniform_opcode=0x091),
    Alu("VIADD", 0x036, "FMA", "VIADD {d0}, {s0}, {s1}", "ab", [BITS, NEG_BITS], [D]),
    widen("VIMNMX", syntax="VIMNMX{is_signed}{sat} {d0}, {s0}, {s1}, {s2}",
          fields=[*DRIVER_ALU["VIMNMX"].fields, RELU]),
    widen("VIADDMNMX", syntax="VIADDMNMX{is_signed}{sat} {d0}, {s0}, {s1}, {s2}, {s3}",
          fields=MIN_OR_MAX),
    # The minimum of all three if s3 is true, else the maximum.
    Alu("VIMNMX3", 0x00F, "ALU",
        "VIMNMX3{is_signed}{sat} {d0}, {s0}, {s1}, {s2}, {s3}",
        "abc", [BITS] * 3, MIN_OR_MAX),
    widen("FLO", srcs=[NOT_BITS], layouts=(1, 5, 6)),
    widen("POPC", srcs=[NOT_BITS], layouts=(1, 5, 6)),
    widen("FLO", layouts=(4,)),
    widen("POPC", layouts=(4,)),
    widen("I2F", layouts=B_ANY),
    widen("I2F_F64_32", layouts=B_ANY),
    # Predicates from or to the bits of s0 that s1 names.
    Alu("P2R", 0x003, "ALU", "P2R {d0}, PR, {s0}, {s1}", "ab", [BITS, BITS], [D], (4,)),
    Alu("R2P", 0x004, "ALU", "R2P PR, {s0}{shift}, {s1}", "ab", [BITS, BITS],
        [choice("shift", 76, 2, "", ".B1", ".B2", ".B3")], (4,)),
    # Whether s0 / s1 needs the slow way.
    Alu("FCHK", 0x102, "XU", "FCHK {d0}, {s0}, {s1}", "ab", [F32, F32], [PD0]),
    small_to_float("I2F_8", 0x106, "I2F{is_signed}{rnd}", D, 8),
    small_to_float("I2F_16", 0x106, "I2F{is_signed}{rnd}", D, 16),
    small_to_float("I2F_F64_8", 0x112, "I2F.F64{is_signed}{rnd}", D64, 8),
    small_to_float("I2F_F64_16", 0x112, "I2F.F64{is_signed}{rnd}", D64, 16),
]

# ptxas reuses the operands of these too.
REUSE_PORTS = {
    "IMAD_WIDE": (1, 2, 4), "IMAD_WIDE_X": (1, 2, 4), "IMAD_HI": (1, 2, 4),
    "IMAD_HI_X": (1, 2, 4), "R2UR": (1,),
    "DADD": (1, 4), "DMUL": (1, 2), "DFMA": (1, 2, 4),
}

WARP = [
    # A move of s0, which is two halves.
    op("HFMA2_MMA", "FMA",
       form(0x435, "HFMA2.MMA {d0}, -RZ, RZ, {s0}", D, imm("s0", 32, 32),
            fixed={24: RZ, 64: RZ, 72: 1})),
    # d1 is true in lanes that hold another value.
    op("R2UR", "R2UR", form(0x2CA, "R2UR <{d1}, >{d0}, {s0}", UD, PD1, reg("s0", 24))),
    op("UP2UR", "UNIFORM",
       uniform(form(0x883, "UP2UR {d0}, UPR, {s0}, {s1}", D, reg("s0", 24),
                    imm("s1", 32, 32), fixed={UNIFORM_BIT: 1}))),
    more_special("S2R"),
    more_special("S2UR"),
]

BANK = choice("mode", 54, 5, *(f"c[{n:#x}]" for n in range(5)))
BARE_CONSTANT = replace(CONSTANT, style="BARE")

MEMORY = [
    op("LDC", "XU",
       form(0xB82, "LDC{size} {d0}, {mode}[<{s1}+>{s0}]", LOADED, BARE_CONSTANT,
            reg("s1", 24), CONSTANT_SIZE, BANK)),
    op("ULDC", "ULDC",
       uniform(form(0xAB9, "ULDC{size} {d0}, {mode}[{s0}]", LOADED, BARE_CONSTANT,
                    CONSTANT_SIZE, BANK)),
       uniform(form(0xABB, "ULDC{size} {d0}, {mode}[{s1}+{s0}]", LOADED, BARE_CONSTANT,
                    reg("s1", 24), CONSTANT_SIZE, BANK, fixed={UNIFORM_BIT: 1}))),
    # "Last use", a hint to the cache, is the one that is not the default.
    memory("LDL", 0x983, "LDL{hi}{size} {d0}, @", LOADED, SIZE,
           choice("hi", 85, 1, "", ".LU"), fixed=EVICT_NORMAL,
           uniform_form=(0x983, 32)),
    memory("STL", 0x387, "STL{size} @, {s2}", STORED, SIZE, fixed=EVICT_NORMAL,
           uniform_form=(0x987, 64)),
    op("REDG_FADD", "MEMORY",
       memory("", 0, "REDG.E.ADD.F32.FTZ.RN{order} @, {s2}", reg("s2", 32), ATOM_ORDER,
              fixed={73: 9, **GLOBAL},
              descriptor_form=(0x9A6, 64, RED_DESCRIBED)).forms[1]),
    # Each lane adds one.
    op("ATOMS_POPC_INC", "MEMORY",
       form(0xF8C, "ATOMS.POPC.INC.32 RZ, [<{s0}+>{s1}<+{offset}>]", reg("s0", 24),
            ureg("s1", 64), OFFSET, fixed={16: RZ, 87: 11, UNIFORM_BIT: 1})),
    # As CAS, but d0 is whether it stored.
    memory("ATOMS_CAST", 0x38D, "ATOMS.CAST.SPIN{type} {d0}, @, {s2}, {s3}",
           ATOM_DST, ATOM_DATA, ATOM_SWAP, CAS_TYPE, fixed={87: 3}),
]

TARGET = replace(target(34, 56), split=8, split_at=16)
CONDITION = pred("s0", 87)
NOINC = {86: 1}

CONTROL = [
    op("EXIT", "CONTROL", form(0x94D, "EXIT< {s0}>", CONDITION), min_stall=5),
    op("BREAK", "CONTROL",
       form(0x942, "BREAK <{s1}, >{s0}", barrier("s0", 16), pred("s1", 87)),
       min_stall=5),
    # Taken unless all lanes of s0 are here and pass the guard.
    control("BRA_DIV", 0x947, "BRA.DIV {s0}, {offset}", ureg("s0", 24), TARGET,
            fixed={32: 2, UNIFORM_BIT: 1}),
    control("CALL_REL", 0x944, "CALL.REL.NOINC {offset}", TARGET, fixed=NOINC),
    # These two go to the target plus s0.
    control("CALL_INDIRECT", 0x344, "CALL.REL.NOINC {s0} {offset}", reg("s0", 24, 2),
            TARGET, fixed=NOINC),
    control("RET_REL", 0x950, "RET.REL.NODEC {s0} {offset}", reg("s0", 24, 2), TARGET,
            fixed=NOINC),
    # Lanes may meet from several places. They run one copy of what follows, and
    # ENDCOLLECTIVE sends each to its own target.
    control("WARPSYNC_COLLECTIVE", 0x348, "WARPSYNC.COLLECTIVE {s0}, {offset}",
            reg("s0", 24), TARGET, fixed={86: 1}),
    control("ENDCOLLECTIVE", 0x91B, "ENDCOLLECTIVE", min_stall=1),
    # Lanes with different masks go on apart.
    control("WARPSYNC_EXCLUSIVE", 0x348, "WARPSYNC.EXCLUSIVE {s0}", reg("s0", 24),
            fixed={85: 1}),
    control("YIELD", 0x946, "YIELD", min_stall=1),
    # A barrier that combines a predicate, for B2R to read.
    op("BAR_RED", "CONTROL",
       form(0xB1D, "BAR.RED{mode}.DEFER_BLOCKING 0x0, {s0}", CONDITION,
            choice("mode", 74, 2, ".POPC", ".AND", ".OR"), fixed={78: 1, 80: 1})),
    op("B2R", "XU",
       form(0x31C, "B2R.RESULT {d0}<, {d1}>", D, pred_dst("d1", 81), fixed={78: 1})),
]


def all_ops() -> Iterator[Op]:
    """The driver's operations in their order, then those that only ptxas uses."""
    added: dict[str, Op] = {}
    for each in [o for alu in ALU for o in alu.ops()] + WARP + MEMORY + CONTROL:
        earlier = added[each.name].forms if each.name in added else ()
        added[each.name] = replace(each, forms=earlier + each.forms)

    for each in (DRIVER_OPS | added).values():
        yield replace(each, ports=REUSE_PORTS.get(each.name, each.ports))
