"""Send harness logs to a site. Each is condensed here first, so that its size and its secrets stay behind."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isal import igzip

from leaderboard.client.connection import Connection, Refusal, Unreachable, given
from leaderboard.client.log_files import Run
from leaderboard.reading.formats.logs import Spool, condensed
from leaderboard.reading.limits import Limits
from leaderboard.reading.refusal import Refused

Json = dict[str, Any]
Watch = Callable[[Sequence[Any], str], Iterable[Any]]
"""Goes through some work, which it is told the name of, and may show how far it is."""


@dataclass
class Outcome:
    replies: list[Json] = field(default_factory=list)
    errors: dict[str, Exception] = field(default_factory=dict)
    """By the path of each run that was not stored."""

    @property
    def problems(self) -> list[str]:
        return [str(error) if isinstance(error, Refused) else f"{path}: {error}" for path, error in self.errors.items()]


@dataclass
class _Condensed:
    run: Run
    files: list[tuple[str, Path]] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    """By task, how many items it has."""
    started: str = ""


def send(
    connection: Connection,
    target: str,
    runs: Sequence[Run],
    fields: dict[str, Any],
    watch: Watch = lambda work, _: work,
) -> Outcome:
    """All of a run is stored, or none. One that is refused stops no other."""
    outcome, ready = Outcome(), []
    benchmark, _, task = target.partition("/")
    with tempfile.TemporaryDirectory() as folder:
        for number, run in enumerate(watch(runs, "reading")):
            try:
                ready.append(_condense(run, Path(folder, str(number)), task or None))
            except (Refused, OSError) as error:
                outcome.errors[str(run.path)] = error.with_traceback(None)
        form = given({"benchmark": benchmark, "task": task or None, **fields})
        for each in watch(_in_order(ready), "importing"):
            try:
                outcome.replies += _post(connection, each, form)
            except (Refusal, OSError) as error:
                is_for_all = isinstance(error, Unreachable) or getattr(error, "status", None) in (401, 403)
                if is_for_all and not outcome.replies:
                    raise
                outcome.errors[str(each.run.path)] = error
    return outcome


def _condense(run: Run, folder: Path, task: str | None) -> _Condensed:
    folder.mkdir()
    found = _Condensed(run)
    with tempfile.TemporaryFile(dir=folder) as outputs:
        spool = Spool(outputs)
        for log in run.logs(Limits.from_env(), task, spool):
            path = folder / str(len(found.files))
            with igzip.open(path, "wb", compresslevel=1) as stream:  # type: ignore[no-untyped-call]
                condensed.write(log, spool, stream)
            spool.clear()
            found.files.append((f"{log.task.rpartition('/')[2]}.jsonl.gz", path))
            found.sizes[log.task], found.started = len(log.items), log.started
    return found


def _in_order(ready: list[_Condensed]) -> list[_Condensed]:
    """As they were run. One with fewer items than another goes last, so that a short trial defines no task."""
    most: dict[str, int] = {}
    for each in ready:
        most |= {task: max(size, most.get(task, 0)) for task, size in each.sizes.items()}
    return sorted(ready, key=lambda each: (any(size < most[task] for task, size in each.sizes.items()), each.started))


def _post(connection: Connection, each: _Condensed, form: dict[str, Any]) -> list[Json]:
    with ExitStack() as stack:
        files = [("file", (name, stack.enter_context(path.open("rb")))) for name, path in each.files]
        data = form | {"default_system": each.run.default_system()}
        return list(connection.call("POST", "log-imports", data=data, files=files))
