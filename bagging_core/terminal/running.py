"""What both commands check before they run, and what can go wrong, in the terminal's terms."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from bagging_core.errors import InputError
from bagging_core.exports.spreadsheet import check_table_name
from bagging_core.tables import Ambiguity
from bagging_core.terminal.flags import Flags, flag_text


def run_command(command: Callable[[Flags], None], arguments: Namespace) -> None:
    try:
        command({"quiet": False, **vars(arguments)})
    except Ambiguity as doubt:
        ways = (f"{flag_text(doubt.option, value)} ({way})" for way, value in doubt.choices.items())
        raise InputError(f"{doubt} Add {' or '.join(ways)}.") from doubt
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        sys.stdout = None
    except OSError as error:
        raise InputError(f"{error.filename or 'A file'}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError("There is not enough memory for this table.") from error


def check_outputs(flags: Flags, outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse before any work is done. `outputs` and `inputs` name the flags that are paths."""
    check_table_name(flags.get("output", ""))
    check_table_name(flags.get("ranked", ""))
    earlier: dict[str, Path] = {}
    for flag, path in ((flag_text(name), flags[name]) for name in outputs if name in flags):
        if any(_same(path, flags[name]) for name in inputs if name in flags):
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
