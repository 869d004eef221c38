"""The kernels check no bounds. Here they do, on random settings and on altered model files."""

import pytest


@pytest.fixture(scope="module")
def checked_kernels(tmp_path_factory):
    """The environment in which a kernel that leaves its arrays raises an error."""
    folder = tmp_path_factory.mktemp("checked-kernels")
    return {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(folder)}


def test_random_settings_stay_within_bounds(python, checked_kernels):
    done = python("-m", "tests.support.settings_sweep", "0", "400", **checked_kernels)
    assert done.stdout.count("works") > 120


def test_well_formed_files_with_one_change_stay_within_bounds(python, checked_kernels):
    done = python("-m", "tests.predictor.saved.mutations", "0", "330", **checked_kernels)
    assert done.stdout.count("refused") > 150 and done.stdout.count("works") > 30
