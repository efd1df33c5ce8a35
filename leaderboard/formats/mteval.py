"""mteval's SGML and XML, used by WMT up to 2020 and by IWSLT. It is seldom well-formed enough for an XML parser."""

import html
import re
from collections.abc import Iterator
from typing import Any

from leaderboard.formats.refusal import refusal

_PARTS = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_START = re.compile(r"\s*(?:<[?!][^<>]*>\s*)*<(?:mteval|srcset|refset|tstset)[\s>]", re.IGNORECASE)
_TAG = re.compile(r"<(srcset|refset|tstset|doc|seg)(\s[^<>]*)?>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>|(<seg[\s>])|\Z", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")


def is_mteval(text: str) -> bool:
    return bool(_START.match(text[:2000]))


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def as_wmt(text: str) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Each line with the parser's events that the same content would give in WMT's XML."""
    yield 1, ("start", "dataset", {})
    of_set: dict[str, str] = {}
    part, is_open, line, at = "", False, 1, 0
    while tag := _TAG.search(text, at):
        line, at, name = line + text.count("\n", at, tag.end()), tag.end(), tag[1].lower()
        attributes = {key.lower(): _unescaped("".join(value)) for key, *value in _ATTRIBUTE.findall(tag[2] or "")}
        if name in _PARTS:
            part, of_set = _PARTS[name], attributes
        elif name == "doc":
            if is_open:
                yield from ((line, ("end", each)) for each in ("hyp", "doc"))
            by = attributes.pop("sysid", "") or of_set.get("sysid", "")
            yield line, ("start", "doc", {"id": attributes.pop("docid", ""), **attributes})
            yield line, ("start", part, {"system": by, "translator": f"{of_set.get('refid', '')} {by}"})
            is_open = True
        else:
            content = ""
            if not tag[0].endswith("/>"):
                end = _END.search(text, at)
                if not (end and end[0]) or end[1]:
                    raise refusal("this <seg> is not closed; check that the file is not cut off", line)
                content = text[at : end.start()]
            events = ("start", "seg", attributes), ("data", _unescaped(content.strip())), ("end", "seg")
            yield from ((line, event) for event in events)
