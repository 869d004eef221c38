"""Every exercise is run on its page, and comes out as its explanation says."""

import re
from importlib import import_module
from urllib.parse import urlencode

import pytest
from sklearn.datasets import load_breast_cancer

from bagging_core.lessons.averaging.exercises import SHARED_BEANS
from bagging_core.lessons.forests.exercises import STAND_INS
from bagging_core.lessons.playground.exercises import ONE_LABEL, STRAIGHT_LINE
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

    # A result shows only with its scene.
    assert not page.select("Learner", "Decision tree").texts("verdict")
    assert page.click("Set the scene again").settings() == STRAIGHT_LINE.settings
    assert page.texts("verdict") == [verdict]
    assert page.click("Back to my settings").settings() == own
    assert not page.texts("verdict")

    guess(page, STRAIGHT_LINE, "It loses").move("Members", 9)
    assert page.go_to("averaging").settings() == own


def test_edits_stay_with_the_data_that_they_were_made_on():
    own = {"data": "iris", "tool": "flip", "edits": "flip_3,flip_9", "members": "5"}
    page = guess(Page(f"?{urlencode(own)}"), ONE_LABEL, "The ensemble")
    page.app.session_state.settings["edits"] += ",add_0_0_1"
    assert page.run().go_to("averaging").go_to("playground").settings() == own

    # Data that is picked in a scene is the visitor's choice, and gets neither set of edits.
    guess(page, ONE_LABEL, "The ensemble").select("Data", "Wine")
    settings = page.go_to("averaging").go_to("playground").settings()
    assert settings == {"data": "wine", "tool": "flip", "members": "5"}
    assert page.select("Data", "Iris").settings() == own


def test_the_beans_verdict_and_finding_agree_and_stay_above_the_floor():
    page = guess(Page("averaging"), SHARED_BEANS, "About half")
    exact = f"from 1 to {(0.5 + 0.5 / 30) ** 0.5:.2f}"
    assert exact in page.texts("verdict")[0]
    assert exact in page.findings()[0]
    told = re.findall(r"0\.\d\d", page.findings()[0] + page.texts("verdict")[0])
    assert min(told) == f"{0.5**0.5:.2f}"


def test_the_tumours_verdict_explains_the_feature_that_it_shuffles():
    (verdict,) = guess(Page(f"forests?{STAND_INS.scene}"), STAND_INS, "Under 5 points").texts(
        "verdict"
    )
    shuffled, stand_in = re.findall('"(.*?)"', verdict)
    table = load_breast_cancer(as_frame=True).data
    correlations = table.corr()[shuffled].drop(shuffled).abs()
    assert stand_in == correlations.idxmax()
    told = float(re.search(r"correlation of (\d\.\d+)", verdict)[1])
    assert told == pytest.approx(correlations.max(), abs=0.02)
