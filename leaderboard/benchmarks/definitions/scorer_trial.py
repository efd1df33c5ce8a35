"""Try an organiser's scorer on the gold and on the sample file, and find the columns that a run must have."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from leaderboard import files
from leaderboard.benchmarks.definitions import giveaways, scorers
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.gold import target_for
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.errors import Invalid
from leaderboard.files import Limits, Refused, Upload
from leaderboard.packing import pack_predictions
from leaderboard.reading.notes import warning
from leaderboard.reading.samples import sample_submission
from leaderboard.scoring_process.parent import Crashed, ScoringProcess
from leaderboard.scoring_process.work import MetricFailed, Rejected, Split, Wanted, Work

Rows = list[dict[str, Any]]

_MOST_PROBED = 10
"""Finding out whether a column is needed takes one call of the scorer."""


class Trial(NamedTuple):
    notes: list[str]
    needed_columns: tuple[str, ...] = ()
    offers_sample: bool = True


def run(task: Task, items: Items, bundle: Bundle, limits: Limits) -> Trial:
    """Refuse a scorer that cannot score the gold against itself, or the organisers' sample file."""
    if items.layout.scorer_code is None:
        return Trial([])
    process = ScoringProcess("fast", for_scorer=True)
    try:
        return _Trying(untried(task), items, bundle, limits, process).outcome()
    finally:
        process.stop()


def untried(task: Task) -> Task:
    """Without what an earlier trial found."""
    return task.model_copy(update={"needed_columns": ()})


def _cause(failure: MetricFailed | Crashed | Refused) -> str:
    return (failure.detail if isinstance(failure, MetricFailed) else "") or str(failure)


def _with_only(rows: Rows, names: Sequence[str]) -> Rows:
    return [{name: row.get(name) for name in names} for row in rows]


class _Trying(NamedTuple):
    task: Task
    items: Items
    bundle: Bundle
    limits: Limits
    process: ScoringProcess

    def outcome(self) -> Trial:
        gold = self._gold_as_run()
        needed = tuple(name for name in self.task.prediction_column if not name.isdecimal())
        try:
            scores = self._scores(gold)
        except Rejected as rejection:
            note = f"the scorer could not be tried on the gold, which it takes for no valid submission: {rejection}"
        except (MetricFailed, Crashed) as failure:
            if isinstance(failure, MetricFailed) and str(failure) == scorers.NOT_ALLOWED:
                raise Invalid(scorers.NOT_ALLOWED) from None
            cause = _cause(failure)
            if "KeyError" in cause:
                cause += "; if teams' columns have other names than the gold's, declare them"
            raise Invalid(f"the scorer failed on the gold: {cause}") from None
        else:
            note = "the gold itself scores " + ", ".join(f"{name} {value:g}" for name, value in scores.items())
            needed = self._needed(gold, scores) or needed
        if self.task.sample:
            return Trial([note], self._own_sample(self.bundle.attached(self.task.sample), gold, needed))
        target = target_for(self.task.model_copy(update={"needed_columns": needed}), self.items)
        try:
            self._score_splits(self._read(sample_submission(target)))
        except (MetricFailed, Crashed, Refused) as failure:
            advice = (
                f"the scorer cannot score the sample file that the site makes ({_cause(failure)}), so teams get none"
            )
            return Trial(
                [note, warning(f"{advice}; give your own with {self.bundle.wording('sample')}")], needed, False
            )
        return Trial([note], needed)

    def _gold_as_run(self) -> Rows:
        """The gold, with its gold columns also under the names that teams give theirs."""
        names = list(zip(self.task.prediction_column, self.items.layout.gold_column, strict=False))
        rows = map(json.loads, self.items.references)
        return [row | {ours: row.get(theirs) for ours, theirs in names} for row in rows]

    def _columns_of(self, rows: Rows) -> list[str]:
        """Those that every row has, without the ids."""
        ids = ("id", self.items.layout.id_column)
        return [name for name in rows[0] if name not in ids and all(name in row for row in rows)]

    def _needed(self, gold: Rows, scores: dict[str, float]) -> tuple[str, ...]:
        """The columns without which the gold fails as a run, or scores otherwise. Of very many, those that are gold."""
        columns = self._columns_of(gold)
        usual = tuple(self.task.prediction_column or self.items.layout.gold_column)
        if not 1 < len(columns) <= _MOST_PROBED:
            return tuple(name for name in usual if name in columns and name not in self.task.slices)
        needed = list(columns)
        for name in columns:
            with suppress(MetricFailed, Crashed):
                if self._scores([{key: row[key] for key in row if key != name} for row in gold]) == scores:
                    needed.remove(name)
        return tuple(needed)

    def _own_sample(self, file: Upload, gold: Rows, needed: Sequence[str]) -> tuple[str, ...]:
        """Returns its columns."""
        try:
            self._score_splits(rows := self._read(file))
        except (MetricFailed, Crashed, Refused) as failure:
            raise Invalid(f'its sample file "{file.name}" cannot be scored: {_cause(failure)}') from None
        columns = self._columns_of(rows)
        compared = needed or [name for name in columns if name in gold[0]]
        theirs, ours = (self._answers(_with_only(each, compared)) for each in (gold, rows))
        if compared and not self.task.publish_gold and (theirs == ours or giveaways.are_alike(theirs, ours)):
            raise Invalid(f'its sample file "{file.name}" holds the gold, or nearly; fill it with placeholders')
        return tuple(columns)

    def _answers(self, rows: Rows) -> giveaways.Answers:
        return giveaways.Answers(self.items.ids, rows)

    def _read(self, file: Upload) -> Rows:
        slug = self.task.slug
        entries = files.read_submission(file, {slug: target_for(self.task, self.items)}, slug, self.limits)
        return list(map(json.loads, entries[0].predictions))

    def _score_splits(self, rows: Rows) -> None:
        """As for an upload, where each split must have a score."""
        for split in self.items.positions:
            self._scores(rows, split)

    def _scores(self, rows: Rows, split: str = "all") -> dict[str, float]:
        places = np.asarray(self.items.positions.get(split, np.arange(len(rows))))
        wanted = [Wanted(spec, spec, None, "scorer") for spec in self.task.specs]
        predictions, _ = pack_predictions(list(map(json.dumps, rows)))
        work = Work("trial", wanted, predictions, [Split(split, None, places)], program=scorers.program_of(self.items))
        computed = self.process.compute(work, lambda _: [self.items.references[at] for at in places], lambda _: None)
        return {each.key: each.splits[split].value or 0 for each in computed}
