"""A damaged or unwritable cache costs a compilation, and nothing else."""

import gc
import importlib.util
import subprocess
import sys

import pytest
from numba.core import caching

from bagging_core import processor
from bagging_core.engine.compiled import awaits_compiling
from bagging_core.engine.ensemble import warmup

SOURCE = """
from bagging_core.engine.compiled import inlined, kernel

@inlined
def twice(number):
    return 2 * number

@kernel
def answer():
    return twice(1) + twice(2) + 1
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Loads a kernel as a new process would. Gives its result, and whether it was cached."""

    def run():
        spec = importlib.util.spec_from_file_location(tmp_path.name, tmp_path / "toy.py")
        monkeypatch.setitem(sys.modules, spec.name, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        run.awaited.append(awaits_compiling(module.answer))
        return module.answer(), bool(module.answer.stats.cache_hits)

    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "toy.py").write_text(SOURCE)
    run.awaited = []
    return run


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_truncated_file_is_rebuilt(start, tmp_path, kind, kept):
    assert start() == (7, False)
    (file,) = tmp_path.rglob(f"*.{kind}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [start(), start()] == [(7, False), (7, True)]
    assert start.awaited == [True, kind == "nbi", False]


def test_a_step_is_compiled_once_for_all_constants_and_the_collector_is_put_back(start, tmp_path):
    thresholds = gc.get_threshold()
    assert start() == (7, False)
    assert len(sys.modules[tmp_path.name].twice.signatures) == 1
    assert gc.get_threshold() == thresholds


def test_without_a_writable_folder_kernels_run_uncached(start, tmp_path, monkeypatch):
    # A file in the way stops even root, whom permissions do not.
    for name in ("cache", "__pycache__", "home"):
        (tmp_path / name).touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert [start(), start()] == [(7, False), (7, False)]
    assert start.awaited == [False, False]


def test_a_full_disk_leaves_no_index_to_a_missing_kernel(start, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", full)
    assert start() == (7, False)
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(
    ("is_first_use", "cores", "is_frozen", "n_helpers"),
    [(True, 2, False, 1), (False, 2, False, 0), (True, 1, False, 0), (True, 2, True, 0)],
)
def test_a_second_process_compiles_only_where_it_helps_and_ends_with_the_work(
    is_first_use, cores, is_frozen, n_helpers, monkeypatch
):
    started, start = [], subprocess.Popen

    def record(*arguments, **settings):
        started.append(start(*arguments, **settings))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    monkeypatch.setattr(warmup, "awaits_compiling", lambda _: is_first_use)
    monkeypatch.setattr(warmup, "thread_count", lambda _: cores)
    monkeypatch.setattr(sys, "frozen", is_frozen, raising=False)
    with pytest.raises(KeyboardInterrupt), warmup.compiling_mix_meanwhile():
        assert [helper.poll() for helper in started] == [None] * n_helpers
        raise KeyboardInterrupt
    assert all(helper.returncode for helper in started)


def test_the_image_takes_the_highest_level_that_was_built_and_that_the_host_has(tmp_path):
    def host(*levels):
        return dict.fromkeys(
            " ".join(processor.LEVELS[f"x86-64-{v}"] for v in levels).split(), True
        )

    for built in ("x86-64-v2", "x86-64-v3"):
        (tmp_path / built).mkdir()
    assert processor.choose(tmp_path, host("v2", "v3", "v4")) == "x86-64-v3"
    assert processor.choose(tmp_path, host("v2", "v3", "v4") | {"fma": False}) == "x86-64-v2"
    assert processor.choose(tmp_path, {"neon": True}) == "generic"
