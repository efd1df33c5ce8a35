"""WMT's XML: documents that each hold a source, references and system outputs, segment by segment."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from leaderboard.formats import mteval
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.sheet import Sheet

Part = Literal["src", "ref", "hyp"]

_START = re.compile(r"\s*<(?:\?xml\s|!--|!doctype\s|(?:dataset|html|tstset|refset|srcset|mteval)[\s>])", re.IGNORECASE)


def segment_id(document: str, segment: str) -> str:
    """The id of a segment that is numbered within its document, as at WMT."""
    return f"{document}:{segment}"


def is_xml(text: str, suffix: str) -> bool:
    if suffix in (".xml", ".sgm", ".sgml"):
        return text[:1000].lstrip().startswith("<")
    start = _START.match(text[:1000])
    return bool(start) and ("<seg" in text or (suffix != ".txt" and "<!--" not in text[:1000]))


@dataclass
class _Segments:
    """One translator's or system's segments."""

    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


class _Collector:
    """A parser target: it keeps the segments and builds no tree."""

    def __init__(self, limits: Limits) -> None:
        self.line: Callable[[], int] = lambda: 0
        self.parts: dict[tuple[str, str], _Segments] = {}
        self.languages: set[str] = set()
        # The attributes of each segment's document, in the order of the file.
        self.documents: dict[str, dict[str, str]] = {}
        self._limits = limits
        self._most_elements = getattr(limits, limits.xml_limit)
        self._depth = self._elements = 0
        self._collection: dict[str, str] = {}
        self._document: dict[str, str] | None = None
        self._part: _Segments | None = None
        self._text: list[str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        self._depth += 1
        self._elements += 1
        if self._depth > self._limits.nesting or self._elements > self._most_elements:
            raise self._limits.exceeded(
                "nesting" if self._depth > self._limits.nesting else self._limits.xml_limit, self.line()
            )
        if self._depth == 1 and tag != "dataset":
            raise refusal(
                f"this is XML or HTML that starts with <{tag[:40]}>, not WMT's <dataset> or mteval's <tstset>; "
                "send WMT XML or plain text",
                self.line(),
            )
        if self._text is not None:
            raise refusal(f"there is a <{tag[:40]}> element inside a segment; write < in text as &lt;", self.line())
        if tag == "collection":
            self._collection = {"collection": attributes.get("id", "")}
        elif tag == "doc":
            self._document = {**self._collection, **attributes, "id": self._id(tag, attributes)}
        elif tag in ("src", "ref", "hyp"):
            name = attributes.get({"ref": "translator", "hyp": "system"}.get(tag, ""), "").strip()
            self._part = self.parts.setdefault((tag, name), _Segments())
            self._limits.check("columns", len(self.parts), self.line())
            if tag == "ref" and (language := attributes.get("lang")):
                self.languages.add(language)
        elif tag == "seg" and self._document and self._part is not None:
            item = segment_id(self._document["id"], self._id(tag, attributes))
            self.documents.setdefault(item, self._document)
            self._part.ids.append(item)
            self._part.lines.append(self.line())
            self._text = []

    def _id(self, tag: str, attributes: dict[str, str]) -> str:
        found = attributes.get("id", "").strip()
        if not 0 < len(found) <= 500:
            raise refusal(f"this <{tag}> has no usable id; copy the ids from the test set", self.line())
        return found

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        tag = tag.rpartition("}")[2]
        self._depth -= 1
        if self._text is not None and self._part is not None:
            self._part.texts.append("".join(self._text))
            self._text = None
        elif tag in ("src", "ref", "hyp"):
            self._part = None
        elif tag == "doc":
            self._document = None
        elif tag == "collection":
            self._collection = {}


def read_wmt(text: str, part: Part, limits: Limits, notes: list[str]) -> list[Sheet]:
    """A sheet for each system, or one of the references or of the sources."""
    found = _parse_mteval(text, limits) if mteval.is_mteval(text) else _parse(text, limits)
    named = {name: segments for (tag, name), segments in found.parts.items() if tag == part and segments.ids}
    if not named:
        wanted = {"src": "sources", "ref": "references", "hyp": "system outputs"}[part]
        raise refusal(f"the XML holds no {wanted}; they belong in <seg> elements in a <{part}> in each <doc>")
    if part == "hyp":
        suites = {item: at for at, (item, document) in enumerate(found.documents.items()) if "testsuite" in document}
        return [
            Sheet(
                ["id", "hypothesis"], [one.ids, one.texts], one.lines.__getitem__, notes, name or None, unscored=suites
            )
            for name, one in named.items()
        ]
    return [_test_set(found, part, limits, notes)]


def _parse(text: str, limits: Limits) -> _Collector:
    from defusedxml import DefusedXmlException, ElementTree

    collector = _Collector(limits)
    target: Any = collector
    parser = ElementTree.DefusedXMLParser(target=target)
    stripped = text.lstrip()
    offset = text.count("\n", 0, len(text) - len(stripped))
    expat = parser.parser
    collector.line = lambda: offset + expat.CurrentLineNumber
    try:
        parser.feed(stripped)
        parser.close()
    except DefusedXmlException:
        raise refusal("the XML declares entities, which are not expanded; write their text out in full") from None
    except ElementTree.ParseError as error:
        raise refusal(
            f"this is not well-formed XML ({str(error).partition(':')[0]}); write & as &amp; and < as &lt; in text, "
            "and check that the file is not cut off",
            offset + error.position[0],
        ) from None
    return collector


def _parse_mteval(text: str, limits: Limits) -> _Collector:
    collector = _Collector(limits)
    for line, event in mteval.as_wmt(text):
        collector.line = partial(int, line)
        getattr(collector, event[0])(*event[1:])
    return collector


def _test_set(found: _Collector, part: Part, limits: Limits, notes: list[str]) -> Sheet:
    if len(found.languages) > 1:
        raise refusal(f"the references are in several languages, {listing(sorted(found.languages))}; keep one")
    sources: dict[str, str] = {}
    references: dict[str, list[str]] = {}
    lines: dict[str, int] = {}
    for (tag, _), segments in found.parts.items():
        for item, text, line in zip(segments.ids, segments.texts, segments.lines, strict=True):
            if tag == "src" and sources.setdefault(item, text) != text:
                raise refusal(f"segment {quote(item)} has two different sources; give each document its own id", line)
            if tag == "ref" and text.strip():
                references.setdefault(item, []).append(text)
            lines.setdefault(item, line)
    listed = [item for item in found.documents if item in sources or item in references]
    # As in sacreBLEU, a test suite is not part of the test set, unless the file holds nothing else.
    scored = [item for item in references if "testsuite" not in found.documents[item]] or references
    references = {item: references[item] for item in scored}
    ids = [item for item in listed if item in references] if references or part == "ref" else listed
    numbers = [lines[item] for item in ids]
    if part == "src":
        return Sheet(None, [[sources.get(item, "") for item in ids]], numbers.__getitem__, notes)
    documents = [found.documents[item] for item in ids]
    keys = list(dict.fromkeys(key for document in documents for key in document))
    limits.check("columns", len(keys))
    limits.check("cells", len(keys) * len(ids))
    columns: dict[str, list[Any]] = {"doc" if key == "id" else key: [d.get(key, "") for d in documents] for key in keys}
    columns |= {"id": ids, "references": [tuple(references[item]) for item in ids]}
    if sources:
        columns["source"] = [sources.get(item, "") for item in ids]
    unscored = {item: at for at, item in enumerate(listed) if item not in references}
    return Sheet(list(columns), list(columns.values()), numbers.__getitem__, notes, unscored=unscored)
