"""The questions that a table allows, each in plain words and with its score."""

from collections.abc import Iterator

from bagging_core.analysis.result import Analysis, Finding
from bagging_core.audit.questions import counting_column
from bagging_core.datasets.dataset import Split
from bagging_core.evaluation.measures import MEASURES
from bagging_core.wording import METRIC_NAMES, quoted


def _figures(analysis: Analysis, joint: str) -> dict[Split, str]:
    """With the headline's columns and rows, and in the measure that it leads with."""
    key, headline = analysis.leading_measure, analysis.headline
    name = MEASURES[key].name if key else METRIC_NAMES[analysis.task]
    return {
        x.score.split: f"{name}{joint}{analysis.leading(x.validation)[1]}"
        for x in analysis.tested
        if (x.score.without, x.score.with_extremes) == (headline.without, headline.with_extremes)
    }


def question_labels(analysis: Analysis) -> dict[Split, str]:
    """The answers to "What will you predict?" that apply, always in one order."""
    names: dict[Split, str] = {
        "rows": "More rows like these",
        "time": "Later dates",
        "groups": f"A new {analysis.prepared.subject}",
    }
    figures = _figures(analysis, " ")
    return {key: f"{name}: {figures[key]}" for key, name in names.items() if key in figures}


def other_questions(analysis: Analysis) -> Iterator[Finding]:
    subject, asked = analysis.prepared.subject, analysis.headline.split
    figures = _figures(analysis, " is ")
    later, shuffled = figures.get("time"), figures.get("rows")
    if asked == "groups":
        known = f"{later} on later dates; with the rows shuffled, {shuffled}" if later else shuffled
        yield Finding(f"For a {subject} that is already in the table, {known}.")
        return
    if asked == "time":
        yield Finding(
            f"With the rows shuffled, {shuffled}. That applies only to filling gaps between known "
            "dates, not to forecasting."
        )
    elif later:
        yield Finding(f"On later dates, {later}.")
    if new := figures.get("groups"):
        yield Finding(f"For a {subject} that is not in the table, {new}.")


def possible_weights(analysis: Analysis) -> Iterator[Finding]:
    if name := counting_column(analysis.prepared.whole):
        yield Finding(
            f"This looks like a table of counts. If {quoted(name)} says how many cases each row "
            "stands for, name it as the weight column (--weight): as a feature, it makes the score "
            "meaningless.",
            caution=True,
        )
