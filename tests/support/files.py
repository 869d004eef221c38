"""Tables of known kinds, and short ways to read them."""

import io

import numpy as np
import openpyxl
import pandas as pd

from bagging_core.audit.preparing import prepare
from bagging_core.tables import ReadOptions, TableSetup, read_table


def prepared(source, options=None, **setup):
    source = source.encode() if isinstance(source, str) else source
    return prepare(read_table(source, options=options or ReadOptions()), TableSetup(**setup))


def with_column(cells, delimiter=","):
    """A file with these cells as its column "c", beside a feature and a target."""
    frame = pd.DataFrame({"c": cells, "x": np.arange(len(cells)) % 3, "y": "no"})
    frame.loc[::2, "y"] = "yes"
    return frame.to_csv(index=False, sep=delimiter)


def report(result, name="c"):
    return next(column for column in result.columns if column.name == name)


def assert_same(found, expected):
    assert (found.features, found.classes) == (expected.features, expected.classes)
    for name in ("X", "y", "copies", "groups", "time"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)


def workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return stream.getvalue()


def sheet(rows, formats=None, merged=()):
    """An xlsx workbook of these rows, with number formats by column letter."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for letter, code in (formats or {}).items():
        for cell in book.active[letter]:
            cell.number_format = code
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def shop(n_rows=40, seed=0):
    rng = np.random.default_rng(seed)
    days = np.datetime64("2023-01-01") + rng.integers(0, 700, n_rows)
    return pd.DataFrame(
        {
            "town": rng.choice(["Zürich", "Paris, FR", 'The "Hague"'], n_rows),
            "day": days.astype(str),
            "price": rng.normal(900, 900, n_rows).round(2),
            "stock": rng.integers(0, 3000, n_rows),
            "sold": rng.choice(["no", "yes"], n_rows),
        }
    )


def noise(rng, n_rows, n_columns=4):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(3)).add_prefix("m")


def _with_outcome(rng, frame, signal):
    signal = np.asarray(signal)
    outcome = (
        signal.round(2) if rng.random() < 0.5 else np.where(signal > np.median(signal), "a", "b")
    )
    return frame.assign(out=outcome)


def _shuffled(rng, frame):
    return frame.iloc[rng.permutation(len(frame))] if rng.random() < 0.5 else frame


def _dates(days):
    return (np.datetime64("2019-03-01") + np.asarray(days)).astype(str)


def subjects(rng):
    n_subjects, visits = rng.integers(25, 200), rng.integers(3, 20)
    sizes = (
        np.full(n_subjects, visits)
        if rng.random() < 0.5
        else rng.integers(2, 2 * visits, n_subjects)
    )
    who = np.repeat(np.arange(n_subjects), sizes)
    n_columns = rng.integers(3, 9)
    frame = noise(rng, n_subjects, n_columns).iloc[who].reset_index(drop=True)
    frame = (frame + rng.uniform(0.05, 0.8) * noise(rng, len(who), n_columns)).round(3)
    names = [np.arange(n_subjects) + 101, rng.choice(10**6, n_subjects, replace=False)][
        rng.integers(2)
    ]
    frame.insert(
        rng.integers(n_columns),
        "who",
        np.char.add("s", names.astype(str))[who] if rng.random() < 0.5 else names[who],
    )
    frame["visit"] = frame.groupby("who").cumcount()
    effect = rng.normal(size=n_subjects)[who] + rng.choice([0, 0.5]) * rng.normal(size=len(who))
    return _shuffled(rng, _with_outcome(rng, frame, effect))


def walks(rng):
    n_rows = rng.integers(100, 2000)
    frame = noise(rng, n_rows).cumsum().round(2)
    frame.insert(
        rng.integers(4),
        "when",
        _dates(np.arange(n_rows) * rng.choice([1, 7]) // rng.choice([1, 3])),
    )
    return _shuffled(rng, frame.assign(out=rng.normal(size=n_rows).cumsum().round(2)))


def changing_slope(rng):
    frame = noise(rng, n_rows := rng.integers(400, 2000))
    signal = np.linspace(-2, 2, n_rows) * frame.m1 + 0.3 * rng.normal(size=n_rows)
    return _with_outcome(rng, frame.assign(when=_dates(np.arange(n_rows))), signal)


def repeats(rng):
    frame = noise(rng, n_rows := rng.integers(40, 400), rng.integers(2, 8))
    if rng.random() < 0.5:
        frame = frame.assign(age=rng.integers(18, 90, n_rows), when=_dates(np.arange(n_rows)))
    frame = _with_outcome(rng, frame, rng.normal(size=n_rows))
    times = rng.integers(2, 12) if rng.random() < 0.5 else rng.integers(1, 5, n_rows)
    return _shuffled(rng, frame.loc[frame.index.repeat(times)])


def few_patterns(rng):
    n_rows = rng.integers(200, 3000)
    frame = pd.DataFrame(
        rng.integers(0, rng.integers(2, 5), (n_rows, rng.integers(2, 6)))
    ).add_prefix("f")
    if rng.random() < 0.5:
        frame = pd.get_dummies(frame, columns=["f1"])
    return _with_outcome(rng, frame, frame.f0 + rng.normal(size=n_rows))


def ordinary(rng):
    """Independent rows, with categories, whole numbers and dates that do or do not matter."""
    frame = noise(rng, n_rows := int(10 ** rng.uniform(1.8, 3.6)))
    town, year = (
        rng.integers(0, rng.choice([3, 12, 40, 200]), n_rows),
        np.sort(rng.integers(0, 15, n_rows)),
    )
    frame = frame.assign(town=np.char.add("t", town.astype(str)), year=year + 1990)
    frame["age"] = rng.integers(18, 80, n_rows)
    frame["m0"] = (frame.m0 + frame.age / 15).round(3)
    frame["m1"] = (frame.m1 + year / 4).round(3)
    frame["when"] = _dates(
        rng.integers(0, 900, n_rows) if rng.random() < 0.5 else rng.permutation(n_rows)
    )
    effect = rng.normal(size=200)[town]
    signal = (
        frame.m0 + frame.m1 + frame.m2**2 + rng.choice([0, 2]) * effect + rng.normal(size=n_rows)
    )
    frame = _with_outcome(rng, frame, signal)
    return frame.sort_values(rng.choice(["year", "when", "out"]))
