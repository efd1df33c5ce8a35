import itertools
import random

import pytest
from nltk.stem import PorterStemmer

import scoring
from scoring.text.alignment import Alignment
from scoring.text.wordnet import synonyms

STEM = PorterStemmer().stem


def chunks(links):
    return sum((i - 1, j - 1) not in links for i, j in links)


def quality(links):
    crossings = sum((a < i) != (b < j) for (a, b), (i, j) in itertools.combinations(links, 2))
    return -len(links), crossings, chunks(links)


def extensions(links, candidates):
    """Every one-to-one alignment that adds some of the candidates to the links."""
    found = [frozenset(links)]
    for i, j in candidates:
        found += [each | {(i, j)} for each in found if all(i != a and j != b for a, b in each)]
    return found


def best_extensions(links, predicted, reference, fit):
    candidates = [(i, j) for i, word in enumerate(predicted) for j, other in enumerate(reference) if fit(word, other)]
    found = extensions(links, candidates)
    most = max(map(len, found))
    ranked = {each: quality(each) for each in found if len(each) == most}
    least = min(ranked.values())
    return {each for each, value in ranked.items() if value == least}


@pytest.mark.parametrize("seed", range(4))
def test_each_stage_is_as_good_as_brute_force(seed):
    rng = random.Random(seed)
    for _ in range(100):
        letters = "abcdef"[: rng.randint(2, 6)]
        predicted, reference = (rng.choices(letters, k=rng.randint(0, 7)) for _ in range(2))
        related = {letter: set(rng.sample(letters, rng.randint(0, 2))) for letter in letters}
        alignment = Alignment(len(predicted), len(reference))
        for stage in rng.sample(["equal", "related"], 2):
            before = set(alignment.links.items())
            if stage == "equal":
                alignment.match_equal(predicted, reference)
                allowed = best_extensions(before, predicted, reference, str.__eq__)
            else:
                alignment.match_related(predicted, reference, related.get)
                allowed = best_extensions(before, predicted, reference, lambda a, b, related=related: b in related[a])
            assert frozenset(alignment.links.items()) in allowed, (predicted, reference, related, before)


def test_the_score_is_the_papers_on_a_best_alignment():
    rng = random.Random(0)
    words = ["the", "the", "a", "cat", "cats", "big", "large", "great", "run", "runs", "go", "move"]
    for _ in range(300):
        predicted, reference = (rng.choices(words, k=rng.randint(1, 7)) for _ in range(2))
        alignments = {frozenset()}
        for fit in (str.__eq__, lambda a, b: STEM(a) == STEM(b), lambda a, b: b in synonyms(a)):
            alignments = {best for links in alignments for best in best_extensions(links, predicted, reference, fit)}
        allowed = []
        for links in alignments:
            p, r = len(links) / len(predicted), len(links) / len(reference)
            allowed.append(10 * p * r / (r + 9 * p) * (1 - 0.5 * (chunks(links) / len(links)) ** 3) if links else 0)
        value = scoring.score("meteor2005", predictions=[" ".join(predicted)], references=[" ".join(reference)]).value
        assert min(abs(value - each) for each in allowed) < 1e-9


def test_the_best_reference_supplies_the_counts():
    score = scoring.score("meteor2005", predictions=["a red door"], references=[["door a", "a red door opens"]])
    assert score.details == {"precision": 1.0, "recall": 0.75, "matches": 3, "chunks": 1}


@pytest.mark.parametrize(("ours", "theirs"), [(5000, 5000), (5000, 2500), (3, 5000), (900, 450), (40, 20)])
def test_one_repeated_word_is_one_chunk(ours, theirs):
    details = scoring.score("meteor2005", predictions=["the " * ours], references=["the " * theirs]).details
    assert (details["matches"], details["chunks"]) == (min(ours, theirs), 1)


@pytest.mark.parametrize("size", [60, 900, 3000])
def test_past_its_limits_the_search_still_makes_the_most_matches(size):
    rng = random.Random(size)
    words = [str(number) for number in range(size // 6)]
    predicted, reference = rng.choices(words, k=size), rng.choices(words, k=size)
    alignment = Alignment(size, size)
    alignment.match_equal(predicted, reference)
    assert all(predicted[i] == reference[j] for i, j in alignment.links.items())
    assert len(set(alignment.links.values())) == sum(min(predicted.count(w), reference.count(w)) for w in words)


@pytest.mark.parametrize("repeats", [30, 300, 3000])
def test_tangled_synonyms_are_all_matched(repeats):
    related = {"a": "xy", "b": "x"}
    predicted, reference = ["b"] * repeats + ["a"] * repeats, ["x"] * repeats + ["y"] * repeats
    alignment = Alignment(len(predicted), len(reference))
    alignment.match_related(predicted, reference, related.get)
    assert all(reference[j] in related[predicted[i]] for i, j in alignment.links.items())
    assert len(set(alignment.links.values())) == 2 * repeats
