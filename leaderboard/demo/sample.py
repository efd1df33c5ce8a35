"""What a sample benchmark consists of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files


@dataclass(frozen=True)
class Run:
    days_ago: int
    team: str
    system: str
    outputs: Mapping[str, bytes]
    """By task."""
    description: str
    track: str | None = None
    baseline: bool = False
    metadata: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class GoldFix:
    days_ago: int
    task: str
    gold: bytes
    reason: str


@dataclass(frozen=True)
class Sample:
    toml: str
    files: Mapping[str, bytes]
    history: Sequence[Run | GoldFix]


def lines(values: Iterable[str]) -> bytes:
    return "".join(value + "\n" for value in values).encode()


def data(name: str) -> str:
    return (files("leaderboard.demo") / "data" / name).read_text(encoding="utf-8")
