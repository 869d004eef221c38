import os
import resource
import signal
import stat

import pytest

from bagging_core.errors import InputError
from bagging_core.exports.saving import saving


def save(path, content):
    with saving(path) as stream:
        stream.write(content)


@pytest.fixture
def earlier(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(b"earlier")
    return path


def test_an_interruption_leaves_the_earlier_file_and_nothing_else(earlier):
    with pytest.raises(KeyboardInterrupt), saving(earlier) as stream:
        stream.write(bytes(100_000))
        raise KeyboardInterrupt
    assert earlier.read_bytes() == b"earlier" and list(earlier.parent.iterdir()) == [earlier]


def test_a_write_that_runs_out_of_room_names_the_file(earlier):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(InputError, match=r"out\.csv could not be written: File too large"):
            save(earlier, bytes(2000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert earlier.read_bytes() == b"earlier" and list(earlier.parent.iterdir()) == [earlier]


def test_links_and_permissions_stay(earlier, tmp_path):
    earlier.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(earlier)
    save(link, b"later")
    assert link.is_symlink() and earlier.read_bytes() == b"later"
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o640
    save(tmp_path / "new", b"")
    (tmp_path / "plain").touch()
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_standard_output_and_pipes_are_written_to_and_not_replaced(tmp_path, capfdbinary):
    os.write(1, b"first ")
    save("/dev/stdout", b"second")
    assert capfdbinary.readouterr().out == b"first second"
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(pipe, b"third")
        assert reader.read() == b"third" and pipe.is_fifo()


STOPPED = """
import signal, sys
from bagging_core.exports.saving import saving
for number in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
with saving(sys.argv[1]) as stream:
    stream.write(bytes(100_000))
    signal.raise_signal(int(sys.argv[2]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_earlier_file_and_nothing_else(python, earlier, number):
    python("-c", STOPPED, earlier, str(int(number)), status=128 + number)
    assert earlier.read_bytes() == b"earlier" and list(earlier.parent.iterdir()) == [earlier]
