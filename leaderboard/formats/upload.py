"""A file as it was sent."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)
