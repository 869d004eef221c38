"""The verdict in plain words. Every sentence follows from a computed result."""

from collections.abc import Iterator

import numpy as np

from bagging_core.analysis import cautions
from bagging_core.analysis.evidence import Evidence
from bagging_core.analysis.finding import Finding
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.baselines import commonest_class
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.losses import rarest_class
from bagging_core.evaluation.measures import measured, measured_lead
from bagging_core.wording import (
    SPLIT_NAMES,
    amount,
    counted,
    gap_text,
    quoted,
    score_text,
)

# A gain below this is written as zero, and is not worth a claim.
NO_GAIN = 0.0005
# A model that trails a guess by less than this is merely no better.
CLEARLY_WORSE = 0.02
_ADVICE = " To find more of the rare rows, choose a threshold."


def findings(analysis: Evidence) -> tuple[Finding, ...]:
    parts = (
        cautions.give_aways,
        cautions.extremes,
        cautions.doubtful_target,
        _ranking if analysis.ranks_first else _headline,
        _against_guessing,
        cautions.other_splits,
        cautions.possible_subjects,
        _gain,
        _mix if analysis.kinds else _members,
        cautions.small_numbers,
    )
    return tuple(finding for write in parts for finding in write(analysis))


def promise(analysis: Evidence) -> tuple[str, ...]:
    """What a model says of itself without its table: its score, beside guessing."""
    headline = _ranking if analysis.ranks_first else _headline
    found = (*headline(analysis), *_against_guessing(analysis))
    return tuple(finding.text.removesuffix(_ADVICE) for finding in found)


def _headline(analysis: Evidence) -> Iterator[Finding]:
    score, task, target = analysis.headline, analysis.task, quoted(analysis.data.target)
    span, where = _span(score.interval, task), _where(analysis)
    if task == "classification":
        text = f"gets {target} right {score_text(score.bagged, task)} of the time ({span})"
    else:
        share = "none" if score.bagged < 0.005 else f"{score.bagged:.0%}"
        share = "over 99%" if score.bagged > 0.99 else share
        misses = analysis.residuals.misses
        miss = f"misses by {amount(misses.mean())} on average"
        if analysis.is_skewed:
            miss = (
                f"typically misses by {amount(np.median(misses))}, though by "
                f"{amount(misses.mean())} on average"
            )
        text = (
            f"explains {share} of the variation in {target} (R² {score_text(score.bagged, task)}, "
            f"{span}) and {miss}"
        )
    yield Finding(f"{where}, the ensemble {text}.", is_headline=True)


def _ranking(analysis: Evidence) -> Iterator[Finding]:
    """For a rare class, accuracy says little: always answering no already scores well."""
    label = quoted((analysis.classes or ())[rarest_class(analysis.data)])
    auc, found = (analysis.tested[0].measures[key] for key in ("auc", "top_tenth"))
    yield Finding(
        f"{_where(analysis)}, the tenth that the ensemble ranks highest holds {found.mean:.0%} of "
        f"the rows where {quoted(analysis.data.target)} is {label}, {10 * found.mean:.1f} times "
        f"chance (AUC {auc.mean:.2f}, probably {auc.low:.2f} to {auc.high:.2f}).",
        is_headline=True,
    )


def _against_guessing(analysis: Evidence) -> Iterator[Finding]:
    score, task = analysis.headline, analysis.task
    rivals = [(score.baseline, guess_name(analysis))]
    if score.last_known is not None:
        rivals.append((score.last_known, "repeating the last known value for a whole period"))
    rivals.sort(key=lambda rival: -rival[0])
    best, *others = (f"{name} ({score_text(value, task)})" for value, name in rivals)
    if analysis.ranks_first:
        yield Finding(
            f"Its likelier class is right {score_text(score.bagged, task)} of the time, beside "
            f"{best}.{_ADVICE}"
        )
        return
    if score.lead.low > 0:
        yield Finding(f"That clearly beats {' and '.join([best, *others])}.")
        return
    if score.always_leads:
        text = f"That is ahead of {best} {_unconfirmed(analysis)}."
    elif score.lead.mean > max(score.lead.margin / 2, NO_GAIN):
        text = f"That is ahead of {best}, but the lead could be chance."
    elif score.lead.high < 0 and rivals[0][0] - score.bagged > CLEARLY_WORSE:
        text = f"That is clearly worse than {best}."
    else:
        text = f"That is no better than {best}"
        text += ", allowing for chance." if score.lead.mean > NO_GAIN else "."
    yield Finding(
        text + "".join(f" The weaker guess is {other}." for other in others), caution=True
    )


def _gain(analysis: Evidence) -> Iterator[Finding]:
    tested, recipe = analysis.tested[0], analysis.plan.recipe
    ensemble, single, one = tested.ensemble, tested.single, recipe.single_text
    if recipe.balanced:
        ours, theirs = (measured(x, "balanced_accuracy").mean for x in (ensemble, single))
        yield Finding(
            "Balanced bags give up accuracy to find rare classes. With each class counting "
            f"equally, the ensemble gets {ours:.1%} right, {one} on all rows {theirs:.1%}, and "
            f"guessing {1 / len(analysis.classes or ()):.1%}."
        )
        return
    gain, size = _lead(analysis, ensemble, single)
    measure = "an AUC of " * analysis.ranks_first
    alone = f"{one} scores {measure}{analysis.leading(single)[1]}"
    if analysis.kinds:
        alone += f" and {recipe.members_text} {analysis.leading(ensemble)[1]}"
    if abs(gain.mean) < NO_GAIN:
        text = f"Bagging made no difference: {alone}{'' if analysis.kinds else ' too'}."
    elif not analysis.ranks_first and ensemble.always_beats(single) and not gain.beyond_chance:
        text = (
            f"Bagging may have helped: {alone}, and the ensemble gains {size}. It is ahead "
            f"{_unconfirmed(analysis)}."
        )
    elif not gain.beyond_chance:
        change = "gain" if gain.mean > 0 else "loss"
        text = (
            f"Bagging made no clear difference: {alone}, and the {change} of {size} could be "
            "chance."
        )
    elif gain.mean < 0:
        text = f"Bagging hurt: {alone}, and the loss of {size} is beyond chance."
    else:
        is_useful = analysis.ranks_first or analysis.headline.lead.mean > NO_GAIN
        did = "helped" if is_useful else "only brought the score nearer to guessing"
        text = f"Bagging {did}: {alone}, and the gain of {size} is beyond chance."
    yield Finding(text)


def _mix(analysis: Evidence) -> Iterator[Finding]:
    tested = analysis.tested[0]
    gain, size = _lead(analysis, tested.validation, tested.ensemble)
    if abs(gain.mean) < NO_GAIN:
        change = "scores the same as the trees"
    else:
        change = f"{'adds' if gain.mean > 0 else 'gives up'} {size}"
        change += ", beyond chance" if gain.beyond_chance else ", which could be chance"
    first = max(tested.kinds, key=lambda kind: kind.weight)
    yield Finding(
        f"Mixing {counted(len(tested.kinds), 'kind')} of bagged learner {change}. The largest say, "
        f"{first.weight:.0%}, goes to the {first.name.lower()}."
    )


def _lead(
    analysis: Evidence, first: CrossValidation, second: CrossValidation
) -> tuple[Estimate, str]:
    """In the measure that leads, with its size as text."""
    if analysis.ranks_first:
        lead = measured_lead(first, second, "auc")
        return lead, f"{abs(lead.mean):.3f}"
    lead = first.lead_over(second)
    return lead, gap_text(abs(lead.mean), analysis.task)


def guess_name(analysis: Evidence) -> str:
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
        return "nearly the same in every fold"
    return f"probably {low} to {high}"


def _where(analysis: Evidence) -> str:
    if analysis.headline.split == "groups" and analysis.prepared.group_column:
        return f"For a new {analysis.prepared.subject}"
    return f"On {SPLIT_NAMES[analysis.headline.split]}"


def _unconfirmed(analysis: Evidence) -> str:
    """Five wins of five come by luck once in 32 times, which is short of the 95% asked for."""
    folds = "periods" if analysis.headline.split == "time" else "folds"
    return (
        f"in all {len(analysis.validation.folds)} {folds} tested, though too unevenly to rule out "
        "chance"
    )


def _members(analysis: Evidence) -> Iterator[Finding]:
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
