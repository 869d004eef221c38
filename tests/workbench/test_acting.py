"""The call list and a predicted file, as the page shows them."""

import io
import re

import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.datasets.examples import customers
from tests.support.pages import Page


def csv(frame):
    return frame.to_csv(index=False).encode()


def tables(page):
    bodies = (body for body in page._html() if "<table>" in body)
    rows = (re.findall("<tr>(.*?)</tr>", body) for body in bodies)
    cells = ([re.findall("<t[hd]>(.*?)</t[hd]>", row) for row in own] for own in rows)
    return [pd.DataFrame(own[1:], columns=own[0]) for own in cells]


def downloaded(page, label):
    return pd.read_csv(io.BytesIO(page.download(label)))


def test_the_call_list_names_those_who_have_not_left_yet():
    frame = customers(300)
    frame.insert(3, "customer", frame.pop("customer"))
    link = "your-data?data=upload&members=9&view=calls&decide-by=budget&budget=20"
    page = Page(link).upload("a.csv", csv(frame))
    shown, listed = tables(page)[-1], downloaded(page, "Download the ranked list")
    assert shown.columns[0] == "customer" and list(shown.customer) == list(listed.customer[:10])
    assert set(listed.customer) == set(frame.customer[frame.left == "No"])
    assert list(listed.selected) == [True] * 20 + [False] * (len(listed) - 20)
    assert shown.probability_Yes[0] == f"{listed.probability_Yes[0]:.0%}"
    assert list(analyze(frame, members=9).ranked(not_yet=True).customer) == list(listed.customer)
    assert re.search(
        r"finds about \d+ \(probably \d+ to \d+\), against \d+ at", page.findings()[-1]
    )
    page.click(re.compile("^Only rows not yet"))
    assert len(downloaded(page, "Download the ranked list")) == 300


def test_a_predicted_file_has_its_total_by_category_and_its_threshold():
    page = Page("your-data?members=9&view=predict&threshold=0.3")
    page.click("Try it on made-up rows").select("Total by", "plan")
    written = downloaded(page, "Download the predictions")
    assert f"about {written.probability_Yes.sum():.0f} of 270" in " ".join(page.findings())
    expected = written.groupby("plan").probability_Yes.sum().map("{:.0f}".format)
    assert tables(page)[-2].set_index("plan")["Expected Yes"].to_dict() == expected.to_dict()
    assert 'It answers "Yes" from a probability of 30% up.' in page.notes()
    assert "plan" not in page.settings().values()
    picked = (analyze(customers(), members=9).ranked().probability_Yes >= 0.3).sum()
    assert f"of 30.0% picks {picked} of" in page.click("Whom to call").findings()[-1]


def test_the_intervals_level_reaches_the_rows_and_the_total():
    frame = customers(200).dropna().drop(columns="left")
    frame["spent"] = 97.3 * frame.pop("months with us")
    page = Page("your-data?data=upload&members=9&view=predict").upload("a.csv", csv(frame))
    page.upload("new.csv", csv(frame[:30]), "New rows").click("80%")
    written, shown = downloaded(page, "Download the predictions"), tables(page)[-1]
    wanted = analyze(frame, members=9).predict(frame[:30], level=0.8)
    assert list(written.upper_80) == pytest.approx(list(wanted.upper_80))
    assert "(80% range" in " ".join(page.findings())
    assert shown.prediction[0] == f"{round(written.prediction[0], -2):,.0f}"
