"""The flags of `analyze` and `predict`. A flag that is not given is absent from the result."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from bagging_core.errors import InputError

Flags = dict[str, Any]

_FORMATS = "delimited text, a workbook or Parquet"
_SWITCHES = {
    ("day_first", False): "--month-first",
    ("header", False): "--no-header",
    ("same_unit", False): "--no-same-unit",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **texts: Any) -> None:
        super().__init__(**texts, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def analyze_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="bagging-lab analyze",
        usage="%(prog)s FILE --target COLUMN [options]",
        description="How well a column can be predicted, and whether bagging helps.",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help=_FORMATS)
    _add_columns(parser.add_argument_group("columns"))
    _add_results(parser.add_argument_group("results"))
    _add_stakes(parser.add_argument_group("whom to call: rows of the class --positive"))
    _add_ensemble(parser.add_argument_group("ensemble"))
    _add_reading(parser.add_argument_group("reading, where the file does not show it"))
    return parser


def predict_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="bagging-lab predict",
        usage="%(prog)s MODEL (NEW | --forecast N) --output OUT.csv [options]",
        description="Predict a file's rows with a saved model.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="from analyze --save-model")
    # With nargs="?", it could not come after a flag.
    parser.add_argument("file", type=Path, metavar="NEW", help=_FORMATS).required = False
    results = parser.add_argument_group("results")
    _add_predictions(results)
    results.add_argument("--positive", metavar="CLASS", help="the class to rank by")
    results.add_argument(
        "--use", nargs="+", action="extend", metavar="COLUMN", help="leaks to use after all"
    )
    _add_reading(parser.add_argument_group("reading, where the file does not show it"))
    return parser


def _add_columns(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    many = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    add("--target", metavar="COLUMN", help="the column to predict: a name, or a position from 1")
    add("--ignore", **many, help="columns to leave out")  # type: ignore[arg-type]
    add("--use", **many, help="columns to use that would be left out")  # type: ignore[arg-type]
    add("--task", choices=["classification", "regression"], help="default: found from the target")
    add(
        "--kind",
        nargs=2,
        action="append",
        metavar=("COLUMN", "KIND"),
        help="read a column as number, category, date or text",
    )
    add(
        "--missing",
        nargs=2,
        action="append",
        metavar=("COLUMN", "CODE"),
        help="a value that means missing, such as -200",
    )
    add("--keep-codes", action="store_true", help="take no other number for missing, not even -999")
    add("--verbatim", **many, help="columns whose labels count exactly as written")  # type: ignore[arg-type]
    add("--keep-extremes", action="store_true", help="keep wild target values in the headline")
    add("--group", metavar="COLUMN", help="score on groups that were not trained on")
    add("--no-group", dest="group", action="store_false", help="look for no groups")
    add("--time", metavar="COLUMN", help="score on dates later than those trained on")
    add("--no-time", dest="time", action="store_false", help="look for no time")
    add(
        "--question",
        choices=["rows", "time", "groups"],
        help="what you will predict: more rows like these, later dates or new groups",
    )
    add("--weight", metavar="COLUMN", help="how much each row counts, in training and in scores")
    add("--setup", type=Path, metavar="IN.json", help="a saved set-up; other flags override it")


def _add_predictions(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--output", type=Path, metavar="OUT.csv", help="where the predictions go: CSV or xlsx")
    add("--forecast", type=int, metavar="N", help="write each series' next N steps to --output")
    add("--ranked", type=Path, metavar="OUT.csv", help="write the rows, the likeliest first")
    add("--reasons", type=int, metavar="N", help="add each row's N largest reasons, in words")
    add("--level", type=share, metavar="P", help="of a number's intervals (default: 0.9)")
    add("--by", metavar="COLUMN", help="give the predictions' total for each of its values")
    add("--json", action="store_true", help="print one JSON object instead of text")
    add("--quiet", action="store_true", help="show no progress")


def _add_results(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--report", type=Path, metavar="OUT.html", help="write a report that opens offline")
    add("--title", metavar="TEXT", help="the report's title")
    add("--report-rows", action="store_true", help="let the report quote and explain single rows")
    add("--predict", type=Path, metavar="NEW", help="predict this file's rows; needs --output")
    add("--predict-sheet", metavar="NAME", help="the sheet of that file, if it is a workbook")
    _add_predictions(group)
    add("--threshold", type=float, metavar="P", help="of two classes, answer --positive from P up")
    add("--positive", metavar="CLASS", help="the class to find (default: the rarest)")
    add("--script", type=Path, metavar="OUT.py", help="write a script that repeats the analysis")
    add("--save-setup", type=Path, metavar="OUT.json", help="write the set-up, for --setup")
    add("--save-model", type=Path, metavar="OUT.model", help="write the model, for `predict`")


def _add_stakes(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--hit", type=float, metavar="X", help="what picking a row of the class is worth")
    add("--false-alarm", type=float, metavar="X", help="what picking another row costs")
    add("--miss", type=float, metavar="X", help="what passing over a row of the class costs")
    add("--budget", type=int, metavar="N", help="instead of costs: pick the N likeliest rows")


def _add_ensemble(group: argparse._ArgumentGroup) -> None:
    """Each destination but the effort and the scheduler is a field of `Recipe`."""
    add = group.add_argument
    add("--learner", metavar="NAME", help="auto (default), tree or another; ? lists them")
    add("--metric", metavar="NAME", help="what auto minimises: brier or log_loss; rmse or mae")
    add("--effort", metavar="LEVEL", help="of auto: quick, normal (default) or thorough")
    add("--complexity", type=float, metavar="X", help="its depth, neighbours, C, units or features")
    add("--members", type=int, metavar="N", help="the size of the ensemble (default: 100)")
    add("--bag-size", type=bag_size, metavar="N", help="rows per bag: 500, or a share such as 0.5")
    add("--pasting", dest="replace", action="store_false", help="draw rows without replacement")
    add("--feature-share", type=float, metavar="X", help="share of the features for each member")
    add("--split-share", type=float, metavar="X", help="share of the features at a tree's split")
    add("--min-leaf", type=int, metavar="N", help="the fewest rows in a tree's leaf")
    add("--entropy", action="store_true", help="split trees by entropy instead of Gini impurity")
    add("--balanced", action="store_true", help="draw equally from every class")
    add("--voting", metavar="RULE", help="average (default), majority, median or weighted")
    add("--layers", type=int, choices=[1, 2], help="a net's hidden layers (default: 1)")
    add("--device", metavar="NAME", help="where nets are trained: cpu (default) or cuda")
    add("--scheduler", metavar="ADDRESS", help="fit the members on this Dask cluster")
    add("--seed", type=int, metavar="N", help="for the bags (default: 0)")


def _add_reading(group: argparse._ArgumentGroup) -> None:
    """Each destination is a field of `ReadOptions`."""
    add = group.add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--encoding", metavar="NAME", help="such as cp1250")
    add("--delimiter", type=delimiter, metavar="MARK", help="between cells; 'tab' for a tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds the names")
    add("--skip-lines", type=int, metavar="N", help="lines above the table")
    add("--day-first", action="store_true", help="01/02/2024 is 1 February")
    add("--month-first", dest="day_first", action="store_false", help="01/02/2024 is January 2")
    add("--ragged", choices=["skip", "fill"], help="what to do with lines that lack cells")
    add("--keep-footer", action="store_true", help="keep last rows that look like totals")
    add(
        "--same-unit",
        action=argparse.BooleanOptionalAction,
        help="where only one of the two files has a unit: 30 means 30%%, and not 3000%%",
    )


def share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def bag_size(text: str) -> float:
    return int(text) if text.isdecimal() else share(text)


def delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def flag_text(name: str, value: object = True) -> str:
    flag = f"--{name.replace('_', '-')}"
    return _SWITCHES.get((name, value), flag if value is True else f"{flag} {value!r}")  # type: ignore[arg-type]
