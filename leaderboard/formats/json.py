"""JSON and JSON Lines: lists, mappings, records, pandas' layouts and COCO."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from leaderboard.formats.cells import Cell, follow, to_cell, to_cells, typed_cell
from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits
from leaderboard.formats.looks import counts_rows, looks_like_ids
from leaderboard.formats.refusal import Problem, Refused, listing, quote, refusal, refuse_each
from leaderboard.formats.roles import VALUE_ROLES, Role, header_strength, role
from leaderboard.formats.sheet import SAMPLE, Sheet, no_line

SUFFIXES = (".json", ".jsonl", ".ndjson")
_WRAPPERS = ("data", "results", "records", "items", "rows", "examples", "instances", "samples", "submission")
_OPEN_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+\\?')
_SPACE = re.compile(r"\s*")
_BETWEEN = re.compile(r"[\s,:]*")
_COMMENTS = re.compile(r"(?:\s*+(?://|#)[^\n]*+\n)*+\s*+")

Line = Callable[[int], int | None]


class _Repeating(dict[str, Any]):
    """An object that gives a key twice, where `json` would silently keep the last."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return unique if len(unique := dict(pairs)) == len(pairs) else _Repeating(pairs)


# Numbers stay as they were written: 1.10 may be a label, and a long id does not fit a float.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=lambda _: None)
_TYPED_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def is_json(text: str, suffix: str, hints: Hints) -> bool:
    """A line of generated text may well start with a bracket, or be JSON itself."""
    start = _skip(_COMMENTS, text, 0)
    opening = text[start : start + 1]
    if suffix in SUFFIXES:
        return opening in ("[", "{") or (opening == '"' and not re.match(r'"[^"\n]*"[,;\t]', text[start:]))
    if opening not in ("[", "{"):
        return False
    end = text.find("\n", start)
    line, rest = (text[start:], "") if end < 0 else (text[start:end], text[end:])
    if not rest.strip():
        return bool(re.match(r'[\[{]\s*["{\[]|\[\s*(?:[-\d.e]+|true|false)\s*,', line))
    if line.strip() in ("[", "{", "[{"):
        return bool(re.match(r"""\s*(?:[-"'\[\]{}\d]|true|false|null)""", rest[:1000]))
    try:
        value = _DECODER.decode(line[:1_000_000])
    except (ValueError, RecursionError):
        return bool(re.match(r'\[\s*\{\s*"|\{\s*"[^"\n]*"\s*:.*[,\[{]\s*$|\[\s*".*",\s*$', line[:10_000]))
    if isinstance(value, dict):
        named = hints.names_any(list(value)) or any(role(key) in VALUE_ROLES for key in value)
        return named or (not hints.free_text and header_strength(list(value)) > 0)
    return not hints.free_text and isinstance(value, list)


def read_json(text: str, first: int, hints: Hints, limits: Limits, notes: list[str]) -> Sheet:
    values, lines = _values(text, first, limits, _DECODER)
    is_record = isinstance(values[0], dict) and header_strength(list(values[0])[:50]) == 2
    is_record = is_record and not any(isinstance(v, list | dict) for k, v in values[0].items() if role(k) is Role.ID)
    if len(values) > 1 or is_record:
        sheet = _listed(values, lines.__getitem__, hints, limits)
    else:
        sheet = _document(values[0], _member_lines(text, first), hints, limits, notes)
    return replace(sheet, notes=notes).checked(limits)


def read_typed_json(text: str, first: int, hints: Hints, limits: Limits, notes: list[str]) -> Sheet:
    """Only the plain layouts: a list, or lines, of records or values; or a mapping from id to value."""
    values, lines = _values(text, first, limits, _TYPED_DECODER)
    line: Line = lines.__getitem__
    document = values[0]
    if len(values) == 1 and isinstance(document, dict) and not isinstance(document.get("id"), str | int):
        pairs = getattr(document, "pairs", document.items())
        columns = [[key for key, _ in pairs], [typed_cell(value) for _, value in pairs]]
        return Sheet(["id", ""], columns, _member_lines(text, first), notes, typed=True).checked(limits)
    if len(values) == 1 and isinstance(document, list):
        values, line = document, _member_lines(text, first)
    if not any(isinstance(value, dict) for value in values):
        return Sheet(None, [list(map(typed_cell, values))], line, notes, typed=True).checked(limits)
    sheet = _records(values, line, limits, lambda column: list(map(typed_cell, column)))
    return replace(sheet, notes=notes, typed=True).checked(limits)


def _values(text: str, first: int, limits: Limits, decoder: json.JSONDecoder) -> tuple[list[Any], list[int]]:
    """One document, or several after one another, with the line on which each starts."""
    # Every value in a list or an object follows one of these, so this bounds the memory before any is spent.
    limits.check("cells", text.count(",") + text.count("[") + text.count("{"))
    values: list[Any] = []
    lines: list[int] = []
    at, counted, line = _skip(_COMMENTS, text, 0), 0, first
    while at < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except RecursionError:
            raise limits.exceeded("nesting", line) from None
        except json.JSONDecodeError as error:
            is_json_lines = values and text[counted : counted + 1] == text[_skip(_COMMENTS, text, 0)]
            broken = _broken_lines(text[at:], line) if is_json_lines else []
            raise Refused("", broken or [_invalid(error, first + error.lineno - 1)]) from None
        except ValueError:
            raise refusal("a number has thousands of digits; write it as text", line) from None
        values.append(value)
        lines.append(line)
        limits.check("items", len(values))
        at = _skip(_SPACE, text, at)
    inner, depth = values, 0
    while inner := [value for value in inner if isinstance(value, list | dict)]:
        limits.check("nesting", depth := depth + 1)
        inner = [part for value in inner for part in (value.values() if isinstance(value, dict) else value)]
    return values, lines


def _broken_lines(text: str, first: int) -> list[Problem]:
    """Every bad line of JSON Lines, from the first on. Nothing if the values span several lines."""
    lines, broken = text.split("\n", 100_000)[:100_000], []
    for number, line in enumerate([] if lines[0].strip() in ("{", "[") else lines, first):
        try:
            _DECODER.decode(line.strip() or "0")
        except json.JSONDecodeError as error:
            broken.append(_invalid(error, number))
        except RecursionError:
            break
    return broken


def _invalid(error: json.JSONDecodeError, line: int) -> Problem:
    rest = error.doc[error.pos : error.pos + 1000].strip()
    advice = "write it with a JSON library, such as Python's json.dump"
    if not rest or _OPEN_STRING.fullmatch(error.doc, error.pos):
        advice = "it seems to be cut off, so write or copy it again"
    elif rest[0] in "]}":
        advice = "remove the comma after the last item, or fill in the missing value"
    elif rest[0] == "'":
        advice = "JSON needs double quotes, so use json.dump rather than print or str"
    cause = re.sub(r"(?: starting)? at$", "", error.msg)
    return Problem(line, f"this is not valid JSON ({cause} at column {error.colno}); {advice}")


def _member_lines(text: str, first: int) -> Line:
    """The lines of the outermost list's or object's members."""

    @cache
    def lines() -> list[int]:
        start = _skip(_COMMENTS, text, 0)
        found, line, counted, at = [], first, 0, start + 1
        while text[at := _skip(_BETWEEN, text, at)] not in "]}":
            line, counted = line + text.count("\n", counted, at), at
            found.append(line)
            at = _DECODER.raw_decode(text, at)[1]
        return found[::2] if text[start] == "{" else found

    return lambda row: lines()[row]


def _document(value: Any, line: Line, hints: Hints, limits: Limits, notes: list[str]) -> Sheet:
    if isinstance(value, list):
        return _listed(value, line, hints, limits)
    if not isinstance(value, dict):
        return _listed([value], no_line, hints, limits)
    if isinstance(value.get("annotations"), list):
        return replace(_coco(value, hints, limits), title="annotations")
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _split_frame(value, limits)
    keys = list(value)[:SAMPLE]
    if len(value) < SAMPLE and not hints.holds_ids(keys) and not isinstance(value, _Repeating):
        inner = {key: part for key, part in value.items() if isinstance(part, list | dict)}
        wanted = [key for key in inner if role(key) in VALUE_ROLES or key.lower() in _WRAPPERS]
        wanted = wanted or [key for key in inner if hints.names_any([key]) or _holds_records(inner[key])]
        if wanted and len(inner) > 1 and (frame := _column_frame(inner, limits)):
            return frame
        if len(wanted) > 1:
            raise refusal(f"the items could be under any of {listing(wanted)}; keep only one")
        if wanted:
            if any(role(key) is Role.ID for key in inner):
                raise refusal(f"the ids and {quote(wanted[0])} differ in length; give one value for each id")
            notes.append(f"read the items under {quote(wanted[0])}")
            return replace(_document(inner[wanted[0]], no_line, hints, limits, notes), title=wanted[0])
    pairs = getattr(value, "pairs", value.items())
    ids: list[Cell] = [key for key, _ in pairs]
    body = _listed([part for _, part in pairs], line, Hints(), limits, pairs=False)
    if body.header is None:
        return Sheet(["id", ""], [ids, *body.columns], line)
    # Keys that only number the records, as pandas writes them, give way to an id inside.
    numbered = counts_rows(ids) and any(role(name) is Role.ID for name in body.header)
    return Sheet(["" if numbered else "id", *body.header], [ids, *body.columns], line)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict) and len(value[0]) > 1


def _listed(values: list[Any], line: Line, hints: Hints, limits: Limits, pairs: bool = True) -> Sheet:
    limits.check("items", len(values))
    if values and all(isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) for value in values):
        values = [value[0] for value in values]
    if any(isinstance(value, dict) for value in values[:SAMPLE]):
        return _records(values, line, limits)
    if pairs and values and all(isinstance(value, list) and len(value) == 2 for value in values):
        firsts = [str(value[0]) for value in values[:SAMPLE]]
        as_labels = hints.is_value is not None and all(map(hints.is_value, firsts))
        if not as_labels and (hints.holds_ids(firsts) or (len(values) > 2 and looks_like_ids(firsts))):
            return Sheet(["id", ""], [to_cells(column) for column in zip(*values, strict=True)], line)
    return Sheet(None, [to_cells(values)], line)


def _records(records: list[Any], line: Line, limits: Limits, cells: Callable[[Any], Any] = to_cells) -> Sheet:
    def odd(row: int) -> Problem:
        if isinstance(records[row], _Repeating):
            return Problem(line(row), f"record {row + 1} has the same key twice; keep one")
        return Problem(line(row), f"record {row + 1} is not an object like the others; give every record the same keys")

    refuse_each([row for row, record in enumerate(records) if type(record) is not dict], odd)
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) == len(records) > 2 and all(len(record) == 1 for record in records):
        return Sheet(["id", ""], [keys, cells(value for record in records for value in record.values())], line)
    limits.check_table(len(keys), len(records))
    sheet = Sheet(keys or None, [cells(record.get(key) for record in records) for key in keys], line)
    # An id inside "meta" is an id all the same, and must not leave the records to be read in order.
    for key, column in zip(keys, sheet.columns, strict=True):
        if isinstance(inner := records[0].get(key), dict) and "id" in inner and Role.ID not in sheet.roles:
            return sheet.with_column("id", [follow(cell, ["id"]) for cell in column])
    return sheet


def _coco(document: dict[str, Any], hints: Hints, limits: Limits) -> Sheet:
    """The captions in the order of the images, which is the order that a line-aligned file follows."""
    sheet = _records(document["annotations"], no_line, limits)
    names = set(sheet.header or ())
    if not {"image_id", "caption"} <= names or hints.names_any(list(names - {"image_id", "caption"})):
        return sheet
    ids, captions = (sheet.columns[sheet.find(key) or 0] for key in ("image_id", "caption"))
    images = document["images"] if isinstance(document.get("images"), list) else []
    listed = [to_cell(image.get("id")) for image in images if isinstance(image, dict)]
    place, captioned = {image: at for at, image in enumerate(dict.fromkeys([*listed, *ids]))}, set(ids)
    uncaptioned = [image for image in listed if isinstance(image, str) and image not in captioned]
    unscored = {image: place[image] for image in uncaptioned if image.isprintable()}
    rows = sorted(range(len(ids)), key=lambda row: place[ids[row]])
    return Sheet(["image_id", "caption"], [ids, captions], unscored=unscored).take(rows)


def _split_frame(document: dict[str, Any], limits: Limits) -> Sheet:
    """pandas' orient="split"."""
    names, rows, index = list(map(str, document["columns"])), document["data"], document.get("index")
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        raise refusal('some rows of "data" do not have one value for each of "columns"; write the file again')
    limits.check("columns", len(names))
    columns = [to_cells(row[at] for row in rows) for at in range(len(names))]
    if isinstance(index, list) and len(index) == len(rows):
        names, columns = ["", *names], [to_cells(index), *columns]
    return Sheet(names or None, columns)


def _column_frame(parts: dict[str, Any], limits: Limits) -> Sheet | None:
    """A list for each column, or pandas' default: a mapping from row to value for each column."""
    shapes = {tuple(part) if isinstance(part, dict) else len(part) for part in parts.values()}
    if len(shapes) > 1 or any(isinstance(part, _Repeating) for part in parts.values()):
        return None
    if isinstance(shape := shapes.pop(), int):
        return Sheet(list(parts), [to_cells(part) for part in parts.values()])
    return Sheet(["", *parts], [list(shape), *(to_cells(part.values()) for part in parts.values())])
