"""The upload controls, on two small pages that show what they give."""

import numpy as np
import streamlit as st

from bagging_core.ui import text, upload
from bagging_core.workbench.columns import MAX_ROWS, column_editor
from tests.support.files import shop, subjects, workbook
from tests.support.pages import Page

SHOP = shop()
SEMICOLONS = SHOP.to_csv(index=False, sep=";", decimal=",").encode("cp1252")


def elsewhere():
    with st.sidebar:
        data = upload.choose_file()
    if data:
        missing = np.isnan(data.X).sum()
        columns = " ".join(data.columns)
        text.finding(f"{data.name}: {data.target} from {columns}; {data.split}; {missing} missing")


def columns():
    elsewhere()
    column_editor()


def app():
    st.navigation([st.Page(columns), st.Page(elsewhere)]).run()


def test_choices_survive_a_page_switch_and_a_bad_file():
    page = Page("columns", app).upload("shop.csv", SEMICOLONS)
    assert page.findings() == ["shop.csv: sold from town day price stock; rows; 0 missing"]
    page.select("Target", "price").select("Role of day", "Left out")
    chosen = ["shop.csv: price from town stock sold; rows; 0 missing"]
    assert page.go_to("elsewhere").findings() == chosen
    assert "Role of day" not in page.labels()

    page.upload("bad.csv", b"a,b,c\n")
    assert page.problems() == ["bad.csv: The table has a header but no rows of data."]
    assert page.go_to("columns").findings() == chosen
    assert page.click("Keep it as it was").problems() == []

    page.select("Target", "day")
    assert "holds dates" in page.problems()[0]
    assert page.findings() == chosen
    page.upload("next.csv", shop(seed=1).to_csv(index=False).encode())
    assert page.findings() == ["next.csv: price from town day stock sold; rows; 0 missing"]
    page.select("Role of day", "Left out")
    assert "town day stock" in page.click("Undo my choices").findings()[0]


def test_an_ambiguous_file_and_a_missing_code_take_one_click_each():
    frame = SHOP.assign(day=["01/02/2024", "03/04/2024"] * 20)
    frame["stock"] = np.where(frame.index < 4, -999, frame.stock)
    page = Page("columns", app).upload("open.csv", frame.to_csv(index=False).encode())
    assert 'column "day"' in page.problems()[0]
    assert page.click("Day first (31/01/2024)").problems() == []
    assert page.findings()[0].endswith("4 missing")
    assert page.click("Treat -999 as a number in 1 column").findings()[0].endswith(" 0 missing")
    assert page.click("Treat -999 as missing in 1 column").findings()[0].endswith("4 missing")
    assert "; time;" in page.select("Time column", "day").findings()[0]
    assert "; groups;" in page.select("Group column", "town").findings()[0]


def test_one_columns_code_is_undone_without_the_others():
    frame = SHOP.copy()
    frame.loc[:3, "stock"], frame.loc[:1, "price"] = -999, -99999
    page = Page("columns", app).upload("codes.csv", frame.to_csv(index=False).encode())
    assert page.control("Also missing in stock").value == ["-999"]
    assert page.move("Also missing in stock", []).findings()[0].endswith(" 2 missing")
    assert page.move("Also missing in stock", ["-999"]).findings()[0].endswith(" 6 missing")


def test_a_subject_column_makes_the_groups_in_any_role():
    frame = subjects(np.random.default_rng(0))
    page = Page("columns", app).upload("visits.csv", frame.to_csv(index=False).encode())
    for role in ("Left out", "Feature", "Group"):
        (finding,) = page.select("Role of who", role).findings()
        assert "; groups;" in finding and ("who" in finding) == (role == "Feature")


def test_another_sheet_is_chosen_and_the_file_removed():
    page = Page("columns", app).upload("book.xlsx", workbook(A=SHOP, B=SHOP[["price", "sold"]]))
    assert page.select("Sheet", "B").findings() == ["book.xlsx: sold from price; rows; 0 missing"]
    assert page.click("Remove the file").findings() == []


def test_a_kind_is_changed_and_labels_are_taken_as_written():
    frame = SHOP.assign(town=["NA", "north", "north", "south"] * 10)
    page = Page("columns", app).upload("shop.csv", frame.to_csv(index=False).encode())
    assert page.select("Kind of stock", "Category").chosen("Kind of stock") == "Category"
    assert page.findings()[0].endswith(" 10 missing")
    assert page.select("Kind of town", "Exact labels").findings()[0].endswith(" 0 missing")
    assert page.select("Kind of town", "Category").findings()[0].endswith(" 10 missing")


def test_any_column_of_a_wide_table_can_be_found():
    noise = np.random.default_rng(0).normal(size=(MAX_ROWS, len(SHOP))).round(2)
    frame = SHOP.assign(**{f"x{k}": values for k, values in enumerate(noise, 1)})
    page = Page("columns", app).upload("wide.csv", frame.to_csv(index=False).encode())
    last = f"x{MAX_ROWS - 1}"
    assert f"Role of {last}" not in page.labels() and last in page.findings()[0]
    page.move("Find a column", last.upper()).select(f"Role of {last}", "Left out")
    assert last not in page.findings()[0]
