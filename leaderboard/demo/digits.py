"""Classification: real classifiers on handwritten digits. scripts/build_demo_digits.py made their outputs."""

import json

from leaderboard.demo.sample import GoldFix, Run, Sample, data, lines

_TASK = """
[[tasks]]
slug = "{0}"
title = "{1}"
type = "classification"
gold = "{0}.txt"
items = "{0}.csv"
slices = ["ink"]
metrics = ["f1_macro", "f1_micro", "precision_macro", "recall_macro", "mcc"]
"""
_TOML = '''
slug = "digits"
title = "Handwritten digits (sample data)"
description = """
Sample data: real scikit-learn classifiers, tested on clean and on noisy images.

The teams and dates are made up, and the first gold version has wrong labels on purpose, to show a correction. {credit}
"""
publish_gold = true
'''
_RUNS = [
    (235, "Organisers", "most-frequent"),
    (228, "Trees", "decision-tree"),
    (214, "Generative", "naive-bayes"),
    (199, "Neighbours", "nearest-centroid"),
    (185, "Trees", "random-forest/10 trees"),
    (170, "Networks", "perceptron/16 hidden units"),
    (152, "Generative", "linear-discriminant"),
    (131, "Linear", "logistic-regression"),
    (109, "Trees", "random-forest/300 trees"),
    (88, "Networks", "perceptron/256 hidden units"),
    (52, "Trees", "extra-trees"),
    (31, "Neighbours", "3-neighbours"),
    (9, "Kernels", "rbf-svm"),
]


def sample() -> Sample:
    stored = json.loads(data("digits.json"))
    tasks = stored["tasks"]
    files = {f"{slug}.txt": lines(task["gold"]) for slug, task in tasks.items()}
    for slug, task in tasks.items():
        rows = (f"{at},{'heavy' if heavy == '1' else 'light'}" for at, heavy in enumerate(task["heavy"], 1))
        files[f"{slug}.csv"] = lines(["id,ink", *rows])
    gold = tasks["clean"]["gold"]
    flawed = [str((int(label) + 1) % 10) if at % 75 == 40 else label for at, label in enumerate(gold)]
    wrong = sum(before != after for before, after in zip(flawed, gold, strict=True))
    history: list[Run | GoldFix] = [GoldFix(70, "clean", lines(gold), f"{wrong} wrong labels were corrected")]
    for days_ago, team, model in _RUNS:
        system, _, setting = model.partition("/")
        outputs = {slug: lines(task["systems"][model]) for slug, task in tasks.items()}
        description = f"A scikit-learn classifier on the raw pixels{', with ' + setting if setting else ''}."
        history.append(Run(days_ago, team, system, outputs, description, baseline=team == "Organisers"))
    toml = _TOML.format(credit=stored["credit"]) + _TASK.format("clean", "Clean") + _TASK.format("noisy", "Noisy")
    return Sample(toml, files | {"clean.txt": lines(flawed)}, history)
