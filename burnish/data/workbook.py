"""Spreadsheets."""

import re
import warnings
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from burnish.data.cells import as_text
from burnish.data.files import require_size
from burnish.data.grid import from_grid
from burnish.data.number_formats import formatted
from burnish.data.table import Table, require_shape
from burnish.state.errors import InputError
from burnish.state.value import suggest


def read_workbook(path: Path, sheet: str | None, header: bool | None) -> Table:
    try:
        if is_zipfile(path):
            with ZipFile(path) as archive:
                require_size(path, sum(part.file_size for part in archive.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            chosen = _named(path, book, sheet) if sheet else _only_table(path, book)
            require_shape(path.name, rows=chosen.height, columns=chosen.width)
            top, _ = chosen.start or (0, 0)
            rows = chosen.to_python()
            if path.suffix.lower() in (".xlsx", ".xlsm"):
                _apply_formats(rows, path, chosen)
            if _has_merges(path):
                _fill_merged(rows, chosen)
    except (CalamineError, BadZipFile, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from None
    lines = ((at, [_shown(cell) for cell in cells]) for at, cells in enumerate(rows, top + 1))
    return from_grid(path.name, lines, header, unit="row")


def _named(path: Path, book: CalamineWorkbook, sheet: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name.casefold() == sheet.casefold():
            return book.get_sheet_by_name(name, load_merged_cells=_has_merges(path))
    raise InputError(f"{path.name} has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}")


def _only_table(path: Path, book: CalamineWorkbook) -> CalamineSheet:
    visible = [each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = [_named(path, book, each.name) for each in visible]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 1] or filled
    if not tables:
        raise InputError(f"{path.name} is empty.")
    if len(tables) > 1:
        raise InputError(
            f"{path.name} has several sheets ({', '.join(sheet.name for sheet in tables)}). "
            "Name one with `sheet` in the task file, or save it as a file of its own."
        )
    return tables[0]


def _apply_formats(rows: list[list[Any]], path: Path, sheet: CalamineSheet) -> None:
    """Replace numbers and dates with what they show. Calamine does not report number formats."""
    if all(isinstance(cell, str) for cells in rows for cell in cells) or not _has_formats(path):
        return
    from openpyxl import load_workbook

    top, left = sheet.start or (0, 0)
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        styled = book[sheet.name].iter_rows(
            top + 1, top + sheet.height, left + 1, left + sheet.width
        )
        for cells, styles in zip(rows, styled, strict=False):
            for at, style in enumerate(styles):
                if not isinstance(cells[at], str):
                    cells[at] = formatted(cells[at], style.number_format or "General") or cells[at]


def _has_formats(path: Path) -> bool:
    """Whether any cell has a number format, since reading them is many times slower."""
    with ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if name.endswith("styles.xml")]
        return any(re.search(rb'xf [^>]*numFmtId="[1-9]', archive.read(name)) for name in parts)


def _has_merges(path: Path) -> bool:
    """Whether Calamine reports merged cells for this format."""
    return path.suffix.lower() != ".ods"


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Copy a cell that is merged down several rows into each of them."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and 0 <= column - left < sheet.width:
            spanned = rows[first - top : last - top + 1]
            for cells in spanned:
                cells[column - left] = spanned[0][column - left]


def _shown(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, which hides the rounding errors of its formulas.
        return as_text(float(f"{cell:.15g}"))
    return cell if isinstance(cell, str) else as_text(cell)
