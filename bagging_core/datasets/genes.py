"""A made-up gene-expression table: few patients, many genes, and a faint signal in some."""

import numpy as np

from bagging_core.datasets.dataset import Dataset, numeric_features

NAME = "Genes (generated)"
PATIENTS, GENES, TELLING = 100, 2_000, 200
CLASSES = ("Type A", "Type B")
# How far apart the types lie on a telling gene, in standard deviations of its noise.
EFFECT = 0.8
# Genes rise and fall together in this many pathways, which have nothing to do with the type.
PATHWAYS, PATHWAY_SHARE = 10, 0.3


def gene_table(n_telling: int = TELLING) -> Dataset:
    """Only the first `n_telling` genes differ between the types. The noise is always the same."""
    generator = np.random.default_rng(0)
    y = generator.permutation(PATIENTS) % len(CLASSES)
    pathways = generator.normal(size=(PATIENTS, PATHWAYS))[:, np.arange(GENES) % PATHWAYS]
    own = generator.normal(size=(PATIENTS, GENES))
    X = np.sqrt(PATHWAY_SHARE) * pathways + np.sqrt(1 - PATHWAY_SHARE) * own
    directions = generator.choice((-1, 1), GENES)[:n_telling]
    X[:, :n_telling] += EFFECT * np.outer(y - 0.5, directions)
    features = numeric_features([f"gene {place + 1}" for place in range(GENES)])
    return Dataset(NAME, np.ascontiguousarray(X), y, features, "tumour", CLASSES)
