"""A table's cells: text, a list of texts, or something else, into which a dotted path may lead."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

from leaderboard.formats.arrow import ArrowTexts
from leaderboard.formats.normalise import storable

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ELEMENT = rf"{_STRING}|[-+.\de]++"
_NUMPY_SCALAR = re.compile(rf"np\.\w{{1,12}}\(({_ELEMENT})\)")
_NUMPY_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ELEMENT})\s*+)++\]")


@dataclass(frozen=True)
class Unusable:
    """A cell that is neither text nor a list of texts. It is a problem only in a column that is used."""

    what: str
    text: str = ""
    nested: Any = field(default=None, compare=False)


# None is a null, or a key or field that the row lacks.
Cell: TypeAlias = str | tuple[str, ...] | Unusable | None


def as_text(cell: Cell) -> str:
    if isinstance(cell, Unusable):
        return cell.text
    return ",".join(cell) if isinstance(cell, tuple) else cell or ""


def all_text(cells: Sequence[Cell]) -> bool:
    return isinstance(cells, ArrowTexts) or set(map(type, cells)) <= {str}


def texts(cells: Sequence[Cell]) -> Sequence[str]:
    return cast(Sequence[str], cells) if all_text(cells) else list(map(as_text, cells))


def to_cells(values: Iterable[Any]) -> Sequence[Cell]:
    """From the values of a structured format, such as JSON or Parquet."""
    cells = list(values)
    return cells if all_text(cells) else list(map(to_cell, cells))


def to_cell(value: Any) -> Cell:
    while isinstance(value, list) and len(value) == 1 and isinstance(value[0], list | dict):
        value = value[0]
    if value is None or isinstance(value, str | Unusable):
        return value
    if isinstance(value, dict):
        are_scores = value and all(isinstance(part, str) and "." in part[:3] for part in value.values())
        return Unusable("an object of scores or probabilities" if are_scores else "a JSON object", nested=value)
    if isinstance(value, list):
        if any(isinstance(part, list | dict | Unusable) for part in value):
            return Unusable("a nested list", nested=value)
        return tuple(str(to_cell(part)) for part in value if part is not None)
    return str(value).lower() if isinstance(value, bool) else str(value)


def typed_cell(value: Any) -> Cell:
    """A cell from which `typed_value` gets the value back as it was."""
    if value is None or isinstance(value, str | Unusable):
        return value
    return Unusable("no text", json.dumps(value, ensure_ascii=False, default=str), value)


def typed_value(cell: Cell) -> Any:
    return cell.nested if isinstance(cell, Unusable) else cell


def printed(text: str) -> Any:
    """The list or record that a text spells, as JSON, Python or numpy print them. None if it spells neither."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        text = _NUMPY_SCALAR.sub(r"\1", text)
        if _NUMPY_ARRAY.fullmatch(text):  # it has no commas, and Python would join its strings
            text = f"[{','.join(re.findall(_ELEMENT, text))}]"
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None
    return value if isinstance(value, list | dict) and storable(as_text(to_cell(value))) else None


def _inside(cell: Cell) -> Any:
    return cell.nested if isinstance(cell, Unusable) else printed(cell) if isinstance(cell, str) else cell


def follow(cell: Cell, path: Sequence[str]) -> Cell:
    """What a path of keys leads to. Through a list it gives each element, or the one that a number from 0 names."""

    def walk(value: Any, keys: Sequence[str]) -> list[Any]:
        if isinstance(value, list | tuple):
            if keys and keys[0].isdecimal() and len(keys[0]) < 9:
                value, keys = value[int(keys[0]) :][:1], keys[1:]
            return [found for part in value for found in walk(part, keys)]
        if keys:
            return walk(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
        return [] if value is None else [value]

    found = walk(_inside(cell), path)
    return to_cell(found[0] if len(found) == 1 else found or None)


def paths(name: str, cell: Cell) -> Iterator[str]:
    """A column's name or, if this cell of it holds records, the dotted paths to their values."""

    def leaves(path: str, value: Any) -> Iterator[str]:
        while isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, dict):
            for key, part in value.items():
                yield from leaves(f"{path}.{key}", part)
        else:
            yield path

    return leaves(name, _inside(cell))
