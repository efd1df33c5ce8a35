"""Votes among teams, on a table that has a code for each submission's answer to each item.

Equal answers have equal codes. A code's lowest bit says that the answer is right, and 0 stands for no answer.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Bools, Ints

Codes = NDArray[np.uint32]

FEWEST_TEAMS = 3
"""With two, nothing says how much agreement is usual."""
_CELLS_AT_ONCE = 2**20


def encode(answers: Sequence[Any], right: Bools) -> Codes:
    """(items,). Codes are hashes, which hold within one process, so that no long output has to be kept."""
    texts: Iterable[Any] = answers
    if not set(map(type, answers)) <= {str, type(None)}:
        # Python gives -1 and -2 one hash, and a list none.
        texts = (None if each is None else repr(each) for each in answers)
    hashes = np.fromiter(map(hash, texts), np.int64, len(answers))
    codes = np.where(hashes == hash(None), 0, hashes & 0xFFFF_FFFC | 2)
    return (codes | right).astype(np.uint32)


def is_right(codes: Codes) -> Bools:
    return (codes & 1).astype(bool)


def blocks(codes: Codes) -> Iterator[slice]:
    """The table's items, a few at a time, so that no step needs a second table."""
    step = max(1, _CELLS_AT_ONCE // len(codes))
    for start in range(0, codes.shape[1], step):
        yield slice(start, start + step)


class Vote(NamedTuple):
    giver: Ints  # (items,): the first of the voters that gave the commonest answer
    votes: Ints  # (items,): how many gave it; 0 if nobody has an answer that counts


def commonest(codes: Codes, voters: Sequence[int], *, only_wrong: bool = False) -> Vote:
    """`voters` are rows of the table. Between answers that tie, that of the earliest voter wins."""
    giver, count = np.zeros((2, codes.shape[1]), np.int64)
    for block in blocks(codes):
        given = codes[voters, block].T  # (items, voters)
        place, count[block] = _commonest(np.where(is_right(given), 0, given) if only_wrong else given)
        giver[block] = np.asarray(voters)[place]
    return Vote(giver, count)


def _commonest(given: Codes) -> tuple[Ints, Ints]:
    """Sorting each item's codes puts equal ones in a run, which begins with the earliest of its voters."""
    voters = given.shape[1]
    keys = np.ascontiguousarray(given, np.int64) << 16 | np.arange(voters)
    keys.sort(axis=1)
    answers, places = keys.ravel() >> 16, keys.ravel() & 0xFFFF
    is_start = np.diff(answers, prepend=-1) != 0
    is_start[::voters] = True
    starts = np.flatnonzero(is_start)
    sizes = np.where(answers[starts] == 0, 0, np.diff(starts, append=len(answers)))
    merits = sizes * voters + (voters - 1 - places[starts])
    best = np.maximum.reduceat(merits, np.flatnonzero(starts % voters == 0))
    return voters - 1 - best % voters, best // voters


def right_counts(codes: Codes, voters: Sequence[int]) -> Ints:
    """(items,): how many of the voters are right."""
    counts = np.zeros(codes.shape[1], np.int64)
    for voter in voters:
        counts += is_right(codes[voter])
    return counts
