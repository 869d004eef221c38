"""A model's outputs over a plane: size × size × width for a map, size × 1 for a curve."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bagging_core.arrays import Bools, Floats
from bagging_core.engine.ensemble.surface import grid_points
from bagging_core.engine.jobs import Progress, silent
from bagging_core.models.model import Model
from bagging_core.models.plane import Plane

# Each is twice the one before, less one, so that a finer grid keeps the coarser one's points.
SIZES = COARSE, THUMBNAIL, SMALL, MEDIUM, FULL = 25, 49, 97, 193, 385
MAX_CELLS = 3_000_000
# Up to this many members are cheap enough to ask on a fine grid from the start.
FEW_MEMBERS = 3
# A cell of a map of numbers is looked into when it spans this share of their range.
STEEP = 0.06


def map_of(
    model: Model,
    plane: Plane,
    size: int = FULL,
    members: range | None = None,
    progress: Progress = silent,
) -> Floats:
    """The outputs of all members, or of some. `size` is one of SIZES; many classes lower it."""
    members = members or range(model.recipe.members)
    size = _affordable(size, plane)

    def ask(points: Floats) -> Floats:
        return model.outputs(plane.rows_at(points), members)

    if plane.is_curve:
        return ask(plane.axes(size)[0][:, None])
    painted = _painted(model, plane, size, members)
    if painted is not None:
        return painted
    is_cheap = len(members) <= FEW_MEMBERS or model.recipe.kind.speed == "instant"
    return _refined(ask, *plane.axes(size), min(size, SMALL if is_cheap else COARSE), progress)


def growing_maps(model: Model, plane: Plane, sizes: Sequence[int]) -> Iterator[Floats]:
    """A map for each of the ascending ensemble sizes."""
    if plane.is_curve:
        yield from model.stages(plane.grid_rows(FULL), sizes)
    elif _painted(model, plane, 1, range(1)) is not None:
        yield from (map_of(model, plane, MEDIUM, range(size)) for size in sizes)
    else:
        for outputs in model.stages(plane.grid_rows(THUMBNAIL), sizes):
            yield _doubled(outputs.reshape(THUMBNAIL, THUMBNAIL, -1))


def _affordable(size: int, plane: Plane) -> int:
    width = len(plane.classes or "y")
    return max(s for s in SIZES if s == COARSE or (s <= size and s * s * width <= MAX_CELLS))


def _painted(model: Model, plane: Plane, size: int, members: range) -> Floats | None:
    if model.preparation is not None:
        return None
    on_axes = np.column_stack(plane.axes(size))
    on_axes[:, : len(plane.features)] = plane.rows_at(on_axes)
    xs, ys = np.ascontiguousarray(on_axes.T)
    painted = model.committee.only(members).paint(xs, ys)
    return None if painted is None else model.widen(painted)


def _refined(
    ask: Callable[[Floats], Floats], xs: Floats, ys: Floats, start: int, progress: Progress
) -> Floats:
    """Ask on a coarse grid, then halve its cells, asking again only along the boundaries."""
    stride = (len(xs) - 1) // (start - 1)
    values = ask(grid_points(xs[::stride], ys[::stride])).reshape(start, start, -1)
    while stride > 1:
        stride //= 2
        progress(1 / (stride + 1))
        rows, columns = np.nonzero(_new_points_in(_unsettled(values)))
        values = _doubled(values)
        # The last doubling of a full map only smooths the edges.
        if len(rows) and len(values) < FULL:
            values[rows, columns] = ask(np.column_stack([xs[columns * stride], ys[rows * stride]]))
    return values


def _unsettled(values: Floats) -> Bools:
    """The cells whose corners disagree."""
    is_number = values.shape[2] == 1
    answer = values[:, :, 0] if is_number else values.argmax(axis=2)
    corners = np.array([answer[:-1, :-1], answer[:-1, 1:], answer[1:, :-1], answer[1:, 1:]])
    return np.ptp(corners, axis=0) > (STEEP * np.ptp(answer) if is_number else 0)


def _new_points_in(cells: Bools) -> Bools:
    """On the doubled grid, the middles of these cells and of their sides."""
    size = 2 * len(cells) + 1
    points = np.zeros((size, size), dtype=np.bool_)
    for row, column in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
        points[row : row + size - 1 : 2, column : column + size - 1 : 2] |= cells
    return points


def _doubled(values: Floats) -> Floats:
    size = 2 * len(values) - 1
    doubled = np.empty((size, size, values.shape[2]))
    doubled[::2, ::2] = values
    doubled[::2, 1::2] = (values[:, :-1] + values[:, 1:]) / 2
    doubled[1::2] = (doubled[:-1:2] + doubled[2::2]) / 2
    return doubled
