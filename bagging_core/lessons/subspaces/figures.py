"""Which features each member sees, and the score against how many that is."""

from collections.abc import Mapping

import numpy as np

from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, dots, figure, line, ring, row_label, rows_axis
from bagging_core.charts.images import palette_image
from bagging_core.charts.plane import placed_image
from bagging_core.charts.whiskers import gap_axis, gap_dots, score_axis
from bagging_core.datasets.dataset import Task
from bagging_core.lessons.subspaces.study import Contrast, MemberScores
from bagging_core.wording import sentence_case

# The matrix is drawn with about this many pixels along each side.
PIXELS = 1_200
# A mark among thousands of features is widened to be seen, while the row stays this sparse.
MARKS_ACROSS, MAX_FILL = 350, 0.12
_GAIN = "Gain over one model"
INFORMATIVE = palette.class_colour(1)


def members_figure(scored: MemberScores, task: Task, n_informative: int = 0) -> Figure:
    """The first `n_informative` features are known to carry the signal."""
    n_members, n_features = len(scored.seen), scored.n_features
    rows, columns = (n_members + 0.5, 0.5), (0.5, n_features + 0.5)
    levels = {
        "Ensemble": (scored.ensemble.score.mean, palette.ENSEMBLE, "solid"),
        "One tree": (scored.single.score.mean, palette.SINGLE, "dash"),
    }
    traces = [
        dots(
            scored.member_scores,
            np.arange(1, n_members + 1),
            "Member",
            {"color": palette.MEMBER, "size": 6},
            hovertemplate="Member %{y}: %{x}<extra></extra>",
        ),
        *(
            line([score, score], rows, name, colour, dash, hoverinfo="x+name")
            for name, (score, colour, dash) in levels.items()
        ),
    ]
    scores = [*scored.member_scores, *(score for score, *_ in levels.values())]
    features = axis("Feature", range=columns, domain=[0, 0.6], fixedrange=True, showgrid=False)
    features |= {"tickformat": ",d", "tickangle": 0, "nticks": 5} | (
        {"dtick": 1} if n_features <= 10 else {}
    )
    members = axis("Member", range=rows, fixedrange=True, showgrid=False, tickformat="d")
    chart = figure(
        # The empty trace makes Plotly draw the matrix's axes.
        [dots([], [], "", {}, showlegend=False), *({**trace, "xaxis": "x2"} for trace in traces)],
        features,
        members,
        370,
        xaxis2=score_axis(task, scores, domain=[0.72, 1], nticks=3, tickangle=0),
        images=[
            placed_image(_matrix(scored, n_informative), columns, rows)
            | {"y": 0.5, "sizey": n_members}
        ],
        hovermode="closest",
    )
    chart["layout"]["legend"] |= {"x": 1, "xanchor": "right"}
    return chart


def learners_figure(contrasts: Mapping[str, Contrast], task: Task) -> Figure:
    leads, rows = [one.lead for one in contrasts.values()], np.arange(len(contrasts))
    marks = gap_dots(leads, rows, palette.ENSEMBLE)
    labels = [
        row_label(sentence_case(name), " → ".join(one.score_texts(task)), row)
        for row, (name, one) in enumerate(contrasts.items())
    ]
    x, y = gap_axis(_GAIN, task == "classification"), rows_axis(len(rows))
    return figure([marks], x, y, 70 + 48 * len(rows), annotations=labels, showlegend=False)


def sizes_figure(contrasts: Mapping[int, Contrast], picked: int, task: Task) -> Figure:
    sizes, leads = list(contrasts), [one.lead for one in contrasts.values()]
    traces = [
        line(sizes, [lead.mean for lead in leads], "", palette.ENSEMBLE, width=1, hoverinfo="skip"),
        gap_dots(leads, sizes, palette.ENSEMBLE, is_upright=True),
        ring(picked, contrasts[picked].lead.mean, palette.ENSEMBLE, 24),
    ]
    x = axis("Features per member", type="log", tickvals=sizes, tickformat=",d", showgrid=False)
    return figure(traces, x, gap_axis(_GAIN, task == "classification"), 300, showlegend=False)


def _matrix(scored: MemberScores, n_informative: int) -> str:
    (n_members, size), n_features = scored.seen.shape, scored.n_features
    cell_width, cell_height = max(1, PIXELS // n_features), PIXELS // n_members
    widened = max(1, int(min(n_features / MARKS_ACROSS, MAX_FILL * n_features / size)))
    shades = np.ones((n_members, n_features), np.uint8)
    marked = scored.seen[:, :, None] + np.arange(widened)
    seen = marked.reshape(n_members, -1).clip(max=n_features - 1)
    np.put_along_axis(shades, seen, 2 + (seen < n_informative), axis=1)
    shades = shades.repeat(cell_height, axis=0).repeat(cell_width, axis=1)
    shades[np.arange(len(shades)) % cell_height >= 0.8 * cell_height] = 0
    if cell_width >= 10:
        shades[:, np.arange(shades.shape[1]) % cell_width >= cell_width - 4] = 0
    colours = (palette.MEMBER, palette.MEMBER, palette.ENSEMBLE, INFORMATIVE)
    rgba = np.column_stack([list(map(palette.channels, colours)), (0, 24, 255, 255)])
    return palette_image(shades[::-1], rgba)
