"""The types of task. Each has one file here, and no code outside this package asks which type it has."""

from leaderboard.tasks.base import SEPARATOR_NAMES, Fit, Layout, Rows, TaskType
from leaderboard.tasks.registry import TYPES, get

__all__ = ["SEPARATOR_NAMES", "TYPES", "Fit", "Layout", "Rows", "TaskType", "get"]
