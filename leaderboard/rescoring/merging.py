"""An update from benchmark.toml keeps what was changed on the site, unless the file has changed it too."""

from typing import Any, NamedTuple, TypeVar

from leaderboard.benchmarks.record.rules import EDITIONS, TRIED, Rules, Task
from leaderboard.errors import Invalid

Part = TypeVar("Part", Rules, Task)

_TOGETHER = {
    "description": ("description", "images"),
    "metrics": ("columns", "language", "lower_is_better", "overall_metrics"),
}
"""Keys that make sense only with each other, and so are kept or replaced as one."""


class Merged(NamedTuple):
    rules: Rules
    kept: list[str]
    """Notes on what stays as it was set on the site."""
    conflicts: list[str]
    """What both have changed. The rules have the file's value."""


def _settings(part: Rules | Task) -> dict[str, tuple[str, ...]]:
    """Each setting's name, to its keys."""
    own = [key for key in type(part).model_fields if key not in ("slug", "tasks", *EDITIONS, *TRIED)]
    grouped = {name: keys for name, keys in _TOGETHER.items() if keys[0] in own}
    alone = [key for key in own if not any(key in keys for keys in grouped.values())]
    return grouped | {key.replace("_", " "): (key,) for key in alone}


def _value(part: Rules | Task, keys: tuple[str, ...]) -> list[Any]:
    return [part.specs if isinstance(part, Task) and key == "columns" else getattr(part, key) for key in keys]


def _merge(last: Part, on_site: Part, in_file: Part, of: str, outcome: Merged) -> Part:
    kept: dict[str, Any] = {}
    for name, keys in _settings(in_file).items():
        was, site_has, file_has = (_value(each, keys) for each in (last, on_site, in_file))
        if site_has in (was, file_has):
            continue
        if file_has == was:
            kept |= {key: getattr(on_site, key) for key in keys}
            outcome.kept.append(
                f'kept "{name}" of {of} as it was changed on the site; the file still has the old value'
            )
        else:
            outcome.conflicts.append(f'"{name}" of {of} was changed on the site, and the file\'s value replaces that.')
    return in_file.model_copy(update=kept)


def merge(last: Rules, on_site: Rules, in_file: Rules) -> Merged:
    """`last` is what the file said when it was last sent."""
    outcome = Merged(in_file, [], [])
    before, now = ({task.slug: task for task in each.tasks} for each in (last, on_site))
    tasks = []
    for task in in_file.tasks:
        if task.slug in now:
            task = _merge(before.get(task.slug, now[task.slug]), now[task.slug], task, task.slug, outcome)
        elif task.slug in before:
            outcome.kept.append(f"left out the task {task.slug}, which was removed on the site")
            continue
        if task.opens and task.closes and task.opens >= task.closes:
            raise Invalid(
                f"with what was changed on the site, {task.slug} would close before it opens; give both times"
            )
        tasks.append(task)
    for slug in [slug for slug in now if slug not in before and slug not in {task.slug for task in tasks}]:
        tasks.append(now[slug])
        outcome.kept.append(f"kept the task {slug}, which was added on the site")
    rules = _merge(last, on_site, in_file, "the benchmark", outcome)
    return outcome._replace(rules=rules.model_copy(update={"tasks": tuple(tasks)}))
