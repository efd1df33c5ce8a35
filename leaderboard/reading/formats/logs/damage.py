"""Whatever is wrong with a log becomes a refusal that says where."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from leaderboard.reading.refusal import Refused, refusal


@contextmanager
def naming_damage(where: Callable[[], str]) -> Iterator[None]:
    """`where` is asked only then. A value of the wrong kind can raise nearly any error."""
    try:
        yield
    except (Refused, MemoryError):
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise refusal(f"the log is broken {where()} ({cause}); copy it again, or run the harness again") from None
