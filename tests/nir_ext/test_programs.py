# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Runs programs/*.shader_test with piglit's shader_runner, shuffled, as TAP.

usage: mygpu-run --device sim python3 test_programs.py [NAME...]

A name that is an absolute path may be in another folder.

Comments in a program ask for more:
    # for NAME in 1..4    once for each value, with NAME replaced by it
    # asm has REGEX       the machine code must match
    # asm lacks REGEX     it must not
    ... // needed         without these lines, some seed must give a wrong result
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
ARCH = sysconfig.get_config_var("MULTIARCH")
RUNNER = Path(f"/usr/lib/{ARCH}/piglit/bin/shader_runner")
SEEDS = range(1, 5)


def run(text, seed, **variables):
    environment = os.environ | variables
    environment["PIGLIT_PLATFORM"] = "surfaceless_egl"
    environment["MESA_SHADER_CACHE_DISABLE"] = "true"
    environment["MYGPU_SIM_SEED"] = str(seed)

    with tempfile.NamedTemporaryFile("w", suffix=".shader_test") as file:
        file.write(text)
        file.flush()
        return subprocess.run(
            [RUNNER, file.name, "-auto", "-fbo"],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout


def expect_pass(text, seed, **variables):
    output = run(text, seed, **variables)
    assert '"result": "pass"' in output, f"seed {seed}:\n{output[-2000:]}"
    return output


def check_code(text):
    rules = re.findall(r"^# asm (has|lacks) (.*)", text, re.M)
    code = expect_pass(text, 1, MYGPU_COMPILER_DEBUG="asm")

    assert re.search("EXIT|RET", code) or not rules, "no machine code was printed"
    for rule, pattern in rules:
        assert bool(re.search(pattern, code)) == (rule == "has"), f"{rule} {pattern}"


def check_litmus(text):
    for seed in SEEDS:
        expect_pass(text, seed)

    broken = re.sub(r"^.*// needed$", "", text, flags=re.M)
    outputs = (run(broken, seed) for seed in SEEDS)
    assert any("Observed" in o for o in outputs), "no wrong result without barriers"


def check(text):
    if loop := re.search(r"^# for (\w+) in (\d+)\.\.(\d+)", text, re.M):
        for value in range(int(loop[2]), int(loop[3]) + 1):
            expect_pass(text.replace(loop[1], str(value)), seed=value)
        return

    check_code(text)
    if "// needed" in text:
        check_litmus(text)


def skip_without_piglit():
    if not RUNNER.exists():
        print("1..0 # SKIP piglit is not installed")
        sys.exit(1 if os.environ.get("MYGPU_REQUIRE_ALL") else 0)


def report(number, name, test, *arguments):
    try:
        test(*arguments)
        print(f"ok {number} {name}", flush=True)
    except AssertionError as error:
        print(re.sub("^", "# ", str(error), flags=re.M))
        print(f"not ok {number} {name}", flush=True)


def main():
    skip_without_piglit()
    names = sys.argv[1:] or sorted(path.stem for path in PROGRAMS.iterdir())
    print(f"1..{len(names)}")

    for number, name in enumerate(names, 1):
        report(number, name, check, (PROGRAMS / f"{name}.shader_test").read_text())


if __name__ == "__main__":
    main()
