# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""OpenGL on NVIDIA's H100 and H200, with frames as tensors.

Importing this package changes nothing. `enable` switches the driver on.
"""

from ._enable import Device, TooLateError, enable
from ._frames import Batch, Frames, Kind, read
from ._library import Error, __version__

__all__ = [
    "Batch",
    "Device",
    "Error",
    "Frames",
    "Kind",
    "TooLateError",
    "__version__",
    "enable",
    "read",
]
