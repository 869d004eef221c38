"""Writing a file so that a failure or an interruption leaves the earlier one whole."""

import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from bagging_core.errors import InputError


@contextmanager
def saving(path: str | Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes become the file when the block ends without an exception."""
    path = Path(path)
    try:
        if (descriptor := _standard_stream(path)) is not None:
            # Opening /dev/stdout afresh would empty the file that the shell sends it to.
            with os.fdopen(os.dup(descriptor), "wb") as stream:
                yield stream
        elif path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(path))) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
    except InputError as error:
        raise InputError(f"{path} could not be written. {error}") from error


def _standard_stream(path: Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    earlier = path.stat() if path.exists() else None
    if earlier:
        # Renaming would get round a write protection.
        path.open("ab").close()
    is_beside = not earlier or os.access(path.parent, os.W_OK)
    folder = path.parent if is_beside else Path(tempfile.gettempdir())
    # The draft of a private file is private from the start.
    mode = 0o600 if earlier else 0o666
    with _draft(folder) as draft:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if earlier:
            with suppress(OSError, AttributeError):
                os.chown(draft, -1, earlier.st_gid)
                os.chown(draft, earlier.st_uid, -1)
            with suppress(OSError):
                shutil.copymode(path, draft)
        try:
            draft.replace(path)
        except OSError:
            # A file in a read-only folder, or one mounted into a container, cannot be swapped.
            shutil.copyfile(draft, path)


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """A name for a file that is removed at the end, even if that comes by a signal."""
    draft = folder / f".bagging-lab-{secrets.token_hex(6)}.part"

    def remove_and_exit(number: int, frame: object) -> None:
        with suppress(OSError):
            draft.unlink()
        os._exit(128 + number)

    # By default these end the process without unwinding. A program's own handler stays in place.
    fatal = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [x for x in fatal if is_main and signal.getsignal(x) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, remove_and_exit)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
