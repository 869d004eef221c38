import io
import json
import re
import runpy

import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.datasets.catalogue import DataSettings, load
from tests.support.files import workbook
from tests.support.pages import Page
from tests.support.traps import Maker
from tests.support.uploads import semicolons, sentences

TABLE, SETUP = "Bring your own table", "A file that this page or the command line saved"


def verdict(page):
    return page.texts("finding", "warning")


@pytest.mark.slow
def test_it_opens_on_the_verdict_that_python_gives(tmp_path):
    expected, page = (
        analyze(load(DataSettings("breast-cancer"))),
        Page("your-data?data=breast-cancer"),
    )
    assert verdict(page) == sentences(expected)
    before = page.click("Errors").click("Where to draw the line").traces("confusion")[0]["text"]
    after = page.move(re.compile("Answer .*malignant"), 0.2).traces("confusion")[0]["text"]
    assert after[0][0] > before[0][0] and after[1][0] > before[1][0]
    (script := tmp_path / "analysis.py").write_bytes(
        page.click("Save").download("Download the script")
    )
    repeated = runpy.run_path(script)["analysis"]
    assert repeated.scores == expected.scores and repeated.setup.threshold.value == 0.2


def test_a_saved_setup_is_taken_back_exactly():
    make = Maker(12)
    content = semicolons(make.leaking())
    settings = {"members": 9, "complexity": 7, "bag_size": 0.37, "seed": 5}
    expected = analyze(content, make.target, ignore=[make.special], **settings)
    saved = json.loads(expected.setup.to_json()) | {"threshold": {"class": "no", "value": 0.3}}
    page = Page("your-data?data=iris&members=3").upload("broken.json", b"{", SETUP)
    assert "not valid JSON" in page.problems()[0]
    page.upload("setup.json", json.dumps(saved).encode(), SETUP)
    assert verdict(page.upload("next month.csv", content, TABLE)) == sentences(expected)
    assert json.loads(page.click("Save").download("Download the set-up")) == saved


def test_a_second_workbook_has_its_own_sheet_and_comes_back_as_a_workbook():
    make = Maker(5)
    frame = make.ordinary_classes()
    frame = frame[[*frame.columns.drop(make.target), make.target]]
    page = (
        Page("your-data?members=3")
        .upload("first.xlsx", workbook(Data=frame), TABLE)
        .click("Predict")
    )
    page.upload("later.xlsx", workbook(March=frame[:25], April=frame[30:33]), "New rows")
    assert "Predicted 25 rows of later.xlsx." in page.findings()
    page.select("Sheet of the new rows", "April")
    written = pd.read_excel(
        io.BytesIO(page.download("Download the predictions")), "April", engine="openpyxl"
    )
    pd.testing.assert_frame_equal(written[list(frame)], frame[30:33].reset_index(drop=True))
    assert set(written.prediction) <= {"no", "yes"}
