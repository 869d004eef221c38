"""Every exercise is run on its page, and comes out as its explanation says."""

from importlib import import_module

import pytest

from bagging_core.lessons.playground.exercises import STRAIGHT_LINE
from bagging_core.ui.exercises import Exercise
from bagging_core.ui.navigation import COURSE
from tests.support.pages import Page

ANSWERS = {
    "playground": {
        "one-label": "The single tree",
        "straight-line": "It stays the same",
        "many-members": "It levels off",
    },
    "bags": {"left-out": "A third", "pasting-all": "Just one"},
    "averaging": {"shared-beans": "Over two thirds", "poor-voters": "Less often"},
    "bias_variance": {"stumps": "Most of it stays", "tiny-bags": "The bias"},
    "learners": {"most-gain": "The tree", "best-in-the-end": "No"},
    "forests": {"worse-trees": "Better", "too-few": "Worse", "stand-ins": "Under 5 points"},
    "subspaces": {"best-member": "The vote", "few-genes": "No"},
    "boosting": {"stumps": "Boosting", "many-rounds": "It rises again"},
    "compare": {"few-rows": "No", "rows-or-features": "Half the rows"},
    "beyond_labels": {
        "lone-anomalies": "Most of them",
        "large-bags": "Only a few",
        "one-member": "Worse",
    },
}
EXERCISES = [
    (stop.script, value)
    for stop in COURSE[:-1]
    for value in vars(import_module(f"bagging_core.lessons.{stop.script}.exercises")).values()
    if isinstance(value, Exercise)
]


def guess(page, exercise, answer):
    page.app.button(f"guess-{exercise.key}-{exercise.guesses.index(answer)}").click()
    return page.run()


@pytest.mark.parametrize(
    ("lesson", "exercise"), EXERCISES, ids=[f"{lesson}-{one.key}" for lesson, one in EXERCISES]
)
def test_the_result_bears_out_the_explanation(lesson, exercise):
    page = Page(f"{lesson}?{exercise.scene}")
    assert not page.texts("verdict")
    (verdict,) = guess(page, exercise, ANSWERS[lesson][exercise.key]).texts("verdict")
    print(verdict)
    assert verdict.startswith("<b>Right: ")
    assert verdict.endswith(exercise.reason)


def test_every_lesson_has_two_or_three():
    assert all(2 <= [name for name, _ in EXERCISES].count(stop.script) <= 3 for stop in COURSE[:-1])


def test_a_guess_sets_the_scene_and_the_visitor_gets_their_own_settings_back():
    own = {"data": "spirals", "members": "7"}
    page = guess(Page("?data=spirals&members=7"), STRAIGHT_LINE, "It gains")
    assert page.settings() == STRAIGHT_LINE.settings
    assert page.control("Learner").value == "linear"
    (verdict,) = page.texts("verdict")
    assert 'You guessed "It gains". In fact: it stays the same.' in verdict
    assert verdict.split("One line scores ")[1].split(",")[0] in page.findings()[0]

    # What is computed away from the scene does not judge the guess.
    assert page.select("Learner", "Decision tree").texts("verdict") == [verdict]
    assert page.click("Set the scene again").settings() == STRAIGHT_LINE.settings
    assert page.click("Back to my settings").settings() == own
    assert not page.texts("verdict")

    guess(page, STRAIGHT_LINE, "It loses").move("Members", 9)
    assert page.go_to("averaging").settings() == own | {"members": "9"}
