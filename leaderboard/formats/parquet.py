"""Parquet. A few hundred bytes of it can describe gigabytes, so sizes are checked before anything is expanded."""

import datetime
import json
from itertools import pairwise
from typing import Any

from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import Refused, refusal
from leaderboard.formats.sheet import Cell, Sheet, Unusable, from_line


def read_parquet(data: bytes, limits: Limits, notes: list[str]) -> Sheet:
    try:
        header, columns = _read(data, limits)
    except Refused:
        raise
    except Exception as error:  # pyarrow raises its own kinds, OSError and ValueError.
        raise refusal(f"the Parquet file is damaged or cut off ({str(error)[:200]}); write it again") from None
    return Sheet(header or None, columns, from_line(1), notes).checked(limits)


def _read(data: bytes, limits: Limits) -> tuple[list[str], list[list[Cell]]]:
    import pyarrow
    import pyarrow.parquet

    metadata = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).metadata
    limits.check("items", metadata.num_rows)
    limits.check("columns", metadata.num_columns)
    leaves = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    limits.check("nesting", max((leaf.path.count(".") for leaf in leaves), default=0))
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [(leaf, group.column(at)) for group in groups for at, leaf in enumerate(leaves)]
    limits.check("cells", sum(chunk.num_values for _, chunk in chunks))
    sizes = (max(chunk.total_uncompressed_size, chunk.num_values * (leaf.length or 0)) for leaf, chunk in chunks)
    limits.check("unpacked_bytes", sum(sizes))
    # Dictionaries keep a repeated string to one copy. Delta encoding repeats prefixes, so it goes in small batches.
    deltas = [chunk for _, chunk in chunks if any(name.endswith("BYTE_ARRAY") for name in chunk.encodings)]
    paths = {leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"} - {c.path_in_schema for c in deltas}
    largest_row = sum(chunk.total_uncompressed_size for chunk in deltas)
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), read_dictionary=sorted(paths), pre_buffer=False)

    header = list(file.schema_arrow.names)
    columns: list[list[Cell]] = [[] for _ in header]
    size = 0
    rows = max(1, limits.unpacked_bytes // (largest_row + 1)) if deltas else limits.items
    for group in range(len(groups)):
        for batch in file.iter_batches(min(rows, 2**20), row_groups=[group], use_threads=False):
            batch.validate(full=True)
            size += batch.nbytes
            limits.check("unpacked_bytes", size)
            for column, array in zip(columns, batch.columns, strict=True):
                column.extend(_cells(array))
    if index := _range_index(file.schema_arrow.metadata, len(columns[0]) if columns else 0):
        return [index[0], *header], [index[1], *columns]
    return header, columns


def _range_index(metadata: dict[bytes, bytes] | None, rows: int) -> tuple[str, list[Cell]] | None:
    """pandas stores evenly spaced ids, when they are the index, as a range in its metadata and not as a column."""
    for index in json.loads((metadata or {}).get(b"pandas", b"{}")).get("index_columns", []):
        if isinstance(index, dict) and index.get("kind") == "range":
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows and (index["name"] or values != range(rows)):
                return str(index["name"] or ""), list(map(str, values))
    return None


def _cells(array: Any) -> list[Cell]:
    from pyarrow import types

    kind = array.type
    if types.is_dictionary(kind):
        values = _cells(array.dictionary)
        return [None if at is None else values[at] for at in array.indices.to_pylist()]
    if types.is_list(kind) or types.is_large_list(kind):
        parts = _cells(array.values)
        spans = zip(array.is_valid().to_pylist(), pairwise(array.offsets.to_pylist()), strict=True)
        return [_listed(parts[start:stop]) if valid else None for valid, (start, stop) in spans]
    if types.is_nested(kind):
        return [Unusable("a nested value")] * len(array)
    return list(map(_cell, array.to_pylist()))


def _listed(parts: list[Cell]) -> Cell:
    if any(isinstance(part, tuple | Unusable) for part in parts):
        return Unusable("a nested list")
    return tuple(part for part in parts if isinstance(part, str))


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return Unusable("binary data")
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
