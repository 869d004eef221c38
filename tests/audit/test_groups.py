"""Subjects against ordinary categories, in panels and in the stems of identifiers."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.analysis.setup import Setup
from tests.support.files import assert_same, noise, prepared

SEEDS = range(12)


def named(prefix, numbers):
    return np.char.add(prefix, np.asarray(numbers).astype(str))


def houses(rng):
    """Districts differ much in their houses and their prices, but every house is another."""
    district = rng.integers(rng.integers(15, 80), size=1200)
    frame = noise(rng, 80).iloc[district].reset_index(drop=True) + 0.45 * noise(rng, 1200)
    price = frame.m0 + frame.m1 + 0.5 * rng.normal(size=80)[district] + rng.normal(0, 0.6, 1200)
    return frame.assign(who=named("ward ", district), out=price)


def cars(rng):
    """A few large makes and many small ones, also as the first word of each car's name."""
    make = rng.choice(30, 400, p=(sizes := 1 / np.arange(2, 32)) / sizes.sum())
    frame = noise(rng, 30).iloc[make].reset_index(drop=True) + noise(rng, 400)
    frame["home"], frame["founded"] = rng.normal(size=(2, 30))[:, make]
    out = frame.m0 + rng.normal(size=30)[make] + rng.normal(size=400)
    return frame.assign(
        who=named("make", make), name=named("make", make) + named(" gt", range(400)), out=out
    )


def panel(rng, who, when, n_subjects, n_occasions):
    """Nothing but its label tells a subject, and all share a trend."""
    subject, occasion = np.divmod(np.arange(n_subjects * n_occasions), n_occasions)
    level = rng.normal(size=n_subjects)[subject] + 4 * occasion / n_occasions
    frame = noise(rng, len(subject), 2).assign(who=who(subject), when=when(occasion))
    return frame.assign(out=level + rng.normal(0, 0.5, len(subject))).sample(
        frac=0.9, random_state=0
    )


def cycle(rng, who, when, shape):
    """The labels are months or hours, of which each year or day has one."""
    turn, phase = np.divmod(np.arange(20 * len(shape)), len(shape))
    out = shape[phase] + rng.normal(0, 0.2, len(phase))
    return noise(rng, len(phase), 2).assign(who=who(phase), when=when(turn), out=out)


def weeks(numbers):
    return (np.datetime64("2021-01-04") + 7 * numbers).astype(str)


def visits(rng):
    """Uneven numbers of visits and no column that counts them."""
    who = np.repeat(np.arange(60), rng.integers(2, 30, 60))
    frame = noise(rng, 60).iloc[who].reset_index(drop=True) + 0.4 * noise(rng, len(who))
    return frame.assign(who=who + 1, out=rng.normal(size=60)[who] + rng.normal(0, 0.7, len(who)))


def folders(rng):
    """The stem of each path is the class itself."""
    kind = np.repeat(rng.permutation(25), 8)
    frame = noise(rng, 25).iloc[kind].reset_index(drop=True) + 0.3 * noise(rng, 200)
    return frame.assign(who=named("k", kind) + named("/", range(200)), out=named("kind", kind))


HOURS = np.interp(np.arange(24), [0, 5, 8, 11, 18, 23], [1, 0, 4, 2, 5, 1])
KINDS = {
    "houses": (houses, None),
    "cars": (cars, None),
    "folders": (folders, None),
    "months": (lambda r: cycle(r, lambda x: x + 1, lambda x: x + 1990, r.normal(size=12)), None),
    "hours": (lambda r: cycle(r, lambda x: x, weeks, HOURS), None),
    "visits": (visits, "who"),
    "stores by date": (lambda r: panel(r, lambda x: x + 1, weeks, 45, 30), "who"),
    "states by year": (
        lambda r: panel(r, lambda x: named("s", x), lambda x: x + 1990, 20, 15),
        "who",
    ),
    "chicks by day": (lambda r: panel(r, lambda x: x + 1, lambda x: 2 * x, 50, 12), "who"),
    "before and after": (
        lambda r: panel(r, lambda x: named("p", x), lambda x: named("t", x), 80, 2),
        "who",
    ),
}


@pytest.mark.parametrize(("make", "expected"), KINDS.values(), ids=KINDS)
def test_only_repeated_measures_make_groups(make, expected):
    found = [prepared(make(np.random.default_rng(seed)), target="out") for seed in SEEDS]
    assert [result.group_column for result in found] == [expected] * len(SEEDS)


def recordings(spelling, people=range(60), takes=range(6)):
    person, take = (x.ravel() for x in np.meshgrid(people, takes, indexing="ij"))
    rng = np.random.default_rng(0)
    frame = noise(rng, 70).iloc[person].reset_index(drop=True) + 0.1 * noise(rng, len(person))
    is_ill, codes = rng.random(70) < 0.5, rng.integers(2**40, size=(70, 9))
    names = [
        spelling.format(p=p, t=t, site=p % 3, hashed=codes[p, 8], other=codes[p, t], day=t // 2)
        for p, t in zip(person, take, strict=True)
    ]
    return frame.assign(name=names, out=np.where(is_ill[person], "ill", "well")), person


@pytest.mark.parametrize(
    "spelling",
    [
        "P{p}-{t}",
        "take{t}.{p:03}",
        "voice_R{site}_S{p:02}_{t}",
        "S{p:02}T{t}",
        "{other:x}_{p}_{t}.wav",
        "data/site {site}/{hashed:x}/{other:x}.png",
        "C:\\scans\\sub-{p:02}\\ses-{day}\\sub-{p:02}_run-{t}.nii.gz",
    ],
)
def test_the_subject_is_found_in_any_part_of_an_identifier(spelling):
    frame, person = recordings(spelling)
    result = prepared(frame)
    np.testing.assert_array_equal(result.dataset.groups, person)
    assert_same(prepared(frame, group="name").dataset, result.dataset)


def test_new_rows_and_a_saved_set_up_go_by_the_same_stem():
    spelling = "lab/S{p:02}/take_{t}.wav"
    result = analyze(recordings(spelling)[0], "out", members=10)
    new, known = result.scores
    assert new.bagged < 0.7 and known.bagged > 0.95
    assert result.notes[0].startswith('For a new subject in "name"')
    later, _ = recordings("2024/" + spelling, people=range(57, 62), takes=[7])
    notes = result.predict(later).attrs["notes"]
    assert '3 rows are predicted by the model for a known subject in "name".' in notes
    assert '2 rows are predicted by the model for a new subject in "name".' in notes
    few, person = recordings(spelling, people=range(5))
    saved = Setup.from_json(result.setup.to_json()).table
    np.testing.assert_array_equal(prepared(few, **vars(saved)).dataset.groups, person)


def stores(n_weeks=60):
    """45 numbered stores, of which each three share all their town's features."""
    rng = np.random.default_rng(0)
    store, week = np.divmod(np.arange(45 * n_weeks), n_weeks)
    town = rng.permutation(45)[store] // 3
    weather = rng.normal(size=(3, 15, 1)) + rng.normal(0, 0.3, (3, 15, n_weeks))
    frame = pd.DataFrame(weather[:, town, week].T.round(2), columns=["heat", "fuel", "jobless"])
    sales = rng.lognormal(13, 0.55, 45)[store] * rng.lognormal(0, 0.075, len(store))
    return frame.assign(store=store + 1, town=named("t", town), date=weeks(week), out=sales.round())


def test_known_stores_score_as_their_levels_allow():
    frame = stores()
    result = analyze(frame, "out", members=20)
    ceiling = 1 - (frame.out - frame.groupby("store").out.transform("mean")).var() / frame.out.var()
    assert result.headline.split == "time" and result.headline.known_groups and not result.leaking
    assert result.headline.bagged == pytest.approx(ceiling, abs=0.02)


@pytest.mark.parametrize("choices", [{}, {"group": "store"}, {"ignored": ["store"]}])
@pytest.mark.parametrize("as_classes", [False, True])
def test_shops_that_share_their_towns_features_are_neither_copies_nor_one_group(
    choices, as_classes
):
    frame = stores()
    frame["out"] = frame.out > frame.out.median() if as_classes else frame.out
    data = prepared(frame, **choices).whole
    assert data.copies is None
    np.testing.assert_array_equal(data.groups, frame.store - 1)
