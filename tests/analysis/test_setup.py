import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze
from bagging_core.analysis.decisions import Stakes
from bagging_core.analysis.setup import Setup
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.models.recipe import Recipe
from bagging_core.predictor.threshold import Threshold
from tests.support.traps import Maker

# Users keep such files. These are never edited: a new version gets a new fixture beside them.
FROZEN, FROZEN_2, FROZEN_3 = (
    Path(__file__).with_name(f"setup-v{version}.json") for version in (1, 2, 3)
)


def test_a_version_1_file_still_applies():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(40, 9, (200, 3)).round(1), columns=["age", "income", "shoe"])
    frame["paid"] = np.where(frame.income + random.normal(0, 9, 200) > 40, "yes", "no")
    frame.loc[:9, "age"] = -1
    result = analyze(frame.to_csv(sep=";", decimal=",", index=False).encode(), setup=FROZEN)
    assert result.used == ("age", "income")
    assert np.isnan(result.data.X[:, 0]).sum() == 10
    assert result.setup.threshold == Threshold("yes", 0.25)
    assert result.plan.recipe == Recipe(
        "tree", 4, 15, 80, False, voting="majority", seed=3, min_leaf=2, entropy=True
    )


def test_a_version_2_file_still_applies():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        random.normal(40, 9, (200, 3)).round(1), columns=["age", "income", "receipt"]
    )
    frame["paid"] = np.where(frame.income + random.normal(0, 9, 200) > 40, "yes", "no")
    frame["visit"] = [f"P{row // 4}_{row % 4}" for row in range(200)]
    frame.loc[:9, "age"] = -999
    result = analyze(frame.to_csv(sep=";", decimal=",", index=False).encode(), setup=FROZEN_2)
    assert result.used == ("age", "income")
    assert (result.data.X[:, 0] == -999).sum() == 10
    assert len(set(result.data.groups)) == 50
    assert result.kinds and (result.setup.effort, result.setup.recipe.seed) == ("quick", 3)
    assert result.setup.stakes == Stakes("yes", 40, 5, 2)
    saved, written = json.loads(FROZEN_2.read_text()), Setup.load(FROZEN_2).to_dict()
    for part in ("table", "model"):
        assert not any(written[part].pop(name) for name in written[part].keys() - saved[part])
    assert written == saved | {"version": 3}


def test_a_version_3_file_is_written_back_as_it_was():
    setup = Setup.load(FROZEN_3)
    assert (setup.table.weight, setup.metric) == ("people", "log_loss")
    assert setup.to_dict() == json.loads(FROZEN_3.read_text())


@pytest.mark.parametrize("kind", ["grouped", "drifting", "repeated", "sorted_with_number"])
def test_a_saved_setup_gives_the_same_result(kind):
    make = Maker(5)
    frame = getattr(make, kind)()
    first = analyze(frame, make.target, members=5, bag_size=0.5)
    again = analyze(frame, setup=Setup.from_json(first.setup.to_json()))
    assert again.scores == first.scores and again.importance == first.importance


@pytest.mark.parametrize("size", [1.0, 0.5, 50])
def test_rows_stay_rows_and_shares_stay_shares(size):
    saved = Setup(recipe=Recipe(bag_size=size), effort=None).to_json()
    assert repr(Setup.from_json(saved).recipe.bag_size) == repr(size)


def test_a_version_1_file_is_written_back_as_it_was():
    saved, written = json.loads(FROZEN.read_text()), Setup.load(FROZEN).to_dict()
    for part in ("reading", "table"):
        assert not any(written[part].pop(name) for name in written[part].keys() - saved[part])
    assert written == saved | {"version": 3, "stakes": None}


def test_a_bag_size_of_1_is_all_rows_only_where_it_is_given():
    assert repr(Setup().with_model({"bag_size": np.int64(1)}).recipe.bag_size) == "1.0"
    assert repr(Setup(recipe=Recipe(bag_size=1)).with_model({"seed": 2}).recipe.bag_size) == "1"


def test_the_learners_are_those_of_the_catalogue_at_the_time(monkeypatch):
    with pytest.raises(InputError, match="one of tree, "):
        Setup().with_model({"learner": "sapling"})
    monkeypatch.setitem(LEARNERS, "sapling", LEARNERS["tree"])
    assert Setup().with_model({"learner": "sapling"}).recipe.learner == "sapling"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "version 4"),
        ({"format": "other"}, "not a set-up"),
        ({"model": {"members": 0}}, '"model.members" in the set-up must be at least 1, not 0'),
        ({"model": {"members": 10_001}}, "at most 10,000, not 10001"),
        ({"model": {"members": True}}, "members.* a whole number, not True"),
        ({"model": {"members": "5"}}, "members.* a whole number, not '5'"),
        ({"model": {"replace": 1}}, "replace.* true or false, not 1"),
        ({"model": {"complexity": float("nan")}}, "complexity.* not nan"),
        ({"model": {"bag_size": 1.5}}, "bag_size.* a whole number or at most 1, not 1.5"),
        ({"model": {"bag_size": 80.0}}, "bag_size"),
        ({"model": {"learner": ["tree"]}}, "learner"),
        ({"model": {"voting": "x" * 999}}, "one of average, majority, .*, not 'x{59}\\.$"),
        ({"model": {"colour": 1}}, 'no entry "model.colour"'),
        ({"recipe": {}}, 'no entry "recipe"'),
        ({"model": []}, "named entries"),
        ({"reading": {"skip_lines": -1}}, "skip_lines"),
        ({"table": {"roles": {"age": "target"}}}, "table.roles.age.* 'feature', 'ignored' or"),
        ({"table": {"missing_codes": {"age": [-1]}}}, "missing_codes.age.* text, not -1"),
        ({"threshold": {"class": "yes", "value": 2}}, "threshold.* not 2"),
        ({"threshold": {"value": 0.5}}, 'threshold.* lacks "class"'),
        ({"threshold": 0.5}, "threshold"),
    ],
)
def test_a_bad_entry_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        Setup.from_json(json.dumps(json.loads(FROZEN.read_text()) | change))


@pytest.mark.parametrize("content", [b"", b"\xff\x00\x01", b"[1]", b"[" * 100_000])
def test_other_files_are_refused(content):
    with pytest.raises(InputError):
        Setup.from_json(content)


@pytest.mark.parametrize(
    ("settings", "effort"),
    [
        ({}, "normal"),
        ({"seed": 3}, "normal"),
        ({"effort": "quick"}, "quick"),
        ({"learner": "tree"}, None),
        ({"members": 100}, None),
        ({"voting": "average"}, None),
    ],
)
def test_any_setting_of_members_or_bags_asks_for_the_plain_ensemble(settings, effort):
    setup = Setup().with_model(settings)
    assert setup.effort == effort and Setup.from_json(setup.to_json()) == setup


def test_a_version_1_file_is_a_plain_ensemble_until_auto_is_named():
    bare = Setup.from_dict({"format": "bagging-lab-setup", "version": 1})
    assert bare.effort is None and bare.with_model({"learner": "auto"}).effort == "normal"
    for conflict in ({"learner": "auto", "members": 5}, {"learner": "svm", "effort": "quick"}):
        with pytest.raises(InputError, match="Leave out"):
            bare.with_model(conflict)
