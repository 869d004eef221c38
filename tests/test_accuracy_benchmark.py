import numpy as np
import pandas as pd
import pytest

from benchmarks import accuracy, harness


def test_the_brier_loss_counts_a_class_that_a_peer_never_saw():
    outputs = pd.DataFrame({"no": [0.75, 1.0], "yes": [0.25, 0.0]})
    found = accuracy.loss(outputs, pd.Series(["no", "maybe"]), "classification")
    assert found == pytest.approx((2 * 0.25**2 + 2) / 2)


@pytest.mark.slow
def test_a_folder_is_measured_against_its_recorded_peers(tmp_path, monkeypatch):
    x = np.random.default_rng(0).normal(size=120)
    table = pd.DataFrame({"x": x, "y": np.where(x > 0, "high", "low")})
    table[:80].to_csv(tmp_path / "step.train.csv", index=False)
    table[80:].to_csv(tmp_path / "step.test.csv", index=False)
    (tmp_path / "peers.csv").write_text("table,peer,loss,cpu_s\nstep,autogluon,0.5,1e-6\n")
    monkeypatch.setattr(harness, "said", [])
    accuracy.run(harness.Options(tmp_path))
    missed = [line.split(" | ")[0] for line in harness.said if "missed" in line]
    assert "| Time against AutoGluon" in missed
    assert "| Loss against AutoGluon" not in missed
