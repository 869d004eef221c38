"""The summary as HTML without scripts, so that the page, a print and a notebook look alike."""

from html import escape
from importlib.resources import files

from bagging_core.analysis.summary.content import NO_DRIVER, NO_SEGMENT, Summary
from bagging_core.analysis.summary.drivers import Driver
from bagging_core.analysis.summary.segments import Segment, whole_name
from bagging_core.charts import palette
from bagging_core.wording import counted, listed, sentence_case

STYLE = files(__package__).joinpath("summary.css").read_text()


def summary_html(summary: Summary) -> str:
    """All but the findings and the what-if, which the page and the report frame differently."""
    parts = (_trust(summary), _drivers(summary), _segments(summary))
    return f'<div class="summary">{"".join(parts)}</div>'


def _trust(summary: Summary) -> str:
    numbers = "".join(
        f"<div><strong>{escape(x.value)}</strong>{escape(x.meaning)}<small>{escape(x.beside)}</small></div>"
        for x in summary.numbers
    )
    values = [step.value for step in summary.climb]
    low, span = min(values), max(values) - min(values) or 1
    dots = "".join(
        _line(x.name, f"margin-left: {(x.value - low) / span:.1%}; background: {x.colour}", x.text)
        for x in summary.climb
    )
    climb = f'<small>{escape(summary.measure)}</small><div class="bars">{dots}</div>'
    return (
        f'<div class="numbers">{numbers}<div class="climb">{climb}</div></div>'
        f'<p class="aside">{escape(summary.basis)}</p>'
    )


def _drivers(summary: Summary) -> str:
    if not summary.drivers:
        return f"<h2>What drives it?</h2><p>{NO_DRIVER}</p>"
    outcome = summary.outcome
    means = [bar.mean for driver in summary.drivers for bar in driver.bars]
    ends = min([0, *means]), max([0, *means])
    cards = "".join(_driver(k, x, ends) for k, x in enumerate(summary.drivers, 1))
    what = "the rate of one class" if _has_many_classes(summary.drivers[0]) else outcome.name
    return (
        f'<h2>What drives it?</h2><p class="aside">The strongest first. Bars show {escape(what)} '
        f'in the table.</p><div class="drivers">{cards}</div>'
    )


def _has_many_classes(driver: Driver) -> bool:
    return len(driver.outcome.data.classes or ()) > 2


def _driver(rank: int, driver: Driver, ends: tuple[float, float]) -> str:
    outcome, others = driver.outcome, driver.columns[1:]
    subject = "The rate" if outcome.data.classes else "The mean"
    subject = sentence_case(outcome.name) if _has_many_classes(driver) else subject
    bars = "".join(
        _line(x.name, _bar_style(x.mean, *ends), outcome.text(x.mean), x.rows) for x in driver.bars
    )
    twins = f"<small>Together with {escape(listed(others, 3))}</small>" if others else ""
    return (
        f"<div><h3>{rank}. {escape(driver.name)}</h3>{twins}"
        f'<p>{escape(f"{subject} {driver.effect}")}</p><div class="bars">{bars}</div></div>'
    )


def _segments(summary: Summary) -> str:
    segments, outcome = summary.segments, summary.outcome
    if not segments:
        return f"<h2>Who?</h2><p>{NO_SEGMENT}</p>"

    def line(segment: Segment) -> str:
        figures = [
            (f"{len(segment.rows):,}", "rows"),
            (outcome.text(segment.mean), f"against {outcome.text(outcome.mean())}"),
            (outcome.text(segment.confirmed_mean), "in the other half"),
        ]
        if segment.share is not None:
            figures.append((f"{segment.share:.0%}", f"of {whole_name(outcome.data)}"))
        cells = "".join(
            f"<span><strong>{x}</strong><small>{what}</small></span>" for x, what in figures
        )
        return f"<li><strong>{escape(segment.rule)}</strong>{cells}</li>"

    overlap = " Segments can overlap." * (len(segments) > 1)
    return (
        f'<h2>Who?</h2><p class="aside">Where {escape(outcome.name)} is high. Found in half of the '
        f"rows and confirmed in the other half.{overlap}</p>"
        f'<ul class="segments">{"".join(map(line, segments))}</ul>'
    )


def _bar_style(value: float, low: float, high: float) -> str:
    """From zero, on a scale that all drivers share."""
    span = high - low or 1
    start, width = (min(value, 0) - low) / span, abs(value) / span
    return f"margin-left: {start:.1%}; width: {width:.1%}; background: {palette.ENSEMBLE}"


def _line(name: str, style: str, text: str, rows: int = 0) -> str:
    title = escape(f"{name}: {counted(rows, 'row')}" if rows else name)
    return (
        f'<span title="{title}">{escape(name)}</span>'
        f'<span><span class="mark" style="{style}"></span></span><span>{escape(text)}</span>'
    )
