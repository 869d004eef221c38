"""Denoising digits with kernel PCA: one model's pre-images against the mean of bagged ones."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import KernelPCA

from bagging_core.arrays import Floats
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.engine.jobs import Progress, run_batches, silent
from bagging_core.engine.sampling import Bags
from bagging_core.lessons.readings import ensemble_text
from bagging_core.wording import amount, as_written

SIDE = 8
DARKEST = 16
TRAINING_IMAGES, TEST_IMAGES = 400, 200
COMPONENTS, GAMMA, ALPHA = 32, 0.03, 0.001


@dataclass(frozen=True, eq=False)
class Denoised:
    """Images are rows of pixels, from 0 to 1 when clean. No model has seen these ones."""

    # The first image of each digit.
    examples: list[int]
    clean: Floats
    noisy: Floats
    single: Floats
    bagged: Floats
    # Each image's mean squared error under the first 1, 2, ... members: members × images.
    growth: Floats

    def errors(self, images: Floats) -> Floats:
        return ((images - self.clean) ** 2).mean(axis=-1)


def denoise(
    noise: float = 0.25,
    members: int = 20,
    bag: int = TRAINING_IMAGES,
    seed: int = 0,
    progress: Progress = silent,
) -> Denoised:
    """The models are fitted on noisy images only."""
    digits, generator = load(DataSettings("digits")), np.random.default_rng(seed)
    picked = generator.permutation(digits.n_rows)[: TRAINING_IMAGES + TEST_IMAGES]
    clean = digits.X[picked] / DARKEST
    training, noisy = np.split(
        clean + noise * generator.normal(size=clean.shape), [TRAINING_IMAGES]
    )
    clean, labels = clean[TRAINING_IMAGES:], digits.y[picked[TRAINING_IMAGES:]]

    bags = Bags(TRAINING_IMAGES, SIDE**2, members, bag, seed=seed)
    samples = [np.arange(TRAINING_IMAGES), *map(bags.draws, range(members))]
    single, *others = run_batches(
        lambda rows: pre_images(training[rows], noisy), samples, -1, progress, shares_memory=True
    )
    means = np.cumsum(others, axis=0) / np.arange(1, members + 1)[:, None, None]
    examples = np.unique(labels, return_index=True)[1].tolist()
    growth = ((means - clean) ** 2).mean(axis=-1)
    return Denoised(examples, clean, noisy, single, means[-1].copy(), growth)


def pre_images(training: Floats, images: Floats) -> Floats:
    """The images, projected on the training images' main components and mapped back to pixels."""
    model = KernelPCA(
        COMPONENTS, kernel="rbf", gamma=GAMMA, alpha=ALPHA, fit_inverse_transform=True
    ).fit(training)
    return model.inverse_transform(model.transform(images))


def reading(result: Denoised) -> str:
    stages = result.noisy, result.single, result.bagged
    texts = [amount(result.errors(images).mean()) for images in stages]
    noisy, single, bagged = map(as_written, texts)
    change = bagged / single - 1
    verdict = f"{abs(change):.0%} {'less' if change < 0 else 'more'}"
    sentence = (
        f"On {len(result.clean)} new images, one model takes the squared error from {texts[0]} to "
        f"{texts[1]}, and {ensemble_text(len(result.growth), 'model')} to {texts[2]}: "
        f"{'about the same' if abs(change) < 0.02 else verdict}."
    )
    return sentence + " With so little noise, both do harm." * (noisy < min(single, bagged))
