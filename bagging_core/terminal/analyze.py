"""Runs `bagging-lab analyze`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagging_core.analysis.decisions import Stakes
from bagging_core.analysis.explain.importance import IMPORTANCE_NAMES
from bagging_core.analysis.report import report
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scenarios import screen
from bagging_core.analysis.score_table import kinds_table, score_table
from bagging_core.analysis.script import script
from bagging_core.analysis.setup import Setup
from bagging_core.analysis.summary.content import example_what_if
from bagging_core.analysis.summary.what_if import NOT_CAUSE
from bagging_core.analysis.verdict import judge
from bagging_core.audit.preparing import prepare
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.ensemble.warmup import compiling_mix_meanwhile
from bagging_core.engine.jobs import part
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import rarest_class
from bagging_core.evaluation.residuals import LEVEL, check_level
from bagging_core.exports.saving import saving
from bagging_core.models.recipe import Recipe
from bagging_core.predictor.privacy import rows_warning
from bagging_core.predictor.reasons import check_count
from bagging_core.predictor.threshold import Threshold, check_class
from bagging_core.stored import from_plain, to_plain
from bagging_core.tables import Ambiguity, ReadOptions, Schema, Table, read_table
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.terminal.flags import Flags
from bagging_core.terminal.predict import (
    check_forecast,
    sentences,
    write_forecast,
    write_predictions,
    write_table,
)
from bagging_core.terminal.printing import paragraphs, print_json, print_text, table_lines
from bagging_core.terminal.running import check_outputs
from bagging_core.terminal.screen import literal, progress_line
from bagging_core.wording import METRIC_NAMES, counted, gap_text

SHOWN_COLUMNS = 10
_INPUTS = ("file", "predict", "setup")
_STAKES = ("hit", "false_alarm", "miss", "budget")
_OUTPUTS = ("output", "ranked", "report", "script", "save_setup", "save_model")


def run(flags: Flags) -> None:
    _check(flags)
    with _workers(flags.get("scheduler")), compiling_mix_meanwhile():
        _analyse(flags)


def _check(flags: Flags) -> None:
    if "forecast" in flags:
        check_forecast(flags)
    elif ("predict" in flags) != ("output" in flags):
        raise InputError("--predict NEW and --output OUT.csv go together.")
    if "predict_sheet" in flags and "predict" not in flags:
        raise InputError("--predict-sheet names a sheet of the file to --predict; give both.")
    if "report_rows" in flags and "report" not in flags:
        raise InputError("--report-rows adds single rows to a --report; give both.")
    if "title" in flags and "report" not in flags:
        raise InputError("--title names a --report; give both.")
    if "reasons" in flags and not flags.keys() & {"predict", "ranked"}:
        raise InputError("--reasons adds to the rows of --predict or of --ranked; give one.")
    if "positive" in flags and not flags.keys() & {"threshold", "ranked", *_STAKES}:
        raise InputError("--positive names the class of a --threshold, of costs or of --ranked.")
    if "threshold" in flags and flags.keys() & _STAKES:
        raise InputError("Costs or a budget choose the threshold. Leave out --threshold.")
    if "by" in flags and "predict" not in flags:
        raise InputError("--by splits the total of --predict; give both.")
    if "level" in flags and not flags.keys() & {"predict", "forecast"}:
        raise InputError("--level sets the intervals of --predict or of --forecast; give one.")
    check_level(flags.get("level", LEVEL))
    check_count(flags.get("reasons", 0))
    check_outputs(flags, _OUTPUTS, _INPUTS)


def _workers(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from bagging_core.cluster import on_cluster

    return on_cluster(address)


def _analyse(flags: Flags) -> None:
    quiet, setup = flags["quiet"], _setup(flags)
    with progress_line("Reading", quiet) as progress:
        reading = part(progress, 0, 0.4)
        table = read_table(flags["file"], "", setup.reading, reading, target=setup.table.target)
        prepared = prepare(table, setup.table, part(progress, 0.4, 0.8))
        screening = screen(prepared, part(progress, 0.8, 1))
        new_rows = None
        if "predict" in flags:
            # Before the long work, which a missing column would waste.
            new_rows = _new_rows(flags, screening.schema, setup.reading)
    setup = _with_rule(setup, flags, screening.data)
    with progress_line("Training and testing", quiet) as progress:
        analysis = judge(table, screening, setup, progress)
    notes = _write_forecast(flags, analysis) if "forecast" in flags else []
    with progress_line("Measuring importance", quiet) as progress:
        analysis.measure_importance(progress)
    with progress_line("Finding what drives it", quiet) as progress:
        analysis.summarise(progress)
    if new_rows:
        with progress_line("Training on every row", quiet) as progress:
            predictor = analysis.predictor(progress)
        notes = sentences(write_predictions(predictor, new_rows, flags))
    elif "ranked" in flags:
        notes = _write_own_ranking(flags, analysis)
    for path, content in _results(flags, analysis).items():
        with saving(path) as stream:
            stream.write(content)
    if "save_model" in flags and (warning := rows_warning(analysis.predictor())):
        print(f"bagging-lab: {warning}", file=sys.stderr)
    if "json" in flags:
        print_json(analysis.to_dict() | ({"prediction_notes": notes} if notes else {}))
    else:
        print_text(verdict_text(analysis, notes), [flags[x] for x in _OUTPUTS if x in flags])


def _write_forecast(flags: Flags, analysis: Analysis) -> list[str]:
    with progress_line("Forecasting", flags["quiet"]) as progress:
        forecaster, schema = analysis.backtest(progress).forecaster, analysis.screening.schema
    found = forecaster.forecast(schema, flags["forecast"], flags.get("level", LEVEL))
    return write_forecast(found, flags, analysis.table)


def _write_own_ranking(flags: Flags, analysis: Analysis) -> list[str]:
    classes = analysis.classes or ()
    position = classes.index(flags.get("positive", classes[analysis.positive]))
    ranked = analysis.held_out_rows().ranked(position)
    if count := flags.get("reasons"):
        with progress_line("Finding reasons", flags["quiet"]) as progress:
            ranked = ranked.with_reasons(
                analysis.ranked_reasons(position, count, progress=progress)
            )
    write_table(flags["ranked"], ranked, flags["quiet"])
    return ranked.sentences


def _new_rows(flags: Flags, schema: Schema, first: ReadOptions) -> Table:
    own = ReadOptions(sheet=flags.get("predict_sheet"))
    try:
        return read_new_rows(schema, flags["predict"], first, own=own)
    except Ambiguity as doubt:
        option = "predict_sheet" if doubt.option == "sheet" else doubt.option
        raise Ambiguity(f"{flags['predict']}: {doubt}", option, doubt.choices) from doubt


def _setup(flags: Flags) -> Setup:
    def given(kind: Any) -> Flags:
        return {field.name: flags[field.name] for field in fields(kind) if field.name in flags}

    setup = Setup.load(flags["setup"]) if "setup" in flags else Setup()
    names = ("target", "task", "group", "time", "question", "weight", "keep_extremes", "keep_codes")
    choices = {name: flags.get(name) for name in names}
    table = setup.table
    for column in flags.get("use", ()):
        table = table.with_role(column, "feature")
    for column, kind in flags.get("kind", ()):
        table = table.with_kind(column, kind)
    for column, code in flags.get("missing", ()):
        table = table.with_missing_code(column, code)
    table = replace(table, verbatim=(*table.verbatim, *flags.get("verbatim", ())))
    reading = from_plain(ReadOptions, to_plain(setup.reading) | given(ReadOptions), "set-up")
    setup = replace(setup, reading=reading, table=table)
    model = given(Recipe) | {name: flags[name] for name in ("effort", "metric") if name in flags}
    return setup.with_model(model).with_table(flags.get("ignore", ()), **choices)


def _with_rule(setup: Setup, flags: Flags, data: Dataset) -> Setup:
    """With the threshold, the costs or the budget that the flags give."""
    label = flags.get("positive", data.classes[rarest_class(data)] if data.classes else "")
    amounts = {name: flags[name] for name in _STAKES if name in flags}
    if amounts or "ranked" in flags:
        check_class(label, data.target, data.classes)
    if amounts:
        return replace(
            setup, threshold=None, stakes=from_plain(Stakes, {"class": label, **amounts}, "stakes")
        )
    if "threshold" in flags:
        return replace(setup, threshold=Threshold(label, flags["threshold"]), stakes=None)
    return setup


def _results(flags: Flags, analysis: Analysis) -> dict[Path, bytes]:
    """The content of each of the other files."""
    files = {}
    if "report" in flags:
        with progress_line("Writing the report", flags["quiet"]) as progress:
            files[flags["report"]] = report(
                analysis, "report_rows" in flags, flags.get("title", ""), progress
            )
    if "script" in flags:
        files[flags["script"]] = script(analysis, str(flags["file"]))
    if "save_setup" in flags:
        files[flags["save_setup"]] = analysis.setup.to_json().encode()
    if "save_model" in flags:
        with progress_line("Training on every row", flags["quiet"]) as progress:
            files[flags["save_model"]] = analysis.model_file(progress)
    return files


def _summary_blocks(analysis: Analysis) -> Iterator[Iterable[str]]:
    summary = analysis.summary
    numbers = (f"{x.value} {x.meaning} ({x.beside})." for x in summary.numbers)
    yield paragraphs(finding.text for finding in summary.findings)
    yield [*paragraphs(numbers, "  - "), *paragraphs([summary.basis])]
    yield ["What drives it?", *paragraphs(summary.driver_sentences, "  - ")]
    yield ["Who?", *paragraphs(summary.segment_sentences, "  - ")]
    if example := example_what_if(analysis):
        yield ["What if?", *paragraphs([example.sentence], "  - ")]
    if summary.drivers or summary.segments:
        yield [NOT_CAUSE]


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
        *_summary_blocks(analysis),
        paragraphs(x.text for x in analysis.findings if x not in analysis.summary.findings),
        [
            f"Held-out {METRIC_NAMES[task]}",
            *table_lines([list(scores), *scores.to_numpy().tolist()]),
        ],
        [
            f"Importance: {IMPORTANCE_NAMES[task]} when a column is shuffled",
            *table_lines(importance),
        ],
    ]
    if analysis.kinds:
        kinds = kinds_table(analysis)
        blocks.insert(-1, ["The mix", *table_lines([list(kinds), *kinds.to_numpy().tolist()])])
    for title, notes in (("Notes", analysis.method_notes), ("The new rows", prediction_notes)):
        if notes:
            blocks.append([title, *paragraphs(notes, "  - ")])
    return "\n\n".join("\n".join(block) for block in blocks)
