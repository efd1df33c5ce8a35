"""A log as `import-logs` sends it and a site keeps it: a line about the run, then a line for each item.

It has the outputs and the scores, and neither targets, prompts nor the model's arguments, which can hold a key.
"""

import json
from dataclasses import fields
from sys import intern
from typing import IO, Any

from leaderboard.reading.formats.logs.damage import naming_damage
from leaderboard.reading.formats.logs.model import Figure, Log, LogItem, Reading, Spool, is_number
from leaderboard.reading.formats.logs.stream import JsonStream
from leaderboard.reading.upload import File

_MARK = "harness_log"


def write(log: Log, spool: Spool, stream: IO[bytes]) -> None:
    """The log's outputs are in the spool."""
    about = {_MARK: 1, **vars(log), "items": len(log.items), "figures": list(map(vars, log.figures))}
    stream.write(json.dumps(about).encode() + b"\n")
    names = [field.name for field in fields(LogItem) if field.name != "extracted"]
    for item in log.items:
        record = {name: getattr(item, name) for name in names}
        record["outputs"] = item.outputs and list(map(spool.get, item.outputs))
        stream.write(json.dumps(record).encode() + b"\n")


def is_condensed(head: str) -> bool:
    return head.startswith(f'{{"{_MARK}": 1,')


def read(file: File, reading: Reading) -> Log:
    items: list[LogItem] = []
    with naming_damage(lambda: f"on line {len(items) + 2}"), file.open() as stream:
        records = JsonStream(stream, reading.limits).values()
        about = next(records)
        for record in records:
            items.append(_item(record, reading))
            reading.limits.check("log_items", len(items))
        if not 0 < len(items) == about["items"]:
            raise ValueError(f"it has {len(items)} of its {about['items']} items")
        figures = [
            Figure(str(each["name"]), bool(each["higher_is_better"]), each["value"] and _number(each["value"]))
            for each in about["figures"]
        ]
        named = {key: _text(about[key]) for key in ("model", "group")}
        texts = {key: str(about[key]) for key in ("harness", "task", "started", "run")}
        return Log(items=items, figures=figures, notes=list(map(str, about["notes"])), **texts, **named)  # type: ignore[arg-type]


def _item(record: dict[str, Any], reading: Reading) -> LogItem:
    return LogItem(
        id=str(record["id"]),
        item_hash=str(record["item_hash"]),
        prompt_hash=str(record["prompt_hash"]),
        outputs=None if record["outputs"] is None else reading.kept(map(str, record["outputs"])),
        scores={intern(name): list(map(_number, scores)) for name, scores in record["scores"].items()},
        slices={intern(name): intern(str(value)) for name, value in record["slices"].items()},
        own_id=_text(record["own_id"]),
        text_hashes=list(map(str, record["text_hashes"])),
        error=_text(record["error"]),
        is_unscored=bool(record["is_unscored"]),
    )


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


def _number(value: Any) -> float:
    if not is_number(value):
        raise ValueError("a score is no number")
    return float(value)
