"""WMT's XML: documents that each hold a source, references and system outputs, segment by segment."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Literal, NamedTuple

from leaderboard.reading.formats.text import Text
from leaderboard.reading.limits import Limits
from leaderboard.reading.refusal import listing, quote, refusal
from leaderboard.reading.table import Table, rows_by

Part = Literal["src", "ref", "hyp"]

_START = re.compile(r"\s*<(?:\?xml\s|!--|!doctype\s|(?:dataset|html|tstset|refset|srcset|mteval)[\s>])", re.IGNORECASE)


def segment_id(document: str, segment: str) -> str:
    """The id of a segment that is numbered within its document, as at WMT."""
    return f"{document}:{segment}"


def is_xml(text: Text) -> bool:
    top, suffix = text.head[:1000], text.file.suffix
    if suffix in (".xml", ".sgm", ".sgml"):
        return top.lstrip().startswith("<")
    return bool(_START.match(top)) and ("<seg" in text.head or (suffix != ".txt" and "<!--" not in top))


class Segment(NamedTuple):
    document: dict[str, str]
    """Its attributes."""
    part: str = ""
    author: str = ""
    """A reference's translator, or an output's system."""
    language: str = ""
    id: str = ""
    text: str = ""
    line: int = 0


def usable_id(tag: str, given: str | None, line: int) -> str:
    if not 0 < len(found := (given or "").strip()) <= 500:
        raise refusal(f"this <{tag}> has no usable id; copy the ids from the test set", line)
    return found


def _within(known: Segment, tag: str, attributes: dict[str, str], line: int) -> Segment:
    """What is known of a segment inside this element."""
    if tag == "collection":
        return Segment({"collection": attributes.get("id", "")})
    if tag == "doc":
        collection = {} if "id" in known.document else known.document
        return Segment(collection | attributes | {"id": usable_id(tag, attributes.get("id"), line)})
    if tag in ("src", "ref", "hyp"):
        author = attributes.get("system" if tag == "hyp" else "translator", "").strip()
        return Segment(known.document, tag, author, attributes.get("lang", ""))
    if tag == "seg" and known.part and "id" in known.document:
        return known._replace(
            id=segment_id(known.document["id"], usable_id(tag, attributes.get("id"), line)), line=line
        )
    return known


class _Collector:
    """A parser target: it keeps the segments and builds no tree."""

    def __init__(self, limits: Limits, line: Callable[[], int]) -> None:
        self._limits, self._line = limits, line
        self.segments: list[Segment] = []
        # What is known of a segment within each element that is open.
        self._open = [Segment({})]
        self._text: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, known, line = tag.rpartition("}")[2], self._open[-1], self._line()
        self._limits.check("nesting", len(self._open), line)
        if len(self._open) == 1 and tag != "dataset":
            message = f"this is XML or HTML that starts with <{tag[:40]}>, not WMT's <dataset> or mteval's <tstset>"
            raise refusal(f"{message}; send WMT XML or plain text", line)
        if known.id:
            raise refusal(f"there is a <{tag[:40]}> element inside a segment; write < in text as &lt;", line)
        self._text = []
        self._open.append(_within(known, tag, attributes, line))

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if (segment := self._open.pop()).id:
            self.segments.append(segment._replace(text="".join(self._text)))


def wmt_segments(text: str, limits: Limits) -> list[Segment]:
    from defusedxml import DefusedXmlException, ElementTree

    limits.check_document(0, text.count("<") - text.count("</"))
    offset = text.count("\n", 0, len(text) - len(text.lstrip()))
    collector: Any = _Collector(limits, lambda: offset + expat.CurrentLineNumber)
    parser = ElementTree.DefusedXMLParser(target=collector)
    expat = parser.parser
    try:
        parser.feed(text.lstrip())
        parser.close()
    except DefusedXmlException:
        raise refusal("the XML declares entities, which are not expanded; write their text out in full") from None
    except ElementTree.ParseError as error:
        message = f"this is not well-formed XML ({str(error).partition(':')[0]}); write & as &amp; and < as &lt;"
        line = offset + error.position[0]
        raise refusal(f"{message} in text, and check that the file is not cut off", line) from None
    return list(collector.segments)


def read_wmt(segments: Sequence[Segment], part: Part, limits: Limits, notes: list[str]) -> list[Table]:
    """A table for each system, or one of the references or of the sources."""
    by_author = rows_by((each.part, each.author) for each in segments)
    limits.check("columns", len(by_author))
    if all(tag != part for tag, _ in by_author):
        wanted = {"src": "sources", "ref": "references", "hyp": "system outputs"}[part]
        raise refusal(f"the XML holds no {wanted}; they belong in <seg> elements in a <{part}> in each <doc>")
    firsts = {item: segments[rows[0]] for item, rows in rows_by(each.id for each in segments).items()}
    groups = {key: [segments[row] for row in rows] for key, rows in by_author.items()}
    if part == "hyp":
        return _systems([own for (tag, _), own in groups.items() if tag == part], firsts, notes)
    return [replace(_test_set(list(chain(*groups.values())), firsts, part, limits), notes=notes)]


def _systems(outputs: list[list[Segment]], firsts: dict[str, Segment], notes: list[str]) -> list[Table]:
    suites = {item: at for at, (item, first) in enumerate(firsts.items()) if "testsuite" in first.document}
    tables = []
    for own in outputs:
        columns, lines = [[each.id for each in own], [each.text for each in own]], [each.line for each in own]
        table = Table(["id", "hypothesis"], columns, lines.__getitem__, notes, own[0].author or None)
        tables.append(replace(table, is_system=True, id_column=0, value_column=1, unscored=suites))
    return tables


def _texts(segments: Sequence[Segment]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each item's source, and its references."""
    if len(languages := {each.language for each in segments if each.part == "ref"} - {""}) > 1:
        raise refusal(f"the references are in several languages, {listing(sorted(languages))}; keep one")
    sources: dict[str, str] = {}
    references: dict[str, list[str]] = {}
    for _, tag, _, _, item, text, line in segments:
        if tag == "src" and sources.setdefault(item, text) != text:
            raise refusal(f"segment {quote(item)} has two different sources; give each document its own id", line)
        if tag == "ref" and text.strip():
            references.setdefault(item, []).append(text)
    return sources, references


def _without_test_suites(items: Collection[str], firsts: dict[str, Segment]) -> Collection[str]:
    """As in sacreBLEU, a test suite is not part of the test set, unless the file holds nothing else."""
    return {item for item in items if "testsuite" not in firsts[item].document} or items


def _test_set(segments: Sequence[Segment], firsts: dict[str, Segment], part: Part, limits: Limits) -> Table:
    sources, references = _texts(segments)
    listed = list(filter((sources | references).__contains__, firsts))
    scored = _without_test_suites(references, firsts)
    ids = list(filter(scored.__contains__, listed)) if scored or part == "ref" else listed
    line_of, inputs = [firsts[item].line for item in ids].__getitem__, [sources.get(item, "") for item in ids]
    if part == "src":
        return Table(None, [inputs], line_of)
    table = Table(["id", "references"], [ids, [tuple(references[item]) for item in ids]], line_of)
    if sources:
        table = replace(table.with_column("source", inputs), source_column=2)
    table = _with_attributes(table, [firsts[item].document for item in ids], limits)
    unscored = {item: at for at, item in enumerate(listed) if item not in scored}
    return replace(table, id_column=0, value_column=1, document_column="doc", unscored=unscored)


def _with_attributes(table: Table, documents: list[dict[str, str]], limits: Limits) -> Table:
    keys = list(dict.fromkeys(chain(*documents)))
    limits.check_table(len(keys), len(documents))
    for key in keys:
        table = table.with_column("doc" if key == "id" else key, [each.get(key, "") for each in documents])
    return table
