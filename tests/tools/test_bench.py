# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The benchmark's scenes and tools. No test here depends on how long it takes."""

import os
import struct
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from itertools import groupby
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))

import cases  # noqa: E402
import check_model  # noqa: E402
import drivers  # noqa: E402
import model  # noqa: E402
import throughput  # noqa: E402


def scene(name, size):
    return cases.Case(name, size, (cases.SCENES, name))


class OnSimulator(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.drivers = drivers.find_drivers("sim", self.folder)
        self.simulator = self.drivers[0]

    def need(self, *paths):
        for path in paths:
            if not path.exists():
                self.assertFalse(os.environ.get("MYGPU_REQUIRE_ALL"), path)
                sys.exit(77)


class Capture(OnSimulator):
    def capture(self, case):
        path = check_model.capture(self.simulator, case)
        return list(struct.iter_unpack("12f", path.read_bytes()))

    def test_gives_a_draw_and_its_culled_triangles_too(self):
        draw, *triangles = self.capture(scene("mesh", "160x90"))

        self.assertEqual(draw[:7], (1, 160, 90, 1, 0, 1, 1))
        self.assertEqual(draw[10], 1)
        self.assertEqual(len(triangles), 2 * 85 * 85)
        self.assertEqual({row[:2] for row in triangles}, {(0, 1)})
        heights = [y for row in triangles for y in row[3:11:3]]
        self.assertAlmostEqual(min(heights), 45 * 0.05, 3)
        self.assertAlmostEqual(max(heights), 45 * 1.95, 3)

    def test_keeps_only_the_last_frame(self):
        case = scene("draws", "160x120")
        path = self.folder / "frames"
        variables = {"LD_PRELOAD": str(check_model.CAPTURE), "MYGPU_CAPTURE": str(path)}
        self.simulator.run(case, 3, **variables)
        rows = list(struct.iter_unpack("12f", path.read_bytes()))

        self.assertEqual(rows, self.capture(case))
        self.assertEqual(len({row[7] for row in rows if row[0]}), 4)

    def test_sees_display_lists_and_a_loader_that_opens_egl(self):
        self.need(cases.MUJOCO)
        rows = self.capture(next(c for c in cases.all_cases() if c.scene == "humanoid"))
        targets = [key for key, _ in groupby(r[1:4] + r[6:7] for r in rows if r[0])]

        self.assertEqual(
            targets, [(84, 84, 4, 1), (4096, 4096, 1, 0)] * 2 + targets[:1]
        )
        self.assertGreater(Counter(row[0] for row in rows)[0], 150_000)

    def test_says_what_it_cannot_write(self):
        with self.assertRaisesRegex(RuntimeError, "cannot write /dev/full/x"):
            self.simulator.run(
                scene("tiny", "8x8"),
                1,
                LD_PRELOAD=str(check_model.CAPTURE),
                MYGPU_CAPTURE="/dev/full/x",
            )


def frame(*steps):
    """Each step is the host's µs, more commands and their µs, or None for a wait."""
    events = [{"host_ns": 0, "commands": 0, "modelled_ns": 0, "is_wait": True}]
    for host, commands, work in steps:
        events.append(
            {
                "host_ns": 1000 * host,
                "commands": events[-1]["commands"] + (commands or 0),
                "modelled_ns": events[-1]["modelled_ns"] + 1000 * (work or 0),
                "is_wait": commands is None,
            }
        )
    return model.Frame(events)


class Frames(OnSimulator):
    def test_empty_launches_take_what_was_measured(self):
        for count, measured in {1: 8.5, 5: 23, 20: 70, 100: 340}.items():
            for size in (1, count):
                steps = [(0, size, 2.3 * size)] * (count // size)
                modelled = 1000 * frame(*steps, (0, None, None)).latency(host=0)
                self.assertAlmostEqual(modelled / measured, 1, delta=0.1)

    def test_host_and_gpu_overlap(self):
        early = frame((0, 1, 1000), (1000, None, None))
        late = frame((1000, 1, 1000), (1000, None, None))

        self.assertAlmostEqual(early.latency(host=1), 1, delta=0.01)
        self.assertAlmostEqual(late.latency(host=1), 2, delta=0.01)

    def test_estimate_is_of_one_frame(self):
        first, third = (
            model.estimate(self.simulator, scene("mesh", "160x90"), frames)
            for frames in (1, 3)
        )

        self.assertEqual(first.commands, third.commands)
        self.assertAlmostEqual(first.gpu / third.gpu, 1, delta=0.1)
        self.assertTrue(0 < third.share < third.gpu < third.frame)
        self.assertAlmostEqual(third.rate_limit * third.commands * 3.3, 1e6)


def thread_frame(queue, job=1, time=400, share=0.1, commands=4, after=None):
    """100 µs on the host, and then so many on the GPU."""
    work = [throughput.Command(time / commands, {"issue": share})] * commands
    return [
        throughput.Step(100, (queue, job), after=after),
        throughput.Step(0, (queue, job + 1), work),
        throughput.Step(0, (queue, job + 1), is_wait=True),
    ]


class Threads(OnSimulator):
    def assert_rate(self, frames, expected):
        rate = throughput.Playback(frames, 1, 0).rate()
        self.assertAlmostEqual(rate / expected, 1, delta=0.03)

    def test_each_limit_is_reached(self):
        self.assert_rate([thread_frame(i) for i in range(4)], 4e6 / 506)
        self.assert_rate([thread_frame(i, share=0.5) for i in range(16)], 1e6 / 200)
        many = [thread_frame(i, commands=40) for i in range(16)]
        self.assert_rate(many, 1e6 / (40 * model.COMMAND_US))

    def test_a_shared_queue_is_a_loss(self):
        self.assert_rate([thread_frame(0, 1 + 2 * i) for i in range(16)], 1e6 / 400)

    def test_dependencies_are_a_loss(self):
        chain = [thread_frame(i, after=(i - 1, 2) if i else None) for i in range(16)]
        self.assert_rate(chain, 1e6 / 400)

    def test_real_threads_have_a_queue_each(self):
        self.need(cases.MUJOCO)
        arms = (cases.MUJOCO, BENCH / "arms.xml")
        case = cases.Case("arms", "16x16", arms, threads=3, worlds=2)
        many = throughput.estimate(self.simulator, case, 1)

        self.assertEqual((many.threads, many.queues, many.dependencies), (3, 3, 0))
        alone = 2 * 1000 / many.single.frame
        self.assertTrue(1.5 * alone < many.rate < 1.05 * many.limit)


class Measurements(OnSimulator):
    def test_model_is_near_the_quickest_rows(self):
        self.need(cases.MUJOCO, check_model.SKETCH)
        command = [BENCH / "check_model.py", "--folder", self.folder]
        output = subprocess.check_output(
            [sys.executable, *command, "--match", "84 .*fine|draws"], text=True
        )
        print(output)
        self.assertEqual(output.count("%\n"), 3)


class Scenes(OnSimulator):
    def test_recorded_scenes_agree_with_llvmpipe(self):
        llvmpipe = self.drivers[-1]
        self.assertEqual(llvmpipe.name, "llvmpipe")

        for name in cases.RECORDED_NVIDIA:
            case = scene(name.split("@")[0], "64x64")
            is_mujoco = case.scene in ("humanoid", "crowd")
            if is_mujoco or (case.scene, llvmpipe.name) in cases.WRONG_ON:
                continue

            with self.subTest(case.scene):
                self.assertTrue(self.simulator.run(case, 1) and llvmpipe.run(case, 1))
                self.assertTrue(drivers.pictures_agree(case, self.simulator, llvmpipe))

    def test_planned_passes_end_when_the_gpu_skips_their_work(self):
        variables = {"MYGPU_SIM_SKIP": "1", "MYGPU_TIMEOUT_MS": "20000"}
        case = scene("terrain", "1920x1080")
        self.assertTrue(self.simulator.run(case, model.HOST_FRAMES, **variables))


if __name__ == "__main__":
    unittest.main()
