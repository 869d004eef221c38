"""Truncated, altered, oversized and newer files get a clear error."""

import hashlib
import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest

from bagging_core import InputError, load_model
from bagging_core.predictor.saved.archive import CONTENTS, pack, unpack
from tests.predictor.saved.mutations import content_of
from tests.support.clinic import visits
from tests.support.files import workbook

CONTENT = content_of("trees-relapse")


def rezipped(changes, repairs=False, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(io.BytesIO(CONTENT)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files |= {name: change(files.get(name)) for name, change in changes.items()}
    if repairs:
        checksum = hashlib.sha256(b"".join(files[name] for name in CONTENTS)).hexdigest()
        files["format.json"] = json.dumps(json.loads(files["format.json"]) | {"sha256": checksum})
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def in_entries(old, new):
    return rezipped({"model.json": lambda text: text.replace(old, new, 1)}, repairs=True)


def test_changed_bytes_are_refused_unless_they_change_nothing():
    random, whole, n_refused = np.random.default_rng(0), pack(unpack(CONTENT)), 0
    for turn in range(600):
        # The zip's own records stand at both ends.
        place = random.integers(*[(0, len(CONTENT)), (-500, 0), (0, 60)][turn % 3])
        content = bytearray(CONTENT)
        content[place] ^= random.integers(1, 256)
        try:
            assert pack(unpack(bytes(content))) == whole
        except InputError:
            n_refused += 1
    assert n_refused > 300
    for length in [*range(1, 40), *random.integers(0, len(CONTENT), 100), len(CONTENT) - 1]:
        with pytest.raises(InputError, match=r"cut short|not a model"):
            load_model(CONTENT[:length])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "is empty"),
        (
            lambda: rezipped({"model.json": lambda _: b"[]"}, repairs=True),
            "model.json is not valid",
        ),
        (lambda: in_entries(b'"positive":1', b'"positive":2'), ": positive is out of range"),
        (lambda: in_entries(b'"cases":', b'"cases":-'), ": profile.cases is out of range"),
        (lambda: in_entries(b'"verdict":["', b'"verdict":["\\ud800'), ": verdict.0 is not valid"),
        (lambda: in_entries(b'"promise"', b'"other"'), ": variants.0.promise is missing"),
        (lambda: in_entries(b'"forest"', b'"other"'), "0.model.members.kind is not valid"),
        (lambda: pickle.dumps({"model": 1}), "not a model"),
        (lambda: workbook(Sheet=visits("cost")), "not a model"),
        (lambda: rezipped({f"more/{k}": lambda _: b"" for k in range(200)}), "not a model"),
        (
            lambda: rezipped({"format.json": lambda x: x.replace(b": 1,", b": 9,")}),
            "version 9.*Upgrade",
        ),
        (lambda: rezipped({"model.json": lambda x: x.replace(b"north", b"west")}), "checksum"),
        (lambda: rezipped({}, method=zipfile.ZIP_BZIP2), "cannot be unpacked"),
        (lambda: rezipped({"int32.bin": lambda x: x[:-4]}, repairs=True), "its arrays"),
        (lambda: rezipped({"model.json": lambda _: b"[" * 10**5}, repairs=True), "its arrays"),
        (lambda: in_entries(b'"float64"', b'"object"'), "its arrays"),
        (lambda: in_entries(b'"shape":[', b'"shape":[1000000000000,'), "its arrays"),
        (lambda: in_entries(b'"shape":[', b'"shape":[-1,'), "its arrays"),
        (lambda: in_entries(b'"start":0', b'"start":1'), "its arrays"),
    ],
)
def test_each_kind_of_fault_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        load_model(make())


@pytest.mark.parametrize(
    ("entry", "place", "value", "cause"),
    [
        ("children", 1, 0, "children leaves its tree"),
        ("children", 0, 2, "children does not make trees"),
        ("features", 0, 99, "features is out of range"),
        ("classes", 0, 2, "classes is out of range"),
        ("values", -1, 2, "values does not fit"),
        ("values", 0, np.nan, "values has a number out of range"),
        ("shares", 0, 0.001, "shares does not add up"),
    ],
)
def test_a_tree_that_a_kernel_would_get_lost_in_is_refused(entry, place, value, cause):
    entries = unpack(CONTENT)
    trees = entries["variants"][1]["model"]["members"]
    trees[entry] = trees[entry].copy()
    trees[entry][place] = value
    with pytest.raises(
        InputError, match=f"damaged or was changed: variants.1.model.members.{cause}"
    ):
        load_model(pack(entries))


def test_size_is_checked_before_anything_is_unpacked(monkeypatch, tmp_path):
    content = rezipped({"float64.bin": lambda _: bytes(20 * 2**20)}, repairs=True)
    (tmp_path / "large.model").write_bytes(bytes(3 * 2**20))
    monkeypatch.setenv("BAGGING_LAB_MAX_MODEL_MB", "2")
    tracemalloc.start()
    for source in (content, tmp_path / "large.model"):
        with pytest.raises(InputError, match=r"limit of 2 MB.*BAGGING_LAB_MAX_MODEL_MB"):
            load_model(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    with pytest.raises(InputError, match="limit of 2 MB"):
        pack({"numbers": np.zeros(2**20)})
    with pytest.raises(InputError, match=r"none\.model cannot be read"):
        load_model(tmp_path / "none.model")
