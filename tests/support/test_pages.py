"""The page tests' own checks can fail, and their steps reach the page."""

import json

import pytest
import streamlit as st

from bagging_core import InputError
from tests.support.pages import Page
from tests.support.uploads import birds


def fail(error):
    raise error


def test_a_fault_in_a_page_or_a_callback_fails_the_test():
    with pytest.raises(KeyError, match="in the page"):
        Page(main=lambda: fail(KeyError("in the page")))
    page = Page(main=lambda: st.button("Go", on_click=fail, args=(MemoryError(),)))
    with pytest.raises(MemoryError):
        page.click("Go")


def test_bad_input_is_a_problem_and_an_unknown_page_a_failure():
    assert Page(main=lambda: fail(InputError("1 < 2"))).problems() == ["1 < 2"]
    with pytest.raises(AssertionError, match="No page"):
        Page("nowhere?members=1")


def test_each_kind_of_step_reaches_the_page():
    page = Page("?members=5").click("Shape the data").move("Noise", 0.5)
    page.move_to_end("Members", 0).click("Draw with replacement").click("Shape the data")
    assert "Noise" not in page.labels()
    assert page.settings() == {"members": "1", "noise": "0.5", "replace": "no"}
    page.select("Data", "Your own file").upload("birds.csv", birds())
    assert "birds.csv: 240 rows, 5 columns" in page.notes()
    saved = page.go_to("your-data?members=3").click("Save").download("Download the set-up")
    assert json.loads(saved)["table"]["target"] == "species"
    page.click("Predict").upload("new.csv", birds(30), "New rows")
    assert page.download("Download the predictions").count(b"\n") == 31
