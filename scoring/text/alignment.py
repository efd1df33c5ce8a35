"""Word alignment in stages: each adds the most matches it can, with the fewest crossings and then the fewest chunks.

Words that compete for the same partners form a group, and each group has a list of ways to make its most matches.
Most have one. The rest are chosen together by branch and bound. The problem is NP-hard, so every step has a limit, past
which the best alignment found so far is kept; the limits count work, never time, so results are repeatable.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, combinations
from math import comb
from operator import or_

Link = tuple[int, int]  # a position in the prediction and one in the reference
Way = tuple[Link, ...]

_MOST_WORDS = 1000  # in either text; longer ones are not searched
_MOST_WAYS = 1000  # for one group
_MOST_STEPS = 100_000  # for one stage of one pair of texts
# One crossing costs more than all chunks together.
_CROSSING = 4 * _MOST_WORDS


class Alignment:
    def __init__(self, predicted: int, reference: int) -> None:
        self.links: dict[int, int] = {}
        self._sizes = predicted, reference
        self._searched = max(predicted, reference) <= _MOST_WORDS

    def chunks(self) -> int:
        return sum(self.links.get(i - 1) != j - 1 for i, j in self.links.items())

    def match_equal(self, predicted: Sequence[str], reference: Sequence[str]) -> None:
        ours, theirs = self._free(predicted, reference)
        self._extend([(places, theirs[word]) for word, places in ours.items() if word in theirs], [])

    def match_related(
        self, predicted: Sequence[str], reference: Sequence[str], related: Callable[[str], Iterable[str]]
    ) -> None:
        """Like `match_equal` for a relation that need not be transitive."""
        ours, theirs = self._free(predicted, reference)
        partners = {word: found for word in ours if (found := theirs.keys() & related(word))}
        complete, partial = [], []
        for words in _components(partners):
            left = sorted(i for word in words for i in ours[word])
            if all(partners[word] == partners[words[0]] for word in words):
                complete.append((left, sorted(j for other in partners[words[0]] for j in theirs[other])))
            elif self._searched:
                fitting = {word: sorted(j for other in partners[word] for j in theirs[other]) for word in words}
                partial.append(_largest_matchings([(i, fitting[predicted[i]]) for i in left]))
            else:
                for i in reversed(left):
                    if places := max((theirs[other] for other in partners[predicted[i]]), key=lambda free: free[-1:]):
                        self.links[i] = places.pop()
        self._extend(complete, partial)

    def _free(self, predicted: Sequence[str], reference: Sequence[str]) -> list[dict[str, list[int]]]:
        """For each side, the positions of each unmatched word."""
        sides = []
        for words, taken in ((predicted, self.links.keys()), (reference, set(self.links.values()))):
            places: dict[str, list[int]] = {}
            for place, word in enumerate(words):
                if place not in taken:
                    places.setdefault(word, []).append(place)
            sides.append(places)
        return sides

    def _extend(self, complete: list[tuple[list[int], list[int]]], groups: list[list[Way]]) -> None:
        """In a complete group anything fits anything, and matching in order is best: uncrossing always saves."""
        too_large = []
        steps = _MOST_STEPS if self._searched else 0
        for left, right in complete:
            few, many = sorted((len(left), len(right)))
            if few == many:
                self.links.update(zip(left, right, strict=True))
            elif not steps or (ways := comb(many, few)) > _MOST_WAYS or ways * few > steps:
                too_large.append((left, right))
            else:
                steps -= ways * few
                both = ((a, b) for a in combinations(left, few) for b in combinations(right, few))
                groups.append([tuple(zip(a, b, strict=True)) for a, b in both])
        if too_large:
            forward = sorted(self.links.items())
            backward = sorted((j, i) for i, j in forward)
            for left, right in too_large:
                if len(left) < len(right):
                    self.links.update(_nearest(left, right, forward))
                else:
                    self.links.update((i, j) for j, i in _nearest(right, left, backward))
        if groups:
            self.links.update(_Search(self._priced(groups)).run())

    def _priced(self, groups: list[list[Way]]) -> list[list[tuple[int, Way]]]:
        """Each way's cost against the links made so far, cheapest first."""
        # A bit for each link. It crosses (i, j) when it is before i on one side but not before j on the other.
        at_i, at_j = ([0] * size for size in self._sizes)
        for bit, (i, j) in enumerate(self.links.items()):
            at_i[i] = at_j[j] = 1 << bit
        before_i, before_j = list(accumulate(at_i, or_)), list(accumulate(at_j, or_))
        partner = self.links.get

        def cost(way: Way) -> int:
            total, last_i, last_j = 0, -2, -2
            for i, j in way:
                joins = (partner(i - 1) == j - 1) + (partner(i + 1) == j + 1) + (i - last_i == 1 == j - last_j)
                total += _CROSSING * (before_i[i] ^ before_j[j]).bit_count() - joins
                last_i, last_j = i, j
            if len(way) > 1 and (others := [j for _, j in way]) != sorted(others):
                total += _CROSSING * sum(a > b for a, b in combinations(others, 2))
            return total

        return [sorted((cost(way), way) for way in ways) for ways in groups]


class _Search:
    """Picks one way from each group so that their own costs plus their costs against each other are least."""

    def __init__(self, groups: list[list[tuple[int, Way]]]) -> None:
        # Groups with a clear favourite go first, so that the close calls are made knowing those links.
        self._groups = sorted(groups, key=lambda ways: ways[0][0] - ways[1][0] if len(ways) > 1 else -(_CROSSING**2))
        # The least that the groups from each depth on can add: a link can join at most two others.
        floors = [ways[0][0] - 2 * len(ways[0][1]) for ways in self._groups]
        self._floors = [*reversed(list(accumulate(reversed(floors)))), 0]
        self._steps = _MOST_STEPS
        self._least = float("inf")
        self._best: Way = ()

    def run(self) -> Way:
        stack: list[tuple[int, int, Way]] = [(0, 0, ())]  # depth, cost, links
        while stack and (self._steps > 0 or not self._best):
            depth, cost, links = stack.pop()
            if cost + self._floors[depth] >= self._least:
                continue
            if depth == len(self._groups):
                self._least, self._best = cost, links
            else:
                stack += [(depth + 1, total, links + way) for total, way in self._branches(depth, cost, links)]
        return self._best

    def _branches(self, depth: int, cost: int, links: Way) -> list[tuple[int, Way]]:
        """The ways that may still win, dearest first."""
        branches = []
        against: dict[Link, int] = {}
        for own, way in self._groups[depth]:
            if cost + own - 2 * len(way) + self._floors[depth + 1] >= self._least:
                break
            total = cost + own
            for link in way:
                if link not in against:
                    i, j = link
                    crossings = sum([(a < i) != (b < j) for a, b in links])
                    against[link] = _CROSSING * crossings - ((i - 1, j - 1) in links) - ((i + 1, j + 1) in links)
                    self._steps -= len(links)
                total += against[link]
            branches.append((total, way))
            self._steps -= 4 + len(way)
            if self._steps <= 0:
                break
        return sorted(branches, reverse=True)


def _nearest(few: list[int], many: list[int], anchors: list[Link]) -> list[Link]:
    """Match in order, each to the place closest to where the nearest existing link says that it belongs."""
    links: list[Link] = []
    low = 0
    for done, place in enumerate(few):
        at = bisect_left(anchors, (place, 0))
        nearby = [*anchors[max(at - 1, 0) : at + 1], *links[-1:]]
        source, target = min(nearby, key=lambda link: abs(link[0] - place), default=(0, 0))
        expected, high = place + target - source, len(many) - len(few) + done
        chosen = bisect_left(many, expected, low, high)
        if chosen > low and expected - many[chosen - 1] < many[chosen] - expected:
            chosen -= 1
        links.append((place, many[chosen]))
        low = chosen + 1
    return links


def _components(partners: dict[str, set[str]]) -> list[list[str]]:
    """The predicted words, grouped by chains of shared partners."""
    wanted_by: dict[str, list[str]] = {}
    for word, others in partners.items():
        for other in others:
            wanted_by.setdefault(other, []).append(word)
    components, seen = [], set()
    for word in partners:
        if word not in seen:
            seen.add(word)
            components.append(component := [word])
            for member in component:
                rivals = {rival for other in partners[member] for rival in wanted_by.pop(other, ())} - seen
                seen |= rivals
                component += rivals
    return components


def _largest_matchings(choices: list[tuple[int, list[int]]]) -> list[Way]:
    """The ways to match the most words, given each one's possible partners."""
    first = _maximum_matching(choices)
    ways, steps = {first: None}, _MOST_STEPS
    stack: list[tuple[int, Way]] = [(0, ())]
    while stack and steps > 0 and len(ways) < _MOST_WAYS and len(ways) * len(first) ** 2 < _MOST_STEPS:
        depth, way = stack.pop()
        if len(way) == len(first):
            ways[way] = None
        elif len(way) + len(choices) - depth >= len(first):
            i, others = choices[depth]
            taken = {j for _, j in way}
            stack.append((depth + 1, way))
            stack += [(depth + 1, (*way, (i, j))) for j in reversed(others) if j not in taken]
            steps -= len(others) + len(way)
    return list(ways)


def _maximum_matching(choices: list[tuple[int, list[int]]]) -> Way:
    """By augmenting paths, breadth first."""
    fits, links = dict(choices), dict[int, int]()
    owner: dict[int, int] = {}
    reached_from: dict[int, int] = {}
    for start in fits:
        queue, free = [start], None
        for i in queue:
            fresh = [j for j in fits[i] if j not in reached_from]
            reached_from.update(dict.fromkeys(fresh, i))
            if (free := next((j for j in fresh if j not in owner), None)) is not None:
                # After a failed search its places are still dead ends, so they are forgotten only on success.
                while free is not None:
                    owner[free] = mover = reached_from[free]
                    links[mover], free = free, links.get(mover)
                reached_from.clear()
                break
            queue += [owner[j] for j in fresh]
    return tuple(sorted(links.items()))
