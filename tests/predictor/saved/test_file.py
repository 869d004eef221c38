"""A loaded model answers as the analysis did, and holds nobody's name."""

import io
import json
import re
import zipfile
from dataclasses import fields, is_dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from bagging_core import InputError, analyze, load_model
from bagging_core.analysis.setup import Setup
from bagging_core.engine.learners.catalogue import LEARNERS, Learner
from bagging_core.engine.learners.scikit import ScikitMembers
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import ESTIMATORS, Recipe
from bagging_core.predictor.row import Row, predict_row
from bagging_core.predictor.saved.archive import VERSION, pack, unpack
from bagging_core.predictor.saved.ensemble import KINDS, EnsembleEntry
from bagging_core.predictor.threshold import Threshold
from bagging_core.tables import ReadOptions
from tests.predictor.saved.freeze import HERE, answers
from tests.support.clinic import new_visits, options, visits
from tests.support.mixes import curved, dataset
from tests.support.traps import Maker


def analysed(target, frame=None, **settings):
    frame = visits(target) if frame is None else frame
    return analyze(frame, target, **options(target) | (settings or {"members": 5}))


def reloaded(model, data):
    n_levels = np.array([len(feature.levels or ()) for feature in data.features])
    known = {"features": len(n_levels), "n_levels": n_levels, "classes": len(data.classes or ())}
    return EnsembleEntry.read(unpack(pack(EnsembleEntry.write(model))), known)


def text_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def assert_same_answers(analysis, model, new, **more):
    ours, theirs = model.predict(new, **more), analysis.predict(new, **more)
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert ours.attrs == theirs.attrs
    assert model.check(new) == analysis.predictor().check(new)
    return ours


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_gives_the_same_outputs_under_every_rule(learner):
    complexity = {"boosting": 5, "net": 4}.get(learner)
    for n_classes, share in [(0, 1.0), (0, 0.5), (2, 1.0), (2, 0.5), (4, 1.0), (12, 0.5)]:
        data, X = curved(60, n_classes), curved(40, n_classes, seed=1).X
        if data.task not in LEARNERS[learner].makers:
            continue
        # Such small bags lack classes, and some have only one.
        recipe = Recipe(learner, complexity, 6, 3 if n_classes == 2 else 20, feature_share=share)
        fit = fit_model(recipe, data.take(np.flatnonzero(data.y != 2)))
        for rule in ESTIMATORS[data.task].voting_rules:
            model = fit.revote(rule).without_rows()
            loaded = reloaded(model, data)
            # Only scikit-learn's own SVMs are computed in another way afterwards.
            is_converted = learner == "svm" and isinstance(model.committee.members, ScikitMembers)
            same = partial(np.testing.assert_allclose, rtol=0, atol=1e-12 * is_converted)
            same(loaded.outputs(X), model.outputs(X))
            same(loaded.answers(X), model.answers(X))


def test_neighbours_at_equal_distances_are_chosen_as_before():
    random = np.random.default_rng(0)
    data = dataset(random.integers(0, 3, (200, 2)), random.integers(0, 3, 200), 3)
    for members in (3, 12):
        model = fit_model(Recipe("neighbours", members=members, bag_size=0.3), data)
        np.testing.assert_array_equal(reloaded(model, data).outputs(data.X), model.outputs(data.X))


@pytest.mark.parametrize("target", ["cost", "relapse", "grade"])
def test_predictions_warnings_reasons_and_picks_survive(target, tmp_path):
    analysis = analysed(target, effort="quick") if target == "cost" else analysed(target)
    if target != "cost":
        analysis = analysis.decide(budget=7)
    analysis.save_model(tmp_path / "saved.model")
    model, new = load_model(tmp_path / "saved.model"), new_visits(target)
    found = assert_same_answers(analysis, model, new)
    assert_same_answers(analysis, model, new[:3], reasons=2)
    notes = " ".join(found.attrs["notes"])
    assert 'is "Dr Secret 3" in' in notes and '"weight" has shifted' in notes
    assert '40 rows are predicted by the model for a known "patient"' in notes
    assert found["selected"].sum() == 7 if target != "cost" else "lower_90" in found
    assert repr(model) == repr(analysis.predictor()) and analysis.findings[0].text in repr(model)
    assert "secret" not in predict_row(model, Row.typical(model)).reasons.lower()


def test_leaks_dates_and_a_threshold_survive():
    make = Maker(3)
    for frame in (make.leaking(), make.drifting()):
        analysis = analyze(frame[:300], make.target, members=5)
        if analysis.classes:
            assert analysis.leaking
            analysis = analysis.with_threshold(Threshold("no", 0.2))
        model = load_model(analysis.model_file())
        assert_same_answers(analysis, model, frame[-40:])
        assert_same_answers(analysis, model, frame[-40:].assign(**{make.special: ""}))


def differences(first, second, path=""):
    if is_dataclass(first):
        for own in fields(first):
            pair = (getattr(x, own.name) for x in (first, second))
            yield from differences(*pair, f"{path}.{own.name}") if own.name != "members" else ()
    elif isinstance(first, dict | tuple) and first and len(first) == len(second):
        for key in first if isinstance(first, dict) else range(len(first)):
            yield from differences(first[key], second[key], path)
    elif not (
        np.array_equal(first, second, True) if isinstance(first, np.ndarray) else first == second
    ):
        yield path


@pytest.mark.parametrize("settings", [{"learner": "linear", "members": 3}, {"effort": "quick"}])
def test_no_field_is_lost_but_those_that_are_meant_to_be(settings):
    analysis = analysed("cost", visits("cost", 15), **settings)
    lost = set(differences(analysis.predictor(), load_model(analysis.model_file())))
    assert lost == {
        f".schema.{x}" for x in ("inputs.levels", "inputs.notes", "table_columns", "hashed")
    }


def test_the_file_names_nobody(tmp_path):
    frame = visits("relapse", 12, each=25)
    frame["name"] = frame["patient"].str.replace("Secret", "Ms Secret ")
    frame.loc[0, "weight"] = "5 secret"
    with pd.ExcelWriter(path := tmp_path / "secret.xlsx") as book:
        frame.to_excel(book, sheet_name="secret", index=False)
    setup = Setup(ReadOptions(sheet="secret"))
    analysis = analysed("relapse", path, members=3, use=["name"], setup=setup)
    assert {"doctor", "name"} <= set(analysis.used)
    first, second = analysis.model_file(), analysis.model_file()
    assert not re.findall(rb"(?i).{0,40}secret", text_of(first)) and b"north" in text_of(first)
    assert_same_answers(analysis, load_model(first), frame[:60])
    # Two files cannot be matched by their hashes.
    ours, theirs = (load_model(x).schema.hashed["patient"].exact for x in (first, second))
    assert len(ours) == 12 and not set(ours) & set(theirs)


def test_hidden_codes_are_read_as_the_codes_themselves():
    frame = visits("relapse")
    number = frame["patient"].str[-3:].astype(int)
    frame["patient"] = 90_000_000 + 1_111 * number
    frame["doctor"] = [
        f"{k % 13:0{2 + k % 2}}" if k % 3 else f"0{k % 7}" + "7" * 12 for k in range(160)
    ]
    analysis = analysed("relapse", frame)
    model, new = load_model(content := analysis.model_file()), frame[:20]
    assert set(model.schema.hashed) == {"patient", "doctor"} and b"90001111" not in text_of(content)
    assert_same_answers(analysis, model, new.assign(patient=new["patient"] / 1))
    for doctor, cause in [("5", "lost its zeros"), ("1.77778E+12", "lost its last digits")]:
        for predictor in (analysis, model):
            with pytest.raises(InputError, match=cause):
                predictor.predict(new.assign(doctor=doctor))


@pytest.mark.parametrize("learner", ["auto", "tree", "neighbours", "svm"])
def test_only_a_model_that_says_so_holds_rows(learner, tmp_path, recwarn):
    frame = Maker(1).ordinary_numbers()[:60]
    settings = {"effort": "normal"} if learner == "auto" else {"members": 3}
    analysis = analyze(frame, Maker(1).target, learner=learner, **settings)
    analysis.save_model(path := tmp_path / "saved.model")
    X, model = analysis.data.X, analysis.final_model()
    if learner == "auto":
        forms = [bag.views(X).get("bent", X) for bag in model.bags]
    else:
        forms = [model.prepare(X)]
    with zipfile.ZipFile(path) as archive:
        numbers = np.frombuffer(archive.read("float64.bin"), "<f8")
    runs = np.lib.stride_tricks.sliding_window_view(numbers, 4)
    rows = np.vstack([form[:, :4] for form in (X, *forms)])
    n_held = sum(
        np.isclose(runs[np.isclose(runs[:, 0], row[0])], row).all(axis=1).any() for row in rows
    )
    said = [x for x in recwarn if "holds training rows" in str(x.message)]
    assert (n_held > 0) == (len(said) == 1) == (learner in ("neighbours", "svm"))


def test_a_learner_that_has_no_plain_form_is_refused(monkeypatch, tmp_path):
    makers = {"classification": lambda _: GaussianNB()}
    bayes = Learner("Bayes", "Bayes", "Bayes model", LEARNERS["linear"].complexity, makers)
    monkeypatch.setitem(LEARNERS, "bayes", bayes)
    with pytest.raises(InputError, match="cannot be saved"):
        analysed("relapse", learner="bayes", members=2).save_model(tmp_path / "saved.model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_frozen_files_predict_what_they_did(version):
    folder, kinds = HERE / f"version-{version}", set()
    expected = json.loads((folder / "expected.json").read_text())
    assert {path.stem for path in folder.glob("*.model")} == set(expected)
    for name, wanted in expected.items():
        found = answers(load_model(path := folder / f"{name}.model"), folder, name)
        assert found["warnings"] == wanted["warnings"] != []
        frames = (pd.DataFrame(x["columns"]) for x in (found, wanted))
        # Nets compute in float32, which processors round differently.
        pd.testing.assert_frame_equal(*frames, rtol=1e-5 if "nets" in name else 1e-9, obj=name)
        kinds |= set(re.findall(rb'"members":{"kind":"(\w+)"', text_of(path.read_bytes())))
    assert version < VERSION or kinds == {b"smoothers", *(x.kind.encode() for x in KINDS)}
