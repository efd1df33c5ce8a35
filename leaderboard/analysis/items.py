"""Single items across the systems: how hard each is, how well it separates them, and whether its gold is in doubt."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leaderboard.analysis import agreement
from leaderboard.analysis.agreement import FEWEST_TEAMS, Codes
from scoring.arrays import Floats, Ints

_USUAL_ERRORS, _TEAMS_SPREADS = 7, 3
"""A number is in doubt if the teams' mean is this many median errors from it, and this many of their own spreads."""


class ItemScores:
    """Sums over the systems, which are added best first. A team's systems together weigh as much as another's."""

    def __init__(self, teams: Sequence[int], items: int, *, higher_is_better: bool) -> None:
        sizes, half = Counter(teams), len(teams) // 2
        weights = np.array([1 / sizes[team] for team in teams])
        ranks = np.arange(len(teams))
        better, worse = weights * (ranks < half), weights * (ranks >= len(teams) - half)
        self._weights = np.array([weights, better, worse])
        self._leads = weights * (np.average(ranks, weights=weights) - ranks)
        self._sums, self._weighed = np.zeros((2, 3, items))
        self._with_rank = np.zeros(items)
        self._sign = 1 if higher_is_better else -1

    def add(self, system: int, scores: Floats) -> None:
        """A score of NaN is none, and is left out of its item's means."""
        has_score = np.isfinite(scores)
        scores, weights = np.where(has_score, scores, 0), self._weights[:, system, None]
        self._sums += weights * scores
        self._weighed += weights * has_score
        self._with_rank += self._leads[system] * scores

    @cached_property
    def means(self) -> Floats:
        """(3, items), once all are added: of all the systems, of the better half, and of the worse half."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self._sums / self._weighed)

    @cached_property
    def merit(self) -> Floats:
        """The mean, with higher for better. It is rounded, so that the order of a sum decides no tie."""
        return np.asarray(np.round(self._sign * self.means[0], 10))

    def hardest(self, agreeing: Ints) -> Ints:
        """Between equals, those on which the teams agree least come first: the others may just have wrong gold."""
        order = np.lexsort((agreeing, self.merit))
        return np.asarray(order[self.merit[order] < np.nanmax(self.merit)])

    def separating(self) -> Ints:
        """Between equals, those whose scores follow the systems' order most closely come first."""
        gap = np.round(self._sign * (self.means[1] - self.means[2]), 10)
        order = np.lexsort((-np.round(self._sign * self._with_rank, 10), -gap))
        return np.asarray(order[gap[order] > 0])


class Suspect(NamedTuple):
    place: int
    giver: int
    """A row that has the suggested answer."""
    agreeing: int
    with_gold: int


def outvoted(codes: Codes, voters: Sequence[int], references: Sequence[Any], merit: Floats) -> list[Suspect]:
    """Items on which most teams give one same wrong answer, and score worse than they usually do.

    The more teams, the likelier. Between equals, a change that the teams seldom make to such gold is the likelier,
    since one that they often make is a confusion of their own.
    """
    vote, with_gold = agreement.commonest(codes, voters, only_wrong=True), agreement.right_counts(codes, voters)
    is_agreed = (vote.votes >= FEWEST_TEAMS) & (vote.votes > len(voters) / 2)
    usual = max(np.nanmean(merit), np.nanmedian(merit))  # a few huge errors would drag the mean down
    places = np.flatnonzero(is_agreed & (merit < usual))
    answers = codes[vote.giver[places], places].tolist()
    changes = [(references[place], answer) for place, answer in zip(places.tolist(), answers, strict=True)]
    made, having = Counter(changes), Counter(references)
    rates = np.array([made[change] / having[change[0]] for change in changes])
    places = places[np.lexsort((rates, merit[places], -vote.votes[places]))]
    columns = (places, vote.giver[places], vote.votes[places], with_gold[places])
    return list(map(Suspect._make, np.column_stack(columns).tolist()))


def far_from_mean(gold: Floats, mean: Floats, spread: Floats, teams: int) -> list[Suspect]:
    """Items on which the teams' numbers are close to each other, and far from the gold. The farthest come first."""
    distance, spread = np.abs(mean - gold).reshape(len(gold), -1), spread.reshape(len(gold), -1)
    usual = np.maximum(np.median(distance, axis=0), 1e-9 * np.abs(gold).max() or 1e-9)
    is_far = (distance > _USUAL_ERRORS * usual) & (distance > _TEAMS_SPREADS * spread)
    how_far = np.where(is_far, distance / usual, 0).max(axis=1)
    order = np.argsort(-how_far, kind="stable")
    return [Suspect(place, 0, teams, 0) for place in order[how_far[order] > 0].tolist()]
