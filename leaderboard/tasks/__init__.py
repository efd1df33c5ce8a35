"""The types of task. Each has one file here, and no code outside this package asks which type it has."""

from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.layout import SEPARATOR_NAMES, Layout
from leaderboard.tasks.registry import TYPES, WITHOUT_GOLD, get

__all__ = ["SEPARATOR_NAMES", "TYPES", "WITHOUT_GOLD", "Fit", "Layout", "Rows", "TaskType", "get"]
