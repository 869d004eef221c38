"""Files that are written on the click."""

import io

import pandas as pd
import pytest

from bagging_core import InputError, limits
from bagging_core.workbench import predicting
from tests.support.pages import Page

LINK, LABEL = "your-data?data=iris&members=5&view=calls&not-yet=no", "Download the ranked list"


def test_a_file_is_written_only_when_asked_for_and_outlives_streamlits_sweeps(monkeypatch):
    written, write = [], predicting.rows_as_bytes
    monkeypatch.setattr(predicting, "rows_as_bytes", lambda *x: written.append(x) or write(*x))
    page = Page(LINK)
    assert not written
    page.click(LABEL).run()
    for _ in range(3):
        page._media.remove_orphaned_files()
    assert len(pd.read_csv(io.BytesIO(page.download(LABEL)))) == 150 and len(written) == 1


def test_another_setting_gives_another_file_and_only_on_another_click():
    page = Page(LINK)
    for label in ("setosa", "virginica"):
        assert page.select("Class to find", label).control(LABEL).type == "button"
        ranked = pd.read_csv(io.BytesIO(page.download(LABEL)))
        assert ranked["species"][:20].mode()[0] == label


def refuse(*args):
    raise InputError("A sheet cannot hold so many rows.")


@pytest.mark.parametrize(
    ("name", "replacement", "cause"),
    [
        ("rows_as_bytes", refuse, "A sheet cannot hold so many rows."),
        ("writing_bytes", lambda *x, **y: 2**60, limits.MEMORY_MB.variable),
    ],
)
def test_a_file_that_cannot_be_written_says_why_and_can_be_tried_again(
    monkeypatch, name, replacement, cause
):
    with monkeypatch.context() as patch:
        patch.setattr(predicting, name, replacement)
        page = Page(LINK).click(LABEL)
    assert cause in page.problems()[0]
    assert page.download(LABEL) and not page.problems()
