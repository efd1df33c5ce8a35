"""Parquet. A few hundred bytes of it can describe gigabytes, so sizes are checked before anything is expanded."""

import datetime
import json
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from leaderboard.formats.cells import Cell, Unusable, to_cells, typed_cell
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import reporting_damage
from leaderboard.formats.sheet import Sheet, from_line


def read_parquet(data: bytes, limits: Limits, notes: list[str], *, typed: bool) -> Sheet:
    with reporting_damage("the Parquet file is damaged or cut off", "write it again"):
        header, columns = _read(data, limits, typed)
    return Sheet(header or None, columns, from_line(1), notes, typed=typed).checked(limits)


def _chunks(data: bytes) -> list[tuple[int, int, int, str]]:
    """Each column within each group of rows. Asking pyarrow about a damaged one would abort the whole process."""
    import duckdb

    query = "SELECT column_id, num_values, total_uncompressed_size, encodings FROM parquet_metadata(?)"
    with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        (path := Path(folder, "upload.parquet")).write_bytes(data)
        return database.execute(query, [str(path)]).fetchall()


def _read(data: bytes, limits: Limits, typed: bool) -> tuple[list[str], list[list[Cell]]]:
    import pyarrow
    import pyarrow.parquet

    metadata = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).metadata
    limits.check("items", metadata.num_rows)
    limits.check("columns", metadata.num_columns)
    leaves = [metadata.schema.column(at) for at in range(metadata.num_columns)]
    limits.check("nesting", max((leaf.path.count(".") for leaf in leaves), default=0))
    chunks = _chunks(data)
    limits.check("cells", sum(values for _, values, _, _ in chunks))
    sizes = (max(size, values * (leaves[leaf].length or 0)) for leaf, values, size, _ in chunks)
    limits.check("unpacked_bytes", sum(sizes))

    # Dictionaries keep a repeated string to one copy. Delta encoding repeats prefixes, so it goes in small batches.
    deltas = [(leaves[leaf].path, size) for leaf, _, size, encodings in chunks if "BYTE_ARRAY" in encodings]
    paths = {leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"} - {path for path, _ in deltas}
    rows = max(1, limits.unpacked_bytes // (sum(size for _, size in deltas) + 1)) if deltas else limits.items
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data), read_dictionary=sorted(paths), pre_buffer=False)

    header = list(file.schema_arrow.names)
    columns: list[list[Cell]] = [[] for _ in header]
    size = 0
    for group in range(metadata.num_row_groups):
        for batch in file.iter_batches(min(rows, 2**20), row_groups=[group], use_threads=False):
            batch.validate(full=True)
            size += batch.nbytes
            limits.check("unpacked_bytes", size)
            for column, array in zip(columns, batch.columns, strict=True):
                column.extend(map(typed_cell, _values(array)) if typed else to_cells(_values(array)))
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


def _values(array: Any) -> list[Any]:
    """As `to_pylist` would give them, but with one copy of a string that a dictionary repeats."""
    from pyarrow import types

    kind = array.type
    if types.is_dictionary(kind):
        values = _values(array.dictionary)
        return [None if at is None else values[at] for at in array.indices.to_pylist()]
    if types.is_list(kind) or types.is_large_list(kind):
        parts = _values(array.values)
        spans = zip(array.is_valid().to_pylist(), pairwise(array.offsets.to_pylist()), strict=True)
        return [parts[start:stop] if valid else None for valid, (start, stop) in spans]
    if types.is_struct(kind):
        names = [field.name for field in kind]
        return [dict(zip(names, row, strict=True)) for row in zip(*map(_values, array.flatten()), strict=True)]
    return [Unusable("a nested value")] * len(array) if types.is_nested(kind) else list(map(_value, array.to_pylist()))


def _value(value: object) -> object:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return Unusable("binary data")
    return value.isoformat() if isinstance(value, datetime.date) else value if value == value else None
