"""Seasonal profiles: means over the recent cycles, shrunk by how much the cycles disagree."""

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.models.series.grid import season_slots

# A longer season has a slot for each day of the year.
MAX_SLOTS, DAYS = 2_016, 365
# A season needs this many cycles. With fewer than two, a fine one keeps only its first harmonics.
LEAST_CYCLES, FIRST_HARMONICS, COARSE_SLOTS = 1.3, 2, 12
# In cycles: the half-lives of a cycle's weight. Each counts by its loss to this negative power.
HALF_LIVES, SHARPNESS = (1.5, 3, 6, 12, 48, 200), 25
# The profile is estimated at so many points in time, and the latest one forecasts.
N_PROFILES = 8
# A harmonic's power is averaged with those whose order is within this share of its own.
NEIGHBOURHOOD = 0.15


def moving_sum(values: Floats, reach: int) -> Floats:
    """Along the last axis, over `reach` places on either side."""
    n = values.shape[-1]
    sums = np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(axis=-1)], axis=-1)
    places = np.arange(n)
    return sums[..., np.minimum(places + reach + 1, n)] - sums[..., np.maximum(places - reach, 0)]


def local_line(values: Floats, weights: Floats, width: float) -> Floats:
    """Local linear regression along each row, with weights that end `width` steps away."""
    reach, time = max(1, int(width / 2)), np.linspace(-1, 1, values.shape[1])
    terms = np.array([weights, weights * time, weights * time**2])
    terms = np.concatenate([terms, terms[:2] * values])
    count, *sums = moving_sum(moving_sum(terms, reach), reach)
    # Far from any value, the line is the series' mean.
    tiny = 1e-4 * (1 + count.max())
    overall = terms[3].sum(axis=1, keepdims=True) / (weights.sum(axis=1, keepdims=True) + 1e-12)
    centre, square, mean, product = np.array(sums) / np.maximum(count, tiny)
    slope = (product - centre * mean) / (
        np.abs(square - centre**2) + 0.02 * (2 * reach / len(time)) ** 2
    )
    return np.where(count > tiny, mean + slope * (time - centre), overall)


def fit_seasons(
    values: Floats, weights: Floats, periods: list[float], n_backfits: int = 2
) -> tuple[list[tuple[float, Floats]], Floats]:
    """Each season's period and latest profile (series × slots), and their sum in every cell."""
    periods = [period for period in periods if values.shape[1] >= LEAST_CYCLES * period]
    profiles, fitted = {}, dict.fromkeys(periods, 0 * values)
    rest = values
    for _ in range(n_backfits):
        for period in periods:
            rest = rest + fitted[period]
            detrended = rest - local_line(rest - fitted[period], weights, period)
            profiles[period], fitted[period] = _profile(detrended, weights, period)
            rest = rest - fitted[period]
    return list(profiles.items()), values - rest


def _profile(values: Floats, weights: Floats, period: float) -> tuple[Floats, Floats]:
    n_series, n_steps = values.shape
    n_slots = int(period) if period <= MAX_SLOTS else DAYS
    cycles, slots = season_slots(np.arange(1.0 - n_steps, 1), period, n_slots)
    cycles = (cycles - cycles[0]).astype(np.intp)
    shape = n_series, cycles[-1] + 1, n_slots
    cells = ((np.arange(n_series)[:, None] * shape[1] + cycles) * n_slots + slots).ravel()
    counts, sums = (
        np.bincount(cells, x.ravel(), np.prod(shape)).reshape(shape)
        for x in (weights, weights * values)
    )
    means = sums / np.maximum(counts, 1e-12)
    counts = np.minimum(counts / max(counts.max(), 1e-12) * 4, 1)
    if n_steps < 2 * period and n_slots > COARSE_SLOTS:
        spectrum = np.fft.rfft((counts * means).sum(axis=1) / (counts.sum(axis=1) + 1e-9))
        spectrum[:, 0] = spectrum[:, FIRST_HARMONICS + 1 :] = 0
        profile = np.fft.irfft(spectrum, n_slots) * _agreement(means, counts)
        return profile, profile[:, slots]
    shares, every = _cycle_weights(means, counts), np.arange(shape[1])
    centres = np.unique(np.linspace(0, every[-1], N_PROFILES).round().astype(np.intp))
    found = np.stack([_shrunk(means, counts, shares[np.abs(every - x)]) for x in centres], axis=1)
    nearest = np.abs(every[:, None] - centres).argmin(axis=1)
    return found[:, -1], found[:, nearest[cycles], slots]


def _agreement(means: Floats, counts: Floats) -> float:
    """From 0 to 1: how far the slots that were seen twice repeat themselves, smoothed."""
    both = counts[:, -1] * counts[:, -2]
    reach = means.shape[2] // (2 * COARSE_SLOTS)
    later, earlier = (moving_sum(both * means[:, cycle], reach) for cycle in (-1, -2))
    return float(
        np.clip(2 * (later * earlier).sum() / ((later**2 + earlier**2).sum() + 1e-24), 0, 1)
    )


def _cycle_weights(means: Floats, counts: Floats) -> Floats:
    """By distance in cycles: a blend of the half-lives that best predict later cycles."""
    n_cycles = means.shape[1]
    decays, lag = 0.5 ** (1 / np.array(HALF_LIVES)), max(1, n_cycles // 16)
    losses = []
    for decay in decays:
        sums, sizes = _fading_sums(np.array([counts * means, counts]), decay)[:, :, :-lag]
        misses = (means[:, lag:] - sums / (sizes + 1e-9)) ** 2 * counts[:, lag:]
        losses.append(np.log(misses[:, n_cycles // 4 :].sum(axis=(1, 2)) + 1e-12).mean())
    trust = np.exp(-SHARPNESS * (np.array(losses) - min(losses)))
    each = decays[:, None] ** np.arange(n_cycles)
    return trust @ (each / each.sum(axis=1, keepdims=True))


def _fading_sums(values: Floats, decay: float) -> Floats:
    """In place, along the third axis: each plus the earlier ones, times `decay` for every step."""
    for reach in 2 ** np.arange(values.shape[2].bit_length()):
        values[:, :, reach:] += decay**reach * values[:, :, :-reach]
    return values


def _shrunk(means: Floats, counts: Floats, shares: Floats) -> Floats:
    """The weighted mean of the cycles: the panel's, and each series' departure from that."""
    weights = counts * shares[:, None]
    totals = weights.sum(axis=1)
    mean = (weights * means).sum(axis=1) / (totals + 1e-12)
    weights = weights / (totals[:, None] + 1e-12)
    kept = 1 - (weights**2).sum(axis=1, keepdims=True)
    errors = weights * (means - mean[:, None]) / np.sqrt(np.maximum(kept, 0.1))
    is_seen = totals > 0
    common = np.zeros((1, mean.shape[1]))
    if len(mean) > 1:
        variances = (errors**2).mean(axis=(1, 2))
        precision = is_seen / (variances + 0.2 * variances.mean() + 1e-12)[:, None]
        precision = precision / (precision.sum(axis=0) + 1e-12)
        pooled = (precision[:, None] * errors).sum(axis=0, keepdims=True)
        common = _wiener((precision * mean).sum(axis=0, keepdims=True), pooled)
        errors = errors - pooled
    return common + _wiener(np.where(is_seen, mean - common, 0), errors)


def _wiener(mean: Floats, errors: Floats) -> Floats:
    """Each harmonic times the share of its power that is not noise."""
    spectrum = np.fft.rfft(mean)
    power, noise = np.abs(spectrum) ** 2, (np.abs(np.fft.rfft(errors)) ** 2).sum(axis=1)
    power[:, 0], noise[:, 0] = power[:, 1], noise[:, 1]
    order = np.arange(power.shape[1])
    reach = (0.6 + NEIGHBOURHOOD * order).astype(np.intp)
    low, high = (order - reach).clip(0), (order + reach + 1).clip(max=len(order))
    sums = np.zeros((2, len(power), len(order) + 1))
    sums[..., 1:] = np.cumsum([power, noise], axis=2)
    near_power, near_noise = (sums[..., high] - sums[..., low]) / (high - low)
    # A lone strong harmonic, such as the day's within the week, outweighs its neighbours.
    gain = 1 - near_noise / (np.maximum(near_power, power / 3) + 1e-24)
    spectrum[:, 0] = 0
    return np.fft.irfft(spectrum * gain.clip(0), mean.shape[1])
