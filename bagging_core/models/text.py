"""Text as a few numbers: linear scores of its terms, flags for common words, and its size.

A training row's scores are cross-fitted, so that they are no better than a new row's.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.datasets.texts import FIRST_RUN, MADE_UP_TEXTS, Phrases, Sparse, Texts

# A term is kept if at least this many training rows have it, and it is among the commonest.
MIN_ROWS, MAX_TERMS = 2, 100_000
# Beside a word, what a run of letters counts.
RUN_WEIGHT = 0.35
PENALTIES, KRYLOV_STEPS = 2.0 ** np.arange(-4, 8), 12
# The scores for each target; see `_scales`. The floors leave every term some weight in them.
N_SCORES, LEAST_LEANING, LEAST_EVIDENCE = 3, 0.02, 0.05
# In squared standard errors: how far a term's rows may lean by chance.
CHANCE = 4
# A word gets a flag only if this many rows have it, and as many do not.
MAX_FLAGS, FLAGGED_ROWS = 32, 20
INNER_FOLDS = 5
KEPT_FITS = 16


@dataclass(frozen=True, eq=False)
class TextScorer:
    # Ascending. For each, its inverse document frequency, and its weight in each score.
    terms: Ints
    rarities: Array
    weights: Array
    offsets: Floats
    # The terms that have a column of 0 and 1.
    flagged: Ints
    # The columns of the made-up texts: the means of equal strata of the training rows.
    typical: Floats
    # The texts that it has read, and their columns. A model file has none.
    keys: Floats = field(default_factory=lambda: np.empty(0))
    table: Array = field(default_factory=lambda: np.empty((0, 1)))

    @property
    def width(self) -> int:
        return self.typical.shape[1]

    def encode(self, keys: Floats) -> Floats:
        encoded = np.full((len(keys), self.width), np.nan)
        is_real, is_made_up = keys >= 0, keys < 0
        places = np.searchsorted(self.keys, keys[is_real])
        if (places == len(self.keys)).any() or (self.keys[places] != keys[is_real]).any():
            raise LookupError("The model was not given these texts to read.")
        encoded[is_real] = self.table[places]
        encoded[is_made_up] = self.typical[(-1 - keys[is_made_up]).astype(np.intp)]
        return encoded

    def reading(self, texts: Texts) -> "TextScorer":
        """One that encodes these texts, and no others."""
        phrases = texts.phrases
        is_held = np.isin(self.terms, phrases.terms)
        uses, parts = phrases.with_terms(self.terms[is_held])
        norms = _norms(uses, parts, self.rarities[is_held].astype(float))
        scores = uses @ (parts @ self.weights[is_held].astype(float)) / norms[:, None]
        columns = scores + self.offsets, _having(phrases, self.flagged), phrases.sizes
        return replace(self, keys=texts.keys, table=np.hstack(columns, dtype=np.float32))

    def sums(self, phrases: Phrases) -> Floats:
        """Texts × targets: the weights of their words and pairs, as the mean over the scores."""
        is_held = np.isin(self.terms, phrases.terms)
        uses, parts = phrases.with_terms(self.terms[is_held], with_cells=False)
        sums = uses @ (parts @ self.weights[is_held])
        return sums.reshape(len(sums), -1, N_SCORES).mean(axis=2)


# One member, the bagged trees and the mix all train on the same folds. They take turns, since a
# fit needs several times the memory of its texts.
_fits: WeakKeyDictionary[Texts, tuple[Lock, dict[bytes, tuple[TextScorer, Array]]]]
_fits = WeakKeyDictionary()


def fit_text(
    texts: Texts, keys: Floats, targets: Floats, weights: Floats, unit_of: Ints
) -> tuple[TextScorer, Array]:
    """The scorer, which has read all of `texts`, and the training rows' columns.

    Rows with the same `unit_of` are cross-fitted together.
    """
    rows = np.flatnonzero(~np.isnan(keys))
    # Rounded, so that a target in other units finds the same fit.
    given = (
        keys[rows],
        _standard(targets[rows], weights[rows]).round(4),
        weights[rows],
        unit_of[rows],
    )
    name = hashlib.sha256(b"".join(own.tobytes() for own in given)).digest()
    turn, kept = _fits.setdefault(texts, (Lock(), {}))
    with turn:
        scorer, scores = kept[name] = kept.pop(name) if name in kept else _fit_text(texts, *given)
        if len(kept) > KEPT_FITS:
            del kept[next(iter(kept))]
    encoded = scorer.encode(keys)
    encoded[rows, : scores.shape[1]] = scores
    return scorer, encoded


def _fit_text(
    texts: Texts, keys: Floats, targets: Floats, weights: Floats, unit_of: Ints
) -> tuple[TextScorer, Floats]:
    phrases, places = texts.phrases, np.searchsorted(texts.keys, keys)
    fold_of = (
        np.random.default_rng(0).permutation(unit_of.max(initial=0) + 1)[unit_of] % INNER_FOLDS
    )
    having = np.bincount(places, minlength=len(texts.keys)) @ _signs(phrases.uses)
    counts = having @ _signs(phrases.parts)
    kept = np.flatnonzero(counts >= MIN_ROWS)
    kept = np.sort(kept[np.argsort(-counts[kept], kind="stable")[:MAX_TERMS]])
    rarities = 1 + np.log((len(keys) + 1) / (counts[kept].clip(max=len(keys)) + 1))
    rarities *= np.where(phrases.terms[kept] >= FIRST_RUN, RUN_WEIGHT, 1)
    rarities = rarities.astype(np.float32)
    uses, parts = phrases.with_terms(phrases.terms[kept])
    uses = uses[places]

    fits = [_ridge(uses, parts, rarities, y, weights, fold_of) for y in targets.T]
    slopes, offsets, scores = (np.hstack(own) for own in zip(*fits, strict=True))
    del uses, parts
    flagged = _common_words(phrases, having[: len(phrases.words)], len(keys))
    scorer = TextScorer(phrases.terms[kept], rarities, slopes, offsets, flagged, np.empty((0, 0)))
    scorer = scorer.reading(texts)
    encoded = np.hstack([scores, scorer.table[places, len(offsets) :]])
    return replace(scorer, typical=_strata(encoded)), scores


def _signs(matrix: Sparse) -> Sparse:
    return type(matrix)((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)


def _standard(targets: Floats, weights: Floats) -> Floats:
    if not len(targets):
        return targets
    centred = targets - np.average(targets, axis=0, weights=weights)
    centred /= np.abs(centred).max(axis=0).clip(np.finfo(float).tiny)
    return centred / centred.std(axis=0).clip(1e-9)


def _norms(uses: Sparse, parts: Sparse, scales: Array) -> Array:
    """Roughly, of each text's terms: as if none occurred twice."""
    return np.sqrt(uses @ (parts @ scales**2) + 1)


def _ridge(
    uses: Sparse, parts: Sparse, rarities: Array, y: Floats, weights: Floats, fold_of: Ints
) -> tuple[Array, Floats, Floats]:
    """The scores' weights and offsets, and each row's scores from the folds that it is not in.

    Each is a ridge regression, under the penalty that its held-out rows prefer.
    """
    if not len(rarities):
        return np.zeros((0, N_SCORES), np.float32), np.zeros(N_SCORES), np.zeros((len(y), N_SCORES))
    # Rows × models: one without each fold, and one with all rows.
    is_held = fold_of[:, None] == np.arange(INNER_FOLDS + 1)
    counts = (~is_held * (weights / weights.mean())[:, None]).astype(np.float32)
    totals, sums = (parts.T @ (uses.T @ x) for x in (counts, counts * y[:, None].astype("f4")))
    norms = _norms(uses, parts, rarities)[:, None]
    scales = np.hstack(_scales(rarities[:, None], totals, sums))
    scales /= np.sqrt(np.mean((_norms(uses, parts, scales) / norms) ** 2, axis=0))
    squares, roots = scales**2, np.sqrt(np.tile(counts, N_SCORES))

    def slopes_of(duals: Array) -> Array:
        return squares * (parts.T @ (uses.T @ (roots * duals / norms)))

    def scores_of(duals: Array) -> Array:
        return uses @ (parts @ slopes_of(duals)) / norms + (roots * duals).sum(axis=0)

    basis, scores, solutions = _krylov(scores_of, roots, roots * y[:, None].astype("f4"))
    duals, held_out = np.empty_like(roots), np.empty((len(y), N_SCORES))
    for score in range(N_SCORES):
        models = score * (INNER_FOLDS + 1) + np.arange(INNER_FOLDS + 1)
        tried = np.empty((len(PENALTIES), len(y)))
        for model, own in zip(models, is_held.T, strict=True):
            tried[:, own] = solutions[:, model] @ scores[model][:, own]
        best = ((tried - y) ** 2 @ weights).argmin()
        held_out[:, score] = tried[best]
        for model in models:
            duals[:, model] = solutions[best, model] @ basis[model]
    slopes = slopes_of(duals).reshape(-1, N_SCORES, INNER_FOLDS + 1)
    offsets = (roots * duals).sum(axis=0, dtype=float).reshape(N_SCORES, -1)
    return slopes[..., -1], offsets[:, -1], held_out


def _scales(rarities: Array, totals: Array, sums: Array) -> list[Array]:
    """Terms × models, for each score. `sums` are of the targets of the rows with each term.

    The first is plain TF-IDF. The second stresses terms whose rows lean far, as naive Bayes does,
    and the third those few that lean beyond chance.
    """
    leaning = np.abs(sums) / (totals + 1) + LEAST_LEANING
    evidence = (sums**2 / (totals + 1) - CHANCE).clip(0) + LEAST_EVIDENCE
    return [rarities * scale for scale in (np.ones_like(totals), leaning, np.sqrt(evidence))]


def _krylov(
    scores_of: Callable[[Array], Array], roots: Array, targets: Array
) -> tuple[Array, Array, Floats]:
    """Lanczos' method for many kernel ridge models at once, each under all the penalties.

    Models × steps × rows: a basis of dual vectors, and the scores that each gives. Penalties ×
    models × steps: the best blends of them.
    """
    basis, scores = np.zeros((2, targets.shape[1], KRYLOV_STEPS, len(targets)), np.float32)
    vectors = targets.T[:, None].copy()
    for step in range(KRYLOV_STEPS):
        sizes, earlier = np.linalg.norm(vectors, axis=2), basis[:, :step]
        # Twice, since once leaves rounding errors along the earlier ones.
        for _ in range(2):
            vectors -= vectors @ earlier.mT @ earlier
        left = np.linalg.norm(vectors, axis=2)
        basis[:, step] = vectors[:, 0] / np.where(left > 1e-4 * sizes, left, np.inf)
        scores[:, step] = scores_of(np.ascontiguousarray(basis[:, step].T)).T
        vectors = (scores[:, step] * roots.T)[:, None]
    kernels = np.array(
        [x * root @ own.T for x, root, own in zip(basis, roots.T, scores, strict=True)]
    )
    systems = kernels + PENALTIES[:, None, None, None] * np.eye(KRYLOV_STEPS)
    return basis, scores, np.linalg.solve(systems, basis @ targets.T[..., None])[..., 0]


def _common_words(phrases: Phrases, counts: Floats, n_rows: int) -> Ints:
    """The terms of the words that divide the rows most evenly, as a list's items do."""
    fewer = np.minimum(counts, n_rows - counts)
    best = np.argsort(-fewer, kind="stable")[:MAX_FLAGS]
    return np.unique(phrases.word_terms[best[fewer[best] >= FLAGGED_ROWS]])


def _having(phrases: Phrases, terms: Ints) -> Array:
    """Texts × terms: 1 where a text has a word with the term."""
    words = np.flatnonzero(np.isin(phrases.word_terms, terms))
    return np.sign(phrases.uses[:, words] @ (phrases.word_terms[words, None] == terms).astype("f4"))


def _strata(encoded: Floats) -> Floats:
    if len(encoded) < MADE_UP_TEXTS:
        return np.full((MADE_UP_TEXTS, encoded.shape[1]), np.nan)
    strata = np.array_split(encoded[np.argsort(encoded[:, 0], kind="stable")], MADE_UP_TEXTS)
    return np.array([np.median(stratum, axis=0) for stratum in strata])
