import io
import re

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from tests.support.pages import Page
from tests.support.rows import orders
from tests.support.traps import Maker

TABLE = "Bring your own table"


def opened(frame, link):
    content = frame.to_csv(index=False).encode()
    return Page(f"your-data?{link}").upload("table.csv", content, TABLE), content


def field(name):
    return re.compile(f"^{name}")


def drawn(page):
    """Where the waterfall's bars end, which is where it marks the prediction."""
    _, steps, _, ends = page.traces("waterfall")
    assert np.allclose(np.cumsum([ends["x"][0], *steps["x"]]), [*steps["base"], ends["x"][1]])
    return pytest.approx(ends["x"][1], abs=1e-6)


def test_a_row_of_the_table_of_a_new_file_or_typed_gets_the_answer_that_it_gets_elsewhere():
    frame = orders(200).drop(columns="day")
    frame["spend"] = np.where(frame.spend > 150, "big", "small")
    page, content = opened(frame, "effort=quick&view=why")
    analysis = analyze(content, "spend", effort="quick")
    ranked = analysis.ranked().set_index("code").probability_big
    assert page.control(field("code")).value == ranked.index[0] and drawn(page) == ranked.iloc[0]

    page.move(field("code"), f" {frame.code[7].lower()}")
    assert drawn(page) == ranked[frame.code[7]]
    assert "Row 8 is answered by members that did not train" in " ".join(page.notes())
    assert 'No row has "nobody"' in page.move(field("code"), "nobody").warnings()[-1]
    page.move(field("size"), "9").select(field("plan"), "gold")
    assert f'raised the chance of "big" from {ranked[frame.code[7]]:.1%}' in page.findings()[-1]
    assert "lots" in page.move(field("size"), "lots").problems()[0]
    assert drawn(page.click("Undo changes")) == ranked[frame.code[7]]

    new = orders(6, seed=1).drop(columns=["day", "spend"])
    expected = analysis.predict(new, reasons=3)
    page.click("Predict").upload("new.csv", new.to_csv(index=False).encode(), "New rows")
    written = page.click("Add each row's top 3 reasons").download("Download the predictions")
    assert list(pd.read_csv(io.BytesIO(written)).reason_2) == list(expected.reason_2)
    page.click("Why this row?").click("From the new file").select("Find it by", "Row number")
    assert drawn(page.move("Row number", 4)) == expected.probability_big[3]

    page.click("Typed").move(field("size"), "2.5").move(field("rate"), "")
    typed = new[:1].assign(size=2.5, rate=np.nan, plan=frame.plan.mode()[0])
    assert drawn(page) == analysis.predict(typed).probability_big.item()

    page.click("Whom to call").move("Rows, from the top", 4)
    written = pd.read_csv(io.BytesIO(page.download("Download the ranked list")))
    assert list(written.reason_1.dropna()) == list(
        analysis.ranked_reasons(0, 1, 4, not_yet=True).frame.reason_1
    )


def test_it_says_when_every_member_trained_on_the_row_or_none_did():
    make = Maker(2)
    frame = make.drifting()
    frame = frame[[*frame.columns.drop(make.target), make.target]]
    frame.loc[50, make.target] = np.nan
    page, content = opened(frame, "members=5&view=why")
    final = analyze(content, make.target, members=5).predict(frame).prediction
    assert "among the earliest" in page.move("Row number", 1).warnings()[-1]
    assert drawn(page) == final[0] and "90% interval" in page.findings()[-1]
    assert "left out" in " ".join(page.move("Row number", 51).notes()) and drawn(page) == final[50]
    assert drawn(page.move("Row number", len(frame))) != final.iloc[-1]
