"""Sentences and tables as text for a terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bagging_core.predictor.predictor import Predictor
from bagging_core.terminal.screen import literal

MAX_WIDTH = 100


def predictions_text(predictor: Predictor, notes: Sequence[str]) -> str:
    about = paragraphs([*predictor.description, *predictor.verdict])
    return "\n".join([*about, "", "The new rows", *paragraphs(notes, "  - ")])


def print_text(text: str, written: Sequence[Path]) -> None:
    # A terminal that lacks a character shows its escape instead.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    print(text, flush=True)
    if written:
        print(f"\nWrote {literal(', '.join(map(str, written)))}", flush=True)


def print_json(result: dict[str, object]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False), flush=True)


def paragraphs(sentences: Iterable[str], bullet: str = "") -> Iterator[str]:
    # Piped text stays one line for each note, so that it can be searched.
    width = min(shutil.get_terminal_size((0, 0)).columns, MAX_WIDTH) or 10**9
    for sentence in sentences:
        yield textwrap.fill(
            literal(sentence),
            width,
            initial_indent=bullet,
            subsequent_indent=" " * (len(bullet) or 2),
            break_long_words=False,
            break_on_hyphens=False,
        )


def table_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[literal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *values in cells:
        numbers = (value.rjust(width) for value, width in zip(values, widths[1:], strict=True))
        yield f"  {name.ljust(widths[0])}  {'  '.join(numbers)}".rstrip()
