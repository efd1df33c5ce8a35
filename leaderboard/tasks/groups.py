"""Which items are resampled together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leaderboard.errors import Invalid, suggestion
from leaderboard.tasks.layout import Layout
from scoring.arrays import encode

FEWEST_GROUPS = 5
"""Resamples of fewer would give intervals of almost no width, so the items are then drawn one by one."""

# In small letters and without punctuation. A kind that stands earlier goes first, if a table names several.
_DOCUMENT_NAMES = (
    re.compile("doc(?:ument)?(?:id|idx|name|no|num|number)?"),
    re.compile("(?:article|story|talk|dialog|dialogue|conversation)id"),
    re.compile("speakerid"),
)


def with_documents(layout: Layout, columns: Mapping[str, Sequence[str]]) -> Layout:
    """A new gold's layout, with the column that names its documents. One whose values never repeat names items."""
    if layout.document_column in columns:
        return layout
    for pattern in _DOCUMENT_NAMES:
        for name, cells in columns.items():
            if pattern.fullmatch(re.sub(r"[\W_]", "", name.lower())):
                filled = [cell for cell in cells if cell]
                if len(set(filled)) < len(filled):
                    return replace(layout, document_column=name)
    return replace(layout, document_column=None)


def group_column(declared: str | None, layout: Layout, columns: Mapping[str, object]) -> str | None:
    if declared is None or (declared == "none" and declared not in columns):
        return None if declared else layout.document_column
    if declared not in columns:
        raise Invalid(f'there is no column "{declared}" to resample by; {suggestion(declared, columns)}')
    return declared


def numbered_groups(names: Sequence[str]) -> NDArray[np.intp] | None:
    """Each item's group. An item with no name for one is a group by itself."""
    distinct, numbers = encode([name or at for at, name in enumerate(names)])
    return numbers.astype(np.intp) if len(distinct) >= FEWEST_GROUPS else None
