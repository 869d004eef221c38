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
