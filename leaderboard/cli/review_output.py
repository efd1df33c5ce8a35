"""A benchmark's review, for a terminal."""

from typing import Any

from leaderboard.cli.output import emit, note
from leaderboard.table_output import Cell, OutputTable


def _rows(task: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [("type", task["type"]), ("metrics", ", ".join(task["metrics"])), ("items", f"{task['items']:,}")]
    rows += [
        *task["columns"].items(),
        ("splits", ", ".join(f"{size:,} {name}" for name, size in task["splits"].items())),
    ]
    if task["labels"]:
        counts = ", ".join(f"{label} ({size:,})" for label, size in list(task["labels"].items())[:12])
        rows.append((f"{task['label_count']:,} labels", f"{counts}, ..." if task["label_count"] > 12 else counts))
    rows += [(f"item {item['id']}", " | ".join(item["gold"])[:100]) for item in task["first_items"]]
    return rows + [("a stranger sees", text) for text in task["strangers_see"]]


def show(fmt: str, review: dict[str, Any]) -> None:
    rows: list[list[Cell]] = [[review["slug"], "a stranger sees", text] for text in review["strangers_see"]]
    for task in review["tasks"]:
        rows += [["" if at else f"{review['slug']}/{task['slug']}", *row] for at, row in enumerate(_rows(task))]
    emit(fmt, review, OutputTable(["of", "what", "value"], rows))
    for finding in review["findings"]:
        note(f"warning: {finding}")
    for text in review["notes"]:
        note(f"note: {text}")
    for task in review["tasks"]:
        for level in ("note", "warning"):
            for text in task.get(f"{level}s", ()):
                note(f"{level}: {task['slug']}: {text}")
