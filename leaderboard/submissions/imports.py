"""Bring in an old campaign from a table: files with their real dates, and numbers reported elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.facts import SELF_REPORTED
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid, LeaderboardError
from leaderboard.files import Limits, Refused, Upload
from leaderboard.reading.side_files import read_table
from leaderboard.submissions import accept, intake, metadata, repeats, storage
from leaderboard.submissions.dates import DateColumn
from leaderboard.submissions.reported import ReportedNumber, Reports, read_number
from leaderboard.submissions.storage import About, NewSubmission
from leaderboard.table_output import printable
from scoring import ScoringError

COLUMNS = (
    *("task", "team", "system", "track", "date", "file", "metric", "value", "source"),
    *("scale", "direction", "split", "gold_version", "baseline", "description", "paper_url", "code_url"),
    *("picked", "as_is", "self_reported"),
)
_MAY_BE_WHOLE_NUMBERS = ("gold_version", "baseline", "picked", "as_is", "self_reported")
_ALIASES = {"score": "value", "submitted_at": "date"}
_FLAGS = {"": False, "false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}


class Imported(BaseModel):
    submissions: list[int] = []
    files: int = 0
    reported: int = 0
    already_there: int = 0
    notes: list[str] = []


def read_rows(table: Upload, limits: Limits) -> tuple[list[tuple[int, dict[str, str]]], list[str]]:
    """Each row with its line, and the names of the columns that are not used."""
    read = read_table(table, limits)
    lowered = [name.strip().lower() for name in read.columns]
    names = [name if _ALIASES.get(name) in lowered else _ALIASES.get(name, name) for name in lowered]
    if "file" not in names and not {"metric", "value"} <= set(names):
        raise Invalid(f"{table.name} needs a column `file`, or the columns `metric`, `value` and `source`")
    if not read.rows:
        raise Invalid(f"{table.name} has no rows under its header")
    blank = dict.fromkeys(COLUMNS, "")
    rows = [blank | dict(zip(names, map(str.strip, row), strict=True)) for row in read.rows]
    if any(row[name] == "NA" for row in rows for name in COLUMNS[COLUMNS.index("date") :]):
        # R's empty cell. Among the names alone, it is more likely a name.
        rows = [{name: "" if cell == "NA" else cell for name, cell in row.items()} for row in rows]
    for row in rows:
        # pandas writes whole numbers so in a column that has gaps.
        row |= {name: row[name].removesuffix(".0") for name in _MAY_BE_WHOLE_NUMBERS}
        row["file"] = row["file"].replace("\\", "/")
    return list(zip(read.lines, rows, strict=True)), [name for name in names if name and name not in COLUMNS]


def named_files(rows: list[tuple[int, dict[str, str]]]) -> list[str]:
    return list(dict.fromkeys(row["file"] for _, row in rows if row["file"]))


def import_table(
    site: Site, viewer: Viewer, slug: str, table: Upload, contents: Sequence[bytes], confirmation: Confirmation
) -> Imported:
    """All rows or none; one that is already stored adds nothing. `contents` are those of the `named_files`."""
    now, today = site.clock(), site.today(slug)
    viewer.require_organiser(today.id)
    rows, unused = read_rows(table, site.limits)
    if len(named := named_files(rows)) != len(contents):
        raise Invalid(f"{table.name} names {len(named)} files, and {len(contents)} came with it")
    fields = [each.name for each in today.rules.fields if each.name.lower() in unused]
    unused = [name for name in unused if name not in map(str.lower, fields)]
    attached = dict(zip(named, contents, strict=True))
    work: list[tuple[str, NewSubmission, ReportedNumber | None]] = []
    problems = []
    declared: dict[tuple[str, str], ReportedNumber] = {}
    dates = DateColumn([row["date"] for _, row in rows])
    for line, row in rows:
        try:
            row["date"] = dates.iso(row["date"])
            given = {name: row[name.lower()] for name in fields if row.get(name.lower())}
            request = replace(_request(row, attached), metadata=given)
            submissions = intake.read_upload(site, viewer, today, request, now) if row["file"] else []
            picked, self_reported = _flag(row, "picked"), _flag(row, "self_reported")
            work += [
                (row["team"], replace(new, picked=picked, self_reported=self_reported), None) for new in submissions
            ]
            if row["metric"] or row["value"] or not row["file"]:
                new = (
                    replace(submissions[0], file=None, predictions=None)
                    if submissions
                    else _fileless(today, request, now)
                )
                work.append((row["team"], new, read_number(today, new, row, declared)))
        except (LeaderboardError, Refused, ScoringError) as error:
            problems.append(f"{table.name}, line {line}: {error}")
    if problems:
        more = [f"and {len(problems) - 20} more"] if len(problems) > 20 else []
        raise Invalid("\n".join(["nothing was imported", *problems[:20], *more]))
    outcome = _store(site, viewer, slug, table.name, work, confirmation)
    if unused:
        outcome.notes.append(f"columns not used: {', '.join(unused)}")
    today = site.today(slug)
    if late := sum(today.entry(submission_id).late for submission_id in outcome.submissions):
        outcome.notes.append(f"{late} of them are dated after the deadline, so are off the board; give real dates")
    return outcome


def _store(
    site: Site,
    viewer: Viewer,
    slug: str,
    name: str,
    work: list[tuple[str, NewSubmission, ReportedNumber | None]],
    confirmation: Confirmation,
) -> Imported:
    outcome = Imported()
    with site.change(slug, "import") as change:
        reports, owners = Reports(change), _owners(change.before, work)
        stored: set[tuple[object, ...]] = set()
        team_ids: dict[tuple[str | None, str, bool], int] = {}
        # Files go first, so that a number can join the submission that it is about.
        for team, new, number in sorted(work, key=lambda each: each[2] is not None):
            owner = team or owners.get(new.system)
            if (key := (owner, "" if owner else new.system, new.baseline)) not in team_ids:
                team_ids[key] = accept.team_for(change, viewer, owner, new)
            team_id = team_ids[key]
            if number:
                added = reports.add(team_id, new, number)
                outcome.reported += added
            elif added := _is_new(site, change, team_id, new, stored):
                charge = SELF_REPORTED if new.self_reported else "organiser"
                outcome.submissions.append(storage.store(change, new, team_id, charge))
                reports.meet(outcome.submissions[-1], team_id, new)
                outcome.files += 1
                if new.picked:
                    change.event("pick", True, of=outcome.submissions[-1])
            outcome.already_there += not added
        confirmation.require(grave=reports.replaced)
        outcome.submissions += reports.created
        outcome.notes += reports.notes
        if outcome.files or outcome.reported:
            summary = f"{printable(name)}: {outcome.files} files, {outcome.reported} reported numbers"
            change.audit(viewer, "import", summary)
    return outcome


def _is_new(site: Site, change: Change, team_id: int, new: NewSubmission, stored: set[tuple[object, ...]]) -> bool:
    key = (team_id, new.task, new.track, new.system, new.submitted_at, new.predictions)
    earlier = (each.fact for each in change.before.team_entries(change.before.rules.task(new.task), team_id))
    # By the name and track that it was stored under: a later correction must not make a row look new.
    repeated = key in stored or any(
        (fact.system, fact.track) == (new.system, new.track)
        and new.is_dated_as(fact.submitted_at)
        and repeats.same_predictions(site, change.before, new, fact)
        for fact in earlier
    )
    stored.add(key)
    return not repeated


def _flag(row: dict[str, str], name: str) -> bool:
    if row[name].lower() not in _FLAGS:
        raise Invalid(f'{name} is "{row[name]}"; write true or false')
    return _FLAGS[row[name].lower()]


def _request(row: dict[str, str], attached: Mapping[str, bytes]) -> intake.UploadRequest:
    if row["team"]:
        validation.name(row["team"], "the team's name")
    return intake.UploadRequest(
        Upload(row["file"], attached.get(row["file"], b"")),
        task=row["task"] or None,
        system=row["system"] or None,
        track=row["track"] or None,
        about=About(row["description"], row["paper_url"], row["code_url"]),
        submitted_at=row["date"] or None,
        baseline=_flag(row, "baseline"),
        as_is=_flag(row, "as_is"),
    )


def _fileless(today: Snapshot, request: intake.UploadRequest, now: datetime) -> NewSubmission:
    rules = today.rules
    time, dated = intake.timing(request.submitted_at, rules.timezone, now)
    return NewSubmission(
        task=rules.task(request.task).slug,
        track=rules.track(request.track),
        system=validation.name(request.system or "", "the system's name"),
        submitted_at=time,
        dated=dated,
        baseline=request.baseline,
        about=intake.checked(request.about),
        metadata=metadata.checked(rules, request.metadata),
    )


def _owners(today: Snapshot, work: list[tuple[str, NewSubmission, ReportedNumber | None]]) -> dict[str, str]:
    """Each system's name that only one team uses, on the site or in the table, to that team."""
    known = [(entry.fact.team, entry.system) for task in today.rules.tasks for entry in today.entries(task)]
    teams: dict[str, dict[str, str]] = {}
    for team, system in known + [(team, new.system) for team, new, _ in work if team]:
        teams.setdefault(system, {})[validation.name_key(team)] = team
    return {system: names.popitem()[1] for system, names in teams.items() if len(names) == 1}
