from datetime import date

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from bagging_core.audit.preparing import prepare
from bagging_core.errors import InputError
from bagging_core.stored import from_plain, to_plain
from bagging_core.tables import Ambiguity, ReadOptions, TableSetup, read_table
from bagging_core.tables.columns.date_spellings import LANGUAGES
from tests.support.files import assert_same, noise, prepared, report, shop, with_column

NAN = np.nan


def values(cells, delimiter=",", **choices):
    return prepared(with_column(cells * 3, delimiter), **choices).dataset.X[: len(cells), 0]


def levels(cells, **choices):
    return prepared(with_column(cells * 3), **choices).dataset.features[0].levels


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "-7", "1e3"], [1234.5, -7, 1000]),
        (["1.234,5", "2.000", "0,25"], [1234.5, 2000, 0.25]),
        (["1\u00a0234,5", "12 000", "3"], [1234.5, 12000, 3]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["$1,200.50", "-$3", "($4.25)", "$-5", "6"], [1200.5, -3, -4.25, -5, 6]),
        (["1,5 €", "20 €"], [1.5, 20]),
        (["12.5%", "7 %"], [12.5, 7]),
        (["3 kg", "4.5kg"], [3, 4.5]),
        (["1 year", "2 years", "10 years"], [1, 2, 10]),
        (["−2.5", "4-", "\uff11\uff12"], [-2.5, -4, 12]),
        ([" 1.5 ", "NA", "?", "-", "", "None", "#DIV/0!", "2"], [1.5, *[NAN] * 6, 2]),
        (["1.5", "inf", "-Infinity", "2"], [1.5, NAN, NAN, 2]),
        (["1,234", "15"], [1234, 15]),
        (
            ["1.5", "#SPILL!", "#WERT!", "#¡VALOR!", "#N/B", "Err:502", "####", "2"],
            [1.5, *[NAN] * 6, 2],
        ),
        (["12.3 p", "4", "5.5 be", ": c", ":", "7e"], [12.3, 4, 5.5, NAN, NAN, 7]),
        (["12.3 p", "4.1 e"], [12.3, 4.1]),
        (["12.3 b", "4", "5"], [12.3, 4, 5]),
        (["12.3*", "4.5E", "6 (p)", "7[1]", "8²", "9"], [12.3, 4.5, 6, 7, 8, 9]),
        (["5 kg", "300 g", "0.07 KG", "1 lb", "0"], [5000, 300, 70, 453.59237, 0]),
        (["1,5 km", "800 m"], [1500, 800]),
        (["512 MB", "2GB"], [512, 2000]),
        (["20 °C", "212°F"], [68, 212]),
        (["2 years", "6 months"], [24, 6]),
        (["1y 3m", "7m"], [15, 7]),
        (["5'10\"", "6 ft 1 in"], [70, 73]),
        (["300", "5k", "1.2M"], [300, 5000, 1_200_000]),
        (["$1.5M", "$950", "-$2 bn"], [1_500_000, 950, -2e9]),
        (["950000", "1,2 Mio."], [950_000, 1_200_000]),
        (["295", "300 K"], [295, 300]),
        (["2h 50m", "45m", "3h", "1d 0h 5m", "2h05"], [170, 45, 180, 1445, 125]),
        (["1 hour and 30 minutes", "PT2H5M", "20 mins"], [90, 125, 20]),
        (["0 days 02:50:00", "1 day, 0:00:01.5"], [10_200, 86_401.5]),
        (["45:30", "1:02:10"], [2730, 3730]),
        (["125:30:00", "2:00:00"], [451_800, 7200]),
        (["2:50", "1:05", "1h 20m"], [170, 65, 80]),
        (["1:23.45", "59.9"], [83.45, 59.9]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_array_equal(values(cells), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "10115", "99501"],
        ["0", "1", "2", "3+"],
        ["1st", "2nd", "3rd"],
        ["5 kg", "3 km"],
        ["$5", "€3"],
        ["7d", "3m"],
        ["1", "1a", "2", "3"],
        ["12B", "14K", "3A"],
        ["Pro 13", "Pro 15", "Gen 10"],
        ["INV 2024-01-31", "INV 2024-02-15"],
        ["12345678901234567890", "12345678901234567891"],
    ],
)
def test_what_only_looks_like_numbers_stays_as_written(cells):
    assert set(levels(cells)) == set(cells)


def test_a_leading_zero_far_down_a_column_is_kept():
    assert "02134" in levels(["10115", "99501"] * 2000 + ["02134"])


def test_a_word_among_measurements_is_missing_and_named():
    result = prepared(with_column([*map(str, np.arange(30) / 7), "about 5"]))
    assert np.isnan(result.dataset.X[30, 0])
    assert any('"about 5"' in note and "row 31" in note for note in result.notes)


def test_an_open_decimal_mark_is_asked_for_unless_another_column_shows_it():
    with pytest.raises(Ambiguity, match=r'column "c", 1\.234') as raised:
        values(["1.234", "15"], ";")
    assert raised.value.option == "decimal"
    assert values(["1.234", "15"], ";", options=ReadOptions(decimal=","))[0] == 1234
    assert values(["1.234", "15"], ";", options=ReadOptions(decimal="."))[0] == 1.234
    assert prepared("a;b;y\n" + "1.234;0,5;no\n15;1;yes\n" * 3).dataset.X[0, 0] == 1234


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT00:00:00Z"),
    ],
)
def test_date_spellings(spelling):
    frame = shop()
    written = frame.assign(day=pd.to_datetime(frame.day).dt.strftime(spelling))
    assert_same(prepared(written.to_csv(index=False)).dataset, prepared(frame).dataset)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M:%S", "%m/%d/%Y %I:%M %p"])
def test_date_parts_are_those_of_pandas(spelling):
    minutes = np.random.default_rng(0).integers(0, 10**7, 50)
    moments = pd.Timestamp("1965-01-01") + pd.to_timedelta(minutes, "min")
    X = prepared(with_column(moments.strftime(spelling))).dataset.X[:, :5]
    days = (moments - pd.Timestamp(0)) / pd.Timedelta(days=1)
    hours = moments.hour + moments.minute / 60
    expected = [days, moments.month, moments.day, moments.day_of_week + 1, hours]
    np.testing.assert_allclose(X, np.transpose(expected))


@pytest.mark.parametrize("language", ["en", *LANGUAGES])
def test_month_names_in_each_language(language):
    days = [date(2023, month, 3 + month) for month in range(1, 13)]
    for spelling in ("d MMMM y", "d MMM y", "dd-MMM-yy", "EEEE, d. MMMM y", "LLLL y", "LLL-yy"):
        cells = [format_date(day, spelling, language) for day in days]
        meant = [day if "d" in spelling else day.replace(day=1) for day in days]
        np.testing.assert_array_equal(values(cells), np.array(meant, "M8[D]").astype(int), cells)


@pytest.mark.parametrize(
    ("day", "cells"),
    [
        ("1960-04-01", ["1960-Q2", "1960Q2", "Q2 1960", "2Q1960", "Q2-60", "1960 T2", "1960M04"]),
        ("2020-07-01", ["3rd quarter 2020", "3. Quartal 2020", "3Q20", "FY2020 Q3", "2020-H2"]),
        (
            "2020-12-28",
            ["2020-W53", "2020W53", "KW 53/2020", "Week 53, 2020", "2020-12-28/2021-01-03"],
        ),
        ("2015-01-01", ["Jan-15", "15-Jan", "Jan'15", "JAN2015", "January 2015", "01JAN2015"]),
        ("2024-03-01", ["1 de marzo de 2024", "1er mars 2024", "01. Mrz 24", "2024. március 1."]),
    ],
)
def test_periods_and_named_months(day, cells):
    for cell in cells:
        assert values([cell, "2001-02-03"])[0] == np.datetime64(day).astype(int), cell


def test_days_of_an_unnamed_year_are_not_taken_for_years():
    assert len(levels(list(pd.date_range("2024-01-01", periods=45).strftime("%b-%d")))) == 45


def test_two_digit_years_stay_in_one_span():
    born = pd.to_datetime([f"{year}-03-25" for year in range(1931, 2006, 2)])
    found = values(list(born.strftime("%d/%m/%y")))
    np.testing.assert_array_equal(found, born.to_numpy("M8[D]").astype(int))


def test_time_zones_and_times_of_day():
    days = values(["1970-01-02T01:00+01:00", "1970-01-02T06:30-05:30"])
    np.testing.assert_allclose(24 * days, [25, 30.5])
    np.testing.assert_array_equal(values(["18.00.00", "6:30", "12:15 am"]), [18, 6.5, 0.25])
    np.testing.assert_array_equal(values(["18.00.00", "06.30.00"]), [18, 6.5])


def test_an_open_date_order_is_asked_for_unless_the_column_is_not_needed():
    cells = ["01/02/1970", "03/04/1970"]
    with pytest.raises(Ambiguity, match='column "c", "01/02/1970"'):
        values(cells)
    assert values(cells, options=ReadOptions(day_first=True))[0] == 31
    assert values(cells, options=ReadOptions(day_first=False))[0] == 1
    assert prepared(with_column(cells * 3), ignored=["c"]).dataset.columns == ("x",)
    assert (
        prepared("a,b,y\n" + "01/02/1970,25/01/1970,no\n03/04/1970,26/01/1970,yes\n" * 3).dataset.X[
            0, 0
        ]
        == 31
    )
    with pytest.raises(Ambiguity, match="has the day first but"):
        values(["13/01/2024", "01/14/2024"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["yes", "yes", " Yes", "YES ", "no", "no", "No."], ("no", "yes")),
        (["m", "M", "M", "F", "F", "f"], ("F", "M")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["None", "Mild", "Severe", ""], ("Mild", "None", "Severe")),
        (["male", "female", "NA", "?", "-", "n/a"], ("female", "male")),
        (["EU", "NA", "AS"], ("AS", "EU", "NA")),
        (["+", "-"], ("+", "-")),
        (["P10", "p9", "P2"], ("P2", "p9", "P10")),
        (["e\u0301t\u00e9", "\u00e9te\u0301", "hiver"], ("hiver", "été")),
    ],
)
def test_labels(cells, expected):
    assert levels(cells) == expected


def test_labels_can_be_taken_as_written():
    assert levels(["mW", "MW", "NA"], verbatim=["c"]) == ("MW", "mW", "NA")


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (np.arange(300), "running number"),
        (1000 + 10 * np.arange(300), "running number"),
        (np.r_[1:181, 1:121], "running number"),
        (RNG.permutation(300) + 5000, "identifier"),
        (RNG.integers(1, 9, 300).cumsum(), "identifier"),
        (np.sort(RNG.choice(10**7, 300, replace=False)), "identifier"),
        ([f"A-{number:x}" for number in RNG.choice(10**6, 300, replace=False)], "identifier"),
        ([f"{number:06}" for number in range(300)], "identifier"),
        ([f"the customer called about order {number % 200}" for number in range(300)], ""),
        (["same"] * 300, "same value"),
        (["NA"] * 300, "no values"),
        (RNG.normal(size=300), ""),
        (np.sort(RNG.normal(size=300)), ""),
        (RNG.choice(10**6, 300, replace=False), ""),
        (np.unique(RNG.lognormal(13, 1, 300).astype(int)), ""),
        (np.arange(300) % 24, ""),
        ([f"town {number % 220}" for number in range(300)], ""),
        (["x", ""] * 150, ""),
    ],
)
def test_roles(cells, reason):
    frame = noise(np.random.default_rng(1), len(cells)).assign(c=cells)
    found = report(prepared(frame.to_csv(index=False), target="m0"))
    assert reason in found.reason
    assert found.role == ("ignored" if reason else "feature")


@pytest.mark.parametrize(
    ("counts", "task"),
    [
        ({0: 50, 1: 50}, "classification"),
        ({0.5: 50, 1.5: 50}, "classification"),
        (dict.fromkeys(range(10), 20), "classification"),
        ({1: 70, 2: 76, 3: 17, 5: 13, 6: 6, 7: 29}, "classification"),
        ({3: 2, 4: 10, 5: 90, 6: 80, 7: 30, 8: 3}, "regression"),
        (dict.fromkeys(range(40), 3), "regression"),
        ({0.5: 30, 1.25: 30, 2: 30}, "regression"),
    ],
)
def test_task(counts, task):
    y = np.repeat(list(counts), list(counts.values()))
    assert prepared(noise(np.random.default_rng(0), len(y)).assign(y=y)).dataset.task == task


def test_the_task_can_be_switched_and_numbered_classes_keep_their_order():
    text = "x,y\n" + "0.1,10\n0.2,2\n0.3,2.0\n0.4,\n" * 3
    result = prepared(text)
    assert result.dataset.classes == ("2", "10")
    np.testing.assert_array_equal(result.rows, [0, 1, 2, 4, 5, 6, 8, 9, 10])
    np.testing.assert_array_equal(prepared(text, task="regression").dataset.y[:3], [10, 2, 2])
    with pytest.raises(InputError, match="holds labels"):
        prepared(shop(), task="regression")


def test_the_target_by_name_position_or_default():
    frame = shop().assign(remark=["late", "torn", *[""] * 8] * 4, batch="b1", n=np.arange(40))
    assert prepared(frame).dataset.target == "sold"
    assert {prepared(frame, target=x).dataset.target for x in (3, "3", "PRICE")} == {"price"}
    assert prepared(frame.rename(columns={"stock": "1"}), target="1").dataset.target == "1"
    with pytest.raises(InputError, match=r'no column "prise"\. Did you mean "price"'):
        prepared(frame, ignored=["prise"])


def test_a_running_number_is_known_even_where_few_rows_have_a_target():
    rng = np.random.default_rng(0)
    frame = noise(rng, 300).assign(c=np.r_[1:181, 1:121])
    assert (
        report(prepared(frame.assign(m0=frame.m0.where(frame.m1 > 1)), target="m0")).role
        == "ignored"
    )


def test_a_curve_keeps_its_axis():
    assert prepared(pd.DataFrame({"x": range(50), "y": np.sin(np.arange(50))})).dataset.columns == (
        "x",
    )


def test_a_declared_code_is_missing_in_any_spelling():
    cells = ["-200", "-200,0", "1,5", "2", "7,25", "3"]
    declared = report(prepared(with_column(cells), missing_codes=[("c", "-200")]))
    assert (declared.suggested_code, declared.n_missing) == (None, 2)


def test_kinds_and_roles_can_be_overridden():
    assert levels(["1", "10", "2.0"], kinds={"c": "category"}) == ("1", "2", "10")
    np.testing.assert_array_equal(values(["007", "010"], kinds={"c": "number"}), [7, 10])
    np.testing.assert_array_equal(values(["25570", "25572"], kinds={"c": "date"}), [1, 3])
    assert "c" in prepared(with_column(np.arange(30)), roles={"c": "feature"}).dataset.columns


def test_the_resolved_setup_survives_json_and_fixes_every_choice():
    frame = shop().assign(n=np.arange(40), flag=1)
    first = prepared(frame, missing_codes=[("stock", "-1")], verbatim=["town"])
    setup = from_plain(TableSetup, to_plain(first.setup), "set-up")
    assert (setup, hash(setup)) == (first.setup, hash(first.setup))
    later = prepared(shop(seed=1).assign(flag=np.arange(40) % 2), **vars(setup))
    assert later.dataset.columns == first.dataset.columns
    assert any('lacks: "n"' in note for note in later.notes)


@pytest.mark.parametrize(
    "stored",
    [[], {"target": 0}, {"target": True}, {"kinds": {"a": "colour"}}, {"ignored": "a"}, {"x": 1}],
)
def test_a_faulty_stored_setup_is_refused(stored):
    with pytest.raises(InputError, match="set-up"):
        from_plain(TableSetup, stored, "set-up")


@pytest.mark.parametrize("seed", range(5))
def test_a_sorted_measurement_is_told_from_an_identifier_by_its_target(seed):
    rng = np.random.default_rng(seed)
    area = np.sort(rng.choice(np.arange(500, 9000), 150, replace=False))[:: rng.choice([1, -1])]
    noise = rng.normal(0, 800, 150)

    def role(y):
        return report(prepared(pd.DataFrame({"c": area, "x": noise[::-1], "y": y}))).role

    for y in (area + noise, abs(area - 4700) + noise, np.where(area + noise > 4700, "a", "b")):
        assert role(y) == "feature"
    # A number handed out after sorting by the target would leak it.
    for y in (noise, np.sort(noise), np.sort(rng.choice(["a", "b", "c"], 150))):
        assert role(y) == "ignored"
    assert prepared(pd.DataFrame({"x": area + noise, "area": area})).dataset.target == "area"


def test_a_sorted_number_is_judged_where_some_rows_have_no_target():
    random = np.random.default_rng(0)
    area = np.cumsum(random.integers(1, 90, 60))
    table = pd.DataFrame({"area": area, "x": random.random(60), "y": random.random(60)})
    table.loc[:1, "y"] = np.nan
    with_signal = table.assign(y=area + 900 * table["y"])
    assert "area" in prepare(read_table(with_signal)).dataset.columns
    assert prepare(read_table(table.assign(area=np.sort(area)))).dataset.n_rows == 58
