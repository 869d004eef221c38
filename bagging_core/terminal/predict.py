"""Runs `bagging-lab predict`, and writes the predictions of `analyze`."""

from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

from bagging_core.errors import InputError
from bagging_core.exports.saving import saving
from bagging_core.exports.spreadsheet import write_rows
from bagging_core.predictor.forecast import Forecast, check_horizon
from bagging_core.predictor.predictor import Predictions, Predictor
from bagging_core.predictor.reasons import check_count
from bagging_core.predictor.saved.file import load_model
from bagging_core.predictor.threshold import check_class
from bagging_core.stored import from_plain
from bagging_core.tables import ReadOptions, Table
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.terminal.flags import Flags, flag_text
from bagging_core.terminal.printing import predictions_text, print_json, print_text
from bagging_core.terminal.running import check_outputs
from bagging_core.terminal.screen import progress_line
from bagging_core.wording import counted

_OUTPUTS = ("output", "ranked")


def run(flags: Flags) -> None:
    if "forecast" in flags:
        check_forecast(flags)
    elif "file" not in flags:
        raise InputError("One more argument is required: NEW to predict, or --forecast N.")
    if not flags.keys() & _OUTPUTS:
        raise InputError("Say where the predictions go: --output OUT.csv.")
    if "positive" in flags and "ranked" not in flags:
        raise InputError("--positive names the class of --ranked; give both.")
    check_count(flags.get("reasons", 0))
    check_outputs(flags, _OUTPUTS, ("model", "file"))
    reading = {x.name: flags[x.name] for x in fields(ReadOptions) if x.name in flags}
    own, predictor = from_plain(ReadOptions, reading, "reading options"), load_model(flags["model"])
    predictor = predictor.using(flags.get("use", ()))
    if "ranked" in flags:
        check_class(_label(predictor, flags), predictor.schema.target.name, predictor.classes)
    if "forecast" in flags:
        _forecast(predictor, _read(predictor, own, flags) if "file" in flags else None, flags)
        return
    table = _read(predictor, own, flags)
    found = write_predictions(predictor, table, flags)
    if "json" in flags:
        print_json(
            {
                "rows": table.n_rows,
                "warnings": list(map(asdict, found.warnings)),
                "score": found.score and found.score.value,
                "coverage": found.score and found.score.coverage,
                "total": found.totals and found.totals.whole._asdict(),
                "notes": [*([found.totals.sentence] if found.totals else []), *found.notes],
            }
        )
    else:
        written = [flags[name] for name in _OUTPUTS if name in flags]
        print_text(predictions_text(predictor, sentences(found)), written)


def _read(predictor: Predictor, own: ReadOptions, flags: Flags) -> Table:
    with progress_line("Reading", flags["quiet"]) as progress:
        return read_new_rows(predictor.schema, flags["file"], predictor.reading, "", own, progress)


def _forecast(predictor: Predictor, names: Table | None, flags: Flags) -> None:
    found = predictor.look_ahead(flags["forecast"], flags.get("level", predictor.level), names)
    notes = write_forecast(found, flags, names)
    if "json" in flags:
        print_json({"rows": len(found.frame), "notes": notes})
    else:
        print_text(predictions_text(predictor, notes), [flags["output"]])


def check_forecast(flags: Flags) -> None:
    check_horizon(flags["forecast"])
    if "output" not in flags:
        raise InputError("Say where the forecast goes: --output OUT.csv.")
    if others := [flag_text(x) for x in ("predict", "ranked", "reasons", "by") if x in flags]:
        raise InputError(f"--forecast does not go with {others[0]}. Leave one of them out.")


def write_forecast(forecast: Forecast, flags: Flags, like: Table | None) -> list[str]:
    write_table(flags["output"], Predictions(*forecast.as_table(like)), flags["quiet"])
    return [f"Forecast {counted(len(forecast.frame), 'row')}.", *forecast.notes]


def write_predictions(predictor: Predictor, table: Table, flags: Flags) -> Predictions:
    """To --output and --ranked. Without ranks or reasons, no batch is kept once it is written."""
    quiet, count = flags["quiet"], flags.get("reasons")
    predictor = predictor.at_level(flags.get("level", predictor.level))
    with progress_line("Predicting", quiet) as progress:
        if not count and "ranked" not in flags:
            with saving(path := flags["output"]) as stream:
                write = partial(write_rows, stream, table, name=path)
                return _totalled(predictor.predict_table(table, progress, write), flags)
        found = _totalled(predictor.predict_table(table, progress), flags)
    if count:
        with progress_line("Finding reasons", quiet) as progress:
            found = found.with_reasons(predictor.reasons(table, count, progress))
    if "output" in flags:
        write_table(flags["output"], found, quiet)
    if "ranked" in flags:
        position = (predictor.classes or ()).index(_label(predictor, flags))
        write_table(flags["ranked"], found.ranked(position), quiet)
    return found


def _totalled(found: Predictions, flags: Flags) -> Predictions:
    return found.with_totals_by(flags["by"]) if "by" in flags else found


def write_table(path: Path, predictions: Predictions, quiet: bool) -> None:
    with progress_line("Writing", quiet) as progress, saving(path) as stream:
        write_rows(stream, predictions.table, [predictions.added], path, progress)


def sentences(predictions: Predictions) -> list[str]:
    return [f"Predicted {counted(predictions.table.n_rows, 'row')}.", *predictions.sentences]


def _label(predictor: Predictor, flags: Flags) -> str:
    return flags.get("positive", predictor.classes[predictor.positive] if predictor.classes else "")
