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
from bagging_core.analysis.result import Analysis, Finding
from bagging_core.analysis.summary.content import example_what_if
from bagging_core.analysis.summary.markup import STYLE, summary_html
from bagging_core.analysis.summary.what_if import NOT_CAUSE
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
{summary}
{appendix}
</html>
"""
_APPENDIX = """\
<h1 class="appendix">Appendix</h1>
{chapters}
<h2>What was done</h2>
<ul>{notes}</ul>
<details><summary>The set-up</summary><pre>{setup}</pre></details>
<script>{plotly}</script>
<script>
for (const chart of document.querySelectorAll("[data-figure]")) {{
  const {{ data, layout }} = JSON.parse(chart.dataset.figure);
  Plotly.newPlot(chart, data, layout, {{ responsive: true, displayModeBar: false }});
  addEventListener("beforeprint", () => Plotly.relayout(chart, {{ width: 520 }}));
  addEventListener("afterprint", () => Plotly.relayout(chart, {{ width: null, autosize: true }}));
}}
</script>
"""


def report(
    analysis: Analysis, rows: bool = False, title: str = "", progress: Progress = silent
) -> bytes:
    """The summary, and then an appendix. Only with `rows` does it draw and quote single rows."""
    analysis.summarise(part(progress, 0, 0.15))
    chapters = {"Whom to call": [calls_panel(analysis)]} if analysis.classes else {}
    chapters["Reasons"] = list(_reasons(analysis, rows, part(progress, 0.15, 0.8 if rows else 1)))
    if rows:
        chapters["Why these rows?"] = list(row_panels(analysis, part(progress, 0.8, 1)))
    chapters["Scores"] = panels.score_panels(analysis)
    chapters["Errors"] = panels.error_panels(analysis, rows=rows)
    notes = list(analysis.method_notes)
    if not rows:
        notes = without_cells(notes, [*analysis.table.columns, *(analysis.classes or ())])
    others = (x for x in analysis.findings if x not in analysis.summary.findings)
    appendix = _APPENDIX.format(
        chapters="\n".join(_chapter(name, own) for name, own in chapters.items()),
        notes=_findings(others, rows) + "".join(f"<li>{escape(note)}</li>" for note in notes),
        setup=escape(analysis.setup.to_json()),
        plotly=get_plotlyjs(),
    )
    return first_page(analysis, rows, title, appendix).encode(errors="replace")


def first_page(analysis: Analysis, rows: bool = False, title: str = "", appendix: str = "") -> str:
    """Without an appendix, it is what a notebook shows."""
    summary = analysis.summary
    origin = (
        f"{analysis.table.name}: {counted(analysis.rows_used, 'row')}, "
        f"{counted(len(analysis.used), 'column')} used. Analysed by Bagging Lab."
    )
    closing = f'<p class="aside">{NOT_CAUSE}</p>' * bool(summary.drivers or summary.segments)
    if example := example_what_if(analysis):
        closing = f'<h2>What if?</h2><p role="status">{escape(example.sentence)}</p>{closing}'
    return _PAGE.format(
        title=escape(title.strip() or f"What drives {quoted(analysis.data.target)}?"),
        style=files(__package__).joinpath("report.css").read_text() + TABLE_STYLE + STYLE,
        origin=escape(origin),
        kind=WITH_ROWS if rows else WITHOUT_ROWS,
        findings=_findings(summary.findings, rows),
        summary=f'{summary_html(summary)}<div class="summary">{closing}</div>',
        appendix=appendix,
    )


def _findings(findings: Iterable[Finding], rows: bool) -> str:
    return "".join(
        f'<li class="{"caution" if x.caution else "headline" * x.is_headline}">'
        f"{escape(x.text if rows else x.without_rows or x.text)}</li>"
        for x in findings
    )


def _reasons(analysis: Analysis, rows: bool, progress: Progress) -> Iterator[Panel]:
    yield reasons.importance_panel(analysis, part(progress, 0, 0.2))
    # Even without its dots, a map has an island around each odd row.
    if rows and (boundary := reasons.boundary_panel(analysis, part(progress, 0.2, 0.3))):
        yield boundary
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
