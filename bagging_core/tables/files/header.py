"""Where a table starts among a file's first rows, and the names that its header gives."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, zip_longest

from bagging_core.tables.columns.date_spellings import is_clock_like, is_date_like
from bagging_core.tables.columns.distinct import PADDING, is_mark
from bagging_core.tables.columns.numbers import is_sign, unit_of
from bagging_core.tables.options import Request
from bagging_core.tables.table import name_key
from bagging_core.wording import counted, quoted

Row = list[str]
# What SurveyMonkey writes below a question that has one column.
_RESPONSES = {"Response", "Open-Ended Response"}
_QUESTION_CODE = re.compile(r"Q(?:ID)?\d+[\w.#]*", re.IGNORECASE)

HEAD_ROWS = 100
# Of a wider table, only this many columns at each end are looked at.
_EDGE = 40
_TYPICAL_ROWS = 20
_BARE_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")


def _is_import_row(row: Row) -> bool:
    """The third row of an export from Qualtrics."""
    return any(cell.startswith("{") and "ImportId" in cell for cell in row[:5])


def _starts_survey(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows is the top of a survey tool's header."""
    if len(rows) > 2 and _is_import_row(rows[2]):
        return True
    if len(rows) < 2 or _RESPONSES.isdisjoint(rows[1]):
        return False
    upper, lower = _aligned(rows[0], rows[1])
    questions = [name for name, cell in zip(upper, lower, strict=True) if cell in _RESPONSES]
    # One such word among names, or one that recurs below, may be a name or a label.
    is_telling = len(questions) > 1 or "" in lower or "?" in "".join(upper)
    return all(questions) and is_telling and all(map(_RESPONSES.isdisjoint, rows[2:]))


def _with_rows_below(header: Sequence[Row]) -> Row:
    """The first row's names. One that spans several columns is joined with what stands below it."""
    upper, lower = _aligned(header[0], header[1])
    has_questions = _is_import_row(header[-1]) or any("?" in cell for cell in lower)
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


def _with_row_above(above: Row, row: Row) -> Row | None:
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


@dataclass(frozen=True)
class Start:
    # None where there is no header.
    names: Row | None
    # The rows that they come from.
    header: list[Row]
    # The position of the first row of data, among the rows that were given.
    body: int
    notes: list[str]


def form(cell: str) -> str | None:
    """ "number", "date", "measure" for 3 kg, "" for any other text, or None for no value."""
    if _BARE_NUMBER.fullmatch(cell):
        return "number"
    if is_mark(cell):
        return None
    if is_date_like(cell) or (":" in cell and is_clock_like(cell)):
        return "date"
    unit = unit_of(cell)
    if unit is None:
        return "number" if cell.lower().lstrip("+-") in ("inf", "infinity") else ""
    return "measure" if unit and not is_sign(unit) else "number"


class Body:
    """What typical rows look like, to tell other rows from them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        width = max(map(len, rows), default=0)
        self.positions = [*range(min(width, _EDGE)), *range(max(_EDGE, width - _EDGE), width)]
        self.rows = [self.view(row) for row in rows]
        self.columns = list(zip(*self.rows, strict=True))
        self.forms = {}
        for index, cells in enumerate(self.columns):
            forms = Counter(x for x in map(form, cells[-_TYPICAL_ROWS:]) if x is not None)
            for usual, count in forms.most_common(1):
                if usual and count >= 0.6 * forms.total():
                    self.forms[index] = usual
        self.n_used = sum(map(any, self.columns))

    def view(self, row: Row) -> Row:
        return [row[index].strip(PADDING) if index < len(row) else "" for index in self.positions]

    def judge(self, row: Row) -> tuple[list[int], list[int]]:
        """Among the columns of numbers and dates: those where the row has one, and other text."""
        cells = self.view(row)
        forms = {index: form(cells[index]) for index in self.forms}
        fitting = [index for index, found in forms.items() if found == self.forms[index]]
        return fitting, [x for x, found in forms.items() if found not in (None, self.forms[x])]

    def n_known(self, row: Row) -> int:
        """How many of the row's labels occur in other rows."""
        cells = self.view(row)
        return sum(
            cell != "" and index not in self.forms and cell in self.columns[index]
            for index, cell in enumerate(cells)
        )


def n_filled(row: Row) -> int:
    return len(row) - [cell.strip(PADDING) for cell in row].count("")


def shown(row: Row) -> str:
    return quoted(" ".join(row[:20]))


def find_start(rows: Sequence[Row], request: Request) -> Start:
    """`rows` has at least one that is not blank."""
    options, expected = request.options, request.expected
    filled = [index for index, row in enumerate(rows) if any(x.strip(PADDING) for x in row)]
    body = Body([rows[index] for index in filled[len(filled) // 2 :]])
    first, is_header = filled[0], options.header
    if options.skip_lines is None:
        named = _named_row(rows, filled, expected) if is_header is not False else None
        first = _first_row(rows, filled, body) if named is None else named
        is_header = is_header if named is None else True
        if named is None and request.first and not request.first.has_header:
            # Without a header, a first row with blanks or rare labels must not pass for a title.
            first = next(x for x in filled if x == first or len(rows[x]) >= len(rows[first]))
            is_header = is_header if body.forms else bool(is_header)
        if is_header is not False and (upper := _survey_row(rows, filled)) is not None:
            first, is_header = upper, True
    after = [index for index in filled if index > first]
    if is_header is None:
        is_header = _is_header(rows[first], [rows[index] for index in after], body)

    header, names, top, last = [rows[first]], rows[first], first, first
    if is_header and options.skip_lines is None:
        if lower := _lower_header_rows(rows, first, after, body, request):
            header, last = [rows[index] for index in (first, *lower)], lower[-1]
            names = _with_rows_below(header)
        elif first - 1 in filled and (named_so := _with_row_above(rows[first - 1], names)):
            header, names, top = [named_so], named_so, first - 1

    notes = []
    if above := [index for index in filled if index < top]:
        example = shown(rows[above[0]])
        notes.append(f"Skipped {counted(len(above), 'line')} above the table, from {example}.")
    if not is_header:
        return Start(None, [], first, notes)
    notes += [f"The line {shown(row)} belongs to the header." for row in header[1:]]
    return Start(names, header, last + 1, notes)


def _survey_row(rows: Sequence[Row], filled: list[int]) -> int | None:
    """The first row of a header as a survey tool writes it."""
    return next((x for x in filled[:5] if _starts_survey(rows[x:])), None)


def _named_row(rows: Sequence[Row], filled: list[int], expected: Collection[str]) -> int | None:
    keys = set(map(name_key, expected))
    hits = [len(keys.intersection(map(name_key, rows[x]))) for x in filled] if keys else [0]
    return filled[hits.index(max(hits))] if max(hits) > len(keys) / 2 else None


def _first_row(rows: Sequence[Row], filled: list[int], body: Body) -> int:
    """The best row of names above the data, or else the first row of data."""
    width = Counter(len(rows[index]) for index in filled[len(filled) // 2 :]).most_common(1)[0][0]
    candidates: list[int] = []
    n_above = _details_above(rows, filled, body) or _numbers_above(rows, filled, body)
    for index in filled[n_above:]:
        fitting, other = body.judge(rows[index])
        n_cells = n_filled(body.view(rows[index]))
        is_full = n_cells > body.n_used / 2 and (n_cells > 2 or n_cells >= body.n_used)
        is_data = len(fitting) > len(other) if body.forms else n_cells >= body.n_used
        starts_as_data = 0 in fitting and not other and len(rows[index]) > 1
        is_indented = not rows[index][0].strip(PADDING)
        has_some_names = other and not fitting and (is_indented or n_cells >= body.n_used - 1)
        if is_full or starts_as_data or has_some_names:
            if is_data and candidates and (body.forms or body.n_known(rows[index])):
                break
            # What a blank line parts from a full row of names is a title.
            is_apart = index - 1 not in filled and _is_single_spaced(filled)
            if is_apart and not is_data and n_cells >= body.n_used:
                candidates.clear()
            candidates.append(index)
            if is_data or len(candidates) > 10:
                break

    def merit(index: int) -> tuple[bool, int]:
        names = set(body.view(rows[index])) - {""}
        return n_filled(rows[index]) <= width, len(names)

    return max(candidates, key=merit, default=filled[0])


def _details_above(rows: Sequence[Row], filled: list[int], body: Body) -> int:
    """How many rows such as "Exported, 2024-01-31" stand above a blank line and a row of names."""
    for count, (previous, index) in enumerate(pairwise(filled[:12]), 1):
        if n_filled(rows[previous]) > 2:
            break
        fitting, other = body.judge(rows[index])
        has_gap = index - previous > 1 and _is_single_spaced(filled)
        if has_gap and not fitting and len(other) == len(body.forms) > 0 and filled[count + 1 :]:
            return count if n_filled(body.view(rows[index])) >= body.n_used else 0
    return 0


def _numbers_above(rows: Sequence[Row], filled: list[int], body: Body) -> int:
    """How many rows stand above the names, if the last of them numbers or weights the columns."""
    for count, (previous, index) in enumerate(pairwise(filled[:-1][:12]), 1):
        above, names = body.view(rows[previous]), body.view(rows[index])
        if not (numbers := _bare_numbers(above)) or not body.judge(rows[previous])[0]:
            continue
        fitting, other = body.judge(rows[index])
        is_named = not fitting and len(other) >= max(len(body.forms) - 1, 2)
        is_named &= len(set(names) - {""}) >= body.n_used - 1 and not body.n_known(rows[index])
        # Years are names themselves, and so are numbers beside several names.
        is_bare = len(numbers) >= n_filled(above) - 1 and not all(map(_is_year, numbers))
        return count if is_named and is_bare and not body.n_known(rows[previous]) else 0
    return 0


def _is_single_spaced(filled: list[int]) -> bool:
    return any(second - first == 1 for first, second in pairwise(filled))


def _is_header(row: Row, below: list[Row], body: Body) -> bool:
    fitting, other = body.judge(row)
    if not fitting and not other:
        # A header may stand again further down, but not often.
        later = Body(below if below.count(row) > len(below) / 4 else [x for x in below if x != row])
        is_sparse = bool(body.forms) and n_filled(body.view(row)) <= body.n_used - len(body.forms)
        return later.n_known(row) < max(later.n_used - len(later.forms), 1) / 2 and not is_sparse
    if len(other) >= len(fitting):
        return True
    cells = body.view(row)
    if all(body.forms[index] == "number" for index in fitting):
        return _are_numbered_names(cells, fitting, body) or (
            bool(other) and _rises(_bare_numbers([cells[index] for index in fitting]))
        )
    return False


def _are_numbered_names(cells: Row, fitting: list[int], body: Body) -> bool:
    """Years, wavelengths or 0, 1, 2 ... above numbers that are nothing like them."""
    names = _bare_numbers([cells[index] for index in fitting])
    others = [row for row in body.rows if row != cells]
    below = [_bare_numbers([row[index] for index in fitting]) for row in others]
    values = [value for row in below for value in row]
    if len(names) < len(fitting) or not _rises(names) or not values:
        return False
    if len(names) >= 5 and not any(len(row) > 1 and _is_even(row) for row in below):
        return _is_even(names) or all(map(_is_year, names))
    has_fractions = sum(map(float.is_integer, values)) <= len(values) * 2 / 3
    if has_fractions and len(names) > 2 and names[0] in (0, 1) and _is_even(names):
        return names[1] == names[0] + 1
    is_apart = has_fractions or max(values) < names[0] / 2 or min(values) > names[-1] * 2
    return all(map(_is_year, names)) and is_apart and not any(map(_is_year, values))


def _bare_numbers(cells: Row) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if _BARE_NUMBER.fullmatch(cell)]


def _rises(values: list[float]) -> bool:
    return len(values) > 0 and all(low < high for low, high in pairwise(values))


def _is_even(values: list[float]) -> bool:
    steps = Counter(round(high - low, 6) for low, high in pairwise(values))
    step, count = steps.most_common(1)[0]
    # One step may differ: the jump over the middle of a wide table.
    return step > 0 and count >= len(values) - (2 if len(values) > _EDGE else 1)


def _is_year(value: float) -> bool:
    return value.is_integer() and 1800 <= value <= 2100


def _lower_header_rows(
    rows: Sequence[Row], first: int, after: list[int], body: Body, request: Request
) -> list[int]:
    """Up to two rows of units, descriptions or a survey's options below the names."""
    if _starts_survey(rows[first:]):
        return after[:2] if _is_import_row(rows[after[:2][-1]]) else after[:1]
    lower: list[int] = []
    for place, index in enumerate(after[:-1][:2]):
        if request.first:
            # New rows lose none on mere likelihood.
            cells = [cell.strip() for cell in rows[index] if cell.strip()]
            is_lower = sum(x in request.first.subheadings for x in cells) > len(cells) / 2
        else:
            is_lower = _describes_columns(
                rows[index], body, Body([rows[x] for x in after[place + 1 :]])
            )
        if not is_lower or body.judge(rows[index])[0]:
            break
        lower.append(index)
    return lower


def _describes_columns(row: Row, body: Body, later: Body) -> bool:
    """Words above numbers, or unheard-of ones above columns with few labels."""
    cells = later.view(row)
    if any(cell and cell in column for cell, column in zip(cells, later.columns, strict=True)):
        return False
    own = body.view(row)
    words = [x for x in body.judge(row)[1] if not form(own[x])]
    has_gaps_or_signs = n_filled(cells) < later.n_used or re.search("[(?]", "".join(cells))
    if len(words) > 1 or (words and has_gaps_or_signs):
        return True
    closed = [
        column
        for cell, column in zip(cells, later.columns, strict=True)
        if form(cell) == "" and 1 < len(set(column)) <= len(column) / 10
    ]
    return len(closed) > 1
