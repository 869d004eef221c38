"""Numbers that stand for a missing value."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.tables import read_table
from tests.support.files import assert_same, noise, prepared, report, with_column

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 90, 200)
RATINGS = RANDOM.integers(1, 6, 200)
DEGREES = RANDOM.normal(10, 8, 200).round(1)
AMOUNTS = RANDOM.uniform(0, 1500, 200).round()


def read(values, codes):
    return report(prepared(with_column([*values, *codes])))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (DEGREES, [-200, -200]),
        (DEGREES, [-999]),
        (DEGREES, [-99.9, -99.9]),
        (DEGREES, [-9999, 9999.9, 9999.9]),
        (AMOUNTS, [-999, -998]),
        (AGES, [999, 999]),
        (AGES, [-1, -1]),
        (RATINGS, [98, 99, 99]),
        (RATINGS, [-9, -9]),
        (RATINGS % 2, [99, 99]),
    ],
)
def test_a_clear_code_is_missing(values, codes):
    column = read(values, codes)
    assert set(map(float, column.found_codes)) == set(codes)
    assert (column.n_missing, column.suggested_code) == (len(codes), None)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AMOUNTS, [-200, -200]),
        (AMOUNTS % 40, [-1, -1]),
        (30 * AMOUNTS, [99999, 99999]),
        (AGES, [999]),
        ([9, 19, 49] * 9, [999, 999]),
    ],
)
def test_an_unclear_one_is_only_pointed_out(values, codes):
    column = read(values, codes)
    assert (column.n_missing, column.suggested_code) == (0, str(codes[0]))


@pytest.mark.parametrize(
    "values",
    [np.arange(-1, 6), np.arange(100), np.arange(-100, 101, 5), [-1, 0, 1], [0, 99], [*AGES, 99]],
)
def test_the_end_of_a_scale_is_no_code(values):
    column = read(np.tile(values, 3), [])
    assert (column.n_missing, column.suggested_code) == (0, None)


@pytest.fixture(scope="module")
def sensors():
    frame = noise(np.random.default_rng(1), 200, 2)
    frame = frame.assign(wide=AMOUNTS, y=(frame.m0 + frame.m1 / 2).round())
    frame.y += DEGREES / 40
    frame.loc[:9, ["m0", "wide"]] = frame.loc[5:24, "y"] = -200
    return frame


def test_a_code_counts_in_the_target_and_in_columns_where_it_would_be_unclear(sensors):
    result = analyze(sensors, "y", members=5)
    assert result.scores == analyze(sensors.replace(-200, np.nan), "y", members=5).scores
    assert result.rows_used == 180 and '"y" is -200 are left out' in result.notes[0]
    kept = analyze(sensors, "y", members=5, keep_codes=True)
    assert kept.rows_used == 200 and not np.isnan(kept.data.X).any()


def test_a_code_is_no_class():
    frame = pd.DataFrame({"x": DEGREES, "y": np.where(AGES > 80, -99, RATINGS % 2)})
    assert prepared(frame).dataset.classes == ("0", "1")


def test_new_rows_and_later_files_are_read_alike_however_few_they_are(sensors):
    first = prepared(sensors)
    assert np.isnan(first.schema.encode(read_table(sensors[:1]))[0][0, [0, 2]]).all()
    assert np.isnan(first.schema.targets(read_table(sensors[5:6]))).all()
    assert first.setup.codes_by_column() == dict.fromkeys(["m0", "wide", "y"], ("-200",))
    assert_same(prepared(sensors, **vars(first.setup)).dataset, first.dataset)
