"""What every fitted model offers. Code above this package relies on nothing else."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from bagging_core.arrays import Bools, Floats
from bagging_core.datasets.texts import Texts
from bagging_core.engine.jobs import Deferred, Progress
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.models.text import TextScorer


class Band(NamedTuple):
    """How far a model's members disagree."""

    low: Floats
    high: Floats
    name: str


@runtime_checkable
class Predictive(Protocol):
    @property
    def batch_rows(self) -> int:
        """How many rows to predict between two reports of progress."""

    @property
    def affordable_rows(self) -> int:
        """How many rows an explanation may have predicted without a noticeable wait."""

    @property
    def holds_rows(self) -> bool:
        """Whether its members are made of training rows, as neighbours and SVMs are."""

    @property
    def description(self) -> str:
        """Such as "an ensemble of 100 trees"."""

    @property
    def class_factors(self) -> Floats | None:
        """By which its probabilities were corrected for balanced bags, if they were."""

    def outputs(self, X: Floats) -> Floats:
        """Rows × classes of probabilities, or one column of numbers."""

    def reads(self, n_features: int) -> Bools:
        """Which features can change its outputs."""

    def reading(self, texts: Mapping[int, Texts]) -> "Predictive":
        """The same model, for rows that have these texts at these features."""

    def scorers(self, place: int) -> Sequence[TextScorer]:
        """Those of the text feature at this position, one for each bag that reads it."""

    def terms(self) -> Sequence["Predictive"]:
        """Models whose mean is this one, or nearly."""

    def votes(self, row: Floats) -> Floats | dict[str, Floats]:
        """For a matrix of one row: each member's answer or, by name, each kind's output."""

    def band(self, X: Floats, summarise: Callable[[Floats], Floats], progress: Progress) -> Band:
        """Of a summary of the outputs, such as their mean."""


class KindResult(NamedTuple):
    """One kind of learner among those that a model is made of."""

    name: str
    # Its first member in each fold, and the weighted mean of all its members there.
    alone: CrossValidation
    bagged: CrossValidation
    # In the model that predicts new rows.
    weight: float


class Validated(NamedTuple):
    """A model's held-out results, and the model itself for new rows."""

    validation: CrossValidation
    model: Deferred[Any]
    kinds: tuple[KindResult, ...] = ()
