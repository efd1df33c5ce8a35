"""The board that corrected gold would give, worked out on a copy of the facts. Nothing is stored."""

from dataclasses import replace

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.facts import ResultFact
from leaderboard.benchmarks.gold import items_of
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.standings import boards, history, ranking, selection
from leaderboard.standings.view import View
from leaderboard.submissions import storage
from leaderboard.worker.job import references_of, work_for
from leaderboard.worker.process import Crashed, ScoringProcess
from leaderboard.worker.scorer import MetricFailed

_TRIAL_GOLD = -1
"""Stands for the id of the gold version that is not stored."""


def rank_moves(site: Site, viewer: Viewer, today: Snapshot, task: Task, items: Items) -> list[history.Move]:
    board = boards.standings(site, viewer, today.rules.slug, View(task=task.slug, metric=task.columns[0].spec))
    scope, column = board.first, board.first.column
    # Where a row is a team's best, another of its submissions may become the best.
    by_score = today.rules.rows == "team" or scope.split == "private"
    candidates = selection.eligible(scope, board.view) if by_score else [row.entry for row in board.rows()]
    results = []
    process = ScoringProcess("slow" if column.slow else "fast")
    try:
        for entry in (each for each in candidates if each.fact.upload_id):
            made_for, stored = storage.stored_predictions(site, today, task, entry.id)
            if (predictions := items.align(stored, items_of(site, task, made_for))) is None:
                continue
            work = work_for("trial", items, predictions, [column], scope.gold.seed_for)
            scores = process.compute(work, references_of(items), lambda progress: None)[0].splits
            public, private = (scores[split].value if split in scores else None for split in ("public", "private"))
            results.append(ResultFact(0, 0, entry.id, _TRIAL_GOLD, column.key, "trial", public, private, None, None))
    except (MetricFailed, Crashed) as error:
        raise Invalid(f"the preview could not be scored: {error}") from None
    finally:
        process.stop()
    trial = replace(scope, facts=scope.facts.with_trial_results(results), gold=scope.gold._replace(id=_TRIAL_GOLD))
    rows = []
    for entry in selection.rows(trial, board.view):
        found = trial.result(entry, column)
        rows.append(ranking.Row({task.slug: entry}, found and found.value(trial.split)))
    return history.moves(board, board.rows(), board, ranking.rank(rows, higher_is_better=column.higher_is_better))
