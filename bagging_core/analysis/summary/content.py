"""The summary: the one value that the page, the report, the terminal and a notebook show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bagging_core.analysis.anonymous import without_cells
from bagging_core.analysis.decisions import ranked_list
from bagging_core.analysis.figures.panels import climb
from bagging_core.analysis.findings import guess_name, promise
from bagging_core.analysis.forecasting import best_repeating_guess, opens_on_forecast
from bagging_core.analysis.questions import other_questions
from bagging_core.analysis.result import Analysis, Finding
from bagging_core.analysis.summary.conditions import Outcome, bins_of, readable
from bagging_core.analysis.summary.drivers import Driver, find_drivers
from bagging_core.analysis.summary.segments import Segment, find_segments, segment_sentence
from bagging_core.analysis.summary.what_if import WhatIf, changeable_columns, what_if
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.measures import MEASURES, measured_lead
from bagging_core.predictor.privacy import FEW_LABELS
from bagging_core.wording import METRIC_NAMES, counted, listed, quoted, score_text

NO_DRIVER = "No column matters beyond chance."
NO_SEGMENT = "No segment could be confirmed on rows other than those that suggested it."


class KeyNumber(NamedTuple):
    value: str
    meaning: str
    # What to hold it against.
    beside: str


class Step(NamedTuple):
    name: str
    value: float
    text: str
    colour: str


@dataclass(frozen=True, eq=False)
class Summary:
    outcome: Outcome
    # The headline, how it compares, and the cautions.
    findings: tuple[Finding, ...]
    numbers: tuple[KeyNumber, ...]
    # From guessing to the model that predicts, and the name of its measure.
    climb: tuple[Step, ...]
    measure: str
    # How it was tested, and what was left out.
    basis: str
    drivers: tuple[Driver, ...]
    segments: tuple[Segment, ...]
    # A change worth trying, as a column and its value.
    change: tuple[str, str | float] | None

    @property
    def driver_sentences(self) -> list[str]:
        return [driver.text for driver in self.drivers] or [NO_DRIVER]

    @property
    def segment_sentences(self) -> list[str]:
        return [segment_sentence(x, self.outcome) for x in self.segments] or [NO_SEGMENT]


def summarise(analysis: Analysis, progress: Progress = silent) -> Summary:
    outcome = Outcome(_with_subjects(analysis), analysis.positive)
    drivers = find_drivers(analysis.validation, analysis.plan, outcome, part(progress, 0, 0.9))
    beside = {*promise(analysis), *(x.text for x in other_questions(analysis))}
    key = analysis.leading_measure
    scored = ((name, *analysis.leading(own), colour) for name, own, colour in climb(analysis))
    return Summary(
        outcome,
        tuple(x for x in analysis.findings if x.is_headline or x.caution or x.text in beside),
        tuple(_numbers(analysis, outcome)),
        tuple(Step(name, value.mean, text, colour) for name, value, text, colour in scored),
        f"Held-out {MEASURES[key].name if key else METRIC_NAMES[analysis.task]}",
        " ".join([_how_tested(analysis), *_left_out(analysis)]),
        drivers,
        _segments(analysis, outcome, drivers),
        _change(analysis, drivers),
    )


def _segments(
    analysis: Analysis, outcome: Outcome, drivers: tuple[Driver, ...]
) -> tuple[Segment, ...]:
    """Unrelated columns drift together in both halves. By time, only drivers are searched."""
    if analysis.data.split != "time":
        return find_segments(outcome)
    data = outcome.data
    places = sorted(k for driver in drivers for x in driver.columns for k in data.positions[x])
    return find_segments(replace(outcome, data=data.select(places))) if places else ()


def _with_subjects(analysis: Analysis) -> Dataset:
    """Where known subjects are a feature, they are still not to be named. A few series may be."""
    data, groups = analysis.data, analysis.prepared.whole.groups
    is_series = analysis.prepared.group_column in data.series_columns
    if groups is None or (is_series and len(np.unique(groups)) <= FEW_LABELS):
        return data
    return replace(data, groups=groups[analysis.screening.rows])


def example_what_if(analysis: Analysis, progress: Progress = silent) -> WhatIf | None:
    change = analysis.summary.change
    return what_if(analysis, dict([change]), None, progress) if change else None


def _numbers(analysis: Analysis, outcome: Outcome) -> Iterator[KeyNumber]:
    data, ours = analysis.data, score_text(analysis.headline.bagged, analysis.task)
    mean, rows = outcome.text(outcome.mean()), counted(data.n_rows, "row")
    weighed = ", by weight" * (data.weights is not None)
    guess, rival = _best_guess(analysis)
    theirs = f"{score_text(rival.score.mean, data.task)} by {guess}"
    if data.classes is None:
        yield KeyNumber(mean, f"is {outcome.name}{weighed}", f"over {rows}")
        miss = measured_lead(analysis.validation, rival, "mean_absolute_error")
        yield KeyNumber(miss.ours, "is the model's mean miss", f"{miss.theirs} by {guess}")
        yield KeyNumber(ours, "is its R², of at most 1", theirs)
        return
    label = quoted(data.classes[outcome.position])
    has = f"have {quoted(data.target)} = {label}{weighed}"
    yield KeyNumber(mean, has, f"{outcome.values.sum():,.0f} of {rows}")
    top = ranked_list(analysis.validation, outcome.position).top()
    yield KeyNumber(
        outcome.text(top.found * top.share / top.picked),
        f"do in the tenth ranked highest{weighed}",
        f"{top.hits:,} of {counted(top.rows, 'row')}",
    )
    yield KeyNumber(ours, "of the model's answers are right", theirs)


def _best_guess(analysis: Analysis) -> tuple[str, CrossValidation]:
    """The one that the headline is held against."""
    if opens_on_forecast(analysis):
        name, guess = best_repeating_guess(analysis)
        return f"repeating {name}", guess
    names = guess_name(analysis), "repeating the last known value"
    return max(zip(names, analysis.tested[0].guesses, strict=False), key=lambda x: x[1].score.mean)


def _how_tested(analysis: Analysis) -> str:
    validation = analysis.validation
    by = {
        "rows": "that had not seen it",
        "time": "that had seen only earlier dates",
        "groups": f"that had seen no row of the same {analysis.prepared.subject}",
    }[analysis.data.split]
    rows = counted(len(validation.held_out.rows), "row")
    return f"Tested on {rows}, each predicted by a model {by}."


def _left_out(analysis: Analysis) -> list[str]:
    """Leaks and wild values have cautions of their own."""
    by_reason: dict[str, list[str]] = {}
    for column in analysis.prepared.columns:
        if column.role == "ignored" and column.name not in analysis.leaking:
            by_reason.setdefault(column.reason, []).append(column.name)
    parts = [f"{listed(names, 3)} ({reason})" for reason, names in by_reason.items()]
    if unused := analysis.rows - analysis.rows_used:
        parts.append(f"{unused:,} of the table's {analysis.rows:,} rows")
    parts = without_cells(parts, analysis.table.columns)
    return [f"Left out: {'; '.join(parts)}."] if parts else []


def _change(analysis: Analysis, drivers: tuple[Driver, ...]) -> tuple[str, str | float] | None:
    """The strongest plain driver, set to what goes with the lowest rate or the highest mean."""
    changeable = changeable_columns(analysis)
    for driver in drivers:
        feature, bars = driver.feature, [bar for bar in driver.bars if bar.name != "(blank)"]
        if feature.name not in changeable or not bars:
            continue
        if driver.outcome.position != analysis.positive:
            continue
        data = driver.outcome.data
        wanted = (min if data.classes else max)(bars, key=lambda bar: bar.mean).name
        place = data.positions[feature.name][0]
        cells = data.X[bins_of(readable(data.select([place])), 0)[wanted], place]
        if feature.levels is not None:
            return feature.name, feature.levels[int(cells[0])]
        return feature.name, typical_value(cells, data.X[:, place])
    return None


def typical_value(cells: Floats, column: Floats) -> float:
    """Their median, rounded to a tenth of the column's spread or so, which makes it nobody's."""
    median, spread = np.nanquantile(cells, 0.5, method="lower"), np.nanstd(column)
    scale = min(spread, abs(median)) if spread > 0 and median else 1
    return round(float(median), 1 - int(np.floor(np.log10(scale))))
