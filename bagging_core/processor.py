"""Kernels built ahead for a few levels of processor, and the choice among them at the start.

`python -m bagging_core.processor build FOLDER` compiles into a subfolder for each level that this
machine can run. `choose FOLDER` prints the highest of those that it can run, or else "generic".
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

GENERIC = "generic"
# LLVM's names for the levels of x86-64, and for the instructions that each adds.
LEVELS = {
    "x86-64-v2": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
_COMPILE = (
    "from bagging_core.engine.ensemble.warmup import compile_all_kernels; compile_all_kernels()"
)


def levels(features: Mapping[str, bool]) -> list[str]:
    """Those that a processor can run, from the lowest. NumPy itself needs the first of x86-64's."""
    found = []
    for level, added in LEVELS.items():
        if not all(map(features.get, added.split())):
            break
        found.append(level)
    return found or [GENERIC]


def choose(folder: Path, features: Mapping[str, bool]) -> str:
    return max((level for level in levels(features) if (folder / level).is_dir()), default=GENERIC)


def build(folder: Path, features: Mapping[str, bool]) -> None:
    # Numba reads its target once, so each level takes a process.
    for level in levels(features):
        target = {"NUMBA_CPU_NAME": level, "NUMBA_CPU_FEATURES": ""}
        environment = os.environ | target | {"NUMBA_CACHE_DIR": str(folder / level)}
        subprocess.run([sys.executable, "-c", _COMPILE], env=environment, check=True)


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(Path(sys.argv[2]), get_host_cpu_features())
    else:
        print(choose(Path(sys.argv[2]), get_host_cpu_features()))
