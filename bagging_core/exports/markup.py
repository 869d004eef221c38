"""A table as HTML, with every cell literal."""

from collections.abc import Iterable
from html import escape

import pandas as pd

# Colours come from the text around it, so it suits the report and both of the page's themes.
TABLE_STYLE = """
.verdict-table { max-height: 26rem; overflow: auto; }
.verdict-table table { width: 100%; border-collapse: collapse; font-size: 0.9rem; }
.verdict-table :is(th, td) {
  padding: 0.3rem 0.9rem 0.3rem 0;
  border-bottom: 1px solid color-mix(in srgb, currentColor 15%, transparent);
  text-align: left;
  font-variant-numeric: tabular-nums;
  overflow-wrap: normal;
}
.verdict-table.wide :is(th, td) { white-space: nowrap; }
@media print { .verdict-table { max-height: none; } }
"""
WIDE_COLUMNS = 6
LONGEST_CELL = 120


def is_wide(frame: pd.DataFrame) -> bool:
    return frame.shape[1] >= WIDE_COLUMNS


def html_table(frame: pd.DataFrame) -> str:
    rows = [_row("th", frame), *(_row("td", row) for row in frame.itertuples(index=False))]
    kind = "verdict-table wide" if is_wide(frame) else "verdict-table"
    # The keyboard can scroll only what it can focus.
    return f'<div class="{kind}" tabindex="0"><table>{"".join(rows)}</table></div>'


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = (f"{cell:.10g}" if isinstance(cell, float) else str(cell) for cell in cells)
    short = (text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…" for text in texts)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in short)}</tr>"
