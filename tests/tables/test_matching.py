"""A value means the same in the training table and in new rows, or the reading stops."""

import contextlib

import numpy as np
import pandas as pd
import pytest

from bagging_core.errors import InputError
from bagging_core.tables import Ambiguity, ReadOptions
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import prepared, sheet, with_column

COUNTS = np.random.default_rng(0).permutation(np.arange(120) % 57 + 4).tolist()


def text(spell, delimiter=","):
    return lambda values: with_column(list(map(spell, values)), delimiter).encode()


def cells(spell, code=None):
    def save(values):
        rows = [[spell(value), place % 3, "ab"[place % 2]] for place, value in enumerate(values)]
        return sheet([["c", "x", "y"], *rows], {"A": code} if code else {})

    return save


def frame(spell):
    return lambda values: pd.DataFrame(
        {"c": list(map(spell, values)), "x": np.arange(len(values)) % 3}
    ).assign(y=np.resize(["a", "b"], len(values)))


def encoded(schema, source, **own):
    return schema.encode(read_new_rows(schema, source, own=ReadOptions(**own)))[0]


def moment(count, zone="-08:00"):
    return (pd.Timestamp("2024-01-05") + pd.Timedelta(hours=7 * count)).tz_localize(zone)


def born(count):
    return pd.Timestamp(1926 + count, 3, 25)


# Each kind's spellings, of which any may be the first file's and any the second's.
KINDS = {
    "percent": [
        text("{}%".format),
        text(lambda x: f"{x},0 %", ";"),
        text(lambda x: x / 100),
        cells(lambda x: x / 100, "0%"),
        frame(lambda x: x / 100),
    ],
    "percent without its sign": [text("{}%".format), text(str), cells(lambda x: x / 100, "0%")],
    "flag": [
        *(text(lambda x, pair=pair: pair[x % 2]) for pair in ("01", "NY", "FT", ("no", "yes"))),
        text(lambda x: ("FALSE", "TRUE")[x % 2]),
        text(lambda x: ("FALSCH", "WAHR")[x % 2], ";"),
        cells(lambda x: x % 2 == 1),
        frame(lambda x: float(x % 2)),
    ],
    "offset": [
        text(lambda x: moment(x).isoformat()),
        text(lambda x: moment(x).tz_localize(None)),
        cells(lambda x: moment(x).tz_localize(None).to_pydatetime()),
        frame(moment),
    ],
    "summer time": [
        text(lambda x: pd.Timestamp(2024, x % 12 + 1, 9, x % 24, tz="Europe/Oslo")),
        text(lambda x: pd.Timestamp(2024, x % 12 + 1, 9, x % 24)),
    ],
    "zone": [
        text(lambda x, zone=zone: moment(x).tz_convert(zone).isoformat())
        for zone in ("-08:00", "UTC", "+01:00", "+05:30")
    ],
    "century": [
        text(lambda x, way=way: born(x).strftime(way))
        for way in ("%Y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y")
    ],
    "short years in the wrong century": [
        text(lambda x: f"25/03/{30 + x % 15}"),
        text(lambda x: f"{1930 + x % 15}-03-25"),
    ],
    "serial number": [
        text(lambda x: 45_000 + x),
        text(lambda x: np.datetime64("2023-03-15") + x),
    ],
    "period": [
        text(lambda x: f"{1990 + x // 4}-Q{x % 4 + 1}"),
        text(lambda x: f"{1990 + x // 4}-{3 * (x % 4) + 1:02}-01"),
        text(lambda x: pd.Timestamp(1990 + x // 4, 3 * (x % 4) + 1, 1).strftime("%b-%y")),
        frame(lambda x: pd.Period("1990Q1") + x),
    ],
    "unit": [
        text("{} kg".format),
        text(lambda x: f"{1000 * x}g"),
        text(lambda x: f"{x} kilos" if x % 2 else f"{1000 * x} g"),
    ],
    "bare unit": [text("{} kg".format), text(str), frame(float)],
    "multiplier": [
        text(lambda x: f"{50 * x}k"),
        text(lambda x: f"{x / 20}M"),
        text(lambda x: f"${50 * x}K" if x < 20 else f"${x / 20}M"),
        text(lambda x: f"{50_000 * x:,}"),
        cells(lambda x: 50_000 * x),
    ],
    "duration": [
        text(lambda x: f"{x // 2}h {x % 2 * 30}m"),
        text(lambda x: f"{30 * x} min"),
        text(lambda x: f"{x // 2}:{x % 2 * 30:02}:00"),
        cells(lambda x: pd.Timedelta(minutes=30 * x).to_pytimedelta()),
        frame(lambda x: pd.Timedelta(minutes=30 * x)),
    ],
    "hours and minutes": [
        text(lambda x: f"{x // 4}h {x % 4 * 15}m"),
        text(lambda x: f"{x // 4}:{x % 4 * 15:02}"),
    ],
    "bare minutes": [text(lambda x: f"{x // 2}h {x % 2 * 30}m"), text(lambda x: 30 * x)],
    "flagged": [text(lambda x: f"{x}.5{['', '', ' p', ' e', ''][x % 5]}"), text("{}.5".format)],
    "decimal mark": [
        text("{}.125".format),
        text(lambda x: f"{x},125" if x != 4 else "4,1250", ";"),
        text(lambda x: f"{x},125" if x != 4 else "4,1250"),
        cells(lambda x: x + 0.125),
        frame(lambda x: x + 0.125 if x != 4 else "4.125"),
    ],
    "thousands": [
        text(lambda x: f"{x},125"),
        text(lambda x: f"{x}.125" if x != 4 else "4.125,0", ";"),
        cells(lambda x: 1000 * x + 125),
    ],
    "zeros": [
        text(lambda x: f"{x % 5 * 301:05}"),
        text(lambda x: x % 5 * 301),
        cells(lambda x: x % 5 * 301),
        cells(lambda x: x % 5 * 301, "00000"),
    ],
    "long codes": [
        text(lambda x: f"0{400638220526 + x % 5}"),
        cells(lambda x: 400638220526 + x % 5),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_spelling_of_new_rows_gives_the_training_rows_values(kind):
    rows = [COUNTS.index(count) for count in (10, 33, 47, 25, 52)]
    news = [save([COUNTS[row] for row in rows]) for save in KINDS[kind]]
    for first, save in enumerate(KINDS[kind]):
        result = prepared(save(COUNTS), target="y", roles={"c": "feature"}, group=False, time=False)
        for second, new in enumerate(news):
            found, expected = encoded(result.schema, new)[:, :-1], result.dataset.X[rows, :-1]
            assert np.isfinite(found).all(), (first, second)
            np.testing.assert_allclose(found, expected, 1e-12, err_msg=f"{first} then {second}")


def schema_of(first, delimiter=","):
    source = with_column(first * 3, delimiter)
    return prepared(source, roles={"c": "feature"}, group=False, time=False).schema


@pytest.mark.parametrize(
    ("first", "new", "cause"),
    [
        (["3 kg", "5 kg"], ["4 kg", "2 l", "3 kg"], '"2 l" cannot be converted'),
        (["$3", "$5"], ["€4"], "cannot be converted"),
        (["60", "70", "80"], ["154 lb", "160 lb", "170 lb"], "does not show"),
        (["1", "2"], ["TRUE", "FALSE"], 'holds "TRUE"'),
        (["no", "yes"], ["1", "2"], 'holds "1" and "2"'),
        (["female", "male"], ["0", "1"], 'holds "0" and "1"'),
        (["5", "70"], ["2023-05-01"], "holds"),
        (["1999", "2011"], ["99", "05"], "If these are years"),
        (["70", "82"], ["1975"], "If these are years"),
        (["2023-05-01", "2023-06-01"], ["soon"], 'holds "soon"'),
        (["01", "001", "2"], ["1"], "lost its zeros"),
        (["0400638220526", "0400638220527"], ["4.00638E+11"], "lost its last digits"),
        (["1910-03-25", "2020-03-25"], ["25/03/15"], "century"),
        (["2024-01-05T10:00+01:00", "2024-07-05T10:00+02:00"], ["2024-02-05T10:00Z"], "time zone"),
        (["0.5", "2000"], ["1,234"], "decimal mark"),
        (["10 s", "5 h"], ["2:50"], "hours and minutes, or"),
    ],
)
def test_what_cannot_be_known_stops_the_reading_and_names_the_column(first, new, cause):
    with pytest.raises(InputError, match=f'olumn "c".*{cause}'):
        encoded(schema_of(first), with_column(new, ";").encode())


def test_a_bare_number_that_may_be_a_fraction_is_asked_about():
    schema, new = schema_of(["0%", "0.4%", "20%", "60%"]), b"c,x\n0.3,1\n"
    with pytest.raises(Ambiguity, match='column "c"') as raised:
        encoded(schema, new)
    assert raised.value.choices == {'"0.3" is 0.3 %': True, '"0.3" is 30 %': False}
    assert [encoded(schema, new, same_unit=x)[0, 0] for x in (True, False)] == [0.3, 30]
    assert schema.encode(schema.row({"c": "0.3", "x": "1"}))[0][0, 0] == 0.3


def test_a_unicode_file_is_not_read_in_the_first_files_encoding():
    first = ReadOptions(encoding="cp1251")
    content = with_column(["север", "юг"] * 3)
    result = prepared(content.encode("cp1251"), first)
    for encoding in ("cp1251", "utf-8", "utf-16"):
        table = read_new_rows(result.schema, content.encode(encoding), first)
        np.testing.assert_array_equal(result.schema.encode(table)[0], result.dataset.X)


SPELLINGS = [
    *("{}", "0", "{}.125", "{},5", "-{}%", "{}k", "{} M", "{} m", "{} kg", "{}g", "${}", "{} €"),
    *("{}.5 p", "{} b", "{}*", "{}h 5m", "{}:30", "{}:30:00", "1e308 t", "TRUE", "no", "", "#REF!"),
    *("00{}", "Jan-1{}", "199{}-Q2", "1/2/0{}", "2024-01-0{}T10:00+0{}:00", "9999-12-31", "word"),
]
N_SEEDS = 300


def test_any_two_columns_give_values_or_a_clear_error():
    n_read = 0
    for seed in range(N_SEEDS):
        rng = np.random.default_rng(seed)
        first, new = (
            [x.replace("{}", str(rng.integers(1, 10))) for x in rng.choice(ways, size)]
            for size in (20, rng.integers(1, 5))
            for ways in [rng.choice(SPELLINGS, rng.integers(1, 4))]
        )
        try:
            result = prepared(with_column(first), roles={"c": "feature"}, group=False, time=False)
        except InputError:
            continue
        again = encoded(result.schema, with_column(first).encode())
        np.testing.assert_array_equal(again, result.dataset.X, str(first))
        with contextlib.suppress(InputError):
            X = encoded(result.schema, with_column(new, rng.choice([",", ";"])).encode())
            assert len(X) == len(new) and not np.isinf(X).any(), (first, new)
            n_read += 1
    assert N_SEEDS / 5 < n_read < N_SEEDS
