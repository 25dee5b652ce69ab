# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The check of the driver's layers, on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = Path(__file__).resolve().parents[2] / "ci/layers.py"

TREE = {
    "queue/work.h": "void submit(void);\n",
    "queue/work.c": '#include "work.h"\n\nvoid\nsubmit(void)\n{\n}\n',
    "draw/draw.h": "void draw(void);\n",
    "draw/draw.c": '#include "queue/work.h"\n\nvoid\ndraw(void)\n{\n}\n',
}


def check(changes):
    with tempfile.TemporaryDirectory() as root:
        for name, text in (TREE | changes).items():
            Path(root, name).parent.mkdir(exist_ok=True)
            Path(root, name).write_text(text)
        result = subprocess.run(
            [sys.executable, TOOL, root], capture_output=True, text=True, check=False
        )
    return result.returncode, result.stderr.strip()


class Layers(unittest.TestCase):
    def test_calls_may_go_down(self):
        self.assertEqual(check({}), (0, ""))

    def test_an_include_may_not_go_up(self):
        for name in ("draw/draw.h", "../draw/draw.h"):
            self.assertEqual(
                check({"queue/work.h": f'#include "{name}"\n'}),
                (1, f"queue/work.h: includes {name}, from a layer above"),
            )

    def test_a_lower_header_may_not_declare_a_higher_function(self):
        self.assertEqual(
            check({"queue/work.h": "void draw(void);\n"}),
            (1, "draw/draw.c: defines draw, which queue/work.h declares"),
        )

    def test_every_folder_has_a_layer(self):
        self.assertEqual(check({"misc/a.c": ""}), (1, "misc/a.c: is in no layer"))


if __name__ == "__main__":
    unittest.main()
