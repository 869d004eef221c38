import numpy as np
import pytest

from bagging_core.engine.learners import smoothing
from bagging_core.engine.learners.smoothing import forecast_levels, run_filters


def test_the_filter_is_the_textbook_kalman_filter_with_gaps_and_weights():
    random = np.random.default_rng(0)
    y, w = random.normal(size=(1, 40)).cumsum(axis=1), random.choice([0, 1, 2.5], (1, 40))
    w[0, 0] = 1
    level, slope, first, damping, size, fade = setting = 0.3, 0.02, 0.1, 0.9, 2.0, 0.7
    states = np.zeros((1, 1, 3))
    run_filters(y, w, np.array([setting]), np.array([1]), states, np.zeros((1, 1, 1)))

    move = np.array([[1, damping, 0], [0, damping, 0], [0, 0, fade]])
    noise, seen = np.diag([level, slope, size * (1 - fade**2)]), np.array([1, 0, 1])
    state, spread = np.zeros(3), np.diag([smoothing.DIFFUSE * (1 + size), first, size])
    for t in range(40):
        if t:
            state, spread = move @ state, move @ spread @ move.T + noise
        if w[0, t]:
            gain = spread @ seen / (seen @ spread @ seen + 1 / w[0, t])
            state = state + gain * (y[0, t] - seen @ state)
            spread = spread - np.outer(gain, seen @ spread)
    assert states[0, 0] == pytest.approx(state, abs=1e-7)


@pytest.mark.parametrize("tried_cells", [60_000, 200])
def test_a_line_goes_on_a_new_level_stays_and_noise_is_averaged(monkeypatch, tried_cells):
    monkeypatch.setattr(smoothing, "TRIED_CELLS", tried_cells)
    time, noise = np.arange(200.0), np.random.default_rng(1).normal(size=(3, 200))
    for truth, later in ((1e9 + 2 * time, 1e9 + 438), (50.0 * (time > 60), 50), (0 * time, 0)):
        found = forecast_levels(truth + noise, np.ones((3, 200)), 25, np.array([20.0]))
        assert found[:, 0] == pytest.approx(later, abs=2.5 if later else 0.5)
