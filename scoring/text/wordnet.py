"""English synonyms from WordNet 3.0, offline. scripts/build_wordnet.py makes the table and describes its lines."""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

# WordNet's rules of detachment, as (ending, replacement, parts of speech).
_RULES = (
    ("s", "", "nv"),
    ("ses", "s", "n"),
    ("ves", "f", "n"),
    ("xes", "x", "n"),
    ("zes", "z", "n"),
    ("ches", "ch", "n"),
    ("shes", "sh", "n"),
    ("men", "man", "n"),
    ("ies", "y", "nv"),
    ("es", "e", "v"),
    ("es", "", "v"),
    ("ed", "e", "v"),
    ("ed", "", "v"),
    ("ing", "e", "v"),
    ("ing", "", "v"),
    ("er", "", "a"),
    ("er", "e", "a"),
    ("est", "", "a"),
    ("est", "e", "a"),
)
_ENDINGS = tuple({ending for ending, _, _ in _RULES})
_LONGEST_WORD = 100


def synonyms(word: str) -> tuple[str, ...]:
    """A lower-case word and every one-word lemma that shares a sense with it or with one of its base forms."""
    return _synonyms(word) if len(word) <= _LONGEST_WORD else (word,)  # so the cache's size is bounded in bytes


@lru_cache(maxsize=2**16)
def _synonyms(word: str) -> tuple[str, ...]:
    found = {word}
    bases: list[tuple[str, str]] = []
    irregular = ""
    for field in _fields(word):
        if field[0].isupper():
            irregular += field[0].lower()
            bases += [(base, field[0].lower()) for base in field[1:].split()]
        else:
            found.update(field[1:].split())
    if word.endswith(_ENDINGS):
        for ending, replacement, parts in _RULES:
            if word.endswith(ending):
                regular = "".join(part for part in parts if part not in irregular) if irregular else parts
                bases.append((word.removesuffix(ending) + replacement, regular))
    for base, parts in bases:
        for field in _fields(base):
            if field[0] in parts:
                found.update(field[1:].replace("=", base).split())
    found.discard("=")
    return tuple(found) or (word,)


def _fields(word: str) -> list[str]:
    lines, start = table(), word + "\t"
    at = bisect_left(lines, start)
    return lines[at].split("\t")[1:] if at < len(lines) and lines[at].startswith(start) else []


@cache
def table() -> list[str]:
    """The table's lines, read once."""
    return gzip.decompress((Path(__file__).parent / "data" / "wordnet.tsv.gz").read_bytes()).decode().split("\n")
