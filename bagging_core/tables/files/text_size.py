"""Refusing delimited text that is too large, before any of it is held in memory."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from bagging_core import limits
from bagging_core.arrays import Array
from bagging_core.tables.files import dialect
from bagging_core.tables.files.header import HEAD_ROWS
from bagging_core.tables.files.request import Request
from bagging_core.tables.table import check_shape

_BLOCK_BYTES = 2**20
_HEAD_BYTES = 2**22
_IN_QUOTES = re.compile(rb'"[^"]*+"?')
_QUOTE, _RETURN, _NEW_LINE = b'"\r\n'


def check_text(stream: IO[bytes], request: Request) -> None:
    """Counts err on the low side. The parser's own decide about a file that is near a limit."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or request.options.skip_lines:
        return
    lines = list(dialect.head_lines(head))
    marks = [mark.encode() for mark in request.options.delimiter or dialect.DELIMITERS]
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
