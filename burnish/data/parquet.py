"""Parquet files."""

import json
from pathlib import Path
from typing import Any

from burnish.data.files import require_size
from burnish.data.objects import plain_value
from burnish.data.table import Table, require_shape
from burnish.state.errors import InputError


def read_parquet(path: Path) -> Table:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(f"To read {path.name}, run: pip install 'burnish[parquet]'") from None
    try:
        with parquet.ParquetFile(path) as file:
            layout = file.metadata
            require_shape(path.name, rows=layout.num_rows, columns=len(file.schema_arrow))
            groups = map(layout.row_group, range(layout.num_row_groups))
            require_size(path, sum(group.total_byte_size for group in groups))
            stored = file.read()
        class_names = _class_names(stored.schema.metadata or {})
        columns = {
            name: _cells(column.to_pylist(), class_names.get(name))
            for name, column in zip(stored.column_names, stored.columns, strict=True)
            if not name.startswith("__index_level_")
        }
    except InputError:
        raise
    except (ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None
    return Table(path.name, columns, range(1, stored.num_rows + 1), unit="row")


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Read the names of Hugging Face's class indexes from the file's metadata."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _cells(values: list[Any], class_names: dict[int, str] | None) -> list[Any]:
    return list(map(class_names.get if class_names else plain_value, values))
