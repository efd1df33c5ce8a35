"""The rule that finds answers, and the metrics of samples and of item scores."""

from itertools import combinations

import numpy as np
import pytest

import scoring
from scoring import bootstrap
from scoring.extraction import Rule, rule
from tests.prerequisites import module

RIGHT, WRONG, NONE = (1, 0), (0, 0), (0, 1)


def verdict(kind, gold, output, **options):
    metrics = (scoring.metric(name, chosen={"answer": kind, **options}) for name in ("answer_match", "unparsed"))
    return tuple(metric.prepare([gold]).score([output]).value for metric in metrics)


@pytest.mark.parametrize(
    ("gold", "output", "expected"),
    [
        *(("1000", output, RIGHT) for output in ("1,000", "1000.0", "$1000", "It is $1,000.", "1e3", "1{,}000")),
        *(("1000", output, RIGHT) for output in ("The answer is 1 000.", "Il y en a 1\u202f000", "答案是１０００")),
        ("5", "-5", WRONG),
        ("-5", "The answer is −$5.", RIGHT),
        ("12", "1/2", WRONG),
        ("0.5", "The answer is 1/2", RIGHT),
        ("-1/2", r"\boxed{-\frac{1}{2}}", RIGHT),
        ("0.5", "about .5", RIGHT),
        ("3", "16-3", RIGHT),
        ("18", "9 * 2 = 18\n#### 18", RIGHT),
        ("3 * 6\n#### 18", "The answer is 18 dollars for 3 days.", RIGHT),
        ("7", "Answer: 3 + 4 = 7", RIGHT),
        ("18", "Answer: she sells 9 eggs for $18.", RIGHT),
        ("18", "Answer: Let's think step by step.\nShe has 9 and makes 18.", RIGHT),
        ("18", "**Final Answer:**\n\n**18**\n\nThat took 2 steps.", RIGHT),
        ("18", "#### Step 2: add\nShe makes 18.", RIGHT),
        ("18", "#### 2. Add them\nShe makes 18.", RIGHT),
        ("18", "It is 18 cm^2", RIGHT),
        ("18", "THE ANSWER IS 18\nQ: and 2 + 2?\nThe answer is 4", RIGHT),
        ("18", "The answer is 17. No, the answer is 18.", RIGHT),
        ("18", r"So $\boxed{\text{18}}$, after 2 tries", RIGHT),
        ("2", r"\boxed{2\sqrt{3}}", NONE),
        ("18", "I got 18, but the answer is unclear", NONE),
        ("12345678901234567890", "12345678901234567891", WRONG),
        ("1", "1/0", NONE),
        ("0", "", NONE),
    ],
)
def test_numbers(gold, output, expected):
    assert verdict("number", gold, output) == expected


@pytest.mark.parametrize(
    ("output", "found"),
    [
        *((output, "B") for output in ("B", "b", " (B).", "**B**", "B. Paris", "[B]", r"\boxed{\text{B}}", "#### B")),
        *((f"Well. {said}", "B") for said in ("The answer is (B) Paris.", "ANSWER: b", "**Answer**: Option B")),
        ("The answer is (B). I hope this answer is helpful.", "B"),
        *((output, "B") for output in ("<think>The answer is A. No.</think>\n\nB", "So:\n<answer>\nB\n</answer>")),
        ("<think>The answer is B.</think>", "B"),
        ("<think>The answer is B.</think> I cannot tell.", None),
        ("The answer is A because of C.", "A"),
        ("The answer is I.", "I"),
        ("A good answer is hard to find", None),
        ("The answer is a matter of taste", None),
        ("Answer: I think that none fits", None),
        ("Answer: I'm unsure", None),
        ("The answer is A or B", None),
        ("The answer is (A), (C)", None),
        ("The answer is Berlin", None),
        ("A. Paris\nB. Rome", None),
        ("Question: which?\nThe answer is B", None),
    ],
)
def test_choices(output, found):
    assert Rule("choice").in_outputs([[output]]) == [[found]]


@pytest.mark.parametrize(
    ("gold", "output", "expected"),
    [
        ("New York", "The answer is **new  york**.", RIGHT),
        ("Paris", "**Answer: Paris**", RIGHT),
        ("[1, 2]", "`[1,2]`", RIGHT),
        ("café", "CAFE\u0301", RIGHT),
        (["NYC", "New York"], "new york", RIGHT),
        (") ]", "The answer is ) ].", RIGHT),
        (") ]", "The answer is ] ).", WRONG),
        ("(a)", "a", WRONG),
        ("-x", "x", WRONG),
        ("1 2", "12", WRONG),
        ("C", "C*", WRONG),
        ("Paris", "It is Paris", WRONG),
        ("Paris", " ", NONE),
    ],
)
def test_texts(gold, output, expected):
    assert verdict("text", gold, output) == expected


def test_mathematics():
    module("math_verify", "pip install '.[math]'")
    gold = [r"So it is $\boxed{\frac{1}{2}}$.", "x^2+2x+1", r"2\sqrt{3}", r"\{1,2\}", "3"]
    outputs = [
        ["The answer is 0.5.", r"\boxed{\dfrac{2}{4}}", r"\boxed{2}"],
        [r"\boxed{x}", "The final answer is $(x+1)^2$. I hope it is correct.", r"\boxed{1+2x+x^2}"],
        [r"\boxed{\sqrt{12}}"] * 3,
        [r"\boxed{\{2,1\}}"] * 3,
        ["nothing to say here"] * 3,
    ]
    found = [
        scoring.score(f"{name}:answer=math", predictions=outputs, references=gold).value
        for name in ("answer_match", "majority_vote", "unparsed")
    ]
    assert found == pytest.approx([(2 / 3 + 2 / 3 + 2) / 5, 4 / 5, 1 / 5])


@pytest.mark.parametrize(
    ("gold", "kind"),
    [
        (["A", "(B)", "c"], "choice"),
        (["1,000", "-2.5", "She has 2.\nA: 18", "So\n#### 4"], "number"),
        (["Apollo 11", "Boeing 747"], "text"),
        (["2020-01-05", "12:30"], "text"),
        (["5", "7", "Paris"], "text"),
        ([r"\boxed{\frac{x}{2}}", r"\boxed{4}"], "text"),
    ],
)
def test_the_kind_follows_the_gold_and_is_signed(gold, kind):
    assert f"|answer={kind}|" in scoring.prepare("answer_match", references=gold).signature


def test_a_pattern_sees_the_whole_output():
    output, pattern = "so (A)\nQuestion: next\nso (B)", r"so \((\w)\)"
    assert verdict("choice", "A", output, pattern=pattern, position="first") == RIGHT
    assert verdict("choice", "A", output, pattern=pattern) == WRONG
    assert verdict("choice", "A", "The answer is A", pattern=pattern) == NONE
    assert verdict("number", "=> 4 (of 9)", "4", gold_pattern=r"=> (\d+)") == RIGHT


@pytest.mark.parametrize(("pattern", "cause"), [("(", "no regular"), (r"\d+", "group"), ("((a{999}){999})", "large")])
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(scoring.ScoringError, match=cause):
        verdict("text", "a", "a", pattern=pattern)


def test_a_slow_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(rule, "SECONDS_FOR_ONE", 0.05)
    with pytest.raises(scoring.ScoringError, match=r"too slow.* item 2"):
        Rule("text", r"((?:a|aa)+)+$").in_outputs([["a"], ["a" * 80 + "b"]])
    with pytest.raises(scoring.ScoringError, match="too slow"):
        Rule("text", r"((?:a|aa)+)+$").in_outputs([["a" * 12 + "b"]] * 2000)


def test_samples():
    outputs = [["1", "2", "2", "none"], ["none", "none", "3", "4"], ["6", "5", "5.0", "6"]]
    found = {
        spec: scoring.score(spec, predictions=outputs, references=["2", "3", "5"]).value
        for spec in ("answer_match", "unparsed", "majority_vote", "pass_at:k=4")
    }
    assert found == pytest.approx(
        {"answer_match": 5 / 12, "unparsed": 3 / 12, "majority_vote": 2 / 3, "pass_at:k=4": 1}
    )


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pass_at_is_the_share_of_all_draws_that_pass(k):
    passed = (np.random.default_rng(k).random((20, 6)) < 0.3).tolist()
    expected = np.mean([list(map(any, combinations(each, k))) for each in passed])
    assert scoring.score(f"pass_at:k={k}", predictions=passed, references=[None] * 20).value == pytest.approx(expected)
    with pytest.raises(scoring.ScoringError, match="item 1 has 6 of the 7 samples"):
        scoring.score("pass_at:k=7", predictions=passed, references=[None] * 20)


def interval_of(predictions):
    scorer = scoring.prepare("mean", references=[None] * len(predictions))
    resamples = bootstrap.resamples(len(predictions), 0)
    return bootstrap.interval(bootstrap.samples(scorer.metric, scorer.statistics(predictions), resamples))


def test_passes_have_an_interval_at_the_edge_and_small_costs_have_none():
    assert interval_of([True] * 50) == pytest.approx((50 / 53.8415, 1), abs=1e-4)
    low, high = interval_of([0.001, 0.003] * 25)
    assert 0.0016 < low < 0.002 < high < 0.0024


def test_a_mean_counts_each_item_once_and_skips_those_with_no_score():
    assert scoring.score("mean", predictions=[[1, 2, 3], 4, None], references=[None] * 3).value == 3
