"""A client of a site's HTTP API. It loads neither Flask nor SQLAlchemy."""

from leaderboard.client.client import Client, PartlyRefused
from leaderboard.client.connection import Refusal
from leaderboard.client.replies import (
    Analysis,
    Board,
    BoardRow,
    Check,
    Comparison,
    Gate,
    History,
    Point,
    Problem,
    Rows,
    Submission,
)

__all__ = [
    "Analysis",
    "Board",
    "BoardRow",
    "Check",
    "Client",
    "Comparison",
    "Gate",
    "History",
    "PartlyRefused",
    "Point",
    "Problem",
    "Refusal",
    "Rows",
    "Submission",
]
