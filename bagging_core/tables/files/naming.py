"""One name for each column, from a header of two or three rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby, zip_longest

Row = list[str]
# What SurveyMonkey writes below a question that has one column.
_RESPONSES = {"Response", "Open-Ended Response"}
_QUESTION_CODE = re.compile(r"Q(?:ID)?\d+[\w.#]*", re.IGNORECASE)


def is_import_row(row: Row) -> bool:
    """The third row of an export from Qualtrics."""
    return any(cell.startswith("{") and "ImportId" in cell for cell in row[:5])


def starts_survey(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows is the top of a survey tool's header."""
    if len(rows) > 2 and is_import_row(rows[2]):
        return True
    if len(rows) < 2 or _RESPONSES.isdisjoint(rows[1]):
        return False
    upper, lower = _aligned(rows[0], rows[1])
    questions = [name for name, cell in zip(upper, lower, strict=True) if cell in _RESPONSES]
    # One such word among names, or one that recurs below, may be a name or a label.
    is_telling = len(questions) > 1 or "" in lower or "?" in "".join(upper)
    return all(questions) and is_telling and all(map(_RESPONSES.isdisjoint, rows[2:]))


def with_rows_below(header: Sequence[Row]) -> Row:
    """The first row's names. One that spans several columns is joined with what stands below it."""
    upper, lower = _aligned(header[0], header[1])
    has_questions = is_import_row(header[-1]) or any("?" in cell for cell in lower)
    names: Row = []
    for name, span in groupby(zip(_carried(upper, lower), lower, strict=True), lambda x: x[0]):
        details = [detail for _, detail in span]
        if has_questions and _QUESTION_CODE.fullmatch(name) and details[0] not in _RESPONSES:
            names += [" ".join(detail.split()) or name for detail in details]
        elif len(details) == 1 and name:
            names.append(name)
        else:
            names += [_joined(name, "" if x in _RESPONSES else x) for x in details]
    return names


def with_row_above(above: Row, row: Row) -> Row | None:
    """The names, if the row above supplies blank ones or tells repeated ones apart."""
    upper, lower = _aligned(above, row)
    if sum(map(bool, upper)) < 2:
        return None
    uses = Counter(lower)
    names = [
        name if name and uses[name] == 1 else _joined(group, name)
        for group, name in zip(_carried(upper, lower), lower, strict=True)
    ]
    return names[: len(row)] if names[: len(row)] != lower[: len(row)] else None


def _aligned(upper: Row, lower: Row) -> tuple[Row, Row]:
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    return [x.strip() for x, _ in pairs], [x.strip() for _, x in pairs]


def _carried(upper: Row, lower: Row) -> Row:
    """A name also holds for the blank cells to its right that have something below them."""
    pairs = zip(upper, lower, strict=True)
    return list(accumulate(pairs, lambda last, x: x[0] or (last if x[1] else ""), initial=""))[1:]


def _joined(name: str, detail: str) -> str:
    return ": ".join(filter(None, (name, detail)))
