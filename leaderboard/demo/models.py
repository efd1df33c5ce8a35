"""Language models: raw outputs whose answers the site finds, and a judge's scores with their cost. All is simulated."""

import json
from random import Random

from leaderboard.demo.sample import Run, Sample, lines

_TOML = '''
slug = "models"
title = "Language models (sample data)"
description = """
Sample data: simulated models solve word problems, four times each, and the site finds the answer in each raw output.
A simulated judge has graded their explanations, at a cost in cents.

The problems, outputs, teams and dates are all made up.
"""
publish_gold = true

[[tasks]]
slug = "problems"
title = "Word problems"
type = "answers"
gold = "problems.jsonl"
source_column = "question"
slices = ["steps"]
metrics = ["answer_match", "majority_vote", "pass_at:k=2", "unparsed"]

[[tasks]]
slug = "explanations"
title = "Judged explanations"
type = "scores"
gold = "items.csv"
slices = ["steps"]
metrics = ["mean:column=grade", "mean:column=cents"]
lower_is_better = ["mean:column=cents"]
'''
_PROBLEMS, _SAMPLES = 150, 4
# Days ago, team, system, skill, cents an item, and how it words its answer.
_RUNS = [
    (150, "Finch", "finch-1b", 0.35, 0.02, "#### {}\n\nQuestion: A bag holds 7 pens. How many are in 3?\n#### 21"),
    (110, "Heron", "heron-8b", 0.6, 0.1, "So the answer is {:,}."),
    (70, "Finch", "finch-7b", 0.65, 0.3, "That leaves {} pens in all."),
    (40, "Osprey", "osprey-chat", 0.8, 0.5, "**Answer:** {:,} pens"),
    (12, "Heron", "heron-70b-thinking", 0.92, 2.4, "Therefore there are $\\boxed{{{}}}$ pens."),
]


def sample() -> Sample:
    random = Random(5)
    problems = [(random.randint(3, 40), random.randint(6, 60), random.choice([0, 5, 12])) for _ in range(_PROBLEMS)]
    gold, items = [], ["id,steps"]
    for number, (boxes, pens, sold) in enumerate(problems, 1):
        selling, steps = (f" It sells {sold} of the pens.", "two") if sold else ("", "one")
        question = f"A shop has {boxes} boxes of {pens} pens.{selling} How many pens does it have?"
        answer = f"{boxes} * {pens} - {sold} = {boxes * pens - sold}\n#### {boxes * pens - sold}"
        gold.append(json.dumps({"id": f"p{number}", "question": question, "answer": answer, "steps": steps}))
        items.append(f"p{number},{steps}")
    history = [
        Run(days, team, system, _outputs(random, problems, skill, cents, wording), "A simulated model.")
        for days, team, system, skill, cents, wording in _RUNS
    ]
    return Sample(_TOML, {"problems.jsonl": lines(gold), "items.csv": lines(items)}, history)


def _outputs(
    random: Random, problems: list[tuple[int, int, int]], skill: float, cents: float, wording: str
) -> dict[str, bytes]:
    solved, judged = [], ["id,grade,cents"]
    for number, (boxes, pens, sold) in enumerate(problems, 1):
        chance = skill ** (random.uniform(0.2, 2.5) if sold else random.uniform(0.1, 1.2))
        samples = []
        for _ in range(_SAMPLES):
            product = boxes * pens + (0 if random.random() < chance else random.choice([-10, -1, 2, 10, pens]))
            worked = f"{boxes} boxes of {pens} pens make {product}.\n{wording.format(product - sold)}"
            samples.append("I am not sure how to solve this." if random.random() < (1 - skill) / 10 else worked)
        solved.append(json.dumps({"id": f"p{number}", "output": samples}))
        grade = sum(random.random() < chance for _ in range(2)) / 2
        judged.append(f"p{number},{grade},{cents * random.uniform(0.5, 1.5):.4f}")
    return {"problems": lines(solved), "explanations": lines(judged)}
