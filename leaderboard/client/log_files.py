"""Finding the runs among the files and folders that lm-evaluation-harness and Inspect have written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from leaderboard.reading.formats.archives import unpack
from leaderboard.reading.formats.logs import Log, Reading, Spool, inspect_ai, lm_eval, read_log
from leaderboard.reading.limits import Limits
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Refused, about, quote, refusal
from leaderboard.reading.upload import File

_STAMP = r"\d{4}-\d\d-\d\dT[\d:.+-]+"
# A file of such a name is a log, however little is left of it.
_INSPECT_NAME = re.compile(rf".*\.eval|{_STAMP}_.+_\w{{22}}\.json")
_RESULTS_NAME = re.compile(rf"results(?:_{_STAMP})?\.json")


@dataclass(frozen=True)
class Run:
    """One log of Inspect, or one run of lm-evaluation-harness, which has a file of samples for each of its tasks."""

    path: Path
    results: Path | None = None
    """lm-evaluation-harness's. If it is the `path`, the run is all its tasks."""

    def logs(self, limits: Limits, only: str | None = None, spool: Spool | None = None) -> Iterator[Log]:
        """One at a time, since each holds its outputs. `only` chooses among a run's several tasks."""
        # Logs are streamed, so their size alone costs no memory.
        limits = replace(limits, upload_bytes=2**50, unpacked_bytes=2**50)
        if self.results is None:
            yield self._alone(limits, spool)
            return
        with about(str(self.results)):
            results = lm_eval.Results.read(_opened(self.results, limits), Reading(limits))
            samples = self._samples(results.tasks, only)
        for task, path in samples.items():
            with about(str(path)):
                yield lm_eval.read_samples(_opened(path, limits), results, Reading(limits, spool=spool), task)

    def _alone(self, limits: Limits, spool: Spool | None) -> Log:
        with about(str(self.path)):
            if (log := read_log(_opened(self.path, limits), Reading(limits, spool=spool))) is None:
                raise refusal("this is no log of lm-evaluation-harness or Inspect, or it is broken at its start")
        if log.harness == lm_eval.HARNESS and not log.started:
            log.notes.append(warning("its file of results is not beside it, so the run could not be checked"))
        return log

    def _samples(self, tasks: list[str], only: str | None) -> dict[str, Path]:
        assert self.results
        found = {task: _samples_beside(self.results, task, tasks) for task in tasks}
        if self.path != self.results:
            found = {task: path for task, path in found.items() if path == self.path}
            if not found:
                raise refusal(f"it has no results for {quote(self.path.name)}")
        elif only in found:
            found = {only: found[only]}
        if lacking := [task for task, path in found.items() if path is None]:
            raise refusal(
                f"the samples of {quote(lacking[0])} are not beside it; run the harness with --log_samples, "
                "or name the files of samples that there are"
            )
        return {task: path for task, path in found.items() if path}

    def default_system(self) -> str:
        """For a log that names no model: its folder, unless the harness made up that folder's name."""
        folder = self.path.resolve().parent
        is_made_up = self.results and f'"model_name": "{folder.name}"' in self.results.read_bytes().decode("latin-1")
        return (folder.parent if is_made_up else folder).name


def _name(path: Path) -> str:
    return path.name.removesuffix(".gz")


def _opened(path: Path, limits: Limits) -> File:
    return unpack(File(path.name, path.stat().st_size, lambda: path.open("rb")), limits).only()


def _stamp(path: Path) -> str | None:
    found = re.search(rf"_({_STAMP})\.jsonl?$", _name(path))
    return found[1] if found else None


def _samples_beside(results: Path, task: str, tasks: list[str]) -> Path | None:
    """Up to 0.4.2 the name has no time, and is the model's arguments and then the task."""
    if stamp := _stamp(results):
        names = (f"samples_{task}_{stamp}{suffix}" for suffix in (".jsonl", ".json", ".jsonl.gz"))
        return next((path for name in names if (path := results.parent / name).is_file()), None)
    longer = tuple(f"_{other}.jsonl" for other in tasks if other.endswith(f"_{task}"))
    ours = [path for path in results.parent.iterdir() if _name(path).endswith(f"_{task}.jsonl")]
    ours = [path for path in ours if not _name(path).endswith(longer)]
    return max(ours, key=lambda path: path.stat().st_mtime, default=None)


def _head(path: Path) -> str:
    try:
        return (
            _opened(path, Limits(upload_bytes=2**50, unpacked_bytes=2**50)).read(2**20).decode("utf-8-sig", "replace")
        )
    except Refused:
        return ""


def _is_results(path: Path) -> bool:
    name = _name(path)
    if not name.endswith(".json") or lm_eval.SAMPLES_NAME.fullmatch(name):
        return False
    return bool(_RESULTS_NAME.fullmatch(name) and _stamp(path)) or lm_eval.is_results(_head(path))


def _results_beside(samples: Path) -> Path | None:
    if not _name(samples).endswith(".jsonl") and not lm_eval.SAMPLES_NAME.fullmatch(_name(samples)):
        return None
    beside = (path for path in sorted(samples.parent.iterdir()) if path.is_file() and _stamp(path) == _stamp(samples))
    return next(filter(_is_results, beside), None)


def _in_folder(folder: Path) -> Iterator[Run]:
    """Any other file is passed over."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    results = list(filter(_is_results, paths))
    yield from (Run(path, path) for path in results)
    with_results = {(path.parent, _stamp(path)) for path in results}
    for path in paths:
        name = _name(path)
        if lm_eval.SAMPLES_NAME.fullmatch(name):
            if (path.parent, _stamp(path)) not in with_results and (_stamp(path) or lm_eval.is_samples(_head(path))):
                yield Run(path)
        elif _INSPECT_NAME.fullmatch(name) or (name.endswith(".json") and inspect_ai.is_json(_head(path))):
            yield Run(path)


def find_runs(paths: Sequence[Path]) -> list[Run]:
    runs: list[Run] = []
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"there is no file or folder {path}")
        if not path.is_dir():
            runs.append(Run(path, path if _is_results(path) else _results_beside(path)))
        elif found := list(_in_folder(path)):
            runs += found
        else:
            raise FileNotFoundError(f"there is no log of lm-evaluation-harness or Inspect in {path}")
    whole = {run.path for run in runs if run.path == run.results}
    return [run for run in dict.fromkeys(runs) if run.path == run.results or run.results not in whole]
