# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Every form of instruction that the compiler may emit.

The encoder refuses any other, and passes ask before they choose one. Each needs
a hardware record or ptxas's code to vouch for it, which tests/compiler/evidence checks.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sm90_model import Field, Form, Op
from sm90_table import ENUMS, SPECIAL_REGISTERS, all_ops

OPS = {op.name: op for op in all_ops()}
KINDS = {"GPR": "R", "UGPR": "U", "IMM": "I", "CBUF": "C", "BAR": "B", "UPRED": "V"}


@dataclass(frozen=True)
class Allowed:
    """An encoding with a value for each of its modifiers."""

    op: Op
    form: Form
    modifiers: tuple[tuple[str, int], ...]
    # Those of options_of() that it may use, in any combination.
    options: frozenset[str]
    # Its name in mygpu_exceptions, if nothing vouches for it.
    exception: str = ""


def kinds_of(form: Form) -> str:
    """A letter for each source but ordinary predicates. D is a descriptor."""
    sources = sorted((f.name, f.kind) for f in form.fields if f.name[0] == "s")
    return "".join(
        "D" if source == ("s4", "UGPR") else KINDS.get(source[1], "")
        for source in sources
    )


def modifiers_of(form: Form) -> Iterator[Field]:
    """Truth tables and shift counts are operands, and are left out."""
    return (f for f in form.fields if f.names or f.style == "SWIZZLE")


def options_of(form: Form) -> Iterator[tuple[str, int, int]]:
    """What an instruction can do without: a name, its bits, and their default.

    "-0" negates the first source and "|0" takes its magnitude. "d1" writes a
    second result, "c3" takes a carry, and "@" has a guard.
    """
    for f in form.fields:
        if f.name == "guard":
            yield "@", 15 << f.at, 7 << f.at
        elif f.name in ("d1", "d2"):
            yield f.name, 7 << f.at, 7 << f.at
        elif f.kind == "PRED" and form.syntax.startswith("BRA"):
            yield "condition", 15 << f.at, 7 << f.at
        elif f.default_false:
            yield "c" + f.name[1], 15 << f.at, 15 << f.at
        else:
            signs = (("-", f.neg), ("|", f.abs))
            yield from ((sign + f.name[1], 1 << at, 0) for sign, at in signs if at)


def combinations(
    ops: str, kinds: str = "", options: str = "", **modifiers: Iterable[int]
) -> Iterator[Allowed]:
    """Of operations, kinds_of() and modifiers. Those not named are zero."""
    for name, letters in itertools.product(ops.split(), kinds.split() or [""]):
        (form,) = (f for f in OPS[name].forms if kinds_of(f) == letters)
        names = [f.name for f in modifiers_of(form)]
        assert set(modifiers) <= set(names), f"{name} has other modifiers"
        offered = frozenset(options.split()) & {o[0] for o in options_of(form)}
        for choice in itertools.product(*(modifiers.get(n, [0]) for n in names)):
            chosen = tuple(zip(names, choice, strict=True))
            yield Allowed(OPS[name], form, chosen, offered)


ALLOWED: list[Allowed] = []


def allow(
    ops: str, kinds: str = "", options: str = "", exception: str = "",
    **modifiers: Iterable[int],
) -> None:  # fmt: skip
    for allowed in combinations(ops, kinds, options, **modifiers):
        ALLOWED.append(replace(allowed, exception=exception))


def values(enum: str, names: str) -> list[int]:
    return [ENUMS[enum].split().index(name) for name in names.split()]


def special(names: str) -> list[int]:
    return [n for n, text in SPECIAL_REGISTERS.items() if text[3:] in names.split()]


BOTH, SET = (0, 1), (1,)
ROUNDINGS, NEAREST_OR_ZERO = range(4), values("rnd", "RN RZ")
COMBINED = values("bool", "AND OR XOR")
ORDERED = values("cmp", "LT EQ LE GT NE GE")
FLOAT_TESTS = values("cmp", "LT EQ LE GT GE LTU LEU GTU NEU GEU")
SIZES = values("size", "U8 U16 32 64 128")
DEVICE = values("order", "GPU")
UNSIGNED = values("type", "U32 U64")
SIGNS = "-0 |0 -1 |1 -2 |2"

# A row has the operations, the kinds of their sources, the options that they may
# use, and the values of their modifiers.
# fmt: off

# Floating point
allow("FADD", "RR RI RU", f"@ {SIGNS}", sat=BOTH)
allow("FMUL", "RR RI RU", "@ |0 -1 |1", sat=BOTH)
allow("FFMA", "RRR RIR RUR RRI RRU", f"@ {SIGNS}", sat=BOTH)
allow("FMNMX", "RR RI RU", f"@ {SIGNS}")
allow("FSETP", "RR RI RU", f"@ {SIGNS}", cmp=FLOAT_TESTS, bool_op=COMBINED)
allow("MUFU", "R", f"@ {SIGNS}", mode=values("mufu", "EX2 LG2 RCP RSQ SQRT"))
allow("MUFU", "R", "@", mode=values("mufu", "COS SIN"))
allow("DADD", "RR", SIGNS)
allow("DMUL", "RR", "|0 -1 |1")
allow("DFMA", "RRR", SIGNS)
allow("DSETP", "RR", "-0 |0 -1 |1", cmp=values("cmp", "LT EQ LE GT GE NEU"))
allow("FSWZADD", "RR", lut=(0x99, 0xA5))

# Conversions
allow("F2F_F32_F16 F2F_F64_F32", "R", f"@ {SIGNS}")
allow("F2F_F32_F64", "R", f"@ {SIGNS}", rnd=NEAREST_OR_ZERO)
allow("F2FP", "RR RI RU", "@", rnd=NEAREST_OR_ZERO)
allow("F2I", "R", f"@ {SIGNS}", is_signed=BOTH, rnd=ROUNDINGS, ntz=SET)
allow("F2I_32_F64 F2I_64_F32 F2I_64_F64", "R", f"@ {SIGNS}", is_signed=BOTH,
      rnd=ROUNDINGS)
allow("I2FP", "R U", "@", is_signed=BOTH)
allow("I2F_F32_64 I2F_F64_32 I2F_F64_64", "R", "@", is_signed=BOTH)
allow("FRND FRND_F64", "R", f"@ {SIGNS}", rnd=ROUNDINGS)

# Integers
allow("MOV", "R I U", "@")
allow("SEL", "RR RI", "@ -2")
allow("SEL", "RU", "@")
allow("IADD3", "RRR RIR RUR", "@ -0 -1 -2 d1")
allow("IADD3_X", "RRR", "@ -1 c3")
allow("IADD3_X", "RIR RUR", "@ -0 -1 c3")
allow("IMAD", "RRR RIR RUR RRI RRU", "@ -2", is_signed=SET)
allow("IMAD", "RRR RIR RRI", "@")
allow("IMAD_WIDE", "RRR RIR RUR", "@", is_signed=BOTH)
allow("IMAD_HI", "RRR RIR RUR", "@", is_signed=BOTH)
allow("IDP_2A", "RRR RUR", "@", hi=BOTH)
allow("IABS BREV POPC", "R", "@")
allow("FLO", "R", "@", is_signed=BOTH)
allow("FLO", "R", "@", sh=SET)
allow("VIMNMX", "RR RI RU", "@ -2", is_signed=BOTH)
allow("VIADDMNMX", "RRR RIR", "@ -3", is_signed=BOTH)
allow("ISETP", "RR RI RU", "@ -2", cmp=ORDERED, is_signed=BOTH, bool_op=COMBINED)
allow("ISETP_EX", "RR RI RU", "@", cmp=ORDERED, is_signed=BOTH)
allow("LEA", "RR RI RU", "@")
allow("LEA_HI", "RRR RIR RUR", "@")
allow("LOP3", "RRR RIR RUR", "@ d1")
allow("PRMT", "RRR RIR RUR RRI", "@")
allow("PLOP3", "", "@")

# Shifts. Those by a register wrap, unless it is RZ.
U32, S32, U64, S64 = (values("shf", mode) for mode in ("U32", "S32", "U64", "S64"))
for op, guard, by_constant, by_register in (("SHF", "@", "RIR RRR", "RRR RUR"),
                                            ("USHF", "", "UIU", "UUU")):
    for kinds, wrap in ((by_constant, (0,)), (by_register, SET)):
        allow(op, kinds, guard, wrap=wrap, mode=U32, right=BOTH, hi=BOTH)
        allow(op, kinds, guard, wrap=wrap, mode=S32, right=SET, hi=SET)
    allow(op, by_constant, guard, mode=U64, hi=SET)
    allow(op, by_constant, guard, mode=U64 + S64, right=SET)
allow("SHF", "RRR", "@", wrap=SET, mode=U64, right=BOTH, hi=BOTH)
allow("SHF", "RRR", "@", wrap=SET, mode=S64, right=SET, hi=BOTH)

# The uniform datapath
allow("UMOV", "I")
allow("UIADD3", "UUU", "-0 -1")
allow("UIADD3", "UIU", "-0")
allow("UIMAD", "UUU UIU UUI", "-2", is_signed=SET)
allow("UIMAD_WIDE", "UUU UIU", is_signed=BOTH)
allow("ULEA", "UU UI")
allow("ULEA_HI ULOP3 UPRMT", "UUU UIU")
allow("UBREV UPOPC", "U")
allow("UFLO", "U", is_signed=BOTH)
allow("UFLO", "U", sh=SET)
allow("R2UR", "R")
allow("S2UR", sr=special("CTAID.X CTAID.Y CTAID.Z"))
allow("REDUX", "R", mode=values("redux", "AND OR XOR SUM MIN MAX"))
allow("REDUX", "R", mode=values("redux", "MIN MAX"), is_signed=SET)

# The warp
allow("S2R", "", "@", sr=special("LANEID TID.X TID.Y TID.Z CTAID.X CTAID.Y CTAID.Z"))
allow("CS2R", sr=special("CLOCKLO GLOBALTIMERLO"))
allow("SHFL", "RRI RII", mode=range(4))
allow("VOTE", "", "-0 d1", mode=values("vote", "ALL ANY"))
allow("MATCH", "R")

# Memory
allow("LDC", "CR", "@", size=values("size", "32 64"))
allow("ULDC", "C", size=values("size", "32 64"))
allow("LDG", "R RU", "@", size=SIZES)
allow("STG", "RR RUR", "@", size=SIZES)
allow("LDG", "RD", "@", size=SIZES, order=DEVICE)
allow("STG", "RRD", "@", size=SIZES, order=DEVICE)
allow("LDS", "R RU", "@", size=SIZES)
allow("STS", "RR RUR", "@", size=SIZES)
allow("LDL", "R", "@", size=SIZES)
allow("STL", "RR", "@", size=SIZES)
for atoms, types in (("ADD MIN MAX AND OR XOR", "U32 U64"), ("MIN MAX", "S32 S64"),
                     ("INC DEC", "U32")):
    allow("ATOMG REDG", "RRD", "@", atom=values("atom", atoms),
          type=values("type", types), order=DEVICE)
    allow("ATOMS", "RR", "@", atom=values("atom", atoms),
          type=values("type", types)[:1])
allow("ATOMG", "RRD", "@", atom=values("atom", "EXCH"), type=UNSIGNED, order=DEVICE)
allow("ATOMS", "RR", "@", atom=values("atom", "EXCH"), type=UNSIGNED)
allow("ATOMG_CAS", "RRR", "@", type=UNSIGNED, order=DEVICE)
allow("ATOMS_CAS", "RRR", "@", type=UNSIGNED)
allow("MEMBAR", mode=values("scope", "CTA GPU"))
allow("ERRBAR CGAERRBAR CCTL_IVALL BAR")

# Control flow
allow("BRA", "", "@")
allow("BSSY WARPSYNC_ALL LEPC_REL EXIT")
allow("BSYNC", "B")
allow("BREAK", "B", "@")
allow("WARPSYNC CALL RET", "R")
