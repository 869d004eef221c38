"""The columns in a model file: how each is read, and how it was distributed in training."""

from contextlib import suppress
from dataclasses import astuple

import numpy as np

from bagging_core import limits
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.record import LARGEST, SMALLEST, Record
from bagging_core.predictor.shift import Distribution, Profile
from bagging_core.stored import to_plain
from bagging_core.tables.columns.dates import DATE_PARTS
from bagging_core.tables.columns.labels import HIDDEN, HashedLabels
from bagging_core.tables.options import Decimal
from bagging_core.tables.schema import Input, Schema

# In days from 1970: past any year of four digits.
FARTHEST_DAY = 4e6
HASH_RANGE = 2**63, -(2**63)


def write_schema(schema: Schema) -> Entries:
    return {
        "inputs": [
            {"column": to_plain(entry), "hashed": _write_hashed(schema.hashed.get(entry.name))}
            for entry in schema.inputs
        ],
        "target": to_plain(schema.target),
        "order": schema.table_columns,
        "has_header": schema.has_header,
        "subheadings": schema.subheadings,
        "delimiter": schema.delimiter,
        "decimal": schema.decimal,
    }


def read_schema(record: Record) -> Schema:
    inputs, hashed = [], {}
    for part in record.parts("inputs", 1, limits.COLUMNS.value):
        inputs.append(entry := _read_input(part, "column"))
        hidden = [place for place, level in enumerate(entry.levels or ()) if level == HIDDEN]
        if hidden:
            hashed[entry.name] = _read_hashed(part.part("hashed"), hidden)
    target, order = _read_input(record, "target"), record.value("order", tuple[str, ...])
    classes = target.levels
    is_number = classes is None and not target.parts
    record.require(
        is_number or (len(classes or ()) > 1 and HIDDEN not in (classes or ())), "target"
    )
    limits.CLASSES.check(len(classes or ()), "The model")
    names = sorted(entry.name for entry in (*inputs, target))
    record.require(len(set(names)) == len(names) and sorted(filter(None, order)) == names, "order")
    delimiter = record.value("delimiter", str)
    record.require(len(delimiter) <= 1, "delimiter", "is not valid")
    return Schema(
        tuple(inputs),
        order,
        target,
        record.value("has_header", bool),
        delimiter,
        record.value("decimal", Decimal | None),
        record.value("subheadings", tuple[str, ...]),
        hashed,
    )


def _read_input(record: Record, name: str) -> Input:
    entry: Input = record.value(name, Input)
    held = [level for level in entry.levels or () if level != HIDDEN]
    is_date, usual = entry.kind == "date", np.array(astuple(entry.usual), float)
    rules = [
        entry.levels is not None if entry.kind in ("category", "text") else entry.levels is None,
        len(set(held)) == len(held),
        not entry.spelling.numbered or _are_numbers(held),
        list(entry.parts) == [part for part in DATE_PARTS if part in entry.parts],
        bool(entry.parts) == is_date,
        (np.abs(usual) <= (FARTHEST_DAY if is_date else LARGEST)).all(),
        min(entry.usual.small, entry.usual.large) >= 0,
        all(abs(offset) <= 100 for offset in entry.spelling.offsets),
    ]
    record.require(rules, name, "is not valid")
    return entry


def _are_numbers(labels: list[str]) -> bool:
    with suppress(ValueError):
        numbers = np.array(labels, dtype=float)
        return bool(np.isfinite(numbers).all()) and len(np.unique(numbers)) == len(labels)
    return False


def _write_hashed(hashed: HashedLabels | None) -> Entries | None:
    if hashed is None:
        return None
    return {
        "salt": hashed.salt,
        "exact": hashed.exact,
        "loose": hashed.loose,
        "has_digits": hashed.has_digits,
        "has_long_codes": hashed.has_long_codes,
    }


def _read_hashed(record: Record, positions: list[int]) -> HashedLabels:
    salt = record.value("salt", str)
    record.require(len(salt) <= 100, "salt", "is not valid")
    return HashedLabels(
        salt,
        np.array(positions),
        record.ints("exact", (len(positions),), *HASH_RANGE),
        record.ints("loose", (len(positions),), *HASH_RANGE),
        record.value("has_digits", bool),
        record.value("has_long_codes", bool),
    )


def write_profile(profile: Profile) -> Entries:
    return {
        "columns": [
            {"name": name, "blank": x.blank, "values": x.values, "equal": x.equal, "up_to": x.up_to}
            for name, x in profile.columns.items()
        ],
        "cases": profile.n_cases,
        "cases_per_row": profile.cases_per_row,
        "time": profile.time,
    }


def read_profile(record: Record, schema: Schema) -> Profile:
    columns = {}
    for part in record.parts("columns"):
        name = part.value("name", str)
        part.require(name in schema.places, "name")
        entry = schema.places[name][0]
        reach = FARTHEST_DAY if entry.parts else LARGEST
        values = part.floats("values", (None,), -reach, reach)
        part.require(values[1:] > values[:-1], "values", "does not ascend")
        part.require(entry.levels is None or np.isin(values, range(len(entry.levels))), "values")
        equal, up_to = (part.floats(x, values.shape, 0, 1) for x in ("equal", "up_to"))
        part.require(not len(values) or (up_to[-1] == 1 and up_to[0] > 0), "up_to")
        columns[name] = Distribution(part.number("blank", 0, 1), values, equal, up_to)
    # Only the group column has none.
    record.require([x.name in columns or x.optional for x in schema.inputs], "columns")
    n_cases = record.value("cases", int)
    record.require(0 < n_cases < 2**31, "cases", "is out of range")
    cases_per_row = record.number("cases_per_row", SMALLEST, 1)
    return Profile(columns, n_cases, cases_per_row, record.value("time", str | None))
