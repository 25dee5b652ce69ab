# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""The commands that pip puts on the PATH."""

import os
import signal
import sys
from typing import NoReturn

from ._library import PREFIX


def _become(name: str) -> NoReturn:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin" / name, [name, *sys.argv[1:]])


def run() -> NoReturn:
    _become("mygpu-run")


def cc() -> NoReturn:
    _become("mygpu-cc")
