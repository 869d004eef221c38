"""CSV, TSV and other delimited text as a grid."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bagging_core.arrays import Ints
from bagging_core.errors import InputError
from bagging_core.tables.files import dialect, trimming
from bagging_core.tables.files.header import Row, find_start, n_filled
from bagging_core.tables.options import Ambiguity, ReadOptions, Request
from bagging_core.tables.table import Grid, check_shape
from bagging_core.wording import counted, quoted

_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_BLANK_LINES = re.compile(rb"[\s,;|]*[\r\n]|")
# A line end, or a last line that stands apart.
_CLEAN_END = re.compile(rb"[\r\n]\Z|[\r\n]\s*[\r\n][^\r\n]*\Z")
_BLANK_END = re.compile(rb"(\r\n|\r|\n)[ \r\n]*+\Z")
_BLOCK_BYTES = 2**20
# More ragged lines than any footer has. Reading on would only delay the message.
_MOST_RAGGED = 1000


@dataclass(frozen=True)
class OddLine:
    """A line with another number of cells than the table has."""

    row: int
    text: str
    cells: Row


@dataclass(frozen=True)
class Text:
    """UTF-8 text whose rows of data start at `body`."""

    content: bytes
    body: int
    delimiter: str

    def line_at(self, offset: int) -> int:
        before = self.content[:offset]
        n_ends = len(re.findall(rb"\r*\n|\r", before)) if b"\r" in before else before.count(b"\n")
        return n_ends + 1

    def line_of(self, odd: OddLine) -> int:
        whole_line = rb"(?<![^\r\n])" + re.escape(odd.text.encode()) + rb"(?![^\r\n])"
        found = re.compile(whole_line).search(self.content, self.body)
        return self.line_at(found.start() if found else len(self.content))


def _check_quotes(text: Text, columns: list[pa.ChunkedArray]) -> None:
    """A quote that is never closed swallows the lines after it, and the parser lets that pass."""
    content = text.content
    if b'"' not in content:
        return
    last_line = content[-4096:].rstrip().splitlines()[-1:]
    suspect = b"".join(last_line).count(b'"') % 2 == 1
    n_lines = content.count(b"\n", text.body) or content.count(b"\r", text.body)
    if not suspect and n_lines > len(columns[0]):
        swallowed = rf"[\r\n].*\x{ord(text.delimiter):02x}"
        cells = pa.chunked_array([x for column in columns for x in column.chunks], pa.string())
        suspect = pc.any(pc.match_substring_regex(cells, swallowed)).as_py()
    if suspect:
        _check_strictly(text)


def _check_strictly(text: Text) -> None:
    if b'"' not in text.content:
        return
    stream = io.TextIOWrapper(io.BytesIO(text.content[text.body :]), "utf-8", newline=None)
    reader = csv.reader(stream, delimiter=text.delimiter, strict=True)
    while True:
        n_read = reader.line_num
        try:
            if next(reader, None) is None:
                return
        except csv.Error as error:
            # Text after a closing quote on the same line does no harm.
            if reader.line_num > n_read + 1 or "expected after" not in str(error):
                raise InputError(
                    f"A quotation mark in line {text.line_at(text.body) + n_read:,} is never "
                    "closed. The file may be truncated, or the mark may be a slip."
                ) from error


def read_delimited(raw: bytes, request: Request) -> Grid:
    options, first = request.options, request.first
    content, saved = dialect.as_utf8(raw, options.encoding, first.encoding if first else None)
    request.progress(0.1)
    is_plain = options.encoding or saved.encoding == "utf-8"
    notes = [] if is_plain else [f"The text is read as {saved.encoding}."]
    content = content.removesuffix(b"\x1a")
    if first:
        content = _without_spare_line_ends(content)
    top = _top(content, options.skip_lines)
    delimiter = options.delimiter
    if declared := _SEPARATOR_LINE.match(content, top):
        delimiter, top = delimiter or declared[1].decode(errors="replace"), declared.end()
    if delimiter is not None and (
        not delimiter.isascii() or len(delimiter) != 1 or delimiter in '"\r\n\0'
    ):
        raise InputError(f"The delimiter must be one plain character, not {quoted(delimiter)}.")
    if options.skip_lines:
        notes.append(f"Skipped the first {counted(options.skip_lines, 'line')}.")

    # Blank lines stand in for the skipped ones, so that line numbers stay true.
    n_above = Text(content, 0, "").line_at(top) - 1
    content = b"\n" * n_above + content[top:] if top else content
    lines = list(dialect.head_lines(content[n_above:]))
    if not b"".join(lines).strip():
        raise InputError("The file is empty.")
    written = delimiter or dialect.find_delimiter(lines, request.expected)
    saved = replace(
        saved,
        delimiter=written.replace(dialect.NO_DELIMITER, ""),
        line_end="\n" if lines[0].endswith(b"\n") and b"\r\n" not in lines[0] else "\r\n",
        is_declared=declared is not None,
    )
    content, delimiter = dialect.without_padding(content, lines, written)
    lines = list(dialect.head_lines(content[n_above:]))
    rows, above = dialect.split_rows(lines, delimiter)
    if not any(map(n_filled, rows)):
        raise InputError("The file is empty.")
    check_shape(0, max(map(len, rows)) - 1)

    start = find_start(rows, request)
    text = Text(content, n_above + sum(map(len, lines[: above[start.body]])), delimiter)
    width = dialect.usual_width(rows[start.body :])[0]
    names, needed = _fit_names(start.names, rows[start.body :], width, notes)
    width = max(width, needed) if names is None or needed < len(names) else len(names)
    block = max(_BLOCK_BYTES, 200 * max(map(len, lines)))
    columns, odd = _parse(text, width, needed, min(block, 2**26), request)
    _check_quotes(text, columns)

    names = None if names is None else _of_width(names, width)
    header = start.header if start.header[1:] or names is None else [names]
    grid = Grid(names, columns, notes + start.notes, [_of_width(x, width) for x in header], saved)
    ragged = [line for line in odd if _is_ragged(line.cells, needed, width)]
    may_be_cut = not _CLEAN_END.search(content[-1000:].replace(b"\r\n", b"\n"))
    kept = trimming.data_rows(grid, request, [line.row for line in ragged], may_be_cut)
    trimming.keep_rows(
        grid, _without_ragged(kept, ragged, text, needed, options, grid.notes), request
    )
    return grid


def _without_spare_line_ends(content: bytes) -> bytes:
    """Among new rows an empty line is a row, but not after the last one, or from doubled ends."""
    content = content.replace(b"\r\r\n", b"\r\n")
    blank = _BLANK_END.search(content, max(len(content) - 4096, 0))
    return content[: blank.end(1)] if blank else content


def _of_width(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


def _top(content: bytes, skip_lines: int | None) -> int:
    """Where the first line that counts starts."""
    top = 0
    for line in islice(dialect.LINE.finditer(content), min(skip_lines or 0, len(content))):
        top = line.end()
    blank = _BLANK_LINES.match(content, top)
    return blank.end() if blank else top


def _fit_names(
    names: Row | None, rows: list[Row], width: int, notes: list[str]
) -> tuple[Row | None, int]:
    """The header, and how many cells a line needs: trailing delimiters do not count."""
    regular = [row for row in rows if len(row) == width]
    n_used = max((_n_cells(row) for row in regular), default=0)
    if names is None:
        return None, max(n_used, 1)
    if len(names) == width - 1 == n_used - 1 == _n_cells(names) and len(regular) > 2:
        are_row_names = (
            len({row[0] for row in regular}) == len(regular) == len([*filter(None, rows)])
        )
        if are_row_names and all(row[-1] for row in regular):
            notes.append("The header is one name short, so the first column is taken as row names.")
            return ["", *names], width
    if n_used > len(names):
        return names, len(names)
    return names + [""] * (width - len(names)), max(_n_cells(names), n_used)


def _n_cells(row: Row) -> int:
    count = len(row)
    while count and not row[count - 1].strip():
        count -= 1
    return count


def _is_ragged(cells: Row, needed: int, width: int) -> bool:
    return _n_cells(cells) > width or (len(cells) < needed and n_filled(cells) > 0)


def _parse(
    text: Text, width: int, needed: int, block: int, request: Request
) -> tuple[list[pa.ChunkedArray], list[OddLine]]:
    """Every row, with the odd lines cut or filled up to the table's width."""
    odd: list[OddLine] = []
    ragged: list[OddLine] = []

    def collect(line: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader([line.text], delimiter=text.delimiter), [])
        odd.append(OddLine(line.number - 1, line.text, cells))
        if request.options.ragged is None and _is_ragged(cells, needed, width):
            ragged.append(odd[-1])
        return "error" if len(ragged) > _MOST_RAGGED else "skip"

    schema = pa.schema([(str(index), pa.string()) for index in range(width)])
    source = pa.py_buffer(text.content)[text.body :]
    batches, n_rows = [], 0
    try:
        keep_empty = request.first is not None
        for batch in (
            _batches(source, schema, text, block, collect, keep_empty) if len(source) else ()
        ):
            batches.append(batch)
            n_rows += len(batch)
            check_shape(n_rows + len(odd), needed)
            request.progress(0.1 + 0.8 * min(len(batches) * block / len(source), 1))
    except pa.ArrowInvalid as error:
        _check_strictly(text)
        if ragged:
            raise _ragged_error(ragged[0], text, needed) from error
        if "Empty CSV" not in str(error):
            raise InputError(
                "A line is far longer than the first ones, so this is not a table."
            ) from error
    check_shape(n_rows + len(odd), needed)
    table = pa.Table.from_batches(batches, schema)
    return (_with_odd_lines(table, odd) if odd else table).columns, odd


def _batches(
    source: pa.Buffer, schema: pa.Schema, text: Text, block: int, on_odd: object, keep_empty: bool
) -> pa.RecordBatchReader:
    # Only a single thread can tell the number of an odd line.
    reading = pyarrow.csv.ReadOptions(
        column_names=schema.names, block_size=block, use_threads=False
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=text.delimiter,
        newlines_in_values=b'"' in text.content,
        ignore_empty_lines=not keep_empty,
        invalid_row_handler=on_odd,
    )
    converting = pyarrow.csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False
    )
    return pyarrow.csv.open_csv(pa.BufferReader(source), reading, parsing, converting)


def _with_odd_lines(table: pa.Table, odd: list[OddLine]) -> pa.Table:
    columns = [
        pa.array(
            [(line.cells[x] or None) if x < len(line.cells) else None for line in odd], pa.string()
        )
        for x in range(table.num_columns)
    ]
    merged = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
    if odd[0].row == len(table):
        return merged
    is_odd = np.zeros(len(merged), dtype=bool)
    is_odd[[line.row for line in odd]] = True
    return merged.take(np.argsort(np.argsort(is_odd, kind="stable")))


def _without_ragged(
    rows: Ints,
    ragged: list[OddLine],
    text: Text,
    needed: int,
    options: ReadOptions,
    notes: list[str],
) -> Ints:
    if not ragged:
        return rows
    is_kept = np.isin([line.row for line in ragged], rows)
    ragged = [line for line, kept in zip(ragged, is_kept, strict=True) if kept]
    if ragged and options.ragged is None:
        _check_strictly(text)
        raise _ragged_error(ragged[0], text, needed)
    filled = [x for x in ragged if options.ragged == "fill" and len(x.cells) < needed]
    skipped = [x for x in ragged if options.ragged != "fill" or len(x.cells) >= needed]
    for lines, verb in ((filled, "Filled up"), (skipped, "Skipped")):
        if lines:
            notes.append(
                f"{verb} {counted(len(lines), 'line')} without {needed:,} cells, "
                f"from line {text.line_of(lines[0]):,}."
            )
    return rows[~np.isin(rows, [line.row for line in skipped])] if skipped else rows


def _ragged_error(line: OddLine, text: Text, needed: int) -> Ambiguity:
    choices = {"Skip such lines": "skip"}
    if len(line.cells) > needed:
        cause = "A value may hold the delimiter without being in quotes."
    else:
        choices["Fill them up with blanks"] = "fill"
        is_last = text.line_of(line) == text.line_at(len(text.content.rstrip()))
        cause = (
            "The file seems truncated: cut off in its last line."
            if is_last
            else "It is unclear which are missing."
        )
    return Ambiguity(
        f"Line {text.line_of(line):,} has {counted(len(line.cells), 'cell')} where the table has "
        f"{needed:,}: {quoted(line.text)}. {cause}",
        "ragged",
        choices,
    )
