"""WMT's XML: documents that each hold a source, references and system outputs, segment by segment."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.sheet import Sheet, rows_by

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
        if tag == "collection":
            known = Segment({"collection": attributes.get("id", "")})
        elif tag == "doc":
            collection = {} if "id" in known.document else known.document
            known = Segment(collection | attributes | {"id": usable_id(tag, attributes.get("id"), line)})
        elif tag in ("src", "ref", "hyp"):
            author = attributes.get("system" if tag == "hyp" else "translator", "").strip()
            known = Segment(known.document, tag, author, attributes.get("lang", ""))
        elif tag == "seg" and known.part and "id" in known.document:
            item = segment_id(known.document["id"], usable_id(tag, attributes.get("id"), line))
            known, self._text = known._replace(id=item, line=line), []
        self._open.append(known)

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if (segment := self._open.pop()).id:
            self.segments.append(segment._replace(text="".join(self._text)))


def wmt_segments(text: str, limits: Limits) -> list[Segment]:
    from defusedxml import DefusedXmlException, ElementTree

    limits.check(limits.xml_limit, text.count("<") - text.count("</"))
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


def read_wmt(segments: Sequence[Segment], part: Part, limits: Limits, notes: list[str]) -> list[Sheet]:
    """A sheet for each system, or one of the references or of the sources."""
    by_author = rows_by((each.part, each.author) for each in segments)
    limits.check("columns", len(by_author))
    if all(tag != part for tag, _ in by_author):
        wanted = {"src": "sources", "ref": "references", "hyp": "system outputs"}[part]
        raise refusal(f"the XML holds no {wanted}; they belong in <seg> elements in a <{part}> in each <doc>")
    firsts = {item: segments[rows[0]] for item, rows in rows_by(each.id for each in segments).items()}
    if part != "hyp":
        return [_test_set([segments[row] for rows in by_author.values() for row in rows], firsts, part, limits, notes)]
    suites = {item: at for at, (item, first) in enumerate(firsts.items()) if "testsuite" in first.document}

    def outputs(own: list[Segment]) -> Sheet:
        columns, system = [[each.id for each in own], [each.text for each in own]], own[0].author or None
        return Sheet(["id", "hypothesis"], columns, lambda row: own[row].line, notes, system, unscored=suites)

    return [outputs([segments[row] for row in rows]) for (tag, _), rows in by_author.items() if tag == part]


def _test_set(
    segments: Sequence[Segment], firsts: dict[str, Segment], part: Part, limits: Limits, notes: list[str]
) -> Sheet:
    if len(languages := {each.language for each in segments if each.part == "ref"} - {""}) > 1:
        raise refusal(f"the references are in several languages, {listing(sorted(languages))}; keep one")
    sources: dict[str, str] = {}
    references: dict[str, list[str]] = {}
    for _, tag, _, _, item, text, line in segments:
        if tag == "src" and sources.setdefault(item, text) != text:
            raise refusal(f"segment {quote(item)} has two different sources; give each document its own id", line)
        if tag == "ref" and text.strip():
            references.setdefault(item, []).append(text)
    listed = [item for item in firsts if item in sources or item in references]
    # As in sacreBLEU, a test suite is not part of the test set, unless the file holds nothing else.
    scored = {item for item in references if "testsuite" not in firsts[item].document} or references
    ids = [item for item in listed if item in scored] if scored or part == "ref" else listed
    line_of, inputs = [firsts[item].line for item in ids].__getitem__, [sources.get(item, "") for item in ids]
    if part == "src":
        return Sheet(None, [inputs], line_of, notes)
    documents = [firsts[item].document for item in ids]
    keys = list(dict.fromkeys(key for document in documents for key in document))
    limits.check_table(len(keys), len(ids))
    columns: dict[str, list[Any]] = {"doc" if key == "id" else key: [d.get(key, "") for d in documents] for key in keys}
    columns |= {"id": ids, "references": [tuple(references[item]) for item in ids]}
    columns |= {"source": inputs} if sources else {}
    unscored = {item: at for at, item in enumerate(listed) if item not in scored}
    return Sheet(list(columns), list(columns.values()), line_of, notes, unscored=unscored, document_column="doc")
