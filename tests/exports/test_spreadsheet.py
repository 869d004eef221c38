import csv
import io

import numpy as np
import pandas as pd
import pytest

from bagging_core.exports.spreadsheet import to_csv


@pytest.mark.parametrize(
    "cell", ["-3", "+4.5", "-1,5", "-1e-3", "-12%", "-5 kg", "-", "a=b", "two\nlines", "-3.1, -7.4"]
)
def test_numbers_and_plain_text_are_not_escaped(cell):
    written = to_csv(pd.DataFrame({"a": [cell], "b": [-2.5]})).decode()
    assert list(csv.reader(io.StringIO(written)))[1] == [cell, "-2.5"]


@pytest.mark.parametrize(
    "guarded",
    [
        *("'=1", "'+A1", "'-1+1", "'@SUM(1)", "'\t'=1", "'\r'=1", "' =1", "'-1\n'=2", "'\uff1d1"),
        *("x;'=1+1;", "x,'=1+1,", 'x;\'"=1+1"', "x|' -A1", "'-1,2+CALL(1)", "'-1;A1"),
    ],
)
def test_formulas_are_escaped_in_cells_and_names(guarded):
    cell = guarded.replace("'", "")
    written = to_csv(pd.DataFrame({cell: [cell]})).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(written, newline=""))) == [[guarded]] * 2


def test_a_csv_written_in_batches_reads_back_whole(monkeypatch):
    monkeypatch.setattr("bagging_core.exports.spreadsheet.BATCH_CELLS", 8)
    frame = pd.DataFrame({"place": ["Oslo"] * 9 + ["Köln"], "size": np.arange(10) / 4})
    written = to_csv(frame)
    assert written.startswith(b"\xef\xbb\xbf") and pd.read_csv(io.BytesIO(written)).equals(frame)
