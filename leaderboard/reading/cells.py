"""A table's cells: text, a list of texts, or a nested value, into which a dotted path may lead."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from leaderboard.reading.columns import is_of_texts
from leaderboard.validation import storable

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ELEMENT = rf"{_STRING}|[-+.\de]++"
_NUMPY_SCALAR = re.compile(rf"np\.\w{{1,12}}\(({_ELEMENT})\)")
_NUMPY_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ELEMENT})\s*+)++\]")
_ARRAY_INSIDE = re.compile(rf"array\((\[(?:{_STRING}|[^]'\"])*+\])(?:,\s*dtype=[^)]{{1,12}})?\)")


@dataclass(frozen=True)
class NoText:
    """A cell that is neither text nor a list of texts. It is a problem only where its column needs one."""

    what: str
    text: str = ""
    is_json: bool = False
    """If so, `text` spells the value, which takes a fraction of the memory that the value would."""


# None is a null, or a key that the record lacks.
Cell: TypeAlias = str | tuple[str, ...] | NoText | None


def as_text(cell: Cell) -> str:
    if isinstance(cell, NoText):
        return cell.text
    return ",".join(cell) if isinstance(cell, tuple) else cell or ""


def all_text(cells: Sequence[Cell]) -> bool:
    return is_of_texts(cells) or all(type(cell) is str for cell in cells)


def texts(cells: Sequence[Cell]) -> Sequence[str]:
    return cast(Sequence[str], cells) if all_text(cells) else list(map(as_text, cells))


def to_cell(value: Any) -> Cell:
    """From a value of a structured format, such as JSON or Parquet."""
    if value is None or isinstance(value, str | NoText):
        return value
    if isinstance(value, list):
        return _list_cell(value)
    if isinstance(value, dict):
        return typed_cell(value, "a JSON object")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _list_cell(values: list[Any]) -> Cell:
    kinds = set(map(type, values))
    if kinds == {str}:
        return tuple(values)
    if kinds.isdisjoint((list, dict, NoText)):
        # A null keeps its place, since it may be one of an item's samples.
        return () if kinds == {type(None)} else tuple(as_text(to_cell(value)) for value in values)
    return to_cell(values[0]) if len(values) == 1 else typed_cell(values, "a nested list")


def typed_cell(value: Any, what: str = "no text") -> Cell:
    """A cell from which `value_of` gets the value back as it was."""
    if value is None or isinstance(value, str | NoText):
        return value
    return NoText(what, json.dumps(value, ensure_ascii=False, default=str), is_json=True)


def value_of(cell: Cell) -> Any:
    if isinstance(cell, NoText):
        return json.loads(cell.text) if cell.is_json else None
    return cell


def printed(text: str) -> Any:
    """The list or record that a text spells, as JSON, Python or numpy print them. None if it spells neither."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        text = _ARRAY_INSIDE.sub(r"\1", _NUMPY_SCALAR.sub(r"\1", text))
        if _NUMPY_ARRAY.fullmatch(text):  # it has no commas, and Python would join its strings
            text = f"[{','.join(re.findall(_ELEMENT, text))}]"
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
            json.dumps(value)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None
    return value if isinstance(value, list | dict) and storable(as_text(to_cell(value))) else None


def inside(cell: Cell) -> Any:
    """The list or record that a cell holds or spells, or None."""
    return printed(cell) if isinstance(cell, str) else value_of(cell)


def follow(cell: Cell, path: Sequence[str]) -> Cell:
    """What a path of keys leads to. Through a list it gives each element, or the one that a number from 0 names."""
    found = _walk(inside(cell), path)
    return to_cell(found[0] if len(found) == 1 else found or None)


def _walk(value: Any, keys: Sequence[str]) -> list[Any]:
    if isinstance(value, list | tuple):
        if keys and keys[0].isdecimal() and len(keys[0]) < 9:
            value, keys = value[int(keys[0]) :][:1], keys[1:]
        return [found for part in value for found in _walk(part, keys)]
    if keys:
        return _walk(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
    return [] if value is None else [value]


def paths(name: str, value: Any) -> Iterator[str]:
    """A column's name or, if this value of it holds records, the dotted paths to their values."""
    while isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        for key, part in value.items():
            yield from paths(f"{name}.{key}", part)
    else:
        yield name
