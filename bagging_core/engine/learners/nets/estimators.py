"""A neural net as a scikit-learn estimator. In an ensemble, all its copies train at once."""

from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval

from bagging_core.engine.learners.nets.training import NetFamily
from bagging_core.engine.learners.standalone import (
    Standalone,
    StandaloneClassifier,
    StandaloneRegressor,
)


class Net(Standalone):
    family = NetFamily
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


class NetClassifier(StandaloneClassifier, Net):
    """A ReLU net trained with Adam on the cross-entropy. It standardises its own inputs.

    `epochs` and `batch_size` follow the number of rows unless they are given. `learning_rate` is
    the peak of a schedule that falls to zero, and each layer divides it by the root of its number
    of inputs. `alpha` weighs half the squared weights against the summed loss. `device` is "cpu"
    or, with the `gpu` extra, "cuda".
    """


class NetRegressor(StandaloneRegressor, Net):
    """`NetClassifier` for numbers: the loss is the squared error of the standardised target."""
