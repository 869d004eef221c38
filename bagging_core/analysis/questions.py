"""The questions that a table allows, each in plain words and with its score."""

from collections.abc import Iterator

from bagging_core.analysis.result import Analysis, Finding
from bagging_core.analysis.scoring import Score
from bagging_core.audit.questions import counting_column
from bagging_core.datasets.dataset import Split
from bagging_core.wording import METRIC_NAMES, quoted, score_text


def scores_by_question(analysis: Analysis) -> dict[Split, Score]:
    """With the headline's columns and rows."""
    headline = analysis.headline
    return {
        score.split: score
        for score in analysis.scores
        if (score.without, score.with_extremes) == (headline.without, headline.with_extremes)
    }


def question_labels(analysis: Analysis) -> dict[Split, str]:
    """The answers to "What will you predict?" that apply, always in one order."""
    names: dict[Split, str] = {
        "rows": "More rows like these",
        "time": "Later dates",
        "groups": f"A new {analysis.prepared.subject}",
    }
    scores = scores_by_question(analysis)
    return {
        question: f"{name}: {METRIC_NAMES[analysis.task]} "
        + score_text(scores[question].bagged, analysis.task)
        for question, name in names.items()
        if question in scores
    }


def other_questions(analysis: Analysis) -> Iterator[Finding]:
    task, subject, asked = analysis.task, analysis.prepared.subject, analysis.headline.split
    figures = {
        question: f"{METRIC_NAMES[task]} is {score_text(score.bagged, task)}"
        for question, score in scores_by_question(analysis).items()
    }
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
