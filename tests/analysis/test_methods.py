"""The votes and the search for copies, on tables of answers alone."""

import random
from collections import Counter

import numpy as np
import pytest

from leaderboard.analysis import agreement, copies, items
from tests.analysis.field import changed, honest, truth

GOLD = truth(1000)


def table(runs, gold=GOLD):
    return np.array([agreement.encode(run, np.array(run, object) == np.array(gold, object)) for run in runs])


def pairs_among(runs, gold=GOLD, teams=None):
    teams = np.array(teams or range(len(runs)))
    voters = np.unique(teams, return_index=True)[1].tolist()
    return [(pair.first, pair.second) for pair in copies.find(table(runs, gold), teams, voters, float)]


def near_gold(runs):
    return [each.row for each in copies.near_gold(table(runs), np.arange(len(runs)), range(len(runs)), None)]


@pytest.mark.parametrize("only_wrong", [False, True])
def test_the_vote_is_that_of_a_plain_count(only_wrong, monkeypatch):
    monkeypatch.setattr(agreement, "_CELLS_AT_ONCE", 100)
    chance, gold, voters = random.Random(0), ["a"] * 200, [0, 2, 3, 5, 6]
    runs = [chance.choices(["a", "b", "c", None], k=200) for _ in range(7)]
    vote = agreement.commonest(table(runs, gold), voters, only_wrong=only_wrong)
    for at in range(200):
        counts = Counter(runs[voter][at] for voter in voters if runs[voter][at] not in (None, only_wrong and "a"))
        answer, votes = counts.most_common(1)[0] if counts else (None, 0)
        assert vote.votes[at] == votes and (not votes or runs[vote.giver[at]][at] == answer)


def test_a_missing_score_is_left_out_of_its_items_mean():
    scores = items.ItemScores([1, 1, 2], 3, higher_is_better=True)
    for system, row in enumerate([[1, 0, np.nan], [0, np.nan, np.nan], [1, 0.3, np.nan]]):
        scores.add(system, np.array(row))
    assert scores.means[0, :2] == pytest.approx([0.75, 0.2])
    assert scores.hardest(np.zeros(3, int)).tolist() == [1]


def test_numbers_that_python_hashes_alike_are_different_answers():
    assert len(set(agreement.encode([(-1.0,), (-2.0,), None], np.zeros(3, bool)).tolist())) == 3


@pytest.mark.parametrize("teams", [2, 3, 9])
def test_a_copy_is_the_only_pair(teams):
    runs = list(honest(GOLD, teams).values())
    assert pairs_among([*runs, changed(runs[1], range(20), random.Random(2))]) == [(1, teams)]
    assert pairs_among([*runs, runs[1]], teams=[*range(teams), 1]) == []


def test_half_a_copy_stands_out_among_many_teams():
    *runs, own = honest(GOLD, 10).values()
    assert pairs_among([*runs, runs[8][:500] + own[500:]]) == [(8, 9)]


def test_the_best_teams_are_not_paired_for_the_errors_of_the_gold():
    chance = random.Random(3)
    best = [changed(GOLD, chance.sample(range(1000), 5), chance) for _ in range(2)]
    assert pairs_among([*best, *honest(GOLD, 7).values()], gold=changed(GOLD, range(100), chance)) == []


def test_answers_that_are_missing_are_no_shared_mistakes():
    runs = list(honest(GOLD, 5).values())
    assert pairs_among([[None] * 600 + run[600:] for run in runs[:2]] + runs[2:]) == []


def test_only_a_run_far_ahead_of_the_others_is_close_to_the_gold():
    runs = list(honest(GOLD, 6).values())
    assert near_gold(runs) == []
    assert near_gold([*runs, changed(GOLD, range(5), random.Random(0)), GOLD]) == [7, 6]


def test_a_leak_that_hides_behind_an_ordinary_score_has_the_hard_items_right():
    chance = random.Random(0)
    runs = [changed(GOLD, [*chance.sample(range(150), 130), *chance.sample(range(1000), 30)], chance) for _ in range(6)]
    assert near_gold([*runs, changed(GOLD, chance.sample(range(1000), 140), chance)]) == [6]
