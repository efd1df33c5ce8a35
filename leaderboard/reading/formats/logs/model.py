"""What is taken from a harness's log of one model on one task. It has no item's target, only a hash of it."""

import hashlib
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from leaderboard.reading.limits import Limits

_SLICE_NAME = re.compile("(?i)subject|(?:sub)?category|(?:sub)?domain|topic|discipline|difficulty|level|lang(?:uage)?")
_ID_NAMES = ("id", "question_id", "task_id", "problem_id", "unique_id", "qid", "idx")


@dataclass(slots=True)
class LogItem:
    id: str
    item_hash: str
    """Of its question and its target."""
    prompt_hash: str
    outputs: list[str] | None
    """One for each sample. None if the model generated no text."""
    scores: dict[str, list[float]] = field(default_factory=dict)
    """By figure."""
    slices: dict[str, str] = field(default_factory=dict)
    own_id: str | None = None
    """The data set's, where the harness only numbers the items."""
    text_hashes: list[str] = field(default_factory=list)
    """Of the texts that could be its question. A task's sources are matched against these."""
    extracted: str | None = None
    """The harness's own answer, if it has just one."""
    error: str | None = None
    """What one of its samples failed with."""
    is_unscored: bool = False
    """Whether one of its samples lacks a score that the others have."""


@dataclass(frozen=True)
class Figure:
    name: str
    higher_is_better: bool = True
    value: float | None = None
    """Only of one that is no mean of the items' scores, and so can only be reported."""


@dataclass
class Log:
    harness: str
    task: str
    items: list[LogItem]
    figures: list[Figure]
    """The harness's headline figure comes first."""
    model: str | None = None
    group: str | None = None
    started: str = ""
    """In ISO 8601 and UTC, if the log says."""
    run: str = ""
    """What tells this run from another that came out the same."""
    notes: list[str] = field(default_factory=list)

    @property
    def means(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.value is None]

    @property
    def reported(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.value is not None]


class Spool:
    """Texts that wait in a temporary file. A short receipt stands for each."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def put(self, text: str) -> str:
        """All texts are put before any is got."""
        start = self._size
        self._size += self._file.write(text.encode(errors="surrogatepass"))
        return f"{start} {self._size - start}"

    def get(self, receipt: str) -> str:
        start, length = map(int, receipt.split())
        self._file.seek(start)
        return self._file.read(length).decode(errors="surrogatepass")

    def clear(self) -> None:
        self._size = self._file.truncate(self._file.seek(0))


@dataclass
class Reading:
    """How one log is read. Only its outputs and the number of its items cost memory, so those have limits."""

    limits: Limits
    keeps_outputs: bool = True
    spool: Spool | None = None
    """With one, the items have receipts in place of their outputs."""
    _bytes: int = 0

    @property
    def keeps_extracted(self) -> bool:
        return self.keeps_outputs and self.spool is None

    def kept(self, outputs: Iterable[str]) -> list[str]:
        if not self.keeps_outputs:
            return []
        texts = list(outputs)
        self._bytes += sum(len(text.encode(errors="replace")) if self.spool else sys.getsizeof(text) for text in texts)
        self.limits.check("log_output_bytes", self._bytes)
        return list(map(self.spool.put, texts)) if self.spool else texts


def hash_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def text_hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def slices_in(record: Any) -> dict[str, str]:
    """Only by these names, since any other field could be the answer."""
    fields = record.items() if isinstance(record, Mapping) else ()
    return {
        name: str(value)[:200] for name, value in fields if _SLICE_NAME.fullmatch(name) and isinstance(value, str | int)
    }


def id_in(record: Mapping[str, Any]) -> str | None:
    return next((str(record[name]) for name in _ID_NAMES if isinstance(record.get(name), str | int)), None)


def figure_name(*parts: str | None) -> str:
    """As the option of a metric can hold it."""
    return re.sub(r"[\s,=]+", "_", "/".join(filter(None, parts)))[:150]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= 1e30


def is_mean(figure: float, scores: list[float]) -> bool:
    """Some versions of the harnesses add up in 32 bits."""
    return bool(scores) and math.isclose(figure, math.fsum(scores) / len(scores), rel_tol=1e-6, abs_tol=1e-7)
