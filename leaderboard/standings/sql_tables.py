"""The tables that `sql` and `export` offer, built from the facts with only what one viewer may see."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import permissions_of, scores_of, viewer_key
from leaderboard.benchmarks.access.schemas import gold_versions
from leaderboard.benchmarks.record.items import SPLITS
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.standings import means, selection
from leaderboard.standings.boards import Standings, standings
from leaderboard.standings.view import View
from leaderboard.submissions import summaries
from leaderboard.submissions.names import Names

_SCORE = (
    "benchmark task track team system submission submitted_at gold_version split metric value reported baseline "
    "signature source"
)
COLUMNS = {
    "submissions": "id benchmark task track team system submitted_at withdrawn_at late status baseline disqualified "
    "metadata description paper_url code_url",
    "scores": f"{_SCORE} higher_is_better",
    "score_history": f"{_SCORE} revision higher_is_better",
    "gold_versions": "benchmark task version activated_at reason items",
    "revisions": "benchmark revision recorded_at kind",
}
_TYPES = {
    **dict.fromkeys(("id", "submission", "gold_version", "version", "revision", "items"), pa.int64()),
    **dict.fromkeys(("submitted_at", "withdrawn_at", "activated_at", "recorded_at"), pa.timestamp("us", tz="UTC")),
    **dict.fromkeys(("late", "baseline", "disqualified", "reported", "higher_is_better"), pa.bool_()),
    "value": pa.float64(),
}


def _schema(table: str) -> pa.Schema:
    return pa.schema([(name, _TYPES.get(name, pa.string())) for name in COLUMNS[table].split()])


def tables(site: Site, viewer: Viewer, benchmarks: Sequence[Snapshot]) -> dict[str, pa.Table]:
    """A benchmark's rows are built once for each revision and each kind of viewer."""
    parts = [
        site.caches.tables.get(viewer_key(viewer, today), partial(_of_benchmark, site, viewer, today))
        for today in benchmarks
    ]
    return {name: pa.concat_tables([_schema(name).empty_table(), *(each[name] for each in parts)]) for name in COLUMNS}


def _of_benchmark(site: Site, viewer: Viewer, today: Snapshot) -> dict[str, pa.Table]:
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in COLUMNS}
    slug = today.rules.slug
    for submission in summaries.describe(site, viewer, today, summaries.select(today)):
        plain = {"disqualified": submission.disqualified is not None, "metadata": json.dumps(submission.metadata)}
        rows["submissions"].append(dict(submission) | plain)
    for task in today.rules.tasks:
        rows["gold_versions"] += [dict(each, benchmark=slug, task=task.slug) for each in gold_versions(today, task)]
        for row, counts in _scores(site, viewer, today, task):
            rows["score_history"].append(row)
            if counts:
                rows["scores"].append(row)
    rows["revisions"] += [{"benchmark": slug, **each._asdict()} for each in today.revisions()]
    return {name: pa.Table.from_pylist(rows[name], _schema(name)) for name in COLUMNS}


def _specs(today: Snapshot, task: Task) -> dict[str, str]:
    """Each key that the task's computed results were ever filed under, to its spec."""
    earlier = (each for rules in today.past_rules() for each in rules.tasks)
    return {column.key: column.spec for each in earlier if each.slug == task.slug for column in each.columns}


def _directions(today: Snapshot, task: Task) -> dict[str, bool]:
    """Each spec that the task ever had, to whether higher is better. The latest rules that have it decide."""
    earlier = (each for rules in today.past_rules() for each in rules.tasks if each.slug == task.slug)
    columns = [*(column for each in earlier for column in each.columns), *today.columns(task)]
    return {column.spec: column.higher_is_better for column in columns}


def _counting(board: Standings) -> set[tuple[int, str]]:
    """The results that can stand on this board, by id and split."""
    scope = board.first
    if scope.split == "private":
        entries = means.every_upload(selection.finals(scope, selection.contenders(scope, board.view)))
    else:
        entries = selection.eligible(scope, board.view)
    return {
        (result.id, scope.split)
        for column in scope.columns
        for entry in selection.having(scope, entries, column)
        if (result := scope.result(entry, column))
    }


def _scores(site: Site, viewer: Viewer, today: Snapshot, task: Task) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each visible score, and whether it counts on today's boards."""
    permissions = permissions_of(viewer, today, task.slug, site.clock())
    names, specs = Names(today, task.slug, permissions), _specs(today, task)
    directions = _directions(today, task)
    splits = [split for split in SPLITS if permissions.sees(scores_of(split))]
    versions = {gold.id: gold.version for gold, _ in today.activations(task.slug)}
    counting = set()
    for split in (split for split in splits if today.gold(task.slug).items(split)):
        view = View.model_validate({"task": task.slug, "split": split})
        counting |= _counting(standings(site, viewer, today, view))
    for entry in (entry for entry in today.entries(task) if entry.failure is None):
        credit, fact = names.of(entry), entry.fact
        for result in today.results_of(entry.id):
            if result.gold_id not in versions:
                continue
            reported = result.source is not None
            spec = result.metric if reported else specs[result.metric]
            for split in (split for split in splits if result.value(split) is not None):
                row = {
                    "benchmark": today.rules.slug,
                    "task": task.slug,
                    "track": entry.track,
                    "team": credit.team,
                    "system": credit.system,
                    "submission": fact.id,
                    "submitted_at": fact.submitted_at,
                    "gold_version": versions[result.gold_id],
                    "split": split,
                    "metric": spec,
                    "higher_is_better": directions[spec],
                    "value": permissions.shown(result.value(split)),
                    "reported": reported,
                    "baseline": fact.baseline,
                    "signature": None if reported else result.signature,
                    "source": result.source if credit.named else None,
                    "revision": result.revision,
                }
                yield row, (result.id, split) in counting
