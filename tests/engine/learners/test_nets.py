import pickle
import tracemalloc
from dataclasses import replace
from importlib.util import find_spec

import array_api_strict
import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.datasets import load_digits, make_friedman1, make_moons
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagging_core import (
    BaggedClassifier,
    BaggedRegressor,
    InputError,
    NetClassifier,
    NetRegressor,
    analyze,
)
from bagging_core.engine.learners.nets import devices
from bagging_core.engine.learners.nets.devices import DEVICES, Device, available_devices
from bagging_core.engine.learners.nets.network import Network
from bagging_core.models.recipe import Recipe
from tests.support.uploads import birds

X, NUMBERS = make_friedman1(120, 5, noise=1, random_state=0)
TARGETS = {0: NUMBERS, 2: (NUMBERS > 14).astype(int), 3: np.digitize(NUMBERS, [12, 17])}
GROUPS = np.sqrt(np.arange(120)).astype(int)
# Its second device, like a GPU, refuses to mix with arrays in main memory.
STRICT = Device(
    "array_api_strict", array_api_strict.Device("device1"), array_api_strict.Device(), 2**18
)


def bagged(n_classes, members=5, net=None, **settings):
    kind, learner = (
        (BaggedClassifier, NetClassifier) if n_classes else (BaggedRegressor, NetRegressor)
    )
    return kind(learner(**net or {}), members, random_state=0, **settings)


def outputs(model, rows=X):
    return model.committee_.outputs(rows)


def loss_by_hand(network, weights, inputs, labels):
    signal, start = inputs[:-1], 0
    for depth, (units, fan_in) in enumerate(network.shapes):
        layer = weights[start : (start := start + units * fan_in)].reshape(units, fan_in)
        signal = layer[:, :-1] @ (np.maximum(signal, 0) if depth else signal) + layer[:, -1:]
    if not network.n_classes:
        return np.mean((signal[0] - labels) ** 2) / 2
    scores = np.vstack([0 * signal, signal]) if network.n_classes == 2 else signal
    return -log_softmax(scores, axis=0)[labels, np.arange(len(labels))].mean()


@pytest.mark.parametrize("hidden", [(4,), (1,), (4, 3)])
@pytest.mark.parametrize("n_classes", TARGETS)
def test_gradients_equal_finite_differences(n_classes, hidden):
    network, generator = Network(3, hidden, n_classes), np.random.default_rng(0)
    weights = generator.normal(size=(2, network.n_weights))
    inputs = np.concatenate([generator.normal(size=(2, 3, 9)), np.ones((2, 1, 9))], axis=1)
    labels = generator.integers(0, n_classes or 5, (2, 9))
    targets = np.eye(3)[labels].mT if n_classes == 3 else 1.0 * labels[:, None]
    found = network.gradient(DEVICES["cpu"].xp, weights, inputs, targets)
    for member in range(2):
        up, down = (
            [
                loss_by_hand(network, weights[member] + nudge, inputs[member], labels[member])
                for nudge in sign * 1e-6 * np.eye(network.n_weights)
            ]
            for sign in (1, -1)
        )
        np.testing.assert_allclose(found[member], np.subtract(up, down) / 2e-6, atol=1e-6)


@parametrize_with_checks([NetClassifier(8, epochs=20), NetRegressor(8, epochs=20)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["moons", "digits", "friedman"])
@pytest.mark.slow
def test_as_accurate_as_scikit_learn(name):
    features, y = {
        "moons": lambda: make_moons(1700, noise=0.3, random_state=0),
        "digits": lambda: load_digits(return_X_y=True),
        "friedman": lambda: make_friedman1(1700, noise=1, random_state=0),
    }[name]()
    is_regression = name == "friedman"
    split = train_test_split(
        scale(features), scale(y) if is_regression else y, train_size=300, random_state=0
    )
    kind, net = (
        (BaggingRegressor, MLPRegressor) if is_regression else (BaggingClassifier, MLPClassifier)
    )
    theirs = kind(
        net(hidden_layer_sizes=32, learning_rate_init=0.02, max_iter=300), 8, random_state=0
    )
    scores = [
        m.fit(*split[::2]).score(*split[1::2]) for m in (bagged(not is_regression, 8), theirs)
    ]
    assert scores[0] > scores[1] - 0.015 > 0.8


@pytest.mark.parametrize("subspace", [1.0, 3])
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("n_classes", TARGETS)
def test_a_member_depends_only_on_the_seed_and_its_number(n_classes, groups, subspace, monkeypatch):
    y, net = TARGETS[n_classes], {"epochs": 5}
    few = bagged(n_classes, 3, net, max_features=subspace, n_jobs=1).fit(X, y, groups=groups)
    monkeypatch.setitem(DEVICES, "cpu", replace(DEVICES["cpu"], cells=2**12))
    many = bagged(n_classes, 9, net, max_features=subspace, n_jobs=2).fit(X, y, groups=groups)
    weights = [model.committee_.members.weights[:3] for model in (few, many)]
    np.testing.assert_array_equal(*weights)
    np.testing.assert_allclose(many.committee_.only(range(3)).outputs(X), outputs(few), rtol=1e-12)


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
def test_a_member_learns_nothing_from_targets_outside_its_bag(groups):
    model = bagged(0).fit(X, NUMBERS, groups=groups)
    changed = np.where(model.bags_.left_out(range(2, 3))[0], 1e6, NUMBERS)
    other = clone(model).fit(X, changed, groups=groups)
    before, after = (m.committee_.members.answers(X, range(5)) for m in (model, other))
    assert [np.array_equal(*pair) for pair in zip(before, after, strict=True)][1:4] == [0, 1, 0]


@pytest.mark.parametrize("groups", [None, np.array([0, 0, 0, 0, 1, 2, 2, 3])])
def test_a_row_counts_as_often_as_it_was_drawn(groups):
    # With nothing to go by, the best that a member can give is the class's share of its bag.
    blank, y = np.zeros((8, 1)), np.array([0, 0, 0, 1, 1, 1, 0, 1])
    model = bagged(2, 12, {"epochs": 600, "learning_rate": 0.02}).fit(blank, y, groups=groups)
    shares = [model.committee_.members.output(blank[:1], k)[0, 1] for k in range(12)]
    np.testing.assert_allclose(shares, [y[r].mean() for r in model.estimators_samples_], atol=0.02)


def test_a_member_reads_only_its_own_features():
    model = bagged(0, 6, max_features=2).fit(X, 3 * X[:, 0])
    for member, features in enumerate(model.estimators_features_):
        blanked = np.where(np.isin(np.arange(5), features), X, 0)
        found = model.committee_.members.output(blanked, member)
        np.testing.assert_array_equal(found, model.committee_.members.output(X, member))
        assert (np.abs(found[:, 0] - 3 * X[:, 0]).mean() < 0.1) == (0 in features)


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e200, 0), (1, 1.7e9)])
def test_any_scale_of_target_and_features(factor, shift):
    model = bagged(0).fit(X * min(factor, 1e100) + shift, NUMBERS * factor + shift)
    found = (model.predict(X * min(factor, 1e100) + shift) - shift) / factor
    assert np.mean((found - NUMBERS) ** 2) < 0.1 * NUMBERS.var()


@pytest.mark.parametrize("n_classes", TARGETS)
def test_a_row_gets_the_same_output_alone_and_after_pickling(n_classes):
    model = bagged(n_classes, net={"hidden_layer_sizes": (8, 8)}).fit(X, TARGETS[n_classes])
    restored = pickle.loads(pickle.dumps(model))
    alone = np.vstack([outputs(restored, row[None]) for row in X[:40]])
    np.testing.assert_allclose(alone, outputs(model)[:40], rtol=1e-11, atol=1e-11)
    assert np.isfinite(outputs(model, X * 1e200)).all()


@pytest.mark.slow
def test_memory_does_not_grow_with_members_times_rows():
    features, y = make_moons(20_000, noise=0.3, random_state=0)
    model = bagged(2, 2, {"epochs": 1}, n_jobs=1).fit(features, y).set_params(n_estimators=400)
    tracemalloc.start()
    accuracy = model.fit(features, y).score(features, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # All hidden activations together would take 1 GB.
    assert peak < 60e6
    assert accuracy > 0.88


def test_progress_rises_to_one(monkeypatch):
    monkeypatch.setitem(DEVICES, "cpu", replace(DEVICES["cpu"], cells=2**12))
    seen = []
    bagged(2, 8, {"epochs": 1}).fit(X, TARGETS[2], progress=seen.append)
    assert len(seen) > 2 and seen == sorted(seen) and seen[-1] == 1


def assert_cuda_matches_the_cpu(n_classes, subspace):
    # Few steps, because differences in rounding grow during training.
    net = {"hidden_layer_sizes": (8, 8), "epochs": 2}
    cpu, cuda = (
        bagged(n_classes, 4, {**net, "device": device}, max_features=subspace).fit(
            X, TARGETS[n_classes], groups=GROUPS
        )
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(outputs(cuda), outputs(cpu), rtol=1e-3, atol=1e-3)
    return cuda


@pytest.mark.parametrize("subspace", [1.0, 3])
@pytest.mark.parametrize("n_classes", TARGETS)
@pytest.mark.parametrize("library", ["array_api_strict", "torch"])
def test_the_same_code_on_another_array_library(library, n_classes, subspace, monkeypatch):
    pytest.importorskip(library)
    stand_in = replace(DEVICES["cuda"], place="cpu") if library == "torch" else STRICT
    with monkeypatch.context() as patch:
        patch.setitem(DEVICES, "cuda", stand_in)
        patch.setattr(devices, "_has_gpu", lambda: True)
        model = assert_cuda_matches_the_cpu(n_classes, subspace)
        assert model.committee_.members.device is stand_in
        stored, expected = pickle.dumps(model), outputs(model)
    monkeypatch.setattr(devices, "_has_gpu", lambda: False)
    np.testing.assert_allclose(outputs(pickle.loads(stored)), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.skipif("cuda" not in available_devices(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("subspace", [1.0, 3])
@pytest.mark.parametrize("n_classes", TARGETS)
def test_a_gpu_gives_the_results_of_the_cpu(n_classes, subspace):
    assert_cuda_matches_the_cpu(n_classes, subspace)


@pytest.mark.skipif("cuda" in available_devices(), reason="this machine has a GPU")
def test_asking_for_a_missing_gpu():
    cause = "no CUDA GPU" if find_spec("torch") else "needs PyTorch with CUDA"
    with pytest.raises(InputError, match=cause):
        Recipe("net", device="cuda").ensemble("regression").fit(X, NUMBERS)


def test_the_cpu_never_imports_pytorch(python, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('imported')")
    script = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from bagging_core import NetRegressor;"
        "NetRegressor(epochs=1).fit([[0], [1]], [0, 1]).predict([[2]])"
    )
    python("-c", script)


@pytest.mark.parametrize(
    ("net", "cause"),
    [
        ({"device": "tpu"}, "cpu, cuda"),
        ({"hidden_layer_sizes": ()}, "hidden_layer_sizes"),
        ({"hidden_layer_sizes": (8, 0)}, "hidden_layer_sizes"),
        ({"epochs": 0}, "epochs"),
        ({"learning_rate": 1e30}, "overflowed"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_settings_are_named(net, cause):
    with pytest.raises(ValueError, match=cause):
        bagged(0, net=net).fit(X, NUMBERS)


def test_missing_values_are_refused():
    gaps = np.where(X > 0.9, np.nan, X)
    with pytest.raises(ValueError, match="NaN"):
        bagged(0).fit(gaps, NUMBERS)
    with pytest.raises(ValueError, match="NaN"):
        bagged(0).fit(X, NUMBERS).predict(gaps)


def test_a_recipe_sets_the_layers():
    assert Recipe("net", 8, layers=2).member("regression").hidden_layer_sizes == (8, 8)
    with pytest.raises(InputError, match="layers"):
        analyze(birds(), "species", learner="net", layers=3)
