"""The verdict and the notes on predictions, as text for a terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from bagging_core.analysis.explain.importance import IMPORTANCE_NAMES
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.score_table import kinds_table, score_table
from bagging_core.predictor.predictor import Predictor
from bagging_core.terminal.screen import literal
from bagging_core.wording import METRIC_NAMES, counted, gap_text

MAX_WIDTH = 100
SHOWN_COLUMNS = 10


def verdict_text(analysis: Analysis, prediction_notes: Sequence[str] = ()) -> str:
    scores, task = score_table(analysis), analysis.task
    importance = [
        (
            name,
            gap_text(value.mean, task),
            f"± {gap_text(value.margin, task)}" if np.isfinite(value.margin) else "",
        )
        for name, value in list(analysis.measure_importance().items())[:SHOWN_COLUMNS]
    ]
    size = f"{counted(analysis.rows_used, 'row')}, {counted(len(analysis.used), 'column')} used"
    blocks = [
        [f"{literal(analysis.table.name)}: {size}"],
        _paragraphs(finding.text for finding in analysis.findings),
        [f"Held-out {METRIC_NAMES[task]}", *_table([list(scores), *scores.to_numpy().tolist()])],
        [f"Importance: {IMPORTANCE_NAMES[task]} when a column is shuffled", *_table(importance)],
    ]
    if analysis.kinds:
        kinds = kinds_table(analysis)
        blocks.insert(3, ["The mix", *_table([list(kinds), *kinds.to_numpy().tolist()])])
    for title, notes in (("Notes", analysis.method_notes), ("The new rows", prediction_notes)):
        if notes:
            blocks.append([title, *_paragraphs(notes, "  - ")])
    return "\n\n".join("\n".join(block) for block in blocks)


def predictions_text(predictor: Predictor, notes: Sequence[str]) -> str:
    about = _paragraphs([*predictor.description, *predictor.verdict])
    return "\n".join([*about, "", "The new rows", *_paragraphs(notes, "  - ")])


def print_text(text: str, written: Sequence[Path]) -> None:
    # A terminal that lacks a character shows its escape instead.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    print(text, flush=True)
    if written:
        print(f"\nWrote {literal(', '.join(map(str, written)))}", flush=True)


def print_json(result: dict[str, object]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False), flush=True)


def _paragraphs(sentences: Iterable[str], bullet: str = "") -> Iterator[str]:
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


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[literal(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *values in cells:
        numbers = (value.rjust(width) for value, width in zip(values, widths[1:], strict=True))
        yield f"  {name.ljust(widths[0])}  {'  '.join(numbers)}".rstrip()
