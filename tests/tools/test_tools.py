# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""mygpu-cc, the shader-db scripts and the packages, used as a user would.

usage: test_tools.py PREFIX BUILD_FOLDER [CLASS]
"""

import random
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PREFIX, BUILD = (Path(path).resolve() for path in sys.argv[1:3])

GLSL = {
    "a.vert": "#version 140\nin vec4 p;\nvoid main() { gl_Position = p; }\n",
    "a.tesc": "#version 400\nlayout(vertices = 3) out;\n"
    "void main() { gl_TessLevelOuter[gl_InvocationID] = 2.0; }\n",
    "a.tese": "#version 400\nlayout(quads) in;\n"
    "void main() { gl_Position = vec4(gl_TessCoord, 1); }\n",
    "a.geom": "#version 150\nlayout(points) in;\n"
    "layout(points, max_vertices = 1) out;\n"
    "void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }\n",
    "a.frag": "#version 300 es\nuniform sampler2D s;\nin highp vec2 p;\n"
    "out highp vec4 c;\nvoid main() { c = texture(s, p); }\n",
    "a.comp": "#version 430\nlayout(local_size_x = 8) in;\n"
    "buffer B { float x; };\nvoid main() { x = inversesqrt(x); }\n",
}
TGSI = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n0: RSQ OUT[0], IN[0].xxxx\n1: END\n"
SHADER_TEST = (
    "[require]\nGLSL >= 1.30\n\n[vertex shader passthrough]\n\n"
    "[fragment shader]\nuniform vec4 u;\nvoid main() { gl_FragColor = u; }\n"
)
ARB_TEST = "[fragment program]\n!!ARBfp1.0\nMOV result.color, fragment.color;\nEND\n"


def spirv():
    """A compute shader that does nothing."""
    instructions = [
        (17, 1),  # Capability Shader
        (14, 0, 1),  # MemoryModel Logical GLSL450
        (15, 5, 1, *struct.unpack("<2I", b"main\0\0\0\0")),  # EntryPoint
        (16, 1, 17, 1, 1, 1),  # ExecutionMode LocalSize
        (19, 2),  # TypeVoid
        (33, 3, 2),  # TypeFunction
        (54, 2, 1, 0, 3),  # Function
        (248, 4),  # Label
        (253,),  # Return
        (56,),  # FunctionEnd
    ]
    words = [0x07230203, 0x10000, 0, 5, 0]
    for opcode, *operands in instructions:
        words += [opcode | (len(operands) + 1) << 16, *operands]
    return struct.pack(f"<{len(words)}I", *words)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(self, *command, status=0):
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, errors="replace"
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stderr if status else result.stdout


class Compiler(InFolder):
    def compile(self, name, content, *options, status=0):
        data = content.encode() if isinstance(content, str) else content
        (self.folder / name).write_bytes(data)
        return self.run_program(PREFIX / "bin/mygpu-cc", *options, name, status=status)

    def stages(self, name, content):
        lines = self.compile(name, content, "--stats").splitlines()
        form = rf"{name} - (\w+) shader: [1-9]\d* instructions(, \d+ \w+){{8}}"
        return [re.fullmatch(form, line)[1] for line in lines]

    def test_every_language_and_stage(self):
        found = [self.stages(name, text) for name, text in GLSL.items()]
        self.assertEqual(found, [["VS"], ["TCS"], ["TES"], ["GS"], ["FS"], ["CS"]])
        self.assertEqual(self.stages("a.shader_test", SHADER_TEST), ["VS", "FS"])
        self.assertEqual(self.stages("b.shader_test", ARB_TEST), ["FS"])
        self.assertEqual(self.stages("a.tgsi", TGSI), ["VS"])
        self.assertEqual(self.stages("a.spv", spirv()), ["CS"])

    def test_listings(self):
        self.assertIn("MUFU.RSQ", self.compile("a.tgsi", TGSI))
        self.assertIn("frsq", self.compile("a.comp", GLSL["a.comp"], "--nir"))

        passes = re.findall("After (.*):", self.compile("a.tgsi", TGSI, "--ir"))
        listing = self.compile("a.tgsi", TGSI, f"--ir={passes[1]}")
        self.assertEqual(set(re.findall("After (.*):", listing)), {passes[1]})

    def test_errors_name_their_place(self):
        cases = [
            ("a.vert", GLSL["a.vert"].replace("= p", "= q"), "a.vert:3:"),
            ("a.shader_test", SHADER_TEST.replace("= u", "= v"), "a.shader_test:8:"),
            ("b.shader_test", ARB_TEST.replace("MOV", "MOO"), "b.shader_test:3:"),
            ("a.tgsi", TGSI.replace("RSQ", "QSR"), "a.tgsi:4:"),
            ("a.spv", spirv()[:24], "byte 20"),
            ("a.vert", GLSL["a.vert"].replace("in ", "in\xa0"), "a.vert:2: note"),
            ("a.txt", "", "a.txt: error"),
            ("c.shader_test", "", "no section"),
            ("d.shader_test", SHADER_TEST.replace("[frag", "[Frag"), ":6: error: unk"),
        ]
        for name, content, message in cases:
            self.assertIn(message, self.compile(name, content, status=1))

    def test_comments_name_no_version(self):
        desktop = "/* #version 100 */ // #version 300 es\n" + GLSL["a.comp"]
        es = "// #version 330\n" + GLSL["a.frag"].replace("#v", "# v")
        unnamed = SHADER_TEST.replace("uniform vec4", "// #version\nuniform uvec4")
        quoting = SHADER_TEST + "/*\nGL ES >= 2.0\n*/\n"

        self.assertEqual(self.stages("a.comp", desktop), ["CS"])
        self.assertEqual(self.stages("a.frag", es), ["FS"])
        for text in (unnamed, quoting):
            self.assertEqual(self.stages("a.shader_test", text), ["VS", "FS"])

    def test_environment_cannot_give_another_driver(self):
        expected = self.compile("a.vert", GLSL["a.vert"], "--stats")
        variables = ["MYGPU_DEVICE=sim", "LD_PRELOAD=libm.so.6", "GALLIUM_DRIVER=zink"]
        command = ["env", *variables, PREFIX / "bin/mygpu-cc", "--stats", "a.vert"]
        self.assertEqual(self.run_program(*command), expected)

    def test_output_that_cannot_be_written(self):
        (self.folder / "a.tgsi").write_text(TGSI)
        for argument in ("a.tgsi", "--help"):
            command = ["sh", "-c", '"$@" >/dev/full', "-", PREFIX / "bin/mygpu-cc"]
            self.assertIn("write", self.run_program(*command, argument, status=1))

    def test_files_from_windows_give_the_same(self):
        files = {"a.shader_test": SHADER_TEST, "b.shader_test": ARB_TEST, **GLSL}
        for name, text in {"a.tgsi": TGSI, **files}.items():
            saved = "\ufeff" + text.replace("\n", "\r\n")
            self.assertEqual(self.compile(name, saved), self.compile(name, text))

        wide = GLSL["a.vert"].encode("utf-16")
        self.assertIn("not UTF-8", self.compile("a.vert", wide, status=1))

    def test_huge_shaders_fail_to_link(self):
        start = "#version 430\nuniform sampler2D s;\nbuffer B { vec4 v; };\n"
        doubling = "".join(
            f"vec4 f{i + 1}(vec4 x) {{ return f{i}(f{i}(x)); }}\n" for i in range(17)
        )
        lookups = "vec4 f0(vec4 x) { return textureLod(s, x.xy, 0.0); }\n"

        for name, size in (("a.vert", ""), ("a.comp", "layout(local_size_x = 1) in;")):
            for depth, message in ((17, "before optimisation"), (13, "instructions")):
                functions = "".join(doubling.splitlines(True)[:depth])
                main = f"{size} void main() {{ v = f{depth}(v); }}"
                text = start + lookups + functions + main
                self.assertIn(message, self.compile(name, text, status=1))

    def test_jumps_do_not_each_nest_the_rest(self):
        """Depth costs compile time, stack and a register for each level."""
        start = "#version 430\nlayout(local_size_x = 32) in;\nbuffer B { int v[]; };\n"
        start += "void main() { int a = v[gl_LocalInvocationIndex];\n"

        for jump in ("return", "continue"):
            lines = "".join(
                f"if (a == {i}) {jump}; a = v[a]; v[{i}] = a;\n" for i in range(400)
            )
            text = f"{start}while (a > 0) {{ {lines} }} }}"
            if jump == "return":
                text = f"{start}{lines} }}"
            nir = self.compile("a.comp", text, "--nir")
            depth = max(map(len, re.findall(r"(?m)^ *(?=if )", nir))) // 4
            self.assertLess(depth, 40)

    def test_the_size_before_optimisation_is_an_option(self):
        """Other drivers do not set it, and then there is no limit."""
        self.compile("a.comp", GLSL["a.comp"])
        for limit, status, text in ((0, 0, "CS shader"), (3, 1, "than 3 instr")):
            option = f"glsl_max_inlined_instructions={limit}"
            command = ["env", option, PREFIX / "bin/mygpu-cc", "--stats", "a.comp"]
            self.assertIn(text, self.run_program(*command, status=status))

    def test_damaged_files_never_crash_it(self):
        rng = random.Random(1)
        originals = {"spv": spirv(), "tgsi": TGSI.encode()}
        originals["shader_test"] = SHADER_TEST.encode()

        for suffix, original in originals.items():
            names = [f"{i}.{suffix}" for i in range(20)]
            for name in names:
                data = bytearray(original)
                data[rng.randrange(len(data))] = rng.randrange(1, 127)
                (self.folder / name).write_bytes(data)
            self.run_program(PREFIX / "bin/mygpu-cc", "--stats", *names, status=1)

    def test_statistics_reach_a_program_on_gbm(self):
        text = "[fragment shader]\nvoid main() { gl_FragColor = gl_Color; }\n"
        expected = self.compile("a.shader_test", text, "--stats")
        link = [sys.executable, SOURCE / "bench/aco/link.py", "."]
        output = self.run_program(PREFIX / "bin/mygpu-run", "--device", "sim", *link)
        self.assertEqual(output[: output.index("Thread 0 took")], expected)

        # shader-db's report.py needs these of every shader.
        for name in ("instructions", "cycles", "loops", "spills", "fills"):
            self.assertRegex(expected, rf"[:,] \d+ {name},")

    def test_shader_db_folder_by_any_name(self):
        (self.folder / "db").mkdir()
        (self.folder / "db/a.shader_test").write_text(SHADER_TEST)
        (self.folder / "link").symlink_to("db")

        for name in ("db", "./db/", "link", self.folder / "db"):
            self.run_program(SOURCE / "tools/shader-db/run", name, "out")
            lines = (self.folder / "out").read_text().splitlines()
            self.assertEqual([x.split()[0] for x in lines], ["./a.shader_test"] * 2)

    def test_shader_db_comparison(self):
        longer = SHADER_TEST.replace("= u", "= sin(u) / u.wzyx")
        for run, text in (("before", SHADER_TEST), ("after", longer)):
            (self.folder / "a.shader_test").write_text(text)
            self.run_program(SOURCE / "tools/shader-db/run", ".", run)

        report = self.run_program(
            SOURCE / "tools/shader-db/compare.py", "before", "after"
        )
        self.assertIn("instructions hurt: ./a.shader_test - FS", report)
        self.assertRegex(report, r"\ninstructions .* 0 +1\n")


class Packages(InFolder):
    def check_draws(self, home, launcher):
        """Returns the libraries that were loaded."""
        scene = [BUILD / "bench/scenes", "tiny", "16", "16", "1", "a.png"]
        logging = ["env", "LD_DEBUG=libs", "LD_DEBUG_OUTPUT=log"]
        output = self.run_program(launcher, "--device", "sim", *logging, *scene)
        self.assertIn("mygpu", output)

        log = "".join(path.read_text() for path in self.folder.glob("log.*"))
        loaded = {Path(path) for path in re.findall("calling init: (.*)", log)}
        self.assertIn(home / "lib/libEGL_mygpu.so.0", loaded)
        return loaded

    def bundle(self):
        self.run_program(SOURCE / "ci/package", "bundle", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "second place")

    def test_bundle_can_be_moved_and_replaces_no_library(self):
        home = self.bundle()
        loaded = self.check_draws(home, home / "bin/mygpu-run")
        for path in loaded:
            if home in path.parents:
                self.assertRegex(path.name, "mygpu|gallium")

        launcher = ["env", "-i", home / "bin/mygpu-run", "--device=sim"]
        listing = self.run_program(*launcher, "--env")
        self.assertIn(f'LD_LIBRARY_PATH="{home}/lib"\n', listing)
        for path in (home / "lib").glob("*.so*"):
            self.assertRegex(path.name, "mygpu|gallium|OSMesa")

    def test_bundle_needs_only_glibc(self):
        """In a root that has nothing else, the spare libraries step in."""
        if subprocess.run(["unshare", "-rm", "true"]).returncode:
            self.skipTest("there are no user namespaces")

        home = self.bundle().rename(self.folder / "mygpu")
        glibc = re.findall(r"/\S+", self.run_program("ldd", "/bin/true"))
        glibc.append(glibc[0].replace("libc.", "libm."))
        self.run_program("cp", "--parents", *glibc, ".")
        (self.folder / "proc").mkdir()
        (self.folder / "a.vert").write_text("void main() { gl_Position = vec4(0); }")

        def run_in_root(*command):
            script = 'mount --rbind /proc proc && exec unshare --root . "$@"'
            return self.run_program("unshare", "-rm", "sh", "-c", script, "-", *command)

        output = run_in_root(f"/{home.name}/bin/mygpu-run", "--device=sim", "--check")
        self.assertIn("test frame: right", output)
        self.assertIn("VS shader", run_in_root(f"/{home.name}/bin/mygpu-cc", "/a.vert"))

    def test_install_stays_out_of_the_systems_way(self):
        for _ in range(2):
            self.run_program(SOURCE / "ci/package", "install", self.folder / "usr")

        self.assertEqual(
            [p.name for p in (self.folder / "usr/lib").iterdir()], ["mygpu"]
        )
        self.check_draws(self.folder / "usr/lib/mygpu", "usr/bin/mygpu-run")

        (self.folder / "a.tgsi").write_text(TGSI)
        self.assertIn("VS shader", self.run_program("usr/bin/mygpu-cc", "a.tgsi"))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
