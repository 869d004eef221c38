"""What the verdict says of leaks, of padded classes, and of a score that may be too good."""

from collections.abc import Iterator

from bagging_core.analysis.result import Analysis, Finding
from bagging_core.audit.copies import find_padding
from bagging_core.audit.leaks import Leak
from bagging_core.wording import METRIC_NAMES, SPLIT_NAMES, listed, quoted, score_text


def leaks(analysis: Analysis) -> Iterator[Finding]:
    screening, task, split = analysis.screening, analysis.task, analysis.headline.split
    if not screening.leaks:
        return
    leaking, left_out = screening.leaking, screening.left_out
    they, them = _pronouns(left_out or leaking)
    with_them = analysis.beside_headline(without=()) or analysis.headline
    without = analysis.beside_headline(without=left_out or leaking)
    rest = "no column is left" if without is None else score_text(without.bagged, task)
    where = "" if split == "rows" else f" on {SPLIT_NAMES[split]}"
    by = " (by bagged trees alone)" if left_out and analysis.is_mixed else ""
    kept = tuple(name for name in leaking if name not in left_out)
    treatment = f"leaves {listed(left_out) if kept else them} out" if left_out else f"keeps {them}"
    sentences = [f"{_cause(leak, quoted(analysis.data.target))}." for leak in screening.leaks]
    sentences += [
        f"The verdict {treatment}: {METRIC_NAMES[task]}{where} is "
        f"{score_text(with_them.bagged, task)} with {them}{by} and {rest} without."
    ]
    if left_out:
        sentences.append(f"If {they} known in time, put {them} back.")
    if left_out and kept:
        sentences.append(f"It keeps {listed(kept)}.")
    if kept:
        sentences.append("Leave out what is not known at the time of predicting.")
    yield Finding(" ".join(sentences), caution=True)


def _cause(leak: Leak, target: str) -> str:
    names, label = listed(leak.columns), quoted(leak.detail)
    cause = {
        "alone": f"{names} leaks {target}: alone it gives the answer almost exactly",
        "together": f"{names} leak {target}: together they give the answer almost exactly",
        "filled": f"{names} leaks {target}: it is filled in almost only for {label}",
        "some rows": f"{names} leaks {target}: some of its values mark rows as {label}",
        "formula": leak.detail,
        "transform": f"{names} is {target} on another scale",
        "part": f"{names} looks like the main part of {target}",
        "named": f"The set-up names {names} as leaking {target}",
    }[leak.kind]
    return cause + ", though other columns do about as well" * leak.is_spare


def doubt(analysis: Analysis) -> str:
    """What follows a nearly perfect score in the headline."""
    if not (doubted := analysis.doubted):
        return ""
    them = _pronouns(doubted)[1]
    score = score_text(analysis.scores[-1].bagged, analysis.task)
    return (
        f" That nearly perfect score rests on {listed(doubted)}: without {them}, "
        f"{METRIC_NAMES[analysis.task]} is {score}. {'Is it' if them == 'it' else 'Are they'} "
        "known at the time of predicting?"
    )


def padding(analysis: Analysis) -> Iterator[Finding]:
    for label, share in find_padding(analysis.data).items():
        yield Finding(
            f"About {share:.0%} of the rows of the class {quoted(label)} lie on a straight line "
            "between two others, as when a class is padded with made-up rows (oversampling, "
            "SMOTE). Those are tested on rows that they were made from, so the score is too high. "
            "Analyse the table as it was before the padding.",
            caution=True,
        )


def _pronouns(columns: tuple[str, ...]) -> tuple[str, str]:
    return ("it is", "it") if len(columns) == 1 else ("they are", "them")
