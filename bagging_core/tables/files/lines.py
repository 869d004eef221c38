"""The lines of delimited text: their numbers for a message, and quotes that are never closed."""

import csv
import io
import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.errors import InputError
from bagging_core.tables.files.naming import Row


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


def check_quotes(text: Text, columns: list[pa.ChunkedArray]) -> None:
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
        check_strictly(text)


def check_strictly(text: Text) -> None:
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
