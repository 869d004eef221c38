"""New rows come back whole, in order, and saved as their file was."""

import codecs
import datetime
import io
import uuid
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from bagging_core import analyze
from bagging_core.cli import main
from bagging_core.exports.spreadsheet import rows_as_bytes, to_csv, write_rows
from bagging_core.tables import ReadOptions
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import prepared, sheet

SCHEMA = prepared("a,b,y\n" + "1,x,0\n2,é,1\n" * 3).schema


def written(source, name="", added="p", size=100, **own):
    """With 0.5, 1.5 ... as the predictions, in batches of this size."""
    table = read_new_rows(SCHEMA, source, own=ReadOptions(**own))
    ours = pd.DataFrame({added: [row + 0.5 for row in range(table.n_rows)]})
    batches = (ours[start : start + size] for start in range(0, len(ours), size))
    write_rows(stream := io.BytesIO(), table, batches, name)
    return stream.getvalue()


@pytest.mark.parametrize("size", [1, 2, 100])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("a;b\r\n1,25;x\r\n-2;é\r\n", "a;b;p\r\n1,25;x;0,5\r\n-2;é;1,5\r\n"),
        ("a;b\n1.25;x\n", "a;b;p\n1.25;x;0.5\n"),
        ("a;b\n1;x\n", "a;b;p\n1;x;0,5\n"),
        ("a\tb\n1\tx, y\n", "a\tb\tp\n1\tx, y\t0.5\n"),
        ('a b\n1 "x y"\n', 'a b p\n1 "x y" 0.5\n'),
        ("sep=|\na|b\n1|x\n", "sep=|\na|b|p\n1|x|0.5\n"),
        (",a,b,c,c\n007,1,x,1.50, z \n", ",a,b,c,c,p\n007,1,x,1.50, z ,0.5\n"),
        ("a,b\n\n1,x\n\n,\n2,\n,\n\n\n", "a,b,p\n,,\n1,x,0.5\n,,\n,,\n2,,1.5\n,,\n"),
        ("a,b\r\r\n1,x\r\r\n2,x\r\r\n", "a,b,p\r\n1,x,0.5\r\n2,x,1.5\r\n"),
        ("a,b\n1,x\na,b\n2,x\n", "a,b,p\n1,x,0.5\na,b,\n2,x,1.5\n"),
        ("a,b\n1,x\n2,x\n4,x\n7,Total\n", "a,b,p\n1,x,0.5\n2,x,1.5\n4,x,2.5\n7,Total,3.5\n"),
        ("a,b\n1,x\n2,x\n3,x\nSource: us\n", "a,b,p\n1,x,0.5\n2,x,1.5\n3,x,2.5\nSource: us,,\n"),
        ("a,b\nn.d.,\n1,x\n2,x\n", "a,b,p\nn.d.,,0.5\n1,x,1.5\n2,x,2.5\n"),
    ],
)
def test_text(new, expected, size):
    assert written(new.encode(), size=size).decode() == expected


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_encodings(mark, encoding):
    assert written(mark + "a,b\n1,é\n".encode(encoding)) == mark + "a,b,p\n1,é,0.5\n".encode(
        encoding
    )


def test_a_label_that_the_encoding_lacks_is_not_lost():
    expected = "a,b,да\n1,é,0.5\n".encode("utf-8-sig")
    assert written("a,b\n1,é\n".encode("cp1252"), added="да") == expected


@pytest.mark.parametrize(
    ("encoding", "text", "saved_as", "expected"),
    [
        ("cp1252", "a is −3", "cp1252", "a is -3"),
        ("cp1252", "b is é…", "cp1252", "b is é…"),
        ("latin-1", "b is é…", "utf-8-sig", "b is é…"),
        ("cp1252", "да", "utf-8-sig", "да"),
        ("cp1252", "A−", "utf-8-sig", "A−"),
        ("utf-16", "да", "utf-16", "да"),
    ],
)
def test_added_text_is_never_lost_to_the_encoding(encoding, text, saved_as, expected):
    own = ReadOptions(encoding=encoding)
    table = read_new_rows(SCHEMA, "a,b\n1,é\n".encode(encoding), own=own)
    raw = rows_as_bytes(table, pd.DataFrame({"why": [text]}))
    assert raw == f"a,b,why\n1,é,{expected}\n".encode(saved_as)
    assert to_csv(pd.DataFrame({"why": [expected]}), table) == f"why\n{expected}\n".encode(saved_as)


def test_reasons_for_negative_numbers_in_a_cp1252_file(tmp_path):
    lines = [f"{k - 20},é,{'no' if k < 15 else 'yes'}" for k in range(0, 40, 3)] * 3
    (file := tmp_path / "in.csv").write_bytes("\n".join(["a,b,y", *lines]).encode("cp1252"))
    flags = ["--learner", "tree", "--use", "a", "--reasons", "1", "--output", tmp_path / "out.csv"]
    assert main(list(map(str, ["analyze", file, "--predict", file, *flags]))) == 0
    found = pd.read_csv(tmp_path / "out.csv", encoding="cp1252")
    assert found.b[0] == "é" and found.reason_1[0].startswith("a is -20:")


def test_a_skipped_ragged_line_comes_back_without_a_prediction():
    assert written(b"a,b\n1,x\n2\n3,x\n", ragged="skip") == b"a,b,p\n1,x,0.5\n2,,\n3,x,1.5\n"


def values(raw):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(raw)).active.values]


def test_a_workbook_keeps_its_cells_types_and_formats():
    day, clock = datetime.datetime(2024, 1, 31, 8, 30), datetime.time(18, 30)
    rows = [
        ["a", "b", "code", "share", "mixed", "when"],
        [1, "x", 4006382205267, 0.3, "007", day],
        [None] * 6,
        [2.5, " <é> &\n", 7, 0.07, 1.234, clock],
        [3, "1", None, None, True, datetime.timedelta(hours=30)],
    ]
    raw = written(sheet(rows, {"D": "0.0%"}), size=2)
    assert values(raw) == [
        [*row, p] for row, p in zip(rows, ["p", 0.5, None, 1.5, 2.5], strict=True)
    ]
    page = openpyxl.load_workbook(io.BytesIO(raw)).active
    assert (page["C2"].number_format, page["D2"].number_format) == ("0", "0.0%")
    lines = written(sheet(rows, {"D": "0.0%"}), "out.csv").decode("utf-8-sig")
    assert "1,x,4006382205267,30%,007,2024-01-31 08:30:00,0.5\r\n,,,,,,\r\n" in lines
    assert ",7%,1.234," in lines


def test_rows_in_another_order_keep_their_types():
    rows = [["a", "b"], [1, True], [None, None], [2, 1.234]]
    table = read_new_rows(SCHEMA, sheet(rows)).take([1, 0])
    raw = rows_as_bytes(table, pd.DataFrame({"rank": [1, 2]}))
    assert values(raw)[1:] == [[2, 1.234, 1], [1, True, 2]]


def test_text_as_a_workbook():
    raw = written(b"a;b;code\n1,5;=1+1;007\n", "out.xlsx")
    assert values(raw)[1] == [1.5, "=1+1", "007", 0.5]
    assert openpyxl.load_workbook(io.BytesIO(raw)).active["B2"].data_type == "s"


PRICES = [f"{k / 4:.2f}" for k in range(30)]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("code", ["250.10"], None),
        ("code", ["250.10", "401.9", "V45"], None),
        ("code", [*PRICES, "0.5"], None),
        ("code", ["01234", "1234"], None),
        ("code", ["4111111111111111", "12"], None),
        ("code", ["1.5", "2", "NA"], [1.5, 2, "NA"]),
        ("price", PRICES, [k / 4 for k in range(30)]),
        ("a", ["250.10", "3"], [250.1, 3]),
        ("a", ["250.10", "250.1"], None),
    ],
)
def test_codes_keep_their_digits_in_a_workbook_and_amounts_are_numbers(name, cells, expected):
    frame = pd.DataFrame({name: cells}).assign(**{"b": "x"} | ({} if name == "a" else {"a": 1}))
    raw = written(frame.to_csv(index=False).encode(), "out.xlsx", size=2)
    column = openpyxl.load_workbook(io.BytesIO(raw)).active["A"][1:]
    assert [cell.value for cell in column] == (expected or cells)
    if expected and cells[0].endswith("0"):
        assert column[0].number_format == "0.00"


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.float64(), pa.decimal128(22, 0)])
def test_long_parquet_identifiers_are_text_in_a_workbook(kind):
    ids = pa.array([1234567890123457, 12]).cast(kind)
    columns = {"a": [1, 2], "b": ["1.10", "7"], "id": ids, "mass": [2.5e30, 1.0]}
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    assert values(written(stream.getvalue(), "out.xlsx"))[1:] == [
        [1, "1.10", "1234567890123457", 2.5e30, 0.5],
        [2, "7", "12", 1, 1.5],
    ]


def test_every_number_format_comes_back():
    own = ["[$USD] #,##0", '#,##0.00 "DM"', "[Red]0.0", r"0\ \m", "[$-407]d. mmmm yyyy", "[mm]:ss"]
    for code in [*(x for x in BUILTIN_FORMATS.values() if x != "@"), *own]:
        raw = sheet(
            [["a", "b", "c"], [1, "x", 45000.25 if "y" in code or "d-" in code else 0.25]],
            {"C": code},
        )
        before, after = (
            openpyxl.load_workbook(io.BytesIO(x)).active["C2"] for x in (raw, written(raw))
        )
        assert after.value == before.value, code
        # openpyxl's spellings of some built-in formats differ in their padding and quoting alone.
        assert _bare(after.number_format) == _bare(code)


def _bare(code):
    return "".join(letter for letter in code if letter not in ':; "\\')


def test_a_sheet_past_the_limit_of_plain_zip_files_is_written(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 2000)
    assert len(values(written(b"a,b\n" + b"1,x\n" * 100, "out.xlsx"))) == 101


def test_parquet_keeps_columns_that_cannot_be_learned_from():
    key = uuid.UUID(int=2**100 + 7)
    columns = {"a": [1], "b": ["x"], "key": pa.array([key.bytes], pa.uuid()), "n": [2**62 + 1]}
    pq.write_table(pa.table(columns | {"tags": [["u"]]}), stream := io.BytesIO())
    assert written(stream.getvalue()).decode().split()[1] == f"1,x,{key},{2**62 + 1},['u'],0.5"


def test_python_gives_every_row_and_numbered_classes_take_the_decimal_mark():
    analysis = analyze(b"a;y\n" + b"1;0,5\n2;1,5\n" * 20, members=5, learner="tree")
    frame = analysis.predict(b"a;note\n1;\n\n2;Average\n")
    assert frame.a.tolist() == ["1", "", "2"] and frame.prediction.fillna(-1).tolist() == [
        0.5,
        -1,
        1.5,
    ]
    predictor = analysis.predictor()
    found = predictor.predict_table(predictor.read(b"a\n2\n"))
    write_rows(stream := io.BytesIO(), found.table, [found.added])
    assert stream.getvalue().split()[1].startswith(b"2;1,5;")
