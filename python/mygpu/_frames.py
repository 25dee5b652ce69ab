# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Framebuffers as DLPack tensors."""

from __future__ import annotations

import ctypes as C
from typing import Any, Literal, NoReturn, get_args

from . import _library as native
from ._library import check, int32, library

# In the order of mygpu_frames_kind.
Kind = Literal["rgb", "rgba", "depth", "labels"]
CHANNELS = {"rgb": 3, "rgba": 4, "depth": 1, "labels": 1}

DL_CPU, DL_CUDA = 1, 2
HOST = (DL_CPU, 0)


class Frames:
    """Pictures for `torch.from_dlpack`, `jax.dlpack.from_dlpack` and the like.

    They are on the GPU under CUDA, and otherwise on the host. A tensor keeps its
    memory alive, and later drawing never changes it.
    """

    shape: tuple[int, ...]

    def __init__(
        self,
        count: int | None,
        height: int,
        width: int,
        kind: Kind,
        distances: tuple[float, float] | None,
    ) -> None:
        self._handle = C.c_void_p()
        if kind not in CHANNELS:
            raise ValueError(f"kind is {kind!r}, not one of {', '.join(CHANNELS)}")
        if count is not None and count < 1:
            raise ValueError("a batch needs at least one frame")

        sizes = map(int32, (count or 0, height, width))
        info = native.Info(get_args(Kind).index(kind), *sizes, tuple(distances or ()))
        check(library.mygpu_frames_create(C.byref(info), C.byref(self._handle)))
        self.shape = (*([count] if count else []), height, width, CHANNELS[kind])

    # The default keeps the function until the interpreter's end.
    def __del__(self, destroy: Any = library.mygpu_frames_destroy) -> None:
        destroy(getattr(self, "_handle", None))

    def __reduce__(self) -> NoReturn:
        raise TypeError("frames cannot be pickled or copied: take their numpy() first")

    def __repr__(self) -> str:
        return f"<mygpu.{type(self).__name__} of shape {self.shape}>"

    def _read(
        self,
        index: int,
        tiles: int,
        columns: int | None,
        origin: tuple[int, int],
        framebuffer: int | None,
        attachment: int | None,
    ) -> None:
        names = [native.CURRENT if n is None else n for n in (framebuffer, attachment)]
        layout = (*origin, tiles, tiles if columns is None else columns)
        source = native.Source(*map(int32, (*names, *layout)))
        first = C.c_int32(int32(index))
        check(library.mygpu_frames_read(self._handle, first, C.byref(source)))

    def __dlpack_device__(self) -> tuple[int, int]:
        ordinal = C.c_int32()
        check(library.mygpu_frames_get_device(self._handle, C.byref(ordinal)))
        return HOST if ordinal.value < 0 else (DL_CUDA, ordinal.value)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted not in (own, HOST):
            raise BufferError(f"frames on device {own} cannot go to {wanted}")
        if wanted != own and copy is False:
            raise BufferError("frames on the GPU reach the host only as a copy")
        if stream is not None and (stream < -1 or (own == HOST and stream != -1)):
            raise ValueError(f"{stream} is no stream of device {own}")

        versioned = max_version is not None and max_version[0] >= 1
        flags = (
            (native.VERSIONED if versioned else 0)
            | (native.COPY if copy else 0)
            | (native.TO_HOST if wanted == HOST else 0)
            | (native.UNORDERED if stream == -1 else 0)
        )
        # 1 is the legacy default stream, with which 2, a thread's own, is in order.
        handle = C.c_void_p(stream if stream and stream > 2 else None)
        tensor = C.c_void_p()
        check(library.mygpu_frames_export(self._handle, flags, handle, C.byref(tensor)))
        return native.make_capsule(tensor, C.c_bool(versioned))

    def numpy(self) -> Any:
        """A copy on the host, as a NumPy array. It waits for the frames."""
        import numpy

        array = numpy.from_dlpack(_HostCopy(self))
        return array if array.flags.writeable else array.copy()


class _HostCopy:
    """Before version 2.1, NumPy cannot ask for a device or a copy."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames

    def __dlpack_device__(self) -> tuple[int, int]:
        return HOST

    def __dlpack__(self, max_version: tuple[int, int] | None = None, **_: Any) -> Any:
        return self._frames.__dlpack__(
            max_version=max_version, dl_device=HOST, copy=True
        )


class Batch(Frames):
    """`[count, height, width, C]` frames, which any contexts of one GPU fill.

    Each frame is read once, so make a new batch for each step. The arguments are
    those of `mygpu.read`.
    """

    def __init__(
        self,
        count: int,
        height: int,
        width: int,
        kind: Kind = "rgb",
        *,
        distances: tuple[float, float] | None = None,
    ) -> None:
        super().__init__(count, height, width, kind, distances)

    def read(
        self,
        index: int,
        *,
        tiles: int = 1,
        columns: int | None = None,
        origin: tuple[int, int] = (0, 0),
        framebuffer: int | None = None,
        attachment: int | None = None,
    ) -> None:
        """Reads this thread's GL context into the frames from `index` on."""
        self._read(index, tiles, columns, origin, framebuffer, attachment)


def read(
    height: int,
    width: int,
    kind: Kind = "rgb",
    *,
    tiles: int | None = None,
    columns: int | None = None,
    origin: tuple[int, int] = (0, 0),
    framebuffer: int | None = None,
    attachment: int | None = None,
    distances: tuple[float, float] | None = None,
) -> Frames:
    """Reads this thread's GL context, with MSAA resolved and the top row first.

    Args:
      height, width: The size of one frame. The result is `[height, width, C]`.
      kind: "rgb" and "rgba" give uint8, "depth" float32, and "labels" int32: an
        integer attachment's red, or another's r + 256 g + 65536 b.
      tiles: Reads this many frames, as `[tiles, height, width, C]`. Tile i is the
        viewport at `(i % columns * width, i // columns * height)`.
      columns: How many tiles make a row. By default, all.
      origin: The lower left corner of the first tile.
      framebuffer, attachment: A framebuffer's name, and the number of its colour
        attachment. By default, what glReadPixels would read.
      distances: How far away a perspective projection's depths of 0 and 1 are, such
        as `(near, far)`. With them, depth is the distance along the view axis.
    """
    frames = Frames(tiles, height, width, kind, distances)
    frames._read(0, tiles or 1, columns, origin, framebuffer, attachment)
    return frames
