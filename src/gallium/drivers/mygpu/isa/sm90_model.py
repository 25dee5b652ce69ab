# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The terms in which sm90_table.py describes instructions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

PT, NOT_PT, RZ, URZ = 7, 15, 255, 63
UNIFORM_BIT = 91

# For Field.regs: the `size` or `type` modifier gives the register count.
SIZED, TYPED = 254, 255


@dataclass(frozen=True)
class Field:
    """Bits of an instruction word, and the part of sm90_instr they hold."""

    # "guard", "d0".., "s0".., "offset", or the name of a modifier.
    name: str
    # An sm90_file for operands, else "MOD" or "OFFSET".
    kind: str
    at: int
    bits: int
    # Low bits of the value that must be zero, and are not stored.
    shift: int = 0
    neg: int = 0
    abs: int = 0
    regs: int = 1
    style: str = "HEX"
    # A predicate source that is !PT, not PT, when left out.
    default_false: bool = False
    # The first `split` bits are at `split_at`, and the rest at `at`.
    split: int = 0
    split_at: int = 0
    # A modifier's spelling for each value. None marks an illegal value.
    names: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Form:
    """One encoding of an operation, for one choice of operand files."""

    fixed: int
    fields: tuple[Field, ...]
    # {name} prints a field; <...> is dropped if its field is PT, RZ or 0.
    syntax: str


@dataclass(frozen=True)
class Op:
    name: str
    pipe: str
    forms: tuple[Form, ...]
    min_stall: int = 1
    # For each source, its bit among the reuse flags.
    ports: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Src:
    """An ALU source: the modifiers it takes, and how an immediate prints."""

    style: str = "HEX"
    neg: bool = False
    abs: bool = False
    regs: int = 1


def fixed_bits(values: dict[int, int]) -> int:
    return sum(value << at for at, value in values.items())


def reg(name: str, at: int, regs: int = 1) -> Field:
    return Field(name, "GPR", at, 8, regs=regs)


def ureg(name: str, at: int, regs: int = 1) -> Field:
    return Field(name, "UGPR", at, 6, regs=regs)


def pred_dst(name: str, at: int) -> Field:
    return Field(name, "PRED", at, 3)


def pred(name: str, at: int, default_false: bool = False) -> Field:
    return Field(name, "PRED", at, 3, neg=at + 3, default_false=default_false)


def imm(name: str, at: int, bits: int) -> Field:
    return Field(name, "IMM", at, bits)


def number(name: str, at: int, bits: int) -> Field:
    return Field(name, "MOD", at, bits)


def choice(name: str, at: int, bits: int, *names: str | None) -> Field:
    return Field(name, "MOD", at, bits, names=names)


def flag(name: str, at: int, spelling: str | None = None) -> Field:
    return choice(name, at, 1, "", spelling or "." + name.upper())


def make_uniform(field: Field) -> Field:
    if field.kind == "GPR":
        return replace(field, kind="UGPR", bits=6)
    return replace(field, kind="UPRED") if field.kind == "PRED" else field


GUARD = pred("guard", 12)


def form(
    opcode: int, syntax: str, *fields: Field, fixed: dict[int, int] | None = None
) -> Form:
    return Form(opcode | fixed_bits(fixed or {}), (GUARD, *fields), syntax)


def uniform(original: Form) -> Form:
    """The same layout, with every register and predicate uniform."""
    return replace(original, fields=tuple(map(make_uniform, original.fields)))


def op(name: str, pipe: str, *forms: Form, min_stall: int = 1) -> Op:
    return Op(name, pipe, forms, min_stall)


# ALU instructions have three source slots, a, b and c. Bits 9 to 11 say which
# of b and c, if either, is not a register. That one takes bits 32 to 63.
_SLOT_FILES = {
    1: ("GPR", "GPR"),
    4: ("IMM", "GPR"),
    5: ("CBUF", "GPR"),
    6: ("UGPR", "GPR"),
    2: ("GPR", "IMM"),
    3: ("GPR", "CBUF"),
    7: ("GPR", "UGPR"),
}
_PORTS = {"a": 1, "b": 2, "c": 4, "x": 4}
_NEG_ABS = {24: (72, 73), 32: (63, 62), 64: (75, 74)}

REG_ONLY = (1,)
B_ANY = (1, 4, 5, 6)
C_ANY = (1, 2, 3, 7)
B_OR_C_ANY = (1, 4, 5, 6, 2, 3, 7)


def _source(index: int, src: Src, kind: str, at: int) -> Field:
    name = f"s{index}"
    if kind == "IMM":
        return Field(name, kind, at, 32, style=src.style)
    neg, absolute = _NEG_ABS[at]
    field = Field(
        name, kind, at, 8, neg=neg * src.neg, abs=absolute * src.abs,
        regs=src.regs, style=src.style,
    )  # fmt: skip
    if kind == "CBUF":
        shift = 1 + src.regs
        return replace(field, at=38 + shift, bits=15 - shift, shift=shift)
    return replace(field, bits=6) if kind == "UGPR" else field


def _sources(slots: str, srcs: Sequence[Src], layout: int) -> Iterator[Field]:
    b_kind, c_kind = _SLOT_FILES[layout]
    b_at, c_at = (32, 64) if c_kind == "GPR" else (64, 32)
    places = {"a": ("GPR", 24), "b": (b_kind, b_at), "c": (c_kind, c_at)}
    places["x"] = places["b" if layout == 1 else "c"]
    for index, (slot, src) in enumerate(zip(slots, srcs, strict=True)):
        yield _source(index, src, *places[slot])


@dataclass(frozen=True)
class Alu:
    """An ALU operation, which expands to a form for each layout.

    `slots` has a letter for each source. An x is slot b for a register, and
    slot c for anything else.
    """

    name: str
    opcode: int
    pipe: str
    syntax: str
    slots: str
    srcs: Sequence[Src]
    fields: Sequence[Field]
    layouts: Sequence[int] = B_ANY
    fixed: dict[int, int] | None = None
    # The opcode of the twin that runs on the uniform datapath.
    uniform_opcode: int = 0
    uniform_layouts: Sequence[int] = (1, 2, 4)

    def _form(self, opcode: int, layout: int, fixed: dict[int, int]) -> Form:
        if "UGPR" in _SLOT_FILES[layout]:
            fixed = {**fixed, UNIFORM_BIT: 1}
        sources = _sources(self.slots, self.srcs, layout)
        return form(
            opcode | layout << 9, self.syntax, *sources, *self.fields, fixed=fixed
        )

    def ops(self) -> Iterator[Op]:
        fixed = self.fixed or {}
        forms = (self._form(self.opcode, n, fixed) for n in self.layouts)
        cached = self.pipe in ("ALU", "FMA")
        ports = tuple(_PORTS[slot] * cached for slot in self.slots)
        yield Op(self.name, self.pipe, tuple(forms), ports=ports)
        if not self.uniform_opcode:
            return
        fixed = {at: URZ if v == RZ else v for at, v in fixed.items()}
        fixed[UNIFORM_BIT] = 1
        twins = (
            uniform(self._form(self.uniform_opcode, n, fixed))
            for n in self.layouts
            if n in self.uniform_layouts
        )
        yield op(
            "U" + self.name,
            "UNIFORM",
            *(replace(f, syntax="U" + f.syntax.replace("!PT", "!UPT")) for f in twins),
        )
