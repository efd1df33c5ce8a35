"""The process that runs one user's query: a pickled request on standard input, JSON on standard output."""

import json
import math
import pickle
import signal
import sys
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import duckdb
import psutil

_LARGEST_REPLY = 50 * 2**20


def _plain(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | datetime | time):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return value if value is None or isinstance(value, str | int) else str(value)


def _distinct(names: list[str]) -> list[str]:
    seen: list[str] = []
    for name in names:
        while name in seen:
            name += "_"
        seen.append(name)
    return seen


def _cap(megabytes: int) -> None:
    """Allow this much beyond what is in use now. Windows has no such limit, and macOS refuses one."""
    with suppress(ImportError, ValueError):
        import resource

        signal.alarm(600)  # in case the parent dies before it can end this process
        limit = psutil.Process().memory_info().vms + megabytes * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def answer(tables: dict[str, Any], query: str, megabytes: int, most_rows: int) -> dict[str, Any]:
    settings: dict[str, Any] = {"threads": 1, "memory_limit": f"{megabytes}MiB", "temp_directory": ""}
    database = duckdb.connect(config=settings | {"autoinstall_known_extensions": False})
    for name, table in tables.items():
        columns = "* REPLACE (metadata::JSON AS metadata)" if "metadata" in table.column_names else "*"
        database.from_arrow(table).project(columns).create(name)
    database.execute("SET TimeZone = 'UTC'; SET python_enable_replacements = false")
    database.execute("SET enable_external_access = false; SET lock_configuration = true")
    _cap(megabytes)
    statements = database.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        return {"error": f"only one SELECT is allowed, over {', '.join(tables)}"}
    result = database.execute(statements[0])
    rows = result.fetchmany(most_rows + 1)
    if len(rows) > most_rows:
        return {"error": f"the result is over the limit of {most_rows:,} rows; add a LIMIT"}
    return {"columns": _distinct([column[0] for column in result.description]), "rows": _plain(rows)}


def main() -> None:
    # Arrow and DuckDB would import these if they could, which takes longer than all the rest.
    sys.modules.update(dict.fromkeys(("pandas", "numpy", "pyarrow.dataset")))  # type: ignore[arg-type]
    try:
        reply = json.dumps(answer(*pickle.load(sys.stdin.buffer)))
    except (MemoryError, duckdb.OutOfMemoryException):
        reply = json.dumps({"memory": True})
    except (duckdb.Error, OverflowError, ValueError) as error:
        reply = json.dumps({"error": str(error)[:2000]})
    if len(reply) > _LARGEST_REPLY:
        reply = json.dumps({"error": f"the result is over the limit of {_LARGEST_REPLY >> 20} MB"})
    sys.stdout.write(reply)


if __name__ == "__main__":
    main()
