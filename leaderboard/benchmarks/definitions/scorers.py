"""An organiser's own scorer: who may give one, and how it is run. It is code that runs on the server."""

from dataclasses import replace

from leaderboard import validation
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.reading.formats.text import to_text
from leaderboard.scoring_process.work import MetricFailed, Program
from leaderboard.settings import settings, variable

NOT_ALLOWED = (
    f"a scorer is code that runs on the server, and this site's operator has not set {variable('allow_scorers')}"
)


def with_scorer(task: Task, bundle: Bundle, items: Items) -> Items:
    """The items, with the bundle's scorer or, where a form sent none, with the one that they have."""
    if not (path := next(each for each in bundle.definition.tasks if each.slug == task.slug).scorer):
        return items
    code = items.layout.scorer_code
    if not code or bundle.holds(path) or (bundle.is_file and bundle.files):
        validation.text(code := to_text(bundle.file(path).data), path, 200_000)
    return replace(items, layout=replace(items.layout, scorer_code=code, scorer_metrics=list(task.specs)))


def program_of(items: Items) -> Program | None:
    layout, current = items.layout, settings()
    if layout.scorer_code is None:
        return None
    if not current.allow_scorers:
        raise MetricFailed(NOT_ALLOWED)
    seconds = min(current.scorer_seconds, current.job_seconds / 3)
    return Program(layout.scorer_code, layout.scorer_metrics, layout.id_column or "id", seconds)
