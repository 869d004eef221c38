"""Delimited text in which no cell runs as a formula, whatever a spreadsheet splits it by."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.tables.options import Decimal
from bagging_core.tables.table import Cells, Dialect, as_text

# A spreadsheet splits by its own locale's separator, and then overlooks the file's quotes too.
_BREAKS = r",;\t|\r\n"
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
# A signed number as people write it, or a lone dash for "missing". Neither runs as a formula.
_HARMLESS = (
    r" {0,40}(?:-+|[+\-] ?[$€£¥]? ?[.,]?\d[\d.,' ]{0,60}(?:[eE][+\-]?\d+)? ?"
    r"(?:[%$€£¥]|°?[A-Za-z]{1,3})?) {0,40}"
)
# Nor does a list of numbers, such as a latitude and a longitude.
_LIST = r"(?: ?[+\-]?[\d.]{1,30}+[,;]){1,30}+ ?[+\-]?[\d.]++"
_SUSPECT = rf"^[\t\r]|(?:^|[{_BREAKS}])[\s\"]*[{_SIGNS}]"
_FORMULA = re.compile(
    rf"^(?=[\t\r])|(?:^|(?<=[{_BREAKS}]))(?=[ \"\f\v]*+[{_SIGNS}])(?!(?:{_HARMLESS}|{_LIST})\Z)"
)


def write_delimited(
    stream: IO[bytes],
    header: list[list[str]],
    batches: Iterable[list[Cells]],
    dialect: Dialect,
    decimal: Decimal,
) -> None:
    """`decimal` is for columns of numbers. Text is written as it is."""
    delimiter = dialect.delimiter or ("," if decimal == "." else ";")
    start = "\ufeff" if dialect.has_mark else ""
    start += f"sep={delimiter}{dialect.line_end}" if dialect.is_declared else ""
    stream.write(start.encode(dialect.encoding))
    names = [pa.chunked_array([cells], pa.string()) for cells in zip(*header, strict=True)]
    for columns in chain([names], batches):
        texts = [_quoted(_text(cells, decimal), delimiter) for cells in columns]
        lines = pc.binary_join_element_wise(*texts, delimiter).to_pylist()
        stream.write(dialect.line_end.join([*lines, ""]).encode(dialect.encoding))


def _text(cells: Cells, decimal: Decimal) -> Cells:
    if cells.type != pa.string():
        return pc.replace_substring(as_text(cells), ".", decimal).fill_null("")
    texts = cells.fill_null("").combine_chunks()
    is_suspect = pc.and_not(
        pc.match_substring_regex(texts, _SUSPECT), pc.match_substring_regex(texts, f"^{_HARMLESS}$")
    )
    guarded = [_FORMULA.sub("'", text) for text in texts.filter(is_suspect).to_pylist()]
    return pc.replace_with_mask(texts, is_suspect, pa.array(guarded, pa.string()))


def _quoted(texts: Cells, delimiter: str) -> Cells:
    # In another locale, -1 and the next cell's 2+CALL(...) would join to one formula.
    pattern = rf'[\x{ord(delimiter):02x}"\r\n|(]' + ("|^$" if delimiter == " " else "")
    needs_quotes = pc.match_substring_regex(texts, pattern)
    if not pc.any(needs_quotes).as_py():
        return texts
    inside = pc.replace_substring(texts, '"', '""')
    return pc.if_else(needs_quotes, pc.binary_join_element_wise('"', inside, '"', ""), texts)
