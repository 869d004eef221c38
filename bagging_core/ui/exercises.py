"""Guess first: a question, the reader's guess, and a scene whose computed result settles it."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import streamlit as st

from bagging_core.ui import assets, settings, text
from bagging_core.ui.server import visitors

Result = TypeVar("Result")

_PAGE = "exercise page"
_keep_in_view = st.components.v2.component(
    "exercise", js=assets.read("exercise.js"), isolate_styles=False
)


class Outcome(NamedTuple):
    # The guess that the result bears out, and the figures that show it.
    guess: str
    evidence: str


@dataclass(frozen=True)
class Exercise(Generic[Result]):
    key: str
    question: str
    guesses: tuple[str, ...]
    # The settings of the scene, as they stand in a link. All others take their defaults.
    scene: str
    # Takes what the page has computed in that scene.
    judge: Callable[[Result], Outcome]
    # Why it comes out so.
    reason: str

    @property
    def settings(self) -> dict[str, str]:
        return dict(parse_qsl(self.scene))


@dataclass(frozen=True)
class _Attempt:
    key: str
    guess: str
    scene: dict[str, str]
    # The visitor's own settings, which they get back, and the data that those were chosen for.
    before: dict[str, str]
    subjects: dict[str, Any]


def ask(exercise: Exercise[Result], result: Result | None) -> None:
    """Put it right under the picture that answers it. `result` is None until that is final."""
    attempt = _attempt()
    question = f":violet[**Guess first.**] {exercise.question}"
    with st.container(key=f"exercise-{exercise.key}", gap="xsmall"):
        if attempt is None or attempt.key != exercise.key:
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
                st.container(key=f"question-{exercise.key}").markdown(question)
                for place, guess in enumerate(exercise.guesses):
                    key = f"guess-{exercise.key}-{place}"
                    st.button(guess, key, on_click=_guess, args=(exercise, guess))
            return
        st.markdown(question)
        is_set = settings.chosen() == attempt.scene
        if is_set and result is not None:
            _show_verdict(attempt.guess, exercise.judge(result), exercise.reason)
        else:
            why = "The result is not in yet" if is_set else "The page now shows something else"
            text.note(f"You guessed: {attempt.guess}. {why}.")
        with st.container(horizontal=True):
            st.button("Back to my settings", on_click=_leave, icon=":material/undo:")
            if is_set:
                _keep_in_view(key="kept-in-view", data=exercise.key, width="content")
            else:
                st.button("Set the scene again", on_click=_guess, args=(exercise, attempt.guess))


def note_page(page: str) -> None:
    """Nothing of a scene follows the visitor to another page, but for a new choice of data."""
    attempt, state = _attempt(), st.session_state
    if attempt and state[_PAGE] != page:
        data = settings.chosen().get("data")
        _leave()
        if data not in (None, attempt.scene.get("data")):
            settings.choose("data", data)
    state[_PAGE] = page


def _attempt() -> _Attempt | None:
    return st.session_state.get(settings.ATTEMPT)


def _guess(exercise: Exercise[Any], guess: str) -> None:
    earlier = _attempt()
    own = (
        (earlier.before, earlier.subjects) if earlier else (settings.chosen(), settings.subjects())
    )
    st.session_state[settings.ATTEMPT] = _Attempt(exercise.key, guess, exercise.settings, *own)
    settings.start_over(exercise.settings)
    visitors.keep_visit()


def _leave() -> None:
    if attempt := st.session_state.pop(settings.ATTEMPT, None):
        settings.start_over(attempt.before, attempt.subjects)


def _show_verdict(guess: str, outcome: Outcome, reason: str) -> None:
    answer = f"{outcome.guess[0].lower()}{outcome.guess[1:]}."
    opening = f"Right: {answer}"
    if guess != outcome.guess:
        opening = f'You guessed "{guess}". In fact: {answer}'
    st.html(
        f'<p class="lab-verdict" role="status"><b>{escape(opening)}</b> '
        f"{escape(outcome.evidence)} {escape(reason)}</p>"
    )
