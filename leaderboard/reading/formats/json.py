"""JSON and JSON Lines. The outermost values are parsed one at a time, so that only their cells stay in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

from leaderboard.reading.formats.records import Member, Records
from leaderboard.reading.formats.text import Text
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.names import VALUE_ROLES, header_strength, role
from leaderboard.reading.refusal import Problem, Refused, quote, refusal
from leaderboard.reading.table import Table

_COMMENTS = re.compile(r"(?:\s*+(?://|#)[^\n]*+\n)*+\s*+")
_NEXT = re.compile(r"\s*+([,:\]}]?)\s*+")
# In one document, no list or object follows another without a comma.
_SEVERAL = re.compile(r"[\]}][ \t]*+\n\s*+[\[{]")
_OPEN_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+\\?')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


class _KeyTwice(Exception):
    """`json` would silently keep the last."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(pairs)
    if len(unique) < len(pairs) and (keys := [key for key, value in pairs if unique[key] != value]):
        raise _KeyTwice(keys[0])
    return unique


# Numbers stay as they were written: 1.10 may be a label, and a long id does not fit a float.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=lambda _: None)
_TYPED_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def _after_comments(text: str) -> int:
    return found.end() if (found := _COMMENTS.match(text)) else 0


def is_json(text: Text, known: Known) -> bool:
    """Without the suffix, it takes more than a bracket: a line of generated text may start with one, or be JSON."""
    start = _after_comments(text.head)
    line, _, rest = text.head[start : start + 1_000_000].partition("\n")
    if text.file.suffix in (".json", ".jsonl", ".ndjson"):
        return bool(re.match(r'[\[{]|"(?![^"]*"[,;\t])', line))
    if not line.startswith(("[", "{")) or (known.free_text and known.has_no_ids):
        return False
    if not rest.strip():
        return bool(re.match(r'[\[{]\s*["{\[]|\[\s*(?:[-\d.e]+|true|false)\s*,', line))
    if line.strip() in ("[", "{", "[{"):
        return bool(re.match(r"""\s*(?:[-"'\[\]{}\d]|true|false|null)""", rest))
    return _starts_json(line, known)


def _starts_json(line: str, known: Known) -> bool:
    try:
        value = _DECODER.decode(line)
    except (ValueError, RecursionError, _KeyTwice):
        return bool(re.match(r'\[\s*\{\s*"|\{\s*"[^"]*"\s*:.*[,\[{]\s*$|\[\s*".*",\s*$', line[:10_000]))
    if not isinstance(value, dict):
        return not known.free_text
    is_named = known.is_named_in(list(value)) or any(role(key) in VALUE_ROLES for key in value)
    return is_named or (not known.free_text and header_strength(list(value)) > 0)


def read_json(text: Text, known: Known, limits: Limits, notes: list[str]) -> Table:
    limits.check("document_bytes", text.file.size)
    source = text.whole()
    if len(source) > 2 * min(limits.cells, limits.document_values):  # a value and its comma take two characters
        limits.check_document(0, _most_values(source))  # which bounds the memory before any is spent
    start = source[:100_000]
    size = _most_values(_STRING.sub("", start)) * len(source) // len(start)
    parser = _Parser(source, _TYPED_DECODER if known.typed else _DECODER, limits)
    records, opening = Records(known, limits, notes, size + text.lines), source[parser.at : parser.at + 1]
    if opening not in ("[", "{") or _SEVERAL.search(source):
        return records.of_list(parser.lines())
    return records.of_list(parser.members()) if opening == "[" else records.of_object(parser.members())


def _most_values(text: str) -> int:
    """Every value in a list or an object follows one of these."""
    return text.count(",") + text.count("[") + text.count("{")


class _Parser:
    def __init__(self, text: str, decoder: json.JSONDecoder, limits: Limits) -> None:
        self._text, self._decoder, self._limits = text, decoder, limits
        self.at, self._line, self._counted = _after_comments(text), 1, 0

    def lines(self) -> Iterator[Member]:
        """Values that follow one another."""
        while self.at < len(self._text):
            value = self._value(is_line=True)
            yield Member("", value, self._line)
            if self._text.startswith("\n{", self.at):
                self.at += 1
            elif self._mark():
                raise refusal("this is not valid JSON Lines; put nothing after a line's value", self._line)

    def members(self) -> Iterator[Member]:
        """Those of the list or object that the text is."""
        start, closing = self.at, "]" if self._text[self.at] == "[" else "}"
        self.at += 1
        mark = self._mark() or ","
        while mark == ",":
            key = self._value() if closing == "}" else ""
            if closing == "}" and (self._mark() != ":" or not isinstance(key, str)):
                break
            value = self._value()
            yield Member(key, value, self._line)
            mark = self._mark()
        if mark != closing:
            self.at, self._line, self._counted = start, 1, 0
            self._value()  # which fails, with the cause
        if self._mark() or self.at < len(self._text):
            raise refusal("this is not valid JSON: there is more after its end; put each value on a line of its own")

    def _mark(self) -> str:
        found = _NEXT.match(self._text, self.at)
        assert found
        self.at = found.end()
        return found[1]

    def _value(self, is_line: bool = False) -> Any:
        self._line, self._counted = self._line + self._text.count("\n", self._counted, self.at), self.at
        try:
            value, self.at = self._decoder.raw_decode(self._text, self.at)
        except RecursionError:
            raise self._limits.exceeded("nesting", self._line) from None
        except _KeyTwice as twice:
            raise refusal(f"an object has the same key twice, {quote(str(twice))}; keep one", self._line) from None
        except json.JSONDecodeError as error:
            broken = _broken_lines(self._text[self.at : self.at + 2**22], self._line) if is_line else []
            raise Refused("", broken or [_invalid(error, error.lineno)]) from None
        except ValueError:
            raise refusal("a number has thousands of digits; write it as text", self._line) from None
        return value


def _broken_lines(text: str, first: int) -> list[Problem]:
    """The bad lines of JSON Lines, from the first on. Nothing if the values span several lines."""
    lines, broken = text.split("\n")[:-1], []
    if lines and lines[0].strip() in ("{", "["):
        return []
    for number, line in enumerate(lines, first):
        try:
            json.loads(line.strip() or "0", parse_int=str)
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
