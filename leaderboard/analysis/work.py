"""The analysis itself. It needs no database, so it can run in any process.

It reads every submission twice: first for its codes and its scores, and then for the few answers that are shown.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic_core import to_json

import scoring
from leaderboard.analysis import agreement, copies, items
from leaderboard.analysis.agreement import FEWEST_TEAMS
from leaderboard.analysis.items import ItemScores, Suspect
from leaderboard.analysis.runs import Job, Reader
from leaderboard.packing import Packed
from scoring.arrays import Floats

MOST_LISTED = 500
MOST_ANSWERS, MOST_CHARS = 12, 1000
"""Of the different answers to one item, and of one answer."""


def analyse(job: Job, fetch: Callable[[int], Packed], progress: Callable[[float], None]) -> bytes:
    """As JSON, in which an item is its place and a submission its id."""
    table = _Table(job, Reader(job, fetch))
    for row in range(len(job.runs)):
        table.read(row)
        progress(0.5 * row / len(job.runs))

    codes, teams = table.codes, np.array([run.team for run in job.runs])
    every_team = sorted(np.unique(teams[: job.systems], return_index=True)[1].tolist())  # each one's best system
    pairs = copies.find(codes, teams, every_team, lambda share: progress(0.5 + 0.25 * share))
    voters = copies.independent(every_team, teams, pairs)
    listed_pairs = [copies.with_evidence(pair, codes, teams, every_team) for pair in pairs[:MOST_LISTED]]
    vote = agreement.commonest(codes, voters)
    hardest, separating = table.scores.hardest(vote.votes), table.scores.separating()
    can_vote = len(voters) >= FEWEST_TEAMS
    suspects: list[Suspect] = []
    if can_vote and job.task_type.suggests_gold == "commonest":
        suspects = items.outvoted(codes, voters, job.references, table.scores.merit)

    # Some suspects will turn out to have an answer that cannot be gold, so more are looked at than are listed.
    second = _SecondReading(table, voters, vote.giver, suspects[: 4 * MOST_LISTED])
    second.show([*hardest[:MOST_LISTED].tolist(), *separating[:MOST_LISTED].tolist()])
    if can_vote and job.task_type.suggests_gold == "mean":
        second.suspect_numbers()
    for row in range(len(job.runs)):
        second.read(row, [place for pair in listed_pairs if pair.first == row for place in pair.examples])
        progress(0.8 + 0.2 * row / len(job.runs))

    def of_pair(pair: copies.Pair) -> dict[str, Any]:
        ids = {"first": job.runs[pair.first].submission, "second": job.runs[pair.second].submission}
        examples = [[place, second.examples[pair.first, place]] for place in pair.examples]
        return pair._asdict() | ids | {"examples": examples}

    errors = np.array(table.errors) if table.errors else None
    near = copies.near_gold(codes, teams, every_team, errors)
    found = {
        "independent_teams": len(voters),
        "has_item_scores": table.has_item_scores,
        "hardest": hardest[:MOST_LISTED].tolist(),
        "separating": separating[:MOST_LISTED].tolist(),
        "suspects": second.suggestions()[:MOST_LISTED],
        "items": {place: second.item(place) for place in second.answers},
        "copies": list(map(of_pair, listed_pairs)),
        "near_gold": [each._asdict() | {"submission": job.runs[each.row].submission} for each in near],
        "vote": table.score(second.voted()) if can_vote else {},
        "vote_is_mean": table.are_numbers,
        "best_answers": table.score(table.best_predictions),
    }
    return to_json(found)


class _Table:
    """What the first reading keeps of the submissions."""

    def __init__(self, job: Job, reader: Reader) -> None:
        self.job, self.reader = job, reader
        count, teams = len(job.references), [run.team for run in job.runs[: job.systems]]
        first = job.runs[0]
        self.has_item_scores = bool(np.isfinite(reader.item_scores(first)).any())
        self._sign = 1 if job.column.higher_is_better or not self.has_item_scores else -1
        self.codes = np.zeros((len(job.runs), count), np.uint32)
        self.scores = ItemScores(teams, count, higher_is_better=self._sign > 0)
        self.best_predictions, self._best_merits = reader.predictions(first), np.full(count, -np.inf)
        self.are_numbers = job.task_type.as_numbers(self.best_predictions[:1]) is not None
        self.gold_numbers = job.task_type.as_numbers(job.references) if job.task_type.suggests_gold == "mean" else None
        self.errors: list[float] = []
        self._scorers: dict[str, scoring.Scorer] = {}

    def read(self, row: int) -> None:
        job, task_type = self.job, self.job.task_type
        predictions, scores = self.reader.predictions(job.runs[row]), self.reader.item_scores(job.runs[row])
        answers = task_type.final_answers(job.references, predictions)
        right = np.fromiter(task_type.are_right(job.references, answers), bool, len(answers))
        if job.best_score is not None and not self.are_numbers:
            right |= np.isclose(scores, job.best_score)
        self.codes[row] = agreement.encode(answers, right)
        if self.gold_numbers is not None:
            self.errors.append(float(np.abs(np.asarray(predictions) - self.gold_numbers).mean()))
        if row < job.systems:
            self._add_system(row, predictions, scores if self.has_item_scores else right.astype(np.float64))

    def _add_system(self, row: int, predictions: Sequence[Any], scores: Floats) -> None:
        self.scores.add(row, scores)
        better = np.flatnonzero(self._sign * scores > self._best_merits)
        self._best_merits[better] = self._sign * scores[better]
        for place in better.tolist():
            self.best_predictions[place] = predictions[place]

    def score(self, predictions: Sequence[Any]) -> dict[str, float]:
        """By split, of a run that is put together from the systems'. A model or an organiser's scorer is not run."""
        column, found = self.job.column, dict[str, float]()
        if column.slow or column.origin == "scorer":
            return found
        for split, places in self.job.splits.items():
            if split not in self._scorers:
                self._scorers[split] = column.metric().prepare(self.reader.references(split))
            scorer = self._scorers[split]
            with suppress(scoring.ScoringError):  # the metric is undefined, or the systems' forms do not mix
                found[split] = scorer.metric.reduce(scorer.statistics([predictions[at] for at in places.tolist()]))
        return found


class _SecondReading:
    """Gathers the answers that are shown, and the run that the teams vote for."""

    def __init__(self, table: _Table, voters: Sequence[int], givers: Any, suspects: Sequence[Suspect]) -> None:
        self._table, self._job, self._voters, self._givers = table, table.job, voters, givers
        self._suspects = suspects
        self._suggested: dict[int, Any] = {}
        self._voted = np.empty(len(givers), object)
        self._mean: Floats | None = None
        self.answers: dict[int, dict[str, list[int]]] = {}
        """By item and text, the rows that gave it."""
        self.examples: dict[tuple[int, int], str] = {}
        self.show([each.place for each in suspects])
        if table.are_numbers:
            self._average()

    def show(self, places: Sequence[int]) -> None:
        self.answers |= {place: {} for place in places}

    def _average(self) -> None:
        """The voters' mean and spread, by Welford's method."""
        mean: Any = 0.0
        squares: Any = 0.0
        for count, row in enumerate(self._voters, 1):
            numbers = self._job.task_type.as_numbers(self._table.reader.predictions(self._job.runs[row]))
            step = numbers - mean
            mean = mean + step / count
            squares = squares + step * (numbers - mean)
        self._mean, self._spread = mean, np.sqrt(squares / len(self._voters))

    def suspect_numbers(self) -> None:
        gold, mean = self._table.gold_numbers, self._mean
        assert gold is not None and mean is not None
        self._suspects = items.far_from_mean(gold, mean, self._spread, len(self._voters))[:MOST_LISTED]
        self._suggested = {each.place: mean[each.place].tolist() for each in self._suspects}
        self.show(list(self._suggested))

    def read(self, row: int, examples: Sequence[int]) -> None:
        job, task_type = self._job, self._job.task_type
        if row >= job.systems and not examples:
            return
        predictions = self._table.reader.predictions(job.runs[row])

        def shown(place: int) -> str:
            return task_type.shown_answer(predictions[place])[:MOST_CHARS]

        self.examples |= {(row, place): shown(place) for place in examples}
        if row >= job.systems:
            return
        for place, givers in self.answers.items():
            givers.setdefault(shown(place), []).append(row)
        for place in np.flatnonzero(self._givers == row).tolist():
            self._voted[place] = predictions[place]
        if own := [each.place for each in self._suspects if each.giver == row and each.place not in self._suggested]:
            answers = task_type.final_answers(job.references, predictions)
            self._suggested |= {place: answers[place] for place in own}

    def voted(self) -> list[Any]:
        return list((self._voted if self._mean is None else self._mean).tolist())

    def suggestions(self) -> list[dict[str, Any]]:
        task_type, found = self._job.task_type, []
        for suspect in self._suspects:
            old = self._job.references[suspect.place]
            new = task_type.as_gold(self._suggested[suspect.place], old)
            if new is not None and new != old:
                found.append(suspect._asdict() | {"stored": task_type.to_texts(new)})
        return found

    def item(self, place: int) -> dict[str, Any]:
        """Its commonest answers first, and those of the better systems between equals."""
        table = self._table
        by_count = sorted(self.answers[place].items(), key=lambda pair: -len(pair[1]))
        answers = [
            [text, bool(table.codes[rows[0], place] & 1), [self._job.runs[row].submission for row in rows]]
            for text, rows in by_count[:MOST_ANSWERS]
        ]
        means = zip(("score", "better_half", "worse_half"), table.scores.means[:, place].tolist(), strict=True)
        rounded = {name: None if math.isnan(mean) else float(f"{mean:.12g}") for name, mean in means}
        return rounded | {"answers": answers, "further_answers": max(0, len(by_count) - MOST_ANSWERS)}
