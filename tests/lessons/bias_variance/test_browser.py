import numpy as np
import pytest


def test_every_sweep_on_real_data(visitor):
    visitor.open("bias-variance?data=iris&members=20&rounds=5")
    assert "correlation" in visitor.findings()[1]
    for button, last in (("Bag size", "112"), ("Features per split", "4"), ("Depth", "no limit")):
        visitor.page.get_by_role("radio", name=button).click()
        assert visitor.settle().traces("sweep")[0]["x"][-1] == last
        sweep = {trace["name"]: np.array(trace["y"]) for trace in visitor.traces("sweep")}
        assert sweep["Bias² + noise"] + sweep["Variance"] == pytest.approx(sweep["Measured error"])
