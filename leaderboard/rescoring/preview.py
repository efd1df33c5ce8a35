"""The board that corrected gold would give, worked out on a copy of the facts. Nothing is stored."""

from collections import defaultdict
from copy import copy
from dataclasses import replace

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.facts import ResultFact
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

_DRAFT = -1


def rank_moves(site: Site, viewer: Viewer, today: Snapshot, task: Task, items: Items) -> list[history.Move]:
    board = boards.standings(site, viewer, today.rules.slug, View(task=task.slug, metric=task.columns[0].spec))
    scope, column = board.first, board.first.column
    # Where a row is a team's best, another of its submissions may become the best.
    by_score = today.rules.rows == "team" or scope.split == "private"
    candidates = selection.eligible(scope, board.view) if by_score else [row.entry for row in board.rows()]
    ledger = copy(today.ledger)
    ledger.results, ledger.signatures = defaultdict(list), {(_DRAFT, column.key): {"draft": [0]}}
    process = ScoringProcess("slow" if column.slow else "fast")
    try:
        for entry in (each for each in candidates if each.fact.upload_id):
            made_for, stored = storage.stored_predictions(site, today, task, entry.id)
            if (predictions := items.align(stored, site.items(task, made_for))) is None:
                continue
            work = work_for("draft", items, predictions, [column], scope.gold.seed_for)
            scores = process.compute(work, references_of(items), lambda progress: None)[0].splits
            public, private = (scores[split].value if split in scores else None for split in ("public", "private"))
            result = ResultFact(0, 0, entry.id, _DRAFT, column.key, "draft", public, private, None, None)
            ledger.results[entry.id, _DRAFT, column.key].append(result)
    except (MetricFailed, Crashed) as error:
        raise Invalid(f"the preview could not be scored: {error}") from None
    finally:
        process.stop()
    draft = replace(scope, facts=Snapshot(ledger, scope.facts.revision), gold=scope.gold._replace(id=_DRAFT))
    rows = []
    for entry in selection.rows(draft, board.view):
        found = draft.result(entry, column)
        rows.append(ranking.Row({task.slug: entry}, found and found.value(draft.split)))
    return history.moves(board, board.rows(), board, ranking.rank(rows, higher_is_better=column.higher_is_better))
