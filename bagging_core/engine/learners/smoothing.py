"""Exponential smoothing as a Kalman filter, which takes gaps and cells of several rows.

A series is a level, a damped trend, a passing departure and noise. The filter's settings are
averaged by how well they forecast the series' own past, from one step ahead up to the horizon.
"""

from itertools import product

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.compiled import as_input, kernel
from bagging_core.engine.sampling import at_most

N_LEVELS, N_LAGS = 7, 5
# A passing departure's variance, as a multiple of the noise's, and the share that outlasts a step.
DEPARTURES = ((0.0, 0.0), (2.0, 0.7), (10.0, 0.95))
# In horizons: how long a trend is remembered. It fades half as quickly.
TREND_MEMORIES = (1, 3)
# A setting's weight is its loss to this negative power. One without a trend starts ahead.
SHARPNESS, LEVEL_PRIOR = 15, 1.6
# In a panel, the share of a series' own loss in its weights; the rest is that of all series.
OWN_SHARE = 0.4
# Long lags overlap, and so give less evidence: a lag counts by this power of its length.
LAG_POWER = -0.3
# Of a larger grid, a sample of the series tries every setting, and all try the best so many.
TRIED_CELLS, KEPT_SETTINGS = 60_000, 6
DIFFUSE = 1e6


@kernel
def run_filters(
    values: Floats,
    weights: Floats,
    settings: Floats,
    lags: Ints,
    states: Floats,
    losses: Floats,
) -> None:
    """Fill the last `states` (settings × series × 3) and the `losses` (... × lags).

    Later misses count more. Names of two letters are covariances of level, slope and passing.
    """
    n_series, n_steps = len(values), values.shape[1]
    reaches, fades = np.empty(len(lags)), np.empty(len(lags))
    for own in range(len(settings)):
        level_noise, slope_noise, first_slope, damping, size, fade = settings[own]
        for k in range(len(lags)):
            reaches[k] = damping * (1 - damping ** lags[k]) / (1 - damping)
            fades[k] = fade ** lags[k]
        for series in range(n_series):
            y, w, loss = values[series], weights[series], losses[own, series]
            level, slope, passing, seen = 0.0, 0.0, 0.0, 0
            ll, ls, lp, ss, sp, pp = DIFFUSE * (1 + size), 0.0, 0.0, first_slope, 0.0, size
            for t in range(n_steps):
                if seen:
                    slope, passing = damping * slope, fade * passing
                    level += slope
                    ss, sp = damping * damping * ss, damping * fade * sp
                    ll += 2 * damping * ls + ss + level_noise
                    ls, lp = damping * ls + ss, fade * lp + sp
                    ss, pp = ss + slope_noise, fade * fade * (pp - size) + size
                if w[t] <= 0:
                    continue
                a, b, c = ll + lp, ls + sp, lp + pp
                precision = 1 / (a + c + 1 / w[t])
                miss = (y[t] - level - passing) * precision
                level, slope, passing = level + a * miss, slope + b * miss, passing + c * miss
                ll, ls, lp = ll - a * a * precision, ls - a * b * precision, lp - a * c * precision
                ss, sp, pp = ss - b * b * precision, sp - b * c * precision, pp - c * c * precision
                seen += 1
                for k in range(len(lags) if seen > 3 else 0):
                    later = t + lags[k]
                    if later < n_steps:
                        miss = y[later] - level - reaches[k] * slope - fades[k] * passing
                        loss[k] += t * w[later] * miss * miss
            state = states[own, series]
            state[0], state[1], state[2] = level, slope, passing


def forecast_levels(values: Floats, weights: Floats, horizon: float, ahead: Floats) -> Floats:
    """Series × `ahead`, which counts steps from the last."""
    (n_series, n_steps), settings = values.shape, _settings(values.shape[1], horizon)
    means = (values * weights).sum(axis=1, keepdims=True) / (weights.sum(axis=1)[:, None] + 1e-12)
    values = values - means
    if values.size > TRIED_CELLS:
        tried = at_most(np.arange(n_series), max(1, TRIED_CELLS // n_steps))
        trust = _filter(values[tried], weights[tried], settings, horizon)[1].sum(axis=1)
        settings = settings[np.argsort(-trust, kind="stable")[:KEPT_SETTINGS]]
    states, trust = _filter(values, weights, settings, horizon)
    damping, fade = settings[:, 3:4], settings[:, 5:6]
    reaches = damping * (1 - damping**ahead) / (1 - damping)
    shapes = np.stack([np.ones_like(reaches), reaches, fade**ahead], axis=1)
    return means + np.tensordot(trust[..., None] * states, shapes, ([0, 2], [0, 1]))


def _settings(n_steps: int, horizon: float) -> Floats:
    """No trend, a steady one and damped ones. Variances are multiples of the noise's."""
    found: list[tuple[float, ...]] = []
    levels = np.geomspace(4 / (n_steps + 4) ** 2, 10, N_LEVELS)
    for level, (size, fade) in product(levels, DEPARTURES):
        noise, long_run = level * (1 + size / 3), 1 + size * (1 + fade) / (1 - fade)
        found.append((noise, 0, 0, 0.5, size, fade))
        found.append((noise, 0, noise + long_run / horizon**2, 1 - 1e-9, size, fade))
        for memory in horizon * np.array(TREND_MEMORIES):
            damping, change = 1 - 1 / (1 + 2 * memory), noise / memory**2 + long_run / memory**4
            found.append((noise, change, change / (1 - damping**2), damping, size, fade))
    return np.array(found)


def _filter(
    values: Floats, weights: Floats, settings: Floats, horizon: float
) -> tuple[Floats, Floats]:
    """For each setting and series, the last state and the weight."""
    lags = np.unique(np.geomspace(1, horizon, N_LAGS).round().astype(np.int64))
    states, losses = (np.zeros((len(settings), len(values), n)) for n in (3, len(lags)))
    run_filters(as_input(values), as_input(weights), settings, lags, states, losses)
    scores = np.average(np.log(losses + 1e-18), axis=2, weights=lags**LAG_POWER)
    scores = OWN_SHARE * scores + (1 - OWN_SHARE) * scores.mean(axis=1, keepdims=True)
    trust = np.exp(-SHARPNESS * (scores - scores.min(axis=0)))
    trust[settings[:, 2] == 0] *= LEVEL_PRIOR
    return states, trust / trust.sum(axis=0)
