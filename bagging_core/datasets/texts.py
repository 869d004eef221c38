"""A column of text: the key that stands for each cell in a matrix, and the terms that it holds.

A phrase is a word, a pair of words or a whole cell. A term is a hash of a phrase, or of a run of
letters in a word. Texts × terms would be large, so it is kept as texts × phrases × terms.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Array, Floats, Ints

# Model files hold terms, so all that makes one must stay as it is.
TERM_BITS, RUN_LENGTHS, MAX_CHARACTERS = 22, (2, 3, 4, 5), 20_000
# Terms from here up are runs of letters.
FIRST_RUN = 2**TERM_BITS
# The keys -1, -2 and so on stand for made-up texts, from which explanations start.
MADE_UP_TEXTS = 16
N_SIZES = 3
# A mark or a character of a script that has no spaces is a word by itself.
_ALONE = r"([^\pL\pN\pM\s]|\p{Han}|\p{Hiragana}|\p{Katakana})"
# The scripts from Thai to Khmer, Japanese and Chinese, and their characters to a word.
_UNSPACED, _WORD_CHARACTERS = (
    re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"),
    2,
)
_PIECE, _LETTER, _OF_CODES = map(re.compile, (r"[^\s,;|]+", r"[^\W\d_]", r"[\d_@]"))
_BASE, _STIR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_BLOCK_BYTES = 2_000_000

# One of SciPy's, which only a table with text needs to import.
Sparse = Any


def keys_of(texts: pa.StringArray) -> Floats:
    """Whole numbers that a float holds exactly, and that depend on the text alone."""
    hashes = pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)
    return (hashes >> np.uint64(12)).astype(np.float64)


def made_up(keys: Floats) -> Floats:
    """In the place of each text, one of the made-up ones."""
    return -1 - keys % MADE_UP_TEXTS


def count_words(cell: str) -> float:
    """Without numbers, codes and addresses."""
    spaced, n_unspaced = _UNSPACED.subn(" ", cell[:MAX_CHARACTERS])
    words = (x for x in _PIECE.findall(spaced) if _LETTER.search(x) and not _OF_CODES.search(x))
    return len(list(words)) + n_unspaced / _WORD_CHARACTERS


def word_spans(cell: str) -> list[tuple[int, int]]:
    """Where each of its words starts and ends. Marks are left out."""
    spans, end = [], 0
    for word in _split(pa.array([cell]))[0].as_py():
        start = cell.index(word, end)
        end = start + len(word)
        spans += [(start, end)] * any(map(str.isalnum, word))
    return spans


def _split(texts: pa.StringArray) -> pa.ListArray:
    """The ends of a list may be empty strings."""
    short = pc.utf8_slice_codeunits(texts, 0, MAX_CHARACTERS)
    return pc.utf8_split_whitespace(pc.replace_substring_regex(short, _ALONE, r" \1 "))


def plain_text(texts: pa.StringArray) -> pa.StringArray:
    """In lower case, and with one way to write each letter."""
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))


@dataclass(frozen=True, eq=False)
class Texts:
    """A column's distinct texts, in the order of their keys."""

    keys: Floats
    cells: pa.StringArray

    @classmethod
    def of(cls, cells: pa.StringArray, keys: Floats | None = None) -> "Texts":
        keys, firsts = np.unique(keys_of(cells) if keys is None else keys, return_index=True)
        return cls(keys, cells.take(firsts))

    def cells_of(self, keys: Floats) -> pa.StringArray:
        return self.cells.take(np.searchsorted(self.keys, keys))

    def only(self, keys: Floats) -> "Texts":
        keys = np.unique(keys[~np.isnan(keys)])
        return Texts(keys, self.cells_of(keys))

    def lengths(self, keys: Floats) -> Floats:
        """In characters, or NaN for a blank."""
        return np.append(pc.utf8_length(self.cells), np.nan)[np.searchsorted(self.keys, keys)]

    @cached_property
    def phrases(self) -> "Phrases":
        return Phrases.of(self.cells)


@dataclass(frozen=True, eq=False)
class Phrases:
    # The first phrases. After them come the pairs, which are these words, and then the cells.
    words: pa.StringArray
    pairs: Ints
    # Texts × phrases, and phrases × terms: the root of how often one holds the other.
    uses: Sparse
    parts: Sparse
    # Ascending.
    terms: Ints
    word_terms: Ints
    # Texts × N_SIZES: the logarithm of the length, and the shares of capitals and of digits.
    sizes: Floats

    @classmethod
    def of(cls, cells: pa.StringArray) -> "Phrases":
        words, word_of, ends = _words_in(cells)
        of_words, of_pairs, of_cells = _hashes(*_code_points(words)), np.empty_like(word_of), []
        for first, last in pairwise(_block_ends(cells)):
            own = of_words[word_of[ends[first] : ends[last]]]
            of_pairs[ends[first] : ends[last]] = _term(own * _STIR + np.roll(own, -1))
            of_cells.append(_term(_hashes(own, np.diff(ends[first : last + 1])) * _STIR))
        # Each word is followed by the pair that it starts or, if it is the last, by its cell.
        filled = np.flatnonzero(np.diff(ends))
        is_pair = np.ones(len(word_of), np.bool_)
        is_pair[ends[filled + 1] - 1] = False
        starts = np.full(FIRST_RUN, -1, np.int32)
        starts[of_pairs[is_pair]] = np.arange(len(word_of), dtype=np.int32)[is_pair]
        pair_terms = np.flatnonzero(starts >= 0)
        pairs = word_of[starts[pair_terms] + [[0], [1]]]
        starts[pair_terms] = len(words) + np.arange(len(pair_terms))
        used = np.column_stack([word_of, starts[of_pairs]])
        used[~is_pair, 1] = len(words) + len(pair_terms) + filled

        own, (owners, runs) = np.concatenate([_term(of_words), pair_terms, *of_cells]), _runs(words)
        terms, term_of = np.unique(np.append(own, runs).astype(np.int32), return_inverse=True)
        owners = np.append(np.arange(len(own)), owners)
        held = np.append(0, np.bincount(owners, minlength=len(own)).cumsum())
        parts = _counted(term_of[np.argsort(owners, kind="stable")], held, len(terms))
        uses = _counted(used.ravel(), 2 * ends, len(own))
        return cls(words, pairs, uses, parts, terms, _term(of_words), _sizes(cells))

    def with_terms(self, terms: Ints, with_cells: bool = True) -> tuple[Sparse, Sparse]:
        """`uses` and `parts` for some of its terms, without the phrases that hold none of them."""
        parts = self.parts[:, np.searchsorted(self.terms, terms)]
        kept = np.flatnonzero(np.diff(parts.indptr))
        kept = kept if with_cells else kept[kept < len(self.words) + self.pairs.shape[1]]
        return self.uses[:, kept], parts[kept]

    def as_words(self, phrases: Ints) -> tuple[Ints, list[str]]:
        """Those that a reader takes for a word, which in a script without spaces a pair is too."""
        n_words, found = len(self.words), {}
        for phrase in phrases[phrases < n_words + self.pairs.shape[1]].tolist():
            own = [phrase] if phrase < n_words else self.pairs[:, phrase - n_words]
            words = [self.words[place].as_py() for place in own]
            if all(map(_UNSPACED.fullmatch, words)) if words[1:] else _LETTER.search(words[0]):
                found[phrase] = "".join(words)
        return np.array(list(found), np.intp), list(found.values())


def _block_ends(cells: pa.StringArray) -> list[int]:
    step = max(1, len(cells) * _BLOCK_BYTES // max(1, cells.nbytes))
    return [*range(0, len(cells) or 1, step), len(cells)]


def _words_in(cells: pa.StringArray) -> tuple[pa.StringArray, Ints, Ints]:
    """The distinct words; each word's place among them; and where each text's words end, from 0."""
    found, counts = [], [np.zeros(1, np.intp)]
    for first, last in pairwise(_block_ends(cells)):
        lists = _split(plain_text(cells[first:last]))
        is_word = pc.not_equal(lists.flatten(), "")
        found.append(lists.flatten().filter(is_word).dictionary_encode())
        owners = pc.list_parent_indices(lists).filter(is_word)
        counts.append(np.bincount(owners.to_numpy(), minlength=len(lists)))
    encoded = pa.chunked_array(found).combine_chunks()
    del found
    # Arrow would keep what it has freed, which NumPy cannot use.
    pa.default_memory_pool().release_unused()
    return encoded.dictionary, encoded.indices.to_numpy(), np.concatenate(counts).cumsum()


def _counted(columns: Ints, ends: Ints, width: int) -> Sparse:
    from scipy.sparse import csr_array

    places = (own.astype(np.int32, copy=False) for own in (columns, ends))
    matrix = csr_array((np.ones(len(columns), np.float32), *places), (len(ends) - 1, width))
    matrix.sum_duplicates()
    np.sqrt(matrix.data, out=matrix.data)
    return matrix


def _sizes(cells: pa.StringArray) -> Floats:
    lengths = pc.utf8_length(cells).to_numpy().clip(1)
    counts = (pc.count_substring_regex(cells, kind).to_numpy() for kind in (r"\p{Lu}", r"\pN"))
    return np.column_stack([np.log(lengths), *(count / lengths for count in counts)])


def _code_points(words: pa.StringArray) -> tuple[Array, Ints]:
    """Of all the words in a row, each between two spaces; and how many each word has."""
    padded = "".join(f" {word} " for word in words.to_pylist())
    points = np.frombuffer(padded.encode("utf-32-le"), "<u4").astype(np.uint64)
    return points, pc.utf8_length(words).to_numpy().astype(np.intp) + 2


def _hashes(values: Array, lengths: Ints) -> Array:
    """A polynomial of each stretch of the values."""
    ends = lengths.cumsum()
    places = np.arange(len(values)) - np.repeat(ends - lengths, lengths)
    powers = np.full(lengths.max(initial=0), _BASE).cumprod()
    sums = np.append(np.uint64(0), (values * powers[places]).cumsum())
    return sums[ends] - sums[ends - lengths]


def _runs(words: pa.StringArray) -> tuple[Ints, Ints]:
    """Each run's word and term. All digits count as one, so that a run shows a number's shape."""
    points, lengths = _code_points(words)
    points[(points >= ord("0")) & (points <= ord("9"))] = ord("0")
    word_of, hashes, owners, terms = np.repeat(np.arange(len(words)), lengths), points, [], []
    for length in RUN_LENGTHS:
        hashes = hashes[:-1] * _BASE + points[length - 1 :]
        is_inside = word_of[: len(hashes)] == word_of[length - 1 :]
        owners.append(word_of[: len(hashes)][is_inside])
        terms.append(FIRST_RUN + _term(hashes[is_inside]))
    return np.concatenate(owners), np.concatenate(terms)


def _term(hashes: Array) -> Ints:
    stirred = (hashes ^ hashes >> np.uint64(31)) * _STIR
    return (stirred >> np.uint64(64 - TERM_BITS)).astype(np.int32)
