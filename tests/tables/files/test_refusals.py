import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables import read_table
from tests.support.files import prepared, shop, workbook

SHOP = shop()
TEXT = SHOP.to_csv(index=False)
FORMATS = {"csv": TEXT, "xlsx": workbook(Data=SHOP), "parquet": SHOP.to_parquet(), "frame": SHOP}


def zipped(**files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


BROKEN = {
    "is empty": ["", " \n\n", "\ufeff", ",,\n,,\n", workbook(Data=pd.DataFrame()), pd.DataFrame()],
    "header but no rows": ["a,b,c", "a,b,c\n\n", workbook(Data=SHOP[:0]), SHOP[:0].to_parquet()],
    "only one row": ["a,b\n1,2\n"],
    "only one column": ["a\n" + "1\n2\n" * 5],
    "only one class": [SHOP.assign(sold=["yes", "Yes"] * 20)],
    "missing in every row": [SHOP.assign(sold="NA"), SHOP.assign(sold=np.nan)],
    "No column is left.*no values": ["a,sold\n" + ",yes\n?,no\n" * 5],
    "infinite": [SHOP.assign(sold=np.inf), "a,sold\n" + "inf,yes\n-inf,no\n" * 5],
    "truncated": [
        TEXT[:-12],
        TEXT + 'Rome,2024-01-02,1.5,7,"ye',
        FORMATS["xlsx"][:-200],
        FORMATS["parquet"][:-200],
    ],
    "line 3 is never closed": ['a,sold\n1,no\n2,"yes\n3,no\n4,"yes"\n5,no\n6,no\n7,no\n'],
    "Line 3 has 3 cells": ["a,sold\n1,no\n2,5,yes\n3,no\n4,yes\n"],
    "binary": [np.random.default_rng(0).bytes(5000), bytes(3000), bytes(range(128)) * 30],
    "compressed": [gzip.compress(TEXT.encode())],
    "archive": [zipped(data=TEXT)],
    "JSON": [SHOP.to_json(orient="records")],
}


@pytest.mark.parametrize(
    ("cause", "index"), [(cause, index) for cause in BROKEN for index in range(len(BROKEN[cause]))]
)
def test_a_broken_file_gets_a_message_that_names_the_cause(cause, index):
    with pytest.raises(InputError, match=cause):
        prepared(BROKEN[cause][index], target="sold")


def test_a_path_that_cannot_be_opened(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot open"):
            read_table(path)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("limit", "size"), [(limits.ROWS, 40), (limits.COLUMNS, 5), (limits.CELLS, 200)]
)
def test_each_format_obeys_each_limit(monkeypatch, kind, limit, size):
    monkeypatch.setenv(limit.variable, str(size))
    assert prepared(FORMATS[kind]).dataset.n_rows == 40
    monkeypatch.setenv(limit.variable, str(size - 1))
    with pytest.raises(InputError, match=limit.variable):
        prepared(FORMATS[kind])


def test_file_size_and_classes(monkeypatch):
    monkeypatch.setenv(limits.FILE_MB.variable, "1")
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(b"1,2\n" * 300_000)
    monkeypatch.setenv(limits.CLASSES.variable, "2")
    with pytest.raises(InputError, match="limit of 2 classes"):
        prepared(SHOP, target="town")


def test_small_files_that_unpack_to_too_much(monkeypatch):
    frame = pd.DataFrame({"text": ["x" * 30_000] * 100, "y": 1})
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(frame), stream)
    monkeypatch.setenv(limits.UNPACKED_MB.variable, "1")
    for raw in (stream.getvalue(), workbook(Data=frame)):
        assert len(raw) < 100_000
        with pytest.raises(InputError, match="when unpacked"):
            read_table(raw)


def test_a_stray_cell_far_from_the_table_is_refused_but_far_formatting_is_not():
    book = openpyxl.load_workbook(io.BytesIO(FORMATS["xlsx"]))
    book.active["XFD1048576"].number_format = "0.0"
    book.save(formatted := io.BytesIO())
    assert read_table(formatted.getvalue()).n_rows == 40
    book.active["XFD1048576"] = 1
    book.save(stray := io.BytesIO())
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(stray.getvalue())


@pytest.mark.parametrize(
    ("limit", "size", "width"),
    [(limits.CELLS, 10**6, 50), (limits.ROWS, 10**6, 2), (limits.COLUMNS, 1000, 500_000)],
)
def test_a_refusal_takes_far_less_memory_than_the_file(monkeypatch, tmp_path, limit, size, width):
    line = ",".join(["é1"] * width).encode() + b"\n"
    (path := tmp_path / "large.csv").write_bytes(line * (60 * 2**20 // len(line)))
    monkeypatch.setenv(limit.variable, str(size))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=limit.variable):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


def test_line_breaks_within_cells_and_empty_lines_do_not_count_against_a_limit(monkeypatch):
    monkeypatch.setenv(limits.ROWS.variable, "400")
    assert read_table(b"a,b\r\n" + b'1,"x\r\ny\r\nz"\r\n\r\n' * 400).n_rows == 400
