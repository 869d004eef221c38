"""The upload controls in a real browser, on two small pages that show what they give."""

import sys

import numpy as np
import pytest

from tests.support.dashboard import ROOT, Visitor, serving
from tests.support.files import shop, workbook

APP = """
import streamlit as st
from bagging_core.ui import assets, text, upload

def page(with_editor):
    st.set_page_config(layout="wide")
    st.html(f"<style>{assets.read('page.css')}</style>")
    st.title("Uploads")
    with st.sidebar:
        data = upload.choose_file()
    if data:
        missing = (data.X != data.X).sum()
        columns = " ".join(data.columns)
        text.finding(f"{data.name}: {data.target} from {columns}; {data.split}; {missing} missing")
    if with_editor:
        upload.column_editor()

st.navigation([
    st.Page(lambda: page(True), title="Columns", url_path="columns"),
    st.Page(lambda: page(False), title="Elsewhere", url_path="elsewhere"),
], position="top").run()
"""
SHOP = shop()
SEMICOLONS = SHOP.to_csv(index=False, sep=";", decimal=",").encode("cp1252")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    script = tmp_path_factory.mktemp("uploads") / "uploads.py"
    script.write_text(APP)
    command = [sys.executable, "-m", "streamlit", "run", str(script)]
    with serving(command, environment={"PYTHONPATH": str(ROOT)}) as process:
        yield process


def test_choices_survive_a_page_switch_and_a_bad_file(visitor):
    visitor.open().upload("shop.csv", SEMICOLONS)
    assert visitor.findings() == ["shop.csv: sold from town day price stock; rows; 0 missing"]
    visitor.select("Target", "price").select("Change a column", "day").select("Role", "Left out")
    chosen = ["shop.csv: price from town stock sold; rows; 0 missing"]
    assert visitor.go_to("Elsewhere").findings() == chosen

    visitor.upload("bad.csv", b"a,b,c\n")
    assert visitor.problems() == ["bad.csv: The table has a header but no rows of data."]
    assert visitor.go_to("Columns").findings() == chosen
    assert visitor.click("Keep it as it was").problems() == []

    visitor.select("Target", "day")
    assert "holds dates" in visitor.problems()[0]
    assert visitor.findings() == chosen
    visitor.upload("next.csv", shop(seed=1).to_csv(index=False).encode())
    assert visitor.findings() == [chosen[0].replace("shop", "next")]
    assert "town day stock" in visitor.click("Undo my choices").findings()[0]


def test_an_ambiguous_file_and_a_missing_code_take_one_click_each(visitor):
    frame = SHOP.assign(day=["01/02/2024", "03/04/2024"] * 20)
    frame["stock"] = np.where(frame.index < 4, -999, frame.stock)
    visitor.open().upload("open.csv", frame.to_csv(index=False).encode())
    assert 'column "day"' in visitor.problems()[0]
    assert visitor.click("Day first (31/01/2024)").problems() == []
    assert visitor.click("Treat -999 as missing in 1 column").findings()[0].endswith("4 missing")
    assert "; time;" in visitor.select("Time column", "day").findings()[0]
    assert "; groups;" in visitor.select("Group column", "town").findings()[0]


def test_sheets_with_marked_up_names_stay_literal_and_private(visitor, browser, server):
    name = "![x](x.png) <b>y</b>"
    raw = workbook(First=SHOP, Second=SHOP[["price", "sold"]].rename(columns={"sold": name}))
    visitor.open().upload("book.xlsx", raw).select("Sheet", "Second")
    assert visitor.findings() == [f"book.xlsx: {name} from price; rows; 0 missing"]
    assert not [url for url in visitor.requests if "x.png" in url]
    other = Visitor(browser, server.url).open()
    assert other.findings() == []
    other.context.close()
    assert visitor.click("How the file is read").click("Remove the file").findings() == []
