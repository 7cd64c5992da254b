"""The reader for each kind of source."""

from pathlib import Path
from typing import Any

from burnish.data.chat import as_exchanges
from burnish.data.delimited import read_delimited
from burnish.data.files import open_text, require_file
from burnish.data.parquet import read_parquet
from burnish.data.records import from_records, read_json
from burnish.data.table import Table
from burnish.data.workbook import read_workbook
from burnish.state.errors import InputError
from burnish.state.task import Task

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
_UNREAD = (".arrow", ".feather", ".pkl", ".gz", ".zip", ".pdf", ".docx", ".yaml", ".yml")


def read_table(source: str | Path | list[dict[str, Any]], task: Task, name: str = "data") -> Table:
    """The rows of a file, or those that the task holds under the key `name`."""
    if isinstance(source, list):
        table = from_records(f"'{name}'", enumerate(source, 1), unit="row")
    else:
        table = _read_file(Path(source).expanduser(), task)
    if not table or not table.columns:
        raise InputError(f"{table.source} has no rows.")
    return as_exchanges(table, task)


def _read_file(path: Path, task: Task) -> Table:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path.name}: save the data as CSV, TSV, JSON, JSONL, Parquet or xlsx.")
    if suffix in _PARQUET:
        return read_parquet(path)
    if suffix in _WORKBOOKS:
        return read_workbook(path, task.sheet, task.header)
    with open_text(path, task.encoding) as file:
        opening = "".join(file.read(200).split())
    if suffix in _JSON or opening.startswith(('{"', '[{"')):
        return read_json(path, task.encoding)
    return read_delimited(path, task.encoding, task.header)
