"""The options that come before the command."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    data: Path | None
    url: str | None
    token: str | None

    @property
    def folder(self) -> Path:
        return self.data or Path("leaderboard-data")
