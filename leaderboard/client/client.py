"""The client that scripts, notebooks and the command line use."""

import json
import os
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from leaderboard.client.batch import Batch, Upload
from leaderboard.client.connection import Connection, Refusal, given
from leaderboard.client.predictions import as_file
from leaderboard.client.replies import Analysis, Board, Comparison, Gate, History, Rows, Submission
from leaderboard.reading.file_names import system_names

Json = dict[str, Any]


def pauses() -> Iterator[None]:
    """Without end, each a little longer than the last."""
    pause = 0.02
    while True:
        yield
        time.sleep(pause)
        pause = min(pause * 1.2, 1)


class PartlyRefused(Refusal):
    """Some files of a batch were refused or not sent, or their scoring failed."""

    def __init__(self, problems: list[str], submissions: list[Submission], errors: dict[str, Exception]) -> None:
        super().__init__("\n".join(problems))
        self.submissions = submissions
        """Those that were stored."""
        self.errors = errors
        """For each path or system that was not, its `Refusal` or `OSError`."""


class Client(Connection):
    """A `target` is "BENCHMARK/TASK", or "BENCHMARK" for its only task or its overall board."""

    def submit(
        self,
        target: str,
        predictions: Any,
        *,
        system: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        wait: bool = True,
        **fields: Any,
    ) -> list[Submission]:
        """Upload a path, a list or array in the items' order, a mapping from id, or a data frame.

        There is one submission for each system and task in it. `fields` are the upload's others, such as `track`.
        One whose scoring failed raises `Refusal`. The outputs are released once the task's gold is published.
        """
        route, request = self.upload_request(target, predictions, system=system, metadata=metadata, **fields)
        replies = self.call(*route, **request)
        _warn(replies)
        if wait and not fields.get("check"):
            replies = self.scored(replies)
        if failed := [reply for reply in replies if reply["status"] == "failed"]:
            raise Refusal("\n".join(map(_failure, failed)), failed[0] | {"status": None})
        return list(map(Submission.model_validate, replies))

    def submit_all(
        self,
        target: str,
        runs: Iterable[str | os.PathLike[str]] | Mapping[str, Any],
        *,
        wait: bool = True,
        **fields: Any,
    ) -> list[Submission]:
        """Upload paths, or a mapping from a system's name to its predictions, all before any is waited for.

        They count in the order given. One that is refused, unsent or fails stops no other, and raises `PartlyRefused`.
        """
        if isinstance(runs, str | os.PathLike):
            raise Refusal("give a list of paths, or a mapping from each system's name to its predictions")
        if isinstance(runs, Mapping):
            uploads = [Upload(name, run, _form(target, fields | {"system": name})) for name, run in runs.items()]
        else:
            uploads = uploads_of(target, list(map(Path, runs)), fields)
        Batch(self, _route(target), one_by_one=bool(fields.get("check"))).send(uploads)
        replies = [reply for upload in uploads for reply in upload.replies]
        _warn(replies)
        problems = [upload.problem for upload in uploads if upload.error]
        if wait and not fields.get("check"):
            try:
                replies = self.scored(replies)
            except Refusal as refusal:
                problems.append(str(refusal))
        problems += [_failure(reply) for reply in replies if reply["status"] == "failed"]
        submissions = list(map(Submission.model_validate, replies))
        if problems:
            raise PartlyRefused(problems, submissions, {each.name: each.error for each in uploads if each.error})
        return submissions

    def import_logs(
        self,
        target: str,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        system: str | None = None,
        wait: bool = True,
        **fields: Any,
    ) -> list[Submission]:
        """Import files or folders of lm-evaluation-harness and Inspect. `fields` are `as_is`, `missing` and `counts`.

        A run that is refused or fails stops no other, and raises `PartlyRefused`.
        """
        from leaderboard.client import log_files, log_import  # they load the whole reader

        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        runs = log_files.find_runs(list(map(Path, listed)))
        outcome = log_import.send(self, target, runs, {"system": system, **fields})
        replies = self.scored(outcome.replies) if wait else outcome.replies
        submissions = list(map(Submission.model_validate, replies))
        if problems := outcome.problems + [_failure(reply) for reply in replies if reply["status"] == "failed"]:
            raise PartlyRefused(problems, submissions, outcome.errors)
        return submissions

    @staticmethod
    def upload_request(target: str, predictions: Any, **fields: Any) -> tuple[tuple[str, ...], dict[str, Any]]:
        """The arguments of `call` for an upload. Every try has the same key, so it is stored once."""
        request = {
            "data": _form(target, fields),
            "files": {"file": as_file(predictions)},
            "headers": {"Idempotency-Key": secrets.token_hex(16)},
        }
        return ("POST", *_route(target)), request

    def scored(self, replies: Sequence[Json], progress: Callable[[float], object] = float) -> list[Json]:
        """Wait until each submission is scored or has failed. `progress` is told how many are done."""
        finished: list[Json] = []
        for sent in replies:
            for _ in pauses():
                try:
                    if delay := (reply := self.call("GET", "submissions", sent["id"])).get("delay"):
                        raise Refusal(f"scoring has to wait, because {delay}")
                except (OSError, Refusal) as error:
                    stored = ", ".join(str(each["id"]) for each in replies)
                    raise Refusal(
                        f"{error}\nthese submissions are stored, and will be scored all the same: {stored}"
                    ) from None
                progress(len(finished) + (reply["progress"] or 0))
                if reply["status"] in ("scored", "failed"):
                    finished.append(reply | {"notes": list(dict.fromkeys([*sent.get("notes", ()), *reply["notes"]]))})
                    break
        return finished

    def submission(self, submission_id: int) -> Submission:
        return Submission.model_validate(self.call("GET", "submissions", submission_id))

    def view(self, target: str, route: str, **options: Any) -> Any:
        """The JSON of one of a board's routes."""
        benchmark, _, task = target.partition("/")
        return self.call("GET", "benchmarks", benchmark, route, params={"task": task or None, **_written(options)})

    def board(self, target: str, *, as_of: str | date | None = None, **view: Any) -> Board:
        """`view` takes a board's other options, such as `group`, `metric`, `track`, `where` and `revision`."""
        return Board.model_validate(self.view(target, "board", as_of=as_of, **view))

    def compare(self, target: str, first: str, second: str | None = None, **view: Any) -> Comparison:
        """With no second system, the first is compared with its own previous upload."""
        return Comparison.model_validate(self.view(target, "compare", first=first, second=second, **view))

    def gate(self, target: str, first: str, second: str | None = None, *, tolerance: float = 0, **view: Any) -> Gate:
        """Test a system's latest run, in every task, against its last run that passed or against a second system."""
        return Gate.model_validate(self.view(target, "gate", first=first, second=second, tolerance=tolerance, **view))

    def accept_drop(self, target: str, first: str, second: str | None = None, **options: Any) -> Gate:
        """Let what fails the gate now pass, so that later runs are compared with it. It takes the options of `gate`."""
        gate = self.gate(target, first, second, **options)
        worse = [check for check in gate.checks if check.verdict == "worse"]
        if any(check.task is None for check in worse):  # the average fell, so all that changed has a part in it
            worse = [check for check in gate.checks if check.task and check.p_value is not None]
        for check in worse:
            self.call("PUT", "submissions", str(check.submission), "accepted-drop")
        return self.gate(target, first, second, **options) if worse else gate

    def history(
        self, target: str, *, team: str | None = None, system: str | Sequence[str] = (), **view: Any
    ) -> History:
        return History.model_validate(self.view(target, "history", team=team, system=system, every=True, **view))

    def analyse(
        self, target: str, *, limit: int = 100, metric: str | None = None, progress: Callable[[float], object] = float
    ) -> Analysis:
        """Hard items, suspected gold errors and copies. Meanwhile, `progress` is told the share that is done."""
        asked: Json = {"limit": limit, "metric": metric, "wait": "false"}
        while "progress" in (reply := self.view(target, "analysis", **asked)):
            asked["revision"] = reply["revision"]  # or each new upload would start the work again
            progress(reply["progress"])
        return Analysis.model_validate(reply)

    def sql(self, query: str) -> Rows:
        reply = self.call("POST", "sql", json={"query": query})
        rows = Rows(dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"])
        rows.columns = reply["columns"]
        return rows


def uploads_of(target: str, paths: Sequence[Path], fields: Mapping[str, Any]) -> list[Upload]:
    named = zip(paths, system_names(paths), strict=True)
    return [Upload(str(path), path, _form(target, {"default_system": name, **fields})) for path, name in named]


def lateness(reply: Json) -> str | None:
    if not (reply["late"] and reply["id"]):
        return None
    return (
        f"{reply['system']} is late for {reply['task']}: it arrived at {reply['submitted_at']}, after the deadline, "
        "so it is scored but not ranked"
    )


def _warn(replies: Sequence[Json]) -> None:
    for reply in replies:
        if message := lateness(reply):
            warnings.warn(message, stacklevel=3)
        for text in reply.get("warnings", ()):
            warnings.warn(f"{reply['system']}: {text}", stacklevel=3)


def _failure(reply: Json) -> str:
    return f"submission {reply['id']} failed: {reply['error']}"


def _route(target: str) -> tuple[str, ...]:
    return "benchmarks", target.partition("/")[0], "submissions"


def _form(target: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    values = fields.get("metadata")
    metadata = json.dumps(dict(values), default=lambda each: each.item()) if values else None
    return given({"task": target.partition("/")[2] or None, **_written(fields), "metadata": metadata})


def _written(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in options.items()}
