# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Random GLSL with jumps, calls and copies of arrays, checked against Python.

usage: mygpu-run --device sim python3 test_random_glsl.py [FIRST_SEED COUNT]

tests/compiler starts from NIR, so only this covers Mesa's front end. Each piece of
a program is its text, and a function that does the same to a dictionary of
variables. A statement's function returns the jump that it took, if any.
"""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "nir_ext"))
from test_programs import expect_pass, report, skip_without_piglit

LANES = 32
MASK = 2**32 - 1

# One of each kind of storage. Only t is a function's own.
ARRAYS = ("t", "g", "s[ID]", "m[ID]")

START = f"""[require]
GLSL >= 4.30

[compute shader]
#define ID gl_LocalInvocationIndex
layout(local_size_x = {LANES}) in;
layout(std430, binding = 0) buffer B {{ uint result[{LANES}], m[{LANES}][4]; }};
shared uint s[{LANES}][4];
uint g[4];
uniform uint three = 3u;
"""
LOCAL = "uint t[4] = uint[](a, 1u, 2u, three);\n"


def local(a):
    return {"a": a, "t": [a, 1, 2, 3]}


def sequence(statements):
    def run(v):
        return next(filter(None, (step(v) for _, step in statements)), None)

    return "".join(text for text, _ in statements), run


class Generator(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.functions = []
        self.left = 0

    def index(self):
        n = self.randrange(4)
        constant = f"{n}", lambda v: n
        return self.choice([constant, (f"a >> {n} & 3u", lambda v: v["a"] >> n & 3)])

    def condition(self, one_in):
        n = self.randrange(one_in)
        return f"(a >> 4) % {one_in}u == {n}u", lambda v: (v["a"] >> 4) % one_in == n

    def load(self):
        array, (index, at) = self.choice(ARRAYS), self.index()
        n = self.randrange(3, 99, 2)

        def run(v):
            v["a"] = (v["a"] * n + v[array][at(v)]) & MASK

        return f"a = a * {n}u + {array}[{index}];\n", run

    def store(self):
        array, (index, at) = self.choice(ARRAYS), self.index()

        def run(v):
            v[array][at(v)] = v["a"]

        return f"{array}[{index}] = a;\n", run

    def copy(self, to=None, source=None):
        to, source = to or self.choice(ARRAYS), source or self.choice(ARRAYS)
        return f"{to} = {source};\n", lambda v: v.update({to: list(v[source])})

    def call(self):
        number = self.randrange(len(self.functions))

        def run(v):
            inner = v | local(v["a"])
            self.functions[number](inner)
            v.update(inner, t=v["t"])

        return f"f{number}(a);\n", run

    def jump(self, jumps):
        (test, holds), jump = self.condition(60), self.choice(jumps)
        return f"if ({test}) {jump};\n", lambda v: jump if holds(v) else None

    def branch(self, jumps):
        test, holds = self.condition(2)
        (yes, run_yes), (no, run_no) = self.block(jumps), self.block(jumps)
        text = f"if ({test}) {{\n{yes}}} else {{\n{no}}}\n"
        return text, lambda v: run_yes(v) if holds(v) else run_no(v)

    def loop(self, _):
        limit, count = self.choice([("1u", 1), ("2u", 2), ("three", 3)])
        body, run_body = self.block(["continue", "continue", "break", "return"])

        def run(v):
            for _ in range(count):
                if (jump := run_body(v)) in ("break", "return"):
                    return jump if jump == "return" else None
            return None

        if limit == "three" and self.random() < 0.5:
            text = f"{{ uint i = 0u; do {{\n{body}}} while (++i < three); }}\n"
        else:
            text = f"for (uint i = 0u; i < {limit}; i++) {{\n{body}}}\n"
        return text, run

    def switch(self, jumps):
        ends = [*jumps, "break", "break", ""]
        cases = [(*self.load(), self.choice(ends)) for _ in range(self.choice([3, 70]))]

        def run(v):
            for _, step, end in cases[v["a"] % (len(cases) + 1) :]:
                step(v)
                if end:
                    return None if end == "break" else end
            return None

        body = "".join(f"case {i}u: {c[0]}{c[2]};\n" for i, c in enumerate(cases))
        return f"switch (a % {len(cases) + 1}u) {{\n{body}}}\n", run

    def save(self, jumps):
        name = f"saved{len(self.functions)}_{self.left}"
        first, last = self.copy(to=name), self.copy(source=name)
        text, run = sequence([first, self.block(jumps), last])
        return f"{{ uint {name}[4];\n{text}}}\n", run

    def statement(self, jumps, jumpiness):
        self.left -= 1
        if self.random() < jumpiness:
            return self.jump(jumps)
        if self.left > 0 and self.random() < 0.3:
            kinds = [self.branch, self.loop, self.loop, self.switch, self.save]
            return self.choice(kinds)(jumps)

        kinds = [self.load, self.load, self.store, self.copy] * 4
        return self.choice(kinds + [self.call] * bool(self.functions))()

    # A long block with many jumps is lowered in groups.
    def block(self, jumps):
        count = self.choice([2, 3, 5, 40] if self.left > 0 else [2])
        jumpiness = self.choice([0.05, 0.6])
        return sequence([self.statement(jumps, jumpiness) for _ in range(count)])

    def function(self, size):
        self.left = size
        body, run = sequence([self.block(["return"]), self.block(["return"])])
        self.functions.append(run)
        return f"void f{len(self.functions) - 1}(inout uint a) {{\n{LOCAL}{body}}}\n"

    def program(self):
        text = START + self.function(0) + self.function(5) + self.function(40)
        last, run_last = sequence([self.load() for _ in range(8)])
        text += f"void main() {{\nuint a = ID * 2654435761u;\n{LOCAL}"
        text += f"g = t; s[ID] = t; m[ID] = t; f2(a);\n{last}result[ID] = a; }}\n"
        text += f"\n[test]\nssbo 0 {LANES * 20}\ncompute 1 1 1\n"
        text += "memory barrier GL_BUFFER_UPDATE_BARRIER_BIT\n"

        for lane in range(LANES):
            a = lane * 2654435761 & MASK
            v = {array: local(a)["t"] for array in ARRAYS} | {"a": a}
            self.functions[2](v)
            v["t"] = local(a)["t"]
            run_last(v)
            text += f"probe ssbo uint 0 {4 * lane} == {v['a']}\n"
        return text


def main():
    skip_without_piglit()
    first, count = map(int, sys.argv[1:] or (1, 300))
    print(f"1..{count}")

    for number, seed in enumerate(range(first, first + count), 1):
        report(number, f"seed {seed}", expect_pass, Generator(seed).program(), seed)


if __name__ == "__main__":
    main()
