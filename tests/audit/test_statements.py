import numpy as np
import pytest

from bagging_core.audit.leaks import find_leaks
from bagging_core.audit.preparing import prepare
from bagging_core.tables import TableSetup, read_table
from tests.support.reviews import reviews

RANDOM = np.random.default_rng(0)
TABLE, CHATTER = reviews(), reviews(seed=5)["review"]
IS_LIKED, IS_MOST = TABLE["liked"] == "yes", RANDOM.random(400) < 0.7


def leaks(target="liked", **columns):
    data = prepare(read_table(TABLE.assign(**columns)), TableSetup(target)).dataset
    assert all(data.features[data.positions[name][0]].is_text for name in ("review", "note"))
    return [name for leak in find_leaks(data) for name in leak.columns]


@pytest.mark.parametrize(
    "ending",
    [
        np.where(IS_LIKED, " kept it", " sent it back"),
        np.where(IS_LIKED, " renewed", " not renewed"),
        np.where(IS_LIKED, "", RANDOM.choice([" returned", " refunded", " cancelled"], 400)),
        np.where(IS_LIKED & IS_MOST, " reordered", ""),
    ],
)
def test_a_note_that_states_the_class_is_a_leak(ending):
    assert leaks(note=CHATTER + ending) == ["note"]


def test_a_note_that_is_only_written_for_one_class_is_a_leak():
    assert leaks(note=CHATTER.where(~IS_LIKED)) == ["note"]


@pytest.mark.parametrize("spelling", ["paid ${:,.2f} in 2 parts", "3 of them for {:.0f}"])
def test_a_note_that_states_the_number_is_a_leak(spelling):
    price = TABLE["price"] * 100
    assert leaks("price", price=price, note=CHATTER + " " + price.map(spelling.format)) == ["note"]


def test_a_rating_in_words_is_a_leak():
    stars = RANDOM.choice(5, 400, p=[0.02, 0.08, 0.2, 0.3, 0.4])
    said = np.array([" one", " two", " three", " four", " five"])[stars]
    assert leaks("stars", stars=stars + 1, note=CHATTER + said + " stars") == ["note"]


def test_words_that_only_lean_and_other_figures_are_no_leak():
    note = CHATTER + [f" order {x}" for x in RANDOM.integers(100, size=400)]
    assert leaks(note=note) == leaks("price", note=note) == []
