"""Fitting and predicting with bagged trees, on every shape, against every peer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from sklearn.metrics import r2_score

from bagging_core.arrays import Array
from bagging_core.engine.ensemble.committee import decide
from benchmarks import peers
from benchmarks.harness import Options, Timing, duration, heading, race, ratio, row
from benchmarks.peers import CORES, Fit, Fitted
from benchmarks.shapes import SHAPES, Case, file_cases, generate, generated_cases

SCIKIT_TARGET, PEER_TARGET = 10, 2
# A contender that would take longer than this is timed on fewer members.
PATIENCE = 1.5
# After one member a core, a peer this many times slower than another is out of the race.
HOPELESS = 3
BATCH_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """One library on one case."""

    name: str
    # For all the case's members, though only `members` of them may have been fitted.
    seconds: float
    members: int
    fitted: Fitted

    def time(self, case: Case) -> str:
        scaled = f" (from {self.members} trees)" if self.members < case.members else ""
        return duration(self.seconds) + scaled


def run(options: Options) -> None:
    contenders = peers.installed_peers()
    if not contenders:
        raise ModuleNotFoundError("No peer is installed. Install the project's `bench` extra.")
    tiny = generate(*SHAPES[0])
    for fit in (peers.ours, peers.scikit_learn, *contenders.values()):
        fit(tiny, 2 * CORES, 8)
    against = ("Time", "Ratio", "Scores, ours / theirs")
    heading(
        f"Fitting trees (targets: {SCIKIT_TARGET}x scikit-learn, {PEER_TARGET}x the fastest peer)",
        ("Table", "Ours", "scikit-learn", *against[1:], "Fastest peer", *against),
    )
    predictions = []
    for case in chain(generated_cases(), file_cases(options.files) if options.files else ()):
        ours = _once(peers.ours, case, case.members, 0, rounds=5)
        forest = ours.result.model.committee_.members
        leaves = max(len(forest.tree(member)) for member in range(case.members)) // 2 + 1
        scikit = _time_scikit_learn(case)
        rivals = _time_peers(contenders, case, leaves)
        best = min(rivals, key=lambda rival: rival.seconds)
        row(
            case.label,
            duration(ours.seconds),
            *_versus(case, ours, scikit, SCIKIT_TARGET),
            best.name,
            *_versus(case, ours, best, PEER_TARGET),
        )
        predictions.append(_time_predictions(case, ours.result, rivals))
    times = ("Ours", "Fastest peer", "Ratio")
    heading(
        f"Predicting (target: {PEER_TARGET}x the fastest peer)",
        ("Table", "Rows in the batch", *times, "One row: ours", *times[1:]),
    )
    for cells in predictions:
        row(*cells)


def _once(fit: Fit, case: Case, members: int, leaves: int, rounds: int = 3) -> Timing:
    return race({"fit": partial(fit, case, members, leaves)}, rounds, PATIENCE / 5)["fit"]


def _extend(name: str, fit: Fit, case: Case, leaves: int, first: Timing, least: int) -> Run:
    """Follow a run of one member a core with the largest one that patience allows."""
    members = min(max(least, CORES * int(PATIENCE / first.seconds)), case.members)
    if members <= CORES:
        return Run(name, first.seconds * case.members / CORES, CORES, first.result)
    second = _once(fit, case, members, leaves)
    # The line through both runs, so that a library's set-up is counted only once.
    per_member = max(0, second.seconds - first.seconds) / (members - CORES)
    seconds = second.seconds + per_member * (case.members - members)
    if members < case.members and seconds < 1.5 * PATIENCE:
        members, second = case.members, _once(fit, case, case.members, leaves)
        seconds = second.seconds
    return Run(name, seconds, members, second.result)


def _time_scikit_learn(case: Case) -> Run:
    first = _once(peers.scikit_learn, case, CORES, 0)
    return _extend("scikit-learn", peers.scikit_learn, case, 0, first, CORES)


def _time_peers(contenders: dict[str, Fit], case: Case, leaves: int) -> list[Run]:
    firsts = {name: _once(fit, case, CORES, leaves) for name, fit in contenders.items()}
    limit = max(PATIENCE, HOPELESS * min(first.seconds for first in firsts.values()))
    return [
        _extend(name, contenders[name], case, leaves, first, CORES * (1 + (first.seconds < limit)))
        for name, first in firsts.items()
    ]


def _versus(case: Case, ours: Timing, theirs: Run, target: float) -> tuple[str, ...]:
    """Both scores are those of as many members as the other side fitted."""
    committee = ours.result.model.committee_.only(range(theirs.members))
    answers = (
        decide(committee.outputs(case.X_test), case.has_classes),
        theirs.fitted.predict(theirs.fitted.convert(case.X_test)),
    )
    scores = " / ".join(f"{_score(case, own):.3f}" for own in answers)
    return theirs.time(case), ratio(theirs.seconds / ours.seconds, target), scores


def _score(case: Case, answers: Array) -> float:
    return np.mean(answers == case.y_test) if case.has_classes else r2_score(case.y_test, answers)


def _time_predictions(case: Case, ours: Fitted, rivals: list[Run]) -> list[str]:
    """Each peer meets an ensemble of ours with as many members, and the worst ratio is shown."""
    n_rows = min(50_000, BATCH_CELLS // case.X.shape[1])
    batch = case.X_test[np.arange(n_rows) % len(case.X_test)]
    cells = [case.label, f"{n_rows:,}"]
    for time_on in (partial(_time_batch, batch), partial(_time_one_row, batch)):
        results = []
        for rival in rivals:
            own, theirs = time_on(peers.first_members(ours, rival.members)), time_on(rival.fitted)
            results.append((theirs / own, own, theirs, rival))
        speed, own, theirs, rival = min(results, key=lambda result: result[0])
        fewer = f" ({rival.members} trees)" if rival.members < case.members else ""
        cells += [duration(own), f"{rival.name}, {duration(theirs)}{fewer}"]
        cells.append(ratio(speed, PEER_TARGET))
    return cells


def _time_batch(batch: Array, fitted: Fitted) -> float:
    return _fastest(partial(fitted.predict, fitted.convert(batch)), 3)


def _time_one_row(batch: Array, fitted: Fitted) -> float:
    """The mean over a few different rows."""
    rows = [fitted.convert(batch[place : place + 1]) for place in range(20)]
    return _fastest(lambda: [fitted.predict(one) for one in rows], 5) / len(rows)


def _fastest(work: Callable[[], object], rounds: int) -> float:
    return race({"work": work}, rounds, PATIENCE / 15)["work"].seconds
