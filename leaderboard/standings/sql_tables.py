"""The tables that `sql` and `export` offer, built from the facts with only what one viewer may see."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.describing import gold_versions
from leaderboard.benchmarks.gold import SPLITS
from leaderboard.benchmarks.rules import Column, Rules, Task
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.benchmarks.visibility import scores_of
from leaderboard.submissions import listing
from leaderboard.submissions.names import Names

_SCORE = (
    "benchmark task track team system submission submitted_at gold_version split metric value reported baseline "
    "signature source"
)
COLUMNS = {
    "submissions": "id benchmark task track team system submitted_at withdrawn_at late status baseline disqualified",
    "scores": _SCORE,
    "score_history": f"{_SCORE} revision",
    "gold_versions": "benchmark task version activated_at reason items",
    "revisions": "benchmark revision recorded_at kind",
}
_TYPES = {
    **dict.fromkeys(("id", "submission", "gold_version", "version", "revision", "items"), pa.int64()),
    **dict.fromkeys(("submitted_at", "withdrawn_at", "activated_at", "recorded_at"), pa.timestamp("us", tz="UTC")),
    **dict.fromkeys(("late", "baseline", "disqualified", "reported"), pa.bool_()),
    "value": pa.float64(),
}


def _schema(table: str) -> pa.Schema:
    return pa.schema([(name, _TYPES.get(name, pa.string())) for name in COLUMNS[table].split()])


def tables(site: Site, viewer: Viewer, slugs: Sequence[str]) -> dict[str, pa.Table]:
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in COLUMNS}
    for slug in slugs:
        today = site.today(slug)
        for submission in listing.describe(site, viewer, today, listing.select(today)):
            rows["submissions"].append(dict(submission) | {"disqualified": submission.disqualified is not None})
        for task in today.rules.tasks:
            rows["gold_versions"] += [dict(each, benchmark=slug, task=task.slug) for each in gold_versions(today, task)]
            for row, counts in _scores(site, viewer, today, task):
                rows["score_history"].append(row)
                if counts:
                    rows["scores"].append(row)
        rows["revisions"] += [
            {"benchmark": slug, **each._asdict()} for each in today.ledger.revisions[: today.revision]
        ]
    return {name: pa.Table.from_pylist(rows[name], _schema(name)) for name in COLUMNS}


def _columns_ever(today: Snapshot, task: Task) -> dict[str, Column]:
    earlier = (each for event in today.events("rules") for each in Rules.model_validate(event.value).tasks)
    columns = [column for each in earlier if each.slug == task.slug for column in each.columns]
    return {column.key: column for column in columns + today.columns(task)}


def _scores(site: Site, viewer: Viewer, today: Snapshot, task: Task) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each visible score, and whether it counts on today's boards."""
    sight = site.sight(viewer, today, task.slug)
    names = Names(today, task.slug, sight)
    splits = [split for split in SPLITS if sight.sees(scores_of(split))]
    versions = {gold.id: gold.version for gold, _ in today.activations(task.slug)}
    active, columns = today.gold(task.slug).id, _columns_ever(today, task)
    current = {column.key for column in today.columns(task)} - today.filling(task.slug)
    entries = [entry for entry in today.entries(task) if entry.failure is None]
    results = {
        entry.id: [
            result
            for result in today.ledger.submission_results.get(entry.id, ())
            if result.revision <= today.revision and result.gold_id in versions
        ]
        for entry in entries
    }
    computed = {
        (entry.fact.team_id, entry.system, result.metric)
        for entry in entries
        for result in results[entry.id]
        if entry.standing and not entry.late and result.gold_id == active and result.source is None
    }
    for entry in entries:
        credit, fact = names.of(entry), entry.fact
        about: dict[str, Any] = {
            "benchmark": today.rules.slug,
            "task": task.slug,
            "track": entry.track,
            "baseline": fact.baseline,
        }
        about |= {
            "team": credit.team,
            "system": credit.system,
            "submission": fact.id,
            "submitted_at": fact.submitted_at,
        }
        for result in results[entry.id]:
            reported = result.source is not None
            eligible = entry.standing and not entry.late and result.metric in current
            replaced = reported and (fact.team_id, entry.system, result.metric) in computed
            for split in splits:
                if (value := result.value(split)) is not None:
                    row = about | {
                        "gold_version": versions[result.gold_id],
                        "split": split,
                        "metric": columns[result.metric].spec,
                        "value": value,
                        "reported": reported,
                        "signature": None if reported else result.signature,
                        "source": result.source if credit.named else None,
                        "revision": result.revision,
                    }
                    yield (
                        row,
                        eligible and not replaced and result == today.result(fact.id, active, result.metric, split),
                    )
