"""Scores that are stored nowhere: the boards that corrected gold would give, and an organiser's trial upload."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.record.facts import ResultFact
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Column, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.packing import Packed, pack_predictions
from leaderboard.scoring_process.parent import Crashed, ScoringProcess
from leaderboard.scoring_process.work import MetricFailed
from leaderboard.standings import boards, history, ranking, selection
from leaderboard.standings.history import Move
from leaderboard.standings.view import Scope, View
from leaderboard.submissions import intake, storage, summaries
from leaderboard.worker.work import work_for

_TRIAL_GOLD = -1
"""Stands for the id of the gold version that is not stored."""
Scores = dict[str, dict[str, float | None]]
"""By split and spec."""


class ChangedFinals(BaseModel):
    team: str
    track: str | None
    before: list[str] = Field(description="Each as SYSTEM (#SUBMISSION).")
    after: list[str]


class Preview(NamedTuple):
    ranks: list[Move]
    splits: dict[str, list[Move]]
    finals: list[ChangedFinals]


@contextmanager
def _scoring(task: Task, items: Items, columns: Sequence[Column]) -> Iterator[Callable[[Packed, Items], Scores | None]]:
    """Yields what scores predictions, given the items that they were made for. That is None if they lack any."""
    process = ScoringProcess("slow" if any(column.slow for column in columns) else "fast")

    def score(predictions: Packed, made_for: Items) -> Scores | None:
        if (places := items.places_among(made_for)) is None:
            return None
        work = work_for("trial", items, predictions, places, columns)
        computed = list(zip(columns, process.compute(work, items.references_in, lambda progress: None), strict=True))
        return {
            split: {column.spec: each.splits[split].value for column, each in computed} for split in items.positions
        }

    try:
        yield score
    except (MetricFailed, Crashed) as error:
        raise Invalid(f"{task.slug} could not be scored: {getattr(error, 'in_full', error)}") from None
    finally:
        process.stop()


def of_gold(
    site: Site, viewer: Viewer, today: Snapshot, task: Task, items: Items, reread: Mapping[int, Sequence[Any]]
) -> Preview:
    column, view = task.columns[0], View(task=task.slug, metric=task.columns[0].spec)
    usual = boards.standings(site, viewer, today, view)
    # Where a row is a team's best, or its final, another of its submissions may take that place.
    by_score = today.rules.rows == "team" or today.rules.counts == "mean" or usual.first.gold.private_items
    candidates = selection.eligible(usual.first, view) if by_score else [row.entry for row in usual.rows()]
    results = []
    with _scoring(task, items, [column]) as score:
        for entry in (each for each in candidates if each.fact.upload_id):
            if entry.id in reread:
                scores = score(pack_predictions(reread[entry.id])[0], items)
            else:
                gold, stored = storage.packed_predictions(site, today, task, entry.id)
                scores = score(stored, items_of(site, task, gold))
            if scores:
                public, private = (scores.get(split, {}).get(column.spec) for split in ("public", "private"))
                results.append(
                    ResultFact(0, 0, entry.id, _TRIAL_GOLD, column.key, "trial", public, private, None, None)
                )
    splits, finals = {}, []
    for split in boards.visible_splits(usual):
        board = boards.standings(site, viewer, today, view.but(split=split))
        scope = board.first
        trial = replace(scope, facts=scope.facts.with_trial_results(results), gold=scope.gold._replace(id=_TRIAL_GOLD))
        found = [(each, selection.score_of(trial, each, trial.measure, split)) for each in selection.rows(trial, view)]
        rows = [ranking.Row({task.slug: entry}, value) for entry, value in found]
        splits[split] = history.moves(
            board, board.rows(), board, ranking.rank(rows, board.judge, higher_is_better=column.higher_is_better)
        )
        finals += _changed_finals(scope, trial) if split == "private" else []
    return Preview(splits[usual.split], splits, finals)


def _changed_finals(today: Scope, trial: Scope) -> list[ChangedFinals]:
    def by_team(scope: Scope) -> dict[tuple[str, str | None], list[str]]:
        found: dict[tuple[str, str | None], list[str]] = {}
        for entry in selection.finals(scope, selection.contenders(scope, View())):
            found.setdefault((entry.fact.team, entry.track), []).append(f"{entry.system} (#{entry.id})")
        return found

    before, after = by_team(today), by_team(trial)
    return [
        ChangedFinals(team=team, track=track, before=finals, after=after[team, track])
        for (team, track), finals in before.items()
        if finals != after[team, track]
    ]


def of_upload(site: Site, viewer: Viewer, slug: str, request: intake.UploadRequest) -> list[summaries.Submission]:
    """What an upload would score. Model-based metrics are left out, since they take long and may live elsewhere."""
    today = site.today(slug)
    viewer.require_organiser(today.id)
    submissions = intake.read_upload(site, viewer, today, request, site.clock())
    described = summaries.checked(today, submissions)
    for new, each in zip(submissions, described, strict=True):
        task = today.rules.task(new.task)
        assert new.predictions
        items, quick = (
            items_of(site, task, today.gold(task.slug)),
            [column for column in task.columns if not column.slow],
        )
        with _scoring(task, items, quick) as score:
            scores = score(new.predictions.content, items)
        assert scores
        each.scores, each.private_scores = scores["public"], scores.get("private", {})
    return described
