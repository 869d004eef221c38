"""Every member's answer at one place."""

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, Trace, axis, dots, figure, hidden_axis, line, plain
from bagging_core.lessons.playground.votes import Votes
from bagging_core.modelling.plane import Plane

COLUMNS = 40
ROW_PIXELS = 11


def member_positions(votes: Votes, plane: Plane) -> Floats:
    """Members × 2: where each member is drawn."""
    members = np.arange(len(votes.answers))
    if plane.classes is None:
        return np.column_stack([members + 1, votes.answers])
    return np.column_stack([members % COLUMNS, -(members // COLUMNS)]).astype(np.float64)


def votes_figure(votes: Votes, plane: Plane) -> Figure:
    """A mark for each member: in rows and coloured by class, or at the height of its number."""
    places, voters = member_positions(votes, plane), votes.voters

    def marks(members: Ints, name: str, colour: str, symbol: str, size: int = 7) -> Trace:
        return dots(
            places[members, 0],
            places[members, 1],
            f"{name} ({len(members):,})",
            {"color": colour, "symbol": symbol, "size": size},
            customdata=members + 1,
            hovertemplate="Member %{customdata}",
            showlegend=True,
        )

    traces = []
    if votes.holders is not None:
        traces.append(marks(votes.holders, "Has the row in its bag", palette.MEMBER, "square", 5))
    if plane.classes is None:
        ends = [1, len(places)]
        traces.append(marks(voters, "Answers", palette.class_colour(0), "circle", 5))
        traces.append(line(ends, [votes.outcome] * 2, "Combined", palette.ENSEMBLE))
        if votes.actual is not None:
            traces.append(line(ends, [votes.actual] * 2, "Actual", palette.TRUTH, "dash"))
        return figure(traces, axis("Member"), axis(plain(plane.target)), 220)
    for label in np.unique(votes.answers[voters]).astype(int).tolist():
        name = f"Votes for {plain(plane.classes[label], 22)}"
        members = voters[votes.answers[voters] == label]
        traces.append(
            marks(members, name, palette.class_colour(label), palette.class_marker(label))
        )
    n_rows = int(1 - places[-1, 1])
    height = 70 + ROW_PIXELS * n_rows
    return figure(traces, hidden_axis(-1, COLUMNS), hidden_axis(0.4 - n_rows, 0.6), height)
