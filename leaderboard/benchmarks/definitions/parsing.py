"""From the text of benchmark.toml, or a form's values, to a `Definition`, with each mistake in an organiser's words."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from leaderboard.benchmarks.definitions.definition import BadDefinition, Definition, TaskDefinition
from leaderboard.errors import Invalid, Wording, suggestion

_TEXTS_AND_COMMENTS = re.compile(r'""".*?"""|"[^"\n]*"|\'[^\'\n]*\'|#[^\n]*', re.DOTALL)


def parse(content: bytes) -> Definition:
    try:
        text = content.decode("utf-8-sig")
        return validate(tomllib.loads(text))
    except UnicodeDecodeError:
        raise Invalid("benchmark.toml is not UTF-8; save it again in that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"benchmark.toml is not valid TOML: {_odd_space(text) or error}") from None


def _odd_space(text: str) -> str | None:
    """Text that was copied from a web page or a word processor can hold spaces that only look like TOML's."""
    for number, line in enumerate(_TEXTS_AND_COMMENTS.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")):
        if odd := re.search(r"[^\S\x00-\x85]|[\u200b\u2060\ufeff]", line):
            return f"line {number + 1} has a {unicodedata.name(odd[0]).lower()}; type an ordinary space in its place"
    return None


def validate(document: dict[str, Any], wording: Wording = str) -> Definition:
    try:
        return Definition.model_validate(document)
    except ValidationError as error:
        raise BadDefinition([_explain(problem, wording) for problem in error.errors()[:20]]) from None


_CAUSES = {
    "value_error": "{error}",
    "missing": "it is missing",
    "less_than": "give a number below {lt:g}",
    "less_than_equal": "give at most {le:,.0f}",
    "greater_than": "give a number above {gt:g}",
    "greater_than_equal": "give at least {ge:g}",
    "literal_error": "choose {expected}",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "string_too_short": "it is empty",
    "string_too_long": "use at most {max_length} characters",
    "string_type": "give a text, in quotes",
    "bool_type": "give true or false, without quotes",
    "int_type": "give a whole number, without quotes",
    "float_type": "give a number, such as 0.5",
    "float_parsing": "give a number, such as 0.5",
    "list_type": 'give a list, as in ["first", "second"]',
    "model_type": "give each under a heading in double square brackets",
}
"""Pydantic's kinds of error, in an organiser's words."""


def _in_words(problem: Mapping[str, Any]) -> str:
    if problem["loc"][-1] == "private" and problem["type"] in ("less_than", "greater_than"):
        return "give a share between 0 and 1, such as 0.3 for 30%; for no private split, leave it out"
    if cause := _CAUSES.get(problem["type"]):
        return cause.format(**problem.get("ctx", {}))
    return str(problem["msg"])


def _explain(problem: Mapping[str, Any], wording: Wording) -> str:
    path, kind = problem["loc"], problem["type"]
    if path[0] == "fields" and len(path) > 2:
        cause = "is no key; choose from name, type, required" if kind == "extra_forbidden" else _in_words(problem)
        return f"field {int(path[1]) + 1}: {path[2]}: {cause}"
    in_task = path[0] == "tasks" and len(path) > 2
    where = f"task {int(path[1]) + 1}: " if in_task else ""
    key = str(path[2] if in_task else path[0])
    here, elsewhere = (TaskDefinition, Definition) if in_task else (Definition, TaskDefinition)
    if kind == "missing":
        return f'{where}the key "{key}" is missing' if wording is str else f"{where}{wording(key)} must be filled in"
    if kind != "extra_forbidden":
        return f"{where}{wording(key)}: {_in_words(problem)}"
    if key in elsewhere.model_fields:
        return f'{where}the key "{key}" belongs {"above the first" if in_task else "under a"} [[tasks]]'
    return f'{where}unknown key "{key}"; {suggestion(key, here.model_fields)}'
