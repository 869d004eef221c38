import csv
import io

import numpy as np
import pandas as pd
import pytest

from bagging_core.tables import Ambiguity, ReadOptions, read_table
from tests.support.files import assert_same, noise, prepared, shop, workbook

SHOP = shop()
TEXT = SHOP.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()
TOTALS = f",,{SHOP.price.sum():.2f},{SHOP.stock.sum()},"


def lines(*parts):
    return "\n".join(parts) + "\n"


SAVED = {
    "semicolons and decimal commas": SHOP.to_csv(index=False, sep=";", decimal=","),
    "tabs": SHOP.to_csv(index=False, sep="\t"),
    "bars": SHOP.to_csv(index=False, sep="|"),
    "spaces": SHOP.to_csv(index=False, sep=" "),
    "all quoted": SHOP.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "padded": SHOP.to_csv(index=False, sep="|", quoting=csv.QUOTE_NONNUMERIC).replace("|", ", "),
    "bom": TEXT.encode("utf-8-sig"),
    "cp1252": TEXT.encode("cp1252"),
    "utf-16": TEXT.encode("utf-16"),
    "cr": TEXT.replace("\n", "\r"),
    "cr cr lf": TEXT.replace("\n", "\r\r\n"),
    "separator line": "sep=,\n" + TEXT,
    "titles": lines("Sales report", "Exported,2024-01-31", "", TEXT),
    "padded titles": lines("Sales report,,,,", ",,,,", TEXT),
    "group names": lines("Where,When,Amounts,,Result", TEXT),
    "units": lines(HEADER, ",,EUR,pieces,", *LINES),
    "empty rows": lines(HEADER, "", *LINES[:9], ",,,,", "  ", *LINES[9:], ",,,,"),
    "empty columns": lines(*(f",{line},," for line in [HEADER, *LINES])),
    "trailing delimiter on rows": lines(HEADER, *(line + "," for line in LINES)),
    "trailing delimiter on header": lines(HEADER + ",", *LINES),
    "trailing delimiter on some": lines(HEADER, *(x + "," * (n % 3) for n, x in enumerate(LINES))),
    "repeated header": lines(HEADER, *LINES[:20], HEADER, *LINES[20:]),
    "total": lines(TEXT, "Total" + TOTALS),
    "unlabelled total": lines(TEXT, TOTALS),
    "total in another language": lines(TEXT, "Yhteensä" + TOTALS),
    "footer": lines(
        TEXT, "Total" + TOTALS, "", "Source: the tills, all branches", "End of report,,,,"
    ),
    "title with commas": lines("Sales in Jan, Feb, Mar, Apr, May", "", TEXT),
    "rules": lines(HEADER, "---,---,---,---,---", *LINES, "===,===,===,===,==="),
    "subtotals": lines(HEADER, *LINES[:9], "Subtotal,,9000,20,yes", *LINES[9:]),
    "last words": lines(TEXT, "Confidential", "40 rows"),
    "xlsx": workbook(Cover=pd.DataFrame({"About": ["Sales"]}), Data=SHOP.astype({"day": "M8[s]"})),
    "parquet": SHOP.astype({"day": "M8[ns]", "town": "category", "price": "f4"}).to_parquet(),
    "frame": SHOP.astype({"town": object, "stock": "Int64"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_however_it_was_saved(way):
    data = prepared(SAVED[way]).dataset
    assert_same(data, prepared(TEXT).dataset)
    np.testing.assert_array_equal(data.X[:, -2:], SHOP[["price", "stock"]])


@pytest.mark.parametrize(
    ("way", "told"),
    [
        ("titles", "2 lines above"),
        ("units", "EUR pieces"),
        ("empty rows", "3 empty rows"),
        ("empty columns", "3 empty columns"),
        ("footer", "3 lines of totals or remarks"),
        ("repeated header", "1 repeat"),
        ("cp1252", "cp1252"),
        ("xlsx", 'sheet "Data"'),
    ],
)
def test_all_that_is_skipped_is_told(way, told):
    assert told in " ".join(prepared(SAVED[way]).notes)


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        (lines(*LINES), tuple(f"column {n}" for n in range(1, 6)), 40),
        ("red,S\nblue,M\nred,M\nblue,S\n", ("column 1", "column 2"), 4),
        ("colour,size\nblue,M\nred,M\nblue,S\n", ("colour", "size"), 3),
        ("NA,?,a\n1,2,b\n3,4,a\n", ("column 1", "column 2", "column 3"), 3),
        ("land,2019,2020\nA,1.5,2.5\nB,3.5,4.5\n", ("land", "2019", "2020"), 2),
        ("0,1,2\n1.5,2.5,1\n3.5,4.5,0\n", ("0", "1", "2"), 2),
        ("1,2,3,y\n.5,1.5,2.5,a\n3.5,4.5,1.5,b\n", ("1", "2", "3", "y"), 2),
        (",,c,y\n5,1,2,a\n3,4,1,b\n", ("column 1", "column 2", "c", "y"), 2),
        ("a,x\nb,z\n" * 4, ("column 1", "column 2"), 8),
        ("1,2,3\n4,6,5\n9,8,7\n", ("column 1", "column 2", "column 3"), 3),
        (",a,a,a (2)\n0,1,2,3\n1,4,5,6\n", ("column 1", "a", "a (3)", "a (2)"), 2),
        ('"a\nb",=c\n1,2\n', ("a\nb", "=c"), 1),
        ("a,b\nr1,1,2\nr2,3,4\nr3,5,6\n", ("column 1", "a", "b"), 3),
        ("  1.5   2.25  a\n 10.5   3.00  b\n", ("column 1", "column 2", "column 3"), 2),
    ],
)
def test_names(text, names, n_rows):
    table = read_table(text.encode())
    assert (table.columns, table.n_rows) == (names, n_rows)


@pytest.mark.parametrize("last", ["Zimbabwe,,,,", "Rome,,,,yes", "Total,2024-01-02,5.5,7,yes"])
def test_a_last_row_of_data_is_not_taken_for_a_footer(last):
    assert read_table(lines(TEXT, last).encode()).n_rows == 41


def test_options_override_what_was_found():
    def shape(text, **options):
        table = read_table(text.encode("utf-8"), options=ReadOptions(**options))
        return table.n_rows, table.columns[0]

    assert shape(TEXT, header=False) == (41, "column 1")
    assert shape(SAVED["total"], keep_footer=True) == (41, "town")
    assert shape("a,b\n1,2\n" + TEXT, skip_lines=2) == (40, "town")
    assert shape("a:b\n1:2\n", delimiter=":") == (1, "a")
    cyrillic = read_table("да,нет\n1,2\n".encode("cp1251"), options=ReadOptions(encoding="cp1251"))
    assert cyrillic.columns == ("да", "нет")


def test_a_ragged_line_is_named_and_can_be_skipped_or_filled():
    text = lines("Title", "", HEADER, *LINES[:5], "", "Rome,2024-01-02,7.5", *LINES[5:]).encode()
    with pytest.raises(Ambiguity, match="Line 10 has 3 cells where the table has 5"):
        read_table(text)
    assert_same(prepared(text, ReadOptions(ragged="skip")).dataset, prepared(TEXT).dataset)
    filled = read_table(text, options=ReadOptions(ragged="fill")).cells()
    assert filled.iloc[5].tolist() == ["Rome", "2024-01-02", "7.5", "", ""]


def test_odd_lines_keep_their_place_in_a_long_file():
    frame = noise(np.random.default_rng(0), 60_000)
    rows = frame.to_csv(index=False).splitlines()
    rows[50_000] += ",,\n\n"
    np.testing.assert_array_equal(prepared(lines(*rows)).dataset.y, frame.m3)


def test_a_sheet_can_be_chosen():
    raw = workbook(First=SHOP, Second=SHOP[:7])
    assert read_table(raw).sheets == ("First", "Second")
    assert read_table(raw, options=ReadOptions(sheet="Second")).n_rows == 7
    with pytest.raises(Ambiguity, match='no sheet "Third"'):
        read_table(raw, options=ReadOptions(sheet="Third"))


def test_a_frame_gives_the_same_as_its_csv():
    rng = np.random.default_rng(0)
    frame = SHOP.assign(
        flag=rng.random(40) < 0.5,
        gaps=pd.array([1, None, 3, 4] * 10, "Int64"),
        mixed=[1, "2.5", None, 4.0] * 10,
        moment=pd.to_datetime(rng.integers(0, 10**9, 40), unit="s", utc=True).tz_convert("CET"),
        zipcode=["01234", "10115"] * 20,
    )
    assert_same(prepared(frame).dataset, prepared(frame.to_csv(index=False)).dataset)


def test_cells_are_the_files_own_text():
    text = 'a,b\n 007 ,"1,50 €"\nNA,\n'
    expected = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(read_table(text.encode()).cells(), expected)


def test_the_digest_follows_every_cell_and_option():
    changed = SHOP.assign(stock=SHOP.stock.mask(SHOP.index == 20, -1))
    sources = [SHOP, changed, TEXT.encode(), changed.to_csv(index=False).encode()]
    digests = [read_table(x).digest for x in sources]
    digests.append(read_table(sources[2], options=ReadOptions(day_first=True)).digest)
    assert len(set(digests)) == 5
    assert read_table(SHOP.copy()).digest == digests[0]


GRADED = pd.DataFrame(
    {"state": ["Average", *["Good", "Poor"] * 20], "rooms": [2, 3, 4, 3] * 10 + [3]}
).assign(area=np.arange(41) % 9 * 10.0)


@pytest.mark.parametrize(
    ("last", "n_rows"),
    [
        (["Average,3,40.0"] * 8, 49),
        (["Total,4,61.5"], 42),
        (["Mean,5,12.5"], 42),
        ([f"Mean,3,{GRADED.area.mean():.2f}"], 41),
        ([f"Sum,123,{GRADED.area.sum()}", f"Mean,3.0,{GRADED.area.mean():.1f}", "Max,4,80"], 41),
    ],
)
def test_a_last_row_is_a_total_only_on_evidence(last, n_rows):
    assert read_table(lines(GRADED.to_csv(index=False), *last).encode()).n_rows == n_rows


def test_subtotals_show_in_their_sums_and_a_label_called_total_stays():
    blocks = [
        pd.concat([block, pd.DataFrame([{"town": f"{town} Total", "stock": block.stock.sum()}])])
        for town, block in SHOP.groupby("town")
    ]
    grand = pd.DataFrame([{"town": "Grand Total", "stock": SHOP.stock.sum()}])
    assert read_table(pd.concat([*blocks, grand]).to_csv(index=False).encode()).n_rows == 40
    is_total = SHOP.index % 5 == 4
    cover = SHOP.assign(town=SHOP.town.mask(is_total, "Total"), price=SHOP.price.mask(is_total))
    assert read_table(cover.to_csv(index=False).encode()).n_rows == 40


@pytest.mark.parametrize("way", ["tabs", "xlsx", "parquet"])
def test_the_progress_callback_cancels_with_its_own_exception(way):
    def cancel(done):
        assert done < 1 or way == "parquet"
        raise ValueError("cancelled")

    source = SAVED[way].encode() if way == "tabs" else SAVED[way]
    with pytest.raises(ValueError, match=r"^cancelled$"):
        read_table(source, progress=cancel)


def test_progress_rises_in_steps_through_a_long_file():
    reported = []
    read_table(b"a,b\n" + b"1.25,2.5\n" * 500_000, progress=reported.append)
    assert reported == sorted(reported) and len(set(reported)) > 5 and reported[-1] == 1
