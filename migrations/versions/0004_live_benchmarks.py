"""Move every task that is not yet revealed to today's rules, as a new revision. Earlier revisions keep theirs.

A revealed task that hid scores is closed, as today's reveal would have left it. Its board stays as it is.

Ranking metrics, log loss and Brier have a new version, and text metrics get the tokenizer that the gold's script needs.
For those this adds jobs, and the workers then record each new result in a revision of its own.
"""

import json
from copy import deepcopy
from datetime import UTC, datetime
from itertools import product
from typing import Any

import sqlalchemy as sa
from alembic import op

import scoring

revision = "0004"
down_revision = "0003"

Json = dict[str, Any]

_FIRST_METRICS = {
    *("accuracy", "mcc", "bleu", "chrf", "meteor", "meteor2005", "cider", "rouge_coco", "bertscore"),
    *map("".join, product(("precision", "recall", "f1", "fbeta"), ("", "_micro", "_macro", "_weighted"))),
}
"""The built-in metrics of release 0.1.0. It stored no origin, since no plug-in could take these names."""

_CORRECTED = {"log_loss", "brier", "map", "mrr", "ndcg", "precision_at", "recall_at"}
_NEEDED = {
    "exact_match": [{"normalize": "none"}],
    "token_f1": [{"normalize": "none"}, {"tokenize": "char"}, {"normalize": "none", "tokenize": "char"}],
    "wer": [{"tokenize": "char"}],
}
"""Where a new task's spec would have to name an option, a running one gets the first of these that will do."""


def _run(statement: str, **values: Any) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(statement), values)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _spelled_out(rules: Json) -> Json:
    """The same rules, saying for each task and metric what used to go without saying."""
    edition = rules.pop("row_rules", 1)
    for task in rules["tasks"]:
        task["row_rules"] = edition
        task["range_rules"] = 1
        for column in task["columns"]:
            is_built_in = column["spec"].partition(":")[0].strip() in _FIRST_METRICS
            column["origin"] = column.get("origin") or ("built-in" if is_built_in else "plug-in")
            if (column["origin"], _name(column)) == ("built-in", "ter"):
                column["slow"] = False  # the queue decides no score
        # Other types could be given these, to no effect.
        if task["type"] != "generation":
            task["language"] = None
        if task["type"] not in ("classification", "multilabel"):
            task["unknown_labels"] = "refuse"
    return rules


def _key(column: Json) -> str:
    parts = [column["spec"], column.get("language") or column.get("variant")]
    return "@".join(filter(None, [*parts, *(f"{name}={value}" for name, value in column.get("chosen", ()))]))


def _name(column: Json) -> str:
    return str(column["spec"].partition(":")[0].strip())


def _some_references(benchmark_id: int, task: str) -> list[tuple[str, ...]]:
    """About a thousand, from all over the latest gold."""
    gold = _run(
        "SELECT id, public_items + private_items AS size FROM gold_versions "
        "WHERE benchmark_id = :id AND task = :task ORDER BY version DESC LIMIT 1",
        id=benchmark_id,
        task=task,
    ).one()
    texts = _run(
        "SELECT value FROM gold_references WHERE gold_id = :gold AND number = 0 AND mod(position, :step) = 0 "
        "ORDER BY position",
        gold=gold.id,
        step=gold.size // 1000 + 1,
    )
    return [(text,) for text in texts.scalars()]


def _chosen(column: Json, references: list[tuple[str, ...]]) -> dict[str, str]:
    def metric(chosen: dict[str, str]) -> scoring.Metric:
        given: dict[str, Any] = {"language": column.get("language"), "origin": "built-in", "to_measure": False}
        return scoring.metric(column["spec"], chosen=chosen, **given)

    choices: list[dict[str, str]] = [{}, *_NEEDED.get(_name(column), ())]
    for named in choices:
        try:
            chosen = named | metric(named).choose(references)
        except scoring.ScoringError:
            continue
        try:
            if chosen.get("tokenize") == "ja-mecab":
                metric(chosen).check_installed()
        except scoring.ScoringError:
            return {"tokenize": "char"}
        return chosen
    return {}


def _add_jobs(benchmark_id: int, task: str, columns: list[Json]) -> int:
    """For each submission, on each gold version on which it has a result or is owed one."""
    owed = _run(
        "SELECT DISTINCT s.id, s.team_id, scored.gold_id FROM submissions s JOIN "
        "(SELECT submission_id, gold_id FROM results WHERE source IS NULL "
        "UNION SELECT submission_id, gold_id FROM jobs) scored ON scored.submission_id = s.id "
        "WHERE s.benchmark_id = :id AND s.task = :task ORDER BY 1, 3",
        id=benchmark_id,
        task=task,
    ).all()
    for queue in ("fast", "slow"):
        keys = [_key(column) for column in columns if column.get("slow", False) == (queue == "slow")]
        for submission_id, team_id, gold_id in owed if keys else ():
            _run(
                "INSERT INTO jobs (id, benchmark_id, submission_id, gold_id, team_id, metrics, queue, rescoring, turn, "
                "created_at, leases, crashes) VALUES (nextval('jobs_id_seq'), :id, :submission, :gold, :team, :keys, "
                ":queue, true, 0, :now, 0, 0)",
                id=benchmark_id,
                submission=submission_id,
                gold=gold_id,
                team=team_id,
                keys=json.dumps(keys),
                queue=queue,
                now=_now(),
            )
    return len(owed)


def _filling(benchmark_id: int, task: str) -> list[str]:
    """The metrics that are off the board until every submission has them."""
    latest = _run(
        "SELECT value FROM events WHERE benchmark_id = :id AND task = :task AND kind = 'filling' "
        "ORDER BY revision DESC, id DESC LIMIT 1",
        id=benchmark_id,
        task=task,
    ).scalar()
    return list(json.loads(latest or "[]"))


def _correct_metrics(benchmark_id: int, task: Json) -> list[Json]:
    """Gives the task's columns what its gold needs, and returns those that have to be scored again."""
    columns = [column for column in task["columns"] if column["origin"] == "built-in"]
    if task["type"] == "generation":
        references = _some_references(benchmark_id, task["slug"])
        for column in columns:
            if chosen := _chosen(column, references):
                column["chosen"] = list(chosen.items())
    return [column for column in columns if "chosen" in column or _name(column) in _CORRECTED]


def _add_revision(benchmark_id: int, rules: Json, filling: dict[str, list[str]]) -> None:
    last = _run("SELECT max(revision) FROM revisions WHERE benchmark_id = :id", id=benchmark_id).scalar_one()
    stamp = {"id": benchmark_id, "revision": last + 1, "now": _now()}
    _run(
        "INSERT INTO revisions (benchmark_id, revision, recorded_at, kind) VALUES (:id, :revision, :now, 'rules')",
        **stamp,
    )
    for kind, task, value in [("rules", None, rules), *(("filling", task, keys) for task, keys in filling.items())]:
        _run(
            "INSERT INTO events (id, benchmark_id, revision, happened_at, kind, task, value) "
            "VALUES (nextval('events_id_seq'), :id, :revision, :now, :kind, :task, :value)",
            kind=kind,
            task=task,
            value=json.dumps(value),
            **stamp,
        )


def _hid_scores(benchmark_id: int, task: Json) -> bool:
    private = _run(
        "SELECT max(private_items) FROM gold_versions WHERE benchmark_id = :id AND task = :task",
        id=benchmark_id,
        task=task["slug"],
    )
    return bool(task["blind"] or private.scalar())


def _close(benchmark_id: int, task: Json) -> None:
    """Whoever uploads from now on has seen the final scores. Nothing that is stored becomes late."""
    last = _run("SELECT max(submitted_at) FROM submissions WHERE benchmark_id = :id", id=benchmark_id).scalar()
    closes = max(_now(), last or _now()).replace(tzinfo=UTC)
    if task["closes"] is None or datetime.fromisoformat(task["closes"]) > closes:
        task["closes"] = closes.isoformat()


def _move(benchmark_id: int, rules: Json, revealed: set[str]) -> None:
    moved = deepcopy(rules)
    filling, scored_again = {}, []
    for task in (each for each in moved["tasks"] if each["slug"] not in revealed):
        slug = task["slug"]
        task["row_rules"] = 3
        task["range_rules"] = 2
        if columns := _correct_metrics(benchmark_id, task):
            keys = [_key(column) for column in columns]
            scored_again.append(f"{slug}: {', '.join(keys)}")
            if _add_jobs(benchmark_id, slug, columns) and task["type"] == "generation":
                filling[slug] = sorted({*_filling(benchmark_id, slug), *keys})
    for task in moved["tasks"]:
        if task["slug"] in revealed and _hid_scores(benchmark_id, task):
            _close(benchmark_id, task)
    if moved != rules:
        _add_revision(benchmark_id, moved, filling)
    elif not scored_again:
        return
    detail = "revealed tasks that hid scores are closed, and the others moved to the rules of release 0.3.0"
    if scored_again:
        detail += f", and are scored again by its corrected metrics ({'; '.join(scored_again)})"
    _run(
        "INSERT INTO audit (id, benchmark_id, recorded_at, actor, action, detail) "
        "VALUES (nextval('audit_id_seq'), :id, :now, 'the upgrade', 'update', :detail)",
        id=benchmark_id,
        now=_now(),
        detail=detail,
    )


def upgrade() -> None:
    latest: dict[int, Json] = {}
    for event_id, benchmark_id in _run(
        "SELECT id, benchmark_id FROM events WHERE kind = 'rules' ORDER BY revision, id"
    ).all():
        stored = _run("SELECT value FROM events WHERE id = :id", id=event_id).scalar_one()
        latest[benchmark_id] = rules = _spelled_out(json.loads(stored))
        _run("UPDATE events SET value = :rules WHERE id = :id", rules=json.dumps(rules), id=event_id)
    for benchmark_id, rules in latest.items():
        revealed = _run("SELECT task FROM events WHERE kind = 'reveal' AND benchmark_id = :id", id=benchmark_id)
        _move(benchmark_id, rules, set(revealed.scalars()))
