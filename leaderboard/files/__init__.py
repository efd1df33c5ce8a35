"""Bytes to items: archives, encodings, formats, and alignment with the gold. See docs/files.md.

Every reader raises `Refused`, and nothing else, for a file that it cannot read without guessing.
"""

from leaderboard.files.gold import read_gold
from leaderboard.files.limits import Limits
from leaderboard.files.model import Entry, Gold, Table, Target, TaskType, Upload, inputs_of
from leaderboard.files.names import system_names
from leaderboard.files.refusal import Problem, Refused
from leaderboard.files.samples import sample_submission
from leaderboard.files.submission import read_submission
from leaderboard.files.tables import read_lines, read_table

__all__ = [
    "Entry",
    "Gold",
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
