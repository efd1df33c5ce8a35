"""The tasks, and on first use the benchmark, that harness logs call for."""

import re
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from leaderboard import tasks
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.downloads import json_lines
from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.changes.creation import Reading
from leaderboard.benchmarks.definitions import definition, parsing
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.rules import Rules
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Invalid
from leaderboard.reading import log_tables
from leaderboard.reading.formats.logs import Figure, Log


def slug_of(log: Log) -> str:
    """Without the package that Inspect puts before a task's name."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", log.task.rpartition("/")[2]).strip("-_.")[:80] or "task"


def spec_of(figure: Figure) -> str:
    return f"mean:column={figure.name}"


def bundle_for(slug: str, logs: Mapping[str, Log], missing: str | None, counts: str | None) -> Bundle:
    """A benchmark with a task for each of these logs, which are by the task's slug."""
    document = {"slug": slug, "visibility": "participants", "registration": "invite", "counts": counts or "last"}
    listed = [_task(task, log, missing) for task, log in logs.items()]
    files = {f"{task}.jsonl": _items(log) for task, log in logs.items()}
    try:
        return Bundle(parsing.validate({**document, "tasks": listed}), files)
    except definition.BadDefinition as error:
        raise Invalid("\n".join(error.causes)) from None


def _task(slug: str, log: Log, missing: str | None) -> dict[str, Any]:
    task: dict[str, Any] = {
        "slug": slug,
        "type": tasks.WITHOUT_GOLD,
        "gold": f"{slug}.jsonl",
        "metrics": list(map(spec_of, log.means)) or None,
        "lower_is_better": [spec_of(figure) for figure in log.means if not figure.higher_is_better],
        "slices": log_tables.slices_of(log),
        "group": log.group,
        "missing": missing or "refuse",
        "overall": _is_a_share(log),
    }
    if log.reported and not log.means:
        task["rank_by"] = log.reported[0].name
    return task


def _is_a_share(log: Log) -> bool:
    """Any other figure has no known scale, and would leave the benchmark with no overall board."""
    scores = [score for figure in log.means[:1] for item in log.items for score in item.scores.get(figure.name, ())]
    return bool(scores) and 0 <= fmean(scores) <= 1 and max(scores) <= 1


def _items(log: Log) -> bytes:
    table = log_tables.of_items(log)
    return json_lines(dict(zip(table.header or (), row, strict=True)) for row in zip(*table.columns, strict=True))


def add(site: Site, viewer: Viewer, benchmark_id: int, new: Rules, readings: Mapping[str, Reading]) -> None:
    """Add the tasks of `new` to a benchmark. One that another import has added meanwhile is left as it is."""
    with site.change(benchmark_id, "rules") as change:
        rules = change.before.rules
        taken = {task.slug.lower() for task in rules.tasks}
        if not (added := [task for task in new.tasks if task.slug.lower() not in taken]):
            return
        change.set_rules(rules.model_copy(update={"tasks": (*rules.tasks, *added)}))
        for task in added:
            creation.add_task(change, task.slug, readings[task.slug])
        change.audit(viewer, "update", "; ".join(f"added the task {task.slug}" for task in added))
