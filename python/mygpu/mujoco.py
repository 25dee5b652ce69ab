# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Renders many worlds of one MuJoCo model into a batch."""

from __future__ import annotations

import atexit
import copy
import math
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any

import mujoco

from ._frames import Batch, Kind
from ._library import Error

MAX_SIDE = 16384

# As a colour, one more than this is 0.
NO_LABEL = 2**24 - 1


class BatchRenderer:
    """Like `mujoco.Renderer`, for many `MjData` at once. Call `mygpu.enable` first.

    Each thread has a GL context with a copy of the model's meshes and textures, and
    draws its share of the worlds.

    Args:
      model: An `MjModel`.
      height, width: The size of one frame.
      threads: How many contexts draw at once.
      tiles: How many worlds share a framebuffer and one read. More than 1 is less
        work, but a frame then differs from `mujoco.Renderer`'s in a few pixels.
      flags: Values for `MjvScene.flags`, such as `{mjRND_SHADOW: False}`.
      max_geom: How many geoms a scene may have.
    """

    def __init__(
        self,
        model: Any,
        height: int,
        width: int,
        *,
        threads: int = 4,
        tiles: int = 1,
        flags: dict[Any, bool] | None = None,
        max_geom: int = 10000,
    ) -> None:
        if min(height, width, threads, tiles) < 1:
            raise ValueError("height, width, threads and tiles must be at least 1")
        if max(height, width) * math.ceil(math.sqrt(tiles)) > MAX_SIDE:
            raise ValueError(f"a side of the tiles together is over {MAX_SIDE} pixels")

        self.model, self.height, self.width = model, height, width
        self._threads: list[_Thread] = []
        self._close = weakref.finalize(self, _stop_all, self._threads)

        # One at a time, since the first also opens MuJoCo's display.
        size, camera = (height, width), self._find_camera(-1)
        arguments = (model, size, tiles, dict(flags or {}), max_geom, camera)
        for _ in range(threads):
            self._threads.append(_Thread(arguments))
            self._threads[-1].started.result()

        # Registered after that display's own handler, this runs before it.
        atexit.register(self._close)

    def render(
        self,
        worlds: Sequence[Any],
        camera: Any = -1,
        kind: Kind = "rgb",
        scene_option: Any = None,
    ) -> Batch:
        """Returns `[len(worlds), height, width, C]` frames.

        Args:
          worlds: An `MjData` for each frame, after `mj_step` or `mj_forward`.
          camera: A name, an id or an `MjvCamera`. -1 is the default free camera.
          kind: "rgb", "rgba", "depth" in metres, or "labels": a geom's id plus 1, and
            0 where there is none.
          scene_option: An `MjvOption`.
        """
        if not self._threads or not self._threads[0].is_alive():
            raise Error("the renderer is closed, or was made before a fork")

        # MuJoCo's depth is reversed.
        planes, extent = self.model.vis.map, self.model.stat.extent
        distances = (planes.zfar * extent, planes.znear * extent)
        batch = Batch(
            len(worlds),
            self.height,
            self.width,
            kind,
            distances=distances if kind == "depth" else None,
        )

        view = (self._find_camera(camera), kind, scene_option or mujoco.MjvOption())
        share = math.ceil(len(worlds) / len(self._threads))
        jobs: list[Future[None]] = []
        for first, thread in zip(range(0, len(worlds), share), self._threads):
            own = [worlds[i] for i in range(first, min(first + share, len(worlds)))]
            jobs.append(thread.render(batch, first, own, *view))

        for job in wait(jobs).done:
            job.result()
        return batch

    def _find_camera(self, camera: Any) -> Any:
        if isinstance(camera, mujoco.MjvCamera):
            return camera

        found = mujoco.MjvCamera()
        if camera == -1:
            mujoco.mjv_defaultFreeCamera(self.model, found)
            return found

        try:
            found.fixedcamid = self.model.camera(camera).id
        except (KeyError, IndexError):
            raise ValueError(f"the model has no camera {camera!r}") from None
        found.type = mujoco.mjtCamera.mjCAMERA_FIXED
        return found

    def close(self) -> None:
        """Frees the contexts. Frames that were rendered stay valid."""
        self._close()
        atexit.unregister(self._close)

    def __enter__(self) -> BatchRenderer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Thread(threading.Thread):
    """Owns a painter. Unlike an executor's threads, it lasts until atexit."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        super().__init__(name="mygpu", daemon=True)
        self.arguments = arguments
        self.started: Future[None] = Future()
        self.jobs: SimpleQueue[tuple[Future[None], Any] | None] = SimpleQueue()
        self.start()

    def render(self, *arguments: Any) -> Future[None]:
        done: Future[None] = Future()
        self.jobs.put((done, arguments))
        return done

    def run(self) -> None:
        try:
            painter = _Painter(*self.arguments)
        except Exception as error:
            self.started.set_exception(error)
            return

        self.started.set_result(None)
        for done, arguments in iter(self.jobs.get, None):
            try:
                painter.render(*arguments)
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)
            del done, arguments
        painter.close()


def _stop_all(threads: list[_Thread]) -> None:
    while threads:
        thread = threads.pop()
        thread.jobs.put(None)
        if thread is not threading.current_thread():
            thread.join()


class _Painter:
    """A GL context, which is current on one thread for all its life."""

    def __init__(
        self,
        model: Any,
        size: tuple[int, int],
        tiles: int,
        flags: dict[Any, bool],
        max_geom: int,
        camera: Any,
    ) -> None:
        self.model, (self.height, self.width) = model, size
        self.tiles, self.flags = tiles, flags
        self.columns = math.ceil(math.sqrt(tiles))
        self.scene = mujoco.MjvScene(self.model, max_geom)

        self.gl = mujoco.GLContext(self.width, self.height)
        self.gl.make_current()
        self.context = mujoco.MjrContext(self.model, mujoco.mjtFontScale.mjFONTSCALE_50)
        size = (
            self.columns * self.width,
            math.ceil(tiles / self.columns) * self.height,
        )
        mujoco.mjr_resizeOffscreen(*size, self.context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)

        # MuJoCo shades a context's first frame slightly unlike all later ones. With
        # that one thrown away, no frame depends on which thread draws it.
        data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, data)
        self._set_flags("rgb")
        self._draw(0, data, camera, mujoco.MjvOption(), False)

    def render(
        self,
        batch: Batch,
        first: int,
        worlds: list[Any],
        camera: Any,
        kind: Kind,
        option: Any,
    ) -> None:
        self._set_flags(kind)
        for start in range(0, len(worlds), self.tiles):
            group = worlds[start : start + self.tiles]
            for tile, data in enumerate(group):
                self._draw(tile, data, camera, option, kind == "labels")
            batch.read(
                first + start,
                tiles=len(group),
                columns=self.columns,
                framebuffer=self.context.offFBO,
            )

    def _set_flags(self, kind: Kind) -> None:
        # Flat colours and no MSAA, so that no pixel mixes two objects.
        flat = kind in ("depth", "labels")
        self.scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = flat
        self.scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = flat
        for flag, value in self.flags.items():
            self.scene.flags[flag] = value

    def _draw(self, tile: int, data: Any, camera: Any, option: Any, ids: bool) -> None:
        # A tracking camera is written to, so each world gets its own.
        everything, own = mujoco.mjtCatBit.mjCAT_ALL, copy.copy(camera)
        mujoco.mjv_updateScene(
            self.model, data, option, None, own, everything, self.scene
        )

        for geom in self.scene.geoms[: self.scene.ngeom] if ids else ():
            if geom.segid != -1:
                is_geom = geom.objtype == mujoco.mjtObj.mjOBJ_GEOM
                geom.segid = geom.objid if is_geom else NO_LABEL

        row, column = divmod(tile, self.columns)
        corner = (column * self.width, row * self.height)
        viewport = mujoco.MjrRect(*corner, self.width, self.height)
        mujoco.mjr_render(viewport, self.scene, self.context)

    def close(self) -> None:
        self.context.free()
        self.gl.free()
