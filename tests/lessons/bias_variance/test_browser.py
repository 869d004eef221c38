import numpy as np
import pytest


def parts(visitor, key, along):
    return {trace["name"]: np.array(trace[along]) for trace in visitor.traces(key)}


def test_the_stacks_add_up_and_match_the_sine_table(visitor):
    visitor.open("bias-variance?data=sine&rows=130&members=50&rounds=100")
    pair = parts(visitor, "pair", "x")
    assert pair["Noise"] == pytest.approx([0.09, 0.09])
    assert pair["Variance"] == pytest.approx([0.092, 0.043], rel=0.15)
    assert pair["Noise"] + pair["Bias²"] + pair["Variance"] == pytest.approx(pair["Measured error"])
    assert "the variance falls" in visitor.findings()[0]
    assert parts(visitor.press("Members", "Home"), "pair", "x")["Variance"][1] > 0.08


def test_every_sweep_on_real_data(visitor):
    visitor.open("bias-variance?data=iris&members=20&rounds=5")
    assert "correlation" in visitor.findings()[1]
    for button, last in (("Bag size", "112"), ("Features per split", "4"), ("Depth", "no limit")):
        visitor.page.get_by_role("radio", name=button).click()
        assert visitor.settle().traces("sweep")[0]["x"][-1] == last
        sweep = parts(visitor, "sweep", "y")
        assert sweep["Bias² + noise"] + sweep["Variance"] == pytest.approx(sweep["Measured error"])
