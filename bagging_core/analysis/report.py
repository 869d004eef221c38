"""One HTML file that holds a whole analysis and opens without a network."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape
from importlib.resources import files
from itertools import islice

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from bagging_core.analysis.anonymous import binned, without_cells
from bagging_core.analysis.explain.dependence import partial_dependence
from bagging_core.analysis.explain.words import word_effects
from bagging_core.analysis.figures import panels, reasons
from bagging_core.analysis.figures.panels import Panel, calls_panel
from bagging_core.analysis.figures.rows import row_panels
from bagging_core.analysis.result import Analysis
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.exports.markup import TABLE_STYLE, html_table, is_wide
from bagging_core.models.word_flags import FEWEST_TEXTS
from bagging_core.predictor.privacy import FEW_ROWS
from bagging_core.wording import counted, quoted

DEPENDENCE_COLUMNS = 3
WITH_ROWS = "This report quotes single rows of the table. Share it only as you would share those."
WITHOUT_ROWS = "This report holds no single row and no identifier. Its charts are binned."

# The policy lets the browser fetch nothing, whatever the file holds.
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:; \
style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
<p class="origin">{origin} <strong>{kind}</strong></p>
<ul class="findings">{findings}</ul>
{chapters}
<h2>What was done</h2>
<ul>{notes}</ul>
<details><summary>The set-up</summary><pre>{setup}</pre></details>
<script>{plotly}</script>
<script>
for (const chart of document.querySelectorAll("[data-figure]")) {{
  const {{ data, layout }} = JSON.parse(chart.dataset.figure);
  Plotly.newPlot(chart, data, layout, {{ responsive: true, displayModeBar: false }});
}}
</script>
</html>
"""


def report(analysis: Analysis, rows: bool = False, progress: Progress = silent) -> bytes:
    """Only with `rows` does it draw, quote and explain single rows."""
    chapters = _quick_chapters(analysis, rows)
    chapters["Reasons"] = list(_reasons(analysis, rows, part(progress, 0, 0.8 if rows else 1)))
    if rows:
        chapters["Why these rows?"] = list(row_panels(analysis, part(progress, 0.8, 1)))
    return _page(analysis, chapters, rows).encode(errors="replace")


def summary(analysis: Analysis) -> str:
    """The report without rows, and without the parts that need further training."""
    return _page(analysis, _quick_chapters(analysis, False), False)


def _quick_chapters(analysis: Analysis, rows: bool) -> dict[str, list[Panel]]:
    chapters = {
        "Scores": [panels.scores_panel(analysis), *panels.score_panels(analysis)],
        "Errors": panels.error_panels(analysis, rows=rows),
    }
    return chapters | ({"Whom to call": [calls_panel(analysis)]} if analysis.classes else {})


def _page(analysis: Analysis, chapters: dict[str, list[Panel]], rows: bool) -> str:
    findings = (
        f'<li class="{"caution" * x.caution}">'
        f"{escape(x.text if rows else x.without_rows or x.text)}</li>"
        for x in analysis.findings
    )
    origin = (
        f"{analysis.table.name}: {counted(analysis.rows_used, 'row')}, "
        f"{counted(len(analysis.used), 'column')} used. Analysed by Bagging Lab."
    )
    notes = ["Every score is on rows that its model did not train on.", *analysis.method_notes]
    if not rows:
        notes = without_cells(notes, [*analysis.table.columns, *(analysis.classes or ())])
    return _PAGE.format(
        title=escape(f"How well can {quoted(analysis.data.target)} be predicted?"),
        style=files(__package__).joinpath("report.css").read_text() + TABLE_STYLE,
        origin=escape(origin),
        kind=WITH_ROWS if rows else WITHOUT_ROWS,
        findings="".join(findings),
        chapters="\n".join(_chapter(title, own) for title, own in chapters.items()),
        notes="".join(f"<li>{escape(note)}</li>" for note in notes),
        setup=escape(analysis.setup.to_json()),
        plotly=get_plotlyjs(),
    )


def _reasons(analysis: Analysis, rows: bool, progress: Progress) -> Iterator[Panel]:
    yield reasons.importance_panel(analysis, part(progress, 0, 0.2))
    yield reasons.surrogate_panel(analysis, rows)
    if rows:
        # Even without its dots, a map has an island around each odd row.
        yield reasons.boundary_panel(analysis, part(progress, 0.2, 0.3))
    model = analysis.final_model(part(progress, 0.3, 0.8))
    data = analysis.data if rows else binned(analysis.data)
    places = (data.positions[name][0] for name in analysis.importance)
    shown = (place for place in places if not np.isnan(data.X[:, place]).all())
    for place, step in steps(list(islice(shown, DEPENDENCE_COLUMNS)), part(progress, 0.8, 1)):
        if data.features[place].is_text:
            words = word_effects(model, analysis.data, place, FEWEST_TEXTS if rows else FEW_ROWS)
            yield reasons.dependence_panel(analysis, words)
            continue
        X = analysis.data.X.copy()
        X[:, place] = data.X[:, place]
        dependence = partial_dependence(model, replace(data, X=X), place, step)
        yield reasons.dependence_panel(analysis, dependence)
    if rows:
        yield reasons.suspects_panel(analysis)


def _chapter(title: str, own: Iterable[Panel]) -> str:
    return f'<h2>{title}</h2><div class="panels">{"".join(map(_section, own))}</div>'


def _section(panel: Panel) -> str:
    content, body, kind = panel.content, "", ""
    if isinstance(content, pd.DataFrame):
        kind, body = "wide" * is_wide(content), html_table(content)
    elif isinstance(content, str):
        body = f"<pre>{escape(content)}</pre>"
    elif content is not None:
        body = (
            f'<div role="img" aria-label="{escape(panel.title)}" '
            f'style="height: {content["layout"]["height"]}px" '
            f'data-figure="{escape(to_json_plotly(content))}"></div>'
        )
    heading = f"<h3>{escape(panel.title)}</h3><p>{escape(panel.sentence)}</p>"
    return f'<section class="{kind}">{heading}{body}</section>\n'
