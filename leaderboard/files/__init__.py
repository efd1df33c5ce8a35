"""Files to a task's items: which columns hold what, and which rows are which items. See docs/files.md.

Every reader raises `Refused`, and nothing else, for a file that it cannot read without guessing.
"""

from leaderboard.files.model import Entry, Gold, Table, Target, TaskType, inputs_of
from leaderboard.files.names import system_names
from leaderboard.files.read_gold import read_gold
from leaderboard.files.read_submission import read_submission
from leaderboard.files.read_table import read_lines, read_table
from leaderboard.files.samples import sample_submission
from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import Problem, Refused
from leaderboard.formats.upload import Upload
from leaderboard.tasks import Layout

__all__ = [
    "Entry",
    "Gold",
    "Layout",
    "Limits",
    "Problem",
    "Refused",
    "Table",
    "Target",
    "TaskType",
    "Upload",
    "inputs_of",
    "read_gold",
    "read_lines",
    "read_submission",
    "read_table",
    "sample_submission",
    "system_names",
]
