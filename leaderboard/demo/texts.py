"""Translation and captioning, on model-written text. The systems are simulated: each errs at a set rate."""

import re
from itertools import product
from random import Random

from leaderboard.demo.sample import Run, Sample, data, lines

_TRANSLATION = """
slug = "translation"
title = "German to English (sample data)"
description = "Sample data: model-written sentences with two references each, and simulated systems, teams and dates."
tracks = ["closed", "open"]
publish_gold = true

[[tasks]]
slug = "de-en"
title = "German to English"
type = "generation"
language = "en"
source = "source.txt"
gold = ["a.txt", "b.txt"]
items = "items.csv"
slices = ["domain"]
metrics = ["bleu", "chrf", "meteor"]
"""
_CAPTIONS = """
slug = "captions"
title = "Scene captions (sample data)"
description = "Sample data: model-written captions of imagined scenes, and simulated systems, teams and dates."
publish_gold = true

[[tasks]]
slug = "scenes"
title = "Scenes"
type = "generation"
language = "en"
gold = ["a.txt", "b.txt", "c.txt"]
metrics = ["cider", "rouge_coco", "bleu:tokenize=ptb", "meteor", "meteor2005"]
"""
# Days ago, team, system, how often it errs, and its track in translation.
_RUNS = [
    (222, "Amber", "pebble", 0.42, "closed"),
    (204, "Cobalt", "brook", 0.31, "closed"),
    (176, "Jade", "fern", 0.27, "open"),
    (158, "Amber", "boulder", 0.19, "closed"),
    (140, "Coral", "tide", 0.21, "closed"),
    (117, "Cobalt", "river", 0.15, "open"),
    (95, "Jade", "cedar", 0.13, "closed"),
    (64, "Cobalt", "river", 0.09, "open"),
    (40, "Amber", "summit", 0.04, "open"),
    (16, "Coral", "reef", 0.06, "closed"),
]
_SUBJECTS = [
    "A {brown dog/small dog/puppy}",
    "A {young girl/little girl/child}",
    "An {old man/elderly man}",
    "A {black cat/dark cat/cat}",
    "A {woman in a red coat/woman wearing red/woman}",
    "A {white goat/goat}",
]
_ACTIONS = [
    "{sits/is sitting/rests}",
    "{runs/is running/races}",
    "{stands/is standing/waits}",
    "{sleeps/is asleep/naps}",
]
_PLACES = [
    "{on a sandy beach/on the sand/by the sea}.",
    "{in a green field/on the grass/in a meadow}.",
    "{next to a stone wall/beside a wall/near an old wall}.",
    "{under a tall tree/beneath a tree/in the shade of a tree}.",
    "{on a wooden bridge/on a small bridge/on a footbridge}.",
]


def _worded(pattern: str, random: Random) -> str:
    return re.sub(r"\{(.*?)\}", lambda match: random.choice(match[1].split("/")), pattern)


def _garbled(text: str, source: str, rate: float, random: Random) -> str:
    """Now and then drop a word, put it too early, or leave a word of the source in its place."""
    words: list[str] = []
    for word in text.split():
        slip = random.random() / rate
        if slip < 0.35:
            words.append(random.choice(source.rstrip(".").split()))
        elif slip < 0.6:
            words.insert(max(0, len(words) - 1), word)
        elif slip > 1:
            words.append(word)
    return " ".join(words)


def _run(at: int, task: str, outputs: list[str], *, tracked: bool) -> Run:
    days_ago, team, system, rate, track = _RUNS[at]
    description = f"A simulated system that errs {rate:.0%} of the time."
    return Run(days_ago, team, system, {task: lines(outputs)}, description, track if tracked else None)


def translation() -> Sample:
    random = Random(1)
    rows = [line.split("\t") for line in data("translation.tsv").splitlines()[1:]]
    files = {
        "a.txt": lines(re.sub(r"\{(.*?)/.*?\}", r"\1", row[2]) for row in rows),
        "b.txt": lines(re.sub(r"\{.*?/(.*?)\}", r"\1", row[2]) for row in rows),
    }
    files["source.txt"] = lines(german for _, german, _ in rows)
    files["items.csv"] = lines(["id,domain", *(f"{at},{row[0]}" for at, row in enumerate(rows, 1))])
    outputs = [[_garbled(_worded(row[2], random), row[1], run[3], random) for row in rows] for run in _RUNS]
    return Sample(_TRANSLATION, files, [_run(at, "de-en", each, tracked=True) for at, each in enumerate(outputs)])


def captions() -> Sample:
    random = Random(2)
    parts = (_SUBJECTS, _ACTIONS, _PLACES)
    scenes = list(product(*parts))

    def caption(scene: tuple[str, ...], rate: float = 0) -> str:
        seen = (
            random.choice(others) if random.random() < rate else part for part, others in zip(scene, parts, strict=True)
        )
        return _worded(" ".join(seen), random)

    files = {name: lines(map(caption, scenes)) for name in ("a.txt", "b.txt", "c.txt")}
    outputs = [[caption(scene, 1.5 * run[3]) for scene in scenes] for run in _RUNS]
    return Sample(_CAPTIONS, files, [_run(at, "scenes", each, tracked=False) for at, each in enumerate(outputs)])
