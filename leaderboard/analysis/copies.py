"""Submissions that share their mistakes with another team's, or that make too few. See `agreement` for the codes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from leaderboard.analysis import agreement
from leaderboard.analysis.agreement import Codes, is_right
from scoring.arrays import Floats, Ints

FEWEST_SHARED = 10
_SPREADS = 8
"""How far above the usual overlap a pair must be, in robust standard deviations of all pairs of teams."""
_TEAMS_FOR_A_SPREAD = 8
"""With fewer, that spread is too uncertain to go by alone."""
_CHANCE_SPREADS = 2
"""An overlap is first lowered by this many of its own standard errors."""
_EXAMPLES = 5
_GAP, _GAP_OF_ERRORS = 4, 10
"""How many times as many mistakes, or how many times as large an error, the next team must have."""


class Pair(NamedTuple):
    first: int
    second: int
    """Rows of the table."""
    overlap: float
    usual_overlap: float
    shared_mistakes: int
    first_mistakes: int
    second_mistakes: int
    only_theirs: int
    differing: int
    examples: list[int]
    further_pairs: int


def _common_mistakes(codes: Codes, voters: Sequence[int]) -> Codes:
    """(items,): the wrong answer of a pair and of most other teams, or 0. It may be the gold that is wrong."""
    vote = agreement.commonest(codes, voters, only_wrong=True)
    is_common = vote.votes - 2 > (len(voters) - 2) / 2
    return np.where(is_common, codes[vote.giver, np.arange(codes.shape[1])], 0)


def _telling(codes: Codes, common: Codes) -> Codes:
    """The codes of the mistakes that could tell of a copy, and 0 elsewhere."""
    return np.where(is_right(codes) | (codes == common), 0, codes)


def _shared_counts(codes: Codes, common: Codes, progress: Callable[[float], None]) -> Ints:
    """(rows, rows): how many telling mistakes two submissions share. The diagonal has each one's own number."""
    shared = np.zeros((len(codes), len(codes)), np.int64)
    for block in agreement.blocks(codes):
        by_row = _telling(codes[:, block], common[block])
        by_item = np.ascontiguousarray(by_row.T)
        for row, own in enumerate(by_row):
            wrong = np.flatnonzero(own)
            shared[row, row:] += (by_item[wrong, row:] == own[wrong, None]).sum(axis=0, dtype=np.int32)
        progress(block.start / codes.shape[1])
    return shared + np.triu(shared, 1).T


def _lower_median(values: Floats) -> float:
    """Copies raise the upper half, so of two middle values the lower is the safer."""
    return float(np.quantile(values, 0.5, method="lower"))


def _lowered(share: Floats, size: Floats) -> Floats:
    """The lower end of Wilson's interval."""
    z = _CHANCE_SPREADS
    margin = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    return np.asarray((share + z**2 / (2 * size) - margin) / (1 + z**2 / size))


def _line(usual: float, spread: float, teams: int) -> float:
    """The overlap above which a pair stands out. It is always part of the way from the usual one to 1.

    So pairs that hardly vary list no small difference, and pairs that vary much hide no near copy.
    """
    least, most = 0.15 if teams >= _TEAMS_FOR_A_SPREAD else 0.5, 0.7
    return usual + min(max(_SPREADS * spread, least * (1 - usual)), most * (1 - usual))


def find(codes: Codes, teams: Ints, voters: Sequence[int], progress: Callable[[float], None]) -> list[Pair]:
    """For each pair of teams that stands out, their two closest submissions. The closest pair comes first.

    `teams` has each row's, and `voters` are one row for each team.
    """
    common = _common_mistakes(codes, voters)
    shared = _shared_counts(codes, common, progress)
    own = shared.diagonal()
    either = np.maximum(own[:, None] + own - shared, 1)
    overlap = shared / either

    of_teams = overlap[np.ix_(voters, voters)][np.triu_indices(len(voters), 1)]
    usual = _lower_median(of_teams)
    line = _line(usual, 1.4826 * _lower_median(np.abs(of_teams - usual)), len(voters))
    stands_out = (_lowered(overlap, either) > line) & (shared >= FEWEST_SHARED) & (teams[:, None] != teams)

    by_teams: dict[frozenset[int], list[tuple[int, int]]] = {}
    for first, second in sorted(np.argwhere(np.triu(stands_out)).tolist(), key=lambda pair: -overlap[*pair]):
        by_teams.setdefault(frozenset(teams[[first, second]].tolist()), []).append((first, second))
    pairs = []
    for (first, second), *further in by_teams.values():
        counts = (int(shared[first, second]), int(own[first]), int(own[second]))
        pairs.append(Pair(first, second, float(overlap[first, second]), usual, *counts, 0, 0, [], len(further)))
    return pairs


def with_evidence(pair: Pair, codes: Codes, teams: Ints, voters: Sequence[int]) -> Pair:
    first, second = codes[pair.first], codes[pair.second]
    shared = np.flatnonzero((first == second) & (first != 0) & ~is_right(first))
    others = np.zeros(len(shared), np.int64)
    for voter in voters:
        if teams[voter] not in (teams[pair.first], teams[pair.second]):
            others += codes[voter, shared] == first[shared]
    return pair._replace(
        only_theirs=int(np.count_nonzero(others == 0)),
        differing=int(np.count_nonzero(first != second)),
        examples=shared[np.argsort(others, kind="stable")[:_EXAMPLES]].tolist(),
    )


def independent(voters: Sequence[int], teams: Ints, pairs: Sequence[Pair]) -> list[int]:
    """The voters, without any whose team is paired with that of an earlier one."""
    alike = {frozenset(teams[[pair.first, pair.second]].tolist()) for pair in pairs}
    team_of, kept = teams.tolist(), list[int]()
    for voter in voters:
        if not any(frozenset((team_of[voter], team_of[other])) in alike for other in kept):
            kept.append(voter)
    return kept


class NearGold(NamedTuple):
    row: int
    mistakes: int
    others_mistakes: int
    """The fewest of a team that is not listed."""
    hard_items: int
    """Those that most teams get wrong."""
    hard_right: int
    others_hard_right: int


def _far_ahead(amounts: Floats, teams: Ints, needed: Callable[[Floats], Floats]) -> set[int]:
    """The rows above a wide gap between teams, each by its smallest amount. Most teams must be below the gap.

    `needed` gives the amount that the next team must have.
    """
    best = np.sort([amounts[teams == team].min() for team in np.unique(teams)])
    for ahead in range((len(best) - 1) // 2, 0, -1):
        if needed(best[ahead - 1]) < best[ahead]:
            return set(np.flatnonzero(needed(amounts) < best[ahead]).tolist())
    return set()


def near_gold(codes: Codes, teams: Ints, voters: Sequence[int], errors: Floats | None) -> list[NearGold]:
    """Those with far fewer mistakes than the other teams, on all items or on the hard ones. One for each team.

    `errors` has each row's mean error, where the gold is numbers.
    """
    is_hard = agreement.right_counts(codes, voters) < len(voters) / 2
    mistakes = np.array([np.count_nonzero(~is_right(row)) for row in codes], np.float64)
    hard_mistakes = np.array([np.count_nonzero(~is_right(row[is_hard])) for row in codes], np.float64)

    def beyond_luck(count: Floats) -> Floats:
        return np.asarray(_GAP * (count + 2 * np.sqrt(count) + 3))

    rows = _far_ahead(mistakes, teams, beyond_luck) | _far_ahead(hard_mistakes, teams, beyond_luck)
    if errors is not None:
        rows |= _far_ahead(errors, teams, lambda error: _GAP_OF_ERRORS * error)
    others, hard = ~np.isin(teams, teams[list(rows)]), int(is_hard.sum())
    if not others.any():
        return []
    fewest, fewest_hard = int(mistakes[others].min()), int(hard_mistakes[others].min())
    found: dict[int, NearGold] = {}
    for row in sorted(rows, key=lambda row: (mistakes[row], row)):
        near = NearGold(row, int(mistakes[row]), fewest, hard, hard - int(hard_mistakes[row]), hard - fewest_hard)
        found.setdefault(int(teams[row]), near)
    return list(found.values())
