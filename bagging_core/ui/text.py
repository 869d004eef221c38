"""Text on a page. All but `idea` and `method` is literal, so it may hold a user's words."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

import streamlit as st

from bagging_core.ui import glossary

DOWNLOAD_ICON = ":material/download:"
_MINUS = re.compile(r"^-(?=\d)")


class Metric(NamedTuple):
    label: str
    value: str
    # Small print after the value, such as its uncertainty.
    detail: str = ""
    help: str = ""


def idea(markdown: str) -> None:
    """What a thing is, before any number. Our own words only; bold ones are in the glossary."""
    st.markdown(glossary.defined(markdown), unsafe_allow_html=True)


def section(question: str, anchor: str) -> None:
    """A heading that a link reaches by `#anchor`."""
    st.header(question, anchor=anchor)


def scored_heading(name: str, score: str, measure: str) -> None:
    st.html(
        f'<h3 class="lab-scored"><span>{escape(name)}</span>'
        f"<span><b>{escape(score)}</b> <small>{escape(measure)}</small></span></h3>"
    )


def finding(sentence: str) -> None:
    """The computed sentence that answers the page's question, and that the eye goes to first."""
    st.html(f'<p class="lab-finding">{escape(sentence)}</p>')


def reading(sentence: str) -> None:
    """A computed sentence that reads any other picture out."""
    st.html(f'<p class="lab-finding" data-plain>{escape(sentence)}</p>')


def heading(user_text: str) -> None:
    st.html(f"<strong>{escape(user_text)}</strong>")


def note(sentence: str) -> None:
    st.html(f'<p class="lab-note">{escape(sentence)}</p>')


def warning(sentence: str) -> None:
    st.html(f'<p class="lab-warning" role="status">{escape(sentence)}</p>')


def problem(sentence: str) -> None:
    st.html(f'<p class="lab-problem" role="alert">{escape(sentence)}</p>')


def marked(pieces: Iterable[tuple[str, float]]) -> None:
    """A user's text, with each piece shaded by its push from -1 to 1."""
    shown = (
        f'<mark class="{"raises" if push > 0 else "lowers"}" style="--push: {abs(push):.2f}">'
        f"{escape(piece)}</mark>"
        if push
        else escape(piece)
        for piece, push in pieces
    )
    st.html(f'<p class="lab-marked" dir="auto" tabindex="0">{"".join(shown)}</p>')


def method(label: str, markdown: str) -> None:
    """Our own formulas and method, one click away."""
    st.expander(label).markdown(markdown)


def download(label: str, content: bytes, file_name: str, **options: Any) -> None:
    """The page does not rerun. For a file that takes long to write, see `work.download`."""
    st.download_button(label, content, file_name, on_click="ignore", icon=DOWNLOAD_ICON, **options)


def metrics(items: Iterable[Metric]) -> None:
    """A row of labelled numbers."""
    signed = (item._replace(value=_MINUS.sub("−", item.value)) for item in items)
    cells = "".join(
        f'<div title="{escape(item.help)}"><dt>{escape(item.label)}</dt>'
        f"<dd><span>{escape(item.value)}</span><small>{escape(item.detail)}</small></dd></div>"
        for item in signed
    )
    st.html(f'<dl class="lab-figures">{cells}</dl>')


def literal(user_text: str) -> str:
    """A user's text for a place that renders Markdown: a label, a caption, a tab or a radio."""
    fence = "`" * (1 + max(map(len, re.findall("`+", user_text)), default=0))
    return f"{fence} {' '.join(user_text.split())} {fence}"


def spoken(user_text: str) -> str:
    """Its words alone, for a hidden label. Screen readers get a label's Markdown as it is typed."""
    return " ".join(re.findall(r"[^\W_]+(?:[-_][^\W_]+)*", user_text)) or "unnamed"


def field_label(user_text: str) -> None:
    """Above a field whose own label is hidden."""
    st.html(f'<p class="lab-label">{escape(user_text)}</p>')
