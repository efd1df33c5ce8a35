"""Which column of a run is named after which class."""

import re
from collections.abc import Sequence

from leaderboard.reading.table import Table
from leaderboard.tasks.label_set import LabelSet

_FILLER = r"p|probs?|proba|probability|pred|prediction|scores?|logits?|class|label"
_AROUND_CLASS = re.compile(
    rf"(?i)^\.?(?:(?:{_FILLER})(?:[_ .:(\[=-]+(?:of[_ ])?|(?=\d)))+|[_ .:-]+(?:{_FILLER})$|[)\]]$"
)


def class_named(name: str, classes: Sequence[str] | LabelSet) -> str | None:
    """Also beside a word such as "prob", as in prob_spam."""
    known = classes if isinstance(classes, LabelSet) else LabelSet(classes)
    # R writes a dot for a space in a name.
    return (
        known.find(name)
        or known.find(re.sub(r"(?<=[^\W\d])\.(?=\w)", "_", name))
        or known.find(_AROUND_CLASS.sub("", name))
    )


def classes_of(table: Table, columns: Sequence[int], classes: Sequence[str]) -> dict[int, str]:
    """The columns that are named after classes. Any start or end that the names of all the classes share is dropped."""
    known, names = LabelSet(classes), {at: table.given_name(at) for at in columns if table.given_name(at)}
    found = {at: label for at, name in names.items() if (label := class_named(name, known))}
    if set(found.values()) == set(classes):
        return found
    affixed: dict[int, str] = {}
    for start, end in _affixes(list(names.values()), classes[0]):
        inner = {at: name[len(start) : len(name) - len(end)] for at, name in names.items() if _has(name, start, end)}
        named = {at: label for at, name in inner.items() if (label := class_named(name, known))}
        if set(named.values()) == set(classes):
            affixed |= named
    return affixed or found


def _affixes(names: Sequence[str], label: str) -> set[tuple[str, str]]:
    """What stands before and after one class's name."""
    pattern = re.compile("[-_ .]".join(map(re.escape, re.split("[-_ ]", label))), re.IGNORECASE)
    return {(name[: found.start()], name[found.end() :]) for name in names for found in pattern.finditer(name[:300])}


def _has(name: str, start: str, end: str) -> bool:
    return name.startswith(start) and name.endswith(end)
