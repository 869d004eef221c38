import datetime
import importlib.resources
import io
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bagging_core import InputError, analyze
from bagging_core.tables import read_table
from tests.support.files import assert_same, prepared, shop

SHOP = shop()
TEXT = SHOP.to_csv(index=False)


def parquet(columns, **options):
    pq.write_table(pa.table(columns), stream := io.BytesIO(), **options)
    return stream.getvalue()


def test_the_year_9999_in_int96():
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(2020, 1, 2)]
    raw = parquet({"day": days}, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(raw).cells().day.tolist() == ["9999-12-31", "2020-01-02"]


def test_stored_decimals_keep_their_point_beside_text_with_decimal_commas():
    columns = {"c": [Decimal("32.848"), Decimal("1.250")] * 3, "d": ["0,5", "1,25"] * 3}
    columns["y"] = ["a", "b"] * 3
    for source in (parquet(columns), pd.DataFrame(columns)):
        np.testing.assert_array_equal(prepared(source).dataset.X[:2], [[32.848, 0.5], [1.25, 1.25]])


@pytest.mark.parametrize("step", ["Q", "M", "W", "D"])
def test_periods_are_dates(step):
    periods = pd.period_range("1960-01-04", periods=40, freq=step)
    frame = SHOP.assign(day=periods)
    expected = prepared(SHOP.assign(day=periods.start_time)).dataset
    for source in (frame, frame.to_parquet(), frame.to_csv(index=False)):
        assert_same(prepared(source).dataset, expected)


def test_periods_in_a_process_in_which_pandas_has_not_named_their_type(tmp_path, python):
    SHOP.set_axis(pd.period_range("1960Q1", periods=40, freq="Q")).to_parquet(tmp_path / "p")
    code = "import sys, bagging_core.tables as t; print(t.read_table(sys.argv[1]).cells())"
    assert "1960Q2" in python("-c", code, tmp_path / "p").stdout


def test_polars_and_arrow_tables_and_open_files(tmp_path):
    (path := tmp_path / "shop.csv").write_text(TEXT, encoding="utf-8")
    polars = pl.from_pandas(SHOP.astype({"day": "M8[ms]"})).cast({"town": pl.Categorical})
    expected = analyze(SHOP, "sold", members=5, learner="tree")
    predicted = expected.predict(SHOP).prediction.tolist()
    with path.open("rb") as binary, path.open(encoding="utf-8") as text:
        for source in (polars, pa.table(SHOP), binary, text, io.BytesIO(SHOP.to_parquet())):
            assert analyze(source, "sold", members=5, learner="tree").scores == expected.scores
            assert expected.predict(source).prediction.tolist() == predicted
    for source, cause in (
        (polars.lazy(), "LazyFrame"),
        (polars["town"], "Series"),
        (text, "closed"),
    ):
        with pytest.raises(InputError, match=cause):
            analyze(source)


def test_a_frame_is_never_trimmed():
    total = {"town": "Total", "price": SHOP.price.sum(), "stock": SHOP.stock.sum()}
    frame = pd.concat([SHOP.reindex([0, -1, *range(1, 40)]), pd.DataFrame([total])])
    assert read_table(frame).n_rows == read_table(pa.table(frame)).n_rows == 42


@pytest.mark.parametrize("zone", ["US/Eastern", "Asia/Kolkata", "+01:00", "UTC", "Only/InPython"])
def test_a_time_zone_need_not_be_installed_in_the_system(zone, tmp_path, request):
    eastern = importlib.resources.files("tzdata") / "zoneinfo/US/Eastern"
    (tmp_path / "Only").mkdir()
    (tmp_path / "Only/InPython").write_bytes(eastern.read_bytes())
    zoneinfo.reset_tzpath([tmp_path])
    request.addfinalizer(zoneinfo.reset_tzpath)
    times = ["2024-01-31 08:30:00", None, "2024-07-01 23:00:00"]
    moments = pd.to_datetime(times).tz_localize(zone)
    stored = pa.array(moments.tz_convert(None)).cast(pa.timestamp("us", zone))
    pq.write_table(pa.table({"when": stored, "y": [1, 2, 3]}), stream := io.BytesIO())
    written = moments.strftime("%Y-%m-%d %H:%M:%S" + ("Z" if zone == "UTC" else "%z"))
    assert read_table(stream.getvalue()).cells().when.tolist() == written.fillna("").tolist()


@pytest.mark.parametrize(
    ("zone", "expected"), [("Asia/Tokyo", "21:00:00+0900"), ("No/Where", "12:00:00+0000")]
)
def test_far_dates_and_unknown_zones_keep_their_moments(zone, expected):
    stored = pa.array([datetime.datetime(9999, 12, 31, 12)]).cast(pa.timestamp("us", zone))
    assert read_table(pa.table({"when": stored})).cells().when[0] == f"9999-12-31 {expected}"
