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

from burnish.data.files import MAX_DATA_BYTES, open_text
from burnish.data.grid import Line, from_grid
from burnish.data.table import SAMPLE_ROWS, Table
from burnish.state.errors import InputError

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\x1f"
"""A separator that text does not contain."""
_SAMPLE_CHARACTERS = 200_000
_DECLARATION = re.compile(r"\"?sep=([^\"'\r\n])\"?\s*$", re.MULTILINE)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    """Empty if cells are never quoted."""
    spaced: bool = False
    """Whether a space follows each separator."""

    def rows(self, source: str, text: Iterable[str], strict: bool = True) -> Iterator[Line]:
        reader = csv.reader(
            text,
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            kind = "single" if self.quote == "'" else "double"
            raise InputError(
                f"{source}, line {line}: a cell opens with a {kind} quote and does not end with "
                f"one. Put the whole cell in quotes, and write a quote in it as {self.quote * 2}."
            ) from None


def read_delimited(path: Path, encoding: str, header: bool | None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATA_BYTES))
    with open_text(path, encoding) as file:
        sample = "".join(islice(file, SAMPLE_ROWS))[:_SAMPLE_CHARACTERS]
    if "\0" in sample[:4]:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8, or use --encoding.")
    declared = _DECLARATION.match(sample)
    dialect = _Dialect(declared[1]) if declared else _dialect_of(sample)

    def read(dialect: _Dialect) -> Table:
        with open_text(path, encoding) as file:
            lines = islice(dialect.rows(path.name, file), bool(declared), None)
            return from_grid(path.name, lines, header)

    # Only the whole file tells how it quotes: read with the wrong quotes, a row breaks or
    # swallows the rows after it. Tab-separated files often hold bare quotes.
    may_be_bare = dialect.separator in ("\t", _ONE_COLUMN) and not sample.startswith('"')
    try:
        table = read(dialect)
    except InputError as broken:
        others = [""] if may_be_bare else []
        if dialect.quote == "'":
            others.insert(0, '"')
        elif _has_single_quoted_cell(path, encoding, dialect.separator):
            others.append("'")
        for quote in others:
            with suppress(InputError):
                return read(replace(dialect, quote=quote))
        raise broken
    cells = (cell for column in table.columns.values() for cell in column)
    if may_be_bare and any("\t" in cell and "\n" in cell for cell in cells):
        with suppress(InputError):
            return read(replace(dialect, quote=""))
    return table


def _dialect_of(sample: str) -> _Dialect:
    # Imported here, because it goes through all of Unicode as it loads.
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    def regularity(dialect: _Dialect) -> float:
        is_bare = dialect.separator == "\t" and dialect.quote == '"'
        quotes = [dialect.quote, ""] if is_bare else [dialect.quote]
        simple = (SimpleDialect(dialect.separator, quote, "") for quote in quotes)
        return max(pattern_score(sample, each) for each in simple)

    candidates = [_Dialect(separator) for separator in _SEPARATORS]
    candidates += [
        _Dialect(each, "'") for each in _SEPARATORS if _single_quoted(each).search(sample)
    ]
    dialect = max(candidates, key=regularity) if sample.strip() else _Dialect(",")
    separator = dialect.separator
    if re.match(rf"'[^'\n]*'( ?{re.escape(separator)} ?'[^'\n]*')+\r?\n", sample):
        dialect = replace(dialect, quote="'")
    loose = replace(dialect, spaced=True).rows("", io.StringIO(sample, newline=""), strict=False)
    widths = [len(cells) for _, cells in loose if "".join(cells).strip()] or [1]
    usual, count = Counter(widths).most_common(1)[0]
    if widths[0] == 1 and (usual == 1 or count < len(widths) / 2):
        return _Dialect(_ONE_COLUMN)
    divided = [line for line in sample.splitlines() if line.count(separator) >= usual - 1]
    return replace(dialect, spaced=any(f"{separator} " in line for line in divided[:1]))


def _single_quoted(separator: str) -> re.Pattern[str]:
    """A pattern for a cell that is in single quotes because it holds the separator."""
    edge = re.escape(separator)
    inside = rf"(?:[^'{edge}]|'')*+{edge}(?:[^']|'')*+"
    return re.compile(rf"(?:^|{edge})'{inside}'(?:{edge}|\r?$)", re.MULTILINE)


def _has_single_quoted_cell(path: Path, encoding: str, separator: str) -> bool:
    with open_text(path, encoding) as file:
        return any(map(_single_quoted(separator).search, file))
