"""A leaderboard for shared tasks. `Client` talks to a site from Python; see docs/client.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leaderboard.client import Client, Refusal

__all__ = ["Client", "Refusal"]


def __getattr__(name: str) -> Any:
    """On first use, so that `score` and the scoring processes do not wait for httpx and pydantic to load."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from leaderboard import client

    return getattr(client, name)
