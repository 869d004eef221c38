"""A neural net as a scikit-learn estimator. In an ensemble, all its copies train at once."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bagging_core.arrays import Array, Floats
from bagging_core.jobs import silent
from bagging_core.learners.nets.family import NetFamily
from bagging_core.learners.seam import Training
from bagging_core.sampling import Bags


class Net(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden_layer_sizes": ["array-like", Integral],
        "epochs": [Interval(Integral, 1, None, closed="left"), None],
        "batch_size": [Interval(Integral, 1, None, closed="left"), None],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "device": [str],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (32,),
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float = 0.4,
        alpha: float = 0.02,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.device = device
        self.random_state = random_state

    def _fit_alone(self, X: Floats, y: Array, n_classes: int) -> Self:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        every_row = Bags(len(X), X.shape[1], n_members=1, size=len(X), replace=False, seed=seed)
        self.nets_ = NetFamily(self).fit(Training(X, y, n_classes, every_row, 1, silent))
        return self

    def _output(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.nets_.output(validate_data(self, X, reset=False, dtype=np.float64), 0)


class NetClassifier(ClassifierMixin, Net):
    """A ReLU net trained with Adam on the cross-entropy. It standardises its own inputs.

    `epochs` and `batch_size` follow the number of rows unless they are given. `learning_rate` is
    the peak of a schedule that falls to zero, and each layer divides it by the root of its number
    of inputs. `alpha` weighs half the squared weights against the summed loss. `device` is "cpu"
    or, with the `gpu` extra, "cuda".
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        return self._fit_alone(X, positions, len(self.classes_))

    def predict_proba(self, X: Any) -> Floats:
        return self._output(X)

    def predict(self, X: Any) -> Array:
        positions = self._output(X).argmax(axis=1)
        return self.classes_[positions]


class NetRegressor(RegressorMixin, Net):
    """`NetClassifier` for numbers: the loss is the squared error of the standardised target."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit_alone(X, y.astype(np.float64), 0)

    def predict(self, X: Any) -> Floats:
        return self._output(X)[:, 0]
