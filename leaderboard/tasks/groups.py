"""Which items are resampled together."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leaderboard.errors import Invalid, suggestion
from leaderboard.tasks.base import Layout
from scoring.arrays import encode

FEWEST_GROUPS = 5
"""Resamples of fewer would give intervals of almost no width, so the items are then drawn one by one."""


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
