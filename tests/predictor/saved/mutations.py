"""Changes one thing in a frozen model and repairs its checksum. It must work, or be refused.

Run as `python -m tests.predictor.saved.mutations FIRST LAST`, with NUMBA_BOUNDSCHECK=1 and a cache
folder of its own.
"""

import sys
from functools import cache

import numpy as np

from bagging_core import InputError, load_model
from bagging_core.predictor.row import Row, predict_row
from bagging_core.predictor.saved.archive import VERSION, pack, unpack
from tests.predictor.saved.freeze import HERE, MODELS, target_of

FOLDER = HERE / "version-1"
VALUES = [None, True, -1, 0, 1, 3, 2**31, 2**70, -0.5, 1e308, 5e-324, np.nan, "", "x", [], {}, [[]]]
WORDS = ["linear", "nets", "forest", "mix", "paired", "plain", "date", "number", "median", "ward"]
FLOATS = [np.nan, np.inf, -np.inf, 0, -1, 0.5, 7, 1e308, -1e308, 5e-324]


@cache
def content_of(name, version=1):
    return (HERE / f"version-{version}" / f"{name}.model").read_bytes()


def places(tree, path=""):
    """Each entry's container and key, with a path that is the same for entries of the same sort."""
    keys = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    for key in keys:
        own = f"{path}.{key if isinstance(key, str) else ''}"
        yield own, tree, key
        yield from places(tree[key], own)


def changed_array(array, random):
    way, array = random.integers(10), array.copy()
    if way == 0 or not array.size:
        return np.zeros([n + 1 for n in array.shape], array.dtype)
    if way == 1:
        return [array[1:], array[..., 1:], array[:0], array[None], array.T][random.integers(5)]
    if way == 2:
        return array.astype(random.choice(["float32", "float64", "int64", "bool"]))
    if way == 3:
        return random.permutation(array.ravel()).reshape(array.shape)
    where = slice(None) if way == 4 else random.integers(array.size)
    if array.dtype.kind == "f":
        array.flat[where] = random.choice(FLOATS)
        return array
    own, most = int(array.flat[0 if way == 4 else where]), int(array.max())
    wide = array.astype(np.int64)
    wide.flat[where] = random.choice(
        [-2, -1, 0, own // 2, own ^ 1, most | 1, most % 2**40 + 1, 2**40]
    )
    return wide > 0 if array.dtype.kind == "b" else wide


def mutated(seed):
    random = np.random.default_rng(seed)
    name = list(MODELS)[seed % len(MODELS)]
    tree, by_path = unpack(content_of(name, VERSION)), {}
    for path, holder, key in places(tree):
        # Half of the changes go to what the kernels read.
        if seed % 2 or ".members." in path:
            by_path.setdefault(path, []).append((holder, key))
    path = random.choice(list(by_path))
    holder, key = by_path[path][random.integers(len(by_path[path]))]
    value, way = holder[key], random.random()
    if way < 0.05:
        del holder[key]
    elif isinstance(value, np.ndarray) and way < 0.95:
        with np.errstate(all="ignore"):
            holder[key] = changed_array(value, random)
    elif isinstance(value, str) and way < 0.6:
        holder[key] = str(random.choice(WORDS))
    elif isinstance(value, bool) and way < 0.8:
        holder[key] = not value
    elif isinstance(value, list) and way < 0.8:
        holder[key] = [value[1:], value[::-1], value * 2][random.integers(3)]
    else:
        holder[key] = VALUES[random.integers(len(VALUES))]
    return name, path, pack(tree)


def use(model, name, seed):
    table = model.read(HERE / f"version-{VERSION}" / f"new-{target_of(name)}.csv")
    # Many rows take other kernels than few do.
    found = model.predict_table(
        table.take(np.arange(1500 if "trees" in name else 50) % table.n_rows)
    )
    assert np.isfinite(found.added.select_dtypes(float)).all(axis=None) and repr(model)
    if seed % 5 == 0:
        assert predict_row(model, Row.typical(model)).sentence


def outcome(seed):
    name, path, content = mutated(seed)
    try:
        use(load_model(content), name, seed)
    except InputError:
        return "refused"
    except Exception as error:
        error.add_note(f"Seed {seed} changed {path} in {name}.")
        raise
    return "works"


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        print(outcome(seed))
