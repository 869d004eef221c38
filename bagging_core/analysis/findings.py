"""The verdict in plain words. Every sentence follows from a computed result."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bagging_core.analysis import leakage
from bagging_core.analysis.decisions import ranked_list, top_text
from bagging_core.analysis.forecasting import opens_on_forecast, series_findings
from bagging_core.analysis.questions import other_questions, possible_weights
from bagging_core.analysis.result import Analysis, Finding
from bagging_core.audit.clustering import outcomes
from bagging_core.audit.subjects import target_correlation
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import (
    commonest_class,
    cross_validate,
    fit_median,
)
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.losses import rarest_class
from bagging_core.evaluation.measures import MEASURES, measured, measured_lead
from bagging_core.wording import (
    SPLIT_NAMES,
    amount,
    counted,
    gap_text,
    joined,
    listed,
    quoted,
    score_text,
    sentence_case,
)

# A gain below this is written as zero, and is not worth a claim.
NO_GAIN = 0.0005
# A model that trails a guess by less than this is merely no better.
CLEARLY_WORSE = 0.02
_MEASURE_WORDS = {None: "", "auc": "an AUC of ", "mean_absolute_error": "a mean miss of "}


def findings(analysis: Analysis) -> tuple[Finding, ...]:
    parts = (
        leakage.leaks,
        leakage.padding,
        extremes,
        doubtful_target,
        _lead,
        _threshold_advice,
        other_questions,
        possible_subjects,
        possible_weights,
        _gain,
        _mix if analysis.is_mixed else _members,
        small_numbers,
    )
    found = (finding for write in parts for finding in write(analysis))
    doubt = leakage.doubt(analysis)
    return tuple(replace(x, text=x.text + doubt) if x.is_headline else x for x in found)


def promise(analysis: Analysis) -> tuple[str, ...]:
    """What a model says of itself without its table: its score, beside guessing."""
    return tuple(finding.text for finding in _lead(analysis))


def _lead(analysis: Analysis) -> Iterator[Finding]:
    if opens_on_forecast(analysis):
        yield from series_findings(analysis)
        return
    yield from _ranking(analysis) if analysis.ranks_first else _headline(analysis)
    yield from _against_guessing(analysis)


def _headline(analysis: Analysis) -> Iterator[Finding]:
    score, task, target = analysis.headline, analysis.task, quoted(analysis.data.target)
    span, where = _span(score.interval, task), _where(analysis)
    if task == "classification":
        text = f"gets {target} right {score_text(score.bagged, task)} of the time ({span})"
    else:
        share = "none" if score.bagged < 0.005 else f"{score.bagged:.0%}"
        share = "over 99%" if score.bagged > 0.99 else share
        misses = analysis.residuals
        miss = f"misses by {amount(misses.mean_miss)} on average"
        if analysis.is_skewed:
            miss = (
                f"typically misses by {amount(misses.median_miss)}, though by "
                f"{amount(misses.mean_miss)} on average"
            )
        text = (
            f"explains {share} of the variation in {target} (R² {score_text(score.bagged, task)}, "
            f"{span}) and {miss}"
        )
    yield Finding(f"{where}, the ensemble {text}.", is_headline=True)


def _ranking(analysis: Analysis) -> Iterator[Finding]:
    """For a rare class, accuracy says little: always answering no already scores well."""
    position, auc = rarest_class(analysis.data), analysis.tested[0].measures["auc"]
    top, label = (
        ranked_list(analysis.validation, position).top(),
        (analysis.classes or ())[position],
    )
    mean, low, high = map(MEASURES["auc"].text, (auc.mean, auc.low, auc.high))
    yield Finding(
        f"{_where(analysis)}, of {top_text(top, analysis.data.target, label)}. The AUC is {mean} "
        f"(probably {low} to {high}).",
        is_headline=True,
    )


def _against_guessing(analysis: Analysis) -> Iterator[Finding]:
    if analysis.leading_measure == "mean_absolute_error":
        yield _against_the_median(analysis)
        return
    score, task, lead = analysis.headline, analysis.task, analysis.headline.lead
    rivals = [(score.baseline, guess_name(analysis))]
    if score.last_known is not None:
        rivals.append((score.last_known, "repeating the last known value for a whole period"))
    rivals.sort(key=lambda rival: -rival[0])
    best, *others = (f"{name} ({score_text(value, task)})" for value, name in rivals)
    if analysis.ranks_first:
        name = rivals[0][1]
        yield Finding(f"Accuracy is {lead.ours}. {sentence_case(name)} gives {lead.theirs}.")
        return
    if lead.low > 0:
        yield Finding(f"That clearly beats {' and '.join([best, *others])}.")
        return
    if lead.mean > lead.margin / 2 and not lead.is_level:
        text = f"That is ahead of {best}, but the lead could be chance."
    elif lead.high < 0 and -lead.mean > CLEARLY_WORSE:
        text = f"That is clearly worse than {best}."
    else:
        text = f"That is no better than {best}"
        text += ", allowing for chance." if lead.mean > 0 and not lead.is_level else "."
    yield Finding(
        text + "".join(f" The weaker guess is {other}." for other in others), caution=True
    )


def _against_the_median(analysis: Analysis) -> Finding:
    guess = cross_validate(fit_median, analysis.data, analysis.validation.folds)
    lead = measured_lead(analysis.validation, guess, analysis.leading_measure)
    is_ahead = lead.low > 0
    return Finding(
        f"That {'clearly beats' if is_ahead else 'is not clearly better than'} always answering "
        f"the median, which misses by {lead.theirs}.",
        caution=not is_ahead,
    )


def _threshold_advice(analysis: Analysis) -> Iterator[Finding]:
    if analysis.ranks_first and not (
        analysis.setup.threshold or analysis.setup.stakes or analysis.answers_by_vote
    ):
        yield Finding("To find more of the rare rows, choose a threshold.")


def _gain(analysis: Analysis) -> Iterator[Finding]:
    tested, recipe = analysis.tested[0], analysis.plan.recipe
    ensemble, single, one = tested.ensemble, tested.single, recipe.single_text
    if recipe.balanced:
        ours, theirs = (measured(x, "balanced_accuracy").mean for x in (ensemble, single))
        yield Finding(
            "Balanced bags give up accuracy to find rare classes. With each class counting "
            f"equally, the ensemble gets {ours:.1%} right, {one} on all rows {theirs:.1%}, and "
            f"guessing {1 / len(analysis.classes or ()):.1%}. The probabilities are corrected "
            "for the balancing, so a rare class can be the answer without being the likeliest."
        )
        return
    gain = analysis.gains["bagging"]
    measure = _MEASURE_WORDS[analysis.leading_measure]
    alone, size = f"{one} scores {measure}{gain.theirs}", gain.gap
    if analysis.is_mixed or analysis.leading_measure:
        alone += f" and {recipe.members_text} {gain.ours}"
    if gain.is_level:
        is_named = analysis.is_mixed or analysis.leading_measure
        text = f"Bagging made no difference: {alone}{'' if is_named else ' too'}."
    elif not gain.beyond_chance:
        change = "gain" if gain.mean > 0 else "loss"
        text = (
            f"Bagging made no clear difference: {alone}, and the {change} of {size} could be "
            "chance."
        )
    elif gain.mean < 0:
        text = f"Bagging hurt: {alone}, and the loss of {size} is beyond chance."
    else:
        lead = analysis.headline.lead
        is_useful = analysis.leading_measure or (lead.mean > 0 and not lead.is_level)
        did = "helped" if is_useful else "only brought the score nearer to guessing"
        text = f"Bagging {did}: {alone}, and the gain of {size} is beyond chance."
    yield Finding(text)


def _mix(analysis: Analysis) -> Iterator[Finding]:
    tested = analysis.tested[0]
    gain = analysis.gains["mixing"]
    if gain.is_level:
        change = "scores the same as the trees"
    else:
        change = f"{'adds' if gain.mean > 0 else 'gives up'} {gain.gap}"
        change += ", beyond chance" if gain.beyond_chance else ", which could be chance"
    first = max(tested.kinds, key=lambda kind: kind.weight)
    yield Finding(
        f"Mixing {counted(len(tested.kinds), 'kind')} of bagged learner {change}. The largest "
        f"weight, {first.weight:.0%}, goes to the {first.name.lower()}."
    )


def guess_name(analysis: Analysis) -> str:
    data = analysis.data
    if data.classes is None:
        return "always answering the average"
    commonest = data.classes[commonest_class(data, np.arange(data.n_rows))]
    # Where the classes are level, or trade places, each fold has its own commonest class.
    folds = analysis.validation.folds
    if any(data.classes[commonest_class(data, train)] != commonest for train, _ in folds):
        return "always answering the commonest class"
    return f"always answering {quoted(commonest)}"


def _span(interval: Estimate, task: Task) -> str:
    if not np.isfinite(interval.margin):
        return "from a single test"
    low, high = score_text(interval.low, task), score_text(interval.high, task)
    if low == high:
        return "with hardly any doubt"
    return f"probably {low} to {high}"


def _where(analysis: Analysis) -> str:
    if analysis.headline.split == "groups" and analysis.prepared.group_column:
        return f"For a new {analysis.prepared.subject}"
    return f"On {SPLIT_NAMES[analysis.headline.split]}"


def _members(analysis: Analysis) -> Iterator[Finding]:
    curve = analysis.curve
    members = curve.sizes[-1]
    if members == 1:
        return
    if curve.enough == members:
        yield Finding(f"The score was still rising at {members:,} members, so more may help.")
    else:
        enough = "One member is" if curve.enough == 1 else f"About {curve.enough:,} members are"
        rest = "nothing" if curve.rest < NO_GAIN else f"only {gap_text(curve.rest, analysis.task)}"
        yield Finding(f"{enough} enough: going on to {members:,} adds {rest}.")


MIN_CLASS_ROWS = 10
FEW_CASES = 30
# A column of labels that may name subjects, and its intraclass correlation with the target.
MANY_LABELS, FEW_ROWS_EACH, SWAYING = 40, 20, 0.25


def extremes(analysis: Analysis) -> Iterator[Finding]:
    screening, task = analysis.screening, analysis.task
    if not len(wild := screening.extremes):
        return
    y, rows = analysis.prepared.dataset.y, analysis.prepared.rows
    named = [f"{amount(y[row], 1)} in row {rows[row] + 1:,}" for row in wild[:5]]
    named += [f"{len(wild) - 5:,} more"] * (len(wild) > 5)
    rest, them = np.delete(y, wild), "it" if len(wild) == 1 else "them"
    treatment = f"keeps {them}" if screening.keeps_extremes else f"leaves {them} out"
    with_them, without = (analysis.beside_headline(with_extremes=way) for way in (True, False))
    assert with_them and without
    target = quoted(analysis.data.target)
    effect = (
        f"R² is {score_text(with_them.bagged, task)} with {them} and "
        f"{score_text(without.bagged, task)} without. The verdict {treatment}."
    )
    yield Finding(
        f"{target} is {joined(named)}, where all other rows lie between "
        f"{amount(rest.min())} and {amount(rest.max())}. {effect}",
        caution=True,
        without_rows=f"{target} lies far from the rest in {counted(len(wild), 'row')}. {effect}",
    )


def doubtful_target(analysis: Analysis) -> Iterator[Finding]:
    column = next(column for column in analysis.prepared.columns if column.role == "target")
    if column.found_codes:
        yield Finding(
            f"Rows in which {quoted(column.name)} is {joined(column.found_codes)} are left out, "
            "since that is taken to mean missing.",
            caution=True,
        )
    if column.suggested_code:
        yield Finding(
            f"The figures below take {column.suggested_code} in {quoted(column.name)} for a real "
            "value. If it means missing, declare that first.",
            caution=True,
        )


def small_numbers(analysis: Analysis) -> Iterator[Finding]:
    data = analysis.data
    cases = analysis.validation.n_cases
    if cases < FEW_CASES:
        tested = counted(cases, "group" if data.split == "groups" else "distinct row")
        yield Finding(f"Only {tested} could be tested, so every figure is rough.", caution=True)
    if data.classes is None:
        return
    sizes = np.bincount(data.y, minlength=len(data.classes))
    small = np.flatnonzero(sizes < MIN_CLASS_ROWS)
    names = [data.classes[position] for position in small]
    if len(small) == 1:
        rows = counted(int(sizes[small[0]]), "row")
        yield Finding(f"The class {listed(names)} is too small to judge: it has {rows}.", True)
    elif names:
        yield Finding(
            f"The classes {listed(names)} are too small to judge: each has fewer than "
            f"{MIN_CLASS_ROWS} rows.",
            caution=True,
        )


def possible_subjects(analysis: Analysis) -> Iterator[Finding]:
    """Many labels with a few rows each, which sway the target, may be patients or postcodes."""
    data = analysis.data
    if analysis.prepared.group_column:
        return
    for place, feature in enumerate(data.features):
        n_labels = len(feature.levels or ())
        if n_labels < max(MANY_LABELS, data.n_rows / FEW_ROWS_EACH):
            continue
        labels = pd.factorize(data.X[:, place])[0]
        if target_correlation(labels, outcomes(data.y, data.classes is None)) >= SWAYING:
            yield Finding(
                f"The score is for rows whose {quoted(feature.column)} is among the {n_labels:,} "
                "in this table. If each is one person or thing, and you will predict new ones, "
                "name it as the group column: the score may be far lower.",
                caution=True,
            )
            return
