"""Runs `bagging-lab analyze`."""

import json
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.decisions import Stakes, check_class
from bagging_core.analysis.report import report
from bagging_core.analysis.scenarios import screen
from bagging_core.analysis.script import script
from bagging_core.analysis.setup import Setup
from bagging_core.analysis.verdict import judge
from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import rarest_class
from bagging_core.exports.saving import saving
from bagging_core.exports.spreadsheet import check_table_name, write_rows
from bagging_core.jobs import part
from bagging_core.modelling.recipe import Recipe
from bagging_core.predictor.predictor import Predictions
from bagging_core.predictor.reasons import check_count
from bagging_core.predictor.threshold import Threshold
from bagging_core.stored import from_plain, to_plain
from bagging_core.tables import Ambiguity, ReadOptions, Schema, Table, prepare, read_table
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.terminal.files import check_outputs
from bagging_core.terminal.printing import verdict_text
from bagging_core.terminal.screen import literal, progress_line
from bagging_core.wording import counted

Flags = dict[str, Any]

_INPUTS = ("file", "predict", "setup")
_STAKES = ("hit", "false_alarm", "miss", "budget")
_OUTPUTS = ("output", "ranked", "report", "script", "save_setup")
_SWITCHES = {
    ("day_first", False): "--month-first",
    ("header", False): "--no-header",
    ("same_unit", False): "--no-same-unit",
}


def run(arguments: Namespace) -> None:
    flags: Flags = {"quiet": False, **vars(arguments)}
    try:
        _check(flags)
        with _workers(flags.get("scheduler")):
            _analyse(flags)
    except Ambiguity as doubt:
        ways = (f"{_flag(doubt.option, value)} ({way})" for way, value in doubt.choices.items())
        raise InputError(f"{doubt} Add {' or '.join(ways)}.") from doubt
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        sys.stdout = None
    except OSError as error:
        raise InputError(f"{error.filename or 'A file'}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError("There is not enough memory for this table.") from error


def _check(flags: Flags) -> None:
    if ("predict" in flags) != ("output" in flags):
        raise InputError("--predict NEW and --output OUT.csv go together.")
    if "predict_sheet" in flags and "predict" not in flags:
        raise InputError("--predict-sheet names a sheet of the file to --predict; give both.")
    if "reasons" in flags and not flags.keys() & {"predict", "ranked"}:
        raise InputError("--reasons adds to the rows of --predict or of --ranked; give one.")
    check_count(flags.get("reasons", 0))
    check_table_name(flags.get("output", ""))
    check_table_name(flags.get("ranked", ""))
    if "positive" in flags and not flags.keys() & {"threshold", "ranked", *_STAKES}:
        raise InputError("--positive names the class of a --threshold, of costs or of --ranked.")
    if "threshold" in flags and flags.keys() & _STAKES:
        raise InputError("Costs or a budget choose the threshold. Leave out --threshold.")
    outputs = {_flag(name): flags[name] for name in _OUTPUTS if name in flags}
    check_outputs(outputs, [flags[name] for name in _INPUTS if name in flags])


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
    with progress_line("Measuring importance", quiet) as progress:
        analysis.measure_importance(progress)
    predictions = _predict(flags, analysis, new_rows) if new_rows else None
    notes = []
    if predictions:
        notes = [f"Predicted {counted(predictions.table.n_rows, 'row')}.", *predictions.sentences]
    if path := flags.get("ranked"):
        classes = analysis.classes or ()
        position = classes.index(flags.get("positive", classes[analysis.positive]))
        ranked = (predictions or analysis.held_out_rows()).ranked(position)
        if flags.get("reasons") and not predictions:
            with progress_line("Finding reasons", quiet) as progress:
                reasons = analysis.ranked_reasons(position, flags["reasons"], progress=progress)
            ranked, notes = ranked.with_reasons(reasons), [reasons.note]
        with saving(path) as stream:
            write_rows(stream, ranked.table, [ranked.added], path)
    for path, content in _results(flags, analysis).items():
        with saving(path) as stream:
            stream.write(content)
    files = [flags[name] for name in _OUTPUTS if name in flags]
    if "json" in flags:
        result = analysis.to_dict() | ({"prediction_notes": notes} if notes else {})
        print(json.dumps(result, indent=2, allow_nan=False), flush=True)
    else:
        # A terminal that lacks a character shows its escape instead.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        print(verdict_text(analysis, notes), flush=True)
        if files:
            print(f"\nWrote {literal(', '.join(map(str, files)))}", flush=True)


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
    names = ("target", "task", "group", "time", "keep_extremes", "keep_codes")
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
    model = given(Recipe) | {name: flags[name] for name in ["effort"] if name in flags}
    return setup.with_model(model).with_table(flags.get("ignore", ()), **choices)


def _with_rule(setup: Setup, flags: Flags, data: Dataset) -> Setup:
    """With the threshold, the costs or the budget that the flags give."""
    label = flags.get("positive", data.classes[rarest_class(data)] if data.classes else "")
    amounts = {name: flags[name] for name in _STAKES if name in flags}
    if amounts or "ranked" in flags:
        check_class(label, data)
    if amounts:
        return replace(
            setup, threshold=None, stakes=from_plain(Stakes, {"class": label, **amounts}, "stakes")
        )
    if "threshold" in flags:
        return replace(setup, threshold=Threshold(label, flags["threshold"]), stakes=None)
    return setup


def _predict(flags: Flags, analysis: Analysis, new_rows: Table) -> Predictions:
    """Also writes the output."""
    with progress_line("Predicting", flags["quiet"]) as progress:
        predictor = analysis.predictor(part(progress, 0, 0.5))
        predictions = predictor.predict_table(new_rows, part(progress, 0.5, 1))
    if count := flags.get("reasons"):
        with progress_line("Finding reasons", flags["quiet"]) as progress:
            predictions = predictions.with_reasons(predictor.reasons(new_rows, count, progress))
    path = flags["output"]
    with progress_line("Writing", flags["quiet"]) as progress, saving(path) as stream:
        write_rows(stream, new_rows, [predictions.added], path, progress)
    return predictions


def _results(flags: Flags, analysis: Analysis) -> dict[Path, bytes]:
    """The content of each of the other files."""
    files = {}
    if "report" in flags:
        with progress_line("Writing the report", flags["quiet"]) as progress:
            files[flags["report"]] = report(analysis, progress)
    if "script" in flags:
        files[flags["script"]] = script(analysis, str(flags["file"]))
    if "save_setup" in flags:
        files[flags["save_setup"]] = analysis.setup.to_json().encode()
    return files


def _flag(name: str, value: object = True) -> str:
    flag = f"--{name.replace('_', '-')}"
    return _SWITCHES.get((name, value), flag if value is True else f"{flag} {value!r}")  # type: ignore[arg-type]
