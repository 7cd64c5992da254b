"""CSV and TSV, in whichever dialect they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from clevercsv.detect_pattern import pattern_score
from clevercsv.dialect import SimpleDialect

from burnish.data.files import MAX_DATA_BYTES, open_text
from burnish.data.grid import Line, from_grid
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\x1f"
"""A separator that text does not contain."""
_SAMPLE_CHARACTERS = 200_000
_DECLARATION = re.compile(r'"?sep=(.)"?\s*$', re.MULTILINE)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each separator."""

    def rows(self, source: str, text: Iterable[str], strict: bool = True) -> Iterator[Line]:
        reader = csv.reader(
            text,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{source}, line {line}: a cell opens with a double quote and does not end with "
                'one. Put the whole cell in quotes, and write each quote inside it as "".'
            ) from None


def read_delimited(path: Path, encoding: str, header: bool | None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATA_BYTES))
    with open_text(path, encoding) as file:
        sample = "".join(islice(file, SAMPLE_ROWS))[:_SAMPLE_CHARACTERS]
    if "\0" in sample[:4]:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV in UTF-8, or as xlsx.")
    declared = _DECLARATION.match(sample)
    dialect = _Dialect(declared[1]) if declared else _dialect_of(sample)

    def read(dialect: _Dialect) -> Table:
        with open_text(path, encoding) as file:
            lines = islice(dialect.rows(path.name, file), bool(declared), None)
            return from_grid(path.name, lines, header)

    # Some tab-separated files quote their cells and others hold bare quotes. Only the whole file
    # tells which: read as quoting, bare quotes break a row or swallow the rows after it.
    if dialect.separator not in ("\t", _ONE_COLUMN) or sample.startswith('"'):
        return read(dialect)
    try:
        table = read(dialect)
    except InputError as broken:
        with suppress(InputError):
            return read(replace(dialect, quoted=False))
        raise broken
    if any("\t" in cell and "\n" in cell for cells in table.columns.values() for cell in cells):
        with suppress(InputError):
            return read(replace(dialect, quoted=False))
    return table


def _dialect_of(sample: str) -> _Dialect:
    def regularity(separator: str) -> float:
        quotes = ['"', ""] if separator == "\t" else ['"']
        return max(pattern_score(sample, SimpleDialect(separator, quote, "")) for quote in quotes)

    separator = max(_SEPARATORS, key=regularity) if sample.strip() else ","
    loose = _Dialect(separator, spaced=True).rows("", io.StringIO(sample, newline=""), strict=False)
    widths = [len(cells) for _, cells in loose if "".join(cells).strip()] or [1]
    usual, count = Counter(widths).most_common(1)[0]
    if widths[0] == 1 and (usual == 1 or count < len(widths) / 2):
        return _Dialect(_ONE_COLUMN)
    divided = [line for line in sample.splitlines() if line.count(separator) >= usual - 1]
    return _Dialect(separator, spaced=any(f"{separator} " in line for line in divided[:1]))
