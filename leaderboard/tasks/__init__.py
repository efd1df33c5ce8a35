"""The types of task. Each has one file here, and no code outside this package asks which type it has."""

from leaderboard.tasks.base import SEPARATOR_NAMES, Fit, Layout, Rows, TaskType
from leaderboard.tasks.registry import TYPES, WITHOUT_GOLD, get

__all__ = ["SEPARATOR_NAMES", "TYPES", "WITHOUT_GOLD", "Fit", "Layout", "Rows", "TaskType", "get"]
