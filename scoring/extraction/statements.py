"""Where a text states its answer: `\\boxed{…}`, `#### …`, `the answer is …`, `Answer: …` or `<answer>…</answer>`."""

import re
from typing import NamedTuple

LONGEST = 2000
"""How many characters of a statement are read. An answer is short, and a model that loops is not."""
MOST_TRIED = 50
"""How many statements of one text are looked at for an answer."""

_NEW_QUESTION = re.compile(r"\nQ(?:uestion)?:")
# These match small letters only. Each begins with a fixed text, which the search skips to.
_SAID = re.compile(rb"answer(?:(?P<verb> is\b(?! not\b))[*_]{0,2}(?: ?:)?|[*_]{0,2} ?:)")
_BOXED = re.compile(rb"\\boxed *\{")
_HASHES = re.compile(rb"####(?!#)")
_TAG = re.compile(rb"<answer>")
_BEFORE_VERB = (b"the ", b"my ", b"our ", b"final ", b"correct ", b"right ", b"best ", b"likely ")
_BRACE = re.compile(r"\\.|[{}]")
_LINE = re.compile(r"(?:\s|\*\*|\$\$|\\\[)*+(.*)")
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mathbf) ?\{([^{}]*)\}")
_PAIRS = (("*", "*"), ("__", "__"), ("_", "_"), ("\\(", "\\)"), ("\\[", "\\]"))


class Statement(NamedTuple):
    text: str
    end: int
    """Where the words that announce it end."""
    may_be_heading: bool
    """Four hashes also begin a heading in Markdown."""


def before_new_question(text: str) -> str:
    """A base model goes on to invent questions, and answers those too."""
    if text.startswith(("Q:", "Question:")):
        return ""
    found = _NEW_QUESTION.search(text)
    return text[: found.start()] if found else text


def after_thinking(text: str) -> str:
    """A reasoning model tries answers and discards them before it gives its own."""
    reply = text.rpartition("</think>")[2]
    return reply if reply.strip() else text


def statements(text: str, *, first: bool) -> list[Statement]:
    """From the last to the first, or the other way round."""
    # One byte for each character, so that a place in this is the same place in the text.
    small = text.encode("ascii", "replace").lower()
    marks = []
    for mark in _SAID.finditer(small):
        if not mark["verb"] or small.endswith(_BEFORE_VERB, 0, mark.start()) or mark.start() == 0:
            marks.append((mark.end(), "said"))
    if "\\" in text:
        marks += [(mark.end(), "boxed") for mark in _BOXED.finditer(small)]
    if "#" in text:
        marks += [(mark.end(), "hashes") for mark in _HASHES.finditer(small)]
    if "<" in text:
        marks += [(mark.end(), "tagged") for mark in _TAG.finditer(small)]
    if len(marks) > 1:
        marks = sorted(marks, reverse=not first)[:MOST_TRIED]
    found = []
    for end, how in marks:
        if how == "boxed":
            found.append(Statement(_in_braces(text[end : end + LONGEST]), end, False))
        elif how == "tagged":
            found += _in_tag(text[end : end + LONGEST], end)
        elif line := _LINE.match(text, end, end + LONGEST):
            found.append(Statement(line[1], end, how == "hashes"))
    return found


def _in_tag(rest: str, end: int) -> list[Statement]:
    inside, closing, _ = rest.partition("</answer>")
    return [Statement(inside.strip(), end, False)] if closing else []


def _in_braces(rest: str) -> str:
    """Up to the brace that closes an open one. An output that was cut off before it states nothing."""
    depth = 1
    for brace in _BRACE.finditer(rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return rest[: brace.start()]
    return ""


def unwrapped(text: str) -> str:
    """Without what only wraps an answer: spaces, Markdown, LaTeX's delimiters and one final dot."""
    text = _without_wrappers(text)
    return _without_wrappers(text[:-1]) if text.endswith(".") else text


def _without_wrappers(text: str) -> str:
    if "\\" in text:
        text = _TEXT_COMMAND.sub(r"\1", text).replace("\\$", "$")
    for _ in range(4):  # as many layers as anyone writes
        bare = text.strip().strip("`$").removeprefix("**").removesuffix("**")
        if bare.startswith(("*", "_", "\\")):
            bare = _without_pair(bare)
        if bare == text:
            break
        text = bare
    return text.strip()


def _without_pair(text: str) -> str:
    for opening, closing in _PAIRS:
        if text.startswith(opening) and text.endswith(closing) and len(text) > 2 * len(opening):
            return text[len(opening) : -len(closing)]
    return text
