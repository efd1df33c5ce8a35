"""Predictions that are in memory, as a file that has only one reading."""

import json
import os
import re
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from leaderboard.client.connection import Refusal


def as_file(predictions: Any) -> tuple[str, bytes]:
    if isinstance(predictions, str | os.PathLike):
        return Path(predictions).name, Path(predictions).read_bytes()
    lines = (json.dumps(record, ensure_ascii=False, default=_plain) + "\n" for record in _records(predictions))
    return "predictions.jsonl", "".join(lines).encode()


def _plain(value: Any) -> Any:
    """Arrays, tensors and their scalars become lists and numbers, and what pandas calls missing becomes null."""
    if isinstance(value, Set):
        return sorted(value, key=str)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _record(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else {"prediction": value}


def _records(predictions: Any) -> list[dict[str, Any]]:
    if isinstance(predictions, Mapping):
        return [{"id": item, "prediction": value} for item, value in predictions.items()]
    if hasattr(predictions, "reset_index"):
        return _of_pandas(predictions if predictions.ndim == 2 else predictions.to_frame("prediction"))
    if isinstance(predictions, Set | bytes):
        raise Refusal("give the predictions as a path, a list, an array, a mapping from id, or a data frame")
    convert = next(
        filter(None, (getattr(predictions, name, None) for name in ("to_pylist", "to_dicts", "tolist"))), None
    )
    return list(map(_record, convert() if convert else predictions))


def _of_pandas(frame: Any) -> list[dict[str, Any]]:
    index = frame.index
    has_ids = any(re.search(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$", str(name)) for name in frame.columns)
    if any(index.names) or not (has_ids or index.dtype.kind in "iu"):
        frame = frame.reset_index(names=index.names if any(index.names) else "id")
    elif not (has_ids or list(index) == list(range(len(index)))):
        raise Refusal(
            "the index could be the items' ids, or only left over from filtering or shuffling; say which with "
            'rename_axis("id") or reset_index(drop=True)'
        )
    return list(frame.rename(columns=str).to_dict("records"))
