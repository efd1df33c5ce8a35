"""Under `counts = "mean"`, a system's uploads to one task and track compete as one: their mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from leaderboard.benchmarks.record.entry import Entry


@dataclass(slots=True)
class Averaged(Entry):
    """The latest of some uploads, standing for them all."""

    uploads: Sequence[Entry] = ()


def averaged(uploads: Sequence[Entry], *, picked: bool) -> Averaged:
    """The same predictions count once, however often they were sent."""
    distinct = {each.predictions: each for each in uploads}
    latest = max(uploads, key=lambda entry: entry.order)
    copied = {each.name: getattr(latest, each.name) for each in fields(Entry)}
    copied["picked"] = picked
    return Averaged(**copied, uploads=list(distinct.values()))


def uploads_of(entry: Entry) -> Sequence[Entry]:
    """Those whose scores make up this entry's, in the order in which their predictions were first sent."""
    return entry.uploads if isinstance(entry, Averaged) else [entry]


def every_upload(entries: Iterable[Entry]) -> list[Entry]:
    return [upload for entry in entries for upload in uploads_of(entry)]
