# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Starts one of this folder's tests. usage: start.py NAME sim|cuda [CASE]...

They use the package in the checkout, and the Python that has PyTorch and JAX.
"""

import os
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
LEARNING = SOURCE / "build/clients/envs/learning"

if not LEARNING.exists():
    print("the Python clients are not installed")
    sys.exit(1 if os.environ.get("MYGPU_REQUIRE_ALL") else 77)

name, device, *cases = sys.argv[1:]
kept = ("PATH", "HOME", "MESA_SHADER_CACHE_DIR", "MYGPU_SIM_FAULT", "TMPDIR")
environment = {
    **{key: value for key, value in os.environ.items() if key in kept},
    "CONDA_PREFIX": str(LEARNING),
    "MYGPU_DEVICE": device,
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONPATH": f"{SOURCE}/python:{HERE}",
}
if device == "cuda":
    environment["LD_LIBRARY_PATH"] = f"{SOURCE}/build/prefix/lib/mygpu/cuda-double"
    environment["MYGPU_CUDA_DOUBLE_GPUS"] = "90,90"

python = LEARNING / "bin/python"
os.execve(python, [python, HERE / f"test_{name}.py", *cases], environment)
