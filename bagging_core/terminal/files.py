"""The files that the command writes. None of them may be one that it reads."""

import os
from collections.abc import Mapping
from pathlib import Path

from bagging_core.errors import InputError


def check_outputs(outputs: Mapping[str, Path], inputs: list[Path]) -> None:
    """Refuse before any work is done. `outputs` maps each flag to its path."""
    earlier: dict[str, Path] = {}
    for flag, path in outputs.items():
        if any(_same(path, source) for source in inputs):
            raise InputError(f"{flag} {path} would overwrite an input file. Choose another name.")
        if other := next((other for other, own in earlier.items() if _same(path, own)), None):
            raise InputError(f"{other} and {flag} both name {path}.")
        if path.is_dir():
            raise InputError(f"{flag} {path} is a folder; name a file.")
        if not path.parent.is_dir():
            raise InputError(f"{flag} {path}: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{flag} {path} cannot be written: permission denied.")
        earlier[flag] = path


def _same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
