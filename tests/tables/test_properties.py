import contextlib
import csv
import io
from typing import get_args

import numpy as np
import pytest

from bagging_core.audit.preparing import prepare
from bagging_core.errors import InputError
from bagging_core.tables import Kind, TableSetup, read_table
from tests.support.files import assert_same, prepared, shop, workbook

pytestmark = pytest.mark.slow

LABELS = ["red", "dark blue", "None", "a,b", "x;y", 'say "hi"', "café", "two\nlines", "=1+1", "p|q"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]


def random_table(rng):
    n_rows = rng.integers(6, 60)
    table = {"level": rng.normal(0, 10 ** rng.uniform(0, 5), n_rows).round(2)}
    for index in range(rng.integers(1, 6)):
        kind = rng.choice(["amount", "count", "label", "day"])
        table[f"{kind} {'abcdef'[index]}"] = {
            "amount": np.where(
                rng.random(n_rows) < 0.2, np.nan, rng.normal(50, 2000, n_rows).round(2)
            ),
            "count": rng.integers(0, 5000, n_rows),
            "label": rng.choice(rng.choice(LABELS, 3, replace=False), n_rows),
            # The first date shows the order of day and month.
            "day": np.datetime64("2021-03-25") + np.r_[0, rng.integers(0, 900, n_rows - 1)],
        }[kind]
    table["outcome"] = np.r_[["no", "yes"], rng.choice(["no", "yes"], n_rows - 2)]
    return table


def written(table, rng=None):
    """The table in a random dialect, or in the plainest one."""

    def pick(*options):
        return options[0 if rng is None else rng.integers(len(options))]

    decimal, thousands = pick((".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0"))
    money, blank, dates = pick("{}", "${}", "{} €", "{}%"), pick("", "NA", "?", "-"), pick(*DATES)
    marks = str.maketrans({".": decimal, ",": thousands})

    def cell(value):
        if isinstance(value, float):
            return blank if np.isnan(value) else money.format(f"{value:,.2f}".translate(marks))
        if isinstance(value, int):
            return f"{value:,}".translate(marks)
        return value if isinstance(value, str) else value.strftime(dates)

    pad, trailing = pick("{}", " {} "), pick([], [""])
    rows = [
        list(table),
        *zip(*([cell(x) for x in c.tolist()] for c in table.values()), strict=True),
    ]
    rows = [[pad.format(text) for text in row] + trailing for row in rows]
    rows.insert(pick(1, 3, len(rows)), pick([], [""] * len(rows[0])))
    stream = io.StringIO()
    csv.writer(
        stream,
        delimiter=pick(",", ";", "\t", "|"),
        lineterminator=pick("\r\n", "\n", "\r\r\n"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows(pick([], [["Monthly report"], []]) + rows + pick([], [["Source: our own files"]]))
    return stream.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))


@pytest.mark.parametrize("seed", [*range(120), 418, 575, 702, 1105, 2594])
def test_any_unambiguous_table_reads_back_the_same_in_any_dialect(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    data = prepared(written(table, rng), target="outcome").dataset
    assert_same(data, prepared(written(table), target="outcome").dataset)
    np.testing.assert_array_equal(data.X[:, 0], table["level"])
    np.testing.assert_array_equal(np.array(data.classes)[data.y], table["outcome"])


PIECES = [*(bytes([x]) for x in b',;\t|"\n\r .-0159aZ\0\xff'), b"NA", b"inf", b"1e308", b"1/2/03"]
WHOLE = [shop(12).to_csv(index=False).encode(), workbook(Data=shop(12)), shop(12).to_parquet()]


def random_bytes(rng):
    def scrap(size):
        return b"".join(PIECES[index] for index in rng.integers(len(PIECES), size=size))

    way = rng.integers(5)
    if way == 0:
        return rng.bytes(rng.integers(200))
    if way == 1:
        return scrap(rng.integers(300))
    if way == 2:
        cells = [scrap(rng.integers(3)).translate(None, b',"\r\n\0\xff') for _ in range(8)]
        return b"\n".join(b",".join(cells[x] for x in row) for row in rng.integers(8, size=(20, 3)))
    damaged = bytearray(WHOLE[rng.integers(3) if way == 3 else 0])
    for start in rng.integers(len(damaged), size=rng.integers(1, 5)):
        piece = scrap(rng.integers(4))
        damaged[start : start + len(piece)] = piece
    return bytes(damaged)


def test_any_choices_give_a_data_set_or_a_clear_error():
    frame = shop(30).assign(n=range(30), empty="", clock="10:30", huge=[1e308, -1e308, 0] * 10)
    table, names = read_table(frame), list(frame)
    n_tables = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)

        def pick(options, rng=rng):
            return options[rng.integers(len(options))]

        setup = TableSetup(
            target=pick(names),
            task=pick([None, None, "classification", "regression"]),
            roles={pick(names): pick(["feature", "ignored"]) for _ in range(3)},
            kinds={pick(names): pick(get_args(Kind)) for _ in range(3)},
            missing_codes=[(pick(names), pick(["0", "yes", "x"]))],
            group=pick([True] * 9 + names),
            time=pick([True] * 9 + names),
        )
        try:
            result = prepare(table, setup)
        except InputError:
            continue
        n_tables += 1
        assert_same(prepare(table, result.setup).dataset, result.dataset)
        codes = [] if result.group_codes is None else [result.group_codes]
        expected = np.column_stack([result.dataset.X, *codes])
        np.testing.assert_array_equal(result.schema.encode(table)[0][result.rows], expected)
    assert n_tables > 50


def test_any_bytes_give_a_table_or_a_clear_error():
    n_tables = 0
    for seed in range(800):
        with contextlib.suppress(InputError):
            data = prepared(random_bytes(np.random.default_rng(seed))).dataset
            assert data.X.shape == (len(data.y), len(data.features)), seed
            assert np.isfinite(data.y).all() and not np.isinf(data.X).any(), seed
            n_tables += 1
    assert 100 < n_tables < 700
