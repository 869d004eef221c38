import numpy as np
import pyarrow as pa
import pytest
from sklearn.linear_model import Ridge

from bagging_core.datasets.texts import FIRST_RUN, Texts, count_words, keys_of, word_spans
from bagging_core.models import text
from tests.support.reviews import reviews


def fitted(cells, y, weights=None, units=None):
    cells, rows = pa.array(list(cells), pa.string()), np.arange(len(y))
    texts, keys = Texts.of(cells), keys_of(cells)
    weights, units = (
        np.ones(len(y)) if weights is None else weights,
        rows if units is None else units,
    )
    return texts, keys, *text.fit_text(texts, keys, np.array(y, float)[:, None], weights, units)


def test_the_first_score_is_ridge_regression_on_tf_idf(monkeypatch):
    monkeypatch.setattr(text, "PENALTIES", np.array([2.0]))
    table, weights = reviews(150), np.random.default_rng(0).uniform(0.5, 2, 150)
    y = (table["liked"] == "yes").to_numpy(float)
    texts, keys, scorer, _ = fitted(table["review"], y, weights)
    phrases = texts.phrases
    terms = (phrases.uses @ phrases.parts).toarray()[:, np.isin(phrases.terms, scorer.terms)]
    norms = np.sqrt(terms @ scorer.rarities**2 + 1)
    X = (terms * scorer.rarities / norms[:, None])[texts.keys.searchsorted(keys)]
    X, y = np.column_stack([X, np.ones(150)]), (y - np.average(y, weights=weights)) / y.std()
    ridge = Ridge(2.0, fit_intercept=False).fit(X, y, weights / weights.mean())
    np.testing.assert_allclose(scorer.encode(keys)[:, 0], ridge.predict(X), atol=0.002)


def test_a_training_rows_scores_do_not_know_its_target():
    y = np.random.default_rng(1).normal(size=400)
    _, keys, scorer, encoded = fitted(reviews()["review"], y)
    assert np.corrcoef(scorer.encode(keys)[:, 1], y)[0, 1] > 0.4
    assert (np.corrcoef(encoded[:, :3].T, y)[3, :3] < 0.12).all()


def test_nor_that_of_its_group():
    cells, y = np.repeat(reviews(100)["review"], 4), np.random.default_rng(1).normal(size=100)
    apart, together = (
        np.corrcoef(fitted(cells, y.repeat(4), units=units)[3][:, 0], y.repeat(4))[0, 1]
        for units in (None, np.arange(400) // 4)
    )
    assert apart > 0.8
    assert together < 0.25


def test_a_text_is_encoded_alike_in_any_company():
    table = reviews()
    _, keys, scorer, _ = fitted(table["review"], table["price"])
    own = Texts.of(pa.array([table["review"][7], "", "something else entirely"]))
    np.testing.assert_allclose(scorer.reading(own).encode(keys[[7]]), scorer.encode(keys[[7]]))
    with pytest.raises(LookupError):
        scorer.encode(own.keys)


def test_no_term_of_a_single_row_is_kept():
    scorer = fitted(["red wine", "red rose", "Zbigniewska wine"], [1, 2, 3])[2]
    name, wine = (Texts.of(pa.array([x])).phrases for x in ("zbigniewska", "WINE"))
    assert not np.isin(name.terms, scorer.terms).any()
    assert np.isin(wine.word_terms, scorer.terms).all()


def test_terms_stay_as_model_files_hold_them():
    terms = Texts.of(pa.array(["Ab 7好"])).phrases.terms
    assert (terms < FIRST_RUN).sum() == 3 + 2 + 1
    assert terms.sum() == 90173036


@pytest.mark.parametrize("cells", [["a"], ["", ""], ["!", "?", "\x1a"], ["same words"] * 30])
def test_texts_with_nothing_to_learn_give_finite_columns(cells):
    assert np.isfinite(fitted(cells, np.ones(len(cells)))[3]).all()


def test_words_are_counted_and_found_in_any_script():
    cells = ("CUST-0042", "ann@example.org", "saw;drill", "很好吃的", "बहुत अच्छा")
    assert list(map(count_words, cells)) == [0, 0, 2, 2, 2]
    cell = "Très bon, 好吃! अच्छा"
    assert [cell[a:b] for a, b in word_spans(cell)] == ["Très", "bon", "好", "吃", "अच्छा"]
