"""Records, a few rows and many rows are encoded alike, and each file only once."""

import datetime

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.errors import InputError
from bagging_core.tables import Schema, read_table
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import prepared, shop

SHOP = shop(60).assign(year=1990 + np.arange(60) % 7, member=np.arange(60) % 3 == 0, share="30%")
SHOP.loc[::2, "share"] = "45%"
SCHEMA = prepared(SHOP, target="sold").schema
RECORD = SHOP.drop(columns="sold").iloc[0].to_dict()
CELLS = [
    *(None, np.nan, 0, 3, 95, 1993, -0.0, 0.3, 1.234, np.inf, 2**62 + 1, 2**70, True),
    *(np.float32(0.1), np.int8(4), "", " ", "NA", "Zürich", " zürich", "Oslo", "1,5", "7", "True"),
    *("2024-02-29", "2023-02-29", "2024-01-31 08:30", datetime.date(2024, 1, 31), "30%"),
    *(pd.Timestamp("2024-01-31"), pd.Timestamp("2024-01-31 08:30"), pd.NaT, pd.NA),
    *(datetime.datetime(2024, 1, 31), pd.Timestamp("2024-01-31", tz="Asia/Tokyo")),
]


def outcome(source):
    try:
        X, notes = SCHEMA.encode(read_new_rows(SCHEMA, source))
    except InputError as error:
        return str(error)
    return X.tobytes() if not np.isnan(X).any() else np.nan_to_num(X, nan=-7).tobytes(), notes


@pytest.mark.parametrize("column", RECORD)
def test_the_quick_way_for_few_rows_agrees_with_the_general_one(column, monkeypatch):
    records = [RECORD | {column: cell} for cell in CELLS]
    frames = [pd.DataFrame([record]) for record in records]
    quick = list(map(outcome, records)), list(map(outcome, frames))
    for module in ("schema", "files.frames"):
        monkeypatch.setattr(f"bagging_core.tables.{module}.FEW_ROWS", 0)
    general = list(map(outcome, frames))
    assert quick == (general, general)


@pytest.mark.parametrize("dtype", ["category", "object", "Int64", "Float32", "string", "M8[s]"])
def test_a_few_rows_of_a_frame_have_the_cells_that_they_have_among_many(dtype):
    numbers = pd.Series([2**53 + 1 if dtype == "Int64" else 86_400, None] * 20, dtype=object)
    frame = pd.DataFrame({"a": numbers.astype(dtype), "id": 2**62 + 1, "rate": 0.5})
    assert read_table(frame[:4]).cells().equals(read_table(frame).cells(4))


def test_records_and_columns_are_the_frame_that_pandas_makes_of_them():
    records = SHOP.to_dict("records")
    del records[0]["price"]
    frame = pd.DataFrame(records)
    assert outcome(records) == outcome(frame.to_dict("list")) == outcome(frame)
    assert outcome(frame.to_dict()) == outcome(frame)
    assert read_table(records[1]).digest != read_table(records[2]).digest


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        ({}, "empty"),
        ([1, 2], "must be a record"),
        ({"price": [1, 2], "stock": [1]}, "differ in length"),
        ({"price": 1}, "lack 6 columns"),
    ],
)
def test_what_is_no_record_is_refused(source, message):
    assert message in outcome(source)


def test_a_model_takes_records_and_encodes_them_once(monkeypatch):
    analysis = analyze(SHOP, "sold", learner="tree", members=3)
    rows = SHOP.drop(columns="sold")[:3]
    expected, records = analysis.predict(rows), rows.to_dict("records")
    pd.testing.assert_frame_equal(analysis.predict(records), expected)
    pd.testing.assert_frame_equal(analysis.predict(records[0]), expected[:1])
    pd.testing.assert_frame_equal(analysis.explain(records), analysis.explain(rows))
    assert analysis.predictor().check(records[0]) == analysis.predictor().check(rows[:1])
    calls, matrix = [], Schema.matrix
    monkeypatch.setattr(Schema, "matrix", lambda *given: calls.append(1) or matrix(*given))
    analysis.predict(rows.to_csv(index=False).encode(), reasons=2)
    assert len(calls) == 1


def test_rows_taken_from_new_ones_are_encoded_afresh():
    table = read_new_rows(SCHEMA, SHOP)
    assert (SCHEMA.encode(table.take([5, 2]))[0] == SCHEMA.encode(table)[0][[5, 2]]).all()
