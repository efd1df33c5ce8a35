"""Naming systems after their files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leaderboard.reading.refusal import printable

_SUFFIXES = re.compile(
    r"(?<=.)(?:\.(?:txt|text|csv|tsv|tab|json|jsonl|ndjson|xml|xlsx|xlsm|parquet|pq|trn|hyp|out|pred))?"
    r"(?:\.(?:gz|zip|tar|tgz)){0,2}$",
    re.IGNORECASE,
)


def stem(name: str) -> str:
    """A file's name without the suffixes of its format and archive: `run.v1.txt.gz` is `run.v1`."""
    return _SUFFIXES.sub("", name, count=1)


def system_names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem; where those collide its folder, and then as much of its path as tells it from the others."""
    choices = [_choices(Path(os.path.abspath(path))) for path in paths]
    levels = [0] * len(paths)
    while True:
        names = [choice[level] for choice, level in zip(choices, levels, strict=True)]
        holders = Counter(name for name, _ in {(name, choice[-1]) for name, choice in zip(names, choices, strict=True)})
        clashing = [at for at, name in enumerate(names) if holders[name] > 1 and levels[at] + 1 < len(choices[at])]
        if not clashing:
            return list(map(printable, names))
        for at in clashing:
            levels[at] += 1


def _choices(path: Path) -> list[str]:
    folders = path.parts[1:-1]
    # No slashes: "TEAM/SYSTEM" is how commands refer to a system.
    joined = ["-".join([*folders[start:], stem(path.name)]) for start in range(len(folders) - 1, -1, -1)]
    return [stem(path.name), *folders[-1:], *joined[:1], path.name, *joined[1:], "-".join(path.parts[1:])]
