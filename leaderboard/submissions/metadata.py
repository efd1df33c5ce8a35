"""The facts that a team gives with a submission: checking them, carrying them over, and filtering by them."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from leaderboard import validation
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Field, Rules
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid, suggestion
from leaderboard.reading.refusal import quote

Metadata = dict[str, Any]
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([kmbt]?)", re.IGNORECASE | re.ASCII)
_POWERS = {"": 0, "k": 3, "m": 6, "b": 9, "t": 12}
_FLAGS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_TESTS = {"<=": operator.le, ">=": operator.ge, "!=": operator.ne, "==": operator.eq}
_TESTS |= {"<": operator.lt, ">": operator.gt, "=": operator.eq}
_TESTS |= {"≤": operator.le, "≥": operator.ge, "≠": operator.ne}


def _declared(rules: Rules, name: str) -> Field:
    fields = {each.name: each for each in rules.fields}
    if name not in fields:
        raise Invalid(f"{rules.slug} has no field {quote(name)}; {suggestion(name, fields)}")
    return fields[name]


def _typed(field: Field, value: Any) -> Any:
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if field.type == "text" and text and not isinstance(value, bool):
        return validation.name(text, f"the field {field.name}")
    if field.type == "flag" and text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    if field.type == "number" and (found := _NUMBER.fullmatch(text.replace("_", ""))):
        number = float(Decimal(found[1]).scaleb(_POWERS[found[2].lower()]))
        if math.isfinite(number) and abs(number) < 1e100:
            return number
    wanted = {"text": "a text", "flag": "true or false", "number": "a number such as 0.5, 7e9 or 7B"}[field.type]
    raise Invalid(f"the field {field.name} must be {wanted}, not {quote(str(value))}")


def checked(rules: Rules, given: Mapping[str, Any]) -> Metadata:
    """Each value as its field's type. None, or an empty text, removes a value."""
    fields = {name: _declared(rules, name) for name in given}
    return {name: None if value in (None, "") else _typed(fields[name], value) for name, value in given.items()}


def current(rules: Rules, entry: Entry) -> Metadata:
    """Only the values of fields that these rules have, in their order."""
    stored = entry.metadata if rules.fields else {}
    return {each.name: stored[each.name] for each in rules.fields if each.name in stored}


def merged(rules: Rules, earlier: Entry | None, given: Metadata, *, require: bool) -> Metadata:
    values = {
        name: value
        for name, value in ((current(rules, earlier) if earlier else {}) | given).items()
        if value is not None
    }
    if require and (lacking := [each.name for each in rules.fields if each.required and each.name not in values]):
        raise Invalid(f"this benchmark requires {' and '.join(lacking)} with each upload")
    return values


def carried_over(
    today: Snapshot, team_id: int | None, system: str, given: Metadata, *, require: bool = True
) -> Metadata:
    """What was given, over the values of the system's latest submission to any task.

    A required fact, such as a commit, is about this upload, and is never taken from an earlier one.
    """
    given = {each.name: None for each in today.rules.fields if each.required} | given
    tasks = today.rules.tasks if today.rules.fields and team_id else ()
    own = (entry for task in tasks for entry in today.team_entries(task, team_id or 0) if entry.system == system)
    return merged(today.rules, max(own, key=lambda entry: entry.order, default=None), given, require=require)


class Condition(NamedTuple):
    name: str
    test: Callable[[Any, Any], Any]
    value: Any

    def holds(self, entry: Entry) -> bool:
        """Never for a submission that lacks the field. Texts are compared whatever their capitals."""
        found = entry.metadata.get(self.name)
        return type(found) is type(self.value) and self.test(*map(_comparable, (found, self.value)))


def _comparable(value: Any) -> Any:
    return validation.name_key(value) if isinstance(value, str) else value


def example(rules: Rules) -> str:
    """A condition that these rules take, on a number if they have one."""
    field = min(rules.fields, key=lambda each: each.type != "number")
    return field.name + {"number": "<=8B", "text": "=TEXT", "flag": "=yes"}[field.type]


def condition(rules: Rules, written: str) -> Condition:
    if not rules.fields:
        raise Invalid(f"teams give no facts in {rules.slug}, so it has no field to filter by")
    advice = f"write a field, a sign and a value, as in {example(rules)}"
    if not (parts := re.fullmatch(rf"([^<>=!≤≥≠]+)({'|'.join(_TESTS)})(.+)", written.strip(), re.DOTALL)):
        raise Invalid(f"{quote(written)} is no condition; {advice}. The signs are < <= = != >= >")
    name, sign = parts[1].strip(), parts[2]
    if not (field := next((each for each in rules.fields if each.name.lower() == name.lower()), None)):
        known = ", ".join(each.name for each in rules.fields)
        raise Invalid(f"{rules.slug} has no field {quote(name)}; {advice}. The fields are {known}")
    if field.type != "number" and sign[0] in "<>≤≥":
        raise Invalid(f"the field {field.name} is no number, so it takes only = and !=")
    return Condition(field.name, _TESTS[sign], _typed(field, parts[3]))
