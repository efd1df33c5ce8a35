"""The facts of a row that is made of several submissions, which need not agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from leaderboard.submissions.names import Credit


def differing(credits: Sequence[Credit]) -> dict[str, list[Any]]:
    """Each field on which they disagree, to its values in the order of their systems. None is a system without one."""
    if len(credits) == 1:
        return {}
    by_system: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for credit in credits:
        by_system[credit.system].append(credit.metadata)
    found = {}
    for name in dict.fromkeys(name for credit in credits for name in credit.metadata):
        values: list[Any] = []
        for facts in by_system.values():
            values += list(dict.fromkeys(each[name] for each in facts if name in each)) or [None]
        if len(set(values)) > 1:
            found[name] = values
    return found


def combined(credits: Sequence[Credit]) -> dict[str, Any]:
    """One value for each field. Of several numbers it is the largest; several texts or flags make none."""
    facts = {name: value for credit in credits for name, value in credit.metadata.items()}
    for name, values in differing(credits).items():
        if all(type(value) is float for value in values):
            facts[name] = max(values)
        else:
            del facts[name]
    return facts
