"""Coffee machines, the crowd, and the same votes counted three ways."""

from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import (
    TEXT_INSIDE,
    Figure,
    Trace,
    annotation,
    axis,
    band,
    bars,
    dots,
    figure,
    heatmap,
    hidden_axis,
    line,
    panel_title,
    ring,
)
from bagging_core.lessons.averaging.study import (
    ANIMALS,
    MAX_MACHINES,
    SIZES,
    Count,
    CountedVotes,
    Crowd,
    Year,
    spread_interval,
    spread_of_mean,
)

HEIGHT = 330
QUALITY_RANGE = 3.6
SHOWN_QUESTIONS = 30
# A habit's name stands this far above the middle of its box.
_LABEL_RISE = 0.42


def cups_figure(year: Year) -> Figure:
    """A box plot of each habit, over its cups."""
    mix = {1: "Mix", 2: "Mix both"}.get(year.machines, f"Mix all {year.machines}")
    habits = [
        ("Pick one at random", year.at_random, palette.MEMBER),
        ("Always the same", year.always_first, palette.SINGLE),
        (mix, year.mixed, palette.ENSEMBLE),
    ]
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(year.mixed))
    traces, labels = [], []
    for row, (name, cups, colour) in enumerate(habits):
        marker = {"color": colour, "size": 5, "opacity": 0.45}
        traces.append(dots(cups, jitter - row, name, marker, hovertemplate="%{x:.2f}"))
        traces.append(
            {
                "type": "box",
                "x": cups,
                "y0": -row,
                "name": name,
                "orientation": "h",
                "width": 0.5,
                "boxmean": True,
                "boxpoints": False,
                "line": {"color": colour, "width": 2},
                "fillcolor": palette.faded(colour, 0.12),
                "hoverinfo": "skip",
            }
        )
        summary = f"mean {cups.mean():.2f}, spread <b>{cups.std(ddof=1):.2f}</b>"
        labels.append(_label(f"<b>{name}</b>", 0, _LABEL_RISE - row))
        labels.append(_label(summary.replace("-", "−"), 1, _LABEL_RISE - row))
    reach = max(QUALITY_RANGE, *(1.03 * np.abs(cups).max() for _, cups, _ in habits))
    x = axis("Quality of the day's cup", range=[-reach, reach], showgrid=False, showline=True)
    return figure(traces, x, hidden_axis(-2.4, 0.6), HEIGHT, annotations=labels, showlegend=False)


def spread_figure(year: Year) -> Figure:
    counts = np.arange(1, MAX_MACHINES + 1)
    smooth = np.geomspace(1, MAX_MACHINES, 120)
    exact = spread_of_mean(smooth, year.correlation)
    low, high = spread_interval(len(year.mixed))
    traces = [
        band(smooth, low * exact, high * exact, palette.ENSEMBLE),
        line(smooth, exact, "Exact", palette.ENSEMBLE, hoverinfo="skip"),
        _simulated(counts, year.spreads, "This year"),
        ring(year.machines, year.spreads[year.machines - 1], palette.ENSEMBLE, 17),
    ]
    if year.correlation:
        floor = spread_of_mean(np.inf, year.correlation)
        traces.append(_level(float(floor), MAX_MACHINES, "Floor", palette.TRUTH))
    x = axis("Machines in the mix", range=[0.2, MAX_MACHINES + 0.8], showgrid=False)
    y = axis("Spread of the mix", range=[0, 1.2], hoverformat=".2f")
    return figure(traces, x, y, HEIGHT)


def votes_figure(crowd: Crowd) -> Figure:
    """Who was right on the first questions: every voter, their majority and the expert."""
    gap = 2 if crowd.voters <= 31 else 0
    blocks = [
        ("Each voter", crowd.votes, palette.MEMBER, (0.34, 0.93), gap),
        ("Their majority", crowd.majority[None], palette.ENSEMBLE, (0.17, 0.24), 2),
        ("The expert", crowd.expert[None], palette.SINGLE, (0, 0.07), 2),
    ]
    traces, labels, axes = [], [], {}
    for place, (name, answers, colour, domain, row_gap) in enumerate(blocks, start=1):
        shown = answers[:, :SHOWN_QUESTIONS]
        colours = palette.faded(palette.MEMBER, 0.13), colour
        tiles = heatmap(shown.astype(int).tolist(), (0, 1), colours, x0=1, ygap=row_gap)
        traces.append(tiles | {"yaxis": f"y{place}", "hoverinfo": "skip"})
        axes[f"yaxis{place}"] = hidden_axis(len(shown) - 0.5, -0.5, domain=domain)
        tally = f"right on <b>{answers.mean():.0%}</b> of all {answers.shape[1]:,}"
        labels.append(panel_title(f"<b>{name}</b>", 0, domain[1]))
        labels.append(panel_title(tally, 1, domain[1], xanchor="right"))
    title = f"The first {SHOWN_QUESTIONS} questions; filled is right"
    x = axis(title, showticklabels=False, ticks="", showgrid=False, anchor="y3")
    return figure(traces, x, axes.pop("yaxis1"), HEIGHT, annotations=labels, **axes)


def majority_figure(crowd: Crowd) -> Figure:
    sizes = np.arange(1, SIZES[-1] + 1, 2)
    traces = [
        line(sizes, crowd.exact(sizes), "Exact", palette.ENSEMBLE),
        _simulated(SIZES, crowd.simulated, "Simulated"),
        _level(crowd.expert_skill, SIZES[-1], "Expert", palette.SINGLE),
        ring(crowd.voters, float(crowd.exact(crowd.voters)), palette.ENSEMBLE, 17),
    ]
    if crowd.correlation:
        traces.append(_level(crowd.limit, SIZES[-1], "Limit", palette.TRUTH))
    lowest = 0.45 if crowd.skill > 0.5 else -0.03
    x = axis("Voters", type="log", tickvals=[1, 3, 11, 31, 101, 201], range=[-0.06, 2.36])
    y = axis("Majority is right", range=[lowest, 1.03], tickformat=".0%", hoverformat=".1%")
    return figure(traces, {**x, "showgrid": False}, y, HEIGHT)


def probabilities_figure(votes: CountedVotes) -> Figure:
    """Each member's probabilities, with its pick in full colour."""
    names = [
        f"Member {member}{f' <b>×{weight:g}</b>' * bool(weight != 1)} "
        for member, weight in enumerate(votes.weights, start=1)
    ]
    picks = votes.probabilities.argmax(axis=1)
    traces = [
        _bars(
            names,
            chances,
            [_animal_colour(label, pick == label) for pick in picks],
            text=[f"{ANIMALS[label]} {chance:.0%}" if chance >= 0.15 else "" for chance in chances],
            textfont={"color": palette.INK},
        )
        for label, chances in enumerate(votes.probabilities.T)
    ]
    y = axis(autorange="reversed", showgrid=False)
    return figure(traces, hidden_axis(0, 1), y, 190, barmode="stack", bargap=0.15)


def count_figure(count: Count) -> Figure:
    """Each class's share of the vote, built from a block for each member."""
    colours = [_animal_colour(label, label == count.winner) for label in range(len(ANIMALS))]
    traces = [
        _bars(
            [f"{animal} " for animal in ANIMALS],
            parts,
            colours,
            text=[str(member) if part >= 0.035 else "" for part in parts],
            textfont={"color": palette.INK, "size": 11},
        )
        for member, parts in enumerate(count.parts, start=1)
    ]
    totals = [
        annotation(f"<b>{share:.0%}</b>" if label == count.winner else f"{share:.0%}", share, label)
        | {"xanchor": "left", "xshift": 3}
        for label, share in enumerate(count.shares)
    ]
    y = axis(autorange="reversed", showgrid=False)
    x = hidden_axis(0, 0.72)
    return figure(traces, x, y, 130, barmode="stack", bargap=0.15, annotations=totals)


def _animal_colour(label: int, is_chosen: bool) -> str:
    return palette.faded(palette.class_colour(label), 0.8 if is_chosen else 0.25)


def _bars(names: list[str], lengths: Floats, colours: list[str], **options: Any) -> Trace:
    trace = bars(lengths, names, colours, orientation="h", showlegend=False, hoverinfo="skip")
    trace["marker"]["line"] = {"color": palette.PAPER, "width": 2}
    return trace | TEXT_INSIDE | options


def _label(words: str, side: int, y: float) -> dict[str, Any]:
    """Text against the left (0) or the right (1) edge."""
    return annotation(words, side, y, xref="paper", xanchor=("left", "right")[side])


def _simulated(x: Any, y: Floats, name: str) -> Trace:
    return dots(x, y, name, {"color": palette.INK, "size": 5, "opacity": 0.7})


def _level(height: float, end: int, name: str, colour: str) -> Trace:
    dash = "dot" if colour == palette.INK else "dash"
    return line([1, end], [height, height], name, colour, dash, 1.5)
