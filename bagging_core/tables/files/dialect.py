"""The encoding, the delimiter and the size of delimited text, found before it is parsed."""

import codecs
import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import numpy as np

from bagging_core import limits
from bagging_core.arrays import Array
from bagging_core.errors import InputError
from bagging_core.tables.files.header import HEAD_ROWS, Row, form
from bagging_core.tables.options import Request
from bagging_core.tables.table import Dialect, check_shape, name_key
from bagging_core.wording import quoted

# In the order in which they win a tie: commas may be decimal marks, the others hardly are.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
# Stands in for the delimiter of a file with one column.
NO_DELIMITER = "\x1f"
LINE = re.compile(rb"[^\r\n]*+(?:\r*\n|\r|\Z)")
_QUOTED = rb'("(?:[^"]++|"")*+")'
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\ue000-\uf8ff]")
_UNICODE = ["utf_8", "utf_16"]
_ENCODINGS = [*_UNICODE, "cp1252"]
_HEAD_BYTES = 2**18
_LONGEST_LINE = 2**24

# The default refuses a cell of more than 128 kB.
csv.field_size_limit(_LONGEST_LINE)

_BLOCK_BYTES = 2**20
_SAMPLE_BYTES = 2**22
_IN_QUOTES = re.compile(rb'"[^"]*+"?')
_QUOTE, _RETURN, _NEW_LINE = b'"\r\n'


def as_utf8(raw: bytes, encoding: str | None, otherwise: str | None) -> tuple[bytes, Dialect]:
    """`otherwise` takes the place of cp1252, for text that is not Unicode."""
    if encoding is None:
        is_ascii = raw.isascii()
        found = "utf_8" if is_ascii else _first_that_decodes(raw)
        encoding = found if found in _UNICODE else otherwise or found
        if encoding is None or _is_binary(raw, encoding):
            raise InputError(
                "The file is binary, or text in an unusual encoding. "
                "Save it as CSV (UTF-8), xlsx or Parquet, or name its encoding."
            )
        if found == "utf_8":
            has_mark = None if is_ascii else raw.startswith(codecs.BOM_UTF8)
            return raw.removeprefix(codecs.BOM_UTF8), Dialect(has_mark=has_mark)
    try:
        codec = codecs.lookup(encoding).name.removesuffix("-sig")
        if codec in ("utf-16", "utf-32"):
            codec += "-be" if raw.startswith("\ufeff".encode(f"{codec}-be")) else "-le"
        text = raw.decode(codec)
        saved = Dialect(encoding=codec, has_mark=text.startswith("\ufeff"))
        return text.removeprefix("\ufeff").encode(), saved
    except (LookupError, ValueError) as error:
        raise InputError(f"The file cannot be read in the encoding {quoted(encoding)}.") from error


def _first_that_decodes(raw: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Ranked by plausibility, UTF-8 with many "€" loses to cp1252.
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)


def _is_binary(raw: bytes, encoding: str) -> bool:
    start = raw[:4096].decode(encoding, errors="ignore")
    return len(_CONTROL.findall(start)) > len(start) / 20


def head_lines(text: bytes) -> Iterator[bytes]:
    """The first lines, with their ends: a few if they are very long."""
    for count, line in enumerate(LINE.finditer(text)):
        if not line[0] or count == 3 * HEAD_ROWS or (count > 12 and line.start() > _HEAD_BYTES):
            return
        if line.end() - line.start() > _LONGEST_LINE:
            check_shape(1, max(line[0].count(mark.encode()) for mark in DELIMITERS))
            raise InputError(f"Line {count + 1} is over 16 MB long, so this is not a table.")
        yield line[0]


def split_rows(lines: list[bytes], delimiter: str) -> tuple[list[Row], list[int]]:
    """The first rows, and how many lines stand above each of them and above the next."""
    texts = (line.decode(errors="replace").rstrip("\r\n") + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows, above = [], [0]
    with suppress(csv.Error):
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            above.append(reader.line_num)
    return rows, above


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """The number of cells that most rows have, and the share of such rows."""
    widths = Counter(len(row) for row in rows if row[1:] or "".join(row).strip())
    width = max(widths, key=lambda n: widths[n] * min(n, 4) if n > 1 else 0, default=1)
    return width, widths[width] / max(widths.total(), 1)


def find_delimiter(lines: list[bytes], expected: Collection[str]) -> str:
    first = lines[0].decode(errors="replace").strip().strip('"')
    if len(expected) == 1 and name_key(first) in map(name_key, expected):
        return NO_DELIMITER
    present = [mark for mark in DELIMITERS if any(mark.encode() in line for line in lines)]
    splits = {mark: split_rows(lines, mark)[0] for mark in present}
    fits = {mark: usual_width(rows) for mark, rows in splits.items()}
    shares = {mark: share for mark, (width, share) in fits.items() if width > 1}
    best = max(shares.values(), default=0)
    tied = [mark for mark, share in shares.items() if share >= best - 0.005]
    if best < 1 and _is_spaced(lines, tied[0] if best >= 0.5 else NO_DELIMITER):
        return " "

    def n_values(mark: str) -> int:
        return sum(bool(form(cell.strip())) for row in splits[mark][-10:] for cell in row[:20])

    return max(tied, key=n_values) if tied[1:] else next(iter(tied), NO_DELIMITER)


def _is_spaced(lines: list[bytes], other: str) -> bool:
    """Whether runs of spaces separate the cells, and the other delimiter is only part of some."""
    rows = [row for row in split_rows([line.strip() for line in lines], " ")[0] if row]
    width, share = usual_width(rows)
    if len(rows) < 2 or width < 2 or not any(map(form, rows[-1][:20])):
        return False
    if other == NO_DELIMITER:
        return share > 0.8
    return (
        share == 1
        and all(form(cell) == "number" for row in rows for cell in row if other in cell)
        and width > len(split_rows(lines[:1], other)[0][0])
    )


def without_padding(text: bytes, lines: list[bytes], delimiter: str) -> tuple[bytes, str]:
    """The text as the parser needs it: one character between cells, and no space before a quote."""
    if delimiter == " ":
        text = re.sub(rb"(?m)^[ \t]+|(?<![ \t])[ \t]++(?=[\r\n]|\Z)", b"", text)
        if b'"' not in text:
            return re.sub(rb"[ \t]+", b"\t", text), "\t"
        return re.sub(_QUOTED + rb"|[ \t]+", lambda found: found[1] or b"\t", text), "\t"
    mark = delimiter.encode()
    is_padded = any(mark + b" " in line for line in lines) and mark + b' "' in text
    if is_padded or any(mark + b"  " in line and b' "' in line for line in lines):
        text = re.sub(rb"(?<![^\r\n" + re.escape(mark) + rb"]) *+" + _QUOTED, rb"\1", text)
    return text, delimiter


def check_text(stream: IO[bytes], request: Request) -> None:
    """Refuses text that is too large, before any of it is held in memory.

    Counts err on the low side. The parser's own decide about a file that is near a limit.
    """
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(_SAMPLE_BYTES)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or request.options.skip_lines:
        return
    lines = list(head_lines(head))
    marks = [mark.encode() for mark in request.options.delimiter or DELIMITERS]
    longest = sorted(lines, key=len)[-2:]
    if len(longest[0]) > limits.COLUMNS.value:
        check_shape(0, min(_n_delimiters(line, marks) for line in longest))

    # A cell takes a byte at least, and a row two.
    may_have_more_cells = size > limits.CELLS.value
    if not may_have_more_cells and size <= 2 * limits.ROWS.value:
        return
    typical = sorted(_n_delimiters(line, marks) for line in lines[len(lines) // 2 :][:9])
    width = typical[len(typical) // 2] + 1
    most = min(limits.ROWS.value, limits.CELLS.value // width) + HEAD_ROWS
    end = _NEW_LINE if _NEW_LINE in head else _RETURN
    if sum(np.count_nonzero(block == end) for block in _blocks(stream)) <= most:
        return
    n_rows, in_quotes, was_text = 0, False, False
    for block in _blocks(stream):
        is_text = (block != _NEW_LINE) & (block != _RETURN)
        is_quoted = np.logical_xor.accumulate(block == _QUOTE) ^ in_quotes
        n_rows += int(np.sum(~is_text & ~is_quoted & np.append(was_text, is_text[:-1])))
        in_quotes, was_text = is_quoted[-1], is_text[-1]
        check_shape(n_rows - HEAD_ROWS, width)
        request.progress(0.0)


def _n_delimiters(line: bytes, marks: list[bytes]) -> int:
    line = _IN_QUOTES.sub(b"", line).rstrip(b"\r\n" + b"".join(marks))
    counts = [count for mark in marks if (count := line.count(mark))]
    return min(counts, default=0)


def _blocks(stream: IO[bytes]) -> Iterator[Array]:
    stream.seek(0)
    while block := stream.read(_BLOCK_BYTES):
        yield np.frombuffer(block, np.uint8)
