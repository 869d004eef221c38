"""The range of the training rows' numbers, and whether a straight line carries on beyond it.

The rows at each end of a column are held out in turn, and a line that is fitted to all the others
predicts them.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.folds import Fold
from bagging_core.models.encoding import fit_encoding
from bagging_core.models.protocol import Predictive

# The line has the columns that go most with the target, and is fitted to a sample of the rows.
LINE_COLUMNS, LINE_ROWS, PENALTY = 16, 1_000, 1e-3
# The shares of the rows that are held out. A step or a bend rarely looks straight from both.
EDGES, MIN_EDGE_ROWS = (0.1, 0.3), 3
# Far rows that are fewer than this share are wild values, and no trend.
WILD = 0.05
# The most that a row counts as lying out, in the target's units, so that sums stay finite.
FARTHEST = 1e300


@dataclass(frozen=True, eq=False)
class Ranges:
    columns: Ints
    # 2 × columns: the least and the largest value, or an infinite one for an end that is ignored.
    ends: Floats
    # In the target's units for each of the column's: the line's slope and, for each end, by how
    # much more the line may miss with each step outwards.
    slopes: Floats
    doubts: Floats

    def excess(self, X: Floats) -> Floats:
        """Rows × columns: how far each cell lies above the range or, if negative, below it."""
        cells = X.take(self.columns, axis=1)
        with np.errstate(over="ignore"):
            return np.nan_to_num(cells - cells.clip(*self.ends))

    def is_outside(self, X: Floats, ends: Floats | None = None) -> Bools:
        """Rows × columns."""
        cells, (low, high) = X.take(self.columns, axis=1), self.ends if ends is None else ends
        return (cells < low) | (cells > high)

    def is_far(self, X: Floats) -> Bools:
        """Rows × columns: farther out than the whole range is wide."""
        with np.errstate(over="ignore"):
            return self.is_outside(X, self.ends + (self.ends - self.ends[::-1]))

    def split(self, X: Floats) -> tuple[Floats, Floats]:
        """The nearest rows within the range, and what the line adds from there on."""
        added, rows = np.zeros(len(X)), np.flatnonzero(self.is_outside(X).any(axis=1))
        if not len(rows):
            return X, added
        nearest, cells = X.copy(), (rows[:, None], self.columns)
        nearest[cells] = X[cells].clip(*self.ends)
        added[rows] = _weighted_sum(self.excess(X[rows]), self.slopes)
        return nearest, added

    def added_widths(
        self, X: Floats, model: Predictive, predicted: Floats, halves: Floats, level: float
    ) -> Floats:
        """What each row's half-width gains from lying outside the range.

        Its errors grow with the distance; the truth may follow the line where the model does not;
        and the line may miss as it did at the edge.
        """
        added, rows = np.zeros(len(X)), np.flatnonzero(self.is_outside(X).any(axis=1))
        if not len(rows):
            return added
        X, halves = X[rows], halves[rows]
        (nearest, line), excess = self.split(X), self.excess(X)
        gaps = np.abs(model.outputs(nearest)[:, 0] + line - predicted[rows])
        doubts = _weighted_sum(np.abs(excess), np.where(excess < 0, self.doubts[0], self.doubts[1]))
        with np.errstate(over="ignore"):
            distances = np.abs(excess) / 2 / (self.ends[1] / 2 - self.ends[0] / 2)
            grown = halves * distances.max(axis=1).clip(max=FARTHEST)
            unknown = np.hypot(grown, gaps + NormalDist().inv_cdf(0.5 + level / 2) * doubts)
        added[rows] = np.hypot(halves, unknown.clip(max=FARTHEST)) - halves
        return added


def fit_ranges(data: Dataset) -> Ranges:
    """Of every number but the time, in which later rows are no surprise."""
    columns = np.flatnonzero(_are_numbers(data) & _are_firsts(data))
    columns = columns[[data.features[k].column != data.time_column for k in columns] or []]
    ends = _ends(data.X)[:, columns]
    columns, ends = columns[ends[0] < ends[1]], ends[:, ends[0] < ends[1]]
    slopes, doubts = np.zeros(len(data.features)), np.zeros((2, len(data.features)))
    if data.classes is None and len(columns):
        sample = data.thinned(LINE_ROWS)
        encoding, encoded = fit_encoding(sample, np.flatnonzero(_are_firsts(data)), 0)
        used, *found, _ = _test_line(encoded, sample, np.arange(encoded.shape[1]))
        slopes[encoding.sources[used]], doubts[:, encoding.sources[used]] = found
    return Ranges(columns, ends, slopes[columns], doubts[:, columns])


def fit_lines(training: Dataset, encoded: Floats, sources: Ints) -> Ranges:
    """Of the encoded columns, with only those ends past which the line carries on."""
    rows = at_most(np.arange(training.n_rows), LINE_ROWS)
    candidates = np.flatnonzero(_are_firsts(training)[sources])
    used, slopes, doubts, carries = _test_line(encoded[rows], training.take(rows), candidates)
    carries &= _are_numbers(training)[sources[used]]
    kept = carries.any(axis=0)
    ends = np.where(carries[:, kept], _ends(encoded[:, used[kept]]), [[-np.inf], [np.inf]])
    return Ranges(used[kept], ends, slopes[kept], doubts[:, kept])


def without_refuted(lines: Ranges, sources: Ints, data: Dataset, fold: Fold) -> Ranges | None:
    """A few held-out rows that lie far out and do not follow the line, as typing errors do, stop
    it. They do the same in every bag that trains on them.
    """
    (train, test), cells = fold, data.X.take(sources[lines.columns], axis=1)
    trained = replace(lines, columns=np.arange(cells.shape[1]), ends=_ends(cells[train]))
    held, centred = cells[test], data.y[test] - data.y[train].mean()
    is_far = trained.is_far(held)
    with np.errstate(over="ignore", invalid="ignore"):
        rises = trained.excess(held) * lines.slopes
        is_wrong = is_far & (np.abs(centred[:, None] - rises) > np.abs(centred[:, None]))
    kept = ~is_wrong.any(axis=0) | (is_far.sum(axis=0) > max(1, WILD * len(held)))
    return Ranges(*(values[..., kept] for values in vars(lines).values())) if kept.any() else None


def _test_line(
    values: Floats, sample: Dataset, candidates: Ints
) -> tuple[Ints, Floats, Floats, Bools]:
    """The line's columns and their slopes; and for each end of each, its doubt and whether the
    held-out rows there are clearly nearer to the line than to a level one.
    """
    cells, units = _standardised(np.column_stack([values[:, candidates], sample.y]))
    best = np.argsort(-np.abs(cells[:, -1] @ cells[:, :-1]), kind="stable")[:LINE_COLUMNS]
    n, own = len(cells), np.arange(len(best))
    if n * EDGES[0] < MIN_EDGE_ROWS:
        return own[:0], np.zeros(0), np.zeros((2, 0)), np.zeros((2, 0), np.bool_)
    # The last two columns are the intercept's and the target's.
    cells = np.column_stack([cells[:, best], np.ones(n), cells[:, -1]])
    order = np.argsort(cells[:, own].T, axis=1)
    order = np.stack([order, order[:, ::-1]])
    weighted = cells * np.sqrt(sample.weights_of() / sample.weights_of().mean())[:, None]
    whole, doubts, shown, refuted = weighted.T @ weighted, 0.0, False, False
    for size in (round(share * n) for share in EDGES):
        # Ends × columns × rows × cells.
        held = weighted[order[..., :size]]
        rest = whole - held.mT @ held
        line = _solve(rest)
        misses = held[..., -1] - (held[..., :-1] @ line[..., None])[..., 0]
        edges = cells[order[..., size], own]
        outwards = held[:, own, :, own].swapaxes(0, 1) - held[..., -2] * edges[..., None]
        leverage = (outwards**2).sum(axis=-1) + 1e-9
        error = np.sqrt(np.mean(misses**2, axis=-1) / leverage)
        bend = np.abs((misses * outwards).sum(axis=-1)) / leverage
        # The columns that rise with this one add to its own slope.
        centred = rest - rest[..., -2:-1] * rest[..., -2:-1, :] / rest[..., -2:-1, -2:-1]
        total = centred[:, own, own, -1] / (centred[:, own, own, own] + PENALTY * n)
        halfway = np.maximum(np.abs(total), np.abs(line[:, own, own])) / 2
        shown, refuted = shown | (bend + error < halfway), refuted | (bend - error > halfway)
        doubts = np.maximum(doubts, bend - error)
    with np.errstate(over="ignore"):
        unit = (units[-1] / units[best]).clip(max=FARTHEST**0.5)
    return (
        candidates[best],
        _solve(whole)[:-1] * unit,
        doubts * unit,
        np.asarray(shown) & ~np.asarray(refuted),
    )


def _solve(products: Floats) -> Floats:
    """Ridge regression of the last column on the others, from their sums of products."""
    is_slope = np.arange(products.shape[-1] - 1) < products.shape[-1] - 2
    penalties = PENALTY * products[..., -2:-1, -2:-1] * np.diag(is_slope + 1e-9)
    return np.linalg.solve(products[..., :-1, :-1] + penalties, products[..., :-1, -1:])[..., 0]


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    """With gaps at the mean; and half of each column's standard deviation."""
    low, high = _ends(values) / 2
    widths, is_known = np.where(high > low, high - low, 1), ~np.isnan(values)
    shares = np.nan_to_num((values / 2 - low) / widths)
    centred = (shares - shares.sum(axis=0) / is_known.sum(axis=0).clip(1)) * is_known
    spreads = np.sqrt(np.mean(centred**2, axis=0)).clip(1e-9)
    return centred / spreads, widths * spreads


def _ends(values: Floats) -> Floats:
    return np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])


def _weighted_sum(cells: Floats, factors: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return (cells * factors).clip(-FARTHEST, FARTHEST).sum(axis=1)


def _are_numbers(data: Dataset) -> Bools:
    return np.array([feature.is_number for feature in data.features])


def _are_firsts(data: Dataset) -> Bools:
    """A date's first feature stands for it. Its month and weekday come round again."""
    return np.isin(range(len(data.features)), [own[0] for own in data.positions.values()])
