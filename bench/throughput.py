# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The frame rate of many threads on an H200, estimated without one.

A profile of the real threads gives each one's last frame: its commands, their queues,
what they wait for, and where the host waits. The timing model has run on one thread's
frame only, and each command takes its cost from the most similar one there.

Those frames are then played over and over. Each thread has a core, the threads take
turns to issue commands, and the commands at the heads of the queues share the GPU.
"""

import math
import re
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import model
from cases import Case
from drivers import Driver
from model import COMMAND_US, WAIT_US, Json

# The first frames are left out, while the threads fall out of step. Threads finish in
# bunches, so a short run would miscount.
WARM_FRAMES, FRAMES = 10, 300

# With more to simulate for a frame, fewer threads run and each stands for several.
MOST_INSTRUCTIONS = 4_000_000_000

# A queue's number, and how many jobs it has had.
Job = tuple[int, int]


@dataclass
class Command:
    """Times are in µs. The loads are the parts of the GPU's resources that it takes."""

    time: float
    loads: dict[str, float] = field(default_factory=dict)


@dataclass
class Step:
    """Some of the host's work, and then a submission or a wait."""

    host: float
    job: Job
    commands: list[Command] = field(default_factory=list)
    after: Job | None = None
    is_wait: bool = False


def cost_like(command: Json, timed: list[Json]) -> Command:
    def distance(other: Json) -> tuple[bool, float]:
        ratio = (command["work"] + 1) / (other["work"] + 1)
        return other["name"] != command["name"], abs(math.log(ratio))

    like = min(timed, key=distance)
    time = max(like["modelled_ns"], 1)
    loads = {name: load / time for name, load in like["load_ns"].items()}
    return Command(time / 1000 * (command["work"] + 1) / (like["work"] + 1), loads)


def last_frames(profile: Json, single: model.Estimate) -> list[list[Step]]:
    """The steps of each thread."""
    start, end = map(int, re.findall(r"last frames: \w+ (\d+)", profile["output"]))
    commands = model.named_commands(profile)
    threads: dict[int, list[Json]] = defaultdict(list)

    for before, event in pairwise([{"commands": 0}, *profile["events"]]):
        own = commands[before["commands"] : event["commands"]]
        threads[event["thread"]].append(event | {"own": own})

    frames = []
    for events in threads.values():
        events.sort(key=lambda event: int(event["clock_ns"]))
        pairs = [pair for pair in pairwise(events) if start < pair[1]["clock_ns"] < end]
        spent = sum(b["host_ns"] - a["host_ns"] for a, b in pairs) or 1
        steps = [
            Step(
                1000 * single.host * (event["host_ns"] - before["host_ns"]) / spent,
                (event["queue"], event["job"]),
                [cost_like(command, single.timed) for command in event["own"]],
                (event["after"][0], event["after"][1]) if "after" in event else None,
                event["is_wait"],
            )
            for before, event in pairs
        ]
        if any(step.commands for step in steps):
            frames.append(steps)
    return frames


@dataclass
class Queued:
    """A command in a queue, or with no command a dependency."""

    left: float
    loads: dict[str, float]
    after: list["Queued"] = field(default_factory=list)
    done: bool = False


class Playback:
    """A thread is a generator of what it waits for: a time, or queued work."""

    def __init__(self, frames: list[list[Step]], copies: int, readback: float) -> None:
        self.now = self.issuing_until = 0.0
        self.readback = readback
        self.frames = frames
        self.queues: dict[tuple[int, int], deque[Queued]] = defaultdict(deque)
        self.ends: dict[tuple[int, int, Job], Queued] = {}
        self.finished: list[float] = []

        steps = [step for frame in frames for step in frame]
        jobs = {step.job for step in steps if not step.is_wait}
        self.followers = [step for step in steps if step.after in jobs]
        self.jobs = jobs
        self.threads: dict[Iterator[float | Queued], float | Queued] = {
            self.play(frame, copy): 0.0 for frame in frames for copy in range(copies)
        }

    def end_of(self, copy: int, repeat: int, job: Job) -> Queued:
        """What is done when the job is. It may be asked for before it is queued."""
        return self.ends.setdefault((copy, repeat, job), Queued(0, {}))

    def dependencies(self, step: Step, copy: int, repeat: int) -> list[Queued]:
        """What others wait for is memory that they all use. So when the frame comes
        round again, it has to wait for them in turn."""
        after = []
        if step.after and step.after in self.jobs:
            after.append(self.end_of(copy, repeat, step.after))
        if repeat and any(other.after == step.job for other in self.followers):
            for other in self.followers:
                queue, job = other.job
                follower = (
                    (queue, job + 1) if (queue, job + 1) in self.jobs else other.job
                )
                after.append(self.end_of(copy, repeat - 1, follower))
        return after

    def issue(self) -> float:
        self.issuing_until = max(self.issuing_until, self.now) + COMMAND_US
        return self.issuing_until

    def play(self, frame: list[Step], copy: int) -> Iterator[float | Queued]:
        last = max(i for i, s in enumerate(frame) if s.commands and not s.is_wait)

        for repeat in range(1_000_000):
            for step in frame:
                yield self.now + step.host
                queue = self.queues[copy, step.job[0]]
                if not step.is_wait:
                    queue.append(Queued(0, {}, self.dependencies(step, copy, repeat)))
                    if step.after:
                        yield self.issue()

                # A wait has commands if another thread's ran as it was recorded.
                for command in step.commands:
                    yield self.issue()
                    queue.append(Queued(command.time, command.loads))

                if not step.is_wait:
                    queue.append(self.end_of(copy, repeat, step.job))
                    continue
                if step.job in self.jobs:
                    yield self.end_of(copy, repeat, step.job)
                yield self.now + WAIT_US

            # Another thread's poll may have hidden the wait for the picture.
            yield self.end_of(copy, repeat, frame[last].job)
            yield self.now + self.readback
            self.finished.append(self.now)

    def settle(self) -> None:
        """Does all that takes no time."""
        changed = True
        while changed:
            changed = False
            for queue in self.queues.values():
                while queue and queue[0].left < 1e-9:
                    if not all(other.done for other in queue[0].after):
                        break
                    queue.popleft().done = changed = True

            for thread, awaited in self.threads.items():
                if awaited.done if isinstance(awaited, Queued) else awaited <= self.now:
                    self.threads[thread], changed = next(thread), True

    def advance(self) -> None:
        """When a resource is overbooked, everything slows down until it is not."""
        running = [q[0] for q in self.queues.values() if q and q[0].left >= 1e-9]
        loads: dict[str, float] = defaultdict(float)
        for queued in running:
            for name, load in queued.loads.items():
                loads[name] += load

        slowdown = max([1, *loads.values()])
        times = [t for t in self.threads.values() if not isinstance(t, Queued)]
        times += [self.now + queued.left * slowdown for queued in running]
        if not times:
            raise RuntimeError("the profile's queues wait for each other")

        until = min(times)
        for queued in running:
            queued.left -= (until - self.now) / slowdown
        self.now = until

    def rate(self) -> float:
        """Frames a second."""
        warm, count = (len(self.threads) * n for n in (WARM_FRAMES, FRAMES))
        while len(self.finished) <= warm + count:
            self.settle()
            self.advance()
        return 1e6 * count / (self.finished[warm + count] - self.finished[warm])


@dataclass
class Throughput:
    """In pictures of one world a second."""

    single: model.Estimate
    rate: float
    limit: float
    # Of the threads that really ran.
    threads: int
    queues: int
    dependencies: int

    def __str__(self) -> str:
        return (
            f"{self.rate:.0f} pictures a second (MODELLED), "
            f"{self.rate / self.limit:.0%} of the limit of {self.limit:.0f}; "
            f"{self.threads} threads ran, on {self.queues} queues "
            f"with {self.dependencies} waits between them"
        )


def estimate(simulator: Driver, case: Case, frames: int) -> Throughput:
    single = model.estimate(simulator, replace(case, threads=1), frames)
    assert single

    work = sum(command["work"] for command in single.timed if command["kernel"] >= 0)
    choices = [n for n in range(2, case.threads + 1) if case.threads % n == 0]
    threads = max([n for n in choices if n * work <= MOST_INSTRUCTIONS] or choices[:1])

    with tempfile.TemporaryDirectory() as cache:
        variables = {"MESA_SHADER_CACHE_DIR": cache, "MYGPU_SIM_TIMING": "0"}
        profile = model.run_profile(
            simulator, replace(case, threads=threads), frames + 1, **variables
        )
        assert profile

    steps = last_frames(profile, single)
    assert len(steps) == threads
    playback = Playback(steps, case.threads // threads, 1000 * single.readback)
    return Throughput(
        single,
        rate=case.worlds * playback.rate(),
        limit=case.worlds * single.rate_limit,
        threads=threads,
        queues=len({queue for queue, _ in playback.jobs}),
        dependencies=len(playback.followers),
    )
