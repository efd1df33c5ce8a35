"""Seeded, awkward text for comparing metrics with their reference scorers."""

import random

_PIECES = """
    the the a cat cats dog Dog dogs running runs ran big large small little car auto geese goose is was
    1 25 3.5 1,000 .5 5. 2-3 a-b - -- . , .. ,. ... ! ? ( ) ' " it's U.S. $ % & / _ e.g., ÿ
    &amp; &quot; &lt; &amp;lt; <skipped> café CAFÉ İ ΟΔΟΣ ß привет 我 们 学校 。 ， — … “ 😀 𠀀 ٣
    e\u0301 \u200b \0 internationalisation internationally
"""
PIECES = _PIECES.split()
GAPS = [" "] * 12 + [""] * 3 + ["  ", "\t", "\n", "-\n", "\u00a0", "\u2003", "\u3000", "\x1c", "\x85"]


def text(rng, pieces=PIECES, longest=14):
    size = rng.choice([0, 1, 2, rng.randint(0, longest), rng.randint(0, longest), longest])
    return "".join(rng.choice(pieces) + rng.choice(GAPS) for _ in range(size))


def edited(rng, original, pieces):
    words = [rng.choice(pieces) if rng.random() < 0.2 else word for word in original.split(" ") if rng.random() < 0.9]
    cut = rng.randint(0, len(words)) if rng.random() < 0.3 else 0
    return " ".join(words[cut:] + words[:cut])


def corpus(seed):
    """Predictions and one to four references for each, which partly agree."""
    rng = random.Random(seed)
    pieces = rng.sample(PIECES, rng.choice([3, 12, len(PIECES)]))
    predictions = [text(rng, pieces) for _ in range(rng.choice([1, 2, 8, 25]))]
    references = [
        [edited(rng, each, pieces) if rng.random() < 0.7 else text(rng, pieces) for _ in range(rng.randint(1, 4))]
        for each in predictions
    ]
    return predictions, references
