import numpy as np
import pytest

from tests.support.pages import Page


def parts(page):
    return {trace["name"]: np.array(trace["x"]) for trace in page.traces("pair")}


def test_the_stacks_add_up_and_match_the_sine_table():
    page = Page("bias-variance?data=sine&rows=130&members=50&rounds=100")
    pair = parts(page)
    assert pair["Noise"] == pytest.approx([0.09, 0.09])
    assert pair["Variance"] == pytest.approx([0.092, 0.043], rel=0.15)
    assert pair["Noise"] + pair["Bias²"] + pair["Variance"] == pytest.approx(pair["Measured error"])
    assert "the variance falls" in page.findings()[0]
    assert parts(page.move_to_end("Members", 0))["Variance"][1] > 0.08


def test_it_opens_on_full_size_bootstraps_where_only_the_variance_moves():
    page = Page("bias-variance?members=20")
    assert page.control("Rows in each bag").value == 375
    assert "the variance falls" in page.findings()[0]
    assert "bias² stays near zero" in page.findings()[0]
    assert "The error here is the Brier loss" in page.notes()[0]


def test_every_sweep_on_real_data():
    page = Page("bias-variance?data=iris&members=20&rounds=5")
    assert "correlation" in page.findings()[1]
    for button, last in (("Bag size", "112"), ("Features per split", "4"), ("Depth", "no limit")):
        assert page.click(button).traces("sweep")[0]["x"][-1] == last
        sweep = {trace["name"]: np.array(trace["y"]) for trace in page.traces("sweep")}
        assert sweep["Bias² + noise"] + sweep["Variance"] == pytest.approx(sweep["Measured error"])
